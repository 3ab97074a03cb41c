"""Load generated skills and call them."""

from skillgen_runtime._host import Handoff
from skillgen_runtime._judging.judge import Judge
from skillgen_runtime._judging.judgment import Judgment, JudgmentError
from skillgen_runtime._judging.scenario import Scenario
from skillgen_runtime._llm.model import LanguageModel
from skillgen_runtime._llm.providers import ModelError
from skillgen_runtime._loading import load
from skillgen_runtime._matches import Match, Route
from skillgen_runtime._result import Meta, Result
from skillgen_runtime._settings import LoadError
from skillgen_runtime._skills import Skills
from skillgen_runtime._spec import SkillSpec
from skillgen_runtime._state.ledger import UnsettledWrite
from skillgen_runtime._state.state import StateError

__all__ = [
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
    "SkillSpec",
    "Skills",
    "StateError",
    "UnsettledWrite",
    "load",
]
