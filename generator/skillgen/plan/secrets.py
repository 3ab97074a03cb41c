"""The secrets in a reply that their names do not give away, such as a new token in `sha1`."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, cast

from openapi_pydantic import Response

from skillgen.plan.descriptions import Subject
from skillgen.plan.model import ReplyPlan
from skillgen.plan.names import segments
from skillgen.spec.normalise import Document
from skillgen.support.prose import sentences
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.language.names import snake
from skillgen_runtime.language.words import PREPOSITIONS, singular, split, wordset
from skillgen_runtime.schema.core import DEFS, Schema, children, types_in
from skillgen_runtime.schema.flatten import flatten, without_null

Path = tuple[str, ...]
MAX_DEPTH = 3

_KEY_KINDS = "api|access|secret|private|auth|license|licence|signing|encryption|master|admin|service|account|app|client"
_SECRET = re.compile(
    rf"(^| )(token|secret|credential|password|passphrase|apikey|pat|jwt|({_KEY_KINDS}|application) key"
    r"|(recovery|backup) code)$"
)
_CJK_SECRET = re.compile(r"(令牌|密钥|秘钥|凭证|トークン|シークレット|APIキー)(を\w+)?$")
_NOT_SECRET = wordset(
    "public ssh gpg pgp deploy page paging next sync idempotency device push count tokenize nft erc20 design"
)
_FILLERS = wordset(
    "response reply result created create new dto model object info detail full with data list item resource output "
    "value plain plaintext v1 v2"
)
_MAKING = wordset("create generate regenerate issue rotate reset renew refresh roll mint add")
_CARRIER = re.compile(
    r"(raw_|full_|plain_?(text_)?|clear_?(text_)?|new_|string_)?(key|value|data)"
    r"|sha_?(1|256)|plain_?(text)?|clear_?text|raw|code|content|text|string|result|payload|bearer|pat|auth|(client_)?key_(value|string|data)"
)
_WRAPPER = re.compile(r"data|results?|items|values?|payload|response|attributes|list|records|rows")
_HARMLESS_NAME = re.compile(
    r"(.*_)?(id|sid|uid|name|url|uri|type|kind|at|prefix|suffix|hint|last_?\w+|fingerprint|status|state|description"
    r"|message|version|scopes?)|(public|redacted|masked|partial)\w*"
)
_HARMLESS = re.compile(
    r"(?i)\b(public|fingerprint|identifier|id|name|prefix|redacted|masked|obfuscated|commit|checksum"
    r"|(last|first) (\d+|four|eight|few))\b|公钥|公開"
)
_TELLTALE = re.compile("once|creation|again|credential|key|token|secret|safe|password|一次")
_SHOWN_ONCE = re.compile(
    r"(?i)\b(shown|displayed|returned|visible|revealed) (only )?once\b|\bonly (be )?(shown|displayed|revealed|visible) "
    r"(once|at creation|on creation)|\b(not|never) be (shown|retrieved|displayed|viewed) again"
    r"|\bcontaining (the )?(credentials|private key)\b|keep (it|this\b.{0,12}) (secret|safe)|[仅只](显示|返回|展示)一次"
)
_CALLED_SECRET = re.compile(
    r"(?i)((the|an?|your|new|newly|created|generated|full|raw|plain-?text|actual|personal) )*"
    r"(api[ -]?(key|token|secret)|(access|bearer|auth\w*|registration|refresh|secret) token|(secret|private) key"
    r"|(client|signing|shared|webhook) secret|secret|password)( value| itself| string)?"
    r"(\W*$|[,;:(]| (used|for|to|that|which|of|in)\b)"
)


@cache
def _names_a_secret(phrase: str) -> bool:
    """Whether a phrase such as "create API key response" is about one."""
    words = [singular(word) for word in split(phrase)]
    end = next((at for at, word in enumerate(words) if at and word in PREPOSITIONS - {"with"}), len(words))
    words = words[:end]
    while words and words[-1] in _FILLERS:
        words.pop()
    return bool(_SECRET.search(" ".join(words))) and not _NOT_SECRET & {*words}


class Secrets:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._found: dict[tuple[str, bool, int], list[Path]] = {}

    def of(self, subject: Subject, reply: ReplyPlan) -> set[str]:
        """Entries for `mask`: a field's name or, where that would hide some other field too, its path."""
        responses = cast(dict[str, Response], subject.entry.operation.responses)
        content = [media for status in reply.schemas for media in (responses[status].content or {}).values()]
        schemas = [self._document.schema(media.media_type_schema) for media in content]
        about = _is_about_a_secret(subject)
        paths = {path for schema in schemas for path in self._paths(schema, about, 0)}
        if about and reply.output in ("AnyReply", "TextReply") and _gives_one(subject, reply):
            return {".", ".data", "key", "sha1", "value"}  # the reply is not described, so it may be any of these
        # What the caller gave to name the thing, as a setting's key does, is not the secret.
        given = {arg.name for arg in subject.request.arguments.values()} & {"key"}
        paths = {path for path in paths if not (path and path[-1] in given)}
        entries = set()
        for path in paths:
            namesakes = sum(other[-1:] == path[-1:] for other in paths)
            by_name = path and self._count(schemas, path[-1]) <= namesakes
            entries.add(path[-1] if by_name else "." + ".".join(path))
        return entries

    def _paths(self, schema: Any, holds_secret: bool, depth: int) -> list[Path]:
        """`holds_secret` is whether the operation or the field above says that this value is a secret or its record."""
        if not isinstance(schema, dict) or depth > MAX_DEPTH:
            return []
        if "$ref" not in schema or schema.keys() & {"properties", "allOf"}:
            return list(self._search(schema, holds_secret, depth))
        name = schema["$ref"].removeprefix(DEFS)
        if (key := (name, holds_secret, depth)) not in self._found:
            self._found[key] = []  # a schema may contain itself
            holds_secret = (holds_secret or _names_a_secret(name)) and "public" not in split(name)
            self._found[key] = list(self._search(self._document.schemas[name], holds_secret, depth))
        return self._found[key]

    def _search(self, schema: Any, holds_secret: bool, depth: int) -> Iterator[Path]:
        flat = flatten(schema, self._document.schemas)
        if not depth and _is_text(flat) and (holds_secret or _says_secret(flat.get("description", ""))):
            yield ()
        for inner in (flat.get("items"), *flat.get("oneOf", ()), *flat.get("anyOf", ())):
            yield from self._paths(inner, holds_secret, depth)
        fields = flat.get("properties", {})
        for name, raw in fields.items():
            field = flatten(without_null(flatten(raw, self._document.schemas)), self._document.schemas)
            if _is_text(field):
                if not is_secret_name(name) and _is_secret(name, field, fields, holds_secret=holds_secret):
                    yield (name,)
            elif holds_secret and _CARRIER.fullmatch(snake(name)) and _is_map_of_text(field):
                yield (name,)
            elif field.keys() & {"properties", "items", "oneOf", "anyOf"}:
                wraps = bool(_WRAPPER.fullmatch(snake(name))) or singular(snake(name)) == "key"
                inside = (holds_secret and wraps) or _names_a_secret(name)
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


