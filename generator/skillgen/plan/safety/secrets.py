"""The secrets in a request or a reply that their names do not give away, such as a new token in `sha1`."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import Any, cast

from openapi_pydantic import RequestBody

from skillgen.plan.identity.names import segments
from skillgen.plan.model import Outline
from skillgen.plan.replies import responses_of
from skillgen.plan.safety.effects import makes_up_data
from skillgen.spec.normalise import Document
from skillgen.support.prose import sentences
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.language import snake
from skillgen_runtime.language.words import PREPOSITIONS, singular, split, wordset
from skillgen_runtime.schema import DEFS, Schema, children, types_in
from skillgen_runtime.schema.flatten import flatten, without_null

Path = tuple[str, ...]
MAX_DEPTH = 3
_COMBINERS = ("$ref", "allOf", "anyOf", "oneOf")

_KEY_KINDS = "api|access|secret|private|auth|licen[sc]e|signing|encryption|master|admin|service|account|app\\w*|client"
# A phrase's kind of secret is the name of the group that it matches. A "secret" is one that is stored under a name.
_KINDS = re.compile(
    rf"(^| )((?P<key>({_KEY_KINDS}) key|(client|api|app\w*|signing|webhook) secret|apikey|pat|jwt|credential)"
    r"|(?P<token>token)|(?P<secret>secret)|(?P<password>password|passphrase)|(?P<code>(recovery|backup) code))$"
)
_CJK_SECRET = re.compile(r"(令牌|密钥|秘钥|凭证|トークン|シークレット|APIキー)(を\w+)?$")
_NOT_SECRET = wordset(
    "public ssh gpg pgp deploy page paging next sync idempotency device push count tokenize nft erc20 design"
)
_FILLERS = wordset(
    "response reply result created create new dto model object info detail full with data list item resource output "
    "value plain plaintext v1 v2"
)
_PHRASE_ENDS = PREPOSITIONS - {"with"} | wordset("that which whose where containing")
_MAKING = wordset("create generate regenerate issue rotate reset renew refresh roll mint add")
_CARRIER = re.compile(
    r"((raw|full|plain|clear|new|string|primary|secondary|client|encrypted)_?(text_?)?)?(keys?|value|data)(_?\d)?"
    r"|sha_?(1|256)|hash|encoded|(plain|clear)_?(text)?|raw|bearer|pat|auth|content|string|payload"
)
_ENCODING = re.compile(r"_(value|string|data|base_?64|b64|hex|text|bytes|material|content|json)$")
_WRAPPER = re.compile(r"data|results?|items|values?|payload|response|attributes|list|records|rows|keys?")
# The fields of another sort of token: a word of a text, or a coin.
_OF_OTHER_TOKENS = wordset("pos lemma offset start_offset position logprob symbol decimals contract_address chain_id")
_HARMLESS_NAME = re.compile(
    r"(.*_)?(id|sid|uid|name|url|uri|type|kind|at|prefix|suffix|hint|last_?\w+|fingerprint|status|state|description"
    r"|message|msg|version|scopes?|by|on|date|time|label|title|note|comment|owner|user|username|email|role|kid|uuid|ip)"
    r"|(public|redacted|masked|partial|creat|expir|updat)\w*"
)
_HARMLESS = re.compile(
    r"(?i)\b(public|pem|fingerprint|identifier|id|name|prefix|redacted|masked|obfuscated|commit|checksum"
    r"|(last|first) (\d+|four|eight|few))\b|公钥|公開"
)
_TELLTALE = re.compile(r"once|creation|again|credential|key|token|secret|safe|secure|pass|pat\b|jwt|code|一次")
_SHOWN_ONCE = re.compile(
    r"(?i)\b(shown|displayed|returned|visible|revealed) (only )?once\b|\bonly (be )?(shown|displayed|revealed|visible) "
    r"(once|at creation|on creation)|\b(not|never) be (shown|retrieved|displayed|viewed) again|\b(token|key) itself"
    r"|\bcontaining (the )?(credentials|private key)\b|(keep|store) (it|this\b.{0,12}) (secret|safe|secure)"
    r"|[仅只](显示|返回|展示)一次"
)
_CALLED_SECRET = re.compile(
    r"(?i)((the|an?|your|new|newly|created|generated|full|raw|plain-?text|actual|personal|base64|encoded)[ -])*"
    r"(api[ -]?(key|token|secret)|(access|bearer|auth\w*|registration|refresh|secret|session) token"
    r"|(secret|private) key|(client|signing|shared|webhook) secret|secret|password)( value| string| credentials?)?"
    r"(\W*$|[,;:(]| (used|for|to|that|which|of|in)\b)"
)


@cache
def _kind_named(phrase: str) -> str:
    """The kind of secret that a phrase such as "create API key response" is about, or "" if it is about none."""
    first, *rest = map(singular, split(phrase) or [""])
    words = [first, *takewhile(lambda word: word not in _PHRASE_ENDS, rest)]
    while words and words[-1] in _FILLERS:
        words.pop()
    found = _KINDS.search(" ".join(words))
    return next(filter(found.group, _KINDS.groupindex)) if found and not _NOT_SECRET & {*words} else ""


class Secrets:
    """Searches schemas. A `kind` is that of the secret which the operation or the field above says a value holds."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._found: dict[tuple[str, str, int], list[Path]] = {}

    def of(self, outline: Outline) -> set[str]:
        """The entries for a policy's `mask`."""
        kind = _kind_handled(outline)
        return self._in_reply(outline, kind) | (self._in_request(outline, kind) if kind else set())

    def _in_request(self, outline: Outline, kind: str) -> set[str]:
        """The fields and arguments that set a secret."""
        if outline.effect == "read":
            return set()
        body = cast(RequestBody | None, outline.entry.operation.requestBody)
        schemas = [self._document.schema(media.media_type_schema) for media in (body.content if body else {}).values()]
        wire_names = {path[-1] if path else None for schema in schemas for path in self._paths(schema, kind, 0)}
        arguments = outline.request.places or outline.request.arguments
        wire_names |= {arg.name for arg in arguments.values() if arg.location == "query"} & {"value"}
        return {*filter(None, wire_names), *(name for name, arg in arguments.items() if arg.name in wire_names)}

    def _in_reply(self, outline: Outline, kind: str) -> set[str]:
        """Each is a field's name or, where that would hide some other field too, its path."""
        responses = responses_of(outline.entry)
        content = [media for status in outline.reply.schemas for media in (responses[status].content or {}).values()]
        schemas = [self._document.schema(media.media_type_schema) for media in content]
        verb = split(outline.name)[0]
        makes = bool(kind) and verb in _MAKING and (verb, kind) != ("reset", "password")  # that sends an email
        gives = makes or (bool(kind) and outline.effect == "read")
        if gives and outline.reply.status != 204 and outline.reply.output in ("AnyReply", "TextReply"):
            return {".", ".data", "key", "sha1", "value"}  # the reply is not described, so it may be any of these
        # What the caller gave to name the thing, as a setting's key does, is not the secret.
        given = {arg.name for arg in outline.request.arguments.values()}
        paths = {path for schema in schemas for path in self._paths(schema, kind, 0)}
        paths = {path for path in paths if not (path[-1:] == ("key",) and "key" in given)}
        if gives and not paths and (kind != "secret" or not makes):
            fields = [path for schema in schemas for path in self._text_fields(schema) if path[-1] not in given]
            paths = _by_elimination(fields, makes=makes)
        names = [path[-1] for path in paths if path]
        unique = {name for name in names if self._count(schemas, name) <= names.count(name)}
        return {path[-1] if path and path[-1] in unique else "." + ".".join(path) for path in paths}

    def _flat(self, schema: Any) -> Schema:
        return flatten(without_null(flatten(schema, self._document.schemas)), self._document.schemas)

    def _text_fields(self, schema: Any, depth: int = 0) -> Iterator[Path]:
        """The fields of a record, wrapped or not, that hold a text which nothing shows to be harmless."""
        for name, raw in self._flat(schema).get("properties", {}).items():
            field = self._flat(raw)
            if _is_text(field) and not _HARMLESS_NAME.fullmatch(snake(name)) and not _is_called_harmless(field):
                yield (name,)
            elif not depth and (_WRAPPER.fullmatch(snake(name)) or _kind_named(name)):
                yield from ((name, *path) for path in self._text_fields(raw, depth + 1))

    def _paths(self, schema: Any, kind: str, depth: int) -> list[Path]:
        if not isinstance(schema, dict) or depth > MAX_DEPTH:
            return []
        if "$ref" not in schema or schema.keys() & {"properties", "allOf"}:
            return list(self._search(schema, kind, depth))
        name = schema["$ref"].removeprefix(DEFS)
        if (key := (name, kind, depth)) not in self._found:
            self._found[key] = []  # a schema may contain itself
            kind = "" if "public" in split(name) else kind or _kind_named(name)
            self._found[key] = list(self._search(self._document.schemas[name], kind, depth))
        return self._found[key]

    def _search(self, schema: Any, kind: str, depth: int) -> Iterator[Path]:
        flat = flatten(schema, self._document.schemas)
        if not depth and _is_text(flat) and (kind or _is_called_secret(flat.get("description", ""))):
            yield ()
        for inner in (flat.get("items"), *flat.get("oneOf", ()), *flat.get("anyOf", ())):
            yield from self._paths(inner, kind, depth)
        fields = flat.get("properties", {})
        if kind == "token" and _OF_OTHER_TOKENS & {*map(snake, fields)}:
            kind = ""
        for name, raw in fields.items():
            field = raw if isinstance(raw, dict) and raw.keys().isdisjoint(_COMBINERS) else self._flat(raw)
            if _is_text(field) or (kind and _holds_texts(field, name)):
                if _is_secret(name, field, fields, kind):
                    yield (name,)
            elif not field.keys().isdisjoint(("properties", "items", "oneOf", "anyOf")):
                inside = kind if kind and _WRAPPER.fullmatch(snake(name)) else _kind_named(name)
                yield from ((name, *path) for path in self._paths(raw, inside, depth + 1))

    def _count(self, schemas: Sequence[Any], name: str) -> int:
        """How many of the objects that these schemas reach have such a field."""
        count, pending, seen = 0, list(schemas), set()
        while pending:
            node = pending.pop()
            if isinstance(node, dict) and id(node) not in seen:
                seen.add(id(node))
                count += name in node.get("properties", ())
                pending += children(node)
                pending += [self._document.schemas[node["$ref"].removeprefix(DEFS)]] if "$ref" in node else []
        return count


