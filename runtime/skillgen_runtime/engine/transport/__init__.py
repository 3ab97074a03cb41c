"""Carries out what a flow yields, blocking or awaited, and owns the HTTP clients."""
