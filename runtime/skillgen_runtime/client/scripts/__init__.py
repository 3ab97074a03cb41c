"""Scripts: short Python programs in which skills are functions."""
