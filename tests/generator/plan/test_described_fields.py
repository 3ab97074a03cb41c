"""What a document says only in prose or in extensions shapes a skill's arguments."""

import pytest

from skillgen_runtime import load
from skillgen_runtime.language.fields import says_output_only, says_required
from support import INTEGER, STRING, document, failing_tests, generate, obj, operation, parameter, ref, tuned


def told(description, schema=STRING):
    return schema | {"description": description}


HIVE = obj(
    id=INTEGER,
    label=told("Required. What is painted on it."),
    yard=told("Required if the hive is moved."),
    weight=told("Output only. As last weighed."),
    required=told("Required.", {"type": "boolean"}),
    etag=told("Read-only."),
    created_at=STRING,
    updated_at=STRING,
)
CODES = INTEGER | {"enum": [2, 1]}
STATES = {
    "names": CODES | {"x-enumNames": ["Closed", "Open"]},
    "texts": CODES | {"x-enum-varnames": ["B", "A"], "x-enum-descriptions": {"1": "Open.", "2": "Closed."}},
    "azure": CODES | {"x-ms-enum": {"values": [{"value": 1, "name": "Open"}, {"value": 2, "name": "Closed"}]}},
    "titles": {"oneOf": [{"const": 1, "title": "Open"}, {"const": 2, "title": "Closed"}]},
    "table": told("| Code | Meaning |\n| --- | --- |\n| 1 | Open |\n| `2` | Closed |", CODES),
}
ID = parameter("id", "path", INTEGER, required=True)
SOURCE = document(
    {
        "/hives": {"post": operation("create_hive", body=ref("Hive"), reply=ref("Hive"))},
        "/hives/{id}": {"put": operation("update_hive", ID, body=ref("Hive"), reply=ref("Hive"))},
        "/yards": {"post": operation("create_yard", body=obj(id=STRING, created_at=STRING))},
        "/frames": {
            "get": operation(
                "list_frames",
                parameter("hive", description="(Required) The hive."),
                parameter("alt", schema=STRING | {"enum": ["json", "media", "proto"]}),
                parameter("format", schema=STRING | {"enum": ["json", "xml"], "default": "xml"}),
                parameter("output", schema=STRING | {"enum": ["json", "csv"]}),
                parameter("signature", description="Authentication signature for request"),
                parameter("colour", schema=STRING | {"enum": ["red"], "x-enum-varnames": ["ColourRed"]}),
                *(parameter(name, schema=schema) for name, schema in STATES.items()),
            )
        },
        "/swarms": {
            "post": operation(
                "search_swarms",
                parameter("maxResults"),
                body=obj(
                    maxResults=INTEGER,
                    hmac=told("A hash of the parameters of this request."),
                    count={"type": "number", "format": "int32"},
                    since={"type": "object", "format": "date-time"},
                    tags={"type": "object", "items": STRING},
                    seen={"type": "string", "format": "date-time", "example": "2024-05-01T09:30:00"},
                ),
            )
        },
        "/queens/{id?}": {"get": operation("get_queen", ID), "delete": operation("delete_queen", ID)},
        "/tools.{format}": {
            "get": operation(
                "list_tools",
                parameter("format", "path", required=True),
                parameter("User-Agent", "header", required=True),
                parameter("output", description="The response's format: json or xml."),
                reply=obj(name=STRING),
            )
        },
        "/files/*": {"get": operation("get_file", parameter("*", "path", required=True))},
        "/bees?q={q}": {"get": operation("search_bees", parameter("q", "path"), parameter("q"))},
    },
    components={"schemas": {"Hive": HIVE}},
)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(SOURCE, tmp_path_factory.mktemp("described"))


@pytest.fixture
def skills(package, server):
    with load(package, base_url=server.url) as loaded:
        yield loaded


def arguments(skills, name):
    schema = skills[name].input_schema
    return set(schema["properties"]), set(schema.get("required", ()))


@pytest.mark.parametrize(
    "text", ["Required. A name.", "A name (required)", "A name - mandatory.", "**Required** A name"]
)
def test_a_label_requires(text):
    assert says_required(text)


@pytest.mark.parametrize(
    "text",
    [
        "Required if paid.",
        "A card (required for refunds).",
        "Whether a PIN is required.",
        "Required approvals.",
        "Not required.",
        "Required: false",
        "(Required*) Give it or the phone.",
        "Required. Either this or the phone.",
    ],
)
def test_other_uses_of_the_word_do_not(text):
    assert not says_required(text)


@pytest.mark.parametrize(
    ("name", "text"),
    [("readOnly", "Read-only."), ("mode", "Mount it read-only."), ("tag", "Read-only. Can be set once.")],
)
def test_a_setting_is_no_output(name, text):
    assert not says_output_only(name, text)


def test_creating_asks_for_what_is_required_and_not_for_what_the_server_sets(skills):
    assert arguments(skills, "create_hive") == ({"label", "yard", "required"}, {"label"})
    assert arguments(skills, "create_yard") == ({"id", "created_at"}, set())
    kept = {"id", "label", "yard", "required", "etag"}
    assert arguments(skills, "update_hive") == (kept, {"id"})


def test_an_override_brings_a_field_back(tmp_path):
    package = tuned(SOURCE, {"skills": {"create_hive": {"arguments": {"id": {"pin": False}}}}}, tmp_path)
    with load(package) as skills:
        assert "id" in arguments(skills, "create_hive")[0]


def test_the_reply_is_asked_for_as_json(skills, server):
    assert arguments(skills, "list_frames") == ({"hive", "output", "colour", *STATES}, {"hive"})
    skills.call("list_frames", {"hive": "a"})
    assert dict(server.only.query) == {"hive": "a", "format": "json"}


def test_formats_need_no_enum(skills, server):
    assert arguments(skills, "list_tools")[0] == set()
    skills.call("list_tools", {})
    assert (server.only.path, dict(server.only.query)) == ("/tools.json", {"output": "json"})


def test_values_keep_their_meanings(skills):
    properties = skills["list_frames"].input_schema["properties"]
    assert {properties[name]["description"] for name in STATES} == {"Values: 1 = Open; 2 = Closed."}
    assert "description" not in properties["colour"]


def test_an_argument_is_offered_once_under_a_plain_name(skills):
    assert arguments(skills, "search_swarms")[0] == {"maxResults", "hmac", "count", "since", "tags", "seen"}
    assert arguments(skills, "search_bees")[0] == {"q"}
    assert arguments(skills, "get_file")[0] == {"path"}


def test_real_values_pass_and_impossible_days_do_not(skills):
    passes = skills["search_swarms"].validator.passes
    assert passes({"since": "2024-05-01T09:30:00Z", "tags": ["a"], "seen": "2024-02-29T09:30:00"})
    assert not passes({"count": 1.5})
    assert not passes({"seen": "2023-02-29T09:30:00"})


def test_only_a_read_may_leave_out_its_last_segment(skills, server):
    skills.call("get_queen", {})
    skills.call("get_queen", {"id": 7})
    assert [request.path for request in server.seen] == ["/queens", "/queens/7"]
    assert arguments(skills, "delete_queen")[1] == {"id"}


def test_a_token_in_every_body_is_a_credential(tmp_path):
    body = obj("token", token=told("The token that signing in gave."), text=STRING)
    paths = {f"/{name}s": {"post": operation(f"create_{name}", body=body)} for name in ("note", "task", "memo")}
    with load(generate(document(paths), tmp_path)) as skills:
        assert arguments(skills, "create_note")[0] == {"text"}


def test_the_generated_tests_agree(package):
    assert failing_tests(package) == {}