def _kind_handled(outline: Outline) -> str:
    """The kind of secret that an operation is about, or "" if it is about none."""
    entry, summary = outline.entry, outline.entry.operation.summary or ""
    if not _TELLTALE.search(f"{summary} {outline.name} {entry.path}".lower()) and summary.isascii():
        return ""
    phrases = [summary, outline.name, *[part for part in segments(entry) if "{" not in part][-1:]]
    if _NOT_SECRET & {word for phrase in (*phrases, entry.path) for word in split(phrase)}:
        return ""
    if kind := next(filter(None, map(_kind_named, phrases)), ""):
        return "" if makes_up_data(entry) else kind
    # A key that the API makes is a secret, where one that the caller brings is the public half.
    body = [arg.name or "" for arg in outline.request.arguments.values() if arg.location == "body"]
    words = split(outline.name)
    makes_key = words[0] in _MAKING and singular(words[-1]) == "key" and "key" not in split(" ".join(body))
    return "key" if makes_key or _CJK_SECRET.search(summary) else ""


def _by_elimination(fields: Sequence[Path], *, makes: bool) -> set[Path]:
    """Where no field is named as the secret that an operation gives, the one that is left holds it."""
    if any(is_secret_name(path[-1]) for path in fields) or len(fields) != 1:
        return set()
    return {*fields} if makes or fields[0][-1] == "result" else set()


