"""Each kind of credential reaches its place on the wire, and nowhere else."""

import asyncio
import base64
import logging
import re
from itertools import count
from types import SimpleNamespace

import pytest

from loopback import DROP, Reply
from skillgen_runtime import LoadError, load
from skillgen_runtime.handlers.http import tokens
from support import cli, document, failing_tests, generate, operation, parameter, snapshot

SECRET = "name:s3cret+/="
SCHEMES = {
    "header": {"type": "apiKey", "in": "header", "name": "X-Key"},
    "query": {"type": "apiKey", "in": "query", "name": "key"},
    "cookie": {"type": "apiKey", "in": "cookie", "name": "sid"},
    "basic": {"type": "http", "scheme": "basic"},
    "bearer": {"type": "http", "scheme": "bearer"},
    "client": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token", "scopes": {}}}},
    "code": {"type": "oauth2", "flows": {"authorizationCode": {"authorizationUrl": "/a", "tokenUrl": "/t"}}},
    "openid": {"type": "openIdConnect", "openIdConnectUrl": "/openid"},
}
BASIC = base64.b64encode(SECRET.encode()).decode()
SIGNED = dict.fromkeys(SCHEMES, ("Authorization", f"Bearer {SECRET}")) | {
    "header": ("X-Key", SECRET),
    "query": ("key", SECRET),
    "cookie": ("Cookie", f"sid={SECRET}"),
    "basic": ("Authorization", f"Basic {BASIC}"),
}
CLIENT = {"client": {"client_id": "app", "client_secret": "app-secret"}}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    security = {name: [{name: ["read"] if name == "client" else []}] for name in SCHEMES}
    security |= {"both": [{"header": [], "query": []}], "either": [{"basic": []}, {"header": []}], "open": []}
    paths = {f"/{name}": {"get": operation(f"get_{name}", security=needs)} for name, needs in security.items()}
    paths["/header"]["get"]["parameters"] = [parameter("X-Key", "header", required=True)]
    return generate(document(paths, components={"securitySchemes": SCHEMES}), tmp_path_factory.mktemp("credentials"))


def variable(package, option):
    """The environment variable that the package's README gives for this argument of `load`."""
    return re.search(rf"\| `(\w+)` \| `{re.escape(option)}` \|", (package / "README.md").read_text())[1]


def call(package, server, skill, credentials=None):
    with load(package, base_url=server.url, credentials=credentials) as skills:
        return skills.call(skill)


def test_the_generated_tests_pass(package):
    assert failing_tests(package) == {}


@pytest.mark.parametrize("source", ["argument", "environment"])
@pytest.mark.parametrize("kind", SCHEMES)
def test_a_credential_reaches_its_place(package, server, monkeypatch, kind, source):
    monkeypatch.setenv(variable(package, f"credentials['{kind}']"), SECRET if source == "environment" else "outranked")
    call(package, server, f"get_{kind}", {kind: SECRET} if source == "argument" else None)
    name, value = SIGNED[kind]
    assert (dict(server.only.query) if kind == "query" else server.only.headers)[name] == value


@pytest.mark.parametrize("pair", [("name", "s3cret+/="), {"username": "name", "password": "s3cret+/="}])
def test_basic_takes_a_pair(package, server, pair):
    call(package, server, "get_basic", {"basic": pair})
    assert server.only.headers["Authorization"] == f"Basic {BASIC}"


def test_an_operation_gets_only_the_credentials_that_it_asks_for(package, server):
    for skill in ("get_both", "get_either", "get_open"):
        call(package, server, skill, {"header": "one", "query": "two", "bearer": "three"})
    sent = [(seen.headers["X-Key"], seen.raw_query, seen.headers["Authorization"]) for seen in server.seen]
    assert sent == [("one", "key=two", None), ("one", "", None), (None, "", None)]


def test_a_missing_credential_does_not_stop_the_call_and_a_401_names_the_setting(package, server):
    server.answer(Reply(401))
    result = call(package, server, "get_header")
    assert (result.error_code, server.only.headers["X-Key"]) == ("UNAUTHENTICATED", None)
    assert variable(package, "credentials['header']") in result.hint


def test_a_mistyped_scheme_is_refused_at_load(package):
    with pytest.raises(LoadError, match="Did you mean bearer"):
        load(package, credentials={"baerer": SECRET})


def test_a_credential_with_a_line_break_is_not_sent_or_shown(package, server):
    result = call(package, server, "get_header", {"header": "s3cret\r\nX-Other: 1"})
    assert (result.error_code, server.seen) == ("NOT_CONFIGURED", [])
    assert "s3cret" not in result.model_dump_json()


