"""A description keeps the document's own prose, in its order, and invents as little as it can."""

import json

import pytest

from support import STRING, cli, document, generate, listing, obj, operation, parameter

CODE, VASE = parameter("code", "path"), obj(id=STRING, name=STRING)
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
    ("getShelf", replying("Somebody already rents this place"), "Get shelf."),
    ("getTools", {"summary": "Get my tools", **replying("Returns a list of overdue bills.")}, "Get my tools."),
    ("getFairs", {"summary": "the Picked for You page"}, "The Picked for You page."),
    (
        "getNote",
        {"description": "Get a note. Each new line becomes a <br/> tag.<br/>Bold <b>words</b> stay as written."},
        "Get a note. Each new line becomes a <br/> tag. Bold words stay as written.",
    ),
    (
        "getSeal",
        {"description": "Use this endpoint to fetch a permanent seal for the door."},
        "Fetch a permanent seal for the door.",
    ),
    (
        "getStall",
        {"description": "Get a market stall.\n\nNorth and south halls\n* first aisle left\n* second aisle right"},
        "Get a market stall.",
    ),
]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    paths = {f"/{name[3:].lower()}": {"get": operation(name, **said)} for name, said, _ in CASES}
    paths |= {
        "/kilns": {"get": operation("getKilns", description=f"Count kilns. {FILLER} Each count incurs a fee.")},
        "/pots": {"post": operation("sendPot", summary="Send a new pot to the shop for selling")},
        "/pots/{code}": {"post": operation("sendPotByCode", summary="Send a pot by code")},
        "/pots/{code}/lid": {
            "put": operation("replaceLid", CODE, summary="Replace the cover", body=obj(name=STRING, status=STRING)),
            "patch": operation(
                "updateLid", CODE, description="Only its name can be changed.", body=obj(name=STRING, status=STRING)
            ),
        },
        "/photos": {"get": operation("getPhotos", description="Get photos of the handles and the spouts.")},
        "/photos/handles": {"get": operation("getPhotoHandles", summary="Get the large photos of handles")},
        "/vases": {
            "get": operation("listVases", summary="List the tall vases", reply={"type": "array", "items": VASE}),
            "options": operation(None),
        },
        "/vases/{id}": {"options": operation(None, parameter("id", "path"), summary="CORS support", reply=VASE)},
        "/pass": {"post": operation("getAccessToken", reply=obj(name=STRING, email=STRING, access_token=STRING))},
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


@pytest.mark.parametrize("key", ["POST /pots/{code}", "GET /photos", "PATCH /pots/{code}/lid"])
def test_a_neighbour_whose_job_the_skill_may_do_is_not_named(skills, key):
    assert "Not for" not in skills[key]["description"]


def test_a_put_points_to_its_patch(skills):
    assert skills["PUT /pots/{code}/lid"]["description"].endswith("To change only some fields, use update_lid.")


def test_no_field_is_called_editable_where_the_document_limits_them(skills):
    assert "change the name or status" in skills["PUT /pots/{code}/lid"]["description"]
    assert "Use when" not in skills["PATCH /pots/{code}/lid"]["description"]


def test_the_field_that_a_skill_is_named_for_comes_first(skills):
    assert "Returns the fields access_token, name and email." in skills["POST /pass"]["description"]


def test_a_preflight_is_called_what_it_is_and_is_nobodys_neighbour(skills):
    assert skills["OPTIONS /vases"]["name"] == "get_allowed_methods_for_vases"
    assert skills["OPTIONS /vases/{id}"]["description"].startswith("Send an OPTIONS request, which only asks")
    assert not any("allowed_methods" in skill["description"] for skill in skills.values())


def test_lint_asks_for_use_when_only_where_the_description_repeats_the_name(package):
    findings = json.loads(cli("lint", package, "--json").stdout)
    asked = {one["place"] for one in findings if one["code"] == "no-use-when"}
    assert asked == {"get_mould", "get_shelf", "send_pot_by_code"}
