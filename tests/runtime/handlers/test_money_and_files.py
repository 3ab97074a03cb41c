"""Amounts lose no digit, and files go up and come down whole."""

import base64
from decimal import Decimal

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import INTEGER, STRING, cli, document, failing_tests, generate, obj, operation, parameter, write

NUMBER, BINARY = {"type": "number"}, {"type": "string", "format": "binary"}
EXACT = "12345678901234567.89"
PICTURE = bytes(range(256))


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    bill = obj(amount=NUMBER, fee_cents=INTEGER, lines={"type": "array", "items": obj(unit_price=NUMBER)})
    form = obj("file", file=BINARY, extras={"type": "array", "items": BINARY}, meta=obj(title=STRING))
    paths = {
        "/bills": {"post": operation("saveBill", parameter("max_price", schema=NUMBER), body=bill, reply=bill)},
        "/scans": {"post": operation("uploadScan", requestBody={"content": {"multipart/form-data": {"schema": form}}})},
        "/picture": {
            "put": operation("setPicture", requestBody={"content": {"image/png": {"schema": BINARY}}}),
            "get": operation("getPicture", responses={"200": {"description": "It", "content": {"image/png": {}}}}),
        },
        "/export": {
            "get": operation(
                "getExport", responses={"200": {"description": "It", "content": {"application/octet-stream": {}}}}
            )
        },
    }
    return generate(document(paths), tmp_path_factory.mktemp("files"))


@pytest.fixture
def skills(package, server, tmp_path):
    with load(package, base_url=server.url, allow_files=[tmp_path / "allowed"]) as loaded:
        yield loaded


def test_the_generated_tests_pass(package):
    assert failing_tests(package) == {}


@pytest.mark.parametrize("as_model", [False, True])
def test_a_decimal_is_sent_as_an_exact_number(skills, server, as_model):
    arguments = {"max_price": Decimal(EXACT), "amount": Decimal(EXACT)}
    skills.call("save_bill", skills["save_bill"].input_model(**arguments) if as_model else arguments)
    assert (server.only.raw_query, server.only.body.decode()) == (f"max_price={EXACT}", f'{{"amount":{EXACT}}}')


def test_money_is_never_a_float_in_a_model(skills, server):
    content = f'{{"amount": {EXACT}, "fee_cents": 250, "lines": [{{"unit_price": 0.10}}]}}'
    server.answer(Reply(200, content.encode(), {"Content-Type": "application/json"}))
    bill = skills.call("save_bill", {}).parsed()
    assert (bill.amount, bill.lines[0].unit_price) == (Decimal(EXACT), Decimal("0.10"))
    assert type(bill.fee_cents) is int
    assert skills["save_bill"].input_model(amount=19.99).amount == Decimal("19.99")


def test_the_command_line_keeps_every_digit_both_ways(package, server):
    server.answer(lambda seen: Reply(200, seen.body, {"Content-Type": "application/json"}))
    result = cli("call", package, "save_bill", "--args", f'{{"amount": {EXACT}}}', "--base-url", server.url)
    assert f'"amount": {EXACT}' in result.stdout


@pytest.mark.parametrize("amount", [Decimal("NaN"), Decimal("Infinity"), "19.99"])
def test_an_amount_that_is_no_number_is_refused(skills, server, amount):
    assert (skills.call("save_bill", {"amount": amount}).error_code, server.seen) == ("INVALID_ARGUMENTS", [])


def test_a_multipart_upload_takes_text_bytes_and_base64(skills, server):
    encoded = {"base64": base64.b64encode(PICTURE).decode(), "filename": "côte.png"}
    skills.call("upload_scan", {"file": encoded, "extras": ["plain é", PICTURE], "meta": {"title": "t"}})
    assert server.only.parts == [
        ("file", "côte.png", "image/png", PICTURE),
        ("extras", "extras", "application/octet-stream", "plain é".encode()),
        ("extras", "extras", "application/octet-stream", PICTURE),
        ("meta", None, "application/json", b'{"title":"t"}'),
    ]


def test_a_file_name_cannot_add_a_header_to_its_part(skills, server):
    skills.call("upload_scan", {"file": {"text": "x", "filename": 'a"\r\nX-Added: 1'}})
    assert b"\r\nX-Added" not in server.only.body


@pytest.mark.parametrize("as_model", [False, True])
def test_a_whole_body_may_be_bytes(skills, server, as_model):
    arguments = {"body": PICTURE}
    skills.call("set_picture", skills["set_picture"].input_model(**arguments) if as_model else arguments)
    assert (server.only.headers["Content-Type"], server.only.body) == ("image/png", PICTURE)


def test_a_path_that_the_host_allowed_is_uploaded(skills, package, server, tmp_path):
    file = write(tmp_path / "allowed" / "inner" / "scan.png", PICTURE)
    skills.call("upload_scan", {"file": {"path": str(file)}})
    assert server.only.parts == [("file", "scan.png", "image/png", PICTURE)]
    command = ("call", package, "set_picture", "--base-url", server.url, "--args", f'{{"body": {{"path": "{file}"}}}}')
    assert cli(*command).exit_code == 1
    assert cli(*command, "--allow-files", file).exit_code == 0


@pytest.mark.parametrize(
    "path",
    ["private.txt", "allowed/../private.txt", "allowed/link", "allowed-too/a.txt", "allowed/none", "allowed", "\0"],
)
def test_any_other_path_is_refused(skills, server, tmp_path, path):
    write(tmp_path / "allowed-too" / "a.txt", "private")
    (tmp_path / "allowed").mkdir()
    (tmp_path / "allowed" / "link").symlink_to(write(tmp_path / "private.txt", "private"))
    result = skills.call("upload_scan", {"file": {"path": f"{tmp_path}/{path}"}})
    assert (result.error_code, server.seen) == ("INVALID_ARGUMENTS", [])


def test_text_is_content_even_when_it_names_a_file(skills, server, tmp_path):
    file = write(tmp_path / "allowed" / "a.txt", "private")
    skills.call("set_picture", {"body": {"text": str(file)}})
    assert server.only.body == str(file).encode()


@pytest.mark.parametrize("file", [{"base64": "not base64!"}, {"text": "a", "base64": "YQ=="}, {}])
def test_a_malformed_file_is_refused(skills, server, file):
    assert (skills.call("set_picture", {"body": file}).status, server.seen) == ("failed", [])


def test_a_download_keeps_its_bytes_and_a_safe_name(skills, server):
    headers = {"Content-Type": "image/png", "Content-Disposition": 'attachment; filename="../../a.png"'}
    server.answer(Reply(200, PICTURE, headers))
    download = skills.call("get_picture").parsed()
    assert (download.content, download.filename, download.size) == (PICTURE, "a.png", 256)
    assert server.only.headers["Accept"] == "image/png"


@pytest.mark.parametrize("headers", [{"Content-Type": "text/csv"}, {"Content-Type": "application/json"}, {}])
def test_a_download_is_a_download_whatever_the_file_holds(skills, server, headers):
    server.answer(Reply(200, b"1.50", headers))
    assert skills.call("get_export").parsed().content == b"1.50"
