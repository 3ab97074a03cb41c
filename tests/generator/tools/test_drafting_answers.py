"""`skillgen draft --ask` and `--answers`."""

import json
import shutil

import jsonschema_rs
import pytest
import yaml_rs

from drafts import GOOD, NONSENSE, answer_to, cards
from skillgen_runtime import load
from support import SPECS, cli, document, edit, failing_tests, generate, listing, operation, snapshot, write

CANCEL = GOOD["cancel_order"]


def stored(package):
    return yaml_rs.loads((package / "drafts.yaml").read_text(encoding="utf-8"))["skills"]


def ask(package, *options, skills=tuple(GOOD)):
    file = package.parent / "questions.jsonl"
    result = cli("draft", package, "--ask", file, *(f"--skill={name}" for name in skills), *options)
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def line(question, drafts=GOOD):
    return json.dumps({"id": question["id"], "answer": answer_to(question["prompt"], drafts)}, ensure_ascii=False)


def take(package, content, *options):
    file = package.parent / "answers.jsonl"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return cli("draft", package, "--answers", file, *options)


def test_the_questions_cover_each_skill_once_and_change_nothing(shop_copy):
    before, questions = snapshot(shop_copy), ask(shop_copy, skills=())
    assert sorted(name for one in questions for name in one["skills"]) == sorted(listing(shop_copy))
    assert all(8 <= len(one["skills"]) <= 12 for one in questions[:-1]) and snapshot(shop_copy) == before
    for one in questions:
        assert list(one) == ["id", "skills", "prompt", "schema"]
        jsonschema_rs.validate(one["schema"], answer_to(one["prompt"], lambda _: CANCEL))


def test_a_refused_draft_comes_back_with_its_reason_and_the_rest_is_kept(shop_copy):
    [question] = ask(shop_copy)
    mixed = CANCEL | {"paraphrases": [*CANCEL["paraphrases"], 7, "x" * 300, "never mind, keep your kettle"]}
    first = line(question, GOOD | {"cancel_order": mixed, "check_stock": GOOD["track_shipment"]})
    result = take(shop_copy, first, "--by", "my-model")
    assert result.exit_code == 0 and "Accepted 2 of 3" in result.stdout and "21 skills left" in result.stdout
    kept = stored(shop_copy)["cancel_order"]
    assert kept["paraphrases"] == [*CANCEL["paraphrases"], "never mind, keep your kettle"]
    assert kept["model"] == "my-model"
    [again] = ask(shop_copy)
    [card] = cards(again["prompt"])
    assert card["skill"] == "check_stock" and "fits track_shipment better" in card["refused"][0]
    edit(shop_copy / "drafts.yaml", "keep your kettle", "keep the teapot")
    assert "Accepted 1 of 1" in take(shop_copy, f"{first}\n{line(again)}").stdout
    assert not ask(shop_copy) and "keep the teapot" in (shop_copy / "routing.json").read_text()


def test_a_skill_is_left_alone_after_three_refusals(shop_copy):
    for number in range(3):
        [question] = ask(shop_copy, skills=["cancel_order"])
        assert take(shop_copy, line(question, {"cancel_order": NONSENSE | {"keywords": [f"n{number}"]}})).exit_code == 1
    assert not ask(shop_copy, skills=["cancel_order"]) and ask(shop_copy, "--redo", skills=["cancel_order"])


def test_order_and_batches_make_no_difference(shop_copy, tmp_path):
    other = shutil.copytree(shop_copy, tmp_path / "other" / shop_copy.name)
    lines = [line(*ask(shop_copy, skills=[name])) for name in GOOD]
    take(shop_copy, "\n".join(lines))
    for one in reversed(lines):
        take(other, one)
    assert stored(other) == stored(shop_copy) and stored(other).keys() == GOOD.keys()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: f"```jsonl\r\n{text}\r\n```\r\n".encode("utf-8-sig"),
        lambda text: json.dumps([json.loads(text)], indent=2).encode("utf-16"),
        lambda text: json.dumps(json.loads(text) | {"answer": f"```\n{json.dumps(json.loads(text)['answer'])}\n```"}),
    ],
    ids=["fenced", "indented array", "reply as text"],
)
def test_answers_are_read_however_they_were_saved(shop_copy, saved):
    result = take(shop_copy, saved(line(*ask(shop_copy))))
    assert result.exit_code == 0 and "Accepted 3 of 3" in result.stdout and "answers.jsonl" not in result.stderr
    assert not ask(shop_copy)


def test_a_damaged_file_loses_no_whole_draft_and_the_rest_is_named_by_line(shop_copy):
    [question] = ask(shop_copy)
    whole = line(question).encode()
    cut = whole[: whole.rindex(b'"paraphrases"')] + '"退'.encode()[:-1]
    unknown = b'{"id": "x", "answer": {"drafts": [{"skill": "cancel_ordr"}, 5]}}'
    result = take(shop_copy, b"\n".join([b"Here you are:", cut, unknown, b'{"id": "x", "answer": null}']))
    assert result.exit_code == 1 and "Accepted 2 of 2" in result.stdout
    for said in (":1: This is not an answer", ":2: This is cut off", ":3: There is no skill", ":4: This holds no"):
        assert f"answers.jsonl{said}" in result.stderr
    assert [one["skills"] for one in ask(shop_copy)] == [question["skills"][-1:]]


