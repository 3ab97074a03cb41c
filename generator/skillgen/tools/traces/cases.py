"""Recorded requests as eval cases, in the user's `custom/`."""

from collections.abc import Collection, Iterator

from skillgen.support.diagnostics import InputError
from skillgen.tools.traces.records import RouteRecord, SearchRecord, TraceFiles
from skillgen.tools.traces.replay import Replay
from skillgen_runtime.client.package import Package
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.decoding import decode, encode_like
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.contract.formats import CASES_FORMAT
from skillgen_runtime.language import no_such_skill
from skillgen_runtime.language.terms import fold
from skillgen_runtime.routing.router import MAX_CHARACTERS
from skillgen_runtime.testing.evaluation.cases import read_cases

FILE = "custom/traced.jsonl"


def save_cases(replay: Replay, chosen: Collection[str], *, misroutes: bool) -> list[int]:
    """Add cases, and return how many each package got. A case that no skill should serve goes to all.

    `chosen` are trace ids, each with `=SKILL` unless its pick or its feedback is right.
    """
    cases = list(_cases(replay, chosen, misroutes))
    return [
        _append(package, [(request, skill) for request, owner, skill in cases if owner in (package, None)])
        for package in replay.names.packages
    ]


def _append(package: Package, cases: list[tuple[str, str | None]]) -> int:
    known = {fold(case.request) for case in read_cases(package)["user"]}
    lines = []
    for request, skill in cases:
        if fold(request) not in known and 0 < len(request.strip()) <= MAX_CHARACTERS:
            known.add(fold(request))
            lines.append(jsonio.dumps({"request": request, "skill": skill} | ({"vary": True} if skill else {})))
    if lines:
        file = package.folder / FILE
        try:
            file.parent.mkdir(exist_ok=True)
            with file.open("ab+") as stream:
                stream.seek(0)
                held = stream.read()
                head = {"": f'{{"format":{CASES_FORMAT}}}\n', "\n": ""}.get(decode(held)[-1:], "\n")
                stream.write(encode_like(held, head + "\n".join(lines) + "\n"))
        except OSError as error:
            raise InputError("unwritable", file, f"{error.strerror}.", "Make the folder writable.") from None
    return len(lines)


def _cases(
    replay: Replay, chosen: Collection[str], misroutes: bool
) -> Iterator[tuple[str, Package | None, str | None]]:
    names, feedback = replay.names, replay.feedback
    given = {one.partition("=")[0]: one.partition("=")[2] if "=" in one else None for one in chosen}
    if unknown := [skill for skill in given.values() if skill and skill not in names.directory]:
        raise LoadError(no_such_skill(unknown[0], names.directory))
    unseen = set(given)
    for record, _ in TraceFiles(replay.trace.given).records():
        if not isinstance(record, RouteRecord | SearchRecord):
            continue
        picked = record.skill or "" if isinstance(record, RouteRecord) else None
        expected = feedback[record.trace].expected if record.trace in feedback else None
        right = next((one for one in (given.get(record.trace), expected, picked) if one is not None), None)
        corrected = expected is not None and (picked is None or names.now(expected) != names.now(picked))
        if right is None or not (record.trace in given or (misroutes and corrected)):
            continue
        package, skill = names.find(right)
        if not right or (package and skill in package.entries):
            unseen.discard(record.trace)
            yield record.request, package, skill or None
    if unseen:
        remedy = "Give a routed request's id from the report, as ID or ID=SKILL."
        message = "The trace has no such request for a skill of this package."
        raise InputError("no-match", f"--save {min(unseen)}", message, remedy)
