"""Skills, routes, unsettled writes and canaries."""

import json
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import typer

from skillgen.cli.output import note_lines, print_lines
from skillgen.support.diagnostics import printable
from skillgen_runtime.common import jsonio
from skillgen_runtime.language.text import clip, headline

if TYPE_CHECKING:
    from skillgen.tools.origins import Origin
    from skillgen_runtime import Canary, Route, SkillSpec, UnsettledWrite


def show_listing(entries: Mapping[str, Any]) -> None:
    width = min(40, max(map(len, entries)))
    room = max(30, shutil.get_terminal_size((140, 24)).columns - width - 18)
    namespace = None
    for name, entry in entries.items():
        if entry["namespace"] != namespace:
            typer.secho(namespace := entry["namespace"], bold=True)
        typer.echo(f"  {name:{width}}  {entry['effect']:11}  {clip(headline(entry['description']), room)}")


def skill_json(spec: "SkillSpec") -> dict[str, Any]:
    keys = ("name", "namespace", "version", "effect", "owner", "description", "input_schema")
    examples = [
        {"title": one.title, "arguments": one.arguments, "result": one.result.model_dump()} for one in spec.examples
    ]
    return {key: getattr(spec, key) for key in keys} | {"examples": examples}


def show_skill(spec: "SkillSpec", origins: "Sequence[Origin] | None") -> None:
    from skillgen_runtime.v1 import Endpoint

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
        typer.echo(f"      {clip(envelope, 400)}")
    if endpoint and origins is not None:
        typer.secho("\nWhere the values came from", bold=True)
        for key, value, source in origins:
            typer.echo(printable(f"  {key}: {clip(json.dumps(value, ensure_ascii=False), 60)}  ({source})"))
        typer.echo(f"  {'The rest' if origins else 'All'} came from the document, or are defaults.")


def _type(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "any"
    if "enum" in schema:
        return " | ".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if "items" in schema:
        return f"array of {_type(schema['items'])}"
    branches = schema.get("anyOf") or schema.get("oneOf") or ()
    declared = schema.get("$ref", "").rpartition("/")[2] or schema.get("type") or map(_type, branches)
    name = declared if isinstance(declared, str) else " | ".join(declared)
    return (name or "any") + (f", {json.dumps(schema['format'])[1:-1]}" if "format" in schema else "")


def show_route(found: "Route") -> None:
    if found.id:
        note_lines(f"warning: {warning}" for warning in found.warnings)
    if found.match:
        either = f", or else {found.alternative.name}" if found.alternative else ""
        typer.secho(f"{found.match.name} ({found.match.effect}, in {found.namespace}){either}", bold=True)
        lead = "So far" if found.missing else "Call with"
        print_lines(f"{lead}: {jsonio.dumps(arguments)}" for arguments in found.calls)
        for argument, names in found.match.suppliers.items():
            typer.echo(f"{argument} can come from {', '.join(names)}.")
    elif found.alternative:
        typer.secho(f"Perhaps {found.alternative.name}, but it is destructive and was not asked for.", bold=True)
    else:
        typer.secho("No skill fits.", bold=True)
    if found.confidence is not None:
        typer.echo(f"The model's confidence is {found.confidence_level} ({found.confidence:.2f}).")
    if found.user_message:
        print_lines([f"For the user: {found.user_message}"])
    if found.candidates:
        typer.echo("\nCandidates")
        width = max(len(match.name) for match in found.candidates)
        print_lines(f"  {one.score:.2f}  {one.name:{width}}  {'; '.join(one.reasons)}" for one in found.candidates)


def unsettled_lines(writes: Iterable["UnsettledWrite"]) -> Iterator[str]:
    for write in writes:
        whose = "".join(f", {key} {value}" for key in ("host", "user", "request_id") if (value := getattr(write, key)))
        yield printable(f"{write.id}  {write.skill}  {write.since:%Y-%m-%d %H:%M:%S} UTC{whose}")
        yield printable(f"    {jsonio.dumps(write.arguments)}")
        yield printable(f"    {write.hint}")


def canary_lines(found: "Canary") -> Iterator[str]:
    scope = f", for {', '.join(found.skills)}" if found.skills else ""
    yield f"{found.id} has {found.share * 100:g}% of users{scope}. The guard is {'on' if found.guard else 'off'}."
    yield f"  stable  {found.stable_failures:,} of {found.stable_calls:,} calls failed"
    yield f"  canary  {found.canary_failures:,} of {found.canary_calls:,} calls failed"
    if found.rolled_back:
        yield f"The guard rolled it back: {found.rolled_back}"
