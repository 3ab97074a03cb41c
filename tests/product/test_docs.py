"""The manual's commands and code are run, against the example shop and a scripted model on loopback."""

import asyncio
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
import typer
import yaml
from anthropic.types import ToolUseBlock

import skillgen_runtime
from drafts import GOOD, answer_to, model
from scripted import read_prompt, speaking
from shop_server import API_KEY, running_shop
from skillgen.cli import make_app
from skillgen.project.overrides import read_overrides
from skillgen_runtime.llm.providers import Provider
from support import ROOT, cli, run

PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
GUIDES = [name for name in PAGES if name.startswith("docs/guides/")]
REFERENCE = [name for name in PAGES if name.startswith("docs/reference/")]
COMMANDS = typer.main.get_command(make_app()).commands
VERDICT = {"verdict": "need_review", "invalid_type": None, "confidence": 0.5, "note": "Unsure.", "intent": None}
SHOP_URL = "http://127.0.0.1:8765"
# These install something, or need the reader's own forge, Redis, port or document. Only their flags are checked.
NOT_TO_RUN = re.compile(
    r"^(pip|make|claude|python3|source) |--pr\b|--http|--host|redis://|WRITE_ID|openapi\.yaml|skills/(api|gitea)|SmolLM"
)
# `make test` runs the shop's whole suite already.
WHOLE_SUITE = re.compile(r"^pytest \S+$")


def blocks(name):
    """Each fenced block's language, its label (`output`, or `title="FILE"`) and its text."""
    return re.findall(r"^```(\w+) ?(.*)\n((?s:.*?))^```", PAGES[name], re.MULTILINE)


def command_lines(block):
    return [line for line in re.sub(r"\\\n +", "", block).splitlines() if line and not line.startswith("#")]


@pytest.fixture
def shop_url(tmp_path, monkeypatch, server):
    """Work in a copy of a clone. Every model's address is the scripted one's, whatever the page says."""
    for folder in ("specs", "generated_skills/shop", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr("builtins.input", lambda _="": "y")
    begin = Provider.__init__
    monkeypatch.setattr(Provider, "__init__", lambda self, name, _, *rest: begin(self, name, server.url, *rest))
    with running_shop() as url:
        for name, value in {"SHOP_BASE_URL": url, "SHOP_API_KEY": API_KEY, "SKILLGEN_CACHE": "cache"}.items():
            monkeypatch.setenv(name, value)
        yield url
    for name in [name for name in sys.modules if name.partition(".")[0] == "generated_skills"]:
        del sys.modules[name]


def answer_the_questions():
    """Play the reader's coding assistant."""
    questions = [json.loads(line) for line in Path("questions.jsonl").read_text(encoding="utf-8").splitlines()]
    answers = [{"id": one["id"], "answer": answer_to(one["prompt"], GOOD)} for one in questions]
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, answers)), encoding="utf-8")


def run_line(line):
    """Return a command's exit status, output and errors. `skillgen` runs in this process where it can, to save time."""
    program, *arguments = shlex.split(line, comments=True)
    if "--answers" in arguments:
        answer_the_questions()
    if program == "skillgen" and arguments[0] != "serve":
        result = cli(*arguments)
        return result.exit_code, result.stdout, result.stderr
    done = run("bash", "-c", f"exec </dev/null; {line}")
    return done.returncode, done.stdout, done.stderr


def follow(name, shop_url, scope, *, any_answer=False):
    """Do what a page says, in order. A command must exit 0 unless its comment says `exits 1`."""
    printed = ""
    for language, label, code in blocks(name):
        code = code.replace(SHOP_URL, shop_url)
        if label.startswith("title="):
            file = Path(label.split('"')[1])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(code, encoding="utf-8")
        elif label == "output":
            assert code.strip() == printed.strip()
        elif language == "python" and not code.startswith("class Input"):
            exec(compile(code, name, "exec"), scope)  # noqa: S102
        elif language == "sh":
            for line in command_lines(code):
                command = line.partition("  #")[0].strip()
                if NOT_TO_RUN.search(command) or WHOLE_SUITE.search(command):
                    continue
                status, printed, errors = run_line(line)
                expected = (0, 1) if any_answer else (int("# exits 1" in line),)
                assert status in expected, f"{line}\n{printed}{errors}"


@pytest.mark.parametrize("name", ["README.md", *GUIDES])
def test_a_guide_works_as_written(name, shop_url, server):
    server.answer(model())
    follow(name, shop_url, {})


@pytest.mark.parametrize(
    "name", [name for name in REFERENCE if re.search("^```(sh|python)", PAGES[name], re.MULTILINE)]
)
def test_the_examples_of_the_reference_run(name, shop_url, server):
    """The names that an example leaves to the reader's program are given here."""
    verdict = VERDICT | {"reason": {"summary": "Unclear.", "quotes": []}}
    refusal = {"skill": "none", "confidence": 0.9, "calls": []}
    server.answer(lambda seen: speaking(refusal if read_prompt(seen).task == "Pick" else verdict)(seen))
    used = ToolUseBlock(type="tool_use", id="1", name="list_orders", input={})
    scope = {name: getattr(skillgen_runtime, name) for name in skillgen_runtime.__all__}
    exec((ROOT / "examples/custom/workflows.py").read_text(encoding="utf-8"), scope)  # noqa: S102
    scope |= {
        "Query": scope["Pair"],
        "Place": scope["Reward"],
        "MODEL": "",
        "authority_file": certifi.where(),
        "messages": [],
        "ask_person": lambda *_: False,
        "queue": asyncio.Queue(),
    }
    scope["vault"] = scope["directory"] = SimpleNamespace(key_of=lambda _: API_KEY, tenant_of=str)
    scope["client"] = SimpleNamespace(messages=SimpleNamespace(create=lambda **_: SimpleNamespace(content=[used])))
    with skillgen_runtime.load("generated_skills/shop") as skills:
        follow(name, shop_url, scope | {"skills": skills}, any_answer=True)


