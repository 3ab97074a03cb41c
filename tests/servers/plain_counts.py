"""What the report should show of a `random_trace`, counted record by record with none of the report's code."""

import math
from collections import Counter, defaultdict

from made_traces import SKILLS


def chosen(records, filters, start, end):
    """The records that pass the filters, by kind. Both ends of the time are included."""
    kinds = defaultdict(list)
    for one in records:
        if not start <= one["time"] <= end:
            continue
        served = one["served"] | {"side": one["served"]["side"] or "stable"}
        misses = {name for name, value in filters.items() if served[name] != value}
        if not misses:
            kinds[one["kind"]].append(one)
        label, other = _confusion(one)
        own = {"skill": other, "package": SKILLS[other][0]} if other else {}
        other_fits = all(filters.get(name, value) == value for name, value in own.items())
        if label and (not misses or (misses <= own.keys() and other_fits)):
            kinds["pair"].append(label)
    return kinds


def _confusion(one):
    picked, expected = one["served"]["skill"], one.get("expected")
    if one.get("alternative"):
        return " or ".join(sorted((picked, one["alternative"]))), one["alternative"]
    if expected not in (None, picked):
        return f"{picked or 'refused'}, not {expected or 'a refusal'}", expected
    return None, None


def grouped(records, key):
    groups = defaultdict(list)
    for one in records:
        groups[key(one)].append(one)
    return groups


def _outcome(call):
    if call["status"] == "success":
        return "by fallback" if call.get("answered_by") else "succeeded"
    return "to confirm" if call["error_code"] == "CONFIRMATION_REQUIRED" else "failed"


def _failures(calls):
    return [one for one in calls if _outcome(one) == "failed"]


def _share(facts):
    return sum(facts) / len(facts) if facts else None


def _rate(calls):
    return _share([outcome == "succeeded" for outcome in map(_outcome, calls) if outcome != "to confirm"])


def _percentile(calls, rank):
    latencies = sorted(one["ms"] for one in calls if one["attempts"])
    return latencies[math.ceil(len(latencies) * rank / 100) - 1] if latencies else None


def call_figures(calls):
    outcomes = Counter(map(_outcome, calls))
    counts = {"calls": len(calls), "failed": outcomes["failed"], "fallback": outcomes["by fallback"]}
    counts["held"] = outcomes["to confirm"]
    return counts | {"rate": _rate(calls), "p50": _percentile(calls, 50), "p95": _percentile(calls, 95)}


def tiles(kinds):
    return call_figures(kinds["call"]) | {
        "routed": len(kinds["route"]),
        "refused": sum(one["status"] == "refused" for one in kinds["route"]),
        "feedback": len(kinds["feedback"]),
        "good-feedback": sum(one["good"] for one in kinds["feedback"]),
        "tokens": sum(one["tokens"] for one in kinds["route"] + kinds["answer"]),
    }


def tables(kinds):
    """Each table's figures, by the name of the row. A canary's table may leave a skill out."""
    skills = grouped(kinds["call"], lambda one: f"{one['package']}.{one['skill']}")
    errors = grouped(_failures(kinds["call"]), lambda one: one["error_code"])
    verdicts = Counter(f"{one['scenario']} {one['verdict'] or 'no judgment'}" for one in kinds["judgment"])
    return {
        "skills": {name: call_figures(own) | {"last-success": _last_success(own)} for name, own in skills.items()},
        "errors": {code: {"count": len(own)} | _sources(own) for code, own in errors.items()},
        "pairs": {label: {"count": count} for label, count in Counter(kinds["pair"]).items()},
        "verdicts": {label: {"count": count} for label, count in verdicts.items()},
        "canaries": _comparisons(kinds),
    }


def _last_success(calls):
    return max((one["time"] for one in calls if _outcome(one) == "succeeded"), default=None)


def _sources(calls):
    return {f"from {skill}": count for skill, count in Counter(one["skill"] for one in calls).items()}


def _comparisons(kinds):
    calls = [one for one in kinds["call"] if one["attempts"] and not one.get("repeated")]
    routes = [one for one in kinds["route"] if one["status"]]
    measures = {"Calls that succeed": calls} | grouped(calls, lambda one: one["skill"])
    measures |= {"Requests routed to one skill": routes, "Feedback that is good": kinds["feedback"]}
    return {
        measure: {side: _share([_is_good(one) for one in own if one["served"]["side"] == side]) for side in _SIDES}
        for measure, own in measures.items()
    }


_SIDES = ("stable", "canary")


def _is_good(one):
    if one["kind"] == "call":
        return _outcome(one) == "succeeded"
    return one["status"] in ("matched", "incomplete") if one["kind"] == "route" else one["good"]


def _rates_by_side(calls):
    return {side: _rate(own) for side, own in grouped(calls, lambda one: one["served"]["side"] or "stable").items()}


def charts(kinds):
    """For each chart: its records, where along it a record lies, and the values of the records in one step."""

    def time(one):
        return one["time"]

    def counting(key):
        return lambda own: Counter(map(key, own))

    calls, judgments = kinds["call"], [one for one in kinds["judgment"] if one["verdict"]]
    return {
        "volume": (calls, time, counting(_outcome)),
        "success": (calls, time, _rates_by_side),
        "latency": (calls, time, lambda own: {"median": _percentile(own, 50), "95th percentile": _percentile(own, 95)}),
        "error-times": (_failures(calls), time, counting(lambda one: one["error_code"])),
        "routes": (kinds["route"], time, counting(lambda one: one["status"] or "failed")),
        "confidence": (judgments, lambda one: min(one["confidence"], 0.99), counting(lambda one: one["verdict"])),
    }
