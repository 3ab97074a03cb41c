"""A result as a model may see it: chosen fields, no secrets, and a bounded size."""
