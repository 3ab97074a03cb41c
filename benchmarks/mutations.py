"""Plant seeded faults in generated skill modules, one at a time, and count those that the package's own tests catch.

Each fault is tried in a forked process, against the tests of the skills that it touches and the package-wide ones.
"""

import argparse
import ast
import gc
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from skillgen_runtime import LoadError, load

TARGET = 0.98
METHODS = ("get", "post", "put", "patch", "delete")
PLACES = ("InPath", "InQuery", "InHeader", "InCookie", "InBody")
OTHER_TYPE = {"str": "int", "int": "str", "bool": "str", "float": "str", "JsonNumber": "str"}
LOWER_EFFECT = {"destructive": "write", "write": "read"}
# Only the last compares a module with the catalog and the manifest. The others know the document alone.
SHARED_TESTS = (
    "test_request_on_the_wire",
    "test_accepted_and_refused_arguments",
    "test_schema_and_input_agree",
    "test_declared_errors",
    "test_any_reply_gives_an_envelope",
    "test_examples",
)
PACKAGE_TESTS = ("test_every_operation_has_its_skill", "test_routing_is_no_worse_than_its_baseline")
OUTCOMES = ("missed", "document", "catalog", "does not load", "crashed")


@dataclass(frozen=True)
class Module:
    """A skill's module. `spec` has the arguments of its SkillSpec, and `fields` those of its Input."""

    file: Path
    source: bytes
    spec: dict[str | None, Any]
    fields: list[ast.AnnAssign]

    @classmethod
    def read(cls, file: Path) -> "Module":
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
        (spec,) = (node for node in nodes if is_call(node, ["SkillSpec"]) and isinstance(node, ast.Call))
        inputs = (node for node in nodes if isinstance(node, ast.ClassDef) and node.name == "Input")
        fields = [node for found in inputs for node in found.body if isinstance(node, ast.AnnAssign)]
        return cls(file, file.read_bytes(), {one.arg: one.value for one in spec.keywords}, fields)


class Edit(NamedTuple):
    """New source for one node. The rest of the module, with its comments, stays as it is."""

    module: Module
    node: Any
    text: str

    def apply(self) -> None:
        lines = self.module.source.splitlines(keepends=True)
        start = sum(map(len, lines[: self.node.lineno - 1])) + self.node.col_offset
        end = sum(map(len, lines[: self.node.end_lineno - 1])) + self.node.end_col_offset
        source = self.module.source[:start] + self.text.encode() + self.module.source[end:]
        imports = f"from typing import Annotated\nfrom skillgen_runtime.v1 import OMITTED, {', '.join(PLACES)}\n"
        self.module.file.write_bytes(
            source.replace(b"from skillgen_runtime", imports.encode() + b"from skillgen_runtime", 1)
        )

    def __str__(self) -> str:
        return f"{self.module.file.stem}: {ast.unparse(self.node)[:100]} -> {self.text[:100]}"


Mutations = Iterator[list[Edit]]


def is_call(node: ast.AST, names: Sequence[str]) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func) in names


def place_of(field: ast.AnnAssign) -> Any:
    """The field's marker, or None for a field of the body that has none."""
    markers = (*PLACES, "WholeBody", "InQueryString")
    return next((node for node in ast.walk(field.annotation) if is_call(node, markers)), None)


def with_place(module: Module, field: ast.AnnAssign, marker: str) -> list[Edit]:
    if found := place_of(field):
        return [Edit(module, found, marker)]
    return [Edit(module, field.annotation, f"Annotated[{ast.unparse(field.annotation)}, {marker}]")]


def wrong_path(module: Module, _: Module) -> Mutations:
    node = module.spec["handler"].args[0]
    steps = node.value.split("/")
    for index, step in enumerate(steps):
        if step and "{" not in step and "#" not in step:
            for replacement in ([f"{step}s"], []):
                yield [Edit(module, node, repr("/".join([*steps[:index], *replacement, *steps[index + 1 :]]) or "/"))]


def wrong_method(module: Module, _: Module) -> Mutations:
    node = module.spec["handler"].func
    yield from ([Edit(module, node, f"API.{method}")] for method in METHODS if node.attr in {*METHODS} - {method})


def wrong_place(module: Module, _: Module) -> Mutations:
    for field in module.fields:
        marker = place_of(field)
        own = ast.unparse(marker.func) if marker else "InBody"
        wire_name = ", ".join(map(ast.unparse, marker.args)) if marker else ""
        yield from (with_place(module, field, f"{place}({wire_name})") for place in PLACES[1:] if place != own)


def wrong_wire_name(module: Module, _: Module) -> Mutations:
    for field in module.fields:
        marker = place_of(field) or ast.Call(ast.Name("InBody"), [], [])
        if is_call(marker, PLACES):
            name = ast.literal_eval(marker.args[0]) if marker.args else ast.unparse(field.target)
            yield with_place(
                module, field, ast.unparse(ast.Call(marker.func, [ast.Constant(f"{name}s")], marker.keywords))
            )


def wrong_required(module: Module, _: Module) -> Mutations:
    for field in module.fields:
        bare = f"{ast.unparse(field.target)}: {ast.unparse(field.annotation)}"
        if not isinstance(field.value, ast.Call):
            yield [Edit(module, field, bare if field.value else f"{bare} = OMITTED")]


