"""Each provider's form of a tool, of a call and of its answer, and its limits."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

from skillgen_runtime.common import jsonio
from skillgen_runtime.contract import Result, SkillSummary
from skillgen_runtime.contract.result import model_text
from skillgen_runtime.contract.view.fields import with_fields
from skillgen_runtime.schema import Schema, children
from skillgen_runtime.schema.providers.dialects import ANTHROPIC_STRICT, GEMINI, OPENAI_STRICT, PLAIN
from skillgen_runtime.schema.providers.walker import ProviderDialect, convert

Format = Literal["openai", "openai-responses", "anthropic", "gemini", "gemini-interactions"]

_MAX_TOOLS = {"openai": 128, "openai-responses": 128, "anthropic": 10_000, "gemini": 512, "gemini-interactions": 512}
_MANY, _MAX_DESCRIPTION = 50, 1024
_FEWER = "Choose fewer with --namespace, offer skills.tools(request=...) for each request, or use `skillgen serve`."


@dataclass(frozen=True)
class Tool:
    """A skill under a name that providers accept, or one of the fixed tools."""

    name: str
    summary: SkillSummary
    takes_fields: bool = True

    @cached_property
    def plain(self) -> tuple[str, Schema]:
        """For MCP and the frameworks. A provider's form has no `fields`, since a host may pass its calls to `call`."""
        return self._convert(PLAIN, offers_fields=self.takes_fields)

    def _convert(self, dialect: ProviderDialect, *, offers_fields: bool = False) -> tuple[str, Schema]:
        """The description and the schema in a dialect. Rules that it cannot hold are put in words."""
        own = self.summary.schema()
        schema, rules = convert(with_fields(own) if offers_fields else own, dialect)
        description = " ".join((self.summary.description, *rules))
        if len(description) <= _MAX_DESCRIPTION or not rules:
            return description, schema
        return self.summary.description, schema | {"description": " ".join(rules)}

    def as_format(self, name: Format, *, strict: bool) -> dict[str, Any]:
        if name not in get_args(Format):
            raise ValueError(f"The format must be one of {', '.join(get_args(Format))}.")
        if name.startswith("gemini"):
            description, schema = self._convert(GEMINI)
            if name == "gemini-interactions":
                return {"type": "function", "name": self.name, "description": description, "parameters": schema}
            return {"name": self.name, "description": description, "parametersJsonSchema": schema}
        strict_dialect = ANTHROPIC_STRICT if name == "anthropic" else OPENAI_STRICT
        description, schema = self._convert(strict_dialect if strict else PLAIN)
        named = {"name": self.name, "description": description}
        if name == "anthropic":
            return named | {"input_schema": schema} | ({"strict": True} if strict else {})
        function = named | {"parameters": schema, "strict": strict}
        return {"type": "function", "function": function} if name == "openai" else {"type": "function", **function}


def past_limits(tools: Sequence[Mapping[str, Any]], name: Format, *, strict: bool) -> Iterator[str]:
    """What the provider would refuse in one request with all these tools, and what to do about it."""
    if len(tools) > _MAX_TOOLS[name]:
        yield f"{len(tools):,} tools are more than the {_MAX_TOOLS[name]:,} that {name} takes in a request. {_FEWER}"
    elif len(tools) > _MANY:
        yield f"Models choose badly among more than about {_MANY} tools, and these are {len(tools):,}. {_FEWER}"
    if strict and name.startswith("gemini"):
        yield "Gemini has no strict mode, so these are its ordinary tools."
    if strict and name == "anthropic":
        nodes = [tool["input_schema"] for tool in tools]
        for node in nodes:
            nodes.extend(children(node))
        shapes = [node for node in nodes if isinstance(node, dict)]
        optional = sum(len(one.get("properties", ())) - len(one.get("required", ())) for one in shapes)
        unions = sum("anyOf" in one or isinstance(one.get("type"), list) for one in shapes)
        counts = {"tools": (len(tools), 20), "optional arguments": (optional, 24), "unions": (unions, 16)}
        for what, (count, limit) in counts.items():
            if count > limit:
                yield f"Anthropic's strict mode takes {limit} {what} at once, not {count:,}. Leave it off."


class ToolReply(NamedTuple):
    """A model's view of an envelope, or plain text. A call that `needs_approval` is made again once approved."""

    content: Result | str
    needs_approval: bool = False

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else model_text(self.content)


class ToolCall(NamedTuple):
    format: Format
    id: str | None
    name: str
    arguments: Any

    def answer(self, reply: ToolReply) -> dict[str, Any]:
        text, failed = reply.text, isinstance(reply.content, Result) and reply.content.status != "success"
        match self.format:
            case "openai":
                return {"role": "tool", "tool_call_id": self.id, "content": text}
            case "openai-responses":
                return {"type": "function_call_output", "call_id": self.id, "output": text}
            case "anthropic":
                return {"type": "tool_result", "tool_use_id": self.id, "content": text, "is_error": failed}
            case "gemini-interactions":
                step = {"type": "function_result", "call_id": self.id, "name": self.name}
                return step | {"result": text, "is_error": failed}
        value = as_exact(text) if isinstance(reply.content, Result) else text
        response = {"name": self.name, "response": {"error" if failed else "output": value}}
        return {"function_response": response | ({"id": self.id} if self.id else {})}


def read_call(call: Any) -> ToolCall:
    """Read a tool call from any of the SDKs' objects, or from the same as a mapping."""
    given = call.model_dump() if hasattr(call, "model_dump") else call
    match given:
        case {"function": {"name": name} as function}:
            return ToolCall("openai", given.get("id"), name, function.get("arguments"))
        case {"type": "function_call", "name": name, "id": call_id} if "call_id" not in given:
            return ToolCall("gemini-interactions", call_id, name, given.get("arguments"))
        case {"type": "function_call", "name": name}:
            return ToolCall("openai-responses", given.get("call_id"), name, given.get("arguments"))
        case {"type": "tool_use", "name": name}:
            return ToolCall("anthropic", given.get("id"), name, given.get("input"))
        case {"name": name} if given.keys() <= {"id", "name", "args", "partial_args", "will_continue"}:
            return ToolCall("gemini", given.get("id"), name, given.get("args"))
    raise ValueError("Give one tool call from an OpenAI, Anthropic or Gemini reply.")


def as_floats(value: Any) -> Any:
    """A copy with floats for its Decimals, for SDKs that write their own JSON."""
    return json.loads(jsonio.dumps(value))


def as_exact(text: str) -> Any:
    """Parse JSON into floats, but keep a fraction that a float would round as a string of its digits."""
    return json.loads(text, parse_float=_float_or_digits)


def _float_or_digits(digits: str) -> float | str:
    number = float(digits)
    return number if Decimal(repr(number)) == Decimal(digits) else digits
