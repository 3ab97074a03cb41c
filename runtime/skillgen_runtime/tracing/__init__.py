"""What is seen of each request: its trace, its spans and metrics, and how much each skill is used."""
