"""Routes a request by the user's triggers, then recall by words and meaning, then a pick or a refusal."""

import logging
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skillgen_runtime.common.extras import needs
from skillgen_runtime.language import Language, nearest
from skillgen_runtime.language.terms import fold, has_identifier, has_name, stem
from skillgen_runtime.routing import acts
from skillgen_runtime.routing.embedder import LEXICAL, Embedder
from skillgen_runtime.routing.entries import SearchEntry
from skillgen_runtime.routing.index import WEIGHTS, Index, Ranking, Scores, best_of
from skillgen_runtime.routing.matches import Match, Route
from skillgen_runtime.routing.messages import message_for
from skillgen_runtime.routing.reasons import explain
from skillgen_runtime.routing.things import things_of
from skillgen_runtime.routing.triggers import Triggers

MAX_CHARACTERS = 2000
RECALLED = 8
_MIN_EVIDENCE = {"hybrid": 3.8, "lexical": 1.6, "characters": 1.5}
_SMALL_SET, _IDENTIFIER_EVIDENCE = 150, 1.5
_CLOSE = 0.3
_ROUNDING = 0.1  # a quantised model's scores may differ a little from one processor to another
_SUPPLIED_HITS, _SUPPLIER_GAP, _NAME_BONUS = 3, 1.0, 3.5
_UNREAD = "The embedding model does not read this script, so search was lexical. A multilingual model would help."


class RoutingDecision(NamedTuple):
    """`near` holds the answers, None for a refusal, that rounding alone could have given instead."""

    picked: str | None
    recalled: list[str]
    near: list[str | None]


def open_embedder(model: str, *, download: bool = True) -> tuple[Embedder | None, list[str]]:
    """The model, or a warning that search will do without it."""
    if model == LEXICAL:
        return None, []
    try:
        with needs("routing"):
            return Embedder(model, download=download), []
    except Exception as error:  # noqa: BLE001 - the hub, ONNX Runtime and tokenizers share no base class
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        warning = f"Search is lexical only: the embedding model {model} could not be loaded ({cause})."
        logging.getLogger("skillgen").warning(warning)
        return None, [warning]


