"""Which calls are the same write, under default settings, and what the state keeps of them."""

import asyncio
import base64
import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx2
import pytest
from pydantic import BaseModel, SecretStr

from loopback import DROP, Reply
from notes_api import DOCUMENT, Nothing, job
from skillgen_runtime import SkillContext, load, skill
from skillgen_runtime.common.digests import digest
from skillgen_runtime.state.opening import default_file
from support import cli, document, generate, operation, write

NOTE = ("add_note", {"text": "a"})
MODELS = {"input_model": Nothing, "output_model": Nothing}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(DOCUMENT, tmp_path_factory.mktemp("notes"))


def once(*packages, call=NOTE, request_id="a", **options):
    """A call by a program that then ends."""
    with load(*packages, **options) as skills:
        skills.add(job())
        skills.register(lambda _: skills.call(*NOTE), name="by_hand", description="Add a note.", **MODELS)
        return skills.call(*call, request_id=request_id)


def stored():
    return b"".join(file.read_bytes() for file in default_file().parent.glob("state.sqlite*"))


def jwt(**claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.c2ln"


KINDS = pytest.mark.parametrize(("call", "sends"), [(NOTE, 1), (("by_hand",), 1), (("job",), 2)])


@KINDS
def test_ids_outlive_a_restart_a_move_and_another_package(package, shop, server, tmp_path, call, sends):
    server.answer(Reply(201, {"id": 1}))
    assert once(package, call=call, base_url=server.url).status == "success"
    moved = shutil.copytree(package, tmp_path / "releases/124/demo")
    again = once(moved, shop, call=call, base_url={"demo": server.url.upper() + "/"})
    assert (again.meta.repeated, len(server.seen)) == (True, sends)


def test_memory_keeps_nothing_and_reads_need_no_file(package, server):
    for _ in "12":
        once(package, base_url=server.url, state=":memory:")
    once(package, call=("list_notes",), base_url=server.url)
    assert len(server.seen) == 3 and not default_file().parent.exists()


def test_commands_see_a_programs_writes(package, server):
    server.answer(DROP)
    lost = once(package, base_url=server.url)
    [listed] = json.loads(cli("unsettled", package, "--json").stdout)
    assert (listed["id"], listed["host"]) == (lost.meta.write_id, server.address)


def test_with_no_home_reads_go_on_and_writes_name_the_remedy(package, server, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(write(tmp_path / "file", "")))
    refused = once(package, request_id=None, base_url=server.url)
    assert (refused.error_code, server.seen) == ("STATE_UNAVAILABLE", []) and "SKILLGEN_STATE" in refused.hint
    assert once(package, call=("list_notes",), base_url=server.url).status == "success"
    assert cli("call", package, "list_notes", "--base-url", server.url).exit_code == 0


@KINDS
def test_one_address_does_not_answer_for_another(package, server, other_server, monkeypatch, call, sends):
    for one in (server, other_server):
        one.answer(Reply(201, {"id": one.address}))
    for one in (server, other_server, server):
        monkeypatch.setenv("DEMO_BASE_URL", one.url)
        assert once(package, call=call).status == "success"
    assert len(server.seen) == len(other_server.seen) == sends


def test_an_operations_own_server_and_its_variables_are_its_address(server, tmp_path):
    own = [{"url": f"{server.url}/{{stage}}", "variables": {"stage": {"default": "test"}}}]
    paths = {"/notes": {"post": operation("addNote", servers=own)}}
    package = generate(document(paths, servers=[{"url": server.url}]), tmp_path)
    for variables in ({}, {"stage": "live"}, {"stage": "test"}):
        with load(package, server_variables=variables) as skills:
            skills.call("add_note", request_id="a")
    assert [seen.path for seen in server.seen] == ["/test/notes", "/live/notes"]


WAYS = {
    "key": lambda key, url: {"credentials": {"key": key}},
    "function": lambda key, url: {"credentials": lambda _: {"key": key}},
    "token": lambda key, url: {"credentials": {"oauth": key}},
    "subject": lambda key, url: {"credentials": {"oauth": jwt(iss="i", sub=key)}},
    "tenant": lambda key, url: {"credentials": {"oauth": jwt(iss="i", sub="s", tenant_id=key)}},
    "header": lambda key, url: {"http_client": httpx2.Client(headers={"X-Key": key})},
    "basic": lambda key, url: {"http_client": httpx2.Client(auth=("me", key))},
    "login": lambda key, url: {"base_url": url.replace("//", f"//me:{key}@")},
    "query": lambda key, url: {"base_url": f"{url}?api_key={key}"},
}


@pytest.mark.parametrize(
    ("way", "call"), [*((way, NOTE) for way in WAYS), ("function", ("job",)), ("key", ("by_hand",))]
)
def test_a_used_id_is_refused_under_another_credential(package, server, way, call):
    server.answer(Reply(201, {"id": 1}))
    first, other, again = (
        once(package, call=call, **{"base_url": server.url} | WAYS[way](key, server.url))
        for key in ("test-key", "live-key", "test-key")
    )
    assert (first.status, other.error_code, again.meta.repeated) == ("success", "REQUEST_ID_REUSED", True)
    assert "another credential" in other.hint and [seen.path for seen in server.seen].count("/notes") == 1
    assert b"test-key" not in stored()


def test_a_run_that_was_not_let_in_goes_on_under_the_right_credential(package, server):
    server.answer(Reply(401), Reply(201, {"id": 1}))
    results = [once(package, call=("job",), base_url=server.url, credentials={"key": key}) for key in ("typo", "key")]
    assert [result.error_code for result in results] == ["UNAUTHENTICATED", None]


def test_a_refreshed_token_is_the_same_credential(package, server):
    numbers = count()
    server.answer(lambda _: Reply(200, {"access_token": f"token-{next(numbers)}"}))
    clients = {"client": lambda: ("id", "secret"), "jwt": lambda: jwt(iss="i", sub="s", exp=next(numbers))}
    for name, credential in clients.items():
        results = [
            once(package, request_id=name, base_url=server.url, credentials={"oauth": credential()}) for _ in "12"
        ]
        assert [result.meta.repeated for result in results] == [False, True]
    with load(package, base_url=server.url, credentials=lambda _: {"oauth": f"opaque-{next(numbers)}"}) as skills:
        assert [skills.call(*NOTE, request_id="a", user="u").meta.repeated for _ in "12"] == [False, True]


@pytest.mark.parametrize("first_id", [None, "a"])
@pytest.mark.parametrize("name", ["add_note", "edit_title"])
def test_an_unsettled_write_holds_its_twins_until_it_is_released(opened, package, server, name, first_id):
    server.answer(DROP, Reply(201))
    skills, note = opened(package), {"text": "a", "password": "hunter2"}
    lost = skills.call(name, note, request_id=first_id)
    for request_id in (None, "b", "b"):
        held = skills.call(name, note, request_id=request_id, confirmed=True)
        assert (held.error_code, held.meta.repeated, held.meta.write_id) == (
            "OUTCOME_UNKNOWN",
            True,
            lost.meta.write_id,
        )
    assert server.only
    assert (
        skills.call(name, note | {"password": "other"}).status == skills.call(name, note, user="u").status == "success"
    )
    skills.resolve(lost.meta.write_id, happened=False)
    assert skills.call(name, note, request_id="b").status == "success"


def test_a_number_in_another_spelling_is_the_same_write(opened, package, server):
    server.answer(DROP, Reply(201))
    skills = opened(package)
    skills.call("create_payment", {"amount": 5}, confirmed=True)
    assert skills.call("create_payment", {"amount": 5.0}, confirmed=True, request_id="b").meta.repeated and server.only


def test_a_put_is_not_held(opened, package, server):
    server.answer(DROP, Reply(200))
    skills = opened(package)
    assert [skills.call("set_title", {"text": "a"}).error_code for _ in "12"] == ["OUTCOME_UNKNOWN", None]


def test_healthy_twins_are_all_sent(package, server):
    together = threading.Barrier(4)
    server.answer(lambda _: Reply(201, {"place": together.wait(30)}))
    with load(package, base_url=server.url) as skills, ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda one: skills.call(*NOTE, request_id=one), [None, None, "a", "b", *[None] * 4]))
    assert {result.status for result in results} == {"success"} and len(server.seen) == 8


