"""What a call still lacks, and the one question that asks for it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jsonschema_rs import ValidationError

from skillgen_runtime.language import Language
from skillgen_runtime.language.terms import CJK
from skillgen_runtime.schema import Schema, Validator
from skillgen_runtime.schema.flatten import flatten, without_null
from skillgen_runtime.schema.validator import branch_errors, only_lacks_arguments

Need = tuple[tuple[str, ...], ...]
"""Alternatives, any of which will do. Each names the arguments that it takes."""

_WORDS = {
    "en": ("Could you tell me {}?", ", ", " and ", " or "),
    "zh": ("可以告诉我{}吗？", "、", "和", "或"),
    "ja": ("{}を教えていただけますか？", "、", "と", "または"),
}
_MAX_CHOICES = 6
_RELATIVE_DATE = re.compile(
    r"(?i)\b(today|tonight|tomorrow|yesterday|(days?|weeks?|months?|years?) ago"
    r"|(last|past|this|next) (\w+ )?(\w*day|week|weekend|month|quarter|year)s?)\b"
    r"|[今明昨前后][天日]|[今明去]年|[上下本这]个?(周|星期|月)|[先来今][週月]"
)


def needs(arguments: Mapping[str, Any], validator: Validator) -> list[Need] | None:
    """None when no further value would mend the arguments."""
    errors = list(validator.checker.errors(dict(arguments)))
    if any(error.instance_path or not only_lacks_arguments(error) for error in errors):
        return None
    return [tuple(dict.fromkeys(_alternatives(error))) for error in errors]


def date_needed(arguments: Mapping[str, Any], request: str, schema: Schema) -> Need:
    """The skill's date arguments, if the request has a day such as "yesterday" and the call makes nothing of it."""
    found = _RELATIVE_DATE.search(request)
    if not found or found[0].lower() in _in_words(str(list(arguments.values()))):
        return ()
    shared = schema.get("$defs", {})
    dates = [
        name
        for name, field in schema.get("properties", {}).items()
        if flatten(without_null(flatten(field, shared)), shared).get("format") in ("date", "date-time")
    ]
    return () if arguments.keys() & dates else tuple((name,) for name in dates)


def _alternatives(error: ValidationError) -> Iterator[tuple[str, ...]]:
    if error.kind.name == "required":
        yield (str(error.instance_path[0] if error.instance_path else error.kind.value),)
        return
    for branch in branch_errors(error):
        if all(map(only_lacks_arguments, branch)):
            yield tuple(dict.fromkeys(name for inner in branch for name in next(_alternatives(inner))))


def question(wanted: Iterable[Need], schema: Schema, language: Language) -> str:
    sentence, comma, both, either = _WORDS[language]

    def listed(parts: Sequence[str], last: str) -> str:
        return last.join(filter(None, (comma.join(parts[:-1]), parts[-1])))

    def label(name: str) -> str:
        found = schema.get("properties", {}).get(name)
        field = found if isinstance(found, dict) else {}
        if language != "en":
            clause = re.split(r"[，。；：、（(,.;:\n]", str(field.get("description", "")))[0].strip()
            return clause if CJK.search(clause) and len(clause) <= 20 else _in_words(name)
        choices = [_in_words(str(choice)) for choice in field.get("enum", ()) if choice is not None]
        return f"the {_in_words(name)}" + (f" ({listed(choices, either)})" if 1 < len(choices) <= _MAX_CHOICES else "")

    ordered = sorted(wanted, key=len)
    parts = [either.join(listed(list(map(label, names)), both) for names in need) for need in ordered]
    if language == "en" and len(parts) > 1:
        parts = ["either " * (len(need) > 1) + part for need, part in zip(ordered, parts, strict=True)]
    return sentence.format(listed(parts, both))


def _in_words(name: str) -> str:
    """A name as people say it. They state an amount in their own unit, not in cents."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[_.-]+", " ", name).lower().strip()
    return re.sub(r"( in)? cents$", "", spaced)
