"""What the model answers with."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model, field_validator, model_validator

from skillgen_runtime.schema.grounding import Given

MAX_CALLS = 10
NONE = "no skill"  # a skill's name has no space


class Filled(BaseModel):
    arguments: list[Given] = Field(max_length=30)

    @model_validator(mode="before")
    @classmethod
    def _from_other_forms(cls, call: Any) -> Any:
        """Without a strict mode, models write arguments as an object, and leave out the wrapper."""
        given = call["arguments"] if isinstance(call, Mapping) and "arguments" in call else call
        if isinstance(given, Mapping):
            given = [{"name": name, "value": value} for name, value in given.items()]
        return {"arguments": given or []}


class Pick(BaseModel):
    skill: str
    calls: list[Filled] = Field(max_length=MAX_CALLS)
    confidence: float = Field(ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _from_other_forms(cls, reply: Any) -> Any:
        if not isinstance(reply, Mapping):
            return reply
        calls = reply.get("calls") or ([reply["arguments"]] if reply.get("arguments") else [])
        return {**reply, "calls": [calls] if isinstance(calls, Mapping) else calls}

    @field_validator("skill", mode="before")
    @classmethod
    def _by_name(cls, skill: Any) -> Any:
        known = {name.lower(): name for name in getattr(cls.model_fields["skill"].annotation, "__args__", ())}
        given = str(skill).strip()
        if given in known.values():
            return given
        nothing = given.lower() in ("", "none", "null", "no_skill")
        return known.get(given.lower(), NONE if nothing else given)


@lru_cache(maxsize=256)
def pick_among(names: Sequence[str]) -> type[Pick]:
    choices: Any = Literal[(*names, NONE)]
    return create_model("Pick", __base__=Pick, skill=(choices, ...))
