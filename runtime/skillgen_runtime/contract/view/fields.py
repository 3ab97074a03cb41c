"""The fields that a model names for one call's reply."""

from collections.abc import Iterator, Mapping
from typing import Any

from skillgen_runtime.contract.view.records import TRIM_KEY, Field, along, find_rows, is_record, prune, replaced
from skillgen_runtime.language import nearest
from skillgen_runtime.schema import Schema

WHOLE = "*"
FIELDS_SCHEMA: Schema = {
    "type": "array",
    "items": {"type": "string"},
    "description": 'Reply fields to return, of each row in a list: ["id","user.name"]. ["*"] gives all.',
}

_MAX_UNKNOWN_NAMED, _MAX_NAMES_TEXT = 3, 400


def fields_argument(schema: Schema) -> str:
    """A name for the argument that none of the API's own has."""
    name = "fields"
    while name in schema.get("properties", ()):
        name = f"reply_{name}"
    return name


def with_fields(schema: Schema) -> Schema:
    """A skill's input schema as a model is shown it."""
    return schema | {"properties": schema.get("properties", {}) | {fields_argument(schema): FIELDS_SCHEMA}}


def take_fields(arguments: Any, schema: Schema) -> tuple[Any, Any]:
    """Splits a model's arguments into the skill's own and the fields that it named. `schema` is the skill's."""
    if not isinstance(arguments, Mapping) or fields_argument(schema) not in arguments:
        return arguments, None
    own = dict(arguments)
    return own, own.pop(fields_argument(schema))


def read_fields(fields: Any) -> list[str]:
    """The dotted paths in a list, or in a text with commas."""
    given = fields if isinstance(fields, list | tuple) else [fields or ""]
    names = (name.replace("[]", "").strip(" \"'[].") for text in given for name in str(text).split(","))
    return list(dict.fromkeys(filter(None, names)))


def select(data: Any, names: list[str]) -> tuple[Any, str]:
    """The data with only these fields, or None if it has none of them, and a sentence on those that it lacks.

    A name is looked for in a list's rows, and then from the top. What stands beside the rows, such as a total,
    stays unless a part of it is named.
    """
    start = _start(data)
    inner, outer = dict(_places(along(data, start)[-1])), dict(_places(data)) if start else {}
    wanted, beside, unknown = set[Field](), set[Field](), []
    for name in names:
        if found := _find(name, inner):
            wanted.add(found)
        elif found := _find(name, outer):
            if found[: len(start)] == start:
                wanted.add(found[len(start) :])
            else:
                beside.add(found)
        else:
            unknown.append(name)
    note = "" if _is_empty_list(data) else _unknown_note(unknown, inner)
    if beside:
        return only(data, beside | {(*start, *field) for field in wanted}), note
    if wanted:
        return replaced(data, start, only(along(data, start)[-1], wanted)), note
    return None, note


def _is_empty_list(data: Any) -> bool:
    """With no row to look in, no name is known to be wrong."""
    if isinstance(data, dict) and not is_record(data):
        return [] in data.values() and find_rows(data) is None
    return data in (None, [])


def _start(data: Any) -> Field:
    """The place of the rows, or of the one record that the reply wraps."""
    if not isinstance(data, dict) or is_record(data):
        return ()
    if (rows := find_rows(data)) and not any(map(is_record, along(data, rows))):
        return rows
    records = [key for key, value in data.items() if is_record(value)]
    return (records[0],) if len(records) == 1 else ()


def _places(value: Any, place: Field = ()) -> Iterator[tuple[str, Field]]:
    """Each field by its dotted name. An empty one, which might have held others, also comes with a dot at its end."""
    if isinstance(value, list):
        for item in value:
            yield from _places(item, place)
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = (*place, key)
            name = ".".join(map(str, inner))
            yield name, inner
            if item in (None, [], {}):
                yield f"{name}.", inner
            yield from _places(item, inner)


def _find(name: str, places: dict[str, Field]) -> Field | None:
    name = name.removesuffix(f".{WHOLE}")
    if name in places:
        return places[name]
    for empty in (start for start in places if start.endswith(".") and name.startswith(start)):
        if not any(other != empty and other.startswith(empty) for other in places):
            return places[empty]
    return _find(name.removeprefix("data."), places) if name.startswith("data.") else None


def only(value: Any, wanted: set[Field]) -> Any:
    """The value with nothing but these fields, and the mark in each object that lost one."""
    on_the_way = {field[:end] for field in wanted for end in range(len(field))}

    def unwanted(field: Field, _: dict[str, Any]) -> bool:
        return field not in on_the_way and not any(field[:end] in wanted for end in range(len(field) + 1))

    return prune(value, unwanted)


def _unknown_note(unknown: list[str], places: dict[str, Field]) -> str:
    if not unknown:
        return ""
    known = [name for name in places if not name.endswith((".", TRIM_KEY))]
    notes = [
        f"The reply has no field {name[:60]!r}.{nearest(name, known)[:150]}" for name in unknown[:_MAX_UNKNOWN_NAMED]
    ]
    if more := unknown[_MAX_UNKNOWN_NAMED:]:
        notes.append(f"It lacks {len(more)} more of those named.")
    if known and not all(note.endswith("?") for note in notes):
        notes.append(f"It has: {', '.join(name for name in known if len(places[name]) == 1)[:_MAX_NAMES_TEXT]}.")
    return " ".join(notes)
