"""Drafting and judging against SmolLM2 behind llama.cpp. It is often wrong, so nothing here depends on its wording."""

import json
import shutil
import time

import httpx2
import pytest
from servers.serving import free_port, serving

from skillgen.tools.drafting.replies import SkillDrafts
from support import ROOT, cli, listing, snapshot

pytestmark = pytest.mark.llm

NAME = "SmolLM2-360M-Instruct"
SERVER, WEIGHTS = ROOT / ".tools/llama/bin/llama-server", ROOT / f".tools/models/{NAME}.gguf"


@pytest.fixture(scope="module")
def llm(tmp_path_factory):
    """The options that name the running model. LLAMA_ARG_THREADS sets how many cores it takes."""
    for needed in (SERVER, WEIGHTS):
        if not needed.exists():
            pytest.fail(f"{needed} is missing; `make test-llm` installs it.", pytrace=False)
    port, log = str(free_port()), tmp_path_factory.mktemp("llama") / "server.log"
    url = f"http://127.0.0.1:{port}"
    command = [SERVER, "--model", WEIGHTS, "--host", "127.0.0.1", "--port", port, "--ctx-size", "8192", "-np", "1"]
    with serving(command, ready_url=f"{url}/health", log=log):
        deadline = time.monotonic() + 120
        while httpx2.get(f"{url}/health", trust_env=False).is_error:  # 503 until the weights are loaded
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield "--llm", NAME, "--llm-url", f"{url}/v1"


@pytest.fixture(autouse=True)
def _settings(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLGEN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SKILLGEN_LLM_TIMEOUT", "900")


def records(log):
    return [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]


def exchanges(log):
    return {(one["prompt"], one["reply"]) for record in records(log) for one in record["exchanges"]}


def test_a_verdict_obeys_the_rules_or_is_withheld_and_replays_offline(llm, tmp_path):
    log, verdicts = tmp_path / "log.jsonl", 0
    for content in ("The kettle works well, thank you.", "Cheap watches, buy now!"):
        arguments = ("judge", content, "--no-reason", "--json")
        result = cli(*arguments, *llm, "--llm-log", log)
        record, replayed = records(log)[-1], cli(*arguments, "--llm", f"replay/{log}")
        said = json.loads(record["exchanges"][-1]["reply"])
        assert record["tokens"] > 100 and replayed.exit_code == result.exit_code
        if (said["invalid_type"] is not None) != (said["verdict"] == "invalid"):
            assert (result.exit_code, result.stdout, replayed.stdout) == (1, "", "") and record["id"] in result.stderr
            continue
        judgment, verdicts = json.loads(result.stdout), verdicts + 1
        assert result.exit_code == (said["verdict"] != "valid")
        assert (judgment["verdict"], judgment["id"]) == (said["verdict"], record["id"])
        assert json.loads(replayed.stdout) | {"id": judgment["id"], "seconds": judgment["seconds"]} == judgment
    assert verdicts


def test_a_draft_does_no_harm_and_is_not_asked_for_twice(llm, shop_copy, tmp_path):
    shutil.copytree(ROOT / "generated_skills/shop/custom", shop_copy / "custom")
    assert cli("eval", shop_copy, "--save-baseline").exit_code == 0
    before, log = listing(shop_copy), tmp_path / "log.jsonl"
    arguments = ("draft", shop_copy, "--skill", "track_shipment", *llm, "--llm-log", log)
    result = cli(*arguments)
    assert result.exit_code == (0 if (shop_copy / "drafts.yaml").exists() else 1), result.stderr
    asked = next(record for record in records(log) if record["task"] == "SkillDrafts")
    assert SkillDrafts.model_validate_json(asked["exchanges"][0]["reply"]).drafts
    after = listing(shop_copy)
    after["track_shipment"]["description"] = before["track_shipment"]["description"]
    assert after == before and cli("eval", shop_copy).exit_code == 0

    files, replies = snapshot(shop_copy), exchanges(log)
    again = cli(*arguments)
    assert "no model call" in again.stdout or "for 0 tokens" in again.stdout
    assert (snapshot(shop_copy), exchanges(log)) == (files, replies)
