"""Load generated skills and call them."""

from skillgen_runtime._matches import Match, Route
from skillgen_runtime._result import Meta, Result
from skillgen_runtime._settings import LoadError
from skillgen_runtime._skills import Skills, load
from skillgen_runtime._spec import SkillSpec

__all__ = ["LoadError", "Match", "Meta", "Result", "Route", "SkillSpec", "Skills", "load"]
