"""Replay recorded drafts through `skillgen draft`, and score search before and after.

    python benchmarks/drafting.py --api DOCUMENT DRAFTS.jsonl [--api ...] --requests REQUESTS.jsonl ... [--k 10]

A line of DRAFTS has an `operation`, `use_when`, `not_for` (each a `case` and the operation to `use`) and
`paraphrases`. A server on loopback gives each skill its line, and approves every check that the model is asked for.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean
from typing import Any

from routing import recall
from skillgen.project.folder import load_drafts
from skillgen_runtime import load
from skillgen_runtime.client.package import Package

_APPROVAL = {"verdict": "valid", "invalid_type": None, "confidence": 0.9, "note": "It fits."}


def rows_of(file: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in Path(file).read_bytes().splitlines() if line.strip()]


def skillgen(*arguments: object) -> None:
    command = [str(Path(sys.executable).with_name("skillgen")), *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)


def replay(package: Path, rows: list[dict[str, Any]]) -> Counter[str]:
    names = {entry["operation"]: name for name, entry in Package(package).entries.items()}
    drafts = {
        names[row["operation"]]: row | {"not_for": [one | {"use": names[one["use"]]} for one in row["not_for"]]}
        for row in rows
    }

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            drafting = asked["response_format"]["json_schema"]["name"] == "SkillDraft"
            answer = drafts[json.loads(asked["messages"][3]["content"])["skill"]] if drafting else _APPROVAL
            message = {"role": "assistant", "content": json.dumps(answer)}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"index": 0, "message": message}]}).encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        skillgen("draft", package, "--llm", "recorded", "--llm-url", f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
    counts: Counter[str] = Counter()
    for name, kept in load_drafts(package).skills.items():
        parts = {"use_when": bool(kept.use_when), "not_for": len(kept.not_for), "paraphrases": len(kept.paraphrases)}
        given = {
            "use_when": 1,
            "not_for": len(drafts[name]["not_for"]),
            "paraphrases": len(drafts[name]["paraphrases"]),
        }
        counts.update(parts | {"drafts": bool(kept.content())})
        counts.update({f"all {part}": number for part, number in (given | {"drafts": 1}).items()})
    return counts


def score(packages: list[Path], rows: list[dict[str, Any]], k: int) -> float:
    with load(*packages) as skills:
        return mean(recall(row, [one.operation for one in skills.search(row["query"], k)]) for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--api", nargs=2, action="append", required=True, metavar=("DOCUMENT", "DRAFTS"))
    parser.add_argument("--requests", nargs="+", required=True)
    parser.add_argument("--k", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="A new folder to leave the packages in.")
    options = parser.parse_args()
    rows = [row for file in options.requests for row in rows_of(file) if row["operations"]]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SKILLGEN_CACHE"] = str(Path(scratch, "cache"))
        packages = [Path(options.keep or scratch, f"api{number}") for number in range(len(options.api))]
        for package, (document, _) in zip(packages, options.api, strict=True):
            skillgen("from-openapi", document, "--out", package.parent, "--name", package.name)
        before, counts = score(packages, rows, options.k), Counter[str]()
        for package, (_, drafts) in zip(packages, options.api, strict=True):
            counts += replay(package, rows_of(drafts))
        for part in ("drafts", "use_when", "not_for", "paraphrases"):
            print(f"{part}: {counts[part]} of {counts[f'all {part}']} accepted")
        print(f"recall@{options.k}: {before:.3f} before, {score(packages, rows, options.k):.3f} after")


if __name__ == "__main__":
    main()
