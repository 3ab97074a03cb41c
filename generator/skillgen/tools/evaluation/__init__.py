"""Judges a generated package: how well its skills are found, and whether they are fit to admit."""
