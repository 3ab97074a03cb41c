"""Compares what a package's `Input` classes state with its catalog, which is written from the plan."""

from skillgen_runtime.common import jsonio
from skillgen_runtime.schema import Definitions, children


def same_as_planned(package, skills):
    """Asserts it for each skill, and returns how many there are."""
    shared = Definitions(jsonio.loads((package / "models/inputs.json").read_bytes()))
    entries = jsonio.loads((package / "catalog.json").read_bytes())["skills"]
    for entry in entries:
        derived, planned = skills[entry["name"]].input_schema, shared.attach(entry["input_schema"])
        assert jsonio.dumps(derived, 1, sort_keys=True) == jsonio.dumps(planned, 1, sort_keys=True)
        assert _property_orders(derived) == _property_orders(planned)
    return len(entries)


def _property_orders(schema):
    if not isinstance(schema, dict):
        return []
    inner = [*children(schema), *schema.get("$defs", {}).values()]
    return sorted([list(schema.get("properties", ())), *(order for one in inner for order in _property_orders(one))])
