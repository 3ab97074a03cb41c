"""One read skill: the arguments that it needs, and what its calls showed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from skillgen_runtime.contract import Result, SkillSpec
from skillgen_runtime.contract.document.reader import Json, Operation, mapping
from skillgen_runtime.handlers.http.endpoint import Endpoint
from skillgen_runtime.schema import place, types_in
from skillgen_runtime.testing.verifying.candidates import IdFinder, Ids
from skillgen_runtime.testing.verifying.records import Slot, template_of

Verdict = Literal["works", "departs", "fails", "unreached"]

DEPARTS = "The reply departs from the document: "
_MAX_NAMED = 5
_FILE_PATHS = ("path", "folder", "directory")
_NO_DEPARTURES = ("The stream was still open", "This is likely not the whole list")
_ENVELOPE_FIELDS = {"error", "errors", "message", "msg", "detail", "code", "status", "success", "ok"}
_NONE_DOCUMENTED = "The reply has none of the fields that the document describes."


@dataclass(frozen=True)
class Finding:
    """What a skill's calls showed. `replies` are the successes that departed from the document."""

    name: str
    operation: str
    outcome: Verdict
    detail: str
    replies: list[Result] = field(default_factory=list, repr=False)


@dataclass(frozen=True)
class LiveCall:
    """`documented` are the fields that the document describes in such a reply."""

    arguments: Json
    result: Result
    documented: frozenset[str]

    @property
    def status(self) -> int | None:
        return self.result.meta.http_status

    @property
    def succeeded(self) -> bool:
        return self.result.status == "success"

    @property
    def has_content(self) -> bool:
        """Whether it succeeded with more than an empty list, alone or in a wrapper."""
        data = self.result.data
        if isinstance(data, dict) and (lists := [value for value in data.values() if isinstance(value, list)]):
            return self.succeeded and (any(lists) or any(value for value in data.values() if isinstance(value, str)))
        return self.succeeded and (self.status == 204 or data not in (None, [], {}))

    @property
    def is_foreign(self) -> bool:
        """Whether the reply has fields, and none of those that are documented."""
        data = self.result.data
        return isinstance(data, dict) and bool(data and self.documented) and self.documented.isdisjoint(data)

    @property
    def is_recognised(self) -> bool:
        """Whether the reply is surely the operation's own. Some servers answer every path with 200."""
        data = self.result.data
        if isinstance(data, dict):
            return not (self.documented - _ENVELOPE_FIELDS).isdisjoint(data)
        return isinstance(data, list)

    @cached_property
    def departures(self) -> list[str]:
        found = [_NONE_DOCUMENTED] if self.is_foreign else []
        warnings = [text for text in self.result.meta.warnings if not text.startswith(_NO_DEPARTURES)]
        nulls = set(_null_places(self.result.data, ("data",))) if warnings else set()
        for text in (warning.removeprefix(DEPARTS) for warning in warnings):
            where, _, rule = text.partition(" must ")
            found.append(f"{where} is null, but must {rule}" if where in nulls else text)
        return found


def _null_places(value: Any, path: tuple[str | int, ...]) -> Iterator[str]:
    if value is None:
        yield place(path)
    elif isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _null_places(inner, (*path, step))


class LiveRead:
    def __init__(self, spec: SkillSpec, key: str, operation: Operation) -> None:
        assert isinstance(spec.handler, Endpoint)
        self.spec, self.endpoint, self.key, self.operation = spec, spec.handler, key, operation
        self.calls: list[LiveCall] = []
        self.required: list[str] = list(spec.input_schema.get("required", ()))
        self.is_secured = bool(operation.security) and all(operation.security)
        self.unsent = "No arguments are known that fit."

    @cached_property
    def slots(self) -> list[Slot]:
        """The required arguments that a record may fill: those of the path in its order, and then the rest."""
        path, placed = self.operation.path, []
        for name, argument in self.endpoint.arguments.items():
            schema = mapping(self.spec.input_schema["properties"].get(name))
            types, in_path = set(types_in(schema)), argument.location == "path"
            is_needed = name in self.required or (in_path and name not in self.spec.policy.pins)
            if not is_needed or "enum" in schema or types & {"array", "object", "boolean"}:
                continue
            before = path.partition(f"{{{argument.name}}}")[0] if in_path else path
            is_number = bool(types) and types <= {"integer", "number"}
            prefix = template_of(before) if in_path else None
            slot = Slot(name, argument.name or name, prefix, is_number, str(schema.get("description", "")))
            placed.append((len(before), slot))
        return [slot for _, slot in sorted(placed, key=lambda pair: pair[0])]

    def options(self, finder: IdFinder) -> Iterator[tuple[Json, Ids]]:
        """Arguments to call it with, the likeliest first. The standard example gives what no record does."""
        example = dict(self.spec.examples[0].arguments)
        needed = {name: example[name] for name in self.required if name in example}
        candidates = finder.candidates(self.slots, self.operation.path)
        if self.slots and self.slots[-1].name.lower().endswith(_FILE_PATHS):  # no list leads to the root folder
            candidates.insert(1, candidates[0] | {self.slots[-1]: "/"})
        for ids in candidates:
            yield needed | {slot.argument: value for slot, value in ids.items()}, ids
        if not any(call.succeeded for call in self.calls):  # the server may need what the document calls optional
            yield example | {slot.argument: value for slot, value in candidates[0].items()}, candidates[0]

    def finding(self) -> Finding:
        successes = [call for call in self.calls if call.succeeded]
        if departing := [call for call in successes if call.departures]:
            texts = (re.sub(r"\[\d+\]", "[]", text) for call in departing for text in call.departures)
            replies = [call.result for call in departing]
            return Finding(self.spec.name, self.key, "departs", " ".join(dict.fromkeys(texts)), replies)
        if successes:
            is_empty = self.endpoint.method != "HEAD" and not any(call.has_content for call in successes)
            return Finding(self.spec.name, self.key, "works", "The reply was empty." if is_empty else "")
        verdicts = [self._explain(call) for call in self.calls] or [("unreached", self.unsent)]
        outcome, detail = next((verdict for verdict in verdicts if verdict[0] == "fails"), verdicts[0])
        return Finding(self.spec.name, self.key, outcome, detail)

    def _explain(self, call: LiveCall) -> tuple[Verdict, str]:
        result, status = call.result, call.status or 0
        cause = result.hint or result.error_code or ""
        if status in (401, 402, 403) or result.meta.error_kind == "permission":
            return "unreached", f"This credential may not read it. {cause}"
        if result.error_code in ("RATE_LIMITED", "REPLY_TOO_LARGE"):
            return "unreached", cause
        is_refused = result.meta.error_kind in ("argument", "conflict")
        guessed = list(call.arguments)
        if not guessed and status in (400, 422):
            guessed = list(self.endpoint.arguments)[:_MAX_NAMED]  # a document often leaves out that one is needed
        if guessed and is_refused and status in (200, 400, 404, 409, 410, 412, 422):
            return "unreached", f"No value was found for {', '.join(guessed)} that the server takes. {cause}"
        declared = self.operation.responses.keys() & {str(status), f"{status // 100}XX"}
        if declared and status in (404, 410):
            return "unreached", f"This server has none. {cause}"
        if status >= 300 and not declared and "DEFAULT" not in self.operation.responses:
            cause += " The document does not declare this status."
        return "fails", f"{result.error_code}: {cause}"
