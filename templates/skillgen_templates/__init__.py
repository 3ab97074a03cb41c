"""Jinja templates for generated packages. They loop and substitute; the generator decides."""