def test_a_crash_holds_twins_and_a_person_is_told_once(package, server):
    code = f"import sys, skillgen_runtime as r; r.load(sys.argv[1], base_url=sys.argv[2]).call(*{NOTE})"
    server.answer(lambda _: worker.kill(), Reply(201))
    with subprocess.Popen([sys.executable, "-c", code, package, server.url]) as worker:
        assert worker.wait(60) != 0
    told = []
    results = [once(package, request_id=one, base_url=server.url, on_handoff=told.append) for one in (None, "b")]
    assert [result.meta.repeated for result in results] == [True, True] and server.only and len(told) == 1


def test_a_write_cancelled_before_it_left_holds_nothing(package, server):
    async def cancel(skills):
        task = asyncio.create_task(skills.acall(*NOTE))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    with load(package, base_url=server.url) as skills:
        skills[NOTE[0]]
        asyncio.run(cancel(skills))
    assert b"running" not in stored() and not server.seen


def test_an_unsettled_step_holds_the_whole_workflow(opened, package, server):
    server.answer(Reply(201, {"id": 1}), DROP, Reply(201, {"id": 2}))
    skills = opened(package)
    skills.add(job())
    results = [skills.call("job", request_id=request_id) for request_id in (None, None, "b", "b")]
    [lost] = skills.unsettled()
    assert {result.meta.write_id for result in results} == {lost.id} and len(server.seen) == 2
    skills.resolve(lost.id, happened=False)
    assert skills.call("job", request_id="b").status == "success"


