"""The questions file, and the answers file that any model writes for it. Both are JSON Lines."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from skillgen.spec.load import read_file
from skillgen.support.diagnostics import InputError
from skillgen.tools.drafting.questions import DraftQuestion
from skillgen.tools.drafting.replies import SkillDraft
from skillgen_runtime.common.decoding import plain_lines

_OBJECT = re.compile(r'\{\s*"')
_ID = re.compile(r'\{\s*"id"\s*:\s*"([\w-]*)"')
_FRAME = re.compile(r"\s*(```\w*|~~~\w*|[\[\],\s]*)\s*")
_BROKEN = "This is cut off, or is not JSON. Each whole draft in it was read."


class AnsweredSkill(NamedTuple):
    line: int
    question_id: str
    reply: SkillDraft


def write_questions(file: Path, questions: Sequence[DraftQuestion]) -> None:
    """Raises OSError. Only a file of questions is overwritten, since answers are costly."""
    if file.is_file() and (held := file.read_bytes().strip()) and not re.match(rb'\{"id":"[\w-]+","skills":', held):
        raise InputError("unwritable", file, "This file holds something other than questions.", "Name another file.")
    lines = (json.dumps(asdict(one), ensure_ascii=False, separators=(",", ":")) + "\n" for one in questions)
    file.write_bytes("".join(lines).encode(errors="replace"))


def read_answers(file: Path) -> tuple[list[AnsweredSkill], dict[int, str]]:
    """Return each whole draft in the file, and by line what could not be read."""
    data = read_file(file)
    text = plain_lines(data.decode(json.detect_encoding(data), errors="replace"))  # a cut may split a character
    answers, problems = list[AnsweredSkill](), dict[int, str]()
    question_id, is_broken = "", False
    unread = dict(enumerate(text.split("\n"), 1))
    for line, last_line, value, opening in _objects(text):
        for number in range(line, last_line + 1):
            unread.pop(number, None)
        if value is None:
            problems[line], is_broken = _BROKEN, True
            question_id = found[1] if (found := _ID.match(opening)) else question_id
        elif value.keys() & {"id", "answer", "drafts", "skill"}:
            question_id = str(value.get("id", question_id if is_broken else ""))
            is_broken = is_broken and "id" not in value
            drafts = _drafts_in(value.get("answer", value))
            if not drafts:
                problems[line] = 'This holds no draft. An answer is {"id": ..., "answer": {"drafts": [...]}}.'
            for draft in drafts:
                try:
                    answers.append(AnsweredSkill(line, question_id, SkillDraft.model_validate(draft)))
                except ValidationError:
                    problems[line] = "A draft here does not name its `skill`."
        elif not is_broken:
            problems[line] = "This has no `id` and no `answer`."
    problems |= {number: "This is not an answer." for number, rest in unread.items() if not _FRAME.fullmatch(rest)}
    return answers, problems


def _objects(text: str) -> Iterator[tuple[int, int, dict[str, Any] | None, str]]:
    """Find each JSON object: its first and last line, its value and how it opens.

    A broken one has no value, and the objects inside it follow.
    """
    decoder, position, line, counted = json.JSONDecoder(strict=False), 0, 1, 0
    while found := _OBJECT.search(text, position):
        start, value, position = found.start(), None, found.end()
        line, counted = line + text.count("\n", counted, start), start
        with suppress(ValueError, RecursionError):
            value, position = decoder.raw_decode(text, start)
        yield line, line + text.count("\n", start, position), value, text[start : start + 200]


def _drafts_in(answer: Any) -> list[Any]:
    if isinstance(answer, str):  # a model's reply, pasted as it came
        values = (value for _, _, value, _ in _objects(answer) if value)
        return [draft for value in values for draft in _drafts_in(value)]
    if isinstance(answer, dict):
        answer = [answer] if "skill" in answer else answer.get("drafts")
    return answer if isinstance(answer, list) else []
