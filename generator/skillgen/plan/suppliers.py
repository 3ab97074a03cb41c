"""Which skills yield the identifiers that other skills need: from `links`, paths and reply schemas."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast
from urllib.parse import unquote

from openapi_pydantic import Link, Response

from skillgen.plan.descriptions import Subject
from skillgen.plan.model import RequestPlan
from skillgen.plan.names import segments
from skillgen.plan.phrases import say, series
from skillgen.support.prose import join
from skillgen_runtime.language.languages import Language
from skillgen_runtime.language.words import head_noun, plural, singular, split, wordset
from skillgen_runtime.schema.core import DEFS, Schema

_ID_WORDS = wordset("id gid sid uuid uri arn number no code key sha")
_SEARCH_WORDS = wordset("q query search keyword term text name")
_WRAPPERS = wordset("items data results object response reply full compact")
_MAX_SUPPLIERS = 3
_MAX_CANDIDATES = 200
_REPLY_DEPTH = 3


class _Offer(NamedTuple):
    """`models` names the reply's schemas for this noun, and is None when the reply only mentions its identifier."""

    worth: float
    subject: Subject
    models: frozenset[str] | None
    shape: tuple[str, ...]


def find_suppliers(subjects: Sequence[Subject], outputs: Mapping[str, Schema]) -> dict[str, dict[str, list[str]]]:
    """For each skill, its identifier arguments and the skills that yield each, best first.

    Only a link names a write: nobody should be advised to change something in order to look it up.
    """
    linked = _links(subjects)
    needs = {subject.name: dict(_needs(subject)) for subject in subjects}
    offers: defaultdict[str, list[_Offer]] = defaultdict(list)
    collections = {}
    for subject in (found for found in subjects if found.effect == "read" and found.entry.method != "HEAD"):
        yielded, shape = _yields(subject, outputs), _shape(segments(subject.entry))
        for noun, models in yielded.items():
            offers[noun].append(_Offer(_ease(subject), subject, models, shape))
        if subject.many:
            models = frozenset(name for found in yielded.values() for name in found or ())
            collections[shape] = _Offer(_ease(subject) + 1, subject, models, shape)
    for listed in offers.values():
        listed.sort(key=lambda offer: (offer.models is None, -offer.worth, offer.subject.name))
    findable = {noun for noun, some in offers.items() for o in some if _lists(o, [noun]) and not needs[o.subject.name]}

    def usable(noun: str, at_hand: set[str]) -> list[_Offer]:
        return [o for o in offers[noun][:_MAX_CANDIDATES] if {*needs[o.subject.name].values()} <= at_hand - {noun}]

    found: dict[str, dict[str, list[str]]] = {}
    for subject in subjects:
        own, found[subject.name] = needs[subject.name], {}
        for argument, arg in subject.request.arguments.items():
            inferred = []
            if argument in own:
                noun, at_hand = own[argument], {*own.values()}
                thing = _thing(arg.name or "") or [noun]
                near, parent = usable(noun, at_hand), collections.get(_parent(subject, arg.name) or ())
                if not parent and all(offer.models is None for offer in near):  # two lookups beat a mere mention
                    near += [offer for offer in usable(noun, at_hand | findable) if _lists(offer, thing)]
                inferred = _named_for(_likeliest(near, parent), thing)
            declared = linked.get((subject.name, arg.name), [])
            ranked = sorted([*inferred[:1], *declared, *inferred[1:]], key=lambda one: one.effect != "read")
            if names := list(dict.fromkeys(one.name for one in ranked if one is not subject))[:_MAX_SUPPLIERS]:
                found[subject.name][argument] = names
    return found


def name_suppliers(request: RequestPlan, suppliers: Mapping[str, Sequence[str]], language: Language) -> RequestPlan:
    """The request with each identifier's description saying where to get it."""
    properties = dict(request.schema["properties"])
    for argument, names in suppliers.items():
        spaced = [name if language == "en" else f" {name} " for name in names[:2]]
        sentence = say("supplied", language, names=series(spaced, "or", language).strip())
        properties[argument] = properties[argument] | {
            "description": join([properties[argument]["description"], sentence])
        }
    return replace(request, schema=request.schema | {"properties": properties})


def _lists(offer: _Offer, thing: list[str]) -> bool:
    """Whether it is a collection of the very thing: /doctors/{id}/slots for a slot."""
    ends = split("".join(offer.shape[-1:]))[-1:] == [plural(thing[-1])]
    return ends and offer.models is not None and offer.subject.many and _is_named_for(offer.subject, thing)


def _is_named_for(subject: Subject, thing: list[str]) -> bool:
    return {*thing} <= {*map(singular, split(f"{subject.name} {subject.entry.path}"))}


def _likeliest(offers: list[_Offer], parent: _Offer | None) -> list[Subject]:
    """A noun such as "cluster" may name several things, so where the path has a collection, that says which."""
    about = [offer for offer in offers if offer.models is not None]
    if parent:
        home, models = parent.shape, parent.models or frozenset()
        about = [o for o in about if models & (o.models or set()) or o.shape[: len(home)] == home]
        about = [parent, *about]
    # A field that few replies have, such as a tracking number, is worth pointing at even as a mere mention.
    chosen = about or (offers if len(offers) <= _MAX_SUPPLIERS else [])
    return [offer.subject for offer in sorted(chosen, key=lambda offer: (-offer.worth, offer.subject.name))]


