"""What works on a generated package: drafting, evaluation, pull requests, Arazzo, traces, serving and export."""
