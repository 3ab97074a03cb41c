"""The report of real traffic: at first sight, on a phone, by keyboard, and as axe-core finds it."""

import json

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput

from browsing import DESKTOP, PHONE, eventually
from made_traces import call, report
from serving import tool

pytestmark = pytest.mark.servers

MAX_TABS = 80
CUT_OFF = """
const isCut = (node) => {
  const box = node.getBoundingClientRect(), holder = node.closest(".scroll, .tile").getBoundingClientRect();
  const cell = node.closest("th, td, .tile");
  return !box.width || box.right > Math.min(holder.right, innerWidth) + 1 || cell.scrollWidth > cell.clientWidth + 1;
};
return [...document.querySelectorAll(arguments[0])].filter(isCut).map((node) => node.outerHTML);
"""
# WebDriver cannot ask for a dark scheme in Firefox, so the page's own rules for one are switched on.
GO_DARK = """
document.documentElement.style.colorScheme = "dark";
for (const rule of document.styleSheets[0].cssRules) {
  if (rule.conditionText?.includes("dark")) rule.media.mediaText = "all";
}
"""
RUN_AXE = """
return axe.run(arguments[0], { resultTypes: ["violations"], ...arguments[1] }).then(({ violations }) => violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary]));
"""


@pytest.fixture
def address(sample):
    return (sample / "page.html").as_uri()


def test_the_sample_shows_every_panel_and_opens_a_chain(page, sample, address):
    kinds = [json.loads(line)["kind"] for line in (sample / "calls.jsonl").read_bytes().splitlines()]
    page.open(address)
    assert page.figure("calls") == f"{kinds.count('call'):,}"
    for chart in ("volume", "success", "latency", "error-times", "routes", "confidence"):
        assert page.all(f"#{chart} .point"), chart
    assert "Calls that succeed" in page.text("#canaries") and "Started" in page.text("#canaries .events")
    assert "hit accuracy" in page.text("#evaluation") and "filters do not apply" in page.text("#evaluation")
    assert "are you hiring" in page.text("#refusals") and "revoke_coupon" in page.text("#skills")
    page.find("better one a coupon")
    page.click("#requests tbody button")
    assert page.texts("#chain summary b")[:5] == ["reward_better_customer"] * 2 + ["get_customer"] * 2 + [
        "issue_coupon"
    ]


def test_the_worst_skill_is_seen_first_and_uncalled_skills_last(page, sample, tmp_path):
    busy = [call(number, skill=f"get_{number % 15}") for number in range(90)]
    records = [*busy, call(90, "TIMEOUT", skill="rare")]
    page.open(report(tmp_path, records, "--package", sample / "stable/shop"), PHONE)
    assert "rare" in page.text("#worst") and page.one("#worst").rect["y"] + 50 < PHONE[1]
    assert page.texts("#skills tbody th")[0] == "rare" and page.texts("#skills [data-figure=failed]")[0] == "1"
    for first in ("100.0%", "0.0%"):
        page.click("#skills thead button", "Success")
        rates = page.texts("#skills [data-figure=rate]")
        assert (rates[0], rates[-1]) == (first, "–")


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_long_names_leave_the_counts_in_view(page, tmp_path, size):
    page.open(report(tmp_path, [call(0, "LONG_CODE_" * 9, skill="a_long_name_" * 9), call(1)]), size)
    figures = (f"#skills [data-figure={name}]" for name in ("rate", "failed", "calls"))
    others = ("#errors [data-figure=count]", "#errors tbody th code", "#skills tbody button", "#requests .tag")
    assert page.run(CUT_OFF, ", ".join((*figures, *others, "#worst button"))) == []
    assert page.run("return document.documentElement.scrollWidth") <= size[0]


def test_a_finger_on_a_chart_scrolls_and_sets_no_filter(page, address):
    page.open(address, PHONE)
    chart = page.one("#volume svg")
    before = page.run("arguments[0].scrollIntoView({block: 'center'}); return scrollY", chart)
    swipe = ActionBuilder(page.driver, mouse=PointerInput("touch", "finger"), duration=50)
    swipe.pointer_action.move_to(chart, 0, 40).pointer_down()
    for _ in range(4):
        swipe.pointer_action.move_by(15, -50)
    swipe.pointer_action.pause(0.1).pointer_up()
    swipe.perform()
    eventually(lambda: page.run("return scrollY") > before + 50)
    assert page.run("return location.hash") == ""
    assert page.run("return document.documentElement.scrollWidth") <= PHONE[0]


def has_focus(page, selector):
    return page.run("return document.activeElement.matches(arguments[0])", selector)


def focused(page):
    return page.run("return document.activeElement.textContent")


def tab_to(page, selector):
    for _ in range(MAX_TABS):
        page.press(Keys.TAB)
        if has_focus(page, selector):
            return
    pytest.fail(f"Tab does not reach {selector}.")


def test_the_keyboard_alone_does_the_job_and_keeps_its_place(page, tmp_path):
    page.open(report(tmp_path, [call(at, "TIMEOUT", skill=f"get_{at % 2}") for at in range(20)]))
    tab_to(page, "[name=from]")
    page.press("01012030", "121000A")
    assert page.figure("calls") == "10"

    tab_to(page, "#skills th:nth-child(3) button")
    page.press(Keys.ENTER)
    assert has_focus(page, "#skills th:nth-child(3)[aria-sort] button")
    tab_to(page, "#skills tbody button")
    page.press(Keys.ARROW_DOWN)
    skill = focused(page)
    page.press(Keys.ENTER)
    assert (page.figure("calls"), focused(page), page.texts("#skills tbody th")) == ("5", skill, [skill])

    tab_to(page, "#errors tbody button")
    page.press(Keys.ENTER)
    assert has_focus(page, "#request-list h2")
    tab_to(page, "#requests tbody button")
    for closing in (Keys.ESCAPE, Keys.ENTER):
        page.press(Keys.HOME, Keys.ARROW_DOWN, Keys.ENTER)
        assert has_focus(page, "#chain[open] button")
        page.press(closing)
        eventually(lambda: "open=" not in page.driver.current_url)
        assert has_focus(page, "#requests tbody tr:nth-child(2) button")


def test_axe_finds_nothing_serious_in_light_or_dark(page, address):
    page.open(f"{address}#bad=true&find=order")  # few requests, since each row takes axe a while
    page.run(tool("axe/node_modules/axe-core/axe.min.js").read_text(encoding="utf-8"))
    light = page.one("body").value_of_css_property("color")
    check_with_axe(page, {})
    page.run(GO_DARK)
    assert page.one("body").value_of_css_property("color") != light
    check_with_axe(page, {"runOnly": ["color-contrast", "link-in-text-block"]})


def check_with_axe(page, options):
    assert page.run(RUN_AXE, "html", options) == []
    page.click("#requests tbody button")
    assert page.run(RUN_AXE, "#chain[open]", options) == []
    page.press(Keys.ESCAPE)
    eventually(lambda: "open=" not in page.driver.current_url)
