"""The body fields that a caller must give, and those that the server sets, where the schema does not say."""

import re
from typing import Any

from openapi_pydantic import RequestBody, Response

from skillgen.plan.request.rules import rules_of
from skillgen.plan.schemas import SchemaView
from skillgen.spec.normalise import Document, OperationEntry
from skillgen_runtime.common.jsonio import dumps
from skillgen_runtime.language import fields as prose
from skillgen_runtime.language.words import split, wordset
from skillgen_runtime.schema import Schema, references, types_in

_CREATES = wordset("create add insert register")
_UPDATES = wordset("update patch edit modify change set save upsert")
# A change may need these back as they were read, to find the record or to notice another's edit.
_FINDS_A_RECORD = wordset("id uuid guid key name etag version revision rev fingerprint token")
_GUARDS = re.compile(r"(?i)concurren|optimistic|conflict|\block")


def is_required(name: str, description: str | None, schema: Schema) -> bool:
    """Whether only the description requires a field. With a default, the server does without it."""
    has_way_out = schema.get("default") not in (None, "") or "deprecated" in schema
    repeats_name = not {"required", "mandatory"}.isdisjoint(split(name))
    return not has_way_out and not repeats_name and prose.says_required(description or schema.get("description", ""))


class BodyFields:
    """The top-level fields of one operation's body. `verb` is the first word of the skill's id."""

    def __init__(self, schema: Any, entry: OperationEntry, verb: str, document: Document, view: SchemaView) -> None:
        self._schema, self._entry, self._verb, self._document = schema, entry, verb, document
        flat = view.visible(view.flat(schema))
        rules = dumps([flat.get("required"), rules_of(flat)])
        self._optional = {
            name: view.flat(inner) for name, inner in flat.get("properties", {}).items() if dumps(name) not in rules
        }
        self._flat = flat
        self._in_path = [split(name) for name in re.findall(r"\{([^{}]+)\}", entry.path)]

    def required(self) -> list[str]:
        """An update that shares its schema with another request takes any part of it."""
        found = [name for name, field in self._optional.items() if is_required(name, None, field)]
        found = [name for name in found if split(name) not in self._in_path and not self._is_output_only(name)]
        is_update = self._entry.method == "PUT" or self._verb in _UPDATES
        return [] if not found or self._entry.method == "PATCH" or (is_update and self._is_shared()) else found

    def set_by_server(self) -> list[str]:
        creates = self._entry.method == "POST" and self._verb in _CREATES
        is_record = (creates or self._entry.method in ("PUT", "PATCH")) and self._is_in_reply()
        has_stamps = any(map(prose.is_timestamp, self._optional))
        has_history = any(prose.is_timestamp(name) and "creat" in name.lower() for name in self._optional)
        found = []
        for name, field in self._optional.items():
            words, description = split(name), field.get("description", "")
            if self._is_output_only(name):
                is_set = creates or words in self._in_path or _FINDS_A_RECORD.isdisjoint(words[-1:])
            elif words == ["id"] and self._entry.path.rstrip("/").lower().endswith("/{id}") and self._verb in _UPDATES:
                is_set = self._entry.method != "PUT"  # a server may refuse a whole record whose id is not the path's
            elif creates and prose.says_ignored_when_new(description):
                is_set = words == ["id"] or prose.is_timestamp(name) or "ignored" in description
            elif not is_record or prose.may_be_given(description):
                is_set = False
            elif words == ["id"]:  # text of no set form is as likely to be a name that the caller chooses
                is_set = creates and (has_stamps or "integer" in types_in(field))
            elif prose.is_timestamp(name):  # alone, the time of the last change may guard an update
                is_set = creates or (has_history and not _GUARDS.search(description))
            elif prose.is_author(name):
                is_set = has_history
            else:
                is_set = name == "_links"
            found += [name] if is_set else []
        return found

    def of_the_record(self) -> list[str]:
        """The fields that belong in every call: a PUT's or the required ones, if the document names the body's type."""
        if not _components(self._schema) or rules_of(self._flat):
            return []
        return list(self._flat.get("properties" if self._entry.method == "PUT" else "required", ()))

    def _is_output_only(self, name: str) -> bool:
        return prose.says_output_only(name, self._optional[name].get("description", ""))

    def _is_shared(self) -> bool:
        own = _components(self._schema)
        others = (entry.operation.requestBody for entry in self._document.entries if entry is not self._entry)
        return any(own & _components(schema) for body in others for schema in self._schemas(body))

    def _is_in_reply(self) -> bool:
        """Whether the body is the whole record, as this operation or a read of the same path returns it."""
        own, path = _components(self._schema), self._entry.path.rstrip("/")
        near = self._document.entries_under(path) if own else ()
        replies = (reply for one in near for reply in (one.operation.responses or {}).values())
        return any(own & _components(schema) for reply in replies for schema in self._schemas(reply))

    def _schemas(self, holder: object) -> list[Any]:
        content = holder.content if isinstance(holder, RequestBody | Response) else None
        return [self._document.schema(media.media_type_schema) for media in (content or {}).values()]


def _components(schema: Any) -> set[str]:
    """The shared schemas that this one is, extends or lists."""
    if not isinstance(schema, dict):
        return set()
    return set(references({key: schema[key] for key in ("$ref", "allOf", "items") if key in schema}))
