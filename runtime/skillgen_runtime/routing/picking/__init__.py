"""Routing with a language model: it picks among the candidates, and fills in the arguments."""