@pytest.mark.parametrize("kind", ["header", "query", "cookie", "basic", "bearer"])
def test_a_credential_is_in_no_failure_and_no_log(package, server, other_server, caplog, kind):
    caplog.set_level(logging.DEBUG)

    def echo(seen):
        return Reply(401, {"message": f"Refused {seen.target} {dict(seen.headers)}"})

    def redirect(seen):
        return Reply(302, headers={"Location": other_server.url + seen.target})

    for answer in (echo, redirect, DROP):
        server.answer(answer)
        result = call(package, server, f"get_{kind}", {kind: SECRET})
        shown = result.model_dump_json() + repr(result) + caplog.text
        assert result.status != "success" and "s3cret" not in shown and BASIC not in shown


def test_the_debug_log_has_the_names_of_a_replys_headers_and_not_their_values(package, server, opened, caplog):
    caplog.set_level(logging.DEBUG)
    server.answer(
        Reply(headers={"Set-Cookie": "sid=s3cret", "X-Echo": 'it\'s "s3cret")'}), Reply(headers={"s3cret x": "1"})
    )
    skills = opened(package)
    assert skills.call("get_open").status == "success"
    skills.call("get_open")
    assert "Set-Cookie" in caplog.text and ".failed" in caplog.text and "s3cret" not in caplog.text


def test_a_credential_is_in_no_generated_file_and_no_output(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DEMO_HEADER", "s3cret")
    servers = [{"url": f"http://name:s3cret@{server.address}"}]
    source = document({"/a": {"get": operation("getThing")}}, servers=servers, security=[{"header": []}])
    server.answer(Reply(200, source | {"components": {"securitySchemes": SCHEMES}}))
    package = generate(f"http://name:s3cret@{server.address}/openapi.json?token=s3cret", tmp_path)
    assert [name for name, content in snapshot(package).items() if b"s3cret" in content] == []
    assert "s3cret" not in cli("show", package, "get_thing").output


def grant_tokens(server, refused=()):
    numbers = count(1)

    def answer(seen):
        if seen.path == "/token":
            return Reply(200, {"access_token": f"token-{next(numbers)}", "expires_in": 3600})
        return Reply(401 if seen.headers["Authorization"].removeprefix("Bearer ") in refused else 200)

    server.answer(answer)


def tokens_used(server):
    return [seen.headers["Authorization"].removeprefix("Bearer ") for seen in server.seen if seen.path != "/token"]


def test_a_client_fetches_a_token_and_keeps_it_until_it_expires(package, server, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(tokens, "time", clock)
    grant_tokens(server)
    with load(package, base_url=server.url, credentials=CLIENT) as skills:
        skills.call("get_client")
        asyncio.run(skills.acall("get_client"))
        clock.monotonic = lambda: 3599
        skills.call("get_client")
    assert tokens_used(server) == ["token-1", "token-1", "token-2"]
    assert server.seen[0].form == [("grant_type", "client_credentials"), ("scope", "read")]
    assert server.seen[0].headers["Authorization"] == "Basic " + base64.b64encode(b"app:app-secret").decode()


@pytest.mark.parametrize(("refused", "status"), [(["token-1"], "success"), (["token-1", "token-2"], "failed")])
def test_a_refused_token_is_replaced_once(package, server, refused, status):
    grant_tokens(server, refused)
    assert call(package, server, "get_client", CLIENT).status == status
    assert tokens_used(server) == ["token-1", "token-2"]


def test_a_client_may_come_from_the_environment(package, server, other_server, monkeypatch):
    for key, value in (CLIENT["client"] | {"token_url": f"{other_server.url}/token"}).items():
        monkeypatch.setenv(variable(package, f"credentials['client']['{key}']"), value)
    grant_tokens(other_server)
    call(package, server, "get_client")
    assert tokens_used(server) == ["token-1"]


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Reply(401, {"error": "app-secret is wrong"}), "UNAUTHENTICATED"),
        (Reply(200, []), "UNAUTHENTICATED"),
        (Reply(200, {"access_token": None}), "UNAUTHENTICATED"),
        (Reply(503), "UPSTREAM_UNAVAILABLE"),
        (DROP, "UPSTREAM_UNAVAILABLE"),
    ],
)
def test_without_a_token_the_api_is_not_called(package, server, answer, code):
    server.answer(answer)
    result = call(package, server, "get_client", CLIENT)
    assert (result.error_code, tokens_used(server)) == (code, [])
    assert "app-secret" not in result.model_dump_json()
