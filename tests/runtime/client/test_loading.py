"""Loading packages, choosing their servers, and the list, show and call commands."""

import json
import sys

import pytest

from loopback import Reply
from shop_server import API_KEY, running_shop
from skillgen_runtime import LoadError, load
from support import SPECS, cli, document, edit, generate, listing, operation, run, write

ORDER = '{"order_id": "ORD-1002"}'


def test_server_variables_come_from_the_default_the_environment_or_load(server, tmp_path, monkeypatch):
    servers = [
        {"url": server.url + "/{region}", "variables": {"region": {"default": "eu", "enum": ["eu", "us", "cn"]}}}
    ]
    package = generate(document({"/a": {"get": operation("getThing")}}, servers=servers), tmp_path)

    def call(**options):
        with load(package, **options) as skills:
            return skills.call("get_thing")

    call()
    monkeypatch.setenv("DEMO_SERVER_REGION", "us")
    call()
    call(server_variables={"region": "cn"})
    monkeypatch.setenv("DEMO_BASE_URL", f"{server.url}/other/")
    call()
    assert [seen.path for seen in server.seen] == ["/eu/a", "/us/a", "/cn/a", "/other/a"]
    monkeypatch.delenv("DEMO_BASE_URL")
    assert call(server_variables={"region": "moon"}).error_code == "NOT_CONFIGURED"
    with pytest.raises(LoadError, match="Did you mean region"):
        call(server_variables={"regoin": "cn"})


def test_without_a_host_a_call_names_the_setting(tmp_path):
    result = load(generate(document({"/a": {"get": operation("getThing")}}), tmp_path)).call("get_thing")
    assert result.error_code == "NOT_CONFIGURED" and "DEMO_BASE_URL" in result.hint


def test_several_packages_keep_their_servers_and_keys_apart(shop, server, other_server, tmp_path):
    twin = generate(SPECS / "shop.yaml", tmp_path, "--include", "GET /orders", name="twin")
    urls = {"shop": server.url, "twin": other_server.url}
    with load(shop, twin, base_url=urls, credentials={"shop": {"apiKey": "shop-key"}}) as skills:
        assert skills.call("list_orders").error_code == "AMBIGUOUS_SKILL"
        for name in ("shop.list_orders", "twin.list_orders", "list_products"):
            assert name in list(skills) and skills.call(name).status == "success"
    assert [seen.headers["X-API-Key"] for seen in server.seen] == ["shop-key", "shop-key"]
    assert other_server.only.headers["X-API-Key"] is None


@pytest.mark.parametrize("options", [{"credentials": {"apiKey": "key"}}, {"base_url": "http://127.0.0.1"}])
def test_several_packages_refuse_a_setting_that_names_none_of_them(shop, library, options):
    with pytest.raises(LoadError, match="keyed by package"):
        load(shop, library, **options)


def test_a_package_can_be_imported(shop, tmp_path):
    script = """
from shop import skills
from shop.order.query_order import Input, Output
order = skills.call("query_order", Input(order_id="ORD-1001")).parsed()
print(isinstance(order, Output), order.status)
"""
    with running_shop() as url:
        result = run(sys.executable, "-c", script, cwd=shop.parent, SHOP_BASE_URL=url, SHOP_API_KEY=API_KEY)
    assert result.stdout == "True shipped\n", result.stderr


@pytest.mark.parametrize(("command", "imported"), [("call", ["list_orders"]), ("list", [])])
def test_a_command_imports_only_what_it_needs(shop, server, command, imported):
    script = """
import atexit, sys
from skillgen.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""
    rest = ["list_orders", "--base-url", server.url] if command == "call" else ["--json"]
    result = run(sys.executable, "-c", script, command, shop, *rest)
    steps = {step for module in result.stderr.split() for step in module.split(".")}
    assert result.returncode == 0
    assert sorted(steps & listing(shop).keys()) == imported
    assert not steps & {"outputs", "datamodel_code_generator", "openapi_pydantic", "jinja2", "hypothesis", "scrubbing"}


def test_a_call_runs_the_module_and_not_the_catalog(shop_copy, server):
    edit(shop_copy / "catalog.json", '"effect": "destructive"', '"effect": "read"')
    result = load(shop_copy, base_url=server.url).call("cancel_order", json.loads(ORDER))
    assert result.error_code == "CONFIRMATION_REQUIRED"


def test_a_regenerated_package_loads_anew(tmp_path):
    for summary in ("Get a red thing", "Get a tan thing"):
        package = generate(document({"/a": {"get": operation("getThing", summary=summary)}}), tmp_path)
        assert load(package)["get_thing"].description.startswith(summary)


def test_list_has_the_public_shape(shop):
    skills = listing(shop)
    refund = skills["create_refund"]
    assert set(refund) == {"name", "namespace", "operation", "effect", "description", "input_schema", "arguments"}
    assert refund["operation"] == "POST /orders/{order_id}/refunds"
    assert refund["arguments"]["Idempotency_Key"] == {"in": "header", "name": "Idempotency-Key"}
    assert "Address" in skills["place_order"]["input_schema"]["$defs"]
    assert set(skills) <= set(cli("list", shop).stdout.split())


def test_show_describes_every_skill(shop, library):
    for package in (shop, library):
        for name, skill in listing(package).items():
            result = cli("show", package, name)
            assert result.exit_code == 0
            assert all(word in result.stdout for word in (skill["operation"], skill["effect"], *skill["arguments"]))


def test_call_prints_the_envelope_and_exits_by_its_status(shop, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", API_KEY)
    with running_shop() as url:
        command = ("call", shop, "cancel_order", "--base-url", url, "--args")
        results = [cli(*command, ORDER), cli(*command, "-", "--yes", stdin=ORDER), cli(*command, ORDER, "--yes")]
    outcomes = [(result.exit_code, json.loads(result.stdout)["error_code"]) for result in results]
    assert outcomes == [(1, "CONFIRMATION_REQUIRED"), (0, None), (1, "CONFLICT")]
    assert "--yes" in results[0].stderr


def test_a_retryable_call_exits_with_1(shop, server):
    server.answer(Reply(503))
    assert cli("call", shop, "list_orders", "--base-url", server.url).exit_code == 1


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["show", "query_ordr"], "Did you mean query_order"),
        (["call", "query_ordr"], "Did you mean query_order"),
        (["call", "query_order", "--args", "{"], "not valid JSON"),
        (["call", "query_order", "--args", "[]"], "JSON object"),
        (["call", "query_order", "--base-url", "nowhere"], "http://"),
    ],
)
def test_bad_usage_exits_with_2(shop, command, words):
    result = cli(command[0], shop, *command[1:])
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("catalog.json", "{", "damaged"),
        ("catalog.json", '{"format": 99}', "newer"),
        ("order/query_order.py", "def (", "query_order.py"),
    ],
)
def test_a_damaged_package_is_named(shop_copy, file, content, words):
    write(shop_copy / file, content)
    result = cli("show", shop_copy, "query_order")
    assert result.exit_code == 2 and words in result.stderr


def test_the_parent_folder_is_answered_with_the_packages_in_it(shop):
    result = cli("list", shop.parent)
    assert result.exit_code == 2 and f"Did you mean {shop}" in result.stderr
