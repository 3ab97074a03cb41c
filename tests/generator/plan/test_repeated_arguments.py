"""A value that the document asks for twice, or describes against its own schema."""

import json

import pytest

from support import STRING, cli, document, failing_tests, generate, listing, obj, operation, parameter, tuned, write

PET = {"$ref": "#/components/schemas/Pet"}
COMPONENTS = {"schemas": {"Pet": obj("id", id=STRING, name=STRING, ownerId=STRING)}}


def in_path(name, **rest):
    return parameter(name, "path", required=True, **rest)


def body(schema, content_type="application/json"):
    return {"content": {content_type: {"schema": schema}}}


def typed(name, schema, **rest):
    return parameter(name, **rest) | {"schema": schema}


PATHS = {
    "/owners/{ownerId}/pets/{id}": {
        "put": operation("replace_pet", in_path("ownerId"), in_path("id"), requestBody=body(PET))
    },
    "/names/{name}": {"put": operation("rename_pet", in_path("name"), requestBody=body(PET))},
    "/zones/{zoneName}": {
        "get": operation(
            "get_zone",
            in_path("zoneName", description="Automatically added"),
            parameter("zone_name", required=True, description="The zone's domain."),
            requestBody=body({"type": "object"}),
        ),
        "delete": operation("delete_zone", in_path("zoneName"), parameter("zone_name", required=True)),
    },
    "/jobs/{jobId}": {
        "get": operation(
            "get_job",
            in_path("jobId", description="Automatically added"),
            typed("job_id", {"type": "integer"}, required=True),
        )
    },
    "/rules": {
        "post": operation("create_rule", requestBody=body({"oneOf": [obj("a", a=STRING), obj("b", b=STRING)]})),
        "put": operation("replace_rule", requestBody=body({"anyOf": [obj("a", a=STRING), obj(b=STRING)]})),
        "get": operation(
            "list_rules",
            typed("since", STRING | {"format": "date-time"}, description="A day, as YYYY-MM-DD."),
            typed("until", STRING | {"default": "2025-03-04T13:50:18.778Z"}),
            typed("order", {"enum": ["up", "down"], "default": "date"}),
            parameter("x-fapi-auth-date", "header"),
        ),
    },
    "/files": {
        "post": operation(
            "create_file", requestBody=body(obj(file=STRING | {"description": "Binary file."}), "multipart/form-data")
        )
    },
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(document(PATHS, components=COMPONENTS), tmp_path_factory.mktemp("repeats"))


def test_only_a_sure_repeat_is_merged(package):
    found = {name: set(skill["arguments"]) for name, skill in listing(package).items()}
    assert found["replace_pet"] == {"ownerId", "id", "name", "body_ownerId"}
    assert found["rename_pet"] == {"name", "id", "body_name", "ownerId"}
    assert (found["get_zone"], found["delete_zone"]) == ({"zoneName"}, {"zoneName", "zone_name"})
    assert failing_tests(package) == {}


def test_one_argument_goes_to_both_places(package, server, opened):
    skills = opened(package)
    skills.call("replace_pet", {"ownerId": "o", "id": "p", "name": "Rex"}, confirmed=True)
    skills.call("get_zone", {"zoneName": "a.org"})
    put, get = server.seen
    assert (put.path, json.loads(put.body)) == ("/owners/o/pets/p", {"id": "p", "name": "Rex"})
    assert (get.path, get.raw_query) == ("/zones/a.org", "zone_name=a.org")


def test_an_override_keeps_both_and_so_does_a_later_update(tmp_path):
    source = document({"/zones/{zoneName}": PATHS["/zones/{zoneName}"]})
    package = tuned(source, {"arguments": {"zone_name": {"description": "A zone."}}}, tmp_path)
    write(package / "overrides.yaml", {"arguments": {}})
    cli("update", package)
    assert set(listing(package)["get_zone"]["arguments"]) == {"zoneName", "zone_name"}


def test_a_body_is_required_if_every_alternative_requires_a_field(package):
    skills = listing(package)
    assert skills["create_rule"]["input_schema"]["required"] == ["body"]
    assert "required" not in skills["replace_rule"]["input_schema"]


def test_the_text_outranks_a_schema_that_contradicts_it(package, server, opened):
    schema = listing(package)["list_rules"]["input_schema"]
    assert set(schema["properties"]) == {"since", "until", "order"} and '"default"' not in json.dumps(schema)
    skills = opened(package)
    skills.call("list_rules", {"since": "2030-01-31"})
    skills.call("create_file", {"file": {"filename": "a.txt", "text": "Hi"}}, confirmed=True)
    assert server.seen[0].raw_query == "since=2030-01-31"
    assert b'filename="a.txt"' in server.seen[1].body
