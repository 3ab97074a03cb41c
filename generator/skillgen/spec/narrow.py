"""A bundled document less some of its operations, and less what only those needed."""

from collections.abc import Collection
from typing import Any

from skillgen.spec.bundle import bundle
from skillgen.spec.load import DocumentFiles
from skillgen.spec.refs import Resolver
from skillgen.spec.select import choose, operations
from skillgen.support.diagnostics import Diagnostics


class _Bundled(DocumentFiles):
    def __init__(self, root: dict[str, Any]) -> None:
        self.root, self.name, self.uri = root, "source.json", "file:///source.json"
        self._read, self._follow_anywhere = {self.uri: root}, False


def without(source: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    resolver, unheard = Resolver(_Bundled(source)), Diagnostics()
    kept = [found for found in operations(resolver, unheard) if found.key not in keys]
    return bundle(resolver, choose(kept, (), (), unheard), unheard)
