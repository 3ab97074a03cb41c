"""Nobody gets more than they should: permissions, limits, pins, credentials by user, and the audit record."""

import base64
import json
import logging

import httpx2
import pytest

from loopback import DROP, STALL, Reply, closed_port
from skillgen_runtime import load
from support import (
    INTEGER,
    STRING,
    attempt,
    cli,
    document,
    failing_tests,
    listing,
    obj,
    operation,
    parameter,
    tuned,
    write,
)

TEXT, ACME = {"text": "a"}, {"tenant": "acme"}
TENANT = parameter("tenant_id", "path", {"type": "string", "pattern": "^[a-z]+$"})
SCHEMES = {
    "header": {"type": "apiKey", "in": "header", "name": "X-Key"},
    "query": {"type": "apiKey", "in": "query", "name": "key"},
    "basic": {"type": "http", "scheme": "basic"},
}
SOURCE = document(
    {
        "/tenants/{tenant_id}/notes": {
            "get": operation("listNotes", TENANT, parameter("limit", schema=INTEGER), tags=["notes"]),
            "post": operation("addNote", TENANT, body=obj(text=STRING, password=STRING), tags=["notes"]),
        },
        "/tags": {
            "get": operation("listTags", parameter("cursor"), reply=obj("tags"), tags=["tags"]),
            "post": operation("addTag", body=obj(text=STRING), tags=["tags"]),
        },
        "/status": {"get": operation("getStatus", tags=["admin"])},
    },
    components={"securitySchemes": SCHEMES},
    security=[{name: []} for name in SCHEMES],
)
OVERRIDES = {
    "retries": 0,
    "arguments": {"tenant_id": {"pin": {"context": "tenant"}}},
    "skills": {
        "list_notes": {"arguments": {"limit": {"pin": {"value": 5}}}},
        "get_status": {"permissions": ["ops"], "rate_limit": "2/minute", "shared_rate_limit": "3/minute"},
        "list_tags": {"breaker": False, "max_bytes": 5000},
        "add_tag": {"breaker": False},
    },
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return tuned(SOURCE, OVERRIDES, tmp_path_factory.mktemp("access"))


def allowed(skills, user=None):
    calls = {"list_notes": {}, "add_note": TEXT, "list_tags": {}, "get_status": {}}
    return {name for name in calls if skills.call(name, calls[name], user=user, context=ACME).error_code != "FORBIDDEN"}


@pytest.mark.parametrize("as_function", [False, True])
@pytest.mark.parametrize(
    ("grants", "names"),
    [
        ([], set()),
        (["notes:read"], {"list_notes"}),
        (["notes:*", "ops"], {"list_notes", "add_note", "get_status"}),
        (["*:read"], {"list_notes", "list_tags"}),
        (["list_tags"], {"list_tags"}),
        (["demo.tags:*", "*.ops", "other.*"], {"list_tags", "get_status"}),
        (["de*"], set()),
    ],
)
def test_a_user_calls_what_they_are_granted(opened, package, server, grants, names, as_function):
    skills = opened(package, permissions={"u1": grants}.get if as_function else {"u1": grants})
    assert (allowed(skills, "u1"), allowed(skills, "u2"), allowed(skills)) == (names, set(), set())
    assert len(server.seen) == len(names)


def test_read_only_mode_sends_no_write(opened, package):
    assert allowed(opened(package, read_only=True)) == {"list_notes", "list_tags", "get_status"}


def test_a_failing_permissions_function_lets_nobody_in(opened, package, server):
    assert opened(package, permissions=lambda _: 1 / 0).call("list_tags").status == "failed" and not server.seen


def test_rate_limits_hold_for_each_user_and_for_all(opened, package, server, clock):
    skills = opened(package)
    results = [skills.call("get_status", user=user) for user in ("u1", "u1", "u1", "u2", "u2")]
    assert [result.error_code for result in results] == [None, None, "RATE_LIMITED", None, "RATE_LIMITED"]
    assert len(server.seen) == 3 and 50 < results[2].meta.retry_after < 61
    clock(61)
    assert skills.call("get_status", user="u1").status == "success"


def test_every_write_and_refusal_is_audited(opened, package, tmp_path):
    skills = opened(package, audit=tmp_path / "audit.jsonl", permissions={"u1": ["*"]}, context=ACME)
    for user in ("u1", "u1", "u2"):
        skills.call("add_note", TEXT | {"password": "hunter22"}, user=user, request_id="a")
    for name, arguments in (("list_tags", {}), ("list_tags", {"wrong": 1}), ("nothing", {})):
        skills.call(name, arguments, user="u1")
    records = [json.loads(line) for line in (tmp_path / "audit.jsonl").read_text().splitlines()]
    assert [(one["event"], one["user"], one.get("error_code")) for one in records] == [
        ("begun", "u1", None),
        ("finished", "u1", None),
        ("repeated", "u1", None),
        ("refused", "u2", "FORBIDDEN"),
        ("refused", "u1", "INVALID_ARGUMENTS"),
        ("refused", "u1", "UNKNOWN_SKILL"),
    ]
    assert (records[1]["format"], records[1]["arguments"]) == (1, TEXT | {"password": "***", "tenant_id": "acme"})


def test_a_model_neither_sees_nor_sets_a_pinned_argument(opened, package, server):
    shown = listing(package)["list_notes"]
    assert shown["input_schema"]["properties"] == {} and "tenant id" not in shown["description"]
    skills = opened(package, context=lambda user: {"tenant": user})
    assert skills.call("list_notes", {"tenant_id": "other"}, user="acme").error_code == "INVALID_ARGUMENTS"
    assert skills.call("list_notes", user="acme").status == "success"
    assert server.only.target == "/tenants/acme/notes?limit=5"


@pytest.mark.parametrize("context", [None, {"tenant": "../other"}])
def test_a_call_without_fitting_context_is_not_sent(opened, package, server, context):
    assert (opened(package).call("list_notes", context=context).error_code, server.seen) == ("NOT_CONFIGURED", [])


def test_pins_work_on_the_command_line_and_in_generated_tests(package, server):
    assert cli("call", package, "list_notes", "--base-url", server.url, "--context", "tenant=acme").exit_code == 0
    assert server.only.path == "/tenants/acme/notes" and failing_tests(package) == {}


@pytest.mark.parametrize(("name", "value"), [("limt", 5), ("limit", "many")])
def test_a_pin_that_does_not_hold_stops_generation(tmp_path, name, value):
    overrides = {"skills": {"list_notes": {"arguments": {name: {"pin": {"value": value}}}}}}
    write(tmp_path / "out/demo/overrides.yaml", overrides)
    result = attempt(SOURCE, tmp_path, "--force")
    assert result.exit_code == 2 and "limit" in result.stderr


def test_each_user_has_their_own_credential_and_never_the_environments(opened, package, server, monkeypatch):
    monkeypatch.setenv("DEMO_HEADER", "everyones")
    skills = opened(package, credentials=lambda user: {"u1": {"header": "one"}, "u2": {"header": "two"}}.get(user))
    for user in ("u1", "u2", "u3"):
        skills.call("list_tags", user=user)
    assert [seen.headers["X-Key"] for seen in server.seen] == ["one", "two", None]


def test_a_next_page_link_never_takes_a_credential_elsewhere(package, server, other_server):
    server.answer(Reply(200, [1], {"Link": f'<{other_server.url}/tags?cursor=b>; rel="next"'}), Reply(200, [2]))
    with load(package, base_url=server.url, credentials={"header": "secret"}) as skills:
        assert [page.data for page in skills.pages("list_tags")] == [[1], [2]]
    assert other_server.seen == []


def test_the_hosts_client_carries_the_call_and_follows_no_redirect_elsewhere(opened, package, server, other_server):
    server.answer(Reply(302, headers={"Location": other_server.url}))
    with (
        closed_port() as url,
        httpx2.Client(proxy=server.url, headers={"X-Team": "a"}, follow_redirects=True) as client,
    ):
        assert opened(package, base_url=url, http_client=client).call("list_tags").status == "failed"
        assert not client.is_closed
    assert server.only.target.startswith("http://") and server.only.headers["X-Team"] == "a" and not other_server.seen


@pytest.mark.parametrize("per_user", [False, True])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_planted_credential_is_found_nowhere(opened, package, server, tmp_path, caplog, scheme, per_user):
    secret, handed = "PLANTED0secret0VALUE", []
    credentials = {scheme: f"name:{secret}" if scheme == "basic" else secret}

    def echo(status, **headers):
        def reply(seen):
            said = f"{secret} {seen.target} {seen.headers}"
            link = {"Link": f'<{seen.target}&cursor={secret}>; rel="next"', "Location": f"{url}/{secret}?key={secret}"}
            return Reply(status, {"message": said, "code": secret, secret: [said]}, link | headers)

        return reply

    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.INFO, "httpcore2")  # its debug log is of the raw reply
    files = {"state": tmp_path / "state", "audit": tmp_path / "audit", "on_handoff": handed.append}
    options = files | {"credentials": (lambda _: credentials) if per_user else credentials}
    statuses = (302, 307, 400, 401, 403, 404, 409, 418, 429, 500, 501, 503)
    answers = [*map(echo, statuses), DROP, Reply(500, secret.encode()), Reply(400, [secret] * 999)]
    results, skills = [], opened(package, **options)

    def both(skills, name):
        return [skills.call("list_tags"), *(skills.call("add_tag", TEXT, request_id=name) for _ in "12")]

    with closed_port() as url:
        for number, answer in enumerate(answers):
            server.answer(answer)
            results += both(skills, number + 1)
        server.answer(STALL)
        results += both(opened(package, timeout=0.2, **options), "late")
        results += both(opened(package, base_url=url, **options), "closed")
        results += both(
            opened(package, **options | {"state": url.replace("http://", f"redis://:{secret}@")}, timeout=0.2), 1
        )
        results += both(opened(package, **options | {"credentials": lambda _: int(secret)}), "raises")
        server.answer(echo(200))
        results += [result.for_model() for result in both(skills, "echoed")]
    results.append(skills.call("list_tags", {"cursor": [secret]}))

    assert len({result.error_code for result in results}) >= 13 and handed and "refused" in caplog.text
    stored = "".join(file.read_text("latin-1") for file in tmp_path.iterdir())
    texts = [stored, caplog.text, repr(handed), repr(skills.unsettled()), *map(repr, results)]
    sent = {seen.headers.get("Authorization", secret).split()[-1] for seen in server.seen}
    assert [text[:2000] for text in texts if any(form in text for form in {secret, *sent})] == []


