"""A result as the state keeps it: with its secrets masked."""

from collections.abc import Collection

from pydantic_core import to_jsonable_python

from skillgen_runtime.common import jsonio
from skillgen_runtime.common.redaction import MASK
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.view.masking import Masker
from skillgen_runtime.state.store import Record

GIVEN_ONCE = f"Secrets were given only once, in the first reply. They are not stored, and stand here as {MASK}."


def as_record(result: Result) -> Record:
    """The result as JSON values, not yet masked. A hand-written skill may have put anything in it."""
    data = result.data
    try:
        jsonio.dumps(data)
    except (TypeError, ValueError):
        data = to_jsonable_python(data, fallback=str, bytes_mode="base64", inf_nan_mode="null")
    return {
        "result": result.model_dump(mode="json", exclude={"data"}) | {"data": data},
        "headers": result.details.headers,
        "masked": GIVEN_ONCE in result.meta.warnings,
    }


def masked(record: Record, masker: Masker, secrets: Collection[str] = ()) -> Record:
    """Masks the record's secrets, and `secrets` wherever they stand."""
    result, meta = record["result"], record["result"]["meta"]
    own = {name: result[name] for name in ("data", "hint", "user_message")}
    of_meta = {name: meta[name] for name in ("headers", "next_page", "warnings") if name in meta}
    *values, headers = masker.mask_together([*own.values(), *of_meta.values(), record.get("headers")], secrets)
    safe = result | dict(zip(own, values, strict=False))
    safe["meta"] = meta | dict(zip(of_meta, values[len(own) :], strict=True))
    if safe == result and headers == record.get("headers"):
        return record
    return record | {"result": safe, "headers": headers, "masked": True}


def restored(record: Record) -> Result:
    result = Result.model_validate(record["result"])
    result.details.headers = record.get("headers")
    if record.get("masked") and GIVEN_ONCE not in result.meta.warnings:
        result.meta.warnings.append(GIVEN_ONCE)
    return result
