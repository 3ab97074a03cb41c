"""Documents whose letter, as frameworks and hurried authors write it, would give a skill that cannot work."""

import json
import shutil

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import INTEGER, STRING, cli, document, failing_tests, generate, obj, operation, parameter, ref, write

ID = parameter("id", "path")
FLAG = {"type": "boolean"}
TOKEN = obj(IsCancellationRequested=FLAG, CanBeCanceled=FLAG, WaitHandle=obj())
HMAC = STRING | {"format": "binary", "description": "A hash of the secret and this request's parameters."}
KILNS = {"type": "array", "items": ref("Kiln")}
ENVELOPE = obj(data=obj(id=STRING, tags={"type": "array"}), links=obj(current=STRING, next=STRING))


def failing(name, status, text, *parameters):
    return operation(name, *parameters, responses={"200": {"description": "Done"}, status: {"description": text}})


def nullable(schema):
    return {"nullable": True, "oneOf": [schema]}


PATHS = {
    "/kilns": {
        "get": operation(
            "list_kilns",
            parameter("marker", schema=INTEGER, description="Offset in the result list."),
            parameter("lit", schema={"type": "number", "format": "string", "default": "false"}),
            parameter("shelves", schema=STRING | {"format": "byte", "minimum": 1}, required=True),
            parameter("photo", schema=STRING | {"format": "byte"}),
            parameter("canBeCanceled", schema=FLAG),
            body=TOKEN,
            reply=obj(kilns=KILNS),
        ),
        "post": operation("create_kiln", parameter("stop", schema=TOKEN), body=nullable(ref("Kiln"))),
    },
    "/kilns/{id}": {
        "get": operation(
            "get_kiln", ID, parameter("ct.CanBeCanceled"), parameter("ct.WaitHandle.Handle"), reply=ENVELOPE
        ),
        "put": operation("replace_kiln", ID, body=ref("Kiln")),
        "patch": failing("update_kiln", "409", "The name is already in use.", ID),
        "delete": failing("delete_kiln", "412", "Billing must be enabled.", ID),
    },
    "/kilns/{id}/fire": {"post": failing("fire_kiln", "409", "Its status does not allow firing.", ID)},
    "/shops/{shopId}/glazes/{id}": {
        "get": failing("get_glaze", "404", "The shopId and/or brandId not found.", parameter("shopId", "path"), ID)
    },
    "/pots": {"post": operation("create_pot", body=obj(name=STRING)), "options": operation("describe_pots")},
    "/pots/{id}": {"get": operation("get_pot", ID)},
    "/moulds": {"post": operation("create_mould", body=obj("id", id=STRING))},
    "/moulds/{id}": {"get": operation("get_mould", ID)},
    "/note": {
        "post": operation("create_note", body=obj(text=STRING)),
        "get": operation("get_note", ID | {"in": "query"}),
    },
    "/notes": {"get": operation("list_notes")},
    "/reports": {
        "post": operation("create_report", requestBody={"content": {"multipart/form-data": {"schema": obj(hmac=HMAC)}}})
    },
    "/pages/{name}{extension}": {
        "get": operation(
            "get_page",
            parameter("name", "path"),
            parameter("extension", "path", STRING | {"enum": [".json"]}),
            responses={"200": {"description": "Done", "content": {"application/html": {"schema": obj(title=STRING)}}}},
        )
    },
    "/user": {
        "put": operation("update_user", body=obj(displayName=STRING)),
        "post": operation("create_user", body=obj(displayName=STRING)),
    },
    "/users/upsert": {"post": operation("upsert_user", body=obj(identification=obj(), properties=obj()))},
    "/accounts/upsert": {"post": operation("upsert_account", body=obj(properties=obj(role=STRING)))},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    source = document(PATHS, "3.0.3", components={"schemas": {"Kiln": obj("name", id=STRING, name=STRING)}})
    return generate(source, tmp_path_factory.mktemp("misleading"))


@pytest.fixture
def skills(package, opened):
    return opened(package)


def test_a_cancellation_token_is_no_argument_and_what_is_required_comes_first(skills):
    found = {name: list(skills[name].input_schema["properties"]) for name in ("list_kilns", "create_kiln", "get_kiln")}
    assert found == {
        "list_kilns": ["shelves", "canBeCanceled", "lit", "marker", "photo"],
        "create_kiln": ["name", "id"],
        "get_kiln": ["id"],
    }


def test_a_format_corrects_the_type(skills, server):
    assert skills.call("list_kilns", {"shelves": 0}).error_code == "INVALID_ARGUMENTS"
    skills.call("list_kilns", {"shelves": 2, "lit": "true", "photo": "YQ=="})
    assert dict(server.seen[0].query) == {"shelves": "2", "lit": "true", "photo": "YQ=="} and not server.seen[0].body


def test_a_signature_in_the_body_is_sent_as_text(skills, server):
    assert skills.call("create_report", {"hmac": "0af3"}).status == "success"
    assert b'name="hmac"\r\n' in server.seen[0].body and b"0af3" in server.seen[0].body


def test_a_path_that_ends_in_json_gives_its_object(skills, server):
    server.answer(Reply(200, {"title": "Clay"}))
    assert skills.call("get_page", {"name": "clay"}).for_model().data == {"title": "Clay"}


def test_the_generated_tests_read_the_document_the_same_way(package):
    assert failing_tests(package, "get_page", "list_kilns", "get_kiln", "create_kiln", "create_report") == {}


def test_paging_goes_by_what_an_argument_is_said_to_be(skills):
    assert skills["list_kilns"].policy.paging["offset"] == "marker"
    assert skills["get_kiln"].policy.paging is True


def test_a_write_is_settled_only_by_a_read_that_can_be_called_without_its_reply(skills):
    found = [list(skills[name].policy.settled_by) for name in ("create_pot", "create_mould", "create_note")]
    assert found == [[], ["get_mould"], ["list_notes"]]


def test_facts_about_a_user_grant_nothing(skills):
    found = [skills[name].effect for name in ("update_user", "upsert_user", "create_user", "upsert_account")]
    assert found == ["write", "write", "destructive", "destructive"]


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("update_kiln", 409, "That already exists, or is already in use."),
        ("delete_kiln", 412, "That cannot be done as things stand now."),
        ("fire_kiln", 409, "That cannot be done to this kiln as it stands now."),
    ],
)
def test_a_conflict_is_told_as_the_document_explains_it(skills, server, name, status, message):
    server.answer(Reply(status))
    assert skills.call(name, {"id": "k1"}, confirmed=True).user_message == message


