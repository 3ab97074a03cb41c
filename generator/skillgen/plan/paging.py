"""How a read asks for its next page, as far as its arguments and its reply's schema tell."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from skillgen.plan.identity.names import segments
from skillgen.plan.model import Outline
from skillgen_runtime.common.media import kind_of
from skillgen_runtime.contract.paging_fields import PagingField, PagingFields
from skillgen_runtime.language import paging as names
from skillgen_runtime.language.paging import fits, plain_name
from skillgen_runtime.language.words import singular, split
from skillgen_runtime.schema import Schema, types_in
from skillgen_runtime.schema.flatten import flatten, without_null

_MAX_DEPTH = 3
# For arguments whose names say nothing.
_DESCRIBED_AS = {
    "cursor": re.compile(r"(?i)\b(pagination|paging|continuation|page) (token|cursor|key|marker)|\bnext page\b"),
    "page": re.compile(
        r"(?i)^(the )?((results? )?page (number|index)|(number|index) of the page)\b|\bnumber of pages to skip"
    ),
    "offset": re.compile(
        r"(?i)^(the )?(number of \w+ to skip|(pagination|paging|results?) offset"
        r"|offset (in|into|of|from) (\w+ ){0,3}(results?|list))\b"
    ),
}
_PAGE = rf"{names.PAGE}|skippages|(paginate|pagination|paging|(query)?options)page(number)?"
_OFFSET = rf"{names.OFFSET}|(paginate|pagination|paging)offset|recordindex"
_OPAQUE = re.compile(r"(?i)\b(token|cursor|opaque)\b|\b(field|returned|value) .{0,200}\bresponse\b")


class _ReplyField(NamedTuple):
    path: str
    schema: Schema

    @property
    def name(self) -> str:
        return plain_name(self.path.rpartition(".")[2])

    @property
    def is_list(self) -> bool:
        return "array" in types_in(self.schema)

    def fits(self, pattern: str) -> bool:
        return fits(pattern, plain_name(self.path))


class PagingRules:
    """Reads a rule from the document, by the names that the runtime's own guess goes by."""

    def __init__(self, inputs: Mapping[str, Schema], outputs: Mapping[str, Schema]) -> None:
        self._inputs, self._outputs = inputs, outputs

    def rule(self, outline: Outline) -> dict[str, str] | bool:
        """The skill's `paging`, which is True where all is left to the guess."""
        if outline.effect != "read" or outline.entry.method == "HEAD" or outline.reply.output == "Download":
            return True
        name = next(filter(None, outline.reply.schemas.values()), None)
        reply = list(self._fields(self._outputs[name], "", 0)) if name else []
        lists = [field for field in reply if field.is_list]
        if len(reply) > 1 and not lists:
            return True
        arguments = self._arguments(outline)
        is_record = any(field.path == "id" for field in reply)
        if _is_one_record(outline, arguments, reply):
            return True
        values = [field for field in reply if not {"array", "boolean"} & {*types_in(field.schema)}]
        if is_record:  # its `next_run` or its link to a neighbour is no page
            values = [field for field in values if field.fits(names.NEXT) and not field.fits(names.NEXT_LINK)]
        rule = _by_cursor(arguments, values) or _by_opaque_offset(arguments, values) or _by_link(values)
        if not rule and "link" in outline.reply.headers and not is_record:
            rule = {"header": "Link"}
        if not rule and (rule := _by_count(arguments)):
            rule |= _counted_list(lists, values)
        return rule | {"else": "guess"} if rule else True

    def _arguments(self, outline: Outline) -> list[PagingField]:
        """Where a JSON body and the query have the same field, it is the body's that the API reads."""
        request = outline.request
        found = PagingFields(request.schema | {"$defs": self._inputs}, request.arguments).all
        if request.body and kind_of(request.body.content_type) == "json":
            found.sort(key=lambda field: (len(field.path), request.arguments[field.path[0]].location != "body"))
        return found

    def _fields(self, schema: Schema, path: str, depth: int) -> Iterator[_ReplyField]:
        """The lists and values of a reply. No path can spell a name with a dot, such as `@odata.nextLink`."""
        flat = flatten(without_null(flatten(schema, self._outputs)), self._outputs)
        if "properties" not in flat or fits(names.LAST_KEY, plain_name(path)):
            yield _ReplyField(path, flat)
        elif depth < _MAX_DEPTH:
            for name, inner in flat["properties"].items():
                if "." not in name:
                    yield from self._fields(inner, f"{path}.{name}" if path else name, depth + 1)


