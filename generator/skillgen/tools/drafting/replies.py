"""The shape of a model's draft.

The schema that the model sees requires every part, as providers' strict modes do. Reading is looser: a part that is
missing or malformed counts as empty, so that it does not take the others with it.
"""

from contextlib import suppress
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from skillgen_runtime.schema.grounding import Given


def _readable(items: Any, read: ValidatorFunctionWrapHandler) -> list[Any]:
    kept = []
    for item in (items if isinstance(items, list) else [items])[:20]:
        with suppress(ValidationError):
            kept += read([item])
    return kept


def _all_required(schema: dict[str, Any]) -> None:
    schema["required"] = list(schema["properties"])


def _up_to(limit: int) -> Any:
    return Field(default_factory=list, json_schema_extra={"maxItems": limit})


_Lenient = WrapValidator(_readable)


class _AllRequired(BaseModel):
    model_config = ConfigDict(json_schema_extra=_all_required)


class NotFor(_AllRequired):
    case: str
    use: str


class ArgumentWords(_AllRequired):
    argument: str
    words: Annotated[list[str], _Lenient] = _up_to(4)


class ErrorMessage(_AllRequired):
    code: str
    message: str


class TestRequest(_AllRequired):
    request: str
    arguments: Annotated[list[Given], _Lenient] = _up_to(6)

    @model_validator(mode="before")
    @classmethod
    def _arguments_as_pairs(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("arguments"), dict):
            return given | {"arguments": [{"name": key, "value": value} for key, value in given["arguments"].items()]}
        return given


class NearMiss(_AllRequired):
    request: str
    skill: str | None


class SkillDraft(_AllRequired):
    use_when: str = Field(default_factory=str)
    not_for: Annotated[list[NotFor], _Lenient] = _up_to(2)
    paraphrases: Annotated[list[str], _Lenient] = _up_to(6)
    triggers: Annotated[list[str], _Lenient] = _up_to(4)
    argument_words: Annotated[list[ArgumentWords], _Lenient] = _up_to(6)
    error_messages: Annotated[list[ErrorMessage], _Lenient] = _up_to(4)
    test_requests: Annotated[list[TestRequest], _Lenient] = _up_to(4)
    near_misses: Annotated[list[NearMiss], _Lenient] = _up_to(2)
