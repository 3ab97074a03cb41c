"""`overrides.yaml`: the user's settings for skills, which outrank the drafts and the document."""
# ruff: noqa: RUF012 - these are Pydantic models, which copy their defaults

import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from skillgen.project.policy_keys import Documented, Pin, PolicyKeys, Sentence
from skillgen.project.strict import ARGUMENT, NAME, EmptyIfNull, Lines, OrEmpty, read_stored
from skillgen.support.module_names import is_namespace, is_reserved
from skillgen_runtime.common.digests import short_digest
from skillgen_runtime.contract import Effect

FILE_NAME = "overrides.yaml"
SCHEMA_FILE = "overrides.schema.json"
_WORDING = {"description", "use_when", "not_for", "triggers", "paraphrases", "user_messages", "arguments"}


def _check_module_name(name: str) -> str:
    if is_reserved(name):
        raise ValueError("No Python module can have this name")
    return name


def _check_namespace(name: str) -> str:
    if not is_namespace(name):
        raise ValueError("Python or the package itself already uses this name")
    return name


Name = Annotated[str, Field(pattern=NAME), AfterValidator(_check_module_name)]
Namespace = Annotated[Name, AfterValidator(_check_namespace)]


class ArgumentOverride(Documented):
    name: Annotated[str, Field(pattern=ARGUMENT)] | None = None
    """The name that models and programs use. What is sent to the API does not change."""
    description: Sentence | None = None
    """Replaces the document's description."""
    pin: Pin | Literal[False] | None = None
    """The host sets this argument, and a model neither sees nor sets it. False lifts a pin, and keeps plumbing."""
    hide: bool | None = None
    """True takes it away from models and programs, and it is never sent. False brings it back."""
    credential: bool | None = None
    """Whether this is the API's credential, which the host gives. Default: guessed from its name and description."""


class ExampleOverride(Documented):
    title: Sentence | None = None
    """What the example shows."""
    arguments: Annotated[dict[str, Any], OrEmpty] = {}
    """They must fit the skill's schema."""
    data: Any = None
    """The API's reply. Default: that of the generated example."""


Arguments = Annotated[dict[str, Annotated[ArgumentOverride, OrEmpty]], OrEmpty]
Messages = Annotated[dict[str, Sentence], OrEmpty]


class SkillOverride(PolicyKeys):
    name: Name | None = None
    """The skill's name. This entry keeps its key."""
    namespace: Namespace | None = None
    """The skill's namespace, which is also its folder."""
    description: Sentence | None = None
    """Replaces all of the derived description. Your own use_when and not_for follow it."""
    use_when: Lines | None = None
    """When to use the skill. It replaces the derived text; an empty string removes that."""
    not_for: Lines | None = None
    """What the skill is not for, naming the one to use instead. An empty string removes the derived text."""
    triggers: Lines = []
    """A request with one of these phrases always goes to this skill."""
    paraphrases: Lines = []
    """Other ways in which users ask for it, for search."""
    examples: Annotated[list[ExampleOverride], EmptyIfNull(list)] = []
    """Successful calls. They come before the generated ones."""
    user_messages: Messages = {}
    """What to tell the user, by error code, or under `success`."""
    arguments: Arguments = {}
    """By the name that skillgen gave the argument. A field inside one goes by a dotted name: address.country."""
    effect: Effect | None = None
    """Only a destructive skill needs confirmation, and only a read is safe to repeat."""
    owner: str | None = None
    """Who answers for the skill."""
    tags: Lines | None = None
    """They replace the document's tags."""
    exclude: bool | None = None
    """True leaves the skill out. False keeps it in, whatever the package's patterns say."""
    fallback: str | None = None
    """A lighter skill that answers when this one is unavailable."""
    settled_by: Lines | None = None
    """The read skills that show whether this write happened."""
    waive: Lines = []
    """Lint rules that do not apply."""
    reviewed: str | float | None = None
    """Any text, such as a date. Changing it says that this entry still fits an operation whose text has changed."""

    def wording_digest(self) -> str:
        wording = self.model_dump(include=_WORDING, exclude_defaults=True)
        if not any(one.description for one in self.arguments.values()):
            wording.pop("arguments", None)
        return short_digest(json.dumps([wording, self.reviewed], sort_keys=True), 6) if wording else ""


