"""Refresh tokens, and what is sent to and heard from a token server."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from loopback import Reply
from skillgen_runtime import LoadError, load
from support import document, generate, operation

FLOWS = {
    "user": {"authorizationCode": {"authorizationUrl": "/a", "tokenUrl": "/token", "refreshUrl": "/refresh"}},
    "password": {"password": {"tokenUrl": "/token"}},
    "client": {"clientCredentials": {"tokenUrl": "/token"}},
}
USER = {"client_id": "app", "refresh_token": "refresh-0"}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    paths = {f"/{name}": {"get": operation(f"get_{name}", security=[{name: ["read"]}])} for name in FLOWS}
    paths["/things"] = {"post": operation("add_thing", security=[{"user": ["write"]}])}
    schemes = {name: {"type": "oauth2", "flows": flows} for name, flows in FLOWS.items()}
    return generate(document(paths, components={"securitySchemes": schemes}), tmp_path_factory.mktemp("tokens"))


class Issuer:
    """Each refresh token works once, and only the newest access token is let in."""

    def __init__(self):
        self.number, self.valid, self.asked = 0, None, []

    def __call__(self, seen):
        if seen.path not in ("/token", "/refresh"):
            return Reply(200 if seen.headers["Authorization"] == f"Bearer {self.valid}" else 401)
        self.asked.append(seen)
        if dict(seen.form).get("refresh_token") not in (None, f"refresh-{self.number}"):
            return Reply(400, {"error": "invalid_grant", "error_description": f"Spent: {seen.body.decode()}"})
        self.number += 1
        self.valid = f"access-{self.number}"
        return Reply(200, {"access_token": self.valid, "refresh_token": f"refresh-{self.number}", "expires_in": 3600})


@pytest.fixture
def issuer(server):
    server.answer(issuer := Issuer())
    return issuer


def test_a_rotated_token_is_kept_is_the_same_credential_and_is_written_nowhere(
    opened, package, issuer, tmp_path, caplog
):
    caplog.set_level(logging.DEBUG)
    files = {name: tmp_path / name for name in ("state", "trace", "audit")}
    skills = opened(package, credentials={"user": USER}, **files)
    assert skills.call("add_thing", request_id="one").status == "success"
    issuer.valid = None
    assert skills.call("get_user").status == "success"
    assert skills.call("add_thing", request_id="one").meta.repeated
    assert [(seen.path, dict(seen.form), seen.headers["Authorization"]) for seen in issuer.asked] == [
        ("/refresh", {"grant_type": "refresh_token", "refresh_token": token, "client_id": "app"}, None)
        for token in ("refresh-0", "refresh-1")
    ]
    skills.close()
    written = caplog.text.encode() + b"".join(file.read_bytes() for file in tmp_path.iterdir() if file.is_file())
    assert b"add_thing" in written and b"refresh-" not in written and b"access-1" not in written
    other = opened(package, credentials={"user": USER | {"refresh_token": "another"}}, **files)
    assert other.call("add_thing", request_id="one").error_code == "REQUEST_ID_REUSED"


def test_a_host_may_store_each_new_refresh_token_and_give_it_back(opened, package, issuer):
    stored = ["refresh-0"]
    skills = opened(
        package, credentials=lambda _: {"user": USER | {"refresh_token": stored[-1], "on_rotation": stored.append}}
    )
    results = [skills.call("add_thing", request_id="one", user="ann") for _ in range(2)]
    assert results[1].meta.repeated and skills.call("get_user", user="ann").status == "success"
    assert stored == ["refresh-0", "refresh-1"]


def test_calls_at_once_refresh_once(package, server, issuer):
    async def together():
        return await asyncio.gather(*(skills.acall("get_user") for _ in range(6)))

    with load(package, base_url=server.url, credentials={"user": USER}) as skills, ThreadPoolExecutor(6) as pool:
        results = asyncio.run(together())
        issuer.valid = None
        results += pool.map(skills.call, ["get_user"] * 6)
    assert {result.status for result in results} == {"success"} and len(issuer.asked) == 2


def test_a_ready_token_in_the_environment_is_used_until_it_is_refused(opened, package, issuer, monkeypatch):
    given = {"": "ready", "_REFRESH_TOKEN": "refresh-0", "_CLIENT_ID": "app", "_CLIENT_SECRET": "app-secret"}
    for key, value in given.items():
        assert f"`DEMO_PASSWORD{key}`" in (package / "README.md").read_text()
        monkeypatch.setenv(f"DEMO_PASSWORD{key}", value)
    skills, issuer.valid = opened(package), "ready"
    assert (skills.call("get_password").status, issuer.asked) == ("success", [])
    issuer.valid = None
    assert skills.call("get_password").status == "success"
    assert [(seen.path, seen.headers["Authorization"][:5]) for seen in issuer.asked] == [("/token", "Basic")]


@pytest.mark.parametrize("source", ["argument", "environment"])
def test_audience_and_resource_are_sent(opened, package, issuer, monkeypatch, source):
    client = {"client_id": "app", "client_secret": "app-secret", "audience": "shop", "resource": "urn:a urn:b"}
    for key, value in client.items() if source == "environment" else ():
        monkeypatch.setenv(f"DEMO_CLIENT_{key.upper()}", value)
    opened(package, credentials={"client": client} if source == "argument" else None).call("get_client")
    assert issuer.asked[0].form[2:] == [("audience", "shop"), ("resource", "urn:a"), ("resource", "urn:b")]


def test_the_token_servers_words_reach_the_hint_without_secrets(opened, package, issuer):
    result = opened(package, credentials={"user": USER | {"refresh_token": "s3cret/+"}}).call("get_user")
    assert (result.error_code, len(issuer.asked)) == ("UNAUTHENTICATED", 1)
    assert "Spent" in result.hint and "invalid_grant" in result.hint and "s3cret" not in result.hint


def test_a_token_server_that_limits_us_is_asked_once(opened, package, server):
    server.answer(Reply(429))
    assert opened(package, credentials={"user": USER}).call("get_user").error_code == "RATE_LIMITED" and server.only


def test_a_client_that_could_get_no_token_is_refused_at_load(package):
    with pytest.raises(LoadError, match="needs refresh_token"):
        load(package, credentials={"user": {"client_id": "app"}})
