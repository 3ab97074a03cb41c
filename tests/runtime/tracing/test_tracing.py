"""What `trace=` writes, and what it never does."""

import asyncio
import hashlib
import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel, SecretStr

from loopback import STALL, Reply
from scripted import speaking
from skillgen_runtime import Conversation, Judge, LanguageModel, LoadError, Trace, load
from support import STRING, cli, document, generate, obj, operation, parameter, run, tuned, write

ORDER = {"order_id": "ORD-1001"}
VERDICT = {"verdict": "valid", "invalid_type": None, "confidence": 0.9, "note": "Fine.", "intent": None}


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "logs" / "calls.jsonl"


def records(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def test_a_route_and_its_call_share_an_id_and_tell_each_step(opened, shop, server, trace):
    server.answer(Reply(503), Reply(200, {"status": "paid"}))
    skills = opened(shop, trace=trace)
    route = skills.route("look up order ORD-1001", user="u-1")
    result = skills.call(route.match.name, ORDER, user="u-1", trace_id=route.trace_id)
    skills.feedback(result.meta.trace_id, good=True)
    picked, call, feedback = found = records(trace)
    assert {(one["format"], one["trace"]) for one in found} == {(1, route.trace_id)} and feedback["good"]
    assert (picked["request"], picked["skill"]) == ("look up order ORD-1001", "query_order")
    assert [one["skill"] for one in picked["candidates"]] == [one.name for one in route.candidates]
    assert (call["validation"], call["version"]) == ("passed", "1.0.0")
    assert [one["http_status"] for one in call["attempts"]] == [503, 200] and call["ms"] >= call["attempts"][1]["at"]
    assert call["request"] == {"method": "GET", "target": "/orders/ORD-1001"} and len(call["result"]) == 16
    assert call["reply"]["json"] == {"status": "paid"} and picked["user"] == call["user"] != "u-1"
    assert trace.stat().st_mode & 0o077 == 0


def test_refused_calls_are_traced_too(opened, shop, trace):
    skills = opened(shop, trace=trace)
    skills.call("query_order", {"order_id": "7", "pasword": "hunter22"})
    skills.call("no_such")
    skills.call("cancel_order", ORDER)
    skills.call("query_order", object())
    found = records(trace)
    assert [(one.get("validation"), one["error_code"]) for one in found] == [
        ("failed", "INVALID_ARGUMENTS"),
        (None, "UNKNOWN_SKILL"),
        ("passed", "CONFIRMATION_REQUIRED"),
        ("failed", "INVALID_ARGUMENTS"),
    ]
    assert found[0]["arguments"] == {"order_id": "7", "pasword": "***"} and "pasword" in found[0]["hint"]


def test_a_workflows_steps_lie_under_it(opened, extended_shop, server, trace):
    server.answer(Reply(200, {"customer_id": "CUS-001", "total_spent_cents": 1, "coupon_code": "CPN-5003"}))
    skills = opened(extended_shop, trace=trace)
    skills.call("reward_better_customer", skills["reward_better_customer"].examples[0].arguments)
    *steps, whole = records(trace)
    assert {(one["trace"], one["parent"]) for one in steps} == {(whole["trace"], whole["id"])}
    assert sorted(one["step"].partition("#")[0] for one in steps) == ["coupon", "first", "second"]
    assert whole["data"] == {"customer_id": "CUS-001", "coupon_code": "CPN-5003"}


def test_judgments_and_a_whole_turn_are_traced_with_their_tokens(shop, server, other_server, trace):
    pick = {
        "skill": "query_order",
        "confidence": 0.9,
        "calls": [{"arguments": [{"name": "order_id", "value": "ORD-1001"}]}],
    }
    other_server.answer(speaking(pick, {"reply": "OK"}, VERDICT, VERDICT))
    model = LanguageModel("openai/m", url=other_server.url)
    skills, judge = load(shop, base_url=server.url, llm=model, trace=trace), Judge(model, trace=trace)
    (talk := Conversation(skills)).turn("look up order ORD-1001")
    talk.call("query_order", {"order_id": "ORD-7777"})
    judge.judge("Hello", "content_review", reason_required=False, trace_id=talk.trace_id)
    judge.register(skills)
    given = {"content": "Hello", "scenario": "content_review", "reason_required": False}
    skills.call("judge_content", given, trace_id=talk.trace_id)
    found = records(trace)
    assert {one["trace"] for one in found} == {talk.trace_id}
    assert [(one["kind"], one.get("tokens"), one.get("verdict") or one.get("error_code")) for one in found] == [
        ("route", 120, None),
        ("call", None, None),
        ("answer", 120, None),
        ("call", None, "INVENTED_ID"),
        ("judgment", 120, "valid"),
        ("judgment", 120, "valid"),
        ("call", None, None),
    ]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    body = obj(password=STRING, email=STRING, first_name=STRING, note=STRING, badge=STRING, city=STRING)
    source = document(
        {"/people": {"post": operation("add_person", parameter("phone"), parameter("X-Token", "header"), body=body)}},
        components={"securitySchemes": {"key": {"type": "apiKey", "in": "query", "name": "k"}}},
        security=[{"key": []}],
    )
    return tuned(source, {"mask": ["badge"], "unmask": ["city"]}, tmp_path_factory.mktemp("people"))


SECRET = {"password": "hunter22", "X-Token": "tok-abcdef", "badge": "B-99887"}
PERSONAL = {"email": "ada@mail.test", "first_name": "Adaline", "phone": "+44 20 7946 0958"}


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize("personal", [False, True])
def test_credentials_secrets_and_personal_values_stay_out(opened, people, server, trace, status, personal):
    server.answer(
        lambda seen: Reply(
            status, {"message": f"{seen.target} {seen.body.decode()} {seen.headers['X-Token']} 密钥-k3y"}
        )
    )
    address = server.url.replace("//", "//me:url-pass@") + "?sig=url-query"
    credentials = {"key": "密钥-k3y", "X-Token": SECRET["X-Token"]}
    skills = opened(people, trace=Trace(trace, personal=personal), base_url=address, credentials=credentials)
    said = "call 202-555-0101, 13812345678, bo@mail.test or card 4242 4242 4242 4242 about ORD-1001 of 2030-01-31"
    given = {key: value for key, value in (SECRET | PERSONAL).items() if key not in credentials}
    result = skills.call("add_person", given | {"note": said, "city": "Leeds"})
    skills.route(f"{said} 密钥-k3y")
    text = trace.read_text(encoding="utf-8")
    assert result.meta.http_status == status and (status == 200 or "hunter22" not in result.hint)
    assert [one for one in (*SECRET.values(), "k3y", "url-pass") if one in text] == []
    private = [*PERSONAL.values(), "%207946", "555-0101", "13812345678", "bo@mail", "4242 4242"]
    assert [one for one in private if one in text] == (private if personal else [])
    assert "url-query" not in json.dumps(records(trace)[0]["request"])
    assert "Leeds" in text and "ORD-1001 of 2030-01-31" in text


@pytest.mark.parametrize(
    ("person", "masked"),
    [
        *(({key: "Kari"}, True) for key in ("patient_name", "employeeName", "guest-name", "passenger_names")),
        ({"StudentName": "Kari"}, True),
        ({"name": "Kari", "dateOfBirth": "1980-01-31"}, True),
        ({"name": "Kari"}, False),
        ({"product_name": "Kari"}, False),
        *(({key: [{"name": "Kari"}]}, True) for key in ("patients", "commitAuthor", "created_by", "emergency_contact")),
        ({"employees": {"edges": [{"node": {"name": "Kari"}}]}}, True),
        ({"users": {"u-17": {"name": "Kari"}}}, True),
        ({"author": "Kari Nordmann"}, True),
        ({"owner_name": "Kari"}, True),
        ({"author": {"repository": {"name": "Kari"}}}, False),
        ({"user_groups": [{"name": "Kari"}]}, False),
    ],
)
def test_a_name_is_a_persons_by_its_field_or_its_neighbours(shop, server, trace, person, masked):
    server.answer(Reply(200, person))
    with load(shop, base_url=server.url, trace=trace) as skills:
        skills.call("query_order", ORDER)
    assert ("Kari" not in trace.read_text(encoding="utf-8")) == masked


def test_a_name_is_a_persons_by_what_the_skill_says_of_itself(server, trace, tmp_path):
    patient, thing = ({"$ref": f"#/components/schemas/{name}"} for name in ("Patient", "Thing"))
    whose = parameter("id", "path")
    paths = {
        "/patients/search": {"get": operation("look_up", parameter("name"))},
        "/b": {"get": operation("list_employees_by_team")},
        "/c": {"get": operation("get_c", reply={"type": "array", "items": patient})},
        "/d": {"get": operation("get_d", reply=obj(subject=patient, device=thing))},
        "/users/{id}/repos": {"get": operation("list_repos_for_user", whose, reply=thing)},
        "/f": {"get": operation("get_f")},
    }
    schemas = {"Patient": obj(name=STRING), "Thing": obj(name=STRING, size=STRING)}
    package = generate(document(paths, components={"schemas": schemas}), tmp_path)
    person, tool = {"name": "Kari"}, {"name": "Lathe"}
    replies = {
        "/patients/search": Reply(200, {"items": [person | {"ward": tool}]}),
        "/b": Reply(200, [person | {"team": tool}]),
        "/c": Reply(200, [person | {"ward": tool}]),
        "/d": Reply(200, {"subject": person, "device": tool}),
        "/users/7/repos": Reply(200, tool | {"owner": person}),
        "/f": Reply(200, b"<patient><name>Kari</name><job>Lathe</job></patient>", {"Content-Type": "text/xml"}),
    }
    server.answer(lambda seen: replies[seen.target.partition("?")[0]])
    with load(package, base_url=server.url, trace=trace) as skills:
        for name in skills:
            known = skills[name].input_schema["properties"]
            skills.call(name, {key: value for key, value in {"id": "7", "name": "Kari N"}.items() if key in known})
    assert [("Kari" in line, "Lathe" in line) for line in trace.read_text().splitlines()] == [(False, True)] * 6
    assert "6 records: 0 changed" in cli("replay", trace, package).stdout


def test_a_user_cannot_be_guessed_and_is_the_same_to_all_who_share_the_file(trace, tmp_path):
    user, other = "ada@mail.test", tmp_path / "other.jsonl"
    script = f"import skillgen_runtime as s; s.load(trace={str(trace)!r}).feedback('t', good=True, user={user!r})"
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: run(sys.executable, "-c", script), range(2)))
    for file, who in ((trace, user), (trace, "bo"), (other, user)):
        load(trace=file).feedback("t", good=True, user=who)
    *same, bo, elsewhere = (one["user"] for one in records(trace) + records(other))
    assert same == [same[0]] * 3 and same[0] not in (bo, elsewhere, hashlib.sha256(user.encode()).hexdigest()[:16])
    assert (trace.parent / ".calls.jsonl.key").stat().st_mode & 0o077 == 0


