"""From a normalised document to the plan of a whole package."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from skillgen.plan.errors import plan_errors
from skillgen.plan.examples import Examples
from skillgen.plan.identity.names import resource_of
from skillgen.plan.identity.naming import Naming, SkillIdentity
from skillgen.plan.identity.records import remember, with_kept_codes
from skillgen.plan.memo_keys import SchemaDigests
from skillgen.plan.model import Outline, Plan, RequestPlan, RoutingPlan, SkillPlan, WordingPlan
from skillgen.plan.override_errors import override_place
from skillgen.plan.paging import PagingRules
from skillgen.plan.replies import plan_reply, reply_fields
from skillgen.plan.request.arguments import plan_request
from skillgen.plan.request.reserved import with_reserved
from skillgen.plan.request.row_filters import with_required_filter
from skillgen.plan.request.security import plan_auth, plan_schemes, plan_server
from skillgen.plan.safety.credentials import find_credentials, placed
from skillgen.plan.safety.effects import Judgement, decide_effect, judge_effect
from skillgen.plan.safety.policies import Policies
from skillgen.plan.safety.secrets import Secrets
from skillgen.plan.safety.signs import Signs, as_success
from skillgen.plan.schemas import SchemaView
from skillgen.plan.wording.arguments import ArgumentDescriber
from skillgen.plan.wording.cases import starter_cases, unservable_cases
from skillgen.plan.wording.deprecation import Successors
from skillgen.plan.wording.descriptions import describe_skill
from skillgen.plan.wording.neighbours import find_neighbours
from skillgen.plan.wording.phrases import label_of
from skillgen.plan.wording.routing import plan_routing
from skillgen.plan.wording.suppliers import find_suppliers
from skillgen.spec.normalise import Document, OperationEntry
from skillgen.support.build_cache import BuildCache
from skillgen.support.diagnostics import Diagnostics, InputError
from skillgen.support.parallel import map_batches
from skillgen.support.prose import CJK, brief, language_of, one_line
from skillgen_runtime.contract import CallPolicy, Security
from skillgen_runtime.contract.defaults import hosts_of
from skillgen_runtime.language import Language, env_name
from skillgen_runtime.language.encodings import says_base64
from skillgen_runtime.schema import Definitions, map_children, types_in
from skillgen_runtime.schema.flatten import NOTES
from skillgen_runtime.schema.samples import Sampler

T = TypeVar("T")
R = TypeVar("R")


class _Texts(NamedTuple):
    wording: WordingPlan
    routing: RoutingPlan
    cases: Sequence[Mapping[str, object]]
    request: RequestPlan


def plan_package(
    document: Document,
    name: str,
    naming: Naming,
    report: Diagnostics,
    advance: Callable[[], None],
    memo: BuildCache,
) -> Plan:
    """Plans every skill of the document. `advance` is called once per operation."""
    return _Planner(document, name, naming, report, memo).run(advance)


class _Planner:
    def __init__(self, document: Document, name: str, naming: Naming, report: Diagnostics, memo: BuildCache) -> None:
        self._document, self._name, self._naming, self._report = document, name, naming, report
        self._overrides = naming.overrides
        operations = [entry.operation for entry in document.entries]
        self._language = language_of(found.summary or found.description or "" for found in operations)
        self._inputs = SchemaView(document.schemas, request=True)
        self._outputs = SchemaView(document.schemas, request=False)
        self._credentials = find_credentials(document, naming, self._inputs)
        hidden = (field.name for fields in self._credentials.values() for field in fields)
        self._schemes, self._fallback = plan_schemes(document, env_name(name), hidden)
        self._examples = Examples(self._inputs.schemas, self._outputs.schemas, self._language)
        self._arguments = ArgumentDescriber(document, self._inputs, self._overrides, self._language)
        self._entry_keys = {one.key: memo.key(vars(one) | {"place": None}) for one in document.entries}
        self._keys: dict[str, str] = {}
        self._memo, self._retired = memo, dict(naming.retired)
        self._input_digests = SchemaDigests(self._inputs.schemas, memo)
        self._output_digests = SchemaDigests(self._outputs.schemas, memo)
        servers = {entry.key: plan_server(entry) for entry in document.entries}
        common = Counter(map(repr, servers.values())).most_common(1)[0][0]
        self._server = next(server for server in servers.values() if repr(server) == common)

    def run(self, advance: Callable[[], None]) -> Plan:
        outlines = self._outlines(advance)
        paging = PagingRules(self._inputs.schemas, self._outputs.schemas)
        policies = Policies(outlines, self._document, self._naming, self._report, paging)
        signs = Signs(outlines, self._document, self._outputs)
        secrets = Secrets(self._document)
        guards = [
            (policies.security(one), policies.policy(one, self._guessed_policy(one, signs, secrets)))
            for one in outlines
        ]
        replies = Sampler(Definitions(self._outputs.schemas))
        outlines = [_with_good_examples(one, signs, replies) for one in outlines]
        skills = [self._skill(*parts) for parts in zip(outlines, guards, self._texts(outlines), strict=True)]
        tags = {tag for skill in skills for tag in skill.tags}
        requests = {"allOf": [skill.request.schema for skill in skills]}
        inputs = Definitions(self._inputs.schemas).attach(requests).get("$defs", {})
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
            described_outputs=self._outputs.schemas,
            retired=self._retired,
        )

    def _outlines(self, advance: Callable[[], None]) -> list[Outline]:
        """The outline of each skill, with its examples."""
        bare, entries = [], self._document.entries
        effects = self._for_each(entries, lambda one: self._memo.key("effect", self._entry_keys[one.key]), judge_effect)
        for entry, judged in zip(entries, effects, strict=True):
            try:
                bare.append(self._outline(entry, self._naming.skills[entry.key], judged))
            except RecursionError:
                self._skip_too_deep(entry)
            advance()
        self._keys = {one.name: self._key(one) for one in bare}

        def key(one: Outline) -> str:
            replies = self._output_digests.named(one.reply.schemas.values())
            return self._memo.key("examples", self._keys[one.name], replies)

        outlines = []
        found = self._for_each(bare, key, self._examples.of)
        for outline, checked in zip(bare, found, strict=True):
            if not checked:
                self._skip_too_deep(outline.entry)
                continue
            for warning in checked.warnings:
                self._report.add(replace(warning, place=outline.entry.place))
            request = replace(outline.request, schema=checked.schema)
            outlines.append(replace(outline, request=request, examples=checked.examples))
        return outlines

    def _for_each(self, items: Sequence[T], key: Callable[[T], str], work: Callable[[T], R]) -> list[R]:
        """A result for each item: the one kept under its key, or else one made on any free core."""
        return self._memo.each(items, key, lambda fresh: map_batches(lambda share: list(map(work, share)), fresh))

    def _skip_too_deep(self, entry: OperationEntry) -> None:
        problem = InputError("too-deep", entry.place, "Its schemas nest too deeply.", "Flatten them.")
        self._report.skip(entry.key, problem)
        self._retired |= {entry.key: past} if (past := self._naming.skills[entry.key].past) else {}

    def _outline(self, entry: OperationEntry, identity: SkillIdentity, judged: Judgement) -> Outline:
        name, override = identity.id, self._overrides.of(identity.name)  # guesses go by the id, so renaming is safe
        effect, effect_reason = decide_effect(judged, chosen=override.effect, least=self._overrides.effect)
        auth = plan_auth(entry, self._schemes, self._report)
        used = [self._schemes[scheme] for option in auth or () for scheme in option]
        signed: set[tuple[str, str]] = {(scheme.kind, scheme.name.lower()) for scheme in used}
        signed |= {(field.location, field.name.lower()) for field in self._credentials[entry.key]}
        resource = resource_of(entry, name)
        request = plan_request(
            entry,
            self._document,
            self._inputs,
            signed=signed,
            writes=effect != "read",
            skill=identity,
            overrides=self._overrides,
            report=self._report,
        )
        request = with_required_filter(request, entry)
        request = with_reserved(request, identity, entry.method, self._overrides, self._inputs.schemas)
        reply = plan_reply(entry, name, self._document, self._outputs)
        fields, many = reply_fields(entry, reply, self._document, self._outputs)
        label = " ".join(resource) if self._language == "en" else _resource_label(request, self._language)
        errors = plan_errors(entry, name, resource, label, reads=effect == "read", language=self._language)
        return Outline(
            entry=entry,
            identity=identity,
            override=override,
            name=identity.name,
            namespace=identity.namespace,
            resource=" ".join(resource),
            effect=effect,
            effect_reason=effect_reason,
            auth=auth,
            request=request,
            reply=reply,
            errors=with_kept_codes(errors, identity.past),
            fields=fields,
            many=many or name.startswith(("list_", "search_")),
        )

    def _key(self, outline: Outline) -> str:
        """A digest of an outline, less its history, its wording and its place, which has the document's name."""
        own = vars(outline) | {"entry": self._entry_keys[outline.entry.key], "identity": None, "override": None}
        return self._memo.key(own, self._language, self._input_digests.of(outline.request.schema))

    def _texts(self, outlines: Sequence[Outline]) -> list[_Texts]:
        neighbours, suppliers = find_neighbours(outlines), find_suppliers(outlines, self._outputs.schemas)
        successors = Successors(outlines)

        def key(one: Outline) -> str:
            keys = [other and self._keys[other.name] for other in (one, successors.of(one), *neighbours[one.name])]
            arguments = [*self._arguments.written(one).items()], self._overrides.arguments, one.examples[0].arguments
            return self._memo.key("words", keys, suppliers[one.name], one.override, arguments)

        def texts(one: Outline) -> _Texts:
            wording = describe_skill(one, neighbours[one.name], successors.of(one), self._language)
            routing = plan_routing(one, wording, self._inputs.schemas, suppliers[one.name].likely)
            request = self._arguments.describe(one, suppliers[one.name].sure)
            return _Texts(wording, routing, starter_cases(one, self._language), request)

        return self._for_each(outlines, key, texts)

    def _guessed_policy(self, outline: Outline, signs: Signs, secrets: Secrets) -> CallPolicy:
        credentials = [placed(field, outline.auth, self._schemes) for field in self._credentials[outline.entry.key]]
        mask = sorted({*secrets.of(outline), *outline.reply.secret_headers})
        return replace(signs.policy(outline), credentials=credentials, mask=mask)

    def _skill(self, outline: Outline, guards: tuple[Security, CallPolicy], texts: _Texts) -> SkillPlan:
        entry, identity, override, wording = outline.entry, outline.identity, outline.override, texts.wording
        given = remember(outline)
        tags = (entry.operation.tags or ()) if override.tags is None else override.tags
        if not wording.description.endswith(wording.not_for or wording.use_when):
            message = "The description is over its limit and is cut."
            self._report.warn("long-override", override_place("skills", identity.id), message, "Shorten the text.")
        server = plan_server(entry)
        if server and self._server and server.url.startswith("/"):  # the operation's own base path, on the usual host
            server = replace(self._server, url=re.sub(r"(?<![:/])/.*|$", "", self._server.url, count=1) + server.url)
        return SkillPlan(
            id=identity.id,
            name=outline.name,
            basis=given.basis,
            given=given,
            namespace=outline.namespace,
            version=given.version,
            method=entry.method,
            path=entry.path,
            operation=entry.key,
            effect=outline.effect,
            effect_reason=outline.effect_reason,
            wording=wording,
            tags=list(dict.fromkeys(map(one_line, (*tags, *self._overrides.tags)))),
            triggers=override.triggers,
            owner=override.owner or self._overrides.owner,
            hosts=hosts_of(server or self._server),
            server=None if server == self._server else server,
            request=texts.request,
            routing=texts.routing,
            cases=texts.cases,
            auth=outline.auth,
            reply=outline.reply,
            errors=outline.errors,
            examples=outline.examples,
            security=guards[0],
            policy=guards[1],
        )


def _resource_label(request: RequestPlan, language: Language) -> str:
    """What a Chinese or Japanese user calls the resource, from its identifier's description, such as 图书编号."""
    if not (name := request.identifier):
        return ""
    label = label_of(name, request.schema["properties"][name]["description"], language)
    found = re.fullmatch(r"(.+?)[的の]?(编号|编码|単号|单号|番号|(?i:id))", label)
    return found[1] if found and CJK.search(found[1]) else ""


def _with_good_examples(outline: Outline, signs: Signs, replies: Sampler) -> Outline:
    if not (found := signs.of(outline)):
        return outline
    return replace(outline, examples=[as_success(one, found, outline, replies) for one in outline.examples])


def _bare(schema: Any) -> Any:
    """A reply's schema without its notes, since it only serves for checks. `update` needs `deprecated`."""
    if not isinstance(schema, dict):
        return schema
    bare = {key: value for key, value in map_children(schema, _bare).items() if key not in NOTES or key == "deprecated"}
    if says_base64(schema.get("$comment", "")) and "string" in types_in(schema):  # which a signature must say
        bare.setdefault("contentEncoding", "base64")
    return bare
