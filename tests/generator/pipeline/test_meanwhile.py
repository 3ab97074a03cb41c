"""Nothing that is done to a package while a command works on it is lost."""

import codecs
import json
import shutil
import sys

import pytest
import yaml_rs

from drafts import GOOD, draft, model
from skillgen.emit import writer
from skillgen.pipeline.generate import Generation
from skillgen.project.drafts import Draft, Drafts, read_drafts
from skillgen.project.drafts_file import drafts_text
from skillgen.spec.parse import parse
from support import SKILLGEN, SPECS, attempt, cli, edit, failing_tests, listing, run, write

DESTRUCTIVE = {"skills": {"place_order": {"effect": "destructive"}}}


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLGEN_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def package(shop_copy, tmp_path):
    assert cli("update", shop_copy, "--spec", shutil.copy(SPECS / "shop.yaml", tmp_path)).exit_code == 0
    return shop_copy


def stored(package):
    return yaml_rs.loads((package / "drafts.yaml").read_text(encoding="utf-8-sig"))["skills"]


def slow_model(*actions):
    """The actions happen while the first question waits for its answer."""
    pending = list(actions)

    def answer(card):
        while pending:
            pending.pop(0)()
        return GOOD[card["skill"]]

    return model(answer)


def before(monkeypatch, owner, name, action):
    real, pending = getattr(owner, name), [action]

    def patched(*given, **named):
        while pending:
            pending.pop()()
        return real(*given, **named)

    monkeypatch.setattr(owner, name, patched)


def is_current(package):
    return cli("update", package, "--check").exit_code == 0


def test_edits_made_while_drafting_are_kept_and_take_effect(package, server):
    overrides = {"skills": DESTRUCTIVE["skills"] | {"track_shipment": {"name": "track_parcel"}}}
    mine = "skills:\n  check_stock:  # mine\n    use_when: Someone asks about the shelves.\n"
    edits = (lambda: write(package / "overrides.yaml", overrides), lambda: write(package / "drafts.yaml", mine))
    server.answer(slow_model(*edits))
    result = draft(package, server, "--jobs", 1)
    assert result.exit_code == 0 and "Accepted 2 of 3" in result.stdout and "Dropped check_stock" in result.stderr
    skills = listing(package)
    assert skills["place_order"]["effect"] == "destructive"
    assert "carrier will deliver" in skills["track_parcel"]["description"]
    assert "the shelves" in skills["check_stock"]["description"]
    assert stored(package).keys() == GOOD.keys() and "check_stock:  # mine" in (package / "drafts.yaml").read_text()
    assert is_current(package) and not failing_tests(package, "cancel_order")


def test_an_update_and_another_draft_made_while_drafting_are_kept(package, server, other_server, tmp_path):
    edit(tmp_path / "shop.yaml", "summary: Track a parcel", "summary: Track a parcel to the door")
    other_server.answer(model())
    other = ("draft", package, "--skill", "check_stock", "--llm", "other", "--llm-url", other_server.url)
    server.answer(slow_model(lambda: run(*SKILLGEN, "update", package), lambda: run(*SKILLGEN, *other)))
    result = draft(package, server, skills=["track_shipment"])
    assert result.exit_code == 0 and "stale-draft" in result.stderr
    assert "to the door" in listing(package)["track_shipment"]["description"]
    assert {name: one["model"] for name, one in stored(package).items()} == {
        "check_stock": "other",
        "track_shipment": "scripted",
    }
    assert is_current(package)


def test_a_skill_excluded_while_drafting_stays_out(package, server):
    server.answer(slow_model(lambda: write(package / "overrides.yaml", {"skills": {"check_stock": {"exclude": True}}})))
    result = draft(package, server, skills=["check_stock"])
    assert result.exit_code == 1 and "removed meanwhile" in result.stderr
    assert "check_stock" not in listing(package)


def test_from_openapi_with_a_model_keeps_an_edit_made_meanwhile(tmp_path, server):
    chosen = ("--include", "/orders/{order_id}/cancel")
    attempt(SPECS / "shop.yaml", tmp_path, *chosen)
    package = tmp_path / "out" / "demo"
    server.answer(
        slow_model(lambda: write(package / "overrides.yaml", {"skills": {"cancel_order": {"name": "scrap"}}}))
    )
    result = attempt(SPECS / "shop.yaml", tmp_path, *chosen, "--llm", "m", "--llm-url", server.url)
    assert result.exit_code == 0 and "before it has shipped" in listing(package)["scrap"]["description"]


