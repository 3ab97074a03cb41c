"""Load generated skills and call them. Each name is imported on first use, so that a call pays only for a call."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skillgen_runtime._canary.rollout import Canary
    from skillgen_runtime._conversation.checking import Contradiction
    from skillgen_runtime._conversation.conversation import Conversation
    from skillgen_runtime._conversation.turns import Turn
    from skillgen_runtime._custom.context import SkillContext, SkillError
    from skillgen_runtime._custom.declaring import skill
    from skillgen_runtime._host import Handoff
    from skillgen_runtime._judging.judge import Judge
    from skillgen_runtime._judging.judgment import Judgment, JudgmentError
    from skillgen_runtime._judging.scenario import Scenario
    from skillgen_runtime._llm.model import LanguageModel
    from skillgen_runtime._llm.providers import ModelError
    from skillgen_runtime._loading import load
    from skillgen_runtime._matches import Match, Route
    from skillgen_runtime._observing.file import Trace
    from skillgen_runtime._result import Meta, Result
    from skillgen_runtime._settings import LoadError
    from skillgen_runtime._skills import Skills
    from skillgen_runtime._spec import SkillSpec
    from skillgen_runtime._state.ledger import UnsettledWrite
    from skillgen_runtime._state.state import StateError
    from skillgen_runtime._workflows.graph import Step, workflow

__all__ = [
    "Canary",
    "Contradiction",
    "Conversation",
    "Handoff",
    "Judge",
    "Judgment",
    "JudgmentError",
    "LanguageModel",
    "LoadError",
    "Match",
    "Meta",
    "ModelError",
    "Result",
    "Route",
    "Scenario",
    "SkillContext",
    "SkillError",
    "SkillSpec",
    "Skills",
    "StateError",
    "Step",
    "Trace",
    "Turn",
    "UnsettledWrite",
    "load",
    "skill",
    "workflow",
]
_HOMES = {
    "_canary.rollout": ["Canary"],
    "_conversation.checking": ["Contradiction"],
    "_conversation.conversation": ["Conversation"],
    "_conversation.turns": ["Turn"],
    "_custom.context": ["SkillContext", "SkillError"],
    "_custom.declaring": ["skill"],
    "_host": ["Handoff"],
    "_judging.judge": ["Judge"],
    "_judging.judgment": ["Judgment", "JudgmentError"],
    "_judging.scenario": ["Scenario"],
    "_llm.model": ["LanguageModel"],
    "_llm.providers": ["ModelError"],
    "_loading": ["load"],
    "_matches": ["Match", "Route"],
    "_observing.file": ["Trace"],
    "_result": ["Meta", "Result"],
    "_settings": ["LoadError"],
    "_skills": ["Skills"],
    "_spec": ["SkillSpec"],
    "_state.ledger": ["UnsettledWrite"],
    "_state.state": ["StateError"],
    "_workflows.graph": ["Step", "workflow"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home in (home for home, names in _HOMES.items() if name in names):
            return globals().setdefault(name, getattr(import_module(f"{__name__}.{home}"), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
