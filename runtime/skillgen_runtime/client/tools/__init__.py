"""Skills as tools: one definition, in the form that each provider and framework takes."""
