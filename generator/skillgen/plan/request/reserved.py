"""Applies the overrides that take an argument, or a field inside one, away from a model: `pin` and `hide`.

It also describes the inner fields, since they are found in the same way.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from skillgen.plan.identity.naming import SkillIdentity
from skillgen.plan.model import RequestPlan
from skillgen.plan.override_errors import override_place
from skillgen.plan.request.inner_fields import InnerFields
from skillgen.plan.request.pins import declared_pin, without_arguments
from skillgen.plan.request.rules import BRANCHES
from skillgen.project.overrides import ArgumentOverride, Overrides
from skillgen.support.diagnostics import InputError
from skillgen.support.prose import one_line
from skillgen_runtime.common.jsonio import dumps
from skillgen_runtime.common.pointers import pointer
from skillgen_runtime.contract import Arg
from skillgen_runtime.contract.inner_fields import without_field
from skillgen_runtime.language import snake
from skillgen_runtime.schema import Definitions, Schema

FieldPath = tuple[str, ...]
_TYING_RULES = ("not", "if", "then", "else", "dependentRequired", "dependentSchemas")
_UPDATE_VERBS = ("update", "edit", "modify", "patch", "change", "set")
_FILTER_WORDS = {"filter", "filters", "where", "query", "criteria", "selector", "match", "condition", "conditions"}


class _PlacedValue(NamedTuple):
    value: Any
    place: str


def with_reserved(
    request: RequestPlan, skill: SkillIdentity, method: str, overrides: Overrides, shared: Mapping[str, Schema]
) -> RequestPlan:
    """The request without what is pinned or hidden. A pin outranks `hide`, since it hides too."""
    holders = [(override_place(), overrides.arguments), *((one.place, one.values.arguments) for one in skill.layers)]
    if not any(arguments for _, arguments in holders):
        return request
    is_update = method in ("PATCH", "PUT") or (method == "POST" and skill.id.partition("_")[0] in _UPDATE_VERBS)
    editor = _RequestEditor(request, skill.name, shared, update_method=method if is_update else None)
    for place, arguments in holders:
        for key, override in arguments.items():
            editor.note(key, override, pointer(place, "arguments", key))
    return editor.apply()


class _RequestEditor:
    def __init__(
        self, request: RequestPlan, skill: str, shared: Mapping[str, Schema], update_method: str | None
    ) -> None:
        self._request, self._skill, self._update_method = request, skill, update_method
        self._fields, self._shared = InnerFields(shared), Definitions(shared)
        self._settings: defaultdict[str, dict[FieldPath, _PlacedValue]] = defaultdict(dict)
        self._used: set[str] = set()

    def note(self, key: str, override: ArgumentOverride, place: str) -> None:
        """Notes what an entry of `arguments` sets, over what earlier ones did."""
        for path, is_namesake in self._paths(key):
            is_named_field = len(path) > 1 and not is_namesake
            if is_named_field and (override.name or override.credential is not None):
                message = "A field inside an argument takes only description, hide and pin."
                raise InputError("bad-override", place, message, "Remove the other keys.")
            for kind in ("pin", "hide", "description") if is_named_field else ("pin", "hide"):
                if (value := getattr(override, kind)) is not None:
                    self._settings[kind][path] = _PlacedValue(value, place)
                    self._used.add(key)

    def _paths(self, key: str) -> Iterator[tuple[FieldPath, bool]]:
        """What a key names. The name on the wire counts, as does a whole body's field, so no namesake is left open."""
        request = self._request
        for name, arg in request.arguments.items():
            names, schema = (name, request.first_names[name], arg.name or name), request.schema["properties"][name]
            if key in names or (arg.location == "header" and key.lower() == names[-1].lower()):
                yield (name,), False
            elif arg == Arg("body", None) and (inner := self._fields.path_of(schema, key)):
                yield (name, *inner), len(inner) == 1
            for start in {f"{one}." for one in names if key.startswith(f"{one}.")}:
                if inner := self._fields.path_of(schema, key.removeprefix(start)):
                    yield (name, *inner), False

    def apply(self) -> RequestPlan:
        pins, hidden = (
            {path: one for path, one in self._settings[kind].items() if one.value} for kind in ("pin", "hide")
        )
        whole = self._request.schema
        for path, text in self._settings["description"].items():
            self._describe(path, one_line(text.value))
        reserved = hidden | pins
        for path, setting in sorted(reserved.items()):
            if any(path[:length] in reserved for length in range(1, len(path))):
                continue  # its whole object is taken away
            if path in pins:
                self._pin(path, setting, whole)
            elif len(path) > 1:
                self._remove_field(path, setting.place, is_sent=False)
                self._request = replace(self._request, hidden=[*self._request.hidden, list(path)])
        for path, setting in hidden.items():  # after the pins, which may make an argument required
            if len(path) == 1 and path not in pins:
                self._hide_argument(path[0], setting.place)
        return replace(self._request, override_keys=sorted(self._used))

    def _describe(self, path: FieldPath, text: str) -> None:
        def described(holder: Schema, name: str) -> Schema:
            if name not in holder.get("properties", ()):
                return holder
            field = holder["properties"][name]
            field = (field if isinstance(field, dict) else {}) | {"description": text}
            return holder | {"properties": holder["properties"] | {name: field}}

        self._edit_argument(path[0], self._fields.edited(self._argument(path[0]), path[1:], described))

    def _pin(self, path: FieldPath, setting: _PlacedValue, whole: Schema) -> None:
        name, argument = ".".join(path), whole["properties"][path[0]]
        pin = declared_pin(name, setting.value, self._shared, self._fields.at(argument, path[1:]), setting.place)
        if len(path) == 1:
            self._request = without_arguments(self._request, {name: pin}, place=setting.place)
            return
        pin["path"] = list(path)
        always, is_stored = setting.value.always, self._is_stored_by_update(path)
        # An object that is made up would overwrite the stored one. PUT also drops one that is left out.
        if always or (always is None and (not is_stored or self._update_method == "PUT")):
            can_make = self._fields.can_stand_alone(argument, path[1:]) and not self._needs_others(path[0])
            if can_make and (always or not is_stored):
                pin["always"] = True
            else:
                pin["required"] = True
                self._require_object(path, setting.place)
        self._remove_field(path, setting.place, is_sent=True)
        request = self._request
        self._request = replace(
            request,
            pins={**request.pins, name: pin},
            places={**(request.places or request.arguments), name: Arg(request.arguments[path[0]].location, name)},
            first_names={**request.first_names, name: name},
        )

    def _is_stored_by_update(self, path: FieldPath) -> bool:
        """Whether the field is among an update's new values, and not in the filter that chooses its records."""
        is_filter = any(_FILTER_WORDS.intersection(snake(name).split("_")) for name in path[:-1])
        return bool(self._update_method) and self._request.arguments[path[0]].location == "body" and not is_filter

    def _require_object(self, path: FieldPath, place: str) -> None:
        """Makes the caller give the object of a pinned field, so that leaving it out cannot avoid the pin."""
        name = path[0]
        if not (narrowed := self._fields.required_along(self._argument(name), path[1:])):
            message = f"In {self._skill}, a call cannot be made to give the object that holds {'.'.join(path)}."
            raise InputError("bad-override", place, message, "Give the pin `always: false`, or use an overlay.")
        self._edit_argument(name, narrowed)
        request = self._request
        self._request = replace(
            request,
            schema=request.schema | {"required": list(dict.fromkeys([*request.schema.get("required", ()), name]))},
            wanted=list(dict.fromkeys([*request.wanted, name])),
        )

    def _needs_others(self, name: str) -> bool:
        rules = [self._request.schema.get(key) for key in (*BRANCHES, *_TYING_RULES)]
        return dumps(name) in dumps(rules)

    def _remove_field(self, path: FieldPath, place: str, *, is_sent: bool) -> None:
        def without(holder: Schema, name: str) -> Schema:
            if dumps(name) in dumps([holder.get(key) for key in _TYING_RULES]):
                message = f"In {self._skill}, {'.'.join(path)} decides what the other fields must be."
                raise InputError("bad-override", place, message, "Narrow it with an overlay instead.")
            if name in holder.get("required", ()) and not is_sent:
                raise self._required_error(".".join(path), place)
            left = {
                "properties": {key: one for key, one in holder.get("properties", {}).items() if key != name},
                "required": [key for key in holder.get("required", ()) if key != name],
            }
            return {key: value for key, value in (holder | left).items() if value or key not in left}

        self._edit_argument(path[0], self._fields.edited(self._argument(path[0]), path[1:], without))
        documented = [without_field(dict(example), path) for example in self._request.documented]
        self._request = replace(self._request, documented=documented)

    def _hide_argument(self, name: str, place: str) -> None:
        """A required header or cookie may go, since a gateway or the host's own client often adds it."""
        request, arg = self._request, self._request.arguments[name]
        is_needed = name in request.schema.get("required", ()) or (name in request.wanted and arg.name is not None)
        if is_needed and arg.location not in ("header", "cookie"):
            raise self._required_error(name, place)
        required = [other for other in request.schema.get("required", ()) if other != name]
        schema = _never_given(request.schema | {"required": required}, name)
        if schema is None:
            raise self._required_error(name, place)
        self._request = replace(
            without_arguments(replace(request, schema=schema), {}, [name]),
            hidden=[*request.hidden, [arg.name or name]],
            idempotency_key=None if request.idempotency_key == name else request.idempotency_key,
        )

    def _required_error(self, name: str, place: str) -> InputError:
        message = f"{self._skill} requires {name}, so it cannot be hidden."
        return InputError("bad-override", place, message, "Pin it to a value, or give that skill `hide: false` for it.")

    def _argument(self, name: str) -> Schema:
        schema: Schema = self._request.schema["properties"][name]
        return schema

    def _edit_argument(self, name: str, edited: Schema) -> None:
        schema = self._request.schema
        self._request = replace(self._request, schema=schema | {"properties": schema["properties"] | {name: edited}})


def _never_given(rule: Any, name: str) -> Any:
    """The rule as it reads once this argument is never there, or None if it can then not hold."""
    if not isinstance(rule, dict):
        return rule
    if name in rule.get("required", ()):
        return None
    found = dict(rule)
    for key in (key for key in ("anyOf", "oneOf", "allOf") if key in rule):
        branches = [_never_given(branch, name) for branch in rule[key]]
        found[key] = [branch for branch in branches if branch is not None]
        if not found[key] or (key == "allOf" and None in branches):
            return None
    for key in (key for key in ("if", "then", "else", "not") if key in rule):
        found[key] = _never_given(rule[key], name) or rule[key]
    pairs = rule.get("dependentRequired", {})
    return found | {"dependentRequired": {key: others for key, others in pairs.items() if key != name}}
