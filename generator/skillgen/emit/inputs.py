"""The source of each skill's `Input` class, and of the modules of the shared schemas that those reach."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skillgen.emit.input_types import Statement, is_class
from skillgen.emit.model_classes import ModelClass
from skillgen.emit.modules import module_of_each, postorder
from skillgen.plan.model import Plan, SkillPlan
from skillgen.plan.schemas import FILE, ClassNames
from skillgen.support.build_cache import BuildCache
from skillgen_runtime.schema import Schema, references


@dataclass(frozen=True)
class InputSource:
    """Classes, and the names that they need from each module of the shared inputs."""

    source: str
    imports: Mapping[str, list[str]]


@dataclass(frozen=True)
class InputSources:
    """`skills` goes by a skill's name, and `shared` by a module's."""

    skills: Mapping[str, InputSource]
    shared: Mapping[str, InputSource]


class _Written(NamedTuple):
    """What a statement has come to, in a form that the cache can keep."""

    classes: list[str]
    alias: str
    uses: set[str]


def input_sources(plan: Plan, cache: BuildCache, skill_keys: Mapping[str, str]) -> InputSources:
    names, taken = ClassNames(plan.inputs), cache.key(list(plan.inputs))

    def write(skill: SkillPlan) -> _Written:
        statement = Statement(plan.inputs, names.apart())
        statement.add_input(skill.request.schema, skill.request.arguments)
        return _Written(statement.classes, statement.alias, statement.uses)

    def key(skill: SkillPlan) -> str:
        return cache.key("input", skill_keys[skill.id], taken)

    own = cache.each(plan.skills, key, lambda fresh: list(map(write, fresh)))
    shared = _shared_statements(plan.inputs, {name for one in own for name in one.uses}, names)
    module_of = module_of_each({name: ModelClass(name, name, uses=sorted(one.uses)) for name, one in shared.items()})
    members = defaultdict(list)
    for name, statement in shared.items():
        members[module_of[name]].append(statement)
    return InputSources(
        {skill.name: _source([one], module_of) for skill, one in zip(plan.skills, own, strict=True)},
        {module: _source(statements, module_of, module) for module, statements in members.items()},
    )


def _shared_statements(schemas: Mapping[str, Schema], used: Iterable[str], names: ClassNames) -> dict[str, Statement]:
    """Python evaluates an alias at once, so each comes after those that it names, and names none that leads back."""
    mentions = {name: sorted(references(schema) - {FILE}) for name, schema in schemas.items()}
    reached = sorted(postorder(used, mentions, set()))
    aliases = {name for name in reached if not is_class(schemas[name])}
    among_aliases = {name: [other for other in mentions[name] if other in aliases] for name in aliases}
    statements = {}
    for name in [*(name for name in reached if name not in aliases), *postorder(sorted(aliases), among_aliases, set())]:
        unwritten = frozenset(other for other in among_aliases.get(name, ()) if other not in statements)
        statements[name] = Statement(schemas, names, unwritten)
        statements[name].add_shared(name)
    return statements


def _source(
    statements: Sequence[Statement | _Written], module_of: Mapping[str, str], own: str | None = None
) -> InputSource:
    imports: dict[str, list[str]] = {}
    for module, name in sorted({(module_of[name], name) for one in statements for name in one.uses}):
        if module != own:
            imports.setdefault(module, []).append(name)
    parts = [source for one in statements for source in one.classes] + [one.alias for one in statements if one.alias]
    return InputSource("\n\n".join(parts), imports)
