"""Hidden and pinned arguments and fields, as a model and the API see them."""

import json

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import (
    INTEGER,
    STRING,
    attempt,
    cli,
    copied,
    document,
    edit,
    failing_tests,
    listing,
    obj,
    operation,
    parameter,
    ref,
    tuned,
    write,
)

ADDRESS = obj("zip", "country", zip=STRING, country=STRING, internal=STRING)
ORDER = obj(
    "address",
    address=ref("Address"),
    billing={"anyOf": [ref("Address"), {"type": "null"}]},
    items={"type": "array", "items": obj("sku", sku=STRING, discount=INTEGER, shop=STRING)},
    note=STRING,
) | {"examples": [{"address": {"zip": "1", "country": "FR", "internal": "x"}, "note": "n"}]}
FILTER = parameter("filter", schema=obj(tenant=STRING, state=STRING), style="deepObject", explode=True)
EITHER = obj(email=STRING, phone=STRING) | {"anyOf": [{"required": ["email"]}, {"required": ["phone"]}]}
GATEWAY = parameter("X-Gateway", "header", required=True)
SOURCE = document(
    {
        "/orders": {"get": operation("listOrders", FILTER, GATEWAY), "post": operation("createOrder", body=ORDER)},
        "/shops": {"post": operation("createShop", body=obj(address=ref("Address")))},
        "/contacts": {"post": operation("createContact", body=EITHER)},
        "/events": {"post": operation("createEvents", body={"type": "array", "items": obj(what=STRING, org=STRING)})},
    },
    components={"schemas": {"Address": ADDRESS | {"examples": [{"zip": "2", "country": "FR", "internal": "y"}]}}},
)
OVERRIDES = """\
arguments:
  X-Gateway: {hide: true}
  phone: {hide: true}
  org: {pin: {value: acme}}
  filter.tenant: {pin: {context: tenant}}
skills:
  create_order:
    arguments:
      note: {hide: true}
      address.zip: {description: Five digits.}
      address.country: {pin: {value: DE}}
      address.internal: {hide: true}
      billing.country: {pin: {value: AT, always: false}}
      billing.internal: {hide: true}
      items.discount: {hide: true}
      items.shop: {pin: {value: main, always: false}}
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return tuned(SOURCE, OVERRIDES, tmp_path_factory.mktemp("reserved"))


def test_a_model_sees_none_of_them(package):
    schemas = {name: json.dumps(skill["input_schema"]) for name, skill in listing(package).items()}
    assert "Five digits." in schemas["create_order"]
    for word in ("note", "country", "internal", "discount", "shop", "tenant", "Gateway", "phone", "org"):
        assert [name for name in schemas if word in schemas[name] and name != "create_shop"] == []
    assert "country" in schemas["create_shop"] and "Five digits." not in schemas["create_shop"]


def test_pinned_fields_are_sent(package, opened, server):
    skills = opened(package, context={"tenant": "t1"})
    given = {"address": {"zip": "1"}, "items": [{"sku": "a"}, {"sku": "b"}]}
    assert skills.call("create_order", given, confirmed=True).status == "success"
    items = [{"sku": "a", "shop": "main"}, {"sku": "b", "shop": "main"}]
    assert json.loads(server.only.body) == {"address": {"zip": "1", "country": "DE"}, "items": items}
    assert given["address"] == {"zip": "1"}
    skills.call("create_events", {"body": [{"what": "a"}]})
    assert json.loads(server.seen[-1].body) == [{"what": "a", "org": "acme"}]
    skills.call("list_orders", {})
    assert server.seen[-1].query == [("filter[tenant]", "t1")] and "X-Gateway" not in server.seen[-1].headers


def test_a_next_link_cannot_replace_a_pinned_field(package, opened, server):
    link = f'<{server.url}/orders?after=2&filter[tenant]=other>; rel="next"'
    server.answer(Reply(body=[{"id": 1}], headers={"Link": link}), Reply(body=[]))
    skills = opened(package, context={"tenant": "t1"})
    following = skills.call("list_orders", {"filter": {"state": "open"}}).meta.next_page
    assert skills.call("list_orders", following).status == "success"
    assert [value for key, value in server.seen[-1].query if key == "filter[tenant]"] == ["t1"]


@pytest.mark.parametrize(
    ("skill", "arguments"),
    [
        ("create_order", {"address": {"zip": "1", "country": "US"}}),
        ("create_order", {"address": {"zip": "1", "Internal": "x"}}),
        ("create_order", {"address": {"zip": "1"}, "address.country": "US"}),
        ("create_order", {"address": {"zip": "1"}, "items": [{"sku": "a"}, {"sku": "b", "discount": 99}]}),
        ("create_order", {"address": {"zip": "1"}, "note": "x"}),
        ("list_orders", {"filter": {"tenant": "other"}}),
        ("create_events", {"body": [{"org": "other"}]}),
    ],
)
def test_a_caller_cannot_set_them(package, opened, server, skill, arguments):
    assert opened(package, context={"tenant": "t1"}).call(skill, arguments).error_code == "INVALID_ARGUMENTS"
    assert not server.seen


def test_the_generated_tests_pass(package):
    assert failing_tests(package) == {}


def test_an_update_shows_a_changed_pin(package, tmp_path):
    package = copied(package, tmp_path)
    same = cli("update", package, "--check")
    assert same.exit_code == 0 and "hidden-required" in same.stderr and "unused" not in same.stderr
    edit(package / "overrides.yaml", "value: DE", "value: CH")
    changes = json.loads(cli("update", package, "--json").stdout)["changes"]
    assert [(one["skill"], one["kind"]) for one in changes] == [("create_order", "pin-changed")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("address.zip: {hide: true}", "requires address.zip"),
        ("address.contry: {pin: {value: DE}}", "Did you mean address.country"),
        ("items.discount: {pin: {value: much}}", "The pinned"),
        ("address.zip: {name: code}", "takes only description, hide and pin"),
        ("email: {hide: true}, phone: {hide: true}", "cannot be hidden"),
    ],
)
def test_what_cannot_be_done_stops_generation(tmp_path, arguments, words):
    write(tmp_path / "out/demo/overrides.yaml", f"arguments: {{{arguments}}}")
    result = attempt(SOURCE, tmp_path, "--force")
    assert result.exit_code == 2 and words in result.stderr


def test_fields_of_unions_trees_and_forms(tmp_path, server):
    cat = obj("kind", "org", kind={"const": "cat"}, org=STRING, chip=STRING)
    dog = obj("kind", "org", kind={"const": "dog"}, org=STRING)
    form = {"content": {"multipart/form-data": {"schema": obj("title", title=STRING, meta=ref("Node"), draft=STRING)}}}
    optional = {"content": {"application/json": {"schema": obj("name", name=STRING, node=ref("Node"), tag=STRING)}}}
    paths = {
        "/pets": {"post": operation("createPet", body={"oneOf": [ref("Cat"), ref("Dog")]})},
        "/files": {"post": operation("createFile", requestBody=form | {"required": True})},
        "/trees": {"patch": operation("updateTree", parameter("tag"), requestBody=optional | {"required": False})},
    }
    node = obj(org=STRING, secret=STRING, children={"type": "array", "items": ref("Node")})
    node |= {"additionalProperties": False}
    overrides = """\
