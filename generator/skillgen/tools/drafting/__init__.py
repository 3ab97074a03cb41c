"""A language model drafts wording and test requests. What passes the checks and harms no request is kept."""