def test_answers_for_an_older_package_are_kept_and_a_changed_skill_is_asked_again(tmp_path):
    spec = shutil.copy(SPECS / "shop.yaml", tmp_path / "shop.yaml")
    package = generate(spec, tmp_path, name="shop")
    answers = line(*ask(package))
    edit(spec, "summary: Track a parcel", "summary: Track a parcel to the door")
    write(package / "overrides.yaml", {"skills": {"cancel_order": {"name": "scrap_order"}}})
    assert cli("update", package).exit_code == 0
    result = take(package, answers)
    assert "Accepted 3 of 3" in result.stdout and "answers.jsonl:1: track_shipment has changed" in result.stderr
    assert "before it has shipped" in listing(package)["scrap_order"]["description"]
    [again] = ask(package, skills=["scrap_order", "track_shipment", "check_stock"])
    assert again["skills"] == ["track_shipment"]
    take(package, f"{line(again)}\n{answers}")
    assert not ask(package, skills=["track_shipment"])


def test_a_language_adds_paraphrases_to_a_draft(shop_copy):
    take(shop_copy, line(*ask(shop_copy)))
    [question] = ask(shop_copy, "--language", "zh", skills=["cancel_order"])
    assert cards(question["prompt"])[0]["languages"] == ["zh"] and "use_when" not in question["prompt"]
    chinese = {"translations": [{"language": "zh", "paraphrases": ["帮我取消订单", "这单我不要了"]}]}
    assert take(shop_copy, line(question, {"cancel_order": chinese})).exit_code == 0
    assert stored(shop_copy)["cancel_order"]["paraphrases"] == CANCEL["paraphrases"]
    assert not ask(shop_copy, "--language", "zh", skills=["cancel_order"])
    with load(shop_copy) as skills:
        assert skills.search("我想取消昨天的订单")[0].name == "cancel_order"


def test_a_draft_mends_gaps_and_only_flags_an_effect(tmp_path):
    parameters = [
        {"name": "ttl", "in": "query", "schema": {"type": "integer"}},
        {"name": "tag", "in": "query", "schema": {"type": "string"}, "description": "Only notes filed under this."},
    ]
    package = generate(document({"/notes": {"get": operation("listNotes", parameters=parameters)}}), tmp_path)
    [question] = ask(package, skills=())
    assert cards(question["prompt"])[0].items() >= {"needs_summary": True, "describe": ["ttl"]}.items()
    mended = {
        "use_when": "The user wants to list all notes.",
        "paraphrases": ["which notes did I jot down"],
        "summary": "List the notes that are still kept",
        "arguments": [{"name": "ttl", "text": "Seconds to live."}, {"name": "tag", "text": "Not this."}],
        "risk": "It purges expired notes.",
        "effect": "destructive",
    }
    assert "list_notes: It purges expired notes." in take(package, line(question, lambda _: mended)).stdout
    skill = listing(package)["list_notes"]
    assert skill["effect"] == "read"
    assert skill["description"].startswith("List notes. List the notes that are still kept.")
    described = {name: one.get("description") for name, one in skill["input_schema"]["properties"].items()}
    assert described == {"ttl": "Seconds to live.", "tag": "Only notes filed under this."}
    assert not failing_tests(package, "list_notes")


def test_a_question_shows_the_form_of_each_value(tmp_path):
    schemas = {
        "code": {"$ref": "#/components/schemas/Code"},
        "since": {"type": "string", "format": "date-time", "nullable": True},
        "kinds": {"type": "array", "items": {"type": "string", "enum": ["memo", "todo"]}},
        "page": {"type": "integer", "format": "int64"},
    }
    parameters = [{"name": name, "in": "query", "schema": schema} for name, schema in schemas.items()]
    spec = document({"/notes": {"get": operation("listNotes", parameters=parameters)}})
    spec["components"] = {"schemas": {"Code": {"type": "string", "pattern": "^N-[0-9]{4}$"}}}
    [question] = ask(generate(spec, tmp_path), skills=())
    takes = cards(question["prompt"])[0]["takes"].split()
    assert sorted(takes) == ["code(/^N-[0-9]{4}$/)", "kinds(memo|todo)", "page", "since(<date-time>)"]


def test_a_draft_may_use_the_everyday_word_for_a_thing(tmp_path):
    paths = {
        "/orgs": {"post": operation("createOrg", summary="Create an organization")},
        "/orgs/hooks": {"post": operation("createOrgHook", summary="Create a hook")},
    }
    package = generate(document(paths), tmp_path)
    hook = {
        "use_when": "The user wants to create a new webhook for a whole organization.",
        "paraphrases": ["add a webhook to our organization", "notify our chat of every push in the org"],
    }
    take(package, line(*ask(package, skills=["create_org_hook"]), lambda _: hook))
    assert stored(package)["create_org_hook"]["use_when"] == hook["use_when"]


def test_a_wrong_file_is_named_and_left_alone(shop_copy, tmp_path):
    answers = write(tmp_path / "mine.jsonl", line(*ask(shop_copy)))
    before, text = snapshot(shop_copy), answers.read_text()
    results = {
        "other than questions": cli("draft", shop_copy, "--ask", answers),
        "cannot be written": cli("draft", shop_copy, "--ask", tmp_path / "missing" / "questions.jsonl"),
        "holds no answer": cli("draft", shop_copy, "--answers", shop_copy.parent / "questions.jsonl"),
        "missing.jsonl": cli("draft", shop_copy, "--answers", tmp_path / "missing.jsonl"),
        "only one of": cli("draft", shop_copy, "--answers", answers, "--ask", answers),
    }
    for message, result in results.items():
        assert result.exit_code == 2 and message in result.stderr
    assert snapshot(shop_copy) == before and answers.read_text() == text
