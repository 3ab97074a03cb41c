"""A skill's examples, and the file beside a generated module that holds them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, overload

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.contract.formats import EXAMPLES_FORMAT
from skillgen_runtime.contract.result import Result


@dataclass(frozen=True, kw_only=True)
class Example:
    """A call and its envelope. `http_status` is the API's answer, or None when nothing is sent."""

    title: str
    arguments: Mapping[str, Any]
    result: Result
    http_status: int | None = None


def stored_examples(examples: Iterable[Example]) -> dict[str, Any]:
    """The content of an examples file."""
    stored = []
    for example in examples:
        result = {name: value for name, value in example.result if name != "meta" and value is not None}
        stored.append(vars(example) | {"result": result})
    return {"format": EXAMPLES_FORMAT, "examples": stored}


class ExamplesFile(Sequence[Example]):
    """Examples that are read on first use, so that a call does not pay for them."""

    def __init__(self, file: Path) -> None:
        self._file = file

    @cached_property
    def _examples(self) -> list[Example]:
        try:
            stored = jsonio.loads(self._file.read_bytes())["examples"]
            return [Example(**one | {"result": Result(**one["result"])}) for one in stored]
        except (OSError, ValueError, LookupError, TypeError):
            raise LoadError(f"{self._file} is missing or damaged. Generate the package again.") from None

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Example]: ...
    def __getitem__(self, index: int | slice) -> Example | Sequence[Example]:
        return self._examples[index]

    def __len__(self) -> int:
        return len(self._examples)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._examples == list(other)

    __hash__ = None  # type: ignore[assignment]
