"""Calls each read skill at a polite rate, those that give ids before those that need them."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from skillgen_runtime.client.package import Package
from skillgen_runtime.client.skills import Skills
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.common.flow import Flow, Sleep
from skillgen_runtime.contract import Result, SkillSpec
from skillgen_runtime.contract.document.reader import Source, listed
from skillgen_runtime.engine.call import Call, Next
from skillgen_runtime.engine.engine import Engine
from skillgen_runtime.engine.host import Host
from skillgen_runtime.engine.pipeline import Steps, bare_steps
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.engine.steps import reply_checks
from skillgen_runtime.engine.steps.retry import retry
from skillgen_runtime.language import nearest
from skillgen_runtime.testing.translation import SchemaTranslator
from skillgen_runtime.testing.verifying.candidates import IdFinder
from skillgen_runtime.testing.verifying.opening import check_opening
from skillgen_runtime.testing.verifying.reads import Finding, LiveCall, LiveRead
from skillgen_runtime.testing.verifying.records import template_of

LIVE_METHODS = ("GET", "HEAD")  # an effect is a guess, so a real server gets only what HTTP calls safe

_NO_SUCH_PATH = "/skillgen-live-test/no-such-path"
_ROUNDS = 2  # a later read may give the id that an earlier one lacked
_TRIES, _TRIES_FOR_IDS = 3, 10  # a list that other reads take their ids from gets more
_MAX_UNAVAILABLE = 5


class Verifier:
    """`also` names reads by other methods to call too. `rate` is in calls a second."""

    def __init__(
        self,
        package: Package,
        base_url: str | None,
        *,
        also: Collection[str] = (),
        rate: float = 10,
        timeout: float = 10,
        context: Mapping[str, Any] | None = None,
        address_name: str = "the base URL",
    ) -> None:
        self._source = source = Source(package.read("source.json"))
        self._package, self._also, self._interval, self._context = package, also, 1 / rate, context or {}
        self._replies = SchemaTranslator(source, "writeOnly")
        self._reads = [
            LiveRead(package.spec(name), entry["operation"], source.operation(entry["operation"]))
            for name, entry in package.generated.items()
            if entry["effect"] == "read"
        ]
        names = [read.spec.name for read in self._reads]
        for name in also:
            if name in package.generated and name not in names:
                raise LoadError(f"{name} is no read. If it changes nothing, give it `effect: read` in overrides.yaml.")
            if name not in names:
                raise LoadError(f"No read skill is named {name}.{nearest(name, names)}")
        self._settings = Settings(api=package.api, base_url=base_url)
        self._engine = Engine(Host(timeout=timeout, context=self._context), steps=self._steps)
        self._skills = Skills({package: self._settings}, self._engine)
        self._advice = f"Check that {address_name} has the API's base path."
        self._finder = IdFinder()
        self._next_call = 0.0
        self._unavailable: list[LiveRead] = []

    def run(self, advance: Callable[[float], None] = lambda _: None) -> list[Finding]:
        """Raises WrongServerError. `advance` is told each share of the work that is done."""
        reads = [read for read in self._reads if self._may_call(read)]
        reads.sort(key=lambda read: (len(read.slots), len(read.operation.path)))
        prefixes = {slot.prefix for read in reads for slot in read.slots}
        with self._skills:
            check_opening(
                reads,
                lambda read: next(self._calls(read), None),
                self._is_own,
                has_credential=bool(self._settings.secrets()),
                address_advice=self._advice,
            )
            for _ in range(_ROUNDS):
                for read in reads:
                    self._try(read, _TRIES_FOR_IDS if template_of(read.operation.path) in prefixes else _TRIES)
                    advance(1 / _ROUNDS / len(reads))
        return [read.finding() for read in self._reads]

    def _may_call(self, read: LiveRead) -> bool:
        pins = [pin["context"] for pin in read.spec.policy.pins.values() if "context" in pin]
        if read.spec.effect != "read":
            read.unsent = "Its module says that it is no read."
        elif read.endpoint.method not in LIVE_METHODS and read.spec.name not in self._also:
            read.unsent = f"It reads by {read.endpoint.method}, so it is called only with --also {read.spec.name}."
        elif missing := [key for key in pins if key not in self._context]:
            read.unsent = f"An argument is pinned to the caller's {missing[0]}, which --context gives."
        else:
            return True
        return False

    def _try(self, read: LiveRead, tries: int) -> None:
        """Calls it until a reply has content, or shows that other arguments would not help."""
        calls = self._calls(read)
        for _ in range(tries):
            refusals = [call for call in read.calls if not call.succeeded and call.result.meta.error_kind != "argument"]
            is_lost = any(call.status in (None, 429) for call in refusals)
            if is_lost or len(refusals) >= _TRIES or any(call.has_content for call in read.calls):
                return
            if len(self._unavailable) >= _MAX_UNAVAILABLE:
                read.unsent = f"The server stopped answering. {self._unavailable[-1].calls[-1].result.hint}"
                return
            if next(calls, None) is None:
                return

    def _calls(self, read: LiveRead) -> Iterator[LiveCall]:
        """Takes the next arguments at each step, and makes no call twice. It passes over what the skill refuses."""
        for arguments, ids in read.options(self._finder):
            if earlier := next((call for call in read.calls if call.arguments == arguments), None):
                yield earlier
                continue
            time.sleep(max(0, self._next_call - time.monotonic()))  # here, so that it takes none of the call's time
            result = self._skills.call(read.spec.name, arguments)
            status = result.meta.http_status
            if status is None and result.meta.error_kind == "argument":
                continue
            call = LiveCall(arguments, result, self._documented(read, status or 0))
            read.calls.append(call)
            self._unavailable = [*self._unavailable, read] if status in (None, 429) else []
            if call.has_content:
                self._finder.learn(read.operation.path, ids, result.data)
            yield call

    def _documented(self, read: LiveRead, status: int) -> frozenset[str]:
        """The fields that the document describes in a reply, in any of its alternatives."""
        schemas = list(read.operation.reply_schemas(status).values())
        holders = [self._source.follow(schema) for schema in schemas]
        schemas += [one for holder in holders for key in ("anyOf", "oneOf") for one in listed(holder.get(key))]
        return frozenset(name for schema in schemas for name in self._replies.properties(schema))

    def _is_own(self, read: LiveRead, call: LiveCall) -> bool:
        """Whether a path that does not exist gives another kind of reply."""
        base, mark, query = self._settings.address(read.endpoint.server or self._package.api.server).partition("?")
        astray = replace(self._settings, base_url=base.rstrip("/") + _NO_SUCH_PATH + mark + query)
        control = Skills({self._package: astray}, self._engine).call(read.spec.name, call.arguments)
        return control.status != "success" or _outline(control.data) != _outline(call.result.data)

    def _steps(self, host: Host, spec: SkillSpec) -> Steps:
        """There is no fallback, which would call another skill, and no breaker."""
        return [*bare_steps(host, spec), retry, self._pace, reply_checks.verify]

    def _pace(self, call: Call, proceed: Next) -> Flow[Result]:
        if (wait := self._next_call - time.monotonic()) > 0:
            yield Sleep(min(wait, call.time_left / 2))
        self._next_call = time.monotonic() + self._interval
        return (yield from proceed(call))


def _outline(data: Any) -> object:
    """An object's keys, or else the value's type, since an error may quote the path or the time."""
    return data.keys() if isinstance(data, dict) else type(data)
