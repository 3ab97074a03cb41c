"""A result as the state keeps it: with its secrets masked."""

from collections.abc import Collection
from typing import Any

from pydantic_core import to_jsonable_python

from skillgen_runtime.common import jsonio
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.view.masking import MASK, Masker, without
from skillgen_runtime.state.store import Record

GIVEN_ONCE = f"Secrets were given only once, in the first reply. They are not stored, and stand here as {MASK}."


def as_record(result: Result) -> Record:
    """Not yet masked. A hand-written skill may put anything in a Result of its own."""
    data = result.data
    try:
        jsonio.dumps(data)
    except (TypeError, ValueError):
        data = to_jsonable_python(data, fallback=str, bytes_mode="base64", inf_nan_mode="null")
    return {
        "result": result.model_dump(mode="json", exclude={"data"}) | {"data": data},
        "headers": result._headers,
        "masked": GIVEN_ONCE in result.meta.warnings,
    }


def masked(record: Record, masker: Masker, secrets: Collection[str] = ()) -> Record:
    """`secrets` are texts to mask wherever they stand."""

    def mask(value: Any) -> Any:
        return masker.mask(without(value, secrets))

    result, meta = record["result"], record["result"]["meta"]
    safe_meta = meta | {name: mask(meta[name]) for name in ("headers", "next_page", "warnings") if name in meta}
    safe = result | {name: mask(result[name]) for name in ("data", "hint", "user_message")} | {"meta": safe_meta}
    headers = mask(record.get("headers"))
    if safe == result and headers == record.get("headers"):
        return record
    return record | {"result": safe, "headers": headers, "masked": True}


def restored(record: Record) -> Result:
    result = Result.model_validate(record["result"])
    result._headers = record.get("headers")
    if record.get("masked") and GIVEN_ONCE not in result.meta.warnings:
        result.meta.warnings.append(GIVEN_ONCE)
    return result
