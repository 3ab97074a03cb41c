"""How each skill's calls are guarded: from the document, and then from the overrides."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, cast

from openapi_pydantic import Parameter, RequestBody

from skillgen.plan.identity.names import segments
from skillgen.plan.identity.naming import Naming
from skillgen.plan.model import Outline
from skillgen.plan.paging import PagingRules
from skillgen.plan.replies import responses_of
from skillgen.plan.safety.effect_words import ALL_VERBS
from skillgen.project.overrides import Overrides
from skillgen.project.policy_keys import Paging, PolicyKeys
from skillgen.spec.normalise import Document
from skillgen.support.diagnostics import Diagnostics, InputError
from skillgen_runtime.contract import CallPolicy, Security
from skillgen_runtime.contract.view.masking import is_secret_name
from skillgen_runtime.language import nearest
from skillgen_runtime.language.money import MONEY_VERBS, TRADED_AMOUNTS, TRANSACTION_NOUNS
from skillgen_runtime.language.paging import plain_name
from skillgen_runtime.language.words import fuse, head_noun, plural, singular, split, wordset
from skillgen_runtime.schema import DEFS, children, references
from skillgen_runtime.schema.flatten import flatten

_GOODS = (MONEY_VERBS | TRANSACTION_NOUNS) | wordset(
    "invoice bill billing order wallet money fund transaction fine fee subscription stock inventory restock coupon "
    "voucher discount promotion promo gift reward loyalty payroll"
)
_NOT_GOODS = re.compile(r"\bfine (grained|tun\w+)|\bin order to\b")
_WRAPPERS = ("data", "attributes")
_CJK_GOODS = re.compile(
    "退款|支付|付款|缴|扣款|转账|提现|充值|订单|下单|库存|优惠|券|积分|红包|余额|"
    "返金|支払|決済|送金|振替|請求|注文|取引|在庫|クーポン|ポイント"
)
_PLAIN = {field.name for field in fields(CallPolicy)} & PolicyKeys.model_fields.keys()
_MAX_SETTLERS = 2


class Policies:
    def __init__(
        self,
        outlines: Sequence[Outline],
        document: Document,
        naming: Naming,
        report: Diagnostics,
        paging_rules: PagingRules,
    ) -> None:
        self._document, self._naming, self._report, self._paging_rules = document, naming, report, paging_rules
        self._by_name = {one.identity.id: one for one in outlines} | {one.name: one for one in outlines}
        self._reads: defaultdict[tuple[str, ...], list[Outline]] = defaultdict(list)
        for one in (one for one in outlines if one.effect == "read" and one.entry.method not in ("HEAD", "OPTIONS")):
            *parents, last = _shape(one) or ("",)
            family, dot, verb = last.rpartition(".")  # conversations.list reads what conversations.create makes
            self._reads[(*parents, family) if dot and verb in ("list", "info", "get") else _shape(one)].append(one)
        self._hidden = _hidden_by_schema(document.schemas)

    def security(self, outline: Outline) -> Security:
        given = _merged_overrides(self._naming.overrides, outline.name)
        return Security(
            permissions=given.get("permissions") or [f"{outline.namespace}:{outline.effect}"],
            rate_limit=given.get("rate_limit") or None,
            audit=outline.effect != "read" or given.get("audit", False),
        )

    def policy(self, outline: Outline, guessed: CallPolicy) -> CallPolicy:
        """`guessed` has the credentials, the signs of failure and the secrets that the document tells of."""
        given, own = _merged_overrides(self._naming.overrides, outline.name), outline.override
        policy = CallPolicy(**{key: given[key] for key in _PLAIN & given.keys()})
        signs = given.get("fails_when")
        policy = replace(
            policy,
            pins=outline.request.pins,
            hidden=outline.request.hidden,
            credentials=guessed.credentials,
            fails_when={} if signs is False else signs or guessed.fails_when,
            may_fail_when={} if signs is False or signs else guessed.may_fail_when,
            trusts_status=signs is False or (not signs and guessed.trusts_status),
            shared_rate_limit=policy.shared_rate_limit or None,
            mask=sorted(self._masked(outline, policy) - {*policy.unmask} | _not_spared(guessed.mask, policy.unmask)),
            paging=self._paging(outline, given.get("paging", True), own=outline.identity.entry.paging is not None),
            fallback=self._fallback(outline, own.fallback) if own.fallback else None,
        )
        if outline.effect == "read":
            return replace(policy, never_resend=False, idempotency_key=None)
        key = given.get("idempotency_key", outline.request.idempotency_key)
        named = [self._other(outline, "settled_by", name) for name in own.settled_by or ()]
        return replace(
            policy,
            never_resend=given.get("never_resend", self._moves_goods(outline)),
            idempotency_key=(_argument(outline, key) or key) if key else None,
            settled_by=[one.name for one in filter(None, named)] or self._settlers(outline),
        )

    def _moves_goods(self, outline: Outline) -> bool:
        entry, operation = outline.entry, outline.entry.operation
        about = (outline.identity.id, entry.path, operation.summary or "", *(operation.tags or ()))
        text = " ".join(about)
        words = _NOT_GOODS.sub("", " ".join(split(text))).split()
        names = [arg.name or "" for arg in (outline.request.places or outline.request.arguments).values()]
        for media in (cast(RequestBody, operation.requestBody).content if operation.requestBody else {}).values():
            names += _main_fields(self._document.schema(media.media_type_schema), self._document.schemas)
        arguments = {singular(word) for name in names for word in split(name)}
        return bool(
            {*map(singular, (*words, *fuse(words)))} & _GOODS or arguments & TRADED_AMOUNTS or _CJK_GOODS.search(text)
        )

    def _settlers(self, outline: Outline) -> list[str]:
        """The nearest reads on the write's path, if they show the thing that it changes or makes."""
        shape, found = _shape(outline), list[Outline]()
        while shape and not found:
            found = self._reads.get(shape, []) or self._reads.get((*shape, "{}"), [])
            if found and all(_needs_new_id(one, outline) for one in found):  # /notes may list what /note makes
                found = [*found, *self._reads.get((*shape[:-1], plural(shape[-1])), ())]
            shape = (*shape[:-1], *filter(None, shape[-1].rpartition(".")[:1]))
        found = [one for one in found if _shows_result(one, outline) and not _needs_new_id(one, outline)]
        # /things and /v2/things have one shape, and may hold different things.
        found = [one for one in found if _versions(one) == _versions(outline)] or found
        found = sorted(found, key=lambda one: (one.entry.operation.deprecated, one.name))
        return [one.name for one in found[:_MAX_SETTLERS]]

    def _fallback(self, outline: Outline, name: str) -> str | None:
        if not (other := self._other(outline, "fallback", name)):
            return None
        lacking = [key for key in other.request.schema.get("required", ()) if key not in outline.request.arguments]
        effects = (outline.effect, other.effect)
        faults = {
            "A skill cannot be its own fallback.": other is outline,
            f"A {other.effect} skill cannot stand in for a {outline.effect} skill.": effects[0] != effects[1]
            and effects != ("destructive", "write"),
            f"{other.name} needs {', '.join(lacking)}, which {outline.name} is not given.": lacking,
        }
        if fault := next((text for text, holds in faults.items() if holds), None):
            raise InputError("bad-override", outline.identity.place_of("fallback"), fault, "Name another skill.")
        return other.name

    def _other(self, outline: Outline, key: str, name: str) -> Outline | None:
        if name not in self._by_name:
            self._warn_unused(outline, key, f"There is no skill {name[:80]}.{nearest(name, self._by_name)}")
        return self._by_name.get(name)

    def _paging(self, outline: Outline, paging: Paging | bool, *, own: bool) -> Mapping[str, str] | bool:
        """The package's rule is for the skills that have its argument. The others have the document's."""
        if isinstance(paging, bool):
            return paging and self._paging_rules.rule(outline)
        rule = paging.model_dump(exclude_none=True)
        style = next(key for key in ("cursor", "page", "offset") if rule.get(key))
        holder, dot, inner = rule[style].partition(".")
        if argument := _argument(outline, rule[style]):
            return rule | {style: argument}
        if argument := _argument(outline, holder):
            return rule | {style: argument + dot + inner}
        if own:
            message = f"There is no such argument.{nearest(rule[style], outline.request.arguments)}"
            self._warn_unused(outline, "paging", message)
        return self._paging_rules.rule(outline)

    def _masked(self, outline: Outline, policy: CallPolicy) -> set[str]:
        """Records hold arguments under their own names, which may not be those on the wire."""
        names = {*policy.mask, *self._write_only(outline)}
        for parameter in cast(list[Parameter], outline.entry.operation.parameters or ()):
            holder = {"properties": {parameter.name: self._document.schema(parameter.param_schema)}}
            names |= {*_hidden_in(holder, self._document.schemas)}
        return names | {
            name
            for name, arg in (outline.request.places or outline.request.arguments).items()
            if arg.name in names or (is_secret_name(arg.name or "") and not is_secret_name(name))
        }

    def _write_only(self, outline: Outline) -> set[str]:
        """A reply may hold what its own schemas or the request's say that it never does."""
        operation = outline.entry.operation
        body = cast(RequestBody | None, operation.requestBody)
        holders: list[Any] = [*responses_of(outline.entry).values(), *filter(None, [body])]
        schemas = [self._document.schema(m.media_type_schema) for one in holders for m in (one.content or {}).values()]
        inner = (name for schema in schemas for name in _hidden_in(schema, self._document.schemas))
        return {*inner, *(name for one in schemas for ref in references(one) for name in self._hidden.get(ref, ()))}

    def _warn_unused(self, outline: Outline, key: str, message: str) -> None:
        place = outline.identity.place_of(key)
        self._report.warn("unused-override", place, message, "Rename or remove it.")


