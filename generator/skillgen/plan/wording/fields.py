"""The sentences that name fields: what comes back, and what a skill can filter by or change."""

import re

from skillgen.plan.model import Outline, RequestPlan
from skillgen.plan.wording.phrases import is_sayable, label_of, say, series
from skillgen.support.prose import join
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.language import Language
from skillgen_runtime.language.words import (
    PREPOSITIONS,
    singular,
    split,
    wordset,
)

_MAX_FIELDS = 4
_PAGING = re.compile(
    r"(.*_)?(page|cursor|offset|limit|sort|order|direction|fields|expand|pretty|token|format)(_(by|size|index|number|no))?"
    r"|max_.*|start(_at)?|after|before|starting_after|ending_before|include.*|exclude.*|with_.*|count|continue|watch|dry_run"
    r"|skip|top|take|size|marker|next.*|select|embed|sort.*|order.*by|callback|alt|.*version|lang(uage)?|locale"
)
_TECHNICAL = re.compile(
    r"(.*_)?(ids?|gid|sid|uuid|sha|urls?|uris?|href|self|links?|object|kind|etag|livemode|ok|metadata|api_version)"
    r"|code|msg|success|data|resource_type|.*_at|meta|errors?(_.*)?|warnings?|properties|attributes|body|headers?"
    r"|results?|response.*|successful|pagination|relationships|schema|took|infos?|default|entry|references"
)
# What a user would ask to change or to find things by. Most other names mean nothing outside their own API.
_EVERYDAY = wordset(
    "name title subject description summary text content message comment note label tag category type status state "
    "priority reason amount price quantity currency discount budget email phone address street city country region "
    "location language timezone color colour username surname author owner assignee member role customer team "
    "project milestone plan year date"
)
_FIXED_FIELDS = re.compile(
    r"(?i)\b(immutable|mutable|read.only|only\b[^.]*\b(can|may) be|(cannot|can.t|not) be (chang|updat|modif|edit))"
)
_USUAL = wordset(
    "q query search keyword text name title subject status state description amount total price quantity email items "
    "code content data"
)
_OBSCURE = wordset(
    "html raw can has is allow enable enabled request response subtype created modified updated deleted locked "
    "encoding extra extras"
)
_FILTERS = re.compile(r"(?i)\bfilter|^(only|limit to|restrict)|\b(return|show|list|include) only")
_NOT_CRITERIA = PREPOSITIONS | wordset("filter min max not is has only created updated modified new old")
_SEARCH_TEXTS = wordset("q query search keyword")
_QUERY_LANGUAGE = re.compile(r"(?i)\b(syntax|expression|query language|json|\w*ql|lucene|odata)\b")
_CHANGE_VERBS = wordset("update edit modify change patch set replace")


def returns_sentence(outline: Outline, head: str, language: Language) -> str:
    """What comes back, where the reply's schema says more than the headline does."""
    reply = outline.reply
    if reply.output == "Download":
        return "" if head.startswith("Return") else say("returns file", language)
    given = {arg.name for arg in outline.request.arguments.values() if arg.location == "path"}
    names = [name for name in reply.subject_fields if is_sayable(name) and not name.startswith(("_", "@", "$"))]
    kept = ("code", "data") if reply.is_list else ()  # elsewhere, these belong to a wrapper
    telling = _prominent([name for name in names if name not in given and (name in kept or not _is_technical(name))])
    telling = [name for name in telling if not _PAGING.fullmatch("_".join(split(name))) and not _is_credential(name)]
    own = {*map(singular, split(outline.name))}
    identifiers = [name for name in names if _is_identifier(name) and {*split(name)[:-1]} <= own and name not in given]
    # What the skill is named for comes first, even if it is a credential.
    purpose = [name for name in names if name not in given and split(name) == outline.identity.id.split("_")[1:]]
    shown = list(dict.fromkeys([*purpose, *sorted(identifiers, key=len)[:1], *telling]))[:_MAX_FIELDS]
    shown = names if len(names) == 1 and _is_credential(names[0]) else shown  # it is all that the call is for
    if set(shown) <= {"message", "status", "detail", "code", "data"} or len(shown) < min(2, len(names)):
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


