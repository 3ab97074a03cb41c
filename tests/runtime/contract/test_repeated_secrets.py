"""A secret that is masked in one field is masked wherever the same reply repeats it."""

import pytest

from loopback import Reply
from skillgen_runtime import Result, load
from support import STRING, document, obj, operation, tuned

SECRET = "9f8e7d6c/5b4a3928"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    paths = {f"/{name}": {"post": operation(f"add_{name}", body=obj(text=STRING))} for name in ("note", "link")}
    return tuned(document(paths), {"skills": {"add_link": {"keep": ["url"]}}}, tmp_path_factory.mktemp("repeats"))


def shown(data):
    return Result(status="success", user_message="Done.", data=data).for_model().data


@pytest.mark.parametrize("skill", ["add_note", "add_link"])
@pytest.mark.parametrize(
    "source", [{"token": SECRET}, {"authorization": f"Bearer {SECRET}"}, {"env": f"API_KEY={SECRET}"}], ids=str
)
def test_neither_a_model_nor_the_state_gets_a_repeat(package, server, tmp_path, skill, source):
    data = source | {"url": f"https://a.test/join/{SECRET.replace('/', '%2F')}", "uses": {SECRET: 1}}
    server.answer(Reply(201, data, {"Location": f"/tokens/{SECRET}"}))
    with load(package, base_url=server.url, state=tmp_path / "state.sqlite") as skills:
        result = skills.call(skill, request_id="1")
    view = result.for_model()
    assert result.data == data and view.data["url"] == "https://a.test/join/***"
    assert view.meta.headers["location"] == "/tokens/***" and "5b4a3928" not in view.model_dump_json()
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("state.sqlite*"))
    assert b"a.test/join" in stored and b"5b4a3928" not in stored


def test_each_of_many_rows_loses_its_own_secret():
    rows = [{"token": f"t-{number:08}", "url": f"https://a.test/t-{number:08}"} for number in range(100)]
    assert shown(rows) == [{"token": "***", "url": "https://a.test/***"}] * 100


def test_a_common_word_is_masked_only_where_it_is_the_secret():
    assert shown({"password": "required", "name": "required"}) == {"password": "***", "name": "required"}
