"""`skillgen from-arazzo`, and the workflows that it writes."""

import json
import shutil
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopback import DROP, Reply
from skillgen_runtime import load
from skillgen_runtime.handlers.workflows.criteria import Criterion
from support import (
    INTEGER,
    STRING,
    cli,
    document,
    failing_tests,
    generate,
    listing,
    obj,
    operation,
    parameter,
    snapshot,
    write,
)

JOB = parameter("id", "path")
SOURCE = document(
    {
        "/session": {"post": operation("logIn", body=obj(user=STRING), reply=obj(token=STRING), security=[])},
        "/jobs": {
            "post": operation("addJob", body=obj("title", title=STRING, size=INTEGER, meta=obj()), reply=obj(id=STRING))
        },
        "/jobs/{id}": {
            "get": operation("getJob", JOB, parameter("tag", schema={"type": "array"}), reply=obj(state=STRING)),
            "delete": operation("deleteJob", JOB),
        },
    },
    components={"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}},
    security=[{"key": []}],
)
ADD = {
    "stepId": "add",
    "operationId": "$sourceDescriptions.jobs.addJob",
    "requestBody": {"payload": {"title": "$inputs.title"}},
    "outputs": {"id": "$response.body#/id"},
}
OF_JOB = [{"name": "id", "in": "path", "value": "$steps.add.outputs.id"}]
LOOK = {"stepId": "look", "operationId": "getJob", "parameters": OF_JOB, "outputs": {"state": "$response.body.state"}}
REMOVE = {
    "stepId": "remove",
    "operationPath": "{$sourceDescriptions.jobs.url}#/paths/~1jobs~1{id}/delete",
    "parameters": OF_JOB,
}
DONE = [{"condition": "$statusCode == 200 && $response.body#/state == 'DONE'"}]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    return generate(SOURCE, tmp_path_factory.mktemp("jobs"))


@pytest.fixture
def package(generated, tmp_path):
    return shutil.copytree(generated, tmp_path / "demo", ignore=shutil.ignore_patterns("__pycache__"))


def flow(*steps, name="runJob", **rest):
    inputs = obj("title", title=STRING, **{"job-size": INTEGER | {"default": 3}})
    return {"workflowId": name, "summary": "Run a job to its end", "inputs": inputs, "steps": steps} | rest


def bring(package, *workflows, url="https://jobs.example/openapi.json", options=(), **rest):
    content = {"arazzo": "1.1.0", "sourceDescriptions": [{"name": "jobs", "url": url}], "workflows": workflows} | rest
    return cli("from-arazzo", write(package.parent / "flows.json", content), package, *options)


@pytest.fixture
def run(package, server, opened):
    def run_first(*workflows, title="a", times=1, **rest):
        result = bring(package, *workflows, url=server.url, options=["--strict"], **rest)
        assert result.exit_code == 0 and server.seen == [], result.stderr
        skills = opened(package)
        return [skills.call("run_job", {"title": title}, confirmed=True, request_id="r") for _ in range(times)][-1]

    return run_first


def sent(server):
    return [f"{seen.method} {seen.target}" for seen in server.seen]


def test_inputs_expressions_retries_and_outputs(run, server, package):
    server.answer(Reply(200, {"id": "j/1"}, {"X-Left": "9"}), *(Reply(200, {"state": one}) for one in ("busy", "done")))
    add = ADD | {"outputs": ADD["outputs"] | {"left": "$response.header.x-left", "asked": "$request.body#/title"}}
    look = LOOK | {"successCriteria": DONE, "onFailure": [{"reference": "$components.failureActions.again"}]}
    look["parameters"] = [*OF_JOB, {"reference": "$components.parameters.tag", "value": "n{$inputs.job-size}"}]
    components = {
        "failureActions": {"again": {"name": "again", "type": "retry", "retryLimit": 2}},
        "parameters": {"tag": {"name": "tag", "in": "query", "value": "none"}},
    }
    outputs = {name: f"$steps.add.outputs.{name}" for name in ("left", "asked")} | {
        "state": "$steps.look.outputs.state"
    }
    result = run(flow(add, look, outputs=outputs | {"absent": "$inputs.title#/x"}), components=components, times=2)
    assert result.data == {"left": "9", "asked": "a", "state": "done", "absent": None} and result.meta.repeated
    assert sent(server) == ["POST /jobs", "GET /jobs/j%2F1?tag=n3", "GET /jobs/j%2F1?tag=n3"]
    assert listing(package)["run_job"]["effect"] == "write" and failing_tests(package, "get_job") == {}
    assert cli("lint", package).exit_code == 0 and load(package).route("run a job to its end").match.name == "run_job"


def test_a_write_is_not_sent_without_what_an_earlier_step_was_to_find(run, server):
    server.answer(Reply(200, {}))
    payload = {"title": "next", "meta": {"after": "$steps.add.outputs.id"}}
    result = run(flow(ADD, ADD | {"stepId": "next", "requestBody": {"payload": payload}}))
    assert (result.error_code, sent(server)) == ("CHECK_FAILED", ["POST /jobs"]) and "add gave no id" in result.hint


def test_a_read_is_not_sent_without_the_filter_that_an_earlier_step_was_to_find(run, server):
    tag = {"name": "tag", "in": "query", "value": "$steps.add.outputs.id"}
    server.answer(Reply(200, {}))
    result = run(flow(ADD, LOOK | {"parameters": [OF_JOB[0] | {"value": "7"}, tag]}))
    assert (result.error_code, sent(server)) == ("CHECK_FAILED", ["POST /jobs"])


def test_a_value_stays_a_value_in_a_payload(run, server):
    text = '{"title": "Job: {$inputs.title}", "size": {$inputs.job-size}, "meta": {"a": [1]}}'
    body = {"payload": text, "replacements": [{"target": "/meta/a/0", "value": "$inputs.title"}]}
    title = '", "size": 9, "x": "{$inputs.job-size}'
    run(flow(ADD | {"requestBody": body}), title=title)
    assert json.loads(server.only.body) == {"title": f"Job: {title}", "size": 3, "meta": {"a": [title]}}


@pytest.mark.parametrize(
    ("reply", "code", "calls"),
    [
        (Reply(200, {"state": "done"}), None, 2),
        (Reply(200, {"state": "stuck"}), None, 3),
        (Reply(404), "JOB_NOT_FOUND", 2),
    ],
)
def test_success_and_failure_actions(run, server, reply, code, calls):
    server.answer(Reply(200, {"id": "1"}), reply, Reply(200))
    stuck = [{"context": "$response.body#/state", "condition": "^st", "type": "regex"}]
    actions = {"onSuccess": [{"name": "stop", "type": "end"}], "successCriteria": DONE}
    shared = [{"name": "clean", "type": "goto", "stepId": "remove", "criteria": stuck}]
    result = run(flow(ADD, LOOK | actions, REMOVE, failureActions=shared))
    assert (result.error_code, len(server.seen)) == (code, calls)
    assert not code or [step["status"] for step in result.data["steps"]] == ["success", "failed"]


def test_criteria_may_accept_an_error_status(run, server):
    server.answer(Reply(200, {"id": "1"}), Reply(404))
    assert run(flow(ADD, LOOK | {"successCriteria": [{"condition": "$statusCode == 404"}]})).status == "success"


@pytest.mark.parametrize(
    ("reply", "code"), [(DROP, "OUTCOME_UNKNOWN"), (Reply(503), "OUTCOME_UNKNOWN"), (Reply(200), "CHECK_FAILED")]
)
def test_a_retry_action_never_repeats_a_write_that_may_have_happened(run, server, reply, code):
    server.answer(reply)
    retry = {"successCriteria": DONE, "onFailure": [{"name": "again", "type": "retry", "retryLimit": 5}]}
    assert run(flow(ADD | retry), times=2).error_code == code and server.only


def test_a_loop_is_bounded(run, server, monkeypatch):
    monkeypatch.setattr("skillgen_runtime.handlers.workflows.run.MAX_CALLS", 12)
    server.answer(Reply(200, {"id": "1"}))
    result = run(flow(ADD, LOOK | {"onSuccess": [{"name": "again", "type": "goto", "stepId": "look"}]}))
    assert (result.error_code, len(server.seen)) == ("STEP_LIMIT", 12)


def test_other_workflows_a_fetched_token_a_selector_and_depends_on(run, server):
    server.answer(Reply(200, {"token": "T0K3N"}), Reply(200, {"id": "1"}), Reply(200, {"logs": [{"n": 1}, {"n": 2}]}))
    login = {
        "stepId": "in",
        "operationId": "logIn",
        "requestBody": {"payload": {}},
        "outputs": {"t": "$response.body#/token"},
    }
    add = {"stepId": "add", "workflowId": "addJob", "outputs": {"id": "$outputs.id"}}
    add["parameters"] = [{"name": "title", "value": "$inputs.title"}]
    key = {"name": "X-Key", "in": "header", "value": "$workflows.signIn.outputs.token"}
    picked = {"context": "$response.body", "selector": "$.logs[?@.n > 1].n", "type": "jsonpath"}
    look = LOOK | {"parameters": [*OF_JOB, key], "outputs": {"n": picked}, "dependsOn": ["add"]}
    result = run(
        flow(look, add, dependsOn=["signIn"], outputs={"n": "$steps.look.outputs.n"}),
        flow(ADD, name="addJob", outputs={"id": "$steps.add.outputs.id"}),
        flow(login, name="signIn", outputs={"token": "$steps.in.outputs.t"}),
    )
    assert (result.data, sent(server)) == ({"n": 2}, ["POST /session", "POST /jobs", "GET /jobs/1"])
    assert [seen.headers["X-Key"] for seen in server.seen] == [None, None, "T0K3N"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"operationId": "addJobs"}, "Did you mean addJob"),
        ({"channelPath": "x"}, "AsyncAPI"),
        ({"sucessCriteria": []}, "Did you mean successCriteria"),
        (
            {"successCriteria": [{"type": "xpath", "context": "$response.body", "condition": "/a"}]},
            "xpath is not supported",
        ),
        ({"successCriteria": [{"condition": "__import__('os').getcwd()"}]}, "cannot be read"),
        ({"successCriteria": [{"type": "jsonpath", "context": "$response.body", "condition": "$["}]}, "JSONPath"),
        ({"outputs": {"a": "$url"}}, "$url is not supported"),
        ({"outputs": {"a": "$inputs.titel"}}, "Did you mean title"),
        ({"requestBody": {"payload": {"title": "$steps.later.outputs.a"}}}, "no step 'later'"),
        ({"requestBody": {"payload": {"size": 1}}}, "needs title"),
        ({"requestBody": {"payload": "<a/>", "contentType": "application/xml"}}, "XML"),
        ({"parameters": [{"name": "X-Key", "in": "header", "value": "s3cret"}]}, "DEMO_KEY"),
        ({"parameters": [{"reference": "$components.parameters.none"}]}, "leads nowhere"),
        ({"onSuccess": [{"name": "a", "type": "goto", "stepId": "nowhere"}]}, "no step"),
        ({"operationId": None, "workflowId": "runJob"}, "cycle"),
        ({"operationId": None, "workflowId": "$sourceDescriptions.other.flow"}, "another Arazzo file"),
    ],
)
def test_what_cannot_run_is_refused_by_name(package, change, words):
    before, result = snapshot(package), bring(package, flow(ADD | change))
    assert (
        (result.exit_code, snapshot(package)) == (2, before)
        and words in result.stderr
        and "s3cret" not in result.stderr
    )


