"""The envelope that every call returns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel

from skillgen_runtime.common import jsonio
from skillgen_runtime.contract.envelope import READ_DONE, WRITE_DONE, Envelope, Meta
from skillgen_runtime.contract.models import Download, LazyModel, is_download
from skillgen_runtime.contract.parsing import parse_leniently
from skillgen_runtime.contract.view.model_view import ModelView

# What `meta.total` and `meta.next_page` say already.
_PAGING_HEADER = re.compile(r"^(link|content-range)$|total|(^|-)(per-?)?page|pagination|has-?more|-count$")


@dataclass
class ResultDetails:
    """What the runtime keeps beside an envelope. It is never part of the envelope's JSON."""

    output: type[BaseModel] | LazyModel | None = None
    parse_from: Any = None  # what `parsed` reads in place of `data`
    view: ModelView | None = None
    headers: dict[str, str] | None = None  # those that a workflow reads
    next_guess: dict[str, Any] | None = None  # where a walk checks for rows past a short page
    wrote: bool = False
    written: Any = field(default=None, repr=False)  # a write's arguments


class Result(Envelope):
    """`failed` means that the same call will not help; `retryable`, that it is safe to repeat later."""

    @property
    def details(self) -> ResultDetails:
        """For the runtime's own use."""
        return self._details

    @cached_property
    def _details(self) -> ResultDetails:
        # Pydantic's private attributes would cost a fiftieth of a call, and a public name would be in dict(result).
        return ResultDetails()

    def __copy__(self) -> Self:
        copy = super().__copy__()
        vars(copy)["_details"] = replace(self._details)
        return copy

    def for_model(self, fields: Sequence[str] | None = None) -> "Result":
        """This envelope as a language model may see it: with secrets masked, and brought to size.

        `fields` are the dotted paths to show, of each row if the reply is a list. `["*"]` shows records whole.
        """
        view = self.details.view or ModelView()
        shown = view.of(self, fields, wrote=self.details.wrote, arguments=self.details.written)
        shown.details.parse_from = shown.details.written = None
        shown.details.view = replace(view, echoed=(), trims=False)
        return shown

    def parsed(self) -> Any:
        """`data` as the skill's `Output` model, or None when the call failed or returned nothing.

        A value that departs from the document stays as it came, and a missing field reads as None.
        """
        data, output = self.details.parse_from or self.data, self.details.output
        if self.status != "success" or data is None or output is None:
            return None
        if is_download(data):  # also in place of text that did not decode
            return parse_leniently(Download, data)
        return parse_leniently(output.load() if isinstance(output, LazyModel) else output, data)


def as_text(result: Result, indent: int | None = None) -> str:
    """Its JSON, in which a Decimal is still a number."""
    return jsonio.dumps(dict(result) | {"meta": dict(result.meta)}, indent)


def model_json(shown: Result) -> dict[str, Any]:
    """What a model is sent of a `for_model()` result: the fields that tell it something."""
    unsaid = ["trace_id", "http_status"] if shown.status == "success" else ["trace_id"]
    blank, meta = Meta(), dict(shown.meta)
    if shown.meta.total is not None:
        meta["headers"] = {name: value for name, value in meta["headers"].items() if not _PAGING_HEADER.search(name)}
    meta = {name: value for name, value in meta.items() if name not in unsaid and value != getattr(blank, name)}
    found = dict(shown) | {"meta": meta or None}
    if shown.user_message in (*READ_DONE.values(), *WRITE_DONE.values()):
        del found["user_message"]
    return {name: value for name, value in found.items() if value is not None}


def model_text(shown: Result) -> str:
    """The text that a model is sent for a `for_model()` result."""
    return jsonio.dumps(model_json(shown))
