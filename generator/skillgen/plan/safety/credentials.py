"""Parameters and body fields that are the API's own credential, which the host gives and no model sees."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import cast

from openapi_pydantic import Parameter, RequestBody

from skillgen.plan.identity.names import segments
from skillgen.plan.identity.naming import Naming, SkillIdentity
from skillgen.plan.request.bodies import plan_body
from skillgen.plan.schemas import SchemaView
from skillgen.project.overrides import Overrides
from skillgen.spec.normalise import Document, OperationEntry
from skillgen.support.prose import sentences
from skillgen_runtime.common.jsonio import dumps
from skillgen_runtime.common.media import kind_of
from skillgen_runtime.contract import Scheme
from skillgen_runtime.language import snake
from skillgen_runtime.language.words import singular, split, wordset
from skillgen_runtime.schema import types_in

MIN_OPERATIONS_OF_A_HABIT = 3
MIN_OPERATIONS_THAT_ALL_SHARE = 15  # a store of keys and values has fewer

# Names are matched as their words run together, without the X of a header.
_POSSIBLE_NAME = re.compile(r"\w*(token|key|secret|auth|authori[sz]ation|authentication)|jwt|appid|clientid")
_PLAIN_NAME = re.compile(
    r"api(key|token|secret)|(access|auth\w*|bearer|private|oauth|security)token|(auth|subscription)key|tokenauth"
    r"|oauthconsumerkey"
)
_USUAL_NAME = re.compile(r"app(key|secret)|accesskey|authori[sz]ation|authentication")
_HEADER_NAME = re.compile(r"auth|\w*(token|secret|ation|(api|app|application|access|auth|secret|subscription)key)")
_OTHER_KIND = re.compile(
    r"(^|_)(page|paging|next|cursor|continuation|sync|request|device|push|lock|lease|upload|consistency|resume|refresh"
    r"|reset)(_|token|key)|idempot|invit|[cx]srf|captcha|verif|confirm|client_?token"
)
_CREDENTIAL = r"(api|access|auth\w*|bearer|app|application|subscription|client)[ _-]?(key|token|secret)"
_IS_THE_CALLERS = re.compile(
    rf"(?i)^\W*((an?|the) )?auth\w* (token|key)\b|\byour ([\w.-]+ ){{0,2}}{_CREDENTIAL}\b|\bfor authentication\b"
    r"|\b(authenticat|authoriz|verif|identif)\w+ (this|the|each|your) (request|call|caller)\b"
    r"|\bto authenticate(\W*$| with| you)|调用凭证|接口凭证|鉴权|认证令牌|認証トークン"
)
_NAMES_A_CREDENTIAL = re.compile(
    r"(?i)^\W*(\w+ ){0,2}(api[ _-]?(key|token|secret)|(access|bearer) token)\b|访问令牌|アクセストークン|APIキー"
)
_IS_DATA = re.compile(
    r"(?i)\b(to|being|be) (revok|check|verif|validat|look|introspect|inspect|delet|exchang|refresh|stor|sav|regist"
    r"|invalidat|rotat|get|fetch|report|updat|disabl)\w*+(?! (the|this|each|your|an?) (call|request|client))"
    r"|\b(filter\w*|only (return|show|list|include)|whose|for which|next page|pagination|cursor|idempoten\w+)\b"
    r"|\bthe new\b|^new\b|第三方|设备|邀请|分页|筛选|过滤"
)
# Whose key a description speaks of: "Stripe API key", "the token of the remote server".
_OWNER = re.compile(
    rf"(?P<before>[\w.-]+)(?:'s)? (?=(?i:{_CREDENTIAL}))"
    r"|(?i:key|token|secret) (of (the |an? |your )?(?P<thing>[\w-]+)|(for|from) (the |your )?(?P<service>[A-Z]\w+))"
)
_NO_OWNER = wordset(
    "a an the your my our this valid unique personal private secret public optional required user account caller "
    "client app application developer api rest admin oauth oauth2 jwt bearer access with by of for or and use"
)
_CALLERS = wordset("partner merchant project team organization workspace tenant service server live test sandbox")
_OTHER_PARTIES = wordset("remote external third third-party upstream provider target destination device")
_OF_THE_APPLICATION = re.compile(r"(?i)\byour app(lication)?\b|\bapplication requesting\b")

# For a field that most operations take. A signature is none of these: it differs in each request, so no host holds it.
_SECRET_WORDS = wordset("secret credential credentials apikey authtoken jwt")
_AUTH_WORDS = wordset("auth authentication authorization authorisation")
_KEY_KINDS = _AUTH_WORDS | wordset(
    "api app application access client consumer dev developer license licence private security service session "
    "subscription user ws"
)
_ABOUT_A_SECRET = wordset("id name type kind version method mode provider scheme date time url path expiry signature")
_PASSWORD = re.compile(r"(api|user)?(password|passwd|pass|pwd)")
_USER = re.compile(r"(api|auth)?(user|username|userid|login|email)")
_CALLER_ID = re.compile(r"\w*(app|application|dev|developer|client|consumer|partner|api|key)id")
_IS_ISSUED = re.compile(
    r"(?i)\b(provided|issued|assigned|granted) to you\b|\b(o?auth (login|user)|authentication|credentials?)\b"
    r"|^\W*your ((api|app|application|developer|client|partner|account|secret|private) )?(id|key|password|login|user)"
)
# A header that names the calling program is fixed for a host. One that names an account is if the API issued it.
_PROGRAM_HEADER = re.compile(r"\w*(app|application|developer|partner)id")
_ACCOUNT_HEADER = re.compile(r"\w*(customer|account|client|merchant|tenant)id")
_IS_FIXED = re.compile(r"(?i)\b(issued|assigned|provided) (by|to you)\b|\bnever changes?\b|\byour ([\w-]+ )?app")
_SESSION = re.compile(r"[su]id|session(id)?")
_IS_A_LOGIN = re.compile(r"(?i)(?=.*\bsession\b).*\b(authori[sz]ed|authenticated|log ?in)\b")
_IS_A_THING = re.compile(r"(?i)\b(address|symbol|ticker|contract|currency|card|payment|page|paging|device|push)\b")

_LOGIN = re.compile(r"log(in|on)|signin|auth|authenticate|authentication")
_LOGIN_KEY = re.compile(r"(api|app|user|account|access|secret)(key|secret)")
_OF_TOKENS = wordset("token grant authorization introspect revoke tokeninfo")
_OF_OTHER_SERVICES = wordset("connect connection connector integration link import migrate mirror webhook provider")


@dataclass(frozen=True)
class TextField:
    location: str
    name: str
    description: str
    required: bool
    is_choice: bool
    content_type: str = ""

    @property
    def word(self) -> str:
        return _run_together(self.name)

    @property
    def summary(self) -> str:
        return "".join(sentences(self.description)[:1])

    @property
    def usage(self) -> tuple[str, str]:
        """What two fields share when they are surely the same one: the description or, with none, the place."""
        return self.word, self.description or self.location

    @property
    def kind(self) -> tuple[str, bool]:
        """Where a document describes its `token` everywhere else, one that it does not describe is another thing."""
        return self.word, bool(self.description)


@cache
def _run_together(name: str) -> str:
    words = split(name)
    return "".join(words[1:] if words[:1] == ["x"] else words)


@cache
def _may_be_credential(name: str) -> bool:
    patterns = (_POSSIBLE_NAME, _PASSWORD, _USER, _CALLER_ID, _ACCOUNT_HEADER, _SESSION)
    return _names_a_secret(name) or any(pattern.fullmatch(_run_together(name)) for pattern in patterns)


def _names_a_secret(name: str) -> bool:
    """Whether the name's words, in any order, speak of a secret and not of something about one."""
    words = set(split(name))
    if words & _ABOUT_A_SECRET:
        return False
    rest = words - {"key", "token"}
    is_key = rest != words and bool(rest & _KEY_KINDS)
    is_joined = any(re.sub(r"(key|token|secret)$", "", word) in _KEY_KINDS - {word} for word in words)
    return is_key or is_joined or bool(words & _SECRET_WORDS) or ("auth" in words and len(words - {"x"}) <= 2)


