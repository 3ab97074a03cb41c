"""What a skill does, in the document's own sentences."""

import re
from functools import cache

from skillgen.plan.identity.verbs import is_preflight
from skillgen.plan.model import Outline
from skillgen.plan.replies import responses_of
from skillgen.plan.wording.passages import HTTP, METHOD, REFERS_BACK, SALES_TALK, first_section, plain
from skillgen.support.prose import CJK, finish, says_deprecated, sentences, without_deprecated_label
from skillgen_runtime.language.words import (
    ARTICLES,
    PREPOSITIONS,
    as_verb,
    is_command,
    singular,
    split,
    wordset,
)

_MAX_HEADLINE, _MAX_OPENING = 200, 300
_MAX_SENTENCES = 5
_PREFLIGHT = "Send an OPTIONS request, which only asks what HTTP methods and headers are allowed."
_NOT_VERBS = PREPOSITIONS | wordset("if when once given after before while")
_FUNCTION_NAME = re.compile(
    r"(?!Get|Create|Update|Delete)([A-Z]\w+ ){1,3}(Get|Put|Patch)( V\d)?"
)  # as FastAPI titles one
_OTHER_VERBS = wordset(
    "obtain determine indicate specify provide use enumerate compute simulate invoke analyze analyse extract detect "
    "load"
)
_NOT_AN_OPENING = re.compile(
    r"(?i)\W*(note|requires?|deprecated|use |warning|important|unless |only |(update|tip|new)\W*:)"
)
_NOTE = re.compile(r"(?i)^\W*(note|warning|important|tip|beta|new) ?[:!]|\?$")
_LABEL = re.compile(r"^(\[[A-Za-z]+\]|TODO:?) +(?=\w)")
_FIRST_METHOD = re.compile(r"^(GET|POST|PUT|PATCH|DELETE)(?= [A-Za-z]+\b(?!/))")
_ENDPOINT_FOR = re.compile(r"(?i)^(\w+ )?endpoint for ")
_CLAUSE = re.compile(
    r"(?i)\b(is|are|was|be|has|have|can|will|may|must|should|not|no|only|if|this|you|todo|endpoints?|represents)\b"
)
_TELLS_OF_THE_CALL = re.compile(
    r"(?i)\bthis (api|method|call|operation|endpoint|service) (can be used|to|(?!is|has|does|requires|needs)\w+s)\b"
)
_SUBORDINATE = re.compile(r"(?i) (that|which|who|where|whether|if|when|you) .*")
_STATEMENT = re.compile(  # "Schedule entries are per day" opens with its subject
    r"(?i)\w+( (?!(that|which|who|what|how|where|whether|if|when|you|an?|the|all|they|there|and|or)\b)\w+){0,2}"
    r" (is|are|can|will|may|must)\b"
)
_ASKS = re.compile(r"(?i)(?!.*\b(success\w*|ok|response)\b)(get|list|fetch|retrieve|find|search)s? (?!of )\w+ \w")
_LABELLED = re.compile(r"\w+ \w+: ")  # "Sends events: pot.deleted" is a remark
_SCOPE = re.compile(r" (?:for|of|in) (.+)")
GETTING = wordset("get return list retrieve fetch show read")
EMPTY_WORDS = GETTING | wordset(
    "all about information info detail id and or is are be it you can will particular provided endpoint method "
    "operation api specific"
)


def headline(outline: Outline) -> str:
    """The summary; else the description's opening, if that says what is done; else the name, spelled out."""
    if is_preflight(outline.entry):
        return _PREFLIGHT
    operation = outline.entry.operation
    description = operation.description or (None if operation.summary else _told_by_response(outline))
    return _headline(without_deprecated_label(operation.summary), without_deprecated_label(description), outline.name)


def _told_by_response(outline: Outline) -> str | None:
    """The successful response's text, where that is written as a summary: "Get the cards of this rarity"."""
    response = responses_of(outline.entry).get(str(outline.reply.status))
    text = response.description if response and outline.effect == "read" else None
    return text if text and _ASKS.match(text) else None


def opening_of(outline: Outline) -> str:
    """What a description opens with: the document's first sentence if that makes the headline needless."""
    head = headline(outline)
    text = "".join(first_section(outline.entry.operation.description)[:1])
    if head == _PREFLIGHT or len(text) > _MAX_OPENING or CJK.search(text) or _NOT_AN_OPENING.match(text):
        return head
    if text.lower().startswith(head.lower().rstrip(".") + " ") and not _STATEMENT.match(text):
        return finish(text)
    if head.count(" ") > 2 and f", {head.lower().rstrip('.')} " in text.lower():  # "Given a key, get ..."
        return finish(text)
    verbs = {_first_word(text), _first_word(head)}
    has_same_verb = "" not in verbs and (len(verbs) == 1 or verbs <= GETTING | {"find"})
    is_known = as_verb(_first_word(text)) or _first_word(text) in _OTHER_VERBS or is_command(split(text))
    is_action = _opens_with_verb(text) and bool(is_known)  # "Chapters help viewers" only looks like one
    is_action = is_action or (has_same_verb and _first_word(head) == outline.identity.id.split("_")[0])
    if not is_action or _STATEMENT.match(text) or (_LABELLED.match(text) and not has_same_verb):
        return head
    said, told = terms_of(head) - EMPTY_WORDS - {"find"}, terms_of(text) - EMPTY_WORDS
    is_fuller = said < told or (said == told and head.istitle())
    # The same verb and most of the same words make a second sentence an echo of the first.
    is_echo = has_same_verb and len(said - told) == 1 <= len(said & told) and len(told - said) > 1
    if is_echo and (scope := _SCOPE.search(head)):  # "List pots for Kiln", at /kilns/{id}/pots
        is_echo = (terms_of(scope[1]) - told).isdisjoint(terms_of(outline.entry.path.rpartition("}/")[0]))
    keeps_verb = _first_word(head) not in GETTING or outline.effect == "read" or _first_word(text) in GETTING
    return finish(text) if (is_fuller or is_echo) and keeps_verb else head


