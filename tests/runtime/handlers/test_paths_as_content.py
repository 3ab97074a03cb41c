"""A file's path or address is never sent in place of its content."""

import base64
import json
from random import Random

import pytest

from skillgen_runtime import load
from support import STRING, document, failing_tests, generate, obj, operation

BYTE = {"type": "string", "format": "byte"}
PATHS = [
    *("./report.pdf", "report.pdf", "data/report", r"data\report", "/tmp/report1", "Docs/reports/"),
    *("sandbox:/mnt/data/r.pdf", "sandbox:/mnt/data/My report", "attachment://1", "attachment:r.pdf", "s3://a/b"),
]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    form = {"content": {"multipart/form-data": {"schema": obj(file={"type": "string", "format": "binary"})}}}
    mail = obj(
        file=BYTE,
        attachments={"type": "array", "items": obj(content={"type": "string", "contentEncoding": "base64"})},
        image=BYTE | {"description": "Base64, or a URL."},
        logo=BYTE | {"examples": ["logo.png"]},
        name=STRING,
    )
    paths = {"/scans": {"post": operation("uploadScan", requestBody=form)}}
    paths["/drafts"] = {"post": operation("saveDraft", body=mail)}
    return generate(document(paths), tmp_path_factory.mktemp("paths"))


@pytest.fixture
def skills(package, server):
    with load(package, base_url=server.url) as loaded:
        yield loaded


def test_the_generated_tests_pass(package):
    assert failing_tests(package) == {}


@pytest.mark.parametrize("path", PATHS)
def test_a_path_is_refused(skills, server, path):
    calls = [
        ("upload_scan", {"file": path}),
        ("upload_scan", {"file": {"base64": path}}),
        ("save_draft", {"file": path}),
        ("save_draft", {"attachments": [{"content": path}]}),
    ]
    for name, arguments in calls:
        result = skills.call(name, arguments)
        assert (result.error_code, server.seen) == ("INVALID_ARGUMENTS", []) and "looks like a path" in result.hint


def test_base64_with_slashes_is_sent_and_so_is_a_path_where_one_is_wanted(skills, server):
    random = Random(1)
    contents = [b"\xff\xd8\xff\xe0", *(random.randbytes(random.randint(1, 30)) for _ in range(500))]
    attachments = [{"content": base64.b64encode(content).decode()} for content in contents]
    arguments = {"attachments": attachments, "name": "report.pdf", "image": "https://example.com/a.png"}
    assert skills.call("save_draft", arguments).status == "success"
    assert json.loads(server.only.body) == arguments
