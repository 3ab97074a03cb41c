"""Play mixed traffic against the example shop, with a faulty canary and a bad patch of network. `make report` runs it.

It writes the trace, and the package that served it, to the folder that it is given.
"""

import argparse
import random
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path
from typing import Any

import httpx2
from pydantic import BaseModel

from shop_server import API_KEY, running_shop
from skillgen_runtime import Judgment, Skills, load

ROOT = Path(__file__).resolve().parents[1]
ADDRESS = {"street": "9 Mill Road", "city": "Riverton", "postal_code": "82501"}
ORDER = {"order_id": "ORD-1001"}
PAIR = {"first_customer_id": "CUS-001", "second_customer_id": "CUS-002", "discount_cents": 500}
# How often, what the user says, the skill that serves it ("" for none), and its arguments.
REQUESTS: list[tuple[int, str, str, dict[str, Any]]] = [
    (14, "look up order ORD-1001", "query_order", ORDER),
    (1, "what is the status of order ORD-9999", "query_order", {"order_id": "ORD-9999"}),
    (1, "look up order 1001", "query_order", {"order_id": "1001"}),
    (12, "where is my parcel TRK-7001", "track_shipment", {"tracking_number": "TRK-7001"}),
    (10, "quote shipping for 800 grams", "quote_shipping", {"weight_grams": 800}),
    (8, "is PRD-105 in stock", "check_stock", {"product_id": "PRD-105"}),
    (5, "search the catalog for mugs", "list_products", {"query": "mug"}),
    (4, "I lost my order number but my phone is 202-555-0101", "find_orders_by_phone", {"phone": "202-555-0101"}),
    (3, "is coupon CPN-5001 still good", "check_coupon", {"coupon_code": "CPN-5001"}),
    (3, "change the delivery address of ORD-1002", "change_delivery_address", {"order_id": "ORD-1002", **ADDRESS}),
    (1, "cancel order ORD-1001", "cancel_order", ORDER),
    (2, "give me my money back for ORD-1003", "create_refund", {"order_id": "ORD-1003", "amount_cents": 1}),
    (2, "compare CUS-001 and CUS-002 and send the better one a coupon", "reward_better_customer", PAIR),
    (2, "how many loyalty points has CUS-001", "count_loyalty_points", {"customer_id": "CUS-001"}),
    (2, "has the mug that I sent back reached you, RET-3001", "get_return", {"return_id": "RET-3001"}),
    (1, "reset my password", "", {}),
    (1, "are you hiring", "", {}),
    (1, "will it rain tomorrow", "", {}),
]
COMMENTS = ["Lovely beans.", "The mug arrived early.", "Cheap watches, click here", "Good, but click the lid twice."]
# The canary's document misnames a parameter, so the shop refuses its shipping quotes.
MISTAKE = ("- name: weight_grams", "- name: weight")


class Network(httpx2.HTTPTransport):
    """Slow by chance, and at times failing."""

    failing = False

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        time.sleep(random.lognormvariate(-5.5, 0.6) * (3 if self.failing else 1))
        if self.failing and random.random() < 0.45:
            return httpx2.Response(503, json={"message": "The shop is restarting."})
        return super().handle_request(request)


class Comment(BaseModel):
    text: str


def screen(comment: Comment) -> Judgment:
    """A word list stands in for a language model, so that this needs none."""
    found = sum(word in comment.text.lower() for word in ("cheap", "click"))
    verdict = ("valid", "need_review", "invalid")[found]
    confidence = random.uniform(0.4, 0.7) if found == 1 else random.triangular(0.7, 1, 0.95)
    said = {"verdict": verdict, "invalid_type": "spam" if found == 2 else None, "confidence": round(confidence, 2)}
    rest = {"intent": None, "reason": None, "note": f"{found} suspect words.", "seconds": 0, "tokens": 0}
    return Judgment.model_validate({"id": uuid.uuid4().hex, "scenario": "comment_review", **said, **rest})


def serve_one(skills: Skills) -> None:
    user = f"user-{random.randrange(500)}"
    if random.random() < 0.08:
        skills.call("screen_comment", {"text": random.choice(COMMENTS)}, user=user)
        return
    _, text, meant, arguments = random.choices(REQUESTS, [one[0] for one in REQUESTS])[0]
    route = skills.route(text, user=user)
    picked, trace_id = route.match.name if route.match else "", str(route.trace_id)
    good = picked == meant
    if picked:
        options: dict[str, Any] = {"user": user, "trace_id": trace_id, "request_id": uuid.uuid4().hex}
        result = skills.call(picked, arguments, **options)
        if good and result.error_code == "CONFIRMATION_REQUIRED":
            result = skills.call(picked, arguments, confirmed=True, **options)
        good = good and result.status == "success"
    if random.random() < 0.3:
        skills.feedback(trace_id, good=good, user=user, expected=None if picked == meant else meant)


def packages(folder: Path) -> tuple[Path, Path]:
    for name in ("stable", "canary"):
        shutil.rmtree(folder / name, ignore_errors=True)
        package = shutil.copytree(ROOT / "generated_skills/shop", folder / name / "shop")
        shutil.copytree(ROOT / "examples/custom", package / "custom", dirs_exist_ok=True)
        (package / "evals/baseline.json").unlink()  # it was saved without those
    spec = folder / "canary/shop.yaml"
    spec.write_text((ROOT / "specs/shop.yaml").read_text(encoding="utf-8").replace(*MISTAKE), encoding="utf-8")
    (package / "overrides.yaml").write_text(
        (package / "overrides.yaml").read_text(encoding="utf-8")
        + "  quote_shipping:\n    arguments:\n      weight: {name: weight_grams}\n",
        encoding="utf-8",
    )
    update = ["-c", "from skillgen.cli import main; main()", "update", str(package), "--spec", str(spec)]
    subprocess.run([sys.executable, *update], check=True, capture_output=True)
    return folder / "stable/shop", package


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--requests", type=int, default=2500)
    given, network = parser.parse_args(), Network()
    (stable, canary), trace = packages(given.folder), given.folder / "calls.jsonl"
    trace.unlink(missing_ok=True)
    random.seed(1)
    with running_shop() as url, httpx2.Client(transport=network) as client:
        options: dict[str, Any] = {"base_url": url, "credentials": {"apiKey": API_KEY}, "http_client": client}
        with load(stable, canary=canary, trace=trace, embedder="lexical", state=":memory:", **options) as skills:
            about = "Screen a comment for spam."
            skills.register(
                screen,
                name="screen_comment",
                description=about,
                effect="read",
                input_model=Comment,
                output_model=Judgment,
            )
            for number in range(given.requests):
                network.failing = 0.25 < number / given.requests < 0.26
                if number == given.requests * 4 // 10:
                    skills.canary(0.1)
                if number == given.requests * 9 // 10:  # by then the guard has rolled it back
                    skills.canary(0.2, skills=["query_order"])
                serve_one(skills)
            print(f"Played {given.requests:,} requests.")


if __name__ == "__main__":
    main()
