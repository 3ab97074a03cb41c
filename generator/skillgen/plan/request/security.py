"""Where calls go and how they sign in."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from openapi_pydantic import SecurityScheme

from skillgen.spec.normalise import Document, OperationEntry
from skillgen.support.diagnostics import Diagnostics
from skillgen.support.prose import brief
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.common.pointers import pointer
from skillgen_runtime.contract import Scheme, Server
from skillgen_runtime.language import env_name

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_AWS_AUTH_TYPES = ("awssigv4", "awss3")  # S3 takes Signature V4 too


def plan_schemes(document: Document, prefix: str, parameters: Iterable[str]) -> tuple[dict[str, Scheme], str]:
    """The schemes that some operation asks for, and a last one for APIs that need more than they declare.

    `parameters` names the parameters and body fields that take a credential. Each becomes a scheme too.
    """
    used = {name for entry in document.entries for option in entry.operation.security or () for name in option}
    schemes = {}
    for name in sorted(used & document.security_schemes.keys()):
        declared = document.security_schemes[name]
        if scheme := _scheme(declared):
            schemes[name] = replace(scheme, note=brief(declared.description, 160))
    fallback = "Authorization" if "Authorization" not in schemes else "Authorization header"
    schemes[fallback] = Scheme("header", "Authorization")
    for name in sorted({*parameters} - schemes.keys()):
        schemes[name] = Scheme("parameter", name)
    taken = {env_name(prefix, "BASE_URL"), env_name(prefix, "LIVE_URL"), prefix}
    for name, scheme in schemes.items():
        variable = env_name(prefix, name)
        variable = env_name(variable, short_digest(name, 6)) if variable in taken else variable
        taken.add(variable)
        schemes[name] = replace(scheme, env=variable)
    return schemes, fallback


def _scheme(declared: SecurityScheme) -> Scheme | None:
    kind, word = declared.security_scheme_in, (declared.scheme or "bearer").lower()
    extra = declared.model_extra or {}
    if (extra.get("aws_auth_type") or "").lower() in _AWS_AUTH_TYPES:
        return Scheme("header", "Authorization", aws=True, aws_service=extra.get("aws_service"))
    if declared.type == "apiKey" and declared.name and (kind == "query" or _TOKEN.fullmatch(declared.name)):
        return Scheme("query" if kind == "query" else "cookie" if kind == "cookie" else "header", declared.name)
    if declared.type == "http" and word in ("basic", "digest"):
        return Scheme("basic" if word == "basic" else "digest")
    if declared.type not in ("http", "oauth2", "openIdConnect") or not _TOKEN.fullmatch(word):
        return None
    flow = declared.flows.clientCredentials if declared.flows else None
    token_url, refresh_url = flow.tokenUrl if flow else None, extra.get("refresh_url")
    return Scheme(
        "token",
        word.capitalize(),
        token_url=token_url,
        oauth=declared.type != "http",
        refresh_url=None if refresh_url == token_url else refresh_url,
    )


def plan_auth(
    entry: OperationEntry, schemes: Mapping[str, Scheme], report: Diagnostics
) -> list[dict[str, list[str]]] | None:
    declared = entry.operation.security
    if not declared:
        return declared
    usable = {name for name, scheme in schemes.items() if scheme.kind != "parameter"}
    for name in sorted({name for option in declared for name in option} - usable):
        place = pointer(entry.place.partition("#")[0] + "#", "security", name)
        message = "This security scheme is not defined, or is of a kind that cannot be sent."
        report.warn("unusable-security", place, message, "Give a whole Authorization header as the credential instead.")
    return [{name: scopes for name, scopes in option.items() if name in usable} for option in declared]


def plan_server(entry: OperationEntry) -> Server | None:
    (server,) = entry.operation.servers or []
    used = {name: found for name, found in (server.variables or {}).items() if f"{{{name}}}" in server.url}
    defaults = {name: found.default for name, found in used.items()}
    choices = {name: list(dict.fromkeys([*found.enum, found.default])) for name, found in used.items() if found.enum}
    url = f"https:{server.url}" if server.url.startswith("//") else server.url
    return None if url == "/" else Server(url, defaults, choices)
