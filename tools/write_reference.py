"""Write the pages of the reference that follow from the source: commands, error codes and override keys."""

import inspect
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperArgument, TyperGroup

from skillgen.cli import make_app
from skillgen.project.overrides import Overrides
from skillgen.project.policy_keys import PolicyKeys
from skillgen_runtime.contract import outcomes

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = "<!-- Written by `make docs` from the source. Edit the source, and not this page. -->"
JSON_TYPES = {"string": "text", "boolean": "`true`, `false`", "array": "list", "object": "mapping"}
PLACEHOLDERS = {"str": "TEXT", "path": "PATH", "int": "N", "int range": "N", "float": "N", "float range": "N"}
NESTED_KEYS = {
    "ArgumentOverride": "Under an argument's name in `arguments`",
    "Pin": "In `pin`",
    "ExampleOverride": "In each of `examples`",
    "Paging": "In `paging`",
    "OverrideRule": "In each of `rules`",
    "RuleMatch": "In a rule's `match`",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = []
    for row in (header, ["---"] * len(header), *rows):
        cells = [" ".join(cell.split()).replace("|", r"\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def without_python_types(spelling: str) -> str:
    """Turn Typer's `--out <path>` or `--include <list[str]>` into `--out PATH` or `--include TEXT`."""
    name, _, kind = spelling.partition(" <")
    if not name.startswith("-"):
        return name.upper()
    if not kind:
        return name
    kind = kind.removesuffix(">").removeprefix("list[").removesuffix("]")
    return f"{name} {PLACEHOLDERS.get(kind.lower(), kind)}"


def commands() -> list[str]:
    group = typer.main.get_command(make_app())
    assert isinstance(group, TyperGroup)
    parts = [
        "# Commands",
        "See also [what all commands share](README.md#what-all-commands-share), such as their exit statuses.",
        ", ".join(f"[`{name}`](#{name})" for name in group.commands),
    ]
    for name, command in group.commands.items():
        context = typer.Context(command)
        arguments = [
            parameter.metavar or parameter.opts[0].upper()
            for parameter in command.params
            if isinstance(parameter, TyperArgument)
        ]
        usage = " ".join(["skillgen", name, *arguments, "[OPTIONS]"])
        records = [record for parameter in command.params if (record := parameter.get_help_record(context))]
        rows = [(f"`{without_python_types(spelling)}`", meaning) for spelling, meaning in records]
        parts += [f"## {name}", f"`{usage}`", command.help or "", table(["Argument or option", "Meaning"], rows)]
    return parts


def error_codes() -> list[str]:
    comments = re.findall(r'^ +# (.*)\n +"(\w+)":', inspect.getsource(outcomes), re.MULTILINE)
    causes = {code: comment for comment, code in comments}
    rows = [(f"`{code}`", causes[code], error.status, f"`{error.kind}`") for code, error in outcomes.OUTCOMES.items()]
    return [
        "# Error codes",
        "A call that does not succeed has one of these as the `error_code` of its [envelope](calling.md#the-envelope).",
        "[Failures](failures.md#classes) says what follows from each `meta.error_kind`.",
        "[Hand-written skills](custom.md#calling-and-failing) and [judges](judging.md#the-judgment) add more codes.",
        table(["Code", "When", "`status`", "`meta.error_kind`"], sorted(rows)),
    ]


def accepted_values(schema: dict[str, Any]) -> list[str]:
    """Name the kinds of value that a JSON Schema accepts, apart from null."""
    if "anyOf" in schema:
        return [kind for option in schema["anyOf"] for kind in accepted_values(option)]
    if "const" in schema:
        return [f"`{schema['const']}`".lower()]
    if "enum" in schema:
        return [f"`{value}`" for value in schema["enum"]]
    if "$ref" in schema:
        return ["mapping"]
    kind = schema.get("type", "anything")
    return [] if kind == "null" else [JSON_TYPES.get(kind, kind)]


def override_keys() -> list[str]:
    schema = Overrides.model_json_schema()
    models = schema["$defs"]
    shared = PolicyKeys.model_fields
    package, skill = schema["properties"], models["SkillOverride"]["properties"]
    sections = {
        "Under a skill's name in `skills`": {key: skill[key] for key in skill if key not in shared},
        "At the top, for the whole package": {key: package[key] for key in package if key not in shared},
        "For a skill or for the package": {key: skill[key] for key in shared},
    }
    sections |= {title: models[name]["properties"] for name, title in NESTED_KEYS.items()}
    parts = [
        "# Override keys",
        "These are the keys of `overrides.yaml`. [Overrides](overrides.md) says how they combine.",
    ]
    for title, keys in sections.items():
        rows = [(f"`{key}`", ", ".join(accepted_values(field)), field["description"]) for key, field in keys.items()]
        parts += [f"## {title}", table(["Key", "Takes", "Meaning"], rows)]
    return parts


def pages() -> dict[Path, str]:
    written = {"commands.md": commands(), "error-codes.md": error_codes(), "override-keys.md": override_keys()}
    return {FOLDER / name: "\n\n".join([NOTICE, *parts]) + "\n" for name, parts in written.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
