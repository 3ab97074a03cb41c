"""What frameworks write loosely is read as their servers mean it, and what only looks like it stays as written."""

import pytest

from skillgen_runtime import load
from skillgen_runtime.common.routes import SPANS_SEGMENTS, read_route
from support import INTEGER, STRING, attempt, document, failing_tests, generate, obj, operation, parameter, ref

TIME = STRING | {"format": "date-time"}
LOCAL, ZONED = "2031-04-05T18:30:00", "2031-04-05T18:30:00Z"
OBJECT = {"type": "object"}

# A field's schema, values that it takes, and values that it refuses.
FIELDS = {
    "any_const": ({"type": "object", "oneOf": [{"const": "a"}, {"const": "b"}]}, ["a"], [{}, "c"]),
    "literal": (STRING | {"pattern": r"/^a\/\d$/g"}, ["a/1"], ["/a/1/", "A/1"]),
    "literal_flag": (STRING | {"pattern": "/^[a-f]+$/iu"}, ["aF"], ["g"]),
    "literal_unanchored": (STRING | {"pattern": r"/\d{4}/"}, ["1234"], ["12"]),
    "literal_php": (STRING | {"pattern": "#^a+$#"}, ["aa"], ["b"]),
    "literal_word": (STRING | {"pattern": "/abc/i"}, ["ABC"], ["x"]),
    "folder_like_flags": (STRING | {"pattern": "/users/ids"}, ["/users/ids"], ["users"]),
    "folder": (STRING | {"pattern": "/api/"}, ["/api/x"], ["api"]),
    "folders": (STRING | {"pattern": r"/users/\d+/"}, ["/users/1/"], ["users/1"]),
    "folder_shown": (STRING | {"pattern": "/[a-z]+/", "example": "/top/"}, ["/a/"], ["top"]),
    "zoned": (TIME | {"example": ZONED}, [ZONED], [LOCAL]),
    "zoned_by_pattern": (TIME | {"pattern": "^20.*"}, [ZONED], [LOCAL]),
    "local": (TIME | {"examples": ["2031-04-05 18:30"]}, [LOCAL, ZONED], ["tonight", "2031-13-05T18:30:00"]),
    "local_by_pattern": (TIME | {"pattern": r"^[\d-]{10}T[\d:]{8}Z?$"}, [LOCAL, ZONED], ["tonight"]),
    "local_by_java": (TIME | {"pattern": "yyyy-MM-dd'T'HH:mm:ss"}, [LOCAL], ["tonight"]),
    "local_by_parent": (ref("Slot"), [{"at": LOCAL}], [{"until": LOCAL}]),
    "local_by_use": (ref("Visit"), [{"at": LOCAL}], [{"at": "tonight"}]),
    "local_by_part": ({"allOf": [TIME, {"pattern": r"^[\d-]{10}T[\d:]{8}$"}]}, [LOCAL], ["tonight"]),
    "local_by_enum": (TIME | {"enum": [LOCAL]}, [LOCAL], [ZONED]),
    "any_nested": (OBJECT | {"anyOf": [ref("Scalar"), {"type": "boolean"}]}, ["a", 1, True], [{}]),
    "any_wrapped": (OBJECT | {"anyOf": [{"allOf": [ref("Level")]}, INTEGER]}, ["low", 1], [{}, "other"]),
    "any_listed": (OBJECT | {"anyOf": [{"enum": ["a"]}, INTEGER]}, ["a", 1], [{}, "b"]),
    "any_no_members": (OBJECT | {"properties": {}, "anyOf": [STRING, INTEGER]}, ["a", 1], [{}]),
    "any_of": (OBJECT | {"oneOf": [ref("Level"), INTEGER]}, ["low", 1], [{}, "other"]),
    "any_enum": (OBJECT | {"enum": ["a", "b"]}, ["a"], [{}, "c"]),
    "not_text": (STRING | {"oneOf": [ref("Slot"), INTEGER]}, [{}, 1], ["a"]),
    "narrowed": (STRING | {"anyOf": [STRING, INTEGER]}, ["a"], [1]),
    "one_required": (OBJECT | {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, [{"a": 1}], ["a", {}]),
    "port": ({"x-kubernetes-int-or-string": True}, [80, "web"], [True]),
    "pasted": ({"definitions": {"N": INTEGER}, "type": "array", "items": {"$ref": "#/definitions/N"}}, [[1]], [["a"]]),
    "pasted_too": ({"definitions": {"N": STRING}, "$ref": "#/definitions/N"}, ["a"], [1]),
    "repeated": (obj(a=INTEGER, b={"$ref": "#/properties/a"}), [{"b": 1}], [{"b": "a"}]),
}
SCHEMAS = {
    "Level": STRING | {"enum": ["low"]},
    "Scalar": {"oneOf": [STRING, INTEGER]},
    "Clock": dict(TIME),
    "Visit": obj(at={"allOf": [ref("Clock")], "example": LOCAL}),
    "Moment": TIME,
    "Slot": obj(at=ref("Moment"), until=TIME) | {"example": {"at": LOCAL, "until": ZONED}},
    "Size": obj("width", "height", width=INTEGER, height=INTEGER),
    "Named": obj("name", name=STRING, id=INTEGER | {"readOnly": True}),
    "Box": {"allOf": [ref("Named"), obj("size", size=ref("Size"), inner=ref("Box"), level=ref("Level"))]},
    "Shelf": obj("box", box=ref("Box"), sizes={"type": "array", "items": ref("Size")}),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    patch = {"required": True, "content": {"application/merge-patch+json; charset=utf-8": {"schema": ref("Shelf")}}}
    paths = {
        "/things": {
            "post": operation("addThing", body=obj(**{name: row[0] for name, row in FIELDS.items()})),
            "get": operation("listThings", parameter("since", schema=TIME, example=LOCAL)),
        },
        "/shelf": {
            "patch": operation("updateShelf", requestBody=patch),
            "put": operation("replaceShelf", body=ref("Shelf")),
        },
    }
    return generate(document(paths, components={"schemas": SCHEMAS}), tmp_path_factory.mktemp("quirks"))


def accepts(package, skill, **arguments):
    with load(package) as skills:
        return skills[skill].validator.checker.is_valid(arguments)


@pytest.mark.parametrize("name", FIELDS)
def test_a_field_takes_what_its_server_does(name, package):
    _, good, bad = FIELDS[name]
    assert [value for value in (*good, *bad) if accepts(package, "add_thing", **{name: value})] == good


def test_a_parameters_example_shows_a_local_time(package):
    assert accepts(package, "list_things", since=LOCAL)


def test_a_merge_patch_is_partial_except_in_arrays(package):
    for partial in ({"size": {"width": 1}}, {"inner": {"inner": {"name": None}}}, {"level": None}, None):
        assert accepts(package, "update_shelf", box=partial)
        assert not accepts(package, "replace_shelf", box=partial)
    assert not accepts(package, "update_shelf", box={"level": "other"})
    assert not accepts(package, "update_shelf", sizes=[{"width": 1}])
    assert not accepts(package, "update_shelf", sizes=[None])


def test_the_generated_tests_agree(package):
    assert failing_tests(package) == {}


def test_postgrest_is_known_by_its_filters(tmp_path):
    uuid = STRING | {"format": "uuid"}
    key = INTEGER | {"description": "Note:\nThis is a Primary Key.<pk/>"}
    table = obj("id", "title", "done", id=key, title=STRING, done={"type": "boolean", "default": False}, note=STRING)
    owner = {"name": "owner", "in": "query", **uuid}
    row_filter, body = {"$ref": "#/parameters/rowFilter.chores.owner"}, {"$ref": "#/parameters/body.chores"}
    source = {
        "swagger": "2.0",
        "info": {"title": "Our own title", "version": "1"},
        "paths": {
            "/chores": {"post": operation("addChore", body), "patch": operation("updateChores", row_filter, body)},
            "/rpc/count": {"get": operation("countChores", owner)},
        },
        "parameters": {
            "rowFilter.chores.owner": owner,
            "body.chores": {"name": "chores", "in": "body", "schema": {"$ref": "#/definitions/chores"}},
        },
        "definitions": {"chores": table},
    }
    package = generate(source, tmp_path)
    assert accepts(package, "add_chore", title="Sweep", note=None)
    assert not accepts(package, "add_chore", note="No title")
    assert accepts(package, "update_chores", owner="is.null", done=True)
    assert not accepts(package, "count_chores", owner="is.null")
    assert failing_tests(package) == {}


@pytest.mark.parametrize(
    ("path", "template", "spans"),
    [
        *((f"/a/{one}/b", "/a/{id}/b", False) for one in (":id", ":id?", r":id(\d+)", "{id:int}", "{id?}", "{id=*}")),
        *((f"/a/{one}/b", "/a/{id}/b", False) for one in ("{id: [^/]+}", "{id:[0-9]{3}}", "<int:id>", "<id:int>")),
        *((f"/a/{one}", "/a/{id}", True) for one in ("{*id}", "{**id}", "{id*}", "{id+}", "{+id}", "{id...}", "*id")),
        *((f"/a/{one}", "/a/{id}", True) for one in ("{id=b/*}", "{id=**}", "{id:path}", "{id:.*}", "<path:id>")),
        (r"^/a/(?P<id>(b|c)[^/.)]+)\.json/?$", "/a/{id}.json/", False),
        *((f"/a/{one}/b", "/a/{id}/b", False) for one in ("[id]", "{{id}}", ":id{[0-9]{3}}", ":id<int>", "$id<[^/]+>")),
        *((f"/a/{one}", "/a/{id}", True) for one in ("[...id]", "[[...id]]", ":id{.+}", "$id<.+>")),
        *((f"/a{one}", "/a/{id}", False) for one in ("{/:id}", "(/:id)(.:format)", "[/{id}]", "{/id}")),
        *((f"/a{one}", "/a/{id}", True) for one in ("{/*id}", "{/id*}")),
        *((f"/a/{one}", "/a/{id}:cancel", False) for one in (r":id\:cancel", ":id::cancel")),
        *((one, one, False) for one in ("/a/[other]", "/a/b[id]", "/a/${id}", "/a/$id", "/a::id")),
        ("/a/{id}(.:format)", "/a/{id}", False),
        ("/@:id", "/@{id}", False),
        ("/a/:id-small", "/a/{id}-small", False),
        ("/a/:id:cancel", "/a/{id}:cancel", False),
        ("/a/:id.json", "/a/{id}.json", False),
        ("/a/:id-:to", "/a/{id}-:to", False),
        ("/a?_overload=list", "/a", False),
        *((one, one, False) for one in ("/a:id", "/a/{id}:id", "/a/:other", "/a/*", "/a('{id}')", "/a?b=:id#c")),
    ],
)
def test_a_routers_syntax_is_read(path, template, spans):
    found, (declared,) = read_route(path, [parameter("id", "path")])
    assert (found, declared.get(SPANS_SEGMENTS, False)) == (template, spans)


@pytest.mark.parametrize(("path", "name"), [("/a/*", "*"), ("/a/{*}", "*"), ("/a/*", "wildcard")])
def test_an_unnamed_wildcard_spans_segments(path, name):
    found, (declared,) = read_route(path, [parameter(name, "path")])
    assert (found, declared[SPANS_SEGMENTS]) == (f"/a/{{{name}}}", True)


def test_a_resource_name_keeps_to_its_form(tmp_path):
    package = generate(document({"/v1/{name=yards/*}": {"delete": operation("deleteYard")}}), tmp_path)
    assert accepts(package, "delete_yard", name="yards/north")
    assert not accepts(package, "delete_yard", name="yards/north/hives/4")
    assert failing_tests(package) == {}


def test_what_is_left_out_is_named(tmp_path):
    twice = parameter("page"), parameter("page", schema=INTEGER), parameter("tags", style="commas")
    paths = {
        "/a": {"get": operation("listA", *twice, callbacks={"onDone": {}}), "POST": operation("addA")},
        "/b/:id": {"put": operation("setB", requestBody={"required": True}), "x-amazon-apigateway-any-method": {}},
        "/c": {"get": operation("listC", parameter("token", "matrix"))},
    }
    result = attempt(document(paths, webhooks={"newPet": {}}), tmp_path, "--verbose")
    assert result.exit_code == 0
    named = ("page is declared twice", "commas", "onDone", "POST is not", "any-method is not", "for :id", "newPet")
    assert [words for words in (*named, "no media type", "token in matrix") if words not in result.stderr] == []


def test_a_second_swagger_body_is_named(tmp_path):
    bodies = [{"name": name, "in": "body", "schema": obj(id=STRING)} for name in ("customer", "order")]
    post = operation("placeOrder", *bodies, {"name": "note", "in": "formData", **STRING})
    result = attempt({"swagger": "2.0", "paths": {"/orders": {"post": post}}}, tmp_path)
    assert "body parameter order is left out" in result.stderr
    assert "formData parameter note is left out" in result.stderr
