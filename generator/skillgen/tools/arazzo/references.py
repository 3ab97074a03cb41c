"""Whether each of a workflow's expressions has something to read, by the time that it is read."""

from collections.abc import Mapping, Sequence
from typing import Any

from skillgen_runtime.handlers.workflows.expressions import Path, paths_in
from skillgen_runtime.handlers.workflows.script import Script, ScriptStep
from skillgen_runtime.language import nearest


def check_references(script: Script, inputs: Sequence[str], outputs_of: Mapping[str, Mapping[str, Any]]) -> None:
    """Raise ValueError for an expression with no value. `outputs_of` has the other workflows' outputs, by skill."""
    steps = {step.id: step for step in script.steps}
    jumps = any(action.step for step in script.steps for action in (*step.on_success, *step.on_failure))

    def check(path: Path, own: ScriptStep | None, earlier: Sequence[str], *, answered: bool) -> None:
        name = f"$workflows.{path[1]}" if path[0] == "workflows" else path[1] if path[1:] else ""
        if path[0] == "inputs":
            _check_known(path[1:], inputs, "There is no input")
        elif path[0] in ("steps", "workflows"):
            if name not in steps:
                raise ValueError(f"There is no step {name[:80]!r}.{nearest(name, steps)}")
            if name not in earlier:
                raise ValueError(f"{name[:80]!r} has not run by then.")
            known = outputs_of[steps[name].workflow or ""] if path[0] == "workflows" else steps[name].outputs
            _check_known(path[3:], list(known), f"{name} has no output")
        elif not answered or (path[0] == "outputs" and not (own and own.workflow)):
            raise ValueError(f"${path[0]} has no value there.")
        elif path[0] == "outputs" and own:
            _check_known(path[1:], list(outputs_of[own.workflow or ""]), f"{own.workflow} has no output")

    for position, step in enumerate(script.steps):
        earlier = [name for name in (steps if jumps else list(steps)[:position]) if name != step.id]
        looping = any(action.step for action in (*step.on_success, *step.on_failure))
        try:
            for path in step.paths_before():
                check(path, step, [*earlier, *[step.id] * looping], answered=False)
            for path in step.paths_after():
                check(path, step, [*earlier, step.id], answered=True)
        except ValueError as error:
            raise ValueError(f"Step {step.id}: {error}") from None
    for path in paths_in(script.outputs):
        check(path, None, list(steps), answered=False)


def _check_known(path: Path, names: Sequence[str], lead: str) -> None:
    if path and not any(".".join(path[:size]) in names for size in range(1, len(path) + 1)):
        raise ValueError(f"{lead} {path[0][:80]!r}.{nearest(path[0], names)}")
