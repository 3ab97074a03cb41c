"""Writes in few words: the record that one gives back, and the list of those that a script made."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from skillgen_runtime.contract.envelope import Envelope
from skillgen_runtime.contract.view.records import (
    SHORT_TEXT,
    SMALL_OBJECT,
    Field,
    cells,
    ids_of,
    is_bookkeeping,
    is_empty,
    is_link,
    is_nested,
    is_record,
    label_of,
    plain_key,
    prune,
    shortened,
)
from skillgen_runtime.contract.view.truncation import Truncator, size

_SMALL = 400  # characters
_LARGE_RECORD = 12  # fields
_MAX_LAST_VALUE = 40  # characters, enough for a UUID
_OUTCOME = re.compile(
    r"(.*_)?(state|status|errors?|warnings?|message|reason|result|version|etag|ok|success|paid|merged)"
)
# Links that only name other parts of the API, or pictures of the record.
_SIDE_LINK = re.compile(r"self|git|(.*_)?(avatar|icon|git|ssh|svn|diff|patch|\w*[^su]s)_(url|link|href)")

Write = dict[str, Any]


def trim_written(data: Any, arguments: Any) -> Any:
    """A write's reply without what is of little use.

    A write cannot be repeated to see more, so what may be its outcome stays, such as new text or a link to pay at.
    Only a large record with an id and a name, which a read can give again, loses its flags, prose and relations too.
    """
    if size(data) <= _SMALL:
        return data
    records = data if isinstance(data, list) else [data]
    columns = {field for one in records if isinstance(one, dict) for field, _ in cells(one)}
    sent = list(_entries(arguments))
    sent_names = {plain_key(key) for key, _ in sent}
    sent_texts = {value for _, value in sent if _is_long(value)}

    def unwanted(field: Field, holder: dict[str, Any]) -> bool:
        key, value = field[-1], holder[field[-1]]
        name, ids, label = plain_key(key), ids_of(holder), label_of(holder)
        if key in (*ids, label):
            return False
        if _is_long(value) and value in sent_texts:
            return True
        if _OUTCOME.fullmatch(name) and not is_empty(field, holder):
            return False
        if ids and label and len(holder) > SMALL_OBJECT and is_nested(field, columns):
            return True
        if name in sent_names:  # it shows whether the API took what was sent
            return False
        if is_link(value):
            is_twin = name == "url" and ("html_url" in holder or "web_url" in holder)
            return is_twin or bool(_SIDE_LINK.fullmatch(name))
        if ids and label and len(holder) > _LARGE_RECORD and _is_background(value):
            return True
        return is_empty(field, holder) or is_bookkeeping(key, value)

    return prune(data, unwanted)


def _is_long(value: Any) -> bool:
    return isinstance(value, str) and len(value) > SHORT_TEXT


def _is_background(value: Any) -> bool:
    """A flag, a zero, prose or another record, or a list of them."""
    if isinstance(value, list):
        return all(map(_is_background, value))
    if isinstance(value, dict):
        return is_record(value) or all(isinstance(item, bool) for item in value.values())
    return isinstance(value, bool) or value == 0 or _is_long(value)


def _entries(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _entries(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield key, item
            yield from _entries(item)


def compact_writes(result: Envelope, room: int) -> list[Write]:
    """Joins the writes that have one skill and outcome. No count is lost.

    Successes are only counted, unless the script failed with no request id: then the next run must leave them out.
    """
    writes, succeeded = result.meta.writes, result.status == "success"
    if any("count" in write for write in writes):
        return writes
    groups = defaultdict(list)
    for write in writes:
        groups[tuple((name, value) for name, value in write.items() if name != "arguments")].append(write)
    entries = []
    for group in groups.values():
        if group[0]["status"] == "success" and (succeeded or result.meta.request_id):
            entries.append(_counted(group, script_succeeded=succeeded))
        else:
            entries.append(shortened(_joined(group)))
    for entry in sorted(entries, key=lambda entry: (entry.get("status") != "success", -size(entry))):
        each = entry.get("each", {})
        while size(entries) > room and len(each) > 1:
            del each[max(each, key=lambda name: size(each[name]))]
        for key in ("arguments", "each", "last"):
            if key in entry and (excess := size(entries) - room) > 0:
                entry[key] = Truncator(entry).fit(entry[key], max(0, size(entry[key]) - excess), ("data", key))
    return entries


def _counted(writes: list[Write], *, script_succeeded: bool) -> Write:
    """After a failure, `last` has the short arguments of the last write, which show how far the script got."""
    entry = writes[-1] | {"count": len(writes)}
    arguments = entry.pop("arguments")
    if script_succeeded:
        del entry["status"]
    elif isinstance(arguments, dict):
        entry["last"] = {name: value for name, value in arguments.items() if size(value) <= _MAX_LAST_VALUE}
    return entry


def _joined(writes: list[Write]) -> Write:
    """`arguments` has those that all share, and `each` the values of the others, in the order of the writes."""
    if len(writes) == 1:
        return dict(writes[0])
    given = [one["arguments"] if isinstance(one["arguments"], dict) else {} for one in writes]
    names = dict.fromkeys(name for one in given for name in one)
    values = {name: [one.get(name) for one in given] for name in names}
    shared = {name: found[0] for name, found in values.items() if all(value == found[0] for value in found)}
    each = {name: found for name, found in values.items() if name not in shared}
    entry = writes[0] | {"count": len(writes), "arguments": shared}
    return entry | {"each": each} if each else entry