def _merged_overrides(overrides: Overrides, name: str) -> dict[str, Any]:
    """A skill's overrides replace the package's, except that mappings and the lists of fields to mask add up."""
    given: dict[str, Any] = {}
    for holder in (overrides, overrides.of(name)):
        for key in holder.model_fields_set & PolicyKeys.model_fields.keys():
            value = getattr(holder, key)
            if isinstance(value, dict):
                given[key] = (given.get(key) or {}) | value
            elif value is not None:
                given[key] = [*given.get(key, ()), *value] if key in ("mask", "unmask") else value
    return given


def _not_spared(mask: Sequence[str], unmask: Sequence[str]) -> set[str]:
    """A path is spared by its last name too."""
    return {entry for entry in mask if entry not in unmask and entry.rpartition(".")[2] not in unmask}


def _argument(outline: Outline, name: str) -> str | None:
    request = outline.request
    return next(
        (key for key, arg in request.arguments.items() if name in (key, request.first_names[key], arg.name)), None
    )


def _shape(outline: Outline) -> tuple[str, ...]:
    return tuple("{}" if "{" in part else part for part in segments(outline.entry))


def _needs_new_id(read: Outline, write: Outline) -> bool:
    """Whether the read asks for an id that only the write's reply would have told."""
    if write.entry.method != "POST":
        return False
    own_ids = {"id", "uuid", f"{read.resource.rpartition(' ')[2]}id", plain_name(f"{read.resource}id")}
    needed = own_ids & _outside_path(read) & {*map(plain_name, read.request.schema.get("required", ()))}
    if _shape(read).count("{}") > _shape(write).count("{}"):
        needed.add(plain_name(read.request.identifier or ""))
    return any(name.endswith("id") for name in needed) and _outside_path(write).isdisjoint(needed | own_ids)