arguments:
  org: {pin: {value: acme}}
  chip: {hide: true}
  draft: {hide: true}
  meta.org: {pin: {value: acme}}
  node.org: {pin: {value: acme}}
  node.children.secret: {hide: true}
  query_tag: {hide: true}
"""
    source = document(paths, components={"schemas": {"Cat": cat, "Dog": dog, "Node": node}})
    package = tuned(source, overrides, tmp_path)
    skills = load(package, base_url=server.url)
    assert skills.call("create_pet", {"body": {"kind": "dog"}}).status == "success"
    assert json.loads(server.only.body) == {"kind": "dog", "org": "acme"}
    assert skills.call("create_file", {"title": "a"}).status == "success"
    assert [json.loads(part[3]) for part in server.seen[-1].parts if part[0] == "meta"] == [{"org": "acme"}]
    refused = skills.call("update_tree", {"name": "a", "node": {"children": [{"secret": "x"}]}})
    assert refused.error_code == "INVALID_ARGUMENTS"
    assert failing_tests(package) == {}


@pytest.fixture(scope="module")
def scoped(tmp_path_factory):
    loose, strict = obj(org=STRING, state=STRING), obj("state", org=STRING, state=STRING)
    filters = {
        "Strict": {"anyOf": [ref("Filter"), {"type": "null"}]},
        "Listed": {"type": "array", "items": loose},
        "Either": {"oneOf": [STRING, loose]},
    }
    paths = {
        f"/{name.lower()}/search": {"post": operation(f"search{name}", body=obj(text=STRING, filter=schema))}
        for name, schema in filters.items()
    }
    nested = obj(options=obj(filter=strict, size=INTEGER))
    note, key = obj(title=STRING, owner=loose), parameter("id", "path")
    paths |= {
        "/nested/search": {"post": operation("searchNested", body=nested)},
        "/notes": {"patch": operation("updateNotes", body=obj(title=STRING, filter=loose))},
        "/notes/{id}": {
            "patch": operation("updateNote", key, body=note),
            "put": operation("replaceNote", key, body=note),
        },
        "/cards/{id}": {
            "post": operation("updateCard", key, body=note),
            "patch": operation("moveCard", key, body=note),
        },
    }
    overrides = """\
