"""Measures how well skills are found. It is in the runtime because the generated tests run the same checks."""
