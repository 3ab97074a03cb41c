"""The writes of a script, in few words."""

from collections import defaultdict
from typing import Any

from skillgen_runtime.contract.view.trimming import shortened
from skillgen_runtime.contract.view.truncation import Truncator, size

_SHORT_LIST = 400  # characters

Write = dict[str, Any]


def compact_writes(writes: list[Write], room: int) -> list[Write]:
    """Joins the writes that have one skill and status. Successes lose their arguments first, and no count is lost."""
    if size(writes) <= _SHORT_LIST or any("count" in write for write in writes):
        return writes
    groups = defaultdict(list)
    for write in writes:
        groups[write["skill"], write["status"]].append(write)
    entries = [shortened(_joined(group)) for group in groups.values()]
    for entry in sorted(entries, key=lambda entry: (entry["status"] != "success", -size(entry))):
        each = entry.get("each", {})
        while size(entries) > room and len(each) > 1:
            del each[max(each, key=lambda name: size(each[name]))]
        for key in ("arguments", "each"):
            if key in entry and (excess := size(entries) - room) > 0:
                entry[key] = Truncator(entry).fit(entry[key], max(0, size(entry[key]) - excess), ("data", key))
    return entries


def _joined(writes: list[Write]) -> Write:
    """`arguments` has those that all share, and `each` the values of the others, in the order of the writes."""
    if len(writes) == 1:
        return dict(writes[0])
    given = [one["arguments"] if isinstance(one["arguments"], dict) else {} for one in writes]
    names = dict.fromkeys(name for one in given for name in one)
    values = {name: [one.get(name) for one in given] for name in names}
    shared = {name: found[0] for name, found in values.items() if all(value == found[0] for value in found)}
    each = {name: found for name, found in values.items() if name not in shared}
    entry = {"skill": writes[0]["skill"], "status": writes[0]["status"], "count": len(writes), "arguments": shared}
    return entry | {"each": each} if each else entry
