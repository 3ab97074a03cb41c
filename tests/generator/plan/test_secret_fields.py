"""A secret under a plain name is masked, and what only looks like one is not."""

import json

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import STRING, document, generate, obj, operation, ref, tuned

SECRET, PLAIN = "9fceb02d0ae598e95dc970b74767f19372d61af8", "0123456789abcdef0123456789abcdef01234567"
SETTINGS = {"type": "array", "items": obj(key=STRING, value=STRING)}
# By skill: its reply's schema, and a reply.
REPLIES = {
    "create_token": (
        obj(id=STRING, sha1=STRING, last_eight=STRING),
        {"id": PLAIN, "sha1": SECRET, "last_eight": PLAIN},
    ),
    "create_api_key": (obj(key=STRING, fingerprint=STRING), {"key": SECRET, "fingerprint": PLAIN}),
    "create_key": (obj(data=obj(id=STRING, key=STRING)), {"data": {"id": PLAIN, "key": SECRET}}),
    "rotate_client_secret": (obj(data=STRING, client_id=STRING), {"data": SECRET, "client_id": PLAIN}),
    "get_registration_token": (STRING, SECRET),
    "create_user_token": (None, {"name": PLAIN, "sha1": SECRET}),
    "get_secret": (obj(key=STRING, value=STRING), {"key": PLAIN, "value": SECRET}),
    "create_robot": (obj(value=STRING, login=ref("AccessToken")), {"value": PLAIN, "login": {"value": SECRET}}),
    "create_app_key": (obj(key=STRING, tags=SETTINGS), {"key": SECRET, "tags": [{"key": PLAIN}]}),
    "create_hook": (obj(signer=STRING | {"description": "It is shown only once."}), {"signer": SECRET}),
    "get_commit": (obj(sha1=STRING), {"sha1": PLAIN}),
    "get_secrets_public_key": (obj(key=STRING), {"key": PLAIN}),
    "create_ssh_key": (obj(key=STRING), {"key": PLAIN}),
    "list_settings": (SETTINGS, [{"key": PLAIN, "value": PLAIN}]),
}


def api(*names):
    paths = {
        f"/{name}": {"get" if name.startswith(("get", "list")) else "post": operation(name, reply=REPLIES[name][0])}
        for name in names
    }
    return document(paths, components={"schemas": {"AccessToken": obj(value=STRING)}})


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(api(*REPLIES), tmp_path_factory.mktemp("secrets"))


@pytest.mark.parametrize("skill", REPLIES)
def test_only_the_secret_is_masked(package, server, tmp_path, skill):
    reply = REPLIES[skill][1]
    server.answer(Reply(200, reply))
    files = {"trace": tmp_path / "trace.jsonl", "audit": tmp_path / "audit.jsonl", "state": tmp_path / "state.sqlite"}
    with load(package, base_url=server.url, **files) as skills:
        result = skills.call(skill, confirmed=True, request_id="one")
    assert result.data == reply
    assert json.dumps(result.for_model().data) == json.dumps(reply).replace(SECRET, "***")
    assert [file.name for file in tmp_path.iterdir() if SECRET.encode() in file.read_bytes()] == []


def test_the_module_shows_the_field(package):
    assert 'mask=["sha1"]' in next(package.glob("*/create_token.py")).read_text()


@pytest.mark.parametrize("skill", ["create_api_key", "create_app_key"])
def test_unmask_undoes_the_guess(tmp_path, server, skill):
    server.answer(Reply(200, {"key": SECRET}))
    with load(tuned(api(skill), {"unmask": ["key"]}, tmp_path), base_url=server.url) as skills:
        assert skills.call(skill, confirmed=True).for_model().data == {"key": SECRET}