def find_credentials(document: Document, naming: Naming, view: SchemaView) -> dict[str, list[TextField]]:
    """By operation. A field that most operations take needs less said of it than one that only a few do."""
    fields: dict[str, list[TextField]] = {entry.key: [] for entry in document.entries}
    overridden = (naming.overrides.arguments, *(skill.arguments for skill in naming.overrides.skills.values()))
    any_name = any(argument.credential for arguments in overridden for argument in arguments.values())
    for entry in document.entries:
        with suppress(RecursionError):  # the planner skips such an operation, and says why
            fields[entry.key] += _fields(entry, document, view, any_name=any_name)
    rules = _Rules(document, list(fields.values()))
    found: dict[str, list[TextField]] = {entry.key: [] for entry in document.entries}
    for entry in document.entries:
        skill, own = naming.skills[entry.key], fields[entry.key]
        declared = [document.security_schemes.get(name) for option in entry.operation.security or () for name in option]
        filled = {(one.security_scheme_in, (one.name or "").lower()) for one in declared if one}
        for field in own:
            is_credential = _overridden(field, skill, naming.overrides)
            if is_credential is None:
                is_credential = rules.is_credential(field, own, entry, skill)
            if is_credential and (field.location, field.name.lower()) not in filled:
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
    word = _run_together(scheme.name)
    is_named = is_used and word.endswith(field.word) and scheme.name in field.description
    return scheme.kind in ("header", "query", "cookie") and (word == field.word or is_named)