def test_every_flag_in_an_example_exists():
    for name in PAGES:
        lines = [line for language, _, code in blocks(name) if language == "sh" for line in command_lines(code)]
        for verb, rest in re.findall(r"\bskillgen(?:_runtime)? (\S+)(.*)", re.sub("#.*", "", "\n".join(lines))):
            known = {flag for option in COMMANDS[verb].params for flag in (*option.opts, *option.secondary_opts)}
            assert {*re.findall(r"--[a-z-]+", rest)} <= known, (name, verb, rest)


def test_the_overrides_in_the_reference_are_valid():
    examples = [yaml.safe_load(code) for name in REFERENCE for language, _, code in blocks(name) if language == "yaml"]
    overrides = [one for one in examples if not {"overlay", "scenarios"} & set(one)]
    assert overrides
    for one in overrides:
        read_overrides(one, "overrides.yaml")


@pytest.mark.parametrize(
    ("start", "file"),
    [("/orders/", "specs/shop.yaml"), ("class Input", "generated_skills/shop/order/cancel_order.py")],
)
def test_the_readme_quotes_real_files(start, file):
    (shown,) = (code for _, _, code in blocks("README.md") if code.startswith(start))
    source = (ROOT / file).read_text(encoding="utf-8")
    pieces = [piece.strip(' #"') for line in shown.splitlines() for piece in line.split("...")]
    assert [piece for piece in pieces if piece not in source] == []


def links(name):
    """Each link's file, and the heading that it names."""
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", PAGES[name]):
        yield ((ROOT / name).parent / file).resolve() if file else ROOT / name, anchor


def test_links_lead_somewhere():
    broken = []
    for name in PAGES:
        for target, anchor in links(name):
            text = target.read_text(encoding="utf-8") if anchor and target.exists() else ""
            headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            if not target.exists() or anchor not in ("", *anchors):
                broken.append((name, target.name, anchor))
    assert broken == []


def test_every_page_is_listed():
    listed = {target for index in ("README.md", "docs/reference/README.md") for target, _ in links(index)}
    assert [name for name in PAGES if ROOT / name not in listed] == []


def test_the_guides_can_be_read_in_an_hour():
    assert 0 < len(GUIDES) <= 12
    assert sum(len(PAGES[name].split()) for name in GUIDES) <= 9000


def test_the_generated_pages_are_fresh():
    pages = runpy.run_path(str(ROOT / "tools/write_reference.py"))["pages"]()
    assert [path.name for path, text in pages.items() if path.read_text("utf-8") != text] == [], "Run `make docs`."


def test_the_reference_names_every_public_name():
    assert [name for name in skillgen_runtime.__all__ if f"`{name}`" not in PAGES["docs/reference/README.md"]] == []


def test_commands_agree_on_their_flags_and_errors(tmp_path):
    kinds = {}
    for verb, command in COMMANDS.items():
        for option in (one for one in command.params if one.opts[0].startswith("--")):
            assert kinds.setdefault(option.opts[0], option.is_flag) == option.is_flag, (verb, option.opts)
        needed = [tmp_path / "missing" for one in command.params if one.required and not one.opts[0].startswith("--")]
        more = {"export": ["--format", "openai"], "resolve": ["--happened"]}.get(verb, [])
        result = cli(verb, *needed, *more)
        assert (result.exit_code, result.stdout, result.stderr[:5]) == (2, "", "error"), (verb, result.stderr)
    writers = {"from-openapi", "from-arazzo", "draft", "report", "chat", "serve"}
    assert {
        verb for verb, one in COMMANDS.items() if not any("--json" in option.opts for option in one.params)
    } == writers


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("rep", "report replay"),
        ("call --for", "--for-model"),
        ("show PKG canc", "cancel_order"),
        ("draft PKG --skill canc", "cancel_order"),
        ("draft PKG --skill query_order --skill canc", "cancel_order"),
        ("canary missing PKG --skill canc", "cancel_order"),
        ("serve generated_skills/library_zh PKG --allow canc", "cancel_order"),
        ("serve PKG --allow query", ""),
        ("serve PKG --namespace ord", "order"),
        ("route PKG text --namespace ord", "order"),
        ("export PKG --namespace ord", "order"),
        ("draft --skill canc", ""),
    ],
)
def test_the_shell_completes(words, offered):
    asking = {
        "_SKILLGEN_COMPLETE": "complete_bash",
        "COMP_WORDS": f"skillgen {words}".replace("PKG", "generated_skills/shop"),
        "COMP_CWORD": str(len(words.split())),
    }
    done = run(Path(sys.executable).with_name("skillgen"), cwd=ROOT, **asking)
    assert (done.stdout.split(), done.stderr) == (offered.split(), "")
