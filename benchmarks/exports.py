"""Check every export of some packages against the providers' SDK types and limits, and print their sizes."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anthropic.types
import jsonschema_rs
import openai.types.chat
import openai.types.responses
from google.genai.types import FunctionDeclaration
from pydantic import TypeAdapter
from skills_ref import validate  # type: ignore[import-untyped]

from skillgen_runtime import SkillSpec, load
from skillgen_runtime.common import jsonio
from skillgen_runtime.contract.continuation import with_continuation
from skillgen_runtime.schema import children, types_in
from skillgen_runtime.schema.providers.strict import restore

TYPES: dict[Any, TypeAdapter[Any]] = {
    "openai": TypeAdapter(openai.types.chat.ChatCompletionFunctionToolParam),
    "openai-responses": TypeAdapter(openai.types.responses.FunctionToolParam),
    "anthropic": TypeAdapter(anthropic.types.ToolParam),
    "gemini": TypeAdapter(FunctionDeclaration),
}
TARGETS = [(name, strict) for name in TYPES for strict in (False, True) if (name, strict) != ("gemini", True)]
NEVER = {"$ref", "$defs", "allOf", "oneOf", "not", "if", "const", "dependentRequired", "patternProperties"}
NOT_STRICT = {"minLength", "maxLength", "uniqueItems", "minProperties", "maxProperties", "prefixItems"}


def schema_of(tool: dict[str, Any]) -> Any:
    inner = tool.get("function", tool)
    return next(inner[key] for key in ("parameters", "input_schema", "parametersJsonSchema") if key in inner)


def nodes(schema: Any, depth: int = 1) -> Iterator[tuple[dict[str, Any], int]]:
    if isinstance(schema, dict):
        yield schema, depth
        for child in children(schema):
            yield from nodes(child, depth + 1)


def faults(tool: dict[str, Any], target: str, strict: bool) -> Iterator[str]:
    TYPES[target].validate_python(tool)
    inner, schema = tool.get("function", tool), schema_of(tool)
    found = list(nodes(schema))
    enums = [node["enum"] for node, _ in found if "enum" in node]
    objects = [node for node, _ in found if "object" in types_in(node)]
    rules = {
        "name": re.fullmatch(r"[a-z][a-z0-9_]{0,63}", inner["name"]) and 0 < len(inner["description"]) <= 1024,
        "keys": all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", key) for key in schema["properties"]),
        "root": schema["type"] == "object" and not schema.keys() & {"anyOf", "enum"},
        "keywords": not any(node.keys() & (NEVER | NOT_STRICT if strict else NEVER) for node, _ in found),
        "items": all("items" in node for node, _ in found if "array" in types_in(node)),
        "valid": jsonschema_rs.meta.is_valid(schema),
    }
    if strict:
        rules["closed"] = all(node["additionalProperties"] is False for node in objects)
        rules["typed"] = all(node.keys() & {"type", "anyOf"} for node, _ in found)
    if strict and target != "anthropic":
        rules["required"] = all(node["required"] == [*node["properties"]] for node in objects)
        rules["ceilings"] = (
            max(depth for _, depth in found) <= 10 and len(found) <= 5000 and sum(map(len, enums)) <= 1000
        )
        rules["text"] = len(json.dumps(schema)) <= 120_000 and all(
            len("".join(map(str, one))) <= 15_000 for one in enums
        )
    yield from (name for name, holds in rules.items() if not holds)


def as_a_strict_model_writes(value: Any, schema: Any) -> Any:
    forms = [_written(value, form) for form in schema.get("anyOf", [schema])]
    forms.sort(key=lambda form: isinstance(form, str))
    return next((form for form in forms if jsonschema_rs.is_valid(schema, form)), forms[0])


def _written(value: Any, form: Any) -> Any:
    if isinstance(value, dict) and "properties" in form:
        known = form["properties"]
        given = {
            name: as_a_strict_model_writes(item, known[name]) if name in known else item for name, item in value.items()
        }
        return dict.fromkeys(form.get("required", ())) | {key: item for key, item in given.items() if item is not None}
    if isinstance(value, list) and "items" in form:
        return [as_a_strict_model_writes(item, form["items"]) for item in value]
    return jsonio.dumps(value) if isinstance(value, dict | list) and "string" in types_in(form) else value


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def carries_its_example(spec: SkillSpec, tool: dict[str, Any], strict: bool) -> bool:
    """Whether a model can make the standard call under this schema, and it then arrives as it was meant."""
    meant = next((dict(one.arguments) for one in spec.examples if one.result.status == "success"), None)
    if meant is None:
        return True
    written = as_a_strict_model_writes(meant, schema_of(tool)) if strict else meant
    arrived = restore(written, with_continuation(spec.input_schema), surely=True) if strict else written
    same = without_nulls(arrived) == without_nulls(meant) and spec.validator.passes(arrived)
    return same and jsonschema_rs.is_valid(schema_of(tool), written)


def check(package: Path) -> Iterator[str]:
    skills = load(package)
    for target, strict in TARGETS:
        for name, tool in zip(skills, skills.tools(target, strict=strict), strict=True):
            lost = [] if carries_its_example(skills[name], tool, strict) else ["example"]
            yield from (f"{name} {target} {strict=}: {fault}" for fault in (*faults(tool, target, strict), *lost))
    with tempfile.TemporaryDirectory() as out:
        command = [Path(sys.executable).with_name("skillgen"), "export", package, "--format", "agent-skills"]
        subprocess.run([*map(str, command), "--out", out], check=True, capture_output=True)
        for folder in Path(out).iterdir():
            yield from (f"{folder.name}: {error}" for error in validate(folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="+", type=Path)
    for folder in parser.parse_args().packages:
        problems, tools = list(check(folder)), load(folder).tools("anthropic")
        size = len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode())
        print(f"{folder.name}: {len(tools)} tools, {size:,} bytes for Anthropic, {len(problems)} faults", flush=True)
        for problem in problems[:12]:
            print(f"    {problem}")
