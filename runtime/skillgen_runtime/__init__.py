"""Load generated skills and call them. Each name is imported on first use, so that a call pays only for a call."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skillgen_runtime.agents.conversation.conversation import Conversation as Conversation
    from skillgen_runtime.agents.conversation.fact_check import Contradiction as Contradiction
    from skillgen_runtime.agents.conversation.turns import Turn as Turn
    from skillgen_runtime.agents.judging.judge import Judge as Judge
    from skillgen_runtime.agents.judging.judgment import Judgment as Judgment
    from skillgen_runtime.agents.judging.judgment import JudgmentError as JudgmentError
    from skillgen_runtime.agents.judging.scenario import Scenario as Scenario
    from skillgen_runtime.client.canary.rollout import Canary as Canary
    from skillgen_runtime.client.load import load as load
    from skillgen_runtime.client.skills import Skills as Skills
    from skillgen_runtime.common.errors import LoadError as LoadError
    from skillgen_runtime.contract.envelope import Meta as Meta
    from skillgen_runtime.contract.result import Result as Result
    from skillgen_runtime.contract.spec import SkillSpec as SkillSpec
    from skillgen_runtime.engine.host import Handoff as Handoff
    from skillgen_runtime.handlers.functions.context import SkillContext as SkillContext
    from skillgen_runtime.handlers.functions.context import SkillError as SkillError
    from skillgen_runtime.handlers.functions.decorator import skill as skill
    from skillgen_runtime.handlers.workflows.graph import Step as Step
    from skillgen_runtime.handlers.workflows.graph import workflow as workflow
    from skillgen_runtime.llm.model import LanguageModel as LanguageModel
    from skillgen_runtime.llm.providers import ModelError as ModelError
    from skillgen_runtime.routing.matches import Match as Match
    from skillgen_runtime.routing.matches import Route as Route
    from skillgen_runtime.state.backend import StateError as StateError
    from skillgen_runtime.state.ledger import UnsettledWrite as UnsettledWrite
    from skillgen_runtime.tracing.file import Trace as Trace
else:
    _NAMES = {
        "agents.conversation.conversation": ["Conversation"],
        "agents.conversation.fact_check": ["Contradiction"],
        "agents.conversation.turns": ["Turn"],
        "agents.judging.judge": ["Judge"],
        "agents.judging.judgment": ["Judgment", "JudgmentError"],
        "agents.judging.scenario": ["Scenario"],
        "client.canary.rollout": ["Canary"],
        "client.load": ["load"],
        "client.skills": ["Skills"],
        "common.errors": ["LoadError"],
        "contract.envelope": ["Meta"],
        "contract.result": ["Result"],
        "contract.spec": ["SkillSpec"],
        "engine.host": ["Handoff"],
        "handlers.functions.context": ["SkillContext", "SkillError"],
        "handlers.functions.decorator": ["skill"],
        "handlers.workflows.graph": ["Step", "workflow"],
        "llm.model": ["LanguageModel"],
        "llm.providers": ["ModelError"],
        "routing.matches": ["Match", "Route"],
        "state.ledger": ["UnsettledWrite"],
        "state.backend": ["StateError"],
        "tracing.file": ["Trace"],
    }
    _MODULES = {name: module for module, names in _NAMES.items() for name in names}
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(import_module(f"{__name__}.{_MODULES[name]}"), name))
