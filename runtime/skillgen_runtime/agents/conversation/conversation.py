"""`Conversation`."""

import re
from collections.abc import Mapping
from functools import cache, partial
from typing import Any, Unpack

from skillgen_runtime.agents.conversation.fact_check import Contradiction, FactChecker
from skillgen_runtime.agents.conversation.memory import recall
from skillgen_runtime.agents.conversation.record import FORMAT, Made, Pending, Saved
from skillgen_runtime.agents.conversation.statuses import statuses_of
from skillgen_runtime.agents.conversation.turns import Turn, take_turn
from skillgen_runtime.agents.conversation.values import Values, harmless
from skillgen_runtime.client.dispatcher import Arguments
from skillgen_runtime.client.skills import CallOptions, Skills
from skillgen_runtime.client.tools.toolbox import Confirm
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow, blocking
from skillgen_runtime.contract.outcomes import failure
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.spec import SkillSpec
from skillgen_runtime.contract.view.model_view import for_records
from skillgen_runtime.language.languages import Language
from skillgen_runtime.language.terms import stem, words
from skillgen_runtime.routing.matches import Route
from skillgen_runtime.routing.messages import say, spoken
from skillgen_runtime.routing.picking.missing import Need, needs, question
from skillgen_runtime.schema.validator import plain
from skillgen_runtime.state.store import StateError
from skillgen_runtime.tracing.tracer import new_trace_id

