"""Text is decoded as a browser does it, and what does not decode is kept as a file."""

import pytest

from loopback import Reply
from skillgen_runtime import load
from support import STRING, document, generate, operation


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    responses = {"200": {"description": "It", "content": {"text/csv": {"schema": STRING}}}}
    paths = {"/export": {"get": operation("getExport", responses=responses, security=[{"key": []}])}}
    schemes = {"securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}}
    return generate(document(paths, components=schemes), tmp_path_factory.mktemp("text"))


@pytest.fixture
def fetch(package, server):
    def call(content, content_type, status=200):
        server.answer(Reply(status, content, {"Content-Type": content_type}))
        return skills.call("get_export")

    with load(package, base_url=server.url, credentials={"key": "our-own-key"}) as skills:
        yield call


@pytest.mark.parametrize(
    ("text", "encoding", "content_type"),
    [
        ("髙橋①", "cp932", "text/csv; charset=Shift_JIS"),
        ("朱镕基", "gbk", 'text/csv; charset="GB2312"'),
        ("Zoë,5€", "cp1252", "text/plain; charset=ISO-8859-1"),
        ("Zoë", "latin-1", "text/plain; charset=Latin-1"),
        ("髙橋", "cp932", "text/plain; charset=CP932"),
        ("Zoë", "utf-16", "text/csv"),
        ("Zoë", "utf-16-be", "text/csv; charset=UTF-16BE"),
        ("Zoë", "utf-8-sig", "text/csv; charset=ISO-8859-1"),
        ("Zoë", "utf-8", "text/csv; charset=unheard-of"),
        ("<?xml version='1.0' encoding='Shift_JIS'?><a>髙</a>", "cp932", "text/xml"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><a>ü</a>', "utf-8", "application/xml; charset=utf-8"),
        ("<?xml version='1.0' encoding='CP932'?><a>髙</a>", "cp932", "application/rss+xml"),
        ("<?xml version='1.0' encoding='UTF-16LE'?><a>髙</a>", "utf-16-le", "application/xml"),
        ("<?xml version='1.0' encoding='UTF-16BE'?><a>髙</a>", "utf-16-be", "application/xml"),
        ('<?xml version="1.0" encoding="utf-16"?><a>ü</a>', "utf-8", "application/xml"),
    ],
)
def test_text_comes_back_as_it_was_written(fetch, text, encoding, content_type):
    assert fetch(text.encode(encoding), content_type).data == text


@pytest.mark.parametrize(("encoding", "label"), [("utf-8-sig", ""), ("utf-16", ""), ("cp932", "; charset=shift_jis")])
def test_json_and_errors_are_decoded_alike(fetch, encoding, label):
    content = '{"message": "髙橋"}'.encode(encoding)
    assert fetch(content, f"application/json{label}").data == {"message": "髙橋"}
    assert fetch(content, f"application/x-ndjson{label}").data == [{"message": "髙橋"}]
    assert "髙橋" in fetch(content, f"application/json{label}", 400).hint
    assert "髙橋" in fetch("髙橋".encode(encoding), f"text/plain{label}", 400).hint


@pytest.mark.parametrize(
    ("content", "content_type"),
    [
        ("Zoë,5€".encode("cp1252"), "text/csv"),
        ("name".encode("utf-16-le"), "text/csv"),
        ("name".encode("utf-32"), "text/csv"),
        (b"\x81", "text/plain; charset=shift_jis"),
        (b"name", "text/plain; charset=iso-2022-kr"),
        (b'{"name": "Zo\xeb"}', "application/json"),
        (b"data: Zo\xeb\n\n", "text/event-stream"),
    ],
)
def test_what_does_not_decode_is_a_file(fetch, content, content_type):
    result = fetch(content, content_type)
    assert result.parsed().content == content and "as a file" in result.meta.warnings[0]
    assert "\ufffd" not in fetch(content, content_type, 400).model_dump_json()


def test_an_echoed_credential_is_masked_in_any_encoding(fetch):
    assert fetch("sent our-own-key".encode("utf-16"), "text/plain").for_model().data == "sent *** [masked by skillgen]"


@pytest.mark.parametrize("bad", [b'{"n": ', b'{"n": "\xff"}'])
def test_a_bad_line_spoils_only_itself(fetch, bad):
    result = fetch(b'{"n": 1}\r\n' + bad + b'\r\n\r\n{"n": 3}', "application/x-ndjson")
    assert (result.data, result.meta.truncated) == ([{"n": 1}, {"n": 3}], True)
    assert "line 2." in result.meta.warnings[0]


@pytest.mark.parametrize(
    ("content", "content_type", "data"),
    [
        (b"[\n  1,\n  2\n]", "application/x-ndjson", [1, 2]),
        (b"not JSON", "application/x-ndjson", "not JSON"),
        (b'\x1e{\n"n": 1}\n\x1e{"n": 2}\n', "application/json-seq", [{"n": 1}, {"n": 2}]),
    ],
)
def test_what_is_not_a_value_to_a_line_is_kept_whole(fetch, content, content_type, data):
    result = fetch(content, content_type)
    assert (result.data, result.meta.truncated) == (data, False)


@pytest.mark.parametrize(
    ("content", "data", "truncated"),
    [
        (b'{"n": "}{"}{"n": 2} {"n": 3}', [{"n": "}{"}, {"n": 2}, {"n": 3}], False),
        (b'{\n"n": 1\n}\n{\n"n": 2\n}\n', [{"n": 1}, {"n": 2}], False),
        (b'{"n": 1}\n{"n": 2}\n{"n":', [{"n": 1}, {"n": 2}], True),
        (b'{"rows": [\n{"n": 1}\n', '{"rows": [\n{"n": 1}\n', False),
        (b'{"n": 1}\nWarning', '{"n": 1}\nWarning', False),
    ],
)
def test_a_stream_labelled_json_is_a_list(fetch, content, data, truncated):
    result = fetch(content, "application/json")
    assert (result.data, result.meta.truncated) == (data, truncated)
