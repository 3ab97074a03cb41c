"""Names of operations whose id, summary or path would each give a poor one."""

import pytest

from support import STRING, document, generate, listing, obj, operation, parameter

ONE = obj(id=STRING, name=STRING)
MANY = {"type": "array", "items": ONE}

CASES = {
    # One verb
    "GET /validateKnot": ("validate_knot", operation(None)),
    "GET /oars/search/{text}": ("search_oars", operation("oars_search_read", summary="Return oars that match")),
    "POST /hulls/scrape": ("scrape_hull", operation("hullScrapePost", summary="Scrape a hull")),
    "POST /sailors/searches": ("search_sailors", operation(None, description="Weighs sailors by skill.")),
    "GET /search/{text}": ("search_harbours", operation(None, description="Returns a list of harbours that match.")),
    "POST /tolls/{id}/refunds": ("create_refund", operation("createRefund", summary="Refund a toll")),
    "GET /searches/{id}": ("get_search", operation("getSearch", summary="Get a saved search")),
    "GET /ping": ("ping", operation("getPing")),
    # The verb that the operation states
    "POST /barrels/{id}": ("seal_barrel", operation(None, description="Seal the barrel.")),
    "POST /LeakDetection": ("detect_leak", operation(None, summary="Leak service")),
    "POST /lanterns/state": ("enable_or_disable_lantern", operation(None, summary="Enable/disable a lantern")),
    "GET /berths/candelete": ("check_berths_can_delete", operation("Berths_CanDelete")),
    "GET /tugs/is-free": ("check_tug_is_free", operation(None)),
    "POST /passes/void": ("revoke_pass", operation("getPassRevocation", summary="Revoke a pass")),
    "POST /crew/provokelogin": ("provoke_login", operation("provokeLogin")),
    "POST /maps/{id}": ("update_map_or_create_copy", operation(None, summary="Updates the map or creates a copy")),
    "GET /{islandName}": ("get_island", operation(None)),
    # Summaries
    "GET /crates/status/new": ("list_crates_marked_as_new", operation(None, summary="List crates marked as new")),
    "GET /charts/deleted": ("list_deleted_charts", operation("listDeleted")),
    "GET /wind": ("infer_wind_speed", operation(None, summary="[BETA] Infer the wind speed")),
    "PUT /flag": ("update_flag", operation(None, summary='Update flag&nbsp; <i class="icon lock"></i>')),
    "GET /cargo": ("get_cargo", operation(None, summary="Get the cargo that is in the hold if there is any")),
    "POST /rope": ("trim_rope", operation(None, summary="Rigging - Trim a rope")),
    # Words
    "GET /gzip": ("get_gzip_logbook", operation(None, summary="Returns the GZip logbook")),
    "GET /anchors/getall": ("get_all_anchors", operation(None)),
    "GET /tidetables": ("list_tide_tables", operation(None)),
    "GET /tide/{table}": ("get_tide", operation("getTide")),
    "GET /voyages/cancelled": ("get_cancelled_voyages", operation(None)),
    # One or many
    "GET /cabins/{id}": ("get_cabin", operation("listCabin", reply=ONE)),
    "GET /cabins/{id}/bunks": ("get_bunks", operation("getBunk", reply=MANY)),
    "GET /masts": ("list_masts", operation("getMastList", reply=MANY)),
    "GET /permits": ("get_permits", operation("getPermitById", parameter("lang"), reply=MANY)),
    # Twins
    "GET /getLog": ("get_log", operation("getLogUsingGET")),
    "POST /getLog": ("get_log_via_body", operation("getLogUsingPOST", body=ONE)),
    "GET /getRoute": ("get_route", operation("getRouteUsingGET")),
    "POST /getRoute": ("query_route", operation("getRouteUsingPOST")),
}


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    paths = {}
    for key, (_, spec) in CASES.items():
        method, path = key.split()
        paths.setdefault(path, {})[method.lower()] = spec
    package = generate(document(paths), tmp_path_factory.mktemp("names"))
    return {key: skill["name"] for key, skill in listing(package, "operation").items()}


def test_the_best_formed_name_is_chosen(names):
    assert names == {key: name for key, (name, _) in CASES.items()}


def test_an_ending_that_most_ids_share_is_left_out(tmp_path):
    things = ("sails", "ropes", "nets", "buoys")
    paths = {f"/{thing}": {"get": operation(f"list {thing} id")} for thing in things}
    assert set(listing(generate(document(paths), tmp_path))) == {f"list_{thing}" for thing in things}
