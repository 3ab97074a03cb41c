"""The ways in which a call can fail: each one's status, kind and sentence for the user."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from skillgen_runtime.contract.envelope import READ_DONE, WRITE_DONE, ErrorKind, Meta, Status
from skillgen_runtime.contract.result import Result
from skillgen_runtime.contract.view.masking import Masker
from skillgen_runtime.language import Language


class ErrorType(NamedTuple):
    status: Status
    kind: ErrorKind
    en: str
    zh: str
    ja: str


_CANNOT_WRITE = ErrorType(
    "retryable",
    "unavailable",
    "I cannot make changes right now. Please try again shortly.",
    "暂时无法进行更改，请稍后再试。",
    "現在変更を行えません。しばらくしてからお試しください。",
)
# `make docs` copies the comment above each code into the reference.
OUTCOMES = {
    # The arguments do not fit the schema, a write carries a mask or a cut mark, or the API answered 400 or 422.
    "INVALID_ARGUMENTS": ErrorType(
        "failed",
        "argument",
        "Some of the details given are not valid.",
        "提供的信息有误，请核对后再试。",
        "入力内容に誤りがあります。",
    ),
    # A required argument was not given.
    "MISSING_ARGUMENT": ErrorType(
        "failed", "argument", "I need more details to do that.", "还缺少必要的信息。", "必要な情報が不足しています。"
    ),
    # No skill has that name.
    "UNKNOWN_SKILL": ErrorType(
        "failed", "argument", "That is not something I can do.", "暂不支持这项操作。", "その操作には対応していません。"
    ),
    # Several packages have a skill of that name.
    "AMBIGUOUS_SKILL": ErrorType(
        "failed",
        "argument",
        "I need to know which service you mean.",
        "请说明要使用哪项服务。",
        "どのサービスかを指定してください。",
    ),
    # The API answered with a 4xx status that no other code covers.
    "REQUEST_REJECTED": ErrorType(
        "failed",
        "argument",
        "The service did not accept that request.",
        "服务未接受该请求。",
        "リクエストは受け付けられませんでした。",
    ),
    # The API answered 404 or 410. A skill may name what is missing instead, as in `ORDER_NOT_FOUND`.
    "NOT_FOUND": ErrorType(
        "failed", "argument", "I could not find that.", "没有找到相关记录。", "該当するデータが見つかりませんでした。"
    ),
    # The request id was used before with other arguments, or under another credential.
    "REQUEST_ID_REUSED": ErrorType(
        "failed",
        "conflict",
        "That request was already made with other details.",
        "该请求已用其他内容提交过。",
        "このリクエストは別の内容で送信済みです。",
    ),
    # The reply to a read is larger than `max_bytes`.
    "REPLY_TOO_LARGE": ErrorType(
        "failed",
        "argument",
        "That is too much to fetch at once.",
        "结果太大，无法一次获取。",
        "結果が大きすぎて一度に取得できません。",
    ),
    # The API answered 409, 412 or 423.
    "CONFLICT": ErrorType(
        "failed",
        "conflict",
        "That cannot be done as things stand now.",
        "当前状态下无法执行该操作。",
        "現在の状態では実行できません。",
    ),
    # A destructive call was not confirmed.
    "CONFIRMATION_REQUIRED": ErrorType(
        "failed",
        "permission",
        "Please confirm before I go ahead.",
        "执行前需要您确认。",
        "実行する前に確認が必要です。",
    ),
    # The API answered 401.
    "UNAUTHENTICATED": ErrorType(
        "failed",
        "permission",
        "I could not sign in to the service.",
        "无法登录该服务。",
        "サービスにログインできませんでした。",
    ),
    # The API answered 402 or 403, the user lacks a permission, or read-only mode refused a write.
    "FORBIDDEN": ErrorType(
        "failed",
        "permission",
        "This account is not allowed to do that.",
        "当前账号没有执行该操作的权限。",
        "この操作を行う権限がありません。",
    ),
    # The API answered 429, or a 400 or 403 that means the same, or a rate limit of your own was passed.
    "RATE_LIMITED": ErrorType(
        "retryable",
        "unavailable",
        "The service is busy. Please try again shortly.",
        "请求过于频繁，请稍后再试。",
        "混み合っています。しばらくしてからお試しください。",
    ),
    # There was no connection, or a read met a lost answer, a 408 or a 5xx.
    "UPSTREAM_UNAVAILABLE": ErrorType(
        "retryable",
        "unavailable",
        "The service is not available right now. Please try again shortly.",
        "服务暂时不可用，请稍后再试。",
        "現在サービスを利用できません。しばらくしてからお試しください。",
    ),
    # The skill keeps failing, so its breaker has paused it.
    "CIRCUIT_OPEN": ErrorType(
        "retryable",
        "unavailable",
        "The service is having trouble. Please try again in a little while.",
        "服务出现故障，请过一会儿再试。",
        "サービスに障害が発生しています。時間をおいてお試しください。",
    ),
    # A write was not sent, since it needs the state store and that is down.
    "STATE_UNAVAILABLE": _CANNOT_WRITE,
    # A write was not sent, since its audit record could not be written.
    "AUDIT_UNAVAILABLE": _CANNOT_WRITE,
    # The API answered 501.
    "NOT_SUPPORTED": ErrorType(
        "failed",
        "unavailable",
        "The service does not offer that.",
        "该服务不支持这项操作。",
        "サービスはこの操作に対応していません。",
    ),
    # The address, credential, context, HTTP client or certificate cannot be used, or a read got a web page.
    "NOT_CONFIGURED": ErrorType(
        "failed",
        "unavailable",
        "The connection to this service is not set up correctly.",
        "该服务的连接尚未正确配置。",
        "サービスへの接続が正しく設定されていません。",
    ),
    # A hand-written skill raised an exception, or returned something other than its model.
    "HANDLER_FAILED": ErrorType(
        "failed", "unknown", "Something went wrong on my side.", "处理时出了问题。", "処理中に問題が発生しました。"
    ),
    # A conversation held back a call with an id that nobody gave.
    "INVENTED_ID": ErrorType(
        "failed",
        "argument",
        "I need to know which one you mean.",
        "请告诉我具体是哪一个。",
        "どれのことか教えてください。",
    ),
    # A conversation held back a call that has just failed.
    "REPEATED_FAILURE": ErrorType(
        "failed", "argument", "That has already failed.", "该操作刚才已经失败。", "その操作はすでに失敗しています。"
    ),
    # A workflow, or a turn of a conversation, needs more calls than it may make.
    "STEP_LIMIT": ErrorType(
        "failed",
        "argument",
        "That takes more steps than I may make.",
        "所需步骤超出了限制。",
        "手順が上限を超えました。",
    ),
    # A script has a fault that was found before it ran.
    "INVALID_SCRIPT": ErrorType(
        "failed",
        "argument",
        "I made a mistake in my plan, and have not started on it.",
        "执行方案有误，尚未开始执行。",
        "手順に誤りがあったため、まだ実行していません。",
    ),
    # A script failed while it ran, or passed a limit.
    "SCRIPT_FAILED": ErrorType(
        "failed", "argument", "I could not finish that.", "未能完成该任务。", "処理を最後まで完了できませんでした。"
    ),
    # The reply to a read fails a check of your own.
    "CHECK_FAILED": ErrorType(
        "failed",
        "unknown",
        "The service did not give a usable answer.",
        "服务没有返回可用的结果。",
        "サービスから有効な結果が得られませんでした。",
    ),
    # A write may have happened: it met a lost answer, a 408, a 5xx or a failing handler.
    "OUTCOME_UNKNOWN": ErrorType(
        "failed",
        "unknown",
        "I cannot tell whether that went through. It needs checking before another try.",
        "无法确定操作是否已生效，请先核实，不要重复提交。",
        "処理されたか確認できません。再実行の前に状況をご確認ください。",
    ),
}
ACCEPTED = {
    "en": "The request was accepted. Its outcome is not known yet.",
    "zh": "请求已受理，处理结果尚未确定。",
    "ja": "リクエストを受け付けました。処理結果はまだ確定していません。",
}
# Headers that say where a new thing or a job's state is, the most telling first.
POINTER_HEADERS = (
    "operation-location",
    "azure-asyncoperation",
    "location",
    "content-location",
    "resource-location",
    "odata-entityid",
)
_MAX_POINTER_IN_HINT = 300

_BY_STATUS = {
    400: "INVALID_ARGUMENTS",
    401: "UNAUTHENTICATED",
    402: "FORBIDDEN",
    403: "FORBIDDEN",
    404: "NOT_FOUND",
    409: "CONFLICT",
    410: "NOT_FOUND",
    412: "CONFLICT",
    422: "INVALID_ARGUMENTS",
    423: "CONFLICT",
    429: "RATE_LIMITED",
    501: "NOT_SUPPORTED",
}


def code_for(status: int, *, reads: bool) -> str:
    """The outcome of an error status. A write that met a server error may have happened all the same."""
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if status >= 500 or status == 408:
        return "UPSTREAM_UNAVAILABLE" if reads else "OUTCOME_UNKNOWN"
    return "REQUEST_REJECTED"


def failure(code: str, language: Language, hint: str | None = None, **meta: Any) -> Result:
    outcome = OUTCOMES[code]
    return Result(
        status=outcome.status,
        error_code=code,
        user_message=getattr(outcome, language),
        hint=hint,
        meta=Meta(error_kind=outcome.kind, **meta),
    )


def success(data: Any, language: Language, *, reads: bool, **meta: Any) -> Result:
    message = (READ_DONE if reads else WRITE_DONE)[language]
    result = Result.model_validate({"status": "success", "data": data, "user_message": message, "meta": meta})
    if meta.get("http_status") == 202:
        mark_accepted(result, language, result.meta.headers)
    return result


def mark_accepted(result: Result, language: Language, headers: Mapping[str, str]) -> None:
    """Make a success say that the API has only accepted the work, and where to look for its outcome."""
    advice = "Check its outcome with a read skill."
    if name := next((name for name in POINTER_HEADERS if headers.get(name)), None):
        pointer = Masker().mask(headers[name])
        advice = f"Its outcome will be at {pointer if len(pointer) <= _MAX_POINTER_IN_HINT else 'meta.headers.' + name}"
    result.meta.http_status, result.meta.headers = 202, dict(headers)
    result.user_message = ACCEPTED[language]
    result.hint = f"The API has only accepted this. Do not say that it is finished, or start it again. {advice}"


def message_key(result: Result) -> str:
    """The key of `user_messages` that words this result."""
    return result.error_code or ("accepted" if result.meta.http_status == 202 else "success")
