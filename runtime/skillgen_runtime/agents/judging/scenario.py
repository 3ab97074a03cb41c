"""A scenario: what to judge, the labels for what is invalid, and worked examples."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from skillgen_runtime.agents.judging.checks import StrictModel, check_content, checked, not_among
from skillgen_runtime.agents.judging.judgment import Verdict

MAX_NAMES = 100
MAX_MEANING = 500
MAX_TEXT = 300
MAX_QUOTES = 3
_NAME = re.compile(r"\w([\w ./-]{0,62}\w)?")


class WorkedExample(StrictModel):
    content: str
    verdict: Verdict
    invalid_type: str | None = None
    intent: str | None = None
    confidence: float | None = Field(None, ge=0, le=1)
    reason: str = Field("", max_length=MAX_TEXT)
    quotes: list[str] = Field([], max_length=MAX_QUOTES)
    note: str = Field("", max_length=MAX_TEXT)


@dataclass(frozen=True)
class Scenario:
    """`labels` gives the meaning of each `invalid_type`. With `intents`, a valid verdict also names one of those.

    An example is a mapping with `content`, `verdict`, and the `invalid_type` or `intent` that its verdict needs. It
    may add `confidence`, `reason`, `quotes` and `note`. Raises ValueError for a scenario that cannot work.
    """

    name: str
    instructions: str
    labels: Mapping[str, str]
    examples: Sequence[Mapping[str, Any]] = ()
    intents: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_name("scenario", self.name)
        if not (isinstance(self.instructions, str) and self.instructions.strip()):
            raise ValueError("The instructions are empty. Say what makes content valid.")
        check_meanings("label", self.labels)
        check_meanings("intent", self.intents)
        if not self.labels:
            raise ValueError("Give at least one label: a way in which content can be invalid, and its meaning.")
        verdicts = {example.verdict for example in self.worked_examples()}
        if verdicts and not verdicts >= {"valid", "invalid"}:
            raise ValueError("One-sided examples bias a model. Give both a valid and an invalid one, or none.")

    def worked_examples(self) -> list[WorkedExample]:
        found = []
        for number, given in enumerate(self.examples, 1):
            try:
                found.append(example := checked(WorkedExample, given))
                check_content(example.content)
                faults = self.faults(example.verdict, example.invalid_type, example.intent)
                if faults := faults + misquoted(example.quotes, example.content):
                    raise ValueError(faults[0])
            except ValueError as error:
                raise ValueError(f"Example {number}: {error}") from None
        return found

    def faults(
        self, verdict: Verdict, invalid_type: str | None, intent: str | None, partial: bool = False
    ) -> list[str]:
        """What is wrong with this label and intent for this verdict. With `partial`, either may be left out."""
        faults = []
        for key, given, known, needs in (
            ("invalid_type", invalid_type, self.labels, "invalid"),
            ("intent", intent, self.intents, "valid"),
        ):
            if given is None and known and verdict == needs and not partial:
                faults.append(f"The verdict {needs} needs an {key}, one of: {', '.join(known)}.")
            elif given is not None and verdict != needs:
                faults.append(f"{key} must be null unless the verdict is {needs}.")
            elif given is not None and given not in known:
                faults.append(not_among(key, given, known))
        return faults


def check_meanings(kind: str, meanings: object) -> None:
    if not isinstance(meanings, Mapping) or len(meanings) > MAX_NAMES:
        raise ValueError(f"The {kind}s must be a mapping of at most {MAX_NAMES} names to their meanings.")
    for name, meaning in meanings.items():
        _check_name(kind, name)
        if not isinstance(meaning, str) or len(meaning) > MAX_MEANING:
            raise ValueError(f"The meaning of the {kind} {name} must be text of at most {MAX_MEANING} characters.")


def _check_name(kind: str, name: object) -> None:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        rule = "1 to 64 letters and digits, with any _-./ or spaces inside"
        raise ValueError(f"The {kind} name {name!r:.80} must be {rule}.")


def passage(quote: str, content: str) -> str | None:
    """The content's own text for a quotation, which may differ from it in letter case and white space alone."""
    pattern = r"\s+".join(map(re.escape, quote.split()))
    found = re.search(pattern, content) or re.search(pattern, content, re.IGNORECASE)
    return found[0] if found and found[0] else None


def misquoted(quotes: Sequence[str], content: str) -> list[str]:
    return [
        f"The quote {quote[:80]!r} is not in the content. Copy it exactly, or leave it out."
        for quote in quotes
        if passage(quote, content) is None
    ]
