"""Which skills a package has, and what each is called: from the document, the history and the overrides."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from skillgen.plan.identity.clashes import assign_names
from skillgen.plan.identity.names import PORTABLE, namespace_of
from skillgen.plan.override_errors import bad_override, override_place
from skillgen.plan.override_rules import RuleMatcher, override_of
from skillgen.project.history import History, SkillRecord, kept_arguments, recognise, signature_of
from skillgen.project.layers import Layer
from skillgen.project.overrides import NO_SKILL_OVERRIDE, Overrides, SkillOverride
from skillgen.spec.normalise import Document, OperationEntry
from skillgen.support.diagnostics import Diagnostics, InputError
from skillgen.support.module_names import is_namespace
from skillgen_runtime.common.pointers import pointer
from skillgen_runtime.contract import Effect
from skillgen_runtime.language import nearest


@dataclass(frozen=True, kw_only=True)
class SkillIdentity:
    """A skill's names. `id` is the one that skillgen first gave, and `arguments` has those given earlier, by place.

    `layers` are its overrides, and `lowered_from` is the effect that it would have but for a rule.
    """

    id: str
    name: str
    first_namespace: str
    namespace: str
    past: SkillRecord | None
    arguments: Mapping[str, str]
    layers: Sequence[Layer] = ()
    lowered_from: Effect | None = None

    @property
    def entry(self) -> SkillOverride:
        """The skill's own entry, without what the rules add."""
        return next((layer.values for layer in self.layers if layer.rule is None), NO_SKILL_OVERRIDE)

    def place_of(self, key: str) -> str:
        """Where the overrides last set this key for the skill."""
        places = (layer.place for layer in reversed(self.layers) if key in layer.values.model_fields_set)
        return pointer(next(places, override_place("skills", self.id)), key)


@dataclass(frozen=True, kw_only=True)
class Naming:
    """The skills of a package, by operation. The entries of `overrides` go by their names, with the rules merged in."""

    skills: Mapping[str, SkillIdentity]
    overrides: Overrides
    retired: Mapping[str, SkillRecord]
    excluded: frozenset[str]


def name_skills(
    document: Document,
    history: History,
    overrides: Overrides,
    report: Diagnostics,
    *,
    is_whole: bool = True,
) -> Naming:
    """`is_whole` is false for a package's own copy of its document, which lacks the operations that are left out."""
    entries = document.entries
    known, old_keys = history.retired | history.skills, recognise(entries, history)
    past = {key: known[old] for key, old in old_keys.items()}
    retired = {key: known[key] for key in known.keys() - set(old_keys.values())}
    taken = {name for given in known.values() for name in (given.id, given.name)}
    if history.skills:
        taken.update(own.name for own in overrides.skills.values() if own.name)
        taken.update(rule.set.name for rule in overrides.rules if rule.set.name)
    ids = assign_names(document, {key: given.id for key, given in past.items()}, taken)
    entries_by_id = overrides_by_id(overrides, set(ids.values()))

    skills, excluded, matched = {}, set(), set[str]()
    matcher, by_name = RuleMatcher(overrides), dict[str, SkillOverride]()
    for entry in entries:
        layers = matcher.layers(entry, ids[entry.key], entries_by_id.get(ids[entry.key]))
        was, own = past.get(entry.key), override_of(layers, ids[entry.key])
        first = (was.first_namespace or was.namespace) if was else ""
        first = first if PORTABLE.fullmatch(first) and is_namespace(first) else namespace_of(entry)
        skill = SkillIdentity(
            id=ids[entry.key],
            name=own.name or ids[entry.key],
            first_namespace=first,
            namespace=own.namespace or overrides.namespaces.get(first) or overrides.namespace or first,
            past=was,
            arguments=kept_arguments(was, old_keys[entry.key], entry.key) if was else {},
            layers=layers,
            lowered_from=matcher.lowered_from(entry, layers),
        )
        hits = {one for one in overrides.exclude if any(_matches(label, one) for label in _labels(entry, skill))}
        matched |= hits
        if hits if own.exclude is None else own.exclude:
            excluded.add(entry.key)
            given = was or SkillRecord(name=skill.id, namespace=first, version="", error_codes={})
            retired[entry.key] = given.model_copy(update={"signature": signature_of(entry)})
        else:
            skills[entry.key] = skill
            by_name |= {skill.name: own} if layers else {}

    _check_distinct(skills)
    gone = {given.id for given in retired.values()}
    for key in sorted(entries_by_id.keys() - set(ids.values())):
        if not (key in gone and entries_by_id[key].exclude):
            cause = "The API no longer has this skill." if key in gone else "There is no skill of this name."
            cause += "" if key in gone else nearest(key, ids.values())
            report.warn(
                "unused-override", override_place("skills", key), cause, "The entry is kept; rename or remove it."
            )
    spaces = {skill.first_namespace for skill in skills.values()} | {one.namespace for one in retired.values()}
    for key in sorted(overrides.namespaces.keys() - spaces):
        message = f"There is no such namespace.{nearest(key, spaces)}"
        report.warn("unused-override", override_place("namespaces", key), message, "Rename or remove it.")
    for pattern in () if retired.keys() - excluded else sorted(set(overrides.exclude) - matched):
        message = f"No skill matches {pattern}.{nearest(pattern, ids.values())}"
        report.warn("unused-override", override_place("exclude"), message, "Mend or remove it.")
    if is_whole:
        matcher.report_unused((skill.layers for skill in skills.values()), report)
    return Naming(
        skills=skills,
        overrides=overrides.model_copy(update={"skills": by_name}),
        retired=dict(sorted(retired.items())),
        excluded=frozenset(excluded),
    )


def overrides_by_id(overrides: Overrides, ids: set[str]) -> dict[str, SkillOverride]:
    """The entries by id. One under a skill's new name counts as part of the entry that gives that name."""
    renamers = {own.name: key for key, own in overrides.skills.items() if own.name and key in ids}
    found = {key: own for key, own in overrides.skills.items() if key in ids or key not in renamers}
    for key in sorted(overrides.skills.keys() - found.keys()):
        first, second = found[renamers[key]], overrides.skills[key]
        if twice := first.model_fields_set & second.model_fields_set:
            message = f"This is the skill that {renamers[key]} renames, and both entries set {min(twice)}."
            raise bad_override(key, message, f"Merge it into {renamers[key]}.")
        added = {name: getattr(second, name) for name in second.model_fields_set}
        found[renamers[key]] = first.model_copy(update=added)
    return found


def _labels(entry: OperationEntry, skill: SkillIdentity) -> Iterator[str]:
    yield from (skill.id, skill.name, entry.key)
    kinds = [("path", entry.path), ("method", entry.method), ("operationId", entry.operation.operationId)]
    for kind, label in (*kinds, *(("tag", tag) for tag in entry.operation.tags or ())):
        yield from (label, f"{kind}:{label}") if label else ()


def _matches(label: str, pattern: str) -> bool:
    """Whether a label matches a glob. One with no prefix, such as *s, does not match through a prefix."""
    if ":" in label.partition("/")[0] and ":" not in pattern:
        return False
    return label.lower() == pattern.lower() or fnmatchcase(label.lower(), pattern.lower())


def _check_distinct(skills: Mapping[str, SkillIdentity]) -> None:
    holders: dict[str, str] = {}
    for key, skill in sorted(skills.items(), key=lambda pair: pair[1].name != pair[1].id):
        if holders.setdefault(skill.name, key) != key:
            message = f"{skill.name} is already the name of the skill for {holders[skill.name]}."
            raise InputError("bad-override", skill.place_of("name"), message, "Choose another name.")
