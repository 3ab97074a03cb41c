"""Skills in agent frameworks. Each module needs its framework, and imports nothing else of the others."""
