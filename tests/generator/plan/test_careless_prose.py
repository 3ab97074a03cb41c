"""Documents whose prose says what their schemas leave out, or was copied from another operation."""

import pytest

from loopback import Reply
from support import INTEGER, STRING, document, generate, obj, operation, parameter

ID = parameter("id", "path")
LIMIT = parameter("limit", schema=INTEGER)
POTS = {"type": "array", "items": obj(id=STRING, pot_number=INTEGER)}
UPLOAD = obj(
    file=STRING,
    scan=STRING | {"description": "Local image file to upload."},
    label=STRING | {"description": "Name of the file to upload."},
)
FIRING = obj(mode=STRING, kiln_id=STRING, cone=STRING | {"pattern": r"^\\d+$"}, drive=STRING | {"pattern": r"^\\data"})
FIRING_RULES = 'Mode can be either "bisque" or "glaze". The cone is a number. The kiln_id takes precedence.'


def answering(name, status, text, *parameters, **rest):
    responses = {"200": {"description": "Done"}, status: {"description": text}}
    return operation(name, *parameters, responses=responses, **rest)


def starting(name, description):
    return operation(name, LIMIT, parameter("start", schema={"type": "number"}, description=description), reply=POTS)


PATHS = {
    "/photos": {"post": operation("add_photo", requestBody={"content": {"multipart/form-data": {"schema": UPLOAD}}})},
    "/pots": {
        "get": starting("list_pots", "Offset to start at."),
        "post": operation("create_pot", body=obj("pot_number", pot_number=INTEGER)),
    },
    "/events": {"get": starting("list_events", "The window's beginning, in microseconds.")},
    "/firings": {"post": operation("create_firing", body=FIRING | {"description": FIRING_RULES})},
    "/glazes": {"get": operation("list_glazes", summary="List glazes", description="Studio Glaze Schema")},
    "/colours": {"get": operation("list_colours", description="__This call is deprecated. Use `GET /glazes`.__")},
    "/accounts/{id}/closeall": {"post": operation("", ID, summary="Close all positions by account")},
    "/racks/{id}": {
        "delete": answering(
            "delete_rack",
            "404",
            "The pot cannot be found.",
            ID,
            summary="IN PREVIEW - Delete a rack.",
            description="Delete a pot from the studio's store.",
        )
    },
    "/kilns/{id}": {
        "delete": operation("delete_kiln", ID, summary="Delete kiln", description="Sends events:\n- kiln.deleted"),
        "put": operation(
            "update_kiln",
            ID,
            summary="Update a kiln",
            description='Give an id:\n\nIf the id is "all", each is changed.',
        ),
    },
    "/kilns/{id}/clay_bodies": {
        "get": operation(
            "list_kiln_clay_bodies",
            ID,
            summary="List ClayBodies for Kiln",
            description="Returns an array of ClayBody objects",
        )
    },
    "/kilns/{id}/tags": {"post": operation(None, ID, summary="Overwrite kiln tags")},
    "/kilns/{id}/access": {
        "get": operation("check_access", ID, description="Check access. The answer is 204 = Granted, 403 = Refused.")
    },
    "/kilns/{id}/probes/{probe}": {
        "get": answering("get_probe", "404", "Kiln was not found\nProbe was not found", ID, parameter("probe", "path"))
    },
    "/orders": {"get": operation("list_orders", description="List __open__ orders by created__gte.")},
    "/colours/{id}": {"get": answering("get_colour", "200", "Get the glazes that have this colour", ID)},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(document(PATHS, "3.0.3"), tmp_path_factory.mktemp("careless"))


@pytest.fixture
def skills(package, opened):
    return opened(package)


def test_an_upload_that_is_typed_as_text_is_sent_as_a_file(skills, server):
    assert skills.call("add_photo", {"file": "a", "scan": "b", "label": "c"}).status == "success"
    sent = server.only.body
    assert b'name="file"; filename=' in sent and b'name="scan"; filename=' in sent and b'name="label"\r\n' in sent


def test_a_start_is_an_offset_unless_it_is_a_time(package):
    pots, events = (next(package.glob(f"*/{name}.py")).read_text() for name in ("list_pots", "list_events"))
    assert '"offset": "start"' in pots and '"offset"' not in events


def test_a_full_page_is_not_followed_by_counting_up_a_time(skills, server):
    server.answer(Reply(200, [{"id": "a"}, {"id": "b"}]))
    pages = list(skills.pages("list_events", {"limit": 2, "start": 1_700_000_000}))
    assert len(pages) == len(server.seen) == 1


def test_a_pattern_that_was_escaped_twice_is_read_as_it_was_meant(skills):
    fields = skills["create_firing"].input_schema["properties"]
    assert (fields["cone"]["pattern"], fields["drive"]["pattern"]) == (r"^\d+$", r"^\\data")


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("delete_rack", "IN PREVIEW - Delete a rack. Use only"),
        ("delete_kiln", "Delete kiln."),
        ("list_orders", "List open orders by created__gte."),
        ("list_kiln_clay_bodies", "List ClayBodies for Kiln."),
        ("get_colour", "Get the glazes that have this colour."),
        ("overwrite_kiln_tags", "Overwrite kiln tags."),
        ("update_kiln", 'Update a kiln. If the id is "all", each is changed.'),
        ("check_access", "Check access. The answer is 204 = Granted, 403 = Refused."),
    ],
)
def test_a_description_opens_with_the_act_and_its_scope(skills, name, opening):
    assert skills[name].description.startswith(opening)


def test_a_field_gets_the_rules_that_its_body_states(skills):
    fields = skills["create_firing"].input_schema["properties"]
    assert fields["mode"]["description"] == 'Mode can be either "bisque" or "glaze".'
    assert fields["kiln_id"]["description"] == "The kiln_id takes precedence."
    assert "description" not in fields["cone"]


def test_the_key_of_a_new_record_is_not_looked_up(skills):
    assert "description" not in skills["create_pot"].input_schema["properties"]["pot_number"]


def test_a_404_names_only_what_is_sure_to_be_missing(skills):
    codes = [skills[name].handler.errors[404].code for name in ("delete_rack", "get_probe")]
    assert codes == ["RACK_NOT_FOUND", "NOT_FOUND"]


def test_a_types_label_and_the_marks_of_bold_text_are_left_out(skills):
    assert skills["list_glazes"].description == "List glazes."
    assert "list_glazes" in skills["list_colours"].description and "__" not in skills["list_colours"].description


def test_closing_positions_is_destructive_whatever_they_are_chosen_by(skills):
    assert skills["close_all_positions_by_account"].effect == "destructive"
