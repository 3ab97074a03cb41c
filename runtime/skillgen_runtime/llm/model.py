"""The one way to ask a model: a typed question, checked, asked again with the reason, and recorded."""

import json
import logging
import sys
import time
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from skillgen_runtime.llm import records
from skillgen_runtime.llm.budget import TokenBudget, estimate_tokens
from skillgen_runtime.llm.providers import (
    MIN_SECRET_LENGTH,
    REASONING_TOKENS,
    BusyError,
    Messages,
    ModelError,
    Provider,
)
from skillgen_runtime.llm.records import LoggedReply, Record
from skillgen_runtime.llm.replies import Completion
from skillgen_runtime.llm.validation import describe, validated

T = TypeVar("T", bound=BaseModel)

LOW, HIGH = 0.6, 0.85
MAX_TRIES = 3
_REPLAY = "replay/"
_MAX_WAIT = 120
_MAX_ADDED_TURN = 6000
_STOPPED = {
    "cut": "The reply was cut off at the limit of tokens, so it was not asked for again.",
    "refused": "The model or its provider's filter refused to answer, so it was not asked again.",
}


def confidence_level(confidence: float) -> Literal["low", "medium", "high"]:
    return "low" if confidence < LOW else "high" if confidence >= HIGH else "medium"


def as_data(value: Any) -> str:
    """Untrusted text goes into a prompt only as a JSON value, which it cannot close or step out of."""
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace").decode()


@dataclass(frozen=True, kw_only=True)
class Question(Generic[T]):
    """A prompt and the shape of its reply. `rules` gives what is wrong with a reply of that shape, and `doubtful`
    sends a good one to the review hook. `operation` labels its tokens in metrics."""

    shape: type[T]
    messages: Messages
    max_tokens: int
    rules: Callable[[T], Sequence[str]] = lambda _: ()
    doubtful: Callable[[T], bool] = lambda _: False
    tries: int = MAX_TRIES
    secrets: Collection[str] = ()
    operation: str = "chat"

    @property
    def prompt_tokens(self) -> int:
        return estimate_tokens(as_data([self.messages, self.shape.model_json_schema()]))


@dataclass(frozen=True)
class ModelAnswer(Generic[T]):
    """`value` met the schema and the rules. `last` is the last reply that met the schema, whatever the rules said."""

    value: T | None
    last: T | None
    record: Record


class _StoppedError(Exception):
    """The same prompt would end in the same way, and be paid for again."""


