"""Digests of the shared schemas that a schema leads to, so that a memo's key covers them."""

from collections.abc import Iterable, Mapping
from functools import cache

from skillgen.plan.model import Plan
from skillgen.support.build_cache import BuildCache
from skillgen_runtime.schema import DEFS, Definitions, Schema, references


class SchemaDigests:
    """Digests shared schemas with all that they refer to. More may be added, but none may change."""

    def __init__(self, shared: Mapping[str, Schema], memo: BuildCache) -> None:
        self._definitions, self._memo = Definitions(shared), memo
        self._own = cache(lambda name: memo.key(name, shared[name]))
        self._whole = cache(self._digest)

    def of(self, schema: Schema) -> list[str]:
        return self.named(sorted(references(schema))) if self._memo.is_on else []

    def named(self, names: Iterable[str | None]) -> list[str]:
        shared = self._definitions.schemas if self._memo.is_on else ()
        return [self._whole(name) for name in names if name in shared]

    def _digest(self, name: str) -> str:
        return self._memo.key(*map(self._own, self._definitions.attach({"$ref": DEFS + name})["$defs"]))


def skill_keys(plan: Plan, memo: BuildCache) -> dict[str, str]:
    """By id: a digest of all that a skill is, apart from its version and what the manifest remembers of it."""
    inputs, outputs = SchemaDigests(plan.inputs, memo), SchemaDigests(plan.outputs, memo)
    shared = memo.key(plan.server, plan.schemes)
    return {
        skill.id: memo.key(
            "skill",
            shared,
            vars(skill) | {"version": None, "given": None},
            inputs.of(skill.request.schema),
            outputs.named([skill.reply.output, *skill.reply.schemas.values()]),
        )
        for skill in plan.skills
    }
