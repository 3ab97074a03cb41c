"""One exchange with a provider, through instructor."""

import logging
import os
import re
import threading
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from pydantic import BaseModel

from skillgen_runtime._gate import nearest
from skillgen_runtime._settings import is_web_address

Messages = Sequence[Mapping[str, str]]

OWN_KEY = "SKILLGEN_LLM_KEY"
_THINKING = 4000  # a hosted model's hidden reasoning counts against its output limit


class ModelError(Exception):
    """The language model cannot be used: its name, SDK, key, server or budget is at fault."""


class BusyError(ModelError):
    """Worth another try, after `wait` seconds if the server said how long."""

    def __init__(self, message: str, wait: float | None, tries: int) -> None:
        super().__init__(message)
        self.wait, self.tries = wait, tries


class RejectedError(ModelError):
    """The server refused this one prompt, as it does one that is too long."""


class Completion(NamedTuple):
    """`value` is None when instructor could not read `text`. `tokens` is None when the server did not count."""

    value: BaseModel | None
    text: str
    tokens: int | None


class _Kind(NamedTuple):
    module: str
    package: str
    keys: tuple[str, ...]


_KINDS = {
    "openai": _Kind("openai", "instructor", ("OPENAI_API_KEY",)),
    "anthropic": _Kind("anthropic", "anthropic", ("ANTHROPIC_API_KEY",)),
    "gemini": _Kind("google.genai", "google-genai", ("GEMINI_API_KEY", "GOOGLE_API_KEY")),
}


class Provider:
    def __init__(self, name: str, url: str | None, key: str | None, timeout: float) -> None:
        kind, _, model = re.sub("^google/", "gemini/", name).partition("/")
        if url and kind not in _KINDS:
            kind, model = "openai", name
        if kind not in _KINDS or not model:
            raise ModelError(
                f"{name[:80]!r} is not provider/model, with openai, anthropic or gemini as the provider."
                f"{nearest(kind, _KINDS.keys() - {kind})} For any other OpenAI-compatible server, give its URL too."
            )
        if url is not None and not is_web_address(url):
            raise ModelError("The model's URL must start with http:// or https:// and name a host.")
        self._kind, self._model, self._url, self._timeout = kind, model, url, timeout
        # A provider's key is for that provider alone, so it never goes to a URL that the user gives.
        self._variables = (OWN_KEY,) if url else (*_KINDS[kind].keys, OWN_KEY)
        self.key = (key or next(filter(None, map(os.environ.get, self._variables)), "")).strip()
        self.headroom = 0 if url and kind == "openai" else _THINKING
        self._client: Any = None
        self._connecting = threading.Lock()

    def connect(self) -> Any:
        """The instructor client. Making it sends nothing."""
        with self._connecting:
            self._client = self._client or self._connect()
            return self._client

    def _connect(self) -> Any:
        instructor = _imported("instructor", "instructor")
        sdk = _imported(_KINDS[self._kind].module, _KINDS[self._kind].package)
        if not self.key and not self._url:
            raise ModelError(f"There is no key for {self._kind}. Set {self._variables[0]}.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise ModelError(f"The key has characters that cannot be sent. Check {self._variables[0]}.")
        logging.getLogger("instructor").setLevel(logging.CRITICAL)  # it logs each failure that is handled here
        key = self.key or "none"
        if self._kind == "gemini":
            options = {"base_url": self._url, "timeout": int(1000 * self._timeout), "retry_options": {"attempts": 1}}
            return instructor.from_genai(sdk.Client(api_key=key, http_options=options), instructor.Mode.JSON)
        common = {"api_key": key, "base_url": self._url, "timeout": self._timeout, "max_retries": 0}
        if self._kind == "anthropic":
            return instructor.from_anthropic(sdk.Anthropic(**common), mode=instructor.Mode.JSON_SCHEMA)
        return instructor.from_openai(sdk.OpenAI(**common), mode=instructor.Mode.JSON_SCHEMA)

    def complete(self, shape: type[BaseModel], messages: Messages, most_tokens: int) -> Completion:
        client = self.connect()
        most = most_tokens + self.headroom
        # Hosted reasoning models refuse a temperature, and OpenAI's refuse the older name of the limit.
        options: dict[str, int] = {"max_tokens": most}
        if self._kind == "openai":
            options = options | {"temperature": 0} if self._url else {"max_completion_tokens": most}
        try:
            # No `context` is passed: with one, instructor would run the messages as templates.
            value, raw = client.create_with_completion(
                model=self._model, response_model=shape, messages=list(map(dict, messages)), max_retries=0, **options
            )
        except Exception as error:  # noqa: BLE001 - instructor and the three SDKs share no base class
            value, raw = None, getattr(error, "last_completion", None)
            if raw is None:
                raise self._failure(error.__cause__ or error) from None
        try:
            return Completion(value, *self._read(raw))
        except (AttributeError, LookupError, TypeError):
            raise self._not_a_model() from None

    def _read(self, raw: Any) -> tuple[str, int | None]:
        if self._kind == "gemini":
            return raw.text or "", raw.usage_metadata and raw.usage_metadata.total_token_count
        if self._kind == "anthropic":
            text = "".join(block.text for block in raw.content if block.type == "text")
            return text, raw.usage and raw.usage.input_tokens + raw.usage.output_tokens
        return str(raw.choices[0].message.content or ""), raw.usage and raw.usage.total_tokens

    @property
    def _place(self) -> str:
        host = re.sub(r"^\w+://([^/]*@)?|[/?#].*", "", self._url or "")
        return f"The model server at {host}" if host else f"The {self._kind} API"

    def _not_a_model(self) -> ModelError:
        return ModelError(f"{self._place} did not answer as a {self._kind} chat API does. Check its URL.")

    def _failure(self, error: BaseException) -> ModelError:
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        if not isinstance(status, int):
            name = type(error).__name__
            if "Timeout" in name:
                return BusyError(f"{self._place} gave no answer in {self._timeout:g} seconds.", None, 2)
            if re.search("Connect|Read|Write|Protocol|Proxy", name):
                return BusyError(f"{self._place} cannot be reached. Check that it runs, and its URL.", None, 3)
            return self._not_a_model()
        text = str(error).replace(self.key, "…") if self.key else str(error)
        if status in (401, 403) or "API_KEY_INVALID" in text:  # the reply may quote part of the key, so it is not shown
            return ModelError(f"{self._place} refused the key ({status}). Check {self._variables[0]}.")
        said = "".join(filter(str.isprintable, " ".join(text.split())))[:300]
        message = f"{self._place} answered {status}" + ("." if "<html" in said.lower() else f": {said}")
        if status == 404:
            return ModelError(f"{message} Check the model's name and the URL, which often ends in /v1.")
        if status in (408, 429) and "insufficient_quota" not in text or status >= 500:
            headers = getattr(getattr(error, "response", None), "headers", {})
            asked = re.fullmatch(r"(\d+\.?\d*)", headers.get("retry-after", "")) or re.search(
                r"retryDelay\W+(\d+\.?\d*)s", text
            )
            return BusyError(message, float(asked[1]) if asked else None, 6 if status == 429 else 3)
        return RejectedError(message) if status in (400, 413, 422) else ModelError(message)


def _imported(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise ModelError(f"This model needs a package that is not installed. Run: pip install {package}") from None
