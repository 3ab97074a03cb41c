"""Generating and updating a package, from end to end."""
