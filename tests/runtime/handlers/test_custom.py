"""Hand-written skills: the decorator, `custom/`, calling others, settings, hosts and isolation."""

import asyncio
import json
import os
import shutil
import sys

import pytest
from pydantic import BaseModel

from loopback import Reply
from mcp_clients import Person, calls, on_stdio
from shop_server import API_KEY, running_shop
from skillgen_runtime import LoadError, Result, SkillContext, SkillError, load, skill
from skillgen_runtime.v1 import Security
from support import cli, edit, failing_tests, listing, write

OWN = {"count_loyalty_points": "read", "reward_better_customer": "write", "order_if_in_stock": "destructive"}
PARTLY = "Only part of that was done."
ORDER = {"order_id": "ORD-1001"}


class Text(BaseModel):
    text: str = ""


def test_they_are_listed_routed_exported_linted_and_tested_like_any_other(extended_shop, tmp_path):
    assert {name: listing(extended_shop)[name]["effect"] for name in OWN} == OWN
    requests = ("how many loyalty points has CUS-001", "compare two customers and reward the better one")
    assert [load(extended_shop).route(request).match.name for request in requests] == list(OWN)[:2]
    tools = json.loads(cli("export", extended_shop, "--format", "openai-responses", "--strict").stdout)
    assert OWN.keys() <= {tool["name"] for tool in tools}
    assert cli("export", extended_shop, "--format", "agent-skills", "--out", tmp_path).exit_code == 0
    assert {file.stem for file in tmp_path.glob("shop-custom/references/*")} == set(OWN)
    linted = cli("lint", extended_shop, "--json")
    assert linted.exit_code == 0 and "count_loyalty_points" in linted.stdout  # it has no eval case
    assert all(cli("show", extended_shop, name).exit_code == 0 for name in OWN)
    assert failing_tests(extended_shop, "query_order") == {} and cli("eval", extended_shop).exit_code == 0


def test_they_are_served_over_mcp(extended_shop):
    address = {"street": "1 Mill Lane", "city": "Eld", "postal_code": "12345"}
    purchase = {"customer_id": "CUS-001", "product_id": "PRD-101", "quantity": 1, "address": address}
    made, person = (
        [("count_loyalty_points", {"customer_id": "CUS-001"}), ("order_if_in_stock", purchase)],
        Person("accept"),
    )
    with running_shop() as url:
        points, order = calls(on_stdio(extended_shop, "--base-url", url, SHOP_API_KEY=API_KEY), *made, person=person)
    assert points.structured_content["data"] == {"points": 106} and len(person.questions) == 1
    assert order.structured_content["data"]["order_id"] == "ORD-1005"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("points.py", '"get_customer"', '"get_custmer"'),
        ("points.py", '"total_spent_cents"', '"total"'),
        ("points.py", '{"points": 106}', '{"point": 106}'),
        ("workflows.py", '"items": [item]', '"lines": [item]'),
        ("workflows.py", '"check_stock"', '"count_stock"'),
    ],
)
def test_the_generated_tests_catch_a_slip(extended_shop, tmp_path, file, old, new):
    package = shutil.copytree(extended_shop, tmp_path / "shop", ignore=shutil.ignore_patterns("__pycache__"))
    edit(package / "custom" / file, old, new)
    assert [name.partition("[")[0] for name in failing_tests(package, "get_refund")] == ["test_custom"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x = 1\nimport nothing_of_the_kind", "mine.py:2 does not load: ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("from skillgen_runtime import skill\n@skill(effect='read')\ndef f(x): 'Do it.'", "Write f as"),
    ],
)
def test_a_broken_file_is_named(shop_copy, text, words):
    write(shop_copy / "custom/mine.py", text)
    result = cli("list", shop_copy)
    assert result.exit_code == 2 and words in result.stderr


def test_a_name_that_is_taken_is_refused_and_helpers_are_left_alone(extended_shop, tmp_path):
    package = shutil.copytree(extended_shop, tmp_path / "shop", ignore=shutil.ignore_patterns("__pycache__"))
    write(package / "custom/test_mine.py", "1 / 0")
    write(package / "custom/more.py", "from .points import count_loyalty_points\nfrom ..order.query_order import SKILL")
    assert len(load(package)) == 26
    edit(package / "custom/points.py", 'effect="read",', 'effect="read", name="query_order",')
    with pytest.raises(LoadError, match="already a skill query_order"):
        load(package)


