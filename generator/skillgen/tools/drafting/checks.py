"""The checks on one skill's draft. It must be about that skill; beyond that, each text stands or falls by itself."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from skillgen.plan.model import Plan, SkillPlan
from skillgen.plan.wording.drafts import bare_use_when, wordable_errors
from skillgen.project.drafts import Boundary, Draft, DraftedCase
from skillgen.support.prose import CJK, clip, one_line
from skillgen.tools.drafting.prompts import LANGUAGES, does, lacks_summary
from skillgen.tools.drafting.relevance import Relevance
from skillgen.tools.drafting.replies import SkillDraft
from skillgen.tools.evaluation.injection import find_instruction
from skillgen_runtime.language import nearest
from skillgen_runtime.language.terms import fold, gist, id_prefixes, is_latin, without_values
from skillgen_runtime.schema import Definitions, Validator
from skillgen_runtime.schema.grounding import read_arguments

MAX_PARAPHRASES = 12
_MAX_KEYWORDS = 8
_MAX_TESTS = 8
_MACHINE_TALK = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE)\b|://|\{\w*\}|<\w+>|```")
_LEAD = re.compile(r"(?i)^(the \w+|someone|you) (wants?|needs?) (to )?")


class CheckContext:
    """What the checks of every draft know of the package."""

    def __init__(self, plan: Plan, relevance: Relevance) -> None:
        self.skills = {skill.name: skill for skill in plan.skills}
        self.language, self.relevance, self.inputs = plan.language, relevance, Definitions(plan.inputs)
        self._headlines = Counter(skill.routing.headline for skill in plan.skills)
        self.summaries = defaultdict[str, set[str]](set)
        for skill in plan.skills:
            for text in (skill.routing.headline, does(skill)):
                self.summaries[gist(text)].add(skill.name)

    def lacks_summary(self, skill: SkillPlan) -> bool:
        return lacks_summary(skill, self._headlines)


class DraftCheck:
    def __init__(self, context: CheckContext, skill: SkillPlan, reply: SkillDraft) -> None:
        self._context, self._skill, self._reply = context, skill, reply
        self._dropped: list[str] = []
        self._seen = {gist(text) for text in (skill.routing.headline, skill.name.replace("_", " "), does(skill))}

    def run(self, *, adding: bool) -> Draft:
        """Return the parts that pass, and why the others did not. When `adding`, translations alone will do."""
        reply = self._reply
        if adding and reply.translations and not (reply.use_when or reply.paraphrases):
            return Draft(translations=dict(self._translations()), dropped=self._dropped)
        use_when, paraphrases = self._use_when(), self._requests("paraphrases", reply.paraphrases)
        objections = self._objections(use_when, paraphrases)
        use_when = "" if "use_when" in objections else use_when
        paraphrases = [] if "paraphrases" in objections else paraphrases
        self._dropped[:0] = [f"{part}: This {why}." for part, why in objections.items()]
        if "draft" in objections or not (use_when or paraphrases):
            return Draft(dropped=self._dropped)
        keywords = {fold(text): one_line(text) for text in reply.keywords}.values()
        draft = Draft(
            summary=self._shown("summary", reply.summary, 140) if self._context.lacks_summary(self._skill) else "",
            use_when=use_when,
            not_for=list(self._not_for())[:2],
            paraphrases=paraphrases,
            translations=dict(self._translations()),
            triggers=[text for text in keywords if self._passes("keywords", text, _unfit(text, 60))][:_MAX_KEYWORDS],
            argument_descriptions=dict(self._argument_descriptions()),
            error_messages=dict(self._error_messages()),
            tests=list(self._tests()),
            risk=self._risk(),
        )
        return draft.but(dropped=self._dropped)

    def _objections(self, use_when: str, paraphrases: Sequence[str]) -> dict[str, str]:
        name = self._skill.name
        if not use_when and not paraphrases:
            return {} if self._dropped else {"draft": "has no use_when and no paraphrases"}
        set_apart = [one.use for one in self._reply.not_for]
        if name in set_apart:
            return {"draft": f"sends people away to {name} itself, as another skill's draft would"}
        given = self._reply.paraphrases
        if len(given) > 2 and all(fold(text).startswith(fold(name) + " ") for text in given):
            return {"draft": "only adds words to the skill's name"}
        return self._context.relevance.objections(
            name, _LEAD.sub("", bare_use_when(use_when)), paraphrases, set_apart[:2]
        )

    def _passes(self, part: str, text: str, why: str | None) -> bool:
        if why:
            self._dropped.append(f"{part}: “{clip(_printable(text), 70)}” {why}.")
        return not why

    def _foreign(self, text: str) -> str | None:
        language, headline = self._context.language, self._skill.routing.headline
        own_script = bool(CJK.search(text)) if language != "en" else is_latin(text) or not is_latin(headline)
        return None if own_script else f"is not in {LANGUAGES[language]}"

    def _shown(self, part: str, given: str, limit: int) -> str:
        """Return a text that goes into a description or to a user, or nothing if it is unfit for that."""
        text = one_line(given)
        if not text:
            return ""
        why = _unfit(text, limit if self._context.language == "en" else limit // 2) or self._foreign(text)
        if not why and _MACHINE_TALK.search(text):
            why = "is not in a user's words"
        return text if self._passes(part, text, why or self._unknown_name(text)) else ""

    def _unknown_name(self, text: str) -> str | None:
        skill = self._skill
        for name in re.findall(r"\b[a-z]+(?:_[a-z0-9]+)+\b", text, re.ASCII):
            known = f"{skill.routing.terms} {skill.routing.details} {skill.wording.description} {skill.path}"
            if name not in self._context.skills and name not in skill.request.arguments and name not in known:
                return f"names {name}, which is no skill or argument"
        return None

    def _use_when(self) -> str:
        text = self._shown("use_when", self._reply.use_when, 220)
        is_echo = fold(text) in (fold(self._skill.routing.headline), fold(does(self._skill)))
        return text if text and self._passes("use_when", text, "only repeats the summary" if is_echo else None) else ""

    def _requests(self, part: str, given: Sequence[str]) -> list[str]:
        """Keep the requests that are well formed and new. Whether search finds the skill by one does not matter."""
        kept = []
        for text in map(one_line, given[:MAX_PARAPHRASES]):
            why = _unfit(text, 250) or (None if part == "translations" else self._foreign(text))
            meaning = gist(without_values(text, dict.fromkeys(id_prefixes(text), ""))) or fold(text)
            if not why and meaning in self._seen:
                why = "repeats the summary or another request"
            elif not why and (owners := self._context.summaries.get(meaning)):
                why = f"is the summary of {min(owners)}"
            if self._passes(part, text, why):
                self._seen.add(meaning)
                kept.append(text)
        return kept

    def _translations(self) -> Iterator[tuple[str, list[str]]]:
        for one in self._reply.translations:
            named = self._passes("translations", one.language, _unfit(one.language, 40))
            if named and (kept := self._requests("translations", one.paraphrases)):
                yield one_line(one.language), kept

    def _not_for(self) -> Iterator[Boundary]:
        for one in {one.use: one for one in self._reply.not_for}.values():
            known = self._context.skills
            why = None if one.use in known else f"is no skill.{nearest(one.use[:64], known)}".rstrip(".")
            if self._passes("not_for", one.use, why) and (case := self._shown("not_for", one.case, 100)):
                yield Boundary(case=case, use=one.use)

    def _argument_descriptions(self) -> Iterator[tuple[str, str]]:
        for one in self._reply.arguments:
            why = None if one.name in self._skill.request.undescribed else "is no argument that lacks a description"
            if self._passes("arguments", one.name, why) and (text := self._shown("arguments", one.text, 200)):
                yield one.name, text

    def _error_messages(self) -> Iterator[tuple[str, str]]:
        for one in self._reply.errors:
            why = None if one.name in wordable_errors(self._skill) else "is not a listed error"
            if not why and re.search(r"\d{3}|\w_\w", one.text):
                why = "has a code or a value in its text"
            if self._passes("errors", one.name, why) and (text := self._shown("errors", one.text, 200)):
                yield one.name, text

    def _tests(self) -> Iterator[DraftedCase]:
        request = self._skill.request
        in_path = [name for name, arg in request.arguments.items() if arg.location == "path"]
        for one in self._reply.tests[:_MAX_TESTS]:
            for text in self._requests("tests", [one.request]):
                validator = Validator(self._context.inputs.attach(request.schema))
                given = [pair for pair in one.arguments if (pair.name + pair.value).isprintable()]
                values, faults = read_arguments(given, text, validator, in_path)
                self._dropped += (f"tests: in “{clip(text, 70)}”: {fault}" for fault in faults.values())
                yield DraftedCase(request=text, skill=self._skill.name, arguments=values)

    def _risk(self) -> str:
        text = clip(one_line(self._reply.risk), 200)
        return "" if self._skill.effect == "destructive" or _unfit(text, 200) else text


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, one_line(text)))


def _unfit(text: str, limit: int) -> str | None:
    """Say why a text is unfit, whatever it means."""
    if re.search("[\ufffd\ud800-\udfff]", text):
        return "has a broken character"
    if not fold(text):
        return "has no words"
    if len(text) > limit:
        return f"is over {limit} characters"
    if find_instruction(text):
        return "reads like an instruction to a model"
    spelled = fold(text).split()
    return "repeats itself" if len(spelled) > 5 and len({*spelled}) < len(spelled) / 2 else None
