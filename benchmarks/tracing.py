"""What tracing adds to a loopback call, and what a report of a million records costs."""

import argparse
import json
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from calls import ORDER, SHOP, api
from measuring import measure
from skillgen_runtime import Skills, load


def cpu(skills: Skills, calls: int) -> float:
    began = time.process_time()
    for _ in range(calls):
        if skills.call("query_order", ORDER, user="u-1").status != "success":
            raise SystemExit("A call failed.")
    return (time.process_time() - began) / calls * 1e6


def overhead(folder: Path, rounds: int = 40) -> None:
    """The reply is a whole order, with an address to mask. Rounds alternate, so that drift meets both alike."""
    with api() as url:
        sets = [load(SHOP, base_url=url, credentials={"apiKey": "demo-key"}, trace=to) for to in (None, folder / "t")]
        pairs = [[cpu(skills, 100) for skills in sets] for _ in range(rounds + 1)][1:]
    plain, traced = map(statistics.median, zip(*pairs, strict=True))
    print(f"A call: {plain:.0f} µs of CPU, and {traced:.0f} µs traced: {traced / plain - 1:+.1%}")


def grow(sample: Path, file: Path, records: int, skills: int) -> None:
    """Copies of a real trace, each with new ids, times over a week, latencies and one of many skills' names."""
    lines, random_ = [json.loads(line) for line in sample.read_bytes().splitlines()], random.Random(1)
    with file.open("w", encoding="utf-8") as out:
        for number in range(records):
            copy, record = number // len(lines), dict(lines[number % len(lines)])
            record["trace"] = f"{copy:04x}{record['trace'][4:]}"
            record["time"] = datetime.fromtimestamp(1.9e9 + number / records * 7 * 86400, UTC).isoformat()
            record["ms"] = round(record["ms"] * random_.lognormvariate(0, 0.7), 2)
            if "skill" in record:
                record["skill"] += f"_{int(record['trace'][-6:], 16) * (copy + 1) % (skills // 15)}"
            out.write(json.dumps(record, separators=(",", ":")) + "\n")


def report(sample: Path, folder: Path, records: int) -> None:
    grow(sample, trace := folder / "large.jsonl", records, skills=1200)
    cost = measure(Path(sys.executable).with_name("skillgen"), "report", trace, "--out", "page.html", folder=folder)
    sizes = [f"{file.stat().st_size / 1e6:.2f} MB" for file in (trace, folder / "page.html")]
    spent = f"{cost.cpu:.1f} s of CPU, {cost.megabytes:.0f} MB"
    print(f"A report of {records:,} records ({sizes[0]}): {spent}, a page of {sizes[1]}")
    opening(folder / "page.html")


def opening(page: Path) -> None:
    """Time Chromium from the start of navigation until it has painted every panel."""
    painted = "return new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
    options = webdriver.ChromeOptions()
    options.add_argument("--headless")
    options.add_argument("--disable-background-networking")
    if os.geteuid() == 0:  # it does not start as root otherwise
        options.add_argument("--no-sandbox")
    program = shutil.which("chromedriver") or sys.exit("Install Debian's chromium-driver.")
    with webdriver.Chrome(options, webdriver.ChromeService(program)) as tab:
        tab.execute_cdp_cmd("Performance.enable", {})
        tab.get(page.as_uri())
        WebDriverWait(tab, 120, poll_frequency=0.02).until(lambda _: tab.find_elements("css selector", "[data-drawn]"))
        seconds = tab.execute_script(painted) / 1000
        metrics = {one["name"]: one["value"] for one in tab.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]}
    print(f"It opens in {seconds:.2f} s, with {metrics['ThreadTime']:.2f} s of CPU on the page's main thread")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path, nargs="?", help="a trace to grow, such as that of `make report`")
    parser.add_argument("--records", type=int, default=1_000_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        overhead(Path(folder))
        if given.sample:
            report(given.sample, Path(folder), given.records)


if __name__ == "__main__":
    main()
