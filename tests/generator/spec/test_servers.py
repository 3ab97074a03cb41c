"""Which of a document's servers is called."""

import pytest

from support import document, failing_tests, generate, operation


@pytest.mark.parametrize(
    ("urls", "called"),
    [
        (["http://a.test/v1", "https://b.test/v1", "https://a.test/v1/"], "https://a.test/v1"),
        (["http://a.test/v1", "https://b.test/v1", "https://a.test/v2"], "http://a.test/v1"),
    ],
)
def test_https_is_preferred_for_the_same_address(urls, called, tmp_path):
    source = document({"/notes": {"get": operation("listNotes")}}, servers=[{"url": url} for url in urls])
    package = generate(source, tmp_path)
    assert called in (package / "_api.py").read_text()
    assert failing_tests(package) == {}
