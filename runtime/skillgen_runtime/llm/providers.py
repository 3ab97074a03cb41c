"""One exchange with a provider: instructor writes the request, and the provider's SDK sends it."""

import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import httpx2
from pydantic import BaseModel

from skillgen_runtime.common.extras import requirements
from skillgen_runtime.common.urls import is_web_address
from skillgen_runtime.language import nearest
from skillgen_runtime.llm import clouds
from skillgen_runtime.llm.replies import READERS, Completion
from skillgen_runtime.llm.shapes import without_max_items

Messages = Sequence[Mapping[str, str]]

OWN_KEY = "SKILLGEN_LLM_KEY"
_TIMEOUT = "SKILLGEN_LLM_TIMEOUT"
MIN_SECRET_LENGTH = 6
_CONTENT_HEADERS = {"accept", "accept-encoding", "content-length", "content-type"}
_PLAIN_HEADERS = _CONTENT_HEADERS | {"anthropic-version", "host", "user-agent"}
_GEMINI_ROLES = {"user": "user", "assistant": "model"}
REASONING_TOKENS = 4000  # a model's hidden reasoning counts against its output limit
# What a compatible server says when it does not take a part of the request, by the part.
_UNSUPPORTED = {
    "response_format": re.compile("response_format|json_schema"),
    "max_tokens": re.compile("(?i)(unsupported|not supported).*max_completion_tokens"),
    "temperature": re.compile("(?i)temperature"),
}
_LIMIT_TOO_HIGH = re.compile(r"(?i)max(imum)?[_ ]?(\w+[_ ])?tokens|context (length|window)")
_SPENT = re.compile("insufficient_quota|credit balance is too low|reached your specified|enforced_spend_limit_reached")
_NO_SUCH_MODEL = re.compile("model identifier is invalid|on-demand throughput")  # Bedrock says so with a 400


class ModelError(Exception):
    """The language model cannot be used: its name, SDK, key, server or budget is at fault."""


class BusyError(ModelError):
    """Worth another try, after `wait` seconds if the server said how long."""

    def __init__(self, message: str, wait: float | None, tries: int) -> None:
        super().__init__(message)
        self.wait, self.tries = wait, tries


class RejectedError(ModelError):
    """The server refused this one prompt, as it does one that is too long."""


class _Kind(NamedTuple):
    module: str
    packages: str
    keys: tuple[str, ...]
    key_headers: Mapping[str, str]
    api: str  # this and the mode are instructor's names
    mode: str = "JSON_SCHEMA"


_EXTRA = requirements("models")
_BEARER = {"authorization": "Bearer "}
_KINDS = {
    "openai": _Kind("openai", _EXTRA, ("OPENAI_API_KEY",), _BEARER, "OPENAI"),
    "anthropic": _Kind("anthropic", "anthropic", ("ANTHROPIC_API_KEY",), _BEARER | {"x-api-key": ""}, "ANTHROPIC"),
    "gemini": _Kind(
        "google.genai",
        "google-genai jsonref",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        {"x-goog-api-key": ""},
        "GENAI",
        "JSON",
    ),
    # Few of Bedrock's models have structured output.
    "bedrock": _Kind("boto3", "boto3", ("AWS_BEARER_TOKEN_BEDROCK",), {}, "BEDROCK", "MD_JSON"),
}
_CLOUD_SETTINGS = {
    "bedrock": "AWS_REGION, the AWS credentials or AWS_BEARER_TOKEN_BEDROCK, and their access to the model",
    "vertex": "GOOGLE_CLOUD_PROJECT, the application default credentials, and their access to the model",
}
_PROVIDERS = _KINDS.keys() | _CLOUD_SETTINGS.keys()


