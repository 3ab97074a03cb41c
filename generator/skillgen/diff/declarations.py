"""Reads the declarations in a generated module without running it."""

import ast
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from skillgen_runtime.contract import Arg, Body, CallPolicy, Failure, Part, Scheme, Security, Server, Xml

_CLASSES = {cls.__name__: cls for cls in (Arg, Body, CallPolicy, Failure, Part, Scheme, Security, Server, Xml)}
_OUTPUT_ALIAS = re.compile(r"\n(Output) = (\w+)\n")


def declared(module: Path, name: str) -> dict[str, Any]:
    """The keyword arguments in `NAME = Something(...)`, and what `Output` is. Raises ValueError if it has none."""
    text = module.read_text(encoding="utf-8")
    match ast.parse(text[text.index(f"\n{name} = ") :]).body[0]:
        case ast.Assign(value=ast.Call(keywords=keywords)):
            return {str(one.arg): _value(one.value, module) for one in keywords} | dict(_OUTPUT_ALIAS.findall(text))
    raise ValueError(f"{name} is no declaration")


def _value(node: ast.expr | None, module: Path) -> Any:
    """A literal or a part of a declaration. Any other call gives its keyword arguments, and any other code None."""

    def values(nodes: Iterable[ast.expr | None]) -> list[Any]:
        return [_value(inner, module) for inner in nodes]

    match node:
        case ast.Constant(value=value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items):
            return values(items)
        case ast.Dict(keys=keys, values=items):
            return dict(zip(values(keys), values(items), strict=True))
        case ast.Call(func=ast.Name(id="read_beside")):
            return json.loads(module.with_suffix(".reply.json").read_bytes())
        case ast.Call(func=ast.Attribute(value=ast.Name(id="API")), keywords=keywords):
            return {str(keyword.arg): _value(keyword.value, module) for keyword in keywords}
        case ast.Call(func=ast.Name(id=function), args=positional, keywords=keywords):
            named = {str(keyword.arg): _value(keyword.value, module) for keyword in keywords}
            return _CLASSES[function](*values(positional), **named) if function in _CLASSES else named
    return None
