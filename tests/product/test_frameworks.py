"""Documents and replies in the forms that Django REST framework, NestJS and PostgREST give them."""

import json

import pytest

from loopback import Reply, recording
from skillgen_runtime import load
from support import INTEGER, STRING, document, failing_tests, generate, listing, obj, operation, parameter, ref

URL = {"type": "string", "format": "uri"}
FILE = {"filename": "a.bin", "base64": "AP8B"}
MULTIPART = "multipart/form-data"
ROWS = [{"id": number} for number in range(5)]


@pytest.fixture(scope="module")
def server():
    with recording() as running:
        yield running


def posts(name, *media_types):
    content = {media_type: {"schema": ref("Attachment")} for media_type in media_types}
    return {"post": operation(name, requestBody={"required": True, "content": content})}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    attachment = obj(
        "id",
        "file",
        id=INTEGER | {"readOnly": True},
        file=URL,
        pages={"type": "array", "items": URL},
        owner=URL | {"nullable": True},
        homepage=URL | {"maxLength": 200},
    )
    inferred = [parameter("skip", schema=ref("Object")), parameter("take", schema={"allOf": [ref("Object")]})]
    pdf = {"application/pdf": {"schema": STRING | {"format": "binary"}}}
    paths = {
        "/attachments/": posts("addAttachment", "application/json", "application/x-www-form-urlencoded", MULTIPART),
        "/scans/": posts("addScan", MULTIPART),
        "/links/": posts("addLink", "application/json"),
        "/files/{path}": {"get": operation("getFile", parameter("path", "path", {"type": "array", "items": STRING}))},
        "/scans/pdf/": {"get": operation("scans_pdf_retrieve", responses={"200": {"description": "", "content": pdf}})},
        "/books": {"get": operation("listBooks", *inferred)},
    }
    source = document(paths, "3.0.3", components={"schemas": {"Attachment": attachment, "Object": obj()}})
    return generate(source, tmp_path_factory.mktemp("frameworks"))


@pytest.fixture
def skills(package, server):
    server.answer(Reply())
    with load(package, base_url=server.url) as loaded:
        yield loaded


@pytest.mark.parametrize("skill", ["add_attachment", "add_scan"])
def test_a_file_that_is_described_as_a_url_is_uploaded(skills, server, skill):
    result = skills.call(skill, {"file": FILE, "pages": [FILE], "owner": "http://127.0.0.1/users/1/"})
    assert result.status == "success", result
    assert {name: (filename, content) for name, filename, _, content in server.only.parts} == {
        "file": ("a.bin", b"\x00\xff\x01"),
        "pages": ("a.bin", b"\x00\xff\x01"),
        "owner": (None, b"http://127.0.0.1/users/1/"),
    }


def test_bytes_are_a_file_too(skills, server):
    skills.call("add_attachment", {"file": b"\x00\xff"})
    assert [content for *_, content in server.only.parts] == [b"\x00\xff"]


def test_without_a_file_the_body_stays_json(skills, server):
    body = {"file": "http://127.0.0.1/a.bin", "owner": None}
    skills.call("add_attachment", body)
    assert json.loads(server.only.body) == body


@pytest.mark.parametrize(
    ("skill", "arguments"),
    [
        ("add_link", {"file": FILE}),
        ("add_attachment", {"file": FILE, "homepage": FILE}),
        ("add_attachment", {"file": FILE, "owner": None}),
        ("add_attachment", {"file": {"path": __file__}}),
    ],
)
def test_a_file_that_cannot_be_sent_is_refused(skills, server, skill, arguments):
    assert (skills.call(skill, arguments).error_code, server.seen) == ("INVALID_ARGUMENTS", [])


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ({"title": ["Taken."], "price": ["Not a number."]}, "title: Taken; price: Not a number."),
        ({"non_field_errors": ["Wrong password."]}, "Wrong password."),
        ({"lines": [{}, {"count": ["Too few."]}]}, "lines.1.count: Too few."),
        ({"message": "Invalid", "errors": {"email": ["Taken."]}}, "Invalid; email: Taken."),
        ({"detail": [{"loc": ["body", "tags", 0], "msg": "Too long"}]}, "tags.0: Too long."),
        (
            {"message": ["a is short", "b is long", "c is odd", "d is even"]},
            "a is short; b is long; c is odd; d is even.",
        ),
    ],
)
def test_a_hint_has_the_problem_of_each_field(skills, server, reply, words):
    server.answer(Reply(400, reply))
    assert skills.call("list_books", {}).hint == f"The API answered 400: {words}"


