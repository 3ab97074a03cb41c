"""The skills that a skill is most easily mistaken for."""

import re
from collections import defaultdict
from collections.abc import Sequence

from skillgen.plan.identity.names import path_pattern, segments
from skillgen.plan.model import Outline
from skillgen_runtime.language.words import ARTICLES, PREPOSITIONS, head_noun, singular, wordset

_MIN_LIKENESS = (0.55, 0.8)  # to be named first, and to be named second
_MAX_COMPARED = 60  # per shared key, so that the work grows with the number of skills and not with its square
# Verbs that users say for one another.
_SYNONYMS = {
    "read": wordset("get list find search query fetch read retrieve lookup show check track inspect describe"),
    "create": wordset("create add insert register place issue upload"),
    "update": wordset("update edit modify change patch set replace adjust rename"),
    "delete": wordset("delete remove destroy cancel revoke archive disable close void return refund"),
}
# By the actions that only one of two skills has. Nobody deletes a thing in the belief that they are making one.
_PENALTIES = {("create", "delete"): 1.0, ("delete", "update"): 1.0, ("delete",): 0.5, ("create",): 0.3}


class _Profile:
    def __init__(self, outline: Outline) -> None:
        self.outline, words = outline, outline.identity.id.split("_")
        verb = "delete" if head_noun(words) in _SYNONYMS["delete"] else words[0]
        self.actions = {action for action, verbs in _SYNONYMS.items() if verb in verbs}
        self.action = re.sub("_via_(body|query)$", "", outline.identity.id)  # the same under any HTTP method
        self.noun = head_noun(words[1:])
        self.words = {singular(word) for word in words[1:]} - PREPOSITIONS - ARTICLES
        self.path = path_pattern(segments(outline.entry))
        if set(self.path) <= {"{}"} or "#" in outline.entry.path:  # many operations share such a path
            self.path = (self.noun,)
        self.stem = self.path[:-1] if self.path[-1:] == ("{}",) else self.path
        self.owner = self.path[: len(self.path) - self.path[::-1].index("{}")] if "{}" in self.path else self.path
        groups = (("stem", self.stem), ("owner", self.owner), (outline.identity.first_namespace, self.noun))
        self.keys = [(outline.effect == "read", group) for group in groups]

    def _on_one_thing(self, other: "_Profile") -> bool:
        """Whether both act on the same thing, as cancelling and refunding an order do."""
        return self.noun == other.noun or (
            self.owner == other.owner and "delete" in self.actions and "{}" not in (*self.path[-1:], *other.path[-1:])
        )

    def likeness(self, other: "_Profile") -> float:
        shared = len(self.words & other.words) / len(self.words | other.words or {""})
        return (
            0.6 * shared
            + 0.35 * (self.stem == other.stem)
            + 0.25 * (self.noun == other.noun)
            + 0.2 * (self.owner == other.owner)
            + 0.6 * bool(self.actions & other.actions and self.outline.effect != "read" and self._on_one_thing(other))
            - 1.0 * (self.outline.effect != "read" and "read" in self.actions ^ other.actions)
            - 0.3 * (self.outline.many != other.outline.many and self.stem != other.stem and shared < 1)
            - _PENALTIES.get(tuple(sorted(self.actions ^ other.actions)), 0)
        )


def find_neighbours(outlines: Sequence[Outline]) -> dict[str, list[Outline]]:
    """Each skill's neighbours, closest first. A read is only mistaken for a read, and a write for a write."""
    profiles = [_Profile(outline) for outline in outlines if outline.entry.method != "OPTIONS"]
    groups = defaultdict(list)
    for profile in (profile for profile in profiles if not profile.outline.entry.operation.deprecated):
        for key in profile.keys:
            groups[key].append(profile)
    found: dict[str, list[Outline]] = {outline.name: [] for outline in outlines}
    for profile in profiles:
        near = {other.outline.name: other for key in profile.keys for other in groups[key][:_MAX_COMPARED]}
        scores = {name: profile.likeness(other) for name, other in near.items() if other.action != profile.action}
        ranked = zip(sorted(scores, key=lambda name: (-scores[name], name)), _MIN_LIKENESS, strict=False)
        found[profile.outline.name] = [near[name].outline for name, least in ranked if scores[name] >= least]
    return found
