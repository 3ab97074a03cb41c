"""Generated modules as ruff lays them out."""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ruff import find_ruff_bin

from skillgen.emit.contents import write_files
from skillgen.support.diagnostics import InputError

# With ruff's own defaults, so that the output does not depend on the project around it.
_COMMON = ["--isolated", "--no-cache", "--no-respect-gitignore", "--quiet", "--target-version=py311"]
_COMMON += ["--config", "exclude=['*.md']", "--config", "src=[]"]
# Long imports are left for the formatter to wrap, since each fix makes ruff read a module again.
_FIX = ["check", "--select=F401,I001", "--fix", "--line-length=320"]
_FIX += ["--config", "lint.isort.split-on-trailing-comma=false"]


def formatted(texts: Mapping[str, str]) -> dict[str, bytes]:
    """Formats the Python modules among the files, and encodes all of them."""
    files = {name: text.encode() for name, text in texts.items()}
    modules = {name: content for name, content in files.items() if name.endswith((".py", ".pyi")) and content}
    if not modules:
        return files
    try:
        with tempfile.TemporaryDirectory(prefix="skillgen-") as scratch:
            write_files(Path(scratch), modules)
            for command in (_FIX, ["format"]):
                _ruff(command, scratch)
            return files | {name: Path(scratch, name).read_bytes() for name in modules}
    except OSError as error:
        message = f"No temporary file can be written: {error.strerror}."
        raise InputError("unwritable", error.filename or "TMPDIR", message, "Set TMPDIR to another folder.") from None


def _ruff(command: list[str], folder: str) -> None:
    try:
        run = subprocess.run([find_ruff_bin(), *command, *_COMMON, "."], cwd=folder, capture_output=True, check=False)
    except OSError as error:
        raise InputError("internal", "ruff", f"It cannot be run: {str(error)[:200]}", "Install it again.") from None
    if run.returncode:
        output = (run.stdout + run.stderr).decode(errors="replace")[:500]
        raise InputError("internal", "ruff", f"The generated code was refused: {output}", "Please report this.")
