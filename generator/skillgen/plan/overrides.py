"""`overrides.yaml`: the user's word on a skill, which outranks the document's."""
# ruff: noqa: RUF012 - these are Pydantic models, which copy their defaults

import json
from typing import Annotated, Any, Literal

from skillgen.plan.stored import Lines, OrEmpty, Strict, read_stored
from skillgen.plan.words import digest
from skillgen_runtime._spec import Effect


class SkillOverride(Strict):
    use_when: Lines | None = None
    not_for: Lines | None = None
    triggers: Lines = []
    paraphrases: Lines = []
    waive: Lines = []
    effect: Effect | None = None
    owner: str | None = None


class Overrides(Strict):
    format: Literal[1] = 1
    owner: str | None = None
    waive: Lines = []
    skills: Annotated[dict[str, Annotated[SkillOverride, OrEmpty]], OrEmpty] = {}

    def fingerprint(self) -> str:
        """Of what generation uses. Waivers are read by `lint` itself."""
        skills = {name: own.model_dump(exclude={"waive"}, exclude_defaults=True) for name, own in self.skills.items()}
        return digest(json.dumps([self.owner, {name: own for name, own in skills.items() if own}], sort_keys=True))


def read_overrides(content: Any, name: str) -> Overrides:
    return read_stored(Overrides, content, name, "bad-override")
