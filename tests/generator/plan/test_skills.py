"""What a skill says of itself: name, description, arguments, effect and examples."""

import re

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import INTEGER, STRING, attempt, document, failing_tests, generate, listing, obj, operation, parameter

HAN = re.compile("[\u4e00-\u9fff]")
# An operation, its operationId and summary, and the name and effect that it should get.
OPERATIONS = [
    ("GET /pets", None, None, "list_pets", "read"),
    ("POST /pets", None, None, "create_pet", "write"),
    ("GET /pets/{id}", None, None, "get_pet", "read"),
    ("PATCH /pets/{id}", None, None, "update_pet", "write"),
    ("DELETE /pets/{id}", None, None, "delete_pet", "destructive"),
    ("GET /issues", "issues/list", None, "list_issues", "read"),
    ("GET /users/{id}", "getUserUsingGET_1", None, "get_user", "read"),
    ("POST /pets/search", "searchPets", "Search pets", "search_pets", "read"),
    ("DELETE /stars/{id}", "getStar", None, "get_star", "destructive"),
    ("GET /posts/{id}/delete", "deletePost", None, "delete_post", "destructive"),
    ("POST /trips/{id}/cancel", None, None, "cancel_trip", "destructive"),
    ("POST /payments", "createPayment", None, "create_payment", "destructive"),
    ("POST /repos/{id}/transfer", "transferRepo", None, "transfer_repo", "destructive"),
    ("PUT /repos/{id}/collaborators", "addCollaborator", None, "add_collaborator", "destructive"),
    ("POST /keys/{id}/revoke", "revokeKey", None, "revoke_key", "destructive"),
    ("GET /refunds", "listRefunds", None, "list_refunds", "read"),
    ("GET /refunds/{id}", "refundDetails", "Refund details", "get_refund_details", "read"),
    ("GET /legacy/refund", "refundOrder", "Refund an order", "refund_order", "destructive"),
    ("GET /legacy/deleteUser", None, None, "get_legacy_delete_user", "destructive"),
    ("GET /legacy/stop", None, "取消订单", "get_legacy_stop", "destructive"),
    ("GET /options/edit", "getOptions", "Get selectable options", "get_options", "read"),
    ("POST /wallets/{id}/debit", "debitWallet", "Debit a wallet", "debit_wallet", "destructive"),
    ("POST /sends", "sendMoney", "Send money to a recipient", "send_money", "destructive"),
    ("POST /accounts/{id}/close", "closeAccount", None, "close_account", "destructive"),
    ("POST /groups/{id}/user", "addUserToGroup", "Add user to group", "add_user_to_group", "destructive"),
    ("POST /repos/{id}/keys", "createRepoKey", "Add a key", "create_repo_key", "destructive"),
    ("PUT /schemes/{id}", "updatePermissionScheme", None, "update_permission_scheme", "destructive"),
    ("GET /sys/tables", None, None, "list_sys_tables", "read"),
    ("GET /shows/{id}", "get-a-show", None, "get_show", "read"),
    ("GET /watch/pods", "watchPods", None, "watch_pods", "read"),
    ("POST /test_clocks", None, None, "create_test_clock", "write"),
    ("POST /invite.requests.deny", None, None, "deny_invite_requests", "destructive"),
    ("POST /wallets/{id}/top-up", "topUp", "Top up a wallet", "top_up_wallet", "destructive"),
    ("POST /cards/{id}/top-ups", None, None, "create_card_top_up", "destructive"),
    ("POST /phones/{id}/load", "loadPhone", "Top a phone up", "load_phone", "destructive"),
    ("GET /legacy/topUp", "topUpCard", "Top up a card", "top_up_card", "destructive"),
    ("POST /invoices/{id}/write-off", "writeOff", None, "write_off_invoice", "destructive"),
    ("POST /bets/{id}/cash-out", None, None, "cash_out_bet", "destructive"),
    ("POST /winnings", None, "Pays out the winnings", "pay_out_winnings", "destructive"),
    ("POST /bills/{id}/settle", "settleBill", None, "settle_bill", "destructive"),
    ("POST /loans/{id}/disburse", None, None, "disburse_loan", "destructive"),
    ("POST /reimbursements", None, None, "create_reimbursement", "destructive"),
    ("POST /accounts/{id}/entries", "addEntry", "Credit an account", "add_entry", "destructive"),
    ("POST /carts/{id}/check-out", "checkOut", None, "check_out_cart", "destructive"),
    ("GET /top-ups", "listTopUps", "List top-ups", "list_top_ups", "read"),
    ("POST /quotes", "previewTopUp", "Preview a top-up", "preview_top_up", "read"),
    ("POST /credit-cards/check", "validateCard", "Credit card check", "validate_card", "read"),
    ("POST /visits/{id}/check-in", "checkIn", "Check a patient in", "check_in_visit", "write"),
    ("POST /visits/{id}/check-out", None, None, "check_out_visit", "write"),
    ("POST /bookings/{id}/check-in", "checkInGuest", None, "check_in_guest", "write"),
    ("DELETE /bookings/{id}/check-in", None, None, "delete_booking_check_in", "destructive"),
    ("POST /check-ins", "createCheckIn", None, "create_check_in", "write"),
    ("GET /parts/{id}/in-stock", "checkInStock", None, "check_part_in_stock", "read"),
    ("GET /postcodes", "lookUpPostcode", None, "look_up_postcode", "read"),
    ("POST /auth/sign-in", "signIn", "Sign in", "sign_in", "write"),
    ("POST /sign-up", None, None, "sign_up", "write"),
    ("POST /vms/{id}/shut-down", "shutDown", None, "shut_down_vm", "destructive"),
    ("POST /builds", "createBuild", "Kicks off a build", "create_build", "write"),
    ("PATCH /visits/{id}", "rescheduleVisit", "Move a visit to another slot", "reschedule_visit", "write"),
    ("POST /alarms/{id}/snooze", "snoozeAlarm", "Put an alarm off for a while", "snooze_alarm", "write"),
]


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    paths = {}
    for key, identifier, summary, *_ in OPERATIONS:
        method, path = key.split()
        paths.setdefault(path, {})[method.lower()] = operation(identifier, summary=summary)
    return listing(generate(document(paths), tmp_path_factory.mktemp("named")), "operation")


