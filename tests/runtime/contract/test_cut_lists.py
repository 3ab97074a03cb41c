"""A cut list cannot replace the whole one, and a list that no write takes keeps only real rows."""

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import STRING, document, generate, obj, operation, parameter

ROWS = [{"id": number, "text": f"{number:x>100}"} for number in range(500)]
LIST = {"type": "array", "items": {"type": "object"}}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    team = parameter("team", "path")
    paths = {
        "/rules": {"get": operation("listRules"), "put": operation("replaceRules", body=obj(rules=LIST, note=STRING))},
        "/allow": {"get": operation("getAllow"), "put": operation("replaceAllow", body=LIST)},
        "/record": {"get": operation("getRecord"), "put": operation("updateRecord", body={"type": "object"})},
        "/getHosts": {"get": operation("getHosts")},
        "/setHosts": {"post": operation("setHosts", body=obj(hosts=LIST))},
        "/teams/{team}/members": {"get": operation("listMembers", team)},
        "/teams/{team}": {"patch": operation("updateTeam", team, body=obj(name=STRING, members=LIST))},
        "/tags": {"get": operation("listTags"), "post": operation("createTags", body=LIST)},
        "/pets": {"get": operation("listPets"), "put": operation("updatePet", body=obj(name=STRING, tags=LIST))},
    }
    return generate(document(paths), tmp_path_factory.mktemp("lists"))


def rows_seen_by_model(package, server, skill, key, arguments=None):
    server.answer(Reply(200, {key: ROWS} if key else ROWS))
    with load(package, base_url=server.url) as skills:
        shown = skills.call(skill, arguments or {}).for_model().data
    server.answer(Reply())
    return shown[key] if key else shown


@pytest.mark.parametrize(
    ("read", "key", "write", "arguments"),
    [
        ("list_rules", "rules", "replace_rules", lambda rows: {"rules": rows}),
        ("list_rules", None, "replace_rules", lambda rows: {"rules": rows}),
        ("get_allow", None, "replace_allow", lambda rows: {"body": rows}),
        ("get_record", "data", "update_record", lambda rows: {"body": {"data": rows}}),
        ("get_hosts", "items", "set_hosts", lambda rows: {"hosts": rows}),
        ("list_members", None, "update_team", lambda rows: {"team": "a", "members": rows}),
    ],
)
def test_a_cut_list_is_refused_even_when_edited_and_after_another_load(package, server, read, key, write, arguments):
    rows = rows_seen_by_model(package, server, read, key, {"team": "a"} if read == "list_members" else None)
    with load(package, base_url=server.url) as skills:
        result = skills.call(write, arguments([*rows[1:], {"id": -1}]), confirmed=True)
        assert (result.error_code, server.seen) == ("INVALID_ARGUMENTS", []) and "only a part" in result.hint
        assert skills.call(write, arguments(ROWS), confirmed=True).status == "success"


@pytest.mark.parametrize("key", [None, "data"])
@pytest.mark.parametrize("skill", ["list_tags", "list_pets"])
def test_a_list_that_no_write_replaces_has_only_real_rows(package, server, skill, key):
    rows = rows_seen_by_model(package, server, skill, key)
    assert 100 < len(rows) < 500 and rows == ROWS[: len(rows)]
