"""Changes in what a successful call gives back."""

from collections.abc import Iterator

from skillgen.diff.contract import Contract
from skillgen.diff.messages import listed
from skillgen.diff.model import Finding
from skillgen.diff.schemas import Schemas
from skillgen_runtime.contract.headers import is_always_kept
from skillgen_runtime.schema.core import DEFS


def reply_changes(old: Contract, new: Contract, outputs: Schemas) -> Iterator[Finding]:
    """The envelope is the same for any success, so a reply is held against the one that takes its place."""
    was, now = ({s: name for s, name in one.replies.items() if s[0] != "3"} or one.replies for one in (old, new))
    lost, gained = (sorted(one.replies.keys() - other.replies.keys()) for one, other in ((old, new), (new, old)))
    if lost and gained:
        yield Finding("review", "status-changed", f"It succeeds with {listed(gained)} in place of {listed(lost)}.")
    elif lost:
        yield Finding("review", "status-removed", f"It no longer answers with status {listed(lost, 'or')}.")
    elif gained:
        bare = [status for status in gained if status in now and not now[status] and any(was.values())]
        note = f" Status {listed(bare)} has no described data." if bare else ""
        yield Finding("review", "status-added", f"It may now also answer with status {listed(gained, 'or')}.{note}")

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
            yield Finding("breaking", "output-removed", f"The reply{suffix} no longer has described JSON data.")
        elif after and old.output in ("TextReply", "Download") and old.output != new.output:
            yield Finding(
                "breaking", "output-type-changed", f"The reply{suffix} is now JSON; it was {_FORMS[old.output]}."
            )
        elif after:
            yield Finding("additive", "output-added", f"The reply{suffix} now has described data.")
    if old.output != new.output and old.output in _FORMS and new.output in _FORMS:
        message = f"The reply is now {_FORMS[new.output]}; it was {_FORMS[old.output]}."
        yield Finding("review" if old.output == "AnyReply" else "breaking", "output-type-changed", message)
    yield from _header_changes(old, new)


def _header_changes(old: Contract, new: Contract) -> Iterator[Finding]:
    for name in sorted({*old.headers} - {*new.headers}):
        note = "" if is_always_kept(name) else ", so meta.headers leaves it out"
        yield Finding(
            "review", "reply-header-removed", f"The reply header {listed([name])} is no longer declared{note}."
        )
    if added := sorted({*new.headers} - {*old.headers}):
        yield Finding("additive", "reply-header-added", f"The reply's declared headers now include {listed(added)}.")


_FORMS = {"TextReply": "text", "Download": "a file", "AnyReply": "empty or undescribed"}
