"""The fields that every call returns."""

from typing import Any, Literal

from pydantic import BaseModel, Field

Status = Literal["success", "failed", "retryable"]
ErrorKind = Literal["argument", "conflict", "permission", "unavailable", "unknown"]

# The `user_message` of a success that has none of its own.
READ_DONE = {"en": "Here is what I found.", "zh": "已查到结果。", "ja": "結果を取得しました。"}
WRITE_DONE = {"en": "That is done.", "zh": "操作已完成。", "ja": "処理が完了しました。"}


class Meta(BaseModel):
    """What a program needs to know about a call."""

    error_kind: ErrorKind | None = None
    trace_id: str | None = None
    http_status: int | None = None
    headers: dict[str, str] = Field(default_factory=dict)
    api_code: str | None = None
    retry_after: float | None = None
    next_page: dict[str, Any] | None = None
    total: int | None = None
    truncated: bool = False
    answered_by: Literal["skill", "fallback", "message"] = "skill"
    repeated: bool = False
    write_id: str | None = None
    warnings: list[str] = Field(default_factory=list)
    # Only a script's result has these.
    writes: list[dict[str, Any]] = Field(default_factory=list)
    printed: str | None = None
    request_id: str | None = None


class Envelope(BaseModel):
    """The fields of a `Result`."""

    status: Status
    data: Any = None
    error_code: str | None = None
    user_message: str
    hint: str | None = None
    meta: Meta = Field(default_factory=Meta)
