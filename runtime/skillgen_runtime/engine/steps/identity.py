"""What makes two calls the same write: the skill, the address, the user, and the request id or else the arguments."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import product
from typing import Any

import httpx2
from pydantic import BaseModel

from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.common.values import leaves
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.view.masking import Masker, is_secret_name, masked_values
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.handler import handler_of
from skillgen_runtime.engine.host import Handoff, WriteStore
from skillgen_runtime.engine.steps.argument_forms import format_1_forms, normalised
from skillgen_runtime.engine.steps.signers import Signers, address_of, deployment_of, reachable_packages, signers_of
from skillgen_runtime.state import ledger, twins
from skillgen_runtime.state.slow_digests import matches, slow_digest
from skillgen_runtime.state.store import Record, State
from skillgen_runtime.state.upgrade import twin_key

OTHER_ARGUMENTS = "This request_id was used with other arguments. Nothing was sent."
OTHER_CREDENTIAL = (
    "This request_id was used under another credential, which may be another account's, so its result is not given "
    "and nothing was sent. Repeat it with the first credential, or use a new request_id for a new write."
)
OTHER_FORM = (
    "An earlier release recorded this request_id with arguments that differ, perhaps only in form. Nothing was sent. "
    "That write may have been made, so check with a read skill before it is made again."
)


def identity_of(store: WriteStore, call: Call) -> Flow["Identity"]:
    pins = {name: call.arguments[name] for name in call.policy.pins if is_secret_name(name)}
    has_id = call.caller.request_id is not None
    signers = (yield from signers_of(call, store.host_settings, pins)) if has_id else Signers({})
    return Identity(store.state, call, signers, pins)


class Identity:
    """Tells one write from another. Its methods may use the state store or a slow digest, so they are blocking work."""

    def __init__(self, state: State, call: Call, signers: Signers, pins: Mapping[str, Any]) -> None:
        self._call, self._state, self.signers = call, state, signers
        self._handler, self._given = handler_of(call.spec), call.arguments_as_json
        masked = Masker(call.policy.mask).mask(self._given)
        # Pydantic's secrets are all stars in the JSON.
        fields = leaves(call.arguments.model_dump()) if isinstance(call.arguments, BaseModel) else ()
        self._starred = [one.get_secret_value() for one in fields if hasattr(one, "get_secret_value")]
        self._has_secret = bool(self._starred) or masked != self._given
        self.secrets = [
            *masked_values(self._given, masked),
            *(value for value in self._starred if isinstance(value, str)),
        ]
        self.whole = self._digest(self._given)
        self._arguments = self._digest(self._given, *pins) if pins else self.whole
        # Neither a fresh idempotency key nor another spelling of the arguments makes it another write.
        meaning = normalised(self._given, call.spec.input_schema)
        self._meaning = self._digest(meaning, call.policy.idempotency_key, *pins)
        # A hand-written skill may take the name that a generated one gave up, and call that one.
        self._skill = call.skill.package, call.spec.stable_id, self._handler.is_operation, call.caller.user

    def _digest(self, arguments: Any, *left_out: str | None) -> str:
        """Digests arguments under their first names, which no override changes."""
        if isinstance(arguments, dict):
            firsts = self._call.spec.first_arguments
            arguments = {firsts.get(name, name): value for name, value in arguments.items() if name not in left_out}
        return digest([arguments, list(map(repr, self._starred))] if self._starred else arguments)

    def _format_1_digests(self, *left_out: str | None) -> set[str]:
        return {self._digest(form, *left_out) for form in format_1_forms(self._call, self._given)}

    @property
    def placeless_id(self) -> str:
        """The request id with no address, which is how format 1 kept it."""
        return digest(*self._skill, self._call.caller.request_id)

    @property
    def host(self) -> str | None:
        """For a person who is to check the write. The rest of an address may hold a secret."""
        return self._address and httpx2.URL(self._address).netloc.decode()

    @cached_property
    def _address(self) -> str | None:
        settings = self._call.settings
        return address_of(settings, self._handler.own_server() or settings.api.server)

    def id_for(self, name: Any) -> str:
        return digest(self._scope, name)

    @cached_property
    def arguments(self) -> str:
        """Their digest, for the state."""
        return self._protected(self._arguments)

    @cached_property
    def twins(self) -> str:
        """The key of the list of this write's twins."""
        return twins.PREFIX + self.id_for([self._protected(self._meaning)])

    def misuse(self, record: Record) -> str | None:
        """Why this call may not have the request id that the record is of."""
        if "signers" not in record:  # format 1
            return None if record["digest"] in self._format_1_digests() else OTHER_FORM
        if not self.signers.match(record["signers"]):
            return OTHER_CREDENTIAL
        return None if matches(record["digest"], self._arguments) else OTHER_ARGUMENTS

    def open_twins(self) -> Iterator[tuple[str, Record]]:
        """The same write in other calls, where it is under way or unsettled."""
        call, lists = self._call, [self.twins]
        if self._has_secret:  # the field may not have been known as a secret when the twin was sent
            lists.append(twins.PREFIX + self.id_for([self._meaning]))
        if self._state.upgraded:
            unkeyed = self._format_1_digests(call.policy.idempotency_key)
            lists += [twins.PREFIX + digest(*self._skill, [call.settings.destination, one]) for one in unkeyed]
            earlier = product({call.spec.name, call.spec.stable_id}, self._format_1_digests() | unkeyed)
            lists += [twin_key(call.skill.package, name, call.caller.user, arguments) for name, arguments in earlier]
        return twins.find(self._state, lists)

    def unsettled_twin(self) -> tuple[str, Record] | None:
        return next(((key, record) for key, record in self.open_twins() if ledger.is_unsettled(record)), None)

    def _protected(self, fingerprint: str) -> str:
        return slow_digest(fingerprint, self._scope) if self._has_secret else fingerprint

    @cached_property
    def _scope(self) -> str:
        call = self._call
        if self._handler.is_operation:
            return digest(*self._skill, self._address)
        deployments = {package: deployment_of(settings) for package, settings in reachable_packages(call).items()}
        key = f"places:{digest(call.skill.package, call.spec.stable_id)}"
        return digest(*self._skill, self._state.change(key, partial(_place, deployments), essential=True))


def _place(deployments: dict[str, str], record: Record | None) -> tuple[Record, int]:
    """Numbers the sets of addresses that a hand-written skill has run with.

    Two sets are one place unless they differ on a package that both have, so loading one more keeps the request ids.
    """
    places: list[dict[str, str]] = record["places"] if record else []
    fitting = (number for number, place in enumerate(places) if place | deployments == deployments | place)
    number = next(fitting, len(places))
    if number == len(places):
        places.append({})
    places[number] |= deployments
    return {"places": places}, number


def held_result(store: WriteStore, call: Call, key: str, record: Record) -> Flow[Result]:
    """Answers a call that an unsettled write holds back. The first to find a crashed write tells a person."""
    write_id = call.progress.write_id = key.removeprefix(ledger.PREFIX)
    hint = f"This call sent nothing, since the same write is unsettled until a person resolves it. {record['hint']}"
    result = call.failure("OUTCOME_UNKNOWN", hint, repeated=True, write_id=write_id, trace_id=call.caller.trace_id)
    if record["status"] == "running" and (yield from ledger.note_crash(store.state, key)):
        facts = {name: record[name] for name in ("skill", "arguments", "user", "request_id")}
        yield from store.hand_off(Handoff(reason="outcome_unknown", result=result.for_model(), **facts))
    return result
