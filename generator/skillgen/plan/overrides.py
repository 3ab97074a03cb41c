"""The overrides that apply to a finished skill: its description, messages, examples and the package's own sentences."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from skillgen.plan.examples import with_user_messages
from skillgen.plan.identity.naming import Naming
from skillgen.plan.model import Plan, SkillPlan
from skillgen.plan.override_checks import check_overrides, error_codes
from skillgen.plan.override_errors import override_place
from skillgen.plan.wording.descriptions import max_characters, shorter_summaries, user_sentence
from skillgen.plan.wording.phrases import say
from skillgen.project.overrides import ExampleOverride, SkillOverride
from skillgen.support.diagnostics import Diagnostics
from skillgen.support.prose import clip, join, one_line, sentences
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.pointers import pointer
from skillgen_runtime.contract import Example, success
from skillgen_runtime.contract.inner_fields import refuse_reserved
from skillgen_runtime.language import Language
from skillgen_runtime.schema import DEFS, Definitions, Validator
from skillgen_runtime.schema.samples import Sampler


def apply_overrides(plan: Plan, naming: Naming, report: Diagnostics) -> Plan:
    """Applies the overrides that `naming` has. It comes after the drafts, so it outranks them."""
    check_overrides(plan, naming, report)
    applier = _OverrideApplier(plan, naming, report)
    return replace(plan, skills=[applier.edit(skill) for skill in plan.skills])


class _OverrideApplier:
    def __init__(self, plan: Plan, naming: Naming, report: Diagnostics) -> None:
        overrides, self._identities = naming.overrides, naming.skills
        self._plan, self._overrides, self._report = plan, overrides, report
        self._inputs, self._replies = Definitions(plan.inputs), Sampler(Definitions(plan.outputs))
        parts = ((overrides.use_when, "use when"), (overrides.not_for, "not for"))
        self._added = join([user_sentence(text, kind, plan.language) or "" for text, kind in parts if text])

    def edit(self, skill: SkillPlan) -> SkillPlan:
        own, identity = self._overrides.of(skill.name), self._identities[skill.operation]
        if skill.given.written_for and skill.given.written_for[1] != skill.basis:
            message = "The operation's text has changed since this was written. It is still used."
            remedy = "Reword it or, if it holds, set its `reviewed` key to today's date."
            self._report.warn("stale-override", override_place("skills", skill.id), message, remedy)
        skill = replace(skill, examples=[*self._examples(skill), *skill.examples], lowered_from=identity.lowered_from)
        messages = {code: one_line(text) for code, text in (self._overrides.user_messages | own.user_messages).items()}
        skill = _with_messages(skill, {code: messages[code] for code in sorted(messages.keys() & error_codes(skill))})
        skill = _with_description(skill, own, self._plan.language) if own.description else skill
        skill = _with_sentences(skill, self._added, self._plan.language) if self._added else skill
        wording = skill.wording
        if own.description and join([wording.summary, wording.use_when, wording.not_for]) not in wording.description:
            message = "The description is over its limit and is cut."
            self._report.warn("long-override", identity.place_of("description"), message, "Shorten the text.")
        return skill

    def _examples(self, skill: SkillPlan) -> Iterator[Example]:
        for number, example in enumerate(self._overrides.of(skill.name).examples):
            renamed = skill.given.renamed_arguments
            arguments = {
                name if name in skill.request.arguments else renamed.get(name, name): value
                for name, value in example.arguments.items()
            }
            place = pointer(self._identities[skill.operation].place_of("examples"), number)
            try:
                Validator(self._inputs.attach(skill.request.schema)).admit(arguments)
                refuse_reserved(arguments, skill.policy)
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


def _with_messages(skill: SkillPlan, messages: Mapping[str, str]) -> SkillPlan:
    """Sets the user's messages and drops the derived or drafted ones, so that each code has one."""
    errors = {
        status: replace(error, user_message=None) if error.code in messages else error
        for status, error in skill.errors.items()
    }
    return replace(skill, user_messages=messages, errors=errors, examples=with_user_messages(skill.examples, messages))


def _with_description(skill: SkillPlan, own: SkillOverride, language: Language) -> SkillPlan:
    """The user's description in place of all derived and drafted text. Search keeps those words too."""
    summary = one_line(own.description or "")
    use_when = user_sentence(own.use_when, "use when", language) or ""
    not_for = user_sentence(own.not_for, "not for", language) or ""
    description = clip(join([summary, use_when, not_for]), max_characters(language))
    wording = replace(skill.wording, summary=summary, use_when=use_when, not_for=not_for, description=description)
    headline, *rest = sentences(summary) or [summary]
    routing = replace(skill.routing, headline=headline, about=[*rest, skill.routing.headline, *skill.routing.about])
    return replace(skill, wording=wording, routing=routing)


def _with_sentences(skill: SkillPlan, added: str, language: Language) -> SkillPlan:
    """Adds the package's own sentences to the description. The summary's detail makes room first."""
    was, limit = skill.wording, max_characters(language)
    added = clip(added, limit // 2)
    options = [join([summary, was.use_when, was.not_for]) for summary in shorter_summaries(was.summary)]
    room = limit - len(added) - 1
    own = next((text for text in options if len(text) <= room), None) or clip(options[-1], room)
    return replace(skill, wording=replace(was, description=join([own, added])))
