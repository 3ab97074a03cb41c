"""Past a limit of docs/reference/limits.md, the refusal names it. test_bad_input has those on a file's syntax."""

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import STRING, attempt, cli, document, generate, listing, obj, operation, ref, write


def chained(length, link):
    schemas = {f"S{n}": link(ref(f"S{n + 1}")) for n in range(length)} | {f"S{length}": STRING}
    paths = {"/a": {"post": operation("addNote", body=obj(x=ref("S0")))}, "/b": {"get": operation("getTime")}}
    return document(paths, components={"schemas": schemas})


def sparse(path, size):
    with write(path, b"").open("wb") as file:
        file.truncate(size)
    return path


@pytest.mark.parametrize(
    ("length", "link", "words"),
    [
        (101, lambda inner: inner, "limit of 100 in a row"),
        (101, lambda inner: {"allOf": [inner]}, "100 levels"),
        (12, lambda inner: {"allOf": [inner, inner]}, "limit of 1,000 schemas"),
    ],
)
def test_tangled_references_cost_only_their_operation(tmp_path, length, link, words):
    result = attempt(chained(length, link), tmp_path)
    assert "error[too-deep]" in result.stderr and words in result.stderr
    assert set(listing(tmp_path / "out/demo")) == {"get_time"}


@pytest.mark.parametrize(
    ("length", "link"),
    [
        (99, lambda inner: {"allOf": [inner]}),
        (400, lambda inner: {"type": "array", "items": inner}),
        (30, lambda inner: {"oneOf": [inner, {"type": "array", "items": inner}]}),
    ],
)
def test_long_chains_of_schemas_still_give_a_model(tmp_path, length, link):
    skills = load(generate(chained(length, link), tmp_path))
    assert "x" in skills["add_note"].input_model.model_fields


def test_an_overlay_cannot_multiply_a_long_text(tmp_path):
    doubling = [{"target": "$.info.x", "copy": "$.info.x"}] * 12
    actions = [{"target": "$.info", "update": {"x": ["a" * 100_000]}}, *doubling]
    overlay = write(tmp_path / "overlay.json", {"overlay": "1.1.0", "actions": actions})
    result = attempt(chained(0, None), tmp_path, "--overlay", overlay)
    assert result.exit_code == 2 and "limit of 1,000,000 values" in result.stderr


def test_a_download_has_a_deadline(tmp_path, server, monkeypatch):
    monkeypatch.setattr("skillgen.spec.load._MAX_SECONDS", -1)
    server.answer(Reply(200, chained(0, None)))
    result = attempt(f"{server.url}/api.json", tmp_path)
    assert result.exit_code == 2 and "takes longer than the limit" in result.stderr


def test_large_files_of_other_kinds_are_refused(shop_copy, tmp_path, monkeypatch):
    monkeypatch.setattr("skillgen.cli.inputs._MAX_PIPED", 10)
    sparse(shop_copy / "custom/mine.jsonl", 50_000_001)
    results = {
        "limit of 5 MB": cli("from-arazzo", sparse(tmp_path / "flows.yaml", 6_000_000), shop_copy),
        "limit of 50,000,000 bytes": cli("eval", shop_copy),
        "limit of 10 bytes": cli("call", shop_copy, "query_order", "--args", "-", stdin=" " * 11),
    }
    for words, result in results.items():
        assert result.exit_code == 2 and words in result.stderr


def test_a_large_upload_is_refused_unread(tmp_path, server):
    upload = operation("uploadFile", requestBody={"content": {"application/octet-stream": {}}})
    package = generate(document({"/files": {"post": upload}}), tmp_path)
    with load(package, base_url=server.url, allow_files=tmp_path) as skills:
        result = skills.call("upload_file", {"body": {"path": str(sparse(tmp_path / "big", 500_000_001))}})
    assert "limit of 500,000,000 bytes" in result.hint and not server.seen


@pytest.mark.parametrize(
    ("condition", "words"),
    [("true && " * 300 + "true", "limit of 2,000 characters"), ("(" * 31 + "true" + ")" * 31, "limit of 30 levels")],
    ids=["long", "deep"],
)
def test_a_condition_past_its_limit_is_refused(shop_copy, tmp_path, condition, words):
    step = {"stepId": "a", "operationId": "listOrders", "successCriteria": [{"condition": condition}]}
    file = write(tmp_path / "a.json", {"arazzo": "1.0.0", "workflows": [{"workflowId": "a", "steps": [step]}]})
    result = cli("from-arazzo", file, shop_copy)
    assert result.exit_code == 2 and words in result.stderr


def tree(depth, leaf):
    return {"kind": 9, "children": [tree(depth - 1, leaf)]} if depth else {"kind": leaf}


@pytest.mark.parametrize("word", ["anyOf", "oneOf"])
def test_a_fault_deep_in_a_tree_of_alternatives_is_told_briefly(tmp_path, server, word):
    kinds = [obj("kind", kind={"const": n}, children={"type": "array", "items": ref("Block")}) for n in range(10)]
    page = obj(title=STRING, block=ref("Block"))
    paths = {"/pages": {"post": operation("addPage", body=page, reply=page)}}
    package = generate(document(paths, components={"schemas": {"Block": {word: kinds}}}), tmp_path)
    server.answer(Reply(body={"title": 1, "block": tree(20, "other")}))
    with load(package, base_url=server.url) as skills:
        shallow = skills.call("add_page", {"block": tree(1, "other")})
        deep = skills.call("add_page", {"title": 1, "block": tree(20, "other")})
        assert not server.seen
        sent = skills.call("add_page", {"block": tree(20, 3)})
    assert "kind must be 0" in shallow.hint and "somewhere" not in shallow.hint
    assert deep.error_code == "INVALID_ARGUMENTS" and "title must be of type string" in deep.hint
    assert "children[0] must fit its schema" in deep.hint
    assert sent.status == "success" and len(sent.meta.warnings) == 2


def test_a_fault_behind_doubling_alternatives_is_told_briefly(tmp_path):
    skills = load(generate(chained(30, lambda inner: {"anyOf": [inner, {"type": "array", "items": inner}]}), tmp_path))
    value = 1
    for _ in range(15):
        value = [value]
    result = skills.call("add_note", {"x": value})
    assert result.error_code == "INVALID_ARGUMENTS" and result.hint.startswith("x must fit its schema")
