"""What a reviewer is told of an update: first what needs a decision, then the evidence."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillgen.diff.model import Change, grouped
from skillgen.pipeline.generate import Stage
from skillgen.pipeline.update import Comparison, Update
from skillgen.spec.load import is_url
from skillgen.support.diagnostics import Diagnostic, InputError
from skillgen.tools.review.markdown import Point, Section, code, difference, fit, prose
from skillgen.tools.review.routing import Routing, compare_routing
from skillgen.tools.review.testing import TestRun, run_tests
from skillgen.tools.text import counted, listed, tally
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.testing.evaluation.figures import figures
from skillgen_runtime.testing.evaluation.trials import Trial

Group = tuple[str, list[Change]]
_MAX_NAMES = 5
_SOURCES = {"user": "Yours", "drafted": "Drafted", "generated": "Generated"}
_FIGURES = {
    "hit_accuracy": "Right skill picked",
    "recall_at_8": "Among the top 8",
    "wrong_acceptances": "Wrongly accepted",
}
_TOPICS = {
    "destructive-added": "destructive",
    "operation-added": "new",
    "host-changed": "host",
    "security-changed": "access",
    "effect-lowered": "lowered",
    "effect-changed": "access",
    "permissions-changed": "access",
    "argument-unpinned": "access",
    "pin-changed": "access",
    "description-changed": "description",
}


@dataclass(frozen=True)
class Review:
    """A report for a reviewer. The title holds no document text. `tests` is None when there was nothing to test."""

    title: str
    body: str
    tests: TestRun | None = None

    @property
    def tests_failed(self) -> bool:
        return bool(self.tests and self.tests.failures)

    def save(self, file: Path) -> None:
        try:
            file.write_bytes(self.body.encode())
        except OSError as error:
            message = f"The report cannot be written: {error.strerror}."
            raise InputError("unwritable", file, message, "Choose another --report.") from None


def no_change(update: Update) -> Review:
    return Review(f"The {update.plan.name} skills are up to date", f"{code(update.plan.name)} is up to date.\n")


def review(compared: Comparison, stage: Stage, edits: Sequence[str] = ()) -> Review:
    """Measures routing and runs the new package's tests. `edits` are files of the user's that change with it."""
    update = compared.update
    topics: defaultdict[str, list[Change]] = defaultdict(list)
    for change in compared.changes:
        topic = "breaking" if change.severity == "breaking" else _TOPICS.get(change.kind, change.severity)
        topics[topic].append(change)
    groups = defaultdict(list, {topic: grouped(changes) for topic, changes in topics.items()})
    stage("Comparing routing")
    routing = _routing(compared)
    stage("Running the package's tests")
    tests = run_tests(update.built)

    removed = [change for change in topics["breaking"] if change.kind == "operation-removed"]
    broken = [group for group in groups["breaking"] if group[1][0] not in removed]
    decisions = [
        Section("Breaking changes", [*map(_removal, removed), *_points(broken)], 0, shown=40),
        Section("Lowered effects", list(map(_lowering, topics["lowered"])), 0, shown=40),
        Section("New destructive skills", list(map(_addition, topics["destructive"])), 0, shown=40),
        Section("Changed hosts", _points(groups["host"]), 0, shown=15),
        Section("Changed effects and access", _points(groups["access"]), 0, shown=10),
        Section("Stale edits", [_diagnostic(one, update) for one in update.stale], 0, shown=15),
        Section("Skipped operations", [_diagnostic(one, update) for one in update.skipped], 3),
    ]
    undecided = any(section.items for section in decisions)
    failures = [Point(f"{code(name)}:", code(message)) for name, message in tests.failures.items()]
    others = [
        Section("New skills", list(map(_addition, topics["new"])), 3),
        Section("Worth a look", _points(groups["review"]), 4),
        Section("Additive", _points(groups["additive"]), 5),
        Section("Cosmetic", _points(groups["cosmetic"]), 7),
        Section("Versions", [Point(code(name), f"{a} → {b}") for name, (a, b) in compared.versions.items()], 6),
    ]
    body = fit(
        [
            _lead(compared, tests, edits),
            "## Needs a decision" if undecided else "" if failures else "**Nothing here needs a decision.**",
            *decisions,
            "## What the model will read" if topics["description"] else "",
            Section("Descriptions, before and after", list(map(_rewording, topics["description"])), 2, shown=5),
            "## Routing",
            *routing,
            "## Tests",
            f"**{tests}.**" if tests.failures else f"{tests}.",
            Section("Failures", failures, 1, shown=5),
            "## Other changes" if any(section.items for section in others) else "",
            *others,
        ]
    )
    counts = {
        "breaking change": len(removed) + len(broken),
        "lowered effect": len(topics["lowered"]),
        "new skill": len(topics["new"]) + len(topics["destructive"]),
        "changed host": len(groups["host"]),
    }
    told = ", ".join(counted(number, noun) for noun, number in counts.items() if number)
    return Review(f"Update the {update.plan.name} skills" + (f": {told}" if told else ""), body, tests)


def _lead(compared: Comparison, tests: TestRun, edits: Sequence[str]) -> str:
    update = compared.update
    before = {given.id for given in compared.previous.skills.values()}
    after = {skill.id for skill in update.plan.skills}
    touched = {change.skill for change in compared.changes}
    changed = sum(skill.id in before and skill.name in touched for skill in update.plan.skills)
    counts = {"added": len(after - before), "changed": changed, "removed": len(before - after)}
    moved = tally(counts, counts) or "none changed"
    source = update.spec if is_url(update.spec) else Path(update.spec).name
    lead = f"{code(update.plan.name)}, generated again from {code(source)}, has {counted(len(after), 'skill')}: "
    lead += f"**{moved}**. " + ("**Its tests fail.**" if tests.failures else "Its tests pass.")
    return lead + (f" Edits to {_names(edits)} are included." if edits else "")


def _names(names: Sequence[str]) -> str:
    shown = len(names) if len(names) <= _MAX_NAMES + 1 else _MAX_NAMES
    return listed(list(map(code, names)), shown)


def _points(groups: Sequence[Group]) -> list[Point]:
    """List changes by skill, so that all that happens to one stands together."""
    points = [
        Point(f"**{_names([*dict.fromkeys(one.skill for one in changes)])}**:", prose(message))
        for message, changes in groups
    ]
    return sorted(points, key=lambda point: point.subject)


def _removal(change: Change) -> Point:
    return Point(f"**{code(change.skill)}**", f"is removed, with {code(change.operation)}.")


def _lowering(change: Change) -> Point:
    return Point(f"**{code(change.skill)}**:", f"{prose(change.message)} {code(change.operation)}")


def _addition(change: Change) -> Point:
    purpose = prose(change.after.partition(". ")[0].removesuffix(".") + ".", 160)
    return Point(f"**{code(change.skill)}**:", f"{purpose} {code(change.operation)}")


def _rewording(change: Change) -> str:
    return f"**{code(change.skill)}**\n{difference(change.before, change.after)}"


def _diagnostic(found: Diagnostic, update: Update) -> Point:
    place = _without_folders(found.place, update)
    return Point(f"{code(place)}:", f"{prose(_without_folders(found.message, update))} {prose(found.remedy)}")


def _without_folders(text: str, update: Update) -> str:
    """Take this machine's folders out of a text, since the report is read on others."""
    for folder in (update.built, update.package.absolute(), update.package, Path.cwd(), Path(update.spec).parent):
        text = text.replace(f"{folder}{os.sep}", "") if folder.name else text
    return text


