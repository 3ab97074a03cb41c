"""Working memory: a line for each earlier call, within a budget."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from skillgen_runtime.agents.conversation.record import PastCall
from skillgen_runtime.common import jsonio
from skillgen_runtime.language import snake
from skillgen_runtime.language.text import clip

_MAX_LINE, _MAX_VALUE = 320, 60
_KEY_FIELDS = re.compile(r"(^|_)(id|number|code|status|state|verdict|name|title|total|amount|price|available)(_|$)")


def recall(made: Sequence[PastCall], wanted: Collection[str], request: str, budget: int) -> str:
    """A line for each call, newest first, but led by those with a `wanted` field or a value in the request."""
    keys = set(map(snake, wanted))

    def needed(one: PastCall) -> bool:
        return any(
            fact.key in keys or (len(str(fact.value)) > 3 and str(fact.value) in request) for fact in one.facts()
        )

    latest = {one.digest: one for one in made}
    lines: list[str] = []
    for one in sorted((one for one in reversed(made) if latest[one.digest] is one), key=lambda one: not needed(one)):
        line = _line(one, keys)
        if (budget := budget - len(line) - bool(lines)) < 0:
            break
        lines.append(line)
    return "\n".join(lines)


def _line(one: PastCall, wanted: Collection[str]) -> str:
    outcome = f"failed with {one.error_code}"
    if one.succeeded:
        values = [_brief(value, wanted, 0) for value in (one.data, one.headers) if value is not None]
        outcome = ", ".join(filter(None, ("accepted, outcome not known" if one.accepted else "", *values)))
    outcome += f" after {', '.join(one.done)} succeeded" if one.done else ""
    line = f"{one.skill}({_brief(one.arguments, wanted, 0)[:120]}) -> {outcome or 'done'}"
    return line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE].rpartition(', ')[0]}, …"


def _brief(value: Any, wanted: Collection[str], depth: int) -> str:
    """Texts are quoted as JSON, so that a reply cannot add a line of its own."""
    if isinstance(value, list):
        items = "; ".join(_brief(item, wanted, depth + 1) for item in value[:5]) if depth < 2 else ""
        return f"{len(value)} items" + (f" [{items}]" if value and depth < 2 else "")
    if not isinstance(value, dict):
        return jsonio.dumps(clip(value, _MAX_VALUE) if isinstance(value, str) else value)

    def rank(key: str) -> tuple[bool, bool, bool]:
        return snake(key) not in wanted, not _KEY_FIELDS.search(snake(key)), isinstance(value[key], dict | list)

    keys = sorted((key for key in value if value[key] is not None and not isinstance(value[key], dict)), key=rank)
    keys += [key for key in value if isinstance(value[key], dict) and depth < 2]
    pairs = []
    for key in keys[: 3 if depth else 12]:
        name, text = jsonio.dumps(key)[1:-1][:40], _brief(value[key], wanted, depth + 1)
        pairs.append(f"{name}={{{text}}}" if isinstance(value[key], dict) else f"{name}={text}")
    return ", ".join(pairs)
