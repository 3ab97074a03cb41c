"""Writes drafts into `drafts.yaml`. Only the lines of what changed are replaced, and no comment is lost.

A round-trip YAML library would lay the whole file out anew, and drop the comments on whatever is removed.
"""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from skillgen.project.drafts import FILE_NAME, Drafts, read_drafts
from skillgen.spec.parse import parse, text_of
from skillgen.support.diagnostics import InputError

_HEAD = "# Drafted by a language model and checked by `skillgen draft`. Review it, edit it if you like, and commit it."
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_COMMENT = re.compile(r"(?:^|\s+)#.*")
# PyYAML reads YAML 1.1, which refuses these or takes them for line breaks.
_NOT_IN_YAML_11 = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")

_Replacement = tuple[int, int, list[str]]  # the first line, the one after the last, and what takes their place


class _Dumper(yaml.SafeDumper):
    pass


def _represent_text(dumper: yaml.SafeDumper, value: str) -> yaml.Node:
    """PyYAML writes YAML 1.1, which leaves 1e5 and 0o17 bare. Read as 1.2, those would be numbers."""
    is_plain = value[:1].isalpha() and value.isprintable()
    return dumper.represent_scalar("tag:yaml.org,2002:str", value, None if is_plain else '"')


_Dumper.add_representer(str, _represent_text)


def drafts_text(saved: bytes, old: Drafts, new: Drafts) -> str:
    """The file's next text. `saved` is the file as it is, which holds `old`."""
    text = text_of(saved, FILE_NAME)
    lines = _CommentedYaml(text if text.strip() else _HEAD).rewritten(old, new)
    mark = "\ufeff" if saved.startswith(codecs.BOM_UTF8) else ""
    ending = "\r\n" if b"\r\n" in saved else "\n"
    return mark + ending.join(lines) + ending


class _CommentedYaml:
    """A YAML text, with the places of its values and comments."""

    def __init__(self, text: str) -> None:
        self._lines = text.removesuffix("\n").split("\n")
        self._readable = _NOT_IN_YAML_11.sub("x", text).replace("\t", " ")
        self._comments = self._find_comments()

    def rewritten(self, old: Drafts, new: Drafts) -> list[str]:
        """A file whose lines cannot be changed one by one, as with flow style or aliases, keeps its comments alone."""
        skills = _plain(new)
        with suppress(yaml.YAMLError, InputError):
            root = yaml.compose(self._readable, _LOADER)
            if root and _is_block(root):
                changes = list(self._changes(root, {"skills": _plain(old)}, {"skills": skills}, len(self._lines)))
                lines = self._lines.copy()
                for start, end, replacement in sorted(changes, key=lambda change: change[:2])[::-1]:
                    lines[start:end] = replacement
                if read_drafts(parse("\n".join(lines) + "\n", FILE_NAME), FILE_NAME) == new:
                    return lines
        return self._commented(_dumped({"format": new.format, "skills": skills}, 0), 0, len(self._lines), 0)

    def _changes(self, node: yaml.Node, old: dict[str, Any], new: dict[str, Any], top: int) -> Iterator[_Replacement]:
        """A new key follows the one that it follows in `new`, or else goes at the line `top`."""
        written = {key.value: (key, value) for key, value in node.value}
        indent = node.value[0][0].start_mark.column
        for name in dict.fromkeys((*new, *old)):
            entry = {name: new[name]} if name in new else {}
            if name not in written:
                yield top, top, _dumped(entry, indent)
                continue
            key, value = written[name]
            start, top = key.start_mark.line, _end(value)
            if old.get(name) == new.get(name):
                continue
            if _is_block(value) and new.get(name):
                yield from self._changes(value, old.get(name, {}), new[name], start + 1)
            else:
                yield start, top, self._commented(_dumped(entry, indent), start, top, indent)

    def _commented(self, fresh: list[str], start: int, end: int, indent: int) -> list[str]:
        """`fresh` with the comments of the lines that it replaces: by the same text if that is left, or else on top."""
        places = {_content(line): number for number, line in reversed(list(enumerate(fresh)))}
        above: dict[int, list[str]] = {}
        waiting: list[str] = []
        for number in range(start, end):
            line, comment = self._lines[number], self._comments.get(number, "")
            content = _content(line.removesuffix(comment))
            if not content:
                waiting += [line] if comment else []
                continue
            place = places.pop(content, None)
            if place is not None:
                fresh[place] += comment
            elif comment:
                waiting.append(" " * indent + comment.strip())
            above.setdefault(place or 0, []).extend(waiting)
            waiting = []
        above.setdefault(0, []).extend(waiting)
        lines = above.pop(0)
        for number, line in enumerate(fresh):
            lines += [*above.get(number, ()), line]
        return lines

    def _find_comments(self) -> dict[int, str]:
        """By line, with the space before them. A # inside a text starts none."""
        text_ends: dict[int, int] = {}
        with suppress(yaml.YAMLError):
            for token in yaml.scan(self._readable, _LOADER):
                if isinstance(token, yaml.ScalarToken):
                    first, last = token.start_mark.line + (token.style in ("|", ">")), token.end_mark.line
                    text_ends |= {number: len(self._lines[number]) for number in range(first, last)}
                    text_ends[last] = token.end_mark.column
        found = (_COMMENT.search(line, text_ends.get(number, 0)) for number, line in enumerate(self._lines))
        return {number: comment[0] for number, comment in enumerate(found) if comment}


def _plain(drafts: Drafts) -> Any:
    skills = {name: drafts.skills[name].model_dump(exclude_defaults=True) for name in sorted(drafts.skills)}
    return json.loads(json.dumps(skills))  # the copy has no aliases


def _dumped(content: dict[str, Any], indent: int) -> list[str]:
    if not content:
        return []
    text = yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000)
    return [" " * indent + line for line in text.removesuffix("\n").split("\n")]


def _content(line: str) -> str:
    return re.sub("[\"']", "", line).strip()


def _is_block(node: yaml.Node) -> bool:
    return isinstance(node, yaml.MappingNode) and not node.flow_style


def _end(node: yaml.Node) -> int:
    """The line after a value's last. A block's own end mark lies beyond the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return int(node.end_mark.line + (node.end_mark.column > 0))
