"""The files among a call's arguments, without their content."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from skillgen_runtime.handlers.http.endpoint import Endpoint


def without_content(endpoint: Endpoint, arguments: dict[str, Any]) -> dict[str, Any]:
    return _each_file(endpoint, arguments, _emptied)


def without_paths(endpoint: Endpoint, arguments: dict[str, Any]) -> dict[str, Any]:
    """An empty file of the same name stands in for each that is given by path, so that none is read."""
    return _each_file(endpoint, arguments, _unread)


def _each_file(endpoint: Endpoint, arguments: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    if not (body := endpoint.body) or not (body.file or body.parts):
        return arguments
    files = {name for name, part in body.parts.items() if part.file}
    found = dict(arguments)
    for name, arg in endpoint.arguments.items():
        if name not in found or arg.location != "body":
            continue
        if body.file or arg.name in files:
            found[name] = change(found[name])
        elif arg.name is None and isinstance(found[name], dict):
            found[name] = {key: change(one) if key in files else one for key, one in found[name].items()}
        elif arg.name is None and isinstance(found[name], list):
            found[name] = [change(one) if str(index) in files else one for index, one in enumerate(found[name])]
    return found


def _emptied(file: Any) -> Any:
    if isinstance(file, list):
        return list(map(_emptied, file))
    if isinstance(file, dict):
        return {key: one if key in ("path", "filename", "content_type") else _emptied(one) for key, one in file.items()}
    return "" if isinstance(file, str) else file


def _unread(file: Any) -> Any:
    if isinstance(file, list):
        return list(map(_unread, file))
    if not isinstance(file, dict) or not isinstance(file.get("path"), str):
        return file
    rest = {key: value for key, value in file.items() if key != "path"}
    return {"text": "", "filename": PurePath(file["path"]).name} | rest
