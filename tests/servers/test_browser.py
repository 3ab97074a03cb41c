"""The report, in a real Chromium."""

import json
import shutil
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from serving import ROOT, run
from support import cli, write

pytestmark = pytest.mark.servers

MARKUP = '</script><img src=x onerror="document.title=1"><a href="http://127.0.0.1:1">%{x}</a><!--'


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.fail("Install Debian's chromium.", pytrace=False)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report with the network off. It must ask for nothing and raise no error."""
    page, troubles = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or troubles.append(request.url)
    )

    def open_report(*arguments):
        assert cli("report", *arguments, "--out", tmp_path / "page.html").exit_code == 0
        page.goto((tmp_path / "page.html").as_uri())
        page.wait_for_selector("body[data-drawn]")
        return page

    yield open_report
    page.close()
    assert troubles == []


def test_the_page_shows_filters_and_opens_a_chain(show, tmp_path):
    run(sys.executable, ROOT / "examples/traffic.py", tmp_path, "--requests", "400")
    result = write(tmp_path / "eval.json", cli("eval", tmp_path / "stable/shop", "--json").stdout)
    page = show(tmp_path / "calls.jsonl", "--eval", result, "--package", tmp_path / "stable/shop")
    calls = [
        one for one in map(json.loads, (tmp_path / "calls.jsonl").read_bytes().splitlines()) if one["kind"] == "call"
    ]
    count = page.locator(".tile b").first
    expect(count).to_have_text(f"{len(calls):,}")
    for chart in ("volume", "success", "latency", "error-times", "routes", "verdicts", "confidence"):
        assert page.locator(f"#{chart} .point").count(), chart
    for part, words in {
        "canaries": "Calls that succeed",
        "evaluation": "hit accuracy",
        "refusals": "are you hiring",
    }.items():
        expect(page.locator(f"#{part}")).to_contain_text(words)
    expect(page.locator("#skills tr", has_text="revoke_coupon")).to_contain_text("shop-teamnone in this trace")

    page.locator("#skills td", has_text="query_order").click()
    own = [one for one in calls if one["skill"] == "query_order"]
    expect(count).to_have_text(str(len(own)))
    page.reload()
    expect(page.locator(".tile b").nth(1)).to_have_text(
        f"{sum(one['status'] == 'success' for one in own) / len(own):.1%}"
    )
    page.click("#reset")
    expect(count).to_have_text(f"{len(calls):,}")
    page.locator("#volume").scroll_into_view_if_needed()
    box = page.locator("#volume .nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 40, steps=4)
    page.mouse.up()
    expect(count).not_to_have_text(f"{len(calls):,}")

    page.click("#reset")
    page.fill("[name=find]", "better one a coupon")
    expect(page.locator("#requests tbody tr").first).to_contain_text("reward_better_customer")
    page.locator("#requests tbody tr").first.click()
    expect(page.locator("#chain summary b")).to_contain_text(
        ["reward_better_customer"] * 2 + ["get_customer"] * 2 + ["issue_coupon"]
    )
    for column in ("#canaries td:nth-child(2) .track", "#evaluation td:nth-child(2) .track"):
        assert len({bar.bounding_box()["x"] for bar in page.locator(column).all()}) == 1
    page.set_viewport_size({"width": 390, "height": 800})
    assert max(name.bounding_box()["height"] for name in page.locator("#chain summary b").all()) < 30


def test_text_from_a_trace_stays_text(show, tmp_path):
    shared = {"format": 1, "trace": MARKUP, "time": "2030-01-01T00:00:00Z", "sides": {MARKUP: "canary"}, "id": {}}
    named = dict.fromkeys(
        ("skill", "owner", "version", "error_code", "hint", "request", "alternative", "scenario", "verdict"), MARKUP
    )
    kinds = {"call": "failed", "route": "refused", "judgment": None}
    lines = [shared | named | {"kind": kind, "status": status, "candidates": [None]} for kind, status in kinds.items()]
    page = show(write(tmp_path / "<b>.jsonl", "\n".join(map(json.dumps, lines))))
    page.locator("#requests tbody tr").click()
    expect(page.locator("#chain h2")).to_have_text(MARKUP)
    assert page.title().startswith("<b>.jsonl") and page.locator("body img, body a").count() == 0


def test_an_empty_trace_says_so(show, tmp_path):
    expect(show(write(tmp_path / "t.jsonl", "")).locator("#notes")).to_have_text("The trace has no records.")
