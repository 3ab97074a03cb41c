"""Which skills were offered to a model as strict tools, since a null in their calls means "not given"."""

from collections.abc import Iterable


class Offers:
    def __init__(self) -> None:
        self._offered: dict[str, set[tuple[str, bool]]] = {}

    def add(self, format: str, skills: Iterable[str], *, strict: bool) -> None:
        for skill in skills:
            self._offered.setdefault(skill, set()).add((format, strict))

    def modes(self, skill: str, format: str | None = None) -> set[bool]:
        """Each value of `strict` that the skill was offered with, in this format or in any."""
        return {strict for offered_as, strict in list(self._offered.get(skill, ())) if format in (None, offered_as)}
