"""The changes between two documents, as `skillgen diff` reports them."""

from skillgen.diff.compare import compare
from skillgen.diff.contract import contracts_of
from skillgen.diff.documents import document_changes, with_unreadable
from skillgen.diff.model import Change, ordered
from skillgen.pipeline.generate import Planned
from skillgen.support.diagnostics import Diagnostics


def changes_between(old: Planned, new: Planned, report: Diagnostics) -> list[Change]:
    changes = compare(contracts_of(old.plan), contracts_of(new.plan))
    old_file, new_file = (one.document.entries[0].place.partition("#")[0] for one in (old, new))
    errors = [error for error in report.errors if old_file == new_file or error.place.partition("#")[0] != old_file]
    unfelt = document_changes(old.plan, new.plan, old.source, new.source, changes)
    return ordered([*with_unreadable(changes, errors, new.plan), *unfelt])
