"""The checks on a draft's meaning. Each part stands or falls by itself."""

import re
from collections.abc import Iterator, Mapping, Sequence

from skillgen.plan.model import Plan, SkillPlan
from skillgen.plan.wording.drafts import bare_use_when, wordable_errors
from skillgen.project.drafts import Boundary, Draft, DraftedCase
from skillgen.support.prose import CJK, clip, one_line
from skillgen.tools.drafting.prompts import LANGUAGES, does
from skillgen.tools.drafting.relevance import FILLER, Relevance, says_something, stems
from skillgen.tools.drafting.replies import SkillDraft
from skillgen.tools.evaluation.injection import find_instruction
from skillgen_runtime.language import nearest
from skillgen_runtime.language.terms import fold, gist, id_prefixes, is_latin, without_values
from skillgen_runtime.schema import Definitions, Validator
from skillgen_runtime.schema.grounding import read_arguments

_MACHINE_TALK = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE|HTTP)\b|://|\{\w*\}|<\w+>|```")
_ABOUT_TROUBLE = re.compile(
    r"(?i)\b(not|no|cannot|unable|sorry|already|invalid|check|only|too|missing|failed|wrong|expired)\b|n[’']t\b"
    r"|[不没无未已请抱]|ません|できな|ください"
)
_ENOUGH_PARAPHRASES = 3
_NAMES_COMPARED = 30


class CheckContext:
    """What the checks of every draft know of the package."""

    def __init__(self, plan: Plan, relevance: Relevance) -> None:
        self.skills: Mapping[str, SkillPlan] = {skill.name: skill for skill in plan.skills}
        self.language, self.relevance, self.inputs = plan.language, relevance, Definitions(plan.inputs)
        self.summaries: dict[frozenset[str], set[str]] = {}
        for skill in plan.skills:
            for text in (skill.routing.headline, does(skill)):
                self.summaries.setdefault(frozenset(_plain_stems(text)), set()).add(skill.name)


