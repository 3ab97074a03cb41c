"""Next links, and the continuation that follows those which no argument can express."""

import asyncio
import json

import pytest
from mcp import Client

from loopback import Reply
from skillgen_runtime import Conversation, load
from skillgen_runtime.adapters.mcp import server as mcp_server
from support import INTEGER, STRING, cli, document, obj, operation, parameter, tuned

ROWS = [{"id": f"r{number}"} for number in range(6)]
KEY = "PLANTED0key0VALUE"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    team = parameter("team", "path")
    paths = {
        "/rows": {"get": operation("listRows")},
        "/spares": {"get": operation("listSpares")},
        "/notes": {"get": operation("listNotes", parameter("page", schema=INTEGER), parameter("password"))},
        "/teams/{team}/rows": {"get": operation("listTeamRows", team, parameter("owner"))},
        "/search": {"post": operation("searchRows", body=obj(text=STRING))},
        "/odd": {"get": operation("listOdd", parameter("continuation", schema={"type": "boolean"}))},
        "/me": {"get": operation("getMe", reply=obj(id=STRING, tags={"type": "array", "items": STRING}))},
    }
    schemes = {"securitySchemes": {"key": {"type": "apiKey", "in": "query", "name": "key"}}}
    skills = {
        "list_rows": {"fallback": "list_spares", "retries": 0},
        "list_team_rows": {"arguments": {"team": {"pin": {"context": "team"}}, "owner": {"pin": {"value": "me"}}}},
        "search_rows": {"effect": "read"},
    }
    source = document(paths, components=schemes, security=[{"key": []}])
    return tuned(source, {"skills": skills}, tmp_path_factory.mktemp("links"))


@pytest.fixture
def skills(package, server, tmp_path):
    with load(package, base_url=f"{server.url}/v1", credentials={"key": KEY}, state=tmp_path / "state") as loaded:
        yield loaded


def linking(link, wrap=lambda rows, url: Reply(200, {"value": rows, "nextLink": url})):
    """Three pages. `link` has {n} for the next one's index, which comes back as `at` or as the path's end."""

    def answer(seen):
        index = int(dict(seen.query).get("at") or (seen.path[-1] if seen.path[-1].isdigit() else 0))
        url = link.format(n=index + 1, host=f"http://{seen.headers['Host']}") if index < 2 else None
        return wrap(ROWS[2 * index : 2 * index + 2], url)

    return answer


def walked(skills, name="list_rows", arguments=None, **options):
    pages = list(skills.pages(name, arguments, **options))
    assert not any(page.meta.truncated for page in pages)
    text = json.dumps([page.data for page in pages])
    return [text.count(f'"{row["id"]}"') for row in ROWS] == [1] * 6


def in_header(form):
    return lambda rows, url: Reply(200, rows, {"Link": form.format(url)} if url else {})


def in_body(make):
    return lambda rows, url: Reply(200, make(rows, url))


