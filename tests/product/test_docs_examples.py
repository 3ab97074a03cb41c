"""Each page's examples are followed in order, against the example shop and mocks on loopback."""

import asyncio
import doctest
import json
import os
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import certifi
import pytest
import yaml
from anthropic.types import ToolUseBlock
from starlette.testclient import TestClient

import skillgen_runtime
from clones import git, isolate, skip_package_tests
from drafts import GOOD, answer_to
from loopback import DROP, Reply, recording
from manual import PAGES, blocks
from mcp_clients import talk
from scripted import pick, speaking
from shop_server import API_KEY, running_shop
from skillgen_runtime.__main__ import main as runtime_main
from skillgen_runtime.agents.mcp import running
from skillgen_runtime.llm.providers import Provider
from support import (
    ROOT,
    STRING,
    cli,
    document,
    failing_tests,
    listing,
    obj,
    operation,
    parameter,
    run,
    write,
)

# A diagram is no code. A benchmark takes minutes, and needs other people's documents or a real model.
CANNOT_RUN = ("diagram", "benchmark")
# These need a package index. test_install.py installs the same things.
INSTALLS = ("pip ", "python3 -m venv ")

SHOP = "generated_skills/shop"
SHOP_URL, DOCUMENT_URL = "http://127.0.0.1:8765", "https://api.example.com"
OWN_DOCUMENT = ROOT / "tests/helpers/manual_api.yaml"
TOKEN = "test-token-0123456789"
IGNORED_EDIT = re.compile(r"\[(unused-override|overlay-no-match|overlay-ignored)\]")
REPOSITORY = parameter("owner", "path"), parameter("repo", "path")
GITEA = {
    "/user": {"get": operation("userGetCurrent")},
    "/user/repos": {"post": operation("createCurrentUserRepo", body=obj(name=STRING))},
    "/repos/{owner}/{repo}": {"get": operation("repoGet", *REPOSITORY)},
    "/repos/{owner}/{repo}/issues": {"post": operation("issueCreateIssue", *REPOSITORY, body=obj(title=STRING))},
}


def language_model(prompt):
    """It drafts well, finds all content valid, and picks the stock check for any request."""
    if prompt.task == "SkillDrafts":
        return answer_to(prompt.text, GOOD)
    if prompt.task == "Pick":
        return pick("check_stock", {"product_id": "PRD-101"})
    if prompt.task == "Reply":
        return {"reply": "It is in stock."}
    intents = re.findall(r'"enum": \["(\w+)"', json.dumps(prompt.schema["properties"].get("intent")))
    verdict = {"verdict": "valid", "invalid_type": None, "confidence": 0.9, "note": "It fits."}
    return verdict | {"intent": next(iter(intents), None), "reason": {"summary": "It fits.", "quotes": []}}


def forge(seen):
    if seen.method == "POST":
        return Reply(201, {"number": 1, "html_url": "https://forge.example/pull/1", "node_id": "PR_1"})
    return Reply(200, [] if seen.path.endswith("/pulls") else {"default_branch": "main"})


def document_behind_a_login(seen):
    return Reply(200, document(GITEA)) if seen.headers["Authorization"] == TOKEN else Reply(401)


def list_tools(served, *_):
    assert talk(served, lambda client: client.list_tools()).tools


def check_health(app, *_):
    with TestClient(app) as client:
        assert client.get("/health").json() == {"status": "ok"}


def readers_names(skills):
    """The names that an example of the reference leaves to the reader's program."""
    names = {name: getattr(skillgen_runtime, name) for name in skillgen_runtime.__all__}
    names |= runpy.run_path("examples/custom/workflows.py")
    used = ToolUseBlock(type="tool_use", id="1", name="list_orders", input={})
    users = SimpleNamespace(key_of=lambda _: API_KEY, tenant_of=str)
    return names | {
        "skills": skills,
        "Query": names["Pair"],
        "Place": names["Reward"],
        "MODEL": "",
        "client": SimpleNamespace(messages=SimpleNamespace(create=lambda **_: SimpleNamespace(content=[used]))),
        "messages": [],
        "authority_file": certifi.where(),
        "ask_person": lambda *_: True,
        "queue": asyncio.Queue(),
        "vault": users,
        "directory": users,
    }


