"""Serve the shop in specs/shop.yaml from memory, on 127.0.0.1 only.

Run `python examples/shop_server.py [--port 8765]` and send the header `X-API-Key: demo-key`.
"""

import argparse
import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote

from shop_state import RATES, Record, Shop, ShopError

API_KEY = "demo-key"
MAX_BODY_BYTES = 1 << 20

# Takes a field's name and value; returns the value or raises a 400.
Check = Callable[[str, Any], Any]


def invalid(message: str) -> ShopError:
    return ShopError(400, "invalid_request", message)


def text(pattern: str, expected: str = "") -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, str) or not re.fullmatch(pattern, value, re.DOTALL):
            raise invalid(f"{name} must be {expected or f'a string matching {pattern}'}.")
        return value

    return check


def choice(*options: str) -> Check:
    return text("|".join(options), f"one of {', '.join(options)}")


def integer(low: int, high: int | None = None) -> Check:
    def check(name: str, value: Any) -> Any:
        if isinstance(value, float) and value.is_integer():  # JSON Schema counts 2.0 as an integer
            value = int(value)
        if type(value) is not int or value < low or (high is not None and value > high):
            bounds = f"of at least {low}" if high is None else f"from {low} to {high}"
            raise invalid(f"{name} must be an integer {bounds}.")
        return value

    return check


def query_integer(low: int, high: int | None = None) -> Check:
    return lambda name, value: integer(low, high)(name, int(value) if re.fullmatch("[0-9]{1,30}", value) else value)


def nullable(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)


def array(item: Check, most: int) -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, list) or not 1 <= len(value) <= most:
            raise invalid(f"{name} must be an array of 1 to {most} items.")
        return [item(f"{name}[{index}]", entry) for index, entry in enumerate(value)]

    return check


def fields(*required: str, **known: Check) -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, dict):
            raise invalid(f"{name} must be an object.")
        if missing := [key for key in required if key not in value]:
            raise invalid(f"{name} is missing {', '.join(missing)}.")
        if unknown := [key for key in value if key not in known]:
            raise invalid(f"{name} has unknown fields: {', '.join(unknown)}.")
        return {key: known[key](f"{name}.{key}", entry) for key, entry in value.items()}

    return check


TEXT = text(".{1,200}", "a string of 1 to 200 characters")
CUSTOMER_ID = text("CUS-[0-9]{3}")
IDEMPOTENCY_KEY = text("[A-Za-z0-9_.:-]{1,128}")
ADDRESS = fields(
    "street", "city", "postal_code", street=TEXT, city=TEXT, postal_code=text("[0-9]{5}"), delivery_note=nullable(TEXT)
)
NEW_ORDER = fields(
    "customer_id",
    "items",
    "address",
    customer_id=CUSTOMER_ID,
    items=array(fields("product_id", "quantity", product_id=text("PRD-[0-9]{3}"), quantity=integer(1, 100)), 50),
    address=ADDRESS,
    shipping_method=choice(*RATES),
    coupon_code=text("CPN-[0-9]{4,8}"),
)
NEW_COUPON = fields(
    "discount_cents",
    discount_cents=integer(1, 10_000),
    customer_id=CUSTOMER_ID,
    email=text(r"[^@\s]+@[^@\s]+", "an email address"),
)
NEW_SHIPMENT = fields("carrier", carrier=choice("postal", "courier", "freight"))
NEW_RETURN = fields("reason", reason=choice("damaged", "wrong_item", "unwanted"), comment=TEXT)
NEW_REFUND = fields("amount_cents", amount_cents=integer(1), reason=TEXT)
ADJUSTMENT = fields("delta", "reason", delta=integer(-10_000, 10_000), reason=choice("restock", "damaged", "recount"))
PRODUCT_FILTER = fields(query=TEXT, category=choice("coffee", "equipment", "tableware"))
ORDER_FILTER = fields(
    status=choice("paid", "shipped", "delivered", "cancelled"),
    limit=query_integer(1, 100),
    cursor=text("cur_[0-9]{4,8}"),
)
PHONE_FILTER = fields("phone", phone=text("[0-9]{3}-[0-9]{3}-[0-9]{4}", "written like 202-555-0101"))
QUOTE = fields("weight_grams", weight_grams=query_integer(1, 1_000_000), shipping_method=choice(*RATES))


@dataclass(frozen=True)
class Route:
    method: str
    path: str  # each {} is passed to the action as a positional argument
    action: Callable[..., Record | None]
    status: int = 200
    query: Check | None = None
    body: Check | None = None


