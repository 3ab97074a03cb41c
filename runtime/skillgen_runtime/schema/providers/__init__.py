"""A schema in the subset that a model provider takes, and arguments written under its strict mode."""
