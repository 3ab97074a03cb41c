"""Warns of the parts of a document that no skill serves."""

from collections.abc import Sequence
from contextlib import suppress

from skillgen.spec.refs import Node, Resolver
from skillgen.spec.select import SourceOperation
from skillgen.spec.values import Json, as_list, as_mapping
from skillgen.support.diagnostics import Diagnostics, InputError


def report_omissions(resolver: Resolver, chosen: Sequence[SourceOperation], report: Diagnostics) -> None:
    root = resolver.root
    for key in ("webhooks", "x-webhooks"):
        _report_incoming(resolver, root, key, report)
    if "x-ms-parameterized-host" in root.value:
        place = resolver.place(root / "x-ms-parameterized-host")
        report.warn("not-served", place, "This template for the host is not read.", "Set the base URL for calls.")
    for operation in chosen:
        _report_incoming(resolver, operation.node, "callbacks", report)
        own = operation.node / "parameters" if "parameters" in operation.node.value else None
        for parameters in filter(None, (operation.item.get("parameters"), own)):
            with suppress(InputError):  # bundling reports a broken reference
                _report_duplicates(resolver, resolver.follow(parameters), report)


def _report_incoming(resolver: Resolver, holder: Node, key: str, report: Diagnostics) -> None:
    if names := list(as_mapping(holder.value.get(key))):
        listed = ", ".join(name[:80] for name in names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
        message = f"No skill is made for requests that the API sends: {listed}."
        report.warn("not-served", resolver.place(holder / key), message, "Receive them in a server of your own.")


def _report_duplicates(resolver: Resolver, parameters: Node, report: Diagnostics) -> None:
    seen: dict[tuple[str, str], Json] = {}
    for index in range(len(as_list(parameters.value))):
        parameter = as_mapping(resolver.follow(parameters / index).value)
        name, location = str(parameter.get("name")), str(parameter.get("in"))
        if seen.setdefault((location, name.lower() if location == "header" else name), parameter) != parameter:
            message = f"The {location} parameter {name[:80]} is declared twice, and only the later one counts."
            report.warn("duplicate-parameter", resolver.place(parameters / index), message, "Remove one of them.")
