"""What `search` and `route` return."""

from typing import Any, Literal

from pydantic import BaseModel


class Match(BaseModel):
    """`score` runs from 0 to 1. `suppliers` names, for each identifier argument, the skills that yield it."""

    name: str
    namespace: str
    operation: str
    effect: str
    description: str
    score: float
    reasons: list[str]
    suppliers: dict[str, list[str]]


class Route(BaseModel):
    """`match` is None when no skill fits. When two are close, it is the likelier and `alternative` is the other.
    When the best skill is destructive and the request does not ask for its act, that skill is only the `alternative`.

    With a language model, `calls` holds the arguments of each call to make, and `id` names the model's record. While
    the route is incomplete, `missing` names what they lack and `user_message` asks for it. While tracing, pass
    `trace_id` on to the calls that follow.
    """

    status: Literal["matched", "ambiguous", "incomplete", "refused"]
    match: Match | None = None
    alternative: Match | None = None
    namespace: str | None = None
    user_message: str | None = None
    calls: list[dict[str, Any]] = []
    missing: list[str] = []
    id: str | None = None
    confidence: float | None = None
    confidence_level: Literal["low", "medium", "high"] | None = None
    candidates: list[Match] = []
    mode: Literal["hybrid", "lexical"] = "lexical"
    warnings: list[str] = []
    tokens: int = 0
    trace_id: str | None = None
