"""What a generated module declares, read from its text. None of it runs."""

import ast
import re
from pathlib import Path
from typing import Any

from skillgen_runtime import v1

_PARTS = {
    part.__name__: part for part in (v1.Arg, v1.Body, v1.Failure, v1.Part, v1.Scheme, v1.Security, v1.Server, v1.Xml)
}
_ALIAS = re.compile(r"\n(Output) = (\w+)\n")


def declared(module: Path, name: str) -> dict[str, Any]:
    """The keyword arguments in `NAME = Something(...)`, and what `Output` is. Raises ValueError if it has none."""
    text = module.read_text(encoding="utf-8")
    match ast.parse(text[text.index(f"\n{name} = ") :]).body[0]:
        case ast.Assign(value=ast.Call(keywords=keywords)):
            return {str(keyword.arg): _value(keyword.value) for keyword in keywords} | dict(_ALIAS.findall(text))
    raise ValueError(f"{name} is no declaration")


def _value(node: ast.expr | None) -> Any:
    """A literal or a part of a declaration. Any other call gives its keyword arguments, and any other code None."""
    match node:
        case ast.Constant(value=value):
            return value
        case ast.List(elts=items):
            return list(map(_value, items))
        case ast.Dict(keys=keys, values=values):
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.Call(func=ast.Name(id=function), args=positional, keywords=keywords):
            named = {str(keyword.arg): _value(keyword.value) for keyword in keywords}
            return _PARTS[function](*map(_value, positional), **named) if function in _PARTS else named
    return None
