"""What each argument's description says. One that would only repeat its name has none."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from skillgen.plan.model import Outline, RequestPlan
from skillgen.plan.wording.phrases import say, series
from skillgen.support.prose import finish, join, sentences
from skillgen_runtime.language import Language
from skillgen_runtime.language.words import singular, split, wordset

_USUAL_MEANINGS = {
    name: meaning
    for names, meaning in {
        "limit|per page|page size|max results": "The most results to return.",
        "page|page number": "Which page of results to return.",
        "offset|skip": "How many results to skip.",
        "cursor|page token": "Where the previous page of results ended.",
        "sort|sort by|order by": "What to sort the results by.",
        "q|query|search|keyword": "What to search for.",
    }.items()
    for name in names.split("|")
}
_EMPTY_WORDS = wordset("the a an of s object value field parameter param string property required optional enumeration")
_LABEL = re.compile(r"(?i)^\(?(?P<word>required|optional)[.)] +(?=(?-i:[A-Z]))")

_ALLOWED = "allowed|available|valid|possible|supported|accepted"
_VALUES = re.compile(
    rf"(?i)(?:the )?(?:(?:{_ALLOWED}) (?P<after>[\w ]+?)|(?P<before>[\w ]+?) (?:{_ALLOWED}))(?: are:?|:) \S"
)


def describe_arguments(outline: Outline, suppliers: Mapping[str, Sequence[str]], language: Language) -> RequestPlan:
    """The request with its final descriptions. An identifier's says which skill gives it."""
    request, properties = outline.request, {}
    for name, schema in request.schema["properties"].items():
        spaced = [one if language == "en" else f" {one} " for one in suppliers.get(name, ())[:2]]
        hint = say("supplied", language, names=series(spaced, "or", language).strip()) if spaced else ""
        properties[name] = schema | {
            "description": join([_meaning(name, outline, language), _listed_values(name, outline), hint])
        }
        if not properties[name]["description"]:
            del properties[name]["description"]
    return replace(request, schema=request.schema | {"properties": properties})


def _meaning(name: str, outline: Outline, language: Language) -> str:
    request = outline.request
    text: str = request.schema["properties"][name].get("description", "")
    if text and text != request.descriptions.get(request.first_names.get(name, name)):
        return text  # the user's own words
    words = split(request.arguments[name].name or name)
    text = _without_label(text, name, outline)
    if not text.isascii() or {*map(singular, split(text))} - _EMPTY_WORDS - {*map(singular, words)}:
        return text[0].upper() + text[1:] if re.match(r"[a-z]+,? [a-z]", text, re.IGNORECASE) else text
    if language != "en":
        return ""
    if name == f"body_{request.identifier}" and outline.entry.method in ("PUT", "PATCH"):
        return f"The body's copy of {request.identifier}. Give the same value, unless it is to change."
    if name == request.identifier and words == ["id"] and len(outline.resource) > 2:
        return f"The {outline.resource}'s id."
    return _USUAL_MEANINGS.get(" ".join(words), "") if outline.many and name not in request.wanted else ""


def _listed_values(name: str, outline: Outline) -> str:
    """The sentence in which the operation's description lists an argument's values: "Allowed colours are red, blue"."""
    schema = outline.request.schema["properties"][name]
    for text in () if "enum" in schema else sentences(outline.entry.operation.description):
        if (found := _VALUES.match(text)) and text not in schema.get("description", ""):
            subject = [singular(word) for word in split(found["after"] or found["before"])]
            if [word for word in subject if word not in ("value", "for", "of", "the")] == [*map(singular, split(name))]:
                return finish(text)
    return ""


def _without_label(text: str, name: str, outline: Outline) -> str:
    """The text without a leading "Required." or "Optional." that the argument's own declaration makes needless."""
    if not (label := _LABEL.match(text)):
        return text
    rest, is_required = text[label.end() :], name in outline.request.schema.get("required", ())
    if is_required == (label["word"].lower() == "required"):
        return rest
    is_field = outline.request.arguments[name].location == "body"
    is_partial = is_field and not is_required and outline.entry.method == "PATCH"
    return rest if is_partial else text
