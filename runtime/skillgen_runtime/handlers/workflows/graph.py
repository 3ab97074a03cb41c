"""A workflow declared in Python, as steps that need one another."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any, Unpack

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, Parallel, Sleep
from skillgen_runtime.contract import Result, SkillSpec, riskiest, success
from skillgen_runtime.handlers.functions.context import SkillError
from skillgen_runtime.handlers.functions.decorator import Declaration, declare
from skillgen_runtime.handlers.functions.function import log_traceback
from skillgen_runtime.handlers.workflows.run import MAX_CALLS, Resolve, Run, Stopped, Unbound, Workflow, as_workflow
from skillgen_runtime.language import nearest

Known = Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    """One call of a skill. Its functions get a mapping of `input`, and of the data of each step that it `needs`.

    With `when` false, the step is skipped and its data is None. `each` gives items, and the skill is called once for
    each, which is `item` in the mapping; the data is then a list. `until` gets each reply's data, and the skill is
    called again after `pause` seconds until it is true. A loop that needs more than `most` calls fails.
    """

    id: str
    skill: str
    arguments: Mapping[str, Any] | Callable[[Known], Any] | None = None
    _: KW_ONLY
    needs: Sequence[str] = ()
    when: Callable[[Known], Any] | None = None
    each: Callable[[Known], Iterable[Any]] | None = None
    until: Callable[[Any], Any] | None = None
    most: int = 10
    pause: float = 1

    def __post_init__(self) -> None:
        """A `when=False` would otherwise pass for no condition, and the step would run."""
        functions = (self.when, self.each, self.until)
        if not all(one is None or callable(one) for one in functions):
            raise ValueError(f"The when, each and until of the step {self.id} must be functions.")
        if not isinstance(self.skill, str) or isinstance(self.needs, str):
            raise ValueError(f"The step {self.id} must have a skill's name, and a list as needs.")  # noqa: TRY004


def workflow(*, steps: Sequence[Step], outputs: Callable[[Known], Any], **declared: Unpack[Declaration]) -> Unbound:
    """A skill made of skills, for `custom/` or `Skills.add`. Raises ValueError for a cycle or an unknown step.

    `outputs` gets the input and every step's data, and returns the `output_model`'s fields.
    """
    return _Graph(steps, outputs, declared)


class _Graph(Unbound):
    def __init__(self, steps: Sequence[Step], outputs: Callable[[Known], Any], declared: Declaration) -> None:
        self.name, self._outputs, self._declared = declared["name"], outputs, declared
        self._steps = {step.id: step for step in steps}
        if not steps or len(self._steps) < len(steps) or self._steps.keys() & {"input", "item"}:
            raise ValueError(f"{self.name} needs steps, each with an id of its own that is not input or item.")
        if not callable(outputs):
            raise ValueError(f"The outputs of {self.name} must be a function.")  # noqa: TRY004 - as for any other fault
        for step in steps:
            for name in (name for name in step.needs if name not in self._steps):
                raise ValueError(f"The step {step.id} needs {name!r}, which is no step.{nearest(name, self._steps)}")
            if (step.each and step.until) or not 1 <= step.most <= MAX_CALLS or not 0 <= step.pause <= 60:
                raise ValueError(f"The step {step.id} may have each or until, most of 1 to 1,000, and pause to 60.")
        try:
            TopologicalSorter({step.id: step.needs for step in steps}).prepare()
        except CycleError as error:
            raise ValueError(
                f"The steps of {self.name} need one another in a cycle: {', '.join(error.args[1])}."
            ) from None
        declare(Workflow((), self._plan), "read", declared)

    def bind(self, resolve: Resolve) -> SkillSpec:
        specs = {step.skill: resolve(step.skill) for step in self._steps.values()}
        for step in self._steps.values():
            _check_step(step, specs[step.skill])
        effect = riskiest(*(spec.effect for spec in specs.values()))
        return as_workflow(declare(Workflow(list(specs), self._plan), effect, self._declared))

    def _plan(self, run: Run) -> Flow[Result]:
        """All the reads that are ready go together. With none left, the first write that is ready goes alone."""
        call, known = run.call, {"input": run.call.arguments}
        while waiting := [step for step in self._steps.values() if step.id not in known]:
            ready = [step for step in waiting if known.keys() >= {*step.needs}]
            batch = [step for step in ready if _reads(run, step)] or ready[:1]
            flows = [_take(run, step, {name: known[name] for name in ("input", *step.needs)}) for step in batch]
            known |= zip((step.id for step in batch), (yield Parallel(flows)), strict=True)
        output = _ask(None, lambda: call.spec.output_model.model_validate(self._outputs(known)))
        result = success(output.model_dump(mode="json", by_alias=True), call.settings.api.language, reads=call.reads)
        result.details.parse_from = output
        return result


def _check_step(step: Step, spec: SkillSpec) -> None:
    """Raises ValueError if a step cannot work with its skill."""
    if isinstance(step.arguments, Mapping | None):
        given, known = step.arguments or {}, spec.input_schema["properties"]
        if name := next((name for name in given if name not in known), None):
            advice = nearest(name, known)
            raise ValueError(f"The step {step.id} gives {name}, which {step.skill} does not take.{advice}")
        if name := next((name for name in spec.input_schema.get("required", ()) if name not in given), None):
            raise ValueError(f"The step {step.id} does not give {name}, which {step.skill} needs.")
    if step.until and spec.effect != "read":
        raise ValueError(f"The step {step.id} cannot have until, since that would repeat a write.")


def _reads(run: Run, step: Step) -> bool:
    return run.call.find(step.skill).spec.effect == "read"


def _take(run: Run, step: Step, known: Known) -> Flow[Any]:
    when, each, until = step.when, step.each, step.until
    if when and not _ask(step.id, lambda: when(known)):
        run.skip(step.id, step.skill)
        return None
    if each:
        items = _ask(step.id, lambda: list(islice(each(known), step.most + 1)))
        if len(items) > step.most:
            raise Refusal("STEP_LIMIT", f"The step {step.id} has more than its {step.most} items, and did not begin.")
        given = [_arguments(step, {**known, "item": item}) for item in items]
        flows = [_call(run, step, number, one) for number, one in enumerate(given)]
        return (yield Parallel(flows, 16 if _reads(run, step) else 1))
    arguments = _arguments(step, known)
    for number in range(step.most):
        if number:
            yield Sleep(step.pause)
        data = yield from _call(run, step, 0, arguments)
        if not until or _ask(step.id, lambda: until(data)):  # noqa: B023 - called at once
            return data
    raise Refusal("STEP_LIMIT", f"The step {step.id} did not get what it waits for in {step.most} calls.")


def _arguments(step: Step, known: Known) -> Any:
    given = step.arguments
    return _ask(step.id, lambda: given(known)) if callable(given) else given or {}


def _call(run: Run, step: Step, number: int, arguments: Any) -> Flow[Any]:
    """A reply that is still awaited is not kept, so that a later run looks again."""

    until = step.until or (lambda _: True)

    def goes_on(result: Result) -> bool:
        return result.status == "success" and bool(_ask(step.id, lambda: until(result.data)))

    result = yield from run.step(step.id, f"{step.id}#{number}", step.skill, arguments, goes_on)
    if result.status != "success":
        raise Stopped(step.id, result)
    return result.data


def _ask(step: str | None, function: Callable[[], Any]) -> Any:
    """What one of the workflow's own functions returns."""
    try:
        return function()
    except SkillError as error:
        raise Stopped(step, error.result()) from None
    except Exception as error:  # noqa: BLE001 - the function is the host's code
        hint = f"A function of {f'the step {step}' if step else 'the outputs'} raised {type(error).__name__}."
        log_traceback(hint, error)
        raise Refusal("HANDLER_FAILED", hint) from None
