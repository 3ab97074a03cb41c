"""`Client` and `AsyncClient`."""

import asyncio
import json
import re
import runpy
import sys

import pytest

from loopback import Reply
from support import INTEGER, STRING, document, obj, operation, parameter, ref, run, tuned, write

ODD_NAMES = ["user", "self", "from", "from_", "confirmed", "page[size]", "json"]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    note = obj("text", text=STRING, tags={"type": "array", "items": STRING}, author=ref("Client"))
    odd = [parameter(name, description='Ends """ here \\N.') for name in ODD_NAMES]
    paths = {
        "/notes/{id}": {
            "get": operation("getNote", parameter("id", "path", INTEGER), reply=ref("Note")),
            "delete": operation("deleteNote", parameter("id", "path", INTEGER)),
        },
        "/notes": {
            "get": operation("findNotes", *odd, reply={"type": "array", "items": ref("Note")}),
            "post": operation("createNote", body=note, reply=ref("Note")),
        },
        **{f"/{name}": {"get": operation(f"get_{name}")} for name in ("alpha", "beta", "gamma")},
    }
    source = document(paths, components={"schemas": {"Note": note, "Client": obj("name", name=STRING)}})
    renamed = {"get_alpha": {"name": "close"}, "get_beta": {"name": "with_options"}, "get_gamma": {"name": "list"}}
    return tuned(source, {"skills": renamed}, tmp_path_factory.mktemp("typed"))


@pytest.fixture
def demo(package):
    return runpy.run_path(str(package / "__init__.py"))


def test_a_method_returns_the_envelope(demo, server):
    server.answer(Reply(200, {"text": "Hello"}))
    with demo["Client"](base_url=server.url) as client:
        assert client.get_note(id=7).parsed().text == "Hello"
        assert client.get_note(idd=7).error_code == "INVALID_ARGUMENTS"
        with pytest.raises(AttributeError, match="get_note"):
            client.get_notee(id=7)
    assert [request.target for request in server.seen] == ["/notes/7"]


def test_options_belong_to_the_client_that_was_given_them(demo, server):
    async def calls():
        async with demo["AsyncClient"](base_url=server.url) as client:
            sure = client.with_options(confirmed=True).with_options(trace_id="t-1")
            with pytest.raises(TypeError, match="confirm"):
                client.with_options(confirm=True)
            return await client.delete_note(id=1), await sure.delete_note(id=2)

    refused, done = asyncio.run(calls())
    assert (refused.error_code, done.status, done.meta.trace_id) == ("CONFIRMATION_REQUIRED", "success", "t-1")
    assert [request.target for request in server.seen] == ["/notes/2"]


def test_keywords_and_skills_keep_clear_of_the_clients_own_names(demo, server):
    with demo["Client"](base_url=server.url) as client:
        client.find_notes(user="a", self="b", from__="c", from_="d", confirmed="e", page_size="f", json="g")
        client.find_notes(**{"from": "c"})
        assert client.find_notes(**{"from": "c"}, from__="d").error_code == "INVALID_ARGUMENTS"
        client.close_(), client.with_options_(), client.list()
    first, *others = (request.target for request in server.seen)
    assert sorted(re.split("[?&]", first)[1:]) == [
        *("confirmed=e", "from=c", "from_=d", "json=g", "page%5Bsize%5D=f", "self=b", "user=a")
    ]
    assert others == ["/notes?from=c", "/alpha", "/beta", "/gamma"]


def test_one_call_imports_one_skill(package, server):
    script = f"""
import json, sys
from demo import Client
Client(base_url={server.url!r}).get_note(id=1)
print(json.dumps([name for name in sys.modules if name.startswith("demo.") and name.count(".") > 1]))
"""
    result = run(sys.executable, "-c", script, cwd=package.parent)
    assert [name.rpartition(".")[2] for name in json.loads(result.stdout)] == ["get_note"], result.stderr


PROGRAM = """
from demo import AsyncClient, Client, skills

with Client(base_url="http://127.0.0.1", timeout=5) as client:
    text: str = client.with_options(confirmed=True).get_note(id=1).parsed().text
    client.create_note(text="a", tags=["b"], author={"name": "c"})
    text = client.find_notes(self="a", user="b", from__="c", page_size="d").parsed().root[0].text
    text = client.close_().status + skills.call("list").status
    client.get_notes(id=1)  # wrong
    client.get_note(id=1, user="a")  # wrong
    client.get_note(id="one")  # wrong
    client.get_note()  # wrong
    client.get_note(id=1).parsed().title  # wrong
    client.create_note(text="a", tags="b")  # wrong
    client.with_options(confirm=True)  # wrong
Client(address="")  # wrong

async def main() -> str:
    async with AsyncClient() as client:
        (await client.get_note(id=1)).parsed().title  # wrong
        return (await client.get_note(id=1)).parsed().text
"""


def test_mypy_rejects_what_is_wrong_and_nothing_else(package, tmp_path):
    write(tmp_path / "program.py", PROGRAM)
    # Of other libraries only Pydantic matters here, and reading the rest takes long.
    followed = "demo.*,skillgen_runtime.*,pydantic.*"
    write(
        tmp_path / "mypy.ini", f"[mypy]\nstrict=True\nfollow_imports=skip\n[mypy-{followed}]\nfollow_imports=normal\n"
    )
    result = run(sys.executable, "-m", "mypy", "program.py", cwd=tmp_path, MYPYPATH=str(package.parent))
    wrong = {f"program.py:{number}" for number, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# wrong")}
    reported = set(re.findall(r"(?m)^(.*:\d+): error", result.stdout))
    assert {place for place in reported if "skillgen_runtime" not in place} == wrong, result.stdout