_MAX_KEPT, _MAX_SAID, _MAX_ROUNDS = 100, 4000, 3
_VAGUE = re.compile(
    r"(?i)help|problem|issue|trouble|question|wrong|some\w*|thing|stuff|there|not|work\w*|sure|[问题帮忙助有个事点了不对出情况需要]+"
)
_PASSING = ("CONFIRMATION_REQUIRED", "INVENTED_ID", "MISSING_ARGUMENT")  # the next words or call may mend these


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
        self._state = _restored(saved) if saved is not None else Saved()
        self._proposed: dict[str, Any] | None = None  # what the last call would be, with the values that it proposed
        self._request = ""  # what was last routed

    @property
    def trace_id(self) -> str | None:
        """Of this turn's route and calls, for `Skills.feedback`."""
        return self._state.trace_id

    def save(self) -> str:
        """JSON, which holds the user's words and the results as a model saw them."""
        return jsonio.dumps(self._state.model_dump())

    def hear(self, text: str) -> None:
        """Begin a turn with the user's words."""
        state = self._state
        state.turn, state.tries, state.trace_id = state.turn + 1, 0, new_trace_id()
        self._variant = self._dispatcher.variant_for(self._user)
        state.said = [*state.said, text[:_MAX_SAID].encode(errors="replace").decode()][-_MAX_KEPT:]

    def route(self) -> Route:
        """Route the user's last words. After a question they are its answer, unless they ask for something else."""
        state, text = self._state, self._latest
        pending = state.pending if state.pending and not self._changes_topic(state.pending) else None
        text = self._request = f"{pending.request}\n{text}"[-2000:] if pending else text
        route = self._skills.route(text, user=self._user, trace_id=state.trace_id)
        unsure = say("unsure", self._language, text)
        if route.status == "refused" and all(map(_VAGUE.fullmatch, words(text))):
            route.user_message = unsure
        vague, rounds = (
            route.status == "ambiguous" or route.user_message == unsure,
            pending.rounds + 1 if pending else 1,
        )
        state.pending = None
        if vague and rounds > _MAX_ROUNDS:
            return route.model_copy(
                update={"status": "refused", "match": None, "user_message": say("unfit", self._language, text)}
            )
        if vague or route.status == "incomplete":
            skill = "" if vague or not route.match else route.match.name
            state.pending = Pending(kind="vague" if vague else "value", request=text, rounds=rounds, skill=skill)
        return route

    def call(self, name: str, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Result:
        """`Skills.call`, behind this conversation's guards. The result is the view for a model."""
        return self._dispatcher.transport.drive(self._flow(name, arguments, options))

    async def acall(self, name: str, arguments: Arguments = None, **options: Unpack[CallOptions]) -> Result:
        return await self._dispatcher.transport.adrive(self._flow(name, arguments, options))

    def memory(self, skill: str | None = None) -> str:
        """A line for each earlier call, for a prompt. What this `skill` or the user's last words need is first."""
        wanted = (
            self._variant.registry.spec(skill).input_schema["properties"]
            if skill and skill in self._variant.registry
            else ()
        )
        return recall(self._state.made, wanted, self._latest, self._budget)

    def check(self, reply: str) -> list[Contradiction]:
        """What the agent's reply says against the results. It reads English and Chinese."""

        def about(name: str) -> str:
            return self._variant.registry.spec(name).description if name in self._variant.registry else ""

        statuses = cache(partial(statuses_of, self._variant.registry))
        return FactChecker(self._state.made, self._state.said, self._profile, about, statuses).check(reply[:20_000])

    def turn(self, text: str, *, confirm: Confirm | None = None) -> Turn:
        """A whole turn by the skills' language model: route, fill, call, answer and check. Raises ModelError.

        `confirm` gets a destructive skill's name and arguments, and returns True if the person agrees.
        """
        return take_turn(self, text, confirm)

    @property
    def _latest(self) -> str:
        return next(reversed(self._state.said), "")

    @property
    def _language(self) -> Language:
        return spoken(self._variant.registry.language, " ".join(reversed(self._state.said[-3:])))

    def _changes_topic(self, pending: Pending) -> bool:
        """A bare value would find some skill by itself, so only words can."""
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
            spec = (yield from blocking(lambda: self._variant.registry.find(str(name)))).spec
            given = plain({} if arguments is None else arguments)
            jsonio.dumps(given).encode()
        except (TypeError, ValueError):  # the call path says what is wrong
            return (yield from self._dispatcher.call(name, arguments, **options)).for_model()
        refused, notes = self._guard(spec, given) if isinstance(given, dict) else (None, [])
        this = digest(name, given)
        if earlier := None if refused else (yield from blocking(lambda: self._failed_before(this))):
            hint = (
                f"The same call ended in {earlier.error_code}, so it was not made again. Change it, or tell the user."
            )
            code = "OUTCOME_UNKNOWN" if earlier.write_id else "REPEATED_FAILURE"
            refused = failure(code, self._language, hint, write_id=earlier.write_id)
            refused.user_message = earlier.user_message
        if refused:
            refused.meta.trace_id = options.get("trace_id")
            self._variant.trace_refusal(name, refused, options.get("user"))
        result = refused or (yield from self._dispatcher.call(name, given, by_model=True, **options))
        result.meta.warnings += notes
        shown = result.for_model()
        made = Made(
            turn=state.turn,
            skill=name,
            effect=spec.effect,
            arguments=for_records(given, spec.policy, self._variant.registry.secrets()),
            digest=this,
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
        return [
            name
            for name in names
            if name in self._variant.registry and self._variant.registry.spec(name).effect != "read"
        ]

    def _guard(self, spec: SkillSpec, given: dict[str, Any]) -> tuple[Result | None, list[str]]:
        """Fills in `given` where it may. Returns a refusal, or else notes on what it filled in."""
        values = Values(self._state.said, self._state.made, self._profile)
        if invented := values.invented(spec, given):
            hint = f"The value of {invented[0]} appears nowhere in this conversation. Look it up, or ask the user."
            return self._asking("INVENTED_ID", hint, spec, ((invented[0],),)), []
        proposed: dict[str, Any] = {}
        notes, lacking = [], []
        stated = {key: value for key, value in given.items() if value is not None}
        for need in needs(stated, spec.validator) or ():
            if found := _mending([[name for name in names if name not in stated] for names in need], spec, values):
                for name, (value, source) in found.items():
                    applies = spec.effect == "read" or not source
                    (given if applies else proposed)[name] = value
                    said = f"{name} {'was filled in as' if applies else 'may be'} {jsonio.dumps(value)[:100]}"
                    notes.append(f"{said}, from {source or 'its schema'}.")
            else:
                lacking.append(need)
        if lacking:
            key = min(lacking, key=lambda need: not any(re.search("(?i)id$|number$", name) for name in need[0]))
            wanted = "; ".join(" or ".join(" and ".join(names) for names in need) for need in lacking)
            return self._asking(
                "MISSING_ARGUMENT", " ".join((f"Still needed: {wanted}. Ask the user.", *notes)), spec, key
            ), []
        if proposed:
            hint = " ".join((*notes, "Nothing was sent. Check that with the user, and call again with it."))
            result, self._proposed = failure("MISSING_ARGUMENT", self._language, hint), given | proposed
            result.user_message = say("proposal", self._language, "").format(
                ", ".join(str(one)[:100] for one in proposed.values())
            )
            return result, []
        return None, notes

    def _asking(self, code: str, hint: str, spec: SkillSpec, need: Need) -> Result:
        result = failure(code, self._language, hint)
        result.user_message = question([need], spec.input_schema, self._language)
        return result

    def _failed_before(self, this: str) -> Made | None:
        """A new turn or a successful write may have changed things. An unknown outcome stands until it is settled."""
        for one in reversed(self._state.made):
            if one.digest == this and one.write_id:
                try:
                    return one if any(write.id == one.write_id for write in self._skills.unsettled()) else None
                except StateError:
                    return one
        for one in reversed(self._state.made):
            if one.turn != self._state.turn or (one.succeeded and (one.effect != "read" or one.digest == this)):
                break
            if one.digest == this and one.error_code not in _PASSING:
                return one
        return None


def _mending(options: list[list[str]], spec: SkillSpec, values: Values) -> dict[str, tuple[Any, str]] | None:
    """The first of a need's alternatives that has exactly one value for each of its arguments."""
    for names in options:
        found = {
            name: [(value, "") for value in harmless(spec, name)] or list(values.fitting(spec, name).values())
            for name in names
        }
        if found and all(len(fitting) == 1 for fitting in found.values()):
            return {name: fitting[0] for name, fitting in found.items()}
    return None


def _restored(saved: str) -> Saved:
    try:
        content = jsonio.loads_strict(saved)
        if content["format"] > FORMAT:
            raise Refusal(
                "", f"The conversation has format {content['format']}, from a newer skillgen. Upgrade to open it."
            )
        return Saved.model_validate(content)
    except Refusal as newer:
        raise ValueError(newer.hint) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError("This is not a saved conversation, or it is damaged.") from None
