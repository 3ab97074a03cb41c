"""Runs a script: checks it, answers its calls, asks about the destructive ones, and tells how it ended."""

import logging
import secrets
import textwrap
import time
from collections.abc import Callable, Collection, Hashable
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from skillgen_runtime.client import resending
from skillgen_runtime.client.dispatcher import Dispatcher
from skillgen_runtime.client.registry import Registry
from skillgen_runtime.client.scripts import pausing
from skillgen_runtime.client.scripts.approval import Approval, Paused, Unanswered
from skillgen_runtime.client.scripts.calls import LimitReached, SkillCalls
from skillgen_runtime.client.scripts.idioms import respell
from skillgen_runtime.client.scripts.journal import Journal
from skillgen_runtime.client.scripts.names import ScriptNames
from skillgen_runtime.client.scripts.options import ScriptOptions
from skillgen_runtime.client.scripts.report import Report
from skillgen_runtime.client.variant import SkillsVariant, optional_text
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.errors import LoadError, Refusal
from skillgen_runtime.common.extras import needs
from skillgen_runtime.common.flow import Flow, Invoke, Sleep, blocking
from skillgen_runtime.contract import Result, failure, success
from skillgen_runtime.engine.call import state_is_down
from skillgen_runtime.engine.steps.once import Twin
from skillgen_runtime.engine.steps.signers import deployment_of
from skillgen_runtime.language import nearest
from skillgen_runtime.language.identifiers import ALL_ITEMS
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.state.store import Record
from skillgen_runtime.tracing.spans import new_trace_id

with needs("scripts"):
    from skillgen_runtime.client.scripts.checking import check_script
    from skillgen_runtime.client.scripts.sandbox import (
        SLEEP_FUNCTIONS,
        Event,
        FunctionCall,
        Raised,
        Sandbox,
        WorkerPool,
    )

__all__ = ["ScriptOptions", "resume_script", "run_script"]

MAX_CODE = 100_000
MAX_SLEEP_SECONDS = 60
_DECLINED = "The person did not confirm this call, so it was not sent. Do not try it again unless they ask."
_SPENT = "That confirmation is spent, too old, or for another script, so the script did not go on."
_MAY_HAVE_WRITTEN = "The script may have written before it paused. Check with a read before you run it again."
_SPENT_WRITES = "meta.writes ends at the question. If that was answered before, more writes may have followed."
_DIVERGED = "The script took another course when it was resumed, so the call that was asked about was not sent."


def run_script(dispatcher: Dispatcher, code: str, options: ScriptOptions) -> Flow[Result | Paused]:
    """Gives Paused only with `options.pause`."""
    run = yield from _new_run(dispatcher, code, options)
    return (yield from run.reporting(run.start()))


def resume_script(
    dispatcher: Dispatcher, token: str, answer: Any, code: str, options: ScriptOptions
) -> Flow[Result | Paused]:
    """Goes on with a paused script, given the same code and options. It makes no earlier call again."""
    run = yield from _new_run(dispatcher, code, options)
    return (yield from run.reporting(run.resume(str(token), Approval.of(answer))))


def _new_run(dispatcher: Dispatcher, code: str, options: ScriptOptions) -> Flow["ScriptRun"]:
    options = replace(
        options,
        user=optional_text(options.user),
        request_id=optional_text(options.request_id),
        read_only=options.read_only or dispatcher.host.read_only,
    )
    variant = yield from dispatcher.select(options.user, options.request_id)
    return ScriptRun(dispatcher, variant, code, options)


class NamesCache:
    """Naming the functions of a large set takes as long as several calls, so it is done once for each offer."""

    def __init__(self) -> None:
        self._names: dict[Hashable, ScriptNames] = {}

    def get(self, registry: Registry, offered: Collection[str] | None) -> ScriptNames:
        key = registry, len(registry), None if offered is None else frozenset(offered)
        if (names := self._names.get(key)) is None:
            names = self._names[key] = ScriptNames(registry, offered)
        return names

    def close(self) -> None:
        self._names.clear()


