"""Which names a script binds itself, and where."""

import ast
from collections.abc import Iterator

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, *_COMPREHENSIONS)


def bound_by(node: ast.AST) -> str | None:
    """The name that this node binds, if any."""
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
            return name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
    return None


def walk(tree: ast.Module) -> Iterator[tuple[ast.AST, frozenset[str]]]:
    """Each node, with the script's own names that it may see. Annotations are left out, since they never run."""
    declared = {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    pending: list[tuple[ast.AST, frozenset[str]]] = [(tree, _names_in(tree) | declared)]
    while pending:
        node, names = pending.pop()
        yield node, names
        names = names | _names_in(node) if isinstance(node, _SCOPES) else names
        annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
        pending += [(child, names) for child in ast.iter_child_nodes(node) if child not in annotations]


def _names_in(scope: ast.AST) -> frozenset[str]:
    names, pending = [], list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        names.append(bound_by(node))
        if isinstance(node, _COMPREHENSIONS):  # := binds in the scope around them
            names += [inner.target.id for inner in ast.walk(node) if isinstance(inner, ast.NamedExpr)]
        elif not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)
    return frozenset(filter(None, names))
