"""One conversation's state, and the guards that need it."""
