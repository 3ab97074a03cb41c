"""A draft earns its place: requests that are not in the index are routed without it and with it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from typing import NamedTuple

from tqdm import tqdm

from skillgen.emit.render import catalog_of, routing_of
from skillgen.pipeline.generate import Generation
from skillgen.plan.drafted import bare_use_when, drafted_routing
from skillgen.plan.model import Plan
from skillgen.project.drafts import Draft
from skillgen.project.overrides import SkillOverride
from skillgen.support.prose import clip
from skillgen.tools.drafting.relevance import Relevance
from skillgen_runtime.client.package import Package
from skillgen_runtime.language.terms import stem, words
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


class Probe(NamedTuple):
    """`lexical` ones are routed without the embedder, as the generated tests do."""

    group: str
    request: str
    right: tuple[str, ...]
    lexical: bool = False

    def hit(self, verdict: RoutingDecision) -> bool:
        return verdict.picked in self.right if self.right else verdict.picked is None

    def harmed(self, before: RoutingDecision, after: RoutingDecision) -> bool:
        if self.hit(before) or self.hit(after):
            return not self.hit(after)
        lost = bool({*self.right} & {*before.recalled}) and not {*self.right} & {*after.recalled}
        return lost or bool(self.right and before.picked and not after.picked)


Verdicts = dict[Probe, RoutingDecision]


@dataclass(frozen=True)
class Earned:
    """`hits` has, for each group of requests, the right picks before and after, and the number of requests."""

    drafts: dict[str, Draft]
    hits: dict[str, tuple[int, int, int]]


class Scales:
    """Routes under any set of drafts, with nothing written."""

    def __init__(self, generation: Generation, plan: Plan, embedder: Embedder | None) -> None:
        self._plan, self.embedder, self._overrides = plan, embedder, generation.overrides.skills
        self._names = {skill.name for skill in plan.skills}
        self._fixed = self._fixed_probes(generation)

    def _fixed_probes(self, generation: Generation) -> list[Probe]:
        starters = (EvalCase.model_validate(case) for skill in self._plan.skills for case in skill.cases)
        cases = [*starters, *map(EvalCase.model_validate, self._plan.unservable)]
        found = [Probe("generated", one.request, (*one.right,)) for case in cases for one in (case, *variants(case, 1))]
        if generation.previous:
            package = Package(generation.package)
            own = [trial for trial in plan_trials(package) if trial.source == "user"]
            for trial in (*own, *(row.trial for row in read_baseline(package) or ())):
                group = "user" if trial.group == "user" else "guarded"
                found += (Probe(group, trial.request, (*trial.right,), plain) for plain in {False, bool(self.embedder)})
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

    def probes(self, drafts: Mapping[str, Draft]) -> list[Probe]:
        tests = (case for name, draft in drafts.items() if name in self._names for case in draft.tests)
        drafted = [Probe("drafted", case.request, (case.skill,) if case.skill else ()) for case in tests]
        return [probe for probe in dict.fromkeys((*self._fixed, *drafted)) if self._names.issuperset(probe.right)]

    def route(self, drafts: Mapping[str, Draft], probes: Sequence[Probe]) -> Verdicts:
        entries = self.entries(drafts)
        routers = {
            lexical: Router(entries, None if lexical else self.embedder, [], self._plan.language)
            for lexical in {probe.lexical for probe in probes}
        }
        shown = tqdm(probes, "Measuring routing", leave=False, disable=len(probes) < 500 or None)
        return {probe: routers[probe.lexical].verdict(probe.request) for probe in shown}

    def confused(self, drafts: Mapping[str, Draft]) -> dict[str, list[str]]:
        """For each skill, those that take its requests or lose theirs to it, the most frequent first."""
        found: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for probe, verdict in self.route(drafts, [one for one in self.probes(drafts) if not one.lexical]).items():
            if probe.right and verdict.picked and not probe.hit(verdict):
                found[probe.right[0]][verdict.picked] += 1
                found[verdict.picked][probe.right[0]] += 1
        return {name: [other for other, _ in others.most_common(2)] for name, others in found.items()}

    def earn(self, standing: Mapping[str, Draft], new: Mapping[str, Draft]) -> Earned:
        """Take out of the `new` drafts whatever harms a request. One with nothing left gives way to `standing`."""
        probes = self.probes({**standing, **new})
        before = self.route(standing, probes)
        while isinstance(found := self._trim(standing, dict(new), before), Probe):
            del before[found]
        kept, after = found
        counted = [one for one in self.probes({**standing, **_live(kept)}) if not one.lexical and one in after]
        hits = {
            group: (sum(one.hit(before[one]) for one in own), sum(one.hit(after[one]) for one in own), len(own))
            for group in ("user", "drafted", "generated")
            if (own := [probe for probe in counted if probe.group == group])
        }
        return Earned(kept, hits)

    def _trim(
        self, standing: Mapping[str, Draft], new: dict[str, Draft], before: Verdicts
    ) -> tuple[dict[str, Draft], Verdicts] | Probe:
        """The drafts once they harm nothing, or a request that is no fair test.

        That is a stock off-topic request which several drafts draw, as "sing me a lullaby" is for a music API.
        """
        suspects = probes = list(before)
        drawn: defaultdict[Probe, set[str]] = defaultdict(set)
        for number in count():
            after = self.route({**standing, **_live(new)}, suspects)
            harms = self._harms(before, after, _live(new))
            if not harms and suspects is probes:
                break
            for name, probe in harms.items():
                drawn[probe] |= {name} if probe.group == "generated" and not probe.right else set()
                if len(drawn[probe]) > 1:
                    return probe
                new[name] = self._trimmed(new[name], probe, after[probe], whole=number >= _TRIMMING_ROUNDS)
            near = [one for one in probes if one in drawn or harms.keys() & {*one.right, before[one].picked}]
            suspects = near if harms else probes
        return new, after

    def _harms(self, before: Verdicts, after: Verdicts, live: Mapping[str, Draft]) -> dict[str, Probe]:
        """For each draft at fault, one request that it harms.

        A request of the user's, a variant of one, or one in the baseline may never be lost. Generated and drafted ones
        are noisier, so within each of those groups a draft may lose as many as it gains.
        """
        index = cache(lambda: Relevance([one for one in self.entries(live) if one.name in live], self.embedder))

        def suspects(probe: Probe) -> list[str]:
            few = len(live) <= _MAX_SUSPECTS
            return ([] if few else index().nearest("", probe.request, _MAX_SUSPECTS)) or [*live][:_MAX_SUSPECTS]

        found: dict[str, Probe] = {}
        gained = (probe for probe, verdict in after.items() if probe.hit(verdict) and not probe.hit(before[probe]))
        credit = Counter((one.group, one.right[0]) for one in gained if one.right and one.group in _NOISY)
        for probe, verdict in after.items():
            if live and probe.harmed(before[probe], verdict):
                involved = (name for name in (verdict.picked, *probe.right, *verdict.recalled) if name in live)
                name = next(involved, None) or max(suspects(probe), key=lambda one: self._likest(probe, live[one])[0])
                credit[probe.group, name] -= 1
                if credit[probe.group, name] < 0:
                    found.setdefault(name, probe)
        return found

    def _likest(self, probe: Probe, draft: Draft) -> tuple[float, str]:
        """The draft's indexed text that is most like the request."""
        asked = set(map(stem, words(probe.request)))

        def likeness(text: str) -> float:
            own = set(map(stem, words(bare_use_when(text))))
            meaning = self.embedder.embed(text) @ self.embedder.embed(probe.request) if self.embedder else 0
            return float(len(asked & own) / (2 + len(own)) + meaning)

        spoken = (word for said in draft.argument_words.values() for word in said)
        texts = filter(None, (*draft.paraphrases, *draft.triggers, *spoken, draft.use_when))
        return max(((likeness(text), text) for text in texts), default=(0, ""))

    def _trimmed(self, draft: Draft, probe: Probe, verdict: RoutingDecision, *, whole: bool) -> Draft:
        harm = f"sent “{clip(probe.request, 70)}” to {verdict.picked or 'a refusal'}"
        _, worst = self._likest(probe, draft)
        less = without_text(draft, worst, f"routing: “{clip(worst, 70)}” {harm}.")
        if whole or not (less.use_when or less.paraphrases):
            return Draft(dropped=[f"routing: The draft {harm}.", *draft.dropped])
        return less

    def ranked(self, drafts: Mapping[str, Draft]) -> dict[str, Draft]:
        """Marks the test requests that lexical search finds with room to spare, for the generated tests to hold."""
        cases = {case.request for draft in drafts.values() for case in draft.tests if case.skill}
        verdicts = self.route(drafts, [Probe("drafted", request, (), lexical=True) for request in sorted(cases)])
        recalled = {probe.request: verdict.recalled for probe, verdict in verdicts.items()}

        def within(request: str, skill: str | None, was: int | None) -> int | None:
            found = recalled.get(request, [])[: was or _SAFE_RANK]
            return (was or RECALLED) if skill in found else None

        return {
            name: draft.but(
                tests=[
                    case.model_copy(update={"within": within(case.request, case.skill, case.within)})
                    for case in draft.tests
                ]
            )
            for name, draft in drafts.items()
        }


def _live(drafts: Mapping[str, Draft]) -> dict[str, Draft]:
    return {name: draft for name, draft in drafts.items() if draft.content()}


def without_text(draft: Draft, text: str, reason: str) -> Draft:
    said = {name: [word for word in found if word != text] for name, found in draft.argument_words.items()}
    return draft.but(
        use_when="" if draft.use_when == text else draft.use_when,
        paraphrases=[other for other in draft.paraphrases if other != text],
        triggers=[other for other in draft.triggers if other != text],
        argument_words={name: found for name, found in said.items() if found},
        dropped=[*draft.dropped, reason],
    )
