"""Applies OpenAPI Overlay 1.0 to 1.2 files to a document's files, in memory."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any
from urllib.parse import unquote

from skillgen.spec.load import DocumentFiles
from skillgen.spec.query import Query, Steps
from skillgen.spec.refs import Node, Resolver
from skillgen.spec.values import as_mapping
from skillgen.support.diagnostics import Diagnostics, InputError
from skillgen_runtime.common.parsing import MAX_DEPTH
from skillgen_runtime.common.pointers import pointer
from skillgen_runtime.language import nearest

MAX_ADDED = 1_000_000
_ACTION_KEYS = ("target", "description", "update", "copy", "remove")
_NO_UPDATE = object()


@dataclass(frozen=True)
class _OverlayAction:
    place: str
    file: str | None
    target: Query
    update: Any
    copy: Query | None
    remove: bool


def apply_overlays(files: DocumentFiles, locations: Sequence[str], report: Diagnostics) -> None:
    actions = [action for location in locations for action in _actions(DocumentFiles(location, login=files.login))]
    editor = _OverlayEditor(files, report)
    for action in actions:
        editor.apply(action)


def _bad(place: str, message: str, remedy: str) -> InputError:
    return InputError("bad-overlay", place, message, remedy)


def _actions(overlay: DocumentFiles) -> Iterator[_OverlayAction]:
    root, top = overlay.root, f"{overlay.name}#"
    if not isinstance(root, dict) or "overlay" not in root:
        message = "This is not an overlay: it has no `overlay` key at the top."
        raise _bad(overlay.name, message, "An overlay starts with `overlay: 1.1.0` and lists `actions`.")
    if not re.fullmatch(r"1|1\.[012](\.\S+)?", str(root["overlay"])):
        message = f"Overlay version {str(root['overlay'])[:20]} is not supported."
        raise InputError("unsupported-version", pointer(top, "overlay"), message, "Use Overlay 1.0 to 1.2.")
    _check_keys(root, ("overlay", "$self", "info", "extends", "actions", "components"), top)
    if not isinstance(root.get("actions"), list):
        raise _bad(pointer(top, "actions"), "`actions` must be a list.", "Start each action with `- target:`.")
    for index, raw in enumerate(root["actions"]):
        place = pointer(top, "actions", index)
        yield _action(_reused(raw, root, top, place) if "$ref" in as_mapping(raw) else raw, place)


def _reused(reference: dict[str, Any], root: dict[str, Any], top: str, place: str) -> dict[str, Any]:
    """The action that a reference stands for: a reusable action's fields, with the reference's target."""
    _check_keys(reference, ("$ref", "target", "description"), place)
    reusable = as_mapping(as_mapping(root.get("components")).get("actions"))
    known = {pointer("#/components/actions", name): action for name, action in reusable.items()}
    address = str(reference["$ref"])
    address = address if address in known else unquote(address)
    if not isinstance(known.get(address), dict):
        message = f"{address[:200]} is not a reusable action of this overlay.{nearest(address, known)}"
        raise _bad(pointer(place, "$ref"), message, "Define it under `components.actions`.")
    home, fields = top + address[1:], known[address].get("fields", {})
    _check_keys(known[address], ("description", "fields"), home)
    if not isinstance(fields, dict):
        raise _bad(pointer(home, "fields"), "`fields` must be a mapping.", "Give it `update`, `copy` or `remove`.")
    _check_keys(fields, [key for key in _ACTION_KEYS if key != "target"], pointer(home, "fields"))
    return fields | {key: reference[key] for key in reference if key != "$ref"}


def _action(raw: Any, place: str) -> _OverlayAction:
    if not isinstance(raw, dict):
        raise _bad(place, "An action must be a mapping.", "Give it a `target`, and `update`, `copy` or `remove`.")
    _check_keys(raw, _ACTION_KEYS, place)
    for key in ("target", "copy", "x-file"):
        if (key == "target" or key in raw) and not isinstance(raw.get(key), str):
            wanted = "a file's relative path" if key == "x-file" else "a JSONPath query, such as $.info"
            raise _bad(pointer(place, key), f"`{key}` is missing or is not text.", f"Give {wanted}.")
    remove = raw.get("remove", False)
    if not isinstance(remove, bool):
        raise _bad(pointer(place, "remove"), "`remove` must be true or false.", "Select what to remove in `target`.")
    if "update" in raw and "copy" in raw and not remove:
        raise _bad(place, "An action cannot both `update` and `copy`.", "Make it two actions.")
    return _OverlayAction(
        place=place,
        file=raw.get("x-file"),
        target=Query(raw["target"], pointer(place, "target")),
        update=raw.get("update", _NO_UPDATE),
        copy=Query(raw["copy"], pointer(place, "copy")) if "copy" in raw else None,
        remove=remove,
    )


def _check_keys(mapping: dict[str, Any], known: Sequence[str], place: str) -> None:
    for key in mapping:
        if key not in known and not key.startswith("x-"):
            message = f"The key {key[:80]} is unknown.{nearest(key, known)}"
            raise _bad(pointer(place, key), message, f"The keys here are {', '.join(known)}; check the indentation.")


class _OverlayEditor:
    """Applies actions in place. That is safe with YAML aliases, because `parse` gives each its own copy."""

    def __init__(self, files: DocumentFiles, report: Diagnostics) -> None:
        self._files, self._report = files, report
        self._sizes: dict[str | None, int] = {}
        self._added = 0

    def apply(self, action: _OverlayAction) -> None:
        root = self._root(action)
        if action.file not in self._sizes:
            self._sizes[action.file] = _measure(root)[0]
        size = self._sizes[action.file] + self._added
        targets = action.target.find(root, size)
        if not targets:
            message = f"The target {action.target.text[:200]} matches nothing.{action.target.explain_miss(root, size)}"
            self._report.warn("overlay-no-match", action.place, message, "Mend the target, or drop the action.")
        elif action.remove:
            _remove(root, targets, action.place)
        elif action.copy:
            sources = list(action.copy.find(root, size).values())
            if len(sources) != 1:
                message = f"`copy` must select one value, and {action.copy.text[:200]} selects {len(sources)}."
                raise _bad(pointer(action.place, "copy"), message, "Mend the query.")
            self._update(root, targets, deepcopy(sources[0]), action)
        elif action.update is not _NO_UPDATE:
            self._update(root, targets, action.update, action)

    def _root(self, action: _OverlayAction) -> Any:
        """`x-file` is read as a reference from the main file, so it can reach nothing that a reference cannot."""
        if action.file is None:
            return self._files.root
        try:
            root = Resolver(self._files).target(Node(self._files.uri, "", {"$ref": action.file})).value
        except InputError as problem:
            cause = f"{problem.diagnostic.place}: {problem.diagnostic.message}"
        else:
            if isinstance(root, dict | list):
                return root
            cause = "It holds no mapping or list."
        remedy = "Give its path from the document's main file."
        raise _bad(pointer(action.place, "x-file"), f"The file cannot be edited. {cause}", remedy)

    def _update(self, root: Any, targets: dict[Steps, Any], value: Any, action: _OverlayAction) -> None:
        size, depth = _measure(value)
        self._added += size * len(targets)
        if self._added > MAX_ADDED:
            message = f"The overlays add more than the limit of {MAX_ADDED:,} values."
            raise InputError("too-big", action.place, message, "Add a component once, and refer to it.")
        if depth + max(map(len, targets)) >= MAX_DEPTH:
            message = f"The result is nested deeper than the limit of {MAX_DEPTH} levels."
            raise InputError("too-deep", action.place, message, "Add a component, and refer to it.")
        for steps, old in targets.items():
            new = [value] if isinstance(old, list) and not isinstance(value, list | None) else value
            merged = _merge(old, deepcopy(new), steps, action.place)
            if steps:
                reduce(getitem, steps[:-1], root)[steps[-1]] = merged
        for steps, old in targets.items():
            if isinstance(old, dict) and "$ref" in old and (ignored := self._ignored_beside_reference(steps, value)):
                message = f"{pointer('#', *steps)} is a reference, so `{ignored[0]}` beside it has no effect."
                remedy = "Target what it refers to; `x-file` names another file."
                self._report.warn("overlay-ignored", action.place, message, remedy)
                break

    def _ignored_beside_reference(self, steps: Steps, value: Any) -> list[str]:
        """Path items, and schemas since 3.1, keep all their keys; operations none; the rest a description."""
        in_paths = len(steps) if steps[:1] == ("paths",) else None
        newer = str(self._files.root.get("openapi")).startswith(("3.1", "3.2"))
        if in_paths in (1, 2) or (newer and {"schema", "schemas", "properties", "items"} & set(steps)):
            return []
        kept = ("$ref", "x-") if in_paths == 3 else ("$ref", "x-", "description")
        return [key for key in value or () if not key.startswith(kept)]


def _remove(root: Any, targets: dict[Steps, Any], place: str) -> None:
    if () in targets:
        raise _bad(place, "The whole document cannot be removed.", "Target a part of it.")
    for steps in sorted(targets, reverse=True):  # inner and later values first, so that no index shifts
        del reduce(getitem, steps[:-1], root)[steps[-1]]


def _merge(old: Any, new: Any, steps: Steps, place: str) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in new.items():
            old[key] = _merge(old.get(key), value, (*steps, key), place)
        return old
    if isinstance(old, list) and isinstance(new, list):
        old += new
        return old
    if old is None or _kind(old) == _kind(new):
        return new
    if new is None:  # the specification's own example has an empty `components:`
        return old
    message = f"{pointer('#', *steps)} is {_kind(old)}, and {_kind(new)} cannot be merged into it."
    raise _bad(place, message, "To replace it, remove it in an earlier action and then update its parent.")


def _kind(value: Any) -> str:
    return "a mapping" if isinstance(value, dict) else "a list" if isinstance(value, list) else "a single value"


def _measure(value: Any) -> tuple[int, int]:
    """How many values it holds, and how deep they nest. A text or key counts once more for each 100 characters."""
    size, depth, level = 0, -1, [value]
    while level:
        texts = (text for at in level for text in (at if isinstance(at, dict) else [at]) if isinstance(text, str))
        size, depth = size + len(level) + sum(len(text) // 100 for text in texts), depth + 1
        holders = (at.values() if isinstance(at, dict) else at for at in level if isinstance(at, dict | list))
        level = [item for holder in holders for item in holder]
    return size, depth
