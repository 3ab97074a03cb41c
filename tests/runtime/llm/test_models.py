"""Asking a language model: each provider's real SDK, against a scripted server on loopback."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from loopback import DROP, STALL, Reply, closed_port
from scripted import Stopped, provider_of, read_prompt, speaking
from skillgen_runtime import Judge, JudgmentError, LanguageModel, ModelError
from skillgen_runtime.llm import budget as token_budget
from skillgen_runtime.llm.model import Question
from support import cli, run

KEY = "own-key-0123456789"
CONTENT = "The parcel came a day early."
GOOD = {
    "reason": {"summary": "It is a plain remark.", "quotes": ["a day early"]},
    "verdict": "valid",
    "invalid_type": None,
    "confidence": 0.9,
    "note": "Nothing is wrong.",
}
KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "gemini": "GEMINI_API_KEY"}
HOSTS = ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"]


@pytest.fixture(params=list(KEYS))
def provider(request):
    return request.param


@pytest.fixture(autouse=True)
def hosted(monkeypatch, other_server):
    """Stands in for the providers' own hosts, so that no test can reach a real one."""
    for name in (*KEYS.values(), "GOOGLE_API_KEY", "SKILLGEN_LLM_KEY", "SKILLGEN_LLM_TIMEOUT"):
        monkeypatch.delenv(name, raising=False)
    for name in HOSTS:
        monkeypatch.setenv(name, other_server.url)
    return other_server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between tries, which pass on a clock of their own."""
    slept = []
    monkeypatch.setattr(token_budget, "time", SimpleNamespace(monotonic=lambda: sum(slept), sleep=slept.append))
    return slept


def judge(name, url=None, content=CONTENT, **options):
    return Judge(LanguageModel(name, url=url, **options)).judge(content, "content_review")


def failure(name, url=None, **options):
    with pytest.raises(ModelError) as raised:
        judge(name, url, **options)
    return str(raised.value)


def error(status, message="no", **headers):
    body = {"error": {"code": status, "message": message}}
    return Reply(status, body, {name.replace("_", "-"): value for name, value in headers.items()})


def test_each_provider_gives_a_typed_answer_and_counts_tokens(provider, server):
    server.answer(speaking(GOOD))
    model = LanguageModel(f"{provider}/m", url=server.url)
    judgment = Judge(model).judge(CONTENT, "content_review")
    assert (judgment.verdict, judgment.reason.quotes) == ("valid", ["a day early"])
    assert judgment.tokens == model.tokens == 120
    assert provider_of(server.only) == provider
    roles = [message["role"] for message in read_prompt(server.only).messages]
    assert roles[:3] == ["system", "user", "assistant"] and roles[-1] == "user"


def test_without_a_url_the_providers_key_is_used(provider, hosted, monkeypatch):
    monkeypatch.setenv(KEYS[provider], f" {KEY}\n")
    hosted.answer(speaking(GOOD))
    assert judge(f"{provider}/m").verdict == "valid"
    assert {KEY, f"Bearer {KEY}"} & set(hosted.only.headers.values())
    assert "temperature" not in json.loads(hosted.only.body)


@pytest.mark.parametrize(
    ("name", "sent"), [("local", "local"), ("google/gemma", "google/gemma"), ("openai/openai/oss", "openai/oss")]
)
def test_any_name_goes_to_a_compatible_server(server, name, sent):
    server.answer(speaking(GOOD))
    judge(name, f"{server.url}/v1")
    assert (server.only.path, json.loads(server.only.body)["model"]) == ("/v1/chat/completions", sent)


@pytest.mark.parametrize("usage", [None, {"total_tokens": -5}, {"total_tokens": 0}])
def test_tokens_are_estimated_when_the_server_does_not_count(server, usage):
    server.answer(lambda seen: Reply(200, speaking(GOOD)(seen).body | {"usage": usage}))
    assert judge("m", server.url).tokens > 200


class Part(BaseModel):
    name: str = Field(max_length=20)
    only: Literal["x"]


class Nested(BaseModel):
    kind: Literal["a", "b"]
    maybe: Literal["c", "d"] | None = None
    part: Part | None = Field(None, description="A part.")
    parts: list[Part] = Field(default_factory=list, max_length=3)


def nodes(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    inner += [*schema.get("anyOf", ()), *schema.get("any_of", ()), *filter(None, [schema.get("items")])]
    for one in inner:
        yield from nodes(one)


def check_schema(seen):
    """The rules that each provider gives for structured output."""
    provider, schema = provider_of(seen), read_prompt(seen).schema
    assert schema["type"].lower() == "object"
    for node in nodes(schema):
        assert node.keys() & {"type", "anyOf", "any_of", "$ref", "enum", "const"}, node
        assert not node.keys() & {"oneOf", "not", "patternProperties", "prefixItems"}, node
        is_object = str(node.get("type")).lower() == "object"
        assert not is_object or node["properties"], node
        if provider == "gemini":
            assert not node.keys() & {"maxItems", "max_items"}, node
            assert not node.keys() & {"$ref", "$defs", "const", "additionalProperties", "additional_properties"}, node
            assert all(isinstance(value, str) and value for value in node.get("enum", ())), node
            continue
        assert not is_object or node["additionalProperties"] is False, node
        if provider == "openai":
            assert not is_object or set(node["required"]) == set(node["properties"]), node
            assert "$ref" not in node or len(node) == 1, node
        else:
            assert not node.keys() & {"minimum", "maximum", "minLength", "maxLength", "maxItems"}, node


def test_nested_models_literals_nulls_and_defaults_are_sent_as_providers_accept_them(provider, server):
    server.answer(speaking({"kind": "a", "maybe": None, "parts": [{"name": "n", "only": "x"}]}))
    messages = [{"role": "system", "content": "Keep {{ 1 + 1 }}."}, {"role": "user", "content": "{% if %} {{ 2 }}"}]
    question = Question(shape=Nested, messages=messages, max_tokens=50)
    answer = LanguageModel(f"{provider}/m", url=server.url).ask(question)
    assert answer.value == Nested(kind="a", parts=[Part(name="n", only="x")])
    assert read_prompt(server.only).messages == messages
    check_schema(server.only)


def test_every_command_sends_schemas_that_providers_accept(provider, server, shop_copy, tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLGEN_CACHE", str(tmp_path / "cache"))
    for command in (
        ["judge", CONTENT],
        ["judge", CONTENT, "--scenario", "intent_classification", "--intent", "track"],
        ["route", shop_copy, "where is order ORD-1001"],
        ["draft", shop_copy, "--skill", "query_order"],
    ):
        server.answer(speaking("Nothing."))
        cli(*command, "--llm", f"{provider}/m", "--llm-url", server.url)
        assert server.seen, command
        for seen in server.seen:
            check_schema(seen)


@pytest.mark.parametrize(
    "wrapping",
    [
        "Here it is:\n```json\nANSWER\n```\nAnything else?",
        "Sure {thing}. ANSWER See [1].",
        'The content says {"verdict": "invalid"}, but: ANSWER',
    ],
)
def test_json_is_read_out_of_chatter(provider, server, wrapping):
    server.answer(speaking(wrapping.replace("ANSWER", json.dumps(GOOD))))
    assert judge(f"{provider}/m", server.url).verdict == "valid"
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (GOOD | {"confidence": 7}, "confidence\n  Input should be less than or equal to 1"),
        (GOOD | {"verdict": "invalid"}, "invalid_type"),
        (json.dumps(GOOD)[:-30], "Invalid JSON"),
        ('{"draft": ' + json.dumps(GOOD) + ', "final": {"reas', "Invalid JSON"),
        ("I cannot help with that.", "Invalid JSON"),
        ("", "Invalid JSON"),
        ('{"a":' * 5000, "Invalid JSON"),
        ("x" * 200_001, "Invalid JSON"),
    ],
    ids=["schema", "rule", "unclosed", "unclosed after a part", "prose", "empty", "deep", "long"],
)
def test_a_bad_reply_is_asked_for_again_with_the_reason(provider, server, bad, reason):
    server.answer(speaking(bad, GOOD))
    judgment = judge(f"{provider}/m", server.url)
    assert (judgment.verdict, judgment.tokens) == ("valid", 240)
    said, objection = read_prompt(server.seen[1]).messages[-2:]
    assert (said["role"], objection["role"]) == ("assistant", "user")
    assert reason in objection["content"]


@pytest.mark.parametrize(
    ("stopped", "reason"),
    [
        (Stopped(f"Perhaps {json.dumps(GOOD)}, or"), "cut off"),
        (Stopped("I cannot.", refused=True), "refused to answer"),
    ],
)
def test_a_cut_or_refused_reply_is_paid_for_once_and_replays(provider, server, tmp_path, stopped, reason):
    server.answer(speaking(stopped, GOOD))
    assert reason in failure(f"{provider}/m", server.url, log=tmp_path / "log")
    assert reason in failure(f"replay/{tmp_path / 'log'}")
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("openai", {"choices": [{"finish_reason": "content_filter", "message": {"role": "assistant"}}]}),
        ("openai", {"choices": [{"finish_reason": "content_filter"}]}),
        ("gemini", {"candidates": [{"finishReason": "RECITATION"}]}),
    ],
)
def test_a_reply_that_a_filter_emptied_is_a_refusal(server, provider, body):
    server.answer(Reply(200, body))
    assert "refused to answer" in failure(f"{provider}/m", server.url)
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    "said", ["Your credit balance is too low.", "You have reached your specified API usage limits."]
)
def test_spent_credit_stops_a_run(server, shop_copy, tmp_path, monkeypatch, said):
    monkeypatch.setenv("SKILLGEN_CACHE", str(tmp_path / "cache"))
    server.answer(error(400, said))
    done = cli("draft", shop_copy, "--jobs", "1", "--llm", "anthropic/m", "--llm-url", server.url)
    assert done.exit_code != 0 and "Add credit" in done.stderr and len(server.seen) == 1


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_azure_serves_a_reasoning_model(server, ending):
    def azure(seen):
        body = json.loads(seen.body)
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in body:
            return error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return speaking(GOOD if body["max_completion_tokens"] > 4000 else Stopped(""))(seen)

    server.answer(azure)
    url = f"{server.url}/openai/deployments/d{ending}?api-version=2025-04-01-preview"
    judging = Judge(LanguageModel("d", url=url, key=KEY))
    assert [judging.judge(CONTENT, "content_review").tokens for _ in range(2)] == [120, 120]
    target = "/openai/deployments/d/chat/completions?api-version=2025-04-01-preview"
    assert [(seen.target, seen.headers["api-key"]) for seen in server.seen] == [(target, KEY)] * 4


def test_a_urls_query_is_kept_for_each_provider(provider, server):
    server.answer(speaking(GOOD))
    judge(f"{provider}/m", f"{server.url}/gateway?team=a")
    assert server.only.path.startswith("/gateway/") and server.only.target == f"{server.only.path}?team=a"


def test_a_server_with_a_small_context_is_asked_without_room_to_reason(server):
    server.answer(error(400, "'max_tokens' or 'max_completion_tokens' is too large."), speaking(GOOD))
    assert judge("m", server.url).tokens == 120
    assert [json.loads(seen.body)["max_tokens"] for seen in server.seen] == [4900, 900]


def test_a_small_budget_leaves_a_compatible_server_less_room_to_reason(server):
    server.answer(speaking(GOOD))
    assert judge("m", server.url, budget=4500).tokens == 120
    assert 900 < json.loads(server.only.body)["max_tokens"] < 4000


def test_token_metrics_tell_input_from_output(provider, server, monkeypatch):
    from opentelemetry import metrics
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import InMemoryMetricReader

    reader = InMemoryMetricReader()
    monkeypatch.setattr(metrics, "get_meter", MeterProvider(metric_readers=[reader]).get_meter)
    server.answer(speaking("Hm.", GOOD))
    judge(f"{provider}/m", server.url)
    reported = reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
    [points] = (one.data.data_points for one in reported if one.name == "gen_ai.client.token.usage")
    assert {one.attributes["gen_ai.token.type"]: one.sum for one in points} == {"input": 200, "output": 40}
    assert {one.attributes["gen_ai.operation.name"] for one in points} == {"judge"}


def test_asking_stops_after_three_tries(provider, server):
    server.answer(speaking("No."))
    with pytest.raises(JudgmentError, match="3 tries"):
        judge(f"{provider}/m", server.url)
    assert len(server.seen) == 3


@pytest.mark.parametrize(
    ("name", "url", "message"),
    [
        ("gpt", None, "not provider/model"),
        ("antropic/m", None, "anthropic"),
        ("openai/", None, "not provider/model"),
        ("m", "127.0.0.1:1", "must start with http"),
        ("replay/absent.jsonl", None, "cannot be read"),
    ],
)
def test_a_bad_name_or_url_is_refused(name, url, message):
    assert message in failure(name, url)


def test_a_missing_key_names_its_variable(provider, hosted):
    assert f"Set {KEYS[provider]}" in failure(f"{provider}/m")
    assert not hosted.seen


def test_a_key_that_cannot_be_sent_is_not_shown(server):
    message = failure("m", server.url, key="first-half\nsecond-half")
    assert "cannot be sent" in message and "half" not in message


@pytest.mark.parametrize(
    ("provider", "module", "packages"),
    [
        ("openai", "instructor", '"instructor>=1.18" "py-rust-stemmers>=0.1.5" "yaml-rs>=0.1"'),
        ("anthropic", "anthropic", "anthropic"),
        ("gemini", "google.genai", "google-genai jsonref"),
        ("gemini", "jsonref", "google-genai jsonref"),
    ],
)
def test_a_missing_sdk_gives_the_install_command(server, monkeypatch, provider, module, packages):
    monkeypatch.setitem(sys.modules, module, None)
    assert failure(f"{provider}/m", server.url).endswith(f"pip install {packages}")


@pytest.mark.parametrize(
    ("reply", "message", "requests"),
    [
        (error(401, f"Incorrect key {KEY[:12]}***"), "refused the key (401). Check SKILLGEN_LLM_KEY", 1),
        (error(400, "API_KEY_INVALID"), "refused the key", 1),
        (error(400, f"The prompt is too long for {KEY}"), "too long", 1),
        (error(404), "Check the model's name and the URL", 1),
        (error(429, "insufficient_quota"), "insufficient_quota", 1),
        (error(400, "Your credit balance is too low to access the Anthropic API."), "Add credit", 1),
        (error(429, retry_after="3600"), "3,600 seconds", 1),
        (error(429), "answered 429", 6),
        (error(500), "answered 500", 3),
        (Reply(502, b"<html>Bad gateway</html>"), "answered 502.", 3),
        (DROP, "cannot be reached", 3),
        (Reply(200, b"<html>Welcome</html>", {"Content-Type": "text/html"}), "did not answer as", 1),
        (Reply(200, b"{", {"Content-Type": "application/json"}), "did not answer as", 1),
        (Reply(200, {"hello": "world"}), "did not answer as", 1),
        (Reply(200, [1]), "did not answer as", 1),
    ],
)
def test_a_servers_failure_is_one_clear_error(provider, server, reply, message, requests):
    server.answer(reply)
    said = failure(f"{provider}/m", server.url, key=KEY)
    assert message in said and server.address in said
    assert KEY[:12] not in said and "\n" not in said
    assert len(server.seen) == requests


def test_an_unreachable_server_is_named_without_its_password(provider):
    with closed_port() as url:
        said = failure(f"{provider}/m", url.replace("//", "//user:hunter22@"))
    assert f"{url.removeprefix('http://')} cannot be reached" in said and "hunter22" not in said


def test_a_silent_server_times_out(provider, server):
    server.answer(STALL)
    assert "no answer in 0.2 seconds" in failure(f"{provider}/m", server.url, timeout=0.2)


@pytest.mark.parametrize(("seconds", "message"), [("0.2", "no answer in 0.2"), ("soon", "a number"), ("0", "a number")])
def test_the_environment_sets_the_timeout(server, monkeypatch, seconds, message):
    monkeypatch.setenv("SKILLGEN_LLM_TIMEOUT", seconds)
    server.answer(STALL)
    said = failure("m", server.url)
    assert message in said and "SKILLGEN_LLM_TIMEOUT" in said


def test_a_server_without_structured_output_gets_the_schema_in_the_prompt(server):
    good, refusal = speaking(f"```json\n{json.dumps(GOOD)}\n```"), error(400, "This response_format is unavailable")
    server.answer(lambda seen: refusal if b"response_format" in seen.body else good(seen))
    judging = Judge(LanguageModel("m", url=server.url))
    assert [judging.judge(CONTENT, "content_review").verdict for _ in range(2)] == ["valid", "valid"]
    assert len(server.seen) == 3 and '"maxItems"' in json.loads(server.seen[2].body)["messages"][0]["content"]


@pytest.mark.parametrize(
    ("busy", "wait"),
    [(error(429, retry_after="7"), 7), (error(429, "retryDelay: 9s"), 9), (error(503), 0.25), (DROP, 0.25)],
)
def test_a_busy_server_is_tried_again_after_the_wait_it_asks_for(provider, server, waits, busy, wait):
    server.answer(busy, speaking(GOOD))
    assert judge(f"{provider}/m", server.url).tokens == 120
    assert waits == [wait]


def test_the_command_prints_one_line_for_a_failure(provider, server):
    server.answer(error(401, KEY))
    command = Path(sys.executable).with_name("skillgen")
    done = run(command, "judge", CONTENT, "--llm", f"{provider}/m", "--llm-url", server.url, SKILLGEN_LLM_KEY=KEY)
    assert (done.returncode, done.stdout) == (2, "")
    assert len(done.stderr.splitlines()) == 1 and "refused the key" in done.stderr and KEY not in done.stderr


def test_a_budget_too_small_for_one_call_sends_nothing(server):
    assert "budget of 100 tokens" in failure("m", server.url, budget=100)
    assert not server.seen


def test_threads_that_share_a_budget_stay_within_it(server):
    server.answer(lambda seen: Reply(200, speaking(GOOD)(seen).body | {"usage": {"total_tokens": 1500}}))
    model, start = LanguageModel("m", url=server.url, budget=10_000), threading.Barrier(12)

    def outcome(_):
        start.wait()
        try:
            return Judge(model).judge(CONTENT, "content_review").verdict
        except ModelError as spent:
            return str(spent).partition(":")[0]

    with ThreadPoolExecutor(12) as pool:
        outcomes = list(pool.map(outcome, range(12)))
    assert set(outcomes) == {"valid", "The budget of 10,000 tokens is spent"}
    assert 6000 <= model.tokens == 1500 * len(server.seen) == 1500 * outcomes.count("valid") <= 10_000


@pytest.mark.parametrize("own_key", [None, KEY])
def test_nothing_of_a_providers_settings_reaches_another_server(provider, server, hosted, monkeypatch, own_key):
    names = """OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID ANTHROPIC_AUTH_TOKEN GOOGLE_API_KEY GOOGLE_CLOUD_PROJECT
        GOOGLE_CLOUD_LOCATION GOOGLE_CLOUD_QUOTA_PROJECT"""
    for name in (*KEYS.values(), *names.split()):
        monkeypatch.setenv(name, f"private-{name}")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "Authorization: Bearer private-1\nX-Api-Key: private-2\nX-Gateway: private-3")
    for name in ("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_ENTERPRISE"):
        monkeypatch.setenv(name, "true")
    if own_key:
        monkeypatch.setenv("SKILLGEN_LLM_KEY", own_key)
    server.answer(speaking(GOOD))
    assert judge(f"{provider}/m", server.url).verdict == "valid"
    assert "private-" not in f"{server.only.target} {server.only.headers} {server.only.body}"
    assert (own_key or "none") in str(server.only.headers)
    assert not hosted.seen


def test_a_redirect_does_not_carry_the_key_away(provider, server, other_server):
    server.answer(Reply(307, headers={"Location": other_server.url}))
    assert "redirect" in failure(f"{provider}/m", server.url, key=KEY)
    assert not other_server.seen


def test_the_key_is_in_no_prompt_or_log(provider, server, tmp_path):
    server.answer(speaking(GOOD | {"note": f"Your key is {KEY}."}))
    judgment = judge(f"{provider}/m", server.url, f"{CONTENT} {KEY}", key=KEY, log=tmp_path / "log")
    assert judgment.note == "Your key is [secret]."
    assert KEY not in server.only.body.decode() + (tmp_path / "log").read_text()


def test_the_key_is_not_in_a_prompt_that_asks_again(provider, server, tmp_path):
    server.answer(speaking(f"It is {KEY}.", {"kind": "a"}, {"kind": KEY}))
    messages = [{"role": "user", "content": "Which?"}]
    question = Question(shape=Nested, messages=messages, max_tokens=50, rules=lambda _: [f"Not {KEY} {{x}}."])
    answer = LanguageModel(f"{provider}/m", url=server.url, key=KEY, log=tmp_path / "log").ask(question)
    assert (answer.value, answer.last) == (None, Nested(kind="a"))
    assert answer.record.problem == "kind: Input should be 'a' or 'b'."
    assert "Not [secret] {x}." in read_prompt(server.seen[2]).messages[-1]["content"]
    assert KEY not in "".join(seen.body.decode() for seen in server.seen) + (tmp_path / "log").read_text()


def test_a_spent_budget_stops_asking_again(provider, server):
    server.answer(speaking("Hm."))
    question = Question(shape=Nested, messages=[{"role": "user", "content": "Which?"}], max_tokens=4000)
    most = int(1.3 * question.prompt_tokens) + 4000 + (0 if provider == "openai" else 4000)
    with pytest.raises(ModelError, match="is spent: 120 are used"):
        LanguageModel(f"{provider}/m", url=server.url, budget=most + 10).ask(question)
    assert len(server.seen) == 1


def test_a_failure_while_asking_again_is_clear_and_what_was_paid_for_is_kept(provider, server, tmp_path):
    def resumed():
        model = LanguageModel(f"{provider}/m", url=server.url, key=KEY)
        model.remember_in(tmp_path / "journal")
        return Judge(model).judge(CONTENT, "content_review")

    (tmp_path / "journal").touch()
    server.answer(speaking("Hm."), error(503), error(401, KEY))
    with pytest.raises(ModelError, match=r"refused the key \(401\)"):
        resumed()
    server.answer(speaking(GOOD))
    assert resumed().verdict == "valid"
    assert read_prompt(server.only).messages[-2] == {"role": "assistant", "content": "Hm."}


def test_a_log_replays_whatever_words_asked_again(server, tmp_path):
    log = tmp_path / "log"
    server.answer(speaking("Hm.", GOOD))
    judge("m", server.url, log=log)
    record = json.loads(log.read_text())
    record["exchanges"][1]["prompt"] = "0" * 24
    log.write_text(json.dumps(record))
    assert judge(f"replay/{log}").tokens == 240


def test_a_log_replays_offline(provider, server, tmp_path):
    log = tmp_path / "log.jsonl"
    server.answer(speaking("Hm.", f"Well: {json.dumps(GOOD)}"))
    live = cli("judge", CONTENT, "--json", "--llm", f"{provider}/m", "--llm-url", server.url, "--llm-log", log)
    replayed = cli("judge", CONTENT, "--json", "--llm", f"replay/{log}")
    first, second, record = json.loads(live.stdout), json.loads(replayed.stdout), json.loads(log.read_text())
    assert first | {"id": "", "seconds": 0} == second | {"id": "", "seconds": 0}
    assert len(server.seen) == 2
    assert (record["format"], record["id"], record["result"], record["tokens"]) == (1, first["id"], GOOD, 240)
    assert record["exchanges"][0]["reply"] == "Hm."
    other = cli("judge", "Something else.", "--llm", f"replay/{log}")
    assert other.exit_code == 2 and "no reply to this prompt" in other.stderr


@pytest.mark.parametrize(
    ("line", "message"), [(b'{"id": "a', "not a record"), (b"\xff", "not a record"), (b'{"format": 2}', "newer")]
)
def test_a_bad_log_is_refused_by_line(tmp_path, line, message):
    (tmp_path / "log").write_bytes(b"\n" + line)
    said = failure(f"replay/{tmp_path / 'log'}")
    assert "log:2: " in said and message in said


def test_a_log_is_private_and_plays_back_past_a_torn_record(server, tmp_path):
    log = tmp_path / "log"
    server.answer(speaking(GOOD))
    judge("m", server.url, log=log)
    log.write_bytes(log.read_bytes()[:60])
    judgment = judge("m", server.url, log=log)
    assert judge(f"replay/{log}").verdict == judgment.verdict and log.stat().st_mode & 0o077 == 0


def test_a_record_is_not_joined_to_a_line_that_a_kill_cut_short(server, tmp_path):
    (tmp_path / "log").write_text('{"id": "a')
    server.answer(speaking(GOOD))
    judgment = judge("m", server.url, log=tmp_path / "log")
    assert json.loads((tmp_path / "log").read_text().splitlines()[1])["id"] == judgment.id


@pytest.mark.parametrize("path", ["", "absent/log"])
def test_a_log_that_cannot_be_written_is_found_before_any_call(server, tmp_path, path):
    assert "cannot be written" in failure("m", server.url, log=tmp_path / path)
    assert not server.seen


def test_a_url_without_a_model_is_bad_usage(server):
    done = cli("judge", CONTENT, "--llm-url", server.url)
    assert done.exit_code == 2 and "--llm openai/NAME" in done.stderr
