"""Both distributions work when installed into a fresh environment, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import StdioServerParameters

from mcp_clients import calls
from shop_server import API_KEY, running_shop

pytestmark = pytest.mark.servers

ROOT = Path(__file__).resolve().parents[2]
CALL_WITH_RUNTIME_ALONE = """
import importlib.util, sys
from skillgen_runtime import load

for name in ("skillgen", "datamodel_code_generator", "jinja2", "typer", "pytest", "hypothesis"):
    assert importlib.util.find_spec(name) is None, name
with load("shop", base_url=sys.argv[1]) as skills:
    print(skills.call("query_order", {"order_id": "ORD-1001"}).parsed().order_id)
"""
USERS_PROGRAM = """
import sys

from shop import Client
from skillgen_runtime import load

with Client(base_url=sys.argv[1]) as shop:
    order_id: str = shop.query_order(order_id="ORD-1001").parsed().order_id


def mistaken(shop: Client) -> None:
    shop.query_order(order_id=1001)  # type: ignore[arg-type]


print(order_id, "order_if_in_stock" in load("shop"))
"""


def run(*command, cwd):
    """Run a command that can see neither the checkout's code nor the programs of its environment."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GIT_"))}
    path = [folder for folder in os.get_exec_path() if not Path(folder).is_relative_to(ROOT)]
    environment |= {"PATH": os.pathsep.join(path), "SHOP_API_KEY": API_KEY}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, folder):
    """Install into a new environment, and return its folder of programs."""
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=folder)
    uv = [sys.executable, "-m", "uv", "pip"]
    run(*uv, "install", "--python", folder / "env", "-c", ROOT / "constraints.txt", requirement, cwd=folder)
    return folder / "env" / "bin"


@pytest.fixture
def source(tmp_path):
    """A copy of the project as it stands, uncommitted work included."""
    copy = tmp_path / "source"
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    return copy


def as_wheel(project, folder):
    """An sdist, then a wheel from that."""
    run(sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder, project, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    return wheel


def as_git_url(project, _):
    settings = ["-c", "user.name=tester", "-c", "user.email=tester@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Add the project"]):
        run("git", *settings, *command, cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("publish", [as_wheel, as_git_url], ids=["wheel", "git-url"])
def test_skillgen_generates_and_calls(publish, source, tmp_path):
    programs = install(publish(source, tmp_path), tmp_path)
    shutil.rmtree(source)
    shutil.copy(ROOT / "specs" / "shop.yaml", tmp_path)

    run(programs / "skillgen", "from-openapi", "shop.yaml", cwd=tmp_path)
    with running_shop() as url:
        call = ["call", "generated_skills/shop", "query_order", "--args", '{"order_id": "ORD-1001"}', "--base-url", url]
        envelope = json.loads(run(programs / "skillgen", *call, cwd=tmp_path))
    assert (envelope["status"], envelope["data"]["order_id"]) == ("success", "ORD-1001")
    run(programs / "pytest", "generated_skills/shop", "-k", "query_order", cwd=tmp_path)


def test_the_runtime_alone_calls_a_generated_skill(source, tmp_path):
    programs = install(as_wheel(source / "runtime", tmp_path), tmp_path)
    shutil.move(source / "generated_skills" / "shop", tmp_path)
    shutil.rmtree(source)

    with running_shop() as url:
        assert run(programs / "python", "-c", CALL_WITH_RUNTIME_ALONE, url, cwd=tmp_path) == "ORD-1001\n"


def test_a_generated_wheel_installs_type_checks_serves_and_passes_its_tests(extended_shop, tmp_path):
    project, elsewhere = tmp_path / "out" / "shop", tmp_path / "elsewhere"
    generate = ["from-openapi", ROOT / "specs" / "shop.yaml", "--out", "out", "--project"]
    run(Path(sys.executable).with_name("skillgen"), *generate, cwd=tmp_path)
    shutil.copytree(extended_shop / "custom", project / "custom")
    (project / ".gitignore").write_text("*.pem\n*.json\n")
    (tmp_path / ".gitignore").write_text("*.key\n")
    secrets = [".env", "notes.txt", "custom/.env", "custom/key.pem", "custom/tls.key"]
    for name in (*secrets, "custom/data.txt"):
        (project / name).write_text("text")
    elsewhere.mkdir()
    programs = install(f"{as_wheel(project, tmp_path)}[mcp,tests]", elsewhere)
    shutil.rmtree(project)
    (installed,) = programs.parent.glob("lib/*/site-packages/shop")
    assert [name for name in secrets if (installed / name).exists()] == []
    assert (installed / "custom/data.txt").exists()
    assert not list(installed.parent.glob("*skillgen*"))

    python = programs / "python"
    (elsewhere / "program.py").write_text(USERS_PROGRAM)
    run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "program.py", cwd=elsewhere)
    with running_shop() as url:
        assert run(python, "program.py", url, cwd=elsewhere) == "ORD-1001 True\n"
        arguments = ["-m", "skillgen_runtime", "serve", "shop", "--base-url", url, "--state", ":memory:"]
        environment = {"SHOP_API_KEY": API_KEY, "SKILLGEN_AUDIT": str(tmp_path / "audit.jsonl")}
        served = StdioServerParameters(command=str(python), args=arguments, env=environment, cwd=elsewhere)
        (reply,) = calls(served, ("query_order", {"order_id": "ORD-1001"}))
    assert reply.structured_content["data"]["order_id"] == "ORD-1001"
    run(python, "-m", "pytest", "--pyargs", "shop", "-k", "query_order or every_operation or custom", cwd=elsewhere)
