"""Words and names: splitting, plurals, search terms, numbers in words and near misses."""

from skillgen_runtime.language.languages import Language
from skillgen_runtime.language.names import env_name, snake
from skillgen_runtime.language.suggestions import nearest, no_such_skill

__all__ = ["Language", "env_name", "nearest", "no_such_skill", "snake"]
