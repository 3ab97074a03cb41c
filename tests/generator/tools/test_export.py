"""`skillgen export`, and the tools and answers for the providers' own SDKs."""

import asyncio
import json
import os
import re
import shlex
import sys
from pathlib import Path

import anthropic
import jsonschema_rs
import openai
import pytest
from google import genai
from skills_ref import validate

from exports import TARGETS, as_a_strict_model_writes, carries_its_example, faults, schema_of
from loopback import Reply
from skillgen_runtime import load
from support import INTEGER, STRING, cli, document, generate, obj, operation, ref, run, snapshot, write

ORDER = {"order_id": "ORD-1001"}
NULLABLE = {"type": ["string", "null"]}
CARD = obj(
    "title",
    title=STRING | {"minLength": 2, "pattern": "^(?!x)"},
    rank=INTEGER | {"enum": [1, 2]},
    motto=NULLABLE,
    labels={"type": "object", "additionalProperties": STRING},
    anything={},
    tree=ref("Node"),
    pay={"oneOf": [obj("iban", iban=STRING, bic=STRING), obj("card", card=INTEGER, cvv=INTEGER)]},
    pair={"type": "array", "prefixItems": [STRING, INTEGER]},
    heap={"type": "array"},
    zone=STRING | {"enum": [f"zone-{number}" for number in range(1500)]},
) | {"dependentRequired": {"rank": ["motto"]}}
GIVEN = {
    "title": "ab",
    "labels": {"a": "b"},
    "anything": {"deep": [None]},
    "tree": {"name": "a", "children": [{"name": "b", "children": [{"name": "c"}]}]},
    "pay": {"iban": "X1"},
    "pair": ["a", 1],
    "heap": [1, {"a": 1}],
}


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Each of twenty levels holds the next six times."""
    wide = {f"Level{n}": obj(**{key: ref(f"Level{n + 1}") for key in "abcdef"}, size=INTEGER) for n in range(20)}
    schemas = wide | {"Level20": STRING, "Node": obj("name", name=STRING, children={"items": ref("Node")})}
    paths = {
        "/cards": {"post": operation("addCard", body=CARD)},
        "/towers": {"post": operation("addTower", body=obj(base=ref("Level0")))},
        "/ping": {"get": operation("ping", summary="Check --- <b>it</b> | `now`: $(touch planted)")},
    }
    return generate(document(paths, components={"schemas": schemas}), tmp_path_factory.mktemp("awkward"))


def exported(package, target, *options):
    result = cli("export", package, "--format", target, *options)
    assert result.exit_code == 0, result.stderr
    return {tool.get("function", tool)["name"]: tool for tool in json.loads(result.stdout)}


@pytest.mark.parametrize(("target", "strict"), TARGETS)
@pytest.mark.parametrize("fixture", ["shop", "library", "awkward"])
def test_every_tool_fits_its_provider_and_keeps_every_argument(request, fixture, target, strict):
    skills = load(package := request.getfixturevalue(fixture))
    tools = exported(package, target, *["--strict"] * strict)
    assert list(tools) == list(skills) and list(tools.values()) == skills.tools(target, strict=strict)
    for name, tool in tools.items():
        assert list(faults(tool, target, strict)) == [] and len(json.dumps(tool)) < 40_000
        assert schema_of(tool)["properties"].keys() - {"continuation"} == skills[name].input_schema["properties"].keys()
        assert tool.get("function", tool)["description"].startswith(skills[name].description)
        assert carries_its_example(skills[name], tool, strict)


def test_a_rule_that_cannot_be_expressed_is_told_and_still_enforced(awkward, shop, server):
    tool = exported(awkward, "openai-responses", "--strict")["add_card"]
    fields = tool["parameters"]["properties"]
    assert "With rank, also give motto." in tool["description"] and "zone-0" in fields["zone"]["description"]
    assert "At least 2 characters." in fields["title"]["description"] and "^(?!x)" in fields["title"]["description"]
    assert "at least one of: customer_id; email" in exported(shop, "anthropic")["issue_coupon"]["description"]
    skills = load(awkward, base_url=server.url)
    for wrong in ({"title": "a"}, {"title": "ab", "rank": 1}, {"title": "ab", "zone": "nowhere"}):
        assert (
            skills.call("add_card", as_a_strict_model_writes(wrong, tool["parameters"])).meta.error_kind == "argument"
        )
    assert server.seen == []


def test_arguments_made_under_strict_mode_arrive_as_they_were_meant(awkward, server):
    written = as_a_strict_model_writes(GIVEN, schema_of(exported(awkward, "openai", "--strict")["add_card"]))
    assert (written["motto"], written["pay"]["bic"], written["labels"]) == (None, None, '{"a":"b"}')
    for flag in ([], ["--strict"]):
        server.answer(Reply())
        assert (
            cli("call", awkward, "add_card", "--args", json.dumps(written), "--base-url", server.url, *flag).exit_code
            == 0
        )
        assert json.loads(server.only.body) == GIVEN


EITHER = obj(a=NULLABLE, b=STRING) | {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}
TEXT_OR_LIST = {"anyOf": [STRING, {"type": "array", "items": STRING}, {"type": "object"}]}
MEANT = {
    "either": (EITHER, {"b": "y"}),
    "inner": (obj(v=EITHER), {"v": {"b": "y"}}),
    "text": (obj(v=TEXT_OR_LIST, w=TEXT_OR_LIST), {"v": '["a"]', "w": {"a": 1}}),
    "file": (obj(v={"type": ["string", "object"], "properties": {"text": STRING}}), {"v": '{"text": "a"}'}),
    "case": (obj(v=obj(k=STRING) | {"if": obj(k={"const": "a"}), "then": obj("x", x=INTEGER)}), {"v": {"x": 1}}),
    "map": (obj(v={"type": "object", "required": ["a"], "additionalProperties": INTEGER}), {"v": {"a": 1, "b": 2}}),
    "shade": (obj("v", v={"anyOf": [ref("Shade"), {"type": "null"}]}), {"v": None}),
    "pick": (
        obj("v", v={"enum": ["a", 1, None]}, w=NULLABLE | {"enum": ["a", None]}, x=NULLABLE, y={"enum": ['6"', "a\n"]}),
        {"v": 1, "w": "a", "y": '6"'},
    ),
    "term": (obj(v=ref("Term")), {"v": {"of": ["x", {"of": ["y"]}]}}),
}
WRITTEN = {"term": {"v": {"of": ["x", '{"of": ["y"]}']}}}


@pytest.fixture(scope="module")
def meant(tmp_path_factory):
    paths = {f"/{name}": {"post": operation(f"add_{name}", body=body)} for name, (body, _) in MEANT.items()}
    schemas = {"Shade": STRING | {"enum": ["red", "blue"]}}
    schemas |= {"Term": {"oneOf": [STRING, obj("of", of={"type": "array", "items": ref("Term")})]}}
    return generate(document(paths, components={"schemas": schemas}), tmp_path_factory.mktemp("meant"))


@pytest.mark.parametrize("target", ["openai", "anthropic"])
@pytest.mark.parametrize("name", MEANT)
def test_a_strict_model_can_write_it_and_it_arrives_unchanged(meant, server, name, target):
    tool, given = exported(meant, target, "--strict")[f"add_{name}"], MEANT[name][1]
    written = WRITTEN.get(name) or as_a_strict_model_writes(given, schema_of(tool))
    assert jsonschema_rs.is_valid(schema_of(tool), written) and list(faults(tool, target, True)) == []
    result = load(meant, base_url=server.url).call(f"add_{name}", written, strict=True)
    assert result.status == "success" and json.loads(server.only.body) == given


def test_a_strict_tool_offers_no_enum_that_is_refused_and_no_null_that_is_dropped(meant):
    fields = exported(meant, "anthropic", "--strict")["add_pick"]["input_schema"]["properties"]
    assert sorted(one["type"] for one in fields["v"]["anyOf"]) == ["integer", "null", "string"]
    assert (fields["w"]["type"], fields["w"]["enum"], fields["x"]["type"]) == ("string", ["a"], "string")
    shade = exported(meant, "anthropic", "--strict")["add_shade"]["input_schema"]["properties"]["v"]
    assert [one["type"] for one in shade["anyOf"]] == ["string", "null"]
    quoted = exported(meant, "openai-responses", "--strict")["add_pick"]["parameters"]["properties"]["y"]
    assert "enum" not in quoted and "One of" in quoted["description"]


def test_outside_strict_mode_a_null_or_a_text_that_the_api_takes_is_sent(awkward, server):
    skills, given = load(awkward, base_url=server.url), {"title": "[1]", "motto": None, "rank": None, "anything": "{}"}
    assert skills.call("add_card", given).error_code == "INVALID_ARGUMENTS"
    skills.answer({"type": "tool_use", "id": "t", "name": "add_card", "input": given})
    assert json.loads(server.only.body) == {"title": "[1]", "motto": None, "anything": "{}"}


def test_past_a_limit_the_export_is_whole_and_says_what_to_do(tmp_path, shop):
    package = generate(document({f"/r{n}": {"get": operation(f"getThing{n}")} for n in range(129)}), tmp_path)
    result = cli("export", package, "--format", "openai", "--out", tmp_path / "new/tools.json")
    assert len(json.loads((tmp_path / "new/tools.json").read_text())) == 129 and result.exit_code == 0
    assert "128" in result.stderr and "--namespace" in result.stderr
    assert "20 tools" in cli("export", shop, "--format", "anthropic", "--strict").stderr
    assert list(exported(shop, "gemini", "--namespace", "refund", "--read-only")) == ["get_refund", "list_refunds"]
    assert cli("export", shop, "--format", "openai", "--namespace", "nothing").exit_code == 2


@pytest.mark.parametrize("fixture", ["shop", "library", "awkward"])
def test_agent_skills_validate_and_their_links_lead_somewhere(request, fixture, tmp_path):
    package = request.getfixturevalue(fixture)
    assert cli("export", package, "--format", "agent-skills", "--out", tmp_path).exit_code == 0
    links = []
    for folder in tmp_path.iterdir():
        assert validate(folder) == []
        links += [folder / link for link in re.findall(r"\]\((.*?)\)", (folder / "SKILL.md").read_text())]
    assert all(link.exists() for link in links) and sorted(link.stem for link in links) == sorted(load(package))


def test_an_agent_with_a_shell_can_run_a_references_example(shop, tmp_path, server):
    cli("export", shop, "--format", "agent-skills", "--out", tmp_path)
    [line] = re.findall(r"```sh\n(.*)\n", (tmp_path / "shop-order/references/query_order.md").read_text())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = run("sh", "-c", line, PATH=path, SHOP_BASE_URL=server.url)
    assert json.loads(done.stdout)["status"] == "success" and server.only.path.startswith("/orders/ORD-")


def test_another_export_removes_what_has_gone_and_touches_nothing_else(shop, tmp_path):
    export = ("export", shop, "--format", "agent-skills", "--out", tmp_path)
    cli(*export)
    mine = write(tmp_path / "shop-order/references/mine.md", "Mine")
    assert cli(*export, "--read-only").exit_code == 0
    assert mine.exists() and not mine.with_name("cancel_order.md").exists()
    write(tmp_path / "shop-refund/SKILL.md", "Mine too")
    before, result = snapshot(tmp_path), cli(*export)
    assert (result.exit_code, snapshot(tmp_path)) == (2, before)


def openai_chat(skills, model, answer):
    call = {"id": "c1", "type": "function", "function": {"name": "cancel_order", "arguments": json.dumps(ORDER)}}
    model.answer(Reply(200, {"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]}))
    create = openai.OpenAI(base_url=model.url, api_key="none").chat.completions.create
    message = create(model="m", messages=[], tools=skills.tools("openai", "cancel my order")).choices[0].message
    create(model="m", messages=[answer(message.tool_calls[0])])


def openai_responses(skills, model, answer):
    call = {"type": "function_call", "id": "f", "call_id": "c1", "name": "cancel_order", "arguments": json.dumps(ORDER)}
    model.answer(Reply(200, {"output": [call]}))
    create = openai.OpenAI(base_url=model.url, api_key="none").responses.create
    reply = create(model="m", input="", tools=skills.tools("openai-responses", "cancel my order", strict=True))
    create(model="m", input=[answer(reply.output[0])])


def anthropic_messages(skills, model, answer):
    model.answer(Reply(200, {"content": [{"type": "tool_use", "id": "c1", "name": "cancel_order", "input": ORDER}]}))
    create = anthropic.Anthropic(base_url=model.url, api_key="none").messages.create
    reply = create(model="m", max_tokens=9, messages=[], tools=skills.tools("anthropic", "cancel my order"))
    create(model="m", max_tokens=9, messages=[{"role": "user", "content": [answer(reply.content[0])]}])


def gemini(skills, model, answer):
    part = {"functionCall": {"id": "c1", "name": "cancel_order", "args": ORDER}}
    model.answer(Reply(200, {"candidates": [{"content": {"role": "model", "parts": [part]}}]}))
    with genai.Client(api_key="none", http_options={"base_url": model.url}) as client:
        config = {"tools": [{"function_declarations": skills.tools("gemini", "cancel my order")}]}
        reply = client.models.generate_content(model="m", contents="hi", config=config)
        client.models.generate_content(
            model="m", contents=[{"role": "user", "parts": [answer(reply.function_calls[0])]}]
        )


def gemini_interactions(skills, model, answer):
    step = {"type": "function_call", "id": "c1", "name": "cancel_order", "arguments": ORDER}
    model.answer(Reply(200, {"id": "i", "status": "requires_action", "steps": [step]}))
    with genai.Client(vertexai=False, api_key="none", http_options={"base_url": model.url}) as client:
        tools = skills.tools("gemini-interactions", "cancel my order")
        reply = client.interactions.create(model="m", input="hi", tools=tools)
        client.interactions.create(model="m", previous_interaction_id=reply.id, input=[answer(reply.steps[0])])
    offered, answered = (json.loads(seen.body) for seen in model.seen)
    [result] = answered["input"]
    assert offered["tools"] == tools and "order_id" in tools[0]["parameters"]["properties"]
    assert (result["type"], result["call_id"]) == ("function_result", "c1")
    assert result["is_error"] == (json.loads(result["result"])["status"] != "success")


@pytest.mark.parametrize("target", ["gemini", "gemini-interactions"])
def test_gemini_is_told_a_lists_limit_in_words(tmp_path, target):
    body = obj(tags={"type": "array", "items": STRING, "maxItems": 1000})
    package = generate(document({"/posts": {"post": operation("addPost", body=body)}}), tmp_path)
    exported = cli("export", package, "--format", target).stdout
    assert "maxItems" not in exported and "1000" in exported


@pytest.mark.parametrize("agrees", [True, False])
@pytest.mark.parametrize("turn", [openai_chat, openai_responses, anthropic_messages, gemini, gemini_interactions])
def test_a_plain_sdk_gets_the_tools_for_a_request_and_an_answer(shop, server, other_server, turn, agrees):
    def confirm(*call):
        asked.append(call)
        return agrees

    asked, skills = [], load(shop, base_url=server.url)
    turn(skills, other_server, lambda call: skills.answer(call, confirm=confirm))
    offered, answered = (seen.body.decode() for seen in other_server.seen)
    assert "cancel_order" in offered and offered.count('"name"') < 15 and '"c1"' in answered
    assert ("CONFIRMATION_REQUIRED" in answered, len(server.seen)) == (not agrees, int(agrees))
    assert asked == [("cancel_order", ORDER)]


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("query_ordr", "{}", "Did you mean query_order"),
        ("query_order", '{"order_id": ', "not valid JSON"),
        ("query_order", "[" * 100_000, "not valid JSON"),
        ("query_order", " " * 1_000_001, "over the limit"),
        ("cancel_order", json.dumps(ORDER), "CONFIRMATION_REQUIRED"),
    ],
    ids=["unknown", "cut off", "deep", "large", "nobody to ask"],
)
def test_a_bad_tool_call_gets_an_answer(shop, server, name, arguments, words):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}
    assert words in asyncio.run(load(shop, base_url=server.url).aanswer(call))["content"] and not server.seen


def test_confirm_gets_a_mapping_when_gemini_gives_no_arguments(tmp_path, server):
    asked, package = [], generate(document({"/jobs": {"delete": operation("clearJobs")}}), tmp_path)
    load(package, base_url=server.url).answer({"name": "clear_jobs"}, confirm=lambda *call: asked.append(call))
    assert asked == [("clear_jobs", {})] and not server.seen


def test_a_long_folder_searches_only_the_skills_that_it_has_references_for(tmp_path):
    paths = {f"/r{n}": {"get": operation(f"getThing{n}", tags=["things"])} for n in range(61)}
    paths["/parcels"] = {"get": operation("listParcels", tags=["parcels"])}
    cli("export", generate(document(paths), tmp_path), "--format", "agent-skills", "--out", tmp_path / "skills")
    [page] = (path.parents[1] / "SKILL.md" for path in tmp_path.glob("skills/*/references/all-skills.md"))
    [line] = re.findall(r"skillgen (route .*)'what the user wants'", page.read_text())
    found = cli(*shlex.split(line), "list parcels", "--json")
    assert found.exit_code < 2 and "list_parcels" not in found.stdout