# The first match wins, so /orders/by-phone comes before /orders/{}.
ROUTES = [
    Route("GET", "/products", Shop.list_products, query=PRODUCT_FILTER),
    Route("GET", "/products/{}", Shop.get_product),
    Route("GET", "/products/{}/stock", Shop.check_stock),
    Route("POST", "/products/{}/stock/adjustments", Shop.adjust_stock, body=ADJUSTMENT),
    Route("GET", "/orders", Shop.list_orders, query=ORDER_FILTER),
    Route("POST", "/orders", Shop.place_order, 201, body=NEW_ORDER),
    Route("GET", "/orders/by-phone", Shop.find_orders_by_phone, query=PHONE_FILTER),
    Route("GET", "/orders/{}", Shop.query_order),
    Route("PUT", "/orders/{}/address", Shop.change_delivery_address, body=ADDRESS),
    Route("POST", "/orders/{}/cancel", Shop.cancel_order, body=fields(reason=TEXT)),
    Route("POST", "/orders/{}/shipment", Shop.ship_order, 201, body=NEW_SHIPMENT),
    Route("GET", "/shipments/{}", Shop.track_shipment),
    Route("GET", "/shipping/quote", Shop.quote_shipping, query=QUOTE),
    Route("POST", "/orders/{}/returns", Shop.request_return, 201, body=NEW_RETURN),
    Route("GET", "/returns/{}", Shop.get_return),
    Route("POST", "/orders/{}/refunds", Shop.create_refund, 201, body=NEW_REFUND),
    Route("GET", "/refunds", Shop.list_refunds, query=fields(order_id=text("ORD-[0-9]{4,8}"))),
    Route("GET", "/refunds/{}", Shop.get_refund),
    Route("POST", "/coupons", Shop.issue_coupon, 201, body=NEW_COUPON),
    Route("GET", "/coupons/{}", Shop.check_coupon),
    Route("DELETE", "/coupons/{}", Shop.revoke_coupon, 204),
    Route("GET", "/customers", Shop.list_customers, query=fields(query=TEXT, min_spent_cents=query_integer(0))),
    Route("GET", "/customers/{}", Shop.get_customer),
]


def find_route(method: str, path: str) -> tuple[Route, list[str]]:
    for route in ROUTES:
        if route.method == method and (match := re.fullmatch(route.path.replace("{}", "([^/]+)"), path)):
            return route, [unquote(part) for part in match.groups()]
    raise ShopError(404, "not_found", f"There is no operation {method} {path}.")


def parse_json(raw: bytes) -> Any:
    try:
        return json.loads(raw) if raw else {}
    except (ValueError, RecursionError):
        raise ShopError(400, "invalid_json", "The body is not valid JSON.") from None


class ShopServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.shop = Shop()
        self.lock = threading.Lock()


class Handler(BaseHTTPRequestHandler):
    server: ShopServer
    timeout = 10

    def _run(self) -> tuple[int, bytes]:
        length = query_integer(0, MAX_BODY_BYTES)("Content-Length", self.headers.get("Content-Length", "0"))
        raw = self.rfile.read(length)  # read before refusing, or the client may see a reset instead of the reply
        if self.headers.get("X-API-Key") != API_KEY:
            raise ShopError(401, "unauthorized", "Send a valid API key in the X-API-Key header.")
        path, _, query = self.path.partition("?")
        route, ids = find_route(self.command, path)
        arguments: Record = {}
        if route.query:
            arguments |= route.query("query", dict(parse_qsl(query, keep_blank_values=True)))
        if route.body:
            arguments |= route.body("body", parse_json(raw))
        if route.action is Shop.create_refund and "Idempotency-Key" in self.headers:
            arguments["idempotency_key"] = IDEMPOTENCY_KEY("Idempotency-Key", self.headers["Idempotency-Key"])
        with self.server.lock:  # results are live records, so they are serialized under the lock too
            result = route.action(self.server.shop, *ids, **arguments)
            return route.status, b"" if result is None else json.dumps(result).encode()

    def _reply(self) -> None:
        try:
            status, payload = self._run()
        except ShopError as error:
            status, payload = error.status, json.dumps({"code": error.code, "message": str(error)}).encode()
        self.send_response(status)
        if payload:
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _reply

    def log_message(self, format: str, *args: Any) -> None:
        """Keep request lines out of the output of tests and demos."""


@contextmanager
def running_shop(port: int = 0) -> Iterator[str]:
    """Serve a freshly seeded shop in the background and yield its base URL. Port 0 picks a free port."""
    with ShopServer(port) as server:
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True)
        thread.start()
        try:
            yield server.url
        finally:
            server.shutdown()
            thread.join()


def main() -> None:
    parser = argparse.ArgumentParser(description="Serve the demo shop on 127.0.0.1.")
    parser.add_argument("--port", type=int, default=8765, help="port to listen on (default: %(default)s)")
    port = parser.parse_args().port
    try:
        server = ShopServer(port)
    except (OSError, OverflowError) as error:
        parser.error(f"cannot listen on port {port}: {error}")
    with server, suppress(KeyboardInterrupt):
        print(f"Shop listening on {server.url} (X-API-Key: {API_KEY})", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
