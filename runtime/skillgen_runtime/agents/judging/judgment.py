"""What a judge returns, or raises instead."""

from typing import ClassVar, Literal

from pydantic import BaseModel, Field, computed_field

from skillgen_runtime.llm.model import confidence_level
from skillgen_runtime.llm.providers import ModelError

Verdict = Literal["valid", "invalid", "need_review"]


class Reason(BaseModel):
    summary: str = Field(description="What decides the verdict.")
    quotes: list[str] = Field(description="Passages that occur in the content.")


class Judgment(BaseModel):
    """A verdict that met the schema and the rules."""

    is_judgment: ClassVar[bool] = True  # so that a skill which returns one has it traced

    id: str = Field(description="Also the id of its record, which holds the raw replies.")
    scenario: str
    verdict: Verdict
    invalid_type: str | None = Field(description="One of the scenario's labels, exactly when the verdict is invalid.")
    intent: str | None = Field(description="One of the intents, if there are any, when the verdict is valid.")
    confidence: float = Field(ge=0, le=1)
    reason: Reason | None = Field(description="Null unless a reason was required.")
    note: str = Field(description="A sentence for people.")
    seconds: float
    tokens: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def confidence_level(self) -> Literal["low", "medium", "high"]:
        """Low under 0.6, and high from 0.85."""
        return confidence_level(self.confidence)


class JudgmentError(ModelError):
    """No reply met the schema and the rules, so there is no verdict. `id` names the record of the replies."""

    def __init__(self, message: str, id: str = "") -> None:
        super().__init__(message)
        self.id = id