def test_a_call_of_another_skill_keeps_its_policies(opened, shop, server):
    @skill(effect="write", security=Security(rate_limit="3/hour"))
    async def relay(given: Text, context: SkillContext) -> Text | Result:
        """Call another skill."""
        return await context.acall(given.text, ORDER | ({"carrier": "postal"} if given.text == "ship_order" else {}))

    skills = opened(shop, permissions={"u1": ["relay", "ship_order", "cancel_order"]})
    skills.add(relay)
    names = ("ship_order", "query_order", "cancel_order", "ship_order")
    results = [skills.call("relay", {"text": name}, user="u1", confirmed=True) for name in names]
    assert [result.error_code for result in results] == [None, "FORBIDDEN", "FORBIDDEN", "RATE_LIMITED"]
    assert "may not call cancel_order" in results[2].hint and server.only


def test_a_write_made_before_a_passing_failure_is_not_made_again(opened, shop, server):
    failures = [SkillError("PRINTER_BUSY", "The printer is busy.", "Try later.", retryable=True)]

    @skill(effect="write")
    def ship_and_print(_: Text, context: SkillContext) -> Text:
        """Ship an order and print its label."""
        context.call("ship_order", ORDER | {"carrier": "postal"})
        if failures:
            raise failures.pop()
        return Text(text="printed")

    skills = opened(shop)
    skills.add(ship_and_print)
    busy, done = (skills.call("ship_and_print", request_id="a") for _ in range(2))
    assert (busy.status, busy.error_code, busy.user_message) == (
        "retryable",
        "PRINTER_BUSY",
        f"The printer is busy. {PARTLY}",
    )
    assert done.data == {"text": "printed"} and server.only


def test_skills_that_call_each_other_for_ever_stop():
    @skill(effect="read")
    def echo(given: Text, context: SkillContext) -> Text | Result:
        """Call itself."""
        return context.call("echo", given)

    skills = load()
    skills.add(echo)
    assert skills.call("echo").error_code == "STEP_LIMIT"


def test_a_skill_gets_only_its_settings_and_hosts(opened, shop, server, other_server, monkeypatch):
    @skill(effect="read", settings=["MAPS_KEY"], hosts=[server.address])
    def fetch(given: Text, context: SkillContext) -> Text:
        """Fetch a page."""
        with context.client() as client:
            return Text(text=f"{client.get(given.text, follow_redirects=True).text} {dict(context.settings)}")

    monkeypatch.setenv("OTHER_KEY", "other")
    unset, skills = opened(shop), opened(shop, settings={"MAPS_KEY": "sesame", "OTHER_KEY": "other"})
    unset.add(fetch), skills.add(fetch)
    assert "MAPS_KEY" in unset.call("fetch", {"text": server.url}).hint
    result = skills.call("fetch", {"text": server.url})
    assert result.data == {"text": "{} {'MAPS_KEY': 'sesame'}"} and "sesame" not in result.for_model().model_dump_json()
    server.answer(Reply(302, headers={"Location": other_server.url}))
    assert {skills.call("fetch", {"text": url}).error_code for url in (server.url, other_server.url)} == {"FORBIDDEN"}
    assert other_server.seen == []


