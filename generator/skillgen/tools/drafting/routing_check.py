"""Checks that drafts harm no routing: requests that are not in the index are routed without them and with them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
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
from skillgen.tools.drafting.duplicates import without_text
from skillgen.tools.drafting.relevance import Relevance, stems
from skillgen_runtime.client.package import Package
from skillgen_runtime.routing.embedder import Embedder
from skillgen_runtime.routing.entries import SearchEntry, make_entries
from skillgen_runtime.routing.router import RECALLED, Router, RoutingDecision
from skillgen_runtime.testing.evaluation.baseline import read_baseline
from skillgen_runtime.testing.evaluation.cases import EvalCase
from skillgen_runtime.testing.evaluation.trials import plan_trials
from skillgen_runtime.testing.evaluation.variants import variants

_TRIMMING_ROUNDS = 8  # after these, a draft that still harms goes whole
_SAFE_RANK = 3
_MAX_SUSPECTS = 20  # drafts that are held against a harmed request one by one
_NOISY = ("generated", "drafted")


class RoutingCase(NamedTuple):
    """A request and its right skills. A `lexical` one is routed without the embedder, as the generated tests do."""

    group: str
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
Hits = dict[str, tuple[int, int, int]]  # by group: the right picks before and after, and the number of requests


class RoutingCheck:
    """Routes a package's requests under any set of drafts, and writes nothing."""

    def __init__(self, generation: Generation, plan: Plan, embedder: Embedder | None) -> None:
        self._plan, self.embedder, self._overrides = plan, embedder, generation.overrides.skills
        self._names = {skill.name for skill in plan.skills}
        self._fixed = self._fixed_cases(generation)

    def _fixed_cases(self, generation: Generation) -> list[RoutingCase]:
        starters = (EvalCase.model_validate(case) for skill in self._plan.skills for case in skill.cases)
        cases = [*starters, *map(EvalCase.model_validate, self._plan.unservable)]
        cases = [one for case in cases for one in (case, *variants(case, 1))]
        found = [RoutingCase("generated", case.request, (*case.right,)) for case in cases]
        if generation.previous:
            package = Package(generation.package)
            own = [trial for trial in plan_trials(package) if trial.source == "user"]
            for trial in (*own, *(row.trial for row in read_baseline(package) or ())):
                group = "user" if trial.group == "user" else "guarded"
                for lexical in {False, bool(self.embedder)}:
                    found.append(RoutingCase(group, trial.request, (*trial.right,), lexical))
        return found

    def entries(self, drafts: Mapping[str, Draft]) -> list[SearchEntry]:
        skills = [
            replace(one, routing=drafted_routing(one, drafts[one.name], self._overrides.get(one.name, SkillOverride())))
            if one.name in drafts
            else one
            for one in self._plan.skills
        ]
        plan = replace(self._plan, skills=skills)
        return list(make_entries(plan.name, catalog_of(plan)["skills"], routing_of(plan)))

    def cases(self, drafts: Mapping[str, Draft]) -> list[RoutingCase]:
        tests = (case for name, draft in drafts.items() if name in self._names for case in draft.tests)
        drafted = [RoutingCase("drafted", case.request, (case.skill,) if case.skill else ()) for case in tests]
        return [case for case in dict.fromkeys((*self._fixed, *drafted)) if self._names.issuperset(case.right)]

    def route(self, drafts: Mapping[str, Draft], cases: Sequence[RoutingCase]) -> Decisions:
        entries = self.entries(drafts)
        routers = {
            lexical: Router(entries, None if lexical else self.embedder, [], self._plan.language)
            for lexical in {case.lexical for case in cases}
        }
        shown = tqdm(cases, "Measuring routing", leave=False, disable=len(cases) < 500 or None)
        return {case: routers[case.lexical].verdict(case.request) for case in shown}

    def confused(self, drafts: Mapping[str, Draft]) -> dict[str, list[str]]:
        """Find, for each skill, those that take its requests or lose theirs to it, the most frequent first."""
        found: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for case, decision in self.route(drafts, [one for one in self.cases(drafts) if not one.lexical]).items():
            if case.right and decision.picked and not case.hit(decision):
                found[case.right[0]][decision.picked] += 1
                found[decision.picked][case.right[0]] += 1
        return {name: [other for other, _ in others.most_common(2)] for name, others in found.items()}

    def without_harm(self, stored: Mapping[str, Draft], new: Mapping[str, Draft]) -> tuple[dict[str, Draft], Hits]:
        """Take out of the `new` drafts whatever harms a request. One with nothing left gives way to `stored`."""
        cases = self.cases({**stored, **new})
        before = self.route(stored, cases)
        while isinstance(found := self._trim(stored, dict(new), before), RoutingCase):
            del before[found]
        kept, after = found
        counted = [one for one in self.cases({**stored, **with_content(kept)}) if not one.lexical and one in after]
        hits = {
            group: (sum(one.hit(before[one]) for one in own), sum(one.hit(after[one]) for one in own), len(own))
            for group in ("user", "drafted", "generated")
            if (own := [case for case in counted if case.group == group])
        }
        return kept, hits

    def _trim(
        self, stored: Mapping[str, Draft], new: dict[str, Draft], before: Decisions
    ) -> tuple[dict[str, Draft], Decisions] | RoutingCase:
        """Return the drafts once they harm nothing, or else a request that is no fair test.

        That is a stock off-topic request which several drafts draw, as "sing me a lullaby" is for a music API.
        """
        suspects = cases = list(before)
        drawn: defaultdict[RoutingCase, set[str]] = defaultdict(set)
        for number in count():
            after = self.route({**stored, **with_content(new)}, suspects)
            harms = self._harms(before, after, with_content(new))
            if not harms and suspects is cases:
                break
            for name, case in harms.items():
                drawn[case] |= {name} if case.group == "generated" and not case.right else set()
                if len(drawn[case]) > 1:
                    return case
                new[name] = self._trimmed(new[name], case, after[case], whole=number >= _TRIMMING_ROUNDS)
            near = [one for one in cases if one in drawn or harms.keys() & {*one.right, before[one].picked}]
            suspects = near if harms else cases
        return new, after

    def _harms(self, before: Decisions, after: Decisions, live: Mapping[str, Draft]) -> dict[str, RoutingCase]:
        """Find, for each draft at fault, one request that it harms.

        A request of the user's, a variant of one, or one in the baseline may never be lost. Generated and drafted ones
        are noisier, so within each of those groups a draft may lose as many as it gains.
        """
        index = cache(lambda: Relevance([one for one in self.entries(live) if one.name in live], self.embedder))

        def suspects(case: RoutingCase) -> list[str]:
            few = len(live) <= _MAX_SUSPECTS
            return ([] if few else index().nearest("", case.request, _MAX_SUSPECTS)) or [*live][:_MAX_SUSPECTS]

        found: dict[str, RoutingCase] = {}
        gained = (case for case, decision in after.items() if case.hit(decision) and not case.hit(before[case]))
        credit = Counter((one.group, one.right[0]) for one in gained if one.right and one.group in _NOISY)
        for case, decision in after.items():
            if live and case.harmed(before[case], decision):
                involved = (name for name in (decision.picked, *case.right, *decision.recalled) if name in live)
                name = next(involved, None) or max(suspects(case), key=lambda one: self._most_alike(case, live[one])[0])
                credit[case.group, name] -= 1
                if credit[case.group, name] < 0:
                    found.setdefault(name, case)
        return found

    def _most_alike(self, case: RoutingCase, draft: Draft) -> tuple[float, str]:
        """Find the draft's indexed text that is most like the request."""
        asked = stems(case.request)

        def likeness(text: str) -> float:
            own = stems(bare_use_when(text))
            meaning = self.embedder.embed(text) @ self.embedder.embed(case.request) if self.embedder else 0
            return float(len(asked & own) / (2 + len(own)) + meaning)

        argument_words = (word for words in draft.argument_words.values() for word in words)
        texts = filter(None, (*draft.paraphrases, *draft.triggers, *argument_words, draft.use_when))
        return max(((likeness(text), text) for text in texts), default=(0, ""))

    def _trimmed(self, draft: Draft, case: RoutingCase, decision: RoutingDecision, *, whole: bool) -> Draft:
        harm = f"sent “{clip(case.request, 70)}” to {decision.picked or 'a refusal'}"
        _, worst = self._most_alike(case, draft)
        rest = without_text(draft, worst, f"routing: “{clip(worst, 70)}” {harm}.")
        if whole or not rest.content():
            return Draft(dropped=[f"routing: The draft {harm}.", *draft.dropped])
        return rest

    def with_ranks(self, drafts: Mapping[str, Draft]) -> dict[str, Draft]:
        """Marks the test requests that lexical search finds with room to spare, for the generated tests to hold."""
        requests = {case.request for draft in drafts.values() for case in draft.tests if case.skill}
        cases = [RoutingCase("drafted", request, (), lexical=True) for request in sorted(requests)]
        recalled = {case.request: decision.recalled for case, decision in self.route(drafts, cases).items()}

        def with_rank(case: DraftedCase) -> DraftedCase:
            found = case.skill in recalled.get(case.request, [])[: case.within or _SAFE_RANK]
            return case.model_copy(update={"within": (case.within or RECALLED) if found else None})

        return {name: draft.but(tests=list(map(with_rank, draft.tests))) for name, draft in drafts.items()}


def with_content(drafts: Mapping[str, Draft]) -> dict[str, Draft]:
    return {name: draft for name, draft in drafts.items() if draft.content()}
