"""A user's scenarios, from a YAML or JSON file."""

from pathlib import Path
from typing import Any

from pydantic import Field

from skillgen_runtime.agents.judging.checks import FORMAT, StrictModel, check_format, checked
from skillgen_runtime.agents.judging.scenario import Scenario
from skillgen_runtime.common.decoding import read_text
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.common.parsing import ParseError, parse

_MAX_BYTES = 1_000_000


class _File(StrictModel):
    format: int = FORMAT
    scenarios: dict[str, Any] = Field(min_length=1)


class _Entry(StrictModel):
    instructions: str
    labels: dict[str, str]
    intents: dict[str, str] | None = None
    examples: list[Any] | None = None


def read_scenarios(file: Path) -> list[Scenario]:
    """Raises LoadError, which names the file and the scenario."""
    where, found = str(file), []
    try:
        content = parse(read_text(file, _MAX_BYTES), where)
        check_format(content.get("format", FORMAT) if isinstance(content, dict) else FORMAT)
        for name, given in checked(_File, content).scenarios.items():
            where = f"{file}: {name!r:.80}"
            entry = checked(_Entry, given)
            found.append(Scenario(name, entry.instructions, entry.labels, entry.examples or (), entry.intents or {}))
    except OSError as error:
        raise LoadError(f"{file} cannot be read: {error.strerror}.") from None
    except ParseError as error:
        raise LoadError("{1}: {2} {3}".format(*error.args)) from None
    except ValueError as error:
        raise LoadError(f"{where}: {error}") from None
    return found
