"""One run of drafting, whoever answers: which skills to ask about, and what is kept."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from skillgen.emit.snapshot import ChangedMeanwhile
from skillgen.pipeline.generate import Generation, Stage, by_ids
from skillgen.plan.model import Plan
from skillgen.project.drafts import Draft, Drafts
from skillgen.support.prose import clip
from skillgen.tools.drafting.checks import MAX_PARAPHRASES, CheckContext, DraftCheck
from skillgen.tools.drafting.questions import DraftQuestion, QuestionWriter
from skillgen.tools.drafting.relevance import Relevance
from skillgen.tools.drafting.replies import SkillDraft
from skillgen.tools.drafting.routing_check import RoutingCheck, with_content, without_leaks
from skillgen_runtime import ModelError
from skillgen_runtime.client.package import Package
from skillgen_runtime.common.digests import digest
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.common.redaction import redact
from skillgen_runtime.language import no_such_skill
from skillgen_runtime.language.terms import fold
from skillgen_runtime.llm.providers import MIN_SECRET_LENGTH
from skillgen_runtime.testing.evaluation.cases import read_cases

ANSWER = "answer"  # how an attempt that came from a file begins
_MAX_ANSWERS = 3  # refused ones, after which a skill is not asked about again
_MAX_USER_REQUESTS = 6
_MAX_MERGES = 10


@dataclass
class DraftingResult:
    """What a run came to. `drafts` is all that the package should hold, and `entries` what this run puts there."""

    drafts: Drafts
    entries: dict[str, Draft] = field(default_factory=dict)
    accepted: dict[str, Draft] = field(default_factory=dict)
    dropped: dict[str, list[str]] = field(default_factory=dict)
    unread: int = 0  # lines of an answers file
    error: ModelError | None = None  # what ended the run early


SavedDrafts = tuple[Generation, Plan, DraftingResult]


def is_whole(draft: Draft) -> bool:
    return bool(draft.use_when and draft.paraphrases)


class Drafting:
    """One run. `only` names the skills to consider; `refine` takes the confused ones, not those without a draft."""

    def __init__(
        self,
        generation: Generation,
        plan: Plan,
        model_name: str,
        *,
        only: Collection[str] = (),
        languages: Sequence[str] = (),
        redo: bool = False,
        refine: bool = False,
        embedder: str | None = None,
    ) -> None:
        self._generation, self._plan, self._model_name, self._embedder = generation, plan, model_name, embedder
        self.package, self.stored, self.redo = generation.package, generation.drafts.skills, redo
        self.skills = {skill.name: skill for skill in plan.skills}
        self._languages = [language for language in languages if language != plan.language]
        self._only = [name.removeprefix(f"{plan.name}.") for name in only]
        for name in (name for name in self._only if name not in self.skills):
            if name in Package(generation.package).custom:
                raise LoadError(f"{name} is in custom/, and only generated skills are drafted.")
            raise LoadError(no_such_skill(name, self.skills))
        own = re.compile(rf"{re.escape(plan.env_prefix)}_(?!BASE_URL|LIVE_URL|SERVER_|.*_SCOPE$)")
        self.secrets = [text for key, text in os.environ.items() if own.match(key) and len(text) >= MIN_SECRET_LENGTH]
        self._routing = RoutingCheck(generation, plan, embedder)
        self._confused = self._routing.confused(self.stored) if refine else {}
        self._user_requests = defaultdict[str, list[str]](list)
        for case in read_cases(Package(generation.package))["user"] if generation.previous else ():
            if case.vary and case.skill:
                self._user_requests[case.skill] = [*self._user_requests[case.skill], case.request][-_MAX_USER_REQUESTS:]
        self._extended = {*self._confused, *self._user_requests}
        pool = [name for name in self.skills if self.is_chosen(name) and (not refine or name in self._confused)]
        self.wanted = [name for name in pool if self._needs_wording(name) or self._needs_translations(name)]

    def is_chosen(self, name: str) -> bool:
        return not self._only or name in self._only

    def is_fresh(self, name: str) -> bool:
        draft = self.stored.get(name, Draft())
        return bool(draft.content()) and draft.drafted_from in ("", self.skills[name].basis)

    def attempt(self, name: str) -> str:
        """Describe what is asked of this model about the skill, so that the same is not asked twice."""
        languages = f" in {' and '.join(self._languages)}" if self._languages else ""
        return f"{self._model_name} on {self.skills[name].basis}{self._purpose(name)}{languages}"

    def attempts_to_extend(self, name: str) -> list[str]:
        """Describe an attempt at the user's requests or confusions, in a way that holds for any model."""
        return [f"extended on {self.skills[name].basis}{self._purpose(name)}"] if name in self._extended else []

    def _purpose(self, name: str) -> str:
        against = f" against {' and '.join(sorted(self._confused[name]))}" if name in self._confused else ""
        return against + (f" varying {digest(self._user_requests[name])[:6]}" if name in self._user_requests else "")

    def _was_tried(self, name: str) -> bool:
        tried = self.stored.get(name, Draft()).tried
        return any(attempt in tried for attempt in (self.attempt(name), *self.attempts_to_extend(name)))

    def _needs_wording(self, name: str) -> bool:
        if self.redo:
            return True
        if name in self._extended and self.is_fresh(name):
            return not self._was_tried(name)
        return self._is_open(name, self.stored.get(name, Draft())) and not self._was_tried(name)

    def _is_open(self, name: str, draft: Draft) -> bool:
        """Whether a draft is missing or stale, or lost a main part to the checks, and answers are still welcome."""
        basis = self.skills[name].basis
        is_fresh = bool(draft.content()) and draft.drafted_from in ("", basis)
        answers = sum(one.startswith(f"{ANSWER} ") and one.endswith(basis) for one in draft.tried)
        return (not is_fresh or bool(draft.dropped and not is_whole(draft))) and answers < _MAX_ANSWERS

    def _missing_languages(self, name: str) -> list[str]:
        return [one for one in self._languages if one not in self.stored.get(name, Draft()).translations]

    def _needs_translations(self, name: str) -> bool:
        return self.is_fresh(name) and bool(self._missing_languages(name)) and not self._was_tried(name)

    def count_open(self, drafts: Drafts) -> int:
        return sum(self._is_open(name, drafts.skills.get(name, Draft())) for name in self.skills)

    @cached_property
    def _writer(self) -> QuestionWriter:
        """It searches by words alone, so that the questions come quickly and are the same on every machine."""
        return QuestionWriter(self._plan, Relevance(self._routing.entries({}), None))

    @cached_property
    def _context(self) -> CheckContext:
        return CheckContext(self._plan, Relevance(self._routing.entries({}), self._routing.embedder))

    def questions(self, refused: Mapping[str, Sequence[str]] | None = None) -> list[DraftQuestion]:
        """Ask about the wanted skills, or else again about those that were just `refused`, with the reasons."""
        extras: dict[bool, dict[str, dict[str, Any]]] = {False: {}, True: {}}
        for name in self.wanted if refused is None else refused:
            stored, translating = self.stored.get(name, Draft()), not self._needs_wording(name)
            reasons = refused[name] if refused else [] if is_whole(stored) else stored.dropped
            more = translating or (name in self._extended and self.is_fresh(name))
            extras[more][name] = {
                "drafted": translating,
                "languages": self._missing_languages(name)
                if more
                else [*{**stored.translations, **dict.fromkeys(self._languages)}],
                "refused": reasons[:3],
                "confused_with": self._confused.get(name, []),
                "wording_now": name in self._confused and stored.model_dump(include={"use_when", "paraphrases"}),
                "users_said": [clip(request, 300) for request in self._user_requests.get(name, ())],
            }
        found = [one for more, extra in extras.items() if extra for one in self._writer.questions(extra, more=more)]
        return [replace(question, prompt=redact(question.prompt, self.secrets)) for question in found]

    def checked(self, name: str, reply: SkillDraft, *, adding: bool, base: Draft | None = None) -> Draft:
        """Return what passes of a reply. When `adding`, it is joined to `base`, or else to the stored draft."""
        old = base or self.stored.get(name, Draft())
        adding = adding and bool(old.content())
        draft = DraftCheck(self._context, self.skills[name], reply).run(adding=adding)
        if not draft.content():
            return draft
        draft = draft.but(model=self._model_name, drafted_from=self.skills[name].basis)
        return self._joined(name, old, draft) if adding else draft

    def _joined(self, name: str, old: Draft, draft: Draft) -> Draft:
        """Add to a draft. Its test requests measure it, so they stay, and gain only variants of real ones."""
        held = {fold(case.request) for case in old.tests}
        added = [text for text in draft.paraphrases if fold(text) not in held]
        variants = [case for case in draft.tests if name in self._user_requests and fold(case.request) not in held]
        return old.but(
            model=draft.model if old.model in ("", draft.model) else f"{old.model}, {draft.model}",
            use_when=draft.use_when or old.use_when,
            not_for=draft.not_for or old.not_for,
            paraphrases=list(dict.fromkeys((*old.paraphrases, *added)))[
                : max(2 * MAX_PARAPHRASES, len(old.paraphrases))
            ],
            translations=old.translations | draft.translations,
            triggers=list(dict.fromkeys((*old.triggers, *draft.triggers))),
            tests=[*old.tests, *variants],
            risk=draft.risk or old.risk,
            dropped=draft.dropped,
        )

    def conclude(self, answered: Mapping[str, Draft], *, keep_refusals: bool) -> DraftingResult:
        """Check the drafts against the user's requests. With none accepted, only `keep_refusals` stores anything."""
        new = self._routing.without_harm(self.stored, answered) if with_content(answered) else answered
        outcome = DraftingResult(self._generation.drafts, accepted=with_content(dict(sorted(new.items()))))
        outcome.dropped = {name: draft.dropped for name, draft in sorted(new.items()) if not draft.content()}
        if outcome.accepted or (keep_refusals and new):
            outcome.entries = {name: self._entry(name, new[name], answered[name].tried) for name in new}
            outcome.drafts = self._with_entries(outcome.entries)
        return outcome

    def _entry(self, name: str, draft: Draft, attempts: Sequence[str]) -> Draft:
        """Make what is stored. A dropped draft leaves the earlier one, with the reasons."""
        old, basis = self.stored.get(name, Draft()), self.skills[name].basis
        tried = list(dict.fromkeys((*(one for one in old.tried if f" on {basis}" in one), *attempts)))
        return (draft if draft.content() else old.but(dropped=draft.dropped)).but(tried=tried)

    def _with_entries(self, entries: Mapping[str, Draft]) -> Drafts:
        return Drafts(skills=self._routing.with_ranks(without_leaks({**self.stored, **entries})))

    def save(
        self,
        outcome: DraftingResult,
        reopen: Callable[[], Generation],
        progress: Callable[[], AbstractContextManager[Stage]],
    ) -> SavedDrafts:
        """Write the package. If it has changed while the model worked, read it again and merge the drafts into that."""
        generation, plan, merged = self._generation, self._plan, outcome
        for _ in range(_MAX_MERGES):
            with suppress(ChangedMeanwhile), progress() as stage:
                generation.snapshot.check(generation.package)
                return generation, generation.write(plan, stage, merged.drafts), merged
            generation = reopen()
            with progress() as stage:
                plan = generation.plan(stage)
            merged = self._merged_into(generation, plan, outcome)
        raise ChangedMeanwhile(generation.package)

    def _merged_into(self, current: Generation, plan: Plan, outcome: DraftingResult) -> DraftingResult:
        """Return the outcome for a package that has changed since this run read it.

        A draft for an operation that has changed keeps its digest, which marks it as stale.
        """

        def renamed(drafts: Mapping[str, Draft]) -> dict[str, Draft]:
            return current.by_names(by_ids(self._plan, Drafts(skills=dict(drafts)))).skills

        later = Drafting(current, plan, self._model_name, embedder=self._embedder)
        began = renamed(self.stored)
        accepted = renamed({name: outcome.entries[name] for name in outcome.accepted})
        dropped, failures, new = dict(outcome.dropped), dict[str, Draft](), dict[str, Draft]()
        for name, entry in renamed(outcome.entries).items():
            was, now = began.get(name, Draft()), later.stored.get(name, Draft())
            if name not in accepted:
                failures |= {name: entry} if name in later.skills and was == now else {}
            elif name not in later.skills:
                dropped[name] = ["The skill was removed meanwhile."]
            elif not now.says_the_same(was):
                dropped[name] = ["Its entry in drafts.yaml was changed meanwhile, and stays as it is."]
            else:
                new[name] = entry
        kept = later._routing.without_harm(later.stored, new)
        accepted = with_content(kept)
        dropped |= {name: draft.dropped for name, draft in kept.items() if name not in accepted}
        entries = failures | accepted
        drafts = later._with_entries(entries) if entries else current.drafts
        return replace(outcome, drafts=drafts, entries=entries, accepted=accepted, dropped=dropped)
