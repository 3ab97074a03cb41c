"""Call the generated shop skills against the example shop. `make demo` runs this."""

import json
import textwrap
from pathlib import Path

from rich.console import Console
from rich.text import Text

from shop_server import API_KEY, running_shop
from skillgen_runtime import Skills, load

PACKAGE = Path(__file__).resolve().parents[1] / "generated_skills" / "shop"
NEXT = f"""\
  .venv/bin/skillgen show generated_skills/shop cancel_order

Or start the shop, and call it from a second terminal:
  .venv/bin/python examples/shop_server.py
  SHOP_API_KEY={API_KEY} .venv/bin/skillgen call generated_skills/shop query_order --args '{{"order_id": "ORD-1001"}}'
"""

console = Console(highlight=False, markup=False, soft_wrap=True)


def show(skills: Skills, title: str, name: str, order_id: str, *, confirmed: bool = False, expect: str) -> None:
    arguments = {"order_id": order_id}
    result = skills.call(name, arguments, confirmed=confirmed)

    console.print(f"\n{title}", style="bold")
    console.print(f'  skills.call("{name}", {json.dumps(arguments)}{", confirmed=True" * confirmed})', style="cyan")
    fields = {"status": result.status, "error_code": result.error_code, "user_message": result.user_message}
    if result.status == "success":
        part = {key: result.data[key] for key in ("status", "tracking_number", "total_cents")}
        fields["data"] = json.dumps(part).removesuffix("}") + ", ...}"
    fields["hint"] = result.hint
    for field, value in fields.items():
        if value:
            style = "" if field != "status" else "green" if value == "success" else "yellow"
            lines = textwrap.wrap(value, max(40, console.width - 18))
            console.print(Text.assemble((f"    {field:14}", "dim"), (("\n" + " " * 18).join(lines), style)))

    if (result.error_code or result.status) != expect:
        raise SystemExit(f"The demo expected {expect} here.")


def main() -> None:
    # This shop forgets everything when it stops, so the skills keep no request ids either.
    with (
        running_shop() as url,
        load(PACKAGE, base_url=url, credentials={"apiKey": API_KEY}, state=":memory:") as skills,
    ):
        console.print(f"\nLoaded {len(skills)} skills. The example shop is running at {url}.")
        show(skills, "1. Look up an order", "query_order", "ORD-1001", expect="success")
        show(skills, "2. Look up an order that does not exist", "query_order", "ORD-9999", expect="ORDER_NOT_FOUND")
        title = "3. Cancel an order: nothing is sent until the host confirms"
        show(skills, title, "cancel_order", "ORD-1001", expect="CONFIRMATION_REQUIRED")
        title = "4. Confirm it: the shop refuses, because the order has shipped"
        show(skills, title, "cancel_order", "ORD-1001", confirmed=True, expect="CONFLICT")
    console.print("\nThe shop has stopped. Try next:", style="bold")
    console.print(NEXT, end="")


if __name__ == "__main__":
    main()
