"""The frozen plan of a package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from skillgen.plan.identity.naming import SkillIdentity
from skillgen.project.history import History, SkillRecord
from skillgen.project.overrides import SkillOverride
from skillgen.spec.normalise import OperationEntry
from skillgen_runtime.contract import Arg, Body, CallPolicy, Effect, Example, Failure, Scheme, Security, Server
from skillgen_runtime.language import Language
from skillgen_runtime.schema import Schema


@dataclass(frozen=True, kw_only=True)
class RequestPlan:
    """A skill's arguments. `schema` refers to the shared input schemas, and `wanted` is what a usual call gives.

    `first_names` has each argument's name before overrides, and `descriptions` the document's text under that name.
    """

    schema: Schema
    arguments: Mapping[str, Arg]
    body: Body | None
    wanted: Sequence[str]
    documented: Sequence[Mapping[str, object]]
    undescribed: Sequence[str]
    first_names: Mapping[str, str]
    descriptions: Mapping[str, str]
    identifier: str | None  # the argument that fills the path's last placeholder
    idempotency_key: str | None
    pins: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    places: Mapping[str, Arg] | None = None  # `arguments` with the pinned ones, if there are any
    hidden: Sequence[Sequence[str]] = ()  # as `CallPolicy` has them
    override_keys: Sequence[str] = ()  # the keys of `arguments` that pin or hide something here, or describe a field
    required_before_pins: Sequence[str] = ()  # what the document itself requires, pinned or not


@dataclass(frozen=True, kw_only=True)
class ReplyPlan:
    """A skill's successful replies. `output` names a shared schema or, if it is not JSON, a model of the runtime."""

    schemas: Mapping[str, str | None]
    output: str
    accept: str | None
    status: int
    documented: Sequence[object]
    subject_fields: Sequence[str] = ()  # those of the thing that it is about, inside any envelope
    is_list: bool = False  # whether it holds a list of those things
    headers: Sequence[str] = ()  # those that the document declares, in lower case
    secret_headers: Sequence[str] = ()  # those of them that hold a secret, which their name alone does not show


@dataclass(frozen=True, kw_only=True)
class Outline:
    """All of a skill that does not depend on other skills. `fields` maps its reply's fields to their descriptions."""

    entry: OperationEntry
    identity: SkillIdentity
    override: SkillOverride
    name: str
    namespace: str
    resource: str
    effect: Effect
    effect_reason: str = ""
    auth: Sequence[Mapping[str, Sequence[str]]] | None
    request: RequestPlan
    reply: ReplyPlan
    errors: Mapping[int, Failure]
    fields: Mapping[str, str | None]
    many: bool  # whether the reply is a list of things
    examples: Sequence[Example] = ()


@dataclass(frozen=True, kw_only=True)
class WordingPlan:
    """A description and its parts. `rule` is the part of `use_when` that says which arguments are alternatives.

    `headline` is the skill's title. `opening` is what `summary` opens with: the headline, or a fuller sentence.
    """

    headline: str
    opening: str
    summary: str
    use_when: str
    rule: str
    not_for: str
    description: str


@dataclass(frozen=True, kw_only=True)
class RoutingPlan:
    """What search indexes. `identifiers` maps the prefix of an example's id, such as ORD, to what it identifies."""

    headline: str
    about: Sequence[str]
    use_when: Sequence[str]
    terms: str
    details: str
    paraphrases: Sequence[str]
    identifiers: Mapping[str, str]
    suppliers: Mapping[str, Sequence[str]]
    finds_by_name: bool
    deprecated: bool


@dataclass(frozen=True, kw_only=True)
class SkillPlan:
    """All that is decided about one skill.

    `basis` is a digest of what the document says of the operation, which drafts and overrides are written for.
    `id` stays the same whatever the document or an override renames. `given` is what the manifest is to remember.
    """

    id: str
    name: str
    basis: str
    given: SkillRecord
    namespace: str
    version: str
    operation: str
    method: str
    path: str
    effect: Effect
    effect_reason: str = ""
    lowered_from: Effect | None = None  # the effect that it would have but for a rule of the overrides
    wording: WordingPlan
    tags: Sequence[str]
    triggers: Sequence[str]
    owner: str | None
    security: Security
    policy: CallPolicy
    hosts: Sequence[str]
    server: Server | None
    auth: Sequence[Mapping[str, Sequence[str]]] | None
    request: RequestPlan
    reply: ReplyPlan
    errors: Mapping[int, Failure]
    examples: Sequence[Example]
    routing: RoutingPlan
    cases: Sequence[Mapping[str, object]]
    drafted_cases: Sequence[Mapping[str, object]] = ()
    user_messages: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Plan:
    name: str
    title: str
    language: Language
    env_prefix: str
    server: Server | None
    schemes: Mapping[str, Scheme]
    fallback_scheme: str
    skills: Sequence[SkillPlan]
    topics: Mapping[str, str]
    unservable: Sequence[Mapping[str, object]]
    inputs: Mapping[str, Schema]
    outputs: Mapping[str, Schema]
    described_outputs: Mapping[str, Schema]  # `outputs` with the document's descriptions, under `$comment`
    retired: Mapping[str, SkillRecord]

    @property
    def history(self) -> History:
        skills = {skill.operation: skill.given.model_copy(update={"version": skill.version}) for skill in self.skills}
        return History(skills=skills, retired=dict(self.retired))
