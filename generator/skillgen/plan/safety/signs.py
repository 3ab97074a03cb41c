"""The fields by which a 2xx reply reports a failure, as the document tells them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from skillgen.plan.model import Outline
from skillgen.plan.replies import responses_of
from skillgen.plan.safety.sign_values import TYPE_NAMES, Shape, Sign, may_be_sign, values_of
from skillgen.plan.schemas import SchemaView
from skillgen.spec.normalise import Document
from skillgen_runtime.contract import CallPolicy, Example
from skillgen_runtime.contract import failure_signs as envelopes
from skillgen_runtime.language import snake
from skillgen_runtime.schema import DEFS, Schema, types_in
from skillgen_runtime.schema.paths import check_each
from skillgen_runtime.schema.samples import Sampler

_NOT_OF_THE_CALL = re.compile(r"(?i)\bexit\b|退出|終了コード")
MIN_OPERATIONS_OF_A_HABIT = 3


class Signs:
    """A sign that most of an API's replies have is its habit, and also counts where one reply alone leaves doubt."""

    def __init__(self, outlines: Sequence[Outline], document: Document, view: SchemaView) -> None:
        self._document, self._flat = document, view.flat
        self._shapes = {outline.name: self._shape(outline) for outline in outlines}
        self._own = {outline.name: _envelope_signs(self._shapes[outline.name], outline) for outline in outlines}
        seen: defaultdict[str, list[Sign]] = defaultdict(list)
        for name, sign in chain.from_iterable(found.items() for found in self._own.values()):
            seen[name].append(sign)
        with_fields = sum(bool(shape.fields) for shape in self._shapes.values())
        self._habits = {
            name: _commonest(signs)
            for name, signs in seen.items()
            if len(signs) >= MIN_OPERATIONS_OF_A_HABIT and 2 * len(signs) > with_fields
        }

    def of(self, outline: Outline) -> dict[str, Sign]:
        shape, found = self._shapes[outline.name], dict(self._own[outline.name])
        if (
            not shape.described
            and not shape.fields
            and outline.reply.output == "AnyReply"
            and outline.reply.status != 204
        ):
            return dict(self._habits)
        for name, sign in shape.signs.items():
            habit = self._habits.get(name)
            if habit and (name in found or _may_follow_habit(name, shape, outline)):
                found[name] = sign if sign.stated else habit
        if not (found or (outline.effect == "read" and envelopes.is_run(outline.name))):
            found = dict(self._nested_signs(shape, outline)) or dict(_signs_in_a_record(shape, outline))
        if len(found) > 1:  # a field that is only guessed to be a sign adds nothing to one that is known
            found = {name: sign for name, sign in found.items() if sign.stated} or found
        return dict(sorted(found.items()))

    def policy(self, outline: Outline) -> CallPolicy:
        """A policy that has only the signs."""
        found = self.of(outline)
        return CallPolicy(
            fails_when={name: sign.condition for name, sign in found.items() if sign.certain},
            may_fail_when={name: sign.condition for name, sign in found.items() if not sign.certain},
            trusts_status=not found and self._has_lookalike(outline),
        )

    def _nested_signs(self, shape: Shape, outline: Outline) -> Iterator[tuple[str, Sign]]:
        """The signs in an object such as `meta` or `status`, which wraps whatever stands beside it."""
        for header, field in shape.fields.items():
            if not field or not envelopes.HEADER.fullmatch(snake(header)) or envelopes.is_record(shape.fields):
                continue
            fields = {name: self._flat(inner) for name, inner in field.get("properties", {}).items()}
            if not (envelopes.has(envelopes.MESSAGE, fields) or envelopes.has(envelopes.FLAG, fields)):
                continue
            is_verdict = header == "error" or envelopes.gives_verdict(outline.name)
            if shape.wraps(header) or (len(shape.fields) > 1 and not is_verdict):
                fields.setdefault("data", {})
            examples = [one[header] for one in shape.examples if isinstance(one.get(header), dict)]
            for name, sign in _envelope_signs(Shape(fields, examples, frozenset(), True), outline).items():
                yield f"{header}.{name}", sign

    def _has_lookalike(self, outline: Outline) -> bool:
        """Whether the reply has a field that the runtime, left to guess, could take for a sign."""
        shape = self._shapes[outline.name]
        states = [value for name, field in shape.fields.items() if may_be_sign(name) for value in values_of(field)]
        return bool(shape.signs) or any(envelopes.BAD_WORD.fullmatch(str(state)) for state in states)

    def _shape(self, outline: Outline) -> Shape:
        fields: dict[str, Schema] = {}
        examples = [one for one in outline.reply.documented if isinstance(one, dict)]
        of_errors, described = set(), False
        for status, response in responses_of(outline.entry).items():
            for media in (response.content or {}).values():
                flat = self._flat(self._document.schema(media.media_type_schema))
                if status in outline.reply.schemas:
                    described = described or flat.keys() & {"properties", "items"} != set()
                    for name, field in self._fields(flat):
                        fields[name] = _either(fields[name], field) if name in fields else field
                else:
                    of_errors |= {*flat.get("properties", ())}
            if status in outline.reply.schemas:
                examples += _quoted_example(response.description)
        for example in () if described else examples:
            fields |= {name: {"type": TYPE_NAMES.get(type(value), "null")} for name, value in example.items()}
        return Shape(fields, examples, frozenset(of_errors), described)

    def _fields(self, flat: Schema) -> Iterator[tuple[str, Schema]]:
        for part in (flat, *map(self._flat, (*flat.get("oneOf", ()), *flat.get("anyOf", ())))):
            fields = part.get("properties", {})
            is_record = envelopes.is_record(fields)  # then only the names of its other fields matter, which is quicker
            for name, field in fields.items():
                yield name, self._flat(field) if not is_record or may_be_sign(name) else {}


