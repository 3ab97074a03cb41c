"""`rules` in overrides.yaml, and what `list` and `show` say of a package."""

import json

import pytest

from skillgen_runtime import load
from support import attempt, cli, copied, document, failing_tests, listing, operation, parameter, tuned, write

ID, DEBUG = parameter("id", "path"), parameter("X-Debug", "header")
PATHS = {
    "/notes": {"get": operation("listNotes", parameter("q"), DEBUG, tags=["Notes"])},
    "/notes/{id}": {
        "get": operation("getNote", ID, DEBUG, tags=["Notes"]),
        "delete": operation("deleteNote", ID, tags=["Notes"]),
    },
    "/admin/users": {"get": operation("listUsers", tags=["admin"])},
    "/admin/cache": {"delete": operation("deleteCache", tags=["admin"])},
}
OVERRIDES = """\
timeout: 9
arguments: {x-debug: {hide: true}}
rules:
  - match: {}
    set: {exclude: true}
  - match: {tag: notes}
    set:
      exclude: false
      owner: notes-team
      timeout: 5
      mask: [one]
      waive: [no-eval-case, no-use-when]
      arguments: {q: {name: words, description: From the rule.}}
  - match: {path: "/admin/c*", method: delete}
    set: {exclude: false, effect: write}
  - match: {effect: destructive}
    set: {rate_limit: 5/minute}
skills:
  list_notes:
    timeout: 2
    mask: [two]
    description: Finds the team's notes.
    arguments: {q: {description: From the entry.}}
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    saved = b"\xef\xbb\xbf" + OVERRIDES.replace("\n", "\r\n").encode()
    return tuned(document(PATHS), saved, tmp_path_factory.mktemp("rules"))


def test_rules_apply_in_order_and_merge_key_by_key(package):
    with load(package) as skills:
        notes, delete, cache = (skills[name] for name in ("list_notes", "delete_note", "delete_cache"))
    assert set(listing(package)) == {"list_notes", "get_note", "delete_note", "delete_cache"}
    assert [one.policy.timeout for one in (notes, delete, cache)] == [2, 5, 9]
    assert (notes.owner, list(notes.policy.mask)) == ("notes-team", ["one", "two"])
    assert notes.description == "Finds the team's notes."
    assert notes.input_schema["properties"] == {"words": {"type": "string", "description": "From the entry."}}
    assert (delete.security.rate_limit, cache.security.rate_limit, cache.effect) == ("5/minute", None, "write")
    assert failing_tests(package) == {}


def test_rules_reach_new_skills_and_a_lowered_effect_is_shown(package, tmp_path):
    package = copied(package, tmp_path)
    more = {
        "/admin/customers": {"delete": operation("deleteCustomers")},
        "/admin/logs": {"get": operation("listLogs")},
        "/drafts": {"get": operation("listDrafts", DEBUG, tags=["Notes"])},
    }
    write(tmp_path / "openapi.json", document(PATHS | more))
    result = cli("update", package, "--json")
    assert "warning" not in result.stderr
    changes = {one["skill"]: (one["severity"], one["kind"]) for one in json.loads(result.stdout)["changes"]}
    assert changes["delete_customers"] == ("review", "effect-lowered") and "list_logs" not in changes
    assert listing(package)["list_drafts"]["arguments"] == {}
    assert cli("update", package, "--check").exit_code == 0
    assert "delete_customers: write, from destructive" in attempt(tmp_path / "openapi.json", tmp_path).stdout


def test_show_says_where_each_value_came_from(package):
    origins = json.loads(cli("show", package, "list_notes", "--json").stdout)["origins"]
    sources = {one["key"]: one["source"].removeprefix("overrides.yaml#") for one in origins}
    assert sources["timeout"] == sources["arguments.q.description"] == "/skills/list_notes"
    assert sources["owner"] == sources["arguments.q.name"] == "/rules/1/set"
    assert sources["arguments.x-debug.hide"] == "overrides.yaml"
    shown = cli("show", package, "delete_cache").stdout
    assert 'effect: "write"  (overrides.yaml#/rules/2/set)' in shown and "x-debug" not in shown


def test_a_rule_waives_lint_for_its_skills(package):
    result = cli("lint", package)
    found = [line for line in (result.stdout + result.stderr).splitlines() if "no-use-when" in line]
    assert found and not [line for line in found if "_note" in line]


def test_list_filters(package):
    def names(*options):
        return {skill["name"] for skill in json.loads(cli("list", package, "--json", *options).stdout)}

    assert names("--namespace", "admin") == {"delete_cache"}
    assert names("--effect", "write", "--effect", "destructive") == {"delete_cache", "delete_note"}
    assert names("--effect", "read", "--text", "TEAM'S finds") == {"list_notes"}
    assert names("--text", "absent") == set()
    assert "No skill matches" in cli("list", package, "--text", "absent").stderr
    misspelt = cli("list", package, "--namespace", "admn")
    assert misspelt.exit_code == 2 and "Did you mean admin?" in misspelt.stderr


def test_what_changes_nothing_is_reported(tmp_path):
    overrides = """\