def _is_text(field: Schema) -> bool:
    fixed = "enum" in field or "const" in field or field.get("format") in ("date", "date-time", "uri", "email")
    return not fixed and "string" in types_in(field)


def _holds_texts(field: Schema, name: str) -> bool:
    """Whether the field is a list or a map of texts, or the free-form `data` of a secret."""
    inner = field.get("items", field.get("additionalProperties"))
    is_open = name == "data" and types_in(field) == ["object"] and inner in (None, True, {})
    return "properties" not in field and (is_open or (isinstance(inner, dict) and _is_text(inner)))


@cache
def _is_called_secret(description: str) -> bool:
    if not _TELLTALE.search(description.lower()):  # most have none, and this is far quicker
        return False
    return bool(_SHOWN_ONCE.search(description) or _CALLED_SECRET.match("".join(sentences(description)[:1])))


def _is_called_harmless(field: Schema) -> bool:
    return bool(_HARMLESS.search("".join(sentences(field.get("description", ""))[:1])))


@cache
def _is_named_secret(name: str) -> bool:
    """Whether the name is a secret's, but for a last word that says how it is written, as in `privateKeyData`."""
    stem = _ENCODING.sub("", snake(name))
    return stem != snake(name) and is_secret_name(stem)


def _is_secret(name: str, field: Schema, siblings: Schema, kind: str) -> bool:
    called_secret = _is_called_secret(field.get("description", ""))
    if not (kind or called_secret or _is_named_secret(name)) or is_secret_name(name):
        return False
    word = snake(name)
    if word == "secret_id":  # a token's secret half, or else what names a secret
        return kind in ("token", "key")
    if _HARMLESS_NAME.fullmatch(word):  # `api_key_id` may be described as "the API key" that it refers to
        return called_secret and word in ("id", "sid", "session_id")
    if called_secret or _is_named_secret(name):
        return True
    if _is_called_harmless(field):
        return False
    if word == "key":  # it may be the name of a stored secret, or of the value beside it
        return kind != "secret" and "value" not in map(snake, siblings)
    return bool(_CARRIER.fullmatch(_ENCODING.sub("", word))) or (kind == "code" and singular(word) == "code")
