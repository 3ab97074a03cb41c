"""The `serve` command, and what the `skillgen` command shares with it."""
