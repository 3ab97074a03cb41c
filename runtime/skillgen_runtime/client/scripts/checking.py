"""The check before a script runs, so that a typo never leaves a job half done.

It refuses only what is sure to fail. A type checker would also refuse sound scripts, such as one that starts a variable
as None. So arguments go to each skill's own schema, and the sandbox is asked which syntax, modules and names it has.
"""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from pydantic_monty import MontyRuntimeError, MontySession, MontySyntaxError

from skillgen_runtime.client.scripts import callbacks, methods, scopes, syntax
from skillgen_runtime.client.scripts.idioms import respell
from skillgen_runtime.client.scripts.literals import argument_problems
from skillgen_runtime.client.scripts.names import ScriptNames
from skillgen_runtime.client.tools.signatures import Signatures
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.language import nearest
from skillgen_runtime.language.identifiers import ALL_ITEMS
from skillgen_runtime.language.text import clip

Checkout = Callable[[], AbstractContextManager[MontySession]]

_MAX_PROBLEMS, _MAX_SENTENCE = 6, 500
_MODULES = "base64, collections, csv, datetime, decimal, functools, hashlib, itertools, json, math, re, statistics"
_JSON_ATTRIBUTES = {name for kind in (dict, list, str, int, float) for name in dir(kind)}
_passed_probes: set[str] = set()  # bounded, since the sandbox has only so many names


def check_script(code: str, names: ScriptNames, checkout: Checkout, *, read_only: bool = False) -> str:
    """Returns the respelled script, or raises a Refusal that says how to mend it. `checkout` opens a sandbox."""
    with checkout() as session:
        _check_syntax(code, session)
        respelled = respell(code)
        if tree := syntax.parse(respelled):
            _ScriptChecker(tree, names, session, read_only).check()
    return respelled


def _check_syntax(code: str, session: MontySession) -> None:
    """The sandbox compiles a whole script before it runs the first line, which here ends it."""
    code = code.replace("from __future__ import", "from typing import")  # which may stand below the first line
    try:
        session.feed_run(f"1 / 0\n{code}")
    except (MontySyntaxError, MontyRuntimeError) as error:
        if not isinstance(error.exception(), ZeroDivisionError):
            frames = error.traceback()
            where = f"Line {max(frames[-1].line - 1, 1)}: " if frames else ""
            cause = error.display("type-msg").replace("NotImplementedError: The monty syntax parser", "The sandbox")
            raise Refusal("INVALID_SCRIPT", where + clip(cause.replace(" yet ", " "), _MAX_SENTENCE)) from None


