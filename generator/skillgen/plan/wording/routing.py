"""The words by which a skill is found."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from skillgen.plan.model import Outline, RoutingPlan, WordingPlan
from skillgen.plan.wording.passages import searchable_sentences
from skillgen.plan.wording.suppliers import finds_by_name
from skillgen.support.prose import one_line, sentences
from skillgen_runtime.language.terms import id_prefix
from skillgen_runtime.language.words import split
from skillgen_runtime.schema import DEFS, Schema

_MAX_NESTED = 80
# A document's own "not for" text would draw the very requests that it turns away.
_NOT_FOR = re.compile(
    r"(?i)\b(instead|not (meant |intended |suitable |to be used )?for"
    r"|(do not|don.t|never|cannot|can.t) (use|be used))\b"
    r"|不要用|不适用|不能用于|请勿|請勿|使用しない|対象外"
)


def plan_routing(
    outline: Outline, wording: WordingPlan, inputs: Mapping[str, Schema], suppliers: Mapping[str, Sequence[str]]
) -> RoutingPlan:
    override, example = outline.override, outline.examples[0].arguments
    arguments, properties = outline.request.arguments, outline.request.schema["properties"]
    options = [name for name, arg in arguments.items() if arg.location in ("query", "body")]
    values = [value for name in options for value in _choices(properties[name])[:10]]
    shown = [value for value in example.values() if isinstance(value, str) and re.fullmatch(r"[^\W\d_]{3,20}", value)]
    nested = islice(_described(outline.request.schema, inputs, 0), _MAX_NESTED)
    replied = [f"{name} {''.join(sentences(about)[:1])[:80]}" for name, about in outline.fields.items()]
    about = [text for text in searchable_sentences(outline.entry.operation.description) if not _NOT_FOR.search(text)]
    if wording.opening != wording.headline:
        about = [*dict.fromkeys((wording.opening, *about))]
    own = sentences(wording.use_when) if override.use_when else ()
    return RoutingPlan(
        headline=wording.headline,
        about=about,
        use_when=sentences(wording.use_when),
        terms=one_line(" ".join(dict.fromkeys((*options, *values, *outline.fields, *shown)))),
        details=one_line(" ".join((*nested, *replied[:_MAX_NESTED]))),
        paraphrases=[
            *(re.sub(r"(?i)^use (this |it )?(only )?when:? ", "", text) for text in own),
            *override.paraphrases,
        ],
        identifiers={
            prefix: " ".join(word for word in split(name) if word != "id") or outline.resource
            for name, value in example.items()
            if isinstance(value, str) and (prefix := id_prefix(value))
        },
        suppliers=suppliers,
        finds_by_name=finds_by_name(outline),
        deprecated=outline.entry.operation.deprecated,
    )


def _choices(schema: Schema) -> list[str]:
    return [value for value in schema.get("enum", ()) if isinstance(value, str)]


def _described(schema: Any, inputs: Mapping[str, Schema], depth: int) -> Iterator[str]:
    """A line for each argument, and for each field inside one."""
    if not isinstance(schema, dict) or depth > 4:
        return
    schema = inputs[schema["$ref"].removeprefix(DEFS)] if "$ref" in schema else schema
    fields = {name: inner for name, inner in schema.get("properties", {}).items() if isinstance(inner, dict)}
    for name, inner in fields.items():
        yield " ".join((name, *_choices(inner)[:12], *sentences(inner.get("description"))[:1]))
    for inner in fields.values():
        yield from _described(inner, inputs, depth + 2)
    for inner in (schema.get("items"), *schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from _described(inner, inputs, depth + 1)
