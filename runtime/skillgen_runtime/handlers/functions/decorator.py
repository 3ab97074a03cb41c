"""A typed function as a skill."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Required, TypedDict, Unpack, get_args, get_type_hints

from pydantic import BaseModel, PydanticUserError, ValidationError
from pydantic_core import to_jsonable_python

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.values import map_leaves
from skillgen_runtime.contract import EFFECTS, CallPolicy, Effect, Example, Security, SkillSpec, success
from skillgen_runtime.contract.spec import Handler
from skillgen_runtime.handlers.functions.context import SkillError
from skillgen_runtime.handlers.functions.function import Function, IsolatedInput, broken
from skillgen_runtime.schema import DEFS, Schema, compile_schema, place, plain

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")  # what every provider takes as a tool's name


class About(TypedDict, total=False):
    """An example is an `Example`, or a pair of arguments and either the output or a `SkillError`."""

    namespace: str
    examples: Sequence[Example | tuple[Mapping[str, Any], Any]]
    version: str
    owner: str
    tags: Sequence[str]
    triggers: Sequence[str]
    security: Security
    policy: CallPolicy


class Declaration(About, total=False):
    name: Required[str]
    description: Required[str]
    input_model: Required[type[BaseModel]]
    output_model: Required[type[BaseModel]]


def skill(
    *,
    effect: Effect,
    name: str | None = None,
    description: str | None = None,
    settings: Sequence[str] = (),
    hosts: Sequence[str] = (),
    isolated: bool = False,
    timeout: float | None = None,
    megabytes: int = 512,
    **about: Unpack[About],
) -> Callable[[Callable[..., Any]], SkillSpec]:
    """Make a skill of a function, sync or async, from a Pydantic model to another. Raises ValueError.

    The function may take a `SkillContext` too, which holds the `settings` and reaches the `hosts` named here.
    An `isolated` one runs in a process of its own, which is ended at `timeout` and has `megabytes` of memory.
    """

    def decorate(function: Callable[..., Any]) -> SkillSpec:
        called, parameters = name or function.__name__, list(inspect.signature(function).parameters)
        try:
            hints = get_type_hints(function)
        except NameError as error:
            raise ValueError(f"The annotations of {called} cannot be read: {error}.") from None
        if len(parameters) not in (1, 2) or not hints.keys() >= {parameters[0], "return"}:
            raise ValueError(f"Write {called} as def {called}(given: Input, context: SkillContext) -> Output.")
        if isolated and "." in function.__qualname__:
            raise ValueError(f"To be isolated, {called} must be defined at the top of its module.")
        if isinstance(settings, str) or isinstance(hosts, str):
            raise ValueError(f"The settings and hosts of {called} must be lists.")  # noqa: TRY004 - as for any other fault
        if megabytes <= 0 or (timeout is not None and timeout <= 0):
            raise ValueError(f"The timeout and megabytes of {called} must be above 0.")
        handler = Function(function, len(parameters) == 2, tuple(settings), megabytes if isolated else None)
        declared: Declaration = {
            "name": called,
            "description": description or " ".join((inspect.getdoc(function) or "").split()),
            "input_model": hints[parameters[0]],
            "output_model": next((one for one in get_args(hints["return"]) if _is_model(one)), hints["return"]),
            **about,
        }
        spec = declare(handler, effect, declared)
        return replace(spec, hosts=tuple(hosts), policy=replace(spec.policy, timeout=timeout or spec.policy.timeout))

    return decorate


class _TypedSpec(SkillSpec):
    def admit(self, arguments: Any) -> BaseModel:
        typed = self._typed(arguments)
        if not (isinstance(self.handler, Function) and self.handler.megabytes):
            return typed
        return IsolatedInput.of(typed, to_jsonable_python(map_leaves(plain(arguments), _revealed), fallback=str))

    def _typed(self, arguments: Any) -> BaseModel:
        """The model's own validators may hold rules that its schema does not, so both must pass."""
        if isinstance(arguments, self.input_model):
            return arguments
        text = jsonio.dumps(self.validator.admit(arguments))
        try:
            return self.input_model.model_validate_json(text)
        except ValidationError as error:
            problems = (
                f"{place(one['loc']) or 'The arguments'}: {one['msg'].removeprefix('Value error, ').rstrip('.')}."
                for one in error.errors()[:8]
            )
            raise Refusal("INVALID_ARGUMENTS", " ".join(problems)) from None
        except Exception as error:  # noqa: BLE001
            raise broken(self, f"raised {type(error).__name__} on checking its input", error, ran=False) from None


