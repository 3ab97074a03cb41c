"""What a skill's module declares about its operation."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from skillgen_runtime.contract import Api, Arg, Body, Failure, Server

Requirement = Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False)
class HttpOperation:
    """`path` is the document's path key. `replies` names the shared schema of each declared success.

    `headers` names the reply headers that the document declares, in lower case.
    `auth` lists alternatives, each a mapping of scheme to scopes; None means that the document does not say.
    """

    api: Api
    method: str
    path: str
    _: KW_ONLY
    arguments: Mapping[str, Arg] = field(default_factory=dict)
    body: Body | None = None
    auth: Sequence[Requirement] | None = None
    server: Server | None = None
    accept: str | None = None
    replies: Mapping[str, str | None] = field(default_factory=dict)
    headers: Sequence[str] = ()
    errors: Mapping[int, Failure] = field(default_factory=dict)

    @cached_property
    def accepted(self) -> str:
        return self.accept or ("application/json" if any(self.replies.values()) else "*/*")
