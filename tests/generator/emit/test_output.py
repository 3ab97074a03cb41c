"""The generated files: always the same bytes, clean under ruff and mypy, and never run from a document's text."""

import ast
import os
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from markdown_it import MarkdownIt

from skillgen_runtime import load
from support import (
    ROOT,
    SKILLGEN,
    SPECS,
    STRING,
    attempt,
    cli,
    document,
    failing_tests,
    generate,
    obj,
    operation,
    parameter,
    ref,
    run,
    snapshot,
    write,
)

CASES = ROOT / "tests" / "cases"
AWKWARD = [
    "circular-refs",
    "descriptions-with-code-characters",
    "discriminated-parent",
    "enum-awkward-values",
    "names-differ-by-case",
    "names-shadow-python",
    "operation-id-awkward",
    "property-names-not-identifiers",
    "recursive-unions",
    "schema-31-keywords",
    "schema-names-clash",
    "swagger2-shared-parts",
    "tags-and-arguments-clash",
    "xml-body",
]
TEXTS = [
    '"""\nplanted()\n"""',
    "'); planted(); ('\\",
    "{{ planted() }} {% raw %} {planted()} \\N{x}",
    "a\rplanted()\u2028\x00\x1b[2J\u202e",
    "# noqa <script>planted()</script> [a](b) | `",
]


def hostile():
    """Text that would be code if it were pasted, in every place that a document can put it."""
    extensions = {
        "x-python-type": "planted.Type",
        "x-python-import": {"module": "planted", "name": "planted"},
        "customTypePath": "planted.Type",
        "customBasePath": "planted.Base",
        "default_factory": "planted",
        "x-enum-varnames": ["planted()"],
    }
    paths, schemas, schemes = {}, {}, {}
    for number, text in enumerate(TEXTS):
        notes = {"title": text, "description": text, "default": text, "example": text, "format": text} | extensions
        schemas[f"S{number}"] = obj(text, **{text: STRING | notes, "kind": {"enum": [text]} | extensions}) | extensions
        schemes[text] = {"type": "apiKey", "in": "query", "name": f"key{text}", "description": text}
        found = operation(text, parameter(text), body=ref(f"S{number}"), reply=ref(f"S{number}"), tags=[text])
        found["responses"]["409"] = {"description": text}
        found |= {"summary": text, "description": text, "security": [{text: []}]}
        paths[f"/{number}/" + text.partition("#")[0].replace("{", "").replace("}", "")] = {"post": found}
    components = {"schemas": schemas, "securitySchemes": schemes}
    return document(paths, info={"title": "".join(TEXTS)}, components=components)


@pytest.mark.parametrize(("spec", "name"), [("shop.yaml", "shop"), ("library-zh.yaml", "library_zh")])
def test_the_committed_packages_are_not_stale(spec, name, tmp_path, monkeypatch):
    shutil.copytree(SPECS, tmp_path / "specs")
    committed = ROOT / "generated_skills" / name
    for file in ("overrides.yaml", "drafts.yaml", "evals/baseline.json", "custom/requests.jsonl"):
        if (committed / file).exists():
            write(tmp_path / "generated_skills" / name / file, (committed / file).read_bytes())
    monkeypatch.chdir(tmp_path)
    assert cli("from-openapi", f"specs/{spec}", "--force").exit_code == 0
    fresh, old = snapshot(tmp_path / "generated_skills" / name), snapshot(committed)
    stale = [file for file in sorted({*fresh, *old}) if fresh.get(file) != old.get(file, b"?").replace(b"\r\n", b"\n")]
    assert stale == [], f"Run: skillgen from-openapi specs/{spec}"


@pytest.mark.parametrize(
    "spec", [SPECS / "shop.yaml", CASES / "regex-ecma-syntax" / "openapi.yaml"], ids=["shop", "re"]
)
def test_runs_give_the_same_bytes_whatever_the_hash_seed_and_folder(spec, tmp_path):
    for seed in "12":
        (tmp_path / seed).mkdir()
        shutil.copy(spec, tmp_path / seed)
        result = run(*SKILLGEN, "from-openapi", tmp_path / seed / spec.name, cwd=tmp_path / seed, PYTHONHASHSEED=seed)
        assert result.returncode == 0, result.stderr
    assert snapshot(tmp_path / "1") == snapshot(tmp_path / "2")


def test_generated_code_passes_ruff_and_mypy(shop, library, tmp_path):
    for case in AWKWARD:
        generate(CASES / case / "openapi.yaml", tmp_path, name=case.replace("-", "_"))
    out = generate(hostile(), tmp_path).parent
    for package in (shop, library):
        shutil.copytree(package, out / package.name)
    for command in (
        ["ruff", "check", "--isolated", "--no-cache"],
        ["ruff", "format", "--check", "--isolated", "--no-cache"],
        ["mypy", "--strict", "--config-file="],
    ):
        result = run(sys.executable, "-m", *command, ".", cwd=out)
        assert result.returncode == 0, result.stdout + result.stderr


def test_a_documents_text_never_becomes_code_or_markup(tmp_path):
    result = attempt(hostile(), tmp_path)
    package = tmp_path / "out" / "demo"
    assert result.exit_code == 0 and len(load(package)) == len(TEXTS)
    for file in package.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            used = node.id if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) else None
            assert "planted" not in (used, getattr(node, "module", None)), file
    assert "<script>" not in MarkdownIt().enable("table").render((package / "README.md").read_text(encoding="utf-8"))
    shown = [result, cli("list", package), *(cli("show", package, name) for name in load(package))]
    assert not any(char in found.output for found in shown for char in "\x00\x1b\u202e")
    assert failing_tests(package) == {}


def test_a_run_ends_with_a_summary_and_a_command_that_works(server, tmp_path):
    find = operation("getNote", parameter("id", "path", example="天文\u202e"))
    result = attempt(document({"/notes/{id}": {"get": find}}, servers=[{"url": server.url}]), tmp_path / "a folder")
    assert r'{"id": "天文\u202e"}' in result.stdout
    assert result.stdout.startswith("Wrote 1 skill to") and result.stderr == ""
    program, *arguments = shlex.split(result.stdout.splitlines()[-1])
    assert (program, cli(*arguments).exit_code, len(server.seen)) == ("skillgen", 0, 1)


def test_a_terminal_shows_progress_on_stderr(tmp_path):
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [*SKILLGEN, "from-openapi", SPECS / "shop.yaml"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "TTY_COMPATIBLE": "1", "TTY_INTERACTIVE": "1"}
    shown = b""
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
        os.close(ours)
        assert process.stdout.read().startswith(b"Wrote ")
    assert b"Planning skills" in shown and b"100%" in shown


def test_any_name_can_be_a_field(tmp_path):
    names = ["Used0Class", "field0", "wire-0", "mro", "नाम", "it's", "alias"]
    reply = obj(**dict.fromkeys(names, STRING), inner=obj(a=STRING))
    package = generate(document({"/a": {"get": operation("getThing", reply=reply)}}), tmp_path)
    (module,) = package.glob("models/outputs/get_*.py")
    data = {name: name for name in names} | {"inner": {"a": "b"}}
    classes = runpy.run_path(str(module))
    (parsed := classes["GetThingReply"]).model_rebuild(_types_namespace=classes)
    assert parsed.model_validate(data).model_dump(by_alias=True) == data
    assert sorted(field.alias or name for name, field in parsed.model_fields.items()) == sorted(data)
