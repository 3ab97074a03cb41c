"""Which skills yield the identifiers that other skills need: from `links`, paths and reply schemas."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple, cast
from urllib.parse import unquote

from openapi_pydantic import Link

from skillgen.plan.identity.names import last_segment, path_pattern, segments
from skillgen.plan.model import Outline
from skillgen.plan.replies import responses_of
from skillgen_runtime.language.words import VERBS, head_noun, plural, singular, split, wordset
from skillgen_runtime.schema import DEFS, Schema

_ID_WORDS = wordset("id gid sid uuid uri arn number no code key sha")
_SEARCH_WORDS = wordset("q query search keyword term text name")
_WRAPPERS = wordset("items data results object response reply full compact")
# The user knows a zip code or a phone number, and needs no skill to look it up.
_COMMON_KNOWLEDGE = wordset("uri phone mobile zip postal post country state currency language area api card")
_MAX_SUPPLIERS = 3
_MAX_CANDIDATES = 200
_REPLY_DEPTH = 3


class _Supplier(NamedTuple):
    """A read that yields a noun. `models` names the reply's schemas for it, or is None if only its id is there."""

    score: float
    outline: Outline
    models: frozenset[str] | None
    path: tuple[str, ...]


class Suppliers(NamedTuple):
    """The skills that yield each argument, best first. Search uses the `likely`, and descriptions the `sure`."""

    likely: dict[str, list[str]]
    sure: dict[str, list[str]]


def find_suppliers(outlines: Sequence[Outline], outputs: Mapping[str, Schema]) -> dict[str, Suppliers]:
    """For each skill, the skills that yield its identifier arguments.

    Only a link names a write: nobody should be advised to change something in order to look it up.
    """
    linked = _links(outlines)
    needs = {outline.name: dict(_needs(outline)) for outline in outlines}
    suppliers: defaultdict[str, list[_Supplier]] = defaultdict(list)
    collections = {}
    for outline in (
        found for found in outlines if found.effect == "read" and found.entry.method not in ("HEAD", "OPTIONS")
    ):
        yielded, path = _yields(outline, outputs), path_pattern(segments(outline.entry))
        for noun, models in yielded.items():
            suppliers[noun].append(_Supplier(_score(outline), outline, models, path))
        if outline.many and path and not outline.entry.path.endswith(("~", "@", "-")):  # /users/~ is the caller
            models = frozenset(name for found in yielded.values() for name in found or ())
            collections[path] = _Supplier(_score(outline) + 1, outline, models, path)
    for listed in suppliers.values():
        listed.sort(key=lambda supplier: (supplier.models is None, -supplier.score, supplier.outline.name))
    listable = {
        noun for noun, some in suppliers.items() for one in some if _lists(one, [noun]) and not needs[one.outline.name]
    }

    def usable(noun: str, at_hand: set[str]) -> list[_Supplier]:
        others = at_hand - {noun}
        return [one for one in suppliers[noun][:_MAX_CANDIDATES] if {*needs[one.outline.name].values()} <= others]

    found: dict[str, Suppliers] = {}
    for outline in outlines:
        own, found[outline.name] = needs[outline.name], Suppliers({}, {})
        for argument, arg in outline.request.arguments.items():
            inferred, sure = [], []
            if argument in own:
                noun, at_hand = own[argument], {*own.values()}
                thing = _thing(arg.name or "") or [noun]
                near, parent = usable(noun, at_hand), collections.get(_parent(outline, arg.name) or ())
                if not parent and all(supplier.models is None for supplier in near):  # two lookups beat a mere mention
                    near += [supplier for supplier in usable(noun, at_hand | listable) if _lists(supplier, thing)]
                inferred = _named_for(_likeliest(near, parent), thing)
                sure = [
                    one for one in inferred if one is not outline and _is_sure(one, outline, argument, noun, parent)
                ]
            declared = linked.get((outline.name, arg.name), [])
            ranked = sorted([*inferred[:1], *declared, *inferred[1:]], key=lambda one: one.effect != "read")
            if names := list(dict.fromkeys(one.name for one in ranked if one is not outline))[:_MAX_SUPPLIERS]:
                found[outline.name].likely[argument] = names
                named = {one.name for one in (*sure[:1], *declared)}
                found[outline.name].sure[argument] = [name for name in names if name in named]
    return found


