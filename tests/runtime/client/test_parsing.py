"""`parsed()` and the output models."""

import sys
from decimal import Decimal

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import INTEGER, STRING, document, generate, obj, operation, ref

KINDS = [f"Kind{number}" for number in range(6)]
HOSTILE = 'Ends """ here\\"; import os; os._exit(3) # {0}'


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    children = {"type": "array", "items": ref("Node")}
    schemas = {kind: obj("kind", kind={"const": kind}, size=INTEGER, children=children) for kind in KINDS}
    schemas |= {
        "Node": {"oneOf": [ref(kind) for kind in KINDS]},
        "Cat": obj("purrs", purrs=INTEGER),
        "Dog": obj("barks", barks=INTEGER),
        "CatBox": obj("inside", inside=ref("Cat")),
        "DogBox": obj("inside", inside=ref("Dog")),
        "Bill": obj(
            "total",
            total={"type": "number", "description": "The **price**, with tax."},
            paid_at={"anyOf": [{"type": "string", "format": "date-time", "description": "When."}, {"type": "null"}]},
            note=STRING | {"description": HOSTILE},
            box={"anyOf": [ref("CatBox"), ref("DogBox")]},
            pets={"anyOf": [{"type": "array", "items": ref(pet)} for pet in ("Cat", "Dog")]},
        )
        | {"description": "What a guest owes."},
    }
    paths = {
        "/tree": {"get": operation("getTree", reply=obj(top=ref("Node")))},
        "/bill": {"get": operation("getBill", reply=ref("Bill"))},
    }
    return generate(document(paths, components={"schemas": schemas}), tmp_path_factory.mktemp("parsing"))


@pytest.fixture
def answered(package, server):
    with load(package, base_url=server.url) as skills:

        def call(name, data):
            server.answer(Reply(200, data))
            return skills.call(name)

        yield call


def chain(depth, size):
    node = {"kind": KINDS[-1], "size": size}
    for level in range(depth):
        node = {"kind": KINDS[level % len(KINDS)], "children": [node]}
    return {"top": node}


def work_of(function):
    """Counts the calls that a function makes."""
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        function()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("size", [1, "not a number"])
def test_a_tree_of_unions_takes_linear_work(answered, size):
    result = answered("get_tree", chain(1, size))
    result.parsed()
    work = []
    for depth in (12, 24, 48):  # read afresh for each kind, even the first would take 6 ** 12 steps
        result.data = chain(depth, size)
        work.append(work_of(result.parsed))
    assert 0 < work[2] - work[1] <= 2.1 * (work[1] - work[0])
    node = result.parsed().top
    while node.children:
        assert type(node).__name__ == node.kind
        (node,) = node.children
    assert (type(node).__name__, node.size) == (KINDS[-1], size)


def test_members_that_differ_only_on_the_inside_are_told_apart(answered):
    data = {"total": 1.1, "box": {"inside": {"barks": 2}}, "pets": [{"barks": 1}], "added": True}
    bill = answered("get_bill", data).parsed()
    assert [type(one).__name__ for one in (bill.box, bill.box.inside, bill.pets[0])] == ["DogBox", "Dog", "Dog"]
    assert bill.total == Decimal("1.1")
    assert bill == type(bill).model_validate(data)


def test_an_output_model_has_the_documents_descriptions_as_text(answered):
    bill = answered("get_bill", {"total": 1, "paid_at": "2030-01-31T10:00:00Z"}).parsed()
    described = {name: field.description for name, field in type(bill).model_fields.items() if field.description}
    assert described.pop("note").startswith(HOSTILE)
    assert described == {"total": "The price, with tax.", "paid_at": "When. Format: date-time."}
    assert (type(bill).__doc__, bill.paid_at) == ("What a guest owes.", "2030-01-31T10:00:00Z")