def test_one_refused_workflow_does_not_stop_the_others_unless_strict(package):
    workflows = (flow(ADD, name="getJob"), flow(ADD | {"operationId": "none"}))
    assert bring(package, *workflows, options=["--strict"]).exit_code == 2
    for _ in range(2):
        assert bring(package, *workflows).exit_code == 0
        assert [file.name for file in package.glob("custom/*.json")] == ["get_job_workflow.workflow.json"]


def test_stored_workflows_that_were_not_written_again_are_kept_and_named(package):
    assert "Left" not in bring(package, flow(ADD), flow(ADD, name="dropped"), flow(ADD, name="spoilt")).stdout
    result = bring(package, flow(ADD), flow(ADD | {"operationId": "none"}, name="spoilt"))
    assert "Left as they were: dropped, spoilt." in result.stdout
    assert len(list(package.glob("custom/*.json"))) == 3


@pytest.mark.parametrize("text", ["", "[]", "arazzo: 2.0.0", "arazzo: 1.0.1\nworkflows: [7]", "openapi: 3.1.0", "a: ["])
def test_a_file_that_is_no_arazzo_is_refused(package, tmp_path, text):
    assert cli("from-arazzo", write(tmp_path / "flows.yaml", text), package).exit_code == 2


def test_a_workflow_survives_renames_and_update_reports_what_breaks_it(package, server, tmp_path):
    bring(package, flow(ADD, LOOK))
    write(
        package / "overrides.yaml",
        {"skills": {"add_job": {"name": "start_job", "arguments": {"title": {"name": "label"}}}}},
    )
    assert cli("update", package, "--spec", write(tmp_path / "new.json", SOURCE)).exit_code == 0
    server.answer(Reply(200, {"id": "1"}))
    assert load(package, base_url=server.url).call("run_job", {"title": "a"}).status == "success"

    changed = deepcopy(SOURCE)
    changed["paths"]["/jobs/{id}"]["get"]["parameters"].append(parameter("region", required=True))
    result = cli("update", package, "--spec", write(tmp_path / "new.json", changed))
    assert "broken-workflow" in result.stderr and "Step look: get_job needs region" in result.stderr
    assert list(failing_tests(package, "delete_job")) == ["test_custom[run_job]"]


