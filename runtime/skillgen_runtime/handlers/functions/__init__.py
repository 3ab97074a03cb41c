"""Hand-written skills: declaring, finding and running them."""
