"""Respells everyday idioms that the sandbox lacks, which would otherwise fail halfway through a job.

It has no methods as values, as in `max(counts, key=counts.get)`. And its generators are lists, which `next` refuses.
Its `datetime` lacks a few names, for which others serve, since its clock is in UTC.
"""

import ast
from collections.abc import Iterator
from itertools import accumulate

from skillgen_runtime.client.scripts import syntax
from skillgen_runtime.client.scripts.callbacks import TAKE_A_KEY, called_name

_DATETIME_NAMES = {
    "datetime.datetime.utcnow": "now",
    "datetime.datetime.today": "now",
    "datetime.datetime.utcfromtimestamp": "fromtimestamp",
    "datetime.UTC": "timezone.utc",
}
_TYPES = ("str", "bytes", "list", "dict", "set")


def respell(code: str) -> str:
    """The script as the sandbox should run it. Every line keeps its number."""
    tree = syntax.parse(code)
    if not tree:
        return code
    source = code.encode()
    line_starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]

    def place(node: ast.expr) -> tuple[int, int] | None:
        start = line_starts[node.lineno - 1] + node.col_offset
        end = line_starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        return (start, end) if _spells(source[start:end], node) else None

    edits = []
    for call in ast.walk(tree):
        for node, skipped, before, after in _wrappings(call) if isinstance(call, ast.Call) else ():
            if found := place(node):
                start, end = found
                edits += [(start, start + skipped, before), (end, end, after)]
    for attribute, name in _renamings(tree):
        if found := place(attribute):
            edits.append((found[1] - len(attribute.attr), found[1], name))
    for start, end, text in sorted(edits, reverse=True):
        source = source[:start] + text.encode() + source[end:]
    return source.decode()


def _renamings(tree: ast.Module) -> Iterator[tuple[ast.Attribute, str]]:
    """Each attribute of `datetime` that the sandbox lacks, and the one to use."""
    nodes = list(ast.walk(tree))
    imported = {name: name for name in syntax.IMPORTED}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {alias.asname or alias.name: prefix + alias.name for alias in node.names}

    def full_name(node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{full_name(node.value)}.{node.attr}"
        return imported.get(node.id, "") if isinstance(node, ast.Name) else ""

    for node in nodes:
        if isinstance(node, ast.Attribute) and (name := _DATETIME_NAMES.get(full_name(node))):
            yield node, name


def _wrappings(call: ast.Call) -> Iterator[tuple[ast.expr, int, str, str]]:
    """Each argument to respell, how many of its first bytes go, and the text that comes before and after it."""
    name = called_name(call)
    first = call.args[:1] if isinstance(call.func, ast.Name) else []
    if name == "next":
        yield from ((one, 0, "(iter(", "))") for one in first if isinstance(one, ast.GeneratorExp | ast.Call))
    keys = [keyword.value for keyword in call.keywords if keyword.arg == "key" and name in TAKE_A_KEY]
    for method in first if name in ("map", "filter") else keys:
        # A lambda works out the method's owner anew each time, so that must call nothing.
        if not isinstance(method, ast.Attribute) or any(isinstance(one, ast.Call) for one in ast.walk(method)):
            continue
        if isinstance(method.value, ast.Name) and method.value.id in _TYPES:
            yield method, len(method.value.id), "(lambda _self, *_rest: _self", "(*_rest))"
        else:
            yield method, 0, "(lambda *_rest: ", "(*_rest))"


def _spells(text: bytes, node: ast.expr) -> bool:
    """Whether a node stands where it says. Before Python 3.12, one within an f-string may not."""
    tree = syntax.parse(f"({text.decode(errors='replace')})")
    return tree is not None and ast.unparse(tree) == ast.unparse(node)
