"""Workflows declared in Python."""

import json
import subprocess
import sys
import threading

import httpx2
import pytest

from loopback import DROP, Reply
from shop_server import API_KEY, running_shop
from skillgen_runtime import Step, load
from support import SPECS, cli, edit, write
from workflows import ORDER, SHIP, made_of

PAIR = {"first_customer_id": "CUS-002", "second_customer_id": "CUS-001", "discount_cents": 500}
ADDRESS = {"street": "1 Mill Lane", "city": "Eld", "postal_code": "12345"}
PURCHASE = {"customer_id": "CUS-001", "product_id": "PRD-101", "quantity": 2, "address": ADDRESS}


def running(skills, *steps, **options):
    skills.add(made_of(*steps, **options))
    return lambda **given: skills.call("job", **given)


def test_the_shops_workflows_give_exactly_their_outputs(opened, extended_shop):
    with running_shop() as url:
        skills = opened(extended_shop, base_url=url, credentials={"apiKey": API_KEY})
        assert skills.call("reward_better_customer", PAIR).data == {"customer_id": "CUS-001", "coupon_code": "CPN-5003"}
        assert skills.call("order_if_in_stock", PURCHASE, confirmed=True).data == {
            "order_id": "ORD-1005",
            "total_cents": 5500,
        }
        none_left = skills.call("order_if_in_stock", PURCHASE | {"product_id": "PRD-105"}, confirmed=True)
    assert (none_left.error_code, [step["step"] for step in none_left.data["steps"]]) == ("OUT_OF_STOCK", ["stock"])


KILLED = """
import json, os, sys
from skillgen_runtime import load
from skillgen_runtime.handlers.workflows import run
package, url, state, name, arguments, left = sys.argv[1:]
left, step = int(left), run.Run.step
def then_die(*given, **options):
    global left
    result = yield from step(*given, **options)
    if not (left := left - 1):
        os.kill(os.getpid(), 9)
    return result
run.Run.step = then_die
load(package, base_url=url, state=state).call(name, json.loads(arguments), confirmed=True, request_id="a")
"""


@pytest.mark.parametrize(
    ("name", "arguments", "after"),
    [*(("reward_better_customer", PAIR, n) for n in (1, 2, 3)), *(("order_if_in_stock", PURCHASE, n) for n in (1, 2))],
)
def test_killed_after_each_step_and_run_again_it_writes_once(extended_shop, server, tmp_path, name, arguments, after):
    def forward(seen):
        reply = httpx2.request(seen.method, url + seen.target, content=seen.body, headers={"X-API-Key": API_KEY})
        return Reply(reply.status_code, reply.json())

    server.answer(forward)
    with running_shop() as url:
        given = [extended_shop, server.url, tmp_path / "state", name, json.dumps(arguments), str(after)]
        assert subprocess.run([sys.executable, "-c", KILLED, *given], check=False).returncode == -9
        with load(extended_shop, base_url=server.url, state=tmp_path / "state") as skills:
            first, again = (skills.call(name, arguments, confirmed=True, request_id="a") for _ in range(2))
    assert (first.status, again.data, again.meta.repeated) == ("success", first.data, True)
    assert [seen.method for seen in server.seen].count("POST") == 1


def test_a_second_run_decides_on_the_first_runs_reads(opened, extended_shop, server):
    spent = {"CUS-001": 900, "CUS-002": 100}
    writes = [Reply(429, headers={"Retry-After": "99"}), Reply(201, {"customer_id": "CUS-001", "coupon_code": "C"})]

    def answer(seen):
        customer = seen.path.rpartition("/")[2]
        return (
            writes.pop(0) if seen.body else Reply(200, {"customer_id": customer, "total_spent_cents": spent[customer]})
        )

    server.answer(answer)
    skills = opened(extended_shop)
    assert skills.call("reward_better_customer", PAIR, request_id="a").status == "retryable"
    spent["CUS-002"] = 5000
    assert skills.call("reward_better_customer", PAIR, request_id="a").status == "success"
    assert (json.loads(server.seen[-1].body)["customer_id"], len(server.seen)) == ("CUS-001", 4)
    other = skills.call("reward_better_customer", PAIR | {"discount_cents": 1}, request_id="a")
    assert other.error_code == "REQUEST_ID_REUSED"


def test_four_independent_reads_overlap_and_a_write_waits_for_them(opened, shop, server):
    together = threading.Barrier(4)
    server.answer(lambda seen: Reply(200, {"place": seen.body.decode() or together.wait(30)}))
    reads = [Step(name, "query_order", ORDER) for name in "abcd"]
    steps = (Step("ship", "ship_order", SHIP, needs=list("abcd")), *reads)
    result = running(
        opened(shop), *steps, outputs=lambda known: {"found": sorted(known[one]["place"] for one in "abcd")}
    )()
    assert result.data == {"found": [0, 1, 2, 3]} and [seen.method for seen in server.seen] == ["GET"] * 4 + ["POST"]


def test_it_is_confirmed_and_authorised_before_the_first_step(opened, shop, server):
    skills = opened(shop, permissions={"u1": ["*"], "u2": ["job", "query_order"]})
    job = running(skills, Step("look", "query_order", ORDER), Step("cancel", "cancel_order", ORDER, needs=["look"]))
    assert (skills["job"].effect, job(user="u1").error_code) == ("destructive", "CONFIRMATION_REQUIRED")
    assert (job(user="u2", confirmed=True).error_code, server.seen) == ("FORBIDDEN", [])
    assert (job(user="u1", confirmed=True).status, len(server.seen)) == ("success", 2)