def _is_sure(supplier: Outline, outline: Outline, argument: str, noun: str, parent: _Supplier | None) -> bool:
    """Whether the supplier lists the very thing that the argument identifies, or has a field of its unusual name."""
    makes_it = outline.name.startswith("create_") and outline.entry.path.endswith("}")
    if supplier.entry.operation.deprecated or (makes_it and argument == outline.request.identifier):
        return False
    if outline.name.startswith(("create_", "add_")) and split(argument) == ["id"] and "{" not in outline.entry.path:
        return False  # the new thing's own
    arg = outline.request.arguments[argument]
    thing, words = _thing(arg.name or ""), split(arg.name or "")
    if (
        arg.location == "body"
        and outline.entry.method == "POST"
        and outline.identity.id == "_".join(["create", *thing])
    ):
        return False  # the new thing's own, too
    if any(supplier.request.arguments[name].name == arg.name for name in supplier.request.wanted) and thing:
        return False  # it needs the very value
    if parent and (supplier is parent.outline or not finds_by_name(supplier)):
        return supplier is parent.outline and _holds(supplier, arg.name or "")
    if words[-1] in ("uri", "code", "number", "no", "key") and _COMMON_KNOWLEDGE.intersection(thing or words):
        return False
    if words[-1] != "id" and len(words) > 1 and argument in supplier.reply.subject_fields:
        return supplier.entry.method == "GET" and supplier.many and _is_named_for(supplier, thing[-1:])
    nouns = [singular(word) for word in supplier.identity.id.split("_")[1:] if word != "all"]
    if arg.location == "path" and not _is_named_for(outline, nouns):
        return False  # it lists some other kind, such as flagged items
    own = {*thing, *map(singular, split(f"{outline.name} {outline.entry.path}"))}
    if not own.issuperset(takewhile(lambda word: word != noun, nouns)) and not _lists_by_path(supplier, thing):
        return False
    is_named = head_noun(nouns) == noun and "batch" not in nouns
    return is_named and (supplier.many or finds_by_name(supplier)) and _is_named_for(supplier, thing)


def _holds(collection: Outline, placeholder: str) -> bool:
    """Whether the placeholder below a list identifies one of its items, unlike that in /reports/{customer_id}."""
    last = last_segment(collection.entry)
    thing, named = _thing(placeholder), "".join(map(singular, split(f"{collection.name} {last}")))
    if "{" in last:
        return bool(thing) and thing[-1] in map(singular, split(collection.identity.id))
    if last in VERBS:
        return False
    if not thing or split(placeholder)[-1] not in ("id", "uuid") or placeholder in collection.reply.subject_fields:
        return True
    return any(word in named or word in ("item", "resource", "name") for word in thing)


def _lists_by_path(supplier: Outline, thing: list[str]) -> bool:
    return [*map(singular, split(last_segment(supplier.entry)))] == thing


def _lists(supplier: _Supplier, thing: list[str]) -> bool:
    """Whether it is a collection of the very thing: /doctors/{id}/slots for a slot."""
    ends = split("".join(supplier.path[-1:]))[-1:] == [plural(thing[-1])]
    return ends and supplier.models is not None and supplier.outline.many and _is_named_for(supplier.outline, thing)


def _is_named_for(outline: Outline, thing: list[str]) -> bool:
    return {*thing} <= {*map(singular, split(f"{outline.name} {outline.entry.path}"))}


def _likeliest(suppliers: list[_Supplier], parent: _Supplier | None) -> list[Outline]:
    """The best suppliers first. A noun may name several things, so a collection in the path decides which."""
    about = [supplier for supplier in suppliers if supplier.models is not None]
    if parent:
        home, models = parent.path, parent.models or frozenset()
        about = [one for one in about if models & (one.models or set()) or one.path[: len(home)] == home]
        about = [parent, *about]
    # A field that few replies have, such as a tracking number, is score pointing at even as a mere mention.
    chosen = about or (suppliers if len(suppliers) <= _MAX_SUPPLIERS else [])
    return [
        supplier.outline for supplier in sorted(chosen, key=lambda supplier: (-supplier.score, supplier.outline.name))
    ]


