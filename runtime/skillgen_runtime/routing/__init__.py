"""Finds the skill for a request. Nothing here is imported until a search is made."""
