"""The nearest names to one that is not known."""

from collections.abc import Iterable


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence that offers the closest names, or nothing when none is close."""
    import difflib  # a call that names everything rightly has no use for it

    folded = {known.lower(): known for known in names}
    close = difflib.get_close_matches(name.lower()[:200], folded, n=2, cutoff=0.6)
    return f" Did you mean {' or '.join(folded[match] for match in close)}?" if close else ""


def no_such_skill(name: str, names: Iterable[str]) -> str:
    return f"There is no skill {name[:80]!r}.{nearest(name, names)}"
