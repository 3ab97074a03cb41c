"""What skills and their arguments are called in a script."""

from collections.abc import Collection, Mapping
from typing import Any

from skillgen_runtime.client.registry import Registry
from skillgen_runtime.common.errors import Refusal
from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.language.identifiers import functions_of, keywords_of


class ScriptNames:
    """`skills` maps each function of a script to its skill. Only the `offered` skills are functions, if it is given."""

    def __init__(self, registry: Registry, offered: Collection[str] | None = None) -> None:
        self.registry = registry
        every = functions_of(dict.fromkeys(registry))
        self._functions = {skill: function for function, skill in every.items()}
        allowed = self._functions if offered is None else set(offered)
        self.skills = {function: skill for function, skill in every.items() if skill in allowed}

    def function(self, skill: str) -> str:
        return self._functions[skill]

    def arguments(self, skill: str, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """A call's keywords under the skill's own names, less each None that it does not take. Raises a Refusal."""
        spec = self.registry.spec(skill)
        own_names = keywords_of(spec.input_schema["properties"])
        arguments: dict[str, Any] = {}
        for keyword, value in keywords.items():
            name = own_names.get(keyword, keyword)
            if name in arguments:
                raise Refusal("INVALID_ARGUMENTS", f"The argument {name[:80]!r} is given twice, in two spellings.")
            arguments[name] = value
        return {name: value for name, value in arguments.items() if value is not None or _takes_null(spec, name)}


def _takes_null(spec: SkillSpec, name: str) -> bool:
    return not any(error.instance_path == [name] for error in spec.validator.checker.errors({name: None}))
