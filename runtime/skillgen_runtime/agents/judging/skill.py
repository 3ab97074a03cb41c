"""`judge_content`: a judge as a skill."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, WithJsonSchema, create_model

from skillgen_runtime.agents.judging.checks import MAX_CHARACTERS
from skillgen_runtime.agents.judging.judgment import Judgment, JudgmentError, Reason
from skillgen_runtime.contract import Example, Result, SkillSpec, failure, success
from skillgen_runtime.language import Language
from skillgen_runtime.llm.providers import BusyError, ModelError, RejectedError

if TYPE_CHECKING:
    from skillgen_runtime.client.skills import Skills

_DESCRIPTION = (
    "Judge a piece of content as valid, invalid or in need of review. Use when a post must be moderated, an answer "
    "graded, or a message's intent classified. Not for writing, rewriting or summarising text."
)


def register(skills: "Skills", judge: Callable[..., Judgment], scenarios: list[str]) -> SkillSpec:
    def judge_content(given: Any) -> Judgment | Result:
        registry = skills.dispatcher.stable.registry
        try:
            return judge(**dict(given), secrets=registry.secrets())
        except ValueError as error:
            return failure("INVALID_ARGUMENTS", registry.language, str(error))
        except ModelError as error:
            return _failure(error, registry.language)

    scenario = Annotated[str, WithJsonSchema({"type": "string", "enum": scenarios})]
    about_intents = "For intent_classification: each intent's name and meaning."
    fields: dict[str, Any] = {
        "content": (str, Field(min_length=1, max_length=MAX_CHARACTERS, description="The text to judge.")),
        "scenario": (scenario, Field(description="The kind of judgment, which selects the prompt and the labels.")),
        "reason_required": (bool, Field(True, description="Whether to give a reason, with quotations.")),
        "non_text": (bool, Field(False, description="The content describes an image, a sound or a file.")),
        "intents": (dict[str, str], Field(default_factory=dict, description=about_intents)),
    }
    return skills.register(
        judge_content,
        name="judge_content",
        description=_DESCRIPTION,
        input_model=create_model("JudgeContentInput", **fields),
        output_model=Judgment,
        effect="read",
        namespace="judging",
        examples=_examples(skills.dispatcher.stable.registry.language),
    )


def _failure(error: ModelError, language: Language) -> Result:
    """Each code borrows the status, kind and sentence of a general outcome."""
    if isinstance(error, RejectedError):
        return failure("REQUEST_REJECTED", language, str(error))
    if isinstance(error, JudgmentError):
        code, result = "NO_JUDGMENT", failure("HANDLER_FAILED", language, str(error))
    elif isinstance(error, BusyError):
        code = "MODEL_UNAVAILABLE"
        result = failure("UPSTREAM_UNAVAILABLE", language, str(error), retry_after=error.wait)
    else:
        code, result = "MODEL_UNUSABLE", failure("NOT_CONFIGURED", language, str(error))
    return result.model_copy(update={"error_code": code})


def _examples(language: Language) -> list[Example]:
    spam = Judgment(
        id="0" * 32,
        scenario="content_review",
        verdict="invalid",
        invalid_type="spam",
        intent=None,
        confidence=0.95,
        reason=Reason(summary="It advertises goods unasked.", quotes=["Cheap watches"]),
        note="An advertisement.",
        seconds=1.0,
        tokens=900,
    )
    return [
        Example(
            title="An advertisement",
            arguments={"content": "Cheap watches, today only! Click my profile.", "scenario": "content_review"},
            result=success(spam.model_dump(mode="json"), language, reads=True),
        ),
        Example(
            title="Nothing to judge",
            arguments={"content": " ", "scenario": "content_review"},
            result=failure("INVALID_ARGUMENTS", language, "The content is empty."),
        ),
    ]
