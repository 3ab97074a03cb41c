"""The report: one HTML file that holds its data, its script and its charting library, and asks for nothing else."""

import base64
import gzip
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
from skillgen.tools.traces.summary import Summary
from skillgen_runtime.client.package import Package

_MAX_BYTES, _MIN_FOR_CHAINS = 4_800_000, 200_000
_SCRIPTS = ("dom.js", "data.js", "charts.js", "sections.js", "requests.js", "main.js")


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
    data: dict[str, Any] = {"evaluation": evaluation and _read_evaluation(evaluation), "known": _known(packages)}
    summary, chains, start = Summary(), Chains(asked), since.timestamp() if since else float("-inf")
    older = 0
    for record, _ in trace.records():
        if (when := record.time.timestamp()) >= start:
            summary.add(record, when)
            chains.add(record)
        else:
            older += 1
    notes = trace.notes + [f"All {older:,} records are older than --since."] * bool(older and not summary.records)
    data |= summary.finish() | {"title": ", ".join(path.name for path in trace.given[:3]), "notes": notes}
    before, after = _frame()
    room = max(_MAX_BYTES - len(before) - len(after) - len(for_page(data)), _MIN_FOR_CHAINS)
    data["chains"] = chains.gather(trace, room)
    missing = {*asked} - {chain[0]["trace"] for chain in data["chains"]}
    notes = notes + [f"The trace has no request {name}{' in that time' * bool(older)}." for name in sorted(missing)]
    return ReportPage(before + for_page(data) + after, summary.records, notes)


def _frame() -> tuple[bytes, bytes]:
    """The page before and after its data. Its policy lets only these two scripts run, and nothing be fetched."""
    own = files("skillgen_templates") / "report"
    script = "".join((own / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    library = (files("plotly") / "package_data/plotly.min.js").read_bytes()
    html = Template((own / "page.html.jinja").read_text(encoding="utf-8")).render(
        style=(own / "page.css").read_text(encoding="utf-8"),
        script=script,
        library=base64.b64encode(gzip.compress(library, mtime=0)).decode(),
        hashes=[base64.b64encode(hashlib.sha256(one).digest()).decode() for one in (script.encode(), library)],
        data="\0",
    )
    before, _, after = html.encode().partition(b"\0")
    return before, after


def _read_evaluation(file: Path) -> dict[str, Any]:
    try:
        return _Evaluation.model_validate(parse(read_file(file, str(file)), str(file))).model_dump()
    except ValidationError:
        remedy = "Make it with `skillgen eval PKG --json > FILE`."
        raise InputError("not-an-eval", file, "This is not the result of an evaluation.", remedy) from None


def _known(folders: Sequence[Path]) -> list[list[str]]:
    """List every skill, so that one which nobody calls is seen."""
    specs = ((package.name, package.spec(name)) for package in map(Package, folders) for name in package.entries)
    return [[package, spec.name, spec.version, spec.owner or ""] for package, spec in specs]
