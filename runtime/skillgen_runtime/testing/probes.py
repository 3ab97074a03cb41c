"""Values on both sides of every rule in a schema."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

from skillgen_runtime.schema import Definitions, Schema
from skillgen_runtime.schema.flatten import flatten
from skillgen_runtime.schema.samples import NoSample, Sampler

DEPTH = 4
_MAX_PER_SCHEMA = 400
_ANY_TYPE: tuple[Any, ...] = (None, True, 7, 0.5, "other text", [], {})
_MAX_LENGTH = 5000


class Probes:
    """Makes and caches the test values of each schema."""

    def __init__(self, shared: Definitions) -> None:
        self._shared = shared
        self.sampler = Sampler(shared)
        # Each entry holds its schema, so that no other takes the same id.
        self._found: dict[tuple[int, int], tuple[Any, list[Any]]] = {}
        self._samples: dict[tuple[int, int], tuple[Any, list[Any]]] = {}

    def samples(self, schema: Any, extras: int = 0) -> list[Any]:
        """One valid value, or none when none was found."""
        schema = self._target(schema)
        if (id(schema), extras) not in self._samples:
            self._samples[id(schema), extras] = schema, []
            with suppress(NoSample):
                self._samples[id(schema), extras][1].append(self.sampler.sample(schema, extras=extras))
        return self._samples[id(schema), extras][1]

    def around(self, schema: Any, depth: int = DEPTH) -> list[Any]:
        schema = self._target(schema)
        if (id(schema), depth) not in self._found:
            self._found[id(schema), depth] = schema, []
            flat = flatten(schema, self._shared.schemas)
            own = [*self.samples(schema), *_ANY_TYPE, *flat.get("enum", ()), *_edges(flat)]
            if "pattern" in flat:  # these tell an anchored pattern from a loose one
                own += [form for text in self.samples(schema) for form in (f"~{text}", f"{text}~")]
            gap = object()  # the parts take turns, so that the limit leaves out no part altogether
            turns = zip_longest(*self._inside(schema, flat, depth), fillvalue=gap)
            taken = (value for turn in turns for value in turn if value is not gap)
            self._found[id(schema), depth][1].extend(own + [*islice(taken, _MAX_PER_SCHEMA)])
        return self._found[id(schema), depth][1]

    def _target(self, schema: Any) -> Any:
        bare = isinstance(schema, dict) and schema.keys() == {"$ref"}
        return self._shared.schemas[schema["$ref"].rpartition("/")[2]] if bare else schema

    def _inside(self, schema: Any, flat: Schema, depth: int) -> Iterator[list[Any]]:
        for branch in (*flat.get("anyOf", ()), *flat.get("oneOf", ())):
            yield self.around(branch, depth)
        if depth <= 1:
            return
        if "items" in flat:
            yield [[item] for item in self.around(flat["items"], depth - 1)]
            counts = {2} | {flat[end] + step for end in ("minItems", "maxItems") if end in flat for step in (-1, 0, 1)}
            yield [[item] * count for item in self.samples(flat["items"]) for count in sorted(counts) if count < 200]
        for base in (value for value in self.samples(schema) if isinstance(value, dict)):
            yield [{key: base[key] for key in base if key != dropped} for dropped in base]
            extra = ("another_key", flat.get("additionalProperties", {}))
            for key, inner in (*flat.get("properties", {}).items(), extra):
                yield [base | {key: value} for value in self.around(inner, depth - 1)]


def _edges(schema: Schema) -> Iterator[Any]:
    if "const" in schema:
        yield schema["const"]
    for key in ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"):
        yield from (schema[key] + shift for shift in (-1, 0, 1) if key in schema)
    for key in ("minLength", "maxLength"):
        yield from ("a" * (schema[key] + shift) for shift in (-1, 0, 1) if schema.get(key, _MAX_LENGTH) < _MAX_LENGTH)
