"""What each skill is called, and what it keeps from one generation to the next."""
