"""A person's answer about a script's destructive call, and a script that waits for one."""

from typing import Any, NamedTuple, Self

from skillgen_runtime.contract import Result
from skillgen_runtime.engine.steps.once import Twin


class Approval(NamedTuple):
    """`always` approves the skill for the rest of the script. `reason` tells the model why a call is not approved."""

    approved: bool
    always: bool = False
    reason: str = ""

    @classmethod
    def of(cls, answer: Any) -> Self:
        """Reads a host's answer. Anything but True, "always" or an Approval is a no."""
        if isinstance(answer, cls):
            return answer
        return cls(approved=answer is True or answer == "always", always=answer == "always")


class Unanswered(Exception):
    """A call that a person must be asked about: a destructive one, or one that its unsettled `twin` holds back."""

    def __init__(self, skill: str, arguments: dict[str, Any], twin: Twin | None = None) -> None:
        self.skill, self.arguments, self.twin = skill, arguments, twin


class Paused(NamedTuple):
    """A script that goes on when `token` comes back with an answer. `result` is the reply if it never does."""

    skill: str
    arguments: dict[str, Any]
    token: str
    result: Result
    twin: Twin | None = None
