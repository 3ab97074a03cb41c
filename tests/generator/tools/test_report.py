"""`skillgen report`, as far as it can be checked with no browser."""

import base64
import gzip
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
    data = json.loads(re.search('type="application/json">(.*?)</script>', page, re.DOTALL)[1])
    held = gzip.decompress(base64.b64decode(re.search('type="application/gzip">(.*?)</script>', page)[1]))
    return data | json.loads(held), result.stderr, page


def rows(data, name):
    """A table's rows, each with its series and the times of its span."""
    columns, flat = ["span", "series", *data["tables"][name]["columns"], "count"], data["tables"][name]["rows"]
    found = [dict(zip(columns, flat[at:], strict=False)) for at in range(0, len(flat), len(columns))]
    for row in found:
        offset, length = data["spans"][row["span"]]
        row |= {"first": data["first"] + offset, "last": data["first"] + offset + length}
        row |= zip(("package", "skill", "version", "owner", "sides"), data["series"][row["series"]], strict=True)
        row |= {key: data["names"][row[key]] for key in ("outcome", "code", "a", "b") if key in row}
    return found


def test_a_large_trace_keeps_every_count_its_rare_errors_and_the_request_asked_for(tmp_path):
    rare = {"status": "failed", "error_code": "RARE"}
    lines = (call(number, **rare if number == 7 else {}, hint="é" * 40) for number in range(41_000))
    data, notes, page = report(tmp_path, "".join(lines), "--request", "t9", "--request", "gone")
    calls = rows(data, "calls")
    assert sum(row["count"] for row in calls) == 41_000 > 5 * len(calls)
    for seconds in data["ranges"]:
        within = [row for row in calls if row["last"] >= data["last"] - seconds * 1000]
        assert sum(row["count"] for row in within) == seconds // 60 + 1
    assert {"t7", "t9", "t40999"} <= {chain["id"] for chain in data["chains"]}
    assert len(data["chains"]) + len(data["others"]["gaps"]) == pytest.approx(41_000, abs=10)
    assert len(page.encode()) < 1_000_000 and "no request gone" in notes


def test_a_request_is_found_by_the_short_id_that_the_page_shows_even_before_since(tmp_path):
    trace = "0123456789abcdef" * 2
    options = ("--request", trace[:12], "--request", "t", "--since", "2030-01-01T01:00")
    data, notes, _ = report(tmp_path, call(0, trace=trace) + call(1) + call(90), *options)
    assert [chain["id"] for chain in data["chains"]] == [trace, "t90"]
    assert notes == "warning: The trace has no request t.\n"


def test_versions_and_a_fallbacks_answers_are_told_apart(tmp_path):
    held = call(2, version="2", status="failed", error_code="CONFIRMATION_REQUIRED")
    data = report(tmp_path, call(0) + call(1, version="2", answered_by="fallback") + held)[0]
    found = [(row["version"], row["outcome"]) for row in rows(data, "calls")]
    assert found == [("1", "succeeded"), ("2", "fallback"), ("2", "held")]


def test_a_route_and_a_judgment_belong_to_their_requests_calls(tmp_path):
    route = call(1, kind="route", request="a", status="ambiguous", skill="shop.flow", alternative="other")
    judgment = call(1, kind="judgment", scenario="s", parent="step")
    calls = call(1, id="step", parent="p") + call(1, skill="flow", package="shop", version="2")
    data = report(tmp_path, route + judgment + calls + call(2, skill="flow", package="shop", version="3"))[0]
    found = [(row["skill"], row["version"]) for name in ("routes", "pairs", "judgments") for row in rows(data, name)]
    assert found == [("flow", "2"), ("flow", "2"), ("get_a", "1")]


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
    [row] = rows(data, "feedback")
    assert (row["skill"], row["good"], row["sides"], row["count"]) == ("flow", 1, [["shop@1", "canary"]], 1)
    assert rows(data, "pairs") == []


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
