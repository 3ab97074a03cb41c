"""A language model drafts wording, and only what passes the checks and costs no routing is kept."""
