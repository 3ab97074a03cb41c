"""Problems with the input: each has a stable code, a place and a remedy."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnostic:
    code: str
    place: str
    message: str
    remedy: str
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return printable(f"{self.severity}[{self.code}] {self.place}: {self.message} {self.remedy}")


class InputError(Exception):
    """Stops the work on one operation, or the whole run when nothing catches it."""

    def __init__(self, code: str, place: object, message: str, remedy: str) -> None:
        self.diagnostic = Diagnostic(code, str(place), message, remedy)
        super().__init__(str(self.diagnostic))


class Diagnostics:
    """What a run found and went on from. An error here means that an operation was skipped."""

    def __init__(self) -> None:
        self._found: dict[Diagnostic, None] = {}

    def warn(self, code: str, place: object, message: str, remedy: str) -> None:
        self.add(Diagnostic(code, str(place), message, remedy, "warning"))

    def skip(self, operation: str, problem: InputError) -> None:
        cause = problem.diagnostic
        self.add(Diagnostic(cause.code, cause.place, f"Skipped {operation}. {cause.message}", cause.remedy))

    def add(self, found: Diagnostic) -> None:
        self._found[found] = None

    def forget_errors(self) -> None:
        """Drops the errors, for when one cause explains them all."""
        self._found = dict.fromkeys(self.warnings)

    @property
    def found(self) -> list[Diagnostic]:
        return list(self._found)

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self._found if found.severity == "error"]

    @property
    def warnings(self) -> list[Diagnostic]:
        return [found for found in self._found if found.severity == "warning"]


def printable(text: str) -> str:
    """A document's text with its control characters escaped, so that it cannot steer a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
