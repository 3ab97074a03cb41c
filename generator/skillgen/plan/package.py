"""From a normalised document to the plan of a whole package."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, cast, get_args

from openapi_pydantic import Response

from skillgen.plan.arguments import plan_request
from skillgen.plan.cases import starter_cases, unservable_cases
from skillgen.plan.credentials import find_credentials, placed
from skillgen.plan.descriptions import Subject, word
from skillgen.plan.effects import effect_of
from skillgen.plan.examples import Examples, Shown
from skillgen.plan.memory import remember, with_kept_codes
from skillgen.plan.model import Plan, ReplyPlan, RoutingPlan, SkillPlan, Wording
from skillgen.plan.names import resource_of
from skillgen.plan.naming import Naming, SkillIdentity
from skillgen.plan.neighbours import find_neighbours
from skillgen.plan.phrases import label_of
from skillgen.plan.pins import with_pins
from skillgen.plan.policies import Policies
from skillgen.plan.reach import Reach
from skillgen.plan.replies import plan_errors, plan_reply
from skillgen.plan.routing import plan_routing
from skillgen.plan.schemas import SchemaView
from skillgen.plan.secrets import Secrets
from skillgen.plan.security import hosts_of, plan_auth, plan_schemes, plan_server
from skillgen.plan.signs import Signs, as_success
from skillgen.plan.suppliers import find_suppliers, name_suppliers
from skillgen.project.overrides import SkillOverride
from skillgen.spec.normalise import Document, OperationEntry
from skillgen.support.diagnostics import Diagnostics, InputError, pointer
from skillgen.support.memo import Memo
from skillgen.support.parallel import in_shares
from skillgen.support.prose import CJK, brief, language_of, one_line
from skillgen_runtime.contract.policy import CallPolicy
from skillgen_runtime.contract.spec import Effect, Example, Security
from skillgen_runtime.contract.wire import Failure
from skillgen_runtime.language.names import env_name
from skillgen_runtime.schema.core import Definitions, map_children, types_in
from skillgen_runtime.schema.flatten import NOTES
from skillgen_runtime.schema.samples import Sampler

_EFFECTS = get_args(Effect)


@dataclass(frozen=True)
class _Outline:
    subject: Subject
    auth: Sequence[Mapping[str, Sequence[str]]] | None
    reply: ReplyPlan
    errors: Mapping[int, Failure]
    credentials: Sequence[Mapping[str, str]]
    examples: Sequence[Example] = ()


class _Setting(NamedTuple):
    """What a skill's words follow from, besides the language and the shared schemas."""

    subject: Subject
    neighbours: Sequence[Subject]
    suppliers: Mapping[str, Sequence[str]]
    override: SkillOverride
    example: Mapping[str, Any]


class _Words(NamedTuple):
    wording: Wording
    routing: RoutingPlan
    cases: Sequence[Mapping[str, object]]


def plan_package(
    document: Document,
    name: str,
    naming: Naming,
    report: Diagnostics,
    advance: Callable[[], None],
    memo: Memo,
) -> Plan:
    """`advance` is called once per operation."""
    return _Planner(document, name, naming, report, memo).run(advance)