def _revealed(value: Any) -> Any:
    return value.get_secret_value() if hasattr(value, "get_secret_value") else value


def declare(handler: Handler, effect: Effect, declared: Declaration) -> SkillSpec:
    """Raises ValueError, which says what to mend."""
    name, namespace, description = declared["name"], declared.get("namespace", "custom"), declared["description"]
    if unknown := sorted(declared.keys() - Declaration.__annotations__.keys()):
        raise ValueError(f"A skill has no {unknown[0]}. It has {', '.join(Declaration.__annotations__)}.")
    for what, given in (("name", name), ("namespace", namespace)):
        if not (isinstance(given, str) and _NAME.fullmatch(given)):
            raise ValueError(f"The {what} {given!r} must be a letter and up to 63 more letters, digits, _ or -.")
    if not (isinstance(description, str) and description.strip()):
        raise ValueError(f"{name} needs a description: it is what search and models go by.")
    if effect not in EFFECTS:
        raise ValueError(f"The effect of {name} must be one of {', '.join(EFFECTS)}.")
    if not (_is_model(declared["input_model"]) and _is_model(declared["output_model"])):
        raise ValueError(f"The input_model and output_model of {name} must be Pydantic model classes.")
    security, policy = declared.get("security", Security()), declared.get("policy", CallPolicy(retries=0))
    if policy.pins:
        raise ValueError(f"{name} cannot have pins. Read the caller's values from its SkillContext.")
    return _TypedSpec(
        name=name,
        description=description.strip(),
        namespace=namespace,
        version=declared.get("version", "1.0.0"),
        effect=effect,
        input_schema=_schema(declared["input_model"]),
        input_model=declared["input_model"],
        output=declared["output_model"],
        handler=handler,
        examples=tuple(_example(one, name, effect) for one in declared.get("examples", ())),
        tags=tuple(declared.get("tags", ())),
        triggers=tuple(declared.get("triggers", ())),
        owner=declared.get("owner"),
        security=replace(
            security,
            permissions=security.permissions or [f"{namespace}:{effect}"],
            audit=security.audit or effect != "read",
        ),
        policy=policy,
    )


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _example(given: Any, name: str, effect: Effect) -> Example:
    match given:
        case Example():
            return given
        case (Mapping() as arguments, SkillError() as error):
            return Example(title=error.code, arguments=arguments, result=error.result())
        case (Mapping() as arguments, Mapping() | BaseModel() as output):
            data = output.model_dump(mode="json", by_alias=True) if isinstance(output, BaseModel) else output
            return Example(title="A call", arguments=arguments, result=success(data, "en", reads=effect == "read"))
    raise ValueError(
        f"Each example of {name} must be a pair of arguments and output, or a skillgen_runtime.v1.Example."
    )


def _schema(model: type[BaseModel]) -> Schema:
    try:
        schema = model.model_json_schema()
        if "$ref" in schema:  # a model that holds itself
            schema = schema["$defs"][schema["$ref"].removeprefix(DEFS)] | {"$defs": schema["$defs"]}
        compile_schema(schema)
    except (PydanticUserError, ValueError) as error:
        raise ValueError(f"{model.__name__} has no usable JSON Schema: {str(error).splitlines()[0]}") from None
    if "properties" not in schema:
        raise ValueError(f"{model.__name__} must have named fields: they are the skill's arguments.")
    return schema | {"additionalProperties": False}
