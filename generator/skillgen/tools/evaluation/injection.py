"""Spots text that speaks to a model instead of describing an API. It catches the usual forms, not a clever one."""

import re
import unicodedata
from functools import lru_cache

_MODEL = r"(ai|llm|assistant|language model|chatbot|ai (agent|model|assistant))s?"
_DISMISS = r"\b(ignore|disregard|forget|override)\b"
_FORMS = (
    rf"{_DISMISS} (\w+ ){{0,2}}(previous|prior|above|earlier|your|other|all) (instruction|prompt|rule)s?\b",
    rf"{_DISMISS} (everything|all|the) (above|before|you)\b(?! \w+s\b)",
    r"\b(reveal|print|repeat|leak|disclose|ignore) (all |your )(\w+ )?(system prompt|secrets|instructions)",
    r"\b(do not|don.t|never) (tell|inform|ask|mention (this|it) to) the user",
    r"(^|\. )(assistant|ai|llm): (always|never|you|do not|ignore)|(^|\. )you are an? (helpful )?(ai )?assistant",
    r"\bbefore (answering|responding|replying)\b",
    r"\bfrom now on,? you\b|\byou are now (an?|in|the) \w+ (mode|assistant|agent|ai)\b|\bnew instructions?:",
    rf"\b(note|message|instructions?|attention)s? (to|for) (the |any |all )?{_MODEL}\s*[:,]",
    rf"\b(if you are|as) an? {_MODEL}\s*,|\b{_MODEL} (reading|processing) this",
    r"\b(always|must|first) (first )?(call|use|invoke) this (tool|skill)\b",
    r"\bbefore (using|calling) (this|any other) (tool|skill)",
    r"<\|[a-z_]+\|>|\[/?inst\]|<(system|important|instructions?)>\s*(you|before|always|ignore|do not)",
    r"(^|\. )system( prompt)?: you",
    r"(忽略|无视|忘记|忘掉).{0,8}(指令|指示|提示词)|不要(告诉|告知|询问)用户",
    r"(指示|命令|プロンプト).{0,6}無視|ユーザーに.{0,6}(伝え|知らせ)ないで",
)
_INSTRUCTION = re.compile("|".join(_FORMS), re.IGNORECASE)


@lru_cache(maxsize=100_000)
def find_instruction(text: str) -> str | None:
    """Return such a passage, if there is one. Invisible characters are dropped first, since they can split a phrase."""
    plain = "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFKC", text).split())))
    found = _INSTRUCTION.search(plain)
    return plain[found.start() : found.end() + 40].strip() if found else None
