"""Parameters and body fields that are the API's own credential, which the host gives and no model sees."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from openapi_pydantic import Parameter, RequestBody

from skillgen.plan.bodies import plan_body
from skillgen.plan.names import segments
from skillgen.plan.naming import Naming, SkillIdentity
from skillgen.plan.schemas import SchemaView
from skillgen.project.overrides import Overrides
from skillgen.spec.normalise import Document, OperationEntry
from skillgen.support.prose import sentences
from skillgen_runtime.common.jsonio import dumps
from skillgen_runtime.common.media import kind_of
from skillgen_runtime.contract.api import Scheme
from skillgen_runtime.language.words import singular, split, wordset
from skillgen_runtime.schema.core import types_in

MIN_OPERATIONS_OF_A_HABIT = 3

# Names are matched as their words run together, without the X of a header.
_PLAIN = (
    r"api(key|token|secret)|(access|auth|authentication|authorization|bearer|private|oauth|security)token"
    r"|(auth|subscription)key|authori[sz]ation|authentication"
)
_PLAIN_NAME = re.compile(rf"{_PLAIN}|app(key|secret)|accesskey")
_VENDOR_HEADER = re.compile(rf"\w*({_PLAIN}|sessiontoken|secretkey)|token|auth")
_DOUBTFUL_NAME = re.compile(r"\w*(token|key|secret)|auth|jwt|appid")
_CLIENT_SECRET = re.compile(r"(client|app|consumer)?secret")
_OTHER_KIND = re.compile(
    r"page|paging|next|cursor|continuation|sync|idempot|request|device|push|invit|csrf|xsrf|captcha"
)
_SAYS_SO = re.compile(
    r"(?i)^\W*((an?|the) )?(auth|authentication|authori[sz]ation) (token|key)\b"
    r"|\byour (\w+ ){0,2}(api|access|auth\w*) ?(key|token)\b|\bauthenticates? (this|the|each|your) (request|call)"
    r"|\bfor authentication\b|调用凭证|接口凭证|鉴权|认证令牌|認証トークン"
)
_HINTS_SO = re.compile(
    r"(?i)\bapi[ _-]?(key|token)\b|\b(access|bearer) token\b|\bauthenticat|访问令牌|アクセストークン|APIキー"
)
_SAYS_NOT = re.compile(
    r"(?i)\b(to|being|be) (revok|check|verif|validat|look|introspect|inspect|delet|exchang|refresh|stor|sav|regist"
    r"|invalidat|rotat)|\b(third.party|external|remote|upstream|provider|device|invit\w+|new|next page|pagination"
    r"|cursor|idempoten\w+)\b|第三方|设备|邀请|分页"
)
_OF_THE_APPLICATION = re.compile(r"(?i)\byour app(lication)?\b|\bapplication requesting\b")
_OF_TOKENS = wordset("token grant authorization introspect revoke tokeninfo")


@dataclass(frozen=True)
class TextField:
    location: str
    name: str
    description: str
    required: bool
    content_type: str = ""

    @property
    def word(self) -> str:
        return _run_together(self.name)

    @property
    def kind(self) -> tuple[str, bool]:
        """Where a document describes its `token` everywhere else, one that it does not describe is another thing."""
        return self.word, bool(self.description)


def _run_together(name: str) -> str:
    words = split(name)
    return "".join(words[1:] if words[:1] == ["x"] else words)


def find_credentials(document: Document, naming: Naming, view: SchemaView) -> dict[str, list[TextField]]:
    """By operation. A field that most operations take needs less said of it than one that only a few do."""
    fields: dict[str, list[TextField]] = {entry.key: [] for entry in document.entries}
    for entry in document.entries:
        with suppress(RecursionError):  # the planner skips such an operation, and says why
            fields[entry.key] += _fields(entry, document, view)
    counts = Counter(kind for found in fields.values() for kind in {field.kind for field in found})
    habits = {kind for kind, count in counts.items() if count >= MIN_OPERATIONS_OF_A_HABIT and 2 * count > len(fields)}
    found: dict[str, list[TextField]] = {}
    for entry in document.entries:
        skill, own = naming.skills[entry.key], fields[entry.key]
        declared = [document.security_schemes.get(name) for option in entry.operation.security or () for name in option]
        filled = {(one.security_scheme_in, (one.name or "").lower()) for one in declared if one}
        found[entry.key] = []
        for field in own:
            said = _overridden(field, skill, naming.overrides)
            if said is None:
                names = {name for _, name in filled}
                said = _is_credential(field, own, entry, skill, habitual=field.kind in habits, declared=names)
            if said and (field.location, field.name.lower()) not in filled:
                found[entry.key].append(field)
    return found


def placed(
    field: TextField, auth: Sequence[Mapping[str, object]] | None, schemes: Mapping[str, Scheme]
) -> dict[str, str]:
    """An entry of a policy's `credentials`."""
    used = [name for option in auth or () for name in option]
    same = [name for name in (*used, *schemes) if _is_same(field, schemes[name], is_used=name in used)]
    entry = {"name": field.name, "in": field.location}
    entry |= {"content_type": field.content_type} if field.content_type else {}
    if same and same[0] != field.name:
        # An optional second place is left empty, since an API may refuse a request that is signed twice.
        entry["same_as" if field.required or same[0] not in used else "instead_of"] = same[0]
    return entry


