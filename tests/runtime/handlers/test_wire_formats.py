"""Paths of several segments, bodies that are not JSON, Accept, and JSON under other labels."""

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import (
    INTEGER,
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
    write,
)

BINARY = {"type": "string", "format": "binary"}
ATTRIBUTE = STRING | {"xml": {"attribute": True}}
MERGE_PATCH = "application/merge-patch+json"
MARKED = {"x-ms-skip-url-encoding": True}
# A parameter's keys, and whether the slashes of shelves/1 stay.
PATHS = {
    "azure": (MARKED, True),
    "github": ({"x-multi-segment": True}, True),
    "reserved": ({"allowReserved": True}, True),
    "gateway": ({"schema": STRING | {"pattern": "^shelves\\/[^/]+$"}}, True),
    "either": ({"schema": STRING | {"pattern": "^(?:shelves/[^/]+|rooms/[^/]+)$"}}, True),
    "rest": ({"schema": STRING | {"pattern": "^shelves/.*$"}}, True),
    "loose": ({"schema": STRING | {"pattern": "^[^/]*/[^/]*$"}}, True),
    "folder": (MARKED | {"example": "/a/b/"}, True),
    "plain": ({}, False),
    "unmarked": ({"x-ms-skip-url-encoding": False}, False),
    "anything": ({"schema": STRING | {"pattern": ".+"}}, False),
    "permitted": ({"schema": STRING | {"pattern": "^[a-z0-9/]+$"}}, False),
    "optional": ({"schema": STRING | {"pattern": "^[a-z]+(/[0-9]+)?$"}}, False),
    "encoded": ({"schema": STRING | {"pattern": "^[a-z]+/[0-9]+$"}, "description": "URL-encoded path"}, False),
    "described": ({"description": "An id from shelves/{shelf}"}, False),
}
SCHEMAS = {
    "Book": obj("isbn", isbn=ATTRIBUTE, title=STRING) | {"xml": {"name": "book"}},
    "Film": obj("minutes", minutes=INTEGER, title=ATTRIBUTE) | {"xml": {"name": "film"}},
    "Cat": obj("kind", kind=STRING, name=ATTRIBUTE),
    "Dog": obj("kind", kind=ATTRIBUTE, name=STRING),
    "Node": obj(id=ATTRIBUTE, child=ref("Node")),
}
WORK = {"oneOf": [ref("Book"), ref("Film")]}
ROW = obj(name=STRING, count=INTEGER, sold={"type": "boolean"})


def array(items):
    return {"type": "array", "items": items}


def sending(content_type, schema, **media):
    return {"requestBody": {"required": True, "content": {content_type: {"schema": schema, **media}}}}


def giving(**statuses):
    contents = {
        status[1:]: {name: {"schema": one} for name, one in found.items()} for status, found in statuses.items()
    }
    return {"responses": {status: {"description": "Done", "content": found} for status, found in contents.items()}}


