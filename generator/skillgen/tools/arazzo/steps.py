"""A workflow's steps, resolved against the package and put in the form that it stores."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote

from skillgen.tools.arazzo import document as arazzo
from skillgen.tools.operations import declared_operation
from skillgen_runtime.client.package import Package
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.pointers import unescape
from skillgen_runtime.handlers.workflows.criteria import Criterion
from skillgen_runtime.handlers.workflows.expressions import EMBEDDED, START
from skillgen_runtime.handlers.workflows.script import Action, Parameter, Script, ScriptStep, Target
from skillgen_runtime.language import nearest

_STRING_OR_EMBEDDED = re.compile(rf'"(?:[^"\\]|\\.)*"|{EMBEDDED.pattern}')


class Operations:
    """The package's operations, whatever source a step names. No source is ever fetched."""

    def __init__(self, package: Package) -> None:
        source = package.read("source.json")
        self._keys = [entry["operation"] for entry in package.generated.values()]
        self._by_id: dict[str, list[str]] = {}
        for key in self._keys:
            self._by_id.setdefault(str(declared_operation(source, key).get("operationId") or ""), []).append(key)

    def of(self, step: arazzo.StepObject) -> str:
        if step.operation_id:
            name = re.sub(r"^\$sourceDescriptions\.[^.]+\.", "", step.operation_id)
            found, offer = self._by_id.get(name, []), nearest(name, self._by_id)
        else:
            name = (step.operation_path or "").partition("#")[2]
            path, method = (unescape(unquote(part)) for part in f"{name}///".split("/")[2:4])
            found = [key for key in self._keys if key.partition(" ")[2] == path and key.startswith(method.upper())]
            offer = ""
        if len(found) != 1:
            raise ValueError(f"The package has {'more than one' if found else 'no'} operation {name[:120]!r}.{offer}")
        return found[0]