def _named_for(subjects: list[Subject], thing: list[str]) -> list[Subject]:
    """Where some are named for the very thing, a skill for other entries or items is no supplier of it."""
    named = {one.name for one in subjects if _is_named_for(one, thing)}
    return [one for one in subjects if not named or one.name in named or finds_by_name(one)]


def _thing(argument: str) -> list[str]:
    return [word for word in map(singular, split(argument)) if word not in _ID_WORDS and word != "or"]


def _links(subjects: Sequence[Subject]) -> dict[tuple[str, str | None], list[Subject]]:
    by_id = {subject.entry.operation.operationId: subject for subject in subjects}
    by_place = {subject.entry.place.partition("#")[2]: subject for subject in subjects}
    found: dict[tuple[str, str | None], list[Subject]] = defaultdict(list)
    for source in subjects:
        for response in cast(dict[str, Response], source.entry.operation.responses).values():
            for link in cast(dict[str, Link], response.links or {}).values():
                place = unquote((link.operationRef or "").partition("#")[2])
                target = by_id.get(link.operationId) if link.operationId else by_place.get(place)
                for name, value in (link.parameters or {}).items():
                    if target and "$response." in str(value) and not _echoes(source, name):
                        found[target.name, name].append(source)
                        found[target.name, name.partition(".")[2]].append(source)  # as in `path.id`
    return dict(found)


def _echoes(source: Subject, name: str) -> bool:
    """A skill that was given the identifier is no way to find it."""
    return any(source.request.arguments[argument].name == name for argument in source.request.wanted) and name != "id"


def _shape(parts: Sequence[str]) -> tuple[str, ...]:
    return tuple("{}" if "{" in part else part for part in parts)


def _parent(subject: Subject, placeholder: str | None) -> tuple[str, ...] | None:
    parts = segments(subject.entry)
    return next((_shape(parts[:index]) for index, part in enumerate(parts) if f"{{{placeholder}}}" in part), None)


def _needs(subject: Subject) -> Iterator[tuple[str, str]]:
    """The arguments that are identifiers, each with the noun that it identifies."""
    for argument in subject.request.wanted:
        arg, schema = subject.request.arguments[argument], subject.request.schema["properties"][argument]
        words = [singular(word) for word in split(arg.name or "")]
        if not words or "enum" in schema or arg.location in ("header", "cookie"):
            continue
        before = _parent(subject, arg.name) if arg.location == "path" else segments(subject.entry)
        holder = head_noun(split(before[-1])) if before else ""
        named = _thing(arg.name or "")
        if arg.location == "body" and words[-1] in ("key", "code", "number") and (not named or "public" in named):
            continue  # content that the caller makes up, such as a new SSH key
        if words[-1] in _ID_WORDS or (arg.location == "path" and words[-1] == holder):
            yield argument, named[-1] if named else holder


def _search_texts(subject: Subject) -> set[str]:
    given = subject.request.arguments.items()
    return {name for name, arg in given if arg.location != "path" and "".join(split(arg.name or "")) in _SEARCH_WORDS}


def finds_by_name(subject: Subject) -> bool:
    return subject.effect == "read" and bool(_search_texts(subject) & set(subject.request.wanted))


def _ease(subject: Subject) -> float:
    """A skill that finds things by their name is the best way from a user's words to an identifier."""
    searches = 2.0 if finds_by_name(subject) else 0.7 * bool(_search_texts(subject))
    return searches - 0.2 * len(segments(subject.entry)) - 2 * subject.entry.operation.deprecated


def _yields(subject: Subject, outputs: Mapping[str, Schema]) -> dict[str, frozenset[str] | None]:
    """The nouns whose identifiers a reply holds, as in `_Offer.models`."""
    found: dict[str, frozenset[str] | None] = {}
    seen: set[str] = set()

    def walk(schema: Any, key: str, model: str, depth: int) -> None:
        if not isinstance(schema, dict) or depth > _REPLY_DEPTH:
            return
        if (name := schema.get("$ref", "").removeprefix(DEFS)) and name not in seen and len(seen) < _MAX_CANDIDATES:
            seen.add(name)
            walk(outputs[name], key, name, depth)
        for inner in (schema.get("items"), *schema.get("anyOf", ())):
            walk(inner, key, model, depth)
        properties = schema.get("properties", {})
        identified = [
            words[:-1]
            for words in map(split, properties)
            if words and words[-1] in _ID_WORDS - {"code"} or len(words) > 1 and words[-1] == "code"
        ]
        if not identified:  # a page or an envelope: what it wraps is what the reply is about
            for name, inner in properties.items():
                walk(inner, key if name in _WRAPPERS else name, "", depth + 1)
            return
        places = (key, model, subject.name.partition("_")[2], "".join(segments(subject.entry)[-1:]))
        nouns = {
            head_noun([word for word in split(place) if word not in _WRAPPERS]) for place in places if "{" not in place
        }
        mentioned = {head_noun(words) for words in identified}
        for noun in mentioned:
            found.setdefault(noun, None)
        for noun in nouns if "" in mentioned else nouns & mentioned:
            found[noun] = (found.get(noun) or frozenset()) | ({model} - {""})

    walk({"$ref": subject.output} if subject.output in outputs else None, "", "", 0)
    found.pop("", None)
    return found
