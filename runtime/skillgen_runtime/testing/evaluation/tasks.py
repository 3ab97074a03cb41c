"""Runs cases through a language model's pick, and carries out the calls that it gets right."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import httpx2
from tqdm import tqdm

from skillgen_runtime.client.package import Package
from skillgen_runtime.client.skills import Skills
from skillgen_runtime.common import jsonio
from skillgen_runtime.contract import Result
from skillgen_runtime.engine.engine import Engine
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.engine.transport.blocking import Transport
from skillgen_runtime.llm.model import LanguageModel
from skillgen_runtime.llm.providers import RejectedError
from skillgen_runtime.routing.picking.missing import needs
from skillgen_runtime.routing.picking.picker import Choice, choose
from skillgen_runtime.testing.evaluation.cases import EvalCase
from skillgen_runtime.testing.evaluation.trials import Trial

_NOWHERE = "http://examples.invalid"


@dataclass(frozen=True, kw_only=True)
class ModelRun:
    """With a `base_url`, only skills whose effect is in `sent` are called. Without one, their examples answer."""

    model: LanguageModel
    jobs: int
    base_url: str | None = None
    sent: Collection[str] = ("read",)


class Task(NamedTuple):
    """How the model did on a case, with None for what the case does not test. A `withheld` call was not sent."""

    trial: Trial
    picked: str | None
    arguments: bool | None = None
    completed: bool | None = None
    withheld: bool = False
    problem: str | None = None

    @property
    def correct(self) -> bool:
        return self.picked in self.trial.right if self.trial.right else self.picked is None


def run_tasks(package: Package, trials: Sequence[Trial], run: ModelRun) -> list[Task]:
    """Variants are left out: they would multiply the cost, and name things that no server has."""
    settings = Settings(api=package.api, base_url=run.base_url)
    own = [(trial, trial.case) for trial in trials if trial.case and not trial.variant]
    choices = _choices(package, [trial for trial, _ in own], run, settings.secrets())
    with Skills({package: settings}, Engine()) as skills:  # in the cases' order, since a write may bear on a read
        return [_task(package, skills, run, *pair, choice) for pair, choice in zip(own, choices, strict=True)]


def _choices(package: Package, trials: Sequence[Trial], run: ModelRun, secrets: Collection[str]) -> list[Choice]:
    specs = {name: package.spec(name) for name in {name for trial in trials for name in trial.recalled}}
    rejections = []

    def ask(trial: Trial) -> Choice:
        if not trial.recalled:
            return Choice(id="", confidence=None)
        try:
            skills = {name: specs[name] for name in trial.recalled}
            return choose(run.model, trial.request, skills, secrets, decided=trial.triggered)
        except RejectedError as error:  # one prompt that is too long should not cost the run
            rejections.append(error)
            return Choice(id="", confidence=None, warnings=[str(error)])

    choices = []
    with ThreadPoolExecutor(run.jobs) as pool, tqdm(None, "Picking", len(trials), leave=False, disable=None) as bar:
        for choice in pool.map(ask, trials):  # an error here cancels the picks that have not begun
            choices.append(choice)
            bar.set_postfix_str(f"{run.model.tokens:,} tokens", refresh=False)
            bar.update()
    if rejections and not any(choice.id for choice in choices):
        raise rejections[0]
    return choices


def _task(package: Package, skills: Skills, run: ModelRun, trial: Trial, case: EvalCase, choice: Choice) -> Task:
    task = Task(trial, choice.skill)
    if not task.correct:
        task = task._replace(problem=" ".join((f"The pick is {choice.skill or 'a refusal'}.", *choice.warnings)))
    if case.skill is None or (task.correct and choice.skill != case.skill):  # the arguments are for `skill` alone
        return task
    spec = package.spec(case.skill)
    fits = task.correct and any(holds(call, case.arguments) for call in choice.calls)
    if task.correct and not fits:
        task = task._replace(problem=f"The arguments are {jsonio.dumps(choice.calls)}.")
    task = task._replace(arguments=fits if case.arguments else None)
    # Where the request lacks a value, a question is the right answer, and there is no task to complete.
    if needs(case.arguments, spec.validator) and (trial.source == "generated" or not case.result):
        return task
    if run.base_url and spec.effect not in run.sent:
        return task._replace(withheld=True)
    if not fits or choice.missing:
        return task._replace(completed=False, problem=task.problem or "The model left a value to ask for.")
    for call in choice.calls:
        result = skills.call(spec.name, call, confirmed=True) if run.base_url else _by_example(package, spec.name, call)
        if not holds(result.model_dump(), case.result or {"status": "success"}):
            outcome = result.error_code or "a success that is not the expected result"
            return task._replace(completed=False, problem=f"The call gave {outcome}.")
    return task._replace(completed=True)


def _by_example(package: Package, name: str, arguments: dict[str, Any]) -> Result:
    """The whole call path, answered by the example that has these arguments, or else by the first."""
    examples = [example for example in package.spec(name).examples if example.http_status]
    example = next((one for one in examples if one.arguments == arguments), examples[0] if examples else None)
    status, data = (example.http_status or 200, example.result.data) if example else (200, None)
    content = b"" if data is None else jsonio.dumps(data).encode()
    reply = httpx2.Response(status, content=content, headers={"Content-Type": "application/json"})
    settings = Settings(api=package.api, base_url=_NOWHERE, environ={}, is_mocked=True)
    transport = Transport(transport=httpx2.MockTransport(lambda _: reply), trust_env=False)
    with Skills({package: settings}, Engine.bare(transport)) as one:
        return one.call(name, arguments, confirmed=True)


def holds(found: Any, expected: Any) -> bool:
    """An expected object may be partial, at any depth, and text may differ in case."""
    if isinstance(expected, Mapping):
        return isinstance(found, Mapping) and all(key in found and holds(found[key], expected[key]) for key in expected)
    if isinstance(expected, list):
        return isinstance(found, list) and len(found) == len(expected) and all(map(holds, found, expected))
    if isinstance(expected, str) and isinstance(found, str):
        return found.strip().casefold() == expected.strip().casefold()
    return isinstance(found, bool) == isinstance(expected, bool) and bool(found == expected)