class ScriptRun:
    """One run. A Refusal ends it, whatever the script would catch."""

    def __init__(self, dispatcher: Dispatcher, variant: SkillsVariant, code: str, options: ScriptOptions) -> None:
        self._dispatcher, self._variant, self._code, self._options = dispatcher, variant, code, options
        self._state, self._language = dispatcher.host.state, variant.registry.language
        self._names = dispatcher.resource(NamesCache).get(variant.registry, options.offered)
        self._pool = dispatcher.resource(WorkerPool)
        self._sandbox = Sandbox(self._pool, {*self._names.skills, ALL_ITEMS})
        makes_id = options.by_model and options.request_id is None and not options.read_only
        request_id = secrets.token_hex(6) if makes_id else options.request_id
        self._report = Report(options.trace_id or new_trace_id(), request_id, is_id_made_up=makes_id)
        self._journal: Journal | None = None
        self._started, self._seed = time.time(), secrets.token_hex()
        self._approved: list[str] = []
        self._used: dict[str, float] = {}
        self._answers: list[Record] = []  # of the calls so far, if the script may pause
        self._trail = ""  # a digest of those calls
        self._asked: tuple[str, str] | None = None  # on resuming: the token, and the trail that the person approved
        self._released: Twin | None = None  # the write that the person has just said did not happen

    def reporting(self, flow: Flow[Result | Paused]) -> Flow[Result | Paused]:
        """Puts the writes in the result, however the flow ends."""
        try:
            with closing(self._sandbox):
                ending = yield from flow
        except (LimitReached, LoadError) as error:
            ending = failure("SCRIPT_FAILED", self._language, str(error))
        except (Refusal, StateError) as error:
            refusal = error if isinstance(error, Refusal) else state_is_down(error)
            ending = failure(refusal.code, self._language, refusal.hint)
        except BaseException:
            self._tell_of_interruption()
            raise
        return ending if isinstance(ending, Paused) else self._complete(ending)

    def start(self) -> Flow[Result | Paused]:
        try:
            code = yield from blocking(self._check)
        except Refusal as refusal:
            facts = {"user": self._options.user, "request_id": self._options.request_id}
            facts["trace_id"] = self._report.trace_id
            return (yield from self._dispatcher.refuse(self._variant, "script", refusal, facts))
        if self._report.request_id is not None and not self._options.read_only:
            origin = "model-script" if self._options.by_model else "script"
            journal = self._journal = Journal(f"{origin}/{self._report.request_id}", self._scope)
            if not self._report.is_id_made_up:
                yield from blocking(lambda: journal.open(self._state))
            self._started, self._seed = journal.started, journal.seed
            if journal.is_rerun:
                self._report.note(_rerun_note(journal.started))
        return (yield from self._execute(code))

    def resume(self, token: str, approval: Approval) -> Flow[Result | Paused]:
        self._report.note(_MAY_HAVE_WRITTEN)  # until the stored report takes this one's place
        stored = yield from blocking(lambda: pausing.take(self._state, token, self._owner))
        if stored is None:
            if report := (yield from blocking(lambda: pausing.report_of(self._state, token, self._owner))):
                self._report = replace(Report(**report), notes=[_SPENT_WRITES])
            raise Refusal("CONFIRMATION_REQUIRED", _SPENT)
        self._report = Report(**stored["report"])
        self._journal = stored["journal"] and Journal(**stored["journal"])
        self._started, self._seed, self._used = stored["started"], stored["seed"], stored["used"]
        self._answers, self._approved = stored["answers"], stored["approved"]
        self._asked = token, stored["trail"]
        self._take(approval, stored["skill"], Twin(*stored["twin"]) if stored.get("twin") else None)
        code = yield from blocking(lambda: respell(self._source))
        return (yield from self._execute(code))

    def _check(self) -> str:
        """Returns the script as the sandbox is to run it."""
        if not isinstance(self._code, str) or not self._code.strip():
            raise Refusal("INVALID_SCRIPT", "A script is Python code, given as text.")
        if len(self._code) > MAX_CODE:
            raise Refusal("INVALID_SCRIPT", f"A script may have {MAX_CODE:,} characters.")
        return check_script(self._source, self._names, self._pool.checkout, read_only=self._options.read_only)

    @property
    def _source(self) -> str:
        """A script that is indented as a whole is moved to the margin. Any other keeps the spaces in its texts."""
        code = self._code.removeprefix("\ufeff")
        return textwrap.dedent(code) if code.lstrip("\r\n").startswith((" ", "\t")) else code

    def _execute(self, code: str) -> Flow[Result | Paused]:
        calls = SkillCalls(self._dispatcher, self._variant, self._options, self._report, self._journal, self._used)
        failures: dict[str, Record] = {}
        earlier = self._answers[::-1]
        event = yield from blocking(lambda: self._sandbox.start(code, self._started, self._seed))
        while isinstance(event, FunctionCall):
            if self._options.pause or self._asked:
                self._trail = digest(self._trail, *event)
            try:
                answer = earlier.pop() if earlier else (yield from self._answer(calls, event))
            except Unanswered as question:
                return (yield from self._pause(question))
            if failed := answer.get("failure"):
                message = f"{failed['error_code']}: {failed['hint'] or failed['user_message']}"
                failures[message] = failed
                event = yield from blocking(partial(self._sandbox.answer, error=message))
            else:
                event = yield from blocking(partial(self._return, answer["json"]))
        if self._asked:
            raise Refusal("SCRIPT_FAILED", _DIVERGED)
        if isinstance(event, Raised):
            return self._uncaught(event, failures.get(event.message))
        if self._journal and self._report.is_id_made_up and not self._report.unknown_write:
            with suppress(StateError):  # nobody learns the id of a script that succeeds
                yield from blocking(partial(self._journal.discard, self._state))
        return success(event.value, self._language, reads=not self._report.writes)

    def _return(self, text: str) -> Event:
        return self._sandbox.answer(jsonio.loads(text))

    def _answer(self, calls: SkillCalls, call: FunctionCall) -> Flow[Record]:
        asked, self._asked = self._asked, None
        if asked and digest(asked[0], self._trail) != asked[1]:
            raise Refusal("SCRIPT_FAILED", _DIVERGED)
        if call.name in SLEEP_FUNCTIONS:
            answer = yield from self._sleep(call.positional[0])
        else:
            answer = yield from self._call(calls, call, was_approved=asked is not None)
        if self._options.pause:
            self._answers.append(answer)
        return answer

    def _sleep(self, seconds: float) -> Flow[Record]:
        self._used["sleep"] = self._used.get("sleep", 0) + seconds
        if self._used["sleep"] > MAX_SLEEP_SECONDS:
            raise LimitReached(f"A script may sleep for {MAX_SLEEP_SECONDS} seconds in all.")
        yield Sleep(seconds)
        return {"json": "null"}

    def _call(self, calls: SkillCalls, call: FunctionCall, *, was_approved: bool) -> Flow[Record]:
        try:
            skill, arguments = yield from blocking(lambda: self._resolve(call))
        except Refusal as refusal:
            return (yield from calls.refuse(call.name, refusal))
        options = self._options
        confirmed = was_approved or options.confirmed is True or skill in (*options.approved, *self._approved)
        while True:
            try:
                return (
                    yield from self._send(
                        calls, skill, arguments, every_row=call.name == ALL_ITEMS, confirmed=confirmed
                    )
                )
            except Unanswered as question:
                if options.pause:
                    raise
                if options.confirm is None:
                    raise Refusal("CONFIRMATION_REQUIRED", _unconfirmed(skill)) from None
                self._take((yield from _ask(options.confirm, question)), skill, question.twin)
                confirmed = True

    def _send(
        self, calls: SkillCalls, skill: str, arguments: Record, *, every_row: bool, confirmed: bool
    ) -> Flow[Record]:
        """Raises Unanswered."""
        released, self._released = self._released, None
        answer = yield from calls.call(skill, arguments, every_row=every_row, confirmed=confirmed, released=released)
        if answer.get("failure", {}).get("error_code") == "CONFIRMATION_REQUIRED" and not confirmed:
            raise Unanswered(skill, arguments)
        return answer

    def _resolve(self, call: FunctionCall) -> tuple[str, Record]:
        """Finds the skill and the arguments that a call stands for."""
        function, positional = call.name, call.positional
        if function == ALL_ITEMS and positional:
            function, positional = str(positional[0]), positional[1:]
        if function not in self._names.skills:
            suggestion = nearest(function[:80], self._names.skills)
            raise Refusal("UNKNOWN_SKILL", f"all_items takes a skill first, as in all_items(list_things).{suggestion}")
        if positional:
            raise Refusal("INVALID_ARGUMENTS", f"{function} takes only keyword arguments.")
        skill = self._names.skills[function]
        return skill, self._names.arguments(skill, call.keywords)

    def _take(self, approval: Approval, skill: str, twin: Twin | None) -> None:
        if not approval.approved:
            hint = f"The script stopped at {skill}. {approval.reason or _DECLINED}"
            if twin:
                self._report.resend_advice = ""
                raise Refusal("OUTCOME_UNKNOWN", f"{hint} {resending.STILL_HELD}")
            raise Refusal("CONFIRMATION_REQUIRED", hint)
        self._released = twin
        if approval.always and not twin:
            self._approved.append(skill)

    def _pause(self, question: Unanswered) -> Flow[Paused]:
        pauses = self._used.get("pauses", 0)
        if pauses == self._options.max_pauses:
            hint = f"The script stopped at {question.skill}, since one run may ask only {pauses} questions."
            raise Refusal("CONFIRMATION_REQUIRED", f"{hint} To go on, run it again under its request_id.")
        self._used["pauses"] = pauses + 1
        token = pausing.new_token()
        stored = {
            "skill": question.skill,
            "twin": question.twin and list(question.twin),
            "trail": digest(token, self._trail),
            "answers": self._answers,
            "approved": self._approved,
            "started": self._started,
            "seed": self._seed,
            "used": self._used,
            "report": asdict(self._report),
            "journal": self._journal and asdict(self._journal),
        }
        yield from blocking(lambda: pausing.store(self._state, token, self._owner, stored))
        unconfirmed = failure("CONFIRMATION_REQUIRED", self._language, _unconfirmed(question.skill))
        return Paused(question.skill, question.arguments, token, self._complete(unconfirmed), question.twin)

    def _uncaught(self, raised: Raised, failed: Record | None) -> Result:
        if failed is None:
            return failure("SCRIPT_FAILED", self._language, raised.hint)
        result = Result.model_validate(failed)
        result.hint, result.meta.repeated = f"Line {raised.line}: {result.hint or result.user_message}", False
        return result

    def _complete(self, result: Result) -> Result:
        return self._report.complete(result, self._sandbox.printed.text, self._language)

    def _tell_of_interruption(self) -> None:
        """A cancelled run returns nothing, so its writes go to the log and to the host's function."""
        result = self._complete(failure("SCRIPT_FAILED", self._language, "The script was interrupted."))
        if writes := [[write["skill"], write["status"]] for write in result.meta.writes]:
            message = "A script was interrupted after these writes, under the trace id %s and the request id %r: %s"
            logging.getLogger("skillgen").warning(message, result.meta.trace_id, result.meta.request_id, writes)
        if self._options.on_interrupt:
            self._options.on_interrupt(result)

    @property
    def _scope(self) -> str:
        packages = self._variant.registry.settings_by_package()
        return digest(self._options.user, {name: deployment_of(settings) for name, settings in packages.items()})

    @property
    def _owner(self) -> str:
        return digest(self._scope, str(self._code), self._options.read_only)


def _ask(confirm: Callable[..., Any], question: Unanswered) -> Flow[Approval]:
    twins = [question.twin] if question.twin else []
    yield (asking := Invoke(lambda _: confirm(question.skill, deepcopy(question.arguments), *twins), None))
    if asking.error:  # its text may hold a secret
        reason = f"The host's confirm function raised {type(asking.error).__name__}, so the call was not sent."
        return Approval(approved=False, reason=reason)
    return Approval.of(asking.value)


def _rerun_note(started: float) -> str:
    return (
        f"This request_id first ran at {time.strftime('%Y-%m-%d %H:%M', time.gmtime(started))} UTC. "
        "The clock, and reads that came before a write then, gave their old answers. A new id gives fresh ones."
    )


def _unconfirmed(skill: str) -> str:
    return f"The script stopped at {skill}, which is destructive and was not sent. Only the host can confirm it."
