"""What to say when a feature's libraries are not installed."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Around the imports of an extra's libraries. The distribution named is the one in use, as the two clash."""
    try:
        yield
    except ModuleNotFoundError as error:
        ours = "openapi-skillgen" if find_spec("skillgen") else "skillgen-runtime"
        message = f"No module named {error.name!r}. This needs the {extra} extra: pip install '{ours}[{extra}]'."
        raise ModuleNotFoundError(message, name=error.name) from None
