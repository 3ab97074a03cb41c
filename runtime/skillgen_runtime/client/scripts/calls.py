"""A script's calls of skills, each of which takes the engine's whole path."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from skillgen_runtime.client import resending
from skillgen_runtime.client.dispatcher import Dispatcher
from skillgen_runtime.client.scripts.approval import Unanswered
from skillgen_runtime.client.scripts.journal import Journal
from skillgen_runtime.client.scripts.options import ScriptOptions
from skillgen_runtime.client.scripts.report import Report
from skillgen_runtime.client.scripts.rows import all_rows
from skillgen_runtime.client.variant import SkillsVariant
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.contract import Result, failure
from skillgen_runtime.contract.view.masking import Masker, masked_values
from skillgen_runtime.contract.view.model_view import ModelView, redact_arguments
from skillgen_runtime.engine.call import Caller, LoadedSkill, Progress
from skillgen_runtime.engine.handler import handler_of
from skillgen_runtime.engine.steps.identity import Identity
from skillgen_runtime.engine.steps.once import Twin
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.replies import as_record
from skillgen_runtime.state.store import Record

MAX_CALLS = 1000
MAX_SECONDS = 600
MAX_REPLY_CHARACTERS = 50_000_000


class LimitReached(Exception):
    """Ends a script, which cannot catch it."""


class SkillCalls:
    """Makes the calls of one run. A call's answer is `{"json": text}` or `{"failure": envelope}`, both masked.

    `used` counts towards the limits, and is JSON so that a paused script can store it. Its seconds are those spent in
    calls, and not those spent waiting for a person.
    """

    def __init__(
        self,
        dispatcher: Dispatcher,
        variant: SkillsVariant,
        options: ScriptOptions,
        report: Report,
        journal: Journal | None,
        used: dict[str, float],
    ) -> None:
        self._dispatcher, self._variant, self._registry = dispatcher, variant, variant.registry
        self._options, self._report, self._journal, self._used = options, report, journal, used
        self._state = dispatcher.host.state
        self._caller = Caller(report.trace_id, request_id=report.request_id, user=options.user, context=options.context)

    def spend(self, **amounts: float) -> None:
        """Raises LimitReached."""
        used = self._used
        used |= {name: used.get(name, 0) + amount for name, amount in amounts.items()}
        if used.get("calls", 0) > MAX_CALLS:
            raise LimitReached(f"A script may make {MAX_CALLS:,} calls, with each page counted as one.")
        if used.get("seconds", 0) > MAX_SECONDS:
            raise LimitReached(f"A script may spend {MAX_SECONDS} seconds in calls.")
        if used.get("characters", 0) > MAX_REPLY_CHARACTERS:
            raise LimitReached(f"A script's replies may come to {MAX_REPLY_CHARACTERS:,} characters. Ask for less.")

    def call(
        self, name: str, arguments: Record, *, every_row: bool, confirmed: bool, released: Twin | None = None
    ) -> Flow[Record]:
        """`released` is a write that a person says did not happen. Raises Unanswered, LimitReached or StateError."""
        try:
            skill = self._registry.known.get(name) or (yield from blocking(lambda: self._registry.find(name)))
            if skill.spec.effect == "read":
                return (yield from self._read(skill, arguments, every_row=every_row))
            if self._options.read_only:
                raise Refusal("FORBIDDEN", f"{name} changes data, and this script may only read. Nothing was sent.")
            if every_row:
                raise Refusal("INVALID_ARGUMENTS", f"all_items takes a read, and {name} changes data.")
            return self._answer((yield from self._write(name, skill, arguments, released, confirmed=confirmed)))
        except Refusal as refusal:
            return (yield from self.refuse(name, refusal))

    def refuse(self, name: str, refusal: Refusal) -> Flow[Record]:
        self.spend(calls=1)
        return self._answer((yield from self._dispatcher.refuse(self._variant, name, refusal, self._caller._asdict())))

    def _read(self, skill: LoadedSkill, arguments: Record, *, every_row: bool) -> Flow[Record]:
        journal = self._journal
        identity = journal and (yield from self._identify(skill, arguments))
        if not (journal and isinstance(identity, Identity)):
            return (yield from self._fetch(skill, arguments, every_row=every_row))
        key, kept = yield from blocking(lambda: journal.find_read(self._state, "rows" if every_row else "", identity))
        if kept:
            self.spend(calls=1, characters=len(kept.get("json", "")))
            return kept
        answer = yield from self._fetch(skill, arguments, every_row=every_row)
        if "json" in answer or answer["failure"]["meta"]["error_kind"] == "argument":  # any other failure may pass
            yield from blocking(lambda: journal.add_read(key, identity, answer))
        return answer

    def _fetch(self, skill: LoadedSkill, arguments: Record, *, every_row: bool) -> Flow[Record]:
        def fetch(given: Record) -> Flow[Result]:
            return self._send(skill, given, self._caller, Progress())

        if every_row:
            return self._answer((yield from all_rows(skill.spec, arguments, fetch)))
        result = yield from fetch(arguments)
        if result.meta.next_page:
            self._report.note(f"{skill.spec.name} gave one page of a longer list; all_items gives every row.")
        return self._answer(result)

    def _write(
        self, name: str, skill: LoadedSkill, arguments: Record, released: Twin | None, *, confirmed: bool
    ) -> Flow[Result]:
        journal, state = self._journal, self._state
        caller = self._caller._replace(confirmed=confirmed)
        if journal is None:
            return (yield from self._send_write(name, skill, arguments, caller, Progress()))
        identity = yield from self._identify(skill, arguments)
        if not isinstance(identity, Identity):
            self._report.note(f"A call of {name} gave {identity.error_code}, and was not sent.")
            raise Refusal(str(identity.error_code), identity.hint or "")
        is_atomic = handler_of(skill.spec).is_operation
        write = yield from blocking(partial(journal.find_write, state, identity, is_atomic=is_atomic))
        # Nobody is asked about a write that the state will answer.
        caller = caller._replace(request_id=write.request_id, confirmed=confirmed or write.is_done)
        progress, asks = Progress(), self._options.asks_to_resend and name not in self._options.approved
        find_twin = partial(self._dispatcher.engine.find_twin, skill, arguments, caller, self._registry)
        if released:
            yield from self._release(name, released, (yield from find_twin()))
        if skill.spec.effect == "destructive" and not caller.confirmed:
            if asks and (twin := (yield from find_twin())):
                raise Unanswered(name, arguments, twin)
            return (yield from self._send_write(name, skill, arguments, caller, progress))
        yield from blocking(lambda: journal.save(state))
        result = yield from self._send_write(name, skill, arguments, caller, progress)
        if result.meta.error_kind in (None, "unknown") or (progress.sent and not is_atomic):
            journal.commit(write, succeeded=result.status == "success")
        else:
            with suppress(StateError):
                yield from blocking(lambda: journal.roll_back(state))
        if result.error_code == "OUTCOME_UNKNOWN" and (twin := (yield from find_twin())):
            if not result.meta.repeated:
                self._report.resend_advice = resending.advice(asks=asks)
            elif asks:
                raise Unanswered(name, arguments, twin)
        return result

    def _release(self, name: str, twin: Twin, holder: Twin | None) -> Flow[None]:
        """`twin` is the write that the person was asked about, and `holder` the one that holds this call back."""
        caller = {"user": self._caller.user, "request_id": self._caller.request_id}
        if holder != twin or not (yield from resending.release(self._dispatcher, name, twin, **caller)):
            raise Refusal("OUTCOME_UNKNOWN", resending.SETTLED)
        self._report.settle(twin.write_id)

    def _send_write(
        self, name: str, skill: LoadedSkill, arguments: Record, caller: Caller, progress: Progress
    ) -> Flow[Result]:
        shown = redact_arguments(arguments, skill.spec.policy, skill.settings.secrets())
        try:
            result = yield from self._send(skill, arguments, caller, progress)
        except BaseException:
            if progress.sent:
                write_id = progress.write_id
                self._report.add_write(name, shown, failure("OUTCOME_UNKNOWN", "en", write_id=write_id))
            raise
        if progress.sent or result.meta.repeated:
            self._report.add_write(name, shown, result)
        elif result.error_code != "CONFIRMATION_REQUIRED":
            self._report.note(f"A call of {name} gave {result.error_code}, and was not sent.")
        return result

    def _identify(self, skill: LoadedSkill, arguments: Record) -> Flow[Identity | Result]:
        return self._dispatcher.engine.identify(skill, arguments, self._caller, self._registry)

    def _send(self, skill: LoadedSkill, arguments: Record, caller: Caller, progress: Progress) -> Flow[Result]:
        """Calls a skill. The result's data is whole, with its secrets masked."""
        self.spend(calls=1)
        began = time.monotonic()
        result = yield from self._dispatcher.engine.call(skill, arguments, caller, self._registry, progress)
        view, name = result.details.view or ModelView(), skill.spec.name
        # A secret that the script sent must not reach the state under another field's name.
        sent_secrets = masked_values(arguments, Masker(view.policy.mask, view.policy.unmask).mask(arguments))
        view = result.details.view = replace(view, echoed=(*view.echoed, *sent_secrets))
        if result.status == "success":
            result.data = yield from blocking(lambda: view.masked(as_record(result)["result"]["data"]))
        if result.status == "success" and result.meta.truncated:
            self._report.note(f"{name} gave only a part of its reply.")
        if result.status == "success" and result.meta.http_status == 202:
            self._report.note(f"The API has only accepted {name}. Check its outcome with a read skill.")
        if result.meta.answered_by == "fallback":
            self._report.note(f"{name} was unavailable, so its fallback answered.")
        # They are checked at the next call, so that a write which went through is reported.
        self._used["seconds"] = self._used.get("seconds", 0) + time.monotonic() - began
        self._used["characters"] = self._used.get("characters", 0) + len(jsonio.dumps(result.data))
        return result

    def _answer(self, result: Result) -> Record:
        if result.status == "success":
            return {"json": jsonio.dumps(result.data)}
        return {"failure": as_record(result.for_model())["result"]}
