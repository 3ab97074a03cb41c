"""Arguments that a model made under strict mode are put in the skill's own terms."""

from collections.abc import Mapping

from skillgen_runtime._call import Call, Next
from skillgen_runtime._result import Result
from skillgen_runtime._tools.strict import restore
from skillgen_runtime._work import Flow


def read_strict(call: Call, proceed: Next) -> Flow[Result]:
    """Unless the host says so, the sign of it is that they do not fit as they stand, and that none is left out."""
    given, schema = call.arguments, call.spec.input_schema
    if isinstance(given, Mapping) and (call.strict or not call.spec._gate.passes(given)):
        call.arguments = restore(given, schema, surely=call.strict or given.keys() == schema["properties"].keys())
    return (yield from proceed())
