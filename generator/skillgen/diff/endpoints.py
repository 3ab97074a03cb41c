"""Changes in where a call goes, how it signs in, how it is written, and which errors come back."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from skillgen.diff.contract import SkillContract
from skillgen.diff.messages import listed, shown, text_change
from skillgen.diff.model import Change, additive, breaking, cosmetic, review
from skillgen_runtime.contract import Arg, Body, Part, Scheme, Server, Xml, code_for

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def address_changes(old: SkillContract, new: SkillContract, names: Mapping[str, str]) -> Iterator[Change]:
    """Changes of host, path and server variables. `names` maps each old argument that is left to its new name."""
    old = replace(old, arguments={names.get(name, name): arg for name, arg in old.arguments.items()})
    (was, before), (now, after) = _address(old.server), _address(new.server)
    if was != now:
        yield review("host-changed", f"Calls go to {after}; they went to {before}.", before, after)
    elif _route(old, before) != _route(new, after) and before != after:
        yield review("base-path-changed", f"Calls go to {after}; they went to {before}.", before, after)
    if old.operation == new.operation:
        if (filled := _route(new, "")[1]) != (earlier := _route(old, "")[1]):
            yield review("argument-moved", f"The arguments fill the path as {filled}; it was {earlier}.")
    elif _route(old, "") != _route(new, "") and _route(old, before) != _route(new, after):
        yield review("operation-moved", f"The skill now calls {new.operation}; it called {old.operation}.")
    else:
        yield cosmetic("path-respelled", f"The path was written {old.operation}. The same request is sent.")
    if not (old.server and new.server):
        return
    for name in sorted(old.server.variables):
        choices, left = old.server.choices.get(name), new.server.choices.get(name)
        if name not in new.server.variables:
            yield review("server-variable-changed", f"The server variable {name} is gone.")
        elif left and (not choices or set(choices) - set(left)):
            allowed = f"{listed(map(shown, left), 'or')}; it was {listed(map(shown, choices or ()), 'or') or 'free'}"
            yield breaking("server-variable-narrowed", f"The server variable {name} must be {allowed}.")
        elif choices and set(choices) != set(left or ()):
            added = listed(shown(value) for value in left or () if value not in choices) or "any value"
            yield review("server-variable-changed", f"The server variable {name} now also takes {added}.")


def _address(server: Server | None) -> tuple[str, str]:
    """The scheme and host, and the whole default URL."""
    url = _PLACEHOLDER.sub(lambda found: server.variables.get(found[1]) or found[0], server.url) if server else ""
    url = re.sub(r"(?<=[^:/])/{2,}", "/", url)
    origin = "".join(re.findall(r"^\w+://[^/?#]+", url)).lower()
    origin = origin.removesuffix(":443" if origin.startswith("https:") else ":80")
    return origin, url.rstrip("/") if origin else f"<base URL>{url.rstrip('/')}"


def _route(contract: SkillContract, base: str) -> tuple[str, str]:
    """The request line, with each placeholder named after the argument or the credential that fills it."""
    method, _, path = contract.operation.partition(" ")
    names = {arg.name: name for name, arg in contract.arguments.items() if arg.location == "path"}
    path = _PLACEHOLDER.sub(lambda found: f"{{{names.get(found[1], found[1])}}}", path.partition("#")[0])
    return method, re.sub(r"^(\w+://[^/]+|<base URL>)", "", base) + path


def security_changes(
    old: SkillContract, new: SkillContract, old_schemes: Mapping[str, Scheme], new_schemes: Mapping[str, Scheme]
) -> Iterator[Change]:
    before, after = _auth_options(old, old_schemes), _auth_options(new, new_schemes)
    if before != after:
        only_more = set(before) < set(after) and old.auth and "no credential" not in set(after) - set(before)
        kind = "security-option-added" if only_more else "security-changed"
        yield review(kind, f"It signs in with {'; or '.join(after)}. It used {'; or '.join(before)}.")


def _auth_options(contract: SkillContract, schemes: Mapping[str, Scheme]) -> list[str]:
    def describe(name: str, scopes: list[str]) -> str:
        scheme = schemes[name]
        words = {"basic": "basic", "digest": "digest", "token": f"{scheme.name} token"}
        sent = words.get(scheme.kind, f"{scheme.kind} {scheme.name}")
        sent += f" signed for {scheme.aws_service or 'AWS'}" if scheme.aws else ""
        sent += f" from {scheme.token_url}" if scheme.token_url else ""
        sent += f" refreshed at {scheme.refresh_url}" if scheme.refresh_url else ""
        return f"{name} ({sent}{', scopes ' if scopes else ''}{' '.join(scopes)})"

    if contract.auth is None:
        return ["no declared scheme"]
    options = (
        " and ".join(describe(name, sorted({*one[name]})) for name in sorted(one)) for one in contract.auth or [{}]
    )
    return sorted({option or "no credential" for option in options})


def wire_changes(old: SkillContract, new: SkillContract, names: Mapping[str, str]) -> Iterator[Change]:
    for was, name in sorted(names.items()):
        before, after, schema = old.arguments[was], new.arguments[name], new.schema["properties"].get(name, {})
        if _location(before) != _location(after):
            yield review(
                "argument-moved", f"Argument {name} is sent as {_location(after)}; it was {_location(before)}."
            )
        elif (style := _style(after, schema)) != (earlier := _style(before, schema)):
            yield review("encoding-changed", f"Argument {name} is written with {style}; it had {earlier}.")
    if old.body and new.body:
        yield from _body_changes(old.body, new.body, old, new)
    if _media_types(old.accept) != _media_types(new.accept):
        now, was = (one.accept or "the usual type" for one in (new, old))
        yield review("reply-type-changed", f"It asks for {now}; it asked for {was}.")


def _media_types(accept: str | None) -> set[str]:
    return set((accept or "").lower().split(", "))


def _location(arg: Arg) -> str:
    if arg.location == "body":
        return "the whole body" if arg.name is None else f"the body field {arg.name}"
    name = (arg.name or "").lower() if arg.location == "header" else arg.name
    own = "part of the path" if arg.location == "path" else f"the {arg.location} parameter {name}"
    return " and ".join([own, *map(_location, arg.copies)])


def _style(one: Arg | Part, schema: Mapping[str, object]) -> str:
    """Describes how a value is written. `explode` and the delimiters do nothing to a single value."""
    usual = "simple" if getattr(one, "location", "") in ("path", "header") else "form"
    style = one.style or usual
    explode = style in ("form", "cookie") if one.explode is None else one.explode
    single = schema.get("type") in ("string", "integer", "number", "boolean")
    parts = getattr(one, "parts", {})
    details = [
        "slashes unescaped" if getattr(one, "multi_segment", False) else "",
        f"media type {one.content_type}" if one.content_type else "",
        f"style {usual if single and style.endswith('Delimited') else style}",
        "" if single or style == "deepObject" else f"explode {shown(explode)}",
        "reserved characters unescaped" if one.allow_reserved else "",
        f"inner delimiter {shown(one.inner_delimiter)}" if one.inner_delimiter else "",
        *(f"{name} as ({_style(parts[name], {})})" for name in sorted(parts)),
    ]
    return ", ".join(filter(None, details))


def _body_changes(before: Body, after: Body, old: SkillContract, new: SkillContract) -> Iterator[Change]:
    if before.content_type.lower() != after.content_type.lower():
        yield review("media-type-changed", f"The body is sent as {after.content_type}; it was {before.content_type}.")
        return
    fields = [{arg.name: name for name, arg in one.arguments.items() if arg.location == "body"} for one in (old, new)]
    for key in sorted(before.parts.keys() | after.parts.keys()):
        if None in fields[1] or (key in fields[0] and key in fields[1]):
            schema = new.schema["properties"].get(fields[1].get(key), {})
            was, now = (_style(body.parts.get(key, Part()), schema) for body in (before, after))
            if was != now:
                yield review("encoding-changed", f"The body field {key} is written with {now}; it had {was}.")
    if _xml_differs(before.xml or Xml(), after.xml or Xml()):
        yield review("encoding-changed", "The XML body has other element names, attributes or order.")
    if before.required != after.required and old.schema.get("required") == new.schema.get("required"):
        change, now = (review, "required, and is sent even when empty") if after.required else (additive, "optional")
        yield change("body-requirement-changed", f"The body is now {now}.")


def _xml_differs(old: Xml, new: Xml) -> bool:
    """Whether the layouts differ in the fields that both have. The others are reported as arguments."""
    common = set(old.order) & set(new.order) if old.order and new.order else {*old.children, *new.children}
    own = [
        replace(one, items=None, children={}, order=[name for name in one.order if name in {*old.order} & {*new.order}])
        for one in (old, new)
    ]
    inner = [(old.children.get(name, Xml()), new.children.get(name, Xml())) for name in common]
    inner += [(old.items or Xml(), new.items or Xml())]
    return own[0] != own[1] or any(_xml_differs(*pair) for pair in inner if pair[0] != pair[1])


def error_changes(old: SkillContract, new: SkillContract) -> Iterator[Change]:
    for status in sorted(old.errors.keys() | new.errors.keys()):
        before, after = old.errors.get(status), new.errors.get(status)
        was, now = (
            found.code if found else code_for(status, reads=one.effect == "read")
            for found, one in ((before, old), (after, new))
        )
        if was != now and before:
            yield breaking("error-code-changed", f"Status {status} now gives the error code {now}; it gave {was}.")
        elif not before:
            meaning = f": {shown(after.meaning, 220)}" if after and after.meaning else ""
            yield additive("error-added", f"Status {status} is now a declared error, {now}{meaning}.")
        elif not after:
            yield cosmetic("error-removed", f"Status {status} is no longer declared. It still gives {now}.")
        else:
            for what, text, fresh in (
                (f"hint for status {status}", before.meaning, after.meaning),
                (f"user message for status {status}", before.user_message or "", after.user_message or ""),
            ):
                yield from text_change("error-text-changed", what, text, fresh, "review" if fresh else "cosmetic")
    for code in sorted(old.user_messages.keys() | new.user_messages.keys()):
        text, fresh = old.user_messages.get(code, ""), new.user_messages.get(code, "")
        yield from text_change("error-text-changed", f"user message for {code}", text, fresh)
