"""Moved to `entries`."""

from skillgen_runtime.routing.entries import entry_for

__all__ = ["entry_for"]
