"""What several files share: Gitea and its package, and the browsers and their sample page."""

import sys
from contextlib import ExitStack
from functools import cache

import pytest

from gitea import running_gitea
from serving import ROOT, run
from support import SKILLGEN, cli, write


def pytest_itemcollected(item):
    """Files whose names begin alike, such as test_gitea*.py, go to one worker, so their fixtures are made once."""
    item.add_marker(pytest.mark.xdist_group(item.path.stem.split("_")[1]))


@pytest.fixture(scope="session")
def gitea():
    with running_gitea() as server:
        yield server


@pytest.fixture(scope="session")
def gitea_package(gitea, tmp_path_factory):
    """From a process of its own, which shares out the work on so large a document."""
    out = tmp_path_factory.mktemp("gitea")
    run(*SKILLGEN, "from-openapi", f"{gitea.url}/swagger.v1.json", "--out", out, "--name", "served", "--strict")
    return out / "served"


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
