"""One self-contained document that holds the chosen operations and only what they refer to.

It keeps the dialect that the author wrote, because the generated tests read it apart from the generator. Every
reference in it points at a whole component.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from skillgen.spec.refs import MAX_CHAINED, Node, Resolver
from skillgen.spec.select import METHODS, SourceOperation
from skillgen.spec.values import as_list, as_mapping
from skillgen.support.diagnostics import Diagnostics, InputError
from skillgen_runtime.common.pointers import unescape
from skillgen_runtime.schema.core import LISTS, MAPS, ONE

# For each kind of object, the members that hold other objects: "*" marks a map or a list of them.
_SCHEMA_HOLDER = {"schema": "schemas", "content": "*mediaTypes", "examples": "*examples", "items": "schemas"}
_GRAMMAR: dict[str, dict[str, str]] = {
    "operation": {"parameters": "*parameters", "requestBody": "requestBodies", "responses": "*responses"},
    "parameters": _SCHEMA_HOLDER,
    "headers": _SCHEMA_HOLDER,
    "requestBodies": {"content": "*mediaTypes"},
    "responses": {"schema": "schemas", "content": "*mediaTypes", "headers": "*headers", "links": "*links"},
    "mediaTypes": {"schema": "schemas", "itemSchema": "schemas", "examples": "*examples", "encoding": "*encoding"},
    "encoding": {"headers": "*headers"},
    "schemas": dict.fromkeys((*ONE, "additionalItems"), "schemas") | dict.fromkeys((*LISTS, *MAPS), "*schemas"),
}
_SWAGGER_SECTIONS = {"schemas": "definitions", "parameters": "parameters", "responses": "responses"}
_OPTIONAL_KINDS = ("examples", "headers", "links")  # a skill works without these, so a broken one is only dropped
_LEFT_OUT = {"operation": ("callbacks",), "schemas": ("$defs", "definitions", "$id", "$dynamicRef")}
_HEAD_KEYS = ("swagger", "openapi", "info", "servers", "host", "basePath", "schemes", "consumes", "produces")
_UNINFORMATIVE_STEPS = ("components", "schemas", "definitions", "$defs", "properties", "paths", "content", "schema")
_MAX_MERGED = 1000

Key = tuple[str, Node]


@dataclass(frozen=True)
class _PendingRef:
    """A reference to write once the names are settled."""

    holder: dict[str, Any]
    member: str
    target: Key
    needed: bool


@dataclass
class _Copy:
    value: Any = None
    links: list[_PendingRef] = field(default_factory=list)
    problem: InputError | None = None

    @property
    def needs(self) -> set[Key]:
        return {link.target for link in self.links if link.needed}

    @cached_property
    def parents(self) -> list[Key]:
        """The schemas that this one merges, through `$ref` and `allOf`."""
        parts = [self.value]
        for part in parts:
            parts += as_list(as_mapping(part).get("allOf"))
        holders = set(map(id, parts))
        return [link.target for link in self.links if id(link.holder) in holders]


def bundle(resolver: Resolver, chosen: Sequence[SourceOperation], report: Diagnostics) -> dict[str, Any]:
    return _Bundler(resolver, report).run(chosen)


class _Bundler:
    def __init__(self, resolver: Resolver, report: Diagnostics) -> None:
        self._resolver, self._report = resolver, report
        self._swagger = "swagger" in resolver.root.value
        self._names: dict[Key, str] = {}
        self._taken: defaultdict[str, set[str]] = defaultdict(set)
        self._pending: list[Key] = []
        self._components: dict[Key, _Copy] = {}
        self._links: list[_PendingRef] = []

    def run(self, chosen: Sequence[SourceOperation]) -> dict[str, Any]:
        copies = [(operation, self._try_copy(operation)) for operation in chosen]
        while self._pending:
            key = self._pending.pop()
            self._components[key] = self._try_copy(key)
        self._limit_merges()
        self._propagate_problems()

        document = self._head()
        needed: set[Key] = set()
        links: list[_PendingRef] = []
        for operation, copy in copies:
            causes = (self._components[link.target].problem for link in copy.links if link.needed)
            if problem := copy.problem or next(filter(None, causes), None):
                self._report.skip(operation.key, problem)
                continue
            needed |= copy.needs
            links += copy.links
            shared, own = copy.value
            item = document["paths"].setdefault(operation.path, shared)
            if operation.method.lower() in METHODS:
                item[operation.method.lower()] = own
            else:
                item.setdefault("additionalOperations", {})[operation.method] = own
        pending = list(needed)
        while pending:
            more = self._components[pending.pop()].needs - needed
            needed |= more
            pending += more
        self._write_links([*links, *(link for key in needed for link in self._components[key].links)])
        for key in sorted(needed, key=lambda key: (key[0], self._names[key])):
            home = document if self._swagger else document.setdefault("components", {})
            home.setdefault(self._section_of(key[0]).rpartition("/")[2], {})[self._names[key]] = self._components[
                key
            ].value
        return document

    def _head(self) -> dict[str, Any]:
        root = self._resolver.root
        document = {key: self._inline(root / key) for key in (*_HEAD_KEYS, "security", "tags") if key in root.value}
        document["paths"] = {}
        if schemes := self._section("securityDefinitions" if self._swagger else "components/securitySchemes"):
            found = {name: self._inline(schemes / name) for name in schemes.value}
            document |= {"securityDefinitions": found} if self._swagger else {"components": {"securitySchemes": found}}
        return document

    def _section(self, path: str) -> Node | None:
        node = self._resolver.root
        for step in path.split("/"):
            if not isinstance(node.value.get(step), dict):
                return None
            node = self._resolver.follow(node / step)
        return node if isinstance(node.value, dict) else None

    def _inline(self, node: Node) -> Any:
        with suppress(InputError):
            return self._resolver.follow(node).value
        return node.value

    def _try_copy(self, work: SourceOperation | Key) -> _Copy:
        self._links = []
        try:
            if not isinstance(work, SourceOperation):
                self._resolver.follow(work[1])
                return _Copy(self._copy(work[1], work[0]), self._links)
            shared: dict[str, Any] = {
                key: work.item[key].value for key in ("summary", "description", "servers") if key in work.item
            }
            if "parameters" in work.item:
                shared["parameters"] = self._member(work.item["parameters"], "*parameters")
            return _Copy((shared, self._copy(work.node, "operation")), self._links)
        except InputError as problem:
            return _Copy(problem=problem)

    def _limit_merges(self) -> None:
        """Refuses a schema with too many ancestors, which later stages merge once for each path to them."""
        for key, copy in self._components.items():
            paths = [(key,)] if copy.parents else list[tuple[Key, ...]]()
            for path in paths:
                paths += [(*path, parent) for parent in self._components[path[-1]].parents if parent not in path]
                if len(paths) - 1 > _MAX_MERGED or len(paths[-1]) - 1 > MAX_CHAINED:
                    message = f"Its allOf merges past the limit of {_MAX_MERGED:,} schemas, or {MAX_CHAINED} levels."
                    copy.problem = InputError("too-deep", self._resolver.place(key[1]), message, "Flatten it.")
                    break

    def _propagate_problems(self) -> None:
        users = defaultdict(list)
        for key, copy in self._components.items():
            for needed in copy.needs:
                users[needed].append(key)
        broken = [key for key, copy in self._components.items() if copy.problem]
        for key in broken:
            for user in users[key]:
                if not self._components[user].problem:
                    self._components[user].problem = self._components[key].problem
                    broken.append(user)

    def _copy(self, node: Node, kind: str) -> Any:
        if kind in _OPTIONAL_KINDS or not self._section_of(kind):
            node = self._resolver.follow(node)
        if not isinstance(node.value, dict):
            return self._member(node, f"*{kind}") if isinstance(node.value, list) else node.value
        grammar, copy = _GRAMMAR.get(kind, {}), {}
        for key, value in node.value.items():
            if key in grammar:
                copy[key] = self._member(node / key, grammar[key])
            elif key == "description" and isinstance(value, dict):
                copy[key] = self._inline(node / key)
            elif key not in _LEFT_OUT.get(kind, ()):
                copy[key] = value
        if node.reference is not None:
            self._refer(copy, (kind, self._resolver.target(node)))
        if kind == "schemas" and isinstance(copy.get("discriminator"), dict):
            copy["discriminator"] = self._discriminator(node / "discriminator")
        return copy

    def _member(self, node: Node, kind: str) -> Any:
        if not kind.startswith("*"):
            return self._copy(node, kind)
        node, kind = self._resolver.follow(node), kind[1:]
        if isinstance(node.value, list):
            return [self._copy(node / index, kind) for index in range(len(node.value))]
        if not isinstance(node.value, dict):
            return node.value
        members = {}
        for name in node.value:
            linked = len(self._links)
            try:
                extension = kind == "responses" and name.startswith("x-")
                members[name] = node.value[name] if extension else self._copy(node / name, kind)
            except InputError as problem:
                if kind not in _OPTIONAL_KINDS:
                    raise
                del self._links[linked:]
                cause = problem.diagnostic
                self._report.warn(cause.code, cause.place, f"{cause.message} It is left out.", cause.remedy)
        return members

    def _discriminator(self, node: Node) -> Any:
        """A mapping's targets are references too, though the schemas that they name need not be bundled."""
        if not isinstance(node.value.get("mapping"), dict):
            return node.value
        mapping: dict[str, Any] = {}
        for tag, target in node.value["mapping"].items():
            mapping[tag] = target
            forms = [f"#/{self._section_of('schemas')}/{target}"] if re.fullmatch(r"[\w.-]+", str(target)) else []
            for reference in (*forms, str(target)):
                with suppress(InputError):
                    found = self._resolver.target(Node(node.uri, node.path, {"$ref": reference}))
                    self._links.append(_PendingRef(mapping, tag, ("schemas", found), needed=False))
                    break
        return node.value | {"mapping": mapping}

    def _section_of(self, kind: str) -> str:
        if self._swagger:
            return _SWAGGER_SECTIONS.get(kind, "")
        return "" if kind in ("operation", "encoding") else f"components/{kind}"

    def _refer(self, holder: dict[str, Any], target: Key) -> None:
        if target not in self._components:
            self._components[target] = _Copy()
            self._pending.append(target)
        self._links.append(_PendingRef(holder, "$ref", target, needed=True))

    def _write_links(self, links: list[_PendingRef]) -> None:
        """Which of two namesakes gets the short name follows from their places, not from which was met first."""
        targets = {link.target for link in links}
        for kind in {kind for kind, _ in targets}:
            self._reserve(kind)
        home = posixpath.dirname(urlsplit(self._resolver.root.uri).path) or "/"

        def precedence(key: Key) -> tuple[Any, ...]:
            steps, address = self._steps(key[1]), urlsplit(key[1].uri)
            file = posixpath.relpath(address.path or "/", home)
            return len(steps), steps, file.count("/"), file, address.netloc, address.query, key[1].path

        for kind, target in sorted(targets - self._names.keys(), key=precedence):
            self._name(kind, target)
        for link in links:
            link.holder[link.member] = f"#/{self._section_of(link.target[0])}/{self._names[link.target]}"

    def _steps(self, target: Node) -> list[str]:
        """The steps to a place that are fit for a name. A parameter goes by its name, since its index may change."""
        steps = target.path.split("/")[1:]
        node = Node(target.uri, "", self._resolver.files.get(target.uri))
        for index, step in enumerate(list(steps)):
            in_list = isinstance(node.value, list)
            node /= int(step) if in_list else unescape(step)
            if in_list and steps[index - 1] == "parameters" and isinstance(node.value, dict):
                steps[index] = str(node.value.get("name", step))
        if target.uri != self._resolver.root.uri:
            steps.insert(0, PurePosixPath(unquote(urlsplit(target.uri).path)).stem)
        return [re.sub(r"~[01]|[^\w.-]", "_", step) for step in steps if step not in _UNINFORMATIVE_STEPS] or ["item"]

    def _name(self, kind: str, target: Node) -> None:
        """A component keeps its name. Anything else is named after its place, with as much of it as sets it apart."""
        steps = self._steps(target)
        choices = ["_".join(steps[start:]) for start in reversed(range(len(steps)))]
        choices = [choice for choice in choices if not choice.isdigit()] or ["item"]
        numbered = (f"{choices[-1]}_{number}" for number in count(2))
        self._claim(kind, target, next(c for c in chain(choices, numbered) if c not in self._taken[kind]))

    def _reserve(self, kind: str) -> None:
        if section := self._section(self._section_of(kind)):
            for name in filter(re.compile(r"[^/~%#]+").fullmatch, section.value):
                self._claim(kind, section / name, name)

    def _claim(self, kind: str, target: Node, name: str) -> None:
        self._names[kind, target] = name
        self._taken[kind].add(name)