def test_conditions_and_loops(opened, shop, server):
    server.answer(*(Reply(200, {"status": status}) for status in ("paid", "paid", "shipped")))
    job = running(
        opened(shop),
        Step("wait", "query_order", ORDER, until=lambda order: order["status"] == "shipped", pause=0),
        Step("cancel", "cancel_order", ORDER, needs=["wait"], when=lambda known: known["wait"]["status"] == "paid"),
        Step("ship", "ship_order", lambda known: SHIP | {"order_id": known["item"]}, each=lambda _: ["ORD-1002"] * 2),
        outputs=lambda known: {"found": [known["cancel"], len(known["ship"])]},
    )
    assert [job(confirmed=True, request_id="a").data for _ in range(2)] == [{"found": [None, 2]}] * 2
    assert [seen.method for seen in server.seen] == ["GET"] * 3 + ["POST"] * 2


@pytest.mark.parametrize(
    ("loop", "sent"),
    [({"until": lambda _: False, "pause": 0}, 3), ({"each": lambda _: iter(int, 1)}, 0)],
    ids=["until", "each"],
)
def test_a_loop_is_bounded(opened, shop, server, loop, sent):
    result = running(opened(shop), Step("look", "query_order", ORDER, most=3, **loop))()
    assert (result.error_code, len(server.seen)) == ("STEP_LIMIT", sent)


def test_a_failure_says_which_steps_happened_and_invites_no_repeat(opened, shop, server):
    server.answer(Reply(200), Reply(429, headers={"Retry-After": "99"}))
    steps = [Step("ship", "ship_order", SHIP), Step("look", "query_order", ORDER, needs=["ship"])]
    result = running(opened(shop), *steps, Step("never", "list_orders", needs=["look"]))()
    assert [(step["step"], step["status"]) for step in result.data["steps"]] == [
        ("ship", "success"),
        ("look", "retryable"),
    ]
    assert (result.status, result.error_code) == ("failed", "RATE_LIMITED") and "made their change: ship" in result.hint
    assert result.user_message == "Only part of that was done."


def test_an_unknown_outcome_holds_the_workflow_until_a_person_settles_it(opened, shop, server):
    server.answer(DROP, Reply(200))
    handed = []
    skills = opened(shop, on_handoff=handed.append)
    job = running(skills, Step("ship", "ship_order", SHIP), Step("look", "query_order", ORDER, needs=["ship"]))
    lost, again = job(request_id="a"), job(request_id="a")
    assert (lost.error_code, again.error_code, len(handed)) == ("OUTCOME_UNKNOWN", "OUTCOME_UNKNOWN", 1) and server.only
    skills.resolve(lost.meta.write_id, happened=True)
    assert (job(request_id="a").status, [seen.method for seen in server.seen]) == ("success", ["POST", "GET"])


def test_a_step_sees_only_what_it_needs_and_its_exception_stays_private(opened, shop):
    steps = [Step("a", "query_order", ORDER), Step("b", "ship_order", lambda known: known["a"])]
    result = running(opened(shop), *steps)()
    assert result.error_code == "HANDLER_FAILED" and "step b raised KeyError" in result.hint


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([Step("a", "list_orders", needs=["b"]), Step("b", "list_orders", needs=["a"])], "cycle"),
        ([Step("look", "list_orders"), Step("b", "list_orders", needs=["lok"])], "Did you mean look"),
        ([Step("a", "list_orders")] * 2, "id of its own"),
        ([Step("a", "list_ordres")], "Did you mean list_orders"),
        ([Step("a", "list_orders", {"limt": 1})], "Did you mean limit"),
        ([Step("a", "ship_order", SHIP, until=bool)], "repeat a write"),
        ([Step("a", "ship_order", ORDER)], "does not give carrier"),
    ],
)
def test_a_bad_definition_is_refused(shop, steps, words):
    with pytest.raises(ValueError, match=words):
        load(shop).add(made_of(*steps))


def test_update_reports_a_workflow_that_a_change_breaks(extended_shop, shop_copy, tmp_path):
    write(shop_copy / "custom/workflows.py", (extended_shop / "custom/workflows.py").read_text())
    spec = write(tmp_path / "shop.yaml", (SPECS / "shop.yaml").read_text())
    edit(spec, "total_spent_cents", "lifetime_cents")
    write(shop_copy / "overrides.yaml", {"skills": {"check_stock": {"exclude": True}}})
    result = cli("update", shop_copy, "--spec", spec)
    assert result.exit_code == 0 and "order_if_in_stock: There is no skill 'check_stock'" in result.stderr
    assert "reward_better_customer: It calls get_customer, which has a breaking change" in result.stderr
    assert (
        load(shop_copy).call("order_if_in_stock").error_code == "NOT_CONFIGURED"
        and cli("lint", shop_copy).exit_code == 1
    )


@pytest.mark.parametrize("slip", [{"when": False}, {"each": []}, {"needs": "first"}])
def test_a_value_in_place_of_a_function_or_a_list_is_refused(slip):
    with pytest.raises(ValueError, match="step ship"):
        Step("ship", "ship_order", SHIP, **slip)
