"""The fields by which a 2xx reply reports a failure, as the document tells them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, cast

from openapi_pydantic import Response

from skillgen.plan.descriptions import Subject
from skillgen.plan.model import ReplyPlan
from skillgen.plan.schemas import SchemaView
from skillgen.plan.sign_values import TYPE_NAMES, Shape, Sign, may_be_sign, values_of
from skillgen.spec.normalise import Document
from skillgen_runtime.contract import failure_signs as envelopes
from skillgen_runtime.contract.policy import CallPolicy
from skillgen_runtime.contract.spec import Example
from skillgen_runtime.language.names import snake
from skillgen_runtime.language.words import singular, split, wordset
from skillgen_runtime.schema.core import DEFS, Schema, types_in
from skillgen_runtime.schema.paths import verdicts
from skillgen_runtime.schema.samples import Sampler

_NOT_OF_THE_CALL = re.compile(r"(?i)\bexit\b|退出|終了コード")
# Things whose records tell how they went.
_RUNS = wordset("build job run test check scan task pipeline deployment execution delivery redeliver attempt log event")
MIN_OPERATIONS_OF_A_HABIT = 3


class Signs:
    """A sign that most of an API's replies have is its habit, and also counts where one reply alone leaves doubt."""

    def __init__(self, operations: Sequence[tuple[Subject, ReplyPlan]], document: Document, view: SchemaView) -> None:
        self._document, self._flat = document, view.flat
        self._shapes = {subject.name: self._shape(subject, reply) for subject, reply in operations}
        self._own = {subject.name: _envelope_signs(self._shapes[subject.name], subject) for subject, _ in operations}
        seen: defaultdict[str, list[Sign]] = defaultdict(list)
        for name, sign in chain.from_iterable(found.items() for found in self._own.values()):
            seen[name].append(sign)
        with_fields = sum(bool(shape.fields) for shape in self._shapes.values())
        self._habits = {
            name: _commonest(signs)
            for name, signs in seen.items()
            if len(signs) >= MIN_OPERATIONS_OF_A_HABIT and 2 * len(signs) > with_fields
        }

    def of(self, subject: Subject, reply: ReplyPlan) -> dict[str, Sign]:
        shape, found = self._shapes[subject.name], dict(self._own[subject.name])
        if not shape.described and not shape.fields and reply.output == "AnyReply" and reply.status != 204:
            return dict(self._habits)
        for name, sign in shape.signs.items():
            habit = self._habits.get(name)
            if habit and (name in found or _may_follow_habit(name, shape, subject)):
                found[name] = sign if sign.stated else habit
        if not (found or _RUNS & {*map(singular, split(subject.name))}):
            found = dict(self._nested_signs(shape, subject)) or dict(_signs_in_a_record(shape, subject))
        if len(found) > 1:  # a field that is only guessed to be a sign adds nothing to one that is known
            found = {name: sign for name, sign in found.items() if sign.stated} or found
        return dict(sorted(found.items()))

    def policy(self, subject: Subject, reply: ReplyPlan) -> CallPolicy:
        """A policy that has only the signs."""
        found = self.of(subject, reply)
        return CallPolicy(
            fails_when={name: sign.condition for name, sign in found.items() if sign.certain},
            may_fail_when={name: sign.condition for name, sign in found.items() if not sign.certain},
            trusts_status=not found and self.has_lookalike(subject),
        )

    def _nested_signs(self, shape: Shape, subject: Subject) -> Iterator[tuple[str, Sign]]:
        """The signs in an object such as `meta` or `status`, which wraps whatever stands beside it."""
        for header, field in shape.fields.items():
            if not field or not envelopes.HEADER.fullmatch(snake(header)) or envelopes.is_record(shape.fields):
                continue
            fields = {name: self._flat(inner) for name, inner in field.get("properties", {}).items()}
            if not (envelopes.has(envelopes.MESSAGE, fields) or envelopes.has(envelopes.FLAG, fields)):
                continue
            is_verdict = header == "error" or envelopes.gives_verdict(subject.name)
            if shape.wraps(header) or (len(shape.fields) > 1 and not is_verdict):
                fields.setdefault("data", {})
            examples = [one[header] for one in shape.examples if isinstance(one.get(header), dict)]
            for name, sign in _envelope_signs(Shape(fields, examples, frozenset(), True), subject).items():
                yield f"{header}.{name}", sign

    def has_lookalike(self, subject: Subject) -> bool:
        """Whether the reply has a field that the runtime, left to guess, could take for a sign."""
        shape = self._shapes[subject.name]
        states = [value for name, field in shape.fields.items() if may_be_sign(name) for value in values_of(field)]
        return bool(shape.signs) or any(envelopes.BAD_WORD.fullmatch(str(state)) for state in states)

    def _shape(self, subject: Subject, reply: ReplyPlan) -> Shape:
        fields: dict[str, Schema] = {}
        examples = [one for one in reply.documented if isinstance(one, dict)]
        of_errors, described = set(), False
        for status, response in cast(dict[str, Response], subject.entry.operation.responses).items():
            for media in (response.content or {}).values():
                flat = self._flat(self._document.schema(media.media_type_schema))
                if status in reply.schemas:
                    described = described or flat.keys() & {"properties", "items"} != set()
                    for name, field in self._fields(flat):
                        fields[name] = _either(fields[name], field) if name in fields else field
                else:
                    of_errors |= {*flat.get("properties", ())}
            if status in reply.schemas:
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
    return merged | (
        {"enum": [*values_of(first), *values_of(second)]} if values_of(first) and values_of(second) else {}
    )


