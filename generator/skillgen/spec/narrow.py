"""A bundled document less some of its operations, and less what only those needed."""

from collections.abc import Collection
from typing import Any

from skillgen.spec.bundle import bundle
from skillgen.spec.diagnostics import Report
from skillgen.spec.load import Files
from skillgen.spec.refs import Resolver
from skillgen.spec.select import choose, operations


class _Bundled(Files):
    def __init__(self, root: dict[str, Any]) -> None:
        self.root, self.name, self.uri = root, "source.json", "file:///source.json"
        self._read, self._follow_anywhere = {self.uri: root}, False


def without(source: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    resolver, unheard = Resolver(_Bundled(source)), Report()
    kept = [found for found in operations(resolver, unheard) if found.key not in keys]
    return bundle(resolver, choose(kept, (), (), unheard), unheard)