def test_a_line_that_another_process_tore_does_not_ruin_the_next(trace):
    skills = load(trace=trace)
    skills.feedback("first", good=True)
    trace.write_bytes(trace.read_bytes() + b'{"format":1,"kind":"ca')
    skills.feedback("next", good=True)
    assert json.loads(trace.read_bytes().splitlines()[2])["trace"] == "next"


def test_mask_hides_a_bare_name_from_the_trace_and_the_model(server, trace, tmp_path):
    source = document({"/patients": {"get": operation("list_patients", parameter("name"))}})
    package = tuned(source, {"skills": {"list_patients": {"mask": ["name"]}}}, tmp_path)
    server.answer(Reply(200, {"items": [{"name": "Ola Hansen"}], "self": "/patients?name=Kari%20Nordmann"}))
    with load(package, base_url=server.url, trace=trace) as skills:
        result = skills.call("list_patients", {"name": "Kari Nordmann"})
    assert not re.search("Kari|Nordmann|Hansen", trace.read_text(encoding="utf-8"))
    assert (result.data["items"], result.for_model().data["items"]) == ([{"name": "Ola Hansen"}], [{"name": "***"}])
    assert dict(server.seen[0].query) == {"name": "Kari Nordmann"}


def test_a_secret_of_a_hand_written_skill_is_masked_and_tells_two_writes_apart(trace):
    class Login(BaseModel):
        word: SecretStr

    skills = load(trace=trace)
    options = {"description": "Log in.", "input_model": Login, "output_model": Login, "effect": "write"}
    skills.register(lambda given: given, name="log_in", **options)
    codes = [skills.call("log_in", {"word": word}, request_id="1").error_code for word in ("hunter22", "hunter23")]
    assert codes == [None, "REQUEST_ID_REUSED"] and "hunter2" not in trace.read_text()
    with pytest.raises(ValueError, match="register"):
        skills.add(print)


