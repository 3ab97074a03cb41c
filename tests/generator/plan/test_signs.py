"""A 2xx reply that reports a failure is one, and a record that merely tells of a failure is not."""

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import INTEGER, STRING, document, failing_tests, generate, obj, operation, tuned

FLAG, THING = {"type": "boolean"}, obj(id=STRING)
ROWS = {"type": "array", "items": THING}


def coded(**code):
    return obj(code=INTEGER | code, msg=STRING, data=THING)


# By skill: its reply's schema, a good reply and a bad one.
ENVELOPES = {
    "list_chats": (obj("ok", ok=FLAG, error=STRING, chats=ROWS), {"ok": True}, {"ok": False, "error": "gone"}),
    "send_text": (obj(ok=FLAG, result=THING, description=STRING), {"ok": True}, {"ok": False, "error_code": 400}),
    "list_zones": (obj(success=FLAG, errors=ROWS, result=ROWS), {"success": True}, {"success": False}),
    "create_order": (obj(success=FLAG, message=STRING, order_id=STRING), {"success": True}, {"success": False}),
    "get_member": (obj(errcode=INTEGER, errmsg=STRING, name=STRING), {"errcode": 0}, {"errcode": 40013}),
    "get_friend": (obj(ret=INTEGER, msg=STRING, nickname=STRING), {"ret": 0}, {"ret": 1002}),
    "get_book": (coded(), {"code": 200}, {"code": 1001}),
    "get_shelf": (coded(description="状态码，1表示成功，0表示失败"), {"code": 1}, {"code": 0}),
    "get_loan": (coded(description="Non-zero on failure."), {"code": 0}, {"code": 200}),
    "get_desk": (coded(description="20000: success, 50000: server error"), {"code": 20000}, {"code": 50000}),
    "get_fine": (coded(type="string", description='"0" means success'), {"code": "0"}, {"code": "A01"}),
    "get_room": (coded(examples=[-1]), {"code": 0}, {"code": -1}),
    "get_rate": (obj(status={"enum": ["error", "ok"]}, data=THING), {"status": "ok"}, {"status": "error"}),
    "verify_card": (
        obj(success=FLAG, data=obj(valid=FLAG)),
        {"success": True, "data": {"valid": False}},
        {"success": False},
    ),
    "create_payment": (
        obj(success=FLAG, message=STRING, id=STRING, amount=INTEGER),
        {"success": True, "id": "1"},
        {"success": False, "message": "Card declined", "id": None},
    ),
    "create_task": (
        obj(success=FLAG, message=STRING, id=STRING, title=STRING),
        {"success": False, "message": "Its step failed", "id": "1"},
        {"success": False, "message": "No such project"},
    ),
    "send_email": (
        obj(To=STRING, SubmittedAt=STRING, ErrorCode=INTEGER, Message=STRING),
        {"To": "a", "ErrorCode": 0},
        {"To": "a", "ErrorCode": 406, "Message": "Inactive recipient"},
    ),
    "get_page": (obj(meta=obj(success=FLAG), data=THING), {"meta": {"success": True}}, {"meta": {"success": False}}),
    "get_coin": (
        obj(status=obj(error_code=INTEGER, error_message=STRING), data=THING),
        {"status": {"error_code": 0}},
        {"status": {"error_code": 1002}},
    ),
    "create_video": (
        obj(base_resp=obj(status_code=INTEGER | {"description": "0 means success"}, status_msg=STRING), task=STRING),
        {"base_resp": {"status_code": 0}},
        {"base_resp": {"status_code": 1008}},
    ),
    "get_place": (
        obj(status={"enum": ["OK", "ZERO_RESULTS", "REQUEST_DENIED"]}, error_message=STRING, results=ROWS),
        {"status": "ZERO_RESULTS"},
        {"status": "REQUEST_DENIED"},
    ),
    "get_route": (
        obj(status=STRING, error_message=STRING, results=ROWS),
        {"status": "ZERO_RESULTS"},
        {"status": "OVER_QUERY_LIMIT"},
    ),
    "create_tag": (coded(), {"code": 1, "msg": "success"}, {"code": 1, "msg": "The name is too long"}),
    "get_plain": (None, {"code": 200, "msg": "ok"}, {"code": 40001, "msg": "bad"}),
    "send_plain": (None, {"id": 1, "success": False}, {"ok": False, "error": "gone"}),
    "get_thing": (THING, {"id": "1"}, {"status": "error", "message": "gone"}),
}
RECORDS = {
    "get_build": (obj(id=STRING, success=FLAG, error=STRING), {"success": False, "error": "tests failed"}),
    "create_build": (obj(id=STRING, branch=STRING, success=FLAG, error=STRING), {"id": "1", "success": False}),
    "get_job": (obj(status={"enum": ["running", "success", "error"]}, result=THING), {"status": "error"}),
    "get_export_status": (obj(status={"enum": ["ok", "error"]}, message=STRING), {"status": "error", "message": "x"}),
    "run_command": (obj(code=INTEGER | {"description": "The exit code."}, message=STRING), {"code": 2}),
    "get_country": (obj(code=STRING, name=STRING), {"code": "404", "name": "Kenya"}),
    "validate_config": (obj(ok=FLAG, errors=ROWS), {"ok": False, "errors": [{}]}),
    "get_message": (obj(sid=STRING, error_code=INTEGER, error_message=STRING), {"error_code": 30003}),
    "send_hook": (obj(ok=FLAG, status=INTEGER, url=STRING, body=STRING), {"ok": False, "status": 500, "url": "x"}),
    "get_payment": (obj(id=STRING, success=FLAG, message=STRING), {"id": "1", "success": False, "message": "No"}),
    "get_pod": (obj(name=STRING, status=obj(success=FLAG)), {"name": "a", "status": {"success": False}}),
    "send_forward": (obj(response=obj(status=INTEGER, body=STRING)), {"response": {"status": 500}}),
    "check_plain": (None, {"success": False, "errors": ["too long"]}),
}


