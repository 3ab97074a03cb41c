"""Gives checked arguments the types that their class declares, looking at each part of the value once.

Pydantic would try every member of every union, which takes exponential time on a tree of them.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from typing_extensions import TypeAliasType

from skillgen_runtime.schema.validator import wire_name


def build(annotations: Sequence[Any], value: Any) -> Any:
    """The JSON value as one of these types. It has passed the schema, so nothing is refused."""
    options = list(_options(annotations))
    if isinstance(value, list):
        items = [get_args(option)[0] for option in options if get_origin(option) is list]
        return [build(items, item) for item in value]
    if isinstance(value, dict):
        models = [option for option in options if isinstance(option, type) and issubclass(option, BaseModel)]
        maps = [get_args(option)[1] for option in options if get_origin(option) is dict]
        best = max(models, key=lambda model: _fit(model, value), default=None)
        if best and (not maps or _fit(best, value)[0]):
            return _instance(best, value)
        return {key: build(maps, item) for key, item in value.items()}
    if type(value) in (int, float, Decimal) and type(value) not in options:
        if int in options and value == int(value):
            return int(value)
        if Decimal in options:
            return Decimal(str(value))
    return value


def _options(annotations: Sequence[Any]) -> Iterator[Any]:
    pending, seen = list(reversed(annotations)), set()
    while pending:
        one = pending.pop()
        if id(one) in seen:
            continue
        seen.add(id(one))
        if isinstance(one, TypeAliasType):
            pending.append(one.__value__)
        elif get_origin(one) is Annotated:
            pending.append(get_args(one)[0])
        elif get_origin(one) in (Union, UnionType):
            pending += reversed(get_args(one))
        else:
            yield one


def _fields(model: type[BaseModel]) -> dict[str, tuple[str, FieldInfo]]:
    model.model_rebuild()
    return {wire_name(name, field): (name, field) for name, field in model.model_fields.items()}


def _fit(model: type[BaseModel], value: dict[str, Any]) -> tuple[bool, int]:
    """Whether the value has the model's required fields and tags, and how many of its fields it has."""
    fields = _fields(model)
    fits = all(
        _allows(field.annotation, value[key]) if key in value else not field.is_required()
        for key, (_, field) in fields.items()
    )
    return fits, len(fields.keys() & value)


def _allows(annotation: Any, value: Any) -> bool:
    return any(get_origin(option) is not Literal or value in get_args(option) for option in _options([annotation]))


def _instance(model: type[BaseModel], value: dict[str, Any]) -> BaseModel:
    fields, instance = _fields(model), model.model_construct()
    for key, item in value.items():
        if key in fields:
            name, field = fields[key]
            instance.__dict__[name] = build([field.annotation], item)
            instance.model_fields_set.add(name)
        elif instance.model_extra is not None:
            instance.model_extra[key] = item
    return instance
