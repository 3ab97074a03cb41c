"""What the document says of an operation beyond its headline."""

import re
from itertools import pairwise

from skillgen.plan.identity.verbs import is_preflight
from skillgen.plan.model import Outline
from skillgen.plan.replies import responses_of
from skillgen.plan.wording.deprecation import POINTS_TO_SUCCESSOR
from skillgen.plan.wording.headlines import EMPTY_WORDS, terms_of
from skillgen.plan.wording.passages import REFERS_BACK, first_section, is_rule, is_warning, plain, warnings_in
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import CJK, finish, join, sentences
from skillgen_runtime.language.words import wordset

_MAX_REPLY = 160
_MAX_LATE_WARNINGS = 2
_OF_ANY_REPLY = wordset(
    "success successful successfully ok response request requested result object data json containing resource newly "
    "add create update modified delete "
    "operation succeeded was were has have been no not content default expected everything worked as body valid "
    "processed completed retrieved found array collection matching criteria search status code 200 201 202"
)
_STATUS = re.compile(r"(?i)^(2\d\d|ok|success(ful)?|created)\b( \w+)? ?[-:,] *")
_REPLY = re.compile(r"(?:(?i:returns?) |(?=(?i:an?|the|list of|array of) ))(?P<what>(?!(?:if|when|true|no)\b)\w.+?)\.?")
_CLAUSE = re.compile(
    r"\b(is|are|was|were|has|have|will|shall|contains|been|succeeded|successful\w*|[2-5]\d\d|empty|response)\b"
)
_GOES_ON = re.compile(r"\b(also|too|latter|former|otherwise|(this|that) case)\b")
_DELETED = re.compile(r"Deletes? an? (\w+)(?=\.| from )")
_MANY = re.compile(r"(?i)\b(list|array|collection|page) of\b")


def detail_sentences(entry: OperationEntry, opening: str) -> list[str]:
    """The document's sentences that say something the opening does not, in their order; then its later warnings."""
    if is_preflight(entry):
        return []
    operation = entry.operation
    further = list(first_section(operation.summary))
    if len(sentences(operation.summary)) == 1:  # a title that the opening has replaced must have much to add
        further = [text for text in further if len(terms_of(text) - terms_of(opening) - EMPTY_WORDS) > 2]
        further = [text for text in further if not text.istitle() and " - " not in text]
    prose = [*further, *first_section(operation.description)]
    late = [text for text in warnings_in(operation.description) if plain(text) not in map(plain, prose)][
        :_MAX_LATE_WARNINGS
    ]
    known, news = terms_of(opening) | EMPTY_WORDS, []
    for text, following in pairwise((*prose, *late, "")):
        if operation.deprecated and (POINTS_TO_SUCCESSOR.search(text) or "deprecat" in text.lower()):
            continue  # the notice of deprecation has it
        terms = terms_of(text)
        if (deleted := _DELETED.search(opening)) and _DELETED.match(text) and not terms_of(deleted[1]) <= terms:
            continue  # it deletes something else, so it was copied from elsewhere
        is_needed = is_rule(text) or is_warning(text) or REFERS_BACK.match(following)
        least = 6 if CJK.search(text) else 1 if is_needed else 2
        if len(terms - known) >= least:
            news.append(finish(text))
            known |= terms
    return news


def fitting_details(details: list[str], usual: int, most: int) -> list[str]:
    """The sentences from the start that fit the usual room. The first one, warnings and rules may take the most."""
    chosen: set[int] = set()

    def add(index: int, room: int) -> bool:
        needed = {index}
        while min(needed) and _needs_previous(details[min(needed)]):
            needed.add(min(needed) - 1)
        fits = len(join(details[one] for one in chosen | needed)) < room
        chosen.update(needed if fits else ())
        return fits

    for index, text in enumerate(details):
        if index == 0 or is_warning(text):
            add(index, most)
    for index, text in enumerate(details):
        if is_rule(text):
            add(index, (usual + most) // 2)
    for index in range(len(details)):
        if index not in chosen and not add(index, usual):
            break
    return [details[index] for index in sorted(chosen)]


def _needs_previous(sentence: str) -> bool:
    return bool(REFERS_BACK.match(sentence) or (_GOES_ON.search(sentence) and not is_warning(sentence)))


def stated_reply(outline: Outline, summary: str) -> str:
    """What the successful response's own description says comes back, if the summary has not said so."""
    reply = outline.reply
    if reply.status == 204:
        return ""
    found = next(filter(None, map(_REPLY.fullmatch, _on_success(outline))), None)
    if not found or _CLAUSE.search(what := found["what"]) or not _news(what, summary):
        return ""
    if _MANY.search(what) and reply.subject_fields and not reply.is_list:
        return ""  # the schema says otherwise, so the sentence was copied from elsewhere
    if _MANY.search(what) and terms_of(what).isdisjoint(terms_of(f"{summary} {outline.name} {outline.entry.path}")):
        return ""  # a list of something else, so it was copied too
    what = re.sub(r"^(?=[Ll]ist of )[Ll]", "a l", what)
    return f"Returns {what[0].lower() + what[1:] if re.match('(An?|The|List|Array) ', what) else what}."


def _on_success(outline: Outline) -> list[str]:
    response = responses_of(outline.entry).get(str(outline.reply.status))
    texts = [_STATUS.sub("", text) for text in sentences(response.description)[:2]] if response else []
    return [text for text in texts if len(text) <= _MAX_REPLY and first_section(text)]


def _news(text: str, summary: str) -> frozenset[str]:
    return terms_of(text) - terms_of(summary) - EMPTY_WORDS - _OF_ANY_REPLY
