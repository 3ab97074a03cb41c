"""Dates, times and UUIDs are taken as objects where the schema has their format."""

import json
from datetime import UTC, date, datetime
from uuid import UUID

import pytest

from skillgen_runtime import load
from support import STRING, document, generate, obj, operation, parameter, ref

DAY, MOMENT, KEY = ({"type": "string", "format": name} for name in ("date", "date-time", "uuid"))
ID = "3f2b8c1e-5d47-4a90-8b6e-1c9d7e2a4f05"
NAIVE = datetime(2030, 1, 31, 9, 30)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    body = obj(
        at={"anyOf": [MOMENT, {"type": "null"}]},
        local=MOMENT | {"examples": ["2024-05-01T10:00:00"]},
        spaced=MOMENT | {"pattern": r"^\d{4}-\d\d-\d\d \d\d:\d\d$"},
        stops={"type": "array", "items": ref("Stop")},
        note=STRING,
    )
    paths = {"/trips": {"post": operation("createTrip", parameter("date", schema=DAY), body=body)}}
    source = document(paths, components={"schemas": {"Stop": obj(id=KEY, day=DAY)}})
    return generate(source, tmp_path_factory.mktemp("dates"))


@pytest.fixture
def skills(package, server):
    with load(package, base_url=server.url) as skills:
        yield skills


@pytest.mark.parametrize("as_model", [False, True])
@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"at": NAIVE.replace(tzinfo=UTC)}, {"at": "2030-01-31T09:30:00+00:00"}),
        ({"at": "2030-01-31t09:30:00.10Z"}, {"at": "2030-01-31t09:30:00.10Z"}),
        ({"local": NAIVE, "spaced": NAIVE}, {"local": "2030-01-31T09:30:00", "spaced": "2030-01-31 09:30"}),
        ({"stops": [{"id": UUID(ID), "day": date(2030, 1, 31)}]}, {"stops": [{"id": ID, "day": "2030-01-31"}]}),
        ({"stops": [{"id": ID.upper()}]}, {"stops": [{"id": ID.upper()}]}),
    ],
)
def test_an_object_is_written_in_its_format_and_a_string_as_it_is(skills, server, given, sent, as_model):
    given = given | {"date": date(2030, 2, 1)}
    skills.call("create_trip", skills["create_trip"].input_model(**given) if as_model else given)
    assert (json.loads(server.only.body), server.only.raw_query) == (sent, "date=2030-02-01")


@pytest.mark.parametrize(
    ("given", "hint"),
    [
        ({"at": NAIVE}, "at needs a time zone"),
        ({"at": date(2030, 1, 31)}, "at does not take a date object. It takes a date-time."),
        ({"stops": [{"day": NAIVE}]}, "stops[0].day does not take a datetime object. It takes a date."),
        ({"note": UUID(ID)}, "note does not take a UUID object"),
        ({"spaced": NAIVE.replace(second=5)}, "spaced must match the pattern"),
    ],
)
def test_what_would_need_a_guess_or_lose_something_is_refused(skills, server, given, hint):
    result = skills.call("create_trip", given)
    assert (result.error_code, server.seen) == ("INVALID_ARGUMENTS", [])
    assert result.hint.startswith(hint)