def test_files_cookies_tables_and_xml_give_nothing_away(server, trace, tmp_path):
    upload = {"requestBody": {"content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}}
    package = generate(document({"/a": {"post": operation("add_a", parameter("sid", "cookie"), **upload)}}), tmp_path)
    xml = b'<p email="x" city="Zurich"><n:firstName>Zoltan</n:firstName><size>7</size></p>'
    server.answer(Reply(200, xml, {"Content-Type": "text/xml"}), Reply(200, b"Zoltan,1", {"Content-Type": "text/csv"}))
    skills, file = (
        load(package, base_url=server.url, trace=trace, allow_files=tmp_path),
        write(tmp_path / "s.json", '"Zebra"'),
    )
    for body in ({"path": str(file)}, {"text": "Zebra"}, "Zebra"):
        assert skills.call("add_a", {"body": body, "sid": "Zodiac"}).status == "success"
    skills.route("my password is Zany22, 密码：Zest12345")
    assert re.findall("Z[a-z]+", trace.read_text(encoding="utf-8")) == [] and "<size>7" in trace.read_text(
        encoding="utf-8"
    )
    with pytest.raises(ValueError, match="True or False"):
        skills.feedback("t", good="no")


@pytest.mark.parametrize("status", [202, 302])
def test_a_replys_headers_give_nothing_away(opened, shop, server, trace, status):
    link = "http://127.0.0.1:1/jobs?token=Zebra1234&email=Zoe@mail.test"
    server.answer(Reply(status, {}, {"Location": link, "X-Session-Token": "Zulu1234"}))
    opened(shop, trace=trace).call("query_order", ORDER)
    assert records(trace)[0]["reply"]["status"] == status and re.findall("Z[a-z]+", trace.read_text()) == []


def test_what_is_too_large_is_left_out(opened, people, server, trace):
    server.answer(Reply(200, {"text": "a" * 300}))
    opened(people, trace=Trace(trace, reply_bytes=200)).call("add_person", {"note": "b" * 300})
    (call,) = records(trace)
    assert (
        call["left_out"] == ["note"] and "json" not in call["reply"] and call["result"] and trace.stat().st_size < 900
    )


def test_a_cancelled_call_is_traced(shop, server, trace):
    server.answer(STALL)
    with load(shop, base_url=server.url, trace=trace) as skills, pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(skills.acall("query_order", ORDER), 0.5))
    assert records(trace)[0]["error_code"] == "INTERRUPTED"


def test_processes_share_a_file_that_rotates_and_lose_nothing(trace):
    script = f"""
from skillgen_runtime import Trace, load
skills = load(trace=Trace({str(trace)!r}, file_bytes=20_000))
for number in range(1000):
    skills.feedback(str(number), good=True, expected="x" * 150)
"""
    with ThreadPoolExecutor() as pool:
        assert [done.stderr for done in pool.map(lambda _: run(sys.executable, "-c", script), range(3))] == [""] * 3
    files = list(trace.parent.iterdir())
    assert sum(len(records(file)) for file in files) == 3000 and len(files) > 20
    assert "3,000 records" in cli("report", trace, "--out", trace.parent.parent / "page.html").stdout


def test_old_files_go_and_a_moved_file_is_begun_anew(trace):
    skills = load(trace=Trace(trace, file_bytes=1000, kept_bytes=3000))
    for number in range(200):
        skills.feedback(str(number), good=True)
    assert sum(file.stat().st_size for file in trace.parent.iterdir()) < 4500
    trace.unlink()
    skills.feedback("last", good=True)
    assert [one["trace"] for one in records(trace)] == ["last"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_fails_no_call_and_is_logged_once(opened, shop, caplog):
    skills = opened(shop, trace="/dev/full")
    assert [skills.call("query_order", ORDER).status for _ in range(3)] == ["success"] * 3
    assert caplog.text.count("No space left") == 1


def test_a_wrong_place_is_refused_at_load_and_the_command_line_traces(shop, server, trace, tmp_path, monkeypatch):
    for wrong in (tmp_path, 7, Trace(trace, file_bytes=-1)):
        with pytest.raises(LoadError, match="trace"):
            load(shop, trace=wrong)
    cli("call", shop, "list_orders", "--base-url", server.url, "--trace", trace)
    monkeypatch.setenv("SKILLGEN_TRACE", str(trace))
    cli("route", shop, "list my orders")
    assert [one["kind"] for one in records(trace)] == ["call", "route"]


OTEL = """
import json, sys
from skillgen_runtime import load
skills = load(sys.argv[1], base_url=sys.argv[2])
skills.call("no_such")
assert not any(name.startswith("opentelemetry") for name in sys.modules)
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider, export
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
spans, reader, provider = InMemorySpanExporter(), export.InMemoryMetricReader(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(spans))
trace.set_tracer_provider(provider)
metrics.set_meter_provider(MeterProvider([reader]))
with trace.get_tracer("app").start_as_current_span("turn"):
    skills.route("how many loyalty points has CUS-001")
    skills.call("count_loyalty_points", {"customer_id": "CUS-001"})
ended = [json.loads(one.to_json()) for one in spans.get_finished_spans()]
print(json.dumps([ended, json.loads(reader.get_metrics_data().to_json())]))
"""


def test_the_real_sdk_gets_spans_and_metrics_in_the_genai_conventions(extended_shop, server):
    server.answer(Reply(503), Reply(404))
    done = run(sys.executable, "-c", OTEL, extended_shop, server.url)
    assert done.stderr == "" and "CUS-001" not in done.stdout
    spans, measured = json.loads(done.stdout)
    names = {span["context"]["span_id"]: span["name"] for span in spans}
    outer, inner = "execute_tool count_loyalty_points", "execute_tool get_customer"
    assert [(span["name"], names.get(span["parent_id"])) for span in spans] == [
        ("route", "turn"),
        *[("attempt", inner)] * 2,
        (inner, outer),
        ("attempt", outer),
        (outer, "turn"),
        ("turn", None),
    ]
    wanted = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "get_customer",
        "error.type": "CUSTOMER_NOT_FOUND",
    }
    assert wanted.items() <= spans[3]["attributes"].items()
    assert (spans[3]["kind"], spans[3]["status"]["status_code"]) == ("SpanKind.INTERNAL", "ERROR")
    assert [span["attributes"]["http.response.status_code"] for span in spans[1:3]] == [503, 404]
    (duration,) = measured["resource_metrics"][0]["scope_metrics"][0]["metrics"]
    assert (duration["name"], duration["unit"]) == ("gen_ai.client.operation.duration", "s")
    assert [
        point["count"] for point in duration["data"]["data_points"] if wanted.items() <= point["attributes"].items()
    ] == [1]
