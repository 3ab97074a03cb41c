"""One user's conversation: its turns, and the guards on its calls."""

import re
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, Unpack

from skillgen_runtime.agents.conversation.arguments import ArgumentCheck, check_arguments
from skillgen_runtime.agents.conversation.fact_check import Contradiction, FactChecker
from skillgen_runtime.agents.conversation.memory import recall
from skillgen_runtime.agents.conversation.record import ConversationState, PastCall, PendingQuestion, restore
from skillgen_runtime.agents.conversation.statuses import statuses_of
from skillgen_runtime.agents.conversation.turns import MORE, NO, YES, Turn, TurnPlan, write_reply
from skillgen_runtime.agents.conversation.values import KnownValues
from skillgen_runtime.client.dispatcher import Arguments
from skillgen_runtime.client.registry import Registry
from skillgen_runtime.client.skills import CallOptions, Skills
from skillgen_runtime.client.tools.toolbox import Confirm
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.contract import Result, failure
from skillgen_runtime.contract.view.fields import WHOLE
from skillgen_runtime.contract.view.model_view import redact_arguments
from skillgen_runtime.language import Language
from skillgen_runtime.language.terms import stem, words
from skillgen_runtime.llm.providers import ModelError
from skillgen_runtime.routing.matches import Route
from skillgen_runtime.routing.messages import message_for, reply_language
from skillgen_runtime.routing.picking.missing import needs
from skillgen_runtime.schema import plain
from skillgen_runtime.state.backend import StateError
from skillgen_runtime.tracing.spans import new_trace_id

_MAX_KEPT, _MAX_MESSAGE, _MAX_ROUNDS = 100, 4000, 3
_VAGUE = re.compile(
    r"(?i)help|problem|issue|trouble|question|wrong|some\w*|thing|stuff|there|not|work\w*|sure|[问题帮忙助有个事点了不对出情况需要]+"
)
_REPEATED = "The same call ended in {}, so it was not made again. Change it, or tell the user."
_CORRECTABLE = ("CONFIRMATION_REQUIRED", "INVENTED_ID", "MISSING_ARGUMENT")  # the next words or call may mend these


