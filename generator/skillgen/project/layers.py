"""A skill's overrides as layers: the rules that match it, in order, and then its own entry."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from skillgen.project.overrides import FILE_NAME, NO_SKILL_OVERRIDE, ArgumentOverride, Overrides, SkillOverride
from skillgen_runtime.common.pointers import pointer

_ADDING_LISTS = ("mask", "unmask", "waive")

Key = tuple[str, ...]


class Layer(NamedTuple):
    """The values at one place of the file. `rule` is the rule's index, or None for a skill's own entry."""

    place: str
    values: SkillOverride
    rule: int | None = None


def rule_layer(overrides: Overrides, index: int) -> Layer:
    return Layer(pointer(f"{FILE_NAME}#", "rules", index, "set"), overrides.rules[index].set, index)


def merged(layers: Sequence[Layer]) -> SkillOverride:
    """A later value replaces an earlier one. Mappings merge key by key, and `mask`, `unmask` and `waive` add up."""
    if len(layers) <= 1:
        return layers[0].values if layers else NO_SKILL_OVERRIDE
    found: dict[str, Any] = {}
    for layer in layers:
        for key, value in _given(layer.values).items():
            found[key] = [*found.get(key, ()), *value] if key in _ADDING_LISTS else _over(found.get(key), value)
    return SkillOverride().model_copy(update=found)


def _over(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    both = earlier | later
    for key in earlier.keys() & later.keys():
        if isinstance(later[key], ArgumentOverride):
            both[key] = earlier[key].model_copy(update=_given(later[key]))
    return both


def _given(values: Overrides | SkillOverride | ArgumentOverride) -> dict[str, Any]:
    return {key: value for key, value in values if key in values.model_fields_set and value is not None}


def settings_of(values: Overrides | SkillOverride) -> Iterator[tuple[Key, Any]]:
    """Each value that is set, under the keys that lead to it. A later layer replaces a value with the same keys."""
    for key, value in _given(values).items():
        if key in _ADDING_LISTS:
            yield from (((key, item), True) for item in value)
        elif key == "arguments":
            for name, argument in value.items():
                yield from (((key, name, inner), one) for inner, one in _given(argument).items())
        elif isinstance(value, dict):
            yield from (((key, name), one) for name, one in value.items())
        else:
            yield (key,), value


def winners(layers: Sequence[Layer]) -> dict[Key, tuple[Any, Layer]]:
    """Each value that stands in the end, with the layer that set it."""
    return {key: (value, layer) for layer in layers for key, value in settings_of(layer.values)}
