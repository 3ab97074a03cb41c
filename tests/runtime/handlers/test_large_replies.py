"""A large reply is checked and masked whole, and is not copied for it."""

import json
import tracemalloc

import pytest

from loopback import Reply
from skillgen_runtime import load
from skillgen_runtime.contract.view.truncation import size
from support import INTEGER, STRING, document, generate, obj, operation

ROW = obj("id", "name", id=INTEGER, name=STRING)
GOOD = {"id": 1, "name": "lamp"}
DEPARTS = "The reply departs from the document: "
PATHS = {
    "/things": {"get": operation("listThings", reply={"type": "array", "items": ROW, "minItems": 5500})},
    "/index": {"get": operation("getIndex", reply={"type": "object", "additionalProperties": ROW, "required": ["z"]})},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(document(PATHS), tmp_path_factory.mktemp("large"))


@pytest.fixture
def skills(package, server):
    with load(package, base_url=server.url) as loaded:
        yield loaded


@pytest.mark.parametrize(
    ("rows", "faults"),
    [
        ([GOOD] * 6000, []),
        ([GOOD, GOOD | {"id": "x"}] + [GOOD] * 6000, ["data[1].id must be of type integer."]),
        ([GOOD] * 6000 + [{}], ["data has a fault after its first 5,000 items."]),
    ],
)
def test_every_row_is_checked_and_the_first_are_explained(skills, server, rows, faults):
    server.answer(Reply(200, rows))
    result = skills.call("list_things")
    assert (result.data, result.meta.warnings) == (rows, [DEPARTS + fault for fault in faults])


def test_a_late_key_of_a_large_map_is_not_called_missing(skills, server):
    server.answer(Reply(200, {"a": GOOD | {"id": "x"}} | dict.fromkeys(map(str, range(6000)), GOOD) | {"z": GOOD}))
    assert skills.call("get_index").meta.warnings == [f"{DEPARTS}data.a.id must be of type integer."]


def test_a_secret_in_the_last_row_is_masked_in_the_first(skills, server):
    rows = [GOOD | {"name": "opens with k7-2291-abc"}, *[GOOD] * 6000, GOOD | {"password": "k7-2291-abc"}]
    server.answer(Reply(200, rows))
    result = skills.call("list_things")
    shown = result.for_model(["*"])
    assert shown.data[0]["name"].startswith("opens with ***")
    shown.data[1]["name"] = "changed"
    assert result.data == rows


def test_masking_copies_only_the_rows_that_it_changes(skills, server):
    server.answer(Reply(200, [GOOD] * 6000 + [GOOD | {"password": "k7-2291-abc"}]))
    result = skills.call("list_things")
    text = json.dumps(result.data)
    result.for_model(["*"])  # for what a first use loads
    assert peak_bytes(lambda: result.for_model(["*"])) < peak_bytes(lambda: json.loads(text)) / 2


def peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("count", [2000, 2001, 4000])
def test_a_long_list_is_measured_exactly(count):
    value = {"页": {"rows": [{"name": '灯"'}] * count, 7: None}, "total": count}
    assert size(value) == len(json.dumps(value, ensure_ascii=False, separators=(",", ":")))
