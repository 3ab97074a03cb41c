"""For any trace and filter, each figure is a plain count, or is marked approximate and says what it covers."""

import json
import math
import random
from bisect import bisect_right
from collections import Counter
from datetime import UTC, datetime

import pytest

import plain_counts
from made_traces import MINUTE, SKILLS, random_trace, report
from skillgen.tools.traces import summary

pytestmark = pytest.mark.servers

# Requests, the minutes that they span, and the limits that make the report treat the trace as a large one.
TRACES = {
    "minutes": (30, 20, {}),
    "months": (500, 100_000, {}),
    "summed": (1500, 20_000, {"_MAX_EXACT": 0}),
    "summed coarsely": (800, 600, {"_MAX_EXACT": 0, "_MAX_ROWS": 0}),
}
TURNS = 8
FACETS = {
    "package": ["shop", "bank"],
    "skill": list(SKILLS),
    "version": ["1.0", "2.0"],
    "owner": ["ann", "bo", "cy"],
    "side": ["stable", "canary"],
}
READ_PAGE = """
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const number = (text) => (text == null ? null : Number(text));
const figures = all("[data-figure]").map((node) => {
  const { figure, value, low, high } = node.dataset, row = node.closest("tr"), panel = node.closest("[id]").id;
  return {
    panel,
    row: row ? [...row.cells].slice(0, panel === "verdicts" ? 2 : 1).map((cell) => cell.textContent).join(" ") : "",
    name: figure === "from-skill" ? `from ${node.previousSibling.textContent.slice(0, -2)}` : figure,
    value: low == null ? number(value) : { low: number(low), high: number(high) },
    text: node.textContent,
  };
});
const step = ({ dataset }) => [+dataset.from, +dataset.to, JSON.parse(dataset.values)];
const coverage = document.getElementById("coverage");
return JSON.stringify({
  figures,
  charts: Object.fromEntries(all(".chart").map((chart) => [chart.id, all(".slot", chart).map(step)])),
  coverage: coverage.checkVisibility() ? [+coverage.dataset.from, +coverage.dataset.to, coverage.innerText] : null,
  worst: document.querySelector("#worst b")?.textContent,
});
"""


@pytest.fixture(scope="module", params=TRACES)
def trace(request, tmp_path_factory):
    requests, minutes, limits = TRACES[request.param]
    records = random_trace(request.param, requests, minutes)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in limits.items():
            patch.setattr(summary, name, value)
        return request.param, records, report(tmp_path_factory.mktemp("figures"), records)


def test_every_figure_is_a_plain_count(page, trace):
    name, records, address = trace
    chance, times = random.Random(name + page.driver.name), sorted(one["time"] for one in records)
    page.open(address)
    is_summed, widened = name.startswith("summed"), 0
    for turn in range(TURNS):
        facets = chance.sample(list(FACETS), chance.choice((0, 1, 1, 2)) if turn else 0)
        filters = {facet: chance.choice(FACETS[facet]) for facet in facets}
        asked, start, end = RANGES[turn % len(RANGES)](chance, times)
        print("Filters:", filters, asked)
        page.follow(**filters, range=asked)
        shown = json.loads(page.run(READ_PAGE))
        if shown["coverage"]:
            assert is_summed and "_" in asked, "Only a range of one's own, in a large trace, may be widened."
            start, end = covered(shown["coverage"], max(start, times[0]), min(end, times[-1]))
            widened += 1
        for figure in shown["figures"]:
            check_text(figure, is_widened=bool(shown["coverage"]), may_be_binned=is_summed)
        kinds = plain_counts.chosen(records, filters, start, end)
        check_figures(shown, kinds)
        check_charts(shown["charts"], kinds)
    assert widened or name != "summed coarsely"


def whole_trace(chance, times):
    return "", -math.inf, math.inf


def preset(chance, times):
    seconds = chance.choice((300, 3600, 6 * 3600, 86400, 7 * 86400))
    return str(seconds), times[-1] - seconds * 1000, math.inf


