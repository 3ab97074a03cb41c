"""`skillgen list` and `show`. They need the runtime alone, and import it only when they run."""

import json
import os
import shutil
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skillgen.cli.output import JsonOption, print_json, refuse
from skillgen.support.diagnostics import InputError, printable

if TYPE_CHECKING:
    from skillgen_runtime import Skills, SkillSpec

PackageFolder = Annotated[Path, typer.Argument(metavar="PKG", help="A generated package's folder.")]


def completing(key: str, effect: str = "") -> Callable[[typer.Context, str], list[str]]:
    """Shell completion from the catalogs of the packages typed so far. It runs none of their code."""

    def complete(context: typer.Context, incomplete: str) -> list[str]:
        from skillgen_runtime.client.package import Package
        from skillgen_runtime.common.errors import LoadError

        given, found = context.params, set[str]()
        # A line that ends in an option does not parse, and its arguments are then left in `args`.
        for folder in filter(None, (given.get("package"), given.get("new"), *(given.get("packages") or context.args))):
            with suppress(LoadError):
                entries = Package(os.path.expanduser(folder)).generated.values()
                found |= {entry[key] for entry in entries if effect in ("", entry["effect"])}
        return sorted(name for name in found if name.startswith(incomplete))

    return complete


SkillName = Annotated[
    str, typer.Argument(metavar="SKILL", help="A name from `skillgen list`.", autocompletion=completing("name"))
]
SkillOption = Annotated[
    list[str] | None, typer.Option(help="Only this skill. Repeatable.", autocompletion=completing("name"))
]
Namespaces = Annotated[
    list[str] | None,
    typer.Option("--namespace", help="Only this namespace. Repeatable.", autocompletion=completing("namespace")),
]


@contextmanager
def loading() -> Iterator[None]:
    from skillgen_runtime import LoadError, ModelError

    try:
        yield
    except (LoadError, ModelError) as error:
        refuse(f"error: {error}")
    except InputError as problem:
        refuse(problem)


def find(skills: "Skills", name: str) -> "SkillSpec":
    try:
        return skills[name]
    except KeyError as error:
        refuse(f"error: {error.args[0]}")


def list_skills(
    package: PackageFolder,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array, with each input schema.")] = False,
) -> None:
    """List a package's skills."""
    from skillgen_runtime.client.package import Package

    with loading():
        found = Package(package)
        width = min(40, max(map(len, found.entries)))
        if as_json:
            typer.echo("[\n" + ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in found.listing()) + "\n]")
            return
    room = max(30, shutil.get_terminal_size((140, 24)).columns - width - 18)
    namespace = None
    for name, entry in found.entries.items():
        if entry["namespace"] != namespace:
            typer.secho(namespace := entry["namespace"], bold=True)
        headline = entry["description"].partition(". ")[0].partition("。")[0].removesuffix(".")
        typer.echo(f"  {name:{width}}  {entry['effect']:11}  {headline[:room]}{'…' * (len(headline) > room)}")


def show(package: PackageFolder, skill: SkillName, as_json: JsonOption = False) -> None:
    """Show a skill: its description, arguments, errors and examples."""
    from skillgen_runtime import load
    from skillgen_runtime.common import jsonio
    from skillgen_runtime.v1 import Endpoint

    with loading():
        spec = find(load(package), skill)
    if as_json:
        keys = ("name", "namespace", "version", "effect", "owner", "description", "input_schema")
        examples = [
            {"title": one.title, "arguments": one.arguments, "result": one.result.model_dump()} for one in spec.examples
        ]
        print_json({key: getattr(spec, key) for key in keys} | {"examples": examples})
        return
    typer.secho(f"{spec.name} {spec.version} ({spec.effect})", bold=True)
    typer.echo(textwrap.fill(spec.description, 100) + "\n")
    endpoint = spec.handler if isinstance(spec.handler, Endpoint) else None
    facts = {
        "Operation": f"{endpoint.method} {endpoint.path}" if endpoint else None,
        "Namespace": spec.namespace,
        "Owner": spec.owner,
        "Triggers": ", ".join(spec.triggers),
        "Errors": ", ".join(dict.fromkeys(error.code for error in endpoint.errors.values())) if endpoint else None,
    }
    for label, fact in facts.items():
        if fact:
            typer.echo(f"{label + ':':11}{printable(fact)}")
    properties = spec.input_schema["properties"]
    typer.secho("\nArguments" + ("" if properties else ": none"), bold=True)
    for name, schema in properties.items():
        required = ", required" if name in spec.input_schema.get("required", ()) else ""
        typer.echo(f"  {name} ({printable(_type(schema))}{required})")
        typer.echo(textwrap.fill(schema.get("description", ""), 100, initial_indent=" " * 6, subsequent_indent=" " * 6))
    typer.secho("\nExamples", bold=True)
    for example in spec.examples:
        envelope = printable(jsonio.dumps(example.result.model_dump(exclude={"meta", "hint"})))
        typer.echo(f"  {example.title}: {printable(jsonio.dumps(example.arguments))}")
        typer.echo(f"      {envelope if len(envelope) < 400 else envelope[:400] + '…'}")


def _type(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "any"
    if "enum" in schema:
        return " | ".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if "items" in schema:
        return f"array of {_type(schema['items'])}"
    declared = schema.get("type") or [_type(branch) for branch in schema.get("anyOf") or schema.get("oneOf") or ()]
    name = schema.get("$ref", "").rpartition("/")[2] or (
        declared if isinstance(declared, str) else " | ".join(declared)
    )
    return (name or "any") + (f", {json.dumps(schema['format'])[1:-1]}" if "format" in schema else "")
