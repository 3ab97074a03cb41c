"""The first step of an update: the package, and its document again. It imports little, as it is often the only step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from skillgen.emit.cache import open_memo, worth_keeping
from skillgen.emit.contents import check_ours, damaged_files
from skillgen.emit.writer import recover, staging_of
from skillgen.pipeline.receipt import Reading, Receipt, read_request, unread_receipt
from skillgen.project.manifest import FILE_NAME, Manifest, Options, read_manifest
from skillgen.spec.load import public_url, read_file
from skillgen.spec.parse import parse
from skillgen.support.diagnostics import Diagnostics, InputError
from skillgen.support.memo import Memo


@dataclass(frozen=True, kw_only=True)
class Reread:
    """`request` has the locations as they were read, and `options` as the package is to keep them."""

    package: Path
    previous: Manifest
    damaged: frozenset[str]
    request: Options
    options: Options
    spec_is_given: bool
    memo: Memo
    report: Diagnostics

    @cached_property
    def reading(self) -> Reading:
        return _read(self.request, self.report, recorded=not self.spec_is_given)

    @cached_property
    def receipt(self) -> Receipt:
        return self.reading.receipt(self.package, self.options, worth_keeping(self.memo, self.reading.bundled.source))

    def is_known_current(self) -> bool:
        """True only if a whole update would write nothing. The report then has all that it would say."""
        unfinished = self.damaged or staging_of(self.package).exists()
        if unfinished or self.options != self.previous.options or not self.memo.is_on:
            return False
        unread = unread_receipt(self.request, self.package, self.options, self.memo)
        if not (unread.redeem(self.report) or self.receipt.redeem(self.report)):
            return False
        self.check_cases(self.previous)
        return True

    def check_cases(self, manifest: Manifest) -> None:
        if (self.package / "custom").exists():
            from skillgen_runtime.testing.evaluation.cases import outdated_cases

            for place, cause in outdated_cases(self.package, manifest.model_dump()):
                self.report.warn("stale-case", place, cause, "Mend or remove the case.")


def reread(
    package: Path, *, spec: str | None = None, overlays: Sequence[str] | None = None, force: bool, report: Diagnostics
) -> Reread:
    """`spec` and `overlays` take the place of the recorded ones. Raises Problem or LoadError, and writes nothing."""
    recover(package)
    previous = read_manifest(package) or _no_manifest(package)
    damaged = damaged_files(package, previous)
    if not force:
        check_ours(package, previous, damaged)
    given: dict[str, Any] = {"spec": spec, "spec_is_partial": False} if spec is not None else {}
    given |= {"overlays": list(overlays)} if overlays is not None else {}
    request = previous.options.located(package).model_copy(update=given)
    options = request.recorded(package)
    return Reread(
        package=package,
        previous=previous,
        damaged=damaged,
        request=request,
        options=options.model_copy(update={"spec_is_partial": options.spec_is_partial or request.spec_is_partial}),
        spec_is_given=spec is not None,
        memo=open_memo(previous),
        report=report,
    )


def _no_manifest(package: Path) -> Manifest:
    file = package / FILE_NAME
    if file.is_file():
        parse(read_file(file, str(file)), str(file))  # names the cause, such as conflict markers
    else:
        from skillgen_runtime.client.package import Package

        Package(package)  # refuses what is no package at all, in the words of every other command
    message = "The manifest is missing, damaged or not skillgen's."
    raise InputError("not-ours", file, message, "Restore it from version control.")


def _read(request: Options, report: Diagnostics, *, recorded: bool) -> Reading:
    partial = "The address had a login or a query, which is not recorded."
    try:
        read = read_request(request, report)
    except InputError as problem:
        cause = problem.diagnostic
        if recorded and cause.code == "unreadable" and cause.place in (request.spec, public_url(request.spec)):
            remedy = (
                f"{partial} Give it whole with --spec." if request.spec_is_partial else "If it has moved, give --spec."
            )
            raise InputError(cause.code, cause.place, cause.message, remedy) from None
        if cause.code == "unreadable" and cause.place in request.overlays:
            remedy = "Name the overlays with --overlay, or give --overlay '' for none."
            raise InputError(cause.code, cause.place, cause.message, remedy) from None
        raise
    if request.spec_is_partial:
        report.warn("partial-url", request.spec, partial, "If that chooses the document, give it whole with --spec.")
    return replace(read, diagnostics=(*report.warnings, *report.errors))
