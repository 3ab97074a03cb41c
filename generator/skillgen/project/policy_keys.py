"""The keys of `overrides.yaml` that set how calls are guarded. Each may stand for a skill or for the package."""
# ruff: noqa: RUF012 - these are Pydantic models, which copy their defaults

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from skillgen.project.strict import CODE, SOME_TEXT, Lines, OrEmpty, Strict
from skillgen_runtime.contract.policy import RATE
from skillgen_runtime.schema import compile_schema
from skillgen_runtime.schema.paths import schema_of

Sentence = Annotated[str, Field(pattern=SOME_TEXT)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Rate = Annotated[str, Field(pattern=RATE)] | Literal[False] | None


class Documented(Strict):
    model_config = ConfigDict(use_attribute_docstrings=True)


def _condition(condition: Any) -> Any:
    try:
        compile_schema(schema_of(condition))
    except ValueError:
        raise ValueError("A mapping here must be a JSON Schema") from None
    return condition


Conditions = Annotated[dict[str, Annotated[Any, AfterValidator(_condition)]], OrEmpty]


class Pin(Documented):
    value: Any = None
    """The value that is always sent."""
    context: Sentence | None = None
    """The key of the caller's context whose value is sent."""
    always: bool | None = None
    """For a field in an object: true sends it in every call, and false only when the caller gives the object."""

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.value is None) == (self.context is None):
            raise ValueError("A pin has either value or context")
        return self


class Paging(Documented):
    cursor: str | None = None
    """The argument that takes a cursor."""
    next: str | None = None
    """The path to that cursor in the reply. Of several values, the last counts."""
    page: str | None = None
    """The argument that takes a page number."""
    offset: str | None = None
    """The argument that takes the number of items to skip."""
    items: str | None = None
    """The path to the list in the reply."""
    more: str | None = None
    """The path to a field that is true while there is more."""

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if sum(map(bool, (self.cursor, self.page, self.offset))) != 1 or bool(self.cursor) != bool(self.next):
            raise ValueError("Paging has cursor and next, or page, or offset")
        return self


class PolicyKeys(Documented):
    timeout: Seconds | None = None
    """The deadline of a call with its retries, in seconds. Default: the one given to `load`."""
    retries: Annotated[int, Field(ge=0, le=2)] | None = None
    """How often a call that is safe to repeat is tried again. Default: 2."""
    never_resend: bool | None = None
    """True for a write that moves money, stock or coupons. Default: guessed from its wording."""
    idempotency_key: Annotated[str, Field(pattern=r"^[\w-]+$")] | Literal[False] | None = None
    """The argument, or else the header, by which the API knows a repeated write. False for none."""
    breaker: bool | None = None
    """False keeps calling a skill that keeps failing."""
    breaker_pause: Seconds | None = None
    """How long an open breaker waits before a probe, in seconds. Default: 30."""
    fallback_message: Sentence | None = None
    """What to tell the user when neither the skill nor its fallback can answer."""
    permissions: Lines | None = None
    """What a user must be granted. Default: NAMESPACE:EFFECT."""
    rate_limit: Rate = None
    """For each user of each skill, such as 10/minute. False for none."""
    shared_rate_limit: Rate = None
    """For all users of a skill together."""
    audit: bool | None = None
    """True puts successful reads on the audit record too."""
    fails_when: Conditions | Literal[False] = {}
    """Fields of a 2xx reply that report a failure, such as `ok: false`. One match is enough. False for none.

    Default: read from the document.
    """
    api_errors: Annotated[dict[str, Annotated[str, Field(pattern=CODE)]], OrEmpty] = {}
    """The error code to give for each of the API's own codes."""
    checks: Conditions = {}
    """What must hold of a reply's fields: required, not_empty, a value, a list of values, or a JSON Schema."""
    paging: Paging | bool | None = None
    """How the next page is asked for, where the guess is wrong. False for no paging."""
    keep: Lines | None = None
    """The only fields of a reply that a model sees, as dotted paths."""
    mask: Lines = []
    """More field names whose values a model does not see. One that starts with a dot is a path in the reply."""
    unmask: Lines = []
    """Field names that look secret and are not."""
    max_characters: Annotated[int, Field(ge=2000)] | None = None
    """The size of the envelope that a model sees. Default: 16,000."""
    max_bytes: Annotated[int, Field(ge=1)] | None = None
    """The size past which a reply is dropped. Default: 50,000,000."""
