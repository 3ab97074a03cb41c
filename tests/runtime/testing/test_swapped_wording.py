"""With no baseline, the generated routing test still fails when skills have each other's wording."""

import json
import shutil

import pytest

from drafts import GOOD
from skillgen_runtime import LoadError
from skillgen_runtime.testing import Suite
from support import SPECS, cli, edit, failing_tests, listing, write

PAIRS = [("shop", "query_order", "list_orders"), ("shop", "cancel_order", "check_stock")]
PAIRS += [("library", "borrow_book", "renew_loan")]


def rewrite(file, change):
    content = json.loads(file.read_bytes())
    change(content["skills"])
    write(file, content)


def swap(first, second, *keys):
    for key in keys:
        first[key], second[key] = second[key], first[key]


def overridden(package, skills):
    write(package / "overrides.yaml", {"skills": skills})
    assert cli("update", package, "--spec", SPECS / "shop.yaml").exit_code == 0
    return Suite(package)


@pytest.mark.parametrize("in_index", [False, True])
@pytest.mark.parametrize(("fixture", "first", "second"), PAIRS)
def test_a_swap_in_the_catalog_fails(request, tmp_path, fixture, first, second, in_index):
    package = shutil.copytree(request.getfixturevalue(fixture), tmp_path / "copy")
    Suite(package).check_routing()
    rewrite(
        package / "catalog.json", lambda all_: swap(*(s for s in all_ if s["name"] in (first, second)), "description")
    )
    if in_index:
        rewrite(package / "routing.json", lambda all_: swap(all_[first], all_[second], "headline", "about", "use_when"))
    with pytest.raises(pytest.fail.Exception, match=first):
        Suite(package).check_routing()


def test_a_swap_in_the_modules_alone_fails(shop_copy):
    edit(shop_copy / "coupon/check_coupon.py", "Check a coupon code.", "Track a parcel.")
    edit(shop_copy / "shipping/track_shipment.py", "Track a parcel.", "Check a coupon code.")
    assert failing_tests(shop_copy, "track_shipment").keys() == {"test_examples[track_shipment]"}


@pytest.mark.parametrize("whose", ["the document's", "the user's"])
def test_a_swap_through_overrides_fails_and_honest_ones_pass(shop_copy, whose):
    texts = {name: one["description"] for name, one in listing(shop_copy).items()}
    texts = texts if whose == "the document's" else {name: one["use_when"] for name, one in GOOD.items()}
    first, second = "cancel_order", "track_shipment"
    overridden(shop_copy, {name: {"use_when": texts[name]} for name in GOOD}).check_routing()
    suite = overridden(shop_copy, {first: {"use_when": texts[second]}, second: {"use_when": texts[first]}})
    with pytest.raises(pytest.fail.Exception, match=f"{first} and {second} seem to have each other's wording"):
        suite.check_routing()


def test_a_case_of_the_users_is_held_to_its_rank(shop_copy):
    case = {"request": "track my parcel", "skill": "track_shipment", "within": 1}
    write(shop_copy / "custom/mine.jsonl", case)
    Suite(shop_copy).check_routing()
    write(shop_copy / "custom/mine.jsonl", case | {"skill": "check_coupon"})
    with pytest.raises(pytest.fail.Exception, match="does not find check_coupon"):
        Suite(shop_copy).check_routing()


def test_a_baseline_with_no_request_is_refused(shop_copy):
    write(shop_copy / "evals/baseline.json", {"format": 1, "requests": []})
    with pytest.raises(LoadError, match="has no request"):
        Suite(shop_copy).check_routing()
