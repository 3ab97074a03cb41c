"""`overrides.yaml`: the user's word on a skill, which outranks the document's."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from skillgen.plan.words import digest
from skillgen.spec.diagnostics import Problem, pointer
from skillgen_runtime._gate import nearest
from skillgen_runtime._spec import Effect

FORMAT = 1


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


_OrEmpty = BeforeValidator(lambda value: {} if value is None else value)
_Lines = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value or [])]


class SkillOverride(_Strict):
    use_when: _Lines | None = None
    not_for: _Lines | None = None
    triggers: _Lines = []
    paraphrases: _Lines = []
    waive: _Lines = []
    effect: Effect | None = None
    owner: str | None = None


class Overrides(_Strict):
    format: Literal[1] = 1
    owner: str | None = None
    waive: _Lines = []
    skills: Annotated[dict[str, Annotated[SkillOverride, _OrEmpty]], _OrEmpty] = {}

    def fingerprint(self) -> str:
        """Of what generation uses. Waivers are read by `lint` itself."""
        skills = {name: own.model_dump(exclude={"waive"}, exclude_defaults=True) for name, own in self.skills.items()}
        return digest(json.dumps([self.owner, {name: own for name, own in skills.items() if own}], sort_keys=True))


def read_overrides(content: Any, name: str) -> Overrides:
    if isinstance(content, dict) and isinstance(content.get("format"), int) and content["format"] > FORMAT:
        raise Problem(
            "newer-format", name, f"Format {content['format']} is from a newer skillgen.", "Upgrade skillgen."
        )
    try:
        return Overrides.model_validate({} if content is None else content)
    except ValidationError as error:
        first = error.errors()[0]
        place = pointer(f"{name}#", *first["loc"])
        if first["type"] == "extra_forbidden":
            known = (Overrides if len(first["loc"]) == 1 else SkillOverride).model_fields
            message = f"There is no such key.{nearest(str(first['loc'][-1]), known)}"
            raise Problem("bad-override", place, message, f"The keys here are {', '.join(known)}.") from None
        message = "This must be a mapping" if first["type"] in ("model_type", "dict_type") else first["msg"]
        raise Problem("bad-override", place, f"{message}.", "Mend the value.") from None
