"""The report's filters and search, used as someone on call would use them."""

import pytest
from selenium.webdriver import ActionChains, Keys

from made_traces import MINUTE, call, record, report, trace_id
from support import cli

pytestmark = pytest.mark.servers

WEEK = 7 * 24 * 60
ROWS = "#requests tbody tr"
MARKUP = '</script><img src=x onerror="document.title=1"><a href="http://127.0.0.1:1">%{x}</a><!--'


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """A call a minute, with an outage that ended 70 minutes before the end. The page holds only some of them."""
    folder = tmp_path_factory.mktemp("week")
    outage = range(WEEK - 130, WEEK - 70)
    report(folder, [call(minute, "TIMEOUT" if minute in outage else None) for minute in range(WEEK + 1)])
    return folder


def test_the_last_hour_has_no_part_of_an_earlier_outage(page, week):
    page.open((week / "page.html").as_uri())
    assert (page.figure("calls"), page.figure("failed")) == ("10,081", "60")
    page.choose("range", "Last 1 h")
    assert (page.figure("calls"), page.figure("failed")) == ("61", "0")
    page.driver.refresh()
    page.wait()
    assert page.figure("calls") == "61"
    page.click("#reset")
    assert page.figure("calls") == "10,081"


def test_a_drag_on_a_chart_chooses_its_time(page, tmp_path):
    page.open(report(tmp_path, map(call, range(20))))
    slots = page.all("#volume .slot")
    start, until = int(slots[0].get_attribute("data-from")), int(slots[10].get_attribute("data-to"))
    ActionChains(page.driver, duration=0).click_and_hold(slots[0]).move_to_element(slots[10]).release().perform()
    assert page.figure("calls") == str(len(range(start, until, MINUTE))) != "20"


@pytest.mark.parametrize(("name", "value"), [("side", "canary"), ("skill", "get_b")])
def test_every_panel_follows_the_filter(page, tmp_path, name, value):
    records = []
    for number, skill, side in ((0, "get_a", "stable"), (10, "get_b", "canary")):
        shared = {"sides": {"shop@1": side}}
        records += [
            record("route", number, request="x", status="ambiguous", skill=skill, alternative=side, **shared),
            record("judgment", number, scenario=f"{side} spam", verdict="valid", parent="p", **shared),
            call(number, f"{side} error", skill=skill, id="p", **shared),
            record("route", number + 1, request=f"{side} refusal", status="refused", **shared),
        ]
    page.open(report(tmp_path, records))
    panels = ("#pairs", "#verdicts", "#errors", "#requests", "#refusals")
    assert all("stable" in page.text(panel) for panel in panels)
    page.choose(name, value)
    assert [panel for panel in panels if "stable" in page.text(panel)] == []
    assert [panel for panel in panels if "canary" not in page.text(panel)] == ([] if name == "side" else ["#refusals"])


@pytest.mark.parametrize("other", ["pay", "bank.pay"])
def test_a_pair_across_two_packages_belongs_to_each_of_its_skills(page, tmp_path, other):
    route = record("route", 0, request="x", status="ambiguous", skill="shop.get_a", alternative=other)
    page.open(report(tmp_path, [route, call(0), call(1, package="bank", skill="pay"), call(2, package="bank")]))
    for package, skill, is_shown in (("shop", "get_a", True), ("bank", "pay", True), ("bank", "get_a", False)):
        page.follow(package=package, skill=skill)
        assert ("pay" in page.text("#pairs")) == is_shown


def test_an_ordinary_deploy_can_be_filtered_by_version(page, tmp_path):
    old = [call(number) for number in range(5)]
    page.open(report(tmp_path, old + [call(number, "TIMEOUT", version="2.0.0") for number in range(5, 8)]))
    assert "1.0.0, 2.0.0" in page.text("#skills")
    page.choose("version", "1.0.0")
    assert (page.figure("calls"), page.figure("failed"), "2.0.0" in page.text("#skills")) == ("5", "0", False)
    page.choose("version", "2.0.0")
    assert (page.figure("calls"), page.figure("failed")) == ("3", "3")


def test_an_id_finds_its_request_under_another_skills_filter(page, tmp_path):
    page.open(report(tmp_path, [call(0), call(1, skill="get_b")]))
    page.click("#skills tbody button", "get_a")
    page.find(trace_id(1))
    assert "get_b" in page.text(ROWS) and "outside the filters" in page.text("#lookup")


