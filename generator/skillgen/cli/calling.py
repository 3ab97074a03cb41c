"""The commands that look at a package's skills and call them."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

import skillgen_runtime
from skillgen.cli import options
from skillgen.cli.errors import refuse, refusing
from skillgen.cli.inputs import NAME_A_MODEL, language_model, read_arguments
from skillgen.cli.output import note, note_lines, print_json, print_lines, print_result, without_controls
from skillgen.support.diagnostics import InputError, printable
from skillgen_runtime.cli.inputs import load_with_state, read_context
from skillgen_runtime.language import nearest

# Only the hint of these errors says what to set, and a conversation's reply never holds it.
_SETUP_ERRORS = (
    "UNAUTHENTICATED",
    "FORBIDDEN",
    "NOT_CONFIGURED",
    "UPSTREAM_UNAVAILABLE",
    "OUTCOME_UNKNOWN",
    "HANDLER_FAILED",
)


def list_skills(
    package: options.PackageFolder,
    namespace: options.Namespaces = None,
    effect: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this effect: read, write or destructive. Repeatable.")
    ] = None,
    read_only: options.ReadOnly = False,
    text: Annotated[
        str,
        typer.Option(metavar="WORDS", help="Only skills with all these words in their name, operation or description."),
    ] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array, with each input schema.")] = False,
) -> None:
    """List a package's skills."""
    from skillgen.cli.views import skills as view
    from skillgen_runtime.client.package import Package
    from skillgen_runtime.contract import EFFECTS

    found = Package(package)
    _check_choices("namespace", namespace, sorted({entry["namespace"] for entry in found.entries.values()}))
    _check_choices("effect", effect, EFFECTS)
    chosen = {
        name: entry
        for name, entry in found.entries.items()
        if not namespace or entry["namespace"] in namespace
        if not effect or entry["effect"] in effect
        if not read_only or entry["effect"] == "read"
        if _has_words(entry, text)
    }
    if as_json:
        rows = [json.dumps(entry, ensure_ascii=False) for entry in found.listing() if entry["name"] in chosen]
        typer.echo("[\n" + ",\n".join(rows) + "\n]")
    elif chosen:
        view.show_listing(chosen)
    else:
        note("No skill matches.")


def _check_choices(what: str, given: Sequence[str] | None, known: Sequence[str]) -> None:
    for name in given or ():
        if name not in known:
            offer = nearest(name, known) or f" There are: {', '.join(known)}."
            refuse(printable(f"There is no {what} {name!r}.{offer}"))


def _has_words(entry: Mapping[str, Any], text: str) -> bool:
    about = " ".join(entry[key] or "" for key in ("name", "operation", "description")).casefold()
    return all(word in about for word in text.casefold().split())


def show(package: options.PackageFolder, skill: options.SkillName, as_json: options.Json = False) -> None:
    """Show a skill: its description, arguments, errors and examples, and where each value came from."""
    from skillgen.cli.views import skills as view
    from skillgen.tools.origins import origins_of

    skills = skillgen_runtime.load(package)
    with refusing(KeyError):
        spec = skills[skill]
    try:
        origins = origins_of(package, spec)
    except InputError as problem:  # the skill itself is as it was generated
        note(f"warning: Where its values came from is not known. {problem.diagnostic}")
        origins = None
    if as_json:
        print_json(view.skill_json(spec) | {"origins": [origin._asdict() for origin in origins or ()]})
    else:
        view.show_skill(spec, origins)


def call(
    invocation: typer.Context,
    package: options.PackageFolder,
    skill: options.SkillName,
    args: Annotated[
        str, typer.Option(metavar="JSON", help="The arguments, as a JSON object; - reads it from standard input.")
    ] = "{}",
    base_url: options.BaseUrl = None,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm a destructive call.")] = False,
    for_model: options.ForModel = False,
    fields: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="With --for-model, the fields to show: id,user.name, or * for all."),
    ] = None,
    request_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Calls with the same id run a write once.")
    ] = None,
    user: options.User = None,
    context: options.Context = None,
    timeout: options.Timeout = 30,
    state: options.State = None,
    allow_files: options.Files = None,
    strict: Annotated[bool, typer.Option("--strict", help="The arguments were made under strict mode.")] = False,
    trace: options.Trace = None,
    as_json: options.AlwaysJson = True,
) -> None:
    """Call a skill and print its envelope. Exits 1 unless it is a success.

    Credentials come from the variables that the package's README lists.
    """
    from skillgen_runtime.contract.result import as_text, model_text
    from skillgen_runtime.contract.view.fields import take_fields

    if invocation.args:
        refuse("""Give the skill's arguments with --args, as in: --args '{"name": "value"}'.""")
    if fields and not for_model:
        refuse("--fields needs --for-model.")
    arguments = read_arguments(args)
    settings = {"base_url": base_url, "allow_files": allow_files or (), "timeout": timeout, "trace": trace}
    with load_with_state(package, state=state, context=read_context(context), **settings) as skills:
        with refusing(KeyError):
            spec = skills[skill]  # an unknown name is bad usage, and no failed call
        if for_model:  # a model may name the fields as it would in a tool's arguments
            arguments, named = take_fields(arguments, spec.input_schema)
            fields = fields or named
        result = skills.call(skill, arguments, confirmed=yes, request_id=request_id, user=user, strict=strict)
    typer.echo(model_text(result.for_model(fields)) if for_model else as_text(result, indent=2))
    if result.error_code == "CONFIRMATION_REQUIRED":
        note("Nothing was sent. Pass --yes to confirm.")
    if result.meta.write_id:
        note(f"Once a person has checked: skillgen resolve {package} {result.meta.write_id} --happened/--not-happened")
    raise typer.Exit(0 if result.status == "success" else 1)


