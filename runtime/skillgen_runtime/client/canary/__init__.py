"""Two versions of a package side by side."""
