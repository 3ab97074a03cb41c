"""What a skill declares, and the envelope that it answers with. Nothing here does I/O."""

from skillgen_runtime.contract.api import Api, Scheme, Server
from skillgen_runtime.contract.effects import EFFECTS, Effect, riskiest
from skillgen_runtime.contract.envelope import Meta
from skillgen_runtime.contract.examples import Example
from skillgen_runtime.contract.outcomes import OUTCOMES, code_for, failure, success
from skillgen_runtime.contract.policy import CallPolicy
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.spec import Security, SkillSpec
from skillgen_runtime.contract.summary import SkillSummary
from skillgen_runtime.contract.wire import Arg, Body, Failure, Part, Xml

__all__ = [
    "EFFECTS",
    "OUTCOMES",
    "Api",
    "Arg",
    "Body",
    "CallPolicy",
    "Effect",
    "Example",
    "Failure",
    "Meta",
    "Part",
    "Result",
    "Scheme",
    "Security",
    "Server",
    "SkillSpec",
    "SkillSummary",
    "Xml",
    "code_for",
    "failure",
    "riskiest",
    "success",
]