def _outside_path(outline: Outline) -> set[str]:
    return {plain_name(name) for name, arg in outline.request.arguments.items() if arg.location != "path"}


def _shows_result(read: Outline, write: Outline) -> bool:
    """Whether a read on the write's path is of the same resource, and not merely of one that holds it."""
    if set(_shape(read)) <= {"{}"}:  # many kinds of thing share such a path
        return read.resource == write.resource
    verb, *nouns = write.identity.id.split("_")
    if head_noun(nouns) == head_noun(read.identity.id.split("_")[1:]):
        return True
    below = [word for part in _shape(write) if part not in _shape(read) for word in split(part.rpartition(".")[2])]
    named = [singular(word) for word in fuse(below) if word not in ALL_VERBS | {verb, "action", "actions", "batch"}]
    fields = [[*map(singular, split(field))] for field in read.reply.subject_fields]
    derived = {"_".join(named) + ending for ending in ("ed", "able")}  # `refunded_amount` shows a refund
    return not named or named in fields or any(derived & {*field} for field in fields)


def _versions(outline: Outline) -> set[str]:
    return set(re.findall(r"/(v?\d[\w.]*)(?=/)", outline.entry.path))


def _main_fields(schema: Any, shared: Mapping[str, Any], depth: int = 0) -> Iterator[str]:
    """The fields of a body, also where it is a list, a union or a mere wrapper."""
    if not isinstance(schema, dict) or depth > 3:
        return
    flat = flatten(schema, shared)
    found = flat.get("properties", {})
    yield from found
    wrapped = [field for name, field in found.items() if len(found) == 1 or name in _WRAPPERS]
    for inner in (flat.get("items"), *flat.get("oneOf", ()), *flat.get("anyOf", ()), *wrapped):
        yield from _main_fields(inner, shared, depth + 1)


def _hidden_in(schema: Any, shared: Mapping[str, Any]) -> Iterator[str]:
    """The write-only fields and passwords that a schema itself has, where the name does not give them away."""
    pending = [schema]
    while pending:
        node = pending.pop()
        pending += children(node)
        for name, field in node.get("properties", {}).items() if isinstance(node, dict) else ():
            if _is_hidden(field, shared) and not (is_secret_name(name) and field.get("type") == "string"):
                yield name


def _is_hidden(field: Any, shared: Mapping[str, Any]) -> bool:
    if not isinstance(field, dict):
        return False
    if field.get("writeOnly") or field.get("format") == "password":
        return field.get("format") != "date-time"  # a timestamp is no secret, where a date of birth may be
    target = shared.get(field["$ref"].removeprefix(DEFS)) if "$ref" in field else None
    return _is_hidden(target, {}) or any(_is_hidden(part, shared) for part in field.get("allOf", ()))


def _hidden_by_schema(shared: Mapping[str, Any]) -> dict[str, set[str]]:
    """For each shared schema, those of every schema that it reaches."""
    hidden = {name: found for name, schema in shared.items() if (found := set(_hidden_in(schema, shared)))}
    users = defaultdict(list)
    for name, schema in shared.items() if hidden else ():
        for used in references(schema):
            users[used].append(name)
    pending = list(hidden)
    while pending:
        used = pending.pop()
        for user in users[used]:
            if not hidden[used] <= hidden.setdefault(user, set()):
                hidden[user] |= hidden[used]
                pending.append(user)
    return hidden
