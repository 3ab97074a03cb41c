"""Which version of each skill a user gets."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from skillgen_runtime.client.canary.guard import FEEDBACK
from skillgen_runtime.client.package import Package
from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.state.ledger import REMEMBERED_SECONDS
from skillgen_runtime.state.store import Record, State, StateError

if TYPE_CHECKING:
    from skillgen_runtime.client.canary.rollout import Rollout

Mix = frozenset[tuple[str, frozenset[str]]]
"""Each canary that a user gets, with the skills that they get from it."""


def _first(canaries: Record, record: Record | None) -> tuple[Record, Record]:
    record = record or {"canaries": canaries, "until": time.time() + REMEMBERED_SECONDS}
    return record, record["canaries"]


class Versions:
    def __init__(self, packages: Mapping[Package, Settings], state: State) -> None:
        self._packages, self._state = packages, state
        self.rollouts: list[Rollout] = [one.rollout for one in packages.values() if one.rollout]

    def mix(self, user: str | None, request_id: str | None = None) -> Flow[Mix]:
        """A request id stays with the versions that it first met, whatever becomes of the shares."""
        for rollout in self.rollouts:
            yield from rollout.refresh()
        taken = [rollout for rollout in self.rollouts if rollout.takes(user)]
        mix = frozenset((rollout.id, rollout.skills) for rollout in taken)
        if request_id is None or user is None:
            return mix

        with suppress(StateError):  # a write with a request id is then refused further on
            met = yield from blocking(lambda: self._first_met(user, request_id, taken))
            return frozenset((one.id, frozenset(met[one.id] or one.every)) for one in self.rollouts if one.id in met)
        return mix

    def _first_met(self, user: str, request_id: str, taken: list["Rollout"]) -> Record:
        """The canaries that the request id got. Each package keeps its own, for each of its addresses."""
        from skillgen_runtime.engine.steps.signers import deployment_of

        if self._state.upgraded and (earlier := self._state.get(f"side:{digest(user, request_id)}")):
            return dict(earlier["canaries"])
        met: Record = {}
        for rollout in self.rollouts:
            place = rollout.stable.name, deployment_of(self._packages[rollout.stable])
            first = partial(_first, {rollout.id: rollout.chosen} if rollout in taken else {})
            met |= self._state.change(f"side:{digest(user, request_id, *place)}", first, essential=False)
        return met

    def rollout(self, package: str | None) -> "Rollout":
        found = [rollout for rollout in self.rollouts if package in (None, rollout.stable.name)]
        if len(found) != 1:
            names = ", ".join(rollout.stable.name for rollout in self.rollouts)
            raise ValueError(f"Name one package that has a canary: {names}." if names else "Give load a canary first.")
        return found[0]

    def count_feedback(self, mix: Mix, *, good: bool) -> Flow[None]:
        for rollout in self.rollouts:
            yield from rollout.count(FEEDBACK, canary=rollout.id in dict(mix), good=good)

    def save(self) -> None:
        for rollout in self.rollouts:
            rollout.save()

    def packages(self, mix: Mix) -> dict[Package, Settings]:
        chosen, found = dict(mix), {}
        for package, settings in self._packages.items():
            rollout = settings.rollout
            if not rollout or rollout.id not in chosen:
                found[package] = settings
                continue
            names = chosen[rollout.id]
            found[package.only(package.entries.keys() - names)] = settings
            found[rollout.canary.only(names)] = replace(settings, api=rollout.canary.api, is_canary=True)
        return found

    def sides(self, mix: Mix) -> dict[str, str] | None:
        found = (rollout.sides(canary=rollout.id in dict(mix)) or {} for rollout in self.rollouts)
        return {name: side for sides in found for name, side in sides.items()} or None
