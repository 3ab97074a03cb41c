"""Plumbing that knows nothing of skills: JSON, text, files, digests, errors, and the actions that a flow yields."""
