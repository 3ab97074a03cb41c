"""A write is known again when its arguments come in another form, also from the state that 72c8a7e made."""

import sqlite3
import time
from contextlib import closing
from decimal import Decimal

import pytest

from loopback import DROP, Reply
from released_state import MADE_AT
from skillgen_runtime import load
from support import ROOT, STRING, document, generate, obj, operation, parameter

AMOUNT = {"anyOf": [{"type": "number"}, STRING]}
CURRENCY = {"type": "string", "default": "usd"}
LINES = {"type": "array", "items": obj(price=AMOUNT, currency=CURRENCY)}
PAYMENT = obj(amount=AMOUNT, to=STRING, memo={"type": ["string", "null"]}, currency=CURRENCY, lines=LINES)
TOKEN = parameter("token", "header", description="Authentication token. Requires scope: chat:write")
DOCUMENT = document(
    {
        "/payments": {"post": operation("createPayment", parameter("Idempotency-Key", "header"), body=PAYMENT)},
        "/chat": {"post": operation("createChat", TOKEN, body=obj(text=STRING))},
    }
)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(DOCUMENT, tmp_path_factory.mktemp("twins"))


def is_held(package, server, first, second):
    with load(package, base_url=server.url, state=":memory:") as skills:
        server.answer(Reply(500))
        assert skills.call("create_payment", {"amount": 5} | first, confirmed=True).error_code == "OUTCOME_UNKNOWN"
        server.answer(Reply(200))
        sent = len(server.seen)
        result = skills.call("create_payment", {"amount": 5} | second, confirmed=True)
    assert result.error_code == ("OUTCOME_UNKNOWN" if len(server.seen) == sent else None)
    return len(server.seen) == sent


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"amount": Decimal("10.50")}, {"amount": Decimal("10.5")}),
        ({"amount": 10}, {"amount": "10"}),
        ({"amount": 10.0}, {"amount": Decimal("1E+1")}),
        ({}, {"currency": "usd", "memo": None, "lines": []}),
        ({"lines": [{"price": "1.10", "currency": "usd"}]}, {"lines": [{"price": 1.1}]}),
    ],
)
def test_a_write_of_the_same_meaning_is_held(package, server, first, second):
    assert is_held(package, server, first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"currency": "eur"}),
        ({"to": "007"}, {"to": "7"}),
        ({"to": "1" * 40}, {"to": "1" * 39 + "2"}),
        ({}, {"amount": 50}),
    ],
)
def test_a_write_of_another_meaning_is_sent(package, server, first, second):
    assert not is_held(package, server, first, second)


@pytest.fixture
def upgraded(package, server, tmp_path, clock):
    """72c8a7e stored the ids `paid` and `said` as done, and `pay-lost` and `say-lost` as unsettled."""
    clock(MADE_AT - time.time())
    with closing(sqlite3.connect(tmp_path / "state.sqlite")) as database:
        database.executescript((ROOT / "tests/released/state-1-forms.sql").read_text())
    server.answer(DROP)

    def call(name, arguments, request_id, token="token-one"):
        options = {"base_url": server.url, "credentials": {"token": token}, "state": tmp_path / "state.sqlite"}
        with load(package, **options) as skills:
            return skills.call(name, arguments, confirmed=True, request_id=request_id)

    yield call
    assert server.seen == []


def test_an_old_request_id_gives_its_result(upgraded):
    paid = upgraded("create_payment", {"amount": Decimal("10.50"), "to": "12"}, "paid")
    said = upgraded("create_chat", {"text": "hi"}, "said")
    assert (paid.data, said.data) == ({"id": 1}, {"id": 1})


@pytest.mark.parametrize("same_id", [True, False])
def test_an_old_unsettled_write_holds_its_twin(upgraded, same_id):
    paid = upgraded("create_payment", {"amount": Decimal("7.50")}, "pay-lost" if same_id else None)
    said = upgraded("create_chat", {"text": "lost"}, "say-lost" if same_id else None)
    assert (paid.error_code, said.error_code) == ("OUTCOME_UNKNOWN", "OUTCOME_UNKNOWN")


def test_an_old_request_id_that_cannot_be_matched_asks_for_a_check(upgraded):
    result = upgraded("create_chat", {"text": "hi"}, "said", token="token-two")
    assert result.error_code == "REQUEST_ID_REUSED" and "may have been made" in result.hint