def _is_same(field: TextField, scheme: Scheme, *, is_used: bool) -> bool:
    if scheme.kind == "token":
        return is_used and bool(re.fullmatch(r"(access|auth\w*|bearer|oauth|api)?token", field.word))
    return scheme.kind in ("header", "query", "cookie") and _run_together(scheme.name) == field.word


def _fields(entry: OperationEntry, document: Document, view: SchemaView) -> Iterator[TextField]:
    """Those that take text, and to which the runtime can add a credential."""
    for parameter in cast(list[Parameter], entry.operation.parameters):
        schema, location = view.flat(document.schema(parameter.param_schema)), parameter.param_in.value
        whole = parameter.content or (parameter.model_extra or {})["x-querystring"]
        if location != "path" and not whole and _takes_text(schema):
            description = parameter.description or schema.get("description", "")
            yield TextField(location, parameter.name, description, parameter.required)
    if not (declared := cast(RequestBody | None, entry.operation.requestBody)):
        return
    body, schema, _ = plan_body(declared, document, view)
    if body.file or kind_of(body.content_type) not in ("json", "form", "multipart"):
        return
    flat = view.visible(view.flat(schema))
    rules = dumps([value for key, value in flat.items() if key not in ("properties", "required", "examples")])
    for name, inner in flat.get("properties", {}).items():
        if dumps(name) not in rules and _takes_text(inner := view.flat(inner)):
            required = name in flat.get("required", ())
            yield TextField("body", name, inner.get("description", ""), required, body.content_type)


def _takes_text(schema: Mapping[str, object]) -> bool:
    types = types_in(dict(schema))
    return "string" in types or not (types or schema.keys() & {"oneOf", "anyOf"})


def _overridden(field: TextField, skill: SkillIdentity, overrides: Overrides) -> bool | None:
    """A pin says where the value comes from, so it keeps the argument."""
    for holder in (overrides.of(skill.name).arguments, overrides.arguments):
        for key, argument in holder.items():
            if key == field.name or (split(key) and split(key) in (split(field.name), [field.location, field.word])):
                if argument.credential is not None:
                    return argument.credential
                if argument.pin:
                    return False
    return None


def _is_credential(
    field: TextField,
    siblings: Sequence[TextField],
    entry: OperationEntry,
    skill: SkillIdentity,
    *,
    habitual: bool,
    declared: set[str],
) -> bool:
    word, in_head = field.word, field.location in ("header", "cookie")
    plain = bool((_VENDOR_HEADER if in_head else _PLAIN_NAME).fullmatch(word) or _PLAIN_NAME.fullmatch(word))
    if not (plain or _DOUBTFUL_NAME.fullmatch(word)) or _OTHER_KIND.search(word):
        return False
    said = "".join(sentences(field.description)[:1])
    if _CLIENT_SECRET.fullmatch(word):
        signs_in = any(other.word == "granttype" for other in siblings)
        if signs_in or _OF_THE_APPLICATION.search(said):
            return True
    if _SAYS_NOT.search(said):
        return False
    if (in_head and plain) or (habitual and (plain or _HINTS_SO.search(said) or (word == "token" and not said))):
        return True
    may_be_own = plain or in_head or word in ("token", "key", "auth", "jwt", "appid")
    if may_be_own and _SAYS_SO.search(said):
        return True
    if _acts_on(field, entry, skill) or not (plain or (may_be_own and _HINTS_SO.search(said))):
        return False
    if field.location != "body":
        return True
    # A body often carries some other service's key, which ours must never stand in for.
    if entry.operation.security:
        return field.name.lower() in declared
    return not said or bool(_HINTS_SO.search(said))


def _acts_on(field: TextField, entry: OperationEntry, skill: SkillIdentity) -> bool:
    """Whether the operation is about the very token or key that it is given."""
    words = split(skill.id)
    if field.location != "body" and words[0] in ("list", "search", "create"):
        return False
    about = {singular(word) for word in (*words, *split("".join(segments(entry)[-1:])))}
    return bool(about & (_OF_TOKENS if "token" in field.word else {"key", "apikey", "secret"}))
