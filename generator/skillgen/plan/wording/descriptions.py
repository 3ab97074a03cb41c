"""What a skill does, when to use it and what it is not for, derived from the document alone."""

import re
from collections.abc import Sequence
from functools import cache

from skillgen.plan.model import Outline, RequestPlan, WordingPlan
from skillgen.plan.wording.phrases import is_sayable, label_of, say, series
from skillgen.spec.normalise import OperationEntry
from skillgen.support.prose import CJK, clip, finish, join, one_line, sentences
from skillgen_runtime.language import Language
from skillgen_runtime.language.words import ARTICLES, PREPOSITIONS, as_verb, singular, split, wordset

MAX_CHARACTERS, MAX_CJK_CHARACTERS = 600, 250
_MAX_FIELDS = 4
_HTTP = re.compile(
    r"(?<![A-Za-z])(GET|POST|PUT|PATCH|DELETE|HEAD|HTTP|JSON)(?![A-Za-z])|://|(?<![\w)])/[\w{]"
    r"|\b[1-5]\d\d (OK|[A-Z][a-z]+ [A-Z]|Created|status|response|error)|redirect URL"
    r"|(?i:\b(status code|(request|response) (body|header)"
    r"|(returns?|receive|with|status of) (an? )?[2-5]\d\d\b|query (param|string)|comma.separated))"
)
_REFERS_BACK = re.compile(
    r"(It|This|They|These|Those|The value|Otherwise|However|Instead|If (so|not)|For example|Also)\b"
)
_IRRELEVANT = re.compile(
    r"\b(endpoints?|api|headers?|parameters?|payload|responses?|oauth|scopes?|access tokens?|permissions? required"
    r"|rate.limit\w*|media types?|paginat\w+|for more|learn more|more information|documentation|prerequisites?"
    r"|following|below|above|here|guide|must (be|have)|to use this|anonymously|empty)\b|^\W*(note|required|\w+:\w)"
    r"|\W\bsee\b|^see (also|the|[^a-z])|参照|参见|详见",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"^(use this \w+ to|this (api )?(endpoint|api|method|operation|call|route) "
    r"((allows|enables|lets) (you|users?) (to )?|(is|can be) used to |will )?)\s*",
    re.IGNORECASE,
)
_PAGING = re.compile(
    r"(.*_)?(page|cursor|offset|limit|sort|order|direction|fields|expand|pretty|token|format)(_(by|size|index|number|no))?"
    r"|max_.*|start(_at)?|after|before|starting_after|ending_before|include.*|exclude.*|with_.*|count|continue|watch|dry_run"
)
_TECHNICAL = re.compile(
    r"(.*_)?(ids?|gid|sid|uuid|sha|urls?|uris?|href|self|links?|object|kind|etag|livemode|ok|metadata|api_version)"
    r"|code|msg|success|data|resource_type|.*_at"
)
_USUAL = wordset(
    "q query search keyword text name title subject status state description amount total price quantity email items"
)
_OBSCURE = wordset("html raw can has is allow enable enabled request response subtype")
_CHANGE_VERBS = wordset("update edit modify change patch set replace")
_DOUBLES_LAST_LETTER = wordset(
    "get set put run stop pin unpin ban unban star unstar tag ship drop skip swap log submit reset rerun "
    "transfer commit"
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
    head = clip(join([say("deprecated", language) if outline.entry.operation.deprecated else "", head]), limit // 3)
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
    opening = [text for text in usable_sentences(description)[:1] if CJK.search(text) or _opens_with_verb(text)]
    found = map(_direct, (*sentences(summary)[:1], *opening))
    spoken = (text for text in found if not _HTTP.search(text) and (" " in text or not text.isascii()))
    return finish(next(spoken, None) or name.replace("_", " ").capitalize())


def _opens_with_verb(text: str) -> bool:
    opening = split(text)[: 2 if text.startswith("Partially") else 1]
    return any(as_verb(word) or (re.search("[^su]s$", word) and word != "this") for word in opening)


def _direct(sentence: str) -> str:
    text = _PREAMBLE.sub("", sentence)
    return text[:1].upper() + text[1:]


@cache
def usable_sentences(description: str | None) -> tuple[str, ...]:
    """The description's opening sentences, less those on transport, access and where to read on."""
    kept, dropped = [], False
    for text in map(_direct, sentences(description)[:4]):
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
    usable = [*usable_sentences(entry.operation.summary)[1:], *usable_sentences(entry.operation.description)]
    news = [text for text in dict.fromkeys(usable) if len(_terms(text) - known) > (2 if text.isascii() else 5)]
    return [finish(text) for text in news[:2]]


def user_sentence(text: str | Sequence[str] | None, kind: str, language: Language) -> str | None:
    """The user's words, led in unless they already say which part they are."""
    if text is None:
        return None
    line = finish(one_line(text if isinstance(text, str) else "; ".join(part.rstrip(".。") for part in text)))
    if not line or re.match(r"(?i)use |not for|do not|don't|never|不适用|不要|适用|用途|対象外", line):
        return line
    return say(kind, language, text=line).replace("Not for ", "Not for: ", 1)


def _use_when(outline: Outline, language: Language) -> str:
    request = outline.request
    properties = request.schema["properties"]

    def labels(names: Sequence[str]) -> list[str]:
        spelled = (_label(name, properties[name]["description"], outline, language) for name in names)
        return list(dict.fromkeys(spelled))

    usable = [name for name, arg in request.arguments.items() if arg.name and "deprecated" not in properties[name]]
    usable = [name for name in usable if request.arguments[name].location in ("path", "query", "body")]
    usable = [name for name in usable if is_sayable(request.arguments[name].name or "")]
    needed = [name for name in usable if name in request.wanted]
    either = _alternatives(request)
    optional = [name for name in usable if name not in needed and not any(name in names for names in either)]
    optional = [name for name in optional if not _PAGING.fullmatch("_".join(split(name)))]
    in_body = [name for name in usable if request.arguments[name].location == "body"]

    if outline.effect == "destructive":
        kind, fields = "asked", [""]
    elif outline.effect == "read" and outline.many:
        kind, fields = "filter", labels(_prominent(optional))
    elif outline.effect == "read":
        notable = [label_of(name, outline.fields[name], language) for name in notable_fields(outline)]
        kind, fields = "details", [label.removesuffix(" cents") for label in notable if len(notable) > 1]
    elif outline.name.partition("_")[0] in _CHANGE_VERBS and in_body:
        kind, fields = "change", labels(_prominent([name for name in in_body if not _TECHNICAL.fullmatch(name)]))
        needed = [name for name in needed if name not in in_body or not fields or _TECHNICAL.fullmatch(name)]
    else:
        kind, fields = "set", labels(_prominent([name for name in optional if name in in_body]))

    have = labels(needed)
    have = have if len(have) <= 5 else []
    values = {"have": series(have, "and", language), "fields": series(fields[:_MAX_FIELDS], "or", language)}
    if language != "en" and kind == "details":
        values["fields"] = series(fields[:_MAX_FIELDS], "and", language)
    key = (f"{kind} of" if have else kind) if fields else "have" if have else None
    return join([say(key, language, **values) if key else "", _rule(outline, language)])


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
    names = [name for name in outline.fields if name not in given and not _TECHNICAL.fullmatch("_".join(split(name)))]
    return _prominent(list(filter(is_sayable, names)))


def _prominent(names: list[str]) -> list[str]:
    """Everyday and short names first, since a sentence has room for only a few."""
    return sorted(names, key=lambda name: (name not in _USUAL, bool(_OBSCURE & {*split(name)}), len(split(name))))


def _label(name: str, description: str, outline: Outline, language: Language) -> str:
    label = label_of(outline.request.arguments[name].name or name, description, language)
    if label in ("q", "query", "search") and language == "en":
        return "keyword"
    label = re.sub(r" (cents|grams)$", r" in \1", label)
    last = outline.entry.path.rpartition("{")[2].partition("}")[0]
    vague = label in ("id", "name", "sid", "key", "index", "number", "uuid") and name == last and language == "en"
    return f"{outline.resource} {label}" if vague and not outline.resource.endswith(label) else label


def _not_for(outline: Outline, neighbours: Sequence[Outline], language: Language) -> str:
    headlines = [headline(one) for one in (outline, *neighbours)]
    cases = [
        (_activity(other, text, language, headlines.count(text) > 1), other.name)
        for other, text in zip(neighbours, headlines[1:], strict=True)
    ]
    return not_for_sentence(cases, language)


def _activity(outline: Outline, text: str, language: Language, shared: bool) -> str:
    """A neighbour's headline as a phrase to follow "Not for". If that is `shared`, only its name tells it apart."""
    text = text.rstrip(".。!")
    if language != "en":
        return clip(text, 30)
    first, _, rest = text.partition(" ")
    verb = as_verb(first.lower())
    if not verb or not rest or shared or len(text) > 80 or verb in ("bulk", "force"):
        verb, _, rest = outline.name.replace("_", " ").partition(" ")
    joined = re.match(r"(or|and) (\w+) (.*)", rest)
    if joined and (second := as_verb(joined[2].lower())):
        rest = f"{joined[1]} {_gerund(second)} {joined[3]}"
    if all(found[0].isupper() for found in rest.split() if len(found) > 4):  # A Summary In Title Case
        rest = re.sub(r"\b[A-Z][a-z]+\b", lambda found: found[0].lower(), rest)
    return f"{_gerund('get' if verb == 'return' and outline.effect == 'read' else verb)} {rest}".strip()


def _gerund(verb: str) -> str:
    irregular = {"cancel": "cancelling", "lookup": "looking up", "login": "logging in", "logout": "logging out"}
    stem = verb + verb[-1] if verb in _DOUBLES_LAST_LETTER else re.sub(r"(?<!e)e$", "", verb)
    return irregular.get(verb, f"{stem}ing")
