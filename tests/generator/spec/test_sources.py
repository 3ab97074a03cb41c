"""Where a document comes from, which references it may follow, and which operations are chosen."""

import json

import pytest

from loopback import Reply, closed_port
from skillgen_runtime import load
from support import SPECS, STRING, attempt, cli, document, failing_tests, generate, listing, obj, operation, ref, write

NOTE = obj("text", text=STRING)


def referring_to(target):
    return document({"/notes": {"post": operation("addNote", body={"$ref": target})}})


def serve(server, files):
    server.answer(lambda seen: Reply(200, files[seen.path]) if seen.path in files else Reply(404))


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("--include customer", {"get_customer", "list_customers"}),
        ("--include /coupons*", {"check_coupon", "issue_coupon", "revoke_coupon"}),
        ("--include DELETE --include queryOrder", {"revoke_coupon", "query_order"}),
        ("--include tag:coupon --exclude method:get --exclude revokeCoupon", {"issue_coupon"}),
    ],
)
def test_a_selection_goes_by_tag_path_method_or_id(options, names, tmp_path):
    assert set(listing(generate(SPECS / "shop.yaml", tmp_path, *options.split()))) == names


def test_only_the_schemas_that_the_selection_needs_are_generated(tmp_path):
    package = generate(SPECS / "shop.yaml", tmp_path, "--include", "checkStock")
    assert {file.stem for file in package.glob("models/*/*.py")} == {"__init__", "stock"}
    assert "Order" not in json.loads((package / "source.json").read_bytes())["components"]["schemas"]
    assert failing_tests(package) == {}


@pytest.mark.parametrize(
    ("options", "words"), [(["--include", "cupon"], "Did you mean coupon"), (["--exclude", "*"], "no operation")]
)
def test_an_empty_selection_is_refused(options, words, tmp_path):
    result = attempt(SPECS / "shop.yaml", tmp_path, *options)
    assert result.exit_code == 2 and words in result.stderr


def test_a_bad_operation_is_skipped_unless_strict(tmp_path):
    source = document({"/a": {"get": operation("getThing"), "put": operation("setThing", body=ref("Gone"))}})
    strict = attempt(source, tmp_path, "--strict")
    assert strict.exit_code == 2 and not (tmp_path / "out").exists()
    lenient = attempt(source, tmp_path)
    assert lenient.exit_code == 0 and "Skipped 1 operation" in lenient.stdout
    for result in (strict, lenient):
        assert all(words in result.stderr for words in ("ref-dangling", "PUT /a", "Gone", "#/paths/~1a/put"))
    assert list(listing(tmp_path / "out" / "demo")) == ["get_thing"]
    assert failing_tests(tmp_path / "out" / "demo") == {}
    assert attempt(source, tmp_path, "--strict", "--exclude", "PUT").exit_code == 0


def test_a_url_resolves_its_references_and_its_server_against_itself(server, tmp_path):
    root = referring_to("../common/note.json") | {"servers": [{"url": "/api"}]}
    serve(server, {"/docs/openapi.json": root, "/common/note.json": NOTE, "/api/notes": {}})
    with load(generate(f"{server.url}/docs/openapi.json", tmp_path)) as skills:
        assert skills.call("add_note", {"text": "a"}).status == "success"


def test_a_url_that_cannot_be_fetched_is_refused(server, tmp_path):
    serve(server, {"/page": b"<!doctype html><title>Docs</title>"})
    with closed_port() as nowhere:
        for url, words in ((f"{server.url}/x", "404"), (f"{server.url}/page", "web page"), (nowhere, "fetched")):
            result = attempt(url, tmp_path)
            assert result.exit_code == 2 and words in result.stderr and url in result.stderr


def test_a_reference_may_lead_to_a_sibling_folder_and_back(tmp_path):
    write(tmp_path / "common" / "my note.yaml", obj("text", text={"$ref": "../api/root.json#/x-text"}))
    root = write(tmp_path / "api" / "root.json", referring_to("../common/my%20note.yaml") | {"x-text": STRING})
    assert listing(generate(root, tmp_path))["add_note"]["input_schema"]["properties"]["text"]["type"] == "string"


@pytest.mark.parametrize("kind", ["absolute path", "file URL", "another host"])
def test_a_far_reference_is_followed_only_on_request(kind, server, tmp_path):
    file = write(tmp_path / "note.json", NOTE)
    serve(server, {"/note.json": NOTE})
    target = {"absolute path": str(file), "file URL": file.as_uri(), "another host": f"{server.url}/note.json"}[kind]
    refused = attempt(referring_to(target), tmp_path)
    assert (refused.exit_code, server.seen) == (2, []) and "--follow-remote-refs" in refused.stderr
    package = generate(referring_to(target), tmp_path, "--follow-remote-refs")
    assert list(listing(package)["add_note"]["arguments"]) == ["text"]


def test_a_fetched_document_never_reads_a_local_file(server, tmp_path):
    serve(server, {"/openapi.json": referring_to(write(tmp_path / "note.json", NOTE).as_uri())})
    result = attempt(f"{server.url}/openapi.json", tmp_path, "--follow-remote-refs")
    assert result.exit_code == 2 and "ref-refused" in result.stderr


def test_a_redirect_does_not_take_a_reference_to_another_host(server, other_server, tmp_path):
    server.answer(Reply(200, referring_to("note.json")), Reply(302, headers={"Location": f"{other_server.url}/n"}))
    assert (attempt(f"{server.url}/openapi.json", tmp_path).exit_code, other_server.seen) == (2, [])


@pytest.mark.parametrize(
    ("file", "name"), [("pet-store.v2.json", "pet_store"), ("openapi.json", "ferry"), ("email.json", "email_api")]
)
def test_the_default_name_can_be_imported(file, name, tmp_path):
    source = document({"/a": {"get": operation("getThing")}}, info={"title": "The Ferry API"})
    result = cli("from-openapi", write(tmp_path / file, source), "--out", tmp_path / "out")
    assert result.exit_code == 0
    assert [folder.name for folder in tmp_path.glob("out/*")] == [name]
