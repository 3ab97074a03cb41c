"""`skillgen verify` against servers on loopback: where it takes ids from, what it reports and when it stops."""

import json

import pytest

from loopback import STALL, Reply, closed_port
from support import INTEGER, STRING, cli, document, generate, obj, operation, parameter, tuned

PROJECT = "/projects/{owner}/{project}"
TICKET = PROJECT + "/tickets/{index}"
NAMED = obj(name=STRING)


def read(name, path="", reply=NAMED, *extra):
    names = [part[1:-1] for part in path.split("/") if part.startswith("{")]
    ids = [parameter(one, "path", INTEGER if one in ("index", "note_id") else STRING) for one in names]
    return {"get": operation(name, *ids, *extra, reply=reply)}


def rows(item=NAMED):
    return {"type": "array", "items": item}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    reads = {
        "/projects": ("list_projects", obj(data=rows())),
        PROJECT: ("get_project", NAMED),
        PROJECT + "/tickets": ("list_tickets", rows()),
        TICKET: ("get_ticket", NAMED),
        TICKET + "/notes": ("list_notes", rows()),
        TICKET + "/notes/{note_id}": ("get_note", NAMED),
        "/parcels/{id}": ("get_parcel", NAMED),
        "/me": ("get_me", NAMED),
        "/version": ("get_version", NAMED),
        **{f"/admin/{one}": (f"list_{one}", rows()) for one in ("jobs", "logs", "disks", "hosts", "queues", "nodes")},
    }
    paths = {path: read(name, path, reply) for path, (name, reply) in reads.items()}
    paths["/usage"] = read("get_usage", "", NAMED, parameter("project_id", required=True))
    paths["/version"]["get"]["security"] = []
    paths["/projects"]["post"] = operation("create_project")
    paths["/projects/search"] = {"post": operation("search_projects", reply=rows())}
    paths["/logout"] = read("log_out")
    schemes = {"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}}
    overrides = {"skills": {"log_out": {"effect": "write"}, "get_me": {"fallback": "search_projects"}}}
    return tuned(document(paths, components=schemes, security=[{"key": []}]), overrides, tmp_path_factory.mktemp("v"))


PROJECTS = [{"id": f"p{n}", "name": f"app{n}", "owner": {"id": n, "login": f"team{n}"}} for n in range(6)]
REPLIES = {
    "/projects": {"data": PROJECTS},
    "/projects/search": [],
    **{f"/projects/team{n}/app{n}": project for n, project in enumerate(PROJECTS)},
    **{f"/projects/team{n}/app{n}/tickets": [] for n in range(6)},
    "/projects/team4/app4/tickets": [{"id": 901, "number": 7}, {"id": 902, "number": 8}],
    "/projects/team4/app4/tickets/7": {"name": "Slow"},
    "/projects/team4/app4/tickets/7/notes": [],
    "/projects/team4/app4/tickets/8/notes": [{"id": 55}],
    "/projects/team4/app4/tickets/8/notes/55": {"name": None},
    "/usage?project_id=p0": {"name": "Low"},
    "/me": {"name": "Ada"},
    "/version": {"name": "1.0"},
}


def answer(seen):
    if seen.headers["X-Key"] != "right-key" and seen.path != "/version":
        return Reply(401)
    if seen.path.startswith("/admin"):
        return Reply(403)
    return Reply(200, REPLIES[seen.target]) if seen.target in REPLIES else Reply(404)


@pytest.fixture
def verify(package, server, monkeypatch):
    monkeypatch.setenv("DEMO_KEY", "right-key")
    server.answer(answer)
    return lambda *options, url=server.url: cli("verify", package, "--base-url", url, "--rate", 1e6, *options)


def outcomes(result):
    return {row["name"]: row["outcome"] for row in json.loads(result.stdout)}


def test_ids_come_from_earlier_replies_and_only_reads_are_sent(verify, server):
    result = verify("--json")
    assert result.exit_code == 0, result.stderr
    found = {row["name"]: row for row in json.loads(result.stdout)}
    assert found["get_note"] == {
        "name": "get_note",
        "operation": f"GET {TICKET}/notes/{{note_id}}",
        "outcome": "departs",
        "detail": "data.name is null, but must be of type string.",
    }
    working = {name for name, row in found.items() if row["outcome"] == "works"}
    assert working == {
        *("list_projects", "get_project", "list_tickets", "get_ticket", "list_notes"),
        *("get_usage", "get_me", "get_version"),
    }
    for name, why in {
        "get_parcel": "No value was found for id",
        "list_jobs": "403",
        "search_projects": "--also",
    }.items():
        assert found[name]["outcome"] == "unreached" and why in found[name]["detail"]
    targets = [seen.target for seen in server.seen]
    assert {seen.method for seen in server.seen} == {"GET"} and "/logout" not in targets
    assert len(targets) == len(set(targets))
    assert verify("--strict").exit_code == 1


def test_another_read_is_called_only_when_named(verify, server):
    assert outcomes(verify("--json", "--also", "search_projects"))["search_projects"] == "works"
    assert [seen.path for seen in server.seen if seen.method != "GET"] == ["/projects/search"]
    refused = verify("--also", "create_project")
    assert refused.exit_code == 2 and "is no read" in refused.stderr


@pytest.mark.parametrize("reply", [Reply(500), STALL])
def test_a_failure_is_reported_and_calls_no_fallback(verify, server, reply):
    server.answer(lambda seen: reply if seen.path == "/me" else answer(seen))
    result = verify("--timeout", 1)
    assert result.exit_code == 1 and "fails     get_me" in result.stdout and "1 depart, 1 fail" in result.stdout
    assert {seen.method for seen in server.seen} == {"GET"}


@pytest.mark.parametrize("key", ["wrong-key", ""])
def test_a_wrong_credential_stops_it_though_one_read_is_public(verify, server, monkeypatch, key):
    monkeypatch.setenv("DEMO_KEY", key)
    result = verify()
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "DEMO_KEY" in result.stderr and "wrong-key" not in result.stderr and len(server.seen) <= 10


@pytest.mark.parametrize("reply", [Reply(404), Reply(200, b"<html>Hi</html>", {"Content-Type": "text/html"})])
def test_a_wrong_address_stops_it(verify, server, reply):
    server.answer(reply)
    result = verify()
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "base path" in result.stderr and len(server.seen) <= 10


def test_a_server_that_is_down_stops_it(verify):
    with closed_port() as url:
        result = verify(url=url)
    assert (result.exit_code, result.stdout) == (2, "") and "No connection" in result.stderr


def test_a_server_that_limits_the_rate_is_left_alone(verify, server):
    server.answer(lambda seen: Reply(429) if len(server.seen) > 3 else answer(seen))
    assert "fails" not in outcomes(verify("--json")).values()
    assert len(server.seen) <= 10


def test_calls_are_spaced_by_the_rate(server, tmp_path, monkeypatch):
    package = generate(document({f"/{one}": read(f"get_{one}") for one in ("tea", "jam", "rye")}), tmp_path)
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    server.answer(Reply(200, {"name": "x"}))
    assert cli("verify", package, "--base-url", server.url, "--rate", 0.001).exit_code == 0
    assert len([pause for pause in pauses if pause > 500]) == 2
