"""Bad input gets exit 2 and one message with the cause and the place. Nothing is written."""

import copy
import json
import random
import sys

import pytest

from skillgen.spec.load import MAX_BYTES
from skillgen.spec.parse import parse
from skillgen_runtime import load
from support import ROOT, SPECS, attempt, cli, generate, listing, write

HEAD = 'openapi: 3.1.0\ninfo: {title: Test, version: "1"}\n'
YAML = HEAD + "paths:\n  /notes:\n    get:\n      summary: List café notes\n      responses: {200: {description: OK}}\n"
JSON = json.dumps(parse(YAML.encode(), "good.yaml"), indent="\t", ensure_ascii=False)
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 15))
MERGES = "m0: &m0 {a: 1}\n" + "".join(f"m{n}: &m{n} {{<<: [*m{n - 1}, *m{n - 1}]}}\n" for n in range(1, 60))

BAD = {
    "empty.yaml": ("", "empty"),
    "blank.json": (" \n", "empty"),
    "comments.yaml": ("# nothing\n", "not an OpenAPI"),
    "cut.json": (JSON[:-30], "cut off"),
    "cut.yaml": (YAML[:-8], "cut.yaml:7:"),
    "cut-early.yaml": (HEAD + "paths:\n", "no operation"),
    "comma.json": ('{"openapi": "3.1.0",\n}', "comma.json:1:20" if sys.version_info >= (3, 13) else "comma.json:2:1"),
    "tab.yaml": (YAML.replace("    get", "\tget"), "tab.yaml:5:"),
    "other.json": ('{"name": "a package"}', "not an OpenAPI"),
    "list.yaml": ("- a\n- b\n", "not an OpenAPI"),
    "two.yaml": (f"{YAML}---\n{YAML}", "several YAML documents"),
    "page.yaml": ("<!doctype html><title>Docs</title>", "web page"),
    "picture.yaml": (b"\x89PNG\r\n\x1a\n\x00", "UTF-8"),
    "future.yaml": (YAML.replace("3.1.0", "4.0.0"), "4.0.0 is not supported"),
    "paths.yaml": (HEAD + "paths: [a]\n", "#/paths"),
    "twice.yaml": (YAML + "  /notes:\n    post: {}\n", "#/paths/~1notes"),
    "twice.json": ('{"openapi": "3.1.0", "paths": {"/a": {"get": {}}, "/a": {"put": {}}}}', "#/paths/~1a"),
    "deep.json": ('{"a":' * 100_000 + "1" + "}" * 100_000, "nesting"),
    "deep-flow.yaml": (HEAD + "x: " + "[" * 100_000 + "]" * 100_000, "nesting"),
    "deep-block.yaml": (HEAD + "x:\n" + "- " * 100_000 + "a", "nesting"),
    "bomb.yaml": (YAML + BOMB, "aliases"),
    "merges.yaml": (YAML + MERGES, "aliases"),
    "long-alias.yaml": (f"{YAML}x-a: &a [{'x' * 100_000}]\nx-b: [{'*a,' * 3000}]\n", "aliases"),
    "number.yaml": (f"{YAML}x-a: 0x{'f' * 4000}\n", "too long"),
    "number-key.yaml": (f"{YAML}? {'9' * 5000}\n: a\n", "too long"),
    "dense.json": ("[" + "[]," * 5_000_001, "limit of 10,000,000"),
    "comment.json": ('{"openapi": "3.1.0" // ours\n}', "no comments"),
    "latin.yaml": (YAML.encode("latin-1"), "latin.yaml:6: This is not UTF-8"),
    "mixed.yaml": (YAML.encode() + "x-a: 1".encode("utf-16-le"), "mixed.yaml:8: This is not UTF-8"),
    "hard-indent.yaml": (YAML.replace("  /notes", "\xa0\xa0/notes"), "hard-indent.yaml:4: The line is indented"),
    "wide-colon.yaml": (YAML.replace("summary: ", "summary\uff1a"), "Line 6 has a full-width colon"),
    "number.json": ('{"openapi": "3.1.0", "x": ' + "9" * 5000 + "}", "too long"),
}


