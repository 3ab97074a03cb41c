"""`skillgen replay`, and the cases that it saves."""

import json

import pytest

from drafts import GOOD, card, draft, model
from loopback import DROP, Reply
from scripted import read_prompt, speaking
from shop_server import API_KEY, running_shop
from skillgen_runtime import LanguageModel, load
from support import SPECS, STRING, cli, document, generate, obj, operation, parameter, snapshot, tuned, write

ORDER = {"order_id": "ORD-1001"}
ADDRESS = {"street": "9 Mill Road", "city": "Riverton", "postal_code": "82501"}
PARCEL = "where is my parcel"


@pytest.fixture(scope="module")
def trace(shop, tmp_path_factory):
    """Of a real shop, which has stopped by the time that it is replayed."""
    file = tmp_path_factory.mktemp("trace") / "calls.jsonl"
    options = {"credentials": {"apiKey": API_KEY}, "trace": file, "embedder": "lexical"}
    with running_shop() as url, load(shop, base_url=url, **options) as skills:
        for request in (
            PARCEL,
            f"{PARCEL}? call 202-555-0101",
            "are you hiring",
            "my phone is 202-555-0101, find my orders",
        ):
            skills.route(request)
        skills.tools("openai", "is PRD-101 in stock")
        for name in skills:
            for example in skills[name].examples:
                skills.call(name, example.arguments, confirmed=True, request_id=f"{name} {example.title}")
        skills.call("cancel_order", ORDER)
        skills.call("change_delivery_address", {"order_id": "ORD-1002", **ADDRESS})
    return file


def replay(trace, package, *options):
    result = cli("replay", trace, package, "--json", *options)
    return result.exit_code, json.loads(result.stdout)


def findings(outcome):
    return {(one["severity"], one["what"], one["skill"]) for one in outcome["findings"]}


def changed(package, overrides=None, old="", new=""):
    write(package / "overrides.yaml", overrides or {})
    spec = write(package.parent / "shop.yaml", (SPECS / "shop.yaml").read_text(encoding="utf-8").replace(old, new))
    assert cli("update", package, "--spec", spec).exit_code == 0
    return package


def test_the_same_package_changes_nothing(trace, shop):
    before, lines = snapshot(shop), len(trace.read_bytes().splitlines())
    status, outcome = replay(trace, shop)
    assert (status, outcome["findings"], outcome["unreplayable"]) == (0, [], {})
    assert outcome["replayed"] == outcome["unchanged"] == lines > 50 and snapshot(shop) == before


def test_a_planted_description_is_caught(trace, shop_copy):
    greedy = {"use_when": "Use when someone asks where their parcel is. Where is my parcel?", "paraphrases": [PARCEL]}
    changed(shop_copy, {"skills": {"get_refund": greedy}}, "Track a parcel", "Get a shipment")
    status, outcome = replay(trace, shop_copy)
    assert status == 1 and {
        ("regression", "routing", "track_shipment"),
        ("change", "description", "get_refund"),
    } <= findings(outcome)
    assert outcome["findings"][0]["count"] == 2  # one of them is masked
    assert "went to track_shipment now go to get_refund" in cli("replay", trace, shop_copy).stdout


def test_a_planted_wire_name_is_caught(trace, shop_copy):
    kept = {"skills": {"quote_shipping": {"arguments": {"weight": {"name": "weight_grams"}}}}}
    status, outcome = replay(trace, changed(shop_copy, kept, "- name: weight_grams", "- name: weight"))
    assert (status, outcome["findings"][0]["what"]) == (1, "request")
    assert "query weight_grams is no longer sent; query weight is now sent" in outcome["findings"][0]["message"]


def test_changed_results_and_a_lost_skill_are_regressions_and_a_rename_is_none(trace, shop_copy):
    edits = {
        "check_stock": {"checks": {"no_such_field": "present"}},
        "get_refund": {"exclude": True},
        "query_order": {"name": "look_up_order", "arguments": {"order_id": {"name": "order_number"}}},
    }
    status, outcome = replay(trace, changed(shop_copy, {"skills": edits}))
    regressions = {one[1:] for one in findings(outcome) if one[0] == "regression"}
    assert (status, regressions) == (1, {("result", "check_stock"), ("result", "get_refund")})


