"""Each folder in cases/ is a small document and, in expect.json, what its skills must do. See cases/README.md."""

import json
import re

import pytest

from loopback import Reply
from planned_inputs import same_as_planned
from skillgen_runtime import load
from support import ROOT, attempt, failing_tests, listing, snapshot, write

CASES = sorted(file.parent for file in (ROOT / "tests/cases").glob("*/expect.json"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, server, tmp_path):
    expected = json.loads((case / "expect.json").read_bytes())
    for name, content in snapshot(case).items():
        write(tmp_path / "case" / name, re.sub(rb"127\.0\.0\.1:9(?!\d)", server.address.encode(), content))
    result = attempt(next(tmp_path.glob("case/openapi.*")), tmp_path)

    if "refused" in expected:
        assert result.exit_code == 2
        assert expected["refused"] in result.stderr
        assert not (tmp_path / "out").exists()
        return
    assert result.exit_code == 0, result.stderr
    package = tmp_path / "out" / "demo"
    entries = listing(package, "operation")
    assert len(entries) == expected.get("operations", len(entries))
    for check in expected.get("checks", ()):
        print(check)  # shown on a failure
        with load(package) as skills:
            _check_call(skills, entries[check["operation"]], check, server)
    with load(package) as skills:
        assert same_as_planned(package, skills) == len(entries)
    assert failing_tests(package) == {}


def _check_call(skills, entry, check, server):
    reply = check.get("reply", {})
    body = reply["text"].encode() if "text" in reply else reply.get("json", {})
    server.answer(Reply(reply.get("status", 200), body, reply.get("headers", {})))
    result = skills.call(entry["name"], _arguments(entry["arguments"], check["given"]), confirmed=True)

    if check.get("rejected"):
        assert (result.status, server.seen) == ("failed", [])
        assert result.error_code in ("INVALID_ARGUMENTS", "MISSING_ARGUMENT")
        return
    assert server.seen, result.hint
    assert len(server.seen) == 1 or result.status == "retryable"
    assert server.seen[0].method == check["operation"].partition(" ")[0]
    for aspect, wanted in check["request"].items():
        if aspect in ("query", "form"):
            wanted = _by_name(wanted)
        assert _strict(_observe(server.seen[0], aspect, wanted)) == _strict(wanted), aspect
    for key, wanted in check.get("result", {"status": "success"}).items():
        assert _strict(getattr(result, key)) == _strict(wanted), key


def _arguments(places, given):
    found = {}
    for location, values in given.items():
        by_wire = {place["name"]: name for name, place in places.items() if place["in"] == location}
        pairs = [(None, values)] if None in by_wire else values.items()
        found.update((by_wire.get(wire, wire), value) for wire, value in pairs)
    return found


def _observe(seen, aspect, wanted):
    match aspect:
        case "path" | "raw_query":
            return getattr(seen, aspect)
        case "query" | "form":
            return _by_name(getattr(seen, aspect))
        case "headers":
            return {name: seen.headers[name] for name in wanted}
        case "absent_headers":
            return [name for name in wanted if name not in seen.headers]
        case "content_type":
            return seen.headers.get_content_type()
        case "json":
            return json.loads(seen.body)
        case "multipart":
            return {name: content.decode() for name, _, _, content in seen.parts}
        case "text":
            return seen.body.decode()
        case "no_body":
            return not seen.body
    raise KeyError(aspect)


def _by_name(pairs):
    """Names may come in any order, but one name's values keep theirs."""
    return sorted(map(list, pairs), key=lambda pair: pair[0])


def _strict(value):
    """Python counts True as 1, and JSON does not."""
    return json.dumps(value, sort_keys=True)
