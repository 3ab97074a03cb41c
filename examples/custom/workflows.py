"""Tasks of several steps. Copy this folder into the shop's package to use them."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field

from skillgen_runtime import SkillError, Step, workflow


class Pair(BaseModel):
    first_customer_id: str = Field(pattern="^CUS-[0-9]{3}$", description="One customer's id.")
    second_customer_id: str = Field(pattern="^CUS-[0-9]{3}$", description="The other customer's id.")
    discount_cents: int = Field(ge=1, le=10_000, description="The coupon's value in cents.")


class Reward(BaseModel):
    customer_id: str
    coupon_code: str


def coupon_for_the_better(known: Mapping[str, Any]) -> dict[str, Any]:
    better = max(known["first"], known["second"], key=lambda customer: customer["total_spent_cents"])
    return {"customer_id": better["customer_id"], "discount_cents": known["input"].discount_cents}


PAIR = {"first_customer_id": "CUS-001", "second_customer_id": "CUS-002", "discount_cents": 500}
reward_better_customer = workflow(
    name="reward_better_customer",
    description="Compare two customers and send the better one a coupon. Use when the bigger spender is to be thanked.",
    owner="shop-team",
    input_model=Pair,
    output_model=Reward,
    steps=[
        Step("first", "get_customer", lambda known: {"customer_id": known["input"].first_customer_id}),
        Step("second", "get_customer", lambda known: {"customer_id": known["input"].second_customer_id}),
        Step("coupon", "issue_coupon", coupon_for_the_better, needs=["first", "second"]),
    ],
    outputs=lambda known: known["coupon"],
    examples=[
        (PAIR, {"customer_id": "CUS-001", "coupon_code": "CPN-5003"}),
        (PAIR | {"second_customer_id": "CUS-999"}, SkillError("CUSTOMER_NOT_FOUND", "I could not find that customer.")),
    ],
)


class Purchase(BaseModel):
    customer_id: str = Field(pattern="^CUS-[0-9]{3}$", description="The buyer's id.")
    product_id: str = Field(pattern="^PRD-[0-9]{3}$", description="The product's id.")
    quantity: int = Field(ge=1, description="How many units.")
    address: dict[str, str] = Field(description="Where to deliver: street, city and postal_code.")


class Placed(BaseModel):
    order_id: str
    total_cents: int


SOLD_OUT = SkillError("OUT_OF_STOCK", "There are not enough of those in stock.")


def order_of(known: Mapping[str, Any]) -> dict[str, Any]:
    wanted = known["input"]
    if known["stock"]["available"] < wanted.quantity:
        raise SOLD_OUT
    item = {"product_id": wanted.product_id, "quantity": wanted.quantity}
    return {"customer_id": wanted.customer_id, "items": [item], "address": wanted.address}


ADDRESS = {"street": "12 Market Street", "city": "Springfield", "postal_code": "62701"}
PURCHASE = {"customer_id": "CUS-001", "product_id": "PRD-101", "quantity": 2, "address": ADDRESS}
order_if_in_stock = workflow(
    name="order_if_in_stock",
    description="Check stock, then order only if there is enough. Use when an order is to depend on availability.",
    owner="shop-team",
    input_model=Purchase,
    output_model=Placed,
    steps=[
        Step("stock", "check_stock", lambda known: {"product_id": known["input"].product_id}),
        Step("order", "place_order", order_of, needs=["stock"]),
    ],
    outputs=lambda known: known["order"],
    examples=[(PURCHASE, {"order_id": "ORD-1005", "total_cents": 5500}), (PURCHASE | {"quantity": 999}, SOLD_OUT)],
)