def _either(first: Schema, second: Schema) -> Schema:
    """A field that two alternatives have, as the good one and the bad one both have their flag."""
    merged = {key: value for key, value in (second | first).items() if key not in ("const", "enum")}
    if values_of(first) and values_of(second):
        merged["enum"] = [*values_of(first), *values_of(second)]
    return merged


def _quoted_example(description: str) -> list[dict[str, Any]]:
    """Some generators put a sample reply in the description, as loose JSON: {"code": 200, "data": [...]}."""
    pairs = re.findall(r'"(\w+)":\s*(-?[1-9][0-9]{0,8}\b|0\b|true|false|"[\w ]*"|(?=[\[{]))', description)
    return [{name: json.loads(value or "{}") for name, value in pairs}] if description.startswith("{") else []


def _commonest(signs: Sequence[Sign]) -> Sign:
    counts = Counter(map(repr, signs))
    return max(signs, key=lambda sign: (sign.stated, counts[repr(sign)]))


def _is_payload(name: str, field: Schema) -> bool:
    is_container = {"object", "array"} & {*types_in(field)} or field.keys() & {"properties", "items"}
    return bool(envelopes.PAYLOAD.fullmatch(snake(name)) or (is_container and not envelopes.is_wrapping(name)))


def _is_verdict(name: str, shape: Shape, outline: Outline) -> bool:
    """A check's own answer, where nothing else in the reply could hold that."""
    return not shape.wraps(name) and envelopes.gives_verdict(outline.name)


def _may_follow_habit(name: str, shape: Shape, outline: Outline) -> bool:
    if snake(name) == "ok" or shape.wraps(name):
        return True
    is_code = "integer" in types_in(shape.fields[name])
    return not envelopes.is_record(shape.fields) and (is_code or not _is_verdict(name, shape, outline))


def _envelope_signs(shape: Shape, outline: Outline) -> dict[str, Sign]:
    return {name: sign for name, sign in shape.signs.items() if _is_envelope(name, sign, shape, outline)}


