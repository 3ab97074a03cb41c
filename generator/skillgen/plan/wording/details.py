"""What the document says of an operation beyond its headline."""

import re

from skillgen.plan.model import Outline
from skillgen.plan.replies import responses_of
from skillgen.plan.wording.headlines import (
    GETTING,
    POINTS_TO_SUCCESSOR,
    REFERS_BACK,
    informative_sentences,
    terms_of,
)
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import direct, finish, sentences, without_deprecated_label
from skillgen_runtime.language.words import split, wordset

_MAX_DETAILS = 3
_MAX_REPLY = 140
_EMPTY_WORDS = GETTING | wordset(
    "all about information detail id and or is are be it you can will particular provided endpoint method operation"
)
_OF_ANY_REPLY = wordset(
    "success successful successfully ok response request requested result object data json containing resource newly "
    "add create update modified delete"
)
_CONSEQUENCE = re.compile(r"(?i)\b(permanent\w*|irreversibl\w+|also|too|as well|along with|including|cannot|only)\b")
_CAUTION = re.compile(
    r"(?i)\b(overwrit\w+|(overrides|replaces) (\w+ )?existing|irreversibl\w+|cannot be undone"
    r"|limited (number|amount)|(at most|up to|maximum of) \d+)\b"
)
_REPLY = re.compile(r"(?:Returns?|(?=(?:An?|The) ))\s*(?P<what>(?!(?:if|when|true|no)\b)[A-Za-z][\w ,'-]+)\.?")
_CLAUSE = re.compile(r"\b(is|are|was|were|has|have|will|been|succeeded|successful\w*|[2-5]\d\d|empty|response)\b")
_MANY = re.compile(r"(?i)\b(list|array|collection|page) of\b")


def detail_sentences(entry: OperationEntry, head: str) -> list[str]:
    """The first few sentences that say something the headline does not. Cautions lead, since space may run out."""
    operation, said = entry.operation, terms_of(head)
    known, news = said | _EMPTY_WORDS, []
    summary = without_deprecated_label(operation.summary)
    titles = [finish(direct(text)) for text in sentences(summary)]
    before = titles[: titles.index(head) + 1] if head in titles else titles[:1]
    further = [text for text in informative_sentences(summary) if finish(text) not in before]
    for text in (*further, *informative_sentences(operation.description)):
        if operation.deprecated and POINTS_TO_SUCCESSOR.search(text):
            continue  # the notice of deprecation has it
        terms = terms_of(text)
        restates = len(said - terms) <= (len(said) > 2) or split(text)[:4] == split(head)[:4]
        least = 6 if not text.isascii() else 1 if _CONSEQUENCE.search(text) else 3 if restates else 2
        if len(terms - known) >= least:
            news.append(finish(text))
            known |= terms
    if not any(map(REFERS_BACK.match, news)):
        news.sort(key=lambda text: not _CAUTION.search(text))
    return news[:_MAX_DETAILS]


def stated_reply(outline: Outline, summary: str) -> str:
    """What the successful response's own description says comes back, if the summary has not said so."""
    reply = outline.reply
    response = responses_of(outline.entry).get(str(reply.status))
    if not response or reply.status == 204 or re.search(r"\bReturns?\b|\bresponse\b", summary):
        return ""
    found = next(filter(None, map(_REPLY.fullmatch, sentences(response.description)[:2])), None)
    if not found or len(what := found["what"]) > _MAX_REPLY or _CLAUSE.search(what):
        return ""
    if _MANY.search(what) and reply.subject_fields and not reply.is_list:
        return ""  # the schema says otherwise, so the sentence was copied from elsewhere
    if not terms_of(what) - terms_of(summary) - _EMPTY_WORDS - _OF_ANY_REPLY:
        return ""
    return f"Returns {what[0].lower() + what[1:] if re.match('(An?|The) ', what) else what}."
