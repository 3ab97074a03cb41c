"""Where each of a generated skill's values comes from: the overrides, the drafts, or else the document."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from skillgen.plan.identity.naming import name_skills, overrides_by_id
from skillgen.plan.override_errors import override_place
from skillgen.project.drafts import FILE_NAME as DRAFTS_FILE
from skillgen.project.folder import load_drafts, load_overrides
from skillgen.project.history import SkillRecord
from skillgen.project.layers import Key, Layer, settings_of, winners
from skillgen.project.manifest import Manifest, read_manifest
from skillgen.project.overrides import FILE_NAME, Overrides, SkillOverride
from skillgen.spec.normalise import normalise
from skillgen.support.diagnostics import Diagnostics
from skillgen.tools.evaluation.staleness import stale_warnings
from skillgen_runtime.client.package import Package
from skillgen_runtime.common.pointers import pointer
from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.contract.view.masking import is_secret_name

_ADDED_BY_THE_PACKAGE = ("use_when", "not_for", "tags")


class Origin(NamedTuple):
    key: str
    value: Any
    source: str


def layers_by_name(folder: Path, manifest: Manifest, overrides: Overrides) -> dict[str, Sequence[Layer]]:
    """Each skill's rules and own entry. What a rule matches depends on the document, so that is read again."""
    if not overrides.rules:
        names = {record.id: record.name for record in manifest.skills.values()}
        entries = overrides_by_id(overrides, set(names))
        return {names[key]: [Layer(override_place("skills", key), entries[key])] for key in names.keys() & entries}
    document = normalise(Package(folder).read("source.json"), "source.json", None, Diagnostics())
    naming = name_skills(document, manifest.history, overrides, Diagnostics())
    return {manifest.skills[key].name: skill.layers for key, skill in naming.skills.items() if key in manifest.skills}


def origins_of(folder: Path, spec: SkillSpec) -> list[Origin]:
    """The values that do not come from the document. There are none for a hand-written skill."""
    manifest = read_manifest(folder)
    record = next((one for one in manifest.skills.values() if one.name == spec.name), None) if manifest else None
    if not (manifest and record):
        return []
    stale_warnings(folder)
    overrides = load_overrides(folder)
    own = winners(layers_by_name(folder, manifest, overrides).get(spec.name, ()))
    found = [
        _origin(key, value, FILE_NAME)
        for key, value in _package_settings(overrides, spec, record)
        if key not in own or key[0] in _ADDED_BY_THE_PACKAGE
    ]
    found += [_origin(key, value, layer.place) for key, (value, layer) in own.items() if _applies(key, spec, record)]
    if (draft := load_drafts(folder).skills.get(record.id)) and draft.content():
        place = pointer(f"{DRAFTS_FILE}#", "skills", record.id)
        replaced = {key[0] for key in own} | ({"summary", "use_when", "not_for"} if ("description",) in own else set())
        for key in ("summary", "use_when", "not_for", "argument_descriptions", "error_messages"):
            if getattr(draft, key) and key not in replaced:
                found.append(_origin((key,), getattr(draft, key), place))
    return sorted(found, key=lambda origin: origin.key)


def _package_settings(overrides: Overrides, spec: SkillSpec, record: SkillRecord) -> Iterator[tuple[Key, Any]]:
    for key, value in settings_of(overrides):
        if key == ("namespaces", record.first_namespace):
            yield ("namespace",), value
        elif key in (("effect",), ("namespace",)):
            yield from [(key, value)] if value == getattr(spec, key[0]) else []
        elif key[0] in SkillOverride.model_fields and key != ("exclude",) and _applies(key, spec, record):
            yield key, value


def _applies(key: Key, spec: SkillSpec, record: SkillRecord) -> bool:
    """Whether the skill has the argument or the error that a value is for."""
    if key[0] == "user_messages":
        return key[1] in spec.user_messages
    if key[0] != "arguments":
        return True
    reserved = [*spec.policy.pins, *map(".".join, spec.policy.hidden)]
    wires = [place.partition(" ")[2] for place in record.arguments.values()]
    names = {_plain(name) for name in (*record.arguments, *record.renamed_arguments.values(), *wires, *reserved)}
    names |= {_plain(name.removeprefix("body.")) for name in reserved}
    return not names.isdisjoint({_plain(key[1]), _plain(key[1].partition(".")[0])})


def _plain(name: str) -> str:
    return name.lower().replace("-", "_")


def _origin(key: Key, value: Any, place: str) -> Origin:
    plain = to_jsonable_python(value, exclude_none=True)
    if key[-1] == "pin" and isinstance(plain, dict) and "value" in plain and is_secret_name(key[-2]):
        plain = {"value": "[masked]"}
    return Origin(".".join(key), plain, place)
