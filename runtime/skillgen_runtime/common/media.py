"""Media types, sorted by how their content is written."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

from skillgen_runtime.common import jsonio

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
_DELIMITERS = {"csv": ",", "comma-separated-values": ",", "tsv": "\t", "tab-separated-values": "\t"}


def base_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


@lru_cache(maxsize=256)
def kind_of(content_type: str) -> Kind:
    name = base_type(content_type)
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, name)), "binary")


@lru_cache(maxsize=256)
def is_event_stream(content_type: str) -> bool:
    return base_type(content_type) == "text/event-stream"


def table_delimiter(content_type: str) -> str | None:
    """What parts the cells of CSV or TSV. None for any other type."""
    return _DELIMITERS.get(base_type(content_type).partition("/")[2].removeprefix("x-"))


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float | Decimal) and (not value or 1e-20 < abs(float(value)) < 1e21):
        # JSON Schema counts 2.0 as an integer, and a server's integer parser does not; nor does it read 1e-07.
        return str(int(value)) if isinstance(value, float) and value.is_integer() else f"{Decimal(str(value)):f}"
    return "" if value is None else jsonio.dumps(value)


_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


def fits_header(text: str) -> bool:
    return not _CONTROL.search(text) and text == text.strip(" \t")
