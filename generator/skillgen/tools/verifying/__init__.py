"""Turns what `skillgen verify` found into an overlay for the document."""
