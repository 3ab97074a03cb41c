"""A call and its steps: every guard that a call passes on its way to a handler."""
