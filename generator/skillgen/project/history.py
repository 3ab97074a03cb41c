"""What earlier generations gave each operation, and which operation of a new document each one has become."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, Field

from skillgen.support.prose import one_line
from skillgen_runtime.common.digests import short_digest

if TYPE_CHECKING:
    from skillgen.spec.normalise import OperationEntry

OmitIfEmpty = Field(exclude_if=lambda value: not value)
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_VERSION = re.compile(r"/v\d+(\.\d+)*((alpha|beta)\d*)?(?=/|$)")


class SkillRecord(BaseModel):
    """What a skill was given. The `first_` fields are set when an override has replaced what skillgen gave.

    `arguments` maps the names that skillgen gave to "location wire-name". `effect_overridden` says that the effect is
    the user's word, which the generated tests do not doubt. `basis` is a digest of the operation's text, and
    `written_for` pairs a digest of the override's wording with the basis that it was first seen with.
    """

    name: str
    first_name: Annotated[str, OmitIfEmpty] = ""
    namespace: str
    first_namespace: Annotated[str, OmitIfEmpty] = ""
    version: str
    effect: str = ""
    effect_overridden: bool = False
    derived_effect: Annotated[str, OmitIfEmpty] = ""  # what the document gives, if the effect is overridden
    error_codes: dict[str, str]
    arguments: Annotated[dict[str, str], OmitIfEmpty] = {}
    renamed_arguments: Annotated[dict[str, str], OmitIfEmpty] = {}
    former_arguments: Annotated[list[str], OmitIfEmpty] = []
    signature: Annotated[str, OmitIfEmpty] = ""
    basis: Annotated[str, OmitIfEmpty] = ""
    written_for: Annotated[tuple[str, str] | None, OmitIfEmpty] = None

    @property
    def id(self) -> str:
        return self.first_name or self.name

    @property
    def document_effect(self) -> str:
        """The effect without the skill's overrides. It is empty where an older manifest does not tell."""
        return self.derived_effect if self.effect_overridden else self.effect


class History(BaseModel):
    """The skills of earlier generations, by operation. The `retired` ones are gone, but their names stay taken."""

    skills: dict[str, SkillRecord] = {}
    retired: dict[str, SkillRecord] = {}


def signature_of(entry: "OperationEntry") -> str:
    texts = (entry.operation.operationId, one_line(entry.operation.summary or ""))
    return short_digest(repr((entry.method, *texts)), 6) if all(texts) else ""


def shape_of(key: str) -> str:
    return _PLACEHOLDER.sub("{}", key)


def _unversioned(key: str) -> str:
    return _VERSION.sub("", shape_of(key))


def recognise(entries: Sequence["OperationEntry"], history: History) -> dict[str, str]:
    """For each operation that is known, the key that it has in the history. A doubtful match is no match."""
    criteria: tuple[Callable[[str, str], Hashable], ...] = (
        lambda key, _: key,
        lambda key, _: shape_of(key),
        lambda key, _: _unversioned(key),
        lambda _, signature: signature,
    )
    new = {entry.key: signature_of(entry) for entry in entries}
    pools = [{key: record.signature for key, record in pool.items()} for pool in (history.skills, history.retired)]
    found = {}
    for criterion in criteria:
        for pool in pools:
            before, now = _unique(pool, criterion), _unique(new, criterion)
            for shared in before.keys() & now.keys():
                found[now[shared]] = before[shared]
                del new[now[shared]], pool[before[shared]]
    return found


def _unique(signatures: Mapping[str, str], criterion: Callable[[str, str], Hashable]) -> dict[Hashable, str]:
    groups = defaultdict(list)
    for key, signature in signatures.items():
        groups[criterion(key, signature)].append(key)
    return {shared: keys[0] for shared, keys in groups.items() if shared and len(keys) == 1}


def place_of(location: str, wire: str | None) -> str:
    """Where an argument goes, as `SkillRecord.arguments` has it."""
    return location if wire is None else f"{location} {wire.lower() if location == 'header' else wire}"


def kept_arguments(record: SkillRecord, old_key: str, new_key: str) -> dict[str, str]:
    """The name for each place. A path parameter's own name is never sent, so it is known by its position."""
    old, new = _PLACEHOLDER.findall(old_key), _PLACEHOLDER.findall(new_key)
    in_step = _unversioned(old_key) == _unversioned(new_key)
    moved = {f"path {was}": f"path {now}" for was, now in zip(old, new, strict=True)} if in_step else {}
    return {moved.get(place, place): name for name, place in record.arguments.items()}
