"""The manual's commands and code are run, against the example shop and a scripted model on loopback."""

import asyncio
import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import certifi
import pytest
import typer
from anthropic.types import ToolUseBlock

import skillgen_runtime
from drafts import model
from scripted import read_prompt, speaking
from shop_server import API_KEY, running_shop
from skillgen.cli import make_app
from skillgen_runtime.llm.providers import Provider
from support import ROOT, cli, run

PAGES = {page.name: page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}
COMMANDS = typer.main.get_command(make_app()).commands
VERDICT = {"verdict": "need_review", "invalid_type": None, "confidence": 0.5, "note": "Unsure.", "intent": None}
# A synopsis, or a command that needs a document, a server or an account of the reader's own.
NOT_TO_RUN = re.compile(
    r"\[|PKG|SPEC|skillgen (serve|canary)|openapi\.yaml|vendor\.yaml|generated_skills/(api|gitea)|SmolLM"
)


def text(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks(name, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", text(name), re.DOTALL | re.MULTILINE)


def commands(block):
    return re.findall(r"\bskillgen [^#\n]*", re.sub(r"\\?\n +", " ", re.sub("#.*", "", block)))


@pytest.fixture
def clone(tmp_path, monkeypatch, server):
    """Every model's address is the scripted one's, whatever the page says."""
    for folder in ("specs", "generated_skills/shop", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    begin = Provider.__init__
    monkeypatch.setattr(Provider, "__init__", lambda self, name, _, *rest: begin(self, name, server.url, *rest))
    reason, refusal = (
        {"reason": {"summary": "Unclear.", "quotes": []}},
        {"skill": "none", "confidence": 0.9, "calls": []},
    )
    server.answer(lambda seen: speaking(refusal if read_prompt(seen).task == "Pick" else VERDICT | reason)(seen))
    with running_shop() as url:
        for name, value in {"SHOP_BASE_URL": url, "SHOP_API_KEY": API_KEY, "SKILLGEN_CACHE": "cache"}.items():
            monkeypatch.setenv(name, value)
        yield url
    for name in [name for name in sys.modules if name.partition(".")[0] == "generated_skills"]:
        del sys.modules[name]


def test_the_tutorial_works_as_written(clone, server, monkeypatch):
    server.answer(model())
    monkeypatch.delenv("SHOP_API_KEY")
    script = "".join(
        code if language == "sh" else f"python - <<'PYTHON'\n{code}PYTHON\n"
        for language, code in blocks("tutorial.md", "sh", "python")
    )
    script = script.replace("--llm openai/NAME", f"--llm openai/NAME --llm-url {server.url}")
    done = run("bash", "-ec", script, PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(words in done.stdout for words in ("Accepted 1 of 1", "create_refund (destructive", "0 regressions"))


@pytest.mark.parametrize("name", [name for name in PAGES if blocks(name, "sh", "python") and name != "tutorial.md"])
def test_a_pages_examples_run(name, clone):
    """The names that an example leaves to the reader's program are given here."""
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
    }
    scope["vault"] = scope["directory"] = SimpleNamespace(key_of=lambda _: API_KEY, tenant_of=str)
    scope["client"] = SimpleNamespace(messages=SimpleNamespace(create=lambda **_: SimpleNamespace(content=[used])))
    scope |= {"queue": asyncio.Queue(), "skills": skillgen_runtime.load("generated_skills/shop")}
    for language, code in blocks(name, "sh", "python"):
        if language == "python" and not code.startswith(("SKILL =", "class Input")):
            exec(compile(code.replace("http://127.0.0.1:8765", clone), name, "exec"), scope)  # noqa: S102
        for command in commands(code) if language == "sh" else ():
            _, verb, *rest = command.split()
            known = {flag for option in COMMANDS[verb].params for flag in (*option.opts, *option.secondary_opts)}
            assert {*re.findall(r"--[a-z-]+", " ".join(rest))} <= known, command
            if not NOT_TO_RUN.search(command) and "replay/" not in command:
                result = cli(*shlex.split(command)[1:])
                assert result.exit_code in (0, 1) and result.stdout, command + result.stderr


def test_the_readme_shows_a_real_skill():
    (shown,) = (code for _, code in blocks("README.md", "python") if code.startswith("class Input"))
    module = (ROOT / "generated_skills/shop/order/cancel_order.py").read_text(encoding="utf-8")
    assert [line for line in shown.splitlines() if "..." not in line and line not in module] == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for name, page in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text(name)):
            target = page.parent / file if file else page
            assert target.exists(), (name, file)
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
            ], (name, anchor)
    assert [name for name in PAGES if name != "README.md" and str(PAGES[name].relative_to(ROOT)) not in text("README.md")] == []


def test_the_reference_names_every_command_and_public_name():
    assert [name for name in (*COMMANDS, *skillgen_runtime.__all__) if f"`{name}`" not in text("reference.md")] == []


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
