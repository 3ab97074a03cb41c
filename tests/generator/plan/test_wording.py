"""Names, error codes and descriptions, as a reviewer reads them."""

import pytest

from skillgen_runtime import load
from support import INTEGER, STRING, as_json, document, generate, listing, obj, operation, parameter

# An operation, its operationId and summary, and the name that it should get.
NAMES = [
    ("GET /items/{id}", "read_item_items__id__get", None, "read_item"),
    ("GET /owls", "OwlsController_findAll", None, "list_owls"),
    ("GET /owls/{id}", "OwlsController_findOne", None, "get_owl"),
    ("PATCH /kites/{id}", "kites_partial_update", None, "update_kite"),
    ("PUT /kites/{id}", "kites_update", None, "replace_kite"),
    ("POST /#Action=AddLabel", "POST_AddLabel", None, "add_label"),
    ("GET /#Action=AddLabel", "GET_AddLabel", None, "add_label_via_query"),
    ("GET /getDraft", "getDraftUsingGET", None, "get_draft"),
    ("POST /getDraft", "getDraftUsingPOST", None, "query_draft"),
    ("PUT /vaults/{vaultName}", "Vaults_CreateOrUpdate", None, "create_or_update_vault"),
    ("DELETE /v2/{name}", "farm.projects.barns.stalls.delete", None, "delete_stall"),
    ("GET /v2/{parent}/stalls", "farm.projects.barns.stalls.list", None, "list_stalls"),
    ("GET /boats/{id}/actions/{action_id}", None, "Get an Action for a Boat", "get_boat_action"),
    ("POST /boats/{id}/actions/moor", None, None, "moor_boat"),
    ("POST /horns/{id}/unsilence", None, "Unsilences a horn", "unsilence_horn"),
    ("DELETE /{realm}", None, "Delete the realm", "delete_realm"),
    ("POST /fish/species", "classifySpecies", None, "classify_species"),
    ("GET /timeseries/{id}", None, None, "get_timeseries"),
    ("GET /stops/{id}/route_type/{route_type}", "getStop", None, "get_stop"),
    ("GET /ports", None, "Retrieve a list of ports", "list_ports"),
    ("GET /v3/tides", "getTidesV3", None, "get_tides"),
    ("GET /v1/buoys/{id}", "getBuoyV1", None, "get_buoy_v1"),
    ("GET /v2/buoys/{id}", "getBuoyV2", None, "get_buoy_v2"),
    ("GET /ships/{id}/notes", "listNotes", None, "list_ship_notes"),
    ("GET /docks/{id}/notes", "listNotes_1", None, "list_dock_notes"),
    ("GET /variables/name/{name}", "read_variable_by_name", None, "read_variable_by_name"),
    ("GET /sailors/by-email/{email}", "findSailorByEmail", None, "find_sailor_by_email"),
    ("GET /crates/{id}", None, "Show me details about a crate", "show_crate"),
    ("GET /export/charts", "exportCharts", "Export charts for a voyage", "export_charts"),
    ("POST /tools/sharefile", "tools.shareFile", None, "share_file"),
    ("GET /remarks/{kind}-remarks", None, None, "list_remarks"),
    ("PATCH /books/{id}", "booksPartialUpdate", None, "update_book"),
    ("PATCH /maps/{id}", "maps.partial_update", None, "update_map"),
    ("GET /usergroups", None, "All user groups", "list_user_groups"),
    ("GET /gethulldata", None, "Facts about the hull", "get_hull_data"),
    ("GET /crews/{id}/webhooks", None, "Web calls that hook into a crew", "list_crew_webhooks"),
    ("GET /commands", "sendCommand", "List commands", "list_commands"),
    ("GET /lookup", "lookup", "Look up a barcode", "lookup_barcode"),
    ("POST /berths/info", None, "Given a berth's id, return what is known of it", "get_berth_info"),
    ("POST /forecast", None, "Weather at sea", "submit_forecast"),
    ("POST /lockers", None, "Lockers", "create_locker"),
    ("POST /posts/{id}/unreblog", None, None, "unreblog_post"),
    ("PATCH /ferry/confirmPayment", "confirmPayment5", None, "confirm_payment"),
    ("GET /salesInvoices/{id}", "SalesInvoices_Get", None, "get_sales_invoice"),
    ("GET /{dialect}/knots", "listKnots", None, "list_knots"),
    ("GET /journals/get/{issn}", "getJournal", None, "get_journal"),
    ("POST /prose/humanize", None, "Humanize prose", "humanize_prose"),
    ("POST /bank/iban/validator", None, None, "validate_iban"),
    ("POST /login", None, None, "log_in"),
    ("GET /fleets/{id}/tugs/query", None, None, "search_fleet_tugs"),
    ("GET /boards/{id}/query", None, None, "get_board_query"),
    ("POST /cases/{desk}/add", None, "Open case with chosen desk", "open_case"),
    ("POST /flares", None, "Order a flare", "order_flare"),
    ("POST /night", None, "Order a flare with a parachute", "order_flare_with_parachute"),
]


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    paths = {}
    for key, identifier, summary, _ in NAMES:
        method, path = key.split()
        paths.setdefault(path, {})[method.lower()] = operation(identifier, summary=summary)
    return generate(document(paths), tmp_path_factory.mktemp("names"))