def test_a_download_accepts_the_renderer_that_django_negotiates_for(skills, package, server):
    skills.call(listing(package, "operation")["GET /scans/pdf/"]["name"], {})
    assert server.only.headers["Accept"] == "application/pdf, */*;q=0.1"


def test_the_items_of_a_wildcard_are_segments(skills, server):
    assert skills.call("get_file", {"path": ["..", "a"]}).error_code == "INVALID_ARGUMENTS"
    skills.call("get_file", {"path": ["x", "a b.bin"]})
    assert server.only.path == "/files/x/a%20b.bin"


def two_rows_from(name):
    def answer(seen):
        start = int(dict(seen.query).get(name, 0))
        rows = ROWS[start : start + 2]
        span = f"{start}-{start + len(rows) - 1}" if rows else "*"
        return Reply(200, rows, {"Content-Range": f"{span}/*"} if name == "offset" else {})

    return answer


def test_a_parameter_of_inferred_type_takes_a_number_and_pages(skills, server):
    server.answer(two_rows_from("skip"))
    assert [row for page in skills.pages("list_books", {"take": 2}) for row in page.data] == ROWS


def test_the_generated_tests_pass(package):
    assert failing_tests(package) == {}


def postgrest_document():
    def taking(status, *names):
        parameters = [{"$ref": f"#/parameters/{name}"} for name in names]
        return {"tags": ["chores"], "parameters": parameters, "responses": {status: {"description": "Done"}}}

    filters = ("rowFilter.chores.id", "rowFilter.chores.task")
    shared = {
        name: {"name": name.rpartition(".")[2], "in": "query", **STRING} for name in (*filters, "offset", "limit")
    }
    shared["body.chores"] = {"name": "chores", "in": "body", "schema": {"$ref": "#/definitions/chores"}}
    shared["preferReturn"] = {"name": "Prefer", "in": "header", "enum": ["return=representation"], **STRING}
    table = {
        "get": taking("200", *filters, "offset", "limit"),
        "patch": taking("204", *filters, "body.chores", "preferReturn"),
        "delete": taking("204", *filters, "preferReturn"),
    }
    return {
        "swagger": "2.0",
        "info": {"title": "standard public schema", "version": "12"},
        "host": "0.0.0.0:9",
        "schemes": ["http"],
        "paths": {"/chores": table},
        "parameters": shared,
        "definitions": {"chores": obj("id", "task", id=INTEGER | {"description": "<pk/>"}, task=STRING)},
    }


@pytest.fixture(scope="module")
def tables(server, tmp_path_factory):
    server.answer(Reply(200, postgrest_document()))
    return generate(f"{server.url}/rest/v1/", tmp_path_factory.mktemp("postgrest"))


@pytest.fixture
def chores(tables, server):
    """The skills, and the name of each by its method."""
    names = listing(tables, "operation")
    server.answer(Reply(204, b""))
    with load(tables, base_url=server.url) as loaded:
        yield loaded, {method: names[f"{method} /chores"]["name"] for method in ("GET", "PATCH", "DELETE")}


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("DELETE", {}),
        ("DELETE", {"id": None}),
        ("DELETE", {"Prefer": "return=representation"}),
        ("PATCH", {"id": 7, "task": "Sweep"}),
        ("PATCH", {"query_id": None, "task": "Sweep"}),
    ],
)
def test_a_write_to_every_row_is_refused(chores, server, method, arguments):
    skills, names = chores
    result = skills.call(names[method], arguments, confirmed=True)
    assert result.error_code in ("MISSING_ARGUMENT", "INVALID_ARGUMENTS") and server.seen == []
    assert ("query_id" if method == "PATCH" else "id") in result.hint


def test_a_filtered_write_is_sent(chores, server):
    skills, names = chores
    skills.call(names["PATCH"], {"query_id": "eq.7", "task": "Sweep"})
    skills.call(names["DELETE"], {"task": "is.null"}, confirmed=True)
    skills.call(names["DELETE"], {"task": ""}, confirmed=True)  # PostgREST refuses it, as long as it is sent
    assert [seen.raw_query for seen in server.seen] == ["id=eq.7", "task=is.null", "task="]
    assert json.loads(server.seen[0].body) == {"task": "Sweep"}


@pytest.mark.parametrize("arguments", [{}, {"limit": "2"}])
def test_a_table_is_paged_by_offset(chores, server, arguments):
    skills, names = chores
    server.answer(two_rows_from("offset"))
    assert [row for page in skills.pages(names["GET"], arguments) for row in page.data] == ROWS


def test_the_api_is_where_its_document_was(tables, server):
    assert f"{server.url}/rest/v1/" in (tables / "README.md").read_text(encoding="utf-8")


def test_the_generated_tests_of_a_table_pass(tables):
    assert failing_tests(tables) == {}
