"""Other ways to say a request, made by rule and the same on every run."""

import re
from collections.abc import Callable
from random import Random

from skillgen_runtime.language.terms import CJK
from skillgen_runtime.routing.messages import script_language
from skillgen_runtime.testing.evaluation.cases import EvalCase

_FILLERS = {
    "en": ("hey, {}", "um, {} please", "quick one: {}, thanks", "ok so {} when you get a sec"),
    "zh": ("那个，{}", "麻烦{}，谢谢", "你好，{}吧"),
    "ja": ("すみません、{}", "えっと、{}", "{}、よろしく"),
}


def other_numbers(case: EvalCase, random: Random) -> EvalCase:
    """The expected arguments change with the request."""
    shift = random.randint(1, 8)
    digits = str.maketrans("123456789", "123456789"[shift:] + "123456789"[:shift])

    def changed(text: str) -> str:
        return re.sub(r"(?<![A-Za-z\d])\d+|\d{3,}", lambda found: found[0].translate(digits), text)  # leaves v2 alone

    arguments = {
        name: type(value)(changed(str(value))) if type(value) in (str, int) and str(value) in case.request else value
        for name, value in case.arguments.items()
    }
    return case.model_copy(update={"request": changed(case.request), "arguments": arguments})


def filler(case: EvalCase, random: Random) -> EvalCase:
    language = script_language(case.request)
    return case.model_copy(update={"request": random.choice(_FILLERS[language]).format(case.request.rstrip(".?。？"))})


def typing_slip(case: EvalCase, random: Random) -> EvalCase:
    """Two letters swapped, or one dropped or doubled, in a word that is not an argument's value."""
    values = " ".join(map(str, case.arguments.values()))
    found = [word for word in re.finditer(rf"\b[a-z]{{5,}}\b|{CJK.pattern}", case.request) if word[0] not in values]
    found = [word for word in found if len(word[0]) > 3]
    if not found:
        return case
    word, text = random.choice(found), case.request
    at = random.randrange(word.start() + 1, word.end() - 1)
    middle = random.choice((text[at + 1] + text[at], text[at + 1], text[at] * 2 + text[at + 1]))
    return case.model_copy(update={"request": text[:at] + middle + text[at + 2 :]})


_RULES: tuple[Callable[[EvalCase, Random], EvalCase], ...] = (other_numbers, filler, typing_slip)


def variants(case: EvalCase, limit: int) -> list[EvalCase]:
    random = Random(case.request)
    made = [variant for rule in _RULES if (variant := rule(case, random)).request != case.request]
    return random.sample(made, min(limit, len(made)))
