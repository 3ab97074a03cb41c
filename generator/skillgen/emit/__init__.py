"""Renders a plan as files, and writes them."""
