"""A package's test files: the checks that all skills share, and for each namespace what its skills send and return."""

import base64
import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from skillgen.emit.literals import Code, call, literal
from skillgen.emit.templates import fill
from skillgen.plan.model import Plan, SkillPlan
from skillgen.support.build_cache import BuildCache
from skillgen_runtime.common import jsonio
from skillgen_runtime.contract.document.encoder import Pairs, Segments, expected_request
from skillgen_runtime.contract.document.reader import Json, Operation, Source
from skillgen_runtime.contract.failure_signs import verdict_of
from skillgen_runtime.contract.inner_fields import with_inner_pins
from skillgen_runtime.language.terms import stem, words
from skillgen_runtime.schema import Definitions, from_text
from skillgen_runtime.schema.samples import Sampler

_MAX_REPLY = 54  # the characters of JSON that fit on the reply's line
_MAX_PAGE_FIELDS = 4  # an object with a list of rows and so few fields is a page, of which the rows say most
# What the second reading raises on an operation that it cannot read. The shared checks then fail, and say why.
_UNREADABLE = (LookupError, TypeError, AttributeError, ValueError)


class CallTest(NamedTuple):
    """The lines of the test of a skill's standard call."""

    reply: Code
    call: Code
    request: Code | None
    envelope: str


class SkillTests(NamedTuple):
    name: str
    call: CallTest | None
    searches: list[Code]


def render_tests(
    plan: Plan, source: Mapping[str, Any], live: str, cache: BuildCache, skill_keys: Mapping[str, str]
) -> dict[str, str]:
    """pytest wants the names of test files to differ between packages, so each has the package's name."""
    document, sampler = Source(dict(source)), Sampler(Definitions(plan.inputs))
    drafted, namespaces = defaultdict(list), defaultdict(list)
    for case in (case for skill in plan.skills for case in skill.drafted_cases if case["skill"]):
        drafted[case["skill"]].append(case)
    shared = cache.key({**source, "paths": None}, plan.inputs)  # all that a path or a pin can refer to

    def key(skill: SkillPlan) -> str:
        item = source["paths"][skill.operation.partition(" ")[2]]
        return cache.key("tests", skill_keys[skill.id], drafted.get(skill.name, []), item, shared)

    def tests_of(skill: SkillPlan) -> SkillTests:
        test = _call_test(skill, document, sampler) if skill.examples[0].http_status else None
        return SkillTests(skill.name, test, _searches(skill, drafted.get(skill.name, [])))

    written = cache.each(plan.skills, key, lambda fresh: list(map(tests_of, fresh)))
    for skill, tests in zip(plan.skills, written, strict=True):
        namespaces[skill.namespace].append(tests)
    files = {f"tests/test_{plan.name}__{key}_calls.py": fill("calls.py", tests=own) for key, own in namespaces.items()}
    return files | {f"tests/test_{plan.name}_skills.py": fill("tests.py", plan=plan, drafted=bool(drafted), live=live)}


def _searches(skill: SkillPlan, drafted: list[Mapping[str, Any]]) -> list[Code]:
    """The requests that must find the skill: those that a model or the user wrote, or else a starter case's."""
    tried = [case for case in drafted if case.get("within")]
    written = [text for text in dict.fromkeys((*skill.triggers, *skill.routing.paraphrases)) if words(text)]
    own = set(map(stem, words(f"{skill.name} {skill.routing.headline}")))
    starters = [str(case["request"]) for case in skill.cases[:1]]
    untried = written if tried or written else [text for text in starters if own & {*map(stem, words(text))}]
    return [
        *(call("suite.assert_found", skill.name, case["request"], within=case["within"]) for case in tried),
        *(call("suite.assert_found", skill.name, request) for request in untried),
    ]