def _one_or_many(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Patterns = Annotated[
    list[Sentence], Field(min_length=1), BeforeValidator(_one_or_many, json_schema_input_type=str | list[str])
]
Effects = Annotated[
    list[Effect], Field(min_length=1), BeforeValidator(_one_or_many, json_schema_input_type=Effect | list[Effect])
]


class RuleMatch(Documented):
    """All that is given must hold. Of a list, one is enough."""

    name: Patterns = []
    """A glob on the skill's name."""
    tag: Patterns = []
    """A glob on one of the operation's tags in the document."""
    path: Patterns = []
    """A glob on the operation's path, such as /admin/*."""
    method: Patterns = []
    """The operation's HTTP method."""
    effect: Effects = []
    """The effect that the skill has from the document, the earlier rules and its own entry."""


class OverrideRule(Documented):
    match: RuleMatch
    """The skills that the rule is for. {} matches all."""
    set: Annotated[SkillOverride, OrEmpty]
    """Any keys of a skill's entry."""


NO_SKILL_OVERRIDE, _NO_ARGUMENT_OVERRIDE = SkillOverride(), ArgumentOverride()


class Overrides(PolicyKeys):
    """Your word on a package of skills. Run `skillgen update` to apply it."""

    model_config = ConfigDict(title="skillgen overrides")

    format: Literal[1] = 1
    """The version of this file's format."""
    owner: str | None = None
    """For every skill that names no owner."""
    namespace: Namespace | None = None
    """One namespace for every skill that is given no other."""
    namespaces: Annotated[dict[str, Namespace], OrEmpty] = {}
    """New names for namespaces."""
    use_when: Lines = []
    """Added to every skill's description."""
    not_for: Lines = []
    """Added to every skill's description."""
    user_messages: Messages = {}
    """What to tell the user, by error code, or under `success`."""
    arguments: Arguments = {}
    """For every skill that has an argument of this name."""
    effect: Effect | None = None
    """The least effect of a skill that sets none of its own. It never lowers one."""
    tags: Lines = []
    """Added to every skill's tags."""
    exclude: Lines = []
    """Skills to leave out: globs on a skill's name, or patterns as for --exclude."""
    waive: Lines = []
    """Lint rules that apply to no skill."""
    rules: Annotated[list[OverrideRule], EmptyIfNull(list)] = []
    """Overrides for every skill that matches. They apply in order, and a skill's own entry comes last."""
    skills: Annotated[dict[str, Annotated[SkillOverride, OrEmpty]], OrEmpty] = {}
    """By the name that skillgen gave the skill."""

    def fingerprint(self) -> str:
        """A digest of what generation uses. Waivers are read by `lint` itself."""
        skills = {name: own.model_dump(exclude={"waive"}, exclude_defaults=True) for name, own in self.skills.items()}
        shared = self.model_dump(exclude={"format", "owner", "waive", "skills"}, exclude_defaults=True)
        used = [self.owner, {name: own for name, own in skills.items() if own}, *([shared] if shared else [])]
        return short_digest(json.dumps(used, sort_keys=True), 6)

    def of(self, name: str) -> SkillOverride:
        return self.skills.get(name) or NO_SKILL_OVERRIDE

    def argument(self, skill: str, first_name: str, name: str | None = None) -> ArgumentOverride:
        """An argument's name and description, from the skill's overrides or else from the package's."""
        holders = (self.of(skill).arguments, self.arguments)
        found = [holder[key] for holder in holders for key in (first_name, name) if key in holder and key]
        if not found:
            return _NO_ARGUMENT_OVERRIDE
        return ArgumentOverride(
            name=next((one.name for one in found if one.name), None),
            description=next((one.description for one in found if one.description), None),
        )


def read_overrides(content: Any, name: str) -> Overrides:
    return read_stored(Overrides, content, name, "bad-override")
