"""What `Result.for_model` does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from skillgen_runtime.common.values import map_leaves
from skillgen_runtime.contract.envelope import Envelope
from skillgen_runtime.contract.models import is_download
from skillgen_runtime.contract.policy import CallPolicy
from skillgen_runtime.contract.view.fields import WHOLE, only, read_fields, select
from skillgen_runtime.contract.view.list_writers import ListWriters
from skillgen_runtime.contract.view.marks import label_masks
from skillgen_runtime.contract.view.masking import Masker
from skillgen_runtime.contract.view.records import along, find_rows, is_record, replaced
from skillgen_runtime.contract.view.trimming import RowTrimmer
from skillgen_runtime.contract.view.truncation import CUT_MARK, Truncator, size
from skillgen_runtime.contract.view.writes import compact_writes, trim_written
from skillgen_runtime.schema.paths import steps_of

E = TypeVar("E", bound=Envelope)

_NOTE_ROOM, _MAX_NOTES, _MAX_NAMED = 680, 3, 6
_MIN_ROW_SIZE, _MIN_SAVING = 8, 100  # characters
# Headers about the exchange itself, which say nothing of what was asked.
_NOISE = re.compile(
    r"rate-?limit|quota|request-?id|correlation|trace|^access-control-|cache|^x-(frame|xss|content-type|powered|runtime)"
    r"|^(date|server|vary|via|age|pragma|connection|retry-after|strict-transport-security|www-authenticate)$"
    r"|^content-(type|encoding|security-policy)$"
)
# Warnings about the document, which only a developer can mend.
_FOR_DEVELOPERS = (
    "The reply departs from the document",
    "The document does not declare",
    "The reply is nested too deeply to check",
    "The reply is empty, though the document",
    "The reply is several JSON values",
)
_SIZE_ARGUMENT = re.compile(r"(?i)limit|(page_?)?size|per_?page|max_?(results|items)|count|top")


@dataclass(frozen=True)
class ModelView:
    """How one skill's results are shown to a model.

    `narrowing` names the arguments that may make a reply smaller, and `echoed` the credentials in this reply. With
    `trims`, lists and written records lose fields that the model did not ask for. It asks by the argument
    `fields_name`.
    """

    policy: CallPolicy = field(default_factory=CallPolicy)
    narrowing: Sequence[str] = ()
    echoed: Sequence[str] = field(default=(), repr=False)
    writers: ListWriters | None = None
    trims: bool = False
    fields_name: str = "fields"

    def of(self, result: E, fields: Any = None, *, wrote: bool = False, arguments: Any = None) -> E:
        """`arguments` are those of a write, which its reply need not repeat."""
        shown, notes = self._safe(result, wrote)
        data, shown.data = shown.data, None
        names = read_fields(fields) if result.status == "success" and not is_download(result.data) else []
        chosen, advice = select(data, names) if names and WHOLE not in names else (None, "")
        room = self.policy.max_characters - size(shown) - size(advice)
        if chosen is not None:
            data = chosen
        elif self.trims and result.status == "success" and WHOLE not in names and not self.policy.keep:
            data, lost = self._trim_written(data, arguments) if wrote else self._trim_rows(data, room)
            shown.meta.truncated |= bool(lost)
            advice, room = f"{advice} {lost}".strip(), room - size(lost)
        truncator = Truncator(data, self.writers)
        shown.data = data if not notes and size(data) <= room else truncator.fit(data, room - _NOTE_ROOM)
        hints = [shown.hint, advice]
        if notes := notes + truncator.notes:
            shown.meta.truncated = True
            hints += [
                _summary(notes),
                self._advice(result, _rows_kept(data, shown.data), wrote) if shown.data is not data else "",
            ]
        shown.hint = " ".join(filter(None, hints)) or None
        shown.data = map_leaves(shown.data, lambda leaf: leaf)  # a change to it must not reach the result
        return shown

    def masked(self, data: Any) -> Any:
        """A success's data with its secrets masked, and nothing cut."""
        masked = Masker(self.policy.mask, self.policy.unmask).mask_together([data], self.echoed)[0]
        return label_masks(data, masked) if is_download(data) else self._kept(label_masks(data, masked))

    def _kept(self, data: Any) -> Any:
        return only(data, {tuple(steps_of(path)) for path in self.policy.keep}) if self.policy.keep else data

    def _safe(self, result: E, wrote: bool) -> tuple[E, list[str]]:
        """A copy with no secrets, in which all but `data` is bounded, and notes on what it lacks."""
        limit, notes, data = self.policy.max_characters, [], result.data
        shown = result.model_copy(update={"data": None, "meta": result.meta.model_copy(deep=True)})
        if size(shown.meta.next_page) > limit // 4:
            shown.meta.next_page = None
            notes.append("there is a next page, whose arguments are too long to show")
        if is_file := is_download(data):
            data = {key: value for key, value in data.items() if key != "base64"}
            notes.append("the file's content is left out; only the host program has it")
        if shown.meta.writes:
            shown.meta.writes = compact_writes(shown, limit // 4)
        warnings = [text for text in result.meta.warnings if not text.startswith(_FOR_DEVELOPERS)]
        parts = [data, result.hint, warnings, _answering_headers(result, wrote)]
        masked, *beside = Masker(self.policy.mask, self.policy.unmask).mask_together(parts, self.echoed)
        shown.hint, shown.meta.warnings, shown.meta.headers, shown.user_message = (
            Truncator().fit(part, limit // 8) for part in (*beside, result.user_message)
        )
        shown.data = label_masks(data, masked)
        if result.status == "success" and not is_file:
            shown.data = self._kept(shown.data)
        return shown, notes

    def _trim_rows(self, data: Any, room: int) -> tuple[Any, str]:
        """A list inside one record is trimmed only if the record does not fit."""
        if (place := find_rows(data)) is None:
            return data, ""
        *holders, rows = along(data, place)
        if any(map(is_record, holders)) and size(data) <= room:
            return data, ""
        count = self.policy.max_characters // _MIN_ROW_SIZE  # no more can be shown, so the rest need no work
        trimmer = RowTrimmer(rows[:count], self.policy.max_characters)
        trimmer.trim(room - size(replaced(data, place, [])) - 2 * _NOTE_ROOM)
        if not trimmer.note:
            return data, ""
        how = f'Choose with {self.fields_name}, or ["{WHOLE}"] for all.'
        return replaced(data, place, trimmer.rows + rows[count:]), f"{trimmer.note} {how}"

    def _trim_written(self, data: Any, arguments: Any) -> tuple[Any, str]:
        if self.writers is None:  # no operation of an API, so a developer chose what it gives
            return data, ""
        trimmed = trim_written(data, arguments)
        return (trimmed, "A read gives the rest.") if size(trimmed) < size(data) - _MIN_SAVING else (data, "")

    def _advice(self, result: Envelope, rows_kept: int, wrote: bool) -> str:
        if wrote or result.status != "success":
            return "Do not repeat the call to see the rest."
        names = ", ".join(self.narrowing[:_MAX_NAMED])[:140]
        how = f"To see the rest, narrow the call with {names}." if names else "For the rest, use a narrower skill."
        page_size = next(filter(_SIZE_ARGUMENT.fullmatch, self.narrowing), None)
        if rows_kept and page_size and (result.meta.next_page or result.meta.total):
            count = max(1, rows_kept * 4 // 5)  # later rows may be longer
            how = f"To see every row, start again with {page_size}={count} and follow meta.next_page."
        if self.trims:
            how += f" Or name fewer {self.fields_name}."
        return how + (" This next_page starts after what was left out." if result.meta.next_page else "")


def _rows_kept(data: Any, cut: Any) -> int:
    """How many rows are left of a list that lost some, or else 0."""
    for key in find_rows(data) or ():
        data, cut = data[key], cut.get(key, {})
    if not isinstance(cut, list):
        return 0
    count = len(cut) - cut.count(CUT_MARK)
    return count if count < len(data) else 0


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
