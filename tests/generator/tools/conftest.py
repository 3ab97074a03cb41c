import pytest

from clones import Clone, isolate


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A repository with a small package, for a forge's mock to copy."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        isolate(monkeypatch)
        return Clone(tmp_path_factory.mktemp("clone")).start().folder