def refusal(spec, folder, *options):
    result = attempt(spec, folder, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert not (folder / "out").exists()
    (message,) = result.stderr.splitlines()
    assert str(spec) in message and len(message) < 600
    return message


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused(name, tmp_path):
    content, words = BAD[name]
    assert words in refusal(write(tmp_path / name, content), tmp_path).replace(str(tmp_path), "")


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    assert "No such file" in refusal(tmp_path / "missing.yaml", tmp_path)
    assert "cannot be read" in refusal(tmp_path, tmp_path)


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert MAX_BYTES > 100 * 2**20
    assert f"{MAX_BYTES >> 20} MB" in refusal(tmp_path / "huge.json", tmp_path)


@pytest.mark.parametrize("name", ["../up", "has-dash", "class", ""])
def test_a_name_that_cannot_be_imported_is_refused(name, tmp_path):
    result = attempt(write(tmp_path / "a.yaml", YAML), tmp_path, name=name)
    assert result.exit_code == 2 and "--name" in result.stderr


def test_an_output_folder_that_is_a_file_is_refused(tmp_path):
    spec = write(tmp_path / "a.yaml", YAML)
    result = cli("from-openapi", spec, "--out", spec)
    assert (result.exit_code, spec.read_bytes()) == (2, YAML.encode()) and "--out" in result.stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.yaml", "\ufeff" + YAML.replace("\n", "\r\n")),
        ("bom.json", "\ufeff" + JSON.replace("\n", "\r\n")),
        ("markers.yml", f"%YAML 1.2\n---\n{YAML}...\n"),
        ("tabs.yaml", JSON),
        ("no-extension", JSON),
        ("alias-loop.yaml", YAML + "x-loop: &x [*x]\n"),
        ("aliases.yaml", f"{YAML}x-a: &a b\nx-b: [{'*a,' * 20_000}]\n"),
        ("hard-space.yaml", YAML + "x-a: |\n  \xa0note: this is text\n"),
        ("same-twice.yaml", YAML + "openapi: 3.1.0\n"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_file_is_read_however_it_was_saved(name, content, tmp_path):
    (skill,) = listing(generate(write(tmp_path / name, content), tmp_path)).values()
    assert skill["description"] == "List café notes."


MUTATED = [
    (SPECS / "library-zh.yaml", 3),
    *(
        (ROOT / "tests" / "cases" / case / "openapi.yaml", 2)
        for case in ("swagger2-shared-parts", "methods-32", "discriminated-parent", "xml-body", "object-rules")
    ),
]
WRONG = [None, True, 0, -1.5, "", "text", [], [None], [[]], ["a", 1], {}, {"a": None}, {"$ref": "#"}, {"$ref": 1}]


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutate(source, chance, changes):
    for _ in range(changes):
        holder, key = chance.choice([place for place in places(source) if place[0] is not source] or [(source, "x")])
        holder[key] = copy.deepcopy(chance.choice(WRONG))
    return source


@pytest.mark.parametrize("seed", range(36))
def test_values_of_the_wrong_type_never_give_a_traceback(seed, tmp_path):
    spec, changes = MUTATED[seed % len(MUTATED)]
    result = attempt(mutate(parse(spec.read_bytes(), spec.name), random.Random(seed), changes), tmp_path)
    assert result.exit_code in (0, 2) and "error[internal]" not in result.stderr
    if result.exit_code == 0:
        skills = load(tmp_path / "out" / "demo")
        for name in skills:
            skills[name].input_model.model_rebuild()
            skills[name].output_model.model_rebuild()


@pytest.mark.parametrize("length", [9000, 20000])
def test_yaml_that_is_cut_off_but_still_parses_is_refused(tmp_path, length):
    whole_lines = (SPECS / "shop.yaml").read_bytes()[:length].rpartition(b"\n    get:")[0] + b"\n"
    result = attempt(write(tmp_path / "cut.yaml", whole_lines), tmp_path)
    assert (result.exit_code, result.stderr.count("error["), "cut off" in result.stderr) == (2, 1, True)
    assert not (tmp_path / "out").exists()


def test_yaml_that_ends_in_half_an_operation_is_refused(tmp_path):
    result = attempt(write(tmp_path / "cut.yaml", HEAD + "paths:\n  /a:\n    get:\n      summary: Get a thi"), tmp_path)
    assert (result.exit_code, "cut off" in result.stderr) == (2, True)


def test_a_name_that_differs_only_by_case_from_its_neighbour_is_refused(tmp_path):
    spec = write(tmp_path / "a.yaml", YAML)
    assert attempt(spec, tmp_path, name="shop").exit_code == 0
    result = attempt(spec, tmp_path, name="Shop")
    assert result.exit_code == 2 and "only by case" in result.stderr
    assert [one.name for one in (tmp_path / "out").iterdir() if one.is_dir()] == ["shop"]
