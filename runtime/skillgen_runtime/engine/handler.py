"""What the engine asks of a handler, and what it gives one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract import Result, Server, SkillSpec
from skillgen_runtime.contract.view.list_writers import ListWriters
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.host import WriteStore
from skillgen_runtime.engine.transport.blocking import Transport
from skillgen_runtime.schema import Schema
from skillgen_runtime.tracing.spans import Facts

if TYPE_CHECKING:
    from skillgen_runtime.tracing.scrubbing import Scrubber


class Services(NamedTuple):
    """What a function or a workflow may use of the engine. `authorise` raises a Refusal for a forbidden call."""

    transport: Transport
    writes: WriteStore
    context_of: Callable[[Call], Flow[dict[str, Any]]]
    authorise: Callable[[Call], Flow[None]]


class BaseHandler(ABC):
    """Does a skill's work, after the last step. The defaults suit a handler that sends no request of its own."""

    is_operation = False  # it is one operation of an API
    resumes = False  # it is a workflow, whose steps each answer for their own writes

    @abstractmethod
    def run(self, call: Call, services: Services) -> Flow[Result]: ...

    @property
    def resource_path(self) -> str | None:
        return None

    @property
    def list_writers(self) -> ListWriters | None:
        return None

    def reply_schemas(self) -> Sequence[tuple[Schema, Mapping[str, Any]]]:
        return ()

    def own_server(self) -> Server | None:
        """Returns the server that it sends to in place of the API's main one."""
        return None

    def is_idempotent(self) -> bool:
        """Says whether running it twice leaves things as running it once does."""
        return False

    def setting_names(self) -> Sequence[str]:
        """Names the host's settings that it reads."""
        return ()

    def called_skills(self) -> Sequence[str]:
        """Names the skills that it calls, where they are known beforehand."""
        return ()

    def not_found_code(self) -> str:
        return "NOT_FOUND"

    def credential_advice(self, call: Call) -> str:
        """Says which setting to mend after a refused sign-in."""
        return ""

    def arguments_for_page_one(self, call: Call) -> dict[str, Any] | None:
        """Returns the call's arguments with a page number of 1, or None if the skill has no page number."""
        return None

    def rows_digest(self, call: Call, data: Any) -> str:
        """Returns a digest that tells one page's rows from another's."""
        return ""

    def traceable_arguments(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Removes what a trace must not hold, whatever its name."""
        return arguments

    def request_facts(self, call: Call, scrubbed: dict[str, Any], *, masked: bool) -> Facts | None:
        """Describes, for a trace, the request that the scrubbed arguments make."""
        return None

    def reply_facts(self, call: Call, result: Result, scrubber: "Scrubber", max_bytes: int) -> Facts:
        """Describes the API's last reply for a trace."""
        return {}


def handler_of(spec: SkillSpec) -> BaseHandler:
    """Returns a skill's handler. A spec, which lies below the engine, declares only a part of its interface."""
    return cast(BaseHandler, spec.handler)
