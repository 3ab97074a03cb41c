"""The versions and names of the files that the generator writes and the runtime reads."""

CATALOG_FORMAT = 2  # it is the format of the modules too

EXAMPLES_FORMAT = 1
EXAMPLES_SUFFIX = ".examples.json"

CASES_FORMAT = 1
DRAFTED_FILE = "evals/drafted.jsonl"