class StepConverter:
    """Converts a workflow's steps, or raises ValueError. `others` gives the script of another one in its file."""

    def __init__(
        self,
        workflow: arazzo.WorkflowObject,
        operations: Operations,
        others: Callable[[str], Script],
        inputs: Sequence[str],
    ) -> None:
        self._workflow, self._operations, self._others, self._inputs = workflow, operations, others, inputs

    def convert(self) -> list[ScriptStep]:
        first = [
            ScriptStep(id=f"$workflows.{one}", **dict(self._call_to(one, []))) for one in self._workflow.depends_on
        ]
        steps = {}
        for step in self._workflow.steps:
            try:
                if step.step_id in steps:
                    raise ValueError("Another step has this id.")
                steps[step.step_id] = self._step(step)
            except ValueError as error:
                raise ValueError(f"Step {step.step_id}: {error}") from None
        return [*first, *(steps[name] for name in self._order(steps))]

    def _order(self, steps: Mapping[str, ScriptStep]) -> Iterator[str]:
        """Keep the written order, unless `dependsOn` is used: then a step also waits for those that it reads."""
        needs = {step.step_id: {*step.depends_on} for step in self._workflow.steps}
        if unknown := set[str]().union(*needs.values()) - steps.keys():
            raise ValueError(f"dependsOn names {min(unknown)[:80]!r}, which is no step of this workflow.")
        for name, step in steps.items() if any(needs.values()) else ():
            needs[name] |= {path[1] for path in step.paths_before() if path[0] == "steps"} & steps.keys()
        while needs:
            if not (ready := next((name for name in needs if not needs[name] & needs.keys()), None)):
                raise ValueError(f"These steps depend on one another in a cycle: {', '.join(needs)}.")
            del needs[ready]
            yield ready

    def _step(self, step: arazzo.StepObject) -> ScriptStep:
        workflow, body = self._workflow, step.request_body
        if sum(map(bool, (step.operation_id, step.operation_path, step.workflow_id))) != 1:
            raise ValueError("Give one of operationId, operationPath and workflowId.")
        merged = {(one.location, one.name): one for one in (*workflow.parameters, *step.parameters)}
        if step.workflow_id:
            target = self._call_to(step.workflow_id, list(merged.values()), exactly=True)
        else:
            if unplaced := [one.name for one in merged.values() if not one.location]:
                raise ValueError(f"The parameter {unplaced[0][:80]!r} needs `in`, such as path or query.")
            parameters = [Parameter.model_validate(dict(one)) for one in merged.values()]
            target = Target(operation=self._operations.of(step), parameters=parameters)
        for one in body.replacements:
            if one.target_selector_type != "jsonpointer" or not one.target.startswith("/"):
                raise ValueError(
                    f"Only a JSON Pointer is supported as a replacement's target, not {one.target[:80]!r}."
                )
        return ScriptStep(
            id=step.step_id,
            operation=target.operation,
            workflow=target.workflow,
            parameters=target.parameters,
            body=_payload(body),
            replacements={one.target: one.value for one in body.replacements},
            timeout=step.timeout and step.timeout / 1000,
            criteria=list(map(_criterion, step.success_criteria)),
            outputs=step.outputs,
            on_success=self._actions(step.on_success, workflow.success_actions, ("end", "goto")),
            on_failure=self._actions(step.on_failure, workflow.failure_actions, ("end", "goto", "retry")),
        )

    def _actions(
        self, own: list[arazzo.ActionObject], shared: list[arazzo.ActionObject], kinds: Sequence[str]
    ) -> list[Action]:
        actions = [*own, *(one for one in shared if one.name not in {other.name for other in own})]
        for one in actions:
            if one.type not in kinds or (one.type == "goto" and bool(one.step_id) == bool(one.workflow_id)):
                raise ValueError(f"The action {one.name} must be {' or '.join(kinds)}, and a goto needs one target.")
        return list(map(self._action, actions))

    def _action(self, given: arazzo.ActionObject) -> Action:
        criteria = list(map(_criterion, given.criteria))
        action = Action(type=given.type, criteria=criteria, pause=given.retry_after, most=given.retry_limit)
        if given.type != "end":
            action.step = given.step_id
            action.call = self._call_to(given.workflow_id, given.parameters) if given.workflow_id else None
        return action

    def _call_to(self, name: str, given: list[arazzo.ParameterObject], *, exactly: bool = False) -> Target:
        """Call another workflow. Unless it is to get `exactly` what is given, it gets the shared inputs too."""
        if name.startswith("$"):
            raise ValueError(f"A workflow in another Arazzo file ({name[:120]}) is not supported.")
        other = self._others(name)
        theirs = {other.names.get(key, key): key for key in other.inputs["properties"]}
        values = {} if exactly else {key: f"$inputs.{key}" for key in theirs if key in self._inputs}
        values |= {one.name: one.value for one in given}
        return Target(
            workflow=other.name, parameters=[Parameter(name=theirs.get(key, key), value=values[key]) for key in values]
        )


def _criterion(given: arazzo.CriterionObject) -> Criterion:
    if given.type not in ("simple", "regex", "jsonpath"):
        raise ValueError(f"A criterion of type {given.type[:40]} is not supported.")
    return Criterion.model_validate(given.model_dump(exclude={"version"}))


def _payload(body: arazzo.RequestBodyObject) -> Any:
    """Parse a text before any value goes in, so that no value can change its structure."""
    text, media = body.payload, body.content_type.lower()
    if not isinstance(text, str) or re.match(START, text) or EMBEDDED.fullmatch(text.strip()):
        return text.strip() if isinstance(text, str) else text
    if "xml" in media:
        raise ValueError("A payload that is XML text is not supported. Give it as a mapping.")
    if "urlencoded" in media:
        return dict(parse_qsl(text.strip(), keep_blank_values=True))
    if "json" not in media and (media or not text.lstrip().startswith(("{", "["))):
        return text
    quoted = _STRING_OR_EMBEDDED.sub(lambda found: jsonio.dumps(found[1]) if found[1] else found[0], text)
    try:
        return jsonio.loads_strict(quoted)
    except jsonio.DuplicateKeyError:
        raise
    except (ValueError, RecursionError):
        raise ValueError("The payload is not valid JSON.") from None