def _routing(compared: Comparison) -> list[str | Section]:
    update = compared.update
    now = {skill.id: skill.name for skill in update.plan.skills}
    names = {given.name: now[given.id] for given in compared.previous.skills.values() if given.id in now}
    try:
        routing = compare_routing(compared.before, update.built, names)
    except LoadError as error:
        return [f"Not measured. {prose(_without_folders(str(error), update))}"]
    if not routing.pairs:
        return ["Not measured: no case applies both before and after."]
    lost = [_lost(now) for was, now in routing.pairs if was.correct and not now.correct]
    note = f"The same requests before and after, searched with {code(routing.embedder)}."
    note += f" Left out: {routing.dropped:,} whose skill has gone." if routing.dropped else ""
    if any(now.source == "generated" for _, now in routing.pairs):
        note += " Generated cases use the skills' own words, so they flatter."
    return ["\n".join(_table(routing)), note, Section("Requests that now go wrong", lost, 1, shown=5)]


def _table(routing: Routing) -> Iterator[str]:
    yield "| Cases | Figure | Before | After |\n| --- | --- | ---: | ---: |"
    for source, title in _SOURCES.items():
        was, now = (figures([pair[side] for pair in routing.pairs if pair[side].source == source]) for side in (0, 1))
        for key, label in _FIGURES.items():
            if was[key] and now[key]:
                a, b = (f"{one[key]['count']:,} of {one[key]['of']:,} ({one[key]['value']:.0%})" for one in (was, now))
                yield f"| {title} | {label} | {a} | {b if a == b else f'**{b}**'} |"
                title = ""


def _lost(trial: Trial) -> Point:
    outcome = f"goes to {code(trial.picked)}" if trial.picked else "is refused"
    expected = f"it is meant for {code(trial.right[0])}" if trial.right else "it should be refused"
    return Point(code(trial.request), f"{outcome}; {expected}.")
