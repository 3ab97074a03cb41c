"""A Decimal takes the form that keeps its digits, and a path is not mistaken for a file's content."""

import json
from decimal import Decimal

import pytest

from skillgen_runtime import load
from support import STRING, document, failing_tests, generate, obj, operation, ref, write

NUMBER, BINARY = {"type": "number"}, {"type": "string", "format": "binary", "examples": ["report.pdf"]}
EITHER = {"anyOf": [NUMBER, STRING]}
DIGITS = "1234567890123456.78"
EXACT = Decimal(DIGITS)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    kinds = [obj("kind", kind={"const": "a"}, sum=EITHER), obj("kind", kind={"const": "b"}, sum=NUMBER)]
    bill = obj(
        amount=EITHER,
        ratio=NUMBER,
        text=STRING,
        capped={"type": ["number", "string"], "maximum": 100},
        coded={"oneOf": [NUMBER, STRING | {"pattern": "^[0-9]+$"}]},
        lines={"type": "array", "items": ref("Line")},
        parts={"type": "array", "items": {"oneOf": kinds}},
    )
    form = obj(file=BINARY, extras={"type": "array", "items": BINARY})
    paths = {
        "/bills": {"post": operation("saveBill", body=bill)},
        "/scans": {"post": operation("uploadScan", requestBody={"content": {"multipart/form-data": {"schema": form}}})},
        "/scan": {"put": operation("setScan", requestBody={"content": {"application/pdf": {"schema": BINARY}}})},
    }
    schemas = {"Line": obj(price=ref("Money"), ratio=NUMBER), "Money": {"type": ["string", "number", "null"]}}
    return generate(document(paths, components={"schemas": schemas}), tmp_path_factory.mktemp("exact"))


@pytest.fixture
def skills(package, server, tmp_path):
    with load(package, base_url=server.url, allow_files=[tmp_path]) as loaded:
        yield loaded


def test_the_generated_tests_pass(package):
    assert failing_tests(package) == {}


@pytest.mark.parametrize("as_model", [False, True])
@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"amount": EXACT, "ratio": EXACT, "text": EXACT}, {"amount": DIGITS, "ratio": EXACT, "text": DIGITS}),
        ({"amount": Decimal("1E+3"), "text": Decimal("1.50E-7")}, {"amount": "1000", "text": "0.000000150"}),
        ({"coded": EXACT}, {"coded": EXACT}),
        ({"coded": Decimal(12)}, {"coded": "12"}),
        ({"lines": [{"price": EXACT, "ratio": EXACT}]}, {"lines": [{"price": DIGITS, "ratio": EXACT}]}),
        (
            {"parts": [{"kind": "a", "sum": EXACT}, {"kind": "b", "sum": EXACT}]},
            {"parts": [{"kind": "a", "sum": DIGITS}, {"kind": "b", "sum": EXACT}]},
        ),
    ],
)
def test_a_decimal_is_a_string_where_one_is_allowed(skills, server, given, sent, as_model):
    before = repr(given)
    skills.call("save_bill", skills["save_bill"].input_model(**given) if as_model else given)
    assert json.loads(server.only.body, parse_float=Decimal) == sent and repr(given) == before


@pytest.mark.parametrize("given", [{"capped": Decimal(101)}, {"amount": Decimal("NaN")}])
def test_a_bad_number_does_not_slip_through_as_a_string(skills, server, given):
    assert (skills.call("save_bill", given).error_code, server.seen) == ("INVALID_ARGUMENTS", [])


def test_an_integer_too_long_to_write_is_refused(skills, server):
    assert (skills.call("save_bill", {"ratio": 10**5000}).error_code, server.seen) == ("INVALID_ARGUMENTS", [])


@pytest.mark.parametrize(
    "text",
    [
        *("./report.pdf", "../a", "/tmp/a.png", "/srv/data", "~/x", r"C:\a\b.docx", r"\\host\share\a", "file:///a"),
        *("report.pdf", "docs/a.txt", "My Report (1).pdf", "报告.docx", "a.tar.gz\n", "https://example.com/a.pdf"),
    ],
)
def test_a_path_is_not_uploaded_as_content(skills, server, text):
    calls = [("set_scan", {"body": text}), ("upload_scan", {"file": text}), ("upload_scan", {"extras": ["a", text]})]
    for name, arguments in calls:
        result = skills.call(name, arguments)
        assert (result.error_code, server.seen) == ("INVALID_ARGUMENTS", [])
        assert '{"path": ...}' in result.hint and '{"text": ...}' in result.hint


@pytest.mark.parametrize(
    "text",
    ["Dear all, see report.pdf", "see report.pdf", "a.txt\nb.txt", "3.14", "v1.2", "and/or", "me@example.com", "Hi."],
)
def test_prose_is_uploaded(skills, server, text):
    skills.call("set_scan", {"body": text})
    assert server.only.body == text.encode()


def test_the_refusal_does_not_tell_which_files_exist(skills, tmp_path):
    there, absent = write(tmp_path / "a.txt", "private"), tmp_path / "b.txt"
    assert len({skills.call("set_scan", {"body": str(path)}).hint for path in (there, absent)}) == 1


@pytest.mark.parametrize("as_model", [False, True])
def test_a_path_object_means_the_file(skills, server, tmp_path, as_model):
    file = write(tmp_path / "a.txt", "content")
    given = {"file": file, "extras": [file]}
    skills.call("upload_scan", skills["upload_scan"].input_model(**given) if as_model else given)
    assert [(part[1], part[3]) for part in server.only.parts] == [("a.txt", b"content")] * 2
    assert skills.call("set_scan", {"body": tmp_path.parent / "other.txt"}).error_code == "INVALID_ARGUMENTS"
