"""Agent Skills: a folder for each namespace, which an agent with a shell uses through `skillgen call`."""

import json
import re
import shlex
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from skillgen.emit.templates import fill
from skillgen.support.diagnostics import InputError
from skillgen.support.module_names import is_device
from skillgen_runtime.client.tools.formats import Tool
from skillgen_runtime.client.tools.toolbox import Toolbox
from skillgen_runtime.common import jsonio
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.language.text import headline

_MAX_NAME, _MAX_DESCRIPTION, _MAX_IN_PAGE = 64, 1024, 60


def export_folders(toolbox: Toolbox, package: Path, out: Path, *, whole: bool) -> int:
    """Write one package's folders, and return their number. Commands in them name the package as it was given."""
    groups: defaultdict[str, list[Tool]] = defaultdict(list)
    for tool in toolbox.tools.values():
        groups[tool.summary.namespace].append(tool)
    owner = next(iter(toolbox.tools.values())).summary.package
    files: dict[str, str] = {}
    for namespace, tools in groups.items():
        name = _folder_name(f"{owner}-{namespace}", files)
        pages = _page_names(tools)
        rows = [(one, pages[one.name], _headline(one)) for one in tools]
        values = {
            "package": shlex.quote(package.as_posix()),
            "mark": _mark(owner),
            "namespace": namespace,
            "rows": rows,
        }
        long = len(tools) > _MAX_IN_PAGE
        about = _description(owner, namespace, tools)
        files[f"{name}/SKILL.md"] = fill("SKILL.md", name=name, about=about, long=long, **values)
        if long:
            files[f"{name}/references/all-skills.md"] = fill("skill_index.md", **values)
        for tool in tools:
            bare = replace(tool, takes_fields=False)  # the command has --fields
            examples = toolbox.spec(tool).examples
            example = next((one.arguments for one in examples if one.result.status == "success"), None)
            files[f"{name}/references/{pages[tool.name]}.md"] = fill(
                "skill_reference.md",
                tool=bare,
                schema=jsonio.dumps(bare.plain[1], indent=1),
                example=None if example is None else shlex.quote(jsonio.dumps(example)),
                **values,
            )
    _write(files, out, owner, whole=whole)
    return len(groups)


def _write(files: dict[str, str], out: Path, owner: str, *, whole: bool) -> None:
    """Replace only files with this package's mark, and remove those whose skill has gone."""
    names = {"*"} if whole else {path.partition("/")[0] for path in files}
    patterns = [f"{name}/{inner}" for name in names for inner in ("SKILL.md", "references/*.md")]
    try:
        ours = {path for glob in patterns for path in out.glob(glob) if _mark(owner).encode() in path.read_bytes()}
        for path in (out / name for name in files):
            if path.exists() and path not in ours:
                raise InputError("not-ours", str(path), "skillgen did not write this file.", "Choose another --out.")
        for name, text in files.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).write_text(text, encoding="utf-8", newline="\n")
        for path in sorted(ours - {out / name for name in files}, reverse=True):
            path.unlink()
            for folder in (folder for folder in path.parents[:2] if folder != out and not any(folder.iterdir())):
                folder.rmdir()
    except OSError as error:
        raise InputError("unwritable", str(error.filename), f"{error.strerror}.", "Choose another --out.") from None


def _mark(owner: str) -> str:
    return f"<!-- Written by `skillgen export` from the package {owner}. The next export replaces it. -->"


def _folder_name(words: str, taken: dict[str, str]) -> str:
    name = re.sub(r"[^a-z0-9]+", "-", words.lower()).strip("-")
    if name and len(name) <= _MAX_NAME and not is_device(name) and f"{name}/SKILL.md" not in taken:
        return name
    return f"{name[:55].rstrip('-')}-{short_digest(words, 8)}".lstrip("-")


def _page_names(tools: list[Tool]) -> dict[str, str]:
    """A hand-written skill's name may be one that Windows refuses, or differ from another only by case."""
    wanted = Counter(["all-skills", *(tool.name.lower() for tool in tools)])
    return {
        name: name if wanted[name.lower()] == 1 and not is_device(name) else f"{name[:55]}-{short_digest(name, 8)}"
        for name in (tool.name for tool in tools)
    }


def _headline(tool: Tool) -> str:
    return headline(tool.summary.description)[:120]


def _description(owner: str, namespace: str, tools: list[Tool]) -> str:
    """Describe a folder in a YAML string. Readers split the front matter at three hyphens, wherever they stand."""
    text = f"Works with {namespace.replace('_', ' ')} in the {owner} API. Use when the user wants one of these"[:300]
    headlines = [*dict.fromkeys(map(_headline, tools))]
    while len(listed := f"{text}: {'; '.join(headlines)}.") > _MAX_DESCRIPTION:
        headlines = headlines[::2]
    return json.dumps(re.sub(r"-{3,}|[<>]", " ", listed), ensure_ascii=False)
