import json
from random import Random

import pytest

from skillgen_runtime import load
from skillgen_runtime.testing.evaluation import variants
from skillgen_runtime.testing.evaluation.cases import EvalCase
from support import ROOT, SPECS, cli, edit, generate, run_pytest, write

CASES = [
    {"request": "where is my parcel", "skill": "track_shipment"},
    {"request": "call off ORD-1002", "skill": "cancel_order", "arguments": {"order_id": "ORD-1002"}},
    {"request": "is PRD-105 sold out", "skill": "get_product", "result": {"status": "success"}},
    {"request": "will it rain tomorrow", "skill": None},
]


def add_cases(package, cases=CASES):
    return write(package / "custom" / "mine.jsonl", "".join(json.dumps(case) + "\n" for case in cases))


def regenerate(package, spec=SPECS / "shop.yaml", **skills):
    write(package / "overrides.yaml", {"skills": skills})
    generate(spec, package.parent.parent, name="shop")


def report(package, *options):
    return json.loads(cli("eval", package, "--json", *options).stdout)


def test_every_skill_has_a_starter_case_whose_arguments_fit(shop):
    header, *cases = map(json.loads, (shop / "evals/starter.jsonl").read_bytes().splitlines())
    skills = load(shop)
    assert header == {"format": 1}
    assert {case["skill"] for case in cases} == {*skills, None}
    for case in filter(lambda case: case["skill"], cases):
        assert case["arguments"].keys() <= skills[case["skill"]].input_schema["properties"].keys()
        assert all(str(value) in case["request"] for value in case["arguments"].values())
        assert case["request"] not in skills[case["skill"]].description


def test_figures_are_by_source_and_namespace_with_intervals(shop_copy):
    add_cases(shop_copy)
    groups = report(shop_copy)["groups"]
    assert list(groups) == ["generated", "generated variants", "user", "user variants"]
    overall = groups["user"]["overall"]
    assert overall["hit_accuracy"] == {"value": 0.667, "low": 0.208, "high": 0.939, "count": 2, "of": 3}
    assert [overall[key]["value"] for key in ("recall_at_5", "recall_at_8", "refusal_rate", "wrong_acceptances")] == [
        1,
        1,
        0,
        0,
    ]
    assert overall["argument_accuracy"] == overall["task_completion"] == "not measured"
    assert groups["user"]["namespaces"]["product"]["hit_accuracy"]["value"] == 0
    assert groups["user"]["confused"] == [
        {"expected": "get_product", "picked": "check_stock", "count": 1, "request": "is PRD-105 sold out"}
    ]
    assert "1 × get_product went to check_stock" in cli("eval", shop_copy).stdout


@pytest.mark.parametrize("key", ["paraphrases", "triggers", "use_when"])
def test_a_case_is_never_scored_against_its_own_text(shop_copy, key):
    regenerate(shop_copy, get_refund={key: ["Feed the purple quokka!"]})
    add_cases(shop_copy, [{"request": "please feed the purple quokkas", "skill": "get_refund"}, CASES[1]])
    assert load(shop_copy).route("feed the purple quokka").match.name == "get_refund"
    found = report(shop_copy)
    assert found["held_out"] > 0
    assert [figures["hit_accuracy"]["value"] for figures in found["groups"]["user"]["namespaces"].values()] == [1, 0]


def test_a_worse_description_fails_eval_and_the_generated_suite(shop_copy, tmp_path):
    add_cases(shop_copy)
    assert cli("eval", shop_copy, "--save-baseline").exit_code == 0
    regenerate(shop_copy)
    assert cli("eval", shop_copy).exit_code == 0
    assert run_pytest(shop_copy, "-k", "routing", cwd=tmp_path).returncode == 0

    spec = write(tmp_path / "shop.yaml", (SPECS / "shop.yaml").read_bytes())
    edit(spec, "summary: Track a parcel", "summary: Get a record")
    edit(spec, "See where a package is now and whether it has arrived", "Gives the record")
    regenerate(shop_copy, spec)
    failed, suite = cli("eval", shop_copy), run_pytest(shop_copy, "-k", "routing", cwd=tmp_path)
    assert (failed.exit_code, suite.returncode) == (1, 1)
    assert '"where is my parcel": was track_shipment, now' in failed.stdout
    assert '"where is my parcel": was track_shipment, now' in suite.stdout


def test_a_neighbour_that_steals_requests_is_caught(shop_copy):
    add_cases(shop_copy)
    cli("eval", shop_copy, "--save-baseline")
    regenerate(
        shop_copy, create_refund={"triggers": ["call off"]}, get_product={"triggers": ["sold out"]}
    )  # a gain too
    against = report(shop_copy)["baseline"]
    assert against["regressions"][0] == "1 of your cases went from right to wrong (lexical)"
    change = {
        "request": "call off ORD-1002",
        "expected": "cancel_order",
        "before": "cancel_order",
        "after": "create_refund",
        "worse": True,
        "embedder": "lexical",
    }
    assert change in against["changes"]


