"""What `Result.for_model` does."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from skillgen_runtime._fields import only, steps_of
from skillgen_runtime._policy import CallPolicy
from skillgen_runtime._view.cutting import Cutter, size
from skillgen_runtime._view.masking import Masker, without

if TYPE_CHECKING:
    from skillgen_runtime._result import Result

_NOTE_ROOM, _MOST_NOTES, _MOST_NAMED = 640, 3, 6
_DOWNLOAD = {"content_type", "filename", "size", "base64"}


@dataclass(frozen=True)
class View:
    """`narrowing` names the arguments that may make a reply smaller, and `echoed` the credentials in this one."""

    policy: CallPolicy = field(default_factory=CallPolicy)
    narrowing: Sequence[str] = ()
    echoed: Sequence[str] = field(default=(), repr=False)

    def of(self, result: "Result") -> "Result":
        most, masker, cutter = self.policy.max_characters, Masker(self.policy.mask, self.policy.unmask), Cutter()
        shown = result.model_copy(update={"data": None, "meta": result.meta.model_copy(deep=True)})
        shown._parse_from, shown._view = None, View(self.policy, self.narrowing)
        shown.hint = Cutter().fit(masker.mask(without(shown.hint, self.echoed)), most // 8)
        shown.user_message = Cutter().fit(shown.user_message, most // 8)
        shown.meta.warnings = Cutter().fit(masker.mask(without(shown.meta.warnings, self.echoed)), most // 8)
        if size(shown.meta.next_page) > most // 4:
            shown.meta.next_page = None
            cutter.notes.append("there is a next page, whose arguments are too long to show")
        data = result.data
        if isinstance(data, dict) and data.keys() == _DOWNLOAD:
            data = {key: value for key, value in data.items() if key != "base64"}
            cutter.notes.append("the file's content is left out; only the host program has it")
        elif self.policy.keep and result.status == "success":
            data = only(data, map(steps_of, self.policy.keep))
        data, room = masker.mask(without(data, self.echoed)), most - size(shown)
        whole = not cutter.notes and size(data) <= room
        shown.data = data if whole else cutter.fit(data, room - _NOTE_ROOM)
        if cutter.notes:
            shown.meta.truncated = True
            advice = self._advice(result) if shown.data is not data else ""
            shown.hint = " ".join(filter(None, (shown.hint, _summary(cutter.notes), advice)))
        return shown

    def _advice(self, result: "Result") -> str:
        names = ", ".join(self.narrowing[:_MOST_NAMED])[:140]
        how = f"To see the rest, narrow the call with {names}." if names else "For the rest, use a narrower skill."
        if result._wrote or result.status != "success":
            return "Do not repeat the call to see the rest."
        return how + (" next_page starts after what was left out." if result.meta.next_page else "")


def _summary(notes: Sequence[str]) -> str:
    more = f"; and {len(notes) - _MOST_NOTES} more places" if notes[_MOST_NOTES:] else ""
    return f"Cut to fit: {'; '.join(note[-110:] for note in notes[:_MOST_NOTES])}{more}."


def for_records(arguments: Any, policy: CallPolicy, secrets: Sequence[str]) -> Any:
    """Arguments as an audit record or a person may have them."""
    return Cutter().fit(Masker(policy.mask).mask(without(arguments, secrets)), 4000)