PLACES = {
    "capitals": in_header('<{}>; Rel="Next"'),
    "unquoted": in_header("</v1/rows>;rel=first,<{}>;rel=next"),
    "several relations": in_header('<{}>; title="a; b=c, <d>"; rel="last next"'),
    "OData": in_body(lambda rows, url: {"value": rows} | ({"@odata.nextLink": url} if url else {})),
    "HAL": in_body(lambda rows, url: {"_embedded": {"rows": rows}, "_links": {"next": {"href": url}} if url else {}}),
    "JSON:API": in_body(lambda rows, url: {"data": rows, "links": {"next": url}, "meta": {"total": 6}}),
    "Django": in_body(lambda rows, url: {"results": rows, "next": url, "count": 6}),
    "Salesforce": in_body(lambda rows, url: {"records": rows, "done": not url, "totalSize": 6, "nextRecordsUrl": url}),
    "relations": in_body(lambda rows, url: {"found": rows, "links": [{"rel": "next", "href": url}] * 3 if url else []}),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_link_is_found_wherever_it_stands(skills, server, place):
    server.answer(linking("{host}/v1/rows?at={n}&x=a;b", PLACES[place]))
    assert walked(skills)


@pytest.mark.parametrize(
    ("link", "path"),
    [
        ("?at={n}", "/v1/rows"),
        ("rows?at={n}", "/v1/rows"),
        ("/rows?at={n}", "/v1/rows"),
        ("/v1/query/01g-{n}", "/v1/query/01g-2"),
        ("https://internal.invalid:8443/v1/rows?at={n}", "/v1/rows"),
        ("//internal.invalid/app/rows?at={n}", "/v1/rows"),
    ],
)
def test_a_link_is_walked_against_the_configured_address(skills, server, link, path):
    server.answer(linking(link))
    assert walked(skills) and server.seen[-1].path == path


@pytest.mark.parametrize("link", ["{host}/admin/{n}", "/v1/../admin/{n}", "/v1/%2e%2e/admin/{n}", "/v10/a/{n}"])
def test_a_link_out_of_the_base_path_is_marked_and_not_followed(skills, server, link):
    server.answer(linking(link))
    (page,) = skills.pages("list_rows")
    assert (page.meta.truncated, page.meta.next_page, len(server.seen)) == (True, None, 1)


def test_another_origin_gets_no_request(skills, server, other_server):
    server.answer(linking(other_server.url + "/v1/rows?at={n}"))
    assert walked(skills) and other_server.seen == []


def test_a_link_that_arguments_can_express_needs_no_continuation(skills, server):
    server.answer(Reply(200, {"value": ROWS, "nextLink": f"notes?page=2&key={KEY}"}))
    assert skills.call("list_notes").meta.next_page == {"page": 2}


def test_a_link_is_sent_whole_and_its_credentials_are_kept_nowhere(skills, server, tmp_path):
    server.answer(linking("notes?page={n}&at={n}&sig=a%2Bb&password=hunter2-real&key=" + KEY + "&access=" + KEY))
    assert walked(skills, "list_notes", {"password": "hunter2-real"})
    assert server.seen[-1].raw_query == f"page=2&at=2&sig=a%2Bb&password=hunter2-real&key={KEY}"
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("state*"))
    assert b"sig=a%2Bb" in stored and KEY.encode() not in stored and b"hunter2-real" not in stored


@pytest.mark.parametrize("link", ["?at={n}", "?at={n}&owner=you&Owner=you", "/v1/teams/theirs/rows/more?at={n}"])
def test_pins_stand_whatever_the_link_says(skills, server, link):
    server.answer(linking(link))
    assert walked(skills, "list_team_rows", context={"team": "ours"})
    for seen in server.seen:
        owners = [value for name, value in seen.query if name.lower() == "owner"]
        assert seen.path.startswith("/v1/teams/ours/rows") and owners == ["me"]


def test_a_link_with_no_place_for_a_pin_is_not_followed(skills, server):
    server.answer(linking("/v1/all/rows/{n}"))
    (page,) = skills.pages("list_team_rows", context={"team": "ours"})
    assert page.meta.truncated


@pytest.mark.parametrize(
    ("link", "method", "body"), [("?at={n}", "POST", b'{"text":"a"}'), ("/v1/hits/{n}", "GET", b"")]
)
def test_a_read_by_post_is_posted_only_to_its_own_path(skills, server, link, method, body):
    server.answer(linking(link))
    assert walked(skills, "search_rows", {"text": "a"})
    assert (server.seen[-1].method, server.seen[-1].body.replace(b" ", b"")) == (method, body)


def test_an_api_may_have_its_own_argument_of_that_name(skills, server):
    server.answer(linking("?at={n}"))
    assert walked(skills, "list_odd", {"continuation": True})


def test_a_continuation_cannot_be_made_up_or_moved(package, skills, server, other_server, tmp_path, clock):
    server.answer(linking("?at={n}"))
    mine = {"user": "ann", "context": {"team": "ours"}}
    following = skills.call("list_team_rows", **mine).meta.next_page
    token = following["continuation"]
    with load(package, base_url=other_server.url, credentials={"key": KEY}, state=tmp_path / "state") as elsewhere:
        refused = [elsewhere.call("list_team_rows", following, **mine)]
    refused += [
        skills.call("list_team_rows", following, **mine | {"user": "bob"}),
        skills.call("list_team_rows", following, **mine | {"context": {"team": "theirs"}}),
        skills.call("list_spares", following, **mine),
        *(skills.call("list_team_rows", {"continuation": one}, **mine) for one in ("?at=1", 1, "n" + token[:0:-1])),
    ]
    assert skills.call("list_team_rows", following, **mine).data["value"] == ROWS[2:4]
    clock(26 * 3600)
    refused.append(skills.call("list_team_rows", following, **mine))
    assert {result.error_code for result in refused} == {"INVALID_ARGUMENTS"}
    assert (len(server.seen), other_server.seen) == (2, [])