def _signs_in_a_record(shape: Shape, outline: Outline) -> Iterator[tuple[str, Sign]]:
    """A flag or a new thing's error code, beside a message. It is the call's if the reply comes without the record."""
    makes = outline.effect != "read" and not outline.entry.path.removesuffix(".json").endswith("}")
    for name, sign in shape.signs.items():
        is_sign = isinstance(sign.condition, bool) or (makes and envelopes.ERROR_CODE.fullmatch(snake(name)))
        explained = envelopes.has(envelopes.MESSAGE, shape.fields.keys() - {name})
        if is_sign and explained and not _is_verdict(name, shape, outline):
            yield name, replace(sign, certain=False)


def _is_envelope(name: str, sign: Sign, shape: Shape, outline: Outline) -> bool:
    """Whether the field speaks of this call, and not of the thing that the call returns."""
    word, field, others = snake(name), shape.fields[name], {*shape.fields} - {name}
    is_flag, explained = isinstance(sign.condition, bool), envelopes.has(envelopes.MESSAGE, others)
    if is_flag and values_of(field) == list(sign.good):
        return True
    if _NOT_OF_THE_CALL.search(field.get("description", "")):
        return False
    if re.fullmatch(r"err_?(code|no)|ret(_?code)?", word) and explained:  # abbreviations that only envelopes use
        return True
    if envelopes.is_record(others):
        # A write may give the id of what it made beside its sign.
        made = outline.effect != "read" and not envelopes.is_record(others - {"id"})
        rest = [key for key in others - {"id"} if not envelopes.is_wrapping(key)]
        return made and not rest and bool(envelopes.FLAG.fullmatch(word)) and not _is_verdict(name, shape, outline)
    if _is_verdict(name, shape, outline) and not envelopes.ERROR_CODE.fullmatch(word):
        return False
    payload = [key for key in others if _is_payload(key, shape.fields[key])]
    only_wraps = all(envelopes.is_wrapping(key) or key in payload for key in others)
    if envelopes.FLAG.fullmatch(word) or envelopes.ERROR_CODE.fullmatch(word):
        plain = word == "ok" or name in shape.of_errors
        return plain or (only_wraps and bool(payload)) or (outline.effect != "read" and (only_wraps or explained))
    wraps = shape.wraps(name) or any(envelopes.has(envelopes.PAYLOAD, one) for one in shape.examples)
    if is_flag or not sign.stated:
        is_number = not is_flag and "string" not in types_in(field)
        return only_wraps and explained and (wraps or (is_number and (bool(payload) or outline.effect != "read")))
    return (only_wraps and (wraps or bool(payload))) or (explained and outline.effect != "read")


def as_success(example: Example, signs: Mapping[str, Sign], outline: Outline, replies: Sampler) -> Example:
    """The example with a good value for each sign in its reply, which a made-up reply has only by chance."""
    data = example.result.data
    if example.result.status != "success" or not isinstance(data, dict):
        return example
    name = next(filter(None, outline.reply.schemas.values()), None)

    def first_that_fits(options: Sequence[dict[str, Any]]) -> Any:
        return next((one for one in options if not name or replies.fits({"$ref": DEFS + name}, one)), data)

    for path, sign in signs.items():
        if any(check_each(data, path, sign.condition)):
            data = first_that_fits(_variants(data, path, sign.good))
    for key in ("error", "errors"):
        if data.get(key):
            data = first_that_fits(_variants(data, key, ()))
    return replace(example, result=example.result.model_copy(update={"data": data}))


def _variants(data: dict[str, Any], path: str, values: Sequence[Any]) -> list[dict[str, Any]]:
    """The data with each of the values at the path, and then with nothing there."""
    key, _, rest = path.partition(".")
    values = _variants(data[key], rest, values) if rest else values
    return [*(data | {key: value} for value in values), {name: item for name, item in data.items() if name != key}]
