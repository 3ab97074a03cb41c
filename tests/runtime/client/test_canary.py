"""Hot skills, and two versions side by side."""

import json
import shutil
from datetime import UTC, datetime

import pytest

from canary import simulate
from loopback import Reply
from mcp_clients import talk
from skillgen_runtime import LoadError, load
from skillgen_runtime.adapters.mcp import server as mcp_server
from support import cli, document, operation, parameter, tuned, write

USERS = [f"user-{number}" for number in range(200)]


def offered(skills, request=None, **options):
    return {tool["name"]: tool for tool in skills.tools("anthropic", request, **options)}


def test_the_tools_for_a_request_are_the_forced_the_found_and_the_hot(shop_copy, server, tmp_path, clock):
    write(shop_copy / "overrides.yaml", {"skills": {"list_refunds": {"triggers": ["my parcel"]}}})
    cli("update", shop_copy)
    options, request = {"base_url": server.url, "state": tmp_path / "state"}, "where is my parcel"
    with load(shop_copy, **options) as skills:
        cold, found = list(offered(skills, request)), [match.name for match in skills.search(request, 6)]
        unlikely = [name for name in skills if name not in cold and skills[name].effect != "destructive"][:5]
        for times, name in enumerate(unlikely, 1):
            for _ in range(times):
                skills.call(name, skills[name].examples[0].arguments)
    with load(shop_copy, **options) as skills:
        assert found[0] == "list_refunds" and list(offered(skills, request)) == found + unlikely[:0:-1]
        clock(6 * 86400)
        assert unlikely[-1] in offered(skills, request)
        clock(86400)
        assert list(offered(skills, request)) == cold and len(cold) == 10


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """The new one has other paths, another description and one more argument and skill."""

    def version(name, *more, **overrides):
        paths = {f"/{name}/notes": {"get": operation("list_notes", *more), "post": operation("add_note")}}
        paths |= {f"/{name}/{one}": {"get": operation(f"list_{one}")} for one in ("tags", "pins")[: 1 + len(more)]}
        return tuned(document(paths), {"retries": 0, **overrides}, tmp_path_factory.mktemp(name))

    return version("old"), version("new", parameter("colour"), use_when="Use when in doubt.")


@pytest.fixture
def both(opened, versions, tmp_path):
    return lambda **options: opened(versions[0], canary=versions[1], state=tmp_path / "state", **options)


def side(skills, server, user, name="list_notes", **options):
    server.seen.clear()
    skills.call(name, user=user, **options)
    return "".join(seen.path.split("/")[1] for seen in server.seen)


def test_a_share_is_sticky_grows_and_rolls_back_with_no_restart(both, server):
    skills = both()

    def in_canary():
        return {
            user for user in USERS if "colour" in offered(skills, user=user)["list_notes"]["input_schema"]["properties"]
        }

    assert in_canary() == set()
    skills.canary(0.05)
    few = in_canary()
    skills.canary(0.5)
    many = in_canary()
    assert 0 < len(few) < 25 and few < many and 70 < len(many) < 130
    assert {user for user in USERS[:12] if side(skills, server, user) == "new"} == many & {*USERS[:12]}
    assert side(skills, server, None) == "old"
    skills.canary(0)
    assert in_canary() == set() and side(skills, server, min(few)) == "old"


def test_one_skill_can_be_the_canary_with_its_own_wording_everywhere(both, server):
    skills = both()
    skills.canary(1, skills=["list_notes", "list_pins"])
    assert [side(skills, server, "u", name) for name in ("list_notes", "list_tags", "list_pins")] == [
        "new",
        "old",
        "new",
    ]
    assert {one.name for one in skills.route("list notes", user="u").candidates if "doubt" in one.description} == {
        "list_notes",
        "list_pins",
    }
    assert "list_pins" not in offered(skills) and skills.call("list_pins").error_code == "UNKNOWN_SKILL"

    async def before_and_after(client):
        first = await client.call_tool("list_pins", {})
        skills.canary(0)
        return first.is_error, [tool.name for tool in (await client.list_tools()).tools]

    assert talk(mcp_server(skills, user="u"), before_and_after) == (False, ["add_note", "list_notes", "list_tags"])


@pytest.mark.parametrize("name", ["add_note", "list_notes"])
@pytest.mark.parametrize(("first", "then"), [(1, 0), (0, 1)])
def test_a_request_id_never_runs_on_both(both, server, name, first, then):
    skills = both()
    server.answer(Reply(429))  # which frees a write's id for another try
    skills.canary(first)
    met = side(skills, server, "u", name, request_id="r")
    skills.canary(then)
    assert met == side(both(), server, "u", name, request_id="r") != side(skills, server, "u", name, request_id="s")


