"""Plumbing is no argument, and a body's required fields are asked for."""

import json

import pytest

from skillgen_runtime import load
from support import INTEGER, STRING, as_json, document, generate, listing, obj, operation, parameter, tuned


def required(name, location="query", **schema):
    return parameter(name, location, STRING | schema, required=True)


# Each parameter, and the value that is sent for it.
PLUMBING = [
    (required("api-version"), "2024-05-01"),
    (required("api-version", example="2019-01-01"), "2024-05-01"),
    (required("api_version", example="7.1"), "7.1"),
    (required("X-Api-Version", "header", default="3"), "3"),
    (required("Test-Version", "header", example="2024-05-01"), "2024-05-01"),
    (required("v", description="The version of the API to use.", enum=["2023-01-01", "2024-05-01"]), "2024-05-01"),
    (required("Action", enum=["ListQueues"]), "ListQueues"),
    (required("X-Amz-Target", "header", const="Keys.List"), "Keys.List"),
    (required("X-Requested-With", "header", default="XMLHttpRequest"), "XMLHttpRequest"),
    (parameter("X-Amz-Date", "header"), None),
    (parameter("traceparent", "header"), None),
    (parameter("X-Request-ID", "header"), None),
    (parameter("X-CSRF-Token", "header"), None),
    (parameter("callback", description="JSONP"), None),
    (parameter("prettyPrint"), None),
    (parameter("quotaUser"), None),
    (parameter("uploadType", description="Legacy upload protocol."), None),
]
ARGUMENTS = [
    required("version", description="The version of the page.", example="3"),
    required("action", enum=["start", "stop"], default="start"),
    required("api-version", enum=["1", "2"]),
    required("X-Request-ID", "header", example="abc"),
    required("X-CSRF-Token", "header"),
    parameter("X-Test-Version", "header", INTEGER, description="The entry's current version."),
    parameter("api_version", description="Filter events by API version."),
    parameter("action"),
    parameter("callback", description="The URL that is told when the job ends."),
    parameter("request_id"),
    parameter("X-Trace", "header"),
    parameter("uploadType", description="Whether it is a photo or a video."),
    parameter("X-Request-ID", "header", description="Makes the call idempotent."),
]


def dated(paths):
    return document(paths, info={"title": "Test", "version": "2024-05-01"})


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    groups = {"hidden": [one for one, _ in PLUMBING], "shown": ARGUMENTS}
    paths = {
        f"/{group}/n{number}": {"get": operation(f"get_{group}_n{number}", one)}
        for group, parameters in groups.items()
        for number, one in enumerate(parameters)
    }
    call = obj("jsonrpc", "method", "q", jsonrpc={"const": "2.0"}, method={"enum": ["find"]}, q=STRING, version=STRING)
    paths["/rpc"] = {"post": operation("send_call", body=call)}
    paths["/#Action=Purge"] = {"get": operation("get_purge", required("Action"))}
    return generate(dated(paths), tmp_path_factory.mktemp("plumbing"))


def test_required_plumbing_is_sent_and_the_rest_is_left_out(package, server):
    by_operation = listing(package, "operation")
    with load(package, base_url=server.url) as skills:
        for number, (one, value) in enumerate(PLUMBING):
            skill = by_operation[f"GET /hidden/n{number}"]
            assert not skill["arguments"], one
            assert skills.call(skill["name"], {}).status == "success"
            seen = server.seen[-1]
            assert (seen.headers if one["in"] == "header" else dict(seen.query)).get(one["name"]) == value, one


def test_namesakes_and_values_that_the_document_lacks_stay_arguments(package):
    by_operation = listing(package, "operation")
    for number, one in enumerate(ARGUMENTS):
        assert [*by_operation[f"GET /shown/n{number}"]["arguments"].values()] == [{k: one[k] for k in ("in", "name")}]


def test_a_selector_is_filled_in_a_body_and_from_the_path_key(package, server):
    by_operation = listing(package, "operation")
    assert by_operation["POST /rpc"]["arguments"].keys() == {"q", "version"}
    with load(package, base_url=server.url) as skills:
        skills.call(by_operation["POST /rpc"]["name"], {"q": "x"}, confirmed=True)
        skills.call(by_operation["GET /#Action=Purge"]["name"], {}, confirmed=True)
    assert json.loads(server.seen[0].body) == {"jsonrpc": "2.0", "method": "find", "q": "x"}
    assert server.seen[1].query == [("Action", "Purge")]


def test_a_call_may_repeat_a_pinned_version_and_cannot_change_it(package, server):
    name = listing(package, "operation")["GET /hidden/n0"]["name"]
    with load(package, base_url=server.url) as skills:
        assert skills.call(name, {"api_version": "2024-05-01"}).status == "success"
        assert skills.call(name, {"api_version": "2020-01-01"}).error_code == "INVALID_ARGUMENTS"
    assert server.only.query == [("api-version", "2024-05-01")]


def test_an_override_brings_plumbing_back_and_a_release_number_is_no_version(tmp_path, server):
    parameters = required("api-version"), required("Action", enum=["List"]), parameter("pretty"), parameter("quotaUser")
    paths = {"/notes": {"get": operation("list_notes", *parameters)}}
    source = document(paths, info={"title": "Test", "version": "1.4.2"})
    package = tuned(source, {"arguments": {"pretty": {"pin": False}, "quotaUser": {"pin": {"value": "me"}}}}, tmp_path)
    with load(package, base_url=server.url) as skills:
        skills.call("list_notes", {"api_version": "2", "pretty": "yes"})
    assert dict(server.seen[0].query) == {"api-version": "2", "Action": "List", "pretty": "yes", "quotaUser": "me"}


def test_a_field_that_repeats_the_signing_header_is_a_credential(tmp_path, server):
    client = STRING | {"description": "May be given here or in the `ACME-CLIENT-ID` header."}
    paths = {f"/{name}": {"post": operation(f"add_{name}", body=obj(client_id=client, q=STRING))} for name in "xyz"}
    paths["/bills"] = {"post": operation("add_bill", body=obj(client_id=STRING | {"description": "Who pays."}))}
    schemes = {"client": {"type": "apiKey", "in": "header", "name": "ACME-CLIENT-ID"}}
    source = document(paths, security=[{"client": []}], components={"securitySchemes": schemes})
    by_operation = listing(generate(source, tmp_path), "operation")
    assert [*by_operation["POST /x"]["arguments"]] == ["q"]
    assert [*by_operation["POST /bills"]["arguments"]] == ["client_id"]


@pytest.mark.parametrize("is_swagger", [False, True])
def test_required_fields_are_asked_for_unless_the_body_is_said_to_be_optional(tmp_path, is_swagger):
    def post(schema, **stated):
        if is_swagger:
            return {"post": operation(None, {"name": "body", "in": "body", "schema": schema, **stated})}
        return {"post": operation(requestBody={"content": as_json(schema), **stated})}

    issue = obj("title", title=STRING, text=STRING)
    paths = {"/issues": post(issue), "/drafts": post(issue, required=False), "/notes": post(obj(text=STRING))}
    source = {"swagger": "2.0", "info": {"title": "Test"}, "paths": paths} if is_swagger else document(paths)
    skills = listing(generate(source, tmp_path), "operation")
    asked = {key: skill["input_schema"].get("required") for key, skill in skills.items()}
    assert asked == {"POST /issues": ["title"], "POST /drafts": None, "POST /notes": None}