def _call_test(skill: SkillPlan, document: Source, sampler: Sampler) -> CallTest:
    arguments, pinned = _as_read(skill.examples[0].arguments), {}
    context: Json = {}
    for name, pin in skill.request.pins.items():
        if "value" in pin:
            pinned[name] = pin["value"]
        else:
            schema: Any = pin["schema"]
            value = context.setdefault(str(pin["context"]), _as_read(sampler.sample(schema)))
            pinned[name] = from_text(value, schema)
    options = _given(confirmed=skill.effect == "destructive", context=context)
    request = None
    with suppress(*_UNREADABLE):
        request = _request(
            skill, document.operation(skill.operation), dict(with_inner_pins(arguments | pinned, skill.request.pins))
        )
    reply, data = _reply(skill)
    made = call("suite.call", skill.name, arguments, Code("reply"), **options)
    return CallTest(reply, made, request, literal({"status": "success", "data": data}))


def _request(skill: SkillPlan, operation: Operation, arguments: Json) -> Code:
    """The request that the document asks for. The plan tells only which parameter or field an argument stands for."""
    places, body = skill.request.places or skill.request.arguments, skill.request.body
    positions = {(one.location, one.name): index for index, one in enumerate(operation.parameters)}
    values, fields = {}, {}
    for place, value in ((one, arguments[name]) for name in arguments for one in (places[name], *places[name].copies)):
        if place.location == "body":
            fields[place.name] = value
        else:
            values[positions[place.location, place.name or ""]] = Segments(value) if place.multi_segment else value
    for field in skill.policy.credentials:
        if field["in"] == "path":  # the test has no credential, so the placeholder stays
            values[positions["path", field["name"]]] = f"{{{field['name']}}}"
    expected = expected_request(operation, values)
    parts = _given(query=_grouped(expected.query), headers=expected.headers, cookies=_grouped(expected.cookies))
    if body and (fields or (body.required and all(place.name is not None for place in places.values()))):
        parts |= {} if body.content_type == "application/json" else {"content_type": body.content_type}
        parts["body"] = fields.get(None, fields)
    return call("call.assert_sent", operation.method, "/" + "/".join(expected.segments), **parts)


def _reply(skill: SkillPlan) -> tuple[Code, Any]:
    """The API's answer in the standard example, and the data that the envelope must have for it."""
    status, data = skill.examples[0].http_status or 0, _as_read(skill.examples[0].result.data)
    if data is None:
        return call("Response", status), None
    if status >= 300:
        return call("Response", status, headers={"Location": data["location"]}), data
    if skill.reply.output == "Download":
        content = base64.b64decode(data["base64"]).decode()
        return call("Response", status, headers={"Content-Type": data["content_type"]}, content=content), data
    if skill.reply.output == "TextReply":
        return call("Response", status, text=data), Code("reply.text")
    short = _shortened(data)
    verdict = verdict_of(short, skill.policy, skill.name, reads=skill.effect == "read", guess=True)
    is_enough = verdict == "success" and not skill.policy.checks
    return call("Response", status, json=short if is_enough else data), Code("reply.json()")


def _shortened(data: Any) -> Any:
    """As much of a reply as fits on a line. The module's example has the whole of it."""
    if isinstance(data, list):
        return [_shortened(item) for item in data[:1]]
    if not isinstance(data, dict):
        return data
    if len(data) <= _MAX_PAGE_FIELDS and len(repr(data)) > _MAX_REPLY:
        for key, value in data.items():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                return {key: _shortened(value)}
    kept: Json = {}
    for key, value in data.items():
        if len(repr(kept | {key: value})) <= _MAX_REPLY:
            kept[key] = value
    return kept or {key: _shortened(data[key]) for key in list(data)[:1]}


def _grouped(pairs: Pairs) -> Json:
    values = defaultdict(list)
    for name, value in pairs:
        values[name].append(value)
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}


def _given(**options: Any) -> Json:
    return {name: value for name, value in options.items() if value}


def _as_read(value: Any) -> Any:
    """The value that Python reads from its literal, where a decimal becomes a float."""
    return json.loads(jsonio.dumps(value))
