"""`custom/NAME.workflow.json`: a workflow that came from Arazzo.

Its steps name operations and the names on the wire, so that renaming a skill or an argument does not break it.
"""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from skillgen_runtime.handlers.workflows.criteria import Criterion
from skillgen_runtime.handlers.workflows.expressions import Path, paths_in

FORMAT = 1


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid", populate_by_name=True)


class Parameter(Closed):
    """One with no `location` is an input of another workflow."""

    name: str
    location: str | None = Field(default=None, alias="in")
    value: Any


class Target(Closed):
    """An operation, or else another workflow."""

    operation: str | None = None
    workflow: str | None = None
    parameters: list[Parameter] = []
    body: Any = None
    replacements: dict[str, Any] = {}

    def paths_before(self) -> Iterator[Path]:
        """What it reads to make its call."""
        return paths_in([[one.value for one in self.parameters], self.body, list(self.replacements.values())])


class Action(Closed):
    type: Literal["end", "goto", "retry"]
    criteria: list[Criterion] = []
    step: str | None = None
    call: Target | None = None
    pause: float = Field(default=0, ge=0, le=60)
    most: int = Field(default=1, ge=0)


class ScriptStep(Target):
    id: str
    timeout: float | None = Field(default=None, gt=0, le=86_400)
    criteria: list[Criterion] = []
    outputs: dict[str, Any] = {}
    on_success: list[Action] = []
    on_failure: list[Action] = []

    @property
    def targets(self) -> list[Target]:
        return [self, *(action.call for action in (*self.on_success, *self.on_failure) if action.call)]

    def paths_after(self) -> Iterator[Path]:
        actions = (*self.on_success, *self.on_failure)
        for criterion in (*self.criteria, *(one for action in actions for one in action.criteria)):
            yield from criterion.paths()
        yield from paths_in(
            [*self.outputs.values(), [one.value for call in self.targets[1:] for one in call.parameters]]
        )


class Script(Closed):
    """`names` gives the Arazzo name of each argument whose own a provider would refuse."""

    format: int = FORMAT
    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,63}$")
    id: str
    description: str
    owner: str | None = None
    inputs: dict[str, Any]
    names: dict[str, str] = {}
    steps: list[ScriptStep] = Field(min_length=1)
    outputs: dict[str, Any] = {}
    examples: list[dict[str, Any]] = []