@pytest.mark.parametrize("way", ["client", "auth", "login", "query", "user name", "unused scheme"])
def test_a_credential_is_masked_however_the_host_gave_it(opened, package, server, caplog, way):
    secret = "PLANTED0secret0VALUE"
    pair = base64.b64encode(f"me:{secret}".encode()).decode()
    caplog.set_level(logging.INFO)
    with httpx2.Client(headers={"X-Api-Key": secret}) as client, httpx2.Client(auth=("me", secret)) as signing:
        options = {
            "client": {"http_client": client},
            "auth": {"http_client": signing},
            "login": {"base_url": f"http://me:{secret}@{server.address}"},
            "query": {"base_url": f"{server.url}?api_key={secret}"},
            "user name": {"credentials": {"basic": (secret, "")}},
            "unused scheme": {"credentials": {"header": "another", "query": secret}},
        }
        said = {"message": f"Who is {pair if way == 'auth' else secret}?"}
        server.answer(Reply(401, said), Reply(200, said))
        skills = opened(package, **options[way])
        results = [skills.call("list_tags"), skills.call("list_tags").for_model()]
    assert [result.data["message"] for result in results] == ["Who is ***?", "Who is ***? [masked by skillgen]"]
    assert secret not in repr(results) + caplog.text


def test_a_secret_argument_is_masked_in_records_under_any_name(server, tmp_path):
    code = parameter("X-Code", "header", STRING | {"format": "password"})
    source = document({"/doors": {"post": operation("addDoor", code, body=obj(password=STRING))}})
    overrides = {"skills": {"add_door": {"arguments": {"password": {"name": "phrase"}}}}}
    records = []
    with load(tuned(source, overrides, tmp_path), base_url=server.url, audit=records.append) as skills:
        skills.call("add_door", dict.fromkeys(skills["add_door"].input_schema["properties"], "sesame"), confirmed=True)
    assert [list(record["arguments"].values()) for record in records] == [["***", "***"]] * 2
