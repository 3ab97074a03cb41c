"""The objects of an Arazzo 1.0 or 1.1 workflow, named as its specification names them."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from skillgen_runtime.handlers.workflows.expressions import is_selector
from skillgen_runtime.language import nearest
from skillgen_runtime.schema import place


def _without_versions(value: Any) -> Any:
    """Drop the version that may come with a selector's type."""
    if is_selector(value) and isinstance(value["type"], dict):
        return value | {"type": value["type"].get("type")}
    if isinstance(value, dict):
        return {str(key): _without_versions(item) for key, item in value.items()}
    return list(map(_without_versions, value)) if isinstance(value, list) else value


_ASYNC_API_KEYS = ("channelPath", "correlationId", "action")
Value = Annotated[Any, AfterValidator(_without_versions)]
Outputs = Annotated[dict[str, Any], AfterValidator(_without_versions)]
Name = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Kind = Annotated[str, BeforeValidator(lambda value: value.get("type") if isinstance(value, dict) else value)]


class ArazzoObject(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in map(str, given if isinstance(given, dict) else ()):
            if key in _ASYNC_API_KEYS:
                raise ValueError(f"{key} is for AsyncAPI, which is not supported")
            if key not in known and not key.startswith("x-"):
                raise ValueError(f"there is no key {key[:60]!r}.{nearest(key, known)}")
        return given


class ParameterObject(ArazzoObject):
    name: Name
    location: Literal["path", "query", "header", "cookie", "querystring"] | None = Field(default=None, alias="in")
    value: Value


class CriterionObject(ArazzoObject):
    condition: str
    context: str | None = None
    type: Kind = "simple"
    version: str | None = None


class ActionObject(ArazzoObject):
    name: Name
    type: Literal["end", "goto", "retry"]
    step_id: Name | None = None
    workflow_id: Name | None = None
    parameters: list[ParameterObject] = []
    retry_after: float = Field(default=0, ge=0, le=60)
    retry_limit: int = Field(default=1, ge=0)
    criteria: list[CriterionObject] = []


class ReplacementObject(ArazzoObject):
    target: str
    target_selector_type: Kind = "jsonpointer"
    value: Value


class RequestBodyObject(ArazzoObject):
    content_type: str = ""
    payload: Value = None
    replacements: list[ReplacementObject] = []


class StepObject(ArazzoObject):
    step_id: Name
    description: str = ""
    operation_id: str | None = None
    operation_path: str | None = None
    workflow_id: Name | None = None
    parameters: list[ParameterObject] = []
    request_body: RequestBodyObject = RequestBodyObject()
    success_criteria: list[CriterionObject] = []
    on_success: list[ActionObject] = []
    on_failure: list[ActionObject] = []
    outputs: Outputs = {}
    timeout: int | None = Field(default=None, gt=0, le=86_400_000)
    depends_on: list[Name] = []


class WorkflowObject(ArazzoObject):
    workflow_id: Name
    summary: str = ""
    description: str = ""
    inputs: dict[str, Any] = {}
    depends_on: list[Name] = []
    steps: list[StepObject] = Field(min_length=1, max_length=1000)
    success_actions: list[ActionObject] = []
    failure_actions: list[ActionObject] = []
    outputs: Outputs = {}
    parameters: list[ParameterObject] = []


def read_workflow(given: Any, components: Any) -> WorkflowObject:
    """Read a workflow, with its reusable parts put in place. Raises ValueError."""
    try:
        return WorkflowObject.model_validate(_resolved(given, components))
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ").removesuffix(".").removesuffix("Object")
        raise ValueError(f"{place(first['loc']) or 'The workflow'}: {cause}{'.' * (not cause.endswith('?'))}") from None


def _resolved(node: Any, components: Any) -> Any:
    if isinstance(node, list):
        return [_resolved(item, components) for item in node]
    if not isinstance(node, dict):
        return node
    if "reference" in node:
        root, kind, name = (*str(node["reference"]).split(".", 2), "", "")[:3]
        group = components.get(kind) if root == "$components" and isinstance(components, dict) else None
        if not (isinstance(group, dict) and isinstance(group.get(name), dict)):
            raise ValueError(f"The reference {str(node['reference'])[:120]} leads nowhere.")
        return group[name] | ({"value": node["value"]} if "value" in node else {})
    lists = ("steps", "parameters", "onSuccess", "onFailure", "successActions", "failureActions")
    return {key: _resolved(value, components) if key in lists else value for key, value in node.items()}
