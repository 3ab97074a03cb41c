"""Changes in a skill's pinned arguments, permissions and call policy."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from skillgen.diff.contract import SkillContract
from skillgen.diff.messages import listed, shown, text_change
from skillgen.diff.model import Change, breaking, cosmetic, review
from skillgen.diff.schemas import SchemaDiff
from skillgen_runtime.contract.view.masking import is_secret_name

_WRITE_SETTINGS = ("audit", "never_resend", "idempotency_key", "settled_by")
_REPORTED_SEPARATELY = ("pins", "permissions", "fallback_message")


def pin_changes(old: SkillContract, new: SkillContract, names: Mapping[str, str]) -> Iterator[Change]:
    """Changes in pinned arguments. `names` maps each old argument that is left to its new name."""
    former = {name: was for was, name in names.items()}
    for name in sorted(new.arguments):
        before, after = old.policy.pins.get(former.get(name, "")), new.policy.pins.get(name)
        if before and not after:
            message = f"Argument {name} is no longer pinned to {_source(before)}, so a model can set it."
            yield review("argument-unpinned", message)
        elif after and not before and name in former:
            message = f"Argument {name} is now pinned to {_source(after)}, so a call that gives it is refused."
            yield breaking("argument-pinned", message)
        elif after and (not before or _without_schema(before) != _without_schema(after)):
            was = f"it was pinned to {_source(before)}" if before else "it is new"
            change = breaking if "context" in after else review
            yield change("pin-changed", f"Argument {name} is pinned to {_source(after)}; {was}.")
        elif before and after and _is_in_every_call(before) != _is_in_every_call(after):
            when = "in every call" if _is_in_every_call(after) else "only when the caller gives its object"
            yield review("pin-changed", f"The pinned field {name} is now sent {when}.")
        elif before and after and before.get("schema") != after.get("schema"):
            schemas = [dict(pin["schema"]) for pin in (before, after)]
            shared = [schema.pop("$defs", {}) for schema in schemas]
            first, second = ({"type": "object", "properties": {name: schema}} for schema in schemas)
            yield from SchemaDiff(*shared, request=True).changes(first, second)
    for was in sorted(old.policy.pins.keys() - names.keys()):
        yield review("pin-changed", f"The pinned argument {was} is gone, and is no longer sent.")


def _is_in_every_call(pin: Mapping[str, Any]) -> bool:
    return bool(pin.get("always") or pin.get("required"))


def _without_schema(pin: Mapping[str, Any]) -> tuple[Any, Any]:
    return pin.get("context"), pin.get("value")


def _source(pin: Mapping[str, Any]) -> str:
    return f"{shown(pin['context'])} in the caller's context" if "context" in pin else shown(pin["value"])


def policy_changes(
    old: SkillContract, new: SkillContract, names: Mapping[str, str], *, secrecy_told: bool
) -> Iterator[Change]:
    """Changes of policy, less those that follow from a new effect, namespace, argument name or secret field."""
    before, after = (sorted(one.security.permissions) for one in (old, new))
    if before != after and [before, after] != [[f"{one.namespace}:{one.effect}"] for one in (old, new)]:
        needs, needed = (listed(map(shown, one)) or "no permission" for one in (after, before))
        yield review("permissions-changed", f"A user needs {needs}; it was {needed}.")
    yield from _credential_changes(old, new)
    text, fresh = old.policy.fallback_message or "", new.policy.fallback_message or ""
    yield from text_change("error-text-changed", "fallback message", text, fresh)
    skipped = set(_REPORTED_SEPARATELY)
    if (old.effect == "read") != (new.effect == "read"):
        skipped.update(_WRITE_SETTINGS)
    if secrecy_told:
        skipped.add("mask")
    was, now = (_settings(one) for one in (old, new))
    was["idempotency_key"] = names.get(was["idempotency_key"], was["idempotency_key"])
    was["mask"] = _renamed_mask(old, new, names)
    if isinstance(paging := was["paging"], dict):
        was["paging"] |= {key: names[paging[key]] for key in ("cursor", "page", "offset") if paging.get(key) in names}
    for key in (key for key in now if was[key] != now[key] and key not in skipped):
        message = f"Its {key} is now {_shown(now[key])}; it was {_shown(was[key])}."
        if key == "trusts_status":
            does = "is a success, whatever it holds" if now[key] else "may count as a failure, by what it holds"
            yield review("policy-changed", f"A 2xx reply now {does}.")
        elif key == "hidden":
            current, former = (_shown([".".join(path) for path in one[key]]) for one in (now, was))
            yield review("policy-changed", f"Its list of hidden arguments is now {current}; it was {former}.")
        elif key == "settled_by":  # only named in a hint, and derived from the neighbours
            yield cosmetic("settlers-changed", message)
        else:
            yield review("policy-changed", message)


def _credential_changes(old: SkillContract, new: SkillContract) -> Iterator[Change]:
    before, after = ({field["name"]: field for field in one.policy.credentials} for one in (old, new))
    for name in sorted(before.keys() - after.keys()):
        yield review("credential-changed", f"The host's credential is no longer sent as {name}.")
    for name, field in sorted(after.items()):
        if field != before.get(name):
            sources = filter(None, (name, field.get("same_as"), field.get("instead_of")))
            listing = listed((f"credentials[{source!r}]" for source in sources), "or")
            message = f"The credential {name} is no argument. It comes from {listing}, and goes in the {field['in']}."
            yield review("credential-changed", message)


def _renamed_mask(old: SkillContract, new: SkillContract, names: Mapping[str, str]) -> list[str]:
    """The old mask, or the new one if it differs only by the names of arguments that are masked as before."""
    before, after = set(old.policy.mask), set(new.policy.mask)
    follow = set()
    for was, name in names.items():
        if was != name and (was in before or is_secret_name(was)) == (name in after or is_secret_name(name)):
            follow |= {was, name} - {old.arguments[was].name}  # the API's name for it masks a reply's field too
    return sorted(after if before ^ after <= follow else before)


def _settings(contract: SkillContract) -> dict[str, Any]:
    found = asdict(contract.security) | asdict(contract.policy)
    del found["credentials"]
    return {key: sorted(value) if isinstance(value, list | tuple) else value for key, value in found.items()}


def _shown(value: Any) -> str:
    if value in (None, [], {}):
        return "not set"
    if isinstance(value, list):
        return listed(map(shown, value))
    return shown(int(value) if isinstance(value, float) and value.is_integer() else value, 200)
