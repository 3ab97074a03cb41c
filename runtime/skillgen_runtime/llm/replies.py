"""Each API's reply as its text, its count of tokens and why it ended."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

Stop = Literal["cut", "refused"]

_CUT = {"length", "model_length", "max_tokens", "model_context_window_exceeded", "MAX_TOKENS"}
_REFUSED = {
    *("content_filter", "refusal", "content_filtered", "guardrail_intervened"),
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR"),
}


class Completion(NamedTuple):
    """A count is 0 when the server gave none. `tokens` includes `input_tokens`. `stop` is None for a whole reply."""

    text: str
    tokens: int
    input_tokens: int
    stop: Stop | None


def _completion(text: str, tokens: object, input_tokens: object, reason: str | None) -> Completion:
    total, prompt = (max(count, 0) if isinstance(count, int) else 0 for count in (tokens, input_tokens))
    return Completion(text, total, prompt, "cut" if reason in _CUT else "refused" if reason in _REFUSED else None)


def _openai(raw: Any) -> Completion:
    choice, usage = raw.choices[0], raw.usage
    reason = "refusal" if choice.message and choice.message.refusal else choice.finish_reason
    # A reply that a filter stopped may have no message.
    text = "" if reason in _REFUSED and not choice.message else choice.message.content or choice.message.refusal
    return _completion(str(text or ""), usage and usage.total_tokens, usage and usage.prompt_tokens, reason)


def _anthropic(raw: Any) -> Completion:
    text, usage = "".join(block.text for block in raw.content if block.type == "text"), raw.usage
    total = usage and usage.input_tokens + usage.output_tokens
    return _completion(text, total, usage and usage.input_tokens, raw.stop_reason)


def _gemini(raw: Any) -> Completion:
    is_blocked, usage = raw.prompt_feedback and raw.prompt_feedback.block_reason, raw.usage_metadata
    reason = "refusal" if is_blocked else raw.candidates[0].finish_reason
    return _completion(raw.text or "", usage and usage.total_token_count, usage and usage.prompt_token_count, reason)


def _bedrock(raw: Any) -> Completion:
    reason, usage = raw["stopReason"], raw.get("usage", {})
    blocks = raw.get("output", {}).get("message", {}).get("content", ())
    text = "".join(block.get("text", "") for block in blocks)
    return _completion(text, usage.get("totalTokens"), usage.get("inputTokens"), reason)


READERS: dict[str, Callable[[Any], Completion]] = {
    "openai": _openai,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "bedrock": _bedrock,
}
"""By API. Each raises AttributeError, LookupError or TypeError for what is not that API's reply."""
