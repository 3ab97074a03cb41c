"""The manual's flags, links and generated pages are right, and the commands agree with one another."""

import re
import runpy
import sys
from pathlib import Path

import pytest
import typer

import skillgen_runtime
from manual import PAGES, blocks
from skillgen.cli import make_app
from support import ROOT, cli, run

GUIDES = [name for name in PAGES if name.startswith("docs/guides/")]
COMMANDS = typer.main.get_command(make_app()).commands


def test_every_flag_in_an_example_exists():
    for name in PAGES:
        lines = [line for block in blocks(name) if block.language == "sh" for line in block.commands]
        for verb, rest in re.findall(r"\bskillgen(?:_runtime)? (\S+)(.*)", re.sub("#.*", "", "\n".join(lines))):
            known = {flag for option in COMMANDS[verb].params for flag in (*option.opts, *option.secondary_opts)}
            assert {*re.findall(r"--[a-z-]+", rest)} <= known, (name, verb, rest)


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
