"""An update as a report for its reviewer, and as a pull request."""