def test_what_cannot_be_replayed_is_counted_and_is_no_pass(server, tmp_path):
    secret = {"type": "string", "minLength": 8}
    source = document({"/a": {"get": operation("get_a", parameter("password", schema=secret))}})
    package, trace = generate(source, tmp_path), tmp_path / "t.jsonl"
    server.answer(Reply(200, ["x" * 20_000]), Reply(200, b"\xff\x00", {"Content-Type": "image/png"}), Reply())
    with load(package, base_url=server.url, trace=trace) as skills:
        for arguments in ({}, {}, {"password": "hunter22"}):
            skills.call("get_a", arguments)
        skills.call("other")
    server.answer(Reply())
    status, outcome = replay(trace, package)
    assert (status, outcome["replayed"], sorted(outcome["unreplayable"].values()), server.seen) == (1, 0, [1, 1, 2], [])


def test_odd_replies_and_pins_replay_as_they_were(server, tmp_path):
    source = document(
        {"/a": {"post": operation("add_a", parameter("tenant"), body=obj(text=STRING, amount={"type": "number"}))}}
    )
    package = tuned(source, {"breaker": False, "arguments": {"tenant": {"pin": {"context": "org"}}}}, tmp_path)
    replies = [
        DROP,
        Reply(500),
        Reply(204, b""),
        Reply(200, "héllo".encode("latin-1"), {"Content-Type": "text/plain; charset=iso-8859-1"}),
    ]
    replies += [Reply(200, b'{"n": 0.12345678901234567890123}', {"Content-Type": "application/json"}), Reply(200, 7)]
    server.answer(*replies, Reply(403, {}, {"X-RateLimit-Remaining": "0"}))
    with load(package, base_url=server.url, trace=(trace := tmp_path / "t.jsonl"), context={"org": "o1"}) as skills:
        for number in range(7):
            skills.call("add_a", {"text": f"é{number}", "amount": 0.1})
    status, outcome = replay(trace, package)
    assert (status, outcome["unchanged"], outcome["findings"]) == (0, 7, [])


