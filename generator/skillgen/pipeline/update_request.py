"""The first step of an update, which finds whether there is work. It imports little, as it is often the only step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from skillgen.emit.cache import open_cache
from skillgen.emit.snapshot import Snapshot
from skillgen.emit.writer import staging_of
from skillgen.pipeline.loading import LoadedDocument, file_digests, file_keys, load_document, replay_run
from skillgen.project.folder import read_edits
from skillgen.project.manifest import FILE_NAME, Manifest, Options, read_manifest
from skillgen.spec.load import public_url, read_file
from skillgen.spec.login import same_origin
from skillgen.spec.parse import parse
from skillgen.support.build_cache import BuildCache
from skillgen.support.diagnostics import Diagnostics, InputError

_PARTIAL_URL = "The address had a login or a query, which is not recorded."


@dataclass(frozen=True, kw_only=True)
class UpdateRequest:
    """A package to update. `request` has the locations to read, and `options` has them as the package keeps them."""

    package: Path
    previous: Manifest
    snapshot: Snapshot
    request: Options
    options: Options
    spec_is_given: bool
    cache: BuildCache
    report: Diagnostics

    @cached_property
    def loaded(self) -> LoadedDocument:
        """The document, which is loaded on first use."""
        try:
            loaded = load_document(self.request, self.report)
        except InputError as problem:
            cause = problem.diagnostic
            if cause.code == "unreadable" and (remedy := self._remedy_for_unreadable(cause.place)):
                raise InputError(cause.code, cause.place, cause.message, remedy) from None
            if cause.code == "login-needed" and cause.place == public_url(self.request.spec):
                lost = f"{_PARTIAL_URL} Give it whole with --spec, or else: " if self.request.spec_is_partial else ""
                raise InputError(cause.code, cause.place, cause.message, lost + cause.remedy) from None
            raise
        if self.request.spec_is_partial:
            remedy = "If that chooses the document, give it whole with --spec."
            self.report.warn("partial-url", self.request.spec, _PARTIAL_URL, remedy)
        return replace(loaded, diagnostics=self.report.found)

    def _remedy_for_unreadable(self, place: str) -> str | None:
        if not self.spec_is_given and place in (self.request.spec, public_url(self.request.spec)):
            if self.request.spec_is_partial:
                return f"{_PARTIAL_URL} Give it whole with --spec."
            return "If it has moved, give --spec."
        if place in self.request.overlays:
            return "Name the overlays with --overlay, or give --overlay '' for none."
        return None

    def is_cached(self) -> bool:
        """Whether the cache shows that an update would write nothing. If so, the report has all that it would say."""
        unfinished = self.snapshot.damaged or staging_of(self.package).exists()
        if unfinished or self.options != self.previous.options or not self.cache.is_on:
            return False
        keys = file_keys(self.options, file_digests(self.request))
        if replay_run(self.cache, keys, self.snapshot.edits, self.request.spec, self.report):
            return True
        keys = [self.loaded.content_key]
        return replay_run(self.cache, keys, read_edits(self.package), self.loaded.bundled.name, self.report)


def request_update(
    package: Path,
    *,
    spec: str | None,
    overlays: Sequence[str] | None,
    login: Mapping[str, Any],
    force: bool,
    report: Diagnostics,
) -> UpdateRequest:
    """Reads the package, and writes nothing. `spec`, `overlays` and `login` take the place of the recorded ones."""
    previous = read_manifest(package)
    if not previous:
        if (file := package / FILE_NAME).is_file():
            parse(read_file(file), str(file))  # names the cause, such as conflict markers
        message = "The manifest is missing, damaged or not skillgen's."
        raise InputError("not-ours", file, message, "Restore it from version control.")
    given: dict[str, Any] = {"spec": spec, "spec_is_partial": False} if spec is not None else {}
    given |= {"overlays": list(overlays)} if overlays is not None else {}
    if spec is not None and not same_origin(spec, previous.options.spec):
        given |= {"spec_headers": {}, "spec_login": ""}  # the recorded secret is for the recorded origin alone
    request = previous.options.located(package).model_copy(update={**given, **login})
    options = request.recorded(package)
    return UpdateRequest(
        package=package,
        previous=previous,
        snapshot=Snapshot.take(package, previous, force=force),
        request=request,
        options=options.model_copy(update={"spec_is_partial": options.spec_is_partial or request.spec_is_partial}),
        spec_is_given=spec is not None,
        cache=open_cache(previous),
        report=report,
    )
