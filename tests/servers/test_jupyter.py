"""Skills generated from a running Jupyter Server's own document, called against that server."""

import os
import secrets
import shutil

import httpx2
import pytest

from serving import data, free_port, generate, names_by_operation, refusal, serving, skillgen, tool, verify
from skillgen_runtime import load
from support import write

pytestmark = pytest.mark.servers

FILE = "/api/contents/{path}"
TOKEN = secrets.token_hex(16)


@pytest.fixture(scope="module")
def jupyter(tmp_path_factory):
    home, port = tmp_path_factory.mktemp("jupyter"), free_port()
    (home / "files").mkdir()
    url = f"http://127.0.0.1:{port}"
    command = [tool("jupyter/bin/jupyter-server"), "--no-browser", "--ip=127.0.0.1", f"--port={port}"]
    command += ["--ServerApp.port_retries=0", f"--ServerApp.root_dir={home / 'files'}"]
    command += ["--ServerApp.terminals_enabled=False", "--FileContentsManager.delete_to_trash=False"]
    command += ["--allow-root"] if os.geteuid() == 0 else []
    environment = {"HOME": str(home), "JUPYTER_TOKEN": TOKEN, "PATH": os.environ["PATH"]}
    with serving(command, ready_url=f"{url}/api", log=home / "server.log", env=environment):
        source = httpx2.get(f"{url}/api/spec.yaml", headers={"Authorization": f"token {TOKEN}"}, trust_env=False)
        yield generate(write(home / "spec.yaml", source.content), home), url


@pytest.fixture(scope="module")
def call(jupyter):
    package, url = jupyter
    names = names_by_operation(package)
    assert len(names) == 32

    def call(operation, credential=f"token {TOKEN}", **arguments):
        with load(package, base_url=url, credentials={"Authorization": credential}) as skills:
            return skills.call(names[operation], arguments, confirmed=True)

    data(call(f"PUT {FILE}", path="notes", type="directory"), 201)
    return call


def save(call, path, content):
    return call(f"PUT {FILE}", path=path, type="file", format="text", content=content)


def test_a_file_from_creation_to_deletion(call):
    data(save(call, "notes/a.txt", "hi"), 201)
    assert call(f"GET {FILE}", path="notes/a.txt").parsed().content == "hi"
    assert data(call(f"GET {FILE}", path="notes/a.txt", content=0))["content"] is None

    folder = call(f"GET {FILE}", path="notes")
    assert [entry["name"] for entry in data(folder)["content"]] == ["a.txt"]
    assert folder.meta.warnings and (folder.meta.next_page, folder.meta.truncated) == (None, False)

    data(save(call, "notes/a.txt", "bye"))
    assert data(call(f"POST {FILE}/checkpoints", path="notes/a.txt"), 201)["id"]
    assert data(call(f"PATCH {FILE}", path="notes/a.txt", body_path="notes/b.txt"))["path"] == "notes/b.txt"
    assert data(call(f"GET {FILE}", path="notes/b.txt"))["content"] == "bye"

    assert data(call(f"DELETE {FILE}", path="notes/b.txt"), 204) is None
    again = call(f"DELETE {FILE}", path="notes/b.txt")
    assert again.error_code.endswith("NOT_FOUND") and "/" not in again.user_message  # the API's words hold a local path


def test_status_and_identity(call):
    assert data(call("GET /api/status"))["kernels"] == 0
    assert data(call("GET /api/me"))["identity"]["username"]


def test_errors(call):
    missing = call(f"GET {FILE}", path="nope.txt")  # its text is labelled as JSON
    assert missing.error_code.endswith("NOT_FOUND") and "nope.txt" in missing.hint
    assert refusal(call(f"PUT {FILE}", path="notes/c.txt", content="x")) == ("INVALID_ARGUMENTS", 400)
    assert refusal(call(f"GET {FILE}", path="notes", content=True)) == ("INVALID_ARGUMENTS", None)
    anonymous = call(f"GET {FILE}", None, path="notes")
    assert refusal(anonymous) == ("FORBIDDEN", 403) and "SERVED_AUTHORIZATION" in anonymous.hint


def test_verify_and_fix(jupyter, call, tmp_path):
    original, url = jupyter
    package, file = shutil.copytree(original, tmp_path / "served"), tmp_path / "fixes.yaml"
    shutil.copy(original.with_name("spec.yaml"), tmp_path)
    assert "Check the credential" in verify(package, url, SERVED_AUTHORIZATION="token wrong")

    found = verify(package, url, "--fix", file, SERVED_AUTHORIZATION=f"token {TOKEN}")
    assert [found[path]["outcome"] for path in ("GET /api/status", "GET /api/me", f"GET {FILE}")] == [
        "works",
        "departs",
        "departs",
    ]
    assert found[f"GET {FILE}/checkpoints"]["outcome"] == "works"
    skillgen("update", package, "--overlay", file)
    found = verify(package, url, SERVED_AUTHORIZATION=f"token {TOKEN}")
    assert "departs" not in {row["outcome"] for row in found.values()}