def test_an_id_that_was_left_out_is_told_from_an_unknown_one(page, week):
    page.open((week / "page.html").as_uri())
    page.find(trace_id(500))
    assert f"--request {trace_id(500)}" in page.text("#lookup")
    page.find(trace_id(-1))
    assert page.text("#lookup") == f"The trace has no request {trace_id(-1)}."
    page.follow(open="UNKNOWN")
    assert page.text("#lookup") == "The trace has no request UNKNOWN."


def test_the_short_id_of_the_table_serves_for_request(page, week, tmp_path):
    page.open((week / "page.html").as_uri())
    assert page.texts(f"{ROWS} .id")[0] == trace_id(WEEK)[:12]
    result = cli("report", week / "calls.jsonl", "--request", trace_id(500)[:12], "--out", tmp_path / "page.html")
    assert result.exit_code == 0 and "no request" not in result.stderr
    page.open(f"{(tmp_path / 'page.html').as_uri()}#open={trace_id(500)[:12]}")
    assert trace_id(500) in page.text("#chain[open]")


def test_an_error_code_lists_just_its_failures(page, tmp_path):
    recovered = [{"at": 0, "ms": 1, "error_code": "UPSTREAM_UNAVAILABLE"}, {"at": 1, "ms": 1}]
    records = [call(0, "NOT_FOUND"), call(1, "ORDER_NOT_FOUND"), call(2, arguments={"state": "not_found"})]
    page.open(report(tmp_path, [*records, call(3, "UPSTREAM_UNAVAILABLE"), call(4, attempts=recovered)]))
    for code, number in (("NOT_FOUND", 0), ("UPSTREAM_UNAVAILABLE", 3)):
        page.all("#errors tbody button")[page.texts("#errors tbody button").index(code)].send_keys(Keys.ENTER)
        assert page.texts(f"{ROWS} .id") == [trace_id(number)[:12]]


def test_a_link_to_a_skill_that_is_gone_shows_its_filter(page, tmp_path):
    page.open(report(tmp_path, [call(0)]) + "#skill=gone")
    control = page.one("[name=skill]")
    assert control.is_displayed() and control.get_property("value") == "gone"
    assert "no skill “gone”" in page.text("#filter-notes") and " 1 record " in page.text("#about")
    page.click("#reset")
    assert (page.figure("calls"), page.text("#filter-notes")) == ("1", "")


def test_each_event_of_a_canary_keeps_its_time_cause_and_versions(page, tmp_path):
    shared = {"rollout": "shop@1", "versions": {"get_a": ["1.0.0", "2.0.0"]}}
    changes = [(0.1, None), (0, "It failed 9 of 10 calls."), (0.05, None), (0, None)]
    records = [record("rollout", at, share=share, reason=why, **shared) for at, (share, why) in enumerate(changes)]
    page.open(report(tmp_path, records))
    causes = ["Started", "Rolled back by the guard", "Resumed", "Rolled back by hand"]
    events = page.texts("#canaries .events li")
    for minute, (event, cause) in enumerate(zip(events, causes, strict=True)):
        assert all(words in event for words in (f"2030-01-01 00:0{minute}:00", cause, "1.0.0", "2.0.0")), event
    assert "It failed 9 of 10 calls." in events[1]


def test_a_search_finds_words_in_double_quotes(page, tmp_path):
    page.open(report(tmp_path, [call(0, hint='No book is called "Dune".'), call(1, hint="Dune")]))
    page.find('"dune"')
    assert page.texts(f"{ROWS} .id") == [trace_id(0)[:12]]


def test_text_from_a_trace_stays_text(page, tmp_path):
    names = ("skill", "owner", "version", "error_code", "hint", "request", "alternative", "scenario", "verdict")
    shared = dict.fromkeys((*names, "trace", "rollout", "reason"), MARKUP)
    shared |= {"sides": {MARKUP: "canary"}, "id": {}, "candidates": [None], "share": 0}
    kinds = {"call": "failed", "route": "refused", "judgment": None, "rollout": None}
    records = [record(kind, 0, status=status, **shared) for kind, status in kinds.items()]
    page.open(report(tmp_path, records, name="<b>.jsonl"))
    page.click(f"{ROWS} button")
    assert page.text("#chain h2") == MARKUP
    assert page.driver.title.startswith("<b>.jsonl") and page.all("body img, body a") == []


def test_an_empty_trace_says_so(page, tmp_path):
    assert page.open(report(tmp_path, [])).text("#notes") == "The trace has no records."
