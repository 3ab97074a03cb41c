"""JSON Schema: walking, flattening, validating and sampling it."""
