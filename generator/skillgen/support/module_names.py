"""Names that a generated module, folder or file cannot have."""

import keyword

_WINDOWS_DEVICES = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}
_PACKAGE_MEMBERS = {"skills", "models", "tests", "evals", "custom", "load"}


def is_reserved(name: str) -> bool:
    """Whether a module or folder of this name would break in Python, in pytest or on Windows."""
    return keyword.iskeyword(name) or is_device(name) or name == "conftest"


def is_device(name: str) -> bool:
    """Whether Windows refuses a file or folder of this name, as it does whatever the case and extension."""
    return name.lower() in _WINDOWS_DEVICES


def is_namespace(name: str) -> bool:
    """Whether a folder of skills may have this name."""
    return not is_reserved(name) and name not in _PACKAGE_MEMBERS
