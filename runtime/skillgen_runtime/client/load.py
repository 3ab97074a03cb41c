"""`load`, which checks the host's options and builds a set of skills from them."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import httpx2

from skillgen_runtime.client.dispatcher import Folder
from skillgen_runtime.client.installed import package_folder
from skillgen_runtime.client.package import Package
from skillgen_runtime.client.skills import Skills
from skillgen_runtime.common.errors import LoadError
from skillgen_runtime.engine.engine import Engine
from skillgen_runtime.engine.host import Audit, Context, Handoff, Host, Permissions
from skillgen_runtime.engine.settings import Settings
from skillgen_runtime.state.opening import open_state
from skillgen_runtime.tracing.tracer import TraceOption, Tracer

if TYPE_CHECKING:
    from skillgen_runtime.llm.model import LanguageModel

Client = httpx2.Client | httpx2.AsyncClient


def load(
    *packages: Folder,
    base_url: str | Mapping[str, str] | None = None,
    credentials: Mapping[str, Any] | Callable[[str | None], Any] | None = None,
    server_variables: Mapping[str, Any] | None = None,
    http_client: Client | Mapping[str, Client] | None = None,
    allow_files: Folder | Sequence[Folder] = (),
    timeout: float = 30,
    state: Folder | None = None,
    permissions: Permissions | None = None,
    read_only: bool = False,
    context: Context | None = None,
    audit: Audit | None = None,
    on_handoff: Callable[[Handoff], Any] | None = None,
    settings: Mapping[str, str] | None = None,
    embedder: Folder | None = None,
    llm: "str | LanguageModel | None" = None,
    trace: TraceOption = None,
    canary: Folder | Sequence[Folder] = (),
) -> Skills:
    """Load generated packages by folder or import name, or raise LoadError. With none, the set is empty until `add`.

    With several packages, the first four options are keyed by package name, so that one vendor's key never reaches
    another. `allow_files` names the files and folders that may be uploaded by path. `timeout` is each call's deadline.
    `state` is a SQLite file, a Redis URL, or ":memory:" to keep nothing; by default, a file in the user's state folder.
    `permissions`, `context` and `credentials` may be functions of the call's user. `audit` is a file or a function.
    `settings` are for hand-written skills, each of which gets those that it declares; the environment gives the rest.
    `embedder` is the model that search uses: a name on Hugging Face, a folder, or "lexical" for none.
    `llm` is the language model that `route` asks, as provider/model or a `LanguageModel`.
    `trace` is a JSON Lines file or a `Trace`. `canary` is a new version of a package, or of several, which gets no
    traffic until `Skills.canary` gives it a share.
    """
    loaded = [Package(package_folder(folder)) for folder in packages]
    names = [package.name for package in loaded]
    if len(set(names)) < len(names):
        raise LoadError("Give no two packages with the same name.")
    for package in loaded:
        for name, cause in package.broken.items():
            logging.getLogger("skillgen").warning("The workflow %s is left out. %s", name, cause)
    options = {
        "base_url": base_url,
        "credentials": credentials,
        "server_variables": server_variables,
        "http_client": http_client,
    }
    keyed = {option: _by_package(option, value, names) for option, value in options.items() if value}
    folders = [allow_files] if isinstance(allow_files, str | os.PathLike) else allow_files
    chosen = {
        package: Settings(
            api=package.api,
            allow_files=[Path(folder).resolve() for folder in folders],
            **{option: values[package.name] for option, values in keyed.items() if package.name in values},
        )
        for package in loaded
    }
    host = Host(
        state=open_state(state),
        permissions=permissions,
        read_only=read_only,
        timeout=timeout,
        context=context,
        audit=os.environ.get("SKILLGEN_AUDIT") or None if audit is None else audit,
        on_handoff=on_handoff,
        settings=settings or {},
        tracer=Tracer.chosen(trace),
    )
    for folder in [canary] if isinstance(canary, str | os.PathLike) else canary or ():
        _add_canary(Package(package_folder(folder)), chosen, host)
    if isinstance(llm, str):
        from skillgen_runtime.llm.model import LanguageModel

        llm = LanguageModel(llm)
    return Skills(chosen, Engine(host), embedder, llm)


def _add_canary(canary: Package, packages: Mapping[Package, Settings], host: Host) -> None:
    from skillgen_runtime.client.canary.rollout import Rollout

    stable = next((package for package in packages if package.name == canary.name), None)
    if stable is None:
        known = " or ".join(package.name for package in packages) or "a package that is loaded"
        raise LoadError(f"The canary is named {canary.name}. Generate it in another folder under the name of {known}.")
    if packages[stable].rollout:
        raise LoadError(f"{canary.name} can have one canary at a time.")
    replace(packages[stable], api=canary.api)  # which checks that the settings fit it too
    packages[stable].rollout = Rollout(stable, canary, host.state, host.tracer)


def _by_package(option: str, value: Any, names: Sequence[str]) -> Mapping[str, Any]:
    def fits(one: Any) -> bool:
        single = option in ("base_url", "http_client")
        return single or isinstance(one, Mapping) or (option == "credentials" and callable(one))

    if not names:
        raise LoadError(f"{option} is for a package, and none is given.")
    if isinstance(value, Mapping) and set(value) <= set(names) and all(map(fits, value.values())):
        return dict(value)
    if len(names) > 1:
        raise LoadError(f"With several packages, {option} must be keyed by package name: {', '.join(names)}.")
    if not fits(value):
        raise LoadError(f"{option} must be a mapping of names to values.")
    return {names[0]: value}
