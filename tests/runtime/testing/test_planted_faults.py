"""The generated tests can fail: each fault planted in a copy of the shop's package turns them red."""

import json

import pytest

from skillgen_runtime import load
from support import (
    INTEGER,
    STRING,
    cli,
    document,
    edit,
    failing_tests,
    generate,
    obj,
    operation,
    parameter,
    run_pytest,
    write,
)

WIRE, ARGUMENTS = "test_request_on_the_wire", "test_accepted_and_refused_arguments"
EXAMPLES, ERRORS = "test_examples", "test_declared_errors"
STATUSES = '["delivered", "paid", "shipped", "cancelled"]'

# The fault: its skill, the test that must notice, and the edits as (old, new) in the module or (file, old, new).
SHOP_FAULTS = {
    "path": ("query_order", WIRE, [('"/orders/{order_id}"', '"/order/{order_id}"')]),
    "method": ("cancel_order", WIRE, [("API.post(", "API.put(")]),
    "query name": ("list_orders", WIRE, [("int, InQuery()", 'int, InQuery("max")')]),
    "header name": ("create_refund", WIRE, [('InHeader("Idempotency-Key")', "InHeader()")]),
    "body name": (
        "create_refund",
        WIRE,
        [("    InHeader,", "    InBody, InHeader,"), ("[int, With(", '[int, InBody("amount"), With(')],
    ),
    "location": ("list_orders", WIRE, [("InQuery", "InHeader")]),
    "path style": ("query_order", WIRE, [("InPath()", 'InPath(style="label")')]),
    "content type": (
        "create_refund",
        WIRE,
        [
            ("    InHeader,", "    Body, InHeader,"),
            ("replies=", 'body=Body("application/x-www-form-urlencoded"), replies='),
        ],
    ),
    "server": ("query_order", WIRE, [("_api.py", "127.0.0.1:8765", "127.0.0.1:8766")]),
    "base path": ("query_order", WIRE, [("_api.py", "127.0.0.1:8765", "127.0.0.1:8765/v2")]),
    "credential's place": ("query_order", WIRE, [("_api.py", '"header", "X-API-Key"', '"query", "X-API-Key"')]),
    "credential dropped": ("query_order", WIRE, [("replies=", "auth=[], replies=")]),
    "required dropped": ("create_refund", ARGUMENTS, [("With(minimum=1)]", "With(minimum=1)] = OMITTED")]),
    "required added": ("cancel_order", ARGUMENTS, [(" = OMITTED", "")]),
    "enum narrowed": ("list_orders", ARGUMENTS, [(STATUSES, STATUSES.replace(', "cancelled"', ""))]),
    "enum widened": ("list_orders", ARGUMENTS, [(STATUSES, STATUSES.replace("]", ', "lost"]'))]),
    "bound raised": ("list_orders", ARGUMENTS, [("maximum=100", "maximum=101")]),
    "bound lowered": ("list_orders", ARGUMENTS, [("maximum=100", "maximum=99")]),
    "pattern dropped": ("query_order", ARGUMENTS, [('pattern="^ORD-[0-9]{4,8}$", ', "")]),
    "pattern loosened": ("query_order", ARGUMENTS, [("^ORD-[0-9]{4,8}$", "ORD-[0-9]{4,8}")]),
    "null lost in a reply model": (
        "query_order",
        EXAMPLES,
        [("models/outputs/order.py", "tracking_number: str | None", "tracking_number: str")],
    ),
    "error code": ("query_order", ERRORS, [('"ORDER_NOT_FOUND"', '"PRODUCT_NOT_FOUND"')]),
    "effect lowered": ("cancel_order", EXAMPLES, [('effect="destructive"', 'effect="write"')]),
    "write made a read": ("ship_order", EXAMPLES, [('effect="write"', 'effect="read"')]),
}
NOTE = {"type": ["string", "null"]}
NOTES_FAULTS = {
    "query style": ("save_note", WIRE, [("explode=False", "explode=True")]),
    "null lost": ("save_note", ARGUMENTS, [("str | None", "str")]),
    "type": ("save_note", ARGUMENTS, [("list[int]", "list[str]")]),
}


