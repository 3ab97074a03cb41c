"""The browsers and the sample page, which the report's tests share."""

import sys
from contextlib import ExitStack
from functools import cache

import pytest

from serving import ROOT, run
from support import cli, write


@pytest.fixture(scope="session")
def start_browser():
    import browsing  # Selenium is slow to import, and most tests here need none

    with ExitStack() as running:
        yield cache(lambda name: browsing.Page(running.enter_context(getattr(browsing, name)())))


@pytest.fixture(params=["chromium", "firefox"])
def page(request, start_browser):
    tab = start_browser(request.param)
    yield tab
    tab.check()


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The folder of a page like that of `make report`, from less traffic."""
    folder = tmp_path_factory.mktemp("sample")
    trace, package = folder / "calls.jsonl", folder / "stable/shop"
    run(sys.executable, ROOT / "examples/traffic.py", folder, "--requests", "300")
    result = write(folder / "eval.json", cli("eval", package, "--embedder", "lexical", "--json").stdout)
    assert cli("report", trace, "--eval", result, "--package", package, "--out", folder / "page.html").exit_code == 0
    return folder
