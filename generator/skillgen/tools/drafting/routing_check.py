"""Checks that drafts lose none of the user's own requests, which are routed without them and with them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from tqdm import tqdm

from skillgen.emit.render import catalog_of, routing_of
from skillgen.pipeline.generate import Generation
from skillgen.plan.model import Plan
from skillgen.plan.wording.drafts import bare_use_when, drafted_routing
from skillgen.project.drafts import Draft, DraftedCase
from skillgen.project.overrides import SkillOverride
from skillgen.support.prose import clip
from skillgen_runtime.client.package import Package
from skillgen_runtime.language.terms import fold, stem, words
from skillgen_runtime.routing.embedder import Embedder, chosen_model
from skillgen_runtime.routing.entries import SearchEntry, make_entries
from skillgen_runtime.routing.router import RECALLED, Router, RoutingDecision, open_embedder
from skillgen_runtime.testing.evaluation.baseline import read_baseline
from skillgen_runtime.testing.evaluation.cases import EvalCase
from skillgen_runtime.testing.evaluation.trials import plan_trials
from skillgen_runtime.testing.evaluation.variants import variants

_TRIMMING_ROUNDS = 8  # after these, a draft that still harms goes whole
_SAFE_RANK = 3


class RoutingCase(NamedTuple):
    """A request and its right skills. A `lexical` one is routed without the embedder, as the generated tests do."""

    request: str
    right: tuple[str, ...]
    lexical: bool = False

    def hit(self, decision: RoutingDecision) -> bool:
        return decision.picked in self.right if self.right else decision.picked is None

    def harmed(self, before: RoutingDecision, after: RoutingDecision) -> bool:
        if self.hit(before) or self.hit(after):
            return not self.hit(after)
        lost = bool({*self.right} & {*before.recalled}) and not {*self.right} & {*after.recalled}
        return lost or bool(self.right and before.picked and not after.picked)


Decisions = dict[RoutingCase, RoutingDecision]


class RoutingCheck:
    """Routes a package's requests under any set of drafts, and writes nothing."""

    def __init__(self, generation: Generation, plan: Plan, embedder: str | None) -> None:
        self._generation, self._plan, self._embedder_name = generation, plan, embedder
        self._overrides, self._names = generation.overrides.skills, {skill.name for skill in plan.skills}

    @cached_property
    def embedder(self) -> Embedder | None:
        return open_embedder(chosen_model(self._embedder_name))[0]

    @cached_property
    def _guarded(self) -> list[RoutingCase]:
        """The requests that may never be lost: the user's own, and those of the baseline."""
        if not self._generation.previous:
            return []
        package = Package(self._generation.package)
        own = [trial for trial in plan_trials(package) if trial.source == "user"]
        trials = [*own, *(row.trial for row in read_baseline(package) or ())]
        modes = {False, bool(self.embedder)}
        cases = (RoutingCase(one.request, (*one.right,), lexical) for one in trials for lexical in modes)
        return [case for case in dict.fromkeys(cases) if self._names.issuperset(case.right)]

    def entries(self, drafts: Mapping[str, Draft]) -> list[SearchEntry]:
        skills = [
            replace(one, routing=drafted_routing(one, drafts[one.name], self._overrides.get(one.name, SkillOverride())))
            if one.name in drafts
            else one
            for one in self._plan.skills
        ]
        plan = replace(self._plan, skills=skills)
        return list(make_entries(plan.name, catalog_of(plan)["skills"], routing_of(plan)))

    def _all_cases(self, drafts: Mapping[str, Draft]) -> list[RoutingCase]:
        starters = (EvalCase.model_validate(case) for skill in self._plan.skills for case in skill.cases)
        generated = [RoutingCase(one.request, (*one.right,)) for case in starters for one in (case, *variants(case, 1))]
        tests = (case for draft in drafts.values() for case in draft.tests)
        drafted = [
            RoutingCase(case.request, (case.skill,)) for case in tests if case.skill in self._names and case.skill
        ]
        return [case for case in dict.fromkeys((*self._guarded, *generated, *drafted)) if not case.lexical]

    def route(self, drafts: Mapping[str, Draft], cases: Sequence[RoutingCase]) -> Decisions:
        entries = self.entries(drafts) if cases else []
        routers = {
            lexical: Router(entries, None if lexical else self.embedder, [], self._plan.language)
            for lexical in {case.lexical for case in cases}
        }
        shown = tqdm(cases, "Measuring routing", leave=False, disable=len(cases) < 500 or None)
        return {case: routers[case.lexical].verdict(case.request) for case in shown}

    def confused(self, drafts: Mapping[str, Draft]) -> dict[str, list[str]]:
        """Find, for each skill, those that take its requests or lose theirs to it, the most frequent first."""
        found: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for case, decision in self.route(drafts, self._all_cases(drafts)).items():
            if case.right and decision.picked and not case.hit(decision):
                found[case.right[0]][decision.picked] += 1
                found[decision.picked][case.right[0]] += 1
        return {name: [other for other, _ in others.most_common(2)] for name, others in found.items()}

    def without_harm(self, stored: Mapping[str, Draft], new: Mapping[str, Draft]) -> dict[str, Draft]:
        """Take out of the `new` drafts whatever harms a request. One with nothing left gives way to `stored`."""
        new, before = dict(new), self.route(stored, self._guarded)
        for number in count():
            live = with_content(new)
            after = self.route({**stored, **live}, self._guarded) if live else {}
            harmed = [case for case, decision in after.items() if case.harmed(before[case], decision)]
            if not harmed:
                break
            for name, case in {self._at_fault(case, after[case], live): case for case in harmed}.items():
                new[name] = self._trimmed(new[name], case, after[case], whole=number >= _TRIMMING_ROUNDS)
        return new

    def _at_fault(self, case: RoutingCase, decision: RoutingDecision, live: Mapping[str, Draft]) -> str:
        involved = (name for name in (decision.picked, *case.right, *decision.recalled) if name in live)
        return next(involved, None) or max(live, key=lambda name: self._most_alike(case, live[name])[0])

    def _most_alike(self, case: RoutingCase, draft: Draft) -> tuple[float, str]:
        """Find the draft's indexed text that is most like the request."""
        asked = set(map(stem, words(case.request)))

        def likeness(text: str) -> float:
            own = set(map(stem, words(bare_use_when(text))))
            meaning = self.embedder.embed(text) @ self.embedder.embed(case.request) if self.embedder else 0
            return float(len(asked & own) / (2 + len(own)) + meaning)

        return max(((likeness(text), text) for text in draft.indexed()), default=(0, ""))

    def _trimmed(self, draft: Draft, case: RoutingCase, decision: RoutingDecision, *, whole: bool) -> Draft:
        harm = f"sent “{clip(case.request, 70)}” to {decision.picked or 'a refusal'}"
        _, worst = self._most_alike(case, draft)
        rest = draft.but(
            use_when="" if draft.use_when == worst else draft.use_when,
            summary="" if draft.summary == worst else draft.summary,
            paraphrases=[text for text in draft.paraphrases if text != worst],
            triggers=[text for text in draft.triggers if text != worst],
            translations={key: [text for text in texts if text != worst] for key, texts in draft.translations.items()},
            dropped=[*draft.dropped, f"routing: “{clip(worst, 70)}” {harm}."],
        )
        if whole or not (rest.use_when or rest.paraphrases):
            return Draft(dropped=[f"routing: The draft {harm}.", *draft.dropped])
        return rest

    def with_ranks(self, drafts: Mapping[str, Draft]) -> dict[str, Draft]:
        """Marks the test requests that lexical search finds with room to spare, for the generated tests to hold."""
        requests = {case.request for draft in drafts.values() for case in draft.tests if case.skill}
        cases = [RoutingCase(request, (), lexical=True) for request in sorted(requests)]
        recalled = {case.request: decision.recalled for case, decision in self.route(drafts, cases).items()}

        def with_rank(case: DraftedCase) -> DraftedCase:
            found = case.skill in recalled.get(case.request, [])[:_SAFE_RANK]
            return case.model_copy(update={"within": RECALLED if found else None})

        return {name: draft.but(tests=list(map(with_rank, draft.tests))) for name, draft in drafts.items()}


def without_leaks(drafts: Mapping[str, Draft]) -> dict[str, Draft]:
    """Drop each test request that is in the index, where it would test nothing."""
    indexed = {fold(text) for draft in drafts.values() for text in draft.indexed()}
    return {
        name: draft.but(tests=[case for case in draft.tests if fold(case.request) not in indexed])
        for name, draft in drafts.items()
    }


def with_content(drafts: Mapping[str, Draft]) -> dict[str, Draft]:
    return {name: draft for name, draft in drafts.items() if draft.content()}
