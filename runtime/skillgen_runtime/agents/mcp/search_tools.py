"""The few fixed tools through which a large set of skills is searched, described and called."""

from typing import Any

from skillgen_runtime.client.tools.toolbox import Toolbox
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.language.text import headline
from skillgen_runtime.schema import Schema, Validator

SEARCH, DESCRIBE, READ, WRITE = "search_skills", "describe_skill", "call_read_skill", "call_write_skill"
_HITS, _MAX_BYTES = 8, 3600


def _takes(*required: str, **properties: Schema) -> Validator:
    return Validator(
        {"type": "object", "properties": properties, "required": [*required], "additionalProperties": False}
    )


_NAME = {"type": "string", "description": f"A skill's name, from {SEARCH}."}
_CALL = _takes("name", name=_NAME, arguments={"type": "object", "description": f"As {DESCRIBE} gives them."})
_QUERY = {"type": "string", "description": "One thing to do, in plain words.", "minLength": 1, "maxLength": 2000}
VALIDATORS = {SEARCH: _takes("query", query=_QUERY), DESCRIBE: _takes("name", name=_NAME), READ: _CALL, WRITE: _CALL}
DESCRIPTIONS = {
    SEARCH: "Find the skills that can do something in {}. Start here, with one search for each step of a task.",
    DESCRIBE: "Get a skill's whole description and the schema of its arguments. Use it before a first call.",
    READ: "Call a skill whose effect is read. It changes nothing.",
    WRITE: "Call a skill whose effect is write or destructive. The person is asked before a destructive call. "
    "After OUTCOME_UNKNOWN, do not repeat the call: follow the hint.",
}


def search(toolbox: Toolbox, query: str, user: str | None) -> str:
    """The best matches as JSON. To fit the size limit, the last are shortened first, and then dropped."""
    hits: list[dict[str, Any]] = []
    for tool, match in toolbox.search(query, _HITS, user):
        required = tool.summary.schema().get("required", [])
        hits.append({"name": tool.name, "effect": match.effect, "description": match.description, "needs": required})
    for hit in [*reversed(hits), *reversed(hits)]:
        if len(jsonio.dumps(jsonio.dumps(hits)).encode()) <= _MAX_BYTES:
            break
        short = headline(hit["description"])[:120]
        if hit["description"] == short and len(hits) > 4:
            hits.remove(hit)
        hit["description"] = short
    return jsonio.dumps(hits)


def describe(toolbox: Toolbox, name: str) -> str:
    tool = toolbox.find(name)
    (description, schema), effect = tool.plain, tool.summary.effect
    examples = [one.arguments for one in toolbox.spec(tool).examples if one.result.status == "success"]
    facts = {"name": tool.name, "effect": effect, "call_with": READ if effect == "read" else WRITE}
    example = {"example": examples[0]} if examples and len(jsonio.dumps(examples[0])) < 2000 else {}
    return jsonio.dumps(facts | {"description": description, "input_schema": schema} | example)


def check_is_read(toolbox: Toolbox, name: str) -> None:
    """Refuse any but a read. It goes by the module that would run, since the catalog may be stale."""
    if toolbox.spec(toolbox.find(name)).effect != "read":
        raise Refusal("FORBIDDEN", f"{name} changes data, so {READ} does not call it. Use {WRITE}.")
