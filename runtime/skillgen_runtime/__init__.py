"""Load generated skills and call them. Each name is imported on first use, so that a call pays only for a call."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skillgen_runtime.agents.conversation.conversation import Conversation
    from skillgen_runtime.agents.conversation.fact_check import Contradiction
    from skillgen_runtime.agents.conversation.turns import Turn
    from skillgen_runtime.agents.judging.judge import Judge
    from skillgen_runtime.agents.judging.judgment import Judgment, JudgmentError
    from skillgen_runtime.agents.judging.scenario import Scenario
    from skillgen_runtime.client.canary.rollout import Canary
    from skillgen_runtime.client.load import load
    from skillgen_runtime.client.skills import Skills
    from skillgen_runtime.common.errors import LoadError
    from skillgen_runtime.contract.result import Meta, Result
    from skillgen_runtime.contract.spec import SkillSpec
    from skillgen_runtime.engine.host import Handoff
    from skillgen_runtime.handlers.functions.context import SkillContext, SkillError
    from skillgen_runtime.handlers.functions.decorator import skill
    from skillgen_runtime.handlers.workflows.graph import Step, workflow
    from skillgen_runtime.llm.model import LanguageModel
    from skillgen_runtime.llm.providers import ModelError
    from skillgen_runtime.routing.matches import Match, Route
    from skillgen_runtime.state.ledger import UnsettledWrite
    from skillgen_runtime.state.store import StateError
    from skillgen_runtime.tracing.file import Trace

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
    "client.canary.rollout": ["Canary"],
    "agents.conversation.fact_check": ["Contradiction"],
    "agents.conversation.conversation": ["Conversation"],
    "agents.conversation.turns": ["Turn"],
    "handlers.functions.context": ["SkillContext", "SkillError"],
    "handlers.functions.decorator": ["skill"],
    "engine.host": ["Handoff"],
    "agents.judging.judge": ["Judge"],
    "agents.judging.judgment": ["Judgment", "JudgmentError"],
    "agents.judging.scenario": ["Scenario"],
    "llm.model": ["LanguageModel"],
    "llm.providers": ["ModelError"],
    "client.load": ["load"],
    "routing.matches": ["Match", "Route"],
    "tracing.file": ["Trace"],
    "contract.result": ["Meta", "Result"],
    "engine.settings": ["LoadError"],
    "client.skills": ["Skills"],
    "contract.spec": ["SkillSpec"],
    "state.ledger": ["UnsettledWrite"],
    "state.store": ["StateError"],
    "handlers.workflows.graph": ["Step", "workflow"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home in (home for home, names in _HOMES.items() if name in names):
            return globals().setdefault(name, getattr(import_module(f"{__name__}.{home}"), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