def between_two_records(chance, times):
    start, until = sorted(time // 1000 for time in chance.sample(times, 2))
    return f"{start}_{until}", start * 1000, until * 1000 - 1


def open_ended(chance, times):
    second = (chance.choice(times) + chance.randrange(MINUTE)) // 1000
    return chance.choice(((f"{second}_", second * 1000, math.inf), (f"_{second}", -math.inf, second * 1000 - 1)))


RANGES = (whole_trace, preset, between_two_records, open_ended)


def moment(time):
    return datetime.fromtimestamp(time // 1000, UTC).strftime("%Y-%m-%d %H:%M:%S")


def covered(coverage, asked_start, asked_end):
    start, end, words = coverage
    assert start <= asked_start and asked_end <= end and f"{moment(start)} to {moment(end)}" in words
    return start, end


def check_text(figure, *, is_widened, may_be_binned):
    """What is read agrees with the value behind it."""
    name, value, text = figure["name"], figure["value"], figure["text"]
    if value is None:
        assert text == "–", figure
        return
    is_binned = isinstance(value, dict)
    assert text.startswith("≈") == (is_widened or is_binned), figure
    if is_binned:
        assert may_be_binned and name in ("p50", "p95", "last-success"), figure
        value = (value["low"] + value["high"]) / 2
    text = text.removeprefix("≈")
    if name == "last-success":
        assert text == moment(value), figure
    elif name in ("p50", "p95"):
        number, unit = text.split()
        assert float(number) * {"ms": 1, "s": 1000}[unit] == pytest.approx(value, rel=0.051, abs=0.051), figure
    elif text.endswith("%"):
        assert float(text.strip("<>%")) == pytest.approx(value * 100, abs=0.1), figure
    else:
        assert text == f"{value:,}", figure


def agrees(shown, counted):
    if isinstance(shown, dict):
        return counted is not None and shown["low"] - 1e-9 <= counted <= shown["high"] + 1e-9
    return shown == counted


def check_figures(shown, kinds):
    counted = plain_counts.tables(kinds) | {"tiles": {"": plain_counts.tiles(kinds)}}
    uncalled = plain_counts.call_figures([]) | {"last-success": None}
    rates = [one["rate"] for one in counted["skills"].values() if one["rate"] is not None]
    assert ("worst" in shown) == (min(rates, default=1) < 1)
    if "worst" in shown:
        worst = counted["skills"][shown["worst"]]
        assert worst["rate"] == min(rates)
        counted["worst"] = {"": {f"worst-{name}": value for name, value in worst.items()}}
    for figure in shown["figures"]:
        row = counted[figure["panel"]].get(figure["row"], uncalled)
        assert agrees(figure["value"], row[figure["name"]]), (figure, row)
    rows = {(figure["panel"], figure["row"]) for figure in shown["figures"]}
    assert {(panel, row) for panel in counted.keys() - {"canaries"} for row in counted[panel]} <= rows
    assert {one["name"] for one in shown["figures"] if one["panel"] == "tiles"} >= counted["tiles"][""].keys() - {
        "held"
    }


def check_charts(shown, kinds):
    counted = plain_counts.charts(kinds)
    assert shown.keys() == counted.keys()
    for chart, (records, place, measure) in counted.items():
        steps = shown[chart]
        if not steps:
            assert all(value is None for value in measure(records).values()), chart
            continue
        starts, by_step = [step[0] for step in steps], [[] for _ in steps]
        for one in records:
            index = bisect_right(starts, place(one)) - 1
            assert steps[index][0] <= place(one) < steps[index][1], (chart, one)
            by_step[index].append(one)
        for (start, _, values), own in zip(steps, by_step, strict=True):
            expected = measure(own)
            for name in values.keys() | expected.keys():
                none = 0 if isinstance(expected, Counter) and own else None
                assert agrees(values.get(name), expected.get(name, none)), (chart, start, values, expected)
