"""The generated live tests: one run of the verifier, and a test for each of its findings."""

import pytest

from skillgen_runtime.client.package import Package
from skillgen_runtime.testing.verifying.opening import WrongServerError
from skillgen_runtime.testing.verifying.reads import Finding
from skillgen_runtime.testing.verifying.verifier import Verifier


class LiveServer:
    def __init__(self, package: Package, url: str) -> None:
        self._package, self._url = package, url
        self._findings: dict[str | None, Finding] | None = None

    def check(self, name: str | None) -> None:
        if self._findings is None:
            self._findings = {}  # so that only the first test fails when nothing can be checked
            self._findings = {finding.name: finding for finding in self._verify()}
        finding = self._findings.get(name)
        if finding is None:
            pytest.skip("No read skill succeeds on this server.")
        if finding.outcome == "unreached":
            pytest.skip(finding.detail)
        if finding.outcome != "works":
            pytest.fail(f"{name} {finding.outcome}: {finding.detail}", pytrace=False)

    def _verify(self) -> list[Finding]:
        variable = f"{self._package.api.env_prefix}_LIVE_URL"
        try:
            findings = Verifier(self._package, self._url, address_name=variable).run()
        except WrongServerError as error:
            cause = str(error)
        else:
            if any(finding.outcome != "unreached" for finding in findings):
                return findings
            cause = f"No read skill by GET or HEAD was reached. Check {variable} and the credentials."
        pytest.fail(f"Nothing was checked. {cause}", pytrace=False)