def _first_word(text: str) -> str:
    """The word that opens a sentence, after any adverb, in its plain form."""
    words = [word for word in split(text)[:2] if as_verb(word) or not word.endswith("ly")]
    return (as_verb(words[0]) or singular(words[0])) if words else ""


@cache
def _headline(summary: str | None, description: str | None, name: str) -> str:
    verb = name.partition("_")[0]
    titles = _titles(_after_notes(summary, verb))
    openings = _openings(_after_notes(description, verb))
    # A title such as "Handle GET for tides" is the last resort.
    titles, last = ([], titles) if METHOD.search(summary or "") and openings else (titles, [])
    commands = [text for text in titles if _is_command(text) or _first_word(text) == verb]
    # A title that is a phrase is kept where the description leaves out a word of it that the name has too.
    phrase = "".join(text for text in titles if len(split(text)) > 3 and _without_status(text)[1:].islower())
    needed = (terms_of(phrase) & terms_of(name)) - EMPTY_WORDS
    commands += [text for text in openings if _is_command(text) and needed <= terms_of(text)]
    captions = list(filter(_is_caption, (_ENDPOINT_FOR.sub("", text) for text in openings)))
    told = filter(_TELLS_OF_THE_CALL.search, openings)
    text = next(iter((*commands, *titles, *captions, *told, *last)), name.replace("_", " ").capitalize())
    is_short_caption = (
        text in captions and text not in titles and len(split(text)) < 6 and not re.match(r"\w+(ing|ed) ", text)
    )
    is_name = text in titles and text not in commands and set() < terms_of(text) <= terms_of(name)
    is_bare = (is_name or is_short_caption) and not _opens_with_verb(text)
    if is_bare and verb in ("get", "list", "export") and not terms_of(text) & GETTING:
        verb = "get" if verb == "list" and not text.rstrip(".").endswith("s") else verb
        text = f"{verb.capitalize()} {_in_lower_case(text)}"  # Top domains
    if len(text) > _MAX_HEADLINE:
        text = re.split(r"; | [-–—] |, (?=which|including|such as|so |but )", text)[0]
    return finish(text[:1].upper() + text[1:])


def _without_status(title: str) -> str:
    """The title after a label in capitals, as in "IN PREVIEW - Fire a kiln"."""
    return re.sub(r"^[A-Z ]+ [-–] ", "", title)


def _titles(summary: str | None) -> list[str]:
    """The summary's first sentence, unless that is only a word, a path or the name of a function."""
    text = "".join(sentences(summary)[:1])
    if _FUNCTION_NAME.fullmatch(text) or re.fullmatch(r"(By|From|With|For)( \w+){1,3}", text):
        return []
    text = _FIRST_METHOD.sub(lambda found: found[0].capitalize(), text)
    text = plain(_LABEL.sub("", text)).rstrip(":：")
    return [text] if (" " in text or not text.isascii()) and not HTTP.search(text) else []


def _openings(description: str | None) -> list[str]:
    """The description's first sentence, and its first useful one, where they could say what is done."""
    found = [plain(_LABEL.sub("", text)) for text in (*sentences(description)[:1], *first_section(description)[:1])]
    found = [text for text in found if (" " in text or not text.isascii()) and not text.endswith((":", "："))]
    unfit = (HTTP.search, SALES_TALK.search, _NOT_AN_OPENING.match, REFERS_BACK.match, says_deprecated)
    return [text for text in found if not any(test(text) for test in unfit)]


def _is_command(text: str) -> bool:
    is_participle = re.match(r"\w+[^e]ed ", text)  # "Published articles" publishes nothing
    return bool(CJK.search(text)) or (_opens_with_verb(text) and not is_participle)


def _is_caption(text: str) -> bool:
    """Whether a sentence names what a skill gives or does, as "Tide data" does, and is no remark on it."""
    return not _CLAUSE.search(_SUBORDINATE.sub("", text)) and _first_word(text) not in _NOT_VERBS and ":" not in text


def _after_notes(text: str | None, verb: str) -> str | None:
    """Where a text opens with a note or an advertisement, its later sentence that has the skill's verb."""
    first, *rest = sentences(text)[:_MAX_SENTENCES] or [""]
    is_advertisement = SALES_TALK.search(first) and not _opens_with_verb(plain(first))
    if not (is_advertisement or _NOTE.search(first)):
        return text
    return next((one for one in rest if _first_word(plain(one)) == verb), text)


def _in_lower_case(title: str) -> str:
    """A title as it stands inside a sentence. One with further capitals may be a name, and keeps them all."""
    return title.lower() if title[1:].islower() else title


def _opens_with_verb(text: str) -> bool:
    words = split(text)
    words = words[1:] if words and words[0].endswith("ly") and not as_verb(words[0]) else words
    if len(words) < 2 or _STATEMENT.match(text):
        return False
    is_title = re.match(r"\S+ [A-Z]", text) and not is_command(words)  # "Sales Report" has no verb
    third_person = re.search("[^sui]s$", words[0]) and words[1] not in PREPOSITIONS and not is_title
    is_known = as_verb(words[0]) or words[0] in _OTHER_VERBS
    return bool(is_known or third_person or (is_command(words) and words[0] not in _NOT_VERBS))


@cache
def terms_of(text: str) -> frozenset[str]:
    words = {as_verb(found) or singular(found) for found in split(text)} - ARTICLES - PREPOSITIONS
    return frozenset((*words, *CJK.findall(text)))
