"""A skill's line, signature and full form."""

import pytest

from skillgen_runtime import load
from skillgen_runtime.client.scripts.names import ScriptNames
from skillgen_runtime.client.tools.argument_notes import note_on
from skillgen_runtime.client.tools.signatures import Signatures
from support import generate
from tracker_api import TRACKER


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with load(generate(TRACKER, tmp_path_factory.mktemp("tracker"), name="tracker")) as skills:
        yield skills.dispatcher.stable.registry


@pytest.fixture
def signatures(registry):
    return Signatures(registry, ScriptNames(registry))


def test_a_list_shows_its_filters_and_rows_and_hides_its_paging(signatures):
    assert signatures.signature("list_issues") == (
        "list_issues(state?:'open'|'closed'='open', before?:datetime, sort? (age|size))"
        " -> [Issue{title,number,state:'open'|'closed',assignees:[User{id,email,login,…}],author:User,"
        "comments:int,created_at,parent:Issue,…}] # paged"
    )


def test_a_shape_is_written_out_once(signatures):
    signatures.signature("list_issues")
    assert signatures.signature("create_issue") == (
        "create_issue(title, labels?:[int] (label ids), milestone?:int, priority?:int,"
        " reporter?:{name,role?:'guest'|'staff'}) -> Issue # write"
    )


def test_a_shape_that_was_shown_briefly_is_shown_again_when_more_is_needed(signatures):
    assert "parent" not in signatures.signature("create_issue")
    assert "parent:Issue" in signatures.signature("get_issue")


def test_a_line_has_the_arguments_and_the_effect(signatures):
    assert signatures.line("delete_issue") == "delete_issue(number) # destructive"
    assert (
        signatures.line("create_issue")
        == "create_issue(title, assignee?, labels?, milestone?, priority?, reporter?) # write"
    )


def test_text_that_holds_json_shows_its_example():
    schema = {"type": "string", "description": 'The JSON encoded body (see POST): {"paths": ["a"]}'}
    assert note_on("body", schema, required=True) == 'JSON text, as {"paths": ["a"]}'


def test_base64_is_marked_in_and_out(signatures):
    call, _, reply = signatures.signature("create_file").partition(" -> ")
    assert call == "create_file(content:base64, encoding? (utf-8|base64), icon?:base64)"
    assert "content:base64 if encoding says so" in reply


def test_rows_in_an_envelope_get_the_room_of_a_reply(signatures):
    assert signatures.signature("list_events").startswith("list_events(from_) -> {items:[{a,b,c,d,e,f,g,h}],")


def test_without_scripts_arguments_keep_their_names_and_paging_is_shown(registry):
    text = Signatures(registry).signature("list_events")
    assert text.startswith("list_events(from, cursor?)")
    assert "# paged" not in text


def test_a_wide_record_keeps_its_name_field_within_the_budget(signatures):
    text = signatures.signature("get_settings")
    assert "name," in text
    assert "…}" in text
    assert len(text) < 700


def test_a_documents_text_starts_no_line(signatures):
    assert len(signatures.signature("list_notes").splitlines()) == 1
    assert len(signatures.full("list_notes").splitlines()) == 5


def test_the_full_form_has_every_argument_with_its_description(signatures):
    assert " labels?:[int] # List of label ids." in signatures.full("create_issue").splitlines()
    assert " assignee?" in signatures.full("create_issue")
    assert " page?:int" in signatures.full("list_issues")


def test_hand_written_skills_and_workflows_show_their_replies(extended_shop):
    with load(extended_shop) as skills:
        registry = skills.dispatcher.stable.registry
        own = [spec for package in registry.packages for spec in package.custom.values()]
        assert len(own) > 1
        for spec in own:
            reply = Signatures(registry).signature(spec.name).partition(" -> ")[2]
            assert all(key in reply for key in spec.examples[0].result.data)
