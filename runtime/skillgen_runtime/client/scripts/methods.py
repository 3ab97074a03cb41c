"""Finds a method that no value in the sandbox has, such as a misspelt one, without knowing any value's type."""

import ast
from collections.abc import Collection

# The values below stand for every type that a script can get from the language and from these modules.
_MODULES = {"base64", "collections", "datetime", "decimal", "itertools", "json", "math", "re", "statistics", "time"}
_PROBE = """
import collections as _c, datetime as _d, decimal as _decimal, itertools as _i, re as _re
_values = ["", [], dict(), set(), frozenset(), (), b"", 1, 1.5, 1j, range(1), dict().keys(), ValueError()]
_values += [_d.datetime(2000, 1, 1), _d.date(2000, 1, 1), _d.time(), _d.timedelta(), _d.timezone.utc]
_values += [_c.Counter(), _c.deque(), _c.defaultdict(list), _decimal.Decimal(1), _decimal.getcontext()]
_values += [_re.compile(""), _re.match("", ""), _i.chain, _decimal.Decimal]
_values += [str, bytes, int, float, dict, _d.datetime, _d.date, _d.time]
for _value in _values:
    try:
        _value.{method}(None, None, None, None, None, None, None, None, None)
    except AttributeError:
        continue
    except Exception:
        pass
    break
else:
    raise AttributeError()
"""


def probe(method: str) -> str:
    """Code that raises AttributeError if no value has the method. The sandbox finds a method only by calling it."""
    return _PROBE.format(method=method)


def built_in_calls(nodes: Collection[ast.AST]) -> set[ast.AST]:
    """The methods that a script calls, and that can only be those of the values above."""
    imports = [alias for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules = {alias.name for alias in imports} | {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    if not modules <= _MODULES or names & {"hasattr", "setattr", "AttributeError"}:
        return set()
    if any(isinstance(node, ast.ClassDef) for node in nodes):
        return set()
    module_names = {alias.asname or alias.name for alias in imports}
    called = [node.func for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)]
    return {
        method
        for method in called
        if not method.attr.startswith("_") and getattr(method.value, "id", None) not in module_names
    }
