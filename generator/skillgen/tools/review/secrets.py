"""Keeping the forge's token out of messages and out of other programs."""

import os
import re

from skillgen_runtime.common.redaction import MASK, MIN_SECRET_LENGTH

GITHUB_TOKENS = ("GITHUB_TOKEN", "GH_TOKEN")
GITEA_TOKENS = ("GITEA_TOKEN",)
GITLAB_TOKENS = ("GITLAB_TOKEN",)
_ALL_TOKENS = (*GITHUB_TOKENS, *GITEA_TOKENS, *GITLAB_TOKENS, "CI_JOB_TOKEN")


def _tokens() -> list[str]:
    values = (os.environ.get(name, "").strip() for name in _ALL_TOKENS)
    return [value for value in values if len(value) >= MIN_SECRET_LENGTH]


def masked(text: str) -> str:
    """Take the tokens, and the credentials of any URL, out of another program's output."""
    for token in _tokens():
        text = text.replace(token, MASK)
    return re.sub(r"(?<=://)[^/\s]+@", "", text)


def environment_without_tokens() -> dict[str, str]:
    tokens = _tokens()
    return {name: value for name, value in os.environ.items() if not any(token in value for token in tokens)}
