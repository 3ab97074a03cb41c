"""Finds what changed between two versions of a package, and how much each change matters to callers."""
