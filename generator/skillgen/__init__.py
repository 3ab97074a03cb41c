"""Turns an OpenAPI document into a package of skills. The public surface is the `skillgen` command."""