class Conversation:
    """One user's conversation, for any agent loop. It serves one turn at a time.

    `profile` holds what is known of the user, by argument name. `budget` is the working memory's, in characters.
    `saved` is what `save` returned, or ValueError is raised.
    """

    def __init__(
        self,
        skills: Skills,
        *,
        user: str | None = None,
        profile: Mapping[str, Any] | None = None,
        budget: int = 2000,
        max_calls: int = 8,
        saved: str | None = None,
    ) -> None:
        stem("a")  # a missing extra shows now, and not at some reply after a write
        self._skills, self._user, self._profile = skills, user, dict(profile or {})
        self._dispatcher = skills.dispatcher
        self._variant = self._dispatcher.variant_for(user)
        self._budget, self._max_calls = budget, max_calls
        self._state = restore(saved) if saved is not None else ConversationState()
        self._proposed: dict[str, Any] | None = None  # what the last call would be, with the values that it proposed
        self._request = ""  # what was last routed

    @property
    def trace_id(self) -> str | None:
        """The trace id of this turn's route and calls, for `Skills.feedback`."""
        return self._state.trace_id

    def save(self) -> str:
        """The conversation as JSON, which holds the user's words and the results as a model saw them."""
        return jsonio.dumps(self._state.model_dump())

    def hear(self, text: str) -> None:
        """Begin a turn with the user's words."""
        state = self._state
        state.turn, state.tries, state.trace_id = state.turn + 1, 0, new_trace_id()
        self._variant = self._dispatcher.variant_for(self._user)
        state.said = [*state.said, text[:_MAX_MESSAGE].encode(errors="replace").decode()][-_MAX_KEPT:]

    def route(self) -> Route:
        """Route the user's last words. After a question they are its answer, unless they ask for something else."""
        state, text = self._state, self._latest
        pending = state.pending if state.pending and not self._changes_topic(state.pending) else None
        text = self._request = f"{pending.request}\n{text}"[-2000:] if pending else text
        route = self._skills.route(text, user=self._user, trace_id=state.trace_id)
        unsure = message_for("unsure", self._language, text)
        if route.status == "refused" and all(map(_VAGUE.fullmatch, words(text))):
            route.user_message = unsure
        vague = route.status == "ambiguous" or route.user_message == unsure
        rounds = pending.rounds + 1 if pending else 1
        state.pending = None
        if vague and rounds > _MAX_ROUNDS:
            route.status, route.match, route.user_message = "refused", None, message_for("unfit", self._language, text)
        elif vague or route.status == "incomplete":
            state.pending = PendingQuestion(kind="vague" if vague else "value", request=text, rounds=rounds)
            state.pending.skill = "" if vague or not route.match else route.match.name
        return route

    def call(self, name: str, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Result:
        """`Skills.call`, behind this conversation's guards. The result is the view for a model."""
        return self._dispatcher.transport.drive(self._flow(name, arguments, options))

    async def acall(self, name: str, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Result:
        return await self._dispatcher.transport.adrive(self._flow(name, arguments, options))

    def memory(self, skill: str | None = None) -> str:
        """A line for each earlier call, for a prompt. What this `skill` or the user's last words need is first."""
        wanted = self._registry.spec(skill).input_schema["properties"] if skill and skill in self._registry else ()
        return recall(self._state.made, wanted, self._latest, self._budget)

    def check(self, reply: str) -> list[Contradiction]:
        """What the agent's reply says against the results. It reads English and Chinese."""

        def about(name: str) -> str:
            return self._registry.spec(name).description if name in self._registry else ""

        statuses = cache(partial(statuses_of, self._registry))
        return FactChecker(self._state.made, self._state.said, self._profile, about, statuses).check(reply[:20_000])

    def turn(self, text: str, *, confirm: Confirm | None = None) -> Turn:
        """A whole turn by the skills' language model: route, fill, call, answer and check. Raises ModelError.

        `confirm` gets a destructive skill's name and arguments, and returns True if the person agrees.
        """
        if (model := self._dispatcher.models.llm) is None:
            raise ModelError("A whole turn needs a language model. Give llm to load.")
        self.hear(text)
        plan = self._plan(text)
        if isinstance(plan, Turn):
            return plan
        self._state.pending, results = None, []
        for position, arguments in enumerate(plan.calls):
            result = self._call_confirmed(plan.skill, arguments, confirm)
            results.append(result)
            lacks_value = result.error_code in ("MISSING_ARGUMENT", "INVENTED_ID")
            if lacks_value and not any(one.status == "success" for one in results):
                pending = self._state.pending = PendingQuestion(kind="value", request=plan.request, skill=plan.skill)
                if self._proposed:
                    pending.kind, pending.calls = "proposal", [self._proposed, *plan.calls[position + 1 :]]
                return Turn(reply=result.user_message, skill=plan.skill, results=results)
        if all(result.error_code == "CONFIRMATION_REQUIRED" for result in results):
            return Turn(reply=message_for("dropped", self._language, text), skill=plan.skill, results=results)
        tracer, memory = self._dispatcher.host.tracer, self.memory(plan.skill)
        return write_reply(model, plan, results, memory, self.check, self._registry.secrets(), tracer, self.trace_id)

    def _plan(self, text: str) -> TurnPlan | Turn:
        """The calls that the user's words ask for, or the whole turn if there are none to make."""
        state, pending, opening = self._state, self._state.pending, text[:200]
        if pending and NO.fullmatch(opening):
            state.pending = None
            return Turn(reply=message_for("dropped", self._language, text))
        if pending and pending.kind == "proposal" and YES.fullmatch(opening):
            return TurnPlan(pending.request, pending.skill, pending.calls)
        last = state.made[-1] if state.made and not pending else None
        if last and last.effect == "read" and last.next_page and MORE.fullmatch(opening):
            return TurnPlan(text, last.skill, [last.next_page])
        route = self.route()
        if not route.match or route.status == "ambiguous":
            return Turn(reply=route.user_message or "")
        validator = self._registry.spec(route.match.name).validator
        lacking = [need for one in route.calls for need in needs(one, validator) or ()]
        # Without an optional value that the user gave and the model garbled, a write would do something else.
        if {*route.missing} - {name for need in lacking for names in need for name in names}:
            return Turn(reply=route.user_message or "", skill=route.match.name)
        return TurnPlan(self._request, route.match.name, route.calls)

    def _call_confirmed(self, skill: str, arguments: dict[str, Any], confirm: Confirm | None) -> Result:
        result = self.call(skill, arguments)
        if result.error_code != "CONFIRMATION_REQUIRED" or not confirm:
            return result
        if confirm(skill, arguments) is not True:
            return result.model_copy(update={"user_message": message_for("dropped", self._language, "")})
        self._state.tries -= 1
        return self.call(skill, arguments, confirmed=True)

    @property
    def _registry(self) -> Registry:
        return self._variant.registry

    @property
    def _latest(self) -> str:
        return next(reversed(self._state.said), "")

    @property
    def _language(self) -> Language:
        return reply_language(self._registry.language, " ".join(reversed(self._state.said[-3:])))

    def _changes_topic(self, pending: PendingQuestion) -> bool:
        """Whether the user asks for another skill. A bare value would match one by chance, so only words count."""
        if pending.kind == "vague" or len(words(re.sub(r"\S*[\d@]\S*", "", self._latest, flags=re.ASCII))) < 2:
            return False
        return self._variant.finder.router.verdict(self._latest).picked not in (None, pending.skill)

    def _flow(self, name: str, arguments: Arguments, options: CallOptions) -> Flow[Result]:
        state, self._proposed = self._state, None
        strict = self._dispatcher.host.offers.modes(str(name)) == {True}
        options = {"user": self._user, "trace_id": state.trace_id, "strict": strict, **options}
        state.tries += 1
        if state.tries > self._max_calls:
            hint = f"This turn has made its {self._max_calls} calls. Answer the user with what you have."
            result = failure("STEP_LIMIT", self._language, hint, trace_id=options.get("trace_id"))
            self._variant.trace_refusal(str(name), result, options.get("user"))
            return result
        try:
            spec = yield from blocking(lambda: self._registry.spec(str(name)))
            given = plain({} if arguments is None else arguments)
            jsonio.dumps(given).encode()
        except (TypeError, ValueError):  # the call path says what is wrong
            return (yield from self._dispatcher.call(name, arguments, **options)).for_model()
        values = KnownValues(state.said, state.made, self._profile)
        checked = check_arguments(spec, given, values, self._language) if isinstance(given, dict) else ArgumentCheck()
        refused, notes, self._proposed = checked
        call_digest = digest(name, given)
        if earlier := None if refused else (yield from blocking(lambda: self._failed_before(call_digest))):
            code = "OUTCOME_UNKNOWN" if earlier.write_id else "REPEATED_FAILURE"
            refused = failure(code, self._language, _REPEATED.format(earlier.error_code), write_id=earlier.write_id)
            refused.user_message = earlier.user_message
        if refused:
            refused.meta.trace_id = options.get("trace_id")
            self._variant.trace_refusal(name, refused, options.get("user"))
        result = refused or (yield from self._dispatcher.call(name, given, by_model=True, **options))
        result.meta.warnings += notes
        shown = result.for_model([WHOLE])  # a turn's model has no way to ask for other fields
        made = PastCall(
            turn=state.turn,
            skill=name,
            effect=spec.effect,
            arguments=redact_arguments(given, spec.policy, self._registry.secrets()),
            digest=call_digest,
            error_code=earlier.error_code if earlier else shown.error_code,
            data=shown.data,
            next_page=shown.meta.next_page,
            headers=shown.meta.headers,
            accepted=shown.meta.http_status == 202 and not shown.error_code,
            write_id=shown.meta.write_id,
            user_message=shown.user_message,
            done=self._writes_in(result) if getattr(spec.handler, "resumes", False) else [],
        )
        state.made = [*state.made, made][-_MAX_KEPT:]
        return shown

    def _writes_in(self, result: Result) -> list[str]:
        steps = result.data.get("steps", ()) if result.error_code and isinstance(result.data, dict) else ()
        names = dict.fromkeys(step["skill"] for step in steps if step["status"] == "success")
        return [name for name in names if name in self._registry and self._registry.spec(name).effect != "read"]

    def _failed_before(self, call_digest: str) -> PastCall | None:
        """The same call's earlier failure, if it stands.

        A new turn or a successful write may have changed things. An unknown outcome stands until it is settled.
        """
        for one in reversed(self._state.made):
            if one.digest == call_digest and one.write_id:
                try:
                    return one if any(write.id == one.write_id for write in self._skills.unsettled()) else None
                except StateError:
                    return one
        for one in reversed(self._state.made):
            if one.turn != self._state.turn or (one.succeeded and (one.effect != "read" or one.digest == call_digest)):
                break
            if one.digest == call_digest and one.error_code not in _CORRECTABLE:
                return one
        return None
