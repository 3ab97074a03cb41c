"""The test files that show each skill's call, request, envelope and paraphrases."""

import ast
import re

import pytest

from skillgen_runtime.testing import Suite
from support import (
    INTEGER,
    STRING,
    document,
    edit,
    failing_tests,
    generate,
    obj,
    operation,
    parameter,
    run_pytest,
    write,
)

HOSTILE = '"""); import os  # {{ x }} \\'


def notes(folder, name="demo"):
    parameters = (
        parameter("id", "path", example="a b"),
        parameter("tags", schema={"type": "array", "items": INTEGER}, required=True, explode=False, example=[1, 2]),
        parameter("X-Team", "header", required=True, example="blue"),
    )
    body = obj("text", text=STRING | {"example": HOSTILE})
    save = operation("saveNote", *parameters, body=body, reply=obj("id", id=STRING), tags=["notes"])
    return generate(document({"/notes/{id}": {"put": save}}), folder, name=name)


def shown(package):
    (file,) = package.glob("tests/*_calls.py")
    return file


def test_the_file_shows_the_request_that_the_document_asks_for(tmp_path):
    package = notes(tmp_path)
    request = (
        "call.assert_sent('PUT', '/notes/a b', query={'tags': '1,2'}, headers={'X-Team': 'blue'}, "
        f"body={{'text': {HOSTILE!r}}})"
    )
    assert request in ast.unparse(ast.parse(shown(package).read_text()))
    assert failing_tests(package) == {}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"PUT"', '"POST"'),
        ('"/notes/a b"', '"/notes/a"'),
        ('"1,2"', '["1", "2"]'),
        ('headers={"X-Team": "blue"}', 'headers={"X-Team": "red"}'),
        ('body={"text"', 'body={"title"'),
        ("reply.json()", "None"),
    ],
)
def test_each_thing_that_is_shown_is_checked(tmp_path, old, new):
    package = notes(tmp_path)
    edit(shown(package), old, new)
    assert list(failing_tests(package)) == ["test_calling_save_note[]"]


def test_the_users_paraphrases_replace_the_starter_request(tmp_path):
    assert "go ahead and save the note" in shown(notes(tmp_path)).read_text()
    write(tmp_path / "out/demo/overrides.yaml", {"skills": {"save_note": {"paraphrases": ["jot this down"]}}})
    assert re.findall(r"assert_found\((.*)\)", shown(notes(tmp_path)).read_text()) == ['"save_note", "jot this down"']


def test_a_request_that_finds_other_skills_fails(shop):
    with pytest.raises(pytest.fail.Exception, match="list_refunds.* before check_coupon") as raised:
        Suite(shop).assert_found("check_coupon", "list refunds and shipments for products")
    assert not isinstance(raised.value, pytest.xfail.Exception)


def test_a_skill_that_its_namesakes_crowd_out_is_an_expected_failure(tmp_path):
    names = [
        f"list_{colour}_pins" for colour in ("red", "blue", "green", "gold", "pink", "grey", "teal", "tan", "cyan")
    ]
    suite = Suite(generate(document({f"/{name}": {"get": operation(name)} for name in names}), tmp_path))
    with pytest.raises(pytest.xfail.Exception):
        suite.assert_found("list_cyan_pins", "list red blue green gold pink grey teal tan pins")
    with pytest.raises(pytest.fail.Exception) as raised:
        suite.assert_found("list_cyan_pins", "list red pins", within=1)
    assert not isinstance(raised.value, pytest.xfail.Exception)


def test_one_run_tests_one_skill_of_two_packages(tmp_path):
    packages = [notes(tmp_path, name) for name in ("first", "second")]
    result = run_pytest("-v", *packages, "-k", "save_note", cwd=tmp_path)
    assert result.returncode == 0, result.stdout
    assert result.stdout.count("test_calling_save_note PASSED") == 2
