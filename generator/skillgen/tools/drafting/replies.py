"""The shape of a model's answer.

The schema that a provider sees requires every part, as strict modes do. Reading is looser: a part that is missing or
malformed counts as empty, so that it does not take the others with it.
"""

from collections.abc import Collection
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

from skillgen_runtime.schema import Schema
from skillgen_runtime.schema.grounding import Given


def _readable_items(items: Any, read: ValidatorFunctionWrapHandler) -> list[Any]:
    kept = []
    for item in items if isinstance(items, list) else [items]:
        with suppress(ValidationError):
            kept += read([item])
    return kept


def _readable_text(text: Any, read: ValidatorFunctionWrapHandler) -> str:
    with suppress(ValidationError):
        return str(read(text))
    return ""


def _all_required(schema: dict[str, Any]) -> None:
    schema["required"] = list(schema["properties"])


_Lenient = WrapValidator(_readable_items)
_Text = Annotated[str, WrapValidator(_readable_text)]


class _AllRequired(BaseModel):
    model_config = ConfigDict(json_schema_extra=_all_required)


class NotFor(_AllRequired):
    case: str
    use: str


class NamedText(_AllRequired):
    name: str
    text: str


class Translation(_AllRequired):
    language: str
    paraphrases: Annotated[list[str], _Lenient]


class TestRequest(_AllRequired):
    request: str
    arguments: Annotated[list[Given], _Lenient] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _arguments_as_pairs(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("arguments"), dict):
            return given | {"arguments": [{"name": key, "value": value} for key, value in given["arguments"].items()]}
        return given


class SkillDraft(_AllRequired):
    skill: str
    use_when: _Text = Field(default_factory=str)
    not_for: Annotated[list[NotFor], _Lenient] = Field(default_factory=list)
    paraphrases: Annotated[list[str], _Lenient] = Field(default_factory=list)
    keywords: Annotated[list[str], _Lenient] = Field(default_factory=list)
    tests: Annotated[list[TestRequest], _Lenient] = Field(default_factory=list)
    summary: _Text = Field(default_factory=str)
    arguments: Annotated[list[NamedText], _Lenient] = Field(default_factory=list)
    errors: Annotated[list[NamedText], _Lenient] = Field(default_factory=list)
    translations: Annotated[list[Translation], _Lenient] = Field(default_factory=list)
    risk: _Text = Field(default_factory=str)


class SkillDrafts(_AllRequired):
    drafts: Annotated[list[SkillDraft], _Lenient]


def answer_schema(parts: Collection[str]) -> Schema:
    """Return the schema of an answer with only these parts, in few tokens. Only a draft's `skill` is required."""
    whole = SkillDrafts.model_json_schema()
    draft = whole["$defs"]["SkillDraft"]
    draft["properties"] = {name: one for name, one in draft["properties"].items() if name in ("skill", *parts)}
    draft["required"] = ["skill"]

    def compact(schema: Schema) -> Schema:
        if "$ref" in schema:
            return compact(whole["$defs"][schema["$ref"].rpartition("/")[2]])
        found: Schema = {key: schema[key] for key in ("type", "required") if key in schema}
        if "items" in schema:
            found["items"] = compact(schema["items"])
        if "properties" in schema:
            found["properties"] = {name: compact(one) for name, one in schema["properties"].items()}
        return found

    return compact(whole)
