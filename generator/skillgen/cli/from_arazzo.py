"""`skillgen from-arazzo`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from skillgen.cli.output import counted, refuse
from skillgen.cli.progress import show_report
from skillgen.cli.skills import PackageFolder, loading
from skillgen.support.diagnostics import Diagnostics


def from_arazzo(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An Arazzo 1.0 or 1.1 document, in JSON or YAML.")],
    package: PackageFolder,
    strict: Annotated[bool, typer.Option("--strict", help="Write nothing if any workflow is refused.")] = False,
) -> None:
    """Add an Arazzo document's workflows to a package as skills. Its sources are never fetched."""
    from skillgen.emit.writer import locked
    from skillgen.tools.arazzo.importing import import_workflows
    from skillgen_runtime.client.custom import WORKFLOW_FILES

    report = Diagnostics()
    with loading():
        files = import_workflows(file, package, report)
    show_report(report, verbose=True)
    if not files or (strict and report.errors):
        refuse("error: Nothing was written.")
    for path, text in files.items():
        try:
            with locked(package):
                path.parent.mkdir(exist_ok=True)
                (scratch := path.with_suffix(".part")).write_text(text, encoding="utf-8", newline="\n")
                scratch.replace(path)
        except OSError as error:
            refuse(f"error: {path} cannot be written: {error.strerror}.")
    typer.echo(f"Wrote {counted(len(files), 'workflow')} to {package / 'custom'}: {_names(files)}.")
    if others := sorted({*(package / "custom").glob(WORKFLOW_FILES)} - files.keys()):
        typer.echo(f"Left as they were: {_names(others)}. To remove one, delete its file.")


def _names(files: Iterable[Path]) -> str:
    return ", ".join(Path(file.stem).stem for file in files)
