"""Effects, policies, secrets and signs of failure."""
