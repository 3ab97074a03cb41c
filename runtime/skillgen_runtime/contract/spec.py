"""What a skill declares about itself."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import BaseModel

from skillgen_runtime.contract.effects import Effect
from skillgen_runtime.contract.examples import Example
from skillgen_runtime.contract.models import LazyModel, bind_validator
from skillgen_runtime.contract.policy import CallPolicy
from skillgen_runtime.contract.view.fields import fields_argument
from skillgen_runtime.contract.view.list_writers import ListWriters
from skillgen_runtime.contract.view.model_view import ModelView
from skillgen_runtime.schema import Schema, Validator


class Handler(Protocol):
    """What does a skill's work, as far as its declaration shows it."""

    @property
    def resource_path(self) -> str | None:
        """The operation's path without its placeholders. It is None for a skill that is no operation of an API."""

    @property
    def list_writers(self) -> ListWriters | None:
        """The package's writes that could take a list from the reply."""

    def reply_schemas(self) -> Sequence[tuple[Schema, Mapping[str, Any]]]:
        """The schema of each declared reply, with the definitions that it refers to."""


class ShortHandler(ABC):
    """A handler as a generated module states it. Its `SkillSpec` replaces it with the whole one."""

    @abstractmethod
    def complete(self, spec: "SkillSpec") -> dict[str, Any]:
        """The whole handler, and the other fields of the skill that follow from it."""

    if TYPE_CHECKING:  # so that it passes for the handler that replaces it
        resource_path: str | None
        list_writers: ListWriters | None

        def reply_schemas(self) -> Sequence[tuple[Schema, Mapping[str, Any]]]: ...


@dataclass(frozen=True, kw_only=True)
class Security:
    """The permissions that a caller needs, each user's rate limit, and whether even a read is audited."""

    permissions: Sequence[str] = ()
    rate_limit: str | None = None
    audit: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class SkillSpec:
    """Declares a skill.

    A generated module leaves out `input_schema`, `hosts`, `examples` and more, which its short handler supplies.
    `first_name` and `first_arguments` say what overrides have renamed, since the record of writes goes by those.
    """

    name: str
    description: str
    namespace: str
    version: str
    effect: Effect
    input_schema: Schema = field(default_factory=dict, repr=False)
    input_model: type[BaseModel]
    output: type[BaseModel] | LazyModel
    handler: Handler = field(repr=False)
    examples: Sequence[Example] = field(default=(), repr=False)
    tags: Sequence[str] = ()
    triggers: Sequence[str] = ()
    owner: str | None = None
    security: Security = Security()
    hosts: Sequence[str] = ()
    user_messages: Mapping[str, str] = field(default_factory=dict, repr=False)  # by error code, or "success"
    policy: CallPolicy = field(default=CallPolicy(), repr=False)
    first_name: str | None = field(default=None, repr=False)
    first_arguments: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.handler, ShortHandler):
            vars(self).update(self.handler.complete(self))
        if not self.input_schema:
            raise TypeError(f"The skill {self.name} needs an input_schema.")
        bind_validator(self.input_model, self.validator, generated=self.handler.resource_path is not None)

    def admit(self, arguments: Any) -> Any:
        """Returns the arguments in the form that the handler takes, or raises a Refusal."""
        return self.validator.admit(arguments)

    @property
    def stable_id(self) -> str:
        """The skill's first name, which no renaming changes."""
        return self.first_name or self.name

    @cached_property
    def validator(self) -> Validator:
        return Validator(self.input_schema)

    @cached_property
    def pin_validators(self) -> dict[str, Validator]:
        schemas = {name: dict(pin["schema"]) for name, pin in self.policy.pins.items() if "schema" in pin}
        return {
            name: Validator({"$defs": one.pop("$defs", {}), "properties": {name: one}}) for name, one in schemas.items()
        }

    @cached_property
    def narrowing(self) -> list[str]:
        """The optional arguments, with those that set a reply's size or fields first."""
        names = [name for name in self.input_schema["properties"] if name not in self.input_schema.get("required", ())]
        return sorted(names, key=lambda name: not re.search("(?i)limit|size|per_?page|max|count|fields|select", name))

    @cached_property
    def view(self) -> ModelView:
        writers, fields_name = self.handler.list_writers, fields_argument(self.input_schema)
        return ModelView(self.policy, self.narrowing, writers=writers, trims=True, fields_name=fields_name)

    @property
    def output_model(self) -> type[BaseModel]:
        return self.output.load() if isinstance(self.output, LazyModel) else self.output

    def export_output(self, name: str) -> type[BaseModel]:
        """A skill module's `__getattr__`: gives it an `Output` that loads when asked for."""
        if name != "Output":
            raise AttributeError(f"the module of {self.name} has no attribute {name!r}")
        return self.output_model
