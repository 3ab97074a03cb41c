"""The bases of generated models, and the reply models that need no generating."""

import base64
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar

from pydantic import (
    BaseModel,
    ConfigDict,
    RootModel,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from skillgen_runtime.contract.building import build
from skillgen_runtime.schema import Validator

_BUILD_DEPTH = 30_000
_limit_lock = threading.Lock()
_former_limits: list[int] = []


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Importing and building models follows references by recursion, and some APIs chain hundreds of them."""
    with _limit_lock:
        _former_limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(_former_limits[0], _BUILD_DEPTH))
    try:
        yield
    finally:
        with _limit_lock:  # the first limit comes back when the last user leaves, whatever the order
            sys.setrecursionlimit(_former_limits.pop())


class _Deferred(BaseModel):
    """Built on first use, so that importing a skill stays quick."""

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def model_rebuild(cls, *, force: bool = False, raise_errors: bool = True, **_: Any) -> bool | None:
        # The other options would have Pydantic look names up in the caller's frame, whose classes could shadow ours.
        with deep_recursion():
            return super().model_rebuild(force=force, raise_errors=raise_errors)


class Model(_Deferred):
    """An object of the API. It keeps fields that the document does not mention."""

    __test__ = False  # pytest would collect a model named TestClock
    model_config = ConfigDict(extra="allow", validate_by_name=True, serialize_by_alias=True, protected_namespaces=())


class InputModel(Model):
    """A skill's arguments. Its values are checked against the skill's schema."""

    model_config = ConfigDict(extra="forbid")
    _validator: ClassVar[Validator | None] = None
    _is_generated: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _validate(cls, values: Any) -> Any:
        if cls._validator is None or not isinstance(values, dict):
            return values
        aliases = {name: field.alias for name, field in cls.model_fields.items() if field.alias}
        return cls._validator.admit({aliases.get(name, name): value for name, value in values.items()})

    @field_validator("*", mode="wrap")
    @classmethod
    def _build(cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        if not cls._is_generated or info.field_name is None:
            return validate(value)
        return build([cls.model_fields[info.field_name].annotation], value)

    @classmethod
    def model_json_schema(cls, *args: Any, **options: Any) -> dict[str, Any]:
        return deepcopy(cls._validator.schema) if cls._validator else super().model_json_schema(*args, **options)


def bind_validator(model: type[BaseModel], validator: Validator, *, generated: bool) -> None:
    """Makes an `InputModel` check its values against its skill's schema. A generated one needs no other check."""
    if issubclass(model, InputModel):
        model._validator = validator
        model._is_generated |= generated


class ReplyModel(Model):
    """An object in a reply. The text beneath each field is its description."""


# Set in the class's body, this would have Pydantic search all modules for the class's source at every start.
ReplyModel.model_config["use_attribute_docstrings"] = True


class FileContent(Model):
    """A file to upload: exactly one of `text`, `base64` and `path`."""

    text: str | None = None
    base64: str | None = None
    path: str | None = None
    filename: str | None = None
    content_type: str | None = None


class Download(Model):
    """A reply that is neither JSON nor text."""

    content_type: str
    filename: str | None
    size: int
    base64: str

    @property
    def content(self) -> bytes:
        return base64.b64decode(self.base64)


def is_download(data: Any) -> bool:
    return isinstance(data, dict) and data.keys() == {"content_type", "filename", "size", "base64"}


class TextReply(_Deferred, RootModel[str]):
    """A reply that is text."""


class AnyReply(_Deferred, RootModel[Any]):
    """A reply that is not one object, in `root`. A subclass says what it is, where the document does."""


@dataclass(frozen=True)
class LazyModel:
    """A model that is imported on first use, since a large API's reply models take seconds to import."""

    package: str | None
    module: str
    name: str

    def load(self) -> type[BaseModel]:
        with deep_recursion():
            model: type[BaseModel] = getattr(import_module(self.module, self.package), self.name)
        return model
