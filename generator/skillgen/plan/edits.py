"""The overrides that apply to a finished skill: messages, examples and the package's own sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from skillgen.plan.descriptions import MAX_CHARACTERS, MAX_CJK_CHARACTERS, _own
from skillgen.plan.model import Plan, SkillPlan
from skillgen.plan.phrases import say
from skillgen.project.overrides import FILE_NAME, ExampleOverride, Overrides
from skillgen.support.diagnostics import Diagnostics, pointer
from skillgen.support.prose import clip, join, one_line, sentences
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract.outcomes import OUTCOMES, message_key, success
from skillgen_runtime.contract.spec import Example
from skillgen_runtime.language.languages import Language
from skillgen_runtime.language.suggestions import nearest
from skillgen_runtime.language.words import split
from skillgen_runtime.schema.core import DEFS, Definitions
from skillgen_runtime.schema.samples import Sampler
from skillgen_runtime.schema.validator import Validator

_EVERY_SKILLS = ("success", "accepted", *OUTCOMES)


def apply_edits(plan: Plan, overrides: Overrides, report: Diagnostics) -> Plan:
    """`overrides` has its entries under the skills' names. This comes after the drafts, so that it outranks them."""
    editor = _Editor(plan, overrides, report)
    editor.check_keys(overrides.user_messages, overrides.arguments, plan.skills)
    return replace(plan, skills=[editor.edit(skill) for skill in plan.skills])


class _Editor:
    def __init__(self, plan: Plan, overrides: Overrides, report: Diagnostics) -> None:
        self._plan, self._overrides, self._report = plan, overrides, report
        self._inputs, self._replies = Definitions(plan.inputs), Sampler(Definitions(plan.outputs))
        parts = ((overrides.use_when, "use when"), (overrides.not_for, "not for"))
        self._added = join([_own(text, kind, plan.language) or "" for text, kind in parts if text])

    def edit(self, skill: SkillPlan) -> SkillPlan:
        own, at = self._overrides.of(skill.name), ("skills", skill.id)
        self.check_keys(own.user_messages, own.arguments, [skill], *at)
        if skill.given.written_for and skill.given.written_for[1] != skill.basis:
            message = "The operation's text has changed since this was written. It is still used."
            remedy = "Reword it or, if it holds, set its `reviewed` key to today's date."
            self._report.warn("stale-override", _place(*at), message, remedy)
        skill = replace(skill, examples=[*self._examples(skill), *skill.examples])
        said = {code: one_line(text) for code, text in (self._overrides.user_messages | own.user_messages).items()}
        skill = _with_messages(skill, {code: said[code] for code in sorted(said.keys() & _codes(skill))})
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
                self._report.warn("unused-override", _place(*at, key, unknown), message, "Rename or remove it.")

    def _examples(self, skill: SkillPlan) -> Iterator[Example]:
        for number, example in enumerate(self._overrides.of(skill.name).examples):
            renamed = skill.given.renamed_arguments
            arguments = {
                name if name in skill.request.arguments else renamed.get(name, name): value
                for name, value in example.arguments.items()
            }
            place = _place("skills", skill.id, "examples", number)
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


def _place(*steps: object) -> str:
    return pointer(f"{FILE_NAME}#", *steps)


def _codes(skill: SkillPlan) -> set[str]:
    return {*_EVERY_SKILLS, *(error.code for error in skill.errors.values())}


def _with_messages(skill: SkillPlan, said: Mapping[str, str]) -> SkillPlan:
    """The derived or drafted message goes, so that the module shows one message for each code."""
    examples = [
        replace(one, result=one.result.model_copy(update={"user_message": said[code]}))
        if (code := message_key(one.result)) in said
        else one
        for one in skill.examples
    ]
    errors = {
        status: replace(error, user_message=None) if error.code in said else error
        for status, error in skill.errors.items()
    }
    return replace(skill, user_messages=said, errors=errors, examples=examples)


def _with_sentences(skill: SkillPlan, added: str, language: Language) -> SkillPlan:
    """The summary's detail makes room first."""
    was, most = skill.wording, MAX_CHARACTERS if language == "en" else MAX_CJK_CHARACTERS
    parts, added = sentences(was.summary), clip(added, most // 2)
    summaries = (was.summary, *(join(parts[:count]) for count in range(len(parts) - 1, 0, -1)))
    options = [join([summary, was.use_when, was.not_for]) for summary in summaries]
    room = most - len(added) - 1
    own = next((text for text in options if len(text) <= room), None) or clip(options[-1], room)
    return replace(skill, wording=replace(was, description=join([own, added])))
