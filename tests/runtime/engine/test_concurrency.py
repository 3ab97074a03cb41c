"""Many callers at once. `benchmarks/writes.py` and `benchmarks/calls.py` are the same at full size."""

import asyncio
import gc
import threading
import time
import weakref

from loopback import Reply
from skillgen_runtime import load
from writes import measure

ORDER = {"order_id": "ORD-1001"}
SHIPPING = ORDER | {"carrier": "postal"}


def test_no_write_is_repeated_through_faults_and_kills():
    figures = measure(writes=150, kills=3, seed=1)
    assert (figures["duplicates"], figures["false successes"], figures["unaccounted"]) == (0, 0, 0), figures
    assert figures["results"] == 600 and min(figures[key] for key in ("faults", "kills", "succeeded", "unsettled")) > 0


def test_two_hundred_calls_are_under_way_at_once_and_the_hosts_functions_run_off_the_loop(shop, server, tmp_path):
    everyone, threads = threading.Barrier(200), set()
    server.answer(lambda _: Reply(200, {"place": everyone.wait(60)}))

    def note_thread(_):
        threads.add(threading.current_thread())
        return ["*"]

    async def together():
        options = {"state": tmp_path / "state", "permissions": note_thread, "audit": note_thread, "timeout": 60}
        async with load(shop, base_url=server.url, **options) as skills:
            reads = (skills.acall("query_order", ORDER) for _ in range(150))
            writes = (skills.acall("ship_order", SHIPPING, request_id=f"id-{number}") for number in range(50))
            return await asyncio.gather(*reads, *writes)

    assert sorted(result.data["place"] for result in asyncio.run(together())) == list(range(200))
    assert threads and threading.current_thread() not in threads


def test_a_cancelled_write_is_unsettled(shop, server):
    async def cancel():
        call = asyncio.create_task(skills.acall("ship_order", SHIPPING, request_id="a"))
        while not server.seen:
            await asyncio.sleep(0.01)
        call.cancel()
        await asyncio.wait([call])

    server.answer(lambda _: time.sleep(2))
    with load(shop, base_url=server.url) as skills:
        asyncio.run(cancel())
        assert [write.request_id for write in skills.unsettled()] == ["a"]


def test_calls_leave_no_objects_behind(shop, server):
    def objects_after(numbers):
        for number in numbers:
            skills.call("query_order", ORDER, user=f"user-{number}").for_model()
            skills.call("ship_order", SHIPPING, request_id=f"id-{number}")
        server.answer(Reply())
        gc.collect()
        # sqlite3 keeps a dead reference to each of its last cursors, up to 200.
        return sum(not (type(one) is weakref.ref and one() is None) for one in gc.get_objects())

    with load(shop, base_url=server.url) as skills:
        before = objects_after(range(20))
        assert objects_after(range(20, 220)) - before < 100
