"""Opens and updates a package, with the checks that need it loaded. Imports wait, so that no change costs little."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from skillgen.emit.writer import recover
from skillgen.pipeline.update_request import UpdateRequest
from skillgen.project.manifest import FILE_NAME, Manifest
from skillgen.support.diagnostics import Diagnostics
from skillgen_runtime.common.errors import LoadError

if TYPE_CHECKING:
    from skillgen.pipeline.generate import Generation, Stage
    from skillgen.pipeline.update import Update
    from skillgen_runtime.client.package import Package


def open_package(package: Path, report: Diagnostics) -> "Generation":
    """Opens a package to generate it again from its own copy of the document."""
    from skillgen.pipeline.generate import from_package

    recover(package)
    return from_package(package, _load(package).name, report)


def check_package(package: Path) -> None:
    """Recovers a package from an interrupted write, so that it can be updated. Raises LoadError if it is no package."""
    recover(package)
    if not (package / FILE_NAME).is_file():
        _load(package)  # refuses in the words of every other command


def is_up_to_date(pending: UpdateRequest) -> bool:
    """True only if an update is known to write nothing. The report then has all that it would say."""
    if cached := pending.is_cached():
        _warn_of_stale_cases(pending, pending.previous)
    return cached


@contextmanager
def prepare_update(pending: UpdateRequest, *, force: bool, stage: "Stage") -> Iterator["Update"]:
    """Builds the update, and warns of the user's cases and workflows that it breaks. The package is not written."""
    from skillgen.pipeline.update import build_update

    with build_update(pending, force=force, stage=stage) as update:
        _warn_of_stale_cases(pending, update.contents.manifest)
        for name, cause in _broken_workflows(update):
            remedy = "Check it, and mend its steps."
            pending.report.warn("broken-workflow", pending.package / "custom", f"{name}: {cause}", remedy)
        yield update


def _load(folder: Path) -> "Package":
    from skillgen_runtime.client.package import Package

    return Package(folder)


def _warn_of_stale_cases(pending: UpdateRequest, manifest: Manifest) -> None:
    if (pending.package / "custom").exists():
        from skillgen_runtime.testing.evaluation.cases import outdated_cases

        for place, cause in outdated_cases(pending.package, manifest.model_dump()):
            pending.report.warn("stale-case", place, cause, "Mend or remove the case.")


def _broken_workflows(update: "Update") -> Iterator[tuple[str, str]]:
    """Yields the workflows that do not fit the new package, or that call a skill with a breaking change."""
    if not update.files or not any(file.suffix in (".py", ".json") for file in update.package.glob("custom/**/*")):
        return
    breaking = {change.skill: change.message for change in reversed(update.changes) if change.severity == "breaking"}
    try:
        new = _load(update.built)
        yield from new.broken.items()
    except LoadError as error:
        yield "The package no longer loads", str(error).replace(str(new.folder), str(update.package))
        return
    for name, spec in new.custom.items():
        for skill in (skill for skill in getattr(spec.handler, "skills", ()) if skill in breaking):
            yield name, f"It calls {skill}, which has a breaking change. {breaking[skill]}"
