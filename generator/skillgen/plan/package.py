"""From a normalised document to the plan of a whole package."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from openapi_pydantic import Response

from skillgen.plan.arguments import plan_request
from skillgen.plan.cases import starter_cases, unservable_cases
from skillgen.plan.descriptions import Subject, word
from skillgen.plan.effects import effect_of
from skillgen.plan.examples import Examples
from skillgen.plan.model import Plan, Reply, Skill
from skillgen.plan.names import assign_names, namespace_of, resource_of
from skillgen.plan.neighbours import find_neighbours
from skillgen.plan.overrides import Overrides, SkillOverride
from skillgen.plan.phrases import label_of
from skillgen.plan.replies import plan_errors, plan_reply
from skillgen.plan.routing import plan_routing
from skillgen.plan.schemas import View
from skillgen.plan.security import hosts_of, plan_auth, plan_schemes, plan_server
from skillgen.plan.suppliers import find_suppliers, name_suppliers
from skillgen.plan.text import CJK, brief, language_of, one_line
from skillgen.plan.words import digest
from skillgen.spec.diagnostics import Problem, Report, pointer
from skillgen.spec.normalise import Document, Entry
from skillgen_runtime._flatten import NOTES
from skillgen_runtime._gate import nearest
from skillgen_runtime._schema import Definitions, map_children, types_in
from skillgen_runtime._settings import env_name
from skillgen_runtime.v1 import Security

FIRST_VERSION = "1.0.0"


def plan_package(
    document: Document,
    name: str,
    overrides: Overrides,
    given_names: Mapping[str, str],
    report: Report,
    advance: Callable[[], None],
) -> Plan:
    """`given_names` maps operations to the names that they had last time. `advance` is called once per operation."""
    return _Planner(document, name, overrides, report).run(given_names, advance)


class _Planner:
    def __init__(self, document: Document, name: str, overrides: Overrides, report: Report) -> None:
        self._document, self._name, self._overrides, self._report = document, name, overrides, report
        operations = [entry.operation for entry in document.entries]
        self._language = language_of(found.summary or found.description or "" for found in operations)
        self._schemes, self._fallback = plan_schemes(document, env_name(name))
        self._inputs, self._outputs = View(document.schemas, request=True), View(document.schemas, request=False)
        self._examples = Examples(self._inputs.schemas, self._outputs.schemas, self._language, report)
        servers = {entry.key: plan_server(entry) for entry in document.entries}
        common = Counter(map(repr, servers.values())).most_common(1)[0][0]
        self._server = next(server for server in servers.values() if repr(server) == common)

    def run(self, given_names: Mapping[str, str], advance: Callable[[], None]) -> Plan:
        names = assign_names(self._document.entries, given_names)
        for unknown in sorted(self._overrides.skills.keys() - set(names.values())):
            place, message = pointer("overrides.yaml#", "skills", unknown), "There is no skill of this name."
            self._report.warn(
                "unused-override", place, message + nearest(unknown, names.values()), "Rename or remove it."
            )
        outlines = []
        for entry in self._document.entries:
            try:
                outlines.append(self._outline(entry, names[entry.key]))
            except RecursionError:
                self._report.skip(
                    entry.key, Problem("too-deep", entry.place, "Its schemas nest too deeply.", "Flatten them.")
                )
            advance()
        neighbours = find_neighbours([subject for subject, _ in outlines])
        suppliers = find_suppliers([subject for subject, _ in outlines], self._outputs.schemas)
        skills = [self._skill(one, parts, neighbours[one.name], suppliers[one.name]) for one, parts in outlines]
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
        )

    @staticmethod
    def _reached(view: View, roots: list[Any]) -> dict[str, Any]:
        return dict(Definitions(view.schemas).attach({"allOf": roots}).get("$defs", {}))

    def _outline(self, entry: Entry, name: str) -> tuple[Subject, dict[str, Any]]:
        """All of a skill that does not depend on its neighbours."""
        effect = self._overrides.skills.get(name, SkillOverride()).effect or effect_of(entry, name)
        auth = plan_auth(entry, self._schemes, self._report)
        used = [self._schemes[scheme] for option in auth or () for scheme in option]
        resource = resource_of(entry, name)
        request = plan_request(
            entry,
            self._document,
            self._inputs,
            signed={(scheme.kind, scheme.name.lower()) for scheme in used},
            resource=" ".join(resource),
            language=self._language,
        )
        request = self._examples.checked(request, entry.place)
        reply = plan_reply(entry, name, self._document, self._outputs)
        fields, many = self._reply_fields(entry, reply)
        subject = Subject(
            entry,
            name,
            namespace_of(entry),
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
        examples = self._examples.plan(request, reply, errors, entry.place, reads=effect == "read")
        return subject, {"auth": auth, "reply": reply, "errors": errors, "examples": examples}

    def _skill(
        self, subject: Subject, parts: dict[str, Any], neighbours: list[Subject], suppliers: dict[str, list[str]]
    ) -> Skill:
        entry, override = subject.entry, self._overrides.skills.get(subject.name, SkillOverride())
        wording = word(subject, neighbours, override, self._language)
        if not wording.description.endswith(wording.not_for or wording.use_when):
            place = pointer("overrides.yaml#", "skills", subject.name)
            self._report.warn(
                "long-override", place, "The description is over its limit and is cut.", "Shorten the text."
            )
        server, example = plan_server(entry), parts["examples"][0].arguments
        if server and self._server and server.url.startswith("/"):  # the operation's own base path, on the usual host
            server = replace(self._server, url=re.sub(r"(?<![:/])/.*|$", "", self._server.url, count=1) + server.url)
        return Skill(
            name=subject.name,
            basis=_basis(subject),
            namespace=subject.namespace,
            version=FIRST_VERSION,
            method=entry.method,
            path=entry.path,
            effect=subject.effect,
            effect_overridden=override.effect is not None,
            wording=wording,
            tags=[one_line(tag) for tag in entry.operation.tags or ()],
            triggers=override.triggers,
            owner=override.owner or self._overrides.owner,
            security=Security(permissions=[f"{subject.namespace}:{subject.effect}"], audit=subject.effect != "read"),
            hosts=hosts_of(server or self._server),
            server=None if server == self._server else server,
            request=name_suppliers(subject.request, suppliers, self._language),
            routing=plan_routing(subject, wording, override, example, self._inputs.schemas, suppliers),
            cases=starter_cases(subject, example, self._language),
            **parts,
        )

    def _reply_fields(self, entry: Entry, reply: Reply) -> tuple[dict[str, str | None], bool]:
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


def _basis(subject: Subject) -> str:
    operation, schema = subject.entry.operation, subject.request.schema
    arguments = {name: found["description"] for name, found in schema["properties"].items()}
    said = [one_line(text or "") for text in (operation.summary, operation.description)]
    return digest(json.dumps([said, arguments, sorted(schema.get("required", ()))], sort_keys=True))


def _bare(schema: Any) -> Any:
    """Replies are only checked against their schemas, so those keep no notes."""
    if not isinstance(schema, dict):
        return schema
    return {key: value for key, value in map_children(schema, _bare).items() if key not in NOTES}