def route(
    package: options.PackageFolder,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A request, as a user would say it.")],
    namespace: options.Namespaces = None,
    namespace_first: Annotated[
        bool, typer.Option("--namespace-first", help="Settle the namespace first, then pick within it.")
    ] = False,
    embedder: options.Embedder = None,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_log: options.LlmLog = None,
    trace: options.Trace = None,
    as_json: options.Json = False,
) -> None:
    """Pick the skill for a request, and say why. With --llm, fill in its arguments too. Exits 1 when no skill fits."""
    from skillgen.cli.views import skills as view

    model = language_model(llm, llm_url, llm_log)
    with skillgen_runtime.load(package, embedder=embedder, llm=model, trace=trace) as skills, refusing(ValueError):
        found = skills.route(text, namespaces=namespace, namespace_first=namespace_first)
    if as_json:
        print_json(found.model_dump())
    else:
        view.show_route(found)
    raise typer.Exit(0 if found.match else 1)


def chat(
    package: options.PackageFolder,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_log: options.LlmLog = None,
    budget: options.Budget = None,
    base_url: options.BaseUrl = None,
    user: options.User = None,
    context: options.Context = None,
    state: options.State = None,
    trace: options.Trace = None,
    timeout: options.Timeout = 30,
    embedder: options.Embedder = None,
) -> None:
    """Try a package's skills in a conversation. The calls are real, and a destructive one is asked about first."""
    model = language_model(llm, llm_url, llm_log, budget) or refuse(NAME_A_MODEL)
    settings = {"base_url": base_url, "llm": model, "trace": trace, "timeout": timeout, "embedder": embedder}
    failed = False
    with load_with_state(package, state=state, context=read_context(context), **settings) as skills:
        conversation = skillgen_runtime.Conversation(skills, user=user)
        note(f"{len(skills):,} skills. End with Ctrl-D.")
        while line := _ask("> "):
            try:
                if line.strip():
                    _show_turn(conversation.turn(line.strip(), confirm=_confirm))
            except skillgen_runtime.ModelError as error:  # the conversation outlives one bad answer
                note_lines([f"error: {error}"])
                failed = True
    raise typer.Exit(2 if failed else 0)


def _show_turn(turn: "skillgen_runtime.Turn") -> None:
    for result in turn.results:
        advice = result.hint if result.error_code in _SETUP_ERRORS else ""
        note_lines([f"[{turn.skill}: {result.error_code or 'success'}] {advice or ''}".strip()])
    note_lines(f"[The model's reply was not used. It said {one.claim!r}. {one.fact}]" for one in turn.contradictions)
    print_lines(turn.reply.splitlines() or [""])


def _confirm(skill: str, arguments: Any) -> bool:
    from skillgen_runtime.common import jsonio

    return _ask(f"Run {skill} with {jsonio.dumps(arguments)}? [y/N] ").strip().lower() in ("y", "yes")


def _ask(prompt: str) -> str:
    typer.echo(without_controls(prompt), nl=False, err=True)
    return sys.stdin.buffer.readline().decode(errors="replace")


def unsettled(
    package: options.PackageFolder,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
    state: options.State = None,
) -> None:
    """List the writes whose outcome is unknown. Exits 1 if there are any."""
    from skillgen.cli.views import skills as view

    with load_with_state(package, state=state) as skills:
        writes = skills.unsettled()
    print_result(as_json, [write.model_dump(mode="json") for write in writes], view.unsettled_lines(writes))
    if not as_json:
        advice = f"Check each, then: skillgen resolve {package} ID --happened/--not-happened"
        note(advice if writes else "No write is unsettled.")
    raise typer.Exit(bool(writes))


def resolve(
    package: options.PackageFolder,
    write_id: Annotated[str, typer.Argument(metavar="ID", help="From `skillgen unsettled`.")],
    happened: Annotated[
        bool | None, typer.Option("--happened/--not-happened", help="What you found. One is required.")
    ] = None,
    user: options.User = None,
    state: options.State = None,
    as_json: options.Json = False,
) -> None:
    """Record whether a write of unknown outcome happened."""
    if happened is None:
        refuse("Say what you found, with --happened or --not-happened.")
    with load_with_state(package, state=state) as skills:
        try:
            write = skills.resolve(write_id, happened=happened, user=user)
        except KeyError as error:
            refuse(f"{error.args[0]} `skillgen unsettled {package}` lists them.")
    repeat = "A repeat with its request id is a success." if write.request_id else "The same call would be a new write."
    outcome = f"happened. {repeat}" if happened else "did not happen, and can be sent again."
    found = write.model_dump(mode="json") | {"happened": happened}
    print_result(as_json, found, [printable(f"{write.skill} {outcome}")])
