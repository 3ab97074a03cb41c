"""The overrides that apply to a finished skill: messages, examples and the package's own sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from skillgen.plan.examples import with_user_messages
from skillgen.plan.model import Plan, SkillPlan
from skillgen.plan.override_errors import override_place
from skillgen.plan.wording.descriptions import max_characters, shorter_summaries, user_sentence
from skillgen.plan.wording.phrases import say
from skillgen.project.overrides import ExampleOverride, Overrides
from skillgen.support.diagnostics import Diagnostics
from skillgen.support.prose import clip, join, one_line
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract import OUTCOMES, Example, success
from skillgen_runtime.language import Language, nearest
from skillgen_runtime.language.words import split
from skillgen_runtime.schema import DEFS, Definitions, Validator
from skillgen_runtime.schema.samples import Sampler

_COMMON_CODES = ("success", "accepted", *OUTCOMES)


def apply_overrides(plan: Plan, overrides: Overrides, report: Diagnostics) -> Plan:
    """Applies `overrides`, whose entries go by the skills' names. It comes after the drafts, so it outranks them."""
    applier = _OverrideApplier(plan, overrides, report)
    applier.check_keys(overrides.user_messages, overrides.arguments, plan.skills)
    return replace(plan, skills=[applier.edit(skill) for skill in plan.skills])


class _OverrideApplier:
    def __init__(self, plan: Plan, overrides: Overrides, report: Diagnostics) -> None:
        self._plan, self._overrides, self._report = plan, overrides, report
        self._inputs, self._replies = Definitions(plan.inputs), Sampler(Definitions(plan.outputs))
        parts = ((overrides.use_when, "use when"), (overrides.not_for, "not for"))
        self._added = join([user_sentence(text, kind, plan.language) or "" for text, kind in parts if text])

    def edit(self, skill: SkillPlan) -> SkillPlan:
        own, at = self._overrides.of(skill.name), ("skills", skill.id)
        self.check_keys(own.user_messages, own.arguments, [skill], *at)
        if skill.given.written_for and skill.given.written_for[1] != skill.basis:
            message = "The operation's text has changed since this was written. It is still used."
            remedy = "Reword it or, if it holds, set its `reviewed` key to today's date."
            self._report.warn("stale-override", override_place(*at), message, remedy)
        skill = replace(skill, examples=[*self._examples(skill), *skill.examples])
        messages = {code: one_line(text) for code, text in (self._overrides.user_messages | own.user_messages).items()}
        skill = _with_messages(skill, {code: messages[code] for code in sorted(messages.keys() & _codes(skill))})
        return _with_sentences(skill, self._added, self._plan.language) if self._added else skill

    def check_keys(
        self, messages: Mapping[str, object], arguments: Mapping[str, object], skills: Sequence[SkillPlan], *at: str
    ) -> None:
        codes = {code for skill in skills for code in _codes(skill)}
        names = {name for skill in skills for name in (*skill.given.arguments, *skill.request.arguments)}
        hidden = {field["name"] for skill in skills for field in skill.policy.credentials}
        names |= {key for key in arguments if split(key) in map(split, hidden)}
        for key, what, given, known in (
            ("user_messages", "error code", messages, codes),
            ("arguments", "argument", arguments, names),
        ):
            for unknown in sorted(given.keys() - known):
                message = f"There is no such {what}.{nearest(unknown, known)}"
                self._report.warn("unused-override", override_place(*at, key, unknown), message, "Rename or remove it.")

    def _examples(self, skill: SkillPlan) -> Iterator[Example]:
        for number, example in enumerate(self._overrides.of(skill.name).examples):
            renamed = skill.given.renamed_arguments
            arguments = {
                name if name in skill.request.arguments else renamed.get(name, name): value
                for name, value in example.arguments.items()
            }
            place = override_place("skills", skill.id, "examples", number)
            try:
                Validator(self._inputs.attach(skill.request.schema)).admit(arguments)
            except Refusal as refusal:
                self._report.warn("stale-override", place, refusal.hint, "The example is left out until it is mended.")
                continue
            data, reads = self._data(skill, example, place), skill.effect == "read"
            result = success(data, self._plan.language, reads=reads, http_status=skill.reply.status)
            title = one_line(example.title or say("standard", self._plan.language))
            yield Example(title=title, arguments=arguments, result=result, http_status=skill.reply.status)

    def _data(self, skill: SkillPlan, example: ExampleOverride, place: str) -> object:
        data, reply = example.data, skill.reply
        if data is None:
            return skill.examples[0].result.data
        if schema := next(filter(None, reply.schemas.values()), None):
            fits = self._replies.fits({"$ref": DEFS + schema}, data)
        else:
            kind = {"TextReply": str, "AnyReply": dict | list}.get(reply.output, ())
            fits = reply.status < 300 and isinstance(data, kind)
        if not fits:
            message = "The data is not a reply that the document allows, so the generated one is shown."
            self._report.warn("stale-override", f"{place}/data", message, "Mend or remove it.")
        return data if fits else skill.examples[0].result.data


def _codes(skill: SkillPlan) -> set[str]:
    return {*_COMMON_CODES, *(error.code for error in skill.errors.values())}


def _with_messages(skill: SkillPlan, messages: Mapping[str, str]) -> SkillPlan:
    """Sets the user's messages and drops the derived or drafted ones, so that each code has one."""
    errors = {
        status: replace(error, user_message=None) if error.code in messages else error
        for status, error in skill.errors.items()
    }
    return replace(skill, user_messages=messages, errors=errors, examples=with_user_messages(skill.examples, messages))


def _with_sentences(skill: SkillPlan, added: str, language: Language) -> SkillPlan:
    """Adds the package's own sentences to the description. The summary's detail makes room first."""
    was, limit = skill.wording, max_characters(language)
    added = clip(added, limit // 2)
    options = [join([summary, was.use_when, was.not_for]) for summary in shorter_summaries(was.summary)]
    room = limit - len(added) - 1
    own = next((text for text in options if len(text) <= room), None) or clip(options[-1], room)
    return replace(skill, wording=replace(was, description=join([own, added])))
