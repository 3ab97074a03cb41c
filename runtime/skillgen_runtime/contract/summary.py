"""What is known of a skill without importing it."""

from collections.abc import Callable
from dataclasses import dataclass

from skillgen_runtime.schema import Schema


@dataclass(frozen=True, kw_only=True)
class SkillSummary:
    """A skill as listed. `name` is qualified where it must be, and `operation` is like "POST /notes", or empty."""

    name: str
    package: str
    namespace: str
    operation: str = ""
    effect: str
    description: str
    schema: Callable[[], Schema]
