"""The envelope that every call returns."""

from typing import Any, Literal

from pydantic import BaseModel, Field, PrivateAttr

from skillgen_runtime.common import jsonio
from skillgen_runtime.contract.models import Download, LazyModel, is_download, parse_leniently
from skillgen_runtime.contract.view.model_view import ModelView

Status = Literal["success", "failed", "retryable"]
ErrorKind = Literal["argument", "conflict", "permission", "unavailable", "unknown"]


class Meta(BaseModel):
    """What a program needs to know about a call."""

    error_kind: ErrorKind | None = None
    trace_id: str | None = None
    http_status: int | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    api_code: str | None = None
    retry_after: float | None = None
    next_page: dict[str, Any] | None = None
    truncated: bool = False
    answered_by: Literal["skill", "fallback", "message"] = "skill"
    repeated: bool = False
    write_id: str | None = None
    warnings: list[str] = Field(default_factory=list)


class Result(BaseModel):
    """`failed` means that the same call will not help; `retryable`, that it is safe to repeat later."""

    status: Status
    data: Any = None
    error_code: str | None = None
    user_message: str
    hint: str | None = None
    meta: Meta = Field(default_factory=Meta)

    _output: type[BaseModel] | LazyModel | None = PrivateAttr(default=None)
    _parse_from: Any = PrivateAttr(default=None)
    _view: ModelView | None = PrivateAttr(default=None)
    _headers: dict[str, str] | None = PrivateAttr(default=None)  # those that a workflow reads
    _next_guess: dict[str, Any] | None = PrivateAttr(default=None)  # where a walk checks for rows past a short page
    _wrote: bool = PrivateAttr(default=False)

    def _describe(self, output: type[BaseModel] | LazyModel, view: ModelView, *, wrote: bool) -> None:
        assert self.__pydantic_private__ is not None
        self.__pydantic_private__.update(_output=output, _view=view, _wrote=wrote)

    def for_model(self) -> "Result":
        """This envelope as a language model may see it: with secrets masked, and cut to size at whole items."""
        return (self._view or ModelView()).of(self)

    def parsed(self) -> Any:
        """`data` as the skill's `Output` model, or None when the call failed or returned nothing.

        A value that departs from the document stays as it came, and a missing field reads as None.
        """
        data = self._parse_from or self.data
        if self.status != "success" or data is None or self._output is None:
            return None
        if is_download(data):  # also in place of text that did not decode
            return parse_leniently(Download, data)
        return parse_leniently(self._output.load() if isinstance(self._output, LazyModel) else self._output, data)


def _begin_private(result: Result, _: Any, /) -> None:
    object.__setattr__(result, "__pydantic_private__", dict(_PRIVATE))


# Pydantic's own setting of the defaults is a fiftieth of a whole call.
_PRIVATE = {name: attribute.default for name, attribute in Result.__private_attributes__.items()}
Result.model_post_init = _begin_private  # type: ignore[method-assign,assignment]


def as_text(result: Result, indent: int | None = None) -> str:
    """Its JSON, in which a Decimal is still a number."""
    return jsonio.dumps(dict(result) | {"meta": dict(result.meta)}, indent)