@pytest.mark.parametrize("command", ["update", "from-openapi"])
@pytest.mark.parametrize("name", ["overrides.yaml", "shipping/track_shipment.py"])
def test_an_edit_made_while_generating_stops_the_write(package, tmp_path, monkeypatch, command, name):
    edit(tmp_path / "shop.yaml", "summary: Track a parcel", "summary: Track a parcel to the door")
    before(monkeypatch, Generation, "render", lambda: write(package / name, (package / name).read_text() + "# mine\n"))
    result = cli("update", package) if command == "update" else attempt(tmp_path / "shop.yaml", tmp_path, name="shop")
    assert result.exit_code == 2 and "changed-meanwhile" in result.stderr
    assert (package / name).read_text().endswith("# mine\n")


@pytest.mark.parametrize("exchange", [True, False])
def test_files_saved_while_the_new_folder_is_built_are_kept(package, monkeypatch, exchange):
    def work():
        write(package / "custom/new/notes.txt", "added")
        write(package / "kept.tmp", "saved as editors do").replace(package / "kept.txt")
        (package / "removed.txt").unlink()
        if not exchange:
            monkeypatch.setattr(sys, "platform", "darwin")

    for name in ("kept.txt", "removed.txt"):
        write(package / name, "old")
    write(package / "overrides.yaml", DESTRUCTIVE)
    before(monkeypatch, writer, "_swap", work)
    assert cli("update", package).exit_code == 0
    found = {file.name: file.read_text() for file in package.rglob("*.txt")}
    assert found == {"notes.txt": "added", "kept.txt": "saved as editors do"}
    assert listing(package)["place_order"]["effect"] == "destructive" and list(package.parent.iterdir()) == [package]


def test_drafts_saved_at_the_last_moment_are_merged_too(package, server, monkeypatch):
    mine = {"skills": {"check_stock": {"use_when": "Someone asks about the shelves."}}}
    before(monkeypatch, writer, "_swap", lambda: write(package / "drafts.yaml", mine))
    server.answer(model())
    assert draft(package, server, skills=["cancel_order"]).exit_code == 0
    assert stored(package).keys() == {"check_stock", "cancel_order"} and is_current(package)


MINE = """\
# Reviewed in May.
skills:

    # Keep this short.
    b:   # ours
        use_when: 'Old # text'  # agreed with support
        paraphrases:
            # from a ticket
            - stays   # common
            - goes  # rare
        triggers: [one,   two]

    d:
        use_when: >
            folded
            # text
# The end.
"""


def rewritten(saved, **changes):
    old = read_drafts(parse(saved, "drafts.yaml"), "drafts.yaml")
    new = Drafts(skills=old.skills | {name: old.skills.get(name, Draft()).but(**one) for name, one in changes.items()})
    text = drafts_text(saved, old, new)
    assert read_drafts(parse(text.encode(), "drafts.yaml"), "drafts.yaml") == new
    return text


@pytest.mark.parametrize(("mark", "ending"), [(b"", "\n"), (codecs.BOM_UTF8, "\r\n")])
def test_comments_and_layout_of_drafts_are_kept(mark, ending):
    changes = {"b": {"use_when": "New", "paraphrases": ["added", "stays"]}} | {name: {"model": "m"} for name in "ace"}
    expected = """\
# Reviewed in May.
skills:
    a:
      model: m

    # Keep this short.
    b:   # ours
        # agreed with support
        use_when: New
        # rare
        paraphrases:
        - added
            # from a ticket
        - stays   # common
        triggers: [one,   two]
    c:
      model: m

    d:
        use_when: >
            folded
            # text
    e:
      model: m
# The end.
"""
    saved = mark + MINE.replace("\n", ending).encode()
    assert rewritten(saved, **changes).encode() == mark + expected.replace("\n", ending).encode()


@pytest.mark.parametrize(
    "saved",
    [
        "# note\n",
        "skills:  # note",
        "format: 1\nskills: {}  # note\n",
        "{skills: {a: {use_when: x}}}  # note\n",
        "skills:\n  a: &one  # note\n    use_when: x\n  b: *one\n",
        "skills:\n  a:\n    use_when:\tx\t# note\n",
        json.dumps({"skills": {"a": {"use_when": "x\u2028y"}}}, ensure_ascii=False) + "\n# note\n",
    ],
)
def test_any_style_of_drafts_keeps_its_comments_and_text_stays_text(saved):
    texts = ["1e5", "0o17", "null", "no", "a: b # c", "two\nlines", "x\u2028y\x85z", "退款 🙂", "2030-01-31", "*one"]
    assert rewritten(saved.encode(), a={"use_when": "y", "paraphrases": texts}).count("# note") == 1