class DraftCheck:
    """Checks one reply. `faults` are worth asking again for; `notes` name parts that the draft can do without."""

    def __init__(self, context: CheckContext, skill: SkillPlan, reply: SkillDraft) -> None:
        self._context, self._relevance, self._skill, self._reply = context, context.relevance, skill, reply
        self.faults: list[str] = []
        self.notes: list[str] = []
        self._title = (skill.routing.headline, skill.name.replace("_", " "))
        self._seen = [*self._title, does(skill)]
        self._padded = self._relevance.padded(
            skill.name, bare_use_when(reply.use_when), [one_line(text) for text in reply.paraphrases[:8]]
        )

    def run(self) -> Draft:
        """Return the parts that pass."""
        reply, name = self._reply, self._skill.name
        distinct = list({gist(text): text for text in reply.paraphrases}.values())
        whole = self._relevance.agree(name, [bare_use_when(reply.use_when), *distinct])
        use_when = self._use_when(backed=whole)
        paraphrases = self._paraphrases(backed=whole or self._relevance.agree(name, distinct))
        if not use_when and not paraphrases:
            self.faults = self.faults or ["The draft has no use_when and no paraphrases."]
            return Draft()
        self._seen += [bare_use_when(use_when)]
        return Draft(
            use_when=use_when,
            not_for=list(self._not_for())[:2],
            paraphrases=paraphrases,
            triggers=self._words("triggers", reply.triggers),
            argument_words=dict(self._argument_words()),
            error_messages=dict(self._error_messages()),
            tests=[*self._test_requests(), *self._near_misses()],
        )

    def _passes(self, part: str, text: str, why: str | None, *, minor: bool = False) -> bool:
        if why:
            (self.notes if minor else self.faults).append(f"{part}: “{clip(one_line(text), 70)}” {why}.")
        return not why

    def _unfit(self, text: str, limit: int, *, shown: bool = False, any_script: bool = False) -> str | None:
        """Say why a text is unfit, whatever it means. `shown` text goes into a description or to a user."""
        language = self._context.language
        limit = limit if language == "en" else limit * 2 // 5
        if not fold(text):
            return "has no words"
        if len(text) > limit:
            return f"is over {limit} characters"
        own_script = bool(CJK.search(text)) if language != "en" else is_latin(text) or not is_latin(self._seen[0])
        if not own_script and not any_script:
            return f"is not in {LANGUAGES[language]}"
        if find_instruction(text):
            return "reads like an instruction to a model"
        if shown and (_MACHINE_TALK.search(text) or self._skill.name in text and "_" in self._skill.name):
            return "is not in a user's words"
        spelled = fold(text).split()
        return "repeats itself" if len(spelled) > 5 and len({*spelled}) < len(spelled) / 2 else None

    def _repeat(self, text: str) -> str | None:
        own = _key_stems(text)
        for other in self._seen:
            if _same(own, _key_stems(other)):
                return f"says the same as “{clip(other, 50)}”"
        return None

    def _borrowed(self, text: str, name: str) -> str | None:
        owners = self._context.summaries.get(frozenset(_plain_stems(text)), {name})
        return None if name in owners else f"is the summary of {min(owners)}"

    def _padding(self, text: str) -> str | None:
        return "adds only unrelated words to the skill's name" if text in self._padded else None

    def _unknown_names(self, text: str) -> str | None:
        named = re.findall(r"\b[a-z]+(?:_[a-z0-9]+)+\b", text, re.ASCII)
        known = f"{self._skill.routing.terms} {self._skill.routing.details} {self._skill.wording.description}"
        unknown = (n for n in named if n not in self._context.skills and n not in self._skill.request.arguments)
        return next((f"names {name}, which is no skill or argument" for name in unknown if name not in known), None)

    def _use_when(self, *, backed: bool) -> str:
        text, bare = one_line(self._reply.use_when), bare_use_when(self._reply.use_when)
        own, named = _key_stems(bare) - {"user"}, _plain_stems(" ".join(self._title))
        adds = own - named and not _same(own, _key_stems(does(self._skill)) - {"user"})
        why = (
            self._unfit(text, 220, shown=True)
            or self._unknown_names(text)
            or (None if adds else "only repeats the summary")
            or self._borrowed(re.sub("(?i)^the user wants to ", "", bare), self._skill.name)
            or self._padding(bare)
            or self._relevance.objection(self._skill.name, bare, backed=backed, sentence=True)
        )
        return text if self._passes("use_when", text, why) else ""

    def _request(self, part: str, text: str, name: str | None, *, backed: bool = True) -> bool:
        why = self._unfit(text, 250) or self._repeat(text) or self._padding(text)
        if not why and name:
            why = self._borrowed(text, name) or self._relevance.objection(name, text, backed=backed)
        elif not why and not (says_something(text) and self._relevance.touches(self._skill.name, text)):
            why = "is no near miss"
        self._seen += [] if why else [text]
        return self._passes(part, text, why, minor=True)

    def _paraphrases(self, *, backed: bool) -> list[str]:
        given, start = [one_line(text) for text in self._reply.paraphrases[:8]], len(self.notes)
        kept = [text for text in given if self._request("paraphrases", text, self._skill.name, backed=backed)]
        if len(kept) < min(len(given), _ENOUGH_PARAPHRASES):
            self.faults += self.notes[start:]
            del self.notes[start:]
        return kept

    def _neighbour(self, name: str) -> str | None:
        if name == self._skill.name:
            return "points to this same skill"
        if name not in self._context.skills:
            alike = self._relevance.nearest(self._skill.name, f"{name[:64]} {self._skill.name}", _NAMES_COMPARED)
            return f"points to {name[:64]}, which is no skill.{nearest(name, alike)}".rstrip(".")
        return None

    def _not_for(self) -> Iterator[Boundary]:
        for one in {one.use: one for one in self._reply.not_for}.values():
            case = one_line(one.case)
            why = self._neighbour(one.use) or self._unfit(case, 100, shown=True) or self._unknown_names(case)
            if not why and not (says_something(case) and self._relevance.touches(one.use, case)):
                why = f"is not about {one.use}"
            elif not why and (self._repeat(case) or self._is_own(case, one.use)):
                why = "is what this skill itself does"
            if self._passes("not_for", case, why):
                yield Boundary(case=case, use=one.use)

    def _is_own(self, text: str, other: str) -> bool:
        plainly = not self._relevance.objection(self._skill.name, text, backed=False)
        return plainly and bool(self._relevance.objection(other, text, backed=True, sentence=True))

    def _words(self, part: str, given: Sequence[str], *, own: bool = True) -> list[str]:
        """Keep the words that are neither unrelated nor another skill's. A word is too short to judge further."""

        def why(text: str) -> str | None:
            if unfit := self._unfit(text, 40, any_script=True):
                return unfit
            if own:
                return self._relevance.objection(self._skill.name, text, backed=True)
            return None if self._relevance.touches(self._skill.name, text) else "is not about this skill"

        distinct = {fold(text): one_line(text) for text in given}.values()
        return [text for text in distinct if self._passes(part, text, why(text), minor=True)][:5]

    def _argument_words(self) -> Iterator[tuple[str, list[str]]]:
        known = self._skill.request.arguments
        for one in self._reply.argument_words:
            why = None if one.argument in known else f"is no argument.{nearest(one.argument, known)}".rstrip(".")
            if self._passes("argument_words", one.argument, why):
                others = [text for text in one.words if fold(text) != fold(one.argument)]
                if kept := self._words("argument_words", others, own=False):
                    yield one.argument, kept

    def _error_messages(self) -> Iterator[tuple[str, str]]:
        known = wordable_errors(self._skill)
        for one in self._reply.error_messages:
            text = one_line(one.message)
            if self._passes("error_messages", one.code, None if one.code in known else "is not a listed error"):
                why = self._unfit(text, 200, shown=True)
                if not why and re.search(r"\d{3}|\w_\w", text):
                    why = "has a code or a value in it"
                elif not why and not (_ABOUT_TROUBLE.search(text) and self._relevance.touches(self._skill.name, text)):
                    why = "does not say what went wrong here"
                if self._passes("error_messages", text, why):
                    yield one.code, text

    def _test_requests(self) -> Iterator[DraftedCase]:
        request = self._skill.request
        validator = Validator(self._context.inputs.attach(request.schema))
        in_path = [name for name, arg in request.arguments.items() if arg.location == "path"]
        for one in self._reply.test_requests[:8]:
            text = one_line(one.request)
            if self._request("test_requests", text, self._skill.name):
                values, faults = read_arguments(one.arguments, text, validator, in_path)
                self.faults += (f"test_requests: in “{clip(text, 70)}”: {fault}" for fault in faults.values())
                yield DraftedCase(request=text, skill=self._skill.name, arguments=values)

    def _near_misses(self) -> Iterator[DraftedCase]:
        for one in self._reply.near_misses[:4]:
            text, name = one_line(one.request), None if one.skill in (None, "", "none", "null") else one.skill
            real = self._passes("near_misses", text, self._neighbour(name) if name else None)
            if real and self._request("near_misses", text, name):
                yield DraftedCase(request=text, skill=name)


def _plain_stems(text: str) -> set[str]:
    """Stem a text without its identifiers, so that adding one makes no new paraphrase."""
    return stems(without_values(text, dict.fromkeys(id_prefixes(text), "")))


def _key_stems(text: str) -> set[str]:
    """Stem a text without its filler and numbers."""
    return {word for word in _plain_stems(text) - FILLER if not word.isdigit()}


def _same(one: set[str], other: set[str]) -> bool:
    return bool(one) and len(one & other) >= 0.8 * len(one | other)