class Provider:
    """Sends prompts to OpenAI, Anthropic, Gemini, a cloud or a compatible server, and explains their errors."""

    def __init__(self, name: str, url: str | None, key: str | None, timeout: float | None) -> None:
        # On another server, google/ begins the name of an open model.
        kind, _, model = (name if url else re.sub("^google/", "gemini/", name)).partition("/")
        if url and kind not in _KINDS.keys() - _CLOUD_SETTINGS.keys():  # gateways have names that begin bedrock/
            kind, model = "openai", name
        if kind not in _PROVIDERS or not model:
            raise ModelError(
                f"{name[:80]!r} is not provider/model, with one of {', '.join(sorted(_PROVIDERS))} as the provider."
                f"{nearest(kind, _PROVIDERS - {kind})} For any other OpenAI-compatible server, give its URL too."
            )
        if kind == "vertex" and key:
            raise ModelError("Vertex AI takes Google's application default credentials, and no key.")
        if url is not None and not is_web_address(url):
            raise ModelError("The model's URL must start with http:// or https:// and name a host.")
        self.name, self._model, self._timeout = kind, model, _seconds(timeout)
        vertex_api = "anthropic" if model.startswith("claude") else "gemini"
        self._kind = vertex_api if kind == "vertex" else kind
        # The SDKs add their path to the end of the URL, so its query is put back on each request.
        address, _, query = (url or "").partition("#")[0].partition("?")
        self._url = address.rstrip("/").removesuffix("/chat/completions") or None
        self._query = dict(parse_qsl(query, keep_blank_values=True))
        # A provider's key is for that provider alone, so it never goes to a URL that the user gives.
        own = () if url or kind == "vertex" else _KINDS[kind].keys
        self._variables = own if kind in _CLOUD_SETTINGS else (*own, OWN_KEY)
        self.key = (key or next(filter(None, map(os.environ.get, self._variables)), "")).strip()
        self.is_compatible = bool(url) and kind == "openai"
        self._send: Any = None
        self._unsupported: frozenset[str] = frozenset()
        self._connecting = threading.Lock()

    def connect(self) -> Any:
        """The SDK's function that sends a request. Getting it sends nothing."""
        with self._connecting:
            self._send = self._send or self._connect()
            return self._send

    def _connect(self) -> Any:
        imported("instructor")
        sdk = imported(_KINDS[self._kind].module, _KINDS[self._kind].packages)
        if self._kind == "gemini":
            imported("jsonref", _KINDS["gemini"].packages)  # instructor imports it only in the middle of a call
        if not self.key and not self._url and self.name not in _CLOUD_SETTINGS:
            raise ModelError(f"There is no key for {self._kind}. Set {self._variables[0]}.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise ModelError(f"The key has characters that cannot be sent. Check {self._variables[0]}.")
        if self.name in _CLOUD_SETTINGS:
            try:
                return self._connect_to_cloud(sdk)
            except Exception as error:  # noqa: BLE001 - each source of credentials has errors of its own
                raise self._not_signed_in(error) from None
        key = self.key or "none"
        http: dict[str, Any] = {
            "event_hooks": {"request": [self._own_headers, self._own_query]},
            "follow_redirects": False,
        }
        if self._kind == "gemini":
            options = self._gemini_options | ({"base_url": self._url, "client_args": http} if self._url else {})
            return _gemini_sender(sdk.Client(vertexai=False, api_key=key, http_options=options))
        common = {"api_key": key, "base_url": self._url, "timeout": self._timeout, "max_retries": 0}
        own = httpx2.Client(**http) if self._url else None
        if self._kind == "anthropic":
            return sdk.Anthropic(**common, http_client=own).messages.create
        return sdk.OpenAI(**common, http_client=own).chat.completions.create

    def _connect_to_cloud(self, sdk: Any) -> Any:
        if self.name == "bedrock":
            return clouds.bedrock_client(sdk, self.key, self._timeout).converse
        credentials, project, location = clouds.vertex_account()
        if self._kind == "anthropic":
            client = sdk.AnthropicVertex(
                credentials=credentials, project_id=project, region=location, timeout=self._timeout, max_retries=0
            )
            return client.messages.create
        client = sdk.Client(
            vertexai=True,
            credentials=credentials,
            project=project,
            location=location,
            http_options=self._gemini_options,
        )
        return _gemini_sender(client)

    @property
    def _gemini_options(self) -> dict[str, Any]:
        return {"timeout": int(1000 * self._timeout), "retry_options": {"attempts": 1}}

    def _own_query(self, request: httpx2.Request) -> None:
        if self._query:
            request.url = request.url.copy_merge_params(self._query)
        # Azure takes a key in a header of its own, and an Entra ID token, which is a JWT, as the bearer alone.
        if "api-version" in self._query and self.key and not self.key.startswith("eyJ"):
            request.headers["api-key"] = self.key

    def _own_headers(self, request: httpx2.Request) -> None:
        """The SDKs fill headers from the provider's environment variables, whichever server they are pointed at."""
        kept = _PLAIN_HEADERS | ({"authorization"} if request.url.userinfo else set())
        for name in set(request.headers) - kept:
            del request.headers[name]
        for name, prefix in _KINDS[self._kind].key_headers.items():
            request.headers.setdefault(name, prefix + (self.key or "none"))

    def complete(self, shape: type[BaseModel], messages: Messages, max_tokens: int, headroom: int) -> Completion:
        """`headroom` is added to the limit, for reasoning. A server that has no room for it is asked without.

        What a compatible server refuses of a request is left out, or sent in another way, from then on.
        """
        while True:
            known = self._unsupported
            try:
                return self._complete(shape, messages, max_tokens + headroom)
            except RejectedError as error:
                refused = {part for part, words in _UNSUPPORTED.items() if words.search(str(error))}
                if self.is_compatible and refused - known:
                    with self._connecting:
                        self._unsupported |= refused
                elif headroom and _LIMIT_TOO_HIGH.search(str(error)):
                    headroom = 0
                else:
                    raise

    def _complete(self, shape: type[BaseModel], messages: Messages, limit: int) -> Completion:
        send = self.connect()
        # Hosted reasoning models refuse a temperature, and OpenAI's refuse the older name of the limit.
        has_newer_name = "max_tokens" in self._unsupported if self._url else self._kind == "openai"
        options: dict[str, Any] = {"max_completion_tokens" if has_newer_name else "max_tokens": limit}
        if self.is_compatible and "temperature" not in self._unsupported:
            options["temperature"] = 0
        turns = list(map(dict, messages))
        if self._kind == "gemini":
            shape = without_max_items(shape)
            # instructor knows no assistant here, and refuses a system turn that has {{braces}} in it.
            if system := "\n\n".join(turn["content"] for turn in turns if turn["role"] == "system"):
                options["system"] = system
            turns = [turn | {"role": _GEMINI_ROLES[turn["role"]]} for turn in turns if turn["role"] != "system"]
        instructor, kind = imported("instructor"), _KINDS[self._kind]
        mode = instructor.Mode["MD_JSON" if "response_format" in self._unsupported else kind.mode]
        _, request = imported("instructor.processing").handle_response_model(
            shape, mode, instructor.Provider[kind.api], model=self._model, messages=turns, **options
        )
        try:
            reply = send(**request)
        except Exception as error:  # noqa: BLE001 - the SDKs share no base class
            raise self._failure(error) from None
        try:
            return READERS[self._kind](reply)
        except (AttributeError, LookupError, TypeError):
            raise self._not_a_model() from None

    @property
    def _place(self) -> str:
        host = re.sub(r"^\w+://([^/]*@)?|[/?#].*", "", self._url or "")
        return f"The model server at {host}" if host else f"The {self.name} API"

    def _not_a_model(self) -> ModelError:
        return ModelError(f"{self._place} did not answer as the {self._kind} chat API does. Check its URL.")

    def _not_signed_in(self, error: BaseException) -> ModelError:
        """The error's text is not shown, since it may quote a credential."""
        cause = error if type(error) is LookupError else f"{type(error).__name__}."
        return ModelError(f"{self._place} cannot be signed in to: {cause} Check {_CLOUD_SETTINGS[self.name]}.")

    def _failure(self, error: BaseException) -> ModelError:
        status, headers = _status_and_headers(error)
        if not isinstance(status, int) or status < 300:
            name = type(error).__name__
            if "Timeout" in name:
                remedy = f"If it is slow, make fewer calls at a time or raise {_TIMEOUT}."
                return BusyError(f"{self._place} gave no answer in {self._timeout:g} seconds. {remedy}", None, 2)
            if re.search("Connect|Read|Write|Protocol|Proxy", name):
                return BusyError(f"{self._place} cannot be reached. Check that it runs, and its URL.", None, 3)
            if self.name in _CLOUD_SETTINGS and re.search("Credential|Refresh|Token|Transport", name):
                return self._not_signed_in(error)
            return self._not_a_model()
        text = str(error).replace(self.key, "…") if len(self.key) >= MIN_SECRET_LENGTH else str(error)
        if status in (401, 403) or "API_KEY_INVALID" in text:  # the reply may quote part of the key, so it is not shown
            if settings := _CLOUD_SETTINGS.get(self.name):
                return ModelError(f"{self._place} refused the credentials ({status}). Check {settings}.")
            return ModelError(f"{self._place} refused the key ({status}). Check {self._variables[0]}.")
        detail = re.sub(r"^Error code: \d+( - )?", "", "".join(filter(str.isprintable, " ".join(text.split()))))[:300]
        message = f"{self._place} answered {status}" + (
            f": {detail}" if detail and "<html" not in detail.lower() else "."
        )
        if status < 400:
            return ModelError(f"{self._place} answered {status}, a redirect, which is not followed. Check its URL.")
        if status == 402 or (status < 500 and _SPENT.search(text)):
            return ModelError(f"{message} Add credit to the account, or raise its spending limit.")
        if status == 404 or _NO_SUCH_MODEL.search(text):
            ending = "often ends in /v1" if self._kind == "openai" else "has no version at its end"
            also = f" and the URL, which {ending}" if self._url else ""
            return ModelError(f"{message} Check the model's name{also}.")
        if status in (408, 429) or status >= 500:
            asked = re.fullmatch(r"(\d+\.?\d*)", headers.get("retry-after", ""))
            asked = asked or re.search(r"retryDelay\W+(\d+\.?\d*)s", text)
            return BusyError(message, float(asked[1]) if asked else None, 6 if status == 429 else 3)
        return RejectedError(message) if status in (400, 413, 422) else ModelError(message)


def _gemini_sender(client: Any) -> Callable[..., Any]:
    """Holds on to the client, which closes its connections when it is dropped."""
    return lambda **request: client.models.generate_content(**request)


def _status_and_headers(error: BaseException) -> tuple[object, Mapping[str, str]]:
    response = getattr(error, "response", None)
    if isinstance(response, dict):  # boto3's
        metadata = response.get("ResponseMetadata", {})
        return metadata.get("HTTPStatusCode"), metadata.get("HTTPHeaders", {})
    return getattr(error, "status_code", None) or getattr(error, "code", None), getattr(response, "headers", {})


def _seconds(given: float | None) -> float:
    with suppress(ValueError):
        seconds = float(os.environ.get(_TIMEOUT) or 300) if given is None else given
        if 0 < seconds <= 1e6:
            return seconds
    setting = _TIMEOUT if given is None else "timeout"
    raise ModelError(f"{setting} must be a number of seconds, from above 0 to a million.")


def imported(module: str, packages: str = _EXTRA) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise ModelError(f"This model needs a package that is not installed. Run: pip install {packages}") from None
