"""Skills made of skills."""
