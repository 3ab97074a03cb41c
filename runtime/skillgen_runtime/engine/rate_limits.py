"""Whether a reply tells of a rate limit, and how long it says to wait."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx2

_NUMBER = r"[0-9]{1,16}(?:\.[0-9]+)?"
_DURATION_PART = rf"({_NUMBER})(ms|h|m|s)"
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_MIN_EPOCH_SECONDS, _MIN_EPOCH_MILLISECONDS = 1e9, 1e12
_MAX_SEARCHED = 4000
# A limit must be said to be passed: "you may not edit rate limits" is a plain refusal, and so is a full disk.
_LIMIT = r"(rate|request|call|daily|hourly|usage)s?[ _-]?(limit|quota)s?"
_LIMIT_WORDS = (
    rf"{_LIMIT}[ _-]?((is|was|has been) )?(exceeded|reached|hit)"
    rf"|\b(exceeded|exceeds|reached|hit|over|triggered) ([\w'-]+ ){{0,4}}{_LIMIT}"
    r'|(?<!not )(rate[ _-]?limited|throttled)(?!"\s*:\s*(false|null|0))'
    r"|too[ _-]?many[ _-]?(requests|calls)|abuse detection"
    r'|"quotaexceeded"|quota exceeded for quota|out of call volume quota|over (qps|rate)\b'
)


def is_refused_for_rate(response: httpx2.Response) -> bool:
    """Says whether a 403 means a rate limit, by its headers or its words."""
    if "Retry-After" in response.headers or any(remaining == "0" for remaining, _ in _quotas(response.headers)):
        return True
    return bool(re.search(_LIMIT_WORDS, response.content[:_MAX_SEARCHED].decode(errors="replace").lower()))


def stated_wait(headers: httpx2.Headers, *, is_limited: bool) -> float | None:
    """Seconds to wait. Any reply may say when a quota resets, so that counts only for one that is used up."""
    for name in ("retry-after-ms", "x-ms-retry-after-ms", "retry-after"):
        if (wait := _seconds(headers.get(name, ""), name)) is not None:
            return wait
    used_up = ("0", None) if is_limited else ("0",)
    return max((wait for remaining, wait in _quotas(headers) if wait and remaining in used_up), default=None)


def _quotas(headers: httpx2.Headers) -> Iterator[tuple[str | None, float | None]]:
    """What is left of each quota, and the seconds until it resets, as far as the headers say."""
    for name, value in headers.items():
        if re.search("rate-?limit.*(reset|retry-after)", name):
            remaining = headers.get(re.sub("(reset|retry)(-after|-ms)*", "remaining", name))
            yield _count(remaining), _seconds(value, name)
        elif re.fullmatch("(x-)?rate-?limit-remaining", name):
            yield _count(value), None
    # The IETF's header is `"name";r=0;t=30, ...`, or in earlier drafts `limit=9, remaining=0, reset=30`.
    value = headers.get("RateLimit", "")
    for policy in value.split(",") if ";" in value else [value]:
        fields = dict(re.findall(rf"(\w+)=({_NUMBER})", policy))
        yield fields.get("r", fields.get("remaining")), _seconds(fields.get("t", fields.get("reset", "")), "")


def _count(text: str | None) -> str | None:
    return text and text.strip().removesuffix(".0")


def _seconds(text: str, header: str) -> float | None:
    """Reads a delay, a duration such as 6m30s, a Unix time in seconds or milliseconds, or a date."""
    text = text.strip()
    if re.fullmatch(f"({_NUMBER}, *)+{_NUMBER}", text):  # a proxy and the server each sent the header
        return max(_seconds(one, header) or 0.0 for one in text.split(","))
    if re.fullmatch(f"({_DURATION_PART})+", text):
        return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in re.findall(_DURATION_PART, text))
    if not re.fullmatch(_NUMBER, text):
        return _seconds_until(text)
    number = float(text)
    seconds = number / 1000 if number >= _MIN_EPOCH_MILLISECONDS or header.endswith("-ms") else number
    return max(0.0, seconds - time.time()) if seconds >= _MIN_EPOCH_SECONDS else seconds


def _seconds_until(date: str) -> float | None:
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        with suppress(ValueError, OverflowError):
            moment = parse(date)
            return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    return None
