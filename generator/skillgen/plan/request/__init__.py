"""A skill's arguments, body, server and sign-in."""
