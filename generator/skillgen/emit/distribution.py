"""The files that make a package a distribution, which builds into a wheel.

The runtime is not published, so a dependency on its name could fetch a stranger's package, and the place that this
tool was installed from may be out of another machine's reach. The distribution therefore carries a copy of it.
"""

import re
import sys
from collections.abc import Mapping
from pathlib import Path

from skillgen.emit.formatting import formatted
from skillgen.emit.templates import fill
from skillgen.support.diagnostics import InputError
from skillgen_runtime import common
from skillgen_runtime.common.extras import LIBRARIES, REQUIRED

PROJECT_FILE = "pyproject.toml"
_HOOKS_FILE = ".hatch_build.py"
_RUNTIME_FOLDER = ".runtime"  # hidden, so that the user's mypy and pytest pass it by


def check_import_name(name: str) -> None:
    """Refuses a name that is taken in any environment where the wheel is installed."""
    requirements = (one for libraries in (REQUIRED, *LIBRARIES.values()) for one in libraries)
    libraries = {re.split(r"[^\w-]", one)[0].replace("-", "_") for one in requirements}
    if name.lower() in {*sys.stdlib_module_names, *libraries, "openai", "skillgen", "skillgen_runtime"}:
        message = f"An installed package named {name} would clash with the Python module of that name."
        raise InputError("bad-name", "--name", message, f"Try --name {name}_api.")


def project_starter(name: str) -> str:
    distribution = re.sub("_+", "-", f"{name.lower()}_skills")
    return fill(PROJECT_FILE, name=name, distribution=distribution, hooks=_HOOKS_FILE, runtime=_RUNTIME_FOLDER)


def distribution_files(name: str) -> Mapping[str, bytes]:
    extras = {extra: list(libraries) for extra, libraries in LIBRARIES.items()}
    hooks = fill("hatch_build.py", name=name, required=list(REQUIRED), extras=extras, runtime=_RUNTIME_FOLDER)
    return {
        _HOOKS_FILE: formatted({"hatch_build.py": hooks})["hatch_build.py"],
        "py.typed": b"",
        f"{_RUNTIME_FOLDER}/path.txt": f"{name}/{_RUNTIME_FOLDER}\n".encode(),  # many a .gitignore has *.pth
        f"{_RUNTIME_FOLDER}/ruff.toml": b'exclude = ["*"]\n',
        f"{_RUNTIME_FOLDER}/.gitattributes": b"* linguist-generated=true gitlab-generated=true\n",
        **_runtime_files(),
    }


def _runtime_files() -> dict[str, bytes]:
    root = Path(common.__path__[0]).parent
    copies = {}
    for file in [*root.rglob("[!.]*.py"), root / "py.typed", root / "LICENSE"]:
        name = f"{_RUNTIME_FOLDER}/{file.relative_to(root.parent).as_posix()}"
        copies[name] = file.read_bytes().replace(b"\r\n", b"\n")
    return copies
