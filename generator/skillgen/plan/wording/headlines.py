"""What a skill does, in the document's own sentences."""

import re
from collections.abc import Sequence
from functools import cache

from skillgen.plan.model import Outline
from skillgen.support.prose import CJK, direct, finish, says_deprecated, sentences, without_deprecated_label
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
_MAX_SENTENCES = 5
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
    r"|(returns?|receive|with|status of) (an? )?[2-5]\d\d\b|query (param|string)|comma.separated"
    r"|(wrap|nest) (\w+ ){0,2}(param\w*|attributes|fields) (in|under)))|\[\w+\]\[\w+\]"
)
REFERS_BACK = re.compile(
    r"(It|This|They|These|Those|That|Both|Such|Then|The value|Otherwise|However|Instead|If (so|not|it)|For example"
    r"|Also|In (this|that) case|In addition|Additionally|Alternatively)\b"
)
_OFF_TOPIC = re.compile(
    r"\b((?<!per )api(?! keys?)|headers?|payload|oauth\w*|scopes?|access tokens?|permissions? required|rate.limit\w*"
    r"|media types?|pagination|for (more|details|information)|(learn|read) more|more information|click"
    r"|documentation|prerequisites?|following|below|above|here|guide|to use this|anonymously)\b"
    r"|^\W*(required|\w+:\w)|\W\bsee\b|^see (also|the|[^a-z])|参照|参见|详见",
    re.IGNORECASE,
)
# Worth reading in a description, but no help in finding a skill or in saying what it does.
_INCIDENTAL = re.compile(r"(?i)\b(endpoints?|api|parameters?|responses?|paginat\w+|must (be|have)|empty)\b|^\W*note")
POINTS_TO_SUCCESSOR = re.compile(
    r"(?i)^(please )?use (?!this\b|to\b)|\b(instead|(replaced|superseded) (by|with)|in favou?r of|(migrate|moved) to)\b"
    r"|deprecated\W+(please )?use\b"
)
_SALES_TALK = re.compile(
    r"(?i)\b(we|our|(?-i:us)|easy|easily|effortless\w*|seamless\w*|powerful|simply|amazing|awesome|robust|handy"
    r"|(great|perfect|ideal) for|(world|best.in).class|(industry|market).leading|state.of.the.art|cutting.edge"
    r"|leverage\w*|empower\w*|best way|helps? you|(quick|fast|simple|convenient) (and|way)"
    r"|contact (support|sales)|sign up for|new in version|by passing in|need only supply)\b|!$"
)
_FRAGMENT = re.compile(
    r"^[(\[*]|^[^(]*\)|\([^)]*$|[{}]|\b(e\.g|i\.e|are|is|the|of|and|or|include|includes)\.?$|^(E\.g|G\.)"
)
_NAMES_THE_CALL = re.compile(r"(?i)\bthis (method|call|route|operation|function|request|endpoint)\b")
_NOTE = re.compile(r"(?i)^\W*(note|warning|important|tip|beta|new) ?[:!]|\?$")
_NEXT_SECTION = re.compile(r"\n *(?:#{1,6} |```|\||<h[1-6])")
_AS_JSON = re.compile(r"\b(in|as) JSON\b")
_ENDPOINT_FOR = re.compile(r"(?i)^(\w+ )?endpoint for ")
_CLAUSE = re.compile(r"(?i)\b(is|are|was|be|has|have|can|will|may|must|should|not|no|only|if|this|you|todo)\b")
GETTING = wordset("get return list retrieve fetch show read")


def headline(outline: Outline) -> str:
    """The summary; else the description's opening, if that says what is done; else the name, spelled out."""
    operation = outline.entry.operation
    return _headline(
        without_deprecated_label(operation.summary), without_deprecated_label(operation.description), outline.name
    )


def fuller_headline(outline: Outline) -> str:
    """The description's opening, where that says all that the headline does and more. Otherwise the headline."""
    head = headline(outline)
    text = "".join(informative_sentences(outline.entry.operation.description)[:1])
    has_same_verb = _first_word(text) == _first_word(head) != "" and len(split(text)) > 2
    is_action = _opens_with_verb(text) or (has_same_verb and _first_word(head) == outline.identity.id.split("_")[0])
    if not (text.isascii() and is_action and len(text) <= _MAX_HEADLINE) or _NAMES_THE_CALL.search(text):
        return head
    said, told = terms_of(head) - GETTING, terms_of(text) - GETTING
    is_fuller = said < told or (said == told and head.istitle())
    keeps_verb = _first_word(head) not in GETTING or _first_word(text) in GETTING
    return finish(text) if is_fuller and keeps_verb else head


