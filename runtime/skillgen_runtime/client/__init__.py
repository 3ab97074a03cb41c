"""`load` and `Skills`: packages on disk, the registry of their skills, canaries and provider tools."""