def _is_about_a_secret(subject: Subject) -> bool:
    entry, summary = subject.entry, subject.entry.operation.summary or ""
    last = [part for part in segments(entry) if "{" not in part][-1:]
    phrases = [subject.name, summary, *last]
    if _NOT_SECRET & {word for phrase in (*phrases, entry.path) for word in split(phrase)}:
        return False
    if any(map(_names_a_secret, phrases)) or _CJK_SECRET.search(summary):
        return True
    # A key that the API makes is a secret, where one that the caller brings is the public half.
    takes_one = any(
        "key" in split(arg.name or "") for arg in subject.request.arguments.values() if arg.location == "body"
    )
    words = split(subject.name)
    return words[0] in _MAKING and singular(words[-1]) == "key" and not takes_one


def _gives_one(subject: Subject, reply: ReplyPlan) -> bool:
    return reply.status != 204 and (subject.effect == "read" or split(subject.name)[0] in _MAKING)


def _is_text(field: Schema) -> bool:
    fixed = field.keys() & {"enum", "const"} or field.get("format") in ("date", "date-time", "uri", "email")
    return "string" in types_in(field) and not fixed


def _is_map_of_text(field: Schema) -> bool:
    values = field.get("additionalProperties")
    return "properties" not in field and isinstance(values, dict) and _is_text(values)


@cache
def _says_secret(description: str) -> bool:
    if not _TELLTALE.search(description.lower()):  # most have none, and this is far quicker
        return False
    return bool(_SHOWN_ONCE.search(description) or _CALLED_SECRET.match("".join(sentences(description)[:1])))


def _is_secret(name: str, field: Schema, siblings: Schema, *, holds_secret: bool) -> bool:
    word, said = snake(name), field.get("description", "")
    if _HARMLESS_NAME.fullmatch(word):
        return False
    if _says_secret(said):
        return True
    if not (holds_secret and _CARRIER.fullmatch(word)) or _HARMLESS.search("".join(sentences(said)[:1])):
        return False
    others = {snake(other) for other in siblings}
    if word == "code":  # beside a message it is the envelope's
        return not others & {"message", "msg", "data"}
    return not (word == "key" and "value" in others)  # then it is the name of that value
