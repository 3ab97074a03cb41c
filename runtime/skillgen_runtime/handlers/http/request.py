"""Checked arguments as an HTTP request."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.media import as_text, fits_header, kind_of
from skillgen_runtime.common.segments import has_stray_segment
from skillgen_runtime.contract import Arg
from skillgen_runtime.contract.idempotency import shorten_key
from skillgen_runtime.contract.inner_fields import with_inner_pins
from skillgen_runtime.engine.call import Call
from skillgen_runtime.engine.transport.request import UnsignedRequest
from skillgen_runtime.handlers.http import styles
from skillgen_runtime.handlers.http.bodies import encode_body, form_text
from skillgen_runtime.handlers.http.files import refuse_paths_for_base64
from skillgen_runtime.handlers.http.next_links import linked_query, pairs_by_name
from skillgen_runtime.handlers.http.operation import HttpOperation
from skillgen_runtime.schema import Schema
from skillgen_runtime.schema.flatten import flatten

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_STEP = re.compile(r"(?:\{[^{}]+\}|[^/])+")  # a placeholder's name may hold a slash


def build_request(endpoint: HttpOperation, call: Call) -> UnsignedRequest:
    refuse_paths_for_base64(call.spec, call.arguments)
    settings = call.settings
    arguments = with_inner_pins(call.arguments, call.policy.pins)
    given = [(name, endpoint.arguments[name], value) for name, value in arguments.items()]
    given += [(name, copy, value) for name, arg, value in given for copy in arg.copies]
    if call.idempotency_key and (name := call.policy.idempotency_key) and call.arguments.get(name) is None:
        key = shorten_key(call.idempotency_key, _max_length(call.spec.input_schema, name) or len(call.idempotency_key))
        given.append((name, endpoint.arguments.get(name) or Arg("header", name), key))
    in_path = {
        arg.name or "": _path_value(name, arg, value, endpoint.path)
        for name, arg, value in given
        if arg.location == "path"
    }
    for field in call.policy.credentials:
        if field["in"] == "path":  # the signer fills it; no argument can forge it, since braces are escaped
            in_path[field["name"]] = f"{{{field['name']}}}"
    template, _, fixed = endpoint.path.partition("#")[0].partition("?")
    start, _, last = template.rpartition("/{")
    if last.endswith("}") and last[:-1] not in in_path and _PLACEHOLDER.fullmatch(f"{{{last}"):  # it is optional
        template = start or "/"
    path = _fill(template, in_path)
    doubtful = "." in path or "%2" in path or "//" in path or path.endswith("/")
    if doubtful and _has_dot_segment(template, in_path):
        names = ", ".join(name for name, arg, _ in given if arg.location == "path")
        raise Refusal("INVALID_ARGUMENTS", f"None of {names} may be empty, '.' or '..': that names another resource.")

    draft = UnsignedRequest(endpoint.method, path, headers={"Accept": endpoint.accepted})
    pinned = {styles.escape(endpoint.arguments[name].name or "") for name in call.policy.pins}
    if call.policy.hidden:  # an argument in another place may have the same name
        hidden = {path[0] for path in call.policy.hidden if len(path) == 1} - {arg.name for _, arg, _ in given}
        pinned.update(map(styles.escape, hidden))
    for name, arg, value in given:
        if value is not None and arg.location not in ("path", "body"):
            marks = len(draft.query), len(draft.cookies)
            _add_parameter(draft, name, arg, value)
            added = (*draft.query[marks[0] :], *draft.cookies[marks[1] :]) if name not in call.policy.pins else ()
            # An object spreads into pairs of any name.
            if pinned and pinned & {pair.partition("=")[0] for pair in added}:
                raise Refusal("INVALID_ARGUMENTS", f"{name} has a key that only the host may set.")
    if fixed:
        sent = {pair.partition("=")[0] for pair in draft.query}
        pairs = _fill(fixed, {key: text.replace("=", "%3D").replace("&", "%26") for key, text in in_path.items()})
        draft.query[:0] = [pair for pair in pairs.split("&") if pair and pair.partition("=")[0] not in sent]

    fields = {arg.name: value for _, arg, value in given if arg.location == "body"}
    if endpoint.body and (fields or endpoint.body.required):
        content = fields.get(None, fields)
        draft.headers["Content-Type"], draft.content = encode_body(endpoint.body, content, settings.allow_files)

    if call.continuation:
        path = _follow_link(draft, endpoint, call, fixed) or path

    base, _, base_query = settings.address(endpoint.server or endpoint.api.server).partition("#")[0].partition("?")
    draft.url = base.rstrip("/") + ("" if path.startswith("/") else "/") + path
    draft.path, draft.base_query = path, base_query
    draft.query[:0] = [base_query] if base_query else []
    return draft


def _follow_link(draft: UnsignedRequest, endpoint: HttpOperation, call: Call, fixed: str) -> str:
    """Give the draft the query of the call's next link. Returns the link's path, or nothing for the call's own."""
    path, _, query = (call.continuation or "").partition("?")
    pins = UnsignedRequest(draft.method, "")
    arguments = with_inner_pins(call.arguments, call.policy.pins)
    holders = [pin["path"][0] if "path" in pin else name for name, pin in call.policy.pins.items()]
    places = {name: endpoint.arguments[name] for name in holders}
    for name, arg in places.items():
        if arg.location in ("query", "querystring") and arguments.get(name) is not None:
            _add_parameter(pins, name, arg, arguments[name])
    names = {arg.name or "" for arg in places.values() if arg.location != "header"}
    names |= pairs_by_name([*pins.query, "" if path else fixed]).keys()
    draft.query = linked_query(query, draft.query, names)
    if path and draft.method != "GET":  # only the operation's own path is known to change nothing under its method
        draft.method, draft.content = "GET", None
        draft.headers.pop("Content-Type", None)
    return path


