"""What calls remember of one another: request ids, breakers and limits."""
