"""Decides everything about each skill. It reads no file and writes none."""
