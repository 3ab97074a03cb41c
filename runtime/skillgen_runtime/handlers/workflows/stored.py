"""A stored workflow, read and bound to the package as it is now."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from pydantic import RootModel, ValidationError

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.contract import Api, Example, Result, Security, SkillSpec, riskiest
from skillgen_runtime.contract.models import Model
from skillgen_runtime.handlers.http.endpoint import Endpoint
from skillgen_runtime.handlers.workflows.expressions import is_selector, paths_in, pointer_steps
from skillgen_runtime.handlers.workflows.interpreter import Bound, play
from skillgen_runtime.handlers.workflows.run import Resolve, Unbound, Workflow, as_workflow
from skillgen_runtime.handlers.workflows.script import FORMAT, Parameter, Script, Target
from skillgen_runtime.language import nearest
from skillgen_runtime.schema import compile_schema, place


class WorkflowPackage(Protocol):
    """The package that a workflow is stored in. `generated` is its catalog's entries, by name."""

    @property
    def api(self) -> Api: ...

    @property
    def generated(self) -> Mapping[str, Mapping[str, Any]]: ...


def read_workflow(file: Path, package: WorkflowPackage) -> "Stored":
    try:
        content = jsonio.loads_strict(file.read_bytes())
        if isinstance(content, dict) and content.get("format", FORMAT) != FORMAT:
            raise LoadError(f"{file} has format {content['format']}, from a newer skillgen. Upgrade to load it.")
        script = Script.model_validate(content)
        for example in script.examples:
            _example(example)
        return Stored(script, package)
    except (OSError, ValueError, KeyError, RecursionError) as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else None
        cause = f"{place(first['loc'])}: {first['msg']}" if first else error
        raise LoadError(f"{file} is damaged ({cause}). Run `skillgen from-arazzo` again.") from None


def _example(stored: Mapping[str, Any]) -> Example:
    return Example(title=stored["title"], arguments=stored["arguments"], result=Result.model_validate(stored["result"]))


@dataclass
class Stored(Unbound):
    script: Script
    package: WorkflowPackage
    name: str = field(init=False)

    def __post_init__(self) -> None:
        self.name = self.script.name

    def bind(self, resolve: Resolve) -> SkillSpec:
        script = self.script
        bound: dict[int, Bound] = {}
        compile_schema(script.inputs)
        list(paths_in(script.outputs))
        for step in script.steps:
            try:
                paths = [*step.paths_before(), *step.paths_after()]
                headers = [path[2] for path in paths if path[:2] == ("response", "header")]
                bound |= {id(target): self._bind(target, resolve, headers) for target in step.targets}
                goals = {action.step for action in (*step.on_success, *step.on_failure)} - {None}
                for goal in goals - {one.id for one in script.steps}:
                    raise ValueError(f"It goes to {goal!r}, which is no step.")
            except ValueError as error:
                raise ValueError(f"Step {step.id}: {error}") from None
        specs = {one.spec.name: one.spec for one in bound.values()}
        effect = riskiest(*(spec.effect for spec in specs.values()))
        spec = SkillSpec(
            name=script.name,
            description=script.description,
            namespace="workflows",
            version="1.0.0",
            effect=effect,
            owner=script.owner,
            input_schema={"properties": {}} | script.inputs,
            input_model=RootModel[dict[str, Any]],
            output=Model,
            handler=Workflow(list(specs), partial(play, script, bound), scripted=True),
            examples=tuple(map(_example, script.examples)),
            security=Security(permissions=[f"workflows:{effect}"], audit=effect != "read"),
        )
        return as_workflow(spec)

    def _bind(self, target: Target, resolve: Resolve, headers: list[str]) -> Bound:
        spec = resolve(target.workflow or self._skill_of(target.operation or ""))
        known = spec.input_schema["properties"]
        wire = spec.handler.arguments if isinstance(spec.handler, Endpoint) else {}
        places = {_key(one.location, one.name): name for name, arg in wire.items() for one in (arg, *arg.copies)}
        places = places or {(None, name): name for name in known}
        arguments, schemes = {}, {}
        for number, one in enumerate(target.parameters):
            name = places.get(_key(one.location, one.name))
            if name is None and (scheme := self._scheme_of(one)):
                schemes[number] = scheme
            elif name is None:
                others = [str(wire_name) for location, wire_name in places if location == one.location]
                raise ValueError(
                    f"{spec.name} has no {one.location or 'input'} {one.name!r}.{nearest(one.name, others)}"
                )
            elif name in known:  # else a pin gives its value
                arguments[number] = name
        fields = {wire_name: name for (location, wire_name), name in places.items() if location == "body"}
        given = {*arguments.values(), *(fields.get(key) for key in _body_keys(target, fields, spec.name))}
        for name in (name for name in spec.input_schema.get("required", ()) if name not in given):
            raise ValueError(f"{spec.name} needs {name}, which is not given.")
        return Bound(spec, arguments, schemes, fields, headers)

    def _skill_of(self, operation: str) -> str:
        shapes = {_shape(entry["operation"]): name for name, entry in self.package.generated.items()}
        exact = (name for name, entry in self.package.generated.items() if entry["operation"] == operation)
        if name := next(exact, None) or shapes.get(_shape(operation)):
            return name
        raise ValueError(f"The package has no operation {operation[:200]}.")

    def _scheme_of(self, parameter: Parameter) -> str | None:
        """A parameter may be a credential, such as a token that an earlier step fetched."""
        api, wanted = self.package.api, _key(parameter.location, parameter.name)
        named = (
            name
            for name, scheme in api.schemes.items()
            if _key(parameter.location if scheme.kind == "parameter" else scheme.kind, scheme.name) == wanted
        )
        scheme = next(named, api.fallback_scheme if wanted == ("header", "authorization") else None)
        if scheme and not list(paths_in(parameter.value)):
            raise ValueError(f"{parameter.name} is a credential. Leave it out, and set {api.schemes[scheme].env}.")
        return scheme


def _body_keys(target: Target, fields: Mapping[str | None, str], skill: str) -> list[str | None]:
    """The fields that the body may give. None stands for a body that is one argument."""
    if target.body is None and not target.replacements:
        return []
    if not fields:
        raise ValueError(f"{skill} takes no body.")
    if None in fields or is_selector(target.body) or not isinstance(target.body, dict | None):
        return list(fields)
    keys = [*(target.body or ()), *(step for pointer in target.replacements for step in pointer_steps(pointer)[:1])]
    for key in (key for key in keys if key not in fields):
        raise ValueError(f"The body of {skill} has no field {key!r}.{nearest(key, map(str, fields))}")
    return list(keys)


def _key(location: str | None, name: str | None) -> tuple[str | None, str | None]:
    return location, name.lower() if name and location == "header" else name


def _shape(operation: str) -> str:
    return re.sub(r"\{[^{}]*\}", "{}", operation)
