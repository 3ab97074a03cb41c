"""What a skill does, in the document's own sentences."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from skillgen.plan.model import Outline
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import CJK, direct, finish, sentences
from skillgen_runtime.language.words import (
    ARTICLES,
    PREPOSITIONS,
    as_verb,
    is_command,
    singular,
    split,
    wordset,
)

_MAX_HEADLINE = 200
_NOT_VERBS = PREPOSITIONS | wordset("if when once given after before while")
_FUNCTION_NAME = re.compile(
    r"(?!Get|Create|Update|Delete)([A-Z]\w+ ){1,3}(Get|Put|Patch)( V\d)?"
)  # as FastAPI titles one
_OTHER_VERBS = wordset("obtain determine indicate specify provide use enumerate compute simulate invoke")
_NOT_AN_OPENING = re.compile(r"(?i)\W*(note|requires?|deprecated|use |warning)")
_HTTP = re.compile(
    r"(?<![A-Za-z])(GET|POST|PUT|PATCH|DELETE|HEAD|HTTP|JSON)(?![A-Za-z])|://|(?<![\w)])/[\w{]"
    r"|\b[1-5]\d\d (OK|[A-Z][a-z]+ [A-Z]|Created|status|response|error)|redirect URL"
    r"|(?i:\b(status code|(request|response) (body|header)"
    r"|(returns?|receive|with|status of) (an? )?[2-5]\d\d\b|query (param|string)|comma.separated))"
)
_REFERS_BACK = re.compile(
    r"(It|This|They|These|Those|That|Both|Such|Then|The value|Otherwise|However|Instead|If (so|not|it)|For example"
    r"|Also|In (this|that) case|In addition|Additionally|Alternatively)\b"
)
_IRRELEVANT = re.compile(
    r"\b(endpoints?|api|headers?|parameters?|payload|responses?|oauth\w*|scopes?|access tokens?|permissions? required"
    r"|rate.limit\w*|media types?|paginat\w+|for (more|details|information)|(learn|read) more|more information|click"
    r"|documentation|prerequisites?|following|below|above|here|guide|must (be|have)|to use this|anonymously|empty)\b"
    r"|^\W*(note|required|\w+:\w)|\W\bsee\b|^see (also|the|[^a-z])|参照|参见|详见",
    re.IGNORECASE,
)
_SALES_TALK = re.compile(
    r"(?i)\b(we|our|(?-i:us)|easy|easily|effortless\w*|seamless\w*|powerful|simply|amazing|awesome|robust|handy"
    r"|(great|perfect|ideal) for|(world|best.in).class|(industry|market).leading|state.of.the.art|cutting.edge"
    r"|leverage\w*|empower\w*|best way|helps? you|(quick|fast|simple|convenient) (and|way)"
    r"|contact (support|sales)|sign up for|new in version|by passing in|need only supply)\b|!$"
)
_FRAGMENT = re.compile(
    r"^[(\[]|^[^(]*\)|\([^)]*$|[{}]|\b(e\.g|i\.e|are|is|the|of|and|or|include|includes)\.?$|^(E\.g|G\.)"
    r"|(?i:\bthis (method|call|route|operation|function|request)\b)"
)
_NEXT_SECTION = re.compile(r"\n *(?:#{1,6} |```|\||<h[1-6])")
_AS_JSON = re.compile(r"\b(in|as) JSON\b")
_ENDPOINT_FOR = re.compile(r"(?i)^(\w+ )?endpoint for ")
_CLAUSE = re.compile(r"(?i)\b(is|are|was|be|has|have|can|will|may|must|should|not|no|only|if|this|you|todo)\b")
_GETTING = wordset("get return list retrieve fetch show read")


def headline(outline: Outline) -> str:
    """The summary; else the description's opening, if that says what is done; else the name, spelled out."""
    operation = outline.entry.operation
    return _headline(operation.summary, operation.description, outline.name)


def fuller_headline(outline: Outline) -> str:
    """The description's opening, where that says all that the headline does and more. Otherwise the headline."""
    head = headline(outline)
    text = "".join(_unbroken(outline.entry.operation.description)[:1])
    if not (text.isascii() and _opens_with_verb(text) and len(text) <= _MAX_HEADLINE) or _is_noise(text):
        return head
    said, told = terms_of(head) - _GETTING, terms_of(text) - _GETTING
    verbs = {_verb_of(text), _verb_of(head)}
    return finish(text) if said < told and (len(verbs) == 1 or verbs <= _GETTING) else head


def _verb_of(text: str) -> str | None:
    return as_verb("".join(split(text)[:1]))


def _is_noise(sentence: str) -> bool:
    return bool(_SALES_TALK.search(sentence) or _FRAGMENT.search(sentence))


