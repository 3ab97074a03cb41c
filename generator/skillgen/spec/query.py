"""The places in a document that an RFC 9535 JSONPath query selects."""

import re
from contextlib import suppress
from itertools import islice
from typing import Any

from jsonpath import JSONPath, JSONPathEnvironment, JSONPathError

from skillgen.support.diagnostics import InputError
from skillgen_runtime.common.parsing import MAX_DEPTH
from skillgen_runtime.language import nearest

Steps = tuple[str | int, ...]

_VISITS_AT_LEAST, _VISITS_PER_VALUE = 100_000, 10
_LOOSE = re.compile(
    r"""(?P<kept> '(?:\\.|[^\\'])*' | "(?:\\.|[^\\"])*" | (?<=[\s=<>(,?])-?\d+\.\d+ )
      | (?P<status> \[\d{3}\] ) (?<=responses\[\d{3}\])
      | (?P<dots> \.\.? ) (?: (?P<name> [\w$/{][\w$/{}:+-]* ) | (?=\[) )""",
    re.VERBOSE,
)


def _respell(found: re.Match[str]) -> str:
    if found["kept"]:
        return found["kept"]
    if found["status"]:
        return f"['{found['status'][1:-1]}']"
    return (".." if found["dots"] == ".." else "") + (f"['{found['name']}']" if found["name"] else "")


class _Environment(JSONPathEnvironment):
    """The library asks for its depth limit at each step of a `..`, inside filters too, so that counts the work."""

    visits_left = 0

    @property
    def max_recursion_depth(self) -> int:  # type: ignore[override]
        self.visits_left -= 1
        return MAX_DEPTH + 2 if self.visits_left > 0 else 0


class Query:
    """A JSONPath query. Older tools take `.x-foo`, `./pets`, `.['a']` and `responses[200]`, so those are respelled."""

    def __init__(self, text: str, place: str) -> None:
        self.text, self._place = text.strip(), place
        self._environment = _Environment(strict=True)
        try:
            path = self._environment.compile(_LOOSE.sub(_respell, self.text))
        except (JSONPathError, RecursionError, ValueError, OverflowError) as error:
            cause = str(getattr(error, "message", "it cannot be read")).replace("TOKEN_", "")[:100]
            message = f"{self.text[:200]!r} is not RFC 9535 JSONPath: {cause}."
            remedy = "Write it like $.paths['/pets'].get.parameters[?@.name == 'limit']."
            raise InputError("bad-overlay", place, message, remedy) from None
        assert isinstance(path, JSONPath), "strict mode has no unions"
        self._path = path

    def find(self, root: Any, size: int) -> dict[Steps, Any]:
        """Each selected value once. The work allowed grows with `size`, the number of values in the document."""
        limit = self._environment.visits_left = _VISITS_AT_LEAST + _VISITS_PER_VALUE * size
        with suppress(RecursionError):
            matches = iter(self._path.finditer(root))
            found = {match.parts: match.obj for match in islice(matches, limit)}
            if next(matches, None) is None:
                return found
        message = f"The query {self.text[:200]} goes through the document too many times."
        raise InputError("too-big", self._place, message, "Use fewer `..` and filters in it.")

    def explain_miss(self, root: Any, size: int) -> str:
        """A sentence on where a query that selects nothing leaves the document, or nothing."""
        segments = self._path.segments
        for length in reversed(range(len(segments))):
            start = Query(str(JSONPath(env=self._environment, segments=segments[:length])), self._place)
            if not (found := start.find(root, size)):
                continue
            mappings = [value for value in found.values() if isinstance(value, dict)]
            name = getattr(segments[length].selectors[0], "name", "")
            if close := nearest(name, {key for mapping in mappings for key in mapping}):
                return close
            items = [item for value in found.values() if isinstance(value, list) for item in value]
            if any(isinstance(value, dict) and "$ref" in value for value in (*mappings, *items)):
                return f" {start.text} holds a $ref, and a query does not follow references."
            break
        return ""