class _ScriptChecker:
    def __init__(self, tree: ast.Module, names: ScriptNames, session: MontySession, read_only: bool) -> None:
        self._names, self._session, self._read_only = names, session, read_only
        self._scopes = dict(scopes.walk(tree))
        self._nodes = sorted(self._scopes, key=lambda node: getattr(node, "lineno", 0))
        self._bindings = Counter(map(scopes.bound_by, self._nodes))
        self._optional = {inner for node in self._nodes if _expects_absence(node) for inner in ast.walk(node)}
        # Each module, by a name that stands for nothing else.
        self._modules = {name: name for name in syntax.IMPORTED if not self._bindings[name]}
        self._replies: set[str] = set()  # names that stand for a reply, or a row of one, and nothing else
        self._to_show: dict[str, None] = {}  # skills whose signatures would help
        self._methods = methods.built_in_calls(self._nodes) - self._optional
        self._functions = {name: one for name, one in callbacks.definitions(self._nodes) if self._bindings[name] == 1}

    def check(self) -> None:
        for node in self._nodes:
            self._note_binding(node)
        problems: dict[str, int] = {}
        for node in self._nodes:
            for problem in self._problems(node):
                problems.setdefault(clip(problem, _MAX_SENTENCE), getattr(node, "lineno", 1))
            if len(problems) >= _MAX_PROBLEMS:
                break
        if problems:
            lines = [f"Line {line}: {problem}" for problem, line in problems.items()][:_MAX_PROBLEMS]
            signatures = Signatures(self._names.registry, self._names)
            raise Refusal("INVALID_SCRIPT", "\n".join([*lines, *map(signatures.call, self._to_show)]))

    def _note_binding(self, node: ast.AST) -> None:
        match node:
            case ast.Import(names=aliases) if node not in self._optional:
                for alias in aliases:
                    name = alias.asname or alias.name
                    if self._bindings[name] == 1 and self._has_module(alias.name):
                        self._modules[name] = alias.name
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=source)
                | ast.For(target=ast.Name(id=name), iter=source)
                | ast.comprehension(target=ast.Name(id=name), iter=source)
            ) if self._bindings[name] == 1 and self._gives_reply(source):
                self._replies.add(name)

    def _problems(self, node: ast.AST) -> Iterator[str]:
        match node:
            case ast.Name(ctx=ast.Load()) if node.id not in self._scopes[node]:
                yield from self._name_problems(node)
            case ast.Call(func=function) if skill := self._skill(function):
                yield from self._call_problems(skill, node.args, node.keywords)
            case ast.Call(args=[first, *others]) if self._is_all_items(node.func):
                yield from self._all_items_problems(first, others, node.keywords)
            case ast.Call(func=ast.Name(id="next" | "any" | "all" as name), args=[ast.GeneratorExp() as rows, *_]):
                if any(self._writes(self._skill(inner)) for inner in ast.walk(rows)):
                    yield f"The sandbox runs a generator to its end, so {name} would not stop its writes. Use a loop."
            case ast.Call() if self._hands_over_a_skill(node):
                yield f"A skill cannot be called inside {callbacks.called_name(node)}. Call it in a loop beforehand."
            case ast.ClassDef(bases=[ast.Name(id=base), *_]) if base.endswith(("Exception", "Error")):
                yield "The sandbox has no exception classes of your own. Raise ValueError."
            case ast.Await(value=value) if self._gives_reply(value) and isinstance(value, ast.Call):
                yield "Skills are plain functions. Leave out await."
            case ast.Import() | ast.ImportFrom() if node not in self._optional:
                yield from self._import_problems(node)
            case ast.Attribute(value=ast.Name(id=name), attr=member, ctx=ast.Load()) if name in self._modules:
                module = self._modules[name]
                if node not in self._optional and not self._has_member(module, member):
                    yield f"The sandbox's {module} has no {member}."
            case ast.Attribute(value=value, attr=member) if member not in _JSON_ATTRIBUTES and self._gives_reply(value):
                yield f'A reply is made of plain dicts and lists. Write ["{member}"], not .{member}.'
            case ast.Attribute(attr=method) if node in self._methods and not self._has(methods.probe(method)):
                yield f"The sandbox has no method {method[:80]}.{nearest(method, _JSON_ATTRIBUTES - {method})}"

    def _name_problems(self, node: ast.Name) -> Iterator[str]:
        name = node.id
        if skill := self._skill(node):
            if self._read_only and self._writes(skill):
                hint = f"Line {node.lineno}: {name} changes data, and this script may only read. Nothing was sent."
                raise Refusal("FORBIDDEN", hint)
        elif name == "open":
            yield "A script has no files. It reaches only skills."
        elif name not in (ALL_ITEMS, *syntax.IMPORTED) and node not in self._optional and not self._has(name):
            if self._has_module(name):
                yield f"Add `import {name}`."
            else:
                known = (*self._names.skills, *self._scopes[node], ALL_ITEMS)
                yield f"There is no skill or name {name[:80]!r}.{nearest(name, known)}"

    def _call_problems(self, skill: str, positional: list[ast.expr], keywords: list[ast.keyword]) -> Iterator[str]:
        if any(not isinstance(one, ast.Starred) for one in positional):
            problems = ["give every argument by its name."]
        else:
            problems = list(argument_problems(self._names, skill, keywords))
        for problem in problems:
            self._to_show[skill] = None
            yield f"In {self._names.function(skill)}, {problem}"

    def _all_items_problems(
        self, first: ast.expr, others: list[ast.expr], keywords: list[ast.keyword]
    ) -> Iterator[str]:
        skill = self._skill(first)
        if isinstance(first, ast.Call) and self._skill(first.func):
            yield f"Give all_items the skill and then its arguments: all_items({ast.unparse(first.func)}, name=value)."
        elif isinstance(first, ast.Constant) and isinstance(first.value, str):
            skill = self._names.skills.get(first.value)
            if not skill and first.value not in self._names.skills.values():
                yield f"There is no skill {first.value[:80]!r}.{nearest(first.value, self._names.skills)}"
        if skill and self._writes(skill):
            yield f"all_items takes a skill that reads a list, and {self._names.function(skill)} changes data."
        elif skill:
            yield from self._call_problems(skill, others, keywords)

    def _import_problems(self, node: ast.Import | ast.ImportFrom) -> Iterator[str]:
        for alias in node.names:
            module = alias.name if isinstance(node, ast.Import) else "." * node.level + (node.module or "")
            if module == "__future__":
                continue
            if not self._has_module(module):
                yield f"The sandbox has no module {module}. Skills need no import. Its modules include {_MODULES}."
            elif isinstance(node, ast.ImportFrom) and alias.name != "*" and not self._has_member(module, alias.name):
                yield f"The sandbox's {module} has no {alias.name}."

    def _skill(self, node: ast.AST) -> str | None:
        """The skill that a name stands for, unless the script has its own use for the name."""
        if isinstance(node, ast.Name) and node.id not in self._scopes.get(node, ()):
            return self._names.skills.get(node.id)
        return None

    def _hands_over_a_skill(self, call: ast.Call) -> bool:
        def is_skill(node: ast.expr) -> bool:
            return bool(self._skill(node)) or self._is_all_items(node)

        if callbacks.called_name(call) in self._functions:  # the script's own map or sort
            return False
        return any(callbacks.reaches(one, self._functions, is_skill) for one in callbacks.handed_over(call))

    def _writes(self, skill: str | None) -> bool:
        return skill is not None and self._names.registry.spec(skill).effect != "read"

    def _is_all_items(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id == ALL_ITEMS and ALL_ITEMS not in self._scopes[node]

    def _gives_reply(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Call):
            return bool(self._skill(node.func)) or self._is_all_items(node.func)
        return isinstance(node, ast.Name) and node.id in self._replies

    def _has_module(self, module: str) -> bool:
        return self._has(f"import {module} as _module")

    def _has_member(self, module: str, member: str) -> bool:
        return self._has(f"import {module} as _module\n_module.{member}")

    def _has(self, probe: str) -> bool:
        """Whether the sandbox has what a probe names. A probe holds names from the script, but none of its code."""
        if probe not in _passed_probes:
            try:
                self._session.feed_run(f"{probe}\nNone")
            except (MontySyntaxError, MontyRuntimeError) as error:
                return not isinstance(error.exception(), NameError | ImportError | AttributeError | SyntaxError)
            _passed_probes.add(probe)
        return True


def _expects_absence(node: ast.AST) -> bool:
    """Whether this is a `try` that allows for a missing module or name."""
    if not isinstance(node, ast.Try):
        return False
    kinds = [inner for handler in node.handlers if handler.type for inner in ast.walk(handler.type)]
    caught = {kind.id for kind in kinds if isinstance(kind, ast.Name)}
    only_imports = all(isinstance(one, ast.Import | ast.ImportFrom) for one in node.body)
    return only_imports or bool(caught & {"ImportError", "ModuleNotFoundError", "NameError"})
