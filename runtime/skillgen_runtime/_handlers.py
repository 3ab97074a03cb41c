"""A plain function as a skill."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import BaseModel, PydanticUserError, ValidationError

from skillgen_runtime import _json
from skillgen_runtime._call import Call
from skillgen_runtime._fields import place
from skillgen_runtime._outcomes import Refusal, success
from skillgen_runtime._policy import CallPolicy
from skillgen_runtime._result import Result
from skillgen_runtime._schema import DEFS, Schema, compile_schema
from skillgen_runtime._spec import Effect, Example, Security, SkillSpec
from skillgen_runtime._work import Flow, Work

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")  # what every provider takes as a tool's name


@dataclass(frozen=True)
class Function:
    function: Callable[[Any], Any]

    def run(self, call: Call) -> Flow[Result]:
        work = Work(self.function, call.arguments)
        call.sent += 1
        yield work
        if work.error is not None:
            raise _broken(call.spec, f"raised {type(work.error).__name__}", work.error, ran=True)
        if isinstance(work.value, Result):
            return work.value.model_copy(update={"meta": work.value.meta.model_copy(deep=True)})
        try:
            output = call.spec.output_model.model_validate(work.value)
            data = output.model_dump(mode="json", by_alias=True)
        except Exception as error:  # noqa: BLE001 - the model's validators and serialisers are the host's code
            raise _broken(call.spec, f"returned no {call.spec.output_model.__name__}", error, ran=True) from None
        result = success(data, call.settings.api.language, reads=call.reads)
        result._parse_from = output
        return result


class _FunctionSpec(SkillSpec):
    def _admit(self, arguments: Any) -> BaseModel:
        """The model's own validators may hold rules that its schema does not, so both must pass."""
        if isinstance(arguments, self.input_model):
            return arguments
        text = _json.dumps(self._gate.admit(arguments))
        try:
            return self.input_model.model_validate_json(text)
        except ValidationError as error:
            problems = (
                f"{place(one['loc']) or 'The arguments'}: {one['msg'].removeprefix('Value error, ').rstrip('.')}."
                for one in error.errors()[:8]
            )
            raise Refusal("INVALID_ARGUMENTS", " ".join(problems)) from None
        except Exception as error:  # noqa: BLE001
            raise _broken(self, f"raised {type(error).__name__} on checking its input", error, ran=False) from None


def _broken(spec: SkillSpec, what: str, error: Exception, *, ran: bool) -> Refusal:
    """An exception's text may hold a secret, so it goes to the debug log and never into the envelope."""
    hint = f"The handler of {spec.name} {what}."
    logging.getLogger("skillgen").debug(hint, exc_info=error)
    if ran and spec.effect != "read":
        return Refusal("OUTCOME_UNKNOWN", f"{hint} The change may have happened. Do not repeat it unchecked.")
    return Refusal("HANDLER_FAILED", hint)


def declare(
    handler: Callable[[Any], Any],
    name: str,
    description: str,
    input_model: type[BaseModel],
    output_model: type[BaseModel],
    effect: Effect,
    namespace: str,
    examples: Sequence[Example],
) -> SkillSpec:
    """Raises ValueError, which says what to mend."""
    for what, given in (("name", name), ("namespace", namespace)):
        if not (isinstance(given, str) and _NAME.fullmatch(given)):
            raise ValueError(f"The {what} {given!r} must be a letter and up to 63 more letters, digits, _ or -.")
    if not callable(handler):
        raise ValueError(f"The handler of {name} must be a function.")  # noqa: TRY004 - one error for any bad declaration
    if not (isinstance(description, str) and description.strip()):
        raise ValueError(f"{name} needs a description: it is what search and models go by.")
    if effect not in get_args(Effect):
        raise ValueError(f"The effect of {name} must be one of {', '.join(get_args(Effect))}.")
    if not all(isinstance(model, type) and issubclass(model, BaseModel) for model in (input_model, output_model)):
        raise ValueError(f"The input_model and output_model of {name} must be Pydantic model classes.")
    if not all(isinstance(example, Example) for example in examples):
        raise ValueError(f"Each example of {name} must be a skillgen_runtime.v1.Example.")
    return _FunctionSpec(
        name=name,
        description=description.strip(),
        namespace=namespace,
        version="1.0.0",
        effect=effect,
        input_schema=_schema(input_model),
        input_model=input_model,
        output=output_model,
        handler=Function(handler),
        examples=tuple(examples),
        security=Security(permissions=[f"{namespace}:{effect}"], audit=effect != "read"),
        policy=CallPolicy(retries=0),  # a function does its own retrying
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
