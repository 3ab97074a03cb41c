"""The changes to a skill's arguments or to its reply, each told once, at the shortest path that leads to it."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from skillgen.diff.definitions import Both, identical
from skillgen.diff.kinds import KINDS, Difference
from skillgen.diff.model import SEVERITIES, Finding
from skillgen.diff.pairs import Pair, Pairs, Within
from skillgen.diff.shapes import Shapes
from skillgen.diff.variants import Variants

MAX_OF_A_SEVERITY = 40  # for one schema of one skill


class _Place(NamedTuple):
    """A path from the top, and the same place as a path from the nearest shared schema."""

    path: str = ""
    shared: str = ""
    rest: str = ""

    def at(self, within: Within, step: str) -> "_Place":
        step_in = within.variant + step
        home = (within.shared, step) if within.shared else (self.shared, self.rest + step_in)
        return _Place(self.path + step_in, *home)


class Schemas:
    def __init__(self, old: Mapping[str, Any], new: Mapping[str, Any], *, request: bool) -> None:
        self._definitions, self._request = Both(old, new), request
        self._shapes = Shapes(self._definitions)
        self._pairs = Pairs(self._shapes, Variants(self._shapes))
        self._clean: set[Pair] = set()
        self._found: dict[tuple[str, str, str], list[Finding]] = {}

    def changes(self, old: Any, new: Any, suffix: str = "") -> list[Finding]:
        """`suffix` tells one of several replies from the others."""
        old = self._definitions.old(old)
        if identical(old, new):
            return []
        if self._request:
            return list(self._bounded(old, new, suffix))
        if (key := (repr(old), repr(new), suffix)) not in self._found:
            self._found[key] = list(self._bounded(old, new, suffix))
        return self._found[key]

    def _bounded(self, old: Any, new: Any, suffix: str) -> Iterator[Finding]:
        prefix, where = ("input", "the arguments") if self._request else ("output", f"the reply{suffix}")
        try:
            found, uses = self._walk((self._shapes.of((old,)), self._shapes.of((new,))))
        except RecursionError:
            yield Finding("breaking", f"{prefix}-rule-changed", f"The schema of {where} is too deep to compare.")
            return
        counts: Counter[str] = Counter()
        for at, difference in found:
            severity = KINDS[difference.kind][not self._request]
            counts[severity] += 1
            if counts[severity] <= MAX_OF_A_SEVERITY:
                also = f" The same goes for each other {at.shared} in {where}." if uses[at.shared] > 1 else ""
                yield Finding(
                    severity,
                    f"{prefix}-{difference.kind}",
                    f"{self._subject(at.path, suffix)} {difference.text}.{also}",
                    difference.before,
                    difference.after,
                    f"In {prefix}s, {at.shared}{at.rest} {difference.text}." if at.shared else "",
                )
        for severity in SEVERITIES:
            if (more := counts[severity] - MAX_OF_A_SEVERITY) > 0:
                yield Finding(severity, f"{prefix}-more", f"There are {more} more such changes, deeper in {where}.")

    def _subject(self, path: str, suffix: str) -> str:
        if self._request:
            return f"Argument {path.removeprefix('.')}" if path else "A call"
        return f"Output {path.removeprefix('.')}{suffix}" if path else f"The reply{suffix}"

    def _walk(self, top: Pair) -> tuple[list[tuple[_Place, Difference]], Counter[str]]:
        """Breadth first. It also counts the places at which each shared schema is met."""
        found: dict[object, tuple[_Place, Difference]] = {}
        uses: Counter[str] = Counter()
        pending, seen = deque([(top, _Place())]), {top}
        while pending:
            pair, here = pending.popleft()
            link = self._pairs.link(pair)
            uses.update({shape.name for shape in pair[1] if shape.name})
            for within, difference in link.differences:
                at = here.at(within, difference.step)
                found.setdefault((at[1:] if at.shared else at, difference.kind, difference.text), (at, difference))
            for within, step, inner in link.inner:
                if inner not in seen and inner not in self._clean:
                    seen.add(inner)
                    pending.append((inner, here.at(within, step)))
        if not found:
            self._clean |= seen
        return list(found.values()), uses
