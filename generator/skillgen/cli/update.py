"""`skillgen update`."""

import os
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillgen.cli.diff import change_as_json
from skillgen.cli.output import JsonOption, counted, note, print_json, printable, refuse
from skillgen.cli.progress import progress, show_report
from skillgen.cli.skills import PackageFolder
from skillgen.support.diagnostics import Diagnostics, InputError

if TYPE_CHECKING:
    from skillgen.diff.model import Change
    from skillgen.pipeline.update import Update
    from skillgen.tools.review.pull import Proposal

_CHANGES_SHOWN, _FILES_SHOWN = 30, 10
_CURRENT = "{} is up to date."


def update(
    package: PackageFolder,
    spec: Annotated[str | None, typer.Option(help="Read this document, and record it as the source.")] = None,
    overlay: Annotated[
        list[str] | None, typer.Option(help="Use these overlays in place of the recorded ones; '' for none.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing, and exit 1 if the package is stale.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite generated files that were edited.")] = False,
    pr: Annotated[
        bool, typer.Option("--pr", help="Open or update a pull request on GitHub or Gitea, and write nothing here.")
    ] = False,
    base: Annotated[
        str | None, typer.Option(metavar="BRANCH", help="The branch that the pull request goes into.")
    ] = None,
    remote: Annotated[str | None, typer.Option(metavar="NAME", help="The git remote, if it is not origin.")] = None,
    forge_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The forge's API, if the remote's URL does not lead to it.")
    ] = None,
    report_file: Annotated[
        Path | None, typer.Option("--report", metavar="FILE", help="Write the reviewer's report here, as Markdown.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show every warning and change.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Generate a package again from its recorded document and options, keeping your edits."""
    if pr and check:
        refuse("error: --check writes nothing, so it cannot go with --pr. For a preview, use --check --report FILE.")
    if not pr and (base or remote or forge_url):
        refuse("error: --base, --remote and --forge-url need --pr.")
    if report_file and (os.path.isdir(report_file) or not os.path.isdir(report_file.parent)):
        refuse(printable(f"error: --report needs a file in a folder that exists, and {report_file} is not that."))
    if report_file and report_file.resolve().is_relative_to(package.resolve()):
        refuse("error: --report needs a file outside the package.")

    from contextlib import ExitStack

    import skillgen_runtime
    from skillgen.pipeline.reread import reread

    report, overlays = Diagnostics(), None if overlay is None else list(filter(None, overlay))
    try:
        with ExitStack() as stack:
            with progress() as stage:
                stage("Reading")
                read = reread(package, spec=spec, overlays=overlays, force=force, report=report)
                current = not (pr or report_file) and read.is_known_current()
            if current:
                show_report(report, verbose=verbose)
                _print_json([], []) if as_json else typer.echo(_CURRENT.format(package))
                return
            from skillgen.pipeline.update import prepare_update

            with progress() as stage:
                found = stack.enter_context(prepare_update(read, force=force, stage=stage))
                if pr:
                    from skillgen.tools.review.pull import propose

                    proposal = propose(
                        found, stage, remote_name=remote or "origin", base=base, forge_url=forge_url, report=report_file
                    )
                elif report_file:
                    from skillgen.tools.review.report import no_change, review

                    (review(found.since(), stage) if found.files else no_change(found)).save(report_file)
            inside = Path.cwd().is_relative_to(package.resolve())
            if not (check or pr):
                found.install()
    except InputError as problem:
        refuse("\n".join(map(str, (*report.errors, problem))))
    except skillgen_runtime.LoadError as error:  # named so, it is imported only once something is raised
        refuse(f"error: {error}")
    show_report(report, verbose=verbose)
    if as_json:
        _print_json(found.files, proposal.changes if pr else found.changes, proposal if pr else None)
    elif pr:
        tests = f" Tests: {proposal.review.tests}." if proposal.review.tests else ""
        lines = [
            *_change_lines(proposal.changes, verbose=verbose),
            f"{proposal.review.title}.{tests}",
            proposal.outcome,
        ]
        typer.echo("\n".join(map(printable, lines)))
    else:
        typer.echo(_summary(found, check=check, verbose=verbose))
    if inside and found.files and not (check or pr):
        note('The folder was replaced as a whole. Run `cd "$PWD"` to see the new one.')
    raise typer.Exit(check and bool(found.files))


def _print_json(files: list[str], changes: list["Change"], proposal: "Proposal | None" = None) -> None:
    listed = [change_as_json(change) | {"skill": change.skill} for change in changes]
    pull = proposal and {
        "title": proposal.review.title,
        "tests": proposal.review.tests and asdict(proposal.review.tests),
        "outcome": proposal.outcome,
    }
    print_json({"stale": bool(files), "files": files, "changes": listed, "pull_request": pull})


def _change_lines(found: list["Change"], *, verbose: bool) -> list[str]:
    from skillgen.diff.model import grouped

    groups, lines = grouped(found), []
    for message, changes in groups if verbose else groups[:_CHANGES_SHOWN]:
        more = f" and {len(changes) - 1:,} more" if changes[1:] else ""
        lines.append(printable(f"{changes[0].severity:<9} {changes[0].skill}{more}: {message}"))
    if len(lines) < len(groups):
        lines.append(f"... and {len(groups) - len(lines):,} more; --verbose shows them.")
    return lines


def _summary(found: "Update", *, check: bool, verbose: bool) -> str:
    from skillgen.diff.model import SEVERITIES, grouped

    if not found.files:
        return _CURRENT.format(found.package)
    groups, lines = grouped(found.changes), _change_lines(found.changes, verbose=verbose)
    severities = Counter(changes[0].severity for _, changes in groups)
    kinds = ", ".join(f"{severities[one]:,} {one}" for one in SEVERITIES if severities[one])
    files = counted(len(found.files), "file")
    if len(found.files) <= _FILES_SHOWN and not groups:
        files += f" ({', '.join(found.files)})"
    ending = f" Changes: {kinds}." if kinds else ""
    if check:
        return "\n".join([*lines, f"{found.package} is stale: {files} would change.{ending} Run `skillgen update`."])
    return "\n".join([*lines, f"Updated {files} in {found.package}.{ending}"])
