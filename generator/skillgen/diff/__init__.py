"""What changed between two versions of a package, as an agent or a calling program would feel it."""