arguments:
  filter.org: {pin: {value: acme}}
  options.filter.org: {pin: {value: acme}}
  owner.org: {pin: {value: acme}}
skills:
  move_card: {arguments: {owner.org: {pin: {value: acme, always: true}}}}
"""
    source = document(paths, components={"schemas": {"Filter": strict}})
    return tuned(source, overrides, tmp_path_factory.mktemp("scoped"))


@pytest.mark.parametrize(
    ("skill", "arguments"),
    [
        ("search_strict", {"text": "a"}),
        ("search_strict", {"filter": None}),
        ("search_listed", {}),
        ("search_listed", {"filter": []}),
        ("search_either", {"filter": "all"}),
        ("search_nested", {"options": {"size": 1}}),
        ("replace_note", {"id": "1", "title": "a"}),
    ],
)
def test_leaving_out_its_object_does_not_avoid_a_pin(scoped, opened, server, skill, arguments):
    skills = opened(scoped)
    assert not skills[skill].validator.passes(arguments)
    assert skills.call(skill, arguments, confirmed=True).status == "failed" and not server.seen


@pytest.mark.parametrize(
    ("skill", "arguments", "sent"),
    [
        ("search_strict", {"filter": {"state": "open"}}, {"filter": {"state": "open", "org": "acme"}}),
        ("search_listed", {"filter": [{}]}, {"filter": [{"org": "acme"}]}),
        ("update_note", {"id": "1", "title": "a"}, {"title": "a"}),
        ("update_card", {"id": "1", "title": "a"}, {"title": "a"}),
        ("update_note", {"id": "1", "owner": {"state": "x"}}, {"owner": {"state": "x", "org": "acme"}}),
        ("update_notes", {"title": "a"}, {"title": "a", "filter": {"org": "acme"}}),
        ("move_card", {"id": "1"}, {"owner": {"org": "acme"}}),
    ],
)
def test_an_update_makes_up_no_object_but_its_filter(scoped, opened, server, skill, arguments, sent):
    assert opened(scoped).call(skill, arguments, confirmed=True).status == "success"
    assert json.loads(server.only.body) == sent


def test_the_generated_tests_pass_where_a_pin_requires_its_object(scoped):
    assert failing_tests(scoped) == {}
