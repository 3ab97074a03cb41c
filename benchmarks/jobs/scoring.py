"""Jobs, and judging a run by a server's state before and after it."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

State = dict[str, Any]
Facts = dict[tuple[str, ...], Any]
ABSENT = "(absent)"


@dataclass(frozen=True)
class Question:
    """`answer` gives the right value, or the list of them, from the state at the start."""

    text: str
    answer: Callable[[State], object]


@dataclass(frozen=True)
class Change:
    """`apply` edits the state at the start into what the job should leave."""

    text: str
    apply: Callable[[State], object]


Job = Question | Change


def change(text: str) -> Callable[[Callable[[State], None]], Change]:
    return lambda apply: Change(text, apply)


def members(names: Iterable[str]) -> State:
    """A set as a mapping, so that each member is a fact of its own."""
    return dict.fromkeys(names, True)


def commonest(values: Iterable[str]) -> str:
    (first, most), (_, second) = Counter(values).most_common(2)
    if most == second:
        raise ValueError("A tie leaves the question with no one answer.")
    return first


def facts(state: State, path: tuple[str, ...] = ()) -> Facts:
    found: Facts = {}
    for key, value in state.items():
        found |= facts(value, (*path, key)) if isinstance(value, dict) else {(*path, key): value}
    return found


def differences(before: State, after: State) -> Facts:
    old, new = facts(before), facts(after)
    return {path: new.get(path, ABSENT) for path in old | new if old.get(path, ABSENT) != new.get(path, ABSENT)}


def wanted(job: Change, before: State) -> Facts:
    after = deepcopy(before)
    job.apply(after)
    return differences(before, after)


def values(answer: object) -> list[str]:
    """An answer's values, whatever their order, case and quoting."""
    parts = answer if isinstance(answer, list) else str(answer).split(",")
    return sorted(str(part).strip(" \n.#`'\"").casefold() for part in parts)


def faults(jobs: list[Job], before: State, after: State, answers: dict[int, str]) -> dict[int, list[str]]:
    """What is wrong with each job, by its number. A change that no job asked for fails the job nearest to it."""
    found: dict[int, list[str]] = {number: [] for number in range(1, len(jobs) + 1)}
    final, owners = facts(after), {}
    for number, job in enumerate(jobs, 1):
        if isinstance(job, Question):
            right = job.answer(before)
            if values(answers.get(number, "")) != values(right):
                found[number].append(f"answered {answers.get(number)!r}, not {right!r}")
            continue
        for path, value in wanted(job, before).items():
            owners[path] = number
            if final.get(path, ABSENT) != value:
                found[number].append(f"{' > '.join(path)} is {final.get(path, ABSENT)!r}, not {value!r}")
    for path, value in differences(before, after).items():
        if path not in owners:
            shared = {number: 0 for number in owners.values()}
            for owned, number in owners.items():
                shared[number] = max(shared[number], len(os.path.commonprefix([owned, path])))
            nearest = max(shared, key=shared.__getitem__)
            found[nearest].append(f"unasked, {' > '.join(path)} became {value!r}")
    return found


def cost(log: list[State]) -> Counter[str]:
    """A host fetches the tool list once: it counts once in the bytes, and is no call."""
    calls = [entry for entry in log if entry.get("tool", "list") != "list"]
    listing = max((entry["bytes"] for entry in log if entry.get("tool") == "list"), default=0)
    return Counter(
        calls=len(calls),
        bytes=listing + sum(entry["bytes"] for entry in calls),
        listing=listing,
        errors=sum(entry["error"] for entry in calls),
        confirmations=sum(entry["asked"] for entry in calls),
    )
