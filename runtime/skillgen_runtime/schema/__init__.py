"""JSON Schema: walking, flattening, validating and sampling it."""

from skillgen_runtime.schema.checker import SchemaChecker, schemas_at
from skillgen_runtime.schema.core import (
    DEFS,
    Definitions,
    Schema,
    children,
    compile_schema,
    map_children,
    references,
    type_of,
    types_in,
)
from skillgen_runtime.schema.paths import place, values_at
from skillgen_runtime.schema.validator import Validator, from_text, plain

__all__ = [
    "DEFS",
    "Definitions",
    "Schema",
    "SchemaChecker",
    "Validator",
    "children",
    "compile_schema",
    "from_text",
    "map_children",
    "place",
    "plain",
    "references",
    "schemas_at",
    "type_of",
    "types_in",
    "values_at",
]