@pytest.mark.parametrize(("key", "name", "effect"), [(row[0], *row[3:]) for row in OPERATIONS])
def test_name_and_effect(named, key, name, effect):
    assert (named[key]["name"], named[key]["effect"]) == (name, effect)


def test_awkward_names_become_ones_that_every_provider_accepts(tmp_path):
    identifiers = ["get" + "VeryLong" * 12 + end for end in "AB"] + [
        "查询",
        "class",
        "9 lives",
        "a.b/c",
        "same",
        "same",
    ]
    names = [parameter(name) for name in ("filter[a]", "$top", "页码", "x" * 70, "x" * 71)]
    paths = {f"/p{number}": {"get": operation(name, *names)} for number, name in enumerate(identifiers)}
    skills = listing(generate(document(paths), tmp_path))
    assert len(skills) == len(identifiers)
    for name, skill in skills.items():
        assert re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name)
        assert len(skill["arguments"]) == len(names)
        assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", argument) for argument in skill["arguments"])


def test_every_example_skill_is_complete(shop, library):
    for package, most in ((shop, 600), (library, 250)):
        skills = load(package)
        for spec in map(skills.__getitem__, skills):
            assert 0 < len(spec.description) <= most
            assert not re.search(r"\b(GET|POST|PUT|DELETE|HTTP|JSON|endpoint)\b|/\{", spec.description)
            assert set(re.findall(r"(?:\(use|请用) (\w+)", spec.description, re.ASCII)) <= set(skills) - {spec.name}
            assert [example.result.status for example in spec.examples[:2]] == ["success", "failed"]
            assert spec.version and spec.namespace and spec.tags and spec.hosts and spec.security.permissions


