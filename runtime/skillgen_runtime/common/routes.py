"""Reads a path that is written in a web framework's syntax, such as `/hives/:id` or `/files/{*path}`."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

SPANS_SEGMENTS = "x-ms-skip-url-encoding"

_CLASS = r"\[(?:\\.|[^\]\\])*\]"
_GROUP = r"\((?:\\.|" + _CLASS + r"|[^()\[\\])*\)"
for _ in range(3):  # a regular expression cannot count, so groups nest to a fixed depth
    _GROUP = r"\((?:\\.|" + _CLASS + r"|[^()\[\\]|" + _GROUP + r")*\)"
_TOKEN = re.compile(
    r"\{(?P<braces>(?:[^{}]|\{[^{}]*\}|\{\{[^{}]*\}\})+)\}"
    rf"|(?=\(\?P?<(?P<group>\w+)>){_GROUP}"
    r"|<(?P<angles>[^<>]+)>"
    rf"|(?<![^/.@~-])(?P<sign>[:*])(?P<word>\w[\w-]*(?<!-))(?P<rule>{_GROUP})?(?P<repeat>[*+]|\?(?=/|$))?"
    r"|(?P<rest>[?#].*)"
)
_NAME = r"(?P<name>\w+)"
# Other routers' spellings, each with one that `_TOKEN` reads. They count only where the name is declared.
_SPELLINGS = {
    rf"[({{](?P<inner>[/.][:*]{_NAME})[)}}]": r"\g<inner>",  # an optional part, in Rails and Express
    rf"\[(?P<inner>/\{{{_NAME}(:[^/]*)?\}})\]": r"\g<inner>",  # the same in Slim
    rf"\{{/(?P<inner>{_NAME}\*?)\}}": r"/{\g<inner>}",  # RFC 6570
    rf"\{{\{{{_NAME}\}}\}}": r"{\g<name>}",  # Postman
    rf"(?<=/)\[\[?\.\.\.{_NAME}\]\]?": r"{*\g<name>}",  # Next.js
    rf"(?<=/)\[{_NAME}\](?=[/.]|$)": r"{\g<name>}",
    rf"(?<=/):{_NAME}\{{(?!\w+\}})(?P<rule>([^{{}}]|\{{[^{{}}]*\}})+)\}}": r"{\g<name>:\g<rule>}",  # Hono
    rf"(?<=/)[:$]{_NAME}<(?P<rule>[^<>]+)>": r"{\g<name>:\g<rule>}",  # Fiber and Play
    rf"(?<=/):{_NAME}[\\:]:": r"{\g<name>}:",  # an escaped colon, in Express and Fastify
}
_OPENS_A_SPELLING = r"[(\[:$]|\{[{/.]"  # each of those has one, and most paths have none
_OPTIONAL_END = re.compile(r"/(?:\{(\w+)(?::[\w:()]+)?\?\}|:(\w+)\?)$")
_IN_BRACES = re.compile(r"\s*(?P<before>\*{0,2}|\+)(?P<name>\w[\w.-]*?)\s*(?P<after>[*+]\d*|\.{3}|\??|[:=<].*)")


class _Placeholder(NamedTuple):
    name: str
    spans: bool = False
    pattern: str | None = None


def read_route(path: str, parameters: Sequence[dict[str, Any]]) -> tuple[str, list[dict[str, Any]]]:
    """The path as an OpenAPI template, and the parameters with what the router's syntax says of them."""
    declared = {str(one.get("name")): one for one in parameters if one.get("in") == "path"}
    spanning: dict[str, dict[str, Any]] = {}

    def rewrite(token: re.Match[str]) -> str:
        found = _placeholder(token, declared)
        if found is None:
            return re.sub(r"\?_overload=\w+$", "", token[0])  # TypeSpec's way to tell two operations apart
        if found.spans:
            spanning[found.name] = _spanning(found, declared.get(found.name))
        return f"{{{found.name}}}"

    if "(?P<" in path:  # Django's whole path is a regular expression
        path = re.sub(r"^(/?)\^|(?:(?<=/)\?)?\$$|(?<=/)\?$", r"\1", path).replace("\\.", ".")
    template = _TOKEN.sub(rewrite, _respelled(path, declared))
    others = [one for one in parameters if one.get("in") != "path" or str(one.get("name")) not in spanning]
    return _without_repeats(template, [*spanning.values(), *others])


