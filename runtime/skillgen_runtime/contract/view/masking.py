"""Secrets, known by their field's name, their form or their value."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from string import ascii_letters, digits
from typing import Any
from urllib.parse import quote

from skillgen_runtime.common.redaction import MASK, MIN_SECRET_LENGTH, redact
from skillgen_runtime.common.values import unless_equal
from skillgen_runtime.language import snake

_ALWAYS = r"pass(word|wd|phrase|code)|pwd|cvv2?|cvc|card_number|security_code"
_SECRET_NAME = re.compile(
    rf"(.*_)?(\w*({_ALWAYS}|secret|token)s?|pass|jwt|otp|credentials?|authorization|cookies?|connection_string"
    r"|(api|private|secret|access|signing|encryption|master|license|auth|session|stream|unlock|ca)_?keys?"
    r"|(recovery|backup)_codes?)(_(hash|value|string|binary|plain|plaintext|pem|key|key_base|confirmation|new|old|\d))?"
    r"|.*(密码|密钥|令牌|パスワード)"
)
_NUMERIC_TOO = re.compile(rf".*({_ALWAYS}|otp)")
_FOR_PAGING = re.compile(r"(.*_)?(next|prev|previous|page|paging|pagination|continuation|sync|cursor|resume)_?\w*token")
_KNOWN_FORMS = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY( BLOCK)?-----([^-]|-(?!----))*+(-----END [A-Z ]{0,40}-----)?"
    r"|(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*"
    r"|(?<![\w-])(gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-\d-|[sr]k_(live|test)_|whsec_|sk-(ant|proj)-)[\w-]{12,}"
    r"|(?<=hooks\.slack\.com/services/)[\w/]{20,}|(?<=discord\.com/api/webhooks/)\d+/[\w-]{20,}"
)
_PUBLIC_PEM = re.compile(
    r"\s*-----BEGIN (\w+ )?(PUBLIC KEY|CERTIFICATE)( BLOCK)?-----([^-]|-(?!----))*+-----END [A-Z ]{0,40}-----\s*"
)
_LOGIN = re.compile(r"(://[^\s/:@]{0,200}:)([^\s/@]{1,200})(?=@)")
_AUTH_SCHEME = re.compile(r"(?i)^(bearer|basic|token) ")
# A setting in text: NAME=value in a query or an environment, and the same in JSON, YAML or XML that came as text.
_SETTING = re.compile(
    r"""(?<![\w.-])([\w.-]{3,60})(=(?!=)["']?| = ["']|["']\s?:\s?["']|: +["']?|>)"""
    r"""(?=((?<=")[^"\n]{1,4000}|(?<=')[^'\n]{1,4000}|(?:(?i:bearer|basic|token) )?[^\s&"'<]{1,4000}))"""
)
# How an API begins to say what is wrong with a secret, as in "password: must be longer".
_COMPLAINT = re.compile(
    r"(?i)(must|should|is|has|does|can't|cannot|not|too|(this )?field) |(expired|invalid|missing|required)(?![^\s.,;])"
)
_SECRET_HINTS = (
    *("pass", "pwd", "secret", "token", "key", "authorization", "credential", "cookie", "card", "cvc", "cvv", "://"),
    *("eyj", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat", "xox", "xapp"),
    *("k_live", "k_test", "whsec", "sk-"),
)
_OUTLINE = bytes.maketrans(f"{ascii_letters}{digits}_-.>\"'".encode(), b"a" * 65 + b"===")
_MIN_REPEATED_LENGTH, _MIN_REPEATED_WORD_LENGTH = 6, 12
_MAX_SEARCHED = 20  # with more secrets, it is quicker to look up each part of a text
_CARD = re.compile(r"[2-6][0-9]{14,15}")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.fullmatch(snake(name))) and not _FOR_PAGING.fullmatch(snake(name))


def may_hold_secret(text: str) -> bool:
    """A secret in a text follows a separator or is a long word, and comes with a word that hints at it."""
    outline = text.encode(errors="replace").translate(_OUTLINE)
    placed = b"=" in outline or b": " in outline or b"://" in outline or b"a" * 16 in outline or "-----B" in text
    return placed and any(map(text.lower().__contains__, _SECRET_HINTS))


def masked_values(value: Any, masked: Any) -> Iterator[str]:
    """The texts that masking took out of a value, whole."""
    if isinstance(value, dict) and isinstance(masked, dict):
        yield from (text for key in value.keys() & masked.keys() for text in masked_values(value[key], masked[key]))
    elif isinstance(value, list) and isinstance(masked, list):
        yield from (text for pair in zip(value, masked, strict=False) for text in masked_values(*pair))
    elif masked == MASK and isinstance(value, str | int) and len(str(value)) >= MIN_SECRET_LENGTH:
        yield str(value)


def _is_complaint(value: Any) -> bool:
    return isinstance(value, str) and bool(_COMPLAINT.match(value))


def _is_public_pem(value: Any) -> bool:
    return isinstance(value, str) and "-----" in value and bool(_PUBLIC_PEM.fullmatch(value))


def is_card(value: Any) -> bool:
    """Whether it is a card number, by its length and check digit."""
    digits = re.sub("[ -]", "", value[:30]) if isinstance(value, str) else ""
    places = enumerate(reversed(digits))
    return bool(_CARD.fullmatch(digits)) and not sum(sum(divmod(int(d) * (1 + i % 2), 10)) for i, d in places) % 10


@dataclass(frozen=True)
class Masker:
    """Finds and masks secrets. `names` are fields to mask whatever they hold, and `spared` fields to leave."""

    names: Collection[str] = ()
    spared: Collection[str] = ()
    _found: set[str] | None = field(default=None, repr=False, compare=False)

    def mask_together(self, values: Sequence[Any], known: Collection[str] = ()) -> list[Any]:
        """Masks the parts of one reply. A secret that is `known`, or found in any part, is masked in all of them."""
        found: set[str] = set()
        masked = [replace(self, _found=found).mask(redact(value, known)) for value in values]
        secrets = set(filter(_is_distinctive, found))
        secrets |= {quote(secret, safe="", errors="replace") for secret in secrets}
        return list(map(_RepeatMasker(secrets, self.spared).mask, masked)) if secrets else masked

    def mask(self, value: Any) -> Any:
        """What holds no secret is not copied, so the result may share parts with the value."""
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, list | tuple):
            return unless_equal([self.mask(item) for item in value], value)
        if not isinstance(value, dict) or not value:
            return value
        # A setting may stand as {"name": "DB_PASSWORD", "value": ...}.
        label = next(filter(None, map(value.get, ("name", "key", "Name", "Key"))), None)
        named = label if isinstance(label, str) and (label in self.names or is_secret_name(label)) else "value"
        copy = {key: self._field(named if key in ("value", "Value") else str(key), item) for key, item in value.items()}
        return unless_equal(copy, value)

    def _field(self, name: str, value: Any) -> Any:
        if name in self.spared or value is None or value == "" or _is_public_pem(value):
            return value
        if name in self.names or (name in ("number", "Number", "pan") and is_card(value)):
            return self._hide(value)
        if not is_secret_name(name):
            return self.mask(value)
        if isinstance(value, list):
            return [self._text(one) if _is_complaint(one) else self._field(name, one) for one in value]
        if isinstance(value, dict):
            return {key: self._field(name if key in ("value", "key") else key, item) for key, item in value.items()}
        # A number under such a name is a count, as of tokens, and a boolean says only that there is one.
        secret = isinstance(value, str) or (type(value) is int and _NUMERIC_TOO.fullmatch(snake(name)))
        return self._hide(value) if secret else value

    def _hide(self, secret: Any) -> str:
        if self._found is not None and isinstance(secret, str | int):
            self._found.update((str(secret), _AUTH_SCHEME.sub("", str(secret))))
        return MASK

    def _text(self, text: str) -> str:
        if not may_hold_secret(text):
            return text
        text = _KNOWN_FORMS.sub(lambda found: self._hide(found[0]), text)
        text = _LOGIN.sub(lambda found: found[1] + self._hide(found[2]), text)
        pieces, done = [], 0
        for found in _SETTING.finditer(text):
            name = found[1]
            if found[2] == ": " and _COMPLAINT.match(text, found.end()):
                continue
            if name.lower().endswith("tokens") and found[3].rstrip(",.;)").isdecimal() and name not in self.names:
                continue
            if found.start(3) >= done and name not in self.spared and (name in self.names or is_secret_name(name)):
                pieces += [text[done : found.start(3)], self._hide(found[3])]
                done = found.end(3)
        return "".join(pieces) + text[done:]


