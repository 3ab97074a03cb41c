"""Traces for the report's tests. Times are milliseconds since 1970."""

import hashlib
import json
import random
from datetime import UTC, datetime

from support import cli, write

START, MINUTE = 1_893_456_000_000, 60_000  # the start of 2030
SKILLS = {"get_a": ("shop", "ann"), "get_b": ("shop", "bo"), "pay": ("bank", "bo"), "查书": ("bank", "cy")}
ROLLOUT = "shop@1"


def trace_id(number):
    return hashlib.sha256(str(number).encode()).hexdigest()[:32]


def record(kind, number, **facts):
    """A record of request `number`, which comes that many minutes after the start."""
    return {"format": 1, "kind": kind, "trace": trace_id(number), "time": START + number * MINUTE} | facts


def call(number, error_code=None, **facts):
    status = "failed" if error_code else "success"
    usual = {"package": "shop", "skill": "get_a", "version": "1.0.0", "ms": 5, "attempts": [{"at": 0, "ms": 5}]}
    return record("call", number, **usual | {"status": status, "error_code": error_code} | facts)


def report(folder, records, *options, name="calls.jsonl"):
    """Write the trace and its report, and return the report's address."""
    lines = (json.dumps(_as_written(one)) + "\n" for one in records)
    result = cli("report", write(folder / name, "".join(lines)), *options, "--out", folder / "page.html")
    assert result.exit_code == 0, result.stderr
    return (folder / "page.html").as_uri()


def _as_written(one):
    time = datetime.fromtimestamp(one["time"] / 1000, UTC).isoformat()
    return {key: value for key, value in one.items() if value is not None and key != "served"} | {"time": time}


def random_trace(seed, requests, minutes):
    """Each record also has `served`, which is not written: the skill, version and side that it was made for."""
    chance = random.Random(seed)
    records = [_call(chance, _served(chance, skill), START, None, trace=skill) for skill in SKILLS]
    for number in range(requests):
        time = START + chance.randrange(minutes) * MINUTE + chance.choice((0, chance.randrange(MINUTE)))
        records += [one | {"trace": trace_id(number)} for one in _request(chance, time)]
    return records


def _served(chance, skill):
    package, owner = SKILLS[skill]
    side = chance.choice((None, "stable", "canary"))
    return {"package": package, "skill": skill, "version": chance.choice(("1.0", "2.0")), "owner": owner, "side": side}


def _record(kind, served, time, **facts):
    sides = served["side"] and {ROLLOUT: served["side"]}
    return record(kind, 0, time=time, served=served, sides=sides, **facts)


def _call(chance, served, time, code, **facts):
    ms = round(chance.lognormvariate(3, 2), 1)
    names = {key: served[key] for key in ("package", "skill", "version", "owner")}
    status = chance.choice(("failed", "retryable")) if code else "success"
    attempts = None if code in ("CONFIRMATION_REQUIRED", "RATE_LIMITED") else [{"at": 0, "ms": ms}]
    return _record("call", served, time, **names, status=status, error_code=code, ms=ms, attempts=attempts, **facts)


def _request(chance, time):
    skill, other = chance.sample(list(SKILLS), 2)
    served = _served(chance, skill)
    status = chance.choice(("unrouted", "matched", "matched", "incomplete", "ambiguous", "refused", None))
    if status in ("refused", None):
        served = {"package": "", "skill": "", "version": "", "owner": "", "side": served["side"]}
    elif status == "incomplete":
        served["version"] = ""
    if status != "unrouted":
        picks = {"skill": served["skill"] or None, "alternative": other if status == "ambiguous" else None}
        yield _record("route", served, time, request="a request", status=status, tokens=chance.randrange(3), **picks)
    if served["version"]:
        yield from _calls(chance, served, time + chance.randrange(2000), other)
    if chance.random() < 0.2:
        yield _record("answer", served, time + 3000, tokens=chance.randrange(900))
    if chance.random() < 0.3:
        expected = chance.choice((None, skill, other, ""))
        said = _record("feedback", served, time + 5 * MINUTE, good=chance.random() < 0.6, expected=expected)
        yield said | {"sides": None}  # the user has left the canary since


def _calls(chance, served, time, other):
    if chance.random() < 0.1:
        yield _call(chance, served, time, "CONFIRMATION_REQUIRED")
    if chance.random() < 0.2:
        verdict, confidence = chance.choice((("valid", 1), ("valid", 0.35), ("invalid", 0.72), (None, None)))
        scenario = chance.choice(("spam", "refund"))
        yield _record("judgment", served, time, parent="top", scenario=scenario, verdict=verdict, confidence=confidence)
    if chance.random() < 0.15:
        yield _call(chance, _served(chance, other), time, None, parent="top")
        yield _call(chance, served, time, None, id="top", answered_by="fallback")
    else:
        code = chance.choice((None,) * 6 + ("NOT_FOUND", "NOT_FOUND", "TIMEOUT", "RATE_LIMITED"))
        yield _call(chance, served, time, code, id="top", repeated=chance.random() < 0.05)