def _named_for(outlines: list[Outline], thing: list[str]) -> list[Outline]:
    """The skills that are named for the thing or that search by name; all of them if none is so named."""
    named = {one.name for one in outlines if _is_named_for(one, thing)}
    return [one for one in outlines if not named or one.name in named or finds_by_name(one)]


def _thing(argument: str) -> list[str]:
    return [word for word in map(singular, split(argument)) if word not in _ID_WORDS and word != "or"]


def _links(outlines: Sequence[Outline]) -> dict[tuple[str, str | None], list[Outline]]:
    by_id = {outline.entry.operation.operationId: outline for outline in outlines}
    by_place = {outline.entry.place.partition("#")[2]: outline for outline in outlines}
    found: dict[tuple[str, str | None], list[Outline]] = defaultdict(list)
    for source in outlines:
        for response in responses_of(source.entry).values():
            for link in cast(dict[str, Link], response.links or {}).values():
                place = unquote((link.operationRef or "").partition("#")[2])
                target = by_id.get(link.operationId) if link.operationId else by_place.get(place)
                for name, value in (link.parameters or {}).items():
                    if target and "$response." in str(value) and not _echoes(source, name):
                        found[target.name, name].append(source)
                        found[target.name, name.partition(".")[2]].append(source)  # as in `path.id`
    return dict(found)


def _echoes(source: Outline, name: str) -> bool:
    """Whether the skill was given this identifier, and so is no way to find it."""
    return any(source.request.arguments[argument].name == name for argument in source.request.wanted) and name != "id"


def _parent(outline: Outline, placeholder: str | None) -> tuple[str, ...] | None:
    parts = segments(outline.entry)
    return next((path_pattern(parts[:index]) for index, part in enumerate(parts) if f"{{{placeholder}}}" in part), None)


def _needs(outline: Outline) -> Iterator[tuple[str, str]]:
    """The arguments that are identifiers, each with the noun that it identifies."""
    for argument in outline.request.wanted:
        arg, schema = outline.request.arguments[argument], outline.request.schema["properties"][argument]
        words = [singular(word) for word in split(arg.name or "")]
        if not words or "enum" in schema or arg.location in ("header", "cookie"):
            continue
        before = _parent(outline, arg.name) if arg.location == "path" else segments(outline.entry)
        holder = head_noun(split(before[-1])) if before else ""
        named = _thing(arg.name or "")
        if arg.location == "body" and words[-1] in ("key", "code", "number") and (not named or "public" in named):
            continue  # content that the caller makes up, such as a new SSH key
        if words[-1] in _ID_WORDS or (arg.location == "path" and words[-1] == holder):
            yield argument, named[-1] if named else holder


def _search_texts(outline: Outline) -> set[str]:
    given = outline.request.arguments.items()
    return {name for name, arg in given if arg.location != "path" and "".join(split(arg.name or "")) in _SEARCH_WORDS}


def finds_by_name(outline: Outline) -> bool:
    return outline.effect == "read" and bool(_search_texts(outline) & set(outline.request.wanted))


def _score(outline: Outline) -> float:
    """How good a way the skill is from a user's words to an identifier. A search by name is best."""
    searches = 2.0 if finds_by_name(outline) else 0.7 * bool(_search_texts(outline))
    return searches - 0.2 * len(segments(outline.entry)) - 2 * outline.entry.operation.deprecated


def _yields(outline: Outline, outputs: Mapping[str, Schema]) -> dict[str, frozenset[str] | None]:
    """The nouns whose identifiers a reply holds, as in `_Supplier.models`."""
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
        places = (key, model, outline.name.partition("_")[2], last_segment(outline.entry))
        nouns = {
            head_noun([word for word in split(place) if word not in _WRAPPERS]) for place in places if "{" not in place
        }
        mentioned = {head_noun(words) for words in identified}
        for noun in mentioned:
            found.setdefault(noun, None)
        for noun in nouns if "" in mentioned else nouns & mentioned:
            found[noun] = (found.get(noun) or frozenset()) | ({model} - {""})

    walk({"$ref": outline.reply.output} if outline.reply.output in outputs else None, "", "", 0)
    found.pop("", None)
    return found
