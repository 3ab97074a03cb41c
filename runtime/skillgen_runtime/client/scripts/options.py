"""What the host says about one run of a script."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from skillgen_runtime.contract import Result


@dataclass(frozen=True, kw_only=True)
class ScriptOptions:
    """A destructive call is sent if the run is `confirmed` or its skill is `approved`.

    Otherwise `confirm` is asked, or with `pause` the script stops until it is resumed with an answer.
    With `asks_to_resend`, so is a write that an unsettled one holds back, which `confirm` gets as a third argument.
    """

    user: str | None = None
    request_id: str | None = None
    trace_id: str | None = None
    context: Mapping[str, Any] | None = None
    read_only: bool = False
    confirmed: bool = False
    approved: Collection[str] = ()
    confirm: Callable[..., Any] | None = None
    pause: bool = False
    max_pauses: int | None = None  # the script ends where it would pause once more
    asks_to_resend: bool = False
    offered: Collection[str] | None = None  # the only skills that exist for the script
    by_model: bool = False  # a request id is made up if there is none, and is kept apart from the host's own
    on_interrupt: Callable[[Result], Any] | None = None