def test_a_registered_function_is_a_write_and_its_twin_is_held():
    class Login(BaseModel):
        pin: SecretStr

    ran = []
    for read_only, code in ((True, "FORBIDDEN"), (False, "OUTCOME_UNKNOWN"), (False, "OUTCOME_UNKNOWN")):
        with load(read_only=read_only) as skills:
            models = MODELS | {"input_model": Login}
            skills.register(lambda given: ran.append(given) / 0, name="book", description="Book a room.", **models)
            assert skills.call("book", {"pin": "pin-4711"}).error_code == code
    assert len(ran) == 1 and b"pin-4711" not in stored()


def test_a_secret_is_given_once_and_never_stored(opened, package, server):
    reply = {"id": 1, "api_token": "new-token-1", "echo": "set to hunter2-in"}
    server.answer(Reply(201, reply, {"Location": "/notes/1?token=link-token-1"}))
    skills, note = opened(package), {"password": "hunter2-in"}
    first, repeat = (skills.call("add_note", note, request_id="a") for _ in "12")
    assert first.data == reply and repeat.data == {"id": 1, "api_token": "***", "echo": "set to ***"}
    assert "only once" in repeat.meta.warnings[-1] and "only once" not in str(first.meta.warnings)
    assert not any(text.encode() in stored() for text in ("new-token-1", "hunter2-in", "link-token-1", digest(note)))


@pytest.mark.parametrize(("first", "sent"), [("add_note", []), ("list_notes", ["/notes", "/tags"])])
def test_a_resumed_workflow_sends_the_real_secret_or_nothing(opened, package, server, first, sent):
    secret = Reply(200, {"api_token": "step-token-1"})
    server.answer(secret, Reply(403))
    skills = opened(package)
    skills.add(job(first, "api_token"))
    assert skills.call("job", request_id="a").status == "failed" and b"step-token-1" in server.seen[1].body
    server.answer(secret, Reply(201))
    resumed = skills.call("job", request_id="a")
    assert [seen.path for seen in server.seen] == sent
    assert b"step-token-1" in server.seen[1].body if sent else "only once" in resumed.hint


def test_a_function_that_is_run_again_sends_no_mask_for_a_secret(opened, package, server):
    @skill(effect="write")
    def tag_a_note(_: Nothing, context: SkillContext) -> Nothing:
        """Tag a note."""
        token = context.call(*NOTE).data["api_token"]
        return context.call("add_tag", {"text": f"of {token}"})

    server.answer(Reply(200, {"api_token": "step-token-1"}), Reply(403), Reply(200))
    skills = opened(package)
    skills.add(tag_a_note)
    results = [skills.call("tag_a_note", request_id="a") for _ in "12"]
    assert "only once" in results[1].hint and len(server.seen) == 2


@pytest.mark.parametrize(
    "given",
    [
        ("--args", '{"text": "a", "text": "b"}'),
        ("--args", '{"more": [{"text": 1, "text": 2}]}'),
        ("--context", "text=a", "--context", "text=b"),
    ],
)
def test_a_key_given_twice_is_refused(package, server, given):
    result = cli("call", package, "add_note", "--base-url", server.url, *given)
    assert (result.exit_code, server.seen) == (2, []) and "text" in result.stderr and "twice" in result.stderr
