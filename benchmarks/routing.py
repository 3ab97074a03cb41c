"""Score search and refusal on labelled requests, and time the index.

    python benchmarks/routing.py DOCUMENT REQUESTS.jsonl [--k 8] [--embedder MODEL] [--ablate]

A line of REQUESTS has a `query`, the `operations` that serve it (none when the API cannot), and optionally `also`,
the operations that are equally right. `--ablate` also ranks without each signal in turn.
Linux only, for the memory figure.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import mean, median
from typing import Any

from skillgen_runtime import Skills, load
from skillgen_runtime.client.package import Package
from skillgen_runtime.routing.embedder import chosen_model
from skillgen_runtime.routing.entries import read_entries
from skillgen_runtime.routing.index import Index, best_of
from skillgen_runtime.routing.router import open_embedder


def recall(row: dict[str, Any], found: list[str]) -> float:
    wanted = set(row["operations"])
    return 1.0 if set(row.get("also", ())) & set(found) else len(wanted & set(found)) / len(wanted)


def score(skills: Skills, rows: list[dict[str, Any]], k: int) -> None:
    start, cpu = time.perf_counter(), time.process_time()
    skills.search("warm up")
    print(f"first index: {time.perf_counter() - start:.1f} s, {time.process_time() - cpu:.1f} s of CPU")
    servable = [row for row in rows if row["operations"]]
    found, times = [], []
    for row in servable:
        cpu = time.process_time()
        found.append([match.operation for match in skills.search(row["query"], k)])
        times.append(1000 * (time.process_time() - cpu))
    print(f"warm search: median {median(times):.1f} ms of CPU, slowest {max(times):.1f} ms")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    for depth in (1, 5, k):
        print(
            f"recall@{depth}: {mean(recall(row, hits[:depth]) for row, hits in zip(servable, found, strict=True)):.3f}"
        )
    for label, part in (("servable", servable), ("unservable", [row for row in rows if not row["operations"]])):
        print(f"refused: {sum(skills.route(row['query']).match is None for row in part)} of {len(part)} {label}")


def ablate(package: Path, rows: list[dict[str, Any]], model: str | None, k: int) -> None:
    """Recall with each part of the score left out, before suppliers are placed."""
    entries = read_entries([Package(package)])
    index = Index(entries, open_embedder(chosen_model(model))[0])
    ranked = [(row, ranking) for row in rows if row["operations"] and (ranking := index.rank(row["query"]))]
    for signal in ("nothing", *sorted({name for _, ranking in ranked for name in ranking.parts})):
        first, top = [], []
        for row, ranking in ranked:
            best = best_of(ranking.scores - ranking.parts.get(signal, 0), k)
            found = [entries[number].operation for number in best]
            first.append(recall(row, found[:1]))
            top.append(recall(row, found))
        print(f"without {signal}: recall@1 {mean(first):.3f}, recall@{k} {mean(top):.3f}")


def after_one_change(package: Path, model: str | None) -> None:
    embedder, _ = open_embedder(chosen_model(model))
    if embedder:
        first, *rest = read_entries([Package(package)], lambda _, name: name)
        start = time.process_time()
        Index([replace(first, headline=f"{first.headline} Reworded."), *rest], embedder)
        print(f"after one skill changes: {time.process_time() - start:.1f} s of CPU, to embed {embedder.computed}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("document")
    parser.add_argument("requests", type=Path)
    parser.add_argument("--k", type=int, default=8)
    parser.add_argument("--embedder")
    parser.add_argument("--ablate", action="store_true")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.requests.read_bytes().splitlines() if line.strip()]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SKILLGEN_CACHE"] = str(Path(scratch, "cache"))
        command = [str(Path(sys.executable).with_name("skillgen")), "from-openapi", options.document]
        subprocess.run([*command, "--out", scratch, "--name", "api"], check=True, capture_output=True)
        with load(Path(scratch, "api"), embedder=options.embedder) as skills:
            score(skills, rows, options.k)
        if options.ablate:
            ablate(Path(scratch, "api"), rows, options.embedder, options.k)
        after_one_change(Path(scratch, "api"), options.embedder)


if __name__ == "__main__":
    main()
