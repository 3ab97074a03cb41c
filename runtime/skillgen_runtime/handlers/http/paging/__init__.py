"""Finds the arguments that fetch a list's next page."""
