"""Which values the conversation has given: to fill in one that is missing, and to catch one that is made up."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from skillgen_runtime.agents.conversation.record import Fact, PastCall, facts_in
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.redaction import MASK
from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.language import snake
from skillgen_runtime.schema import from_text
from skillgen_runtime.schema.flatten import flatten, without_null
from skillgen_runtime.schema.grounding import describe_argument_error, is_stated

IDENTIFIES = re.compile(
    r"(^|_)(id|uuid|guid|gid|sid|sha)s?$|(order|tracking|invoice|issue|pull|ticket|coupon)_(number|no|code)$"
)
TOKEN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@+-]*[A-Za-z0-9]|[A-Za-z0-9]")


class KnownValues:
    """The values in the user's messages, in the results so far, and in the user's profile."""

    def __init__(self, said: Sequence[str], made: Sequence[PastCall], profile: Mapping[str, Any]) -> None:
        self._messages = [unicodedata.normalize("NFKC", text) for text in said]
        self._calls, self._profile = made, list(facts_in(dict(profile)))

    def fitting(self, spec: SkillSpec, name: str) -> dict[str, tuple[Any, str]]:
        """Each value that fits, with where it is from. What the user has just said outranks all the rest."""
        shared = spec.input_schema.get("$defs", {})
        schema = flatten(without_null(flatten(spec.input_schema["properties"][name], shared)), shared)
        wanted = _full_name(name, spec)

        def kept(pairs: Iterable[tuple[Any, str]]) -> dict[str, tuple[Any, str]]:
            typed = ((from_text(value, schema), source) for value, source in pairs)
            return {
                jsonio.dumps(value): (value, source)
                for value, source in typed
                if not describe_argument_error(name, value, spec.validator)
            }

        words = [[(value, "the user's words") for value in _in_words(text, schema)] for text in self._messages]
        results = (
            (fact.value, f"the result of {one.skill}")
            for one in self._calls
            for fact in one.facts()
            if _is_named(fact, wanted, one.skill)
        )
        profile = ((fact.value, "the user's profile") for fact in self._profile if _is_named(fact, wanted, ""))
        return kept(words[-1] if words else ()) or kept(
            [*(pair for pairs in words for pair in pairs), *results, *profile]
        )

    def invented(self, spec: SkillSpec, arguments: Mapping[str, Any]) -> list[str]:
        """The arguments that hold an id which nobody has said and no result has shown."""
        facts = [*self._profile, *(fact for one in self._calls for fact in one.facts())]
        facts += facts_in([one.data for one in self._calls if not one.succeeded])  # an error may point to a thing
        texts = [str(fact.value) for fact in facts]
        shown, said = {*texts, *(token for text in texts for token in TOKEN.findall(text))}, "\n".join(self._messages)
        places, found = getattr(spec.handler, "arguments", {}), []
        for name, value in arguments.items():
            schema = spec.input_schema["properties"].get(name, {})
            in_path = name in places and places[name].location == "path"
            for fact in facts_in(value, snake(name)):
                own = fact.key == snake(name)
                identifies = IDENTIFIES.search(fact.key) or (in_path and re.search(r"\d", str(fact.value)))
                if (
                    identifies
                    and str(fact.value) not in shown
                    and not is_stated(fact.value, said, schema if own else {})
                ):
                    found.append(name)
        return [name for name in dict.fromkeys(found) if name != spec.policy.idempotency_key]


def implied_values(spec: SkillSpec, name: str) -> Iterator[Any]:
    """The only value that is allowed or, for a read, the document's default."""
    schema = flatten(spec.input_schema["properties"][name], spec.input_schema.get("$defs", {}))
    if len(allowed := schema.get("enum", [schema["const"]] if "const" in schema else [])) == 1:
        yield allowed[0]
    elif "default" in schema and spec.effect == "read":
        yield schema["default"]


def _full_name(name: str, spec: SkillSpec) -> str:
    """A bare `id` is that of the skill's own noun."""
    return f"{spec.name.rpartition('_')[2].removesuffix('s')}_id" if snake(name) == "id" else snake(name)


def _is_named(fact: Fact, wanted: str, skill: str) -> bool:
    if fact.key == wanted:
        return bool(fact.value != MASK)
    listed = fact.holder in ("", "data", "items", "results", "values")
    noun = (skill.rpartition("_")[2] if listed else fact.holder).removesuffix("s")
    return f"{noun}_{fact.key}" == wanted


def _in_words(text: str, schema: Mapping[str, Any]) -> Iterator[Any]:
    """Only a schema that tells its values from other words can find one. A bare number could be anything."""
    if "enum" in schema:
        names = {one: str(one).replace("_", " ") for one in schema["enum"] if isinstance(one, str)}
        yield from (one for one, name in names.items() if re.search(rf"(?i)(?<![a-z]){re.escape(name)}(?![a-z])", text))
    elif "pattern" in schema or schema.get("format") in ("email", "uuid", "date"):
        in_capitals = "pattern" in schema and not re.search(r"(?<!\\)[a-z]|\\w|\.", schema["pattern"])
        tokens = (token for token in TOKEN.findall(text) if re.search(r"[\d@]", token))
        yield from (token.upper() if in_capitals else token for token in tokens)