def test_names_are_verb_and_noun(named):
    found = {key: skill["name"] for key, skill in listing(named, "operation").items()}
    assert found == {key: name for key, *_, name in NAMES}


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("read_variable_by_name", "VARIABLE_NOT_FOUND"),
        ("find_sailor_by_email", "SAILOR_NOT_FOUND"),
        ("get_stop", "STOP_NOT_FOUND"),
        ("delete_stall", "STALL_NOT_FOUND"),
        ("list_stalls", "BARN_NOT_FOUND"),
        ("list_knots", "NOT_FOUND"),
        ("get_journal", "JOURNAL_NOT_FOUND"),
        ("open_case", "NOT_FOUND"),
    ],
)
def test_not_found_names_the_resource(named, name, code):
    assert load(named)[name].examples[1].result.error_code == code


@pytest.fixture(scope="module")
def lamps(tmp_path_factory):
    lamp, identifier = obj(id=STRING, name=STRING, color=STRING), parameter("id", "path")
    page = obj(total=INTEGER, lamps={"type": "array", "items": lamp})
    filters = [parameter(name) for name in ("name", "color", "skip")]
    fields = obj(name=STRING | {"description": "The name."}, color=STRING | {"description": "colour of its light"})
    paths = {
        "/lamps": {"get": operation("listLamps", *filters, summary="List lamps", reply=page)},
        "/lamps/{id}": {
            "get": operation("getLamp", identifier, summary="Lamps Get", reply=lamp),
            "patch": operation("updateLamp", identifier, description="This endpoint updates a lamp.", body=fields),
            "delete": operation("deleteLamp", identifier, summary="Delete Lamp"),
        },
        "/lamps/name/{name}": {"delete": operation("deleteLampByName", summary="Delete Lamp By Name")},
    }
    return listing(generate(document(paths), tmp_path_factory.mktemp("lamps")))


def test_a_description_says_what_comes_back_and_which_neighbour_to_use(lamps):
    assert lamps["list_lamps"]["description"] == (
        "List lamps. Each item has the fields id, name and color. Use when you need to find them by name or color. "
        "Not for a single lamp (use get_lamp)."
    )
    assert lamps["get_lamp"]["description"] == (
        "Get lamp. Returns fields such as name and color. Not for listing lamps (use list_lamps)."
    )
    assert lamps["update_lamp"]["description"] == "Updates a lamp. Use when the user wants to change the name or color."


def test_a_skill_is_not_said_to_be_unfit_for_what_it_does(lamps):
    assert "Not for" not in lamps["delete_lamp_by_name"]["description"]


def test_an_argument_with_nothing_to_say_has_no_description(lamps):
    def descriptions(name):
        return {key: found.get("description") for key, found in lamps[name]["input_schema"]["properties"].items()}

    assert descriptions("list_lamps") == {"name": None, "color": None, "skip": "How many results to skip."}
    assert descriptions("update_lamp") == {
        "id": "The lamp's id. Get it from list_lamps.",
        "name": None,
        "color": "Colour of its light.",
    }


@pytest.mark.parametrize(("halls", "hint"), [("/halls", "Get it from list_free_seats."), (None, None)])
def test_a_hint_names_a_list_of_the_very_thing_and_never_a_mere_mention(halls, hint, tmp_path):
    def lists(name, *parameters, **fields):
        return {"get": operation(name, *parameters, reply={"type": "array", "items": obj(id=STRING, **fields)})}

    book = operation("bookSeat", body=obj("seatId", seatId=STRING))
    paths = {
        "/halls/{hallId}/seats": lists("listFreeSeats", parameter("hallId", "path")),
        "/bookings": lists("listBookings", seatId=STRING) | {"post": book},
    } | ({halls: lists("listHalls")} if halls else {})
    seat = listing(generate(document(paths), tmp_path))["book_seat"]["input_schema"]["properties"]["seatId"]
    assert seat.get("description") == hint


