"""Skills generated from the document that a FastAPI service serves, called against it with no override."""

import secrets
from pathlib import Path

import pytest

from serving import data, free_port, generate, refusal, serving, tool
from skillgen_runtime import load
from support import failing_tests

pytestmark = pytest.mark.servers

TOKEN = secrets.token_hex(16)
TITLES = [f"Volume {number}" for number in range(7)]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    home, port = tmp_path_factory.mktemp("fastapi"), free_port()
    url = f"http://127.0.0.1:{port}/openapi.json"
    command = [tool("fastapi/bin/uvicorn"), "--app-dir", Path(__file__).parent, "fastapi_library:app"]
    command += ["--host=127.0.0.1", f"--port={port}"]
    with serving(command, ready_url=url, log=home / "server.log", env={"LIBRARY_TOKEN": TOKEN}):
        yield generate(url, home)


@pytest.fixture(scope="module")
def skills(package):
    with load(package, credentials={"HTTPBearer": TOKEN}) as loaded:
        for number, title in enumerate(TITLES):
            book = {"title": title, "price": "9.50", "published": f"202{number}-06-01", "tags": ["old", "rare"]}
            data(loaded.call("create_book", book | {"genre": "poetry" if number % 2 else "novel"}), 201)
        yield loaded


@pytest.fixture
def book(skills):
    created = data(skills.call("create_book", {"title": "Dune", "price": 12.25, "published": "1965-08-01"}), 201)
    yield {"book_id": created["id"]}
    skills.call("delete_book", {"book_id": created["id"]}, confirmed=True)


def test_a_book_from_creation_to_deletion(skills, book):
    stored = data(skills.call("read_book", book))
    assert (stored["title"], stored["price"], stored["genre"]) == ("Dune", "12.25", "novel")
    assert data(skills.call("update_book", book | {"published": None})) == stored | {"published": None}
    assert data(skills.call("delete_book", book, confirmed=True), 204) is None
    assert refusal(skills.call("read_book", book)) == ("BOOK_NOT_FOUND", 404)


@pytest.mark.parametrize(
    ("skill", "arguments", "titles"),
    [
        ("list_books", {"size": 3}, TITLES),
        ("list_books", {"size": 1, "genre": "poetry", "published_after": "2022-01-01"}, TITLES[3::2]),
        ("list_books", {"tag": ["old", "rare"]}, TITLES),
        ("list_books", {"tag": ["old", "new"]}, []),
        ("read_catalogue", {"limit": 3}, TITLES),
    ],
)
def test_filtered_lists_are_paged_to_the_end(skills, skill, arguments, titles):
    assert [row["title"] for page in skills.pages(skill, arguments) for row in data(page)["items"]] == titles


def test_a_bare_list_is_paged_by_skip(skills):
    assert [title for page in skills.pages("read_titles", {}) for title in data(page)] == TITLES


def test_files_go_up_and_come_back(skills, book):
    uploads = [{"filename": "a b.bin", "base64": "AP8B"}, {"filename": "notes.txt", "text": "hi"}]
    stored = data(skills.call("upload_files", {"folder": "x/y", "uploads": uploads}), 201)
    assert stored == ["x/y/a b.bin", "x/y/notes.txt"]
    assert data(skills.call("download_file", {"file_path": stored[0]}))["base64"] == "AP8B"
    assert len(data(skills.call("upload_cover", book | {"cover": uploads[0], "back": uploads[1]}))) == 2
    assert len(data(skills.call("upload_cover", book | {"cover": uploads[0]}))) == 1


def test_a_refusal_names_each_field(skills):
    result = skills.call("create_book", {"title": "LOUD", "price": "-1"})
    assert refusal(result) == ("INVALID_ARGUMENTS", 422)
    assert "title: Value error, must not be all capitals; price: Input should be greater than 0" in result.hint


def test_a_wrong_token(package):
    with load(package, credentials={"HTTPBearer": "not-the-token"}) as skills:
        assert refusal(skills.call("list_books", {})) == ("UNAUTHENTICATED", 401)


def test_the_generated_tests_pass(package):
    assert failing_tests(package) == {}
