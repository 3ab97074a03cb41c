"""What `search` and `route` return."""

from typing import Literal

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
    """`match` is None when no skill fits. When two are close, it is the likelier and `alternative` is the other."""

    status: Literal["matched", "ambiguous", "refused"]
    match: Match | None = None
    alternative: Match | None = None
    namespace: str | None = None
    user_message: str | None = None
    candidates: list[Match] = []
    mode: Literal["hybrid", "lexical"] = "lexical"
    warnings: list[str] = []
