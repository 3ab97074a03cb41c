"""From a file or URL to the two forms that later stages use: the bundled source and its normalised reading."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from skillgen.spec.bundle import bundle
from skillgen.spec.canonical import canonical
from skillgen.spec.load import DocumentFiles, is_url, public_url
from skillgen.spec.login import NO_LOGIN, Login
from skillgen.spec.omissions import report_omissions
from skillgen.spec.refs import Resolver
from skillgen.spec.select import SourceOperation, choose, operations
from skillgen.spec.values import as_list, as_mapping
from skillgen.support.diagnostics import Diagnostics, InputError

if TYPE_CHECKING:
    from skillgen.spec.normalise import Document


@dataclass(frozen=True)
class Bundled:
    """The chosen operations in the author's order. `public_address` is where they were fetched, if they were."""

    source: dict[str, Any]
    name: str
    public_address: str | None
    is_one_file: bool

    def normalised(self, report: Diagnostics) -> tuple[dict[str, Any], "Document"]:
        from skillgen.spec.normalise import normalise  # slow to import, and an update often stops short of it

        source = canonical(self.source)
        return source, normalise(source, self.name, self.public_address, report)


def read_bundle(
    location: str,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    overlays: Sequence[str] = (),
    follow_anywhere: bool = False,
    *,
    login: Login = NO_LOGIN,
    report: Diagnostics,
) -> Bundled:
    """Loads a document, applies the overlays, and bundles the chosen operations."""
    files = DocumentFiles(location, follow_anywhere=follow_anywhere, login=login)
    if overlays and isinstance(files.root, dict):
        from skillgen.spec.overlay import apply_overlays  # its JSONPath library is slow to import

        apply_overlays(files, overlays, report)
    _check_version(files.root, files.name)
    resolver = Resolver(files)
    found = list(operations(resolver, report))
    if not found and not report.errors:
        remedy = "Skills come from the operations under `paths`; webhooks and callbacks give none. Is the file whole?"
        raise InputError("no-operations", f"{files.name}#/paths", "The document has no operation.", remedy)
    chosen = choose(found, include, exclude, report)
    if found and not chosen:
        remedy = "Loosen --include or --exclude."
        raise InputError("no-operations", files.name, "The selection leaves no operation.", remedy)
    source = bundle(resolver, chosen, report)
    _check_whole(files, found, len(chosen), report, overlaid=bool(overlays))
    report_omissions(resolver, chosen, report)
    for servers in _server_lists(source):
        _drop_logins(servers)
        _put_https_first(servers)
    return Bundled(source, files.name, public_url(files.uri) if is_url(files.uri) else None, files.count == 1)


def without(source: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    """A bundled document less these operations, and less what only they needed."""
    resolver, ignored = Resolver(DocumentFiles("source.json", root=source)), Diagnostics()
    kept = [found for found in operations(resolver, ignored) if found.key not in keys]
    return bundle(resolver, choose(kept, (), (), ignored), ignored)


def _check_version(root: Any, name: str) -> None:
    if not isinstance(root, dict) or not root.keys() & {"openapi", "swagger"}:
        message = "This is not an OpenAPI document: it has no `openapi` or `swagger` key at the top."
        if isinstance(root, str) and root.lstrip().startswith("<"):
            message = "This is a web page or XML, not an OpenAPI document."
        elif isinstance(root, list) and any(isinstance(part, dict) and "openapi" in part for part in root):
            message = "The file holds a list or several YAML documents, not one OpenAPI document."
        raise InputError("not-openapi", name, message, "Give the API's own JSON or YAML description.")
    key = "openapi" if "openapi" in root else "swagger"
    if type(root[key]) in (int, float):  # unquoted, and a converter may have made 3 of 3.0
        root[key] = str(root[key]) + (".0" if isinstance(root[key], int) else "")
    if not re.fullmatch(r"3\.[012](\.\S+)?" if key == "openapi" else r"2(\.0)*", str(root[key])):
        message = f"Version {str(root[key])[:20]} is not supported."
        raise InputError("unsupported-version", f"{name}#/{key}", message, "Use Swagger 2.0 or OpenAPI 3.0 to 3.2.")
    if key == "openapi":
        root.pop("swagger", None)


def _check_whole(
    files: DocumentFiles, found: Sequence[SourceOperation], chosen: int, report: Diagnostics, *, overlaid: bool
) -> None:
    """YAML that was cut off still parses. It shows in references to what came later, or in a last half operation."""
    dangling = [error for error in report.errors if error.code == "ref-dangling" and "reference #/" in error.message]
    if not files.may_be_cut or not found:
        return
    if len(dangling) >= max(3, chosen / 2) or (files.ends_mid_line and len(dangling) > 1):
        message = f"The file seems to be cut off: {len(dangling)} operations refer to parts that it does not have."
        place, cause = dangling[0].place, dangling[0].message.partition(". ")[2]
        report.forget_errors()
        other = "see whether an overlay removes those parts" if overlaid else "mend the references"
        raise InputError("cut-off", place, f"{message} {cause}", f"Get a whole copy, or {other}.")
    last_path = list(files.root)[-1] == "paths" and next(reversed(as_mapping(files.root["paths"])), None)
    halves = [one for one in found if "responses" not in one.node.value]
    if files.ends_mid_line and len(halves) == 1 and halves[0].path == last_path:
        message = f"The file seems to be cut off: it ends in the middle of {halves[0].key}, which has no responses."
        raise InputError("cut-off", files.name, message, "Get a whole copy, or end the file with a line break.")


def _server_lists(source: dict[str, Any]) -> Iterator[list[Any]]:
    yield as_list(source.get("servers"))
    for item in source["paths"].values():
        for holder in (item, *item.values(), *item.get("additionalOperations", {}).values()):
            yield as_list(as_mapping(holder).get("servers"))


def _drop_logins(servers: list[Any]) -> None:
    """A `user:password@` in a server's URL is a credential, and those never reach generated files."""
    for server in servers:
        if isinstance(as_mapping(server).get("url"), str):
            server["url"] = re.sub(r"(?<=://)[^/{}]*@", "", server["url"], count=1)


def _put_https_first(servers: list[Any]) -> None:
    """The first server is the one that is called, and no credential should go in clear where it need not."""
    urls = [str(as_mapping(server).get("url")).strip().rstrip("/") for server in servers]
    if urls and urls[0].startswith("http://") and (secure := urls[0].replace("http", "https", 1)) in urls:
        servers.insert(0, servers.pop(urls.index(secure)))
