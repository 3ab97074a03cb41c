"""Descriptions, search words and starter cases."""
