"""What `make fuzz` has found."""

import pytest

from skillgen_runtime import load
from support import attempt, document, generate, listing, operation, parameter

GOOD = {"/time": {"get": operation("getTime")}}


@pytest.mark.parametrize("reference", ["////[", "\x1b\0////"])
def test_a_reference_that_is_no_address_costs_only_its_operation(tmp_path, reference):
    result = attempt(document(GOOD | {"/a": {"post": operation(body={"$ref": reference})}}), tmp_path)
    assert "error[ref-" in result.stderr and set(listing(tmp_path / "out/demo")) == {"get_time"}


def test_a_slash_in_a_placeholder_is_no_segment(tmp_path, server):
    package = generate(document({"/{a/b}/{id}/": {"get": operation("getNote")}}), tmp_path)
    with load(package, base_url=server.url) as skills:
        name = next(name for name in skills["get_note"].input_schema["properties"] if name != "id")
        assert skills.call("get_note", {name: "x", "id": ".."}).error_code == "INVALID_ARGUMENTS"
        assert skills.call("get_note", {name: "x", "id": "y"}).status == "success"
    assert server.only.path == "/x/y/"


@pytest.mark.parametrize("path", ["/notes{?q,page}", "/notes{?q}"])
def test_a_placeholder_whose_value_would_not_be_sent_is_refused(tmp_path, path):
    result = attempt(document(GOOD | {path: {"get": operation()}}), tmp_path)
    assert "no query placeholder" in result.stderr and set(listing(tmp_path / "out/demo")) == {"get_time"}


@pytest.mark.parametrize("path", ["..", "/notes/{id}/..", "/%2e%2E/admin"])
def test_a_path_cannot_lead_out_of_the_base_url(tmp_path, path):
    result = attempt(document(GOOD | {path: {"get": operation()}}), tmp_path)
    assert "out of the base URL" in result.stderr and set(listing(tmp_path / "out/demo")) == {"get_time"}


def test_encoded_dots_in_a_reserved_value_are_a_dot_segment(tmp_path, server):
    get = operation("getNote", parameter("id", "path", allowReserved=True))
    with load(generate(document({"/notes/{id}": {"get": get}}, "3.2.0"), tmp_path), base_url=server.url) as skills:
        assert skills.call("get_note", {"id": "%2e%2E"}).error_code == "INVALID_ARGUMENTS"
    assert not server.seen
