"""`skillgen report`, as far as it can be checked with no browser."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from support import cli, write

START = datetime(2030, 1, 1, tzinfo=UTC)


def call(number, **facts):
    time = (START + timedelta(minutes=number)).isoformat()
    record = {
        "format": 1,
        "kind": "call",
        "trace": f"t{number}",
        "time": time,
        "ms": 5,
        "skill": "get_a",
        "version": "1",
    }
    return json.dumps(record | {"status": "success"} | facts, separators=(",", ":")) + "\n"


def report(tmp_path, text, *options):
    result = cli("report", write(tmp_path / "t.jsonl", text), "--out", tmp_path / "page.html", *options)
    assert result.exit_code == 0, result.stderr
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    return json.loads(re.search('type="application/json">(.*?)</script>', page, re.DOTALL)[1]), result.stderr, page


def test_a_large_trace_keeps_every_count_its_rare_errors_and_the_request_asked_for(tmp_path):
    rare = {"status": "failed", "error_code": "RARE"}
    lines = (call(number, **rare if number == 7 else {}, hint="é" * 400) for number in range(25_000))
    data, notes, page = report(tmp_path, "".join(lines), "--request", "t9", "--request", "gone")
    assert sum(data["tables"]["calls"][4::5]) == 25_000 and len({*data["tables"]["calls"][::5]}) <= 400
    assert {"t7", "t9", "t24999"} <= {chain[0]["trace"] for chain in data["chains"]}
    assert len(page.encode()) < 5_000_000 and "no request gone" in notes


def test_a_new_page_is_its_owners_alone_and_one_that_was_shared_stays_so(tmp_path):
    report(tmp_path, call(0))
    page = tmp_path / "page.html"
    assert page.stat().st_mode & 0o777 == 0o600
    page.chmod(0o644)
    report(tmp_path, call(0))
    assert page.stat().st_mode & 0o777 == 0o644


def test_damaged_lines_are_skipped_and_counted(tmp_path):
    wrong = [call(1, ms=-1), call(1, time="soon"), call(1, skill=[]), "[" * 9000 + "\n", "null\n", call(2)[:50]]
    data, notes, _ = report(
        tmp_path, "\ufeff" + call(0) + "\r\n" + "".join(wrong) + call(3) + call(4, format=2) + call(5)[:-4]
    )
    assert data["records"] == 2 and "Skipped 7 lines: cut off" in notes and "Skipped 1 line: from a newer" in notes


def test_feedback_is_for_the_workflow_and_its_version_however_it_is_named(tmp_path):
    steps = call(1, parent="p") + call(1, skill="flow", sides={"shop@1": "canary"})
    data = report(tmp_path, steps + call(1, kind="feedback", good=True, expected="shop.flow"))[0]
    _, skill, good, side, count = data["tables"]["feedback"]
    assert (data["names"][skill], good, data["names"][side], count) == ("flow", 1, "canary", 1)
    assert data["tables"]["pairs"] == []


def test_since_and_an_empty_trace(tmp_path):
    assert report(tmp_path, call(0) + call(90), "--since", "2030-01-01T01:00")[0]["records"] == 1
    assert "older than --since" in report(tmp_path, call(0), "--since", "2031-01-01")[1]
    assert report(tmp_path, "")[0]["records"] == 0


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (call(0).encode("utf-16"), [], "UTF-8"),
        (call(0, format=2), [], "Upgrade"),
        (call(0), ["missing.jsonl"], "no such file"),
        (call(0), ["--eval", "t.jsonl"], "skillgen eval"),
        (call(0), ["--since", "lately"], "7d"),
        (call(0), ["--out", "t.jsonl"], "overwrite"),
    ],
)
def test_bad_input_is_refused_with_nothing_written(tmp_path, monkeypatch, text, options, words):
    monkeypatch.chdir(tmp_path)
    result = cli("report", write(tmp_path / "t.jsonl", text), *options)
    assert (result.exit_code, words in result.stderr, [file.name for file in tmp_path.iterdir()]) == (
        2,
        True,
        ["t.jsonl"],
    )
