"""What each model provider takes of JSON Schema."""

from skillgen_runtime.schema.providers.walker import ProviderDialect

_RANGE = frozenset({"minimum", "maximum", "minItems"})
_BOUNDS = _RANGE | {"maxItems", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern"}
_LENGTHS = {"minLength", "maxLength", "minProperties", "maxProperties", "uniqueItems"}
_TIMES = frozenset({"date", "date-time", "time"})
_FORMATS = _TIMES | {"duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
PLAIN = ProviderDialect(_BOUNDS | _LENGTHS | {"default", "examples", "deprecated"})
OPENAI_STRICT = ProviderDialect(_BOUNDS, _FORMATS, closed=True, null_for_absent=True, levels=8)
ANTHROPIC_STRICT = ProviderDialect(
    frozenset({"default", "pattern"}), _FORMATS | {"uri"}, closed=True, mixed_enums=False, levels=8
)
# Gemini refuses a request whose `maxItems` add up, over all of its tools, past a limit that it does not state.
GEMINI = ProviderDialect(_RANGE, _TIMES)
