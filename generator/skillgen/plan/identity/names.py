"""What an operation's path names: its segments, its namespace and its resource."""

import keyword
import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from openapi_pydantic import Parameter

from skillgen.plan.identity.compounds import prose_words, split_compounds
from skillgen.spec.normalise import OperationEntry
from skillgen.support.module_names import is_namespace
from skillgen_runtime.language.words import PREPOSITIONS, VERBS, head_noun, plural, shorten, singular, split, wordset

PORTABLE = re.compile(r"[a-z][a-z0-9_]{0,63}")
READ_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")
_BOILERPLATE = re.compile(r"apis?|rest|json|v?\d+(\.\d+)*((alpha|beta)\d*)?|api\d+|controller")
ID_WORDS = wordset("id ids uuid guid gid sid arn key name number num no slug code or identifier alias")
# These stand in a name or a path, and are no kind of thing that could be missing.
_NOT_THINGS = wordset(
    "info information detail details list count all parent resource path value type by query keyword term"
)
_QUALIFIERS = wordset("type format mode lang language status")  # as in /stops/{id}/route_type/{route_type}
_NEVER_MISSING = wordset(
    "uuid guid name data bulk batch short full first last display self me new date day param parameter pageno filter"
)
_MAKING = wordset("create add insert register open")
VERSION = re.compile(r"v\d+((alpha|beta)\d*)?")
EXTENSION = re.compile(r"\.(json|xml|php|aspx?|atom|html?|do|cgi|jsp|\{[^{}]*\})$|(?<=.)\{\w*(Extension|[Ff]ormat)\}$")
_FORMAT_SUFFIX = re.compile(
    r"(?i)(\.json|\.\{(\w*format|ext|\w*extension|(content|media)[_-]?type|fmt|output)\}|(?<=[^/])\{mediaTypeExtension\})$"
)


def bare_path(entry: OperationEntry) -> str:
    """The path without its query and a suffix such as `.{format}`, which identifies nothing."""
    return _bare(entry.path)


@cache
def _bare(path: str) -> str:
    return _FORMAT_SUFFIX.sub("", re.split(r"[?#]", path)[0])


def segments(entry: OperationEntry) -> list[str]:
    """The path's segments, without versions and the like."""
    return list(_segments(entry.path))


@cache
def _segments(path: str) -> tuple[str, ...]:
    found = re.split(r"/|(?<=\}):", _bare(path))
    return tuple(part for part in found if "{" in part or not all(map(_BOILERPLATE.fullmatch, split(part))))


def path_pattern(parts: Sequence[str]) -> tuple[str, ...]:
    """The segments, with the same mark for every placeholder."""
    return tuple("{}" if "{" in part else part for part in parts)


def last_segment(entry: OperationEntry) -> str:
    return "".join(segments(entry)[-1:])


def namespace_of(entry: OperationEntry) -> str:
    sources = [*(entry.operation.tags or ())[:1], *(part.split(".")[0] for part in segments(entry) if "{" not in part)]
    spelled = ([word for word in split(source) if not re.fullmatch(r"api\d+|controller", word)] for source in sources)
    name = shorten(next(filter(None, spelled), ["general"]), 40)
    name = name if name[0].isalpha() else f"api_{name}"
    name = plural(name) if keyword.iskeyword(name) else name
    return name if is_namespace(name) else f"{name}_api"


def collections_of(entry: OperationEntry) -> list[str]:
    """The collections in an id such as Google's `service.projects.topics.get`, whose path may not name them."""
    parts = (entry.operation.operationId or "").split(".")
    return parts[1:-1] if all(map(str.isalnum, parts)) else []


def resource_of(entry: OperationEntry, name: str) -> list[str]:
    """The words for the thing that the operation looks up, and that may not be found."""
    parts = [EXTENSION.sub("", part) for part in segments(entry)]
    words = _looked_up(entry, parts, name) or _named_thing(name, parts)
    return [*words[-4:-1], singular(words[-1])]


