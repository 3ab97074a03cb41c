"""Typed judgments: a language model chooses a verdict, and only a checked one is returned."""
