"""Runs a package's generated tests, offline and without the caller's secrets."""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from skillgen.tools.review.secrets import environment_without_tokens, masked

MAX_MINUTES = 30
_WITHHELD = re.compile(r"TOKEN|SECRET|PASSWORD|CREDENTIAL|_KEY$|_LIVE_URL$|^PYTEST_|^GIT_|^SSH_", re.IGNORECASE)


@dataclass(frozen=True)
class TestRun:
    """`failures` maps a test to what went wrong."""

    passed: int
    failures: dict[str, str]

    def __str__(self) -> str:
        return f"{self.passed:,} passed, {len(self.failures):,} failed"


def run_tests(package: Path) -> TestRun:
    environment = {name: value for name, value in environment_without_tokens().items() if not _WITHHELD.search(name)}
    with tempfile.TemporaryDirectory(prefix="skillgen-tests-") as folder:
        results, settings = Path(folder, "results.xml"), Path(folder, "pytest.ini")
        settings.touch()
        options = ["-q", "--tb=line", "-p", "no:cacheprovider", "-c", str(settings), f"--junit-xml={results}"]
        options += [f"--rootdir={package}", f"--confcutdir={package}"]
        command = [sys.executable, "-B", "-m", "pytest", *options, str(package / "tests")]
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=MAX_MINUTES * 60,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return TestRun(0, {"pytest": f"The tests were stopped at the limit of {MAX_MINUTES:g} minutes."})
        cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
    failures = {
        case.get("name", ""): fault.get("message", "")
        for case in cases
        for fault in case
        if fault.tag in ("failure", "error")
    }
    if done.returncode and not failures:
        failures["pytest"] = (done.stdout + done.stderr).decode(errors="replace")[-300:]
    passed = sum(not any(part.tag in ("failure", "error", "skipped") for part in case) for case in cases)
    return TestRun(
        passed, {name: masked(message).replace(str(package), package.name) for name, message in failures.items()}
    )