def test_new_cases_and_those_of_removed_skills_are_not_compared(shop_copy):
    cli("eval", shop_copy, "--save-baseline")
    add_cases(shop_copy, [{"request": "quokka", "skill": "get_refund"}])
    before = report(shop_copy)["baseline"]
    assert before["regressions"] == before["changes"] == []
    generate(SPECS / "shop.yaml", shop_copy.parent.parent, "--exclude", "revokeCoupon", name="shop")
    after = report(shop_copy)["baseline"]
    assert after["compared"] == before["compared"] - 2  # its starter case, and that case's variant
    assert "revoke_coupon" not in {change["expected"] for change in after["changes"]}


def test_case_files_as_people_save_them(shop_copy):
    file = add_cases(shop_copy)
    clean = report(shop_copy)
    write(file, b"\xef\xbb\xbf\r\n" + file.read_bytes().replace(b"\n", b" \r\n\t\r\n"))
    assert report(shop_copy) == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"request": "a", "skill"', "not valid JSON"),
        (b'{"request": "a", "skil": null}', "Did you mean skill"),
        (b'{"request": "a"}', "skill: Field required"),
        (b'{"request": "a", "skill": "cancel_ordr"}', "Did you mean cancel_order"),
        (b'{"request": "a", "skill": "cancel_order", "arguments": {"orderid": 1}}', "Did you mean order_id"),
        (b'["a"]', "A case looks like"),
        (b'{"request": "caf\xe9", "skill": null}', "not UTF-8"),
        (b'{"format": 2}', "Format 2"),
    ],
)
def test_a_broken_case_file_is_named_with_its_line(shop_copy, line, cause):
    write(shop_copy / "custom/mine.jsonl", b'{"request": "hi", "skill": null}\n\n' + line)
    result = cli("eval", shop_copy, "--save-baseline")
    assert result.exit_code == 2
    assert "mine.jsonl:3: " in result.stderr and cause in result.stderr
    assert not (shop_copy / "evals/baseline.json").exists()


@pytest.mark.parametrize(
    ("content", "cause"), [("<<<<<<< ours", "baseline.json:1 is damaged"), ({"format": 2}, "newer")]
)
def test_a_broken_baseline_is_named(shop_copy, content, cause):
    write(shop_copy / "evals/baseline.json", content)
    result = cli("eval", shop_copy)
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_variants_keep_the_expected_arguments_true():
    case = EvalCase(
        request="refund 500 cents on ORD-1003",
        skill="create_refund",
        arguments={"order_id": "ORD-1003", "amount_cents": 500},
    )
    made = variants.variants(case, 3)
    assert made == variants.variants(case, 3)
    assert len({one.request for one in (case, *made)}) == 4
    assert all(str(value) in one.request for one in made for value in one.arguments.values())
    assert variants.other_numbers(case, Random(1)).arguments != case.arguments


def test_the_committed_shop_meets_its_baseline():
    against = report(ROOT / "generated_skills/shop")["baseline"]
    assert against["compared"] > 100 and against["regressions"] == []


def test_the_gate_guards_a_paraphrase_even_after_its_case_is_gone(shop_copy):
    regenerate(shop_copy, get_refund={"paraphrases": ["feed the quokka"]})
    file = add_cases(shop_copy, [{"request": "feed the quokka", "skill": "get_refund"}])
    cli("eval", shop_copy, "--save-baseline")
    file.unlink()
    regenerate(shop_copy)
    assert cli("eval", shop_copy).exit_code == 1


def test_unapplied_overrides_and_a_missing_model_are_reported(shop_copy, tmp_path):
    write(shop_copy / "custom/._mine.jsonl", b"\x00\x05\xff")
    write(shop_copy / "overrides.yaml", {"waive": ["no-owner"]})
    assert report(shop_copy)["warnings"] == []
    write(shop_copy / "overrides.yaml", {"owner": "sales"})
    assert "overrides.yaml has changed" in report(shop_copy)["warnings"][0]
    assert cli("eval", shop_copy, "--embedder", tmp_path / "absent").exit_code == 2


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ('{"request": "hello", "skill": null, "skill": "query_order"}', "skill"),
        ('{"request": "hi", "skill": "query_order", "arguments": {"order_id": "1", "order_id": "2"}}', "order_id"),
    ],
)
def test_a_key_given_twice_in_a_case_is_named_with_its_line(shop_copy, line, key):
    write(shop_copy / "custom" / "mine.jsonl", f"{json.dumps(CASES[0])}\n{line}\n")
    result = cli("eval", shop_copy)
    assert result.exit_code == 2
    assert f"mine.jsonl:2: The key '{key}' is given twice." in result.stderr