def _fields(entry: OperationEntry, document: Document, view: SchemaView, *, any_name: bool) -> Iterator[TextField]:
    """The fields that take text, and to which the runtime can add a credential. Most are ruled out by name."""

    def matters(name: str) -> bool:
        return any_name or _run_together(name) == "granttype" or _may_be_credential(name)

    steps = re.split("[?#]", entry.path)[0].split("/")
    for parameter in cast(list[Parameter], entry.operation.parameters):
        if not matters(parameter.name):
            continue
        schema, location = view.flat(document.schema(parameter.param_schema)), parameter.param_in.value
        whole = parameter.content or (parameter.model_extra or {})["x-querystring"]
        is_inside_segment = location == "path" and f"{{{parameter.name}}}" not in steps
        if not is_inside_segment and not whole and _takes_text(schema):
            description = parameter.description or schema.get("description", "")
            yield TextField(location, parameter.name, description, parameter.required, "enum" in schema)
    if not (declared := cast(RequestBody | None, entry.operation.requestBody)):
        return
    body, schema, _ = plan_body(declared, document, view)
    if body.file or kind_of(body.content_type) not in ("json", "form", "multipart"):
        return
    if not any(map(matters, view.flat(schema).get("properties", ()))):
        return
    flat = view.visible(view.flat(schema))
    rules = dumps([value for key, value in flat.items() if key not in ("properties", "required", "examples")])
    for name, inner in flat.get("properties", {}).items():
        if dumps(name) not in rules and _takes_text(inner := view.flat(inner)):
            required = name in flat.get("required", ())
            yield TextField("body", name, inner.get("description", ""), required, "enum" in inner, body.content_type)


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


