"""The check of a call's arguments against the conversation: none may be invented, and a missing one may be known."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from skillgen_runtime.agents.conversation.values import KnownValues, implied_values
from skillgen_runtime.common import jsonio
from skillgen_runtime.contract import Result, SkillSpec, failure
from skillgen_runtime.language import Language
from skillgen_runtime.routing.messages import message_for
from skillgen_runtime.routing.picking.missing import Need, needs, question


class ArgumentCheck(NamedTuple):
    """A `refusal`, or else `notes` on what was filled in. `proposed` are a write's arguments, if the user agrees."""

    refusal: Result | None = None
    notes: Sequence[str] = ()
    proposed: dict[str, Any] | None = None


def check_arguments(spec: SkillSpec, given: dict[str, Any], values: KnownValues, language: Language) -> ArgumentCheck:
    """Fill in `given` where that is safe. A value from the conversation is only proposed for a write."""

    def ask(code: str, hint: str, need: Need) -> ArgumentCheck:
        result = failure(code, language, hint)
        result.user_message = question([need], spec.input_schema, language)
        return ArgumentCheck(result)

    if invented := values.invented(spec, given):
        hint = f"The value of {invented[0]} appears nowhere in this conversation. Look it up, or ask the user."
        return ask("INVENTED_ID", hint, ((invented[0],),))
    proposed: dict[str, Any] = {}
    notes, lacking = [], []
    stated = {key: value for key, value in given.items() if value is not None}
    for need in needs(stated, spec.validator) or ():
        found = _values_for([[name for name in names if name not in stated] for names in need], spec, values)
        if not found:
            lacking.append(need)
        for name, (value, source) in found.items():
            applies = spec.effect == "read" or not source
            (given if applies else proposed)[name] = value
            verb = "was filled in as" if applies else "may be"
            notes.append(f"{name} {verb} {jsonio.dumps(value)[:100]}, from {source or 'its schema'}.")
    if lacking:
        first = min(lacking, key=lambda need: not any(re.search("(?i)id$|number$", name) for name in need[0]))
        wanted = "; ".join(" or ".join(" and ".join(names) for names in need) for need in lacking)
        return ask("MISSING_ARGUMENT", " ".join((f"Still needed: {wanted}. Ask the user.", *notes)), first)
    if proposed:
        hint = " ".join((*notes, "Nothing was sent. Check that with the user, and call again with it."))
        result = failure("MISSING_ARGUMENT", language, hint)
        listed = ", ".join(str(one)[:100] for one in proposed.values())
        result.user_message = message_for("proposal", language, "").format(listed)
        return ArgumentCheck(result, proposed=given | proposed)
    return ArgumentCheck(notes=notes)


def _values_for(alternatives: list[list[str]], spec: SkillSpec, values: KnownValues) -> dict[str, tuple[Any, str]]:
    """The values, with their sources, of the first alternative that has exactly one for each of its arguments."""
    for names in alternatives:
        found = {
            name: [(value, "") for value in implied_values(spec, name)] or list(values.fitting(spec, name).values())
            for name in names
        }
        if found and all(len(fitting) == 1 for fitting in found.values()):
            return {name: fitting[0] for name, fitting in found.items()}
    return {}
