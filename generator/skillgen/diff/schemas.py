"""The changes to a skill's arguments or to its reply, each told once, at the shortest path that leads to it."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from skillgen.diff.comparator import Comparator, Nested, Pair
from skillgen.diff.definitions import MergedDefinitions, identical
from skillgen.diff.matching import VariantMatcher
from skillgen.diff.model import KINDS, SEVERITIES, Change, Difference, breaking
from skillgen.diff.variants import VariantExpander

_MAX_PER_SEVERITY = 40  # for one schema of one skill


class _Place(NamedTuple):
    """A path from the top, and the same place as a path from the nearest shared schema."""

    path: str = ""
    shared: str = ""
    rest: str = ""

    def at(self, found: Difference | Nested) -> "_Place":
        step = found.variant + found.step
        if found.shared:
            return _Place(self.path + step, found.shared, found.step)
        return _Place(self.path + step, self.shared, self.rest + step)


class SchemaDiff:
    """Compares the input or the output schemas of two versions, given the shared schemas of each."""

    def __init__(self, old: Mapping[str, Any], new: Mapping[str, Any], *, request: bool) -> None:
        self._definitions, self._request = MergedDefinitions(old, new), request
        self._expander = VariantExpander(self._definitions)
        self._comparator = Comparator(self._expander, VariantMatcher(self._expander))
        self._clean: set[Pair] = set()
        self._found: dict[tuple[str, str, str], list[Change]] = {}

    def changes(self, old: Any, new: Any, suffix: str = "") -> list[Change]:
        """The changes from one schema to the other. `suffix` tells one of several replies from the others."""
        old = self._definitions.old(old)
        if identical(old, new):
            return []
        if (key := (repr(old), repr(new), suffix)) not in self._found:
            self._found[key] = list(self._bounded(old, new, suffix))
        return self._found[key]

    def _bounded(self, old: Any, new: Any, suffix: str) -> Iterator[Change]:
        prefix, where = ("input", "the arguments") if self._request else ("output", f"the reply{suffix}")
        try:
            found, uses = self._walk((self._expander.of((old,)), self._expander.of((new,))))
        except RecursionError:
            yield breaking(f"{prefix}-rule-changed", f"The schema of {where} is too deep to compare.")
            return
        counts: Counter[str] = Counter()
        for at, difference in found:
            severity = KINDS[difference.kind][not self._request]
            counts[severity] += 1
            if counts[severity] <= _MAX_PER_SEVERITY:
                also = f" The same goes for each other {at.shared} in {where}." if uses[at.shared] > 1 else ""
                message = f"{self._subject(at.path, suffix)} {difference.text}.{also}"
                shared = f"In {prefix}s, {at.shared}{at.rest} {difference.text}." if at.shared else ""
                kind = f"{prefix}-{difference.kind}"
                yield Change("", "", severity, kind, message, difference.before, difference.after, shared)
        for severity in SEVERITIES:
            if (more := counts[severity] - _MAX_PER_SEVERITY) > 0:
                message = f"There are {more} more such changes, deeper in {where}."
                yield Change("", "", severity, f"{prefix}-more", message)

    def _subject(self, path: str, suffix: str) -> str:
        if self._request:
            return f"Argument {path.removeprefix('.')}" if path else "A call"
        return f"Output {path.removeprefix('.')}{suffix}" if path else f"The reply{suffix}"

    def _walk(self, top: Pair) -> tuple[list[tuple[_Place, Difference]], Counter[str]]:
        """The differences, breadth first, and the number of places at which each shared schema is met."""
        found: dict[object, tuple[_Place, Difference]] = {}
        uses: Counter[str] = Counter()
        pending, seen = deque([(top, _Place())]), {top}
        while pending:
            pair, here = pending.popleft()
            uses.update({variant.name for variant in pair[1] if variant.name})
            for one in self._comparator.compare(pair):
                if isinstance(one, Difference):
                    at = here.at(one)
                    found.setdefault((at[1:] if at.shared else at, one.kind, one.text), (at, one))
                elif one.pair not in seen and one.pair not in self._clean:
                    seen.add(one.pair)
                    pending.append((one.pair, here.at(one)))
        if not found:
            self._clean |= seen
        return list(found.values()), uses
