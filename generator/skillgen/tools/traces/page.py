"""The report: one HTML file that holds its data and its script, and asks for nothing else."""

import base64
import hashlib
from collections.abc import Collection, Sequence
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Template
from pydantic import BaseModel, ValidationError

from skillgen.spec.load import read_file
from skillgen.spec.parse import parse
from skillgen.support.diagnostics import InputError
from skillgen.tools.traces.chains import Chains, for_page
from skillgen.tools.traces.records import TraceFiles
from skillgen.tools.traces.series import Series
from skillgen.tools.traces.summary import Summary
from skillgen_runtime.client.package import Package

_SCRIPTS = ("dom.js", "data.js", "filter.js", "charts.js", "sections.js", "canaries.js", "requests.js", "main.js")


class ReportPage(NamedTuple):
    html: bytes
    records: int
    notes: list[str]


class _Rate(BaseModel):
    value: float
    low: float
    high: float
    count: int
    of: int


class _Confused(BaseModel):
    expected: str
    picked: str
    count: int
    request: str


class _Group(BaseModel):
    overall: dict[str, _Rate | int | str | None]
    confused: list[_Confused] = []


class _Evaluation(BaseModel):
    embedder: str
    groups: dict[str, _Group]


def build_page(
    trace: TraceFiles, evaluation: Path | None, packages: Sequence[Path], asked: Collection[str], since: datetime | None
) -> ReportPage:
    summary, chains = Summary(), Chains(asked)
    data: dict[str, Any] = {
        "title": ", ".join(path.name for path in trace.given[:3]),
        "evaluation": evaluation and _read_evaluation(evaluation),
        "known": [summary.number(series) for series in _known(packages)],
    }
    older = 0
    for record, _ in trace.records():
        chains.notice(record)
        if since and record.time < since:
            older += 1
        else:
            summary.add(record)
            chains.add(record)
    notes = trace.notes
    if older and not summary.records:
        notes.append("Every record is older than --since.")
    requests = chains.gather(trace, summary)
    data |= summary.finish() | {"notes": notes}
    missing = [f"The trace has no request {name}." for name in sorted(chains.unmatched)]
    return ReportPage(_render(for_page(data), requests), summary.records, notes + missing)


def _render(data: bytes, requests: bytes) -> bytes:
    """Fill the page in. Its policy lets only its own script run, and nothing be fetched."""
    own = files("skillgen_templates") / "report"
    script = "".join((own / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    html: str = Template((own / "page.html.jinja").read_text(encoding="utf-8")).render(
        style=(own / "page.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data.decode(),
        requests=requests.decode(),
    )
    return html.encode()


def _read_evaluation(file: Path) -> dict[str, Any]:
    try:
        return _Evaluation.model_validate(parse(read_file(file, str(file)), str(file))).model_dump()
    except ValidationError:
        remedy = "Make it with `skillgen eval PKG --json > FILE`."
        raise InputError("not-an-eval", file, "This is not the result of an evaluation.", remedy) from None


def _known(folders: Sequence[Path]) -> list[Series]:
    """List every skill, so that one which nobody calls is seen."""
    specs = ((package.name, package.spec(name)) for package in map(Package, folders) for name in package.entries)
    return [Series(package, spec.name, spec.version, spec.owner or "") for package, spec in specs]