SCOPE = {
    "statusCode": 200,
    "inputs": {"a.b": "x' || @.n", "n": "7"},
    "response": {"body": {"rows": [{"n": "x"}], "ok": False}},
}


@pytest.mark.parametrize(
    ("condition", "kind", "holds"),
    [
        ("$statusCode >= 200 && ($statusCode < 300 || false)", "simple", True),
        ("$inputs.n > 6.5 && $inputs.n == 7 && $inputs.n != '07'", "simple", True),
        ("!$response.body.ok && $response.body.rows[0].n == 'X'", "simple", True),
        ("$response.body#/none == null && $response.body#/ok != null", "simple", True),
        ("$inputs.a.b == 'X'' || @.n'", "simple", True),
        ("$response.body.ok == 0 || $response.body.none < 1", "simple", False),
        ("$.rows[?@.n == '{$inputs.a.b}']", "jsonpath", False),
        ("$.rows[?@.n != {$inputs.a.b}]", "jsonpath", True),
        ("{$inputs.a.b}", "regex", False),
    ],
)
def test_criteria(condition, kind, holds):
    criterion = Criterion(condition=condition, type=kind, context="$response.body")
    assert criterion.paths() and criterion.holds(SCOPE) == holds


PIECES = [
    "$statusCode",
    "$inputs.n",
    "$response.body#/",
    "$steps.",
    "(",
    ")",
    "!",
    "==",
    "<",
    "&&",
    "||",
    "'",
    "1e9",
    "{",
    "}",
    " ",
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join), st.sampled_from(["simple", "regex", "jsonpath"]))
def test_any_condition_is_true_or_false(condition, kind):
    assert Criterion(condition=condition, type=kind, context="$response.body").holds(SCOPE) in (True, False)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"requestBody": {"payload": {"title": "$input.title"}}}, "Did you mean $inputs?"),
        ({"outputs": {"id": "job {$respone.body#/id}"}}, "Did you mean $response?"),
        ({"parameters": [{"name": "title", "value": "a"}]}, "needs `in`"),
        *(
            ({"requestBody": {"payload": {"title": text}}}, "would be sent as it is")
            for text in ("$env.TITLE", "Job {$title}", "Job $inputs.title", "${inputs.title}", "$INPUTS.title")
        ),
    ],
)
def test_a_slip_is_not_taken_for_a_text(package, change, words):
    assert words in bring(package, flow(ADD | change)).stderr


@pytest.mark.parametrize("text", ["$5.00", "$HOME", "$.items[0]", "US$ 5 for {$inputs.title}", "{$gt: 1}"])
def test_a_text_may_hold_a_dollar_sign(package, text):
    assert bring(package, flow(ADD | {"requestBody": {"payload": {"title": text}}})).exit_code == 0
