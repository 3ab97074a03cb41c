"""What a trace may hold of a value. A personal one keeps its shape, so that it still fits its schema on replay."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any, NamedTuple
from urllib.parse import quote

import simplejson
from pydantic_core import to_json

from skillgen_runtime.common.redaction import MASK, MIN_SECRET_LENGTH, replace_texts
from skillgen_runtime.contract.view.masking import Masker, is_card, is_secret_name, masked_values, may_hold_secret
from skillgen_runtime.language import snake
from skillgen_runtime.tracing.people import ROOT, means_person

_PERSONAL_NAME = re.compile(
    r"(.*_)?(e_?mail|phone|mobile|tel|telephone|fax|msisdn|address|street|city|zip|zip_?code|post(al)?_?code"
    r"|ip|ip_?addr|remote_addr|login|salt"
    r"|(first|last|full|given|family|middle|maiden|sur|nick|display|legal|real|user|login|person|customer|contact"
    r"|recipient|sender|(card|account|policy)?holder|buyer|payer|payee|beneficiary|patient|doctor|employee|applicant"
    r"|guest|passenger|travell?er|attendee|student|teacher)_?name"
    r"|birth_?(day|date)?|dob|ssn|passport|national_id|tax_id|id_?card|id_number|iban|(account|routing|licen[cs]e)_number"
    r"|lat|latitude|lng|lon|longitude)(e?s)?(_?(number|no|line_?\d?|address|\d))?"
    r"|.*(手机|电话|邮箱|地址|姓名|身份证|生日|收件人|住所|氏名|電話|メール).{0,3}"
)
_CONTACT_NAME = re.compile(r"(.*_)?(e_?mail|phone|mobile|birth\w*)(_\w+)?")
_NAME = re.compile(r"(?:(.*)_)?names?")
_JUDGED_BY_VALUE = ("value", "Value", "number", "Number", "pan")
_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%-]{1,64}(@|%40)(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}", re.IGNORECASE | re.ASCII
)
_NUMBER = re.compile(
    r"(?<![\w/.-])(\+\d[\d ()-]{6,18}\d|(\(\d{2,4}\) ?|\d{2,4}[-. ])\d{3,4}[-. ]\d{4}|1[3-9]\d{9}|\d{3}-\d\d-\d{4}"
    r"|\d{17}[\dX])(?![\w-])",
    re.ASCII,
)
_CARD = re.compile(r"(?<![\w-])[2-6]\d{3}(?:[ -]?\d){11,12}(?![\w-])", re.ASCII)
_OUTLINE = bytes.maketrans(b"123456789. )", b"000000000---")
_SPOKEN_PASSWORD = re.compile(
    r"(?i)(\b(?:password|passcode|pin) is |(?:密码|口令|パスワード)[:：是为は] ?)(?=\S*[\d!-/])[!-~]{4,}"
)
_IN_XML = re.compile(r"""(<(?:\w+:)?([\w-]{1,60})>| ([\w-]{1,60})=")([^<>"]{1,500})""")
_XML_TAG = re.compile(r"<(?:\w+:)?([\w-]{1,60})")
_PLAIN = frozenset((int, float, bool, type(None)))
_BLURRED = bytes.maketrans((digits + ascii_uppercase + ascii_lowercase).encode(), b"1" * 10 + b"X" * 26 + b"x" * 26)

_encode_exactly: Callable[[Any], str] = simplejson.JSONEncoder(
    separators=(",", ":"),
    ensure_ascii=False,
    ignore_nan=True,
    check_circular=False,
    namedtuple_as_object=False,
    skipkeys=True,
    encoding=None,  # type: ignore[arg-type]
    default=str,
).encode


def encode(value: Any, *, exact: bool = False) -> bytes:
    """Writes JSON. `exact` is slower, but keeps a Decimal a number and takes half of a surrogate pair."""
    if not exact:
        try:
            return to_json(value, inf_nan_mode="null")
        except ValueError:
            pass
    return _encode_exactly(value).encode(errors="replace")


class _KeyKinds(NamedTuple):
    """An object's keys, by what they hold."""

    personal: tuple[str, ...]
    people: frozenset[str]
    any_secret: bool
    data: list[str]  # keys that are values themselves, such as an email


@lru_cache(maxsize=2048)
def _classify_keys(keys: tuple[Any, ...], is_person: bool, known_people: frozenset[str]) -> _KeyKinds:
    """Sorts an object's keys. One with an email or the like is a person, and so is what a person's `items` holds."""
    names = {key: snake(key) for key in keys if isinstance(key, str)}
    named = is_person or any(map(_CONTACT_NAME.fullmatch, names.values()))
    personal, people = [], set()
    for key, name in names.items():
        found = _NAME.fullmatch(name)
        if _PERSONAL_NAME.fullmatch(name) or (found and (means_person(found[1]) if found[1] else named)):
            personal.append(key)
        if key in known_people or means_person(key) or (is_person and _is_wrapper_key(key)):
            people.add(key)
    return _KeyKinds(
        tuple(personal),
        frozenset(people),
        any(key in _JUDGED_BY_VALUE or is_secret_name(key) for key in names),
        [key for key in names if not key.isidentifier()],
    )


def _is_wrapper_key(key: str) -> bool:
    """A word such as `items`, or an id in a map."""
    return means_person(key) is None or any(map(str.isdigit, key))


def _digits_as_ones(found: re.Match[str]) -> str:
    return re.sub(r"\d", "1", found[0])