def _max_length(schema: Schema, name: str) -> int | None:
    return flatten(schema["properties"].get(name, {}), schema.get("$defs", {})).get("maxLength")


def _fill(template: str, values: Mapping[str, str]) -> str:
    pieces = list(_pieces(template))
    pieces[1::2] = [values.get(name, "") for name in pieces[1::2]]
    return "".join(pieces)


@lru_cache(maxsize=4096)
def _pieces(template: str) -> tuple[str, ...]:
    """Encoded text and placeholders' names, in turn."""
    pieces = enumerate(_PLACEHOLDER.split(template))
    return tuple(piece if index % 2 else quote(piece, safe="/%:@!$&'()*+,;=") for index, piece in pieces)


def _has_dot_segment(template: str, values: Mapping[str, str]) -> bool:
    """Whether the values, with the text beside them, make a segment that is empty, '.' or '..'."""
    filled = (_fill(step, values) for step in _STEP.findall(template) if _PLACEHOLDER.search(step))
    return any(unquote(step) in ("", ".", "..") for step in filled)


def _path_value(name: str, arg: Arg, value: Any, template: str) -> str:
    encode = styles.keeping(":@!$&'()*+,;=") if arg.allow_reserved else styles.escape
    if arg.multi_segment:
        if isinstance(value, list) and not arg.allow_reserved:  # a wildcard's segments, as NestJS describes them
            value = "/".join(map(as_text, value))
        text = styles.joined(arg, value, lambda whole: "/".join(map(encode, whole.split("/"))))
        return _checked_segments(name, text, template.partition(f"{{{arg.name}}}")[0])
    text = styles.joined(arg, value, encode)
    if not text:
        raise Refusal("INVALID_ARGUMENTS", f"{name} must not be empty.")
    return text


def _checked_segments(name: str, text: str, before: str) -> str:
    """A value may start with a slash where the path has none before it, or only its first, as for Azure's scopes."""
    inner = text.removeprefix("/") if before == "/" or not before.endswith("/") else text
    if has_stray_segment(inner):
        hint = f"No part of {name} between slashes may be empty, '.' or '..': that names another resource."
        raise Refusal("INVALID_ARGUMENTS", hint)
    return inner if before == "/" else text


def segment_template(endpoint: HttpOperation, arguments: Mapping[str, Any]) -> str:
    """The operation's path, with each placeholder repeated for each segment that its value fills."""
    template = endpoint.path
    for name, arg in endpoint.arguments.items():
        if arg.multi_segment:
            mark, text = f"{{{arg.name}}}", _path_value(name, arg, arguments[name], endpoint.path)
            template = template.replace(mark, "/".join(mark for _ in text.split("/")))
    return template


def _add_parameter(draft: UnsignedRequest, name: str, arg: Arg, value: Any) -> None:
    wire = arg.name or ""
    if arg.location == "querystring":
        if isinstance(value, dict) and kind_of(arg.content_type or "") == "form":
            draft.query += filter(None, [form_text(value, arg.parts)])
        else:
            draft.query.append(styles.escape(styles.as_media(value, arg.content_type or "")))
        return
    if arg.location == "header":
        draft.headers[wire] = styles.joined(arg, value, str)
        if not fits_header(draft.headers[wire]):
            raise Refusal("INVALID_ARGUMENTS", f"{name} must be one line, with no space at either end.")
        return
    value = styles.as_media(value, arg.content_type) if arg.content_type else value
    encode, encode_key = (str, str) if arg.style == "cookie" else (styles.escape_for(arg), styles.escape)
    found = [f"{key}={text}" for key, text in styles.pairs(wire, arg, value, encode, encode_key)]
    if arg.location == "query":
        draft.query += found
    elif all(fits_header(pair) and ";" not in pair for pair in found):
        draft.cookies += found
    else:
        raise Refusal("INVALID_ARGUMENTS", f"{name} must be one line, with no semicolon and no space at its end.")