def api(replies):
    paths = {}
    for name, (schema, *_) in replies.items():
        paths[f"/{name}"] = {"get" if name.startswith(("get", "list")) else "post": operation(name, reply=schema)}
    return document(paths)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(api(ENVELOPES | RECORDS), tmp_path_factory.mktemp("signs"))


def answered(package, server, skill, reply):
    server.answer(Reply(200, reply))
    with load(package, base_url=server.url, state=":memory:") as skills:
        return skills.call(skill, confirmed=True)


@pytest.mark.parametrize("skill", ENVELOPES)
def test_an_envelope_tells_failure_from_success(package, server, skill):
    _, good, bad = ENVELOPES[skill]
    assert answered(package, server, skill, good).status == "success"
    assert answered(package, server, skill, bad).status == "failed"


@pytest.mark.parametrize("skill", RECORDS)
def test_a_record_of_a_failure_is_a_success(package, server, skill):
    assert answered(package, server, skill, RECORDS[skill][1]).status == "success"


@pytest.mark.parametrize(
    ("skill", "reply", "error_code"),
    [
        ("create_tag", {"code": 20000, "msg": "操作成功", "data": None}, None),
        ("create_tag", {"code": 1000, "msg": "Tag created", "data": {"id": "1"}}, None),
        ("create_tag", {"code": 1000, "msg": "Tag stored"}, "OUTCOME_UNKNOWN"),
        ("create_tag", {"code": 7, "msg": "Could not notify", "data": {"id": "1"}}, "OUTCOME_UNKNOWN"),
        ("create_tag", {"code": 7, "msg": "Not successful"}, "REQUEST_REJECTED"),
        ("create_tag", {"code": -1}, "REQUEST_REJECTED"),
        ("create_payment", {"success": False, "message": "Declined"}, "REQUEST_REJECTED"),
        ("create_payment", {"success": False, "message": "Declined", "id": "1"}, "OUTCOME_UNKNOWN"),
        ("send_plain", {"ret": 1, "msg": "success"}, None),
    ],
)
def test_a_write_fails_only_where_the_reply_is_plain(package, server, skill, reply, error_code):
    assert answered(package, server, skill, reply).error_code == error_code


def test_the_module_shows_the_sign_and_no_example_has_it(package, server):
    assert 'fails_when={"ok": False}' in next(package.glob("*/list_chats.py")).read_text()
    with load(package) as skills:
        examples = {name: skills[name].examples[0].result.data for name in ENVELOPES}
    assert {answered(package, server, name, data or {}).status for name, data in examples.items()} == {"success"}
    assert failing_tests(package, "list_chats", "get_shelf", "get_rate") == {}


def test_an_apis_habit_counts_where_a_reply_says_too_little(tmp_path, server):
    replies = {name: [coded(description="1 means success")] for name in ("get_book", "get_loan", "get_desk")}
    package = generate(api(replies | {"get_room": [coded()], "send_plain": [None]}), tmp_path)
    for skill in ("get_room", "send_plain"):
        assert [answered(package, server, skill, {"code": code}).status for code in (1, 0)] == ["success", "failed"]


def test_an_override_replaces_the_guess_or_removes_it(tmp_path, server):
    overrides = {"fails_when": {"code": 7}, "skills": {"list_chats": {"fails_when": False}}}
    package = tuned(api({name: ENVELOPES[name] for name in ("list_chats", "get_book")}), overrides, tmp_path)
    assert answered(package, server, "list_chats", {"ok": False, "code": 7}).status == "success"
    assert [answered(package, server, "get_book", {"code": code}).status for code in (5, 7)] == ["success", "failed"]
