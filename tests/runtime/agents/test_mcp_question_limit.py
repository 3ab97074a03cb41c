"""A script stays within the questions that a client takes in one tool call."""

from mcp_clients import Person, calls
from skillgen_runtime import load
from skillgen_runtime.adapters.mcp import server as mcp_server

JOB = {"code": 'for n in range(12):\n    cancel_order(order_id=f"ORD-{1000 + n}")'}


def test_a_script_with_more_questions_tells_its_writes_and_goes_on(shop, server):
    person = Person(*["accept"] * 12)
    with load(shop, base_url=server.url) as skills:
        served = mcp_server(skills, mode="code")
        [stopped] = calls(served, ("run_write_script", JOB), person=person)
        meta = stopped.structured_content["meta"]
        assert stopped.is_error and [write["count"] for write in meta["writes"]] == [10]
        [done] = calls(served, ("run_write_script", JOB | {"request_id": meta["request_id"]}), person=person)
    assert not done.is_error
    assert [seen.path for seen in server.seen] == [f"/orders/ORD-{1000 + n}/cancel" for n in range(12)]
