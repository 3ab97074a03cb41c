"""A rollout's events: each change of its share, by hand or by the guard.

An event waits in the rollout's record until a process with a trace file takes it. So a rollback from a command with no
trace still reaches the servers' trace, and only once.
"""

from contextlib import suppress
from datetime import UTC, datetime

from skillgen_runtime.client.package import Package
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.state.store import Record
from skillgen_runtime.tracing.spans import Facts

_MAX_UNTRACED, _MAX_VERSIONS = 20, 50


def add_event(record: Record, *, previous: float, reason: str | None = None) -> None:
    """Note that the record's share was `previous` until now. Only the guard gives a `reason`."""
    event = {
        "time": datetime.now(UTC).isoformat(),
        "share": record["share"],
        "previous": previous,
        "reason": reason,
        "skills": record.get("skills") or None,
    }
    record["untraced"] = [*record.get("untraced", ()), event][-_MAX_UNTRACED:]


def event_facts(event: Record, rollout: str, stable: Package, canary: Package) -> Facts:
    """Return an event's trace record, with the two versions of each skill that differs."""
    facts = event | {"rollout": rollout, "time": datetime.fromisoformat(event["time"])}
    with suppress(LoadError):  # a deploy may have removed a folder since it was loaded
        old, new = _versions(stable), _versions(canary)
        changed = [name for name in event["skills"] or sorted(old | new) if old.get(name) != new.get(name)]
        facts["versions"] = {name: [old.get(name), new.get(name)] for name in changed[:_MAX_VERSIONS]}
        facts["stable"] = f"{stable.name}@{stable.fingerprint()[:8]}"
    return facts


def _versions(package: Package) -> dict[str, str]:
    """The manifest has them all, so no skill need be imported."""
    generated = {skill["name"]: skill["version"] for skill in package.read("manifest.json")["skills"].values()}
    versions = generated | {name: spec.version for name, spec in package.custom.items()}
    return {name: version for name, version in versions.items() if name in package.entries}
