"""What each argument's description says. One that would only repeat its name has none."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

from openapi_pydantic import Parameter, RequestBody

from skillgen.plan.errors import identified_thing
from skillgen.plan.model import Outline, RequestPlan
from skillgen.plan.request.arguments import MAX_CHOICE_OPENING, MAX_OPENING
from skillgen.plan.schemas import SchemaView
from skillgen.plan.wording.argument_text import argument_text
from skillgen.plan.wording.mentions import definitions, listed_values, rules_about, rules_of_field
from skillgen.plan.wording.phrases import say, series
from skillgen.project.overrides import Overrides
from skillgen.spec.normalise import Document
from skillgen.support.prose import brief, join
from skillgen_runtime.language import Language
from skillgen_runtime.language.words import singular, split, wordset
from skillgen_runtime.schema import types_in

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
_BROKEN = re.compile(r"(?i)\A[^.]{0,60}\b(the|of|for) (the|an)\.\Z")  # a template that was never filled in
_MAX_TERSE_TEXT = 40  # a longer text needs no help from the operation's description


class ArgumentDescriber:
    """Gives a request its final descriptions."""

    def __init__(self, document: Document, view: SchemaView, overrides: Overrides, language: Language) -> None:
        self._document, self._view, self._overrides, self._language = document, view, overrides, language

    def describe(self, outline: Outline, suppliers: Mapping[str, Sequence[str]]) -> RequestPlan:
        """An identifier's description also says which skill gives it."""
        request, language, properties = outline.request, self._language, {}
        written = self.written(outline)
        for name, schema in request.schema["properties"].items():
            text, arg = schema.get("description", ""), request.arguments[name]
            first = request.first_names.get(name, name)
            if not self._overrides.argument(outline.name, first, None if name == first else name).description:
                text = _uncut(text, written.get((arg.location, arg.name)) or "")
                text = _with_mentions(_meaning(text, name, outline), name, outline)
                if not text and arg.location == "body" and arg.name and (whole := written.get(("schema", None))):
                    text = rules_of_field(arg.name, whole)
                text = text or (_usual_meaning(name, outline) if language == "en" else "")
            spaced = [one if language == "en" else f" {one} " for one in suppliers.get(name, ())[:2]]
            hint = say("supplied", language, names=series(spaced, "or", language).strip()) if spaced else ""
            properties[name] = schema | {"description": join([text, hint])}
            if not properties[name]["description"]:
                del properties[name]["description"]
        return replace(request, schema=request.schema | {"properties": properties})

    def written(self, outline: Outline) -> dict[tuple[str, str | None], str | None]:
        """The document's own text for each place on the wire."""
        operation, found = outline.entry.operation, dict[tuple[str, str | None], str | None]()
        for one in cast(list[Parameter], operation.parameters or ()):
            text = one.description or self._view.flat(self._document.schema(one.param_schema)).get("description")
            found[one.param_in.value, one.name] = text
        body, plan = cast(RequestBody | None, operation.requestBody), outline.request.body
        if body and plan and (media := body.content.get(plan.content_type) or next(iter(body.content.values()), None)):
            flat = self._view.flat(self._document.schema(media.media_type_schema))
            found["body", None] = body.description or flat.get("description")
            found["schema", None] = flat.get("description")
            for key, inner in flat.get("properties", {}).items():
                found["body", key] = self._view.flat(inner).get("description")
        return found


def _uncut(text: str, written: str) -> str:
    """The description with all of the document's text in place of its opening. What planning added stays."""
    if not text:
        return argument_text(written)
    for limit in (MAX_CHOICE_OPENING, MAX_OPENING):
        if (opening := brief(written, limit)) and text.startswith(opening):
            return join([argument_text(written), text.removeprefix(opening).strip()])
    return text


def _meaning(text: str, name: str, outline: Outline) -> str:
    """The text, unless it only repeats the argument's name."""
    words = split(outline.request.arguments[name].name or name)
    text = _without_label(text, name, outline)
    if text.isascii() and not {*map(singular, split(text))} - _EMPTY_WORDS - {*map(singular, words)}:
        return ""
    if _BROKEN.search(text):
        return ""
    return text[0].upper() + text[1:] if re.match(r"[a-z]+,? [a-z]", text, re.IGNORECASE) else text


def _with_mentions(text: str, name: str, outline: Outline) -> str:
    """The text with what the operation's description adds: the argument's entry in a list, its rules or its values."""
    description, wire = outline.entry.operation.description, outline.request.arguments[name].name
    if not description or not wire:
        return text
    told = ""
    if len(text) <= _MAX_TERSE_TEXT:
        told = _meaning(definitions(description).get(wire, ""), name, outline) or rules_about(wire, description)
    if not told and "enum" not in outline.request.schema["properties"][name]:
        told = listed_values(name, description)
    if {*split(told)} <= {*split(text)} and told.isascii() or told in text:
        return text
    return told if text.isascii() and {*split(text)} - _EMPTY_WORDS <= {*split(told)} else join([text, told])


def _usual_meaning(name: str, outline: Outline) -> str:
    request = outline.request
    words = split(request.arguments[name].name or name)
    if name == f"body_{request.identifier}" and outline.entry.method in ("PUT", "PATCH"):
        return f"The body's copy of {request.identifier}. Give the same value, unless it is to change."
    if name == request.identifier and words == ["id"]:
        thing = " ".join(identified_thing(outline.entry, outline.resource.split()))
        is_list = "array" in types_in(request.schema["properties"][name])
        return f"The {thing}'s id." if len(thing) > 2 and not is_list else ""
    return _USUAL_MEANINGS.get(" ".join(words), "") if outline.many and name not in request.wanted else ""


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
