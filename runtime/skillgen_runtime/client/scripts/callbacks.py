"""Finds the functions that a script hands to a built-in, inside which the sandbox cannot wait for a skill."""

import ast
from collections.abc import Callable, Iterable, Iterator

TAKE_A_KEY = ("sorted", "sort", "min", "max", "groupby")
_TAKE_A_FUNCTION = ("map", "filter", "filterfalse", "takewhile", "dropwhile", "starmap", "defaultdict")


def called_name(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


def handed_over(call: ast.Call) -> list[ast.expr]:
    name = called_name(call)
    if name in _TAKE_A_FUNCTION:
        return call.args[:1]
    return [keyword.value for keyword in call.keywords if keyword.arg == "key" and name in TAKE_A_KEY]


def definitions(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, ast.AST]]:
    """The script's own functions, by name."""
    for node in nodes:
        match node:
            case ast.FunctionDef(name=name, decorator_list=[]):  # a cache may answer in place of the skill
                yield name, node
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda() as function):
                yield name, function


def reaches(function: ast.AST, own: dict[str, ast.AST], is_skill: Callable[[ast.expr], bool]) -> bool:
    """Whether a function is a skill or calls one, itself or through the script's `own` functions."""
    pending, seen = [function], set[ast.AST]()
    while pending:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        if isinstance(node, ast.Name):
            if is_skill(node):
                return True
            pending += [own[node.id]] if node.id in own else []
        elif isinstance(node, ast.Lambda | ast.FunctionDef):
            pending += [inner.func for inner in ast.walk(node) if isinstance(inner, ast.Call)]
    return False