class _Rules:
    """Decides whether a field is the API's credential. In doubt it is an argument, so that ours is never sent there."""

    def __init__(self, document: Document, operations: Sequence[Sequence[TextField]]) -> None:
        counts = Counter(kind for fields in operations for kind in {field.kind for field in fields})
        least = max(MIN_OPERATIONS_OF_A_HABIT, len(operations) // 2 + 1)
        self._habits = {kind for kind, count in counts.items() if count >= least}
        usages = Counter(field.usage for fields in operations for field in fields)
        self._usual = {usage for usage, count in usages.items() if count >= least}
        required = Counter(field.word for fields in operations for field in fields if field.required)
        self._mostly_required = {word for word, count in required.items() if count >= least}
        taken = Counter(word for fields in operations for word in {field.word for field in fields})
        self._mostly_taken = {word for word, count in taken.items() if count >= least}
        everywhere = max(MIN_OPERATIONS_THAT_ALL_SHARE, len(operations))
        self._always_taken = {word for word, count in taken.items() if count >= everywhere}
        # The API has a header for its key, and the operations that lack it take a `key` instead.
        with_header = [
            own for own in operations if any((one.word, one.location) == ("apikey", "header") for one in own)
        ]
        if with_header and not any(field.word == "key" for field in chain.from_iterable(with_header)):
            self._always_taken |= self._mostly_taken & {"key"}
        self._of_schemes = {_run_together(one.name) for one in document.security_schemes.values() if one.name}
        self._schemes = document.security_schemes
        self._own_words = _NO_OWNER | {*split(document.title), *document.title.lower().split()}
        self._descriptions = defaultdict(set)
        for field in chain.from_iterable(operations):
            self._descriptions[field.word].add(field.description)

    def is_credential(
        self, field: TextField, siblings: Sequence[TextField], entry: OperationEntry, skill: SkillIdentity
    ) -> bool:
        word = field.word
        if field.is_choice or _OTHER_KIND.search(snake(field.name)):
            return False
        if field.location == "path":
            return self._is_token_in_path(field, entry)
        if self._is_shared_secret(field, siblings) or self._is_shared_identity(field, siblings):
            return True
        if self._is_identity_header(field) or self._is_only_way_in(field):
            return True
        if field.location == "header" and re.fullmatch(r"(api|auth)(user|username|email)", word):
            return any(other.location == "header" and _PLAIN_NAME.fullmatch(other.word) for other in siblings)
        if not _POSSIBLE_NAME.fullmatch(word):
            return False
        if field.kind in self._habits and self._repeats_scheme(field, entry):
            return True
        if word == "clientid":  # as often the id of a customer
            return False
        summary, plain = field.summary, bool(_PLAIN_NAME.fullmatch(word))
        signs_in = any(other.word == "granttype" for other in siblings) or _OF_THE_APPLICATION.search(summary)
        if signs_in and re.fullmatch(r"(client|app|consumer)?secret", word):
            return True
        if _IS_DATA.search(summary) or self._has_other_owner(field):
            return False
        if _LOGIN_KEY.fullmatch(word) and _LOGIN.fullmatch(_run_together("".join(segments(entry)[-1:]))):
            return not _OF_OTHER_SERVICES & {*map(singular, split(entry.path))}
        if field.location in ("header", "cookie") and _HEADER_NAME.fullmatch(word):
            return True
        stated, named = bool(_IS_THE_CALLERS.search(summary)), bool(_NAMES_A_CREDENTIAL.search(summary))
        likely = plain or named or bool(_USUAL_NAME.fullmatch(word) and _run_together(summary) in ("", word))
        habitual = field.kind in self._habits
        if field.location == "body":  # a body often carries some other service's key
            if any(other.word == word and other.location != "body" for other in siblings):
                return False
            if field.usage not in self._usual and _OF_OTHER_SERVICES & _topics(entry, skill):
                return False
            habitual = habitual and (not entry.operation.security or field.usage in self._usual)
        if stated or (habitual and (likely or (word == "token" and not summary))):
            return True
        if not likely or _acts_on(field, entry, skill) or (entry.operation.security and word in self._of_schemes):
            return False
        is_bare = named and not _NAMES_A_CREDENTIAL.sub("", summary).strip(" .。")
        return field.location != "body" or (is_bare and not entry.operation.security)

    def _is_token_in_path(self, field: TextField, entry: OperationEntry) -> bool:
        """A path mostly names what is acted on, so only an API that has no other way to sign in has its token there."""
        holder = singular("".join(split(entry.path.partition(f"/{{{field.name}}}")[0].rpartition("/")[2])))
        if self._schemes or field.word not in self._mostly_taken or holder.endswith(("key", "token")):
            return False
        is_token = _PLAIN_NAME.fullmatch(field.word) and not _IS_DATA.search(field.summary)
        return bool(is_token) and not self._has_other_owner(field)

    def _is_identity_header(self, field: TextField) -> bool:
        """Whether most operations require this header, to say which program or account calls."""
        if field.location != "header" or not field.required or field.word not in self._mostly_required:
            return False
        if _IS_FIXED.search(field.description):
            return bool(_PROGRAM_HEADER.fullmatch(field.word) or _ACCOUNT_HEADER.fullmatch(field.word))
        return bool(_PROGRAM_HEADER.fullmatch(field.word)) and _run_together(field.summary) in ("", field.word)

    def _is_only_way_in(self, field: TextField) -> bool:
        """In an API with no scheme: a key or a login's session that most operations take, or a `key` that all do."""
        if self._schemes or _IS_DATA.search(field.summary):
            return False
        if field.word == "key":
            return field.location == "body" and field.word in self._always_taken and not field.summary
        if _SESSION.fullmatch(field.word):
            if field.description and "session" not in field.description.lower():  # such as the uid of a user to ban
                return False
            return field.word in self._mostly_taken and any(map(_IS_A_LOGIN.match, self._descriptions[field.word]))
        is_numbered_key = re.fullmatch(r"api(key|secret)[a-z]?\d", field.word)
        return bool(is_numbered_key) and field.word in self._mostly_taken

    def _is_shared(self, field: TextField) -> bool:
        """Whether most operations take the field, and nothing says that it is what they act on."""
        if field.kind not in self._habits or _IS_DATA.search(field.summary):
            return False
        if field.location == "body" and (field.usage not in self._usual or self._schemes):
            return False  # where the API has another way to sign in, a body's key may be some other service's
        things = {found["thing"].lower() for found in _OWNER.finditer(field.summary) if found["thing"]}
        return things <= self._own_words | _CALLERS

    def _is_shared_secret(self, field: TextField, siblings: Sequence[TextField]) -> bool:
        if not self._is_shared(field) or field.is_choice or _OTHER_KIND.search(snake(field.name)):
            return False
        if _names_a_secret(field.name):
            return True
        is_issued = bool(_IS_ISSUED.search(field.summary))
        if _PASSWORD.fullmatch(field.word):  # alone, it may as well open a file
            return is_issued or any(_USER.fullmatch(other.word) and self._is_shared(other) for other in siblings)
        unbranded = [word for word in split(field.name) if word not in self._own_words and word != "x"]
        if unbranded == ["token"]:
            return not _IS_A_THING.search(field.summary)
        return unbranded == ["key"] and is_issued and not _IS_A_THING.search(field.summary)

    def _is_shared_identity(self, field: TextField, siblings: Sequence[TextField]) -> bool:
        """Whether the parameter says who calls: the id that goes with a key, or the user that goes with a password."""
        is_user = _USER.fullmatch(field.word)
        if not (is_user or _CALLER_ID.fullmatch(field.word)) or not self._is_shared(field):
            return False
        secrets = [other.word for other in siblings if self._is_shared_secret(other, siblings)]
        if is_user and any(map(_PASSWORD.fullmatch, secrets)):
            return True
        stem = re.sub(r"(key)?id$|user(name)?$", "", field.word)
        if stem and any(re.fullmatch(rf"(secret)?{stem}(key|secret|token)", secret) for secret in secrets):
            return True
        return bool(_IS_ISSUED.search(field.summary)) and bool(secrets or not is_user)

    def _repeats_scheme(self, field: TextField, entry: OperationEntry) -> bool:
        """Whether the field is described as another place for the header that signs this operation."""
        used = (self._schemes.get(name) for option in entry.operation.security or () for name in option)
        headers = [one.name for one in used if one and one.name and _run_together(one.name) != field.word]
        return any(_run_together(name).endswith(field.word) and name in field.description for name in headers)

    def _has_other_owner(self, field: TextField) -> bool:
        """An owner that the title does not name may still be the API's maker, unless the name has another use."""
        has_other_use = field.word in self._of_schemes or len(self._descriptions[field.word]) > 1
        for found in () if field.usage in self._usual else _OWNER.finditer(field.summary):
            owner = (found["before"] or found["thing"] or found["service"]).lower()
            if owner in self._own_words or (owner in _CALLERS and field.location != "body"):
                continue
            of_a_thing = found["thing"] and field.location != "header"  # "the access key of the invoice"
            if field.location == "body" or has_other_use or of_a_thing or owner in _OTHER_PARTIES:
                return True
        return False


def _topics(entry: OperationEntry, skill: SkillIdentity) -> set[str]:
    return {singular(word) for word in (*split(skill.id), *split("".join(segments(entry)[-1:])))}


def _acts_on(field: TextField, entry: OperationEntry, skill: SkillIdentity) -> bool:
    """Whether the operation is about the very token or key that it is given."""
    if field.location != "body" and skill.id.startswith(("list_", "search_", "create_")):
        return False
    return bool(_topics(entry, skill) & (_OF_TOKENS if "token" in field.word else {"key", "apikey", "secret"}))
