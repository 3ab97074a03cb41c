"""Which objects are people, going by what a skill, its schemas and their keys are called."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from skillgen_runtime.contract import SkillSpec
from skillgen_runtime.language import snake
from skillgen_runtime.schema import DEFS, children

ROOT = ""  # stands for the arguments or the reply as a whole, among keys

_PERSON = re.compile(
    r"(.*_)?(person|people|individual|human|me|myself|user|member|staff|profile|contact|customer|client|lead|subscriber"
    r"|patient|doctor|physician|practitioner|nurse|employee|worker|manager|candidate|applicant|student|teacher|guardian"
    r"|guest|visitor|passenger|travell?er|driver|attendee|participant|invitee|speaker|player|friend|spouse|resident"
    r"|author|owner|creator|committer|pusher|tagger|actor|assignee|reviewer|approver|reporter|requester|organi[sz]er"
    r"|collaborator|contributor|maintainer|follower|following|watcher|stargazer|admin|recipient|sender|signer|donor"
    r"|buyer|seller|payer|payee|beneficiary|beneficiarie|(card|account|policy)?holder|billing|shipping"
    r"|\w+ed_by|assigned_to|(bill|ship)_to)s?|.*(用户|客户|患者|员工|会员|联系人)"
)
# Words that say how a thing is wrapped or fetched, and not what it is.
_WRAPPER_WORD = re.compile(
    r"(data|item|result|record|row|value|entry|entrie|edge|node|hit|source|resource|attribute|propertie|field|content"
    r"|embedded|body|payload|list|page|collection|object|detail|info|summary|response|request|reply|input|output|dto"
    r"|model|option|search|query|find|lookup|get|create|update|edit|batch|bulk|all|current|json|xml|v?\d+)s?"
)
_QUALIFIER = re.compile(r"_(by|for|of|in|with|from|to)_.*")


@lru_cache(maxsize=4096)
def means_person(name: str) -> bool | None:
    """Whether a name means a person: `UserList` does, `user_repos` does not, and `items` gives None."""
    words = _QUALIFIER.sub("", snake(name)).split("_")
    while words and (not words[-1] or _WRAPPER_WORD.fullmatch(words[-1])):
        words.pop()
    return bool(_PERSON.fullmatch("_".join(words))) if words else None


@lru_cache(maxsize=4096)
def person_keys(spec: SkillSpec) -> frozenset[str]:
    """The keys under which this skill's schemas put a person, with ROOT if the skill itself is about people."""
    path = spec.handler.resource_path
    names = [spec.name, spec.input_model.__name__, spec.output_model.__name__ if path is None else path]
    schemas = [(spec.input_schema, spec.input_schema.get("$defs", {})), *spec.handler.reply_schemas()]
    keys = {key for schema, definitions in schemas for key in _keys_in(schema, definitions)}
    return frozenset(keys | {ROOT} if any(map(means_person, names)) else keys)


def _keys_in(schema: Any, definitions: Mapping[str, Any]) -> Iterator[str]:
    pending, seen = [(ROOT, schema)], set()
    while pending:
        key, node = pending.pop()
        if not isinstance(node, dict):
            continue
        if (name := node.get("$ref", "").removeprefix(DEFS)) and (key, name) not in seen:
            seen.add((key, name))
            pending.append((key, definitions.get(name)))
            if means_person(name):
                yield key
        pending += node.get("properties", {}).items()
        pending += ((key, child) for child in children(node | {"properties": {}}))
