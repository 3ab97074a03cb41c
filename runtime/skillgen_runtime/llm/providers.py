"""One exchange with a provider, through instructor."""

import logging
import os
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple

import httpx2
from pydantic import BaseModel

from skillgen_runtime.common.extras import requirements
from skillgen_runtime.common.urls import is_web_address
from skillgen_runtime.language import nearest

Messages = Sequence[Mapping[str, str]]

OWN_KEY = "SKILLGEN_LLM_KEY"
_TIMEOUT = "SKILLGEN_LLM_TIMEOUT"
MIN_SECRET_LENGTH = 6
_CONTENT_HEADERS = {"accept", "accept-encoding", "content-length", "content-type"}
_PLAIN_HEADERS = _CONTENT_HEADERS | {"anthropic-version", "host", "user-agent"}
_GEMINI_ROLES = {"user": "user", "assistant": "model"}
_REASONING_TOKENS = 4000  # a hosted model's hidden reasoning counts against its output limit


class ModelError(Exception):
    """The language model cannot be used: its name, SDK, key, server or budget is at fault."""


class BusyError(ModelError):
    """Worth another try, after `wait` seconds if the server detail how long."""

    def __init__(self, message: str, wait: float | None, tries: int) -> None:
        super().__init__(message)
        self.wait, self.tries = wait, tries


class RejectedError(ModelError):
    """The server refused this one prompt, as it does one that is too long."""


class Completion(NamedTuple):
    """`tokens` is None when the server did not count."""

    text: str
    tokens: int | None


class _Kind(NamedTuple):
    module: str
    packages: str
    keys: tuple[str, ...]
    key_headers: Mapping[str, str]


_EXTRA = requirements("models")
_BEARER = {"authorization": "Bearer "}
_KINDS = {
    "openai": _Kind("openai", _EXTRA, ("OPENAI_API_KEY",), _BEARER),
    "anthropic": _Kind("anthropic", "anthropic", ("ANTHROPIC_API_KEY",), _BEARER | {"x-api-key": ""}),
    "gemini": _Kind(
        "google.genai", "google-genai jsonref", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), {"x-goog-api-key": ""}
    ),
}