def test_uploads_echoes_and_masked_values_are_no_findings_and_hide_none(server, tmp_path):
    file = {"type": "string", "format": "binary"}
    bodies = {"post": ("multipart/form-data", obj(file=file)), "put": ("*/*", file)}
    uploads = {
        method: operation(f"{method}_u", requestBody={"content": {media: {"schema": schema}}})
        for method, (media, schema) in bodies.items()
    }
    password = parameter("password", schema={"type": "string", "maxLength": 8})
    phone = parameter("phone", schema={"type": "string", "pattern": "^[2-9]"})
    source = document(
        {"/u": uploads, "/a": {"get": operation("get_a", password, phone)}, "/b": {"get": operation("get_b")}},
        components={"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "K"}}},
        security=[{"key": []}],
    )
    package = tuned(source, {"skills": {"get_b": {"checks": {"address.country": "US"}}}}, tmp_path)
    path, trace = {"path": str(write(tmp_path / "a.json", "{oops"))}, tmp_path / "t.jsonl"
    server.answer(Reply(200, {"echo": "the-api-key", "address": {"country": "US"}}))
    with load(package, base_url=server.url, trace=trace, allow_files=tmp_path, credentials={"key": "the-api-key"}) as s:
        for name, arguments in (("create_u", {"file": path}), ("update_u", {"body": path}), ("get_b", {})):
            assert s.call(name, arguments).status == "success"
        s.call("update_u", {"body": {"path": "none"}})
        s.call("get_a", {"password": "far too long"})
        s.call("get_a", {"phone": "2025550101"})
    status, outcome = replay(trace, package)
    assert (status, outcome["unchanged"], outcome["findings"], sum(outcome["unreplayable"].values())) == (0, 3, [], 3)
    phone["name"] = "tel"
    moved = tuned(source, {"skills": {"get_a": {"arguments": {"tel": {"name": "phone"}}}}}, tmp_path / "new")
    assert ("regression", "request", "get_a") in findings(replay(trace, moved)[1])


def test_the_values_in_any_body_are_compared_and_a_record_without_them_is_no_pass(server, tmp_path):
    def package(tenant, folder):
        body = obj(tenant=STRING, password=STRING)
        bodies = {
            "xml": ("application/xml", body),
            "parts": ("multipart/form-data", obj(**body["properties"], file=STRING | {"format": "binary"})),
        }
        paths = {
            f"/{name}": {"post": operation(f"add_{name}", requestBody={"content": {media: {"schema": schema}}})}
            for name, (media, schema) in bodies.items()
        }
        pinned = {f"add_{name}": {"arguments": {"tenant": {"pin": {"value": tenant}}}} for name in bodies}
        return tuned(document(paths), {"skills": pinned}, tmp_path / folder)

    first, second, trace = package("north", "first"), package("south", "second"), tmp_path / "t.jsonl"
    with load(first, base_url=server.url, trace=trace) as skills:
        assert skills.call("add_xml", {"password": "hunter22"}).status == "success"
        assert skills.call("add_parts", {"password": "hunter22", "file": "Zebra"}).status == "success"
    assert "hunter22" not in trace.read_text() and "Zebra" not in trace.read_text()
    assert replay(trace, first)[1]["unchanged"] == 2
    status, outcome = replay(trace, second)
    assert (status, findings(outcome)) == (1, {("regression", "request", name) for name in ("add_xml", "add_parts")})
    assert "body field tenant differs" in outcome["findings"][0]["message"]

    names_only = [json.loads(line) for line in trace.read_text().splitlines()]
    for record in names_only:
        del record["request"]["body"]
        record["request"]["fields"] = [*record["arguments"], "tenant"]
    trace.write_text("\n".join(map(json.dumps, names_only)))
    outcome = replay(trace, second)[1]
    assert (outcome["replayed"], list(outcome["unreplayable"].values())) == (0, [2])


def test_text_that_declares_its_encoding_and_an_accepted_write_replay_as_they_were(shop, server, tmp_path):
    xml = '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>'.encode("latin-1")
    server.answer(Reply(200, xml, {"Content-Type": "text/xml"}), Reply(202, {}, {"Location": "/jobs/7"}))
    with load(shop, base_url=server.url, trace=tmp_path / "t.jsonl") as skills:
        assert skills.call("query_order", ORDER).data.endswith("<a>é</a>")
        skills.call("cancel_order", ORDER, confirmed=True)
    assert replay(tmp_path / "t.jsonl", shop)[1]["unchanged"] == 2


def test_packages_that_share_names_are_kept_apart(server, tmp_path):
    one, two = (
        generate(document({f"/{name}": {"get": operation("get_note", summary=f"Read a {name}")}}), tmp_path, name=name)
        for name in ("memo", "letter")
    )
    server.answer(Reply())
    urls = {"memo": server.url, "letter": server.url}
    with load(one, two, base_url=urls, trace=(trace := tmp_path / "t.jsonl")) as skills:
        for name in urls:
            route = skills.route(f"read a {name}")
            skills.call(route.match.name)
        skills.feedback(route.trace_id, good=False, expected="memo.get_note")
    both, alone = replay(trace, one, two, "--save-misroutes")[1], cli("replay", trace, two)
    assert (both["unchanged"], both["findings"], both["unreplayable"]) == (4, [], {})
    assert (alone.exit_code, "2 records: 0 changed" in alone.stdout, "records of memo" in alone.stderr) == (
        0,
        True,
        True,
    )
    assert '"get_note"' in (one / "custom/traced.jsonl").read_text() and not (two / "custom/traced.jsonl").exists()


def test_a_canarys_calls_and_a_read_only_search_are_no_regressions(trace, shop, tmp_path):
    load(shop, read_only=True, trace=(file := tmp_path / "t.jsonl")).tools("openai", "cancel my order")
    line = next(line for line in trace.read_text().splitlines() if "?weight_grams=" in line)
    faulty = json.loads(line.replace("?weight_grams=", "?weight=")) | {"sides": {"shop@1": "canary"}}
    status, outcome = replay(write(file, file.read_text() + json.dumps(faulty)), shop)
    assert (status, outcome["unchanged"], findings(outcome)) == (0, 1, {("change", "request", "quote_shipping")})


def test_a_models_pick_stands_only_while_it_would_see_the_same(shop_copy, server, tmp_path):
    server.answer(speaking({"skill": "track_shipment", "confidence": 0.9, "calls": []}))
    load(shop_copy, llm=LanguageModel("openai/m", url=server.url), trace=(trace := tmp_path / "t")).route(PARCEL)
    assert replay(trace, shop_copy)[1]["unchanged"] == 1
    outcome = replay(trace, changed(shop_copy, {"skills": {"track_shipment": {"not_for": "Not for pets."}}}))[1]
    assert (outcome["replayed"], len(outcome["unreplayable"]), len(server.seen)) == (0, 1, 1)


def test_damaged_lines_are_counted_and_text_cannot_steer_the_terminal(shop, tmp_path):
    load(shop, trace=(file := tmp_path / "t.jsonl")).route(f"{PARCEL} \x1b[2J\x9b")
    line = file.read_bytes().replace(b'"skill":"track_shipment","reasons', b'"skill":"get_refund","reasons')
    wrong = line.replace(b'"candidates":[', b'"candidates":[7,')
    write(file, b"\xef\xbb\xbf" + line.replace(b"\n", b"\r\n") + b"\n\xff\n" + line[:70] + line + wrong + line[:-9])
    result = cli("replay", file, shop)
    assert (result.exit_code, "Skipped 4 lines" in result.stderr, "2 records" in result.stdout) == (1, True, True)
    assert PARCEL in result.stdout and not {"\x1b", "\x9b"} & {*result.stdout}


def test_a_misroute_becomes_a_case_and_draft_makes_variants_of_it(shop_copy, server, tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLGEN_CACHE", str(tmp_path / "cache"))
    request, trace = "undo what I ordered, the status of the order no longer matters", tmp_path / "t.jsonl"
    server.answer(model())
    draft(shop_copy, server, skills=["cancel_order"])
    skills = load(shop_copy, trace=trace)
    skills.feedback(skills.route(request).trace_id, good=False, expected="cancel_order")
    chosen = skills.route("are you hiring").trace_id
    assert cli("replay", trace, shop_copy, "--save", "nope").exit_code == 2
    for added in (2, 0):
        assert f"Added {added} cases" in cli("replay", trace, shop_copy, "--save-misroutes", "--save", chosen).stderr
    assert json.loads(cli("eval", shop_copy, "--json").stdout)["groups"]["user"]["overall"]["cases"] == 2
    variant = {"request": "undo my order ORD-1002 whatever its status", "arguments": []}
    better = ["undo the order that no longer matters", "cancel my order whatever its status", "undo and cancel it"]
    server.answer(model({"cancel_order": GOOD["cancel_order"] | {"paraphrases": better, "tests": [variant]}}))
    assert draft(shop_copy, server, skills=["cancel_order"]).exit_code == 0
    assert card(read_prompt(server.seen[0]))["users_said"] == [request]
    cases = (shop_copy / "evals/drafted.jsonl").read_text()
    assert variant["request"] in cases and "kindly cancel ORD-1003" in cases
    assert "Nothing to draft" in draft(shop_copy, server, skills=["cancel_order"]).stdout
    assert ("improvement", "routing") in {one[:2] for one in findings(replay(trace, shop_copy)[1])}