POSTS = {
    "work": sending("application/xml", WORK),
    "shelf": sending("application/xml", obj(works=array(WORK)) | {"xml": {"name": "shelf"}}),
    "pet": sending("application/xml", {"oneOf": [ref("Cat"), ref("Dog")], "discriminator": {"propertyName": "kind"}}),
    "mixed": sending("text/xml", {"anyOf": [obj(a=ATTRIBUTE), obj(b=ATTRIBUTE)], "xml": {"name": "mix"}}),
    "kitten": sending("application/xml", {"allOf": [ref("Cat"), obj(age=ATTRIBUTE)]}),
    "tree": sending("application/xml", ref("Node")),
    "csv": sending("text/csv", array(ROW)),
    "tsv": sending("text/tab-separated-values", array(array(STRING))),
    "raw": sending("*/*", STRING),
    "patch": {"requestBody": {"content": {key: {"schema": STRING} for key in ("application/json", MERGE_PATCH)}}},
    "quoted": sending("application/json", STRING),
    "parts": sending(
        "multipart/form-data",
        obj(scans=array({}), extra={}, book=ref("Book"), rows=array(ROW)),
        encoding={
            "extra": {"contentType": "application/json"},
            "book": {"contentType": "application/xml"},
            "rows": {"contentType": "text/csv"},
        },
    ),
}
GETS = {
    "record": giving(_200={"application/json; charset=utf-8": obj(id=INTEGER)}),
    "undescribed": giving(_200={"application/json": {}}),
    "word": giving(_200={"application/json": STRING, "text/plain": STRING}),
    "text": giving(_200={"text/plain": STRING}),
    "report": giving(_200={"application/pdf": BINARY}, _202={"application/json; v=2": obj(state=STRING)}),
    "export": giving(_200={"application/json": BINARY, "application/zip": BINARY}),
    "anything": giving(_200={"*/*": BINARY}, _202={"application/json": obj(state=STRING)}),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    paths = {
        f"/{name}/{{id}}/log": {"get": operation(f"read_{name}", parameter("id", "path") | keys)}
        for name, (keys, _) in PATHS.items()
    }
    paths["/{scope}/locks"] = {"get": operation("list_locks", parameter("scope", "path", **MARKED))}
    paths["/files/{*path}"] = {"get": operation("read_file", parameter("path", "path", array(STRING)))}
    paths["/blobs/{+name}"] = {"get": operation("get_blob", parameter("name", "path"))}
    topic = parameter("topic", "path", description="Format is `projects/{project}/topics/{topic}`.")
    paths["/v1/{topic}:peek"] = {"get": operation("peek_topic", topic)}
    paths |= {f"/post/{name}": {"post": operation(f"send_{name}", **keys)} for name, keys in POSTS.items()}
    paths |= {f"/get/{name}": {"get": operation(f"get_{name}", **keys)} for name, keys in GETS.items()}
    return generate(document(paths, components={"schemas": SCHEMAS}), tmp_path_factory.mktemp("formats"))


@pytest.fixture
def skills(package, server):
    with load(package, base_url=server.url) as loaded:
        yield loaded


def test_the_generated_tests_pass(package):
    assert failing_tests(package) == {}


@pytest.mark.parametrize("name", PATHS)
def test_slashes_stay_only_where_the_document_asks(name, skills, server):
    skills.call(f"read_{name}", {"id": "shelves/1"})
    assert server.only.path == f"/{name}/shelves{'/' if PATHS[name][1] else '%2F'}1/log"


@pytest.mark.parametrize(
    ("skill", "arguments", "target"),
    [
        ("read_azure", {"id": "a b/c?d#e\\f/.g/50%"}, "/azure/a%20b/c%3Fd%23e%5Cf/.g/50%25/log"),
        ("read_reserved", {"id": "a:b/c?d#e"}, "/reserved/a:b/c%3Fd%23e/log"),
        ("read_file", {"path": ["a", "b c"]}, "/files/a/b%20c"),
        ("get_blob", {"name": "a/b"}, "/blobs/a/b"),
        ("list_locks", {"scope": "/subscriptions/1"}, "/subscriptions/1/locks"),
        ("get_peek_topic", {"topic": "projects/p/topics/t:delete"}, "/v1/projects/p/topics/t%3Adelete:peek"),
    ],
)
def test_each_segment_is_escaped(skill, arguments, target, skills, server):
    skills.call(skill, arguments)
    assert server.only.target == target


@pytest.mark.parametrize("skill", ["read_azure", "read_reserved"])
def test_segments_never_leave_their_place(skill, skills, server):
    dots = ["..", "a/..", "./a", "a/%2e%2E/b", "a/%252e%252e/b", "a%2F..%2Fb", "a\\..\\b", "a/..;x/b"]
    for value in (*dots, "", "/", "/a", "a/", "a//b", "http://b"):
        assert skills.call(skill, {"id": value}).error_code == "INVALID_ARGUMENTS", value
    assert skills.call("list_locks", {"scope": "//a"}).error_code == "INVALID_ARGUMENTS"
    assert not server.seen


def test_openapi_32_escapes_slashes_under_allow_reserved(tmp_path, server):
    get = operation("getNote", parameter("id", "path", allowReserved=True))
    with load(generate(document({"/notes/{id}": {"get": get}}, "3.2.0"), tmp_path), base_url=server.url) as skills:
        skills.call("get_note", {"id": "a:b/c"})
    assert server.only.path == "/notes/a:b%2Fc"


@pytest.mark.parametrize(
    ("name", "arguments", "sent"),
    [
        ("work", {"body": {"isbn": "4", "title": "A"}}, '<book isbn="4"><title>A</title></book>'),
        ("work", {"body": {"minutes": 9, "title": "A"}}, '<film title="A"><minutes>9</minutes></film>'),
        (
            "shelf",
            {"works": [{"minutes": 9}, {"isbn": "4"}]},
            '<shelf><film><minutes>9</minutes></film><book isbn="4" /></shelf>',
        ),
        ("pet", {"body": {"kind": "Dog", "name": "Rex"}}, '<Dog kind="Dog"><name>Rex</name></Dog>'),
        ("mixed", {"body": {"a": "1", "b": "2"}}, '<mix a="1" b="2" />'),
        ("kitten", {"kind": "tabby", "age": "1"}, '<Cat age="1"><kind>tabby</kind></Cat>'),
    ],
)
def test_xml_follows_the_alternative_that_fits(name, arguments, sent, skills, server):
    skills.call(f"send_{name}", arguments)
    assert server.only.body.decode().partition("\n")[2] == sent


def test_xml_keeps_attributes_at_any_depth(skills, server):
    node = {"id": "x"}
    for _ in range(12):
        node = {"id": "x", "child": node}
    skills.call("send_tree", node)
    assert server.only.body.count(b' id="x"') == 13


@pytest.mark.parametrize(
    ("name", "body", "content_type", "sent"),
    [
        (
            "csv",
            [{"name": 'a, "é"\nb'}, {"count": 3, "sold": False}],
            "text/csv; charset=utf-8",
            'name,count,sold\r\n"a, ""é""\nb",,\r\n,3,false\r\n',
        ),
        ("tsv", [["a", "b,c"], ["d", ""]], "text/tab-separated-values", "a\tb,c\r\nd\t\r\n"),
        ("raw", '{"a":  1}', "application/json", '{"a":  1}'),
        ("raw", "hello", "text/plain", "hello"),
        ("patch", "a", MERGE_PATCH, '"a"'),
        ("quoted", "hello", "application/json", '"hello"'),
    ],
)
def test_tables_and_raw_text(name, body, content_type, sent, skills, server):
    skills.call(f"send_{name}", {"body": body})
    assert (server.only.headers["Content-Type"], server.only.body.decode()) == (content_type, sent)


def test_a_cell_holds_no_object(skills, server):
    assert skills.call("send_csv", {"body": [{"other": {"a": 1}}]}).error_code == "INVALID_ARGUMENTS"
    assert not server.seen


def test_each_part_is_written_as_its_type(skills, server):
    scans = [{"base64": "aGk=", "filename": "a.png"}]
    skills.call("send_parts", {"scans": scans, "extra": {"text": "a"}, "book": {"isbn": "4"}, "rows": [{"count": 1}]})
    parts = {name: (filename, content) for name, filename, _, content in server.only.parts}
    assert parts.pop("book")[1].endswith(b'<book isbn="4" />')
    assert parts == {"scans": ("a.png", b"hi"), "extra": (None, b'{"text":"a"}'), "rows": (None, b"count\r\n1\r\n")}


def test_openapi_30_leaves_an_untyped_field_a_value(tmp_path, server):
    body = sending("multipart/form-data", obj(extra={}, scan={}), encoding={"scan": {"contentType": "image/*"}})
    package = generate(document({"/scans": {"post": operation("addScan", **body)}}, "3.0.3"), tmp_path)
    with load(package, base_url=server.url) as skills:
        skills.call("add_scan", {"extra": {"a": 1}, "scan": {"text": "hi"}})
    assert {name: content for name, _, _, content in server.only.parts} == {"extra": b'{"a":1}', "scan": b"hi"}


def test_what_cannot_be_written_is_named(tmp_path, server):
    operations = {
        "toml": sending("application/toml", ROW),
        "packed": sending("application/msgpack", ROW),
        "nested": sending("text/csv", array(obj(owner=ROW))),
        "form": sending("application/x-www-form-urlencoded", array(ROW)),
        "plain": sending("text/plain", ROW),
        "part": sending("multipart/form-data", obj(row=ROW), encoding={"row": {"contentType": "application/cbor"}}),
        "query": {"parameters": [{"name": "q", "in": "query", "content": {"application/xml": {"schema": ROW}}}]},
        "yaml": sending("application/yaml", ROW),
        "html": sending("text/html", STRING),
    }
    paths = {f"/{name}": {"post": operation(f"send_{name}", **keys)} for name, keys in operations.items()}
    warnings = attempt(document(paths), tmp_path, "--verbose").stderr
    assert [name for name in operations if f"In POST /{name}," not in warnings] == ["yaml", "html"]
    with load(tmp_path / "out/demo", base_url=server.url) as skills:
        assert skills.call("send_toml", {"body": {"count": 1}}).error_code == "INVALID_ARGUMENTS"
        skills.call("send_toml", {"body": "count = 1"})
    assert (server.only.headers["Content-Type"], server.only.body) == ("application/toml", b"count = 1")
    assert failing_tests(tmp_path / "out/demo") == {}


@pytest.mark.parametrize(
    ("name", "accept"),
    [
        ("record", "application/json"),
        ("report", "application/pdf, application/json; v=2"),
        ("export", "application/zip, application/json"),
        ("anything", "*/*, application/json"),
    ],
)
def test_accept_names_every_success(name, accept, skills, server):
    skills.call(f"get_{name}", {})
    assert server.only.headers["Accept"] == accept


@pytest.mark.parametrize(
    ("name", "label", "text", "data"),
    [
        ("record", "application/octet-stream", '\ufeff {"id": 1}', {"id": 1}),
        ("undescribed", "text/html", '["<html>"]', ["<html>"]),
        ("record", "text/plain", '{"id": 1}\r\n\r\n{"id": 2}\r\n', [{"id": 1}, {"id": 2}]),
        ("record", "application/json", '{\n "id": 1\n}\n{\n "id": 2\n}', [{"id": 1}, {"id": 2}]),
        ("record", "application/json", '[\n{"id": 1},\n{"id": 2}\n', None),
        ("record", "application/json", '{"id": 1}\n{"id"', None),
        ("record", "text/plain", "007", None),
        ("word", "text/plain", "[1]", None),
        ("text", "text/plain", '{"id": 1}', None),
    ],
)
def test_promised_json_is_read_under_any_label(name, label, text, data, skills, server):
    server.answer(Reply(200, text.encode(), {"Content-Type": label}))
    assert skills.call(f"get_{name}", {}).data == (data or text)


def test_an_error_is_read_under_any_label(skills, server):
    server.answer(Reply(400, b'{"message": "Too late"}', {"Content-Type": "text/html"}))
    assert skills.call("get_record", {}).data == {"message": "Too late"}


def test_update_sees_how_values_are_written(tmp_path):
    def source(keys, title):
        body = sending("application/xml", {"oneOf": [ref("Book"), obj("title", title=title)]})
        paths = {"/{id}": {"put": operation("putWork", parameter("id", "path") | keys, **body)}}
        return document(paths, components={"schemas": SCHEMAS})

    package = generate(source({}, STRING), tmp_path)
    write(tmp_path / "openapi.json", source(MARKED, ATTRIBUTE))
    report = cli("update", package).stdout
    assert "slashes unescaped" in report and "The XML body has other" in report