class Provider:
    """Sends prompts to OpenAI, Anthropic, Gemini or a compatible server, and explains their errors."""

    def __init__(self, name: str, url: str | None, key: str | None, timeout: float | None) -> None:
        # On another server, google/ begins the name of an open model.
        kind, _, model = (name if url else re.sub("^google/", "gemini/", name)).partition("/")
        if url and kind not in _KINDS:
            kind, model = "openai", name
        if kind not in _KINDS or not model:
            raise ModelError(
                f"{name[:80]!r} is not provider/model, with openai, anthropic or gemini as the provider."
                f"{nearest(kind, _KINDS.keys() - {kind})} For any other OpenAI-compatible server, give its URL too."
            )
        if url is not None and not is_web_address(url):
            raise ModelError("The model's URL must start with http:// or https:// and name a host.")
        self._kind, self._model, self._url, self._timeout = kind, model, url, _seconds(timeout)
        # A provider's key is for that provider alone, so it never goes to a URL that the user gives.
        self._variables = (OWN_KEY,) if url else (*_KINDS[kind].keys, OWN_KEY)
        self.key = (key or next(filter(None, map(os.environ.get, self._variables)), "")).strip()
        self.headroom = 0 if url and kind == "openai" else _REASONING_TOKENS
        self._client: Any = None
        self._schema_in_prompt = False
        self._connecting = threading.Lock()

    def connect(self) -> Any:
        """The instructor client. Making it sends nothing."""
        with self._connecting:
            self._client = self._client or self._connect()
            return self._client

    def _connect(self) -> Any:
        instructor = _imported("instructor", _EXTRA)
        sdk = _imported(_KINDS[self._kind].module, _KINDS[self._kind].packages)
        if self._kind == "gemini":
            _imported("jsonref", _KINDS["gemini"].packages)  # instructor imports it only in the middle of a call
        if not self.key and not self._url:
            raise ModelError(f"There is no key for {self._kind}. Set {self._variables[0]}.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise ModelError(f"The key has characters that cannot be sent. Check {self._variables[0]}.")
        logging.getLogger("instructor").setLevel(logging.CRITICAL)  # it logs each failure that is handled here
        key = self.key or "none"
        http: dict[str, Any] = {"event_hooks": {"request": [self._own_headers]}, "follow_redirects": False}
        if self._kind == "gemini":
            milliseconds = int(1000 * self._timeout)
            options: dict[str, Any] = {"base_url": self._url, "timeout": milliseconds, "retry_options": {"attempts": 1}}
            options |= {"client_args": http} if self._url else {}
            client = sdk.Client(vertexai=False, api_key=key, http_options=options)
            return instructor.from_genai(client, instructor.Mode.JSON)
        common = {"api_key": key, "base_url": self._url, "timeout": self._timeout, "max_retries": 0}
        own = httpx2.Client(**http) if self._url else None
        if self._kind == "anthropic":
            return instructor.from_anthropic(sdk.Anthropic(**common, http_client=own), mode=instructor.Mode.JSON_SCHEMA)
        mode = instructor.Mode.MD_JSON if self._schema_in_prompt else instructor.Mode.JSON_SCHEMA
        return instructor.from_openai(sdk.OpenAI(**common, http_client=own), mode=mode)

    def _own_headers(self, request: httpx2.Request) -> None:
        """The SDKs fill headers from the provider's environment variables, whichever server they are pointed at."""
        kept = _PLAIN_HEADERS | ({"authorization"} if request.url.userinfo else set())
        for name in set(request.headers) - kept:
            del request.headers[name]
        for name, prefix in _KINDS[self._kind].key_headers.items():
            request.headers.setdefault(name, prefix + (self.key or "none"))

    def complete(self, shape: type[BaseModel], messages: Messages, max_tokens: int) -> Completion:
        """A compatible server that has no structured output is given the schema in the prompt from then on."""
        may_fall_back = self._kind == "openai" and self._url and not self._schema_in_prompt
        try:
            return self._complete(shape, messages, max_tokens)
        except RejectedError as error:
            if not may_fall_back or not re.search("response_format|json_schema", str(error)):
                raise
        with self._connecting:
            self._schema_in_prompt, self._client = True, None
        return self._complete(shape, messages, max_tokens)

    def _complete(self, shape: type[BaseModel], messages: Messages, max_tokens: int) -> Completion:
        client = self.connect()
        limit = max_tokens + self.headroom
        # Hosted reasoning models refuse a temperature, and OpenAI's refuse the older name of the limit.
        options: dict[str, Any] = {"max_tokens": limit}
        if self._kind == "openai":
            options = options | {"temperature": 0} if self._url else {"max_completion_tokens": limit}
        turns = list(map(dict, messages))
        if self._kind == "gemini":
            # instructor knows no assistant here, and refuses a system turn that has {{braces}} in it.
            options["system"] = "\n\n".join(turn["content"] for turn in turns if turn["role"] == "system") or None
            turns = [turn | {"role": _GEMINI_ROLES[turn["role"]]} for turn in turns if turn["role"] != "system"]
        try:
            # No `context` is passed: with one, instructor would run the messages as templates.
            _, raw = client.create_with_completion(
                model=self._model, response_model=shape, messages=turns, max_retries=0, **options
            )
        except Exception as error:  # noqa: BLE001 - instructor and the three SDKs share no base class
            raw = getattr(error, "last_completion", None)
            if raw is None:
                raise self._failure(error.__cause__ or error) from None
        try:
            text, tokens = self._read(raw)
        except (AttributeError, LookupError, TypeError):
            raise self._not_a_model() from None
        return Completion(text, tokens if isinstance(tokens, int) and tokens > 0 else None)

    def _read(self, raw: Any) -> tuple[str, object]:
        if self._kind == "gemini":
            if not raw.candidates and not raw.prompt_feedback:
                raise self._not_a_model()
            return raw.text or "", raw.usage_metadata and raw.usage_metadata.total_token_count
        if self._kind == "anthropic":
            text = "".join(block.text for block in raw.content if block.type == "text")
            return text, raw.usage and raw.usage.input_tokens + raw.usage.output_tokens
        message = raw.choices[0].message
        return str(message.content or message.refusal or ""), raw.usage and raw.usage.total_tokens

    @property
    def _place(self) -> str:
        host = re.sub(r"^\w+://([^/]*@)?|[/?#].*", "", self._url or "")
        return f"The model server at {host}" if host else f"The {self._kind} API"

    def _not_a_model(self) -> ModelError:
        return ModelError(f"{self._place} did not answer as the {self._kind} chat API does. Check its URL.")

    def _failure(self, error: BaseException) -> ModelError:
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        if not isinstance(status, int) or status < 300:
            name = type(error).__name__
            if "Timeout" in name:
                remedy = f"If it is slow, make fewer calls at a time or raise {_TIMEOUT}."
                return BusyError(f"{self._place} gave no answer in {self._timeout:g} seconds. {remedy}", None, 2)
            if re.search("Connect|Read|Write|Protocol|Proxy", name):
                return BusyError(f"{self._place} cannot be reached. Check that it runs, and its URL.", None, 3)
            return self._not_a_model()
        text = str(error).replace(self.key, "…") if len(self.key) >= MIN_SECRET_LENGTH else str(error)
        if status in (401, 403) or "API_KEY_INVALID" in text:  # the reply may quote part of the key, so it is not shown
            return ModelError(f"{self._place} refused the key ({status}). Check {self._variables[0]}.")
        detail = re.sub(r"^Error code: \d+( - )?", "", "".join(filter(str.isprintable, " ".join(text.split()))))[:300]
        message = f"{self._place} answered {status}" + (
            f": {detail}" if detail and "<html" not in detail.lower() else "."
        )
        if status < 400:
            return ModelError(f"{self._place} answered {status}, a redirect, which is not followed. Check its URL.")
        if status == 404:
            ending = "often ends in /v1" if self._kind == "openai" else "has no version at its end"
            also = f" and the URL, which {ending}" if self._url else ""
            return ModelError(f"{message} Check the model's name{also}.")
        if (status in (408, 429) and "insufficient_quota" not in text) or status >= 500:
            headers = getattr(getattr(error, "response", None), "headers", {})
            asked = re.fullmatch(r"(\d+\.?\d*)", headers.get("retry-after", ""))
            asked = asked or re.search(r"retryDelay\W+(\d+\.?\d*)s", text)
            return BusyError(message, float(asked[1]) if asked else None, 6 if status == 429 else 3)
        return RejectedError(message) if status in (400, 413, 422) else ModelError(message)


def _seconds(given: float | None) -> float:
    with suppress(ValueError):
        seconds = float(os.environ.get(_TIMEOUT) or 300) if given is None else given
        if 0 < seconds <= 1e6:
            return seconds
    setting = _TIMEOUT if given is None else "timeout"
    raise ModelError(f"{setting} must be a number of seconds, from above 0 to a million.")


def _imported(module: str, packages: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise ModelError(f"This model needs a package that is not installed. Run: pip install {packages}") from None
