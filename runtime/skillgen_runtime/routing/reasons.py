"""Why a skill ranked where it did, in words."""

from collections.abc import Iterator

from skillgen_runtime.language.terms import CJK
from skillgen_runtime.routing.index import Index, Ranking

_PLACES = {"wording": "its description", "details": "its arguments and fields", "topic": "its namespace and tags"}


def explain(index: Index, ranking: Ranking, number: int) -> Iterator[str]:
    matched = index.matched_words(ranking, number)
    paired = "".join(word for word, _ in matched if len(word) == 2 and CJK.search(word))
    shown = [word if word == own else f"{word} ~ {own}" for word, own in matched if len(word) > 1 or word not in paired]
    yield f"words: {', '.join(shown[:8])}" if shown else "no word in common"
    if places := [label for name, label in _PLACES.items() if ranking.signals[name][number] > 0.4]:
        yield f"a leading match in {', '.join(places)}"
    meaning = ranking.signals.get("meaning")
    yield "lexical search only" if meaning is None else f"meaning: {meaning[number]:.2f}"
    if ranking.intents:
        verb = "fits" if ranking.parts["intent"][number] > 1.4 else "does not fit"
        yield f"{verb} a request to {' or '.join(sorted(ranking.intents))}"
    if ranking.parts["name"][number]:
        yield "the request is its name"
    if ranking.parts["identifier"][number]:
        yield "takes the kind of identifier that the request gives"
    if index.entries[number].deprecated:
        yield "deprecated"
