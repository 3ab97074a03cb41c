"""Turns what the user typed or piped into the values that the runtime takes."""

import re
import sys
from pathlib import Path
from typing import Any

import skillgen_runtime
from skillgen.cli.errors import refuse

NAME_A_MODEL = "Name a model, as in --llm openai/NAME."
_MAX_PIPED = 100_000_000
_FENCED = re.compile(r"```(?:[A-Za-z]+(?=\s))?(.*)```", re.DOTALL)
_ARGS_EXAMPLE = """'{"name": "value"}'"""


def language_model(
    name: str | None, url: str | None, log: Path | None = None, budget: int | None = None
) -> "skillgen_runtime.LanguageModel | None":
    if name is None and (url or log or budget is not None):
        refuse("Name the model too, as in --llm openai/NAME.")
    return None if name is None else skillgen_runtime.LanguageModel(name, url=url, log=log, budget=budget)


def without_fence(text: str) -> str:
    """The code in a text that is one Markdown code block, as copied from a model's answer. Other text stays."""
    fenced = _FENCED.fullmatch(text.strip())
    return fenced[1] if fenced else text


def read_arguments(args: str) -> dict[str, Any]:
    from skillgen_runtime.common import jsonio
    from skillgen_runtime.common.decoding import decode

    piped = sys.stdin.buffer.read(_MAX_PIPED + 1) if args == "-" else b""
    if len(piped) > _MAX_PIPED:
        refuse(f"--args is over the limit of {_MAX_PIPED:,} bytes.")
    try:
        text = without_fence(decode(piped) if args == "-" else args)
        if not text.strip():
            refuse(f"--args is empty. Give a JSON object, like {_ARGS_EXAMPLE}, or leave it out.")
        arguments = jsonio.loads_strict(text)
    except RecursionError:
        refuse("--args is nested too deeply.")
    except jsonio.DuplicateKeyError as error:
        refuse(f"--args is ambiguous: {error}")
    except ValueError as error:
        advice = f"Give an object with double quotes, like {_ARGS_EXAMPLE}. For a file, use --args - < FILE."
        refuse(f"--args is not valid JSON: {error}\n{advice}")
    if not isinstance(arguments, dict):
        refuse(f"--args must be a JSON object, like {_ARGS_EXAMPLE}.")
    return arguments


def read_content() -> str:
    """Read what is to be judged, no further than its limit can reach at four bytes a character and a BOM."""
    from skillgen_runtime.agents.judging.checks import MAX_CHARACTERS, TOO_LONG
    from skillgen_runtime.common.decoding import decode

    limit = 4 * (MAX_CHARACTERS + 1)
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        refuse(TOO_LONG)
    return decode(data)
