"""Keeping the forge's token out of messages and out of other programs."""

import os
import re

GITHUB_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN")
GITEA_TOKENS = ("GITEA_TOKEN",)
_SHORTEST = 4  # masking less would only garble the text


def _tokens() -> list[str]:
    values = (os.environ.get(name, "").strip() for name in (*GITHUB_TOKENS, *GITEA_TOKENS))
    return [value for value in values if len(value) >= _SHORTEST]


def masked(text: str) -> str:
    """Another program's words, without a token or the credentials of a URL."""
    for token in _tokens():
        text = text.replace(token, "***")
    return re.sub(r"(?<=://)[^/\s]+@", "", text)


def environment_without_tokens() -> dict[str, str]:
    tokens = _tokens()
    return {name: value for name, value in os.environ.items() if not any(token in value for token in tokens)}
