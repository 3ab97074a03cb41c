"""Which skill, version and side each record of a trace belongs to. The report's filters choose among these."""

from typing import NamedTuple

from skillgen.tools.traces.records import AnyRecord, CallRecord, JudgmentRecord, RouteRecord

_NO_SKILL = ("UNKNOWN_SKILL", "AMBIGUOUS_SKILL")


class Series(NamedTuple):
    package: str = ""
    skill: str = ""
    version: str = ""
    owner: str = ""
    sides: tuple[tuple[str, str], ...] = ()


class Reference(NamedTuple):
    """What a record other than a call tells of its series. The rest comes from other records of its request.

    Ids are held as hashes, which take less memory.
    """

    request: int
    sides: tuple[tuple[str, str], ...]
    routed_to: str | None = None
    parent: int | None = None


class SeriesIndex:
    """Takes in every record, and can then give the series of any."""

    def __init__(self) -> None:
        self._interned: dict[Series, Series] = {}
        self._calls: dict[int, Series] = {}  # by request and skill
        self._latest: dict[str, Series] = {}  # by skill
        self._parents: dict[int, Series | None] = {}
        self._picks: dict[int, Series | Reference] = {}

    def add(self, record: AnyRecord) -> Series | Reference:
        found = self.locate(record)
        if isinstance(found, Series):
            self._add_call(record, found)
        elif found.routed_to is not None:
            self._picks[found.request] = found
        elif found.parent is not None:
            self._parents.setdefault(found.parent, None)
        return found

    def _add_call(self, call: AnyRecord, series: Series) -> None:
        request = hash(call.trace)
        self._calls.setdefault(hash((request, series.skill)), series)
        self._latest[series.skill] = self._latest[f"{series.package}.{series.skill}"] = series
        # What happens within a call is written before the call.
        if (own := hash((request, str(call.id)))) in self._parents:
            self._parents[own] = series
        if not call.parent:
            self._picks.setdefault(request, series)

    def locate(self, record: AnyRecord) -> Series | Reference:
        sides = tuple(record.sides.items()) if record.sides else ()
        if isinstance(record, CallRecord):
            skill = "(no such skill)" if record.error_code in _NO_SKILL and not record.version else record.skill
            series = Series(record.package, skill, record.version, record.owner, sides)
            return self._interned.setdefault(series, series)
        request = hash(record.trace)
        if isinstance(record, RouteRecord):
            return Reference(request, sides, routed_to=record.skill or "")
        if isinstance(record, JudgmentRecord) and record.parent:
            return Reference(request, sides, parent=hash((request, str(record.parent))))
        return Reference(request, sides)

    def resolve(self, found: Series | Reference) -> Series:
        """Feedback so counts for the version that served its request, which the user may have left since."""
        if isinstance(found, Series):
            return found
        if found.routed_to is not None:
            return self._routed(found.request, found.routed_to)._replace(sides=found.sides)
        if found.parent is not None and (parent := self._parents.get(found.parent)):
            return parent
        return self.resolve(self._picks.get(found.request, Series(sides=found.sides)))

    def has_pick(self, found: Series | Reference) -> bool:
        """Whether the trace tells what the record's request was given to, be it a skill or a refusal."""
        return isinstance(found, Series) or found.request in self._picks

    def _routed(self, request: int, name: str) -> Series:
        latest = self._latest.get(name, Series(skill=name))
        return self._calls.get(hash((request, latest.skill))) or latest._replace(version="")
