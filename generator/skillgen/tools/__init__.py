"""What works on a generated package: drafting, evaluation, pull requests, Arazzo, reports and export."""
