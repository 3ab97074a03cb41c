"""The commands' results as text for a person, or as JSON."""
