"""The overlay that `verify --fix` writes, or adds to."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from skillgen.project.manifest import FILE_NAME, read_manifest
from skillgen.spec.load import DocumentFiles, read_file
from skillgen.spec.login import Login
from skillgen.spec.overlay import apply_overlays
from skillgen.spec.parse import parse, text_of
from skillgen.spec.refs import Node, Resolver
from skillgen.spec.select import operations
from skillgen.spec.values import Json, as_mapping
from skillgen.support.diagnostics import Diagnostics, InputError
from skillgen.tools.verifying.actions import ActionWriter
from skillgen.tools.verifying.faults import FaultFinder, SchemaFault
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.media import kind_of
from skillgen_runtime.testing.verifying.reads import DEPARTS, Finding

FORMAT = 1
_MARK = "x-skillgen-verify"
_HEAD = {"overlay": "1.0.0", "info": {"title": "What the server does", "version": "1"}, _MARK: FORMAT}


class FixFile:
    """Reads the document with its overlays and this file's earlier fixes, so that a problem shows before any call."""

    def __init__(self, package: Path, file: Path) -> None:
        manifest = read_manifest(package)
        if not manifest:
            message = "The manifest is missing, damaged or not skillgen's."
            raise InputError("not-ours", package / FILE_NAME, message, "Restore it from version control.")
        options = manifest.options.located(package)
        self._package, self._file = package, file
        self._read_earlier()
        self._is_recorded = any(Path(one).resolve() == file.resolve() for one in options.overlays)
        self._overlays = options.overlays if self._is_recorded else [*options.overlays, str(file)]
        login = Login.from_environment(options.spec, options.spec_headers, options.spec_login)
        self._files = DocumentFiles(options.spec, follow_anywhere=options.follow_remote_refs, login=login)
        if not isinstance(self._files.root, dict):
            raise InputError("not-openapi", self._files.name, "This is not an OpenAPI document.", "Run update.")
        apply_overlays(self._files, self._overlays if file.exists() else options.overlays, Diagnostics())
        self._resolver = Resolver(self._files)

    @property
    def update_command(self) -> list[str]:
        """`--overlay` takes the place of the recorded overlays, so it names them too."""
        named = [] if self._is_recorded else [word for one in self._overlays for word in ("--overlay", one)]
        return ["skillgen", "update", str(self._package), *named]

    def add(self, findings: Sequence[Finding]) -> int:
        """Writes the actions that the findings call for, and returns how many. With none, it writes nothing."""
        writer = ActionWriter(self._files)
        finder = FaultFinder(self._resolver, siblings_apply=writer.has_null_type)
        by_key = {one.key: one.node for one in operations(self._resolver, Diagnostics())}
        faults: list[SchemaFault] = []
        undeclared: dict[tuple[Node, str], Node | None] = {}
        for finding in findings:
            operation = by_key.get(finding.operation)
            if not operation or not isinstance(operation.value.get("responses"), dict):
                continue
            responses = self._resolver.follow(operation / "responses")
            by_status = {key.upper(): responses / key for key in sorted(responses.value)}
            for reply in finding.replies:
                status = str(reply.meta.http_status)
                response = next((by_status[key] for key in (status, "2XX", "DEFAULT") if key in by_status), None)
                if response is None:
                    response = next((node for key, node in by_status.items() if key.startswith("2")), None)
                    undeclared[responses, status] = None if reply.data is None else response
                if response and any(text.startswith(DEPARTS) for text in reply.meta.warnings):
                    faults += [one for schema in self._schemas(response) for one in finder.faults(schema, reply.data)]
        writer.mend(faults)
        for (responses, status), like in undeclared.items():
            writer.add_response(responses, status, like)
        if writer.actions:
            self._write(writer.actions)
        return len(writer.actions)

    def _schemas(self, response: Node) -> Iterator[Node]:
        response = self._resolver.follow(response)
        holders = [response]
        for media in as_mapping(as_mapping(response.value).get("content")):
            if kind_of(media) == "json" or "*" in media:
                holders.append(self._resolver.follow(response / "content" / media))
        return (holder / "schema" for holder in holders if "schema" in as_mapping(holder.value))

    def _read_earlier(self) -> tuple[str, Json]:
        """The file's text and content. Only a file that verify wrote is added to."""
        if not os.path.lexists(self._file):
            if not self._file.parent.is_dir():
                raise InputError("unwritable", self._file, "Its folder does not exist.", "Name another file.")
            return "", _HEAD | {"actions": []}
        text = text_of(read_file(self._file), str(self._file)) if self._file.is_file() else ""
        content = as_mapping(parse(text, str(self._file))) if _MARK in text else {}
        if content.get(_MARK) != FORMAT or not isinstance(content.get("actions"), list):
            message = "This exists, and is not an overlay that this version of `verify --fix` wrote."
            raise InputError("not-ours", self._file, message, "Name another file.")
        return text, content

    def _write(self, actions: list[Json]) -> None:
        """YAML is added to as text, which keeps a reviewer's comments."""
        text, earlier = self._read_earlier()
        whole = earlier | {"actions": [*earlier["actions"], *actions]}
        if self._file.suffix == ".json":
            text = jsonio.dumps(whole, indent=2) + "\n"
        elif earlier["actions"]:
            text = _appended(text, actions)
        else:
            text = _as_yaml(whole)
        try:
            is_whole = parse(text, str(self._file)) == whole
        except InputError:
            is_whole = False
        if not is_whole:
            message = "The new actions cannot be added at its end."
            raise InputError("bad-overlay", self._file, message, "Put `actions` last, or name another file.")
        target = self._file.resolve()
        staged = target.with_name(f".{target.name}.{os.getpid()}")
        staged.write_text(text, encoding="utf-8", newline="")
        staged.replace(target)


def _appended(text: str, actions: list[Json]) -> str:
    """The text with more actions, indented and ended as its own lines are."""
    first = next((line for line in text.splitlines() if line.lstrip().startswith("- ")), "")
    indent, ending = first.partition("-")[0], "\r\n" if "\r\n" in text else "\n"
    return text.rstrip() + ending + "".join(indent + line + ending for line in _as_yaml(actions).splitlines())


def _as_yaml(value: object) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=1000)
