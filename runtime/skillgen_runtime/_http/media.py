"""Media types, sorted by how their content is written."""

import re
from functools import lru_cache
from typing import Literal

Kind = Literal["json", "lines", "form", "multipart", "xml", "yaml", "text", "binary"]

_KINDS: dict[Kind, str] = {
    "lines": r".*/(x-)?(ndjson|jsonl|jsonlines|(.*\+)?json-seq)",
    "json": r".*[/+]json|.*/x-(amz-)?json.*",
    "form": r"application/x-www-form-urlencoded",
    "multipart": r"multipart/.*",
    "xml": r"(application|text)/(.*\+)?xml",
    "yaml": r".*[/+](x-)?yaml",
    "text": r"text/.*|application/(javascript|graphql|sdp|sql|jwt|toml|csv)",
}


def essence(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


@lru_cache(maxsize=256)
def kind_of(content_type: str) -> Kind:
    name = essence(content_type)
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, name)), "binary")


@lru_cache(maxsize=256)
def is_event_stream(content_type: str) -> bool:
    return essence(content_type) == "text/event-stream"