def _without_repeats(template: str, parameters: list[dict[str, Any]]) -> tuple[str, list[dict[str, Any]]]:
    """A query parameter that the path key spells out too, as in `/search?q={q}`, is only a query parameter."""
    start, _, query = template.partition("?")
    names = [str(one.get("name")) for one in parameters if one.get("in") == "query"]
    repeats = {f"{name}={{{name}}}": name for name in names if template.count(f"{{{name}}}") == 1}
    gone = [repeats[pair] for pair in query.split("&") if pair in repeats]
    if not gone:
        return template, parameters
    rest = "&".join(pair for pair in query.split("&") if pair not in repeats)
    kept = [one for one in parameters if one.get("in") != "path" or one.get("name") not in gone]
    return f"{start}?{rest}" if rest else start, kept


def optional_placeholder(method: str, path: str) -> str | None:
    """The name in a read's last segment, if the router marks it optional. A write without it could reach every item."""
    found = _OPTIONAL_END.search(path) if method.upper() in ("GET", "HEAD") else None
    return next(filter(None, found.groups())) if found else None


def _respelled(path: str, declared: Collection[str]) -> str:
    def rewrite(usual: str, found: re.Match[str]) -> str:
        return found.expand(usual) if found["name"] in declared else found[0]

    for spelling, usual in _SPELLINGS.items() if re.search(_OPENS_A_SPELLING, path) else ():
        path = re.sub(spelling, partial(rewrite, usual), path)
    for name in declared:
        if name in ("*", "wildcard") and path.endswith("/*") and f"{{{name}}}" not in path:  # Fastify
            path = path.removesuffix("*") + ("{*}" if name == "*" else "{*wildcard}")
        if f"/:{name}-" in path and not any(other.startswith(f"{name}-") for other in declared):
            path = path.replace(f"/:{name}-", f"/{{{name}}}-")
    return path.removesuffix("(.:format)")


def _placeholder(token: re.Match[str], declared: Collection[str]) -> _Placeholder | None:
    if token["braces"]:
        return _in_braces(token["braces"], declared)
    if token["group"]:
        return _Placeholder(token["group"], _matches_slash(token[0]))
    if token["angles"]:
        first, _, last = token["angles"].rpartition(":")
        name, converter = (first, last) if first in declared else (last, first)
        return _Placeholder(name, converter == "path") if name.isidentifier() else None
    # Real paths have colons and stars too, so only a declaration makes a placeholder of these.
    if token["word"] in declared and f"{{{token['word']}}}" not in token.string:
        repeats = token["sign"] == "*" or token["repeat"] in ("*", "+")
        return _Placeholder(token["word"], repeats or _matches_slash(token["rule"] or ""))
    return None


def _in_braces(text: str, declared: Collection[str]) -> _Placeholder | None:
    if text == "*":
        return _Placeholder(text, True)
    parts = _IN_BRACES.fullmatch(text)
    if parts is None:
        return None
    name, after = text if text in declared and "?" not in text else parts["name"], parts["after"]
    if after.startswith("=") and ("/" in after or "**" in after):  # a gRPC resource name, such as projects/*
        steps = [{"*": "[^/]+", "**": ".+"}.get(step, _escaped(step)) for step in after[1:].split("/")]
        return _Placeholder(name, True, f"^{'/'.join(steps)}$")
    repeats = bool(parts["before"]) or after.startswith(("*", "+", "..."))
    return _Placeholder(name, repeats or after == ":path" or _matches_slash(after))


def _escaped(text: str) -> str:
    return re.sub(r"[.^$*+?()[\]{}|\\]", r"\\\g<0>", text)


def _matches_slash(expression: str) -> bool:
    outside_classes = re.sub(_CLASS, "", expression)
    return "/" in re.sub(r"\[\^[^\]]*\]", "", expression) or bool(re.search(r"(?<!\\)\.[*+]", outside_classes))


def _spanning(found: _Placeholder, declared: dict[str, Any] | None) -> dict[str, Any]:
    """A resource name's pattern keeps its slashes from leading to another operation."""
    parameter = declared or {"name": found.name, "in": "path", "schema": {"type": "string"}}
    rule = {"pattern": found.pattern} if found.pattern else {}
    if isinstance(parameter.get("schema"), dict):
        return parameter | {SPANS_SEGMENTS: True, "schema": rule | parameter["schema"]}
    return rule | parameter | {SPANS_SEGMENTS: True}