class _Planner:
    def __init__(self, document: Document, name: str, naming: Naming, report: Diagnostics, memo: Memo) -> None:
        self._document, self._name, self._naming, self._report = document, name, naming, report
        self._overrides = naming.overrides
        operations = [entry.operation for entry in document.entries]
        self._language = language_of(found.summary or found.description or "" for found in operations)
        self._inputs, self._outputs = (
            SchemaView(document.schemas, request=True),
            SchemaView(document.schemas, request=False),
        )
        self._credentials = find_credentials(document, naming, self._inputs)
        hidden = (field.name for fields in self._credentials.values() for field in fields)
        self._schemes, self._fallback = plan_schemes(document, env_name(name), hidden)
        self._examples = Examples(self._inputs.schemas, self._outputs.schemas, self._language)
        self._subject_keys: dict[str, str] = {}
        self._memo, self._retired = memo, dict(naming.retired)
        self._input_reach, self._output_reach = Reach(self._inputs.schemas, memo), Reach(self._outputs.schemas, memo)
        servers = {entry.key: plan_server(entry) for entry in document.entries}
        common = Counter(map(repr, servers.values())).most_common(1)[0][0]
        self._server = next(server for server in servers.values() if repr(server) == common)

    def run(self, advance: Callable[[], None]) -> Plan:
        outlines = self._outlines(advance)
        subjects = [one.subject for one in outlines]
        neighbours = find_neighbours(subjects, self._naming.skills)
        suppliers = find_suppliers(subjects, self._outputs.schemas)
        policies = Policies(subjects, self._document, self._naming, self._report)
        signs = Signs([(one.subject, one.reply) for one in outlines], self._document, self._outputs)
        secrets = Secrets(self._document)
        guards = [
            (policies.security(one.subject), policies.policy(one.subject, _guessed_policy(one, signs, secrets)))
            for one in outlines
        ]
        replies = Sampler(Definitions(self._outputs.schemas))
        outlines = [_with_good_examples(one, signs, replies) for one in outlines]
        settings = [
            _Setting(
                one.subject,
                neighbours[one.subject.name],
                suppliers[one.subject.name],
                self._overrides.of(one.subject.name),
                one.examples[0].arguments,
            )
            for one in outlines
        ]
        worded = self._memo.each(settings, self._words_key, partial(in_shares, self._words))
        skills = [self._skill(*parts) for parts in zip(outlines, guards, worded, strict=True)]
        tags = {tag for skill in skills for tag in skill.tags}
        inputs = self._reached(self._inputs, [skill.request.schema for skill in skills])
        return Plan(
            name=self._name,
            title=one_line(self._document.title) or self._name,
            language=self._language,
            env_prefix=env_name(self._name),
            server=self._server,
            schemes=self._schemes,
            fallback_scheme=self._fallback,
            skills=sorted(skills, key=lambda skill: (skill.namespace, skill.name)),
            topics={tag: brief(about, 400) for tag, about in sorted(self._document.topics.items()) if tag in tags},
            unservable=unservable_cases(skills, self._language),
            inputs={name: self._examples.keep_valid(schema) for name, schema in inputs.items()},
            outputs={name: _bare(schema) for name, schema in sorted(self._outputs.schemas.items())},
            retired=self._retired,
        )

    @staticmethod
    def _reached(view: SchemaView, roots: list[Any]) -> dict[str, Any]:
        return dict(Definitions(view.schemas).attach({"allOf": roots}).get("$defs", {}))

    def _outlines(self, advance: Callable[[], None]) -> list[_Outline]:
        """With their examples."""
        bare = []
        for entry in self._document.entries:
            try:
                bare.append(self._outline(entry, self._naming.skills[entry.key]))
            except RecursionError:
                self._skip_too_deep(entry)
            advance()
        outlines = []
        self._subject_keys = {one.subject.name: self._subject_key(one.subject) for one in bare}
        found = self._memo.each(bare, self._examples_key, partial(in_shares, self._find_examples))
        for outline, shown in zip(bare, found, strict=True):
            subject = outline.subject
            if not shown:
                self._skip_too_deep(subject.entry)
                continue
            for warning in shown.warnings:
                self._report.add(replace(warning, place=subject.entry.place))
            subject = replace(subject, request=replace(subject.request, schema=shown.schema))
            outlines.append(replace(outline, subject=subject, examples=shown.examples))
        return outlines

    def _skip_too_deep(self, entry: OperationEntry) -> None:
        self._report.skip(
            entry.key, InputError("too-deep", entry.place, "Its schemas nest too deeply.", "Flatten them.")
        )
        self._retired |= {entry.key: past} if (past := self._naming.skills[entry.key].past) else {}

    def _outline(self, entry: OperationEntry, identity: SkillIdentity) -> _Outline:
        """All of a skill that does not depend on its neighbours. Guesses go by its id, so a new name changes none."""
        name, least = identity.id, self._overrides.effect or "read"
        effect = self._overrides.of(identity.name).effect or max(effect_of(entry, name), least, key=_EFFECTS.index)
        auth = plan_auth(entry, self._schemes, self._report)
        used = [self._schemes[scheme] for option in auth or () for scheme in option]
        signed = {(scheme.kind, scheme.name.lower()) for scheme in used}
        credentials = self._credentials[entry.key]
        resource = resource_of(entry, name)
        request = plan_request(
            entry,
            self._document,
            self._inputs,
            signed=signed | {(field.location, field.name.lower()) for field in credentials},
            writes=effect != "read",
            resource=" ".join(resource),
            language=self._language,
            skill=identity,
            overrides=self._overrides,
        )
        request = with_pins(request, identity, self._overrides, self._inputs.schemas)
        reply = plan_reply(entry, name, self._document, self._outputs)
        fields, many = self._reply_fields(entry, reply)
        subject = Subject(
            entry,
            identity.name,
            identity.namespace,
            " ".join(resource),
            effect,
            request,
            fields,
            many or name.startswith(("list_", "search_")),
            reply.output,
        )
        errors = plan_errors(
            entry, resource, self._resource_label(subject), reads=effect == "read", language=self._language
        )
        errors = with_kept_codes(errors, identity.past)
        return _Outline(subject, auth, reply, errors, [placed(field, auth, self._schemes) for field in credentials])

    def _find_examples(self, outlines: Sequence[_Outline]) -> list[Shown | None]:
        return [
            self._examples.of(one.subject.request, one.reply, one.errors, reads=one.subject.effect == "read")
            for one in outlines
        ]

    def _examples_key(self, one: _Outline) -> str:
        reached = self._output_reach.named(one.reply.schemas.values())
        return self._memo.key("examples", self._subject_keys[one.subject.name], one.reply, one.errors, reached)

    def _words(self, settings: Sequence[_Setting]) -> list[_Words]:
        found = []
        for subject, neighbours, suppliers, override, example in settings:
            wording = word(subject, neighbours, override, self._language)
            routing = plan_routing(subject, wording, override, example, self._inputs.schemas, suppliers)
            found.append(_Words(wording, routing, starter_cases(subject, example, self._language)))
        return found

    def _words_key(self, setting: _Setting) -> str:
        subjects = [self._subject_keys[one.name] for one in (setting.subject, *setting.neighbours)]
        return self._memo.key("words", subjects, setting.suppliers, setting.override, setting.example)

    def _subject_key(self, subject: Subject) -> str:
        """With the language and the inputs that it reaches. The place is left out, as it has the document's name."""
        placeless = vars(subject) | {"entry": vars(subject.entry) | {"place": None}}
        return self._memo.key(placeless, self._language, self._input_reach.of(subject.request.schema))

    def _skill(self, outline: _Outline, guards: tuple[Security, CallPolicy], words: _Words) -> SkillPlan:
        subject, wording = outline.subject, words.wording
        entry, override = subject.entry, self._overrides.of(subject.name)
        identity = self._naming.skills[entry.key]
        given = remember(identity, subject, override, outline.errors)
        tags = (entry.operation.tags or ()) if override.tags is None else override.tags
        if not wording.description.endswith(wording.not_for or wording.use_when):
            place = pointer("overrides.yaml#", "skills", identity.id)
            self._report.warn(
                "long-override", place, "The description is over its limit and is cut.", "Shorten the text."
            )
        server = plan_server(entry)
        if server and self._server and server.url.startswith("/"):  # the operation's own base path, on the usual host
            server = replace(self._server, url=re.sub(r"(?<![:/])/.*|$", "", self._server.url, count=1) + server.url)
        return SkillPlan(
            id=identity.id,
            name=subject.name,
            basis=given.basis,
            given=given,
            namespace=subject.namespace,
            version=given.version,
            method=entry.method,
            path=entry.path,
            effect=subject.effect,
            effect_overridden=override.effect is not None,
            wording=wording,
            tags=list(dict.fromkeys(map(one_line, (*tags, *self._overrides.tags)))),
            triggers=override.triggers,
            owner=override.owner or self._overrides.owner,
            hosts=hosts_of(server or self._server),
            server=None if server == self._server else server,
            request=name_suppliers(subject.request, words.routing.suppliers, self._language),
            routing=words.routing,
            cases=words.cases,
            auth=outline.auth,
            reply=outline.reply,
            errors=outline.errors,
            examples=outline.examples,
            security=guards[0],
            policy=guards[1],
        )

    def _reply_fields(self, entry: OperationEntry, reply: ReplyPlan) -> tuple[dict[str, str | None], bool]:
        """The reply's fields with their descriptions, and whether it is a list of things."""
        status = next((status for status, name in reply.schemas.items() if name), None)
        content = cast(dict[str, Response], entry.operation.responses)[status].content if status else None
        schemas = (
            self._outputs.flat(self._document.schema(media.media_type_schema)) for media in (content or {}).values()
        )
        flat = next((found for found in schemas if found.keys() & {"properties", "items"}), {})
        inner = {name: self._outputs.flat(found) for name, found in flat.get("properties", {}).items()}
        wrapped = [found for found in inner.values() if "properties" in found]
        if len(wrapped) == 1 and (len(inner) < 3 or "data" in inner):
            inner = {name: self._outputs.flat(found) for name, found in wrapped[0]["properties"].items()}
        lists = [found for found in inner.values() if "array" in types_in(found)]
        paged = len(inner) < 5 or inner.keys() & {"next", "next_page", "has_more", "offset", "limit"}
        many = "items" in flat or bool(len(lists) == 1 and paged and not entry.path.endswith("}"))
        return {name: found.get("description") for name, found in inner.items()}, many

    def _resource_label(self, subject: Subject) -> str:
        """What the user calls the resource. In Chinese or Japanese, its identifier's description tells: 图书编号."""
        if self._language == "en":
            return subject.resource
        in_path = filter(None, [subject.request.identifier])
        labels = [
            label_of(name, subject.request.schema["properties"][name]["description"], self._language)
            for name in in_path
        ]
        found = re.fullmatch(r"(.+?)[的の]?(编号|编码|単号|单号|番号|(?i:id))", "".join(labels))
        return found[1] if found and CJK.search(found[1]) else ""


def _guessed_policy(outline: _Outline, signs: Signs, secrets: Secrets) -> CallPolicy:
    subject, reply = outline.subject, outline.reply
    found = signs.of(subject, reply)
    return CallPolicy(
        credentials=outline.credentials,
        fails_when={name: sign.condition for name, sign in found.items()},
        trusts_status=not found and signs.has_lookalike(subject),
        mask=sorted({*secrets.of(subject, reply), *reply.secret_headers}),
    )


def _with_good_examples(outline: _Outline, signs: Signs, replies: Sampler) -> _Outline:
    if not (found := signs.of(outline.subject, outline.reply)):
        return outline
    return replace(outline, examples=[as_success(one, found, outline.reply, replies) for one in outline.examples])


def _bare(schema: Any) -> Any:
    """Replies are only checked against their schemas, so those keep no note but a deprecation, for `update`."""
    if not isinstance(schema, dict):
        return schema
    return {key: value for key, value in map_children(schema, _bare).items() if key not in NOTES or key == "deprecated"}