@pytest.fixture(scope="module")
def harbour(tmp_path_factory):
    def missing(name, text):
        return {"get": operation(name, responses={"200": {"description": "Done"}, "404": {"description": text}})}

    def only_default(name, **fields):
        return {
            "get": operation(name, responses={"default": {"description": "Any", "content": as_json(obj(**fields))}})
        }

    fields = obj(
        motto=STRING | {"description": "Words on the flag\nMaximum of 256 characters."},
        mark=STRING | {"description": "Written as <Table code> and a number, issued by the\nHarbour office."},
        title=STRING,
        notes=STRING,
        modified_date=STRING,
        limit=INTEGER,
        orderby=STRING,
        created=STRING,
    )
    cabin = obj(id=STRING, name=STRING, doorSecret=STRING)
    paths = {
        "/chart": {"get": operation("getJsonChart", summary="Get the chart of the harbour in JSON format")},
        "/tidedata": {"get": operation(description="Tide data")},
        "/lookup": {"get": operation(description="Generic endpoint for lookup of barcodes")},
        "/flags/{id}": {"patch": operation("updateFlag", body=fields)},
        "/songs/{id}/for-edit": {"get": operation()},
        "/fleets/{owner}": missing("getFleets", "The specified organization was not found"),
        "/piers/{owner}": missing("getPiers", "The specified port or town was not found"),
        "/masts/{id}": missing("getMast", "The requested resource was not found"),
        "/sails/{id}": missing("getSail", "The ship or sail does not exist"),
        "/lookup/{code}": missing("lookup", "Not found"),
        "/cabins": {
            "get": operation("listCabins", reply=obj(sum=INTEGER, cabins={"type": "array", "items": cabin})),
            "post": operation("addCabin", summary="Add a cabin", reply=obj(cabin={"type": "object"})),
        },
        "/voyages/{id}": {
            "patch": operation(
                "updateVoyage",
                summary="Update Voyage",
                description="Updates the voyage of a skipper (new in 2)\nOnly the skipper can change the plan. "
                "Our powerful platform makes sailing easy.",
                body=obj("name", name=STRING, plan=STRING, planAccessToken=STRING),
            )
        },
        "/wind": only_default("getWind", code=INTEGER, message=STRING),
        "/rain": only_default("getRain", code=INTEGER, message=STRING, data=STRING),
    }
    return generate(document(paths), tmp_path_factory.mktemp("harbour"))


def test_the_documents_words_come_before_an_echo_of_the_name(harbour):
    skills = listing(harbour, "operation")
    assert skills["GET /chart"]["description"] == "Get the chart of the harbour in JSON format."
    assert skills["GET /tidedata"]["description"] == "Get tide data."
    assert skills["GET /lookup"]["description"] == "Lookup of barcodes."


def test_a_fuller_opening_replaces_the_summary_and_sales_talk_and_credentials_are_left_out(harbour):
    assert listing(harbour)["update_voyage"]["description"] == (
        "Updates the voyage of a skipper (new in 2). Only the skipper can change the plan. "
        "Use when the user wants to change the name or plan."
    )


def test_a_wrapper_is_not_said_to_be_what_comes_back(harbour):
    skills = listing(harbour)
    assert skills["list_cabins"]["description"] == "List cabins. Each item has fields such as id and name."
    assert skills["add_cabin"]["description"] == "Add a cabin."


def test_an_unknown_thing_is_plainly_not_found(harbour):
    name = listing(harbour, "operation")["GET /lookup/{code}"]["name"]
    assert load(harbour)[name].examples[1].result.error_code == "NOT_FOUND"


def test_paging_and_timestamps_are_not_said_to_be_editable(harbour):
    assert listing(harbour)["update_flag"]["description"].endswith("change fields such as title or notes.")


def test_line_breaks_and_placeholders_keep_their_meaning(harbour):
    fields = listing(harbour)["update_flag"]["input_schema"]["properties"]
    assert fields["motto"]["description"] == "Words on the flag. Maximum of 256 characters."
    assert fields["mark"]["description"] == "Written as <Table code> and a number, issued by the Harbour office."


def test_the_description_of_a_404_decides_what_is_missing(harbour):
    skills = load(harbour)
    names = ("get_fleets", "get_piers", "get_mast", "get_sail")
    codes = [skills[name].examples[1].result.error_code for name in names]
    assert codes == ["ORGANIZATION_NOT_FOUND", "NOT_FOUND", "MAST_NOT_FOUND", "SAIL_NOT_FOUND"]


def test_fetching_for_an_edit_is_a_read(harbour):
    assert listing(harbour, "operation")["GET /songs/{id}/for-edit"]["effect"] == "read"


def test_a_default_reply_shaped_like_an_error_is_not_the_output(harbour):
    skills = load(harbour)
    assert "message" not in str(skills["get_wind"].examples[0].result.data)
    assert "message" in str(skills["get_rain"].examples[0].result.data)
