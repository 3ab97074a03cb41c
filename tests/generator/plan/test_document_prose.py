"""What a document says in prose reaches the skill: deprecation, consequences, values and replies."""

import pytest

from skillgen.support.prose import says_deprecated
from skillgen_runtime import load
from support import STRING, document, generate, listing, obj, operation, parameter

DONE = {"200": {"description": "Done"}}


def missing(name, text):
    return {"get": operation(name, responses=DONE | {"404": {"description": text}})}


PATHS = {
    "/telegrams": {
        "post": operation("sendTelegram", description="DEPRECATED. Use the new /letters endpoint. Send a telegram.")
    },
    "/letters": {"post": operation("writeLetter", summary="Write a letter")},
    "/faxes": {"get": operation("listFaxes", summary="[Deprecated] List faxes", description="Use the inbox instead.")},
    "/trays": {"get": operation(summary="List trays", deprecated=True)},
    "/api/trays": {"get": operation(summary="List trays")},
    "/sacks/{id}/haul": {
        "post": operation("haulSack", summary="Haul Sack", description="Haul letters in a given sack to the depot.")
    },
    "/boxes/{id}": {
        "delete": operation("deleteBox", summary="Remove box", description="Its keys are permanently deleted too."),
        "patch": operation("updateBox", parameter("id", "path"), body=obj(id=STRING, label=STRING)),
    },
    "/stamps": {
        "post": operation(
            "printStamp",
            parameter("colour"),
            summary="Print a stamp",
            description="Try it below. Colours allowed are: red, blue",
            responses={"200": {"description": "OK. Returns the serial number"}},
        )
    },
    "/vans/{name}/routes/{day}": missing("getRoute", "Not Found. No van with such name"),
    "/depots/{id}": missing("getDepot", "Returned if the given van ID does not exist"),
    "/login": {"post": operation(body=obj(apikey=STRING, userkey=STRING, username=STRING))},
    "/words/password": {"get": operation("generatePassword", parameter("length"), summary="Generate password")},
    "/words/renewed": {"get": operation("makeOne", parameter("email"), summary="Generate password")},
    "/keys": {"get": operation("generateKey", summary="Generate a random API key")},
    "/engines/{id}/{action}": {"get": operation(summary="Perform action on an engine")},
    "/limits/{id}": {"get": operation("getLimit")},
    "/v2/limits/{id}": {"get": operation("getQuota"), "patch": operation("updateQuota")},
    "/filings": {"post": operation("createFiling", summary="Submit a new document")},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(document(PATHS), tmp_path_factory.mktemp("post"))


@pytest.fixture(scope="module")
def skills(package):
    return listing(package, "operation")


@pytest.mark.parametrize(
    ("key", "opening"),
    [
        ("POST /telegrams", "Deprecated. Use write_letter instead. Send a telegram."),
        ("GET /faxes", "Deprecated. Use the inbox instead. List faxes."),
        ("GET /trays", "Deprecated. Use list_trays instead. List trays."),
        ("POST /sacks/{id}/haul", "Haul letters in a given sack to the depot."),
        ("DELETE /boxes/{id}", "Remove box. Its keys are permanently deleted too."),
        ("POST /stamps", "Print a stamp. Colours allowed are: red, blue. Returns the serial number."),
    ],
)
def test_the_description_keeps_what_the_document_says(skills, key, opening):
    assert skills[key]["description"].startswith(opening)


@pytest.mark.parametrize(
    "text",
    [
        "Deprecated fields are left out.",
        "List deprecated images",
        "Sends a fax. The cover option is deprecated.",
        "This endpoint will soon be deprecated.",
        "Lists faxes. Sorts by name (deprecated)",
    ],
)
def test_a_mention_of_deprecation_deprecates_nothing(text):
    assert not says_deprecated(text)


def test_the_live_twin_has_the_plain_name(skills):
    assert [skills[key]["name"] for key in ("GET /api/trays", "GET /trays")] == ["list_trays", "list_trays_deprecated"]


def test_an_argument_has_the_values_that_the_operation_lists(skills):
    colour = skills["POST /stamps"]["input_schema"]["properties"]["colour"]
    assert colour["description"] == "Colours allowed are: red, blue."


def test_a_logins_keys_and_a_second_id_are_no_arguments(skills):
    assert sorted(skills["POST /login"]["arguments"]) == ["username"]
    assert sorted(skills["PATCH /boxes/{id}"]["arguments"]) == ["id", "label"]


def test_a_404_names_what_is_missing_unless_the_path_rules_that_out(package):
    with load(package) as loaded:
        codes = [loaded[name].examples[1].result.error_code for name in ("get_route", "get_depot")]
    assert codes == ["VAN_NOT_FOUND", "DEPOT_NOT_FOUND"]


def test_only_made_up_data_is_a_read(skills):
    assert skills["GET /words/password"]["effect"] == "read"
    keys = ("GET /words/renewed", "GET /keys", "GET /engines/{id}/{action}", "POST /filings")
    assert {skills[key]["effect"] for key in keys} == {"destructive"}


def test_a_write_is_settled_by_a_read_of_its_own_version(package):
    with load(package) as loaded:
        assert loaded["update_quota"].policy.settled_by == ["get_quota"]
