"""The envelope that every call returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel

from skillgen_runtime.common import jsonio
from skillgen_runtime.contract.envelope import Envelope
from skillgen_runtime.contract.models import Download, LazyModel, is_download
from skillgen_runtime.contract.parsing import parse_leniently
from skillgen_runtime.contract.view.model_view import ModelView


@dataclass
class ResultDetails:
    """What the runtime keeps beside an envelope. It is never part of the envelope's JSON."""

    output: type[BaseModel] | LazyModel | None = None
    parse_from: Any = None  # what `parsed` reads in place of `data`
    view: ModelView | None = None
    headers: dict[str, str] | None = None  # those that a workflow reads
    next_guess: dict[str, Any] | None = None  # where a walk checks for rows past a short page
    wrote: bool = False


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

    def for_model(self) -> "Result":
        """This envelope as a language model may see it: with secrets masked, and cut to size at whole items."""
        view = self.details.view or ModelView()
        shown = view.of(self, wrote=self.details.wrote)
        shown.details.parse_from, shown.details.view = None, replace(view, echoed=())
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
