"""A model's arguments are held to the schema, and to what the request says."""

import pytest

from skillgen_runtime.schema import Validator
from skillgen_runtime.schema.grounding import Given, read_arguments
from support import INTEGER, STRING, obj

GATE = Validator(
    obj(
        order_id=STRING | {"pattern": "^ORD-[0-9]+$"},
        petId=INTEGER,
        count=INTEGER,
        percent=INTEGER,
        amount_cents=INTEGER,
        weightGrams=INTEGER,
        price={"type": "number"},
        email=STRING,
        phone=STRING,
        street=STRING,
        zip=STRING,
        since=STRING,
        urgent={"type": "boolean"},
        speed={"enum": ["standard", "express"]},
        model={"anyOf": [{"enum": ["small"]}, STRING]},
        tags={"type": "array", "items": STRING},
        items={"type": "array", "items": obj(sku=STRING, quantity=INTEGER)},
        anything=True,
    )
)


def read(request, name, value):
    return read_arguments([Given(name=name, value=value)], request, GATE)


@pytest.mark.parametrize(
    ("request_", "name", "text", "value"),
    [
        ("where is order 1001", "order_id", "ORD-1001", "ORD-1001"),
        ("查一下ord-1001的状态", "order_id", "ord-1001", "ORD-1001"),
        ("show PET-7", "petId", "7.0", 7),
        ("two hundred and fifty-one boxes", "count", "251", 251),
        ("借二十五天", "count", "25", 25),
        ("一百零五本", "count", "105", 105),
        ("3万件", "count", "30000", 30000),
        ("a dozen eggs", "count", "12", 12),
        ("remove 1,200", "count", "-1200", -1200),
        ("PRD-101 x3", "count", "3", 3),
        ("refund $12.50", "amount_cents", "1250", 1250),
        ("five dollars off", "amount_cents", "500", 500),
        ("refund 300 cents", "amount_cents", "300", 300),
        ("a 2.5kg parcel", "weightGrams", "2500", 2500),
        ("für 12,50", "price", "12.5", 12.5),
        ("write to Ann@example.com.", "email", "ann@example.com", "ann@example.com"),
        ("call (202) 555 0101", "phone", "202-555-0101", "202-555-0101"),
        ("zip 62701", "zip", "62701", "62701"),
        ("since March 5th, 2030", "since", "2030-03-05", "2030-03-05"),
        ("2030年3月5日下午3点", "since", "2030-03-05T15:00:00Z", "2030-03-05T15:00:00Z"),
        ("2030-03-05T15:20:00Z", "since", "2030-03-05T15:20:00Z", "2030-03-05T15:20:00Z"),
        ("right now", "urgent", "True", True),
        ("as fast as you can", "speed", "Express", "express"),
        ("tag it red", "tags", "red", ["red"]),
        ("two of A-1", "items", [{"sku": "A-1", "quantity": 2}], [{"sku": "A-1", "quantity": 2}]),
        ("set it to 4", "anything", "4", 4),
    ],
)
def test_a_value_that_the_request_gives_is_read_by_its_schema(request_, name, text, value):
    assert read(request_, name, text) == ({name: value}, {})


@pytest.mark.parametrize(
    ("request_", "name", "text"),
    [
        ("where is my order", "order_id", "ORD-1001"),
        ("where is ORD-1001", "order_id", "ORD-100"),
        ("where is TRK-1001", "order_id", "ORD-1001"),
        ("refund ORD-1003", "amount_cents", "1003"),
        ("refund $20", "amount_cents", "20"),
        ("refund 20 dollars", "amount_cents", "20000"),
        ("take 5 off", "percent", "500"),
        ("借二十五天", "count", "15"),
        ("借B10001", "count", "10001"),
        ("write to jo.ann@example.com", "email", "ann@example.com"),
        ("write to ann@example.com.au", "email", "ann@example.com"),
        ("12 South Main Street", "street", "12 North Main Street"),
        ("寄到中山路120", "street", "中山路12"),
        ("since March 5th, 2030", "since", "2030-04-05"),
        ("since March 5th", "since", "2030-03-05"),
        ("on 2030-03-05", "since", "2030-03-05T09:30:00Z"),
        ("use some model", "model", "gigantic"),
        ("my secret is abcdefgh", "street", "[secret]"),
        ("some of A-1", "items", [{"sku": "A-1", "quantity": 1}]),
    ],
)
def test_a_value_that_the_request_does_not_give_is_a_fault(request_, name, text):
    values, faults = read(request_, name, text)
    assert not values
    assert "does not give" in faults[name]


def test_each_fault_says_how_to_mend_it_and_an_empty_value_is_none():
    pairs = [("cont", "1"), ("count", "many"), ("petId", "1"), ("petId", "2"), ("tags", "[]"), ("zip", None)]
    values, faults = read_arguments([Given(name=name, value=value) for name, value in pairs], "1 and 2", GATE)
    assert not values
    assert faults == {
        "cont": "There is no argument 'cont'. Did you mean count?",
        "count": "count must be of type integer.",
        "petId": "petId is given twice. Make one call for each value.",
    }