APART = """
import os, time, urllib.request
from pydantic import BaseModel
from skillgen_runtime import SkillContext, SkillError, skill

class Job(BaseModel):
    do: str
    url: str = ""

def work(job, context):
    print("noise")
    match job.do:
        case "look": return f"{os.getpid()} {sorted(name for name in os.environ if 'KEY' in name)} {context.user}"
        case "relay": return context.call("query_order", {"order_id": "ORD-1001"}).status
        case "fetch": return urllib.request.urlopen(job.url).read().decode()
        case "refuse": raise SkillError("NO_THANKS", "Not today.")
        case "grow": return str(len(bytearray(400_000_000)))
        case "die": os._exit(3)
    time.sleep(600)

@skill(effect="read", isolated=True, megabytes=200, settings=["MAPS_KEY"], hosts=[HOST])
def apart(job: Job, context: SkillContext) -> Job:
    "Do a job apart."
    return Job(do=work(job, context))

@skill(effect="write", isolated=True, timeout=2)
def slow(job: Job) -> Job:
    "Take too long."
    return Job(do=work(job, None))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited on Linux only")
def test_an_isolated_skill_has_its_own_process_settings_hosts_memory_and_time(
    shop_copy, server, other_server, monkeypatch
):
    write(shop_copy / "custom/apart.py", APART.replace("HOST", repr(server.address)))
    monkeypatch.setenv("SHOP_API_KEY", "not for it")
    skills = load(shop_copy, base_url=server.url, settings={"MAPS_KEY": "sesame"})

    def run(do, url=""):
        result = skills.call("apart", {"do": do, "url": url}, user="u1")
        return result.error_code or result.data["do"]

    process, rest = run("look").split(" ", 1)
    assert int(process) != os.getpid() and rest == "['MAPS_KEY'] u1"
    assert (run("relay"), server.only.headers["X-API-Key"], run("refuse")) == ("success", "not for it", "NO_THANKS")
    assert (run("fetch", server.url), run("fetch", other_server.url), other_server.seen) == ("{}", "FORBIDDEN", [])
    assert run("grow") == run("die") == "HANDLER_FAILED"
    late = skills.call("slow", {"do": "wait"})
    assert late.error_code == "OUTCOME_UNKNOWN" and "2 seconds" in late.hint


def test_work_that_was_only_accepted_is_not_called_done(opened, shop, server):
    @skill(effect="destructive")
    def cancelling(given: Text, context: SkillContext) -> Text:
        """Cancel it."""
        context.call("cancel_order", {"order_id": "ORD-1001"})
        return given

    server.answer(Reply(202, {}, {"Location": "/jobs/7"}))
    skills = opened(shop)
    skills.add(cancelling)
    result = skills.call("cancelling", confirmed=True)
    assert "accepted" in result.user_message and "/jobs/7" in result.hint


def test_a_failure_after_a_write_invites_no_repeat(opened, shop, server):
    @skill(effect="write")
    def ship_and_look(_: Text, context: SkillContext) -> Text | Result:
        """Ship an order and look at it."""
        context.call("ship_order", ORDER | {"carrier": "postal"})
        return context.call("query_order", ORDER)

    server.answer(Reply(201), Reply(429, headers={"Retry-After": "99"}))
    skills = opened(shop)
    skills.add(ship_and_look)
    result = skills.call("ship_and_look")
    assert (result.status, result.user_message) == ("failed", PARTLY) and "change: ship_order" in result.hint


@pytest.mark.parametrize("error", [SystemExit(3), asyncio.CancelledError(), SkillError("ODD", KeyError("a"))])
def test_whatever_an_async_function_raises_is_an_envelope(error):
    @skill(effect="read")
    async def raising(_: Text) -> Text:
        """Raise it."""
        raise error

    skills = load()
    skills.add(raising)
    assert skills.call("raising").status == asyncio.run(skills.acall("raising")).status == "failed"


def test_the_debug_log_says_where_a_handler_raised_and_not_what_it_said(caplog):
    password = "hunter22"

    @skill(effect="read")
    def raising(_: Text) -> Text:
        """Raise it."""
        raise ValueError(f"Cannot log in with {password}")

    skills = load()
    skills.add(raising)
    with caplog.at_level("DEBUG", "skillgen"):
        skills.call("raising")
    assert "ValueError" in caplog.text and "in raising" in caplog.text and password not in caplog.text


def test_a_limit_of_nothing_does_not_end_isolation():
    def same(given: Text) -> Text:
        return given

    same.__qualname__ = "same"
    with pytest.raises(ValueError, match="above 0"):
        skill(effect="read", isolated=True, megabytes=0)(same)


PRICED = """
from pydantic import BaseModel, SecretStr, field_validator
from skillgen_runtime import skill

class Given(BaseModel):
    word: SecretStr
    price: int
    in_cents = field_validator("price")(lambda dollars: dollars * 100)

class Seen(BaseModel):
    seen: str

@skill(effect="read", isolated=True)
def priced(given: Given) -> Seen:
    "Say what was given."
    return Seen(seen=f"{given.word.get_secret_value()} {given.price}")
"""


def test_an_isolated_skill_gets_the_input_that_it_would_get_here(shop_copy):
    write(shop_copy / "custom/priced.py", PRICED)
    assert load(shop_copy).call("priced", {"word": "sesame", "price": 2}).data == {"seen": "sesame 200"}