def _is_one_record(outline: Outline, arguments: list[PagingField], reply: list[_ReplyField]) -> bool:
    """Whether the reply is a single thing, whose lists are its own fields and say nothing of pages."""
    if outline.reply.is_list or not outline.reply.subject_fields:
        return False
    counts = f"{names.TOTAL}|{names.PAGES}|{names.MORE}|{names.ECHOED_PAGE}"
    # With no argument for a page, the counts belong to an envelope that the API's lists use too.
    if _named(arguments, f"{names.SIZE}|{names.MAYBE_POSITION}") and any(fits(counts, field.name) for field in reply):
        return False
    parts = segments(outline.entry)
    if len(parts) < 2 or "{" not in parts[-1]:
        return False
    noun = "".join(map(singular, split(parts[-2])))
    own_ids = {"id", "gid", "uuid", f"{noun}id", plain_name(parts[-1]).removesuffix("id") + "id"}
    is_identified = any(plain_name(name) in own_ids for name in outline.reply.subject_fields)
    return is_identified and not any(field.is_list and fits(names.ITEMS, field.name) for field in reply)


def _named(arguments: list[PagingField], pattern: str) -> PagingField | None:
    return next((field for field in arguments if fits(pattern, field.name)), None)


def _described(arguments: list[PagingField], kind: str) -> PagingField | None:
    known = names.BEFORE if kind == "offset" else names.POSITION  # a `marker` may be described as an offset
    others = (field for field in arguments if not fits(f"{names.SIZE}|{known}|.*prev.*", field.name))
    found = [field for field in others if _DESCRIBED_AS[kind].search(field.schema.get("description", ""))]
    wants_number = kind != "cursor"
    return next((field for field in found if ("integer" in types_in(field.schema)) == wants_number), None)


def _by_cursor(arguments: list[PagingField], values: list[_ReplyField]) -> dict[str, str] | None:
    cursor = _named(arguments, names.CURSOR) or _named(arguments, names.AFTER) or _described(arguments, "cursor")
    counts = bool(_by_count(arguments))
    values = [field for field in values if not field.fits(names.NEXT_LINK)]
    for field in (field for field in values if field.name.startswith("next")):
        own = _named(arguments, f"(next)?{field.name.removeprefix('next')}")  # `NextMarker` fills `Marker`
        # A `next_date` beside a `date` is no cursor where something else pages the list.
        if own and (fits(names.CURSOR, own.name) or own is cursor or not (cursor or counts)):
            return {"cursor": own.place, "next": field.path}
    if not cursor:
        return None
    # Beside a page number or an offset, a bare `next` may be one of those.
    found = [one for one in values if one.fits(names.NEXT) and not (counts and fits("next(page|offset)?", one.name))]
    if not fits(names.AFTER, cursor.name):
        found += [one for one in values if one.fits(names.echo_of(cursor.name))]
    found += [one for one in values if one.fits(names.ECHOED_CURSOR) and not one.fits(".*(start|before).*")]
    return {"cursor": cursor.place, "next": found[0].path} if found else None


def _is_opaque(field: PagingField) -> bool:
    """Whether a page or an offset is a token from the last reply, which cannot be counted up."""
    return "string" in types_in(field.schema) and bool(_OPAQUE.search(field.schema.get("description", "")))


def _by_opaque_offset(arguments: list[PagingField], values: list[_ReplyField]) -> dict[str, str] | None:
    """Such a token comes from the reply's field that its description names, or that is named for the next page."""
    position = _named(arguments, f"{names.OFFSET}|{names.PAGE}")
    if not position or not _is_opaque(position):
        return None
    mentioned = {*map(plain_name, position.schema["description"].split())} - {position.name}
    found = [one for one in values if one.fits(f".*next(page)?{position.name}")]
    found += [one for one in values if one.name in mentioned and fits(".*(key|token|cursor|marker)", one.name)]
    return {"cursor": position.place, "next": found[0].path} if found else None


def _by_link(values: list[_ReplyField]) -> dict[str, str] | None:
    for field in values:
        is_url = field.schema.get("format") in ("uri", "url", "uri-reference")
        if field.fits(names.NEXT_LINK) or (is_url and field.fits(names.NEXT)):
            return {"link": field.path}
    return None


def _by_count(arguments: list[PagingField]) -> dict[str, str] | None:
    start = _named(arguments, names.START) if _named(arguments, names.SIZE) else None
    is_number = start and {"integer", "number"} & {*types_in(start.schema)}
    start = start if start and is_number and names.counts_rows(start.schema.get("description", "")) else None
    found = {"page": _named(arguments, _PAGE), "offset": _named(arguments, _OFFSET) or start}
    if not any(found.values()):
        found = {kind: _described(arguments, kind) for kind in found}
    return next(({kind: field.place} for kind, field in found.items() if field and not _is_opaque(field)), None)


def _counted_list(lists: list[_ReplyField], values: list[_ReplyField]) -> dict[str, str]:
    """Of several lists, the one that is paged is the one that has a total."""
    counted = [one for one in lists if any(fits(f"total{one.name}(count)?", field.name) for field in values)]
    return {"items": counted[0].path} if len(lists) > 1 and len(counted) == 1 else {}
