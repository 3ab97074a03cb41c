"""A package of format 1 updates whole. The archive is the shop as 72c8a7e made it, with a user's own files."""

import json
import shutil
import tarfile
from types import SimpleNamespace

import pytest

from loopback import Reply
from skillgen.diff.compare import compare
from skillgen.diff.contract import read_contracts
from skillgen_runtime import load
from support import ROOT, cli, snapshot


@pytest.fixture(scope="module")
def upgrade(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgrade")
    with tarfile.open(ROOT / "tests/released/format-1.tar.gz") as files:
        files.extractall(folder, filter="data")
    new = folder / "generated_skills/shop"
    old = shutil.copytree(new, folder / "before/shop")
    result = cli("update", new)
    assert result.exit_code == 0, result.stderr
    return SimpleNamespace(old=old, new=new)


def test_the_users_files_and_every_name_stay(upgrade):
    before, after = snapshot(upgrade.old), snapshot(upgrade.new)
    for name in ("overrides.yaml", "drafts.yaml", "custom/points.py", "custom/stock.py"):
        assert after[name] == before[name]
    assert not [name for name in after if name.endswith(".reply.json")]
    old, new = (json.loads(files["manifest.json"]) for files in (before, after))
    assert (old["format"], new["format"], json.loads(after["catalog.json"])["format"]) == (1, 2, 2)
    for key in ("name", "namespace", "arguments", "error_codes"):
        assert [one[key] for one in new["skills"].values()] == [one[key] for one in old["skills"].values()]
    assert cli("update", upgrade.new, "--check").exit_code == 0


def test_the_layout_changes_no_contract(upgrade):
    """What is left comes from today's planning: its words, its paging, and the reads that settle a write."""
    changes = compare(read_contracts(upgrade.old), read_contracts(upgrade.new))
    worded = ("description-changed", "input-text-changed", "error-text-changed", "examples-changed")
    others = [one.message for one in changes if one.kind not in worded]
    others = [text for text in others if "paging" not in text and "no longer has a description" not in text]
    assert others == ['Its settled_by is now not set; it was "look_up_order".']  # an order does not show its returns
    old, new = load(upgrade.old), load(upgrade.new)
    for name in {one.name for one in read_contracts(upgrade.old).skills.values()} - {one.skill for one in changes}:
        assert new[name].version == old[name].version


def test_a_loaded_skill_has_what_its_module_leaves_out(upgrade):
    old, new = load(upgrade.old), load(upgrade.new)
    for name in (one.name for one in read_contracts(upgrade.old).skills.values()):
        for key in ("namespace", "effect", "tags", "owner", "security", "hosts", "user_messages", "first_arguments"):
            assert getattr(new[name], key) == getattr(old[name], key), (name, key)
        for key in ("method", "path", "arguments", "body", "auth", "server", "replies"):
            assert getattr(new[name].handler, key) == getattr(old[name].handler, key), (name, key)
        assert new[name].handler.errors.keys() == old[name].handler.errors.keys()
        assert new[name].examples[0] == old[name].examples[0]
        assert new[name].output_model.__name__ == old[name].output_model.__name__


@pytest.mark.parametrize("age", ["old", "new"])
def test_overrides_drafts_and_hand_written_skills_hold(upgrade, age, server):
    with load(getattr(upgrade, age), base_url=server.url) as skills:
        server.answer(Reply(404))
        assert skills.call("look_up_order", {"order_number": "ORD-9999"}).error_code == "ORDER_NOT_FOUND"
        server.answer(Reply(409))
        refused = skills.call("cancel_order", {"order_id": "ORD-1002"}, confirmed=True)
        assert refused.user_message == "This order has already left the warehouse."
        server.answer(Reply(200, {"total_spent_cents": 300}))
        assert skills.call("count_loyalty_points", {"customer_id": "CUS-001"}).data == {"points": 3}
        server.answer(Reply(200, {"count": 2}))
        assert skills.call("count_shelf", {"product_id": "P"}).data == {"count": 2}
        assert "customer_id" in skills["place_order"].policy.pins