def test_a_description_says_when_to_use_the_skill_and_names_its_neighbour(shop):
    description = listing(shop)["cancel_order"]["description"]
    assert re.fullmatch(r"Cancel an order\..* Use .* Not for .*\(use create_refund\).*", description)


def test_a_chinese_document_gets_chinese_wording(library, server):
    for skill in listing(library).values():
        assert HAN.search(skill["description"]) and not re.search("Use when|Not for", skill["description"])
    server.answer(Reply(200), Reply(404), Reply(503))
    with load(library, base_url=server.url) as skills:
        arguments = skills["get_book"].examples[0].arguments
        results = [skills.call("get_book", given) for given in (arguments, arguments, arguments, {})]
    assert all(HAN.search(result.user_message) for result in results)
    assert "图书" in results[1].user_message


@pytest.mark.parametrize(
    ("sentence", "most"), [("Read the tide table for harbour {} ", 600), ("查看第{}号港口的潮汐表", 250)]
)
def test_a_long_description_is_cut_to_its_limit(sentence, most, tmp_path):
    text = "".join(map(sentence.format, range(200)))
    package = generate(document({"/a": {"get": operation("getTide", summary=text, description=text)}}), tmp_path)
    assert 0 < len(listing(package)["get_tide"]["description"]) <= most


def test_http_and_markup_stay_out_of_a_description(tmp_path):
    text = "<p>Shows the **height** of the next tide.</p> Returns 404 if absent. Send a GET to /tides/{id}."
    source = document({"/tides": {"get": operation("getTide", summary="GET /tides", description=text)}})
    description = listing(generate(source, tmp_path))["get_tide"]["description"]
    assert "height of the next tide" in description
    assert not re.search(r"GET|404|/tides|<p>|\*", description)


def test_arguments_keep_whole_enums_and_formats(tmp_path):
    values = [f"zone-{number}" for number in range(300)]
    day = {"type": "string", "format": "date"}
    tide = operation("getTide", parameter("zone", schema={"enum": values}), parameter("day", schema=day))
    found = listing(generate(document({"/tides": {"get": tide}}), tmp_path))["get_tide"]["input_schema"]["properties"]
    assert (found["zone"]["enum"], found["day"]["format"]) == (values, "date")


def test_an_example_that_breaks_its_schema_is_reported_and_replaced(tmp_path):
    body = obj(
        "code", "size", code=STRING | {"pattern": "^[A-Z]{3}$", "example": "oops"}, size=INTEGER | {"example": 7}
    )
    reply = obj("id", id=INTEGER) | {"example": {"id": "one"}}
    result = attempt(document({"/bins": {"post": operation("addBin", body=body, reply=reply)}}), tmp_path)
    assert result.stderr.count("bad-example") == 2
    spec = load(tmp_path / "out" / "demo")["add_bin"]
    assert re.fullmatch("[A-Z]{3}", spec.examples[0].arguments["code"]) and spec.examples[0].arguments["size"] == 7
    assert isinstance(spec.examples[0].result.data["id"], int)
    assert "oops" not in str(spec.input_schema)
    assert failing_tests(tmp_path / "out" / "demo") == {}


@pytest.mark.parametrize("rule", [{"minimum": "n/a"}, {"pattern": "(unclosed"}, {"type": "text"}])
def test_a_rule_that_cannot_be_checked_is_reported(rule, tmp_path):
    result = attempt(document({"/a": {"get": operation("getThing", parameter("size", schema=rule))}}), tmp_path)
    assert result.exit_code == 0 and "warning[bad-" in result.stderr and "query:size/schema" in result.stderr


def test_the_not_found_example_changes_the_identifier_that_is_looked_up(tmp_path):
    arguments = parameter("name", "path"), parameter("room", "path")
    paths = {"/rooms/{room}/lamps/{name}": {"get": operation("getLamp", *arguments)}}
    standard, missing = load(generate(document(paths), tmp_path))["get_lamp"].examples
    assert missing.arguments == standard.arguments | {"name": "does-not-exist"}
    assert missing.result.error_code == "LAMP_NOT_FOUND"
