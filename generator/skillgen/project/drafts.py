"""`drafts.yaml`: what a language model wrote and the checks accepted. It outranks the document, not the overrides."""
# ruff: noqa: RUF012 - these are Pydantic models, which copy their defaults

import json
from typing import Annotated, Any, Literal

from pydantic import Field

from skillgen.project.strict import Lines, OrEmpty, Strict, read_stored
from skillgen_runtime.common.digests import short_digest

FILE_NAME = "drafts.yaml"
_BOOKKEEPING = {"model", "drafted_from", "risk", "dropped", "tried"}


class Boundary(Strict):
    case: str
    use: str


class DraftedCase(Strict):
    """A request that is kept out of the index. `skill` is None when nothing should serve it."""

    request: str
    skill: str | None
    arguments: dict[str, Any] = {}
    within: Annotated[int, Field(ge=1, le=8)] | None = None


class Draft(Strict):
    """One skill's draft. `dropped` says what was not accepted, and `tried` lists attempts not worth repeating.

    `risk` is the model's reason to think the skill's effect too low. It is for the user to read, and changes nothing.
    """

    model: str = ""
    drafted_from: str = ""
    summary: str = ""
    use_when: str = ""
    not_for: list[Boundary] = []
    paraphrases: Lines = []
    translations: dict[str, Lines] = {}
    triggers: Lines = []
    argument_descriptions: dict[str, str] = {}
    argument_words: dict[str, Lines] = {}
    error_messages: dict[str, str] = {}
    tests: list[DraftedCase] = []
    risk: str = ""
    dropped: Lines = []
    tried: Lines = []

    def content(self) -> dict[str, Any]:
        return self.model_dump(exclude=_BOOKKEEPING, exclude_defaults=True)

    def translated(self) -> list[str]:
        return [text for texts in self.translations.values() for text in texts]

    def indexed(self) -> list[str]:
        """The texts that search matches a request against."""
        return list(filter(None, (self.summary, self.use_when, *self.paraphrases, *self.translated(), *self.triggers)))

    def says_the_same(self, other: "Draft") -> bool:
        """Whether the content is equal, apart from the test requests' ranks, which every run measures again."""
        ignored: Any = {**dict.fromkeys(_BOOKKEEPING, True), "tests": {"__all__": {"within"}}}
        return self.model_dump(exclude=ignored) == other.model_dump(exclude=ignored)

    def but(self, **changes: Any) -> "Draft":
        return self.model_copy(update=changes)


class Drafts(Strict):
    format: Literal[1] = 1
    skills: Annotated[dict[str, Annotated[Draft, OrEmpty]], OrEmpty] = {}

    def fingerprint(self) -> str:
        used = {name: content for name, draft in self.skills.items() if (content := draft.content())}
        return short_digest(json.dumps(used, sort_keys=True), 6) if used else ""


def read_drafts(content: Any, name: str) -> Drafts:
    return read_stored(Drafts, content, name, "bad-draft")