class LanguageModel:
    """`name` is provider/model, or replay/FILE to answer from an earlier `log` with no network.

    `url` is a server to use instead of the provider's, and needs no `key`. `budget` caps the tokens of all calls.
    `timeout` is the seconds to wait for one reply: by default SKILLGEN_LLM_TIMEOUT, or 300.
    `review` is handed the record of each judgment or pick that a person should look at. Threads may share one.
    """

    def __init__(
        self,
        name: str,
        *,
        url: str | None = None,
        key: str | None = None,
        timeout: float | None = None,
        budget: int | None = None,
        log: str | PathLike[str] | None = None,
        review: Callable[[Record], object] | None = None,
    ) -> None:
        replays = name.startswith(_REPLAY)
        self.name = _REPLAY + Path(name).name if replays else name
        self.url = None if replays else url
        self._provider = None if replays else Provider(name, url, key, timeout)
        self._replies = records.read_replies(Path(name.removeprefix(_REPLAY))) if replays else {}
        self._log, self._review = Path(log) if log else None, review
        self._journal: Path | None = None
        self._budget = TokenBudget(budget)
        if log:
            records.check_writable(Path(log))

    @property
    def tokens(self) -> int:
        """Spent so far."""
        return self._budget.tokens

    def prepare(self) -> None:
        """Raises ModelError for a missing SDK or key, before any work is done."""
        if self._provider:
            self._provider.connect()

    def remember_in(self, journal: Path) -> None:
        """Keep each reply in this file, and ask nothing that it already answers."""
        self._replies |= records.read_journal(journal)
        self._journal = journal

    def ask(self, question: Question[T]) -> ModelAnswer[T]:
        """Raises ModelError when the model cannot be asked. A bad reply gives an answer with no value."""
        began, clock = datetime.now(UTC), time.monotonic()
        secrets = [*question.secrets, self._provider.key if self._provider else ""]
        exchanges: list[LoggedReply] = []
        good = last = problem = None

        def send(turns: Messages) -> str:
            messages = [{**one, "content": _without(secrets, one["content"])} for one in turns]
            for added in messages[len(question.messages) :]:
                added["content"] = added["content"][:_MAX_ADDED_TURN] or "(nothing)"
            digest = records.prompt_digest(question.shape.__name__, messages[: len(question.messages)])
            exchange = self._exchange(question, messages, records.try_key(digest, len(exchanges)), secrets)
            exchanges.append(exchange)
            if exchange.stop:
                raise _StoppedError(_STOPPED[exchange.stop])
            return exchange.reply

        def rules(value: T) -> Sequence[str]:
            nonlocal last
            last = value
            return question.rules(value)

        try:
            good = validated(question.shape, rules, question.messages, send, question.tries)
        except ValidationError as error:
            problem = describe(error)
        except _StoppedError as error:
            problem = str(error)
        record = Record(
            id=uuid.uuid4().hex,
            time=began.isoformat(timespec="seconds"),
            model=self.name,
            task=question.shape.__name__,
            exchanges=exchanges,
            result=good.model_dump(mode="json") if good else None,
            problem=problem,
            seconds=round(time.monotonic() - clock, 3),
            tokens=sum(exchange.tokens for exchange in exchanges),
        )
        if self._log:
            records.append(self._log, record)
        if self._review and good and question.doubtful(good):
            try:
                self._review(record)
            except Exception:  # the host's hook must not cost the answer
                logging.getLogger("skillgen").exception("The review hook failed on %s.", record.id)
        return ModelAnswer(good, last, record)

    def _exchange(self, question: Question[T], messages: Messages, key: str, secrets: Sequence[str]) -> LoggedReply:
        if key in self._replies:
            return self._replies[key]
        if not self._provider:
            raise ModelError(f"{self.name} has no reply to this prompt. Record it again with a real model.")
        prompt = estimate_tokens(as_data([messages, question.shape.model_json_schema()]))
        most = int(1.3 * prompt) + question.max_tokens + REASONING_TOKENS
        # A compatible server's model may not reason at all, so a small budget is still of use to it.
        with self._budget.reserving(most, REASONING_TOKENS if self._provider.is_compatible else 0) as short:
            done = self._complete(self._provider, question, messages, REASONING_TOKENS - short)
            tokens = done.tokens or prompt + estimate_tokens(done.text)
            self._budget.count(tokens)
        if "opentelemetry.sdk.metrics" in sys.modules:
            from skillgen_runtime.tracing.otel import record_tokens

            sent = min(done.input_tokens or prompt, tokens)
            record_tokens(question.operation, self._provider.name, self.name, sent, tokens - sent)
        text = _without(secrets, done.text.encode(errors="replace").decode())
        exchange = LoggedReply(prompt=key, reply=text, tokens=tokens, stop=done.stop)
        if self._journal:
            records.append(self._journal, exchange)
        return exchange

    def _complete(self, provider: Provider, question: Question[T], messages: Messages, headroom: int) -> Completion:
        tried = 0
        while True:
            tried += 1
            self._budget.wait()
            try:
                return provider.complete(question.shape, messages, question.max_tokens, headroom)
            except BusyError as busy:
                if (busy.wait or 0) > _MAX_WAIT:
                    message = f"{busy} It asks for a wait of {busy.wait:,.0f} seconds. Try again then."
                    raise BusyError(message, busy.wait, busy.tries) from None
                if tried >= busy.tries:
                    raise
                self._budget.pause(busy.wait if busy.wait is not None else 0.25 * 3 ** (tried - 1))


def _without(secrets: Collection[str], text: str) -> str:
    for secret in secrets:
        if len(secret) >= MIN_SECRET_LENGTH:
            text = text.replace(secret, "[secret]").replace(as_data(secret)[1:-1], "[secret]")
    return text
