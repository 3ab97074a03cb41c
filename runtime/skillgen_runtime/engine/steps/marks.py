"""What a model saw masked or cut is never written back, since that would destroy the real value."""

from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.common.flow import Flow
from skillgen_runtime.common.redaction import MASK
from skillgen_runtime.contract import Result
from skillgen_runtime.contract.view.marks import find_marks
from skillgen_runtime.contract.view.records import TRIM_KEY, TRIM_VALUE
from skillgen_runtime.contract.view.truncation import CUT_MARK, Path
from skillgen_runtime.engine.call import Call, Next
from skillgen_runtime.schema import place, plain, schemas_at

_MAX_NAMED = 6
_FAULTS = {
    "mask": f"{MASK}, which hides a secret and is not the real value",
    "cut": f"{CUT_MARK}, so it is only a part of the real value",
    "trim": f'"{TRIM_KEY}": "{TRIM_VALUE}", so it is only a part of the real record',
}
_ADVICE = (
    "Nothing was sent, since that would destroy the real value. Do not just remove the mark: leave the field out if "
    'the API keeps what is not given. Reading with fields ["*"] undoes only what was cut for length or by `fields`. '
    "A secret or a field that the host withholds stays hidden, so ask the user for it."
)


def refuse_marks(call: Call, proceed: Next) -> Flow[Result]:
    """Runs before validation, whose complaint about a short password would have a model make one up."""
    try:
        arguments = plain(call.arguments)
    except ValueError:  # the schema's check explains it
        arguments = {}
    faults = [
        f"{place(path) or 'The record'} holds {_FAULTS[kind]}."
        for path, kind in find_marks(arguments)
        if kind != "mask" or not _takes_asterisks(call, path)
    ]
    if faults:
        raise Refusal("INVALID_ARGUMENTS", " ".join([*faults[:_MAX_NAMED], _ADVICE]))
    return proceed(call)


def _takes_asterisks(call: Call, path: Path) -> bool:
    """A field that an override spares from masking, or one that has the mask among its listed values."""
    if any(step in call.policy.unmask for step in path):
        return True
    return any(MASK in one.get("enum", [one.get("const")]) for one in schemas_at(call.spec.input_schema, path))