def _blurred(text: str) -> str:
    if "@" in text and (found := _EMAIL.fullmatch(text)):
        return _example_email(found)
    text = text.encode(errors="replace").translate(_BLURRED).decode()
    return text if text.isascii() else re.sub(r"[^\W\x00-\x7f]", "x", text)


def _example_email(found: re.Match[str]) -> str:
    return f"xxxx{found[1]}example.com"


class Scrubber:
    """Scrubs one record. A personal or secret value that it has met is also masked where a later text repeats it.

    `people` are the skill's `person_keys`.
    """

    def __init__(
        self,
        masked: Collection[str] = (),
        spared: Collection[str] = (),
        people: frozenset[str] = frozenset(),
        *,
        personal: bool = False,
    ) -> None:
        self._masked, self._spared, self._people, self.keeps_personal = masked, spared, people, personal
        self._replacements: dict[str, str] = {}
        self._may_hold_secret = self._exact = False
        self._seen: list[str] = []

    def scrub(self, value: Any) -> Any:
        """Masks secrets and personal values. Each text is searched only if a quick look at all of them finds cause."""
        self._may_hold_secret, self._seen, replacements = bool(self._masked), [], self._replacements
        is_person = ROOT in self._people
        value = (
            self._scrub_fields(value, is_person) if type(value) is dict else self._scrub_fields([value], is_person)[0]
        )
        text = "\n".join(self._seen)
        if self._may_hold_secret or may_hold_secret(text):
            whole, value = value, Masker(self._masked, self._spared).mask(value)
            replacements |= dict.fromkeys(masked_values(whole, value), MASK)
        if replacements:
            if "%" in text:  # a URL may repeat it
                replacements |= {
                    quote(old, "", errors="replace"): quote(new, "*")
                    for old, new in replacements.items()
                    if "%" not in old
                }
            if repeated := {old: new for old, new in replacements.items() if old in text}:
                value = replace_texts(value, repeated)
        if not self.keeps_personal:
            outline = text.encode(errors="replace").translate(_OUTLINE)
            if "@" in text or "%40" in text or b"00-0000" in outline or b"0" * 11 in outline or b"+0" in outline:
                value = self._scrub_texts(value)
        return value

    def text(self, text: str) -> str:
        """Scrubs free text: also a password that is spoken of, and XML's elements and attributes by name."""
        text = _SPOKEN_PASSWORD.sub(rf"\1{MASK}", text)
        if "</" in text or "/>" in text:
            tags = set(_XML_TAG.findall(text))
            has_person = ROOT in self._people or any(tag in self._people or means_person(tag) for tag in tags)
            text = _IN_XML.sub(
                lambda found: found[1] + self._scrub_fields({found[2] or found[3]: found[4]}, has_person).popitem()[1],
                text,
            )
        return str(self.scrub(text))

    def json(self, scrubbed: Any) -> bytes:
        return encode(scrubbed, exact=self._exact)

    def embedded(self, scrubbed: Any) -> Any:
        """Wraps a value so that it loses no digit inside a record."""
        return simplejson.RawJSON(_encode_exactly(scrubbed)) if self._exact else scrubbed

    def _scrub_fields(self, value: Any, is_person: bool) -> Any:
        """Masks by name, and gathers the other texts."""
        seen = self._seen
        if isinstance(value, dict):
            personal, people, any_secret, data_keys = _classify_keys(tuple(value), is_person, self._people)
            self._may_hold_secret |= any_secret
            seen += data_keys
            copy: Any = dict(value)
            for key in () if self.keeps_personal else personal:
                if key not in self._spared:
                    copy[key] = self._blur(value[key])
            pairs: Any = value.items()
        else:
            copy, pairs, people = list(value), enumerate(value), None
        for key, item in pairs:
            if type(item) in _PLAIN or copy[key] is not item:
                continue
            if isinstance(item, str):
                if people and key in people and self._is_full_name(key, item):
                    copy[key] = self._blur(item)
                else:
                    seen.append(item)
            elif isinstance(item, dict | list | tuple):
                copy[key] = self._scrub_fields(item, is_person if people is None else key in people)
            else:
                self._exact = True
        return copy

    def _is_full_name(self, key: str, text: str) -> bool:
        """As in `"author": "Ada King"`. A single word in that place is as a rule an id."""
        if self.keeps_personal or key in self._spared or not means_person(key):
            return False
        return " " in text or not text.isascii()

    def _blur(self, value: Any) -> Any:
        if isinstance(value, str):
            blurred = _blurred(value)
            if len(value) >= MIN_SECRET_LENGTH and blurred != value:
                self._replacements[value] = blurred
            return blurred
        if isinstance(value, dict):
            return {key: item if key in self._spared else self._blur(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._blur(item) for item in value]
        if value is None or isinstance(value, bool):
            return value
        return int("1" * len(str(abs(value)))) if isinstance(value, int) and abs(value) > 999 else 1

    def _scrub_texts(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._scrub_texts(item) for item in value]
        if isinstance(value, dict):
            return {
                self._scrub_texts(key): item if key in self._spared else self._scrub_texts(item)
                for key, item in value.items()
            }
        if not isinstance(value, str):
            return value
        text = _EMAIL.sub(_example_email, value)
        return _NUMBER.sub(
            _digits_as_ones, _CARD.sub(lambda found: _digits_as_ones(found) if is_card(found[0]) else found[0], text)
        )
