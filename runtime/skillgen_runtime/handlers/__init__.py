"""What does a skill's work once the guards have passed: an HTTP request, a function or a workflow."""
