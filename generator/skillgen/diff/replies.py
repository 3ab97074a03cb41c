"""Changes in what a successful call gives back."""

import re
from collections.abc import Iterator

from skillgen.diff.contract import SkillContract
from skillgen.diff.messages import listed
from skillgen.diff.model import Change, additive, breaking, review
from skillgen.diff.schemas import SchemaDiff
from skillgen_runtime.contract.headers import is_always_kept
from skillgen_runtime.schema import DEFS

_FORMS = {"TextReply": "text", "Download": "a file", "AnyReply": "empty or undescribed"}

_FIELDS = r"[\w$@.-]+(?:(?:, | and |、|和| 和 |と| と )[\w$@.-]+)*"
_REPLY_FIELDS = re.compile(
    rf"(?:Returns(?: a list of items with)?|Each item has|The reply has) (?:the fields?|fields such as) {_FIELDS}\."
    rf"|返回(?:每一项的)? {_FIELDS}(?: 等字段)?。|(?:各項目の )?{_FIELDS} (?:など)?を返します。"
    r"|Returns a file\.|返回一个文件。|ファイルを返します。"
)


def without_reply_fields(description: str) -> str:
    """A description without the derived sentence that names the reply's fields, and without its spaces."""
    return "".join(_REPLY_FIELDS.sub("", description).split())


def reply_changes(old: SkillContract, new: SkillContract, outputs: SchemaDiff) -> Iterator[Change]:
    """Compares each reply with the one that takes its place, since the envelope is the same for any success."""
    was, now = ({s: name for s, name in one.replies.items() if s[0] != "3"} or one.replies for one in (old, new))
    lost, gained = (sorted(one.replies.keys() - other.replies.keys()) for one, other in ((old, new), (new, old)))
    if lost and gained:
        yield review("status-changed", f"It succeeds with {listed(gained)} in place of {listed(lost)}.")
    elif lost:
        yield review("status-removed", f"It no longer answers with status {listed(lost, 'or')}.")
    elif gained:
        bare = [status for status in gained if status in now and not now[status] and any(was.values())]
        note = f" Status {listed(bare)} has no described data." if bare else ""
        yield review("status-added", f"It may now also answer with status {listed(gained, 'or')}.{note}")

    pairs = {status: status for status in was if status in now}
    successors = sorted(now.keys() - was.keys(), key=lambda status: (not now[status], status))
    for status in sorted(was.keys() - now.keys(), key=lambda status: (not was[status], status)):
        # With no successor, what the status carried matters only if no reply that is left carried data.
        left = [] if any(was[kept] for kept in pairs) else sorted(now, key=lambda other: not now[other])
        if candidates := successors or left:
            pairs[status] = candidates.pop(0)
    distinct = {(was[before], now[after]): after for before, after in sorted(pairs.items(), reverse=True)}
    for (before, after), status in sorted(distinct.items(), key=lambda item: item[1]):
        suffix = f" (status {status})" if len(distinct) > 1 and any(all(one) for one in distinct) else ""
        if before and after:
            yield from outputs.changes({"$ref": DEFS + before}, {"$ref": DEFS + after}, suffix)
        elif before:
            yield breaking("output-removed", f"The reply{suffix} no longer has described JSON data.")
        elif after and old.output in ("TextReply", "Download") and old.output != new.output:
            yield breaking("output-type-changed", f"The reply{suffix} is now JSON; it was {_FORMS[old.output]}.")
        elif after:
            yield additive("output-added", f"The reply{suffix} now has described data.")
    if old.output != new.output and old.output in _FORMS and new.output in _FORMS:
        change = review if old.output == "AnyReply" else breaking
        yield change("output-type-changed", f"The reply is now {_FORMS[new.output]}; it was {_FORMS[old.output]}.")
    for name in sorted({*old.headers} - {*new.headers}):
        note = "" if is_always_kept(name) else ", so meta.headers leaves it out"
        yield review("reply-header-removed", f"The reply header {name} is no longer declared{note}.")
    if added := sorted({*new.headers} - {*old.headers}):
        yield additive("reply-header-added", f"The reply's declared headers now include {listed(added)}.")
