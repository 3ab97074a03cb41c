"""How one skill's calls are guarded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

RATE = r"^([1-9][0-9]{0,8}) ?/ ?([1-9][0-9]{0,4})? ?(s|sec|second|min|minute|h|hour|d|day)s?$"


@dataclass(frozen=True, kw_only=True)
class CallPolicy:
    """Each field is the key of the same name in `overrides.yaml`, except as noted.

    `idempotency_key` is the argument that carries one, or else a header's name. `pins` gives each pinned argument its
    `value`, or its key in the caller's `context` with the `schema` that the value must fit. The pin of a field inside
    an argument has its `path`, and `always` if it is sent even when the caller leaves its object out.

    `hidden` has the paths of what is never sent: an argument's name on the wire, or an argument and then its fields.

    `credentials` lists the parameters and body fields that take a credential, each with its `name` and where it is
    `in`. The scheme that one is the `same_as` serves for it too, and one that it is `instead_of` serves only when that
    scheme does not sign the call.

    A `paging` rule that was read from the document has `else: guess`, so a reply that departs from it is still walked.
    It may name the path to a next `link`, or the `header` that holds one.

    `may_fail_when` has the signs that the document leaves in doubt, on which the rest of a reply decides. With no sign
    at all, the runtime looks for a plain one, unless the skill `trusts_status`, as `fails_when: false` makes it.
    """

    timeout: float | None = None
    retries: int = 2
    never_resend: bool = False
    idempotency_key: str | None = None
    settled_by: Sequence[str] = ()
    breaker: bool = True
    breaker_pause: float = 30
    fallback: str | None = None
    fallback_message: str | None = None
    shared_rate_limit: str | None = None
    pins: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    hidden: Sequence[Sequence[str]] = ()
    credentials: Sequence[Mapping[str, str]] = ()
    fails_when: Mapping[str, Any] = field(default_factory=dict)
    may_fail_when: Mapping[str, Any] = field(default_factory=dict)
    trusts_status: bool = False
    api_errors: Mapping[str, str] = field(default_factory=dict)
    checks: Mapping[str, Any] = field(default_factory=dict)
    paging: Mapping[str, str] | bool = True
    keep: Sequence[str] = ()
    mask: Sequence[str] = ()
    unmask: Sequence[str] = ()
    max_characters: int = 16_000
    max_bytes: int = 50_000_000

    @property
    def may_resend(self) -> bool:
        """Whether a write that may have arrived can be sent again, because the API will know it by its key."""
        return bool(self.idempotency_key) and not self.never_resend