def test_a_404_that_names_other_ids_blames_no_one_thing(skills, server):
    server.answer(Reply(404))
    assert skills.call("get_glaze", {"shopId": "s", "id": "g"}).error_code == "NOT_FOUND"


@pytest.mark.parametrize(("in_body", "sent"), [("k1", [{"id": "k1", "name": "Big"}]), ("k2", [])])
def test_a_step_cannot_give_two_values_for_one_argument(package, tmp_path, opened, server, in_body, sent):
    step = {
        "stepId": "put",
        "operationId": "replace_kiln",
        "parameters": [{"name": "id", "in": "path", "value": "k1"}],
        "requestBody": {"payload": {"id": in_body, "name": "Big"}},
    }
    flows = {
        "arazzo": "1.1.0",
        "sourceDescriptions": [{"name": "kilns", "url": server.url}],
        "workflows": [{"workflowId": "refit", "summary": "Refit a kiln", "steps": [step]}],
    }
    own = shutil.copytree(package, tmp_path / "demo", ignore=shutil.ignore_patterns("__pycache__"))
    assert cli("from-arazzo", write(tmp_path / "flows.json", flows), own).exit_code == 0
    result = opened(own).call("refit", {}, confirmed=True)
    assert [json.loads(seen.body) for seen in server.seen] == sent
    assert sent or "two values for id" in result.hint


@pytest.mark.parametrize(("header", "left"), [("X-Api-Key", {"name"}), ("X-Shop", {"key", "name"})])
def test_a_key_in_the_body_stands_in_for_the_header_that_other_operations_take(tmp_path, header, left):
    body = nullable(obj(key=STRING, name=STRING))
    paths = {f"/{thing}": {"post": operation(f"save_{thing}", body=body)} for thing in ("pot", "kiln", "glaze")}
    paths["/pot/{id}"] = {"delete": operation("delete_pot", ID, parameter(header, "header", required=True))}
    package = generate(document(paths, "3.0.3"), tmp_path)
    assert failing_tests(package, "save_pot") == {}
    with load(package) as skills:
        assert set(skills["save_pot"].input_schema["properties"]) == left
