"""Arguments keep the document's values and rules, and hints, codes and paging say only what it shows."""

import pytest

from skillgen_runtime import load
from support import INTEGER, STRING, document, generate, obj, operation, parameter

FILLER = "The kiln is fired in stages, and each stage is written to the log of the workshop that owns it. " * 4
GLAZES = "".join(f"\n- `glaze{number}`: A glaze that is fired at {number} hundred degrees." for number in range(30))
TEXTS = {
    "late_rule": (f"{FILLER}Must be even.", f"{FILLER}Must be even."),
    "bare_values": ("Can be:\n\n* matt\n* gloss\n\nDefaults to matt.", "Can be: matt, gloss. Defaults to matt."),
    "table": ("Cones:\n\n| Cone | Heat |\n|--|--|\n| 04 | low |\n| 10 | high |\n", "Cones: 04: low; 10: high."),
    "example": ("A mix, such as:\n```\nclay=3\n```\nParts add up.", "A mix, such as: clay=3. Parts add up."),
    "link": ("A filter. [Syntax](https://kiln.test/f_1_2)", "A filter. Syntax (https://kiln.test/f_1_2)."),
    "dead_link": ("Who may fire it. [learn more about roles](/docs/roles)", "Who may fire it."),
    "code": ("Matches `[a-z]([0-9])*` or `a_b_c`.", "Matches [a-z]([0-9])* or a_b_c."),
    "tags": ("<remarks>Hours to cool.</remarks>", "Hours to cool."),
    "placeholder": ("Automatically added", None),
    "unfilled": ("Base URL for the the", None),
}
ABOUT = """Finds kilns.

Parameters:
- radius: in metres, at most 500

The `town` must be in capitals.

The response has:
- owner: who owns the kiln
"""
CODES = {
    "/kilns/{id}": "KILN_NOT_FOUND",
    "/kilns/{id}/run/{action}": "KILN_NOT_FOUND",
    "/text-to-label/{font_id}": "FONT_NOT_FOUND",
    "/parseName/{fullName}": "NOT_FOUND",
    "/queryAsRows/{workshop}": "NOT_FOUND",
    "/firings/{start_date}/to/{end_date}": "NOT_FOUND",
    "/invoices/{customer_id}": "NOT_FOUND",
}


def described(name, text, schema=STRING):
    return parameter(name) | {"description": text, "schema": schema}


def rows(**fields):
    return {"type": "array", "items": obj(**fields)}


@pytest.fixture(scope="module")
def skills(tmp_path_factory):
    texts = [described(name, text) for name, (text, _) in TEXTS.items()]
    token = described("offset", "Where to start: the lastKey field of the response")
    skip = described("SkipPages", "The number of pages to skip", INTEGER)
    offset = described("offset", "Rows to skip", INTEGER)
    gets = {path: operation() for path in CODES} | {
        "/fire": operation("getFire", *texts, described("glaze", f"Possible values:{GLAZES}")),
        "/near": operation("findNear", *map(parameter, ("radius", "town", "owner")), description=ABOUT),
        "/potters": operation("listPotters", reply=rows(id=STRING, phoneNumber=STRING)),
        "/potters/~": operation("listOwnPotters", reply=rows(id=STRING)),
        "/potters/{id}": operation("getPotter"),
        "/prefix/{phoneNumber}": operation("getPrefix"),
        "/invoices": operation("listInvoices", reply=rows(id=STRING)),
        "/invoices/{customer_id}": operation("getCustomerInvoices"),
        "/hits": operation("listHits", token, reply=obj(hits=rows(id=STRING), lastKey=STRING)),
        "/clays": operation("listClays", skip, reply=rows(id=STRING)),
        "/plans/{planId}": operation("getPlan", offset, reply=obj(planId=STRING, title=STRING, steps=rows(a=STRING))),
    }
    paths = {path: {"get": one} for path, one in gets.items()}
    with load(generate(document(paths), tmp_path_factory.mktemp("kilns"))) as loaded:
        yield {loaded[name].handler.path: loaded[name] for name in loaded}


def text_of(skill, argument):
    return skill.input_schema["properties"][argument].get("description")


@pytest.mark.parametrize("name", TEXTS)
def test_an_argument_keeps_what_the_document_says_and_no_debris(skills, name):
    assert text_of(skills["/fire"], name) == TEXTS[name][1]


def test_a_long_list_of_values_is_whole(skills):
    assert text_of(skills["/fire"], "glaze").endswith("glaze29: A glaze that is fired at 29 hundred degrees.")


def test_an_argument_has_what_the_operation_says_of_it(skills):
    texts = [text_of(skills["/near"], name) for name in ("radius", "town", "owner")]
    assert texts == ["In metres, at most 500.", "The town must be in capitals.", None]


def test_a_hint_names_only_a_list_of_the_thing(skills):
    assert text_of(skills["/potters/{id}"], "id") == "The potter's id. Get it from list_potters."
    assert text_of(skills["/prefix/{phoneNumber}"], "phoneNumber") is None
    assert text_of(skills["/invoices/{customer_id}"], "customer_id") is None


@pytest.mark.parametrize("path", CODES)
def test_a_404_names_only_what_the_path_identifies(skills, path):
    assert skills[path].examples[1].result.error_code == CODES[path]


def test_paging_has_the_style_that_the_document_describes(skills):
    assert skills["/hits"].policy.paging == {"cursor": "offset", "next": "lastKey", "else": "guess"}
    assert skills["/clays"].policy.paging == {"page": "SkipPages", "else": "guess"}
    assert skills["/plans/{planId}"].policy.paging is True
