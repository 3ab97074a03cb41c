"""Respells two everyday idioms that the sandbox lacks, which would otherwise fail halfway through a job.

It has no methods as values, as in `max(counts, key=counts.get)`. And its generators are lists, which `next` refuses.
"""

import ast
from collections.abc import Iterator
from itertools import accumulate

from skillgen_runtime.client.scripts import syntax

_TAKE_A_KEY = ("sorted", "sort", "min", "max", "groupby")
_TYPES = ("str", "bytes", "list", "dict", "set")


def respell(code: str) -> str:
    """The script as the sandbox should run it. Every line keeps its number."""
    code = code.removeprefix("\ufeff")
    tree = syntax.parse(code)
    if not tree:
        return code
    source = code.encode()
    line_starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]
    edits = []
    for call in ast.walk(tree):
        for node, skipped, before, after in _wrappings(call) if isinstance(call, ast.Call) else ():
            start = line_starts[node.lineno - 1] + node.col_offset
            end = line_starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
            if _spells(source[start:end], node):
                edits += [(start, start + skipped, before), (end, end, after)]
    for start, end, text in sorted(edits, reverse=True):
        source = source[:start] + text.encode() + source[end:]
    return source.decode()


def _wrappings(call: ast.Call) -> Iterator[tuple[ast.expr, int, str, str]]:
    """Each argument to respell, how many of its first bytes go, and the text that comes before and after it."""
    name = call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")
    first = call.args[:1] if isinstance(call.func, ast.Name) else []
    if name == "next":
        yield from ((one, 0, "(iter(", "))") for one in first if isinstance(one, ast.GeneratorExp | ast.Call))
    keys = [keyword.value for keyword in call.keywords if keyword.arg == "key" and name in _TAKE_A_KEY]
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