def test_the_guard_rolls_back_and_the_canarys_failures_open_no_breaker_of_the_stable_one(
    both, server, versions, tmp_path
):
    server.answer(lambda seen: Reply(503 if "/new/" in seen.path else 200))
    skills = both(trace=(trace := tmp_path / "t.jsonl"))
    skills.canary(0.3)
    codes = [skills.call("list_notes", user=user).error_code for user in USERS[:120]]
    assert 5 <= sum(map(bool, codes)) < 15 and not any(codes[-40:])
    shown = cli("canary", *versions, "--state", tmp_path / "state")
    assert shown.exit_code == 1 and "0% of users" in shown.stdout and "The guard rolled it back" in shown.stdout
    assert [json.loads(line)["share"] for line in trace.read_text().splitlines() if '"rollout"' in line] == [0.3, 0]


def test_each_change_of_share_is_traced_once_though_the_command_that_made_it_had_no_trace(both, versions, tmp_path):
    servers = [both(trace=tmp_path / "t.jsonl") for _ in range(2)]
    for change in (["--share", "30%"], ["--rollback"], ["--share", "5%", "--skill", "list_pins"]):
        assert cli("canary", *versions, "--state", tmp_path / "state", *change).exit_code == 0
    changed = datetime.now(UTC)
    for skills in servers:
        skills.call("list_notes", user="u")
    records = map(json.loads, (tmp_path / "t.jsonl").read_text().splitlines())
    events = [record for record in records if record["kind"] == "rollout"]
    assert [(event["previous"], event["share"]) for event in events] == [(0, 0.3), (0.3, 0), (0, 0.05)]
    assert all(datetime.fromisoformat(event["time"]) < changed and "reason" not in event for event in events)
    assert (events[2]["skills"], events[2]["versions"]) == (["list_pins"], {"list_pins": [None, "1.0.0"]})
    assert events[0]["stable"] != events[0]["rollout"]


def test_bad_feedback_rolls_back_too_unless_the_guard_is_off(both):
    skills = both()
    for guard in (False, True):
        skills.canary(0.5, guard=guard)
        for user in USERS[:60]:
            skills.feedback("t", good="list_pins" not in offered(skills, user=user), user=user)
        assert bool(skills.canary().rolled_back) == guard


def test_the_command_sets_the_share_for_this_canary_alone(versions, tmp_path):
    state = ("--state", tmp_path / "state")
    assert (
        json.loads(cli("canary", *versions, *state, "--share", "5%", "--skill", "add_note", "--json").stdout)["share"]
        == 0.05
    )
    assert "5% of users, for add_note" in cli("canary", *versions, *state).stdout
    later = shutil.copytree(versions[1], tmp_path / "demo")
    write(later / "custom/more.py", "# changed")
    assert "0% of users." in cli("canary", versions[0], later, *state).stdout
    missed = cli("canary", versions[0], later, *state, "--rollback")
    assert (missed.exit_code, "Nothing was rolled back" in missed.stderr) == (1, True)
    assert [cli("canary", *versions, *state, "--rollback").exit_code for _ in range(2)] == [0, 0]
    for wrong in (
        ["--share", "1"],
        ["--share", ""],
        ["--share", "5"],
        ["--share", "some"],
        ["--share", "nan"],
        ["--skill", "add_nose"],
        ["--rollback", "--share", "1"],
    ):
        assert cli("canary", *versions, *state, *wrong).exit_code == 2


def test_a_setting_is_taken_as_it_is_meant_or_refused(both):
    skills = both()
    assert skills.canary(skills="demo.add_note").skills == ["add_note"]
    for wrong in ({"share": True}, {"guard": "no"}, {"skills": [1]}):
        with pytest.raises(ValueError, match=r"share|guard|skill"):
            skills.canary(**wrong)


def test_a_canary_must_be_a_version_of_a_loaded_package(shop, versions):
    with pytest.raises(LoadError, match="under the name of shop"):
        load(shop, canary=versions[1])
    with pytest.raises(ValueError, match="canary"):
        load(shop).canary(0.1)


def test_two_processes_roll_back_a_bad_canary(tmp_path):
    ((rolled_back, calls),) = simulate(str(tmp_path / "state"), range(1), 0.2, (0.02, 0.3), 400)
    assert rolled_back and calls <= 200