def test_a_fallback_does_not_answer_a_later_page_with_its_first(skills, server):
    server.answer(Reply(200, {"value": ROWS, "nextLink": "?at=1"}), Reply(503), Reply(200, ROWS))
    last = list(skills.pages("list_rows"))[-1]
    assert (last.status, last.meta.truncated, len(server.seen)) == ("retryable", True, 2)


def test_a_link_that_cannot_be_stored_is_marked(package, server, tmp_path):
    server.answer(linking("?at={n}"))
    (tmp_path / "file").touch()
    with load(package, base_url=server.url, state=tmp_path / "file" / "state") as skills:
        meta = skills.call("list_rows").meta
    assert (meta.next_page, meta.truncated) == (None, True) and "not the whole list" in meta.warnings[-1]


def test_the_default_state_keeps_a_link_for_a_later_load(package, server):
    server.answer(linking("?at={n}"))
    with load(package, base_url=server.url) as skills:
        following = skills.call("list_rows").meta.next_page
    with load(package, base_url=server.url) as skills:
        assert skills.call("list_rows", following).data["value"] == ROWS[2:4]


def test_a_walk_needs_no_folder_for_the_default_state(package, server, tmp_path, monkeypatch):
    server.answer(linking("?at={n}"))
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    with load(package, base_url=server.url) as skills:
        assert walked(skills)


def test_a_later_command_goes_on_and_replay_finds_no_regression(package, server, tmp_path, monkeypatch):
    server.answer(linking("?at={n}"))
    monkeypatch.setenv("SKILLGEN_TRACE", str(tmp_path / "trace.jsonl"))
    command = ("call", package, "list_rows", "--base-url", server.url, "--for-model")
    following = json.loads(cli(*command).stdout)["meta"]["next_page"]
    assert json.loads(cli(*command, "--args", json.dumps(following)).stdout)["data"]["value"] == ROWS[2:4]
    monkeypatch.delenv("SKILLGEN_TRACE")
    replayed = cli("replay", tmp_path / "trace.jsonl", package)
    assert replayed.exit_code == 0, replayed.output


def test_a_model_can_pass_it_in_strict_mode(skills, server):
    def answer(arguments):
        call = {"type": "tool_use", "id": "1", "name": "list_rows", "input": arguments}
        return json.loads(skills.answer(call, strict=True)["content"])

    server.answer(linking("?at={n}"))
    offered = {tool["name"]: tool["parameters"]["properties"] for tool in skills.tools("openai-responses", strict=True)}
    assert "continuation" in offered["list_rows"] and "continuation" not in offered["get_me"]
    assert answer(answer({"continuation": None})["meta"]["next_page"])["data"]["value"] == ROWS[2:4]


@pytest.mark.parametrize("mode", ["list", "search"])
def test_a_model_can_pass_it_over_mcp(skills, server, mode):
    async def walk():
        arguments, rows = {}, []
        async with Client(mcp_server(skills, mode=mode)) as client:
            while arguments is not None:
                through = ("call_read_skill", {"name": "list_rows", "arguments": arguments})
                reply = await client.call_tool(*(("list_rows", arguments) if mode == "list" else through))
                envelope = reply.structured_content
                arguments, rows = envelope.get("meta", {}).get("next_page"), rows + envelope["data"]["value"]
        return rows

    server.answer(linking("?at={n}"))
    assert asyncio.run(walk()) == ROWS


def test_a_model_can_pass_it_in_a_conversation(skills, server):
    server.answer(linking("?at={n}"))
    conversation = Conversation(skills)
    conversation.hear("Show all the rows")
    assert conversation.call("list_rows", conversation.call("list_rows").meta.next_page).data["value"] == ROWS[2:4]