def _is_credential(name: str) -> bool:
    return is_secret_name(name) or bool({"token", "secret", "password", "credential", "credentials"} & {*split(name)})


def _is_technical(name: str) -> bool:
    return bool(_TECHNICAL.fullmatch("_".join(split(name))))


def use_when_sentence(outline: Outline, language: Language) -> str:
    """The situation, where the arguments show one: what a list can be narrowed by, or what an update can change."""
    request, kind, names = outline.request, "", []
    properties = request.schema["properties"]
    usable = [
        name
        for name, arg in request.arguments.items()
        if arg.location in ("query", "body") and is_sayable(arg.name or "") and "deprecated" not in properties[name]
    ]
    usable = [name for name in usable if not _is_credential(name)]
    if outline.effect == "read" and outline.many:
        kind, names = "filter", [name for name in usable if _is_filter(name, outline)]
        names = [] if {*usable} & {*request.wanted} else names  # then it finds them by what is required
    elif outline.effect == "write" and outline.name.partition("_")[0] in _CHANGE_VERBS:
        # Without a placeholder in the path, what is required may only say which thing is meant.
        usable = [name for name in usable if request.identifier or name not in request.wanted]
        usable = [name for name in usable if request.arguments[name].location == "body" and not _is_technical(name)]
        kind, names = "change", [name for name in usable if _is_editable(name, outline)]
        names = [] if _FIXED_FIELDS.search(outline.entry.operation.description or "") else names
    names = [name for name in names if _is_everyday(name) or (kind == "filter" and name in _SEARCH_TEXTS)]
    labels = list(dict.fromkeys(_label(name, outline, language) for name in _prominent(names)))
    is_search = labels == ["keyword"] and outline.identity.id.startswith(("search", "find", "list"))
    labels = labels if len(labels) > 1 or language != "en" or is_search else []
    labels = [] if outline.entry.operation.deprecated else labels  # nothing should recommend it
    kind += " some" if kind == "change" and len(usable) > len(labels[:_MAX_FIELDS]) else ""
    situation = say(kind, language, fields=series(labels[:_MAX_FIELDS], "or", language)) if labels else ""
    return join(
        [say("asked", language) if outline.effect == "destructive" else situation, rule_sentence(outline, language)]
    )


def _is_everyday(name: str) -> bool:
    words = split(name)
    return 0 < len(words) < 3 and singular(words[-1]) in _EVERYDAY and _NOT_CRITERIA.isdisjoint(words)


def _is_editable(name: str, outline: Outline) -> bool:
    schema = outline.request.schema["properties"][name]
    is_wrapper = split(name) == outline.resource.split()
    return not (is_wrapper or schema.get("type") == "boolean" or _FIXED_FIELDS.search(schema.get("description") or ""))


def _is_filter(name: str, outline: Outline) -> bool:
    """Whether an optional argument narrows a list: it is a field of the items, or the document says that it does."""
    schema, words = outline.request.schema["properties"][name], split(name)
    if name in outline.request.wanted or _PAGING.fullmatch("_".join(words)) or schema.get("type") == "boolean":
        return False
    is_field = words in map(split, outline.reply.subject_fields)
    description = schema.get("description") or ""
    if name in _SEARCH_TEXTS:
        return (
            schema.get("type", "string") == "string"
            and "enum" not in schema
            and not _QUERY_LANGUAGE.search(description)
        )
    return is_field or bool(_FILTERS.search(description))


def _alternatives(request: RequestPlan) -> list[list[str]]:
    rules = request.schema.get("anyOf") or request.schema.get("oneOf") or ()
    either: list[list[str]] = [rule.get("required", []) if isinstance(rule, dict) else [] for rule in rules]
    return either if all(either) and len(either) < 5 else []


def rule_sentence(outline: Outline, language: Language) -> str:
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
