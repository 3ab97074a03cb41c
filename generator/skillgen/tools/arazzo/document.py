"""The shape of an Arazzo 1.0 or 1.1 workflow, with its reusable parts put in place."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from skillgen_runtime.language.suggestions import nearest
from skillgen_runtime.schema.paths import place

_UNSUPPORTED = {"channelPath": "AsyncAPI", "correlationId": "AsyncAPI", "action": "AsyncAPI"}
Name = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Kind = Annotated[str, BeforeValidator(lambda value: value.get("type") if isinstance(value, dict) else value)]


class Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _knows_each_key(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in map(str, given if isinstance(given, dict) else ()):
            if key in _UNSUPPORTED:
                raise ValueError(f"{key} is for {_UNSUPPORTED[key]}, which is not supported")
            if key not in known and not key.startswith("x-"):
                raise ValueError(f"there is no key {key[:60]!r}.{nearest(key, known)}")
        return given


class Parameter(Part):
    name: Name
    location: Literal["path", "query", "header", "cookie", "querystring"] | None = Field(default=None, alias="in")
    value: Any


class Criterion(Part):
    condition: str
    context: str | None = None
    type: Kind = "simple"
    version: str | None = None


class Action(Part):
    name: Name
    type: Literal["end", "goto", "retry"]
    step_id: Name | None = None
    workflow_id: Name | None = None
    parameters: list[Parameter] = []
    retry_after: float = Field(default=0, ge=0, le=60)
    retry_limit: int = Field(default=1, ge=0)
    criteria: list[Criterion] = []


class Replacement(Part):
    target: str
    target_selector_type: Kind = "jsonpointer"
    value: Any


class RequestBody(Part):
    content_type: str = ""
    payload: Any = None
    replacements: list[Replacement] = []


class Step(Part):
    step_id: Name
    description: str = ""
    operation_id: str | None = None
    operation_path: str | None = None
    workflow_id: Name | None = None
    parameters: list[Parameter] = []
    request_body: RequestBody = RequestBody()
    success_criteria: list[Criterion] = []
    on_success: list[Action] = []
    on_failure: list[Action] = []
    outputs: dict[str, Any] = {}
    timeout: int | None = Field(default=None, gt=0, le=86_400_000)
    depends_on: list[Name] = []


class Workflow(Part):
    workflow_id: Name
    summary: str = ""
    description: str = ""
    inputs: dict[str, Any] = {}
    depends_on: list[Name] = []
    steps: list[Step] = Field(min_length=1, max_length=1000)
    success_actions: list[Action] = []
    failure_actions: list[Action] = []
    outputs: dict[str, Any] = {}
    parameters: list[Parameter] = []


def read_workflow(given: Any, components: Any) -> Workflow:
    """Raises ValueError."""
    try:
        return Workflow.model_validate(_in_place(given, components))
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ").removesuffix(".")
        raise ValueError(f"{place(first['loc']) or 'The workflow'}: {cause}{'.' * (not cause.endswith('?'))}") from None


def _in_place(node: Any, components: Any) -> Any:
    if isinstance(node, list):
        return [_in_place(item, components) for item in node]
    if not isinstance(node, dict):
        return node
    if "reference" in node:
        root, kind, name = (*str(node["reference"]).split(".", 2), "", "")[:3]
        group = components.get(kind) if root == "$components" and isinstance(components, dict) else None
        if not (isinstance(group, dict) and isinstance(group.get(name), dict)):
            raise ValueError(f"The reference {str(node['reference'])[:120]} leads nowhere.")
        return group[name] | ({"value": node["value"]} if "value" in node else {})
    lists = ("steps", "parameters", "onSuccess", "onFailure", "successActions", "failureActions")
    return {key: _in_place(value, components) if key in lists else value for key, value in node.items()}
