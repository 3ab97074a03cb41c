"""One run of drafting: which skills to ask about, the asking, and what is kept."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from multiprocessing.pool import ThreadPool
from pathlib import Path

from skillgen.emit.snapshot import ChangedMeanwhile
from skillgen.pipeline.generate import Generation, Stage, by_ids
from skillgen.plan.model import Plan, SkillPlan
from skillgen.project.drafts import Draft, Drafts
from skillgen.support.diagnostics import InputError
from skillgen.tools.drafting.asking import MAX_TOKENS, DraftAttempt, ask, draft_question
from skillgen.tools.drafting.checks import CheckContext
from skillgen.tools.drafting.duplicates import without_any, without_leaks, without_shared
from skillgen.tools.drafting.prompts import draft_messages
from skillgen.tools.drafting.relevance import Relevance
from skillgen.tools.drafting.routing_check import Hits, RoutingCheck, with_content
from skillgen_runtime import LanguageModel, ModelError
from skillgen_runtime.client.package import Package
from skillgen_runtime.common.cache import cache_folder
from skillgen_runtime.common.digests import digest, short_digest
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.language import no_such_skill
from skillgen_runtime.language.terms import fold
from skillgen_runtime.llm.providers import RejectedError
from skillgen_runtime.routing.embedder import chosen_model
from skillgen_runtime.routing.router import open_embedder
from skillgen_runtime.testing.evaluation.cases import read_cases

_NEIGHBOURS = 5
_CHECK_TOKENS = 600  # the model's own check of a draft
_MAX_PARAPHRASES = 12
_GENERIC_AT = 3  # skills that must get the same text
_MAX_USER_REQUESTS = 6
_MAX_MERGES = 10


@dataclass
class DraftingResult:
    """What a run came to. `drafts` is all that the package should hold, and `entries` what this run puts there."""

    drafts: Drafts
    entries: dict[str, Draft] = field(default_factory=dict)
    accepted: dict[str, Draft] = field(default_factory=dict)
    dropped: dict[str, list[str]] = field(default_factory=dict)
    unasked: int = 0
    hits: Hits = field(default_factory=dict)
    error: ModelError | None = None  # what ended the run early


SavedDrafts = tuple[Generation, Plan, DraftingResult]


class Drafting:
    """One run. `only` names the skills to consider; `refine` takes the confused ones, not those without a draft."""

    def __init__(
        self,
        generation: Generation,
        plan: Plan,
        model: LanguageModel,
        *,
        only: Collection[str] = (),
        redo: bool = False,
        refine: bool = False,
        embedder: str | None = None,
    ) -> None:
        self._generation, self._plan, self.model, self._redo = generation, plan, model, redo
        self._embedder_name, self._stored = embedder, generation.drafts.skills
        self._skills = {skill.name: skill for skill in plan.skills}
        only = [name.removeprefix(f"{plan.name}.") for name in only]
        for name in (name for name in only if name not in self._skills):
            if name in Package(generation.package).custom:
                raise LoadError(f"{name} is in custom/, and only generated skills are drafted.")
            raise LoadError(no_such_skill(name, self._skills))
        self._confused = self._routing.confused(self._stored) if refine else {}
        self._user_requests = defaultdict[str, list[str]](list)
        for case in read_cases(Package(generation.package))["user"] if generation.previous else ():
            if case.vary and case.skill:
                self._user_requests[case.skill] = [*self._user_requests[case.skill], case.request][-_MAX_USER_REQUESTS:]
        self._extended = {*self._confused, *self._user_requests}
        pool = [name for name in self._skills if (not only or name in only) and (not refine or name in self._confused)]
        self.wanted = [name for name in pool if redo or self._is_due(name)]

    def _attempt(self, name: str) -> str:
        against = f" against {' and '.join(sorted(self._confused[name]))}" if name in self._confused else ""
        varied = f" varying {digest(self._user_requests[name])[:6]}" if name in self._user_requests else ""
        return f"{self.model.name} on {self._skills[name].basis}{against}{varied}"

    def _is_due(self, name: str) -> bool:
        draft = self._stored.get(name, Draft())
        fresh = bool(draft.content()) and draft.drafted_from in ("", self._skills[name].basis)
        return (not fresh or name in self._extended) and self._attempt(name) not in draft.tried

    @cached_property
    def _routing(self) -> RoutingCheck:
        return RoutingCheck(self._generation, self._plan, open_embedder(chosen_model(self._embedder_name))[0])

    @cached_property
    def _relevance(self) -> Relevance:
        return Relevance(self._routing.entries({}), self._routing.embedder)

    def _messages(self, skill: SkillPlan) -> list[dict[str, str]]:
        """Make the prompt. Its neighbours are the confused skills, those that "not for" names, and the nearest."""
        confused = self._confused.get(skill.name, [])
        named = [name for name in re.findall(r"[a-z0-9_]+", skill.wording.not_for) if name in self._skills]
        near = self._relevance.nearest(skill.name, f"{skill.routing.headline} {skill.name}", _NEIGHBOURS)
        names = [name for name in dict.fromkeys((*confused, *named, *near)) if name != skill.name][:_NEIGHBOURS]
        now = self._stored.get(skill.name, Draft()).model_dump(include={"use_when", "not_for", "paraphrases"})
        confusion = {"confused_with": confused, "wording_now": now} if confused else None
        neighbours, requests = [self._skills[name] for name in names], self._user_requests.get(skill.name, ())
        return draft_messages(skill, neighbours, self._plan.language, confusion, requests)

    def estimate(self) -> tuple[int, int]:
        """Estimate the tokens if each draft passes at once, and if each takes all three tries at full length."""
        prompts = [draft_question(self._messages(self._skills[name])).prompt_tokens for name in self.wanted]
        likely = sum(prompts) + len(prompts) * (MAX_TOKENS // 2 + _CHECK_TOKENS)
        return likely, 3 * sum(prompts) + len(prompts) * (7 * MAX_TOKENS + 3 * _CHECK_TOKENS)

    @cached_property
    def journal(self) -> Path:
        """Replies are kept here as they come, so that a run that is cut short pays for none of them again."""
        key = f"{self._generation.package.resolve()} {self.model.name} {self.model.url}"
        return cache_folder() / f"drafting-{short_digest(key)}.jsonl"

    def run(self, jobs: int, advance: Callable[[], None]) -> DraftingResult:
        outcome = DraftingResult(self._generation.drafts)
        if not self.wanted:
            return outcome
        self.model.prepare()
        self._open_journal()
        answered: dict[str, Draft] = {}
        cut_short, offers = set(), Counter[str]()
        for name, draft, error, offered in self._ask_all(jobs):
            offers.update(offered)
            if error:
                outcome.error = error if isinstance(outcome.error, RejectedError | None) else outcome.error
                cut_short.add(name)
            if draft.content() or not error:
                answered[name] = draft
                advance()
        outcome.unasked = len(self.wanted) - len(answered)
        # What the model says of most skills is about none, though by chance it will fit one.
        generic = {text for text, skills in offers.items() if skills >= _GENERIC_AT and skills > len(answered) / 2}
        new = {name: without_any(draft, generic, "was drafted for most skills") for name, draft in answered.items()}
        new = {name: self._merged(name, draft) for name, draft in new.items()}
        new = without_leaks(without_shared(new, self._relevance), self._stored)
        if with_content(new):
            new, outcome.hits = self._routing.without_harm(self._stored, new)
        outcome.accepted = with_content(dict(sorted(new.items())))
        outcome.dropped = {name: draft.dropped for name, draft in sorted(new.items()) if not draft.content()}
        if outcome.accepted:
            done = [name for name in new if name in outcome.accepted or name not in cut_short]
            outcome.entries = {name: self._entry(name, new[name]) for name in done}
            outcome.drafts = Drafts(skills=self._routing.with_ranks({**self._stored, **outcome.entries}))
        return outcome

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

        later = Drafting(current, plan, self.model, embedder=self._embedder_name)
        began, current_drafts = renamed(self._stored), later._stored
        accepted = renamed({name: outcome.entries[name] for name in outcome.accepted})
        dropped, failures, new = dict(outcome.dropped), dict[str, Draft](), dict[str, Draft]()
        for name, entry in renamed(outcome.entries).items():
            was, now = began.get(name, Draft()), current_drafts.get(name, Draft())
            if name not in accepted:
                failures |= {name: entry} if name in later._skills and was == now else {}
            elif name not in later._skills:
                dropped[name] = ["The skill was removed meanwhile."]
            elif not now.says_the_same(was):
                dropped[name] = ["Its entry in drafts.yaml was changed meanwhile, and stays as it is."]
            else:
                new[name] = entry
        kept, hits = later._routing.without_harm(current_drafts, without_leaks(new, current_drafts))
        accepted = with_content(kept)
        dropped |= {name: draft.dropped for name, draft in kept.items() if name not in accepted}
        entries = failures | accepted if accepted else {}
        drafts = Drafts(skills=later._routing.with_ranks(current_drafts | entries)) if entries else current.drafts
        return replace(outcome, drafts=drafts, entries=entries, accepted=accepted, dropped=dropped, hits=hits)

    def _open_journal(self) -> None:
        try:
            self.journal.parent.mkdir(parents=True, exist_ok=True)
            self.journal.open("wb" if self._redo else "ab").close()
        except OSError as error:
            message, remedy = f"Replies cannot be kept here: {error.strerror}.", "Set SKILLGEN_CACHE to another folder."
            raise InputError("unwritable", self.journal.parent, message, remedy) from None
        self.model.remember_in(self.journal)

    def _ask_all(self, jobs: int) -> Iterator[DraftAttempt]:
        """Ask for each draft. After a failure that would meet every skill, no more calls start."""
        context, stopped = CheckContext(self._plan, self._relevance), list[ModelError]()
        own = re.compile(rf"{re.escape(self._plan.env_prefix)}_(?!BASE_URL|LIVE_URL|SERVER_|.*_SCOPE$)")
        secrets = [value for name, value in os.environ.items() if own.match(name)]

        def one(name: str) -> DraftAttempt:
            if stopped:
                return DraftAttempt(name, Draft(), stopped[0])
            asked = ask(self.model, context, self._skills[name], self._messages(self._skills[name]), secrets)
            if asked.error and not isinstance(asked.error, RejectedError):
                stopped.append(asked.error)
            return asked

        with ThreadPool(jobs) as pool:  # its threads are daemons, so an interrupt waits for no reply
            yield from pool.imap_unordered(one, self.wanted)

    def _merged(self, name: str, draft: Draft) -> Draft:
        """Add to a stored draft. Its test requests measure it, so they stay, and gain only variants of real ones."""
        old = self._stored.get(name)
        if name not in self._extended or not old or not old.content() or not draft.content():
            return draft
        held = {fold(case.request) for case in old.tests}
        added = [text for text in draft.paraphrases if fold(text) not in held]
        variants = [case for case in draft.tests if name in self._user_requests and fold(case.request) not in held]
        return old.but(
            use_when=draft.use_when or old.use_when,
            not_for=draft.not_for or old.not_for,
            paraphrases=list(dict.fromkeys((*old.paraphrases, *added)))[:_MAX_PARAPHRASES],
            triggers=list(dict.fromkeys((*old.triggers, *draft.triggers)))[:_MAX_PARAPHRASES],
            tests=[*old.tests, *variants],
            dropped=draft.dropped,
        )

    def _entry(self, name: str, draft: Draft) -> Draft:
        """Make what is stored. A dropped draft leaves the earlier one, with a record that saves asking again."""
        old, basis = self._stored.get(name, Draft()), self._skills[name].basis
        attempt = self._attempt(name)
        tried = [*(one for one in old.tried if f" on {basis}" in one and one != attempt), attempt]
        if not draft.content():
            return old.but(dropped=draft.dropped, tried=tried)
        return draft.but(model=self.model.name, drafted_from=basis, tried=tried if name in self._extended else [])
