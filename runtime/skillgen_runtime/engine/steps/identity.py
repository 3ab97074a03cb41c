"""What makes two calls the same write: the skill, the address, the user, and the request id or else the arguments."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import product
from typing import Any

import httpx2
from pydantic import BaseModel

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.view.masking import Masker, hidden, is_secret_name
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.host import Handoff
from skillgen_runtime.engine.steps.signers import Signers, address_of, deployment_of, reach, signers_of
from skillgen_runtime.handlers.http.endpoint import Endpoint
from skillgen_runtime.state import ledger, twins
from skillgen_runtime.state.sealing import matches, seal
from skillgen_runtime.state.store import Record
from skillgen_runtime.state.upgrade import twin_key

OTHER_ARGUMENTS = "This request_id was used with other arguments. Nothing was sent."
OTHER_CREDENTIAL = (
    "This request_id was used under another credential, which may be another account's, so its result is not given "
    "and nothing was sent. Repeat it with the first credential, or use a new request_id for a new write."
)


def identity_of(call: Call) -> Flow["Identity"]:
    pins = {name: call.arguments[name] for name in call.policy.pins if is_secret_name(name)}
    signers = Signers({}) if call.request_id is None else (yield from signers_of(call, pins))
    return Identity(call, signers, pins)


class Identity:
    """Its methods may use the state store or a slow digest, so they are run as blocking work."""

    def __init__(self, call: Call, signers: Signers, pins: Mapping[str, Any]) -> None:
        self._call, self._state, self.signers = call, call.host.state, signers
        given, firsts, key = call.arguments_as_json, call.spec.first_arguments, call.policy.idempotency_key
        masked = Masker(call.policy.mask).mask(given)
        # These are all stars in the JSON.
        starred = list(_secret_values(call.arguments.model_dump())) if isinstance(call.arguments, BaseModel) else []
        self._has_secret = bool(starred) or masked != given
        self.secrets = [*hidden(given, masked), *(value for value in starred if isinstance(value, str))]

        def without(*names: str | None) -> Any:
            kept = given
            if isinstance(given, dict):
                kept = {firsts.get(name, name): value for name, value in given.items() if name not in names}
            return [kept, list(map(repr, starred))] if starred else kept

        self.whole = digest(without())
        self._arguments = digest(without(*pins))
        self._unkeyed = digest(without(key))
        # Neither a fresh idempotency key nor 5.0 for 5 makes it another write.
        self._deed = digest(_plain_numbers(jsonio.loads(jsonio.dumps(without(key, *pins), ensure_ascii=True))))
        # A hand-written skill may take the name that a generated one gave up, and call that one.
        self._skill = call.package, call.spec._id, isinstance(call.spec.handler, Endpoint), call.user

    @property
    def placeless_id(self) -> str:
        """The request id with no address, which is how format 1 kept it."""
        return digest(*self._skill, self._call.request_id)

    @property
    def host(self) -> str | None:
        """For a person who is to check the write. The rest of an address may hold a secret."""
        settings = self._call.settings
        address = address_of(settings, getattr(self._call.spec.handler, "server", None) or settings.api.server)
        return address and httpx2.URL(address).netloc.decode()

    def id_for(self, name: Any) -> str:
        return digest(self._scope, name)

    @cached_property
    def arguments(self) -> str:
        """Their digest, for the state."""
        return self._protected(self._arguments)

    @cached_property
    def twins(self) -> str:
        """The key of the list of this write's twins."""
        return twins.PREFIX + self.id_for([self._protected(self._deed)])

    def misuse(self, record: Record) -> str | None:
        """Why this call may not have the request id that the record is of."""
        if "signers" not in record:  # format 1
            return None if record["digest"] == self.whole else OTHER_ARGUMENTS
        if not self.signers.match(record["signers"]):
            return OTHER_CREDENTIAL
        return None if matches(record["digest"], self._arguments) else OTHER_ARGUMENTS

    def open_twins(self) -> Iterator[tuple[str, Record]]:
        """The same write in other calls, where it is under way or unsettled."""
        call, lists = self._call, [self.twins]
        if self._has_secret:  # the field may not have been known as a secret when the twin was sent
            lists.append(twins.PREFIX + self.id_for([self._deed]))
        if self._state.upgraded:
            lists.append(twins.PREFIX + digest(*self._skill, [call.settings.destination, self._unkeyed]))
            earlier = product({call.spec.name, call.spec._id}, {self.whole, self._unkeyed})
            lists += [twin_key(call.package, name, call.user, arguments) for name, arguments in earlier]
        return twins.find(self._state, lists)

    def unsettled_twin(self) -> tuple[str, Record] | None:
        return next(((key, record) for key, record in self.open_twins() if ledger.is_unsettled(record)), None)

    def _protected(self, fingerprint: str) -> str:
        return seal(fingerprint, self._scope) if self._has_secret else fingerprint

    @cached_property
    def _scope(self) -> str:
        call, handler = self._call, self._call.spec.handler
        if isinstance(handler, Endpoint):
            return digest(*self._skill, address_of(call.settings, handler.server or handler.api.server))
        deployments = {package: deployment_of(settings) for package, settings in reach(call).items()}
        key = f"places:{digest(call.package, call.spec._id)}"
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


def held(call: Call, key: str, record: Record) -> Flow[Result]:
    """The answer to a call that an unsettled write holds back. The first to find a crashed write tells a person."""
    call.write_id = key.removeprefix(ledger.PREFIX)
    hint = f"This call sent nothing, since the same write is unsettled until a person resolves it. {record['hint']}"
    result = call.failure("OUTCOME_UNKNOWN", hint, repeated=True, write_id=call.write_id, trace_id=call.trace_id)
    if record["status"] == "running" and (yield from ledger.note_crash(call.host.state, key)):
        facts = {name: record[name] for name in ("skill", "arguments", "user", "request_id")}
        yield from call.host.hand_off(Handoff(reason="outcome_unknown", result=result.for_model(), **facts))
    return result


def _secret_values(value: Any) -> Iterator[Any]:
    if hasattr(value, "get_secret_value"):
        yield value.get_secret_value()
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
        yield from _secret_values(item)


def _plain_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
