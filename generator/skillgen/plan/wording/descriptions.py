"""What a skill does, when to use it and what it is not for, derived from the document alone."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from skillgen.plan.model import Outline, RequestPlan, WordingPlan
from skillgen.plan.wording.phrases import is_sayable, label_of, say, series
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import CJK, clip, direct, finish, join, one_line, sentences
from skillgen_runtime.language import Language
from skillgen_runtime.language.words import (
    ARTICLES,
    PREPOSITIONS,
    as_verb,
    head_noun,
    is_command,
    plural,
    singular,
    split,
    wordset,
)

MAX_CHARACTERS, MAX_CJK_CHARACTERS = 600, 250
_MAX_FIELDS = 4
_MAX_HEADLINE, _MAX_CASE = 200, 70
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
_PAGING = re.compile(
    r"(.*_)?(page|cursor|offset|limit|sort|order|direction|fields|expand|pretty|token|format)(_(by|size|index|number|no))?"
    r"|max_.*|start(_at)?|after|before|starting_after|ending_before|include.*|exclude.*|with_.*|count|continue|watch|dry_run"
    r"|skip|top|take|size|marker|next.*|select|embed|sort.*|order.*by|callback|alt|.*version|lang(uage)?|locale"
)
_TECHNICAL = re.compile(
    r"(.*_)?(ids?|gid|sid|uuid|sha|urls?|uris?|href|self|links?|object|kind|etag|livemode|ok|metadata|api_version)"
    r"|code|msg|success|data|resource_type|.*_at|meta|errors?(_.*)?|warnings?|properties|attributes|body|headers?"
    r"|results?|response.*|successful|pagination"
)
_NOT_EDITABLE = re.compile(
    r"limit|offset|cursor|page(_size|_token)?|per_page|(order|sort)_?by|sort(_?order)?|(only_)?fields|timestamp"
    r"|(date_|last_?)?(created|updated|modified)(_(on|date|time))?"
)
_AS_JSON = re.compile(r"\b(in|as) JSON\b")
_ENDPOINT_FOR = re.compile(r"(?i)^(\w+ )?endpoint for ")
_CLAUSE = re.compile(r"(?i)\b(is|are|was|be|has|have|can|will|may|must|should|not|no|only|if|this|you|todo)\b")
_USUAL = wordset(
    "q query search keyword text name title subject status state description amount total price quantity email items"
)
_OBSCURE = wordset("html raw can has is allow enable enabled request response subtype")
_FILTERS = re.compile(r"(?i)\bfilter|^(only|limit to|restrict)|\b(return|show|list|include) only")
_NOT_CRITERIA = wordset(
    "filter filters filtering view where since until before after min max gt gte lt lte contains not is only "
    "and or lat lon lng latitude longitude"
)
_SEARCH_TEXTS = wordset("q query search keyword")
_VAGUE = wordset("all one list id detail information about data")
_CHANGE_VERBS = wordset("update edit modify change patch set replace")
_DOUBLES_LAST_LETTER = wordset(
    "get set put run stop pin unpin ban unban star unstar tag ship drop skip swap log submit reset rerun "
    "transfer commit untag flag"
)


def max_characters(language: Language) -> int:
    return MAX_CHARACTERS if language == "en" else MAX_CJK_CHARACTERS


def shorter_summaries(summary: str) -> list[str]:
    """The summary, and then the same with ever fewer sentences."""
    parts = sentences(summary)
    return [summary, *(join(parts[:count]) for count in range(len(parts) - 1, 0, -1))]


def not_for_sentence(cases: Sequence[tuple[str, str]], language: Language) -> str:
    """Words each case that a skill is not for, with the skill to use for it."""
    parts = [say("instead", language, case=case, name=name) for case, name in cases]
    text = " or ".join(parts) + "." if language == "en" else "；".join(parts) + "。"
    return say("not for", language, text=text) if cases else ""


def describe_skill(outline: Outline, neighbours: Sequence[Outline], language: Language) -> WordingPlan:
    """Words a skill. Where space is short, the user's text comes first; then the headline, rules and detail."""
    limit = max_characters(language)
    head = headline(outline)
    head = clip(join([say("deprecated", language) if outline.entry.operation.deprecated else "", head]), limit * 2 // 3)
    use_when = user_sentence(outline.override.use_when, "use when", language)
    not_for = user_sentence(outline.override.not_for, "not for", language)

    def fits(*parts: str) -> bool:
        return len(join(parts)) <= limit

    if use_when is None:
        use_when = _use_when(outline, language)
        use_when = use_when if fits(head, use_when, not_for or "") and len(use_when) < limit / 2.5 else ""
    if not_for is None:
        options = (_not_for(outline, neighbours[:count], language) for count in (2, 1))
        not_for = next((text for text in options if fits(head, use_when, text)), "")
    summary = head
    for sentence in _detail(outline.entry, head):
        if len(join([summary, sentence])) > limit / 2 or not fits(summary, sentence, use_when, not_for):
            break
        summary = join([summary, sentence])
    returns = "" if re.search(r"\b[Rr]eturn(s|ed)\b", summary[len(head) :]) else _returns(outline, head, language)
    summary = join([summary, returns]) if fits(summary, returns, use_when, not_for) else summary
    return WordingPlan(
        summary=summary,
        use_when=use_when,
        rule=_rule(outline, language),
        not_for=not_for,
        description=clip(join([summary, use_when, not_for]), limit),
    )


def headline(outline: Outline) -> str:
    """The summary; else the description's opening, if that says what is done; else the name, spelled out."""
    operation = outline.entry.operation
    return _headline(operation.summary, operation.description, outline.name)


@cache
def _headline(summary: str | None, description: str | None, name: str) -> str:
    titles = [direct(text) for text in sentences(summary)[:1] if not _FUNCTION_NAME.fullmatch(text)]
    titles = [text for text in titles if not re.fullmatch(r"(By|From|With|For)( \w+){1,3}", text)]
    openings = [direct(text) for text in (*sentences(description)[:1], *usable_sentences(description)[:1])]
    openings = [text for text in openings if not text.endswith((":", "：")) and not _NOT_AN_OPENING.match(text)]
    commands = [text for text in (*titles, *openings) if CJK.search(text) or _opens_with_verb(text)]
    spoken = (text for text in (*commands, *titles) if " " in text or not text.isascii())
    spoken = (text for text in spoken if not _HTTP.search(_AS_JSON.sub("", text)))
    verb = name.partition("_")[0]
    text = next(spoken, None) or _from_caption(openings, verb) or name.replace("_", " ").capitalize()
    if text in titles and text not in commands and verb in ("get", "list") and set() < _terms(text) <= _terms(name):
        text = f"{verb.capitalize()} {text[0].lower() + text[1:] if text[1:2].islower() else text}"  # Top domains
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
    return f"{verb.capitalize()} {text[0].lower() + text[1:] if text[1].islower() else text}"


def _opens_with_verb(text: str) -> bool:
    words = split(text)
    words = words[1:] if words and words[0].endswith("ly") and not as_verb(words[0]) else words
    if len(words) < 2 or words[1] in ("is", "are", "can", "will", "may"):
        return False
    third_person = re.search("[^sui]s$", words[0]) and words[1] not in PREPOSITIONS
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


def _terms(text: str) -> set[str]:
    words = {as_verb(found) or singular(found) for found in split(text)} - ARTICLES - PREPOSITIONS
    return words | set(CJK.findall(text))


def _detail(entry: OperationEntry, head: str) -> list[str]:
    """At most two sentences that say something the headline does not."""
    known = _terms(head) | wordset("return get list retrieve fetch all about information detail id and or is")
    usable = [*usable_sentences(entry.operation.summary)[1:], *_unbroken(entry.operation.description)]
    news = []
    for text in usable:
        terms = _terms(text)
        covers = len(_terms(head) - terms) <= (len(_terms(head)) > 3)
        restates = (covers and len(terms - known) < 5) or (text.isascii() and split(text)[:4] == split(head)[:4])
        if not restates and len(terms - known) > (2 if text.isascii() else 5):
            news.append(finish(text))
            known |= terms
    return news[:2]


def _unbroken(description: str | None) -> list[str]:
    """The usable sentences up to the first gap, since a later one may lean on what is left out."""
    usable, texts = usable_sentences(description), list(map(direct, sentences(description)[:4]))
    first = [text for text in texts[:1] if text in usable]
    return [*first, *takewhile(usable.__contains__, texts[1:])]


def _returns(outline: Outline, head: str, language: Language) -> str:
    """What comes back, where the reply's schema says more than the headline does."""
    reply = outline.reply
    if reply.output == "Download":
        return "" if head.startswith("Return") else say("returns file", language)
    given = {arg.name for arg in outline.request.arguments.values() if arg.location == "path"}
    names = [name for name in reply.subject_fields if is_sayable(name) and not name.startswith(("_", "@", "$"))]
    telling = _prominent([name for name in names if name not in given and not _is_technical(name)])
    telling = [name for name in telling if not _PAGING.fullmatch("_".join(split(name)))]
    own = {*map(singular, split(outline.name))}
    identifiers = [name for name in names if _is_identifier(name) and {*split(name)[:-1]} <= own and name not in given]
    shown = list(dict.fromkeys([*sorted(identifiers, key=len)[:1], *telling]))[:_MAX_FIELDS]
    if set(shown) <= {"message", "status", "detail"} or len(shown) < min(2, len(names)):
        return ""
    if len(shown) < len(names) and not (identifiers or _USUAL & {word for name in shown for word in split(name)}):
        return ""  # a few obscure fields tell nothing of the rest
    key = "returns list" if reply.is_list else "returns"
    key += " some" if len(shown) < len(names) else ""
    text = say(key, language, fields=series(shown, "and", language))
    text = text.replace("the fields", "the field") if len(shown) == 1 else text
    if head.startswith("Return") or (reply.is_list and re.match(r"List|\w+ (an? |the )?(list|all)\b", head)):
        return text.replace("Returns a list of items with", "Each item has", 1).replace("Returns", "The reply has", 1)
    return text


def _is_identifier(name: str) -> bool:
    return split(name)[-1:] in (["id"], ["sid"], ["gid"], ["arn"])


def _is_technical(name: str) -> bool:
    return bool(_TECHNICAL.fullmatch("_".join(split(name))))


def user_sentence(text: str | Sequence[str] | None, kind: str, language: Language) -> str | None:
    """The user's words, led in unless they already say which part they are."""
    if text is None:
        return None
    line = finish(one_line(text if isinstance(text, str) else "; ".join(part.rstrip(".。") for part in text)))
    if not line or re.match(r"(?i)use |not for|do not|don't|never|不适用|不要|适用|用途|対象外", line):
        return line
    return say(kind, language, text=line).replace("Not for ", "Not for: ", 1)


def _use_when(outline: Outline, language: Language) -> str:
    """The situation, where the arguments show one: what a list can be narrowed by, or what an update can change."""
    request, kind, names = outline.request, "", []
    properties = request.schema["properties"]
    usable = [
        name
        for name, arg in request.arguments.items()
        if arg.location in ("query", "body") and is_sayable(arg.name or "") and "deprecated" not in properties[name]
    ]
    if outline.effect == "read" and outline.many:
        kind, names = "filter", [name for name in usable if _is_filter(name, outline)]
        names = [] if {*usable} & {*request.wanted} else names  # then it finds them by what is required
    elif outline.effect == "write" and outline.name.partition("_")[0] in _CHANGE_VERBS:
        optional = [name for name in usable if name not in request.wanted and not _is_technical(name)]
        optional = [name for name in optional if not _NOT_EDITABLE.fullmatch("_".join(split(name)))]
        kind, names = "change", [name for name in optional if request.arguments[name].location == "body"]
    labels = list(dict.fromkeys(_label(name, outline, language) for name in _prominent(names)))
    labels = labels if len(labels) > 1 or language != "en" or labels == ["keyword"] else []
    kind += " some" if kind == "change" and len(labels) > _MAX_FIELDS else ""
    situation = say(kind, language, fields=series(labels[:_MAX_FIELDS], "or", language)) if labels else ""
    return join([say("asked", language) if outline.effect == "destructive" else situation, _rule(outline, language)])


def _is_filter(name: str, outline: Outline) -> bool:
    """Whether an optional argument narrows a list: it is a field of the items, or the document says that it does."""
    schema, words = outline.request.schema["properties"][name], split(name)
    if name in outline.request.wanted or _PAGING.fullmatch("_".join(words)) or schema.get("type") == "boolean":
        return False
    if {*words} & (PREPOSITIONS | _NOT_CRITERIA) or len(words) > 3:
        return False
    is_field = words in map(split, outline.reply.subject_fields)
    return is_field or name in _SEARCH_TEXTS or bool(_FILTERS.search(schema.get("description") or ""))


def _alternatives(request: RequestPlan) -> list[list[str]]:
    rules = request.schema.get("anyOf") or request.schema.get("oneOf") or ()
    either: list[list[str]] = [rule.get("required", []) if isinstance(rule, dict) else [] for rule in rules]
    return either if all(either) and len(either) < 5 else []


def _rule(outline: Outline, language: Language) -> str:
    choices = series([series(names, "and", language) for names in _alternatives(outline.request)], "or", language)
    return say("one of", language, fields=choices) if choices else ""


def notable_fields(outline: Outline) -> list[str]:
    """The reply's fields that a user might ask for."""
    given = outline.request.arguments
    names = [name for name in outline.fields if name not in given and not _is_technical(name)]
    return _prominent(list(filter(is_sayable, names)))


def _prominent(names: list[str]) -> list[str]:
    """Everyday and short names first, since a sentence has room for only a few."""
    return sorted(
        names, key=lambda name: (name.lower() not in _USUAL, bool(_OBSCURE & {*split(name)}), len(split(name)))
    )


def _label(name: str, outline: Outline, language: Language) -> str:
    if name in _SEARCH_TEXTS and language == "en":
        return "keyword"
    description = outline.request.schema["properties"][name].get("description")
    return label_of(outline.request.arguments[name].name or name, description, language).removesuffix(" cents")


def _not_for(outline: Outline, neighbours: Sequence[Outline], language: Language) -> str:
    """Says what each neighbour is for. One with the same headline as this skill is only named."""
    phrases = {other.name: _activity(other, outline, language) for other in neighbours}
    cases = {phrase: name for name, phrase in reversed(phrases.items()) if phrase}
    if cases:
        return not_for_sentence(
            [(phrase, name) for name, phrase in phrases.items() if cases.get(phrase) == name], language
        )
    twin = next((other for other in neighbours if _terms(headline(other)) == _terms(headline(outline))), None)
    return say("see also", language, name=twin.name) if twin else ""


def _activity(other: Outline, outline: Outline, language: Language) -> str:
    """What a neighbour does, as a phrase to follow "Not for". Empty if that would be true of this skill as well."""
    text, own = headline(other).rstrip(".。!"), headline(outline)
    if language != "en":
        return text if len(text) <= 30 and text != own.rstrip(".。!") else ""
    first, _, rest = text.partition(" ")
    verb = as_verb(first.lower()) if first.isalpha() else None
    same_kind = _terms(rest) <= _terms(f"{own} {outline.name}") | _VAGUE
    action, *nouns = other.identity.id.split("_")
    if (
        outline.effect == "read"
        and nouns
        and head_noun(nouns) in _terms(outline.name)
        and (same_kind or len(nouns) == 1)
    ):
        if action in ("list", "get") and other.many and not outline.many and nouns[-1] != singular(nouns[-1]):
            return f"listing {' '.join(nouns)}"
        if outline.many and not other.many and other.entry.path.rstrip("/").endswith("}"):
            return f"a single {other.resource}"
    if (
        not verb
        or not rest
        or len(text) > _MAX_CASE
        or verb in ("bulk", "force")
        or re.search(r"[(\[:]|^(of|-) |\b(me|my|by given|on which)\b", rest)
    ):
        return ""
    if same_kind and (outline.effect == "read" or verb in _terms(f"{own} {outline.name}")):
        return ""
    joined = re.match(r"(or|and) (\w+) (.*)", rest)
    if joined and (second := as_verb(joined[2].lower())):
        rest = f"{joined[1]} {_gerund(second)} {joined[3]}"
    elif re.search(r"^(or|and) |,| (and|or) (returns|\w+ (it|them|an?|the))\b", rest):  # a second verb would not agree
        return ""
    if all(found[0].isupper() for found in rest.split() if len(found) > 4):  # A Summary In Title Case
        rest = re.sub(r"\b[A-Z][a-z]+\b|^A\b", lambda found: found[0].lower(), rest)
    if re.fullmatch(r"[a-z]+", rest) and rest == singular(rest) != plural(rest) and other.request.identifier:
        rest = f"{'an' if rest[0] in 'aeio' else 'a'} {rest}"
    return f"{_gerund('get' if verb == 'return' and action != 'return' else verb)} {rest}"


def _gerund(verb: str) -> str:
    irregular = {"cancel": "cancelling", "lookup": "looking up", "login": "logging in", "logout": "logging out"}
    stem = verb + verb[-1] if verb in _DOUBLES_LAST_LETTER else re.sub(r"(?<!e)e$", "", verb)
    return irregular.get(verb, f"{stem}ing")
