"""What a large reply costs a call and its `for_model()`, beside `json.loads` on the same bytes. Linux only."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from calls import BODY, SHOP, api
from measuring import measure

ROWS = {"orders": BODY, "empty objects": b"{}"}
# The bytes are held meanwhile, as an HTTP client holds a reply's.
LOADS = "import json, pathlib; body = pathlib.Path('reply.json').read_bytes(); json.loads(body)"
CALL = """
import sys
from skillgen_runtime import load

result = load(sys.argv[1], base_url=sys.argv[2], credentials={"apiKey": "demo-key"}).call("list_orders", {})
assert len(result.data["items"]) == int(sys.argv[3]), result.hint
assert result.for_model().meta.truncated
"""


def compare(row: bytes, size: int, folder: Path) -> None:
    row = json.dumps(json.loads(row), separators=(",", ":")).encode()
    count = size // (len(row) + 1)
    (folder / "reply.json").write_bytes(body := b'{"items":[%b]}' % b",".join([row] * count))
    bare = measure(sys.executable, "-c", LOADS, folder=folder)
    with api(body=body) as url:
        ours = measure(sys.executable, "-c", CALL, SHOP, url, count, folder=folder)
    memory = f"{ours.megabytes:,.0f} MB, {ours.megabytes / bare.megabytes:.2f} of json.loads' {bare.megabytes:,.0f}"
    print(f"  {size / 1e6:4.1f} MB, {count:10,} rows: {memory}; {ours.cpu:.1f} s of CPU against {bare.cpu:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[4.8, 48])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, row in ROWS.items():
            print(f"A list of {name}")
            for megabytes in given.megabytes:
                compare(row, int(megabytes * 1e6), Path(folder))


if __name__ == "__main__":
    main()
