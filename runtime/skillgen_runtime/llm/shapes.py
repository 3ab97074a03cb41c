"""A response model in a form that Gemini takes."""

from functools import lru_cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue


class _WithoutMaxItems(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        found = super().generate_inner(schema)
        if schema["type"] == "model-field" and "maxItems" in found:
            found["description"] = f"{found.get('description', '')} At most {found.pop('maxItems')} items.".strip()
        return found


@lru_cache(maxsize=64)
def without_max_items(shape: type[BaseModel]) -> type[BaseModel]:
    """Gemini refuses a schema whose `maxItems` add up past a limit that it does not state, so they go in words."""

    def model_json_schema(_: type[BaseModel], /, **options: Any) -> dict[str, Any]:
        options["schema_generator"] = _WithoutMaxItems
        return shape.model_json_schema(**options)

    return type(shape.__name__, (shape,), {"model_json_schema": classmethod(model_json_schema)})
