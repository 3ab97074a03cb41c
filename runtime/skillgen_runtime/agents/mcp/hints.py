"""What a tool's annotations promise. The protocol's `destructiveHint=false` means that a write only adds."""

import re
from collections.abc import Collection

from mcp import types

from skillgen_runtime.contract import SkillSummary

_CREATES = re.compile(r"(create|add)_")
_GUIDANCE = re.compile("Use when|Not for|不?适用于|用途：|対象外：")  # what follows may speak of other skills
_CHANGES = re.compile(
    r"(?i)\b(updat|upsert|replac|overwrit|overrid|modif|edit|merg|remov|delet|reset|revok|invalidat|supersed)"
    r"|\b(sets?|changes?|moves?)\b|更新|修改|覆盖|替换|删除|変更|上書|置換|削除"
)


def annotations(summaries: Collection[SkillSummary]) -> types.ToolAnnotations:
    """The annotations of a tool that calls any of these skills. With none, it only looks at the skills themselves."""
    writes = [summary for summary in summaries if summary.effect != "read"]
    return types.ToolAnnotations(
        read_only_hint=not writes,
        destructive_hint=not all(map(_only_adds, writes)),
        idempotent_hint=not writes,
        open_world_hint=bool(summaries),
    )


def _only_adds(summary: SkillSummary) -> bool:
    """A POST to a collection, named as a create, with no word of changing what is there."""
    method, _, path = summary.operation.partition(" ")
    name = summary.name.rpartition(".")[2]
    if summary.effect != "write" or method != "POST" or not _CREATES.match(name):
        return False
    is_collection = "{" not in path or path.rstrip("/").endswith("s")
    what_it_does = _GUIDANCE.split(summary.description)[0]
    return is_collection and not _CHANGES.search(f"{name.replace('_', ' ')} {path} {what_it_does}")
