"""Which version of each skill a user gets."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from skillgen_runtime.client.canary.guard import FEEDBACK
from skillgen_runtime.client.package import Package
from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.ledger import REMEMBERED_SECONDS
from skillgen_runtime.state.store import Record, State

if TYPE_CHECKING:
    from skillgen_runtime.client.canary.rollout import Rollout

Assignment = frozenset[tuple[str, frozenset[str]]]
"""Each canary that a user gets, with the skills that they get from it."""


def _keep_first(canaries: Record, record: Record | None) -> tuple[Record, Record]:
    record = record or {"canaries": canaries, "until": time.time() + REMEMBERED_SECONDS}
    return record, record["canaries"]


class Versions:
    """The canaries of a set of packages."""

    def __init__(self, packages: Mapping[Package, Settings], state: State) -> None:
        self._packages, self._state = packages, state
        self.rollouts = [cast("Rollout", one.rollout) for one in packages.values() if one.rollout]

    def assign(self, user: str | None, request_id: str | None = None) -> Flow[Assignment]:
        """The canaries that a user gets. A request id stays with those that it first got, even if shares change."""
        for rollout in self.rollouts:
            yield from rollout.refresh()
        taken = [rollout for rollout in self.rollouts if rollout.includes(user)]
        assignment = frozenset((rollout.id, rollout.skills) for rollout in taken)
        if request_id is None or user is None:
            return assignment

        with suppress(StateError):  # a write with a request id is then refused further on
            first = yield from blocking(lambda: self._first_assigned(user, request_id, taken))
            return frozenset(
                (one.id, frozenset(first[one.id] or one.all_skills)) for one in self.rollouts if one.id in first
            )
        return assignment

    def _first_assigned(self, user: str, request_id: str, taken: list["Rollout"]) -> Record:
        """The canaries that the request id got. Each package keeps its own, for each of its addresses."""
        from skillgen_runtime.engine.steps.signers import deployment_of

        if self._state.upgraded and (earlier := self._state.get(f"side:{digest(user, request_id)}")):
            return dict(earlier["canaries"])
        first: Record = {}
        for rollout in self.rollouts:
            place = rollout.stable.name, deployment_of(self._packages[rollout.stable])
            keep = partial(_keep_first, {rollout.id: rollout.chosen} if rollout in taken else {})
            first |= self._state.change(f"side:{digest(user, request_id, *place)}", keep, essential=False)
        return first

    def rollout(self, package: str | None) -> "Rollout":
        found = [rollout for rollout in self.rollouts if package in (None, rollout.stable.name)]
        if len(found) != 1:
            names = ", ".join(rollout.stable.name for rollout in self.rollouts)
            raise ValueError(f"Name one package that has a canary: {names}." if names else "Give load a canary first.")
        return found[0]

    def count_feedback(self, assignment: Assignment, *, good: bool) -> Flow[None]:
        for rollout in self.rollouts:
            yield from rollout.count(FEEDBACK, canary=rollout.id in dict(assignment), good=good)

    def save(self) -> None:
        for rollout in self.rollouts:
            rollout.save()

    def packages(self, assignment: Assignment) -> dict[Package, Settings]:
        chosen, found = dict(assignment), {}
        assigned = {rollout.stable: rollout for rollout in self.rollouts if rollout.id in chosen}
        for package, settings in self._packages.items():
            if not (rollout := assigned.get(package)):
                found[package] = settings
                continue
            names = chosen[rollout.id]
            found[package.only(package.entries.keys() - names)] = settings
            found[rollout.canary.only(names)] = replace(settings, api=rollout.canary.api, is_canary=True)
        return found

    def sides(self, assignment: Assignment) -> dict[str, str] | None:
        found = (rollout.sides(canary=rollout.id in dict(assignment)) or {} for rollout in self.rollouts)
        return {name: side for sides in found for name, side in sides.items()} or None
