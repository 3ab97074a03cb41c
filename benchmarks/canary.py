"""Seeded simulations of a canary, served by two processes that share a state store. No request leaves the process."""

import argparse
import logging
import multiprocessing
import random
import shutil
import tempfile
import uuid
from pathlib import Path
from typing import NamedTuple

import httpx2

from skillgen_runtime import Skills, load

SHOP = Path(__file__).parent.parent / "generated_skills/shop"
CALLS = [("query_order", {"order_id": "ORD-1001"}), ("check_stock", {"product_id": "PRD-101"}), ("list_products", {})]


class Run(NamedTuple):
    """It ends at a rollback, or once the canary has had `calls`. The two `fails` are shares of calls."""

    state: str
    canary: Path
    seed: int
    share: float
    stable_fails: float
    canary_fails: float
    calls: int


def open_skills(run: Run, client: httpx2.Client | None = None) -> Skills:
    return load(SHOP, canary=run.canary, state=run.state, base_url="http://shop.invalid", http_client=client)


def serve(run: Run, worker: int) -> int:
    """How many calls the canary took in this process."""
    logging.disable(logging.WARNING)
    chance, taken = random.Random(f"{run.seed} {worker}"), 0

    def answer(request: httpx2.Request) -> httpx2.Response:
        nonlocal taken
        taken += (is_canary := request.url.path.startswith("/new/"))
        fails = chance.random() < (run.canary_fails if is_canary else run.stable_fails)
        return httpx2.Response(400 if fails else 200, json={})

    with httpx2.Client(transport=httpx2.MockTransport(answer)) as client, open_skills(run, client) as skills:
        while taken < run.calls // 2 and (chance.random() > 0.002 or skills.canary().share):
            skills.call(*chance.choice(CALLS), user=f"{run.seed}-{chance.randrange(100_000)}")
    return taken


def simulate(state: str, seeds: range, share: float, fails: tuple[float, float], calls: int) -> list[tuple[bool, int]]:
    """For each seed, whether the canary was rolled back, and how many calls it had served in all."""
    found = []
    with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(2) as pool:
        canary = shutil.copytree(SHOP, Path(folder, "shop"))
        for module in (file for name, _ in CALLS for file in canary.glob(f"*/{name}.py")):
            module.write_text(module.read_text(encoding="utf-8").replace('"/', '"/new/'), encoding="utf-8")
        (canary / "custom/own.py").write_text(f"# {uuid.uuid4()}\n", encoding="utf-8")  # unlike any other canary
        for seed in seeds:
            run = Run(state, canary, seed, share, *fails, calls)
            with open_skills(run) as skills:
                skills.canary(0)
                skills.canary(share)
                taken = sum(pool.starmap(serve, [(run, 0), (run, 1)], chunksize=1))
                found.append((skills.canary().rolled_back is not None, taken))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("state", help="a Redis URL")
    parser.add_argument("--runs", type=int, default=20)
    given = parser.parse_args()
    for share, stable, canary, calls in (
        (0.05, 0.05, 0.3, 400),
        (0.5, 0.1, 0.3, 400),
        (0.05, 0.05, 0.05, 400),
        (0.5, 0.1, 0.1, 2000),
    ):
        runs = simulate(given.state, range(given.runs), share, (stable, canary), calls)
        stopped = sorted(taken for rolled_back, taken in runs if rolled_back)
        after = (
            f", after {stopped[len(stopped) // 2]} of its calls at the median and {stopped[-1]} at most"
            if stopped
            else ""
        )
        setting = f"Share {share:.0%}, stable fails {stable:.0%}, canary fails {canary:.0%}, up to {calls:,} calls"
        print(f"{setting}: rolled back in {len(stopped)} of {len(runs)} runs{after}")


if __name__ == "__main__":
    main()
