"""Files and paths whose schemas say little."""

import pytest

from skillgen_runtime import load
from support import STRING, as_json, document, generate, obj, operation, parameter

FILE = {"text": "hello", "filename": "a.txt"}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    def post(name, multipart, **others):
        content = {"multipart/form-data": {"schema": multipart}, **others}
        return {"post": operation(name, requestBody={"required": True, "content": content})}

    parents = {"anyOf": [STRING | {"pattern": f"^{kind}/[^/]+$"} for kind in ("projects", "folders")]}
    paths = {
        "/pictures": post("create_picture", obj("pic", pic={}, s=STRING), **as_json(obj(s=STRING))),
        "/notes": post("create_note", obj("extra", extra={}), **as_json(obj("extra", extra={}))),
        "/albums": post("create_album", obj(photos={"type": "array"})),
        "/v1/{parent}/logs": {"get": operation("list_logs", parameter("parent", "path", parents))},
    }
    return generate(document(paths), tmp_path_factory.mktemp("loose"))


def test_an_untyped_field_is_a_file_unless_json_has_it_too(package, server):
    with load(package, base_url=server.url) as skills:
        skills.call("create_picture", {"pic": FILE})
        skills.call("create_album", {"photos": [FILE]})
        skills.call("create_note", {"extra": {"a": 1}})
    picture, album, note = server.seen
    assert picture.parts == [("pic", "a.txt", "text/plain", b"hello")]
    assert album.parts == [("photos", "a.txt", "text/plain", b"hello")]
    assert note.headers["Content-Type"] == "application/json"


def test_slashes_are_sent_where_every_alternative_has_them(package, server):
    with load(package, base_url=server.url) as skills:
        skills.call("list_logs", {"parent": "folders/7"})
    assert server.only.path == "/v1/folders/7/logs"
