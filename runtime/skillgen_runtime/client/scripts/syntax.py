"""A script's syntax tree. The sandbox reads Python 3.14, whose f-strings may hold what an older host cannot parse."""

import ast
import re
import warnings

IMPORTED = ("base64", "collections", "datetime", "itertools", "json", "math", "re")
"""The modules that every script has. A forgotten import would cost a model a call."""
_FILE = "<script>"
_QUOTE = r"""(?P<prefix>\b[A-Za-z]{1,2})?(?P<quote>'''|\"\"\"|'|")"""
_COMMENT_OR_STRING = re.compile(rf"#.*|{_QUOTE}")
_STRING = re.compile(_QUOTE)


def parse(code: str) -> ast.Module | None:
    """The tree of a script that the sandbox accepts, or None if this Python cannot read it."""
    warnings.filterwarnings("ignore", module=_FILE)  # such as for "\d", which is no concern of the host's
    return _tree(code) or _tree(_without_newer_fstrings(code))


def _tree(code: str) -> ast.Module | None:
    try:
        return ast.parse(code, _FILE)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _without_newer_fstrings(code: str) -> str:
    """Blanks each string that does not parse, and keeps every other byte in its place."""
    parts, at = [], 0
    while found := _COMMENT_OR_STRING.search(code, at):
        end = _string_end(code, found) if found["quote"] else found.end()
        text = code[found.start() : end]
        if found["quote"] and not _tree(text):
            inside = code[found.end() : end - len(found["quote"])].encode(errors="replace")
            text = found[0] + re.sub(rb"[^\r\n]", b" ", inside).decode() + found["quote"]
        parts += [code[at : found.start()], text]
        at = end
    return "".join(parts) + code[at:]


def _string_end(code: str, opening: re.Match[str]) -> int:
    is_formatted = "f" in (opening["prefix"] or "").lower()
    at, braces = opening.end(), 0
    while at < len(code):
        if braces and (inner := _STRING.match(code, at)):
            at = _string_end(code, inner)
        elif not braces and code.startswith(opening["quote"], at):
            return at + len(opening["quote"])
        elif not braces and code[at : at + 2] in ("{{", "\\\\", "\\'", '\\"'):
            at += 2
        else:
            if is_formatted:
                braces = max(braces + (code[at] == "{") - (code[at] == "}"), 0)
            at += 1
    return at
