"""Deep and wide reference graphs stay small, and many skills make no one request dearer."""

import json
import sys
import tracemalloc
from dataclasses import replace

import pytest

from skillgen_runtime import load
from skillgen_runtime.client.package import Package
from skillgen_runtime.routing.entries import read_entries
from skillgen_runtime.routing.router import Router
from skillgen_runtime.schema import Definitions
from skillgen_runtime.schema.samples import NoSample, Sampler
from support import ROOT, STRING, document, generate, obj, operation, ref


def levels(count, level):
    """N0 refers to N1, and so on down to a plain object."""
    return {f"N{n}": level(ref(f"N{n + 1}")) for n in range(count)} | {f"N{count}": obj(leaf=STRING)}


def package_of(schemas, folder):
    paths = {"/things": {"post": operation("createThing", body=obj(thing=ref("N0")), reply=obj(thing=ref("N0")))}}
    return generate(document(paths, components={"schemas": schemas}), folder)


@pytest.mark.parametrize(
    "schemas",
    [
        levels(30, lambda inner: {"type": ["array", "object"], "items": inner, "additionalProperties": inner}),
        {"N0": {"anyOf": [ref(f"W{n}") for n in range(400)]}} | {f"W{n}": obj(name=STRING) for n in range(400)},
    ],
    ids=["doubling", "wide"],
)
def test_a_type_too_big_to_write_is_left_to_the_schema(schemas, tmp_path):
    package = package_of(schemas, tmp_path)
    assert max(file.stat().st_size for file in package.rglob("*.py")) < 30_000
    with load(package) as skills, pytest.raises(ValueError, match="thing"):
        skills["create_thing"].input_model.model_validate({"thing": 7})


def test_a_made_up_value_is_small_or_there_is_none():
    def sample(width):
        long = STRING | {"minLength": 900}
        row = obj(*"abcdefgh"[:width], **dict.fromkeys("abcdefgh", long))
        return Sampler(Definitions({})).sample({"type": "array", "minItems": 9, "items": row}, extras=5)

    assert len(json.dumps(sample(1))) < 21_000
    with pytest.raises(NoSample):
        sample(8)


def test_python_does_no_more_for_a_request_among_more_skills():
    """Drafting and `eval` route requests for every skill, so a loop over the skills would compare all pairs."""
    shop = read_entries([Package(ROOT / "generated_skills/shop")], lambda _, name: name)
    request = "track shipment 000 of ORD-1001"

    def lines_run(copies):
        many = [replace(one, triggers=[f"{one.name} {n:03}"]) for n in range(copies) for one in shop]
        router, events = Router(many, None, [], "en"), []

        def trace(frame, event, argument):
            events.append(event)
            return trace

        assert router.verdict(request).picked == "track_shipment"
        former = sys.gettrace()
        sys.settrace(trace)
        try:
            router.verdict(request)
        finally:
            sys.settrace(former)
        return len(events)

    assert lines_run(20) < 1.1 * lines_run(2)


def test_output_and_memory_grow_in_step_with_required_properties(tmp_path):
    def cost(count):
        fields = {f"field{n}": STRING for n in range(count)}
        source = document({"/things": {"post": operation("createThing", body=obj(*fields, **fields))}})
        tracemalloc.start()
        try:
            package = generate(source, tmp_path / str(count))
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        return sum(file.stat().st_size for file in package.rglob("*") if file.is_file()), peak

    package_of({"N0": STRING}, tmp_path)  # imports, which are not to be counted
    (small_size, _), (size, peak) = cost(100), cost(600)
    assert size < 6 * small_size
    assert peak < 600 * 11_000  # a copy of all the arguments for each of them would take 16,000 bytes a property
