"""Which path parameters hold several segments, so that their slashes are sent as slashes."""

import re

from openapi_pydantic import Parameter

from skillgen_runtime.common.routes import SPANS_SEGMENTS
from skillgen_runtime.schema import Schema

_ESCAPE_OR_CLASS = re.compile(r"\\.|\[(\\.|[^\]\\])*\]")
_INNERMOST_GROUP = re.compile(r"\((\?<?[=!])?([^()]*)\)")
_REQUIRED_SLASH = re.compile(r"/(?![?*]|\{0)")
# An ARN or a URL has slashes of its own, and is still one segment.
_ONE_VALUE = re.compile(r"\barn\b|:\\?/\\?/")
_RESOURCE_NAME = re.compile(r"(?<![\w/.}-])[a-z]\w+s/(\{\w+\}|\*|\[\w+\])")
_SAYS_ENCODED = re.compile(r"(?i)encod|escap|%2F")


def spans_segments(parameter: Parameter, flat: Schema, path: str, version: str) -> bool:
    if parameter.style in ("label", "matrix"):
        return False
    if (parameter.model_extra or {}).get(SPANS_SEGMENTS):
        return True
    if parameter.allowReserved and version < "3.2":  # 3.2 defines it for paths, and has slashes escaped all the same
        return True
    description, before = parameter.description or "", path.partition(f"{{{parameter.name}}}")[0]
    if _SAYS_ENCODED.search(description):
        return False
    options = flat.get("anyOf") or flat.get("oneOf", ())
    patterns = [option.get("pattern", "") if isinstance(option, dict) else "" for option in options]
    if pattern := flat.get("pattern") or (all(patterns) and "|".join(patterns)):
        doubles_slash = re.match(r"\^?\\?/", pattern) and before.endswith("/") and before != "/"
        return _needs_slash(pattern) and not doubles_slash and not _ONE_VALUE.search(pattern)
    # Google's converted documents lose the pattern, and keep /v1/{name} with "Format: projects/{project}".
    return bool(re.search(r"/v\d\w*/$", before) and _RESOURCE_NAME.search(description))


def _needs_slash(pattern: str) -> bool:
    """Whether every match has a slash. Each part is reduced to `/` if it needs one, and else to `x`."""

    def reduced(alternatives: str) -> str:
        return "/" if all(map(_REQUIRED_SLASH.search, alternatives.split("|"))) else "x"

    text = _ESCAPE_OR_CLASS.sub(lambda found: "/" if found[0] in (r"\/", "[/]", r"[\/]") else "x", pattern)
    groups = 1
    while groups:
        text, groups = _INNERMOST_GROUP.subn(lambda found: "x" if found[1] else reduced(found[2]), text)
    return reduced(text) == "/"