class Router:
    def __init__(
        self, entries: Sequence[SearchEntry], embedder: Embedder | None, warnings: list[str], language: Language
    ) -> None:
        self._entries, self._warnings, self._language = entries, warnings, language
        self._index = Index(entries, embedder)
        self._mode: Literal["hybrid", "lexical"] = "hybrid" if embedder else "lexical"
        self._numbers = {entry.qualified: number for number, entry in enumerate(entries)}
        self._namespaces = np.array([entry.namespace for entry in entries])
        self._qualified_namespaces = np.array([f"{entry.package}.{entry.namespace}" for entry in entries])
        self._finders = [number for number, entry in enumerate(entries) if entry.finds_by_name]
        self._triggers = Triggers(entries)

    def search(self, request: str, k: int, namespaces: Collection[str] | None) -> list[Match]:
        ranked = self._rank(request, namespaces)
        if ranked is None:
            return []
        ranking, own, triggered = ranked
        scores, lifted = self._with_suppliers(request, ranking, own)
        return [self._match(n, ranking, scores[n], triggered.get(n), lifted.get(n)) for n in best_of(scores, k)]

    def _with_suppliers(self, request: str, ranking: Ranking, own: Scores) -> tuple[Scores, dict[int, str]]:
        """A request without an identifier needs one looked up, so the skills that do that follow the leading hits."""
        scores, lifted = own.copy(), {}
        hits = [] if has_identifier(request) else best_of(own, _SUPPLIED_HITS)

        def lift(number: int, score: float, reason: str) -> None:
            if -np.inf < scores[number] < score:
                scores[number], lifted[number] = score, reason

        for number in self._finders if hits and has_name(request) else ():
            lift(number, min(own[number] + _NAME_BONUS, ranking.scores[hits[0]] - _CLOSE), "looks things up by name")
        for hit in hits:
            for argument, names in self._entries[hit].suppliers.items():
                numbers = [self._numbers[name] for name in names]
                reason = f"yields {argument} for {self._entries[hit].qualified}"
                for number in {numbers[0], max(numbers, key=own.__getitem__)}:
                    lift(number, ranking.scores[hit] - _SUPPLIER_GAP, reason)
        return scores, lifted

    def verdict(self, request: str) -> RoutingDecision:
        """What `route` decides, without the cost of explaining it."""
        ranked = self._rank(request, None)
        if ranked is None:
            return RoutingDecision(None, [], [])
        best = best_of(ranked[1], RECALLED)
        names = [self._entries[number].qualified for number in best]
        ranking, scores, triggered = ranked
        margin = np.inf if best[0] in triggered else self._margin(request, ranking, best[0])
        noise = _ROUNDING * (ranking.mode == "hybrid")
        tied = [name for name, number in zip(names, best, strict=True) if scores[best[0]] - scores[number] < noise]
        near = [*(tied if margin > -noise else ()), *([None] if margin < noise else ())]
        return RoutingDecision(names[0] if margin >= 0 else None, names, near)

    def route(self, request: str, namespaces: Collection[str] | None, namespace_first: bool) -> Route:
        ranked = self._rank(request, namespaces)
        if ranked is None:
            reason = "long" if isinstance(request, str) and len(request) > MAX_CHARACTERS else "empty"
            message = message_for(reason, self._language, request)
            return Route(status="refused", user_message=message, mode=self._mode, warnings=self._warnings)
        ranking, scores, triggered = ranked
        if namespace_first:
            names, groups = np.unique(self._qualified_namespaces, return_inverse=True)
            mass = np.bincount(groups, np.exp(scores - scores.max()), len(names))
            scores = np.where(groups == mass.argmax(), scores, -np.inf)
        best = best_of(scores, RECALLED)
        candidates = [self._match(number, ranking, scores[number], triggered.get(number)) for number in best]
        route = Route(
            status="matched",
            candidates=candidates,
            mode="hybrid" if ranking.mode == "hybrid" else "lexical",
            warnings=self._warnings + [_UNREAD] * (self._mode == "hybrid" and ranking.mode != "hybrid"),
        )
        if best[0] not in triggered and self._margin(request, ranking, best[0]) < 0:
            route.status, route.user_message = "refused", message_for("unfit", self._language, request)
            return route
        entry, outright = self._entries[best[0]], best[0] in triggered or ranking.parts["name"][best[0]] > 0
        if entry.effect == "destructive" and not outright and not self._is_asked_for(request, entry):
            return self._ask_first(route, candidates[0], request)
        route.match, route.namespace = candidates[0], candidates[0].namespace
        if len(best) > 1 and scores[best[0]] - scores[best[1]] < _CLOSE:
            choices = [self._entries[number].headline.rstrip(".。") for number in best[:2]]
            if not all(choices) or choices[0] == choices[1]:
                choices = [one.name.replace("_", " ") for one in candidates[:2]]
            route.status, route.alternative = "ambiguous", candidates[1]
            route.user_message = message_for("close", self._language, request).format(*choices)
        return route

    def _is_asked_for(self, request: str, entry: SearchEntry) -> bool:
        request = self._index.mend_typos(request)
        return acts.asks_for(request, entry) and not acts.asks_of_another_thing(request, entry, self._nouns)

    @cached_property
    def _nouns(self) -> set[str]:
        return {stem(thing) for entry in self._entries for thing in things_of(entry)}

    def check_act(self, route: Route, request: str) -> Route:
        """A language model's route, or a question if its destructive pick is another act than the request names."""
        match = route.match
        if match is None or match.effect != "destructive" or self.triggers(request, match.name):
            return route
        mistaken = acts.asks_otherwise(request, self._entries[self._numbers[match.name]])
        return self._ask_first(route, match, request) if mistaken else route

    def _ask_first(self, route: Route, match: Match, request: str) -> Route:
        entry = self._entries[self._numbers[match.name]]
        act = entry.headline.rstrip(".。") or entry.name.replace("_", " ")
        route.status, route.match, route.alternative, route.namespace = "ambiguous", None, match, None
        route.calls, route.missing = [], []
        route.user_message = message_for("unasked", self._language, request).format(act)
        return route

    def triggers(self, request: str, name: str) -> bool:
        """Whether one of this skill's triggers is in the request."""
        return self._numbers[name] in dict(self._triggers.found_in(request))

    def _margin(self, request: str, ranking: Ranking, number: int) -> float:
        """How far a skill's words and meaning are above refusal. Among more skills, one fits better by chance."""
        if ranking.parts["name"][number]:
            return np.inf
        evidence = sum(ranking.parts[name][number] for name in WEIGHTS[ranking.mode])
        matched = [word for word, _ in self._index.matched_words(ranking, number)]
        if has_identifier(request) and matched:
            evidence += _IDENTIFIER_EVIDENCE
        if ranking.mode == "characters" and all(len(word) == 1 for word in matched):
            # Lone characters in common are chance, unless they name the skill or are most of the request.
            names_it = any(word in self._entries[number].headline for word in matched)
            evidence *= 0.5 if names_it or ranking.signals["covered"][number] > 0.5 else 0
        return float(evidence - _MIN_EVIDENCE[ranking.mode] - np.log(max(1, len(self._entries) / _SMALL_SET)))

    def _rank(self, request: str, namespaces: Collection[str] | None) -> tuple[Ranking, Scores, dict[int, str]] | None:
        """Each skill's score, with a triggered skill above all others and one outside the namespaces at -inf."""
        allowed = self._within(namespaces)
        if not isinstance(request, str) or len(request) > MAX_CHARACTERS:
            return None
        request = request.encode(errors="replace").decode()
        fired = [(number, trigger) for number, trigger in self._triggers.found_in(request) if allowed[number]]
        triggered = dict(sorted(fired, key=lambda found: len(found[1])))
        ranking = self._index.rank(request) or (self._index.rank(self._entries[fired[0][0]].name) if fired else None)
        if ranking is None:
            return None
        scores = np.where(allowed, ranking.scores, -np.inf)
        for number, trigger in triggered.items():  # the longest trigger is the most specific
            scores[number] += 100 * len(fold(trigger))
        return ranking, scores, triggered

    def _within(self, namespaces: Collection[str] | None) -> NDArray[np.bool_]:
        wanted = [namespaces] if isinstance(namespaces, str) else list(namespaces or ())
        for name in wanted:
            if name not in self._namespaces and name not in self._qualified_namespaces:
                raise ValueError(f"There is no namespace {name!r}.{nearest(name, map(str, set(self._namespaces)))}")
        if not wanted:
            return np.ones(len(self._entries), dtype=bool)
        return np.isin(self._namespaces, wanted) | np.isin(self._qualified_namespaces, wanted)

    def _match(
        self, number: int, ranking: Ranking, score: float, trigger: str | None, supplies: str | None = None
    ) -> Match:
        entry = self._entries[number]
        reasons = [f"the trigger {trigger!r} is in the request"] if trigger else [supplies] if supplies else []
        return Match(
            name=entry.qualified,
            namespace=entry.namespace,
            operation=entry.operation,
            effect=entry.effect,
            description=entry.description,
            score=round(float(1 / (1 + np.exp((_MIN_EVIDENCE[ranking.mode] + 4 - score) / 3))), 3),
            reasons=[*reasons, *explain(self._index, ranking, number)],
            suppliers=entry.suppliers,
        )