@cache
def _headline(summary: str | None, description: str | None, name: str) -> str:
    titles = [direct(text) for text in sentences(summary)[:1] if not _FUNCTION_NAME.fullmatch(text)]
    titles = [text for text in titles if not re.fullmatch(r"(By|From|With|For)( \w+){1,3}", text)]
    openings = [direct(text) for text in (*sentences(description)[:1], *usable_sentences(description)[:1])]
    openings = [text for text in openings if not text.endswith((":", "：")) and not _NOT_AN_OPENING.match(text)]
    openings = [text for text in openings if not _SALES_TALK.search(text)]
    commands = [text for text in (*titles, *openings) if CJK.search(text) or _opens_with_verb(text)]
    spoken = (text for text in (*commands, *titles) if " " in text or not text.isascii())
    spoken = (text for text in spoken if not _HTTP.search(_AS_JSON.sub("", text)))
    verb = name.partition("_")[0]
    text = next(spoken, None) or _from_caption(openings, verb) or name.replace("_", " ").capitalize()
    if text in titles and text not in commands and verb in ("get", "list") and set() < terms_of(text) <= terms_of(name):
        text = f"{verb.capitalize()} {_in_lower_case(text)}"  # Top domains
    if len(text) > _MAX_HEADLINE:
        text = re.split(r"; | [-–—] |, (?=which|including|such as|so |but )", text)[0]
    return finish(text)


def _from_caption(openings: Sequence[str], verb: str) -> str:
    """A headline from a description that only names what is read: "Tide data" gives "Get tide data"."""
    text = _ENDPOINT_FOR.sub("", "".join(openings[:1]))
    if not re.fullmatch(r"[A-Za-z]+( [A-Za-z]+){1,4}", text):
        return ""
    if any(pattern.search(text) for pattern in (_CLAUSE, _HTTP, _IRRELEVANT)):
        return ""
    if _opens_with_verb(text):
        return direct(text)
    if verb not in ("get", "list") or split(text)[0].endswith(("ing", "ed")):
        return ""
    return f"{verb.capitalize()} {_in_lower_case(text)}"


def _in_lower_case(title: str) -> str:
    """A title as it stands inside a sentence. One with further capitals may be a name, and keeps them all."""
    return title.lower() if title[1:].islower() else title


def _opens_with_verb(text: str) -> bool:
    words = split(text)
    words = words[1:] if words and words[0].endswith("ly") and not as_verb(words[0]) else words
    if len(words) < 2 or words[1] in ("is", "are", "can", "will", "may"):
        return False
    is_title = re.match(r"\S+ [A-Z]", text) and not is_command(words)  # "Sales Report" has no verb
    third_person = re.search("[^sui]s$", words[0]) and words[1] not in PREPOSITIONS and not is_title
    is_known = as_verb(words[0]) or words[0] in _OTHER_VERBS
    return bool(is_known or third_person or (is_command(words) and words[0] not in _NOT_VERBS))


@cache
def usable_sentences(description: str | None) -> tuple[str, ...]:
    """The description's opening sentences, less those on transport, access and where to read on."""
    kept, dropped = [], False
    for text in map(direct, sentences(description)[:4]):
        if text.endswith((":", "：")) or text.startswith("Prerequisite"):  # what follows are the items of a list
            break
        whole = len(split(text)) > 2 or len(CJK.findall(text)) > 4
        # A sentence that leans on the one before it makes no sense once that one is gone.
        irrelevant = _HTTP.search(text) or _IRRELEVANT.search(text)
        dropped = bool(not whole or irrelevant or (dropped and _REFERS_BACK.match(text)))
        kept += [] if dropped else [text]
    return tuple(kept)


def terms_of(text: str) -> set[str]:
    words = {as_verb(found) or singular(found) for found in split(text)} - ARTICLES - PREPOSITIONS
    return words | set(CJK.findall(text))


def detail_sentences(entry: OperationEntry, head: str) -> list[str]:
    """At most two sentences that say something the headline does not."""
    known = terms_of(head) | wordset("return get list retrieve fetch all about information detail id and or is")
    usable = [*usable_sentences(entry.operation.summary)[1:], *_unbroken(entry.operation.description)]
    news = []
    for text in takewhile(lambda text: not _is_noise(text), usable):
        terms = terms_of(text)
        covers = len(terms_of(head) - terms) <= (len(terms_of(head)) > 3)
        restates = (covers and len(terms - known) < 5) or (text.isascii() and split(text)[:4] == split(head)[:4])
        # A second sentence with the same verb would say the same thing twice.
        restates = restates or (covers and _verb_of(text) is not None and len(terms - known) < 8)
        if not restates and len(terms - known) > (2 if text.isascii() else 5):
            news.append(finish(text))
            known |= terms
    return news[:2]


def _unbroken(description: str | None) -> list[str]:
    """The usable sentences up to the first gap, since a later one may lean on what is left out."""
    section = _NEXT_SECTION.split((description or "").strip())[0]
    usable, texts = usable_sentences(description), list(map(direct, sentences(section)[:4]))
    first = [text for text in texts[:1] if text in usable]
    if texts and not first and not (CJK.search(texts[0]) or _opens_with_verb(texts[0])):
        return []
    return [*first, *takewhile(usable.__contains__, texts[1:])]
