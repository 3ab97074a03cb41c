"""The versions and names of the files that the generator writes and the runtime reads."""

CATALOG_FORMAT = 1

CASES_FORMAT = 1
DRAFTED_FILE = "evals/drafted.jsonl"
