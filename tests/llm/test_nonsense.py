"""The checks on meaning with the real embedding model, by which nonsense is never quite unrelated to a skill."""

import pytest

from drafts import GOOD, NONSENSE, draft, model, padded_nonsense
from support import snapshot

pytestmark = pytest.mark.llm


@pytest.fixture(autouse=True)
def _default_embedder(_own_environment, monkeypatch, tmp_path):
    monkeypatch.delenv("SKILLGEN_EMBEDDER")
    monkeypatch.setenv("SKILLGEN_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize("answer", [lambda _: NONSENSE, padded_nonsense], ids=["gibberish", "beside the name"])
def test_valid_nonsense_changes_no_file(shop_copy, server, caplog, answer):
    before = snapshot(shop_copy)
    server.answer(model(answer))
    assert "Accepted 0 of 23" in draft(shop_copy, server, skills=()).stdout
    assert snapshot(shop_copy) == before and "lexical only" not in caplog.text


def test_good_drafts_pass_the_same_checks(shop_copy, server):
    server.answer(model())
    assert f"Accepted {len(GOOD)} of {len(GOOD)}" in draft(shop_copy, server).stdout
