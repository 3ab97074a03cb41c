"""Calls a package's reads on a real server. `skillgen verify` and the generated live tests share it."""
