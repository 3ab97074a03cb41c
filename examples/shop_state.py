"""Business rules and seed data of the shop in specs/shop.yaml.

Each public method of `Shop` is one operation. Callers validate the arguments and hold a lock.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

Record = dict[str, Any]

# Shipping method: (base cents, cents per started kilogram, days).
RATES = {"standard": (500, 100, 5), "express": (1200, 200, 2)}

PRODUCTS = [
    ("PRD-101", "Espresso Beans 1 kg", "coffee", 2400, 1000),
    ("PRD-102", "Paper Filters", "equipment", 600, 150),
    ("PRD-103", "Pour-Over Kettle", "equipment", 4500, 900),
    ("PRD-104", "Ceramic Mug", "tableware", 1200, 400),
    ("PRD-105", "Hand Grinder", "equipment", 6800, 700),
]
CUSTOMERS = [
    ("CUS-001", "Corner Cafe", "corner.cafe@example.com", "202-555-0101"),
    ("CUS-002", "Harbor Books", "harbor.books@example.com", "202-555-0102"),
    ("CUS-003", "Hilltop Bakery", "hilltop.bakery@example.com", "202-555-0103"),
]


class ShopError(Exception):
    """A refused request, with the status and error code to reply with."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


def _find(table: dict[str, Record], kind: str, key: str) -> Record:
    if key not in table:
        raise ShopError(404, "not_found", f"{kind} {key} does not exist.")
    return table[key]


def _rows(fields: str, rows: list[Any]) -> dict[str, Record]:
    return {row[0]: dict(zip(fields.split(), row, strict=True)) for row in rows}


