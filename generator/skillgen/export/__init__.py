"""Skills in forms that are files."""