effect: read
rules:
  - {match: {tag: admn}, set: {timeout: 1}}
  - {match: {name: get_note}, set: {timeout: 2, never_resend: true}}
  - {match: {name: "get_*"}, set: {timeout: 3, arguments: {idd: {hide: true}}}}
  - {match: {name: "list_*"}, set: {fallback: list_users, paging: {page: q}}}
"""
    write(tmp_path / "out/demo/overrides.yaml", overrides)
    result = attempt(document(PATHS), tmp_path, "--force", "--verbose")
    warnings = {line.split()[1].partition("#")[2]: line for line in result.stderr.splitlines() if "unused-" in line}
    places = ["/effect", "/rules/0", "/rules/1/set/timeout", "/rules/1/set/never_resend", "/rules/2/set/arguments/idd"]
    assert warnings.keys() == {f"{place}:" for place in places}
    assert "Did you mean admin?" in warnings["/rules/0:"]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("{match: {tags: a}, set: {}}", "rules/0/match/tags: There is no such key. Did you mean tag?"),
        ("{match: {}, set: {timout: 1}}", "rules/0/set/timout: There is no such key. Did you mean timeout?"),
        ("{match: {}, set: {arguments: {q: {hidde: true}}}}", "Did you mean hide?"),
        ("{match: {effect: reads}, set: {}}", "rules/0/match/effect"),
        ("{match: {name: }, set: {}}", "rules/0/match/name"),
        ("{set: {exclude: true}}", "rules/0/match"),
        ("{match: {tag: admin}, set: {name: same}}", "rules/0/set/name: same is already"),
        ("{match: {}, set: {arguments: {qq: {pin: {value: a}}}}}", "There is no argument qq to pin"),
        ("{match: {}, set: {arguments: {id: {hide: true}}}}", "requires id, so it cannot be hidden"),
    ],
)
def test_a_bad_rule_stops_generation(tmp_path, rule, words):
    write(tmp_path / "out/demo/overrides.yaml", f"rules: [{rule}]")
    result = attempt(document(PATHS), tmp_path, "--force")
    assert result.exit_code == 2 and words in result.stderr


@pytest.mark.parametrize(
    "overrides", ["rules: [{match: {method: post}, set: {effect: write}}]", "skills: {close_note: {effect: write}}"]
)
def test_an_effect_that_the_document_raises_past_an_override_is_reported_once(tmp_path, overrides):
    def source(text):
        return document({"/notes/{id}/close": {"post": operation("closeNote", ID, description=text)}})

    def lowered_after(text):
        write(tmp_path / "openapi.json", source(text))
        changes = json.loads(cli("update", package, "--json").stdout)["changes"]
        return [one["message"] for one in changes if one["kind"] == "effect-lowered"]

    package = tuned(source("Closes a note."), overrides, tmp_path)
    held = "The document now makes it destructive, but overrides.yaml holds it at write."
    assert lowered_after("Closes a note. This cannot be undone.") == [held]
    assert lowered_after("Closes the note. This cannot be undone.") == []
