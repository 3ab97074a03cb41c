"""Arazzo workflows as skills of a package."""
