"""Plain functions as skills."""

import asyncio
import threading
from datetime import date

import pytest
from pydantic import BaseModel, Field, RootModel, field_validator

from skillgen_runtime import LoadError, Result, load


class Stay(BaseModel):
    arrival: date
    nights: int = Field(ge=1)

    @field_validator("arrival")
    @classmethod
    def _open(cls, day):
        if day.month == 2:
            raise ValueError("We are closed in February")
        return day


class Quote(BaseModel):
    arrival: date
    price: int


class Tree(BaseModel):
    children: list["Tree"]


STAY = {"arrival": "2030-01-31", "nights": 2}
DECLARED = {
    "name": "quote_stay",
    "description": "Quote the price of a hotel stay. Not for zebras.",
    "effect": "read",
    "input_model": Stay,
    "output_model": Quote,
}


def quote(stay):
    return Quote(arrival=stay.arrival, price=80 * stay.nights)


async def quote_later(stay):
    await asyncio.sleep(0)
    return quote(stay)


def having(handler, *packages, **changes):
    skills = load(*packages)
    skills.register(handler, **DECLARED | changes)
    return skills


@pytest.fixture(params=["call", "acall", "call inside a loop"])
def call(request):
    async def inside(skills, *arguments, **options):
        if request.param == "acall":
            return await skills.acall("quote_stay", *arguments, **options)
        return skills.call("quote_stay", *arguments, **options)

    if request.param == "call":
        return lambda skills, *arguments, **options: skills.call("quote_stay", *arguments, **options)
    return lambda *arguments, **options: asyncio.run(inside(*arguments, **options))


@pytest.mark.parametrize("handler", [quote, quote_later, lambda stay: quote_later(stay)])
@pytest.mark.parametrize("arguments", [STAY, Stay(**STAY)])
def test_a_handler_gets_its_model_and_gives_an_envelope(call, handler, arguments):
    result = call(having(handler), arguments, trace_id="t1")
    assert (result.status, result.meta.trace_id) == ("success", "t1")
    assert result.data == {"arrival": "2030-01-31", "price": 160}
    assert result.parsed() == Quote(arrival=date(2030, 1, 31), price=160)


@pytest.mark.parametrize(
    ("arguments", "code", "hint"),
    [
        ({"nights": 2}, "MISSING_ARGUMENT", "arrival is required"),
        (STAY | {"nights": 0}, "INVALID_ARGUMENTS", "at least 1"),
        (STAY | {"night": 1}, "INVALID_ARGUMENTS", "Did you mean nights?"),
        (STAY | {"arrival": "2030-02-01"}, "INVALID_ARGUMENTS", "arrival: We are closed in February."),
        (STAY, "CONFIRMATION_REQUIRED", "destructive"),
    ],
)
def test_arguments_are_checked_and_then_confirmed_before_the_handler_runs(arguments, code, hint):
    ran = []
    skills = having(lambda stay: ran.append(stay) or quote(stay), effect="destructive")
    result = skills.call("quote_stay", arguments)
    assert (result.error_code, ran) == (code, [])
    assert hint in result.hint
    assert skills.call("quote_stay", STAY, confirmed=True).status == "success"


def test_a_handler_fails_with_its_own_code():
    full = Result(status="failed", error_code="FULLY_BOOKED", user_message="No room is left.")
    skills = having(lambda _: full)
    first, second = (skills.call("quote_stay", STAY, trace_id=name) for name in "ab")
    assert (first.error_code, first.user_message) == ("FULLY_BOOKED", "No room is left.")
    assert (first.meta.trace_id, second.meta.trace_id) == ("a", "b")


@pytest.mark.parametrize(("effect", "code"), [("read", "HANDLER_FAILED"), ("write", "OUTCOME_UNKNOWN")])
@pytest.mark.parametrize("error", [KeyError, StopIteration])
def test_an_exception_becomes_an_envelope_without_its_text(call, effect, code, error):
    def broken(_):
        raise error("hunter2")

    result = call(having(broken, effect=effect), STAY)
    assert (result.status, result.error_code) == ("failed", code)
    assert error.__name__ in result.hint
    assert "hunter2" not in result.model_dump_json()


def test_a_wrong_return_value_is_a_failure():
    assert having(lambda _: None).call("quote_stay", STAY).hint == "The handler of quote_stay returned no Quote."


def test_a_sync_handler_leaves_the_event_loop_free():
    together = threading.Barrier(2, timeout=30)
    skills = having(lambda stay: (together.wait(), quote(stay))[1])

    async def both():
        return await asyncio.gather(*(skills.acall("quote_stay", STAY) for _ in range(2)))

    assert [result.status for result in asyncio.run(both())] == ["success", "success"]


def test_a_registered_skill_joins_an_index_that_is_already_built(shop):
    skills, request = load(shop), "what is the price of a hotel stay"
    before = len(skills), skills.search(request, 1)[0].name
    spec = skills.register(quote, **DECLARED)
    assert before[1] != "quote_stay"
    assert (len(skills), list(skills)[-1], skills["quote_stay"]) == (before[0] + 1, "quote_stay", spec)
    assert "quote_stay" in skills
    assert skills.route(request).match.name == skills.search("price", namespaces=["custom"])[0].name == "quote_stay"
    assert skills.route("zebras").match is None


def test_a_set_with_no_package_is_empty_until_something_is_registered():
    skills = load()
    assert (list(skills), skills.search("hotel"), skills.route("hotel").status) == ([], [], "refused")
    assert skills.call("quote_stay").error_code == "UNKNOWN_SKILL"
    skills.register(quote, **DECLARED)
    assert skills.route("quote a hotel stay").match.name == "quote_stay"
    with pytest.raises(LoadError, match="none is given"):
        load(base_url="http://127.0.0.1:1")


def test_a_model_that_holds_itself_is_an_input():
    skills = having(lambda tree: tree, input_model=Tree, output_model=Tree)
    assert skills.call("quote_stay", {"children": [{"children": []}]}).data == {"children": [{"children": []}]}


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"name": "query_order"}, "already a skill"),
        ({"name": "quote_stay"}, "already a skill"),
        ({"name": "shop.quote"}, "must be a letter"),
        ({"namespace": ""}, "must be a letter"),
        ({"description": " "}, "needs a description"),
        ({"effect": "delete"}, "read, write, destructive"),
        ({"input_model": dict}, "Pydantic model classes"),
        ({"input_model": RootModel[int]}, "named fields"),
        ({"examples": [STAY]}, "Example"),
    ],
)
def test_a_bad_declaration_is_refused(shop, changes, said):
    skills = having(quote, shop)
    with pytest.raises(ValueError, match=said):
        skills.register(quote, **DECLARED | {"name": "other"} | changes)
    assert "other" not in skills
