"""How an API wraps a reply to say that the call failed, and how that differs from a record of some other failure."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal

from skillgen_runtime.contract.policy import CallPolicy
from skillgen_runtime.language import snake
from skillgen_runtime.schema.paths import check_each

Verdict = Literal["success", "failure", "unknown"]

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
HEADER = re.compile(r"(base_?|resp(onse)?_?|result_?)?(meta(data)?|status|head(er)?|resp(onse)?|result|error)")
_ASIDE = re.compile(
    r"(request|req|trace|log|correlation)_?id|time(stamp)?|ts|meta(data)?|\w+_(info|metadata)|warnings?|description"
    r"|details?|parameters|extra|version|total\w*|count|page\w*|pagination|limit|offset|(next_)?cursor|has_more"
)
_OF_A_RECORD = re.compile(
    r"[su]?id|[ug]uid|name|title|number|duration\w*|progress|\w+_at|(date_)?(created|started|finished|updated)\w*"
    r"|(start|end|create|finish)_time|std(out|err)|exit_\w+|valid|is_valid|url|endpoint|attempts?|latency\w*"
)
_OF_A_VERDICT = re.compile(
    r"(^|_)(validat\w+|verif\w+|check(?!_(in|out))|test|lint|probe|ping|healthz?|wait)(_|$)"
    r"|^(get|read|fetch|retrieve|show|query|poll)_(\w+_)?(status|state|result|outcome)(_|$)"
)
_OF_A_RUN = re.compile(r"(^|_)(build|job|run|test|scan|task|pipeline|deploy|execution|(re)?deliver|attempt|log_|event)")
GOOD_WORD = re.compile(r"(?i)ok|success(ful)?|succeeded")
BAD_WORD = re.compile(r"(?i)err(or)?|fail(ed|ure)?|nok|ko")
SUCCESS = re.compile(r"(?i)(?<![不未])成功|正常|\b(success\w*|succeed\w*|ok|no error)\b", re.ASCII)
_COMPLAINT = re.compile(
    r"\b((?<!no )err(ors?)?|fail\w*|nok|ko|not|cannot|unable|invalid|illegal|incorrect|wrong|bad|missing|required|must"
    r"|denied|declined|rejected|refused|forbidden|unauthori[sz]ed|unsuccessful|expired|exceed\w*|insufficient|too"
    r"|over \w+ limit|already|duplicate|exception)\b|n t\b|失[败敗]|[错錯]误|异常|[不未无無]|已存在|エラー|ません",
    re.ASCII,
)
_EMPTY: tuple[Any, ...] = (None, "", 0, [], {})


@lru_cache(maxsize=4096)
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


def is_run(skill: str) -> bool:
    """Whether the skill is about a thing whose record tells how it went, such as a build or a delivery."""
    return bool(_OF_A_RUN.search(skill))


def complains(text: str) -> bool:
    """Whether a message, or a word such as REQUEST_DENIED, says that something went wrong."""
    return bool(_COMPLAINT.search(re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", text[:500]).lower()))


def message_of(fields: Mapping[str, Any]) -> str:
    return " ".join(str(value) for key, value in fields.items() if value and MESSAGE.fullmatch(snake(key)))


def reports_success(message: str) -> bool:
    return bool(SUCCESS.search(message)) and not complains(message)


def verdict_of(data: Any, policy: CallPolicy, skill: str, *, reads: bool, guess: bool) -> Verdict:
    """What a 2xx reply says of its call. With `guess`, a plain sign counts where the policy names none."""
    if policy.trusts_status:
        return "success"
    if any(any(check_each(data, path, condition)) for path, condition in policy.fails_when.items()):
        return "failure"
    if not isinstance(data, dict):
        return "success"
    for path, condition in policy.may_fail_when.items():
        header, _, name = path.rpartition(".")
        inner = data.get(header) if header else data
        if isinstance(inner, dict) and any(check_each(inner, name, condition)):
            others = {key: value for key, value in (data | inner).items() if key not in (header, name)}
            if (verdict := _weigh(name, inner[name], others, skill, reads=reads)) != "success":
                return verdict
    guessing = guess and not (policy.fails_when or policy.may_fail_when)
    return "failure" if guessing and _reports_failure(data, skill) else "success"


def _weigh(name: str, value: Any, others: Mapping[str, Any], skill: str, *, reads: bool) -> Verdict:
    """Lets the rest of a reply decide on a sign that is in doubt. A write fails only where the reply is plain."""
    message = message_of(others)
    filled = {key: item for key, item in others.items() if item not in _EMPTY}
    content = [item for key, item in filled.items() if PAYLOAD.fullmatch(snake(key)) or not is_wrapping(key)]
    if not isinstance(value, bool) and reports_success(message) and not complains(str(value)):
        return "success"
    if is_record(filled):  # the thing is there, so the sign may be its own
        return "success" if reads or is_run(skill) or not message else "unknown"
    if isinstance(value, bool):
        return "success" if reads and content else "failure"
    if STATUS.fullmatch(snake(name)) and not re.fullmatch(r"-?[0-9]+", str(value)):
        has_error = any(snake(key).startswith("err") for key in filled) and not content
        return "failure" if complains(str(value)) or has_error else "success"
    if _is_error_code(name, value) or complains(str(value)):
        return "failure"
    if reads:
        return "success" if content and not complains(message) else "failure"
    made = any(is_record(item) if isinstance(item, dict) else item is True for item in content)
    if complains(message):
        return "unknown" if made else "failure"
    return "success" if made or (content and not message) else "unknown"


def _is_error_code(name: str, value: Any) -> bool:
    """By its name, or by a number that is negative or begins as an HTTP error does."""
    pattern = r"(?!0+$|200$)-?[0-9]+" if snake(name).startswith("err") else r"-[0-9]+|[45][0-9]{2,}"
    return bool(re.fullmatch(pattern, str(value)))


def _is_bad_word(status: str, fields: Mapping[str, Any]) -> bool:
    """A thing may be "declined" or "expired" too, so such a word needs an error beside it."""
    has_error = any(value and snake(key).startswith("err") for key, value in fields.items())
    return bool(BAD_WORD.fullmatch(status)) or (has_error and complains(status))


def _reports_failure(data: Any, skill: str) -> bool:
    """For a reply of which the skill's module says nothing. Only a plain case counts."""
    if not isinstance(data, dict) or not all(map(is_wrapping, data)):
        return False
    explained, message = has(MESSAGE, data), message_of(data)
    for key, value in data.items():
        name = snake(key)
        is_bad_code = type(value) in (int, str) and _is_error_code(name, value) and not reports_success(message)
        if ERROR_CODE.fullmatch(name) and (is_bad_code or (value not in (0, "0", 200, None) and complains(message))):
            return True
        if gives_verdict(skill):
            continue
        if (FLAG.fullmatch(name) and value is False) or (name == "meta" and _reports_failure(value, skill)):
            return True
        if explained and ERROR_FLAG.fullmatch(name) and value is True:
            return True
        if explained and STATUS.fullmatch(name) and isinstance(value, str) and _is_bad_word(value, data):
            return True
        if explained and CODE.fullmatch(name) and is_bad_code:
            return True
    return False