def _quoted_example(description: str) -> list[dict[str, Any]]:
    """Some generators put a sample reply in the description, as loose JSON: {"code": 200, "data": [...]}."""
    pairs = re.findall(r'"(\w+)":\s*(-?[1-9][0-9]{0,8}\b|0\b|true|false|"[\w ]*"|(?=[\[{]))', description)
    return [{name: json.loads(value or "{}") for name, value in pairs}] if description.startswith("{") else []


def _commonest(signs: Sequence[Sign]) -> Sign:
    signs = [sign for sign in signs if sign.stated] or signs
    ((text, _),) = Counter(map(repr, signs)).most_common(1)
    return next(sign for sign in signs if repr(sign) == text)


def _payload(name: str, shape: Shape) -> list[str]:
    return [
        key
        for key, field in shape.fields.items()
        if key != name
        and (envelopes.PAYLOAD.fullmatch(snake(key)) or (_is_container(field) and not envelopes.is_wrapping(key)))
    ]


def _is_container(field: Schema) -> bool:
    return bool({"object", "array"} & {*types_in(field)} or field.keys() & {"properties", "items"})


def _is_verdict(name: str, shape: Shape, subject: Subject) -> bool:
    """A check's own answer, where nothing else in the reply could hold that."""
    return not shape.wraps(name) and envelopes.gives_verdict(subject.name)


def _may_follow_habit(name: str, shape: Shape, subject: Subject) -> bool:
    if snake(name) == "ok" or shape.wraps(name):
        return True
    is_code = "integer" in types_in(shape.fields[name])
    return not envelopes.is_record(shape.fields) and (is_code or not _is_verdict(name, shape, subject))


def _envelope_signs(shape: Shape, subject: Subject) -> dict[str, Sign]:
    return {name: sign for name, sign in shape.signs.items() if _is_envelope(name, sign, shape, subject)}


def _signs_in_a_record(shape: Shape, subject: Subject) -> Iterator[tuple[str, Sign]]:
    """A flag or a new thing's error code, beside a message. It is the call's if the reply comes without the record."""
    makes = subject.effect != "read" and not subject.entry.path.removesuffix(".json").endswith("}")
    for name, sign in shape.signs.items():
        is_sign = isinstance(sign.condition, bool) or (makes and envelopes.ERROR_CODE.fullmatch(snake(name)))
        explained = envelopes.has(envelopes.MESSAGE, shape.fields.keys() - {name})
        if is_sign and explained and not _is_verdict(name, shape, subject):
            yield name, replace(sign, certain=False)


def _is_envelope(name: str, sign: Sign, shape: Shape, subject: Subject) -> bool:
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
        made = subject.effect != "read" and not envelopes.is_record(others - {"id"})
        rest = [key for key in others - {"id"} if not envelopes.is_wrapping(key)]
        return made and not rest and bool(envelopes.FLAG.fullmatch(word)) and not _is_verdict(name, shape, subject)
    if _is_verdict(name, shape, subject) and not envelopes.ERROR_CODE.fullmatch(word):
        return False
    payload = _payload(name, shape)
    only_wraps = all(envelopes.is_wrapping(key) or key in payload for key in others)
    if envelopes.FLAG.fullmatch(word) or envelopes.ERROR_CODE.fullmatch(word):
        plain = word == "ok" or name in shape.of_errors
        return plain or (only_wraps and bool(payload)) or (subject.effect != "read" and (only_wraps or explained))
    wraps = shape.wraps(name) or any(envelopes.has(envelopes.PAYLOAD, one) for one in shape.examples)
    if is_flag or not sign.stated:
        is_number = not is_flag and "string" not in types_in(field)
        return only_wraps and explained and (wraps or (is_number and (bool(payload) or subject.effect != "read")))
    return (only_wraps and (wraps or bool(payload))) or (explained and subject.effect != "read")


def as_success(example: Example, signs: Mapping[str, Sign], reply: ReplyPlan, replies: Sampler) -> Example:
    """The example with a good value for each sign in its reply, which a made-up reply has only by chance."""
    data = example.result.data
    if example.result.status != "success" or not isinstance(data, dict):
        return example
    name = next(filter(None, reply.schemas.values()), None)

    def first_that_fits(*options: dict[str, Any]) -> dict[str, Any]:
        return next(
            one for one in options if one is options[-1] or not name or replies.fits({"$ref": DEFS + name}, one)
        )

    for path, sign in signs.items():
        if any(verdicts(data, path, sign.condition)):
            data = first_that_fits(*_variants(data, path, sign.good), data)
    for key in ("error", "errors"):
        if data.get(key):
            data = first_that_fits(*_variants(data, key, ()), data)
    return replace(example, result=example.result.model_copy(update={"data": data}))


def _variants(data: dict[str, Any], path: str, values: Sequence[Any]) -> list[dict[str, Any]]:
    """The data with each of the values at the path, and then with nothing there."""
    key, _, rest = path.partition(".")
    values = _variants(data[key], rest, values) if rest else values
    return [*(data | {key: value} for value in values), {name: item for name, item in data.items() if name != key}]