class Reader:
    """Does what a page says. There is a `follow_KIND` for each kind of block."""

    def __init__(self, shop_url, mock, monkeypatch):
        self.shop_url, self.mock, self.monkeypatch = shop_url, mock, monkeypatch
        self.names, self.printed = {}, ""

    def follow(self, block):
        if block.kind not in CANNOT_RUN:
            getattr(self, f"follow_{block.kind}")(block)

    def follow_title(self, block):
        """A file, which a later command uses."""
        assert blocks(block.page)[-1] != block, "Nothing uses the file."
        write(Path(block.file), block.text)

    def follow_output(self, block):
        """What the last command printed. `...` stands for any text."""
        assert doctest.OutputChecker().check_output(block.text, self.printed, doctest.ELLIPSIS), self.printed

    def follow_excerpt(self, block):
        source = (ROOT / block.file).read_text(encoding="utf-8")
        pieces = [piece.strip(' #"') for line in block.text.splitlines() for piece in line.split("...")]
        assert [piece for piece in pieces if piece not in source] == []

    def follow_python(self, block):
        code = block.text.replace(SHOP_URL, self.shop_url)
        if code.startswith("class Input"):
            self.import_input_class(code)
            return
        if code.startswith("def test_"):
            self.names |= runpy.run_path(f"{SHOP}/tests/test_shop__order_calls.py")
        exec(compile(code, block.page, "exec"), self.names)  # noqa: S102
        for name in re.findall(r"^def (test_\w+)", code, re.MULTILINE):
            self.names[name]()

    def import_input_class(self, code):
        """The runtime reads the class's source, so it must be in a file."""
        write(Path("shown_input.py"), f"from typing import *\nfrom skillgen_runtime.v1 import *\n{code}")
        self.monkeypatch.delitem(sys.modules, "shown_input", raising=False)
        schema = __import__("shown_input").Input.model_json_schema()
        assert list(schema["properties"]) == re.findall(r"^    (\w+):", code, re.MULTILINE)

    def follow_overrides(self, block):
        write(Path(f"at{block.line}/api/overrides.yaml"), block.text)
        self.run(f"skillgen from-openapi openapi.yaml --out at{block.line} --name api --force")

    def follow_overlay(self, block):
        write(Path("overlay.yaml"), block.text)
        self.run(f"skillgen from-openapi openapi.yaml --out at{block.line} --name api --overlay overlay.yaml")

    def follow_scenarios(self, block):
        write(Path("scenarios.yaml"), block.text)
        for name in yaml.safe_load(block.text)["scenarios"]:
            self.run(f"skillgen judge Thanks --llm openai/NAME --scenarios scenarios.yaml --scenario {name}")

    def follow_cases(self, block):
        write(Path(SHOP, "custom/shown.jsonl"), block.text)
        self.run(f"skillgen eval {SHOP}")

    def follow_verdicts(self, block):
        write(Path("shown.jsonl"), block.text)
        self.run("skillgen eval shown.jsonl --llm openai/NAME")

    def follow_servers(self, block):
        for server in json.loads(block.text.replace("/path/to/", ""))["mcpServers"].values():
            settings = [f"{name}={value}" for name, value in server["env"].items()]
            self.run(shlex.join([*settings, Path(server["command"]).name, *server["args"]]))

    def follow_hook(self, block):
        (repository,) = yaml.safe_load(block.text)["repos"]
        entries = {one["id"]: one["entry"] for one in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())}
        self.run("skillgen from-openapi openapi.yaml --name api")
        for hook in repository["hooks"]:
            assert re.search(hook["files"], "openapi.yaml")
            self.run(shlex.join([*entries[hook["id"]].split(), *hook["args"]]))

    def follow_sh(self, block):
        for line in block.commands:
            if line.startswith("make "):  # CI runs the targets, or they install a language model
                assert f"\n{line.split()[1]}:" in (ROOT / "Makefile").read_text(encoding="utf-8")
            elif line.startswith("claude mcp add "):
                self.run(line.partition(" -- ")[2].replace("$PWD", str(Path.cwd())))
            elif "--pr" in line.split():
                self.open_pull_request(line)
            elif not line.startswith(INSTALLS):
                self.run(self.prepared(line))

    def prepared(self, line):
        """Do what the page's prose leaves to the reader, and put a real value for each placeholder."""
        if "--answers" in line:
            questions = map(json.loads, Path("questions.jsonl").read_text(encoding="utf-8").splitlines())
            answers = [{"id": one["id"], "answer": answer_to(one["prompt"], GOOD)} for one in questions]
            write(Path("answers.jsonl"), "\n".join(map(json.dumps, answers)))
        if "generated_skills/gitea" in line:
            self.run(f"skillgen from-openapi {write(Path('gitea.json'), document(GITEA))}")
        if "skillgen_runtime serve" in line:  # as if the wheel had been installed
            self.monkeypatch.syspath_prepend("my_skills")
        if DOCUMENT_URL in line:
            self.mock.answer(document_behind_a_login)
        if "WRITE_ID" in line:
            line = line.replace("WRITE_ID", self.unsettled_write())
        line = line.replace(SHOP_URL, self.shop_url).replace(DOCUMENT_URL, self.mock.url)
        return line.replace("TOKEN=...", f"TOKEN={TOKEN}")

    def unsettled_write(self):
        self.mock.answer(DROP)
        with skillgen_runtime.load(SHOP, base_url=self.mock.url) as skills:
            skills.call("issue_coupon", {"customer_id": "CUS-001", "discount_cents": 500})
            return skills.unsettled()[0].id

    def open_pull_request(self, line):
        """The folder becomes a clone, and its document changes until the pull request is open."""
        isolate(self.monkeypatch)
        skip_package_tests(self.monkeypatch)
        git(".", "init", "--initial-branch=main")
        git(".", "add", "shop.yaml", "my_skills")
        git(".", "commit", "--message", "Start")
        git(".", "clone", "--bare", ".", "remote.git")
        git(".", "remote", "add", "origin", Path("remote.git").resolve().as_uri())
        shutil.copy("specs/shop.yaml", "shop.yaml")
        self.mock.answer(forge)
        self.run(f"GITHUB_API_URL={self.mock.url} GITHUB_REPOSITORY=acme/shop GITHUB_TOKEN={TOKEN} {line}")
        assert self.mock.seen[-1].method == "POST"
        git(".", "checkout", "shop.yaml")

    def run(self, line):
        """A command must exit 0, unless its comment says `exits 1`."""
        words = shlex.split(line.removeprefix("export "), comments=True)
        with pytest.MonkeyPatch.context() as for_this_line:
            while words and re.match(r"[A-Z_]+=", words[0]):
                patch = self.monkeypatch if line.startswith("export ") else for_this_line
                patch.setenv(*words.pop(0).split("=", 1))
            status, self.printed, errors = self.execute(words, line)
        assert status == int("# exits 1" in line), f"{line}\n{self.printed}{errors}"
        assert not IGNORED_EDIT.search(errors), f"{line}\n{errors}"

    def execute(self, words, line):
        """Return the exit status, the output and the errors. What can run in this process does, to save time."""
        assert "redis://" not in line, "The tests have no Redis. Show a file as the state."
        match words:
            case ["skillgen", *arguments]:
                result = cli(*arguments, stdin="is PRD-101 in stock?\n")
                return result.exit_code, result.stdout, result.stderr
            case ["python", "-m", "skillgen_runtime", *arguments]:
                self.monkeypatch.setattr(sys, "argv", ["skillgen_runtime", *arguments])
                with pytest.raises(SystemExit) as ended:
                    runtime_main()
                return ended.value.code, "", ""
            case ["pytest", package]:  # one skill's tests stand for all, which `make test` runs for the shop
                failures = failing_tests(Path(package).resolve(), min(listing(package)))
                return len(failures), "", str(failures)
        done = run("bash", "-c", f"exec </dev/null; {line}")
        return done.returncode, done.stdout, done.stderr


