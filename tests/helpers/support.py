"""Running the command, writing small documents, and running a package's generated tests."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
import typer.testing

from skillgen.cli import make_app
from skillgen_runtime.testing import Suite

ROOT = Path(__file__).parents[2]
SPECS = ROOT / "specs"
SKILLGEN = [sys.executable, "-c", "from skillgen.cli import main; main()"]
STRING, INTEGER = {"type": "string"}, {"type": "integer"}

# Typer's runner would build the command and its options' validators for every run, which takes longer than most runs.
_app = cache(make_app)
typer.testing._get_command = cache(typer.main.get_command)


def cli(*arguments, stdin=None):
    """The command, in this process. What would be a traceback is raised."""
    app = _app(str(arguments[0]) if arguments else "")
    return typer.testing.CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def run(*command, cwd=None, **environment):
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )


def run_pytest(*arguments, cwd, **environment):
    return run(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments, cwd=cwd, **environment)


def document(paths, version="3.1.0", **rest):
    return {"openapi": version, "info": {"title": "Test", "version": "1"}, "paths": paths, **rest}


def operation(name=None, *parameters, body=None, reply=None, **rest):
    """An operation whose JSON body and reply have these schemas."""
    found = {"responses": {"200": {"description": "Done", **({"content": as_json(reply)} if reply else {})}}}
    found |= {"operationId": name} if name else {}
    found |= {"parameters": list(parameters)} if parameters else {}
    found |= {"requestBody": {"required": True, "content": as_json(body)}} if body else {}
    return found | rest


def parameter(name, location="query", schema=STRING, **rest):
    return {"name": name, "in": location, "required": location == "path", "schema": schema, **rest}


def as_json(schema):
    return {"application/json": {"schema": schema}}


def obj(*required, **properties):
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def write(path, content):
    """Text and bytes are written as they are, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def attempt(source, folder, *options, name="demo"):
    """Run `from-openapi` on a document, a file or a URL, to write `folder/out/name`."""
    spec = write(folder / "openapi.json", source) if isinstance(source, dict) else source
    return cli("from-openapi", spec, "--out", folder / "out", "--name", name, *options)


def generate(source, folder, *options, name="demo"):
    result = attempt(source, folder, *options, name=name)
    assert result.exit_code == 0, result.stderr
    return folder / "out" / name


def tuned(source, overrides, folder, name="demo"):
    """A package generated with these overrides."""
    write(folder / "out" / name / "overrides.yaml", overrides)
    return generate(source, folder, "--force", name=name)


def copied(package, folder):
    """What `generate` left for a shared package, document and all, as if it had been generated in `folder`."""
    shutil.copytree(package.parent.parent, folder, dirs_exist_ok=True)
    return folder / "out" / package.name


def listing(package, key="name"):
    result = cli("list", package, "--json")
    assert result.exit_code == 0, result.stderr
    return {skill[key]: skill for skill in json.loads(result.stdout)}


def snapshot(folder):
    """Every file's bytes, apart from caches."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        name: path.read_bytes()
        for path in files
        for name in [path.relative_to(folder).as_posix()]
        if "__pycache__" not in name and "/." not in f"/{name}"
    }


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text, f"{path.name} has no {old!r}"
    path.write_text(text.replace(old, new), encoding="utf-8")


def failing_tests(package, *skills):
    """Call the package's generated tests in this process, which is far quicker than starting pytest for each."""
    Suite.shared.cache_clear()  # the package may have been edited
    module = {}
    for file in (*package.glob("tests/test_*_calls.py"), *package.glob("tests/test_*_skills.py")):
        module |= runpy.run_path(str(file))
    failures = {}
    for name, test in module.items():
        shown = re.fullmatch(r"test_(?:calling|finding)_(\w+)", name)
        if name.startswith("test_") and not (shown and skills and shown[1] not in skills):
            per_skill = [(skill,) for skill in skills or module["SKILLS"]]
            marks = [mark.args for mark in getattr(test, "pytestmark", ())]
            own = [(value,) for key, values in marks if key != "skill" for value in values]
            for arguments in own or (per_skill if marks else [()]):
                try:
                    test(*arguments)
                except pytest.xfail.Exception:
                    continue
                except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:  # noqa: BLE001
                    failures[f"{name}[{''.join(arguments)}]"] = repr(error)[:500]
    return failures
