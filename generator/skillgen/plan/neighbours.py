"""The skills that a skill is most easily mistaken for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from skillgen.plan.descriptions import Subject
from skillgen.plan.names import segments
from skillgen.plan.naming import SkillIdentity
from skillgen_runtime.language.words import ARTICLES, PREPOSITIONS, head_noun, singular, wordset

_MIN_LIKENESS = (0.55, 0.8)  # to be named first, and to be named second
_MAX_COMPARED = 60  # per shared key, so that the work grows with the number of skills and not with its square
# Verbs that users say for one another.
_KIN = [
    wordset("get list find search query fetch read retrieve lookup show check track inspect"),
    wordset("create add insert register place issue"),
    wordset("update edit modify change patch set replace adjust rename"),
    wordset("delete remove destroy cancel revoke archive disable close void return refund"),
]

# Nobody deletes a thing in the belief that they are making one.
_APART = {frozenset({1, 3}): 1.0, frozenset({2, 3}): 0.5, frozenset({3}): 0.5, frozenset({1}): 0.3}


class _Profile:
    def __init__(self, subject: Subject, identity: SkillIdentity) -> None:
        self.subject, self.namespace = subject, identity.first_namespace
        words = identity.id.split("_")
        self.kin = {3} if head_noun(words) in _KIN[3] else {n for n, group in enumerate(_KIN) if words[0] in group}
        self.noun = head_noun(words[1:])
        self.words = {singular(word) for word in words[1:]} - PREPOSITIONS - ARTICLES
        self.path = tuple("{}" if "{" in part else part for part in segments(subject.entry))
        self.stem = self.path[:-1] if self.path[-1:] == ("{}",) else self.path
        self.owner = self.path[: len(self.path) - self.path[::-1].index("{}")] if "{}" in self.path else self.path

    @property
    def keys(self) -> list[object]:
        reads = self.subject.effect == "read"
        return [(reads, key) for key in (("stem", self.stem), ("owner", self.owner), (self.namespace, self.noun))]

    def _on_one_thing(self, other: "_Profile") -> bool:
        """Cancelling an order is like refunding it. Creating a team is not like creating a label."""
        return self.noun == other.noun or (
            self.owner == other.owner and 3 in self.kin and "{}" not in (*self.path[-1:], *other.path[-1:])
        )

    def likeness(self, other: "_Profile") -> float:
        shared = len(self.words & other.words) / len(self.words | other.words or {""})
        return (
            0.6 * shared
            + 0.35 * (self.stem == other.stem)
            + 0.25 * (self.noun == other.noun)
            + 0.2 * (self.owner == other.owner)
            + 0.6 * bool(self.kin & other.kin and self.subject.effect != "read" and self._on_one_thing(other))
            - 0.3 * other.subject.entry.operation.deprecated
            - _APART.get(frozenset(self.kin ^ other.kin), 0)
        )


def find_neighbours(subjects: Sequence[Subject], identities: Mapping[str, SkillIdentity]) -> dict[str, list[Subject]]:
    """Closest first, whatever a skill is renamed to. A read is only mistaken for a read, and a write for a write."""
    profiles = [_Profile(subject, identities[subject.entry.key]) for subject in subjects]
    groups = defaultdict(list)
    for profile in profiles:
        for key in profile.keys:
            groups[key].append(profile)
    found = {}
    for profile in profiles:
        near = {other.subject.name: other for key in profile.keys for other in groups[key][:_MAX_COMPARED]}
        scores = {name: profile.likeness(other) for name, other in near.items() if other is not profile}
        ranked = zip(sorted(scores, key=lambda name: (-scores[name], name)), _MIN_LIKENESS, strict=False)
        found[profile.subject.name] = [near[name].subject for name, least in ranked if scores[name] >= least]
    return found
