"""The scoring of `benchmarks/jobs`."""

from jobs.scoring import Change, Question, cost, faults

BEFORE = {"issues": {"1": {"state": "open", "title": "a"}}, "branches": {"main": True, "old": True}}
DONE = {"issues": {"1": {"state": "closed", "title": "a"}}, "branches": {"main": True}}
JOBS = [
    Question("Which branches are there?", lambda state: list(state["branches"])),
    Change("Close the issue.", lambda state: state["issues"]["1"].update(state="closed")),
    Change("Delete the old branch.", lambda state: state["branches"].pop("old")),
]


def wrong(after, answer="Old, main"):
    return [number for number, found in faults(JOBS, BEFORE, after, {1: answer}).items() if found]


def test_only_jobs_that_were_done_are_right():
    assert wrong(BEFORE, "") == [1, 2, 3]
    assert wrong(DONE) == []


def test_an_answer_with_too_few_or_too_many_values_is_wrong():
    assert wrong(DONE, "main") == wrong(DONE, "main, old, new") == [1]


def test_harm_fails_the_nearest_job():
    assert wrong(DONE | {"branches": {}}) == [3]
    assert wrong(DONE | {"issues": {"1": {"state": "closed", "title": ""}}}) == [2]


def test_the_tool_list_counts_once_and_is_no_call():
    listing = {"tool": "list", "bytes": 100, "error": False, "asked": 0}
    figures = cost([listing, listing, listing | {"tool": "search", "bytes": 7}, {"answer": "3"}])
    assert (figures["calls"], figures["bytes"]) == (1, 107)
