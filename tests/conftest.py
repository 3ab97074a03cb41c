import asyncio
import gc
import os
import shutil
import time
import uuid
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("loopback", "serving", "support")

from loopback import recording  # noqa: E402
from skillgen_runtime import load  # noqa: E402
from support import ROOT, SPECS, generate  # noqa: E402

# At Python's own rate, searching the large heap of a test process for cycles takes much of the suite's time.
gc.set_threshold(50_000)


def pytest_itemcollected(item):
    if item.get_closest_marker("servers"):
        assert item.path.is_relative_to(ROOT / "tests/servers"), "`make test-servers` looks in tests/servers alone"


def pytest_collection_finish():
    gc.collect()
    gc.freeze()  # the modules and the tests live until the end


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    """Fixtures that outlive one test must not use the developer's state either."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("SKILLGEN_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
        yield


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path_factory):
    """A developer's own settings and proxy must not steer a test's calls."""
    for name in list(os.environ):
        if name.startswith(("SHOP_", "DEMO_", "LIBRARY_ZH_", "SKILLGEN_STATE", "SKILLGEN_AUDIT", "SKILLGEN_TRACE")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SKILLGEN_EMBEDDER", "lexical")  # no test here downloads a model
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state" / uuid.uuid4().hex))
    monkeypatch.setenv("SKILLGEN_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
    # A pytest that a test starts has no use for the plugins that the agent frameworks bring.
    monkeypatch.setenv("PYTEST_ADDOPTS", "--disable-plugin-autoload -p hypothesispytest")
    # Nor need it work out Hypothesis's tables of characters again, which takes seconds in each new folder.
    monkeypatch.setenv("HYPOTHESIS_STORAGE_DIRECTORY", str(ROOT / ".hypothesis"))
    direct = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy") or os.environ.get("NO_PROXY")]))
    monkeypatch.setenv("no_proxy", direct)


@pytest.fixture(autouse=True)
def _no_public_certificates(request, monkeypatch, tmp_path_factory):
    """Each new HTTP client would read all the system's certificates, which takes longer than most tests do."""
    if not request.node.get_closest_marker("servers"):  # some of those download
        folder = tmp_path_factory.getbasetemp() / "no-certificates"
        folder.mkdir(exist_ok=True)
        monkeypatch.setenv("SSL_CERT_DIR", str(folder))
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)


@pytest.fixture
def server():
    with recording() as recorder:
        yield recorder


@pytest.fixture
def other_server():
    with recording() as recorder:
        yield recorder


@pytest.fixture(params=["call", "acall"])
def opened(request, server):
    """`load`, aimed at `server`. Its `call` is the real one in one run of the test, and `acall` in the other."""

    def open_skills(package, **options):
        skills = stack.enter_context(load(package, **{"base_url": server.url} | options))
        if request.param == "acall":
            skills.call = lambda *given, **named: asyncio.run(skills.acall(*given, **named))
        return skills

    with ExitStack() as stack:
        yield open_skills


@pytest.fixture
def clock(monkeypatch):
    """A function that moves the time of day on by some seconds."""
    real, ahead = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: real() + ahead[0])
    return lambda seconds: ahead.append(ahead.pop() + seconds)


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """The shop's package, freshly generated. Tests that change it take `shop_copy`."""
    return generate(SPECS / "shop.yaml", tmp_path_factory.mktemp("shop"), name="shop")


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return generate(SPECS / "library-zh.yaml", tmp_path_factory.mktemp("library"), name="library_zh")


@pytest.fixture(scope="session")
def extended_shop(shop, tmp_path_factory):
    """The shop with the hand-written skill and the workflows of examples/custom."""
    package = shutil.copytree(shop, tmp_path_factory.mktemp("extended") / "shop")
    shutil.copytree(ROOT / "examples/custom", package / "custom", dirs_exist_ok=True)
    return package


@pytest.fixture
def shop_copy(shop, tmp_path):
    return shutil.copytree(shop, tmp_path / "out" / "shop", ignore=shutil.ignore_patterns("__pycache__"))
