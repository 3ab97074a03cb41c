"""Takes texts out of drafts: above all those that stand twice, and so tell no skills apart or test nothing."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from skillgen.project.drafts import Draft
from skillgen.tools.drafting.relevance import Relevance
from skillgen_runtime.language.terms import fold


def without_text(draft: Draft, text: str, reason: str) -> Draft:
    """Take one text out. With no use-when and no paraphrase left, only the reasons stay."""
    words = {name: [word for word in found if word != text] for name, found in draft.argument_words.items()}
    rest = draft.but(
        use_when="" if draft.use_when == text else draft.use_when,
        paraphrases=[other for other in draft.paraphrases if other != text],
        triggers=[other for other in draft.triggers if other != text],
        argument_words={name: found for name, found in words.items() if found},
        dropped=[*draft.dropped, reason],
    )
    return rest if rest.use_when or rest.paraphrases else Draft(dropped=rest.dropped)


def without_any(draft: Draft, folded: Collection[str], why: str) -> Draft:
    for text in _indexed(draft):
        if fold(text) in folded:
            draft = without_text(draft, text, f"“{text[:70]}” {why}.")
    return draft


def without_shared(drafts: Mapping[str, Draft], relevance: Relevance) -> dict[str, Draft]:
    """Leave a text that several drafts have only in the one that it fits best."""
    drafts, owners = dict(sorted(drafts.items())), defaultdict(list)
    for name, draft in drafts.items():
        for text in _indexed(draft):
            owners[fold(text)].append((name, text))
    for shared in owners.values():
        keeper, _ = max(shared, key=lambda pair: relevance.score(*pair)) if len(shared) > 1 else shared[0]
        for name, text in shared:
            if name != keeper:
                drafts[name] = without_text(drafts[name], text, f"“{text[:70]}” was also drafted for {keeper}.")
    return drafts


def without_leaks(new: Mapping[str, Draft], stored: Mapping[str, Draft]) -> dict[str, Draft]:
    """Keep test requests out of the index. Of a text that is both, the stored copy stays, or else the indexed one."""
    staying = [draft for name, draft in stored.items() if not new.get(name, Draft()).content()]
    tests = {fold(case.request) for draft in staying for case in draft.tests}
    new = {name: without_any(draft, tests, "is a test request of another skill's draft") for name, draft in new.items()}
    indexed = {fold(text) for draft in (*staying, *new.values()) for text in _indexed(draft)}
    for name, draft in new.items():
        leaked = [case for case in draft.tests if fold(case.request) in indexed]
        new[name] = draft.but(
            tests=[case for case in draft.tests if case not in leaked],
            dropped=[*draft.dropped, *(f"tests: “{case.request[:70]}” is in the index." for case in leaked)],
        )
    return new


def _indexed(draft: Draft) -> list[str]:
    return list(filter(None, (draft.use_when, *draft.paraphrases, *draft.triggers)))
