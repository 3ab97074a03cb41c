"""What APIs call their plumbing: parameters that serve the protocol, and say nothing of what a user wants."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from skillgen_runtime.language.words import split

Kind = Literal["version", "selector", "callback", "layout", "protocol", "paging"]

# Names are matched as their words run together, without the X of a header.
_ANYWHERE: dict[Kind, str] = {
    "version": r"\w*version|v|ver|jsonrpc",
    "selector": (
        r"action|operation|op|method|cmd|command|function|service|request|comp|restype"
        r"|(response|output)?format|output|alt|fmt"
    ),
    "callback": r"callback|jsonp(callback)?|(no)?jsoncallback",
    "layout": r"(opt|p)?pretty(print|json)?|indent",
    "protocol": (
        r"(anti)?[cx]srf(middleware)?(token|protection)?|authenticitytoken|requestverificationtoken"
        r"|(amz|goog)(algorithm|credential|date|expires|signature|signedheaders|contentsha256|securitytoken)"
        r"|oauth(signature(method)?|nonce|timestamp)|signature(method|version)?|(api)?sig|hmac"
        r"|quotauser|uploadprotocol|xgafv|traceparent|tracestate|suppressresponsecodes?"
    ),
}
_IN_HEADERS: dict[Kind, str] = {
    "selector": r"amztarget|soapaction",
    "protocol": (
        r"\w*(request|correlation|trace|span|interaction)id|\w*trace(span|context)|b3\w*|baggage|\w*[cx]srf\w*"
        r"|\w*signature|nonce|(ms|ocp)?date|contentmd5|digest"
        r"|\w*(useragent|acceptencoding|acceptcharset)|connection|requestedwith|httpmethod(override)?"
        r"|fapi(authdate|customer\w+)|psu(accept(language)?|httpmethod|ip(address|port)|deviceid|geolocation)"
    ),
}
# Elsewhere these may well be data. Their descriptions tell.
_IN_QUERIES: dict[Kind, str] = {
    "protocol": r"userip|uploadtype",
    "paging": r"max(results|items|records)|limit|pagesize|(next|page|nextpage|pagination)token|(next)?marker",
}
_IN_PATHS: dict[Kind, str] = {
    "version": r"(api)?version",
    "selector": r"(response|output)?format|ext|\w*extension|(content|media)type|fmt|output",
}
_TOKEN_FIELD = re.compile(r"(?i)(\w+\.)?(IsCancellationRequested|CanBeCanceled|WaitHandle(\..*)?)")


def is_cancellation_token(fields: Iterable[str]) -> bool:
    """Whether these are the fields of .NET's CancellationToken, which the server gives to its own handler."""
    return {name.lower() for name in fields} - {"none", "waithandle"} == {"iscancellationrequested", "canbecanceled"}


def cancellation_parameters(names: Iterable[str]) -> list[str]:
    """The parameters that each stand for a field of that token. Alone, `canBeCanceled` is a filter."""
    found = list(filter(_TOKEN_FIELD.fullmatch, names))
    return found if len(found) > 1 else []


@lru_cache(maxsize=4096)
def plumbing_kind(location: str, name: str) -> Kind | None:
    """The kind of plumbing that a parameter of this name may be. Its schema and description decide whether it is."""
    words = split(name)
    word = "".join(words[1:] if words[:1] == ["x"] else words)
    own = {"header": _IN_HEADERS, "query": _IN_QUERIES}.get(location, {})
    patterns = _IN_PATHS.items() if location == "path" else (*own.items(), *reversed(_ANYWHERE.items()))
    return next((kind for kind, pattern in patterns if re.fullmatch(pattern, word)), None)
