"""Loads a run's document, and records in the cache which inputs a package was generated from.

An update that finds its inputs there has nothing to do. A document is recognised by what it bundles to. One that is
a single local file is also recognised by its bytes, which spares parsing it.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from skillgen.project.manifest import Options, file_hash
from skillgen.spec import postgrest
from skillgen.spec.load import is_url, read_file
from skillgen.spec.login import Login
from skillgen.spec.read import Bundled, read_bundle
from skillgen.support.build_cache import BuildCache, cache_key
from skillgen.support.diagnostics import Diagnostic, Diagnostics, InputError
from skillgen_runtime.common.digests import short_digest


@dataclass(frozen=True)
class LoadedDocument:
    """A document with its overlays applied. `digests` is empty unless those files' bytes alone decide the result."""

    bundled: Bundled
    diagnostics: Sequence[Diagnostic]
    digests: Sequence[str]

    @cached_property
    def content_key(self) -> str:
        skipped = [found.code for found in self.diagnostics if found.severity == "error"]
        return cache_key(self.bundled.source, self.bundled.public_address, skipped)


def login_for(spec: str, header_variables: Mapping[str, str], login_variable: str) -> Login:
    if (header_variables or login_variable) and not is_url(spec):
        message = "--spec-header and --spec-login are for a document that has a URL."
        raise InputError("unreadable", spec, message, "Leave them out.")
    return Login.from_environment(spec, header_variables, login_variable)


def load_document(request: Options, report: Diagnostics) -> LoadedDocument:
    """Loads, overlays and bundles the document. `request` has the locations as the user gave them."""
    login = login_for(request.spec, request.spec_headers, request.spec_login)
    digests = file_digests(request)
    bundled = read_bundle(
        request.spec,
        request.include,
        request.exclude,
        request.overlays,
        request.follow_remote_refs,
        login=login,
        report=report,
    )
    postgrest.locate(bundled.source, bundled.public_address)
    # Any other diagnostic may be about a file that is missing, and that file may come.
    is_sound = all(found.code == "not-served" for found in report.found)
    self_contained = bundled.is_one_file and is_sound and digests == file_digests(request)
    return LoadedDocument(bundled, report.found, digests if self_contained else ())


def file_digests(request: Options) -> list[str]:
    """Digests of the document and the overlays. There are none if one is a URL or a pipe, which is read only once."""
    locations = [request.spec, *request.overlays]
    if all(not is_url(one) and os.path.isfile(one) for one in locations):
        with suppress(InputError):
            return [short_digest(read_file(Path(one), one), 64) for one in locations]
    return []


def file_keys(options: Options, digests: Sequence[str]) -> list[str]:
    return [cache_key(options, digests)] if digests else []


def record_run(
    cache: BuildCache, loaded: LoadedDocument, options: Options, edits: Mapping[str, bytes], report: Diagnostics
) -> None:
    """Records that the package follows from this document and these `edits`, with the diagnostics to repeat."""
    from_loading = set(loaded.diagnostics)
    later = [found for found in report.found if found not in from_loading]
    cache.keep(_run_key(loaded.content_key, edits), (loaded.bundled.name, later))
    for key in file_keys(options, loaded.digests):  # a run that finds this one does not load the document
        cache.keep(_run_key(key, edits), (loaded.bundled.name, report.found))


def replay_run(
    cache: BuildCache, keys: Sequence[str], edits: Mapping[str, bytes], name: str, report: Diagnostics
) -> bool:
    """Whether a run with these inputs was recorded. If so, its diagnostics are reported for the document `name`."""
    for key in keys:
        if recorded := cache.find(_run_key(key, edits)):
            old_name, diagnostics = recorded
            for found in diagnostics:
                in_document = found.place.startswith(f"{old_name}#")
                report.add(replace(found, place=name + found.place.removeprefix(old_name)) if in_document else found)
            return True
    return False


def _run_key(document_key: str, edits: Mapping[str, bytes]) -> str:
    """The other options and the history need not be in the key, since the cache's file is named after them."""
    return cache_key("run", document_key, sorted((name, file_hash(content)) for name, content in edits.items()))
