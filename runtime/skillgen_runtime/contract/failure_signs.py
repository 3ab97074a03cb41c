"""How an API wraps a reply to say that the call failed, and how that differs from a record of some other failure."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from skillgen_runtime.language.names import snake

# Each pattern is for a field's name, as `snake` spells it.
FLAG = re.compile(r"(is_?)?(ok|success|successful|succeeded)")
ERROR_FLAG = re.compile(r"(is_|has_)?errors?")
ERROR_CODE = re.compile(r"err(or)?_?(code|no|num)|ret(_?code)?")
CODE = re.compile(r"((status|result|return|resp|response|res|biz)_?)?code|status")
STATUS = re.compile(r"status|stat|result")
MESSAGE = re.compile(
    r"((err|error|ret|return|result|status|resp|response)_?)?(msg|messages?)|err|errors?|reason"
    r"|err(or)?_?(desc|description|info|details?|text|type)"
)
PAYLOAD = re.compile(r"data|results?|payload|response|body|content|items|rows|list|records|obj|value")
_ASIDE = re.compile(
    r"(request|req|trace|log|correlation)_?id|time(stamp)?|ts|meta(data)?|\w+_(info|metadata)|warnings?|description"
    r"|details?|parameters|extra|version|total\w*|count|page\w*|pagination|limit|offset|(next_)?cursor|has_more"
)
_OF_A_RECORD = re.compile(
    r"[su]?id|[ug]uid|name|title|number|duration\w*|progress|\w+_at|(date_)?(created|started|finished|updated)\w*"
    r"|(start|end|create|finish)_time|std(out|err)|exit_\w+|valid|is_valid"
)
_OF_A_VERDICT = re.compile(
    r"(^|_)(validat\w+|verif\w+|check(?!_(in|out))|test|lint|probe|ping|healthz?|wait)(_|$)"
    r"|^(get|read|fetch|retrieve|show|query|poll)_(\w+_)?(status|state|result|outcome)(_|$)"
)
GOOD_WORD = re.compile(r"(?i)ok|success(ful)?|succeeded")
BAD_WORD = re.compile(r"(?i)err(or)?|fail(ed|ure)?|nok|ko")


def is_wrapping(name: str) -> bool:
    """Whether an envelope may have a field of this name, whatever it wraps."""
    return any(kind.fullmatch(snake(name)) for kind in (FLAG, ERROR_CODE, CODE, STATUS, MESSAGE, PAYLOAD, _ASIDE))


def has(kind: re.Pattern[str], names: Iterable[str]) -> bool:
    return any(kind.fullmatch(snake(name)) for name in names)


def is_record(names: Collection[str]) -> bool:
    """Whether these are the fields of a thing with a life of its own, such as a build."""
    return has(_OF_A_RECORD, names)


def gives_verdict(skill: str) -> bool:
    """Whether "no" is one of the answers that the skill is called for."""
    return bool(_OF_A_VERDICT.search(skill))


def reports_failure(data: Any, skill: str) -> bool:
    """For a reply of which the skill's module says nothing. Only a plain case counts."""
    if not isinstance(data, dict) or not all(map(is_wrapping, data)):
        return False
    explained = has(MESSAGE, data)
    for key, value in data.items():
        name = snake(key)
        number = str(value) if type(value) in (int, str) and re.fullmatch(r"-?[0-9]+", str(value)) else ""
        if ERROR_CODE.fullmatch(name) and number.strip("0") not in ("", "2"):  # 0 and 200 are good
            return True
        if gives_verdict(skill):
            continue
        if FLAG.fullmatch(name) and value is False:
            return True
        if explained and ERROR_FLAG.fullmatch(name) and value is True:
            return True
        if explained and STATUS.fullmatch(name) and isinstance(value, str) and BAD_WORD.fullmatch(value):
            return True
        if explained and CODE.fullmatch(name) and re.fullmatch(r"-[0-9]+|[45][0-9]{2,}", number):
            return True
    return False
