"""Which of the `rules` in overrides.yaml apply to a skill, and the rules and keys that change nothing."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache

from skillgen.plan.override_errors import override_place
from skillgen.plan.safety.effects import decide_effect, judge_effect
from skillgen.project.layers import Layer, merged, rule_layer, settings_of, winners
from skillgen.project.overrides import Overrides, SkillOverride
from skillgen.spec.normalise import OperationEntry
from skillgen.support.diagnostics import Diagnostics
from skillgen_runtime.common.pointers import pointer
from skillgen_runtime.contract import EFFECTS, Effect
from skillgen_runtime.language import nearest


class RuleMatcher:
    """Matches the rules against one skill after another, and keeps what it saw for `report_unused`."""

    def __init__(self, overrides: Overrides) -> None:
        self._overrides = overrides
        self._labels: dict[str, set[str]] = {"name": set(), "tag": set(), "path": set(), "method": set()}
        self._matched: set[int | None] = set()

    def layers(self, entry: OperationEntry, skill_id: str, own: SkillOverride | None) -> list[Layer]:
        """A rule sees the name and effect that the skill has from its own entry and from the rules before it."""
        last = [Layer(override_place("skills", skill_id), own)] if own else []
        layers: list[Layer] = []
        usual_effect = cache(lambda: self._usual_effect(entry))
        for index, rule in enumerate(self._overrides.rules):
            so_far = [layer.values for layer in (*layers, *last)]
            labels = {
                "name": [skill_id, *(one.name for one in so_far if one.name)],
                "tag": entry.operation.tags or [],
                "path": [entry.path],
                "method": [entry.method],
            }
            for kind, found in labels.items():
                self._labels[kind].update(found)
            if not all(_fits(found, getattr(rule.match, kind)) for kind, found in labels.items()):
                continue
            chosen = next((one.effect for one in reversed(so_far) if one.effect), None)
            if not rule.match.effect or (chosen or usual_effect()) in rule.match.effect:
                layers.append(rule_layer(self._overrides, index))
                self._matched.add(index)
        return layers + last

    def lowered_from(self, entry: OperationEntry, layers: Sequence[Layer]) -> Effect | None:
        """The effect that the skill would have, if a rule gives it a lower one."""
        effect, layer = winners(layers).get(("effect",), (None, None))
        if not layer or layer.rule is None:
            return None
        usual = self._usual_effect(entry)
        return usual if EFFECTS.index(effect) < EFFECTS.index(usual) else None

    def _usual_effect(self, entry: OperationEntry) -> Effect:
        return decide_effect(judge_effect(entry), chosen=None, least=self._overrides.effect).effect

    def report_unused(self, kept: Iterable[Sequence[Layer]], report: Diagnostics) -> None:
        """`kept` has the layers of each skill that is not left out."""
        standing = {(layer.rule, key) for layers in kept for key, (_, layer) in winners(layers).items()}
        for index, rule in enumerate(self._overrides.rules):
            place, keys = override_place("rules", index), [key for key, _ in settings_of(rule.set)]
            if index not in self._matched:
                message = f"This rule matches no skill.{self._nearest(rule.match.model_dump())}"
                report.warn("unused-override", place, message, "All that `match` gives must hold. Mend or remove it.")
            elif not rule.set.model_fields_set:
                report.warn("unused-override", place, "This rule sets nothing.", "Fill in `set`, or remove it.")
            else:
                for key in (key for key in keys if (index, key) not in standing and not rule.set.exclude):
                    message = (
                        "This changes nothing: each skill that the rule matches is left out or gets a later value."
                    )
                    report.warn(
                        "unused-override", pointer(place, "set", *key), message, "Move the rule down, or remove it."
                    )

    def _nearest(self, match: Mapping[str, Sequence[str]]) -> str:
        for kind, known in self._labels.items():
            if not _fits(known, match[kind]):
                return f" None has the {kind} {match[kind][0]}.{nearest(match[kind][0], sorted(known))}"
        return ""


def override_of(layers: Sequence[Layer], skill_id: str) -> SkillOverride:
    """The layers as one entry. A rule that names a fallback may match that skill too, which then has none."""
    found = merged(layers)
    if found.fallback in (skill_id, found.name or skill_id) and winners(layers)["fallback",][1].rule is not None:
        return found.model_copy(update={"fallback": None})
    return found


def _fits(labels: Iterable[str], patterns: Sequence[str]) -> bool:
    """Whether some label matches some glob, in any case. No pattern asks for nothing."""
    pairs = ((label.lower(), pattern.lower()) for label in labels for pattern in patterns)
    return not patterns or any(label == pattern or fnmatchcase(label, pattern) for label, pattern in pairs)
