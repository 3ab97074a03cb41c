"""A description keeps the document's own prose, in its order, and invents as little as it can."""

import json

import pytest

from support import cli, document, generate, listing, operation

FILLER = " ".join(f"Kiln number {n} stands beside shed {n} near gate {n}a." for n in range(10, 19))


def replying(text):
    return {"responses": {"200": {"description": text}}}


# An operation's id, what the document says of it, and its description.
CASES = [
    ("getSearch", {"description": "Full-text search in the pottery."}, "Full-text search in the pottery."),
    (
        "getOven",
        {"summary": "Oven state", "description": "Simple check to see if the fire is lit."},
        "Oven state. Simple check to see if the fire is lit.",
    ),
    (
        "getGlazes",
        {"description": "Returns the glazes that the API knows, as JSON. They come sorted by hue."},
        "Returns the glazes that the API knows, as JSON. They come sorted by hue.",
    ),
    (
        "getLesson",
        {"summary": "Get a lesson", "description": "Lessons help pupils master one technique."},
        "Get a lesson. Lessons help pupils master one technique.",
    ),
    (
        "getMould",
        {"summary": "Get a mould", "description": "See [the guide](https://example.com). Or ask a potter there."},
        "Get a mould.",
    ),
    ("getWheel", {"description": '"Get the speed of a wheel.'}, "Get the speed of a wheel."),
    (
        "getLabel",
        {"description": "Get a label that meets these rules:\n\n* one line\n* no digits\n"},
        "Get a label that meets these rules: one line; no digits.",
    ),
    (
        "getClay",
        {"description": "Weigh the clay.\n\n## Notes\n\n> At least one bin or barrow is needed."},
        "Weigh the clay. At least one bin or barrow is needed.",
    ),
    ("getSlip", replying("The receipt in printer form"), "Get slip. Returns the receipt in printer form."),
    (
        "getShelf",
        replying("Somebody already rents this place"),
        "Get shelf. On success: Somebody already rents this place.",
    ),
]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    paths = {f"/{name[3:].lower()}": {"get": operation(name, **said)} for name, said, _ in CASES}
    paths |= {
        "/kilns": {"get": operation("getKilns", description=f"Count kilns. {FILLER} Each count incurs a fee.")},
        "/pots": {"post": operation("sendPot", summary="Send a new pot to the shop for selling")},
        "/pots/{code}": {"post": operation("sendPotByCode", summary="Send a pot by code")},
    }
    return generate(document(paths), tmp_path_factory.mktemp("pottery"))


@pytest.fixture(scope="module")
def skills(package):
    return listing(package, "operation")


@pytest.mark.parametrize(("name", "expected"), [(name, expected) for name, _, expected in CASES])
def test_the_documents_own_words_make_the_description(skills, name, expected):
    assert skills[f"GET /{name[3:].lower()}"]["description"] == expected


def test_long_prose_keeps_its_start_and_its_last_warning(skills):
    description = skills["GET /kilns"]["description"]
    assert description.startswith("Count kilns. Kiln number 10") and description.endswith("Each count incurs a fee.")
    assert "number 18" not in description


def test_a_neighbour_that_does_the_same_job_is_only_named(skills):
    description = skills["POST /pots/{code}"]["description"]
    assert "Not for" not in description and description.endswith("See also send_pot.")


def test_lint_asks_for_use_when_only_where_the_description_repeats_the_name(package):
    findings = json.loads(cli("lint", package, "--json").stdout)
    assert [one["place"] for one in findings if one["code"] == "no-use-when"] == ["get_mould"]
