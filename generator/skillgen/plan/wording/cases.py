"""Starter eval cases: requests made by rule from a skill's name, fields and example."""

from collections.abc import Iterator, Sequence
from typing import Any

from skillgen.plan.model import Outline, SkillPlan
from skillgen.plan.wording.fields import notable_fields
from skillgen.plan.wording.headlines import headline
from skillgen.plan.wording.phrases import label_of
from skillgen.support.prose import CJK
from skillgen_runtime.language import Language
from skillgen_runtime.language.terms import stem, words
from skillgen_runtime.language.words import split

# Other words for a skill's verb, so that a case does not merely repeat the skill's own.
_OPENINGS = {
    "get read fetch retrieve query describe inspect": "pull up the",
    "list": "show me all the",
    "find search": "look for the",
    "create add insert": "I need a new",
    "update edit modify patch": "make a change to the",
    "delete remove destroy": "get rid of the",
    "cancel": "call off the",
}
_OFF_TOPIC = {
    "en": ("how tall is the highest mountain", "sing me a lullaby", "why do cats purr", "knit a scarf for winter"),
    "zh": ("珠穆朗玛峰有多高", "给我唱首摇篮曲", "猫为什么会打呼噜", "教我织围巾"),
    "ja": ("富士山の高さは", "子守唄を歌って", "猫はなぜ喉を鳴らすの", "マフラーの編み方は"),
}
_FRAMES = {"zh": ("帮我{}", "，{}是 {}"), "ja": ("{}をお願いします", "、{}は {}")}


def starter_cases(outline: Outline, language: Language) -> list[dict[str, Any]]:
    properties = outline.request.schema["properties"]
    given = {
        name: value
        for name, value in outline.examples[0].arguments.items()
        if name in outline.request.wanted and type(value) in (str, int, float) and 0 < len(str(value)) <= 40
    }
    given = dict(list(given.items())[:4])
    labelled = [(label_of(name, properties[name]["description"], language), value) for name, value in given.items()]
    return [
        {"request": request, "skill": outline.name, "arguments": given, "result": {"status": "success"}}
        for request in _requests(outline, labelled, language)
    ]


def _requests(outline: Outline, values: list[tuple[str, Any]], language: Language) -> Iterator[str]:
    if language != "en" and CJK.search(headline(outline)):
        asking, giving = _FRAMES[language]
        yield asking.format(headline(outline).rstrip("。.")) + "".join(giving.format(*pair) for pair in values)
        return
    verb, _, thing = outline.name.replace("_", " ").partition(" ")
    opening = next((text for verbs, text in _OPENINGS.items() if verb in verbs.split()), f"go ahead and {verb} the")
    having = " with " + " and ".join(f"{label} {value}" for label, value in values) if values else ""
    yield f"{opening} {thing}{having}"
    if outline.effect == "read" and not outline.many and (fields := notable_fields(outline)):
        yield f"what is the {' '.join(split(fields[0]))} of the {thing}{having}?"


def unservable_cases(skills: Sequence[SkillPlan], language: Language) -> list[dict[str, Any]]:
    """Requests about nothing that these skills mention."""
    known = {stem(word) for skill in skills for word in words(f"{skill.name} {skill.wording.summary}")}
    unrelated = (
        text for text in _OFF_TOPIC[language] if not known & {stem(word) for word in words(text) if len(word) > 1}
    )
    return [{"request": text, "skill": None} for text in unrelated]