def names_a_thing(entry: OperationEntry, resource: Sequence[str]) -> bool:
    """Whether the document shows the resource to be a kind of thing that a call asks for by name."""
    noun, words = resource[-1], split_compounds(entry, entry.path)
    literals = split_compounds(entry, re.sub(r"\{[^{}]*\}", "/", entry.path))
    is_collection = any(singular(word) == noun != word for word in literals) or bool(collections_of(entry))
    has_identifier = any(word == noun and following in ID_WORDS for word, following in pairwise(words))
    is_listed = is_collection or f"{noun} id" in " ".join(words)
    is_vague = len(noun) < 2 or noun in VERBS or (len(resource) == 1 and noun in _NEVER_MISSING)
    if noun == "id" or (is_vague and not is_listed) or (noun == "item" and not {"item", "items"} & {*words}):
        return False
    own = split(entry.operation.operationId or "")
    if "{" not in bare_path(entry):
        if {"list", "search", "all"} & {*words, *own, *split(entry.operation.summary or "")}:
            return False  # a list with nothing in it is still found
        required = [one for one in entry.operation.parameters or () if isinstance(one, Parameter) and one.required]
        required = [one for one in required if f"{{{one.name}}}" not in entry.path.partition("?")[0]]
        return bool(required or entry.operation.requestBody) and noun in map(singular, words)
    is_spoken_of = {*map(singular, resource)} <= {*prose_words(entry), *map(singular, own)}
    return is_collection or has_identifier or is_spoken_of or noun == "user" or words.count(noun) > 1


def creates_resource(entry: OperationEntry, name: str, resource: Sequence[str]) -> bool:
    """Whether the resource is the very thing that the operation makes, which therefore cannot be missing."""
    verb, *nouns = name.split("_")
    below = split(bare_path(entry).rpartition("}")[2])
    is_making = verb in _MAKING and entry.method in ("POST", "PUT") and "or" not in nouns
    return is_making and head_noun(nouns) == resource[-1] and set(below) <= _MAKING | {"new", "json"}


def _looked_up(entry: OperationEntry, parts: Sequence[str], name: str) -> list[str]:
    """What the path's last placeholder identifies, going by its own name and the segment before it."""
    holders = [index for index, part in enumerate(parts) if "{" in part]
    if not holders:
        return []
    last = max((index for index in holders if not _QUALIFIERS & {*split(parts[index])[-1:]}), default=holders[-1])
    placeholder = split_compounds(entry, parts[last].partition("{")[2].partition("}")[0])
    if placeholder in (["username"], ["user", "name"]):
        return ["user"]
    own = [word for word in placeholder if word not in ID_WORDS and len(word) > 1]
    own = [] if set(own) <= _NOT_THINGS or "or" in placeholder else own
    spelled = (split_compounds(entry, part) for part in parts[:last] if "{" not in part)
    literals = [[word for word in words if not VERSION.fullmatch(word)] for words in spelled]
    literals = [words for words in literals if words]
    # In /variables/name/{name} and /users/by-email/{email}, the middle segment only says how the thing is found.
    literals = [words for words in literals if words not in (["get"], ["find"], ["show"], ["update"], ["delete"])]
    while literals and (literals[-1][0] == "by" or set(literals[-1]) <= ID_WORDS - {"key", "alias", "code", "ids"}):
        own = [] if set(own) <= set(literals[-1]) else own
        literals.pop()
    if not literals:
        owners = [owner for owner in collections_of(entry) if owner not in parts[last:]]
        return own or split("".join(owners[-1:]))
    before, (verb, *nouns) = literals[-1], name.split("_")
    before = before[:-1] if len(before) > 1 and before[-1] in ("info", "details") else before
    is_noun = not {before[0], before[-1]} & (VERBS | PREPOSITIONS | {verb})
    is_noun = is_noun and not before[-1][-1].isdigit() and before[-1] not in ("extended", "latest")
    if not is_noun or (own and "{" in parts[last - 1]):
        return own
    if own and name.endswith(f"_for_{'_'.join(own)}") and singular(before[-1]) != head_noun(nouns):
        return own  # add_dns_record_for_domain, at /dns/{domain}
    is_longer = len(own) > len(before) and (before[-1] in own or before[-1] not in nouns or len(literals) > 1)
    if own and singular(before[-1]) == before[-1] and (is_longer or before[-1].endswith(("ing", "ed"))):
        return own  # /scale/{scale_pool_id}, /following/{user}
    return before


def _named_thing(name: str, parts: Sequence[str]) -> list[str]:
    """The noun in a skill's name, whole if a segment of the path has it as a compound."""
    words = [word for word in name.split("_")[1:] if not VERSION.fullmatch(word) and not word.isdigit()]
    end = next((index for index, word in enumerate(words) if index and word in PREPOSITIONS), len(words))
    nouns = [word for word in words[:end] if word not in _NOT_THINGS - {"type"} and word not in PREPOSITIONS]
    compounds = ([*map(singular, split(part))] for part in reversed(parts))
    spelled = [*map(singular, nouns)]
    return next((one for one in compounds if one and spelled[-len(one) :] == one), [head_noun(nouns) or "item"])
