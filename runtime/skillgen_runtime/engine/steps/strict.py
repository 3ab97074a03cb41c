"""Arguments that a model made under strict mode are put in the skill's own terms."""

from collections.abc import Mapping

from skillgen_runtime.common.flow import Flow
from skillgen_runtime.contract.result import Result
from skillgen_runtime.engine.call import Call, Next, only_if


@only_if(lambda call: call.strict or not call.spec._validator.passes(call.arguments))
def read_strict(call: Call, proceed: Next) -> Flow[Result]:
    """Unless the host says so, the sign of it is that they do not fit as they stand, and that none is left out.

    A model also writes null for what it leaves out, but a program's null is meant, and is refused.
    """
    from skillgen_runtime.schema.providers.strict import restore

    given, schema = call.arguments, call.spec.input_schema
    if isinstance(given, Mapping):
        surely = call.strict or given.keys() == schema["properties"].keys()
        if surely or call.by_model:
            call.arguments = restore(given, schema, surely=surely)
    return (yield from proceed())
