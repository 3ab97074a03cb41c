"""What all the skills of one package share: servers, ways to sign in, and schemas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from skillgen_runtime.common import jsonio
from skillgen_runtime.language import Language
from skillgen_runtime.schema import Definitions, Schema, references


@dataclass(frozen=True)
class Server:
    """A base URL. `variables` gives each placeholder's default, and `choices` its allowed values, if limited."""

    url: str
    variables: Mapping[str, str] = field(default_factory=dict)
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Scheme:
    """A way to sign in. `name` is the header, query parameter or cookie, or for `token` the word before it.

    A `parameter` is one that the document declares as no scheme. Each skill's policy says where it goes.
    With `oauth`, the token may be refreshed and stay the same credential. `token_url` serves client
    credentials, and refresh tokens too unless there is a `refresh_url`. With `aws`, the header is a Signature V4,
    and `aws_service` is the name to sign for, if the document gives one.
    """

    kind: Literal["header", "query", "cookie", "basic", "digest", "token", "parameter"]
    name: str = "Bearer"
    env: str = ""
    token_url: str | None = None
    note: str = ""
    oauth: bool = False
    refresh_url: str | None = None
    aws: bool = False
    aws_service: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Api:
    file: str
    env_prefix: str
    language: Language = "en"
    server: Server | None = None
    server_variables: Sequence[str] = ()
    schemes: Mapping[str, Scheme] = field(default_factory=dict)
    fallback_scheme: str | None = None

    def schema(self, schema: Schema) -> Schema:
        """A skill's input schema, with the shared definitions that it refers to."""
        return self._inputs.attach(schema) if references(schema) else schema

    @cached_property
    def _inputs(self) -> Definitions:
        return Definitions(jsonio.loads(self._read("inputs")))

    @cached_property
    def reply_definitions(self) -> Definitions:
        return Definitions(jsonio.skim(self._read("outputs")))  # these only give warnings

    def _read(self, direction: str) -> bytes:
        return (Path(self.file).parent / "models" / f"{direction}.json").read_bytes()
