"""The handler of generated skills: arguments to a request, and a reply to an envelope."""
