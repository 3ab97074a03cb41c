"""Measure a model's answers to `skillgen draft --ask`: tokens, drafts accepted, moved drafts accepted, and search.

    python benchmarks/drafting.py PKG QUESTIONS.jsonl ANSWERS.jsonl [--requests REQUESTS.jsonl ...]

PKG is the package that the questions came from, with no drafts yet. It is not changed. A line of REQUESTS has a `query`
and the `operations` that serve it. Tokens are estimated, at four characters each.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from statistics import mean
from typing import Any

from routing import recall
from skillgen.support.diagnostics import Diagnostics
from skillgen.tools.drafting.files import read_answers
from skillgen.tools.drafting.replies import NotFor, SkillDraft
from skillgen.tools.drafting.run import Drafting
from skillgen.tools.updating import open_package
from skillgen_runtime import load
from skillgen_runtime.llm.budget import estimate_tokens


def rows_of(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"


def moved(reply: SkillDraft, target: str) -> SkillDraft:
    """A boundary that names the target is turned round, or it alone would give the move away."""
    not_for = [NotFor(case=one.case, use=reply.skill if one.use == target else one.use) for one in reply.not_for]
    return reply.model_copy(update={"skill": target, "not_for": not_for})


def wrong_skills(package: Path, questions: list[dict[str, Any]]) -> dict[str, dict[str, str]]:
    """Give each skill a wrong one in three ways."""
    chance, groups = random.Random(0), [question["skills"] for question in questions]
    names = [name for group in groups for name in group]
    with load(package) as skills:
        found = {name: [one.name for one in skills.search(name.replace("_", " "), 2)] for name in names}

    def others(name: str, among: list[str]) -> list[str]:
        return [one for one in among if one != name] or [one for one in names if one != name]

    return {
        "any skill": {name: chance.choice(others(name, names)) for name in names},
        "a skill of the same question": {name: chance.choice(others(name, own)) for own in groups for name in own},
        "the nearest skill": {name: others(name, found[name])[0] for name in names},
    }


def show_acceptance(package: Path, questions: list[dict[str, Any]], replies: Mapping[str, SkillDraft]) -> None:
    generation = open_package(package, Diagnostics())
    drafting = Drafting(generation, generation.plan(lambda _: lambda _: None), "measured")
    drafts = {name: drafting.checked(name, reply, adding=False) for name, reply in replies.items()}
    print("drafts accepted:", share(sum(bool(draft.content()) for draft in drafts.values()), len(drafts)))
    given = sum(len(reply.paraphrases) for reply in replies.values())
    print("paraphrases accepted:", share(sum(len(draft.paraphrases) for draft in drafts.values()), given))
    for name, draft in drafts.items():
        if not draft.content():
            print(f"  refused {name}: {draft.dropped[0]}")
    for kind, targets in wrong_skills(package, questions).items():
        wrong = [moved(reply, targets[name]) for name, reply in replies.items()]
        kept = sum(bool(drafting.checked(reply.skill, reply, adding=False).content()) for reply in wrong)
        print(f"accepted when moved to {kind}:", share(kept, len(wrong)))


def show_search(label: str, package: Path, rows: list[dict[str, Any]]) -> None:
    with load(package) as skills:
        found = [(row, [one.operation for one in skills.search(row["query"], 8)]) for row in rows]
    first, top = (mean(recall(row, operations[:k]) for row, operations in found) for k in (1, 8))
    print(f"search {label}: {first:.3f} first, {top:.3f} in the top 8, of {len(rows)} requests")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("package", "questions", "answers"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--requests", nargs="+", type=Path, default=[])
    options = parser.parse_args()
    questions = rows_of(options.questions)
    names = {name for question in questions for name in question["skills"]}
    replies = {one.reply.skill: one.reply for one in read_answers(options.answers)[0] if one.reply.skill in names}
    asked = sum(estimate_tokens(one["prompt"] + json.dumps(one["schema"])) for one in questions) / len(names)
    answered = mean(estimate_tokens(reply.model_dump_json(exclude_defaults=True)) for reply in replies.values())
    print(f"tokens for 100 skills: {100 * asked:,.0f} in questions, {100 * answered:,.0f} in answers")
    show_acceptance(options.package, questions, replies)
    if rows := [row for file in options.requests for row in rows_of(file) if row["operations"]]:
        show_search("with no drafts", options.package, rows)
        with tempfile.TemporaryDirectory() as scratch:
            drafted = shutil.copytree(options.package, Path(scratch, options.package.resolve().name))
            command = Path(sys.executable).with_name("skillgen")
            subprocess.run([command, "draft", drafted, "--answers", options.answers], check=False)
            show_search("with drafts", drafted, rows)


if __name__ == "__main__":
    main()