def _is_distinctive(secret: str) -> bool:
    """Whether the same text elsewhere must be the secret too. A word such as "required" need not be."""
    return len(secret) >= (_MIN_REPEATED_WORD_LENGTH if secret.isalpha() else _MIN_REPEATED_LENGTH)


class _RepeatMasker:
    """Masks texts throughout a value. They are indexed by their ends, since each of many rows may have its own."""

    def __init__(self, secrets: Collection[str], spared: Collection[str]) -> None:
        self._spared = spared
        self._by_end = defaultdict[str, list[str]](list)
        for secret in secrets:
            self._by_end[secret[-_MIN_REPEATED_LENGTH:]].append(secret)

    def mask(self, value: Any) -> Any:
        if isinstance(value, dict):
            copy = {self._key(key): item if key in self._spared else self.mask(item) for key, item in value.items()}
            return unless_equal(copy, value)
        if isinstance(value, list):
            return unless_equal(list(map(self.mask, value)), value)
        if not isinstance(value, str):
            return value
        ends: Iterable[str] = self._by_end
        if len(self._by_end) > _MAX_SEARCHED:
            ends = {value[start : start + _MIN_REPEATED_LENGTH] for start in range(len(value))} & self._by_end.keys()
        return redact(value, [secret for end in ends if end in value for secret in self._by_end[end]])

    def _key(self, key: Any) -> Any:
        """A key with no digit is a field's name, even where a masked value is spelt the same."""
        return self.mask(key) if any(map(str.isdigit, str(key))) else key
