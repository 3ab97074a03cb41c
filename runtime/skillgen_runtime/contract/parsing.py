"""A reply as its models, in time that grows with its size alone.

Pydantic reads a value afresh for each member of a union, which is exponential on a tree of unions. So in such a
tree, and in a reply that departs from its model, objects and lists are walked here, each at most once for each type.
"""

from collections.abc import Collection
from contextlib import suppress
from enum import IntEnum
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, RootModel, TypeAdapter, ValidationError

from skillgen_runtime.contract.models import AnyReply, Model, deep_recursion
from skillgen_runtime.schema.validator import wire_name


class _Fit(IntEnum):
    DEPARTS = 0
    CONVERTED = 1
    EXACT = 2


class _Reading(NamedTuple):
    """A value read as one type. `fields` counts the declared fields in it, at any depth."""

    value: Any
    fit: _Fit
    fields: int = 0
    has_wrong_tag: bool = False

    def rank(self) -> tuple[bool, bool, int, _Fit]:
        return self.fit > _Fit.DEPARTS, not self.has_wrong_tag, self.fields, self.fit


class _Field(NamedTuple):
    name: str
    annotation: Any
    is_required: bool
    is_tag: bool


def parse_leniently(model: type[BaseModel], value: Any) -> Any:
    """Give a value its declared type wherever it fits, and leave it as it came wherever it does not."""
    with deep_recursion():
        if not (_is_generated(model) and _has_alternatives(model)):  # where it is linear, Pydantic is much quicker
            with suppress(ValidationError):
                return model.model_validate(value)
        return _Parser().read(model, value).value


class _Parser:
    def __init__(self) -> None:
        self._readings: dict[tuple[Any, int], _Reading] = {}

    def read(self, annotation: Any, value: Any) -> _Reading:
        """The value as the member of a union that suits it best."""
        members = _members(annotation)
        if Any in members or type(value) in members or (isinstance(value, dict) and dict[str, Any] in members):
            return _Reading(value, _Fit.EXACT)
        kind: type = type(value)
        holders = _holders(annotation, kind)
        if not holders:
            return _convert(annotation, value)
        for holder in holders:
            if (holder, id(value)) not in self._readings:
                self._readings[holder, id(value)] = self._read_as(holder, value)
        return max((self._readings[holder, id(value)] for holder in holders), key=_Reading.rank)

    def _read_as(self, holder: Any, value: Any) -> _Reading:
        if get_origin(holder) is list:
            items = [self.read(get_args(holder)[0], item) for item in value]
            return _combine([item.value for item in items], items)
        if get_origin(holder) is dict:
            values = {key: self.read(get_args(holder)[1], item) for key, item in value.items()}
            return _combine({key: item.value for key, item in values.items()}, values.values())
        if not _is_generated(holder):  # a hand-written model may have validators
            with suppress(ValidationError):
                instance = holder.model_validate(value)
                return _Reading(instance, _Fit.CONVERTED, len(instance.model_fields_set))
        if issubclass(holder, RootModel):
            root = self.read(_fields(holder)["root"].annotation, value)
            return root._replace(value=holder.model_construct(root.value))
        return self._read_object(holder, value)

    def _read_object(self, model: type[BaseModel], value: dict[str, Any]) -> _Reading:
        fields = _fields(model)
        given = {key: self.read(fields[key].annotation, item) for key, item in value.items() if key in fields}
        instance = model.model_construct()
        vars(instance).clear()
        vars(instance).update({field.name: given[key].value if key in given else None for key, field in fields.items()})
        instance.model_fields_set.update(fields[key].name for key in given)
        if instance.model_extra is not None:
            instance.model_extra.update({key: item for key, item in value.items() if key not in fields})
            instance.model_fields_set.update(instance.model_extra.keys() - vars(instance).keys())
        whole = _combine(instance, given.values())
        is_complete = all(key in given for key, field in fields.items() if field.is_required)
        has_wrong_tag = any(fields[key].is_tag and part.fit == _Fit.DEPARTS for key, part in given.items())
        return _Reading(instance, whole.fit if is_complete else _Fit.DEPARTS, whole.fields + len(given), has_wrong_tag)


def _combine(value: Any, parts: Collection[_Reading]) -> _Reading:
    fit = min((part.fit for part in parts), default=_Fit.EXACT)
    return _Reading(value, fit, sum(part.fields for part in parts))


def _convert(annotation: Any, value: Any) -> _Reading:
    if adapter := _adapter(annotation):
        with suppress(ValidationError):
            converted = adapter.validate_python(value)
            return _Reading(converted, _Fit.EXACT if converted == value else _Fit.CONVERTED)
    return _Reading(value, _Fit.DEPARTS)


def _is_model(member: Any, base: Any = BaseModel) -> bool:
    return isinstance(member, type) and issubclass(member, base)


def _is_generated(model: type[BaseModel]) -> bool:
    return issubclass(model, Model | AnyReply) and model is not AnyReply


@cache
def _members(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


@cache
def _holders(annotation: Any, kind: type) -> list[Any]:
    """The models, lists and maps in a union that could hold a value of this kind."""
    model = BaseModel if kind is dict else RootModel
    containers = {kind} & {list, dict}
    return [one for one in _members(annotation) if _is_model(one, model) or get_origin(one) in containers]


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any] | None:
    """For the other members of a union, if it has any."""
    others = tuple(one for one in _members(annotation) if not _is_model(one) and get_origin(one) not in (list, dict))
    return TypeAdapter(reduce(or_, others)) if others else None


@cache
def _fields(model: type[BaseModel]) -> dict[str, _Field]:
    """A model's fields by their names on the wire."""
    # Building each model instead would take minutes where hundreds of them refer to one another.
    hints = get_type_hints(model) if _is_generated(model) else {}
    fields = {}
    for name, field in model.model_fields.items():
        annotation = hints.get(name, field.annotation)
        fields[wire_name(name, field)] = _Field(name, annotation, field.is_required(), _is_tag(annotation))
    return fields


@cache
def _has_alternatives(model: type[BaseModel]) -> bool:
    """Whether, anywhere within the model, one object or list could be read as several types."""
    pending: list[Any] = [model]
    seen = set()
    while pending:
        annotation = pending.pop()
        if annotation in seen:
            continue
        seen.add(annotation)
        for kind in (dict, list):
            holders = _holders(annotation, kind)
            if len(holders) > 1:
                return True
            for one in holders:
                pending += [field.annotation for field in _fields(one).values()] if _is_model(one) else get_args(one)
    return False


def _is_tag(annotation: Any) -> bool:
    return any(get_origin(member) is Literal and len(get_args(member)) == 1 for member in _members(annotation))
