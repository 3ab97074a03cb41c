"""A generated package on disk: its catalog, and its modules, imported one at a time."""

import copy
import sys
from collections.abc import Container
from functools import cached_property
from importlib import import_module
from os import PathLike
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import Any

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.common.importing import PRIVATE_ROOT, root_at
from skillgen_runtime.contract import Api, SkillSpec
from skillgen_runtime.contract.formats import CATALOG_FORMAT
from skillgen_runtime.contract.models import deep_recursion
from skillgen_runtime.schema import Schema


def _identity(file: Path) -> tuple[int, int] | None:
    """Tells a file from the one that it replaced. Any update replaces the manifest, but not always the catalog."""
    return (file.stat().st_ino, file.stat().st_mtime_ns) if file.exists() else None


def catalog_entry(spec: SkillSpec) -> dict[str, Any]:
    facts = {key: getattr(spec, key) for key in ("name", "namespace", "effect", "description")}
    return facts | {
        "operation": "",
        "arguments": {key: {"in": "body", "name": key} for key in spec.input_schema["properties"]},
    }


class Package:
    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).resolve()
        file = self.folder / "catalog.json"
        try:
            self._catalog = file.read_bytes()
            catalog = jsonio.skim(self._catalog)
            if catalog["format"] > CATALOG_FORMAT:
                raise LoadError(f"{folder} has format {catalog['format']}, from a newer skillgen. Upgrade to load it.")
            self.name: str = catalog["name"]
            self.generated: dict[str, dict[str, Any]] = {entry["name"]: entry for entry in catalog["skills"]}
            self._stamp = f"{self.folder}:{_identity(file)}:{_identity(self.folder / 'manifest.json')}"
        except OSError as error:
            inside = sorted(str(Path(folder, found.parent.name)) for found in self.folder.glob("*/catalog.json"))
            offer = f" Did you mean {' or '.join(inside)}?" if inside else ""
            raise LoadError(f"{folder} is not a skill package (catalog.json: {error.strerror}).{offer}") from None
        except (ValueError, KeyError, TypeError) as error:
            raise LoadError(f"{file} is damaged ({error}). Generate the package again.") from None

    @cached_property
    def api(self) -> Api:
        api: Api = self._import("_api", "API")
        return api

    @cached_property
    def entries(self) -> dict[str, dict[str, Any]]:
        """The catalog entry of every skill, with one made for each skill in `custom/`."""
        return self.generated | {name: catalog_entry(spec) for name, spec in self.custom.items()}

    @property
    def custom(self) -> dict[str, SkillSpec]:
        return self._custom_and_broken[0]

    @property
    def broken(self) -> dict[str, str]:
        return self._custom_and_broken[1]

    @cached_property
    def _custom_and_broken(self) -> tuple[dict[str, SkillSpec], dict[str, str]]:
        if not self._custom_files():
            return {}, {}
        from skillgen_runtime.client.custom import find_custom

        return find_custom(self)

    def _custom_files(self) -> list[Path]:
        return sorted(file for file in self.folder.glob("custom/**/*") if file.suffix in (".py", ".json"))

    def only(self, names: Container[str]) -> "Package":
        """A copy that holds these skills alone."""
        part, (custom, broken) = copy.copy(self), self._custom_and_broken
        part.generated = {name: entry for name, entry in self.generated.items() if name in names}
        part.entries = {name: entry for name, entry in self.entries.items() if name in names}
        part._custom_and_broken = {name: spec for name, spec in custom.items() if name in names}, broken
        return part

    def fingerprint(self) -> str:
        """A digest that changes with any generated file, through the manifest's hashes, or any file in `custom/`."""
        try:
            texts = [file.read_bytes().replace(b"\r\n", b"\n") for file in self._custom_files()]
        except OSError as error:
            raise LoadError(f"{error.filename} cannot be read: {error.strerror}.") from None
        files = jsonio.dumps(self.read("manifest.json").get("files"), sort_keys=True)
        return short_digest(b"\0".join((files.encode(), *texts)), 64)

    def spec(self, name: str) -> SkillSpec:
        if name not in self.generated:
            return self.custom[name]
        spec: SkillSpec = self._import(f"{self.generated[name]['namespace']}.{name}", "SKILL")
        return spec

    def schema(self, name: str) -> Schema:
        if name not in self.generated:
            return self.custom[name].input_schema
        return self.api.schema(self._schemas[name])

    @cached_property
    def _schemas(self) -> dict[str, Schema]:
        """The catalog again, with every digit of its bounds."""
        return {entry["name"]: entry["input_schema"] for entry in jsonio.loads(self._catalog)["skills"]}

    def module(self, name: str) -> ModuleType:
        """Import one of the user's own modules, or raise LoadError."""
        file = self.folder / f"{name.replace('.', '/')}.py"
        try:
            return import_module(f"{self._root}.{name}")
        except (Exception, SystemExit) as error:
            lines = [f":{one.lineno}" for one in extract_tb(error.__traceback__) if one.filename == str(file)]
            raise LoadError(f"{file}{''.join(lines[-1:])} does not load: {type(error).__name__}: {error}") from error

    def read(self, name: str) -> Any:
        """Read one of the package's JSON files, or raise LoadError."""
        try:
            return jsonio.loads((self.folder / name).read_bytes())
        except (OSError, ValueError):
            raise LoadError(f"{self.folder / name} is missing or damaged. Generate the package again.") from None

    def listing(self) -> list[dict[str, Any]]:
        keys = ("name", "namespace", "operation", "effect", "description", "input_schema", "arguments")
        return [
            {key: self.schema(entry["name"]) if key == "input_schema" else entry[key] for key in keys}
            for entry in self.entries.values()
        ]

    def _import(self, module: str, attribute: str) -> Any:
        try:
            with deep_recursion():
                return getattr(import_module(f"{self._root}.{module}"), attribute)
        except Exception as error:
            file = self.folder / f"{module.replace('.', '/')}.py"
            raise LoadError(f"{file} does not load ({type(error).__name__}: {error}). Generate it again.") from error

    @cached_property
    def _root(self) -> str:
        """The name to import under: the user's own if they imported the package, so that classes are the same."""
        parts = self.folder.parts
        for name in (".".join(parts[start:]) for start in range(1, len(parts))):
            if any(Path(path).resolve() == self.folder for path in getattr(sys.modules.get(name), "__path__", ())):
                return name
        edits = [_identity(file) for file in sorted(self.folder.glob("custom/**/*.py"))]
        name = PRIVATE_ROOT + short_digest(f"{self._stamp}{edits}", 12)
        root_at(name, str(self.folder))
        return name
