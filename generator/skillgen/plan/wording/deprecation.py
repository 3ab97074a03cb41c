"""What a deprecated skill says of itself, and the skill that takes its place."""

import re
from collections import defaultdict
from collections.abc import Sequence

from skillgen.plan.identity.names import path_pattern, segments
from skillgen.plan.model import Outline
from skillgen.plan.wording.phrases import say
from skillgen.support.prose import finish, join, sentences, without_deprecated_label
from skillgen_runtime.language import Language

_MAX_ADVICE = 160
POINTS_TO_SUCCESSOR = re.compile(
    r"(?i)^(please )?use (?!this\b|to\b)|\b(instead|(replaced|superseded) (by|with)|in favou?r of|(migrate|moved) to)\b"
    r"|deprecated\W+(please )?use\b"
)


def deprecation_notice(outline: Outline, successor: Outline | None, language: Language) -> str:
    """Names the skill to use instead or, where none is known, repeats the document's advice."""
    if not outline.entry.operation.deprecated:
        return ""
    advice = say("successor", language, name=successor.name) if successor else finish(_advice(outline))
    return join([say("deprecated", language), advice if len(advice) <= _MAX_ADVICE and "://" not in advice else ""])


class Successors:
    """Finds the skills that take the place of deprecated ones."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        self._live: defaultdict[tuple[str, object], list[Outline]] = defaultdict(list)
        for one in (one for one in outlines if not one.entry.operation.deprecated):
            for key in (
                ("path", _shape(one.entry.path)),
                ("id", one.entry.operation.operationId),
                ("route", _route(one)),
            ):
                self._live[key].append(one)

    def of(self, outline: Outline) -> Outline | None:
        """The one live skill whose path or id the advice names; with no advice, the same route's other version."""
        if not outline.entry.operation.deprecated:
            return None
        advice = _advice(outline)
        found = self._named_in(advice) if advice else self._live["route", _route(outline)]
        if len(found) != 1 or not advice:
            methods = re.findall(r"\b(GET|POST|PUT|PATCH|DELETE)\b", advice) or [outline.entry.method]
            found = [one for one in found if one.entry.method in methods]
        return found[0] if len(found) == 1 else None

    def _named_in(self, advice: str) -> list[Outline]:
        paths = [("path", _shape(path)) for path in re.findall(r"(?<![\w/])/[\w{}/.:-]*[\w}]", advice)]
        identifiers = [("id", name) for name in re.findall(r"\b\w+(?:[A-Z_./-]\w+)+", advice)]
        return list({one.name: one for key in (*paths, *identifiers) for one in self._live[key]}.values())


def _advice(outline: Outline) -> str:
    operation = outline.entry.operation
    texts = (without_deprecated_label(text) for text in (operation.summary, operation.description))
    advice = next((one for text in texts for one in sentences(text) if POINTS_TO_SUCCESSOR.search(one)), "")
    return advice.strip("_")  # the marks of bold text, which may have begun a sentence earlier


def _shape(path: str) -> tuple[str, ...]:
    return path_pattern(path.strip("/").split("/"))


def _route(outline: Outline) -> tuple[str, ...]:
    """The path without its version, and with the action that may follow it."""
    return *path_pattern(segments(outline.entry)), *re.split(r"[?#]", outline.entry.path)[1:]
