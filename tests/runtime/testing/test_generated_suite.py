"""A package's own tests, run by pytest as a user would: offline, anywhere, and live on request."""

import re

import pytest

from loopback import Reply
from shop_server import API_KEY, running_shop
from skillgen_runtime.testing import Suite
from support import STRING, document, generate, listing, obj, operation, parameter, run_pytest


def test_the_suite_passes_after_a_move_from_any_folder_and_uses_no_network(shop_copy, server, tmp_path):
    moved = tmp_path / "a place" / "another-name"
    moved.parent.mkdir()
    shop_copy.rename(moved)
    settings = {"SHOP_BASE_URL": server.url, "http_proxy": server.url, "no_proxy": ""}
    result = run_pytest("-v", moved, cwd=tmp_path / "out", **settings)
    assert result.returncode == 0, result.stdout
    assert set(re.findall(r"\[(\w+)\] PASSED", result.stdout)) == set(listing(moved))
    assert "SKIPPED" not in result.stdout and "test_live" not in result.stdout
    assert server.seen == []


def test_live_mode_passes_on_the_example_shop(shop, tmp_path):
    with running_shop() as url:
        result = run_pytest("-v", shop, "-k", "test_live[", cwd=tmp_path, SHOP_LIVE_URL=url, SHOP_API_KEY=API_KEY)
    assert result.returncode == 0, result.stdout
    reads = {name for name, skill in listing(shop).items() if skill["effect"] == "read"}
    assert set(re.findall(r"test_live\[(\w+)\] PASSED", result.stdout)) == reads


def test_live_mode_says_where_a_server_departs_and_only_reads(shop, server, tmp_path):
    statuses = {"coupons": 418, "skillgen-live-test": 404}
    server.answer(lambda seen: Reply(statuses.get(seen.path.split("/")[1], 200), {"total_cents": "lots"}))
    result = run_pytest(shop, "-k", "test_live[", cwd=tmp_path, SHOP_LIVE_URL=server.url, SHOP_API_KEY="live-secret")
    assert result.returncode == 1
    assert "data.total_cents must be of type integer" in result.stdout
    assert "does not declare this status" in result.stdout
    assert {seen.method for seen in server.seen} == {"GET"}
    assert "live-secret" not in result.stdout + result.stderr


def test_live_mode_fails_once_on_a_wrong_base_path(shop, server, tmp_path):
    server.answer(Reply(404))
    result = run_pytest(shop, "-k", "test_live[", "-rN", cwd=tmp_path, SHOP_LIVE_URL=f"{server.url}/wrong")
    assert result.returncode == 1 and "1 failed" in result.stdout and "passed" not in result.stdout
    assert result.stdout.count("Nothing was checked") == 1 and "SHOP_LIVE_URL" in result.stdout


def test_live_mode_skips_only_an_example_that_finds_nothing(server, tmp_path):
    paths = {f"/{name}": {"get": operation(f"list_{name}")} for name in ("pins", "tags")}
    paths["/pins/{id}"] = {"get": operation("get_pin", parameter("id", "path"))}
    suite = Suite(generate(document(paths), tmp_path))
    server.answer(lambda seen: Reply(200 if seen.path == "/pins" else 404))
    with pytest.raises(pytest.skip.Exception):
        suite.check_live("get_pin", server.url)
    with pytest.raises(pytest.fail.Exception, match="does not declare this status"):
        suite.check_live("list_tags", server.url)


def test_live_mode_fails_when_nothing_is_read_by_get(server, tmp_path):
    search = operation("search_pins", reply=obj(name=STRING))
    paths = {"/pins": {"post": operation("add_pin")}, "/pins/search": {"post": search}}
    package = generate(document(paths), tmp_path)
    assert listing(package)["search_pins"]["effect"] == "read"
    suite = Suite(package)
    (case,) = suite.read_skills()
    with pytest.raises(pytest.fail.Exception, match="Nothing was checked"):
        suite.check_live(case, server.url)
    assert server.seen == []


@pytest.fixture(scope="module")
def lenient(tmp_path_factory):
    """A package whose replies require nothing."""
    paths = {
        "/user": {"get": operation("get_user", reply=obj(name=STRING))},
        "/health": {"get": operation("get_health", reply=obj(error=STRING, status=STRING))},
        "/motto": {"get": operation("get_motto")},
    }
    return generate(document(paths), tmp_path_factory.mktemp("lenient"))


@pytest.mark.parametrize("name", ["get_user", "get_health", "get_motto"])
def test_live_mode_fails_on_a_server_that_answers_every_path_with_200(lenient, server, name):
    server.answer(lambda seen: Reply(200, {"error": f"no such route: {seen.path}"}))
    with pytest.raises(pytest.fail.Exception, match="LIVE_URL has the API's base path"):
        Suite(lenient).check_live(name, f"{server.url}/wrong")


@pytest.mark.parametrize("name", ["get_user", "get_health", "get_motto"])
def test_live_mode_passes_on_such_a_server_at_the_right_path(lenient, server, name):
    replies = {"/user": {"name": "Ada"}, "/health": {"status": "up"}, "/motto": {"text": "Onward"}}
    server.answer(lambda seen: Reply(200, replies.get(seen.path, {"error": "no such route"})))
    Suite(lenient).check_live(name, server.url)
    assert sorted(seen.path for seen in server.seen) == sorted(replies)
