"""The names under which skills are listed as tools."""

from collections.abc import Mapping

from skillgen_runtime.client.tools.formats import Tool
from skillgen_runtime.common.digests import short_digest

MAX_NAME = 40
"""Cursor drops a tool when its name and the server's reach 60 characters together."""

_DIGEST, _MAX_PACKAGE = 6, 10
_MAX_WORDS_LENGTH = MAX_NAME - _DIGEST - 1


def listed_names(tools: Mapping[str, Tool]) -> dict[str, Tool]:
    """The tools by listed name. A short name depends on its own skill alone, unless another skill has taken it."""
    listed: dict[str, Tool] = {}
    for tool in tools.values():
        name, seed = tool.name, tool.summary.name
        while len(name) > MAX_NAME or (name != tool.name and (name in tools or name in listed)):
            name = f"{_outer_words(tool.summary.name)}_{short_digest(seed, _DIGEST)}"
            seed += "+"
        listed[name] = tool
    return listed


def _outer_words(skill: str) -> str:
    """Drops words from the middle, since the first is the verb and the last tell like skills apart."""
    package, _, name = skill.rpartition(".")
    prefix, words = f"{package[:_MAX_PACKAGE]}__" if package else "", name.split("_")
    while len(words) > 2 and len(prefix + "_".join(words)) > _MAX_WORDS_LENGTH:
        del words[max(1, (len(words) - 1) // 2)]
    return (prefix + "_".join(words))[:_MAX_WORDS_LENGTH]
