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
    "create_service_account_key": (obj(name=STRING, privateKeyData=STRING), {"name": PLAIN, "privateKeyData": SECRET}),
    "regenerate_access_keys": (obj(primaryKey=STRING, key2=STRING), {"primaryKey": SECRET, "key2": SECRET}),
    "generate_recovery_codes": (obj(codes={"type": "array", "items": STRING}), {"codes": [SECRET]}),
    "create_acl_token": (obj(AccessorID=STRING, SecretID=STRING), {"AccessorID": PLAIN, "SecretID": SECRET}),
    "create_agent_token": (obj(name=STRING, hash=STRING), {"name": PLAIN, "hash": SECRET}),
    "create_pass": (obj(id=STRING | {"description": "The access token itself, shown only once"}), {"id": SECRET}),
    "create_agent": (obj(encoded=STRING | {"description": "API key credentials"}), {"encoded": SECRET}),
    "create_session": (obj(sessionId=STRING | {"description": "Session token"}), {"sessionId": SECRET}),
    "create_app_password": (obj(name=STRING, generated=STRING), {"name": PLAIN, "generated": SECRET}),
    "create_secret": (obj(secret_id=STRING, arn=STRING), {"secret_id": PLAIN, "arn": PLAIN}),
    "get_call": (obj(api_key_id=STRING | {"description": "The API key used for it"}), {"api_key_id": PLAIN}),
    "get_signing_key": (obj(key=STRING | {"description": "PEM"}), {"key": PLAIN}),
    "get_leaked_secret_commit": (obj(sha1=STRING), {"sha1": PLAIN}),
    "list_secrets": ({"type": "array", "items": obj(key=STRING)}, [{"key": PLAIN}]),
    "reset_password": (obj(result=STRING), {"result": PLAIN}),
    "list_tokens": (obj(tokens={"type": "array", "items": obj(text=STRING)}), {"tokens": [{"text": PLAIN}]}),
    "get_token": (obj(symbol=STRING, value=STRING), {"value": PLAIN}),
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
    masked = json.dumps(reply).replace(json.dumps([SECRET]), '"***"').replace(SECRET, "***")
    assert json.dumps(result.for_model().data) == masked
    assert [file.name for file in tmp_path.iterdir() if SECRET.encode() in file.read_bytes()] == []


def test_a_secret_that_is_set_is_stored_nowhere(server, tmp_path):
    bodies = {
        "update_repo_secret": (obj(name=STRING, data=STRING), {"data": SECRET}),
        "create_secret": (obj(name=STRING, value=STRING), {"value": SECRET}),
        "set_secret": (obj(name=STRING, data=obj(value=STRING)), {"data": {"value": SECRET}}),
        "save_secret": (obj(name=STRING, data={"type": "object"}), {"data": {"db": SECRET}}),
    }
    paths = {f"/{name}": {"post": operation(name, body=body)} for name, (body, _) in bodies.items()}
    package, records = generate(document(paths), tmp_path), tmp_path / "records"
    records.mkdir()
    files = {name: records / name for name in ("trace", "audit", "state")}
    server.answer(Reply(500))
    with load(package, base_url=server.url, **files) as skills:
        for name, (_, arguments) in bodies.items():
            skills.call(name, arguments | {"name": PLAIN}, confirmed=True, request_id=name)
    assert [SECRET.encode() in seen.body for seen in server.seen] == [True] * len(bodies)
    assert [file.name for file in records.iterdir() if SECRET.encode() in file.read_bytes()] == []
    assert PLAIN in files["audit"].read_text()


def test_a_write_only_timestamp_is_no_secret(tmp_path):
    hidden = STRING | {"writeOnly": True}
    body = obj(born=hidden | {"format": "date"}, seen=hidden | {"format": "date-time"})
    package = generate(document({"/guests": {"post": operation("add_guest", body=body)}}), tmp_path)
    assert 'mask=["born"]' in next(package.glob("*/add_guest.py")).read_text()


def test_the_module_shows_the_field(package):
    assert 'mask=["sha1"]' in next(package.glob("*/create_token.py")).read_text()


@pytest.mark.parametrize("skill", ["create_api_key", "create_app_key"])
def test_unmask_undoes_the_guess(tmp_path, server, skill):
    server.answer(Reply(200, {"key": SECRET}))
    with load(tuned(api(skill), {"unmask": ["key"]}, tmp_path), base_url=server.url) as skills:
        assert skills.call(skill, confirmed=True).for_model().data == {"key": SECRET}
