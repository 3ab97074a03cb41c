"""Search with the real model, which is downloaded on first use."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_hub_download

from skillgen_runtime import load
from support import ROOT, SKILLGEN, SPECS, cli, generate, run, run_pytest, write

pytestmark = pytest.mark.servers
MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(autouse=True)
def _default_model(_own_environment, monkeypatch, tmp_path):
    monkeypatch.delenv("SKILLGEN_EMBEDDER")
    monkeypatch.setenv("SKILLGEN_CACHE", str(tmp_path / "cache"))


def stored(tmp_path):
    (file,) = (tmp_path / "cache").iterdir()
    with closing(sqlite3.connect(file)) as cache:
        return cache.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_meaning_finds_what_words_alone_do_not(shop):
    route = load(shop).route("reimburse them")
    assert (route.mode, route.warnings, route.candidates[0].name) == ("hybrid", [], "create_refund")
    assert any(reason.startswith("meaning: ") for reason in route.candidates[0].reasons)
    assert load(shop, embedder="lexical").route("reimburse them").status == "refused"


def test_only_changed_text_is_embedded_again_and_requests_are_not_kept(shop_copy, tmp_path):
    load(shop_copy).search("a first request")
    before = stored(tmp_path)
    write(shop_copy / "overrides.yaml", {"skills": {"get_refund": {"paraphrases": ["order refund"]}}})
    load(generate(SPECS / "shop.yaml", tmp_path, name="shop")).search("another request")
    assert stored(tmp_path) == before + 1


def test_a_damaged_cache_only_costs_time(shop, tmp_path):
    expected = load(shop).search("where is my parcel")
    write(next((tmp_path / "cache").iterdir()), b"not a database" * 100)
    assert load(shop).search("where is my parcel") == expected


def test_a_model_from_a_folder(shop, tmp_path):
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copy(hf_hub_download(MODEL, name), tmp_path)
    assert load(shop, embedder=tmp_path).search("reimburse them") == load(shop).search("reimburse them")


def test_the_pinned_model_is_used_when_the_hubs_main_branch_has_moved(shop, tmp_path):
    expected = load(shop).search("reimburse them")[0].name
    repository = f"models--{MODEL.replace('/', '--')}"
    shutil.copytree(Path(constants.HF_HUB_CACHE, repository), tmp_path / "hub" / repository)
    write(tmp_path / "hub" / repository / "refs/main", "0" * 40)
    result = run(*SKILLGEN, "route", shop, "reimburse them", HF_HUB_CACHE=str(tmp_path / "hub"), HF_HUB_OFFLINE="1")
    assert expected in result.stdout and "lexical only" not in result.stderr
    assert [file.name for file in (tmp_path / "cache").iterdir()] == ["vectors-1-afdb6f1a0e45b715.sqlite"]


def test_offline_without_the_model_says_so(shop, tmp_path):
    result = run(
        *SKILLGEN,
        "route",
        shop,
        "where is my parcel",
        HF_HOME=str(tmp_path),
        HF_HUB_CACHE=str(tmp_path),
        HF_HUB_OFFLINE="1",
    )
    assert (result.returncode, result.stdout.split()[0]) == (0, "track_shipment")
    assert "Search is lexical only" in result.stderr


def test_a_worse_use_when_fails_eval_and_the_generated_suite(shop_copy, tmp_path):
    shutil.copytree(ROOT / "generated_skills/shop/custom", shop_copy / "custom")
    cli("eval", shop_copy, "--save-baseline")
    worse = "Use when asked where my parcel is. Use when a parcel is late. Use when asked where a parcel has got to."
    write(shop_copy / "overrides.yaml", {"skills": {"quote_shipping": {"use_when": worse}}})
    generate(SPECS / "shop.yaml", tmp_path, name="shop")
    result = cli("eval", shop_copy, "--json")
    assert (result.exit_code, json.loads(result.stdout)["baseline"]["embedders"][0]) == (1, MODEL)
    assert "where is my parcel" in run_pytest(shop_copy, "-k", "routing", cwd=tmp_path).stdout
