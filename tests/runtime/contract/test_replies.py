"""Replies fit a model: the view, files, streams and the limit on size."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopback import Reply
from skillgen_runtime import Result, load
from support import INTEGER, STRING, cli, document, obj, operation, parameter, tuned


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    account = obj(name=STRING, answer=STRING | {"writeOnly": True})
    label = parameter("name", "path")
    paths = {
        "/account": {"get": operation("getAccount", reply=account)},
        "/profile": {"get": operation("getProfile")},
        "/small": {"get": operation("getSmall"), "post": operation("addSmall")},
        "/repos/{repo}/labels/{name}": {"delete": operation("deleteLabel", parameter("repo", "path"), label)},
        "/repos/{repo}/transfer": {"post": operation("transferRepo", parameter("repo", "path"))},
        "/pages": {"get": operation("listPages", parameter("limit", schema=INTEGER))},
    }
    skills = {
        "get_profile": {"keep": ["name", "teams.id", "shoe", "token"], "mask": ["shoe"], "unmask": ["token"]},
        "get_small": {"max_bytes": 1000},
        "add_small": {"max_bytes": 1000},
    }
    return tuned(document(paths), {"skills": skills}, tmp_path_factory.mktemp("replies"))


def test_ten_thousand_rows_are_cut_at_whole_items_for_a_model_and_whole_for_a_program(opened, package, server):
    rows = [{"id": number, "text": f"{number:x>150}"} for number in range(10_000)]
    server.answer(Reply(200, {"total": 10_000, "rows": rows}))
    result = opened(package).call("list_pages")
    shown = result.for_model()
    assert type(shown) is Result and 14_000 < len(shown.model_dump_json()) <= 16_000 and shown.meta.truncated
    assert shown.data == {"total": 10_000, "rows": rows[: len(shown.data["rows"])]}
    assert "of 10,000 items" in shown.hint and "limit" in shown.hint
    assert (len(result.data["rows"]), result.meta.truncated, shown.for_model()) == (10_000, False, shown)


LONG = st.builds(lambda text, times: text * times, st.text(max_size=4), st.sampled_from([1, 300, 9000]))
MANY = st.sampled_from([1, 3, 90])
VALUES = st.recursive(
    st.none() | st.integers() | LONG,
    lambda inner: (
        st.builds(lambda item, times: [item] * times, inner, MANY)
        | st.builds(lambda item, times: {f"k{number}": item for number in range(times)}, inner, MANY)
        | st.dictionaries(LONG, inner, max_size=3)
    ),
    max_leaves=3,
).filter(lambda value: len(repr(value)) < 2_000_000)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(VALUES)
def test_any_data_is_brought_within_the_size(data):
    shown = Result(status="success", user_message="Done.", data=data).for_model()
    assert len(shown.model_dump_json()) <= 16_000 and shown.meta.truncated == (shown.data != data)


def test_secrets_are_masked_for_a_model(package, server):
    secret = {"password": "p1", "accessToken": "p2", "answer": "p3", "keys": [{"client_secret": "p4"}]}
    plain = {"name": "a", "next_page_token": "n", "total_tokens": 3, "has_password": True}
    server.answer(Reply(200, secret | plain | {"url": "https://me:p5@a.example/?api_key=p6"}))
    whole, shown = (
        cli("call", package, "get_account", "--base-url", server.url, *flag) for flag in ([], ["--for-model"])
    )
    assert all(f"p{number}" in whole.stdout and f"p{number}" not in shown.stdout for number in range(1, 7))
    assert plain.items() <= json.loads(shown.stdout)["data"].items()


def test_an_override_chooses_the_fields(opened, package, server):
    server.answer(Reply(200, {"name": "a", "bio": "b", "shoe": 44, "token": "t", "teams": [{"id": 1, "x": 2}]}))
    result = opened(package).call("get_profile")
    shown = result.for_model()
    assert shown.data == {"name": "a", "shoe": "***", "token": "t", "teams": [{"id": 1, "…": "cut"}], "…": "cut"}
    assert result.for_model(fields=["bio"]).hint.endswith("It has: name, shoe, token, teams.")


def test_a_record_that_an_override_narrowed_is_not_written_back(opened, package, server):
    server.answer(Reply(200, {"name": "a", "teams": [{"id": 1, "x": 2}, {"id": 2}]}))
    skills = opened(package)
    narrowed, whole = skills.call("get_profile").for_model().data["teams"]
    assert whole == {"id": 2}
    assert "only a part of the real record" in skills.call("add_small", narrowed).hint and server.only


def test_a_model_is_told_of_a_file_without_its_bytes(opened, package, server):
    server.answer(Reply(200, bytes(900), {"Content-Type": "image/png"}))
    assert opened(package).call("get_small").for_model().data == {
        "content_type": "image/png",
        "filename": None,
        "size": 900,
    }


def test_a_stream_gives_whole_events_up_to_the_limit(opened, package, server):
    server.answer(Reply(200, b'event: tick\ndata: {"n": 1}\n\n' * 500, {"Content-Type": "text/event-stream"}))
    result = opened(package).call("get_small")
    assert result.data == [{"event": "tick", "id": None, "data": {"n": 1}}] * (1000 // 28) and result.meta.truncated


@pytest.mark.parametrize(("skill", "size"), [("get_small", 2000), ("get_account", 50_000_001)])
def test_a_reply_past_the_limit_is_an_error_compressed_or_not(opened, package, server, skill, size):
    skills = opened(package)
    for reply in (
        Reply(200, b"0", {"Content-Length": str(size)}),
        Reply(200, gzip.compress(bytes(size), 1), {"Content-Encoding": "gzip"}),
    ):
        server.answer(reply)
        result = skills.call(skill)
        assert (result.error_code, result.data, len(server.seen)) == ("REPLY_TOO_LARGE", None, 1)


def test_a_write_with_too_large_a_reply_is_still_done(opened, package, server):
    server.answer(Reply(201, ["x" * 2000]))
    result = opened(package).call("add_small")
    assert (result.status, result.data, result.meta.truncated) == ("success", None, True)


@pytest.mark.parametrize("name", ["..", ".", "", "../..", "%2e%2e", "a/../.."])
def test_deleting_a_label_never_deletes_its_repository(opened, package, server, name):
    opened(package).call("delete_label", {"repo": "r", "name": name}, confirmed=True)
    for seen in server.seen:
        *parents, label = seen.path.split("/")
        assert parents == ["", "repos", "r", "labels"] and label.lower().replace("%2e", ".").strip(".")


def test_a_transfer_is_not_called_harmless(opened, package, server):
    assert (opened(package).call("transfer_repo", {"repo": "r"}).error_code, server.seen) == (
        "CONFIRMATION_REQUIRED",
        [],
    )


def for_model(data):
    return Result(status="success", user_message="Done.", data=data).for_model().data


@pytest.mark.parametrize(
    "data",
    [
        "Authorization: Bearer 4242abc",
        'password = "4242"',
        '{"password": "one two 4242"}',
        "{'api_key': '4242'}",
        "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n4242\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN PGP PRIVATE KEY BLOCK-----\n4242\n-----END PGP PRIVATE KEY BLOCK-----",
        "https://hooks.slack.com/services/T0000/B0000/aaaaaaaa4242",
        {"card": {"number": "4242 4242 4242 4242"}},
        {"SecretString": "4242", "UnlockKey": "4242", "securityCode": 4242},
        {"Name": "DB_PASSWORD", "Value": "4242"},
    ],
)
def test_a_secret_is_masked_whole(data):
    assert "4242" not in json.dumps(for_model(data))


@pytest.mark.parametrize(
    "data",
    [
        "Invalid token: expired. password: must be longer",
        "Set max_tokens=100, please.",
        {"errors": {"password": ["is too short"]}},
        {"number": "4242424242424241", "key": "PROJ-1"},
    ],
)
def test_what_is_only_said_of_a_secret_stays(data):
    assert for_model(data) == data


def test_a_short_password_is_not_masked_inside_words(package, server):
    server.answer(Reply(200, {"is_admin": True, "note": "Try admin."}))
    with load(package, base_url=server.url, credentials={"Authorization": "admin"}) as skills:
        assert skills.call("get_account").for_model().data == {
            "is_admin": True,
            "note": "Try ***. [masked by skillgen]",
        }


def test_a_public_key_is_shown_whatever_its_field_is_called():
    public, private = (
        f"-----BEGIN {kind} KEY-----\nabcd\n-----END {kind} KEY-----\n" for kind in ("PUBLIC", "PRIVATE")
    )
    data = [{"signing_key": public}, {"signing_key": public + private}]
    shown = Result(status="success", user_message="Done.", data=data).for_model()
    assert shown.data == [{"signing_key": public}, {"signing_key": "***"}]
