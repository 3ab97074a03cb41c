"""What a reviewer checks in a module: its name, arguments, effect, error code, settling reads and description."""

import pytest

from skillgen_runtime import load
from support import STRING, document, failing_tests, generate, obj, operation, parameter, ref, write

ID, SUFFIX = parameter("id", "path"), parameter("content_type", "path")
FILE = {"type": "string", "format": "binary"}
MANY = {"type": "array", "items": obj(id=STRING, name=STRING)}
NONE_FOUND = {"200": {"description": "Done"}, "404": {"description": "No goats were found"}}
QUEUEING = (
    "Queues a sample for analysis. Each sample is weighed and photographed on arrival. Wet samples dry overnight "
    "in a kiln. Results keep for ninety days. A repeated id overwrites the earlier sample."
)
ADVERT = "**Planning a book?** We suggest Letters. Compare Poems with Letters.\n\nCreates a poem on a given theme."


def upload(name, media_type, schema, **rest):
    return {"post": operation(name, requestBody={"content": {media_type: {"schema": schema}}, **rest})}


PATHS = {
    "/herbs.{content_type}": {
        "get": operation("getHerbs", SUFFIX, reply=MANY),
        "delete": operation("deleteHerbs", SUFFIX),
    },
    "/roots{mediaTypeExtension}": {"get": operation("getRoots", parameter("mediaTypeExtension", "path"), reply=MANY)},
    "/plans/{id}.{format}": {
        "get": operation("getPlan", ID, parameter("format", "path", {"enum": ["json", "pdf"]}), reply=MANY)
    },
    "/sample.{content_type}": {"post": operation("queueSample", SUFFIX, summary="Queue sample", description=QUEUEING)},
    "/sample/{id}.{content_type}": {"get": operation("receiveSampleData", ID, SUFFIX)},
    "/crops.json": {"get": operation("exportCropsJSON")},
    "/farms/{id}": {"get": operation("getFarm", ID, reply=obj(id=STRING, motto=STRING))},
    "/farms/{id}/goats": {"get": operation("getGoats", ID, responses=NONE_FOUND)},
    "/farms/{id}/barns": {"get": operation("farms_barns_read", ID, summary="Get a list of barns")},
    "/farms/{id}/motto": {"put": operation("setMotto", ID)},
    "/farms/{id}/archive": {"post": operation("archiveFarm", ID)},
    "/farms/{id}/import/soil": upload("importSoil", "application/octet-stream", FILE),
    "/farms/{id}/hens": {"get": operation("listFarmHens", ID, summary="List the hens of a farm", reply=MANY)},
    "/hens": {
        "get": operation(
            "listHens",
            parameter("farm_id"),
            parameter("q", description="An expression in the filter syntax."),
            summary="List hens. Pass no parameters to get your own hens",
            reply=MANY,
        )
    },
    "/photos": upload("uploadPhoto", "multipart/form-data", obj(photo=FILE)),
    "/logos": upload("uploadLogo", "multipart/form-data", obj(logo=FILE), required=False),
    "/pens": {
        "put": operation(
            "updatePen", body=ref("Pen"), reply=ref("Pen"), description="Update a pen. Wrap parameters in [pen]."
        )
    },
    "/poems": {"post": operation("createPoem", summary=ADVERT)},
    "/following/{id}": {"put": operation("followUser", ID, summary="Follow a user")},
    "/repos/{id}/subscription": {"put": operation("putSubscription", ID, summary="Watch a repo")},
    "/issues/{id}/subscriptions": {"put": operation("addSubscription", ID, summary="Subscribe user to issue")},
    "/issues/{id}/blocks": {"post": operation("createBlocking", ID, summary="Block the issue by another")},
    "/blocks/{id}": {"put": operation("blockUser", ID, summary="Block a user")},
    "/subscriptions": {"post": operation("createSubscription", summary="Subscribe to a newsletter's paid tier")},
}
PEN = obj(name=STRING, created_at=STRING, updated_at=STRING, created_by_email=STRING)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(document(PATHS, components={"schemas": {"Pen": PEN}}), tmp_path_factory.mktemp("review"))


@pytest.fixture(scope="module")
def skills(package):
    with load(package) as loaded:
        yield loaded


def arguments(skill):
    return list(skill.input_schema.get("properties", ()))


def test_a_format_suffix_is_sent_as_json(skills):
    assert arguments(skills["get_herbs"]) == []
    assert skills["delete_herbs"].policy.pins == {"content_type": {"value": "json"}}
    assert skills["get_roots"].policy.pins == {"mediaTypeExtension": {"value": ".json"}}
    assert arguments(skills["get_plan"]) == ["id", "format"]


def test_a_404_names_what_the_path_identifies(package):
    def module(name):
        return next(package.glob(f"*/{name}.py")).read_text()

    assert "FARM_NOT_FOUND" in module("get_goats")
    assert "SAMPLE_NOT_FOUND" in module("get_sample_data")
    assert "_NOT_FOUND" not in module("get_herbs")


@pytest.mark.parametrize(
    ("name", "reads"),
    [
        ("delete_herbs", ["get_herbs"]),
        ("queue_sample", ["get_sample_data"]),
        ("archive_farm", ["get_farm"]),
        ("set_motto", ["get_farm"]),
        ("import_soil", []),
    ],
)
def test_a_write_is_settled_only_by_a_read_of_its_resource(skills, name, reads):
    assert list(skills[name].policy.settled_by) == reads


def test_a_records_history_is_no_argument(skills):
    assert arguments(skills["update_pen"]) == ["name"]


def test_an_upload_needs_its_file_unless_the_document_says_otherwise(skills):
    assert skills["upload_photo"].input_schema["required"] == ["photo"]
    assert skills["import_soil"].input_schema["required"] == ["id", "body"]
    assert "required" not in skills["upload_logo"].input_schema


@pytest.mark.parametrize("name", ["queue_sample", "get_sample_data", "export_crops", "list_farm_barns"])
def test_a_name_has_one_verb_no_format_and_the_right_number(skills, name):
    assert skills[name].name == name


def test_descriptions_keep_what_a_caller_can_use(skills):
    assert "A repeated id overwrites the earlier sample." in skills["queue_sample"].description
    assert skills["create_poem"].description == "Creates a poem on a given theme."
    assert "Wrap" not in skills["update_pen"].description
    hens = skills["list_hens"].description
    assert "Pass no parameters to get your own hens." in hens
    assert "keyword" not in hens
    assert "list_farm_hens" not in hens


def test_mild_acts_need_no_confirmation(skills):
    mild = ("follow_user", "watch_subscription", "add_subscription", "create_blocking")
    assert {skills[name].effect for name in mild} == {"write"}
    assert {skills[name].effect for name in ("block_user", "create_subscription")} == {"destructive"}


def test_a_fuller_opening_passes_the_packages_tests_and_takes_a_draft(tmp_path):
    update = operation("updateHen", ID, summary="Update a hen.", description="Update a hen by its ring.")
    source = document({"/hens/{id}": {"put": update}})
    package = generate(source, tmp_path)
    assert load(package)["update_hen"].description.startswith("Update a hen by its ring.")
    assert failing_tests(package) == {}
    draft = {"model": "m", "drafted_from": "0", "use_when": "The user wants to correct one hen's record."}
    write(package / "drafts.yaml", {"format": 1, "skills": {"update_hen": draft}})
    assert "correct one hen's record" in load(generate(source, tmp_path, "--force"))["update_hen"].description