class Shop:
    def __init__(self) -> None:
        self.products = _rows("product_id name category price_cents weight_grams", PRODUCTS)
        self.customers = _rows("customer_id name email phone", CUSTOMERS)
        self.stock = {"PRD-101": 42, "PRD-102": 123, "PRD-103": 9, "PRD-104": 27, "PRD-105": 0}  # before seed orders
        self.orders: dict[str, Record] = {}
        self.shipments: dict[str, Record] = {}
        self.returns: dict[str, Record] = {}
        self.refunds: dict[str, Record] = {}
        self.coupons: dict[str, Record] = {}
        self._refunds_by_key: dict[str, Record] = {}
        self._clock = datetime(2025, 3, 1, 8, tzinfo=UTC)
        self._seed()

    def _seed(self) -> None:
        """Replay a day of trade through the ordinary rules, so that stock and totals agree."""
        cafe = {"street": "12 Market Street", "city": "Springfield", "postal_code": "62701"}
        books = {"street": "7 Dock Lane", "city": "Riverton", "postal_code": "82501", "delivery_note": "Ring twice"}
        bakery = {"street": "3 Summit Avenue", "city": "Fairview", "postal_code": "37062"}
        self.issue_coupon(500, "CUS-001")
        self.issue_coupon(300, "CUS-003")
        self.place_order("CUS-001", [{"product_id": "PRD-101", "quantity": 2}], cafe)
        self.place_order("CUS-002", [{"product_id": "PRD-102", "quantity": 3}], books)
        self.place_order("CUS-001", [{"product_id": "PRD-103", "quantity": 1}], cafe)
        self.place_order("CUS-003", [{"product_id": "PRD-104", "quantity": 2}], bakery, coupon_code="CPN-5002")
        self._scan(self.ship_order("ORD-1001", "postal"), "Springfield depot", "Arrived at the local depot")
        for order_id in ("ORD-1003", "ORD-1004"):
            order, shipment = self.orders[order_id], self.ship_order(order_id, "courier")
            self._scan(shipment, order["address"]["city"], "Delivered")
            order["status"] = shipment["status"] = "delivered"
        self.request_return("ORD-1004", "wrong_item", "One mug is the wrong color")["status"] = "received"
        self.create_refund("ORD-1004", 1200, "Wrong mug sent")

    def _now(self) -> str:
        """Advance the shop's clock by an hour, which keeps timestamps the same from run to run."""
        self._clock += timedelta(hours=1)
        return self._clock.strftime("%Y-%m-%dT%H:%M:%SZ")

    def _scan(self, shipment: Record, location: str, description: str) -> None:
        shipment["events"].append({"occurred_at": self._now(), "location": location, "description": description})

    def _unshipped(self, order_id: str) -> Record:
        order = self.query_order(order_id)
        if order["status"] == "cancelled":
            raise ShopError(409, "already_cancelled", f"Order {order_id} has already been cancelled.")
        if order["status"] != "paid":
            raise ShopError(409, "already_shipped", f"Order {order_id} has already shipped.")
        return order

    def _require_stock(self, product_id: str, units: int) -> None:
        available = self.check_stock(product_id)["available"]
        if units > available:
            raise ShopError(409, "insufficient_stock", f"Product {product_id} has {available} in stock, not {units}.")

    def list_products(self, query: str = "", category: str | None = None) -> Record:
        named = (p for p in self.products.values() if query.casefold() in p["name"].casefold())
        return {"items": [p for p in named if category in (None, p["category"])]}

    def get_product(self, product_id: str) -> Record:
        return _find(self.products, "Product", product_id)

    def check_stock(self, product_id: str) -> Record:
        self.get_product(product_id)
        return {"product_id": product_id, "available": self.stock[product_id], "in_stock": self.stock[product_id] > 0}

    def adjust_stock(self, product_id: str, delta: int, reason: str) -> Record:
        self._require_stock(product_id, -delta)
        self.stock[product_id] += delta
        return self.check_stock(product_id)

    def list_orders(self, status: str | None = None, limit: int = 20, cursor: str | None = None) -> Record:
        # A cursor holds the last order number seen, so new orders do not shift later pages.
        orders = [o for o in reversed(self.orders.values()) if status in (None, o["status"])]
        if cursor:
            orders = [o for o in orders if int(o["order_id"].removeprefix("ORD-")) < int(cursor.removeprefix("cur_"))]
        next_cursor = orders[limit - 1]["order_id"].replace("ORD-", "cur_") if len(orders) > limit else None
        return {"items": orders[:limit], "next_cursor": next_cursor}

    def place_order(
        self,
        customer_id: str,
        items: list[Record],
        address: Record,
        shipping_method: str = "standard",
        coupon_code: str | None = None,
    ) -> Record:
        self.get_customer(customer_id)
        basket: Counter[str] = Counter()
        for item in items:
            basket[item["product_id"]] += item["quantity"]
        for product_id, quantity in basket.items():
            self._require_stock(product_id, quantity)
        lines = [(self.products[product_id], quantity) for product_id, quantity in basket.items()]
        subtotal = sum(p["price_cents"] * n for p, n in lines)
        shipping = self.quote_shipping(sum(p["weight_grams"] * n for p, n in lines), shipping_method)["shipping_cents"]
        discount = min(self._spend_coupon(coupon_code, customer_id), subtotal) if coupon_code else 0
        for product_id, quantity in basket.items():
            self.stock[product_id] -= quantity
        order_id = f"ORD-{1001 + len(self.orders)}"
        self.orders[order_id] = {
            "order_id": order_id,
            "customer_id": customer_id,
            "status": "paid",
            "items": [
                {"product_id": p["product_id"], "name": p["name"], "quantity": n, "unit_price_cents": p["price_cents"]}
                for p, n in lines
            ],
            "address": dict(address),
            "shipping_method": shipping_method,
            "coupon_code": coupon_code,
            "subtotal_cents": subtotal,
            "discount_cents": discount,
            "shipping_cents": shipping,
            "total_cents": subtotal - discount + shipping,
            "refundable_cents": subtotal - discount + shipping,
            "tracking_number": None,
            "cancel_reason": None,
            "created_at": self._now(),
        }
        return self.orders[order_id]

    def find_orders_by_phone(self, phone: str) -> Record:
        orders = reversed(self.orders.values())
        return {"items": [o for o in orders if self.customers[o["customer_id"]]["phone"] == phone]}

    def query_order(self, order_id: str) -> Record:
        return _find(self.orders, "Order", order_id)

    def change_delivery_address(self, order_id: str, **address: str | None) -> Record:
        order = self._unshipped(order_id)
        order["address"].update(address)
        return order

    def cancel_order(self, order_id: str, reason: str | None = None) -> Record:
        order = self._unshipped(order_id)
        order.update(status="cancelled", cancel_reason=reason)
        for item in order["items"]:
            self.stock[item["product_id"]] += item["quantity"]
        return order

    def ship_order(self, order_id: str, carrier: str) -> Record:
        number = f"TRK-{7001 + len(self.shipments)}"
        self._unshipped(order_id).update(status="shipped", tracking_number=number)
        self.shipments[number] = {
            "tracking_number": number,
            "order_id": order_id,
            "carrier": carrier,
            "status": "in_transit",
            "events": [],
        }
        self._scan(self.shipments[number], "Shop warehouse", "Collected by the carrier")
        return self.shipments[number]

    def track_shipment(self, tracking_number: str) -> Record:
        return _find(self.shipments, "Shipment", tracking_number)

    def quote_shipping(self, weight_grams: int, shipping_method: str = "standard") -> Record:
        base, per_kilogram, days = RATES[shipping_method]
        cents = base + per_kilogram * ((weight_grams + 999) // 1000)
        return {"shipping_method": shipping_method, "shipping_cents": cents, "estimated_days": days}

    def request_return(self, order_id: str, reason: str, comment: str | None = None) -> Record:
        status = self.query_order(order_id)["status"]
        if status != "delivered":
            raise ShopError(409, "not_delivered", f"Order {order_id} is {status}, not delivered.")
        for earlier in self.returns.values():
            if earlier["order_id"] == order_id:
                raise ShopError(409, "return_exists", f"Order {order_id} already has return {earlier['return_id']}.")
        key = f"RET-{3001 + len(self.returns)}"
        self.returns[key] = {
            "return_id": key,
            "order_id": order_id,
            "status": "requested",
            "reason": reason,
            "comment": comment,
            "created_at": self._now(),
        }
        return self.returns[key]

    def get_return(self, return_id: str) -> Record:
        return _find(self.returns, "Return", return_id)

    def create_refund(
        self, order_id: str, amount_cents: int, reason: str | None = None, idempotency_key: str | None = None
    ) -> Record:
        order = self.query_order(order_id)
        if idempotency_key and (first := self._refunds_by_key.get(idempotency_key)):
            if (first["order_id"], first["amount_cents"]) != (order_id, amount_cents):
                raise ShopError(409, "idempotency_conflict", "This key was used for another order or amount.")
            return first
        if amount_cents > (left := order["refundable_cents"]):
            raise ShopError(409, "refund_exceeds_payment", f"Order {order_id} has {left} cents left to refund.")
        order["refundable_cents"] -= amount_cents
        key = f"REF-{4001 + len(self.refunds)}"
        self.refunds[key] = {
            "refund_id": key,
            "order_id": order_id,
            "amount_cents": amount_cents,
            "reason": reason,
            "created_at": self._now(),
        }
        if idempotency_key:
            self._refunds_by_key[idempotency_key] = self.refunds[key]
        return self.refunds[key]

    def list_refunds(self, order_id: str | None = None) -> Record:
        return {"items": [r for r in reversed(self.refunds.values()) if order_id in (None, r["order_id"])]}

    def get_refund(self, refund_id: str) -> Record:
        return _find(self.refunds, "Refund", refund_id)

    def issue_coupon(self, discount_cents: int, customer_id: str | None = None, email: str | None = None) -> Record:
        if email:
            owner = _find({c["email"]: c for c in self.customers.values()}, "Customer", email.lower())["customer_id"]
            if customer_id not in (None, owner):
                raise ShopError(400, "invalid_request", "customer_id and email name different customers.")
        elif customer_id:
            owner = self.get_customer(customer_id)["customer_id"]
        else:
            raise ShopError(400, "invalid_request", "Either customer_id or email is required.")
        code = f"CPN-{5001 + len(self.coupons)}"
        self.coupons[code] = {
            "coupon_code": code,
            "customer_id": owner,
            "discount_cents": discount_cents,
            "status": "active",
        }
        return self.coupons[code]

    def check_coupon(self, coupon_code: str) -> Record:
        return _find(self.coupons, "Coupon", coupon_code)

    def _spend_coupon(self, coupon_code: str, customer_id: str) -> int:
        coupon = self.check_coupon(coupon_code)
        if coupon["customer_id"] != customer_id:
            raise ShopError(409, "coupon_not_usable", f"Coupon {coupon_code} belongs to another customer.")
        if coupon["status"] != "active":
            raise ShopError(409, "coupon_not_usable", f"Coupon {coupon_code} has been {coupon['status']}.")
        coupon["status"] = "used"
        return int(coupon["discount_cents"])

    def revoke_coupon(self, coupon_code: str) -> None:
        coupon = self.check_coupon(coupon_code)
        if coupon["status"] == "used":
            raise ShopError(409, "coupon_used", f"Coupon {coupon_code} has already been used.")
        coupon["status"] = "revoked"

    def list_customers(self, query: str = "", min_spent_cents: int = 0) -> Record:
        matches = [
            c
            for c in map(self.get_customer, self.customers)
            if c["total_spent_cents"] >= min_spent_cents
            and any(query.casefold() in c[field].casefold() for field in ("name", "email", "phone"))
        ]
        return {"items": sorted(matches, key=lambda c: -c["total_spent_cents"])}

    def get_customer(self, customer_id: str) -> Record:
        spent = sum(o["refundable_cents"] for o in self.orders.values() if o["customer_id"] == customer_id)
        return {**_find(self.customers, "Customer", customer_id), "total_spent_cents": spent}
