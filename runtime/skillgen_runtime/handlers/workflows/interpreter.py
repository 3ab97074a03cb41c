"""Runs a stored workflow: one step after another, unless an action says otherwise."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Sleep
from skillgen_runtime.contract import Result, SkillSpec, success
from skillgen_runtime.handlers.workflows.expressions import MISSING, as_string, evaluate, look_up, pointer_steps
from skillgen_runtime.handlers.workflows.run import Run, Stopped
from skillgen_runtime.handlers.workflows.script import Action, Script, ScriptStep, Target
from skillgen_runtime.schema import from_text


class Bound(NamedTuple):
    """A target's skill. `arguments` and `schemes` go by the parameter's position, and `fields` by the body's keys."""

    spec: SkillSpec
    arguments: Mapping[int, str]
    schemes: Mapping[int, str]
    fields: Mapping[str | None, str]
    headers: Sequence[str]


def play(script: Script, bound: Mapping[int, Bound], run: Run) -> Flow[Result]:
    return _Interpreter(script, bound, run).play()


class _Interpreter:
    def __init__(self, script: Script, bound: Mapping[int, Bound], run: Run) -> None:
        self._script, self._bound, self._run = script, bound, run
        defaults = {name: one["default"] for name, one in script.inputs["properties"].items() if "default" in one}
        inputs = {script.names.get(name, name): value for name, value in (defaults | run.call.arguments).items()}
        self._scope: dict[str, Any] = {"inputs": inputs, "steps": {}, "workflows": {}}
        self._visits: Counter[str] = Counter()
        self._positions = {step.id: position for position, step in enumerate(script.steps)}

    def play(self) -> Flow[Result]:
        steps, position, call = self._script.steps, 0, self._run.call
        while position < len(steps):
            action = yield from self._take(steps[position])
            if action and action.call:  # control passes to that workflow, and does not come back
                yield from self._aside(steps[position].id, action.call)
            if action and not action.step:
                break
            position = self._positions[action.step] if action and action.step else position + 1
        outputs = dict.fromkeys(self._script.outputs) | evaluate(self._script.outputs, self._scope)
        return success(outputs, call.settings.api.language, reads=call.reads, http_status=self._scope.get("statusCode"))

    def _take(self, step: ScriptStep) -> Flow[Action | None]:
        """The step and its retries. Returns the `goto` or `end` that follows, if any."""
        retries: Counter[int] = Counter()
        while True:
            result = yield from self._call(step.id, step, retries)
            passed, action = self._judge(step, result, retries)
            if passed:
                return action
            if not action or action.type == "end":
                raise Stopped(step.id, self._cause(step, result))
            if action.type == "goto":
                return action
            retries[id(action)] += 1
            yield Sleep(0 if self._run.repeats else min(60, result.meta.retry_after or action.pause))
            if other := action.call or (action.step and self._script.steps[self._positions[action.step]]):
                yield from self._aside(step.id, other)

    def _aside(self, name: str, target: Target) -> Flow[None]:
        """A call that an action asks for, whose own actions are not followed."""
        step = target if isinstance(target, ScriptStep) else None
        result = yield from self._call(step.id if step else f"{name}:{target.workflow}", target, None)
        if not (self._judge(step, result, Counter())[0] if step else result.status == "success"):
            raise Stopped(step.id if step else name, self._cause(step, result))

    def _call(self, name: str, target: Target, retries: Counter[int] | None) -> Flow[Result]:
        bound, step = self._bound[id(target)], target if isinstance(target, ScriptStep) else None
        self._check_found(name, target, reads=bound.spec.effect == "read")
        values = [evaluate(one.value, self._scope) for one in target.parameters]
        body, known = self._body(target), bound.spec.input_schema["properties"]
        given = [(argument, values[number]) for number, argument in bound.arguments.items()]
        if None in bound.fields:
            given.append((bound.fields[None], body))
        elif isinstance(body, dict):
            named = {bound.fields.get(key, key): item for key, item in body.items()}
            given += [(key, item) for key, item in named.items() if key not in bound.spec.policy.pins]
        elif body is not MISSING:
            raise Refusal("INVALID_ARGUMENTS", f"The body of the step {name} is not an object.")
        arguments: dict[str, Any] = {}
        for key, value in ((key, _fitted(value, known.get(key, {}))) for key, value in given if value is not MISSING):
            if arguments.setdefault(key, value) != value:
                hint = f"The step {name} gives two values for {key}, but {bound.spec.name} sends one to both places."
                raise Refusal("INVALID_ARGUMENTS", hint)
        request: dict[str, Any] = {"body": body}
        for one, value in zip(target.parameters, values, strict=True):
            wire_name = one.name.lower() if one.location == "header" else one.name
            request.setdefault(one.location or "", {})[wire_name] = value
        self._scope |= {"request": request, "method": (target.operation or "").partition(" ")[0]}

        def goes_on(result: Result) -> bool:
            if step is None:
                return result.status == "success"
            passed, action = self._judge(step, result, retries or Counter())
            # Of a read that is to be tried again nothing is kept, so that a later run looks again.
            follows = action and (action.type == "goto" or (action.type == "retry" and bound.spec.effect != "read"))
            return passed or bool(follows and retries is not None)

        self._visits[name] += not (retries and bound.spec.effect == "read")
        options = {
            "credentials": {scheme: as_string(values[number] or "") for number, scheme in bound.schemes.items()},
            "wanted_headers": bound.headers,
            "time_limit": step and step.timeout,
        }
        key = f"{name}#{self._visits[name]}"
        result = yield from self._run.step(name, key, bound.spec.name, arguments, goes_on, **options)
        if target.workflow and result.status == "success":
            self._scope["workflows"][name.removeprefix("$workflows.")] = {"outputs": result.data}
        return result

    def _check_found(self, name: str, target: Target, *, reads: bool) -> None:
        """A call without what an earlier step was to find is another call: an order for nothing, or a list of all."""
        for path in target.paths_before():
            if reads and path[:2] == ("steps", name):  # its own cursor, which a failed try did not give
                continue
            if path[0] == "steps" and path[1] in self._scope["steps"] and look_up(path, self._scope) is MISSING:
                hint = f"The step {path[1]} gave no {'.'.join(path[3:])[:120]}, so {name} was not sent."
                raise Refusal("CHECK_FAILED", hint)

    def _body(self, target: Target) -> Any:
        body = deepcopy(evaluate(target.body, self._scope)) if target.body is not None else MISSING
        for pointer, value in evaluate(target.replacements, self._scope).items():
            body, (*parents, last) = {} if body is MISSING else body, pointer_steps(pointer)
            holder = body
            for key in parents:
                holder = holder.setdefault(key, {}) if isinstance(holder, dict) else look_up((key,), holder)
            if isinstance(holder, dict):
                holder[last] = value
            elif isinstance(holder, list) and (last == "-" or look_up((last,), holder) is not MISSING):
                holder[slice(len(holder), None) if last == "-" else slice(int(last), int(last) + 1)] = [value]
            else:
                raise Refusal("INVALID_ARGUMENTS", f"The body has no place {pointer[:100]} to replace.")
        return body

    def _judge(self, step: ScriptStep, result: Result, retries: Counter[int]) -> tuple[bool, Action | None]:
        """Whether the step passed, and the first action that applies."""
        status, succeeded, spec = result.meta.http_status, result.status == "success", self._bound[id(step)].spec
        self._scope |= {"statusCode": status, "response": {"body": result.data, "header": result.details.headers or {}}}
        self._scope["outputs"] = result.data if step.workflow else {}
        self._scope["steps"][step.id] = {"outputs": evaluate(step.outputs, self._scope)}
        # Criteria may accept an error status. They do not accept what was never sent, or failed despite a 2xx.
        answered = succeeded or (bool(step.criteria and step.operation) and (status or 0) >= 300)
        passed = answered and all(one.holds(self._scope) for one in step.criteria)
        repeatable = spec.effect == "read" or not (succeeded or spec.policy.never_resend or step.workflow)
        actions = (
            action
            for action in (step.on_success if passed else step.on_failure)
            if action.type != "retry" or (repeatable and retries[id(action)] < action.most)
        )
        return passed, next((one for one in actions if all(rule.holds(self._scope) for rule in one.criteria)), None)

    def _cause(self, step: ScriptStep | None, result: Result) -> Result:
        if result.status != "success" or step is None:
            return result
        unmet = "; ".join(one.condition[:120] for one in step.criteria if not one.holds(self._scope))
        return self._run.call.failure(
            "CHECK_FAILED", f"Its reply does not meet: {unmet}.", http_status=result.meta.http_status
        )


def _fitted(value: Any, schema: Any) -> Any:
    """Arazzo writes a list of one as the item, and a number inside a text."""
    if not isinstance(schema, dict):
        return value
    value = from_text(value, schema)
    return [value] if schema.get("type") == "array" and not isinstance(value, list | None) else value
