"""The commands agree with one another."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import cli, document, generate, operation, snapshot, write


def test_one_fault_reads_one_way(shop, server, tmp_path):
    drafting = ["--llm", "m", "--llm-url", server.url, "--dry-run"]
    for folder in (tmp_path / "missing", shop.parent):
        asked = (["list"], ["update"], ["update", "--json"], ["lint"], ["eval"], ["serve"], ["draft", *drafting])
        (said,) = {cli(verb, folder, *rest).stderr for verb, *rest in asked}
        assert said.startswith(f"error: {folder} is not a skill package")
    trace = tmp_path / "calls.jsonl"
    cli("route", shop, "cancel my order", "--trace", trace)
    (said,) = {
        cli(*command).stderr
        for command in (
            ["show", shop, "cancel_ordr"],
            ["call", shop, "cancel_ordr", "--base-url", server.url],
            ["draft", shop, *drafting, "--skill", "cancel_ordr"],
            ["replay", trace, shop, "--save", "1=cancel_ordr"],
        )
    }
    assert said.startswith("error: There is no skill 'cancel_ordr'. Did you mean cancel_order")


def test_draft_takes_the_names_that_show_takes(extended_shop, server):
    def draft(name):
        return cli("draft", extended_shop, "--llm", "m", "--llm-url", server.url, "--dry-run", "--skill", name)

    assert draft("shop.cancel_order").stdout.startswith("1 skill to draft")
    assert "There is no skill 'other.cancel_order'" in draft("other.cancel_order").stderr
    assert "only generated skills are drafted" in draft("order_if_in_stock").stderr


def test_a_server_collects_its_garbage_as_often_as_any_program(tmp_path):
    package = generate(document({"/notes": {"get": operation("listNotes")}}), tmp_path)
    (package / "custom").mkdir(exist_ok=True)
    write(package / "custom/probe.py", "import gc\nprint(gc.get_threshold())\n")
    command = [Path(sys.executable).with_name("skillgen"), "serve", package]
    usual = subprocess.check_output([sys.executable, package / "custom/probe.py"], text=True)
    assert usual in subprocess.run(command, input="", capture_output=True, text=True, check=True).stderr


def test_resolve_names_both_answers(shop):
    result = cli("resolve", shop, "1")
    assert result.exit_code == 2 and "--happened or --not-happened" in result.stderr


def test_update_names_a_missing_manifest(shop_copy):
    (shop_copy / "manifest.json").unlink()
    assert "The manifest is missing" in cli("update", shop_copy).stderr


def test_update_gives_its_changes_as_diff_does(tmp_path):
    def update(*options):
        result = cli("update", package, "--json", *options)
        return result.exit_code, json.loads(result.stdout)

    kept = {"/notes": {"get": operation("listNotes")}}
    old = write(tmp_path / "old.json", source := document(kept | {"/pins": {"get": operation("listPins")}}))
    package = generate(source, tmp_path)
    new, before = write(tmp_path / "openapi.json", document(kept)), snapshot(package)
    (change,) = json.loads(cli("diff", old, new, "--json").stdout)
    status, found = update("--check")
    assert (status, found["stale"], found["changes"]) == (1, True, [change | {"skill": "list_pins"}])
    assert "catalog.json" in found["files"] and snapshot(package) == before
    assert update() == (0, found)
    assert update("--check") == (0, {"stale": False, "files": [], "changes": [], "pull_request": None})


@pytest.mark.parametrize("form", ["```json\n%s\n```\n", "```\r\n%s\r\n```", "```%s```"])
def test_arguments_and_scripts_may_be_fenced(shop, server, tmp_path, form):
    cli("call", shop, "query_order", "--base-url", server.url, "--args", form % '{"order_id": "ORD-1001"}')
    assert server.only.path.endswith("/ORD-1001")
    script = write(tmp_path / "script.py", form.replace("json", "python") % "1 + 1")
    assert json.loads(cli("run", shop, script).stdout)["data"] == 2


@pytest.mark.parametrize(
    ("args", "words"), [("", "is empty"), ("```json\n```", "is empty"), ("{'a': 1}", "double quotes, like")]
)
def test_unusable_arguments_get_an_example(shop, server, args, words):
    result = cli("call", shop, "list_orders", "--base-url", server.url, "--args", args)
    assert result.exit_code == 2 and words in result.stderr and not server.seen


def test_draft_refuses_an_option_that_it_would_ignore(shop_copy, server, tmp_path):
    for option, words in ((["--llm-url", server.url], "need --llm"), (["--by", "m"], "needs --answers")):
        assert words in cli("draft", shop_copy, "--ask", tmp_path / "asked.jsonl", *option).stderr
    assert not (tmp_path / "asked.jsonl").exists()


def test_a_package_given_for_a_document_points_to_update(shop):
    for command in (["diff", shop, shop], ["from-openapi", shop]):
        assert f"skillgen update {shop} --check" in cli(*command).stderr


def test_list_takes_read_only_as_serve_does(shop):
    assert cli("list", shop, "--read-only").stdout == cli("list", shop, "--effect", "read").stdout != ""


def test_arguments_without_their_option_are_pointed_to_it(shop):
    result = cli("call", shop, "query_order", '{"order_id": "ORD-1001"}')
    assert (result.exit_code, result.stdout) == (2, "") and "with --args" in result.stderr