def _first_word(text: str) -> str:
    """The word that opens a sentence, after any adverb, in its plain form."""
    words = [word for word in split(text)[:2] if as_verb(word) or not word.endswith("ly")]
    return (as_verb(words[0]) or singular(words[0])) if words else ""


@cache
def informative_sentences(description: str | None) -> tuple[str, ...]:
    """The sentences of a description's first section that tell a caller something, and can be read by themselves."""
    section = _NEXT_SECTION.split((without_deprecated_label(description) or "").strip())[0]
    kept, dropped = [], False
    for text in map(direct, sentences(section)[:_MAX_SENTENCES]):
        if text.endswith((":", "：")) or text.startswith("Prerequisite"):
            break
        whole = len(split(text)) > 2 or len(CJK.findall(text)) > 4
        is_noise = any(pattern.search(text) for pattern in (_HTTP, _OFF_TOPIC, _SALES_TALK, _FRAGMENT))
        dropped = bool(not whole or is_noise or says_deprecated(text) or (dropped and REFERS_BACK.match(text)))
        kept += [] if dropped else [re.sub(r"__([^_]+ [^_]+)__", r"\1", text)]
    return tuple(kept)


@cache
def _headline(summary: str | None, description: str | None, name: str) -> str:
    verb = name.partition("_")[0]
    summary, description = _after_notes(summary, verb), _after_notes(description, verb)
    titles = [direct(text) for text in sentences(summary)[:1] if not _FUNCTION_NAME.fullmatch(text)]
    titles = [text for text in titles if not re.fullmatch(r"(By|From|With|For)( \w+){1,3}", text)]
    openings = [direct(text) for text in (*sentences(description)[:1], *usable_sentences(description)[:1])]
    openings = [text for text in openings if not text.endswith((":", "：")) and not _NOT_AN_OPENING.match(text)]
    openings = [text for text in openings if not (_SALES_TALK.search(text) or says_deprecated(text))]
    commands = [text for text in (*titles, *openings) if CJK.search(text) or _opens_with_verb(text)]
    spoken = (text for text in (*commands, *titles) if " " in text or not text.isascii())
    spoken = (text for text in spoken if not _HTTP.search(_AS_JSON.sub("", text)))
    text = next(spoken, None) or _from_caption(openings, verb) or name.replace("_", " ").capitalize()
    is_caption = text in titles and text not in commands and set() < terms_of(text) <= terms_of(name)
    if is_caption and verb in ("get", "list", "export"):
        text = f"{verb.capitalize()} {_in_lower_case(text)}"  # Top domains
    if len(text) > _MAX_HEADLINE:
        text = re.split(r"; | [-–—] |, (?=which|including|such as|so |but )", text)[0]
    return finish(text)


def _after_notes(text: str | None, verb: str) -> str | None:
    """Where a text opens with a note or an advertisement, its later sentence that has the skill's verb."""
    first, *rest = sentences(text)[:_MAX_SENTENCES] or [""]
    is_advertisement = _SALES_TALK.search(first) and not _opens_with_verb(direct(first))
    if not (is_advertisement or _NOTE.search(first)):
        return text
    return next((one for one in rest if _first_word(direct(one)) == verb), text)


def _from_caption(openings: Sequence[str], verb: str) -> str:
    """A headline from a description that only names what is read: "Tide data" gives "Get tide data"."""
    text = _ENDPOINT_FOR.sub("", "".join(openings[:1]))
    if not re.fullmatch(r"[A-Za-z]+( [A-Za-z]+){1,4}", text):
        return ""
    if any(pattern.search(text) for pattern in (_CLAUSE, _HTTP, _OFF_TOPIC, _INCIDENTAL)):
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
        irrelevant = _HTTP.search(text) or _OFF_TOPIC.search(text) or _INCIDENTAL.search(text)
        dropped = bool(not whole or irrelevant or (dropped and REFERS_BACK.match(text)))
        kept += [] if dropped else [text]
    return tuple(kept)


def terms_of(text: str) -> set[str]:
    words = {as_verb(found) or singular(found) for found in split(text)} - ARTICLES - PREPOSITIONS
    return words | set(CJK.findall(text))
