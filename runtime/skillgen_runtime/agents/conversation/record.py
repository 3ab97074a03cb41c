"""What a conversation holds. It is all JSON, so that it can be saved."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from skillgen_runtime.common import jsonio
from skillgen_runtime.language import snake

FORMAT = 1


class Fact(NamedTuple):
    """One value in a JSON document. It lies in the object `beside`, which lies in `outer` under the key `holder`."""

    key: str
    value: Any
    holder: str
    beside: dict[str, Any]
    outer: dict[str, Any]


def facts_in(value: Any, key: str = "") -> Iterator[Fact]:
    """Each value that is no object, array or null. Keys are in snake case."""
    return _walk(Fact(key, value, "", {}, {}))


def _walk(fact: Fact) -> Iterator[Fact]:
    if isinstance(fact.value, dict):
        for name, item in fact.value.items():
            yield from _walk(Fact(snake(str(name)), item, fact.key, fact.value, fact.beside))
    elif isinstance(fact.value, list):
        for item in fact.value:
            yield from _walk(fact._replace(value=item))
    elif fact.value is not None:
        yield fact


class PastCall(BaseModel):
    """A call, with its result as a model saw it. `digest` tells it from others, since `arguments` are masked."""

    turn: int
    skill: str
    effect: str
    arguments: Any
    digest: str
    error_code: str | None
    data: Any = None
    next_page: Any = None
    headers: dict[str, Any] = {}
    accepted: bool = False  # the API has only taken the work on
    write_id: str | None = None
    user_message: str = ""
    done: list[str] = []  # the writes that a failed workflow made

    @property
    def succeeded(self) -> bool:
        return self.error_code is None

    def facts(self) -> list[Fact]:
        """The values that the call has shown to be true."""
        return list(facts_in([self.data, self.arguments, self.next_page, self.headers])) if self.succeeded else []


class PendingQuestion(BaseModel):
    """What the last question was about. A proposal has the calls that a yes would make."""

    kind: Literal["value", "vague", "proposal"]
    request: str
    rounds: int = 1
    skill: str = ""
    calls: list[dict[str, Any]] = []


class ConversationState(BaseModel):
    """All that `Conversation.save` keeps. `said` holds the user's messages, and `made` the calls."""

    format: int = FORMAT
    turn: int = 0
    tries: int = 0  # in this turn
    trace_id: str | None = None  # this turn's
    said: list[str] = []
    made: list[PastCall] = []
    pending: PendingQuestion | None = None


def restore(saved: str) -> ConversationState:
    """Read what `Conversation.save` returned. Raises ValueError."""
    try:
        content = jsonio.loads_strict(saved)
        if content["format"] <= FORMAT:
            return ConversationState.model_validate(content)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError("This is not a saved conversation, or it is damaged.") from None
    raise ValueError(f"The conversation has format {content['format']}, from a newer skillgen. Upgrade to open it.")