@pytest.fixture
def reader(tmp_path, monkeypatch, server):
    """Works in a copy of a clone. Every model's address is the scripted one's, and `serve` opens no port."""
    for folder in ("specs", SHOP, "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(OWN_DOCUMENT, tmp_path / "openapi.yaml")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr("builtins.input", lambda _="": "y")
    monkeypatch.setattr(running, "serve_stdio", list_tools)
    monkeypatch.setattr(running, "serve_http", check_health)
    server.answer(speaking(language_model))
    begin = Provider.__init__
    monkeypatch.setattr(Provider, "__init__", lambda self, name, _, *rest: begin(self, name, server.url, *rest))
    with running_shop() as url, recording() as mock:
        for name, value in {"SHOP_BASE_URL": url, "SHOP_API_KEY": API_KEY, "DOCS_TOKEN": TOKEN}.items():
            monkeypatch.setenv(name, value)
        yield Reader(url, mock, monkeypatch)
    for name in [name for name in sys.modules if name.partition(".")[0] == "generated_skills"]:
        del sys.modules[name]


@pytest.fixture
def error_codes(monkeypatch):
    """Those that the examples' calls gave. A failed call raises nothing, so it would otherwise go unseen."""
    codes = set()

    def recording_errors(method):
        def call(*arguments, **options):
            result = method(*arguments, **options)
            codes.add(result.error_code)
            return result

        return call

    for name in ("call", "run"):
        monkeypatch.setattr(skillgen_runtime.Skills, name, recording_errors(getattr(skillgen_runtime.Skills, name)))
    return codes


@pytest.mark.parametrize("page", [page for page in PAGES if {one.kind for one in blocks(page)} - {*CANNOT_RUN}])
def test_a_page_works_as_written(page, reader, error_codes):
    with skillgen_runtime.load(SHOP) as skills:
        if page.startswith("docs/reference/"):
            reader.names = readers_names(skills)
        for block in blocks(page):
            error_codes.clear()
            reader.follow(block)
            if block.kind == "python" and "def test_" not in block.text:
                assert [code for code in error_codes if code and code not in block.text] == [], block.text


def test_every_block_is_run_or_cannot_be():
    every = [block for page in PAGES for block in blocks(page)]
    unrun = [one for one in every if one.kind not in CANNOT_RUN and not hasattr(Reader, f"follow_{one.kind}")]
    assert [f"{one.page}:{one.line}" for one in unrun] == [], "docs/contributing.md lists the kinds of block."