def notes(folder):
    tags = parameter("ids", schema={"type": "array", "items": INTEGER}, explode=False)
    save = operation("saveNote", tags, body=obj("text", text=NOTE), reply=obj(id=STRING))
    return generate(document({"/notes": {"post": save}}), folder)


def plant(package, skill, edits, *, everywhere):
    """With `everywhere`, the catalog agrees with the faulty module, as it would if the generator were at fault."""
    (module,) = package.glob(f"*/{skill}.py")
    for *file, old, new in edits:
        edit(package / file[0] if file else module, old, new)
    if everywhere:
        spec = load(package)[skill]
        catalog = json.loads((package / "catalog.json").read_bytes())
        (entry,) = (entry for entry in catalog["skills"] if entry["name"] == skill)
        entry["effect"] = spec.effect
        entry["input_schema"] = {key: value for key, value in spec.input_schema.items() if key != "$defs"}
        entry["arguments"] = {key: {"in": a.location, "name": a.name} for key, a in spec.handler.arguments.items()}
        write(package / "catalog.json", catalog)


@pytest.mark.parametrize("everywhere", [False, True], ids=["module", "module and catalog"])
@pytest.mark.parametrize("fault", [*SHOP_FAULTS, *NOTES_FAULTS])
def test_a_planted_fault_is_noticed(fault, everywhere, shop_copy, tmp_path):
    skill, test, edits = (SHOP_FAULTS | NOTES_FAULTS)[fault]
    package = shop_copy if fault in SHOP_FAULTS else notes(tmp_path)
    plant(package, skill, edits, everywhere=everywhere)
    assert f"{test}[{skill}]" in failing_tests(package, skill)


def test_untouched_packages_are_green(shop, library, tmp_path):
    for package in (shop, library, notes(tmp_path)):
        assert failing_tests(package) == {}


@pytest.mark.parametrize("fault", ["path", "method", "location", "body name", "content type"])
def test_the_shown_call_notices_a_fault_too(fault, shop_copy):
    skill, _, edits = SHOP_FAULTS[fault]
    plant(shop_copy, skill, edits, everywhere=True)
    assert f"test_calling_{skill}[]" in failing_tests(shop_copy, skill)


def test_a_wrong_path_in_the_catalog_too_is_noticed(shop_copy):
    plant(shop_copy, "query_order", SHOP_FAULTS["path"][2], everywhere=False)
    edit(shop_copy / "catalog.json", '"GET /orders/{order_id}"', '"GET /order/{order_id}"')
    assert "test_every_operation_has_its_skill[]" in failing_tests(shop_copy, "query_order")


@pytest.mark.parametrize(
    ("skill", "old", "new"), [("revoke_coupon", "destructive", "write"), ("ship_order", "write", "read")]
)
def test_an_effect_below_what_the_method_means_is_noticed_wherever_it_is_written(skill, old, new, shop_copy):
    plant(shop_copy, skill, [(f'effect="{old}"', f'effect="{new}"')], everywhere=True)
    edit(shop_copy / "manifest.json", f'"effect": "{old}"', f'"effect": "{new}"')
    assert "AssertionError" in failing_tests(shop_copy, skill)[f"{EXAMPLES}[{skill}]"]


def test_a_post_that_reads_for_a_stated_reason_is_no_fault(tmp_path):
    search = operation("searchNotes", reply=obj(id=STRING))
    package = generate(document({"/notes/search": {"post": search}}), tmp_path)
    assert load(package)["search_notes"].effect == "read" and failing_tests(package) == {}


def test_an_effect_that_the_user_lowered_is_no_fault(tmp_path):
    package = notes(tmp_path)
    write(package / "overrides.yaml", "skills: {save_note: {effect: read}}")
    assert failing_tests(notes(tmp_path)) == {}
    assert "(read)" in cli("show", package, "save_note").stdout


def test_pytest_fails_and_names_the_faulty_skill(shop_copy, tmp_path):
    plant(shop_copy, "query_order", SHOP_FAULTS["path"][2], everywhere=True)
    result = run_pytest(shop_copy, "-k", "query_order or get_product", cwd=tmp_path)
    failed = [line for line in result.stdout.splitlines() if line.startswith("FAILED")]
    assert result.returncode == 1
    assert failed and all("query_order" in line for line in failed)
