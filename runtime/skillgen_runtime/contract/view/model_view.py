"""What `Result.for_model` does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from skillgen_runtime.contract.envelope import Envelope
from skillgen_runtime.contract.models import is_download
from skillgen_runtime.contract.policy import CallPolicy
from skillgen_runtime.contract.view.list_writers import ListWriters
from skillgen_runtime.contract.view.marks import label_masks
from skillgen_runtime.contract.view.masking import Masker
from skillgen_runtime.contract.view.truncation import Truncator, size
from skillgen_runtime.schema.paths import keep_paths, steps_of

E = TypeVar("E", bound=Envelope)

_NOTE_ROOM, _MAX_NOTES, _MAX_NAMED = 640, 3, 6
# Headers about the exchange itself, which say nothing of what was asked.
_NOISE = re.compile(
    r"rate-?limit|quota|request-?id|correlation|trace|^access-control-|cache|^x-(frame|xss|content-type|powered|runtime)"
    r"|^(date|server|vary|via|age|pragma|connection|retry-after|strict-transport-security|www-authenticate)$"
    r"|^content-(type|encoding|security-policy)$"
)


@dataclass(frozen=True)
class ModelView:
    """How one skill's results are shown to a model.

    `narrowing` names the arguments that may make a reply smaller, and `echoed` the credentials in this reply.
    """

    policy: CallPolicy = field(default_factory=CallPolicy)
    narrowing: Sequence[str] = ()
    echoed: Sequence[str] = field(default=(), repr=False)
    writers: ListWriters | None = None

    def of(self, result: E, *, wrote: bool = False) -> E:
        limit, notes, data = self.policy.max_characters, [], result.data
        shown = result.model_copy(update={"data": None, "meta": result.meta.model_copy(deep=True)})
        if size(shown.meta.next_page) > limit // 4:
            shown.meta.next_page = None
            notes.append("there is a next page, whose arguments are too long to show")
        if is_file := is_download(data):
            data = {key: value for key, value in data.items() if key != "base64"}
            notes.append("the file's content is left out; only the host program has it")
        parts = [data, result.hint, result.meta.warnings, _answering_headers(result, wrote)]
        masked, *beside = Masker(self.policy.mask, self.policy.unmask).mask_together(parts, self.echoed)
        shown.hint, shown.meta.warnings, shown.meta.headers, shown.user_message = (
            Truncator().fit(part, limit // 8) for part in (*beside, result.user_message)
        )
        data = label_masks(data, masked)
        if self.policy.keep and result.status == "success" and not is_file:
            data = keep_paths(data, map(steps_of, self.policy.keep))
        truncator, room = Truncator(data, self.writers), limit - size(shown)
        whole = not notes and size(data) <= room
        shown.data = data if whole else truncator.fit(data, room - _NOTE_ROOM)
        if notes := notes + truncator.notes:
            shown.meta.truncated = True
            advice = self._advice(result, wrote) if shown.data is not data else ""
            shown.hint = " ".join(filter(None, (shown.hint, _summary(notes), advice)))
        return shown

    def _advice(self, result: Envelope, wrote: bool) -> str:
        names = ", ".join(self.narrowing[:_MAX_NAMED])[:140]
        how = f"To see the rest, narrow the call with {names}." if names else "For the rest, use a narrower skill."
        if wrote or result.status != "success":
            return "Do not repeat the call to see the rest."
        return how + (" next_page starts after what was left out." if result.meta.next_page else "")


def _answering_headers(result: Envelope, wrote: bool) -> dict[str, str]:
    """Where a read gave nothing else, even a rate limit's counters may be what was asked for."""
    headers, paged = result.meta.headers, result.meta.next_page is not None
    kept = {name: value for name, value in headers.items() if not (_NOISE.search(name) or (paged and name == "link"))}
    gave_nothing = result.status == "success" and result.data is None and not wrote
    return headers if gave_nothing and not kept else kept


def _summary(notes: Sequence[str]) -> str:
    more = f"; and {len(notes) - _MAX_NOTES} more places" if notes[_MAX_NOTES:] else ""
    return f"Cut to fit: {'; '.join(note[-110:] for note in notes[:_MAX_NOTES])}{more}."


def redact_arguments(arguments: Any, policy: CallPolicy, secrets: Sequence[str]) -> Any:
    """Masks and cuts arguments for an audit record or a person."""
    return Truncator().fit(Masker(policy.mask).mask_together([arguments], secrets)[0], 4000)