def wrong_type(module: Module, _: Module) -> Mutations:
    for field in module.fields:
        for node in ast.walk(field.annotation):
            if isinstance(node, ast.Name) and node.id in OTHER_TYPE:
                yield [Edit(module, node, OTHER_TYPE[node.id])]


def lowered_effect(module: Module, _: Module) -> Mutations:
    node = module.spec["effect"]
    if node.value in LOWER_EFFECT:
        yield [Edit(module, node, repr(LOWER_EFFECT[node.value]))]


def swapped_description(module: Module, other: Module) -> Mutations:
    first, second = module.spec["description"], other.spec["description"]
    if first.value != second.value:
        yield [Edit(module, first, repr(second.value)), Edit(other, second, repr(first.value))]


KINDS: dict[str, Callable[[Module, Module], Mutations]] = {
    "path": wrong_path,
    "method": wrong_method,
    "place": wrong_place,
    "wire name": wrong_wire_name,
    "required": wrong_required,
    "type": wrong_type,
    "lowered effect": lowered_effect,
    "swapped description": swapped_description,
}


class FirstFailure:
    """A pytest plugin that keeps the name of the test that failed."""

    name = ""

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.name = self.name or (report.nodeid if report.failed else "")


def run_tests(package: Path, modules: Sequence[Module]) -> str:
    names = [module.file.stem for module in modules]
    try:
        for name in names:
            load(package, state=":memory:")[name].validator  # noqa: B018
    except LoadError:
        return "does not load"
    (shared,) = package.glob("tests/test_*_skills.py")
    tests = [f"{shared}::{test}[{name}]" for test in SHARED_TESTS for name in names]
    tests += [f"{shared}::{test}" for test in PACKAGE_TESTS]
    for module in modules:
        (own,) = package.glob(f"tests/test_*__{module.file.parent.name}_calls.py")
        shown = (f"test_{verb}_{module.file.stem}" for verb in ("calling", "finding"))
        tests += [f"{own}::{test}" for test in shown if f"def {test}(" in own.read_text(encoding="utf-8")]
    failure = FirstFailure()
    options = ["-x", "--assert=plain", "--tb=no", "-p", "no:cacheprovider", f"--rootdir={package}", "-c", os.devnull]
    status = pytest.main([*options, *tests], [failure])
    if status != pytest.ExitCode.TESTS_FAILED:
        return "crashed" if status else "missed"
    return "catalog" if "test_examples" in failure.name else "document"


def in_fork(package: Path, modules: Sequence[Module]) -> str:
    if not (child := os.fork()):
        outcome = "crashed"
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            outcome = run_tests(package, modules)
        finally:
            os._exit(OUTCOMES.index(outcome))
    return OUTCOMES[os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])]


def try_mutation(package: Path, edits: Sequence[Edit]) -> str:
    for edit in edits:
        edit.apply()
    outcome = in_fork(package, [edit.module for edit in edits])
    for edit in edits:
        edit.module.file.write_bytes(edit.module.source)
    return outcome


def measure(document: Path, package: Path, count: int, seed: int) -> Iterator[tuple[str, str]]:
    """The kind and outcome of each mutation. One whose module does not load tests no test, so another is drawn."""
    generate = [sys.executable, "-c", "from skillgen.cli import main; main()", "from-openapi", str(document)]
    subprocess.run([*generate, "--out", str(package.parent), "--name", package.name], check=True, capture_output=True)
    modules = [Module.read(file) for file in sorted(package.glob("*/*.py")) if b"\nSKILL = " in file.read_bytes()]
    chance = random.Random(f"{seed} {document.name}")
    touched: dict[Path, Module] = {}
    for kind, mutate in KINDS.items():
        pool = [edits for module in modules for edits in mutate(module, chance.choice(modules))]
        chance.shuffle(pool)
        left = count
        while left and pool:
            edits = pool.pop()
            if (outcome := try_mutation(package, edits)) in ("missed", "crashed"):
                print(f"{outcome} in {document.name}: {edits[0]}", file=sys.stderr)
            if outcome != "does not load":
                touched |= {edit.module.file: edit.module for edit in edits}
                left -= 1
            yield kind, outcome
    if in_fork(package, list(touched.values())) != "missed":
        raise SystemExit(f"The tests of {document.name} fail without any mutation, so its figures mean nothing.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", nargs="+", type=Path)
    parser.add_argument("--each", type=int, default=5, help="mutations of each kind in each document")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    sys.dont_write_bytecode = True  # cached bytecode could hide an edit
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for name in ("skillgen_runtime.testing.suite", "skillgen_runtime.v1"):  # once, and not in each fork
        import_module(name)
    gc.disable()  # a collection in a fork would copy all of its memory
    counts = {kind: Counter[str]() for kind in (*KINDS, "all")}
    with tempfile.TemporaryDirectory() as folder:
        for number, document in enumerate(options.documents):
            for kind, outcome in measure(document, Path(folder, f"api{number}"), options.each, options.seed):
                counts[kind][outcome] += 1
                counts["all"][outcome] += 1
    print("| Mutation | Tried | Caught | Caught by the document alone | Drawn again |\n| --- | --- | --- | --- | --- |")
    for kind, found in counts.items():
        tried, caught = found.total() - found["does not load"], found["document"] + found["catalog"]
        print(f"| {kind} | {tried} | {caught} | {found['document']} | {found['does not load']} |")
    sys.exit(caught < TARGET * tried)


if __name__ == "__main__":
    main()
