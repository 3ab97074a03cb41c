"""Which forge a remote is on, where its API is, and which token is meant for it."""

import os
from typing import Any

import httpx2

from skillgen.support.diagnostics import InputError
from skillgen.tools.review.address import Address
from skillgen.tools.review.forge import NAME_THE_API, Forge
from skillgen.tools.review.forges import Gitea, GitHub, GitLab
from skillgen.tools.review.secrets import GITEA_TOKENS, GITHUB_TOKENS, GITLAB_TOKENS

_GITHUB_HOSTS = ("github.com", "www.github.com", "ssh.github.com")
_GITLAB_HOSTS = ("gitlab.com", "www.gitlab.com", "altssh.gitlab.com")
_GITEA_API, _GITLAB_API = "api/v1", "api/v4"
_TOKENS: dict[type[Forge], tuple[str, ...]] = {GitHub: GITHUB_TOKENS, Gitea: GITEA_TOKENS, GitLab: GITLAB_TOKENS}
_TOKEN_HINTS: dict[type[Forge], str] = {
    GitHub: f" Gitea's API URL ends in /{_GITEA_API}, and GitLab's in /{_GITLAB_API}.",
    GitLab: " It needs the api scope, so a CI job's own token will not do.",
}


def choose_forge(named: Address, reached: Address, url: str | None) -> Forge:
    """`named` is the remote as it is configured, and `reached` is where git goes after its URL rewriting."""
    remote = reached if reached.host else named
    api = Address.parse(url) if url else _stated_api(remote, reached) or _found_api(remote)
    if not api.origin:
        place = "--forge-url" if url else "GITHUB_API_URL or CI_API_V4_URL"
        raise InputError("forge", place, "This is not an HTTP URL.", NAME_THE_API)
    kind = _kind(api)
    variables = _TOKENS[kind]
    if kind is Gitea and not url and api == Address.parse(os.environ.get("GITHUB_API_URL", "")):
        variables += GITHUB_TOKENS  # Gitea's own runner sets GitHub's variables
    variable = next((name for name in variables if os.environ.get(name, "").strip()), None)
    if variable is None:
        hint = _TOKEN_HINTS.get(kind, "") if url or kind is GitLab else ""
        remedy = f"Set {' or '.join(variables)}.{hint} Or write the report to a file with --report."
        raise InputError("no-token", api.url, "A pull request needs a token.", remedy)
    token = os.environ[variable].strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError("bad-token", variable, "The value holds characters that no token has.", "Set it again.")
    return kind(api, _repository(remote, api), variable, token)


def _kind(api: Address) -> type[Forge]:
    if api.path.endswith(_GITLAB_API):
        return GitLab
    return Gitea if api.path.endswith(_GITEA_API) else GitHub


def _repository(remote: Address, api: Address) -> str:
    is_gitlab = _kind(api) is GitLab
    if not remote.host:
        return os.environ.get("CI_PROJECT_PATH" if is_gitlab else "GITHUB_REPOSITORY") or remote.repository
    if not is_gitlab:
        return remote.repository
    # Groups nest to any depth. Only an HTTP URL begins with the folder under which GitLab is served.
    folder = api.path.removesuffix(_GITLAB_API) if remote.origin else ""
    return remote.path.removesuffix(".git").removeprefix(folder)


def _stated_api(remote: Address, reached: Address) -> Address | None:
    """The API that a CI job's variables name, if the remote is on that forge."""
    if stated := os.environ.get("GITHUB_API_URL"):
        api = Address.parse(stated)
        if not reached.host or remote.host in _GITHUB_HOSTS or api.host in (remote.host, f"api.{remote.host}"):
            return api
    if stated := os.environ.get("CI_API_V4_URL"):
        api = Address.parse(stated)
        clone_host = Address.parse(os.environ.get("CI_REPOSITORY_URL", "")).host  # a runner may have its own
        if not reached.host or remote.host in (api.host, clone_host, os.environ.get("CI_SERVER_SHELL_SSH_HOST")):
            return api
    return None


def _found_api(remote: Address) -> Address:
    """The API on the remote's own host. GitHub's token goes to no host that was guessed."""
    if remote.host in _GITHUB_HOSTS:
        return Address.parse("https://api.github.com")
    if remote.host in _GITLAB_HOSTS:
        return Address.parse(f"https://gitlab.com/{_GITLAB_API}")
    if remote.host:
        origin = remote.origin or f"https://{remote.host}"
        folders = remote.path.split("/")[:-2] if remote.origin else []
        if _is_gitea(api := Address.parse("/".join([origin, *folders, _GITEA_API]))):
            return api
        for depth in range(len(folders) + 1):
            if _is_gitlab(api := Address.parse("/".join([origin, *folders[:depth], _GITLAB_API]))):
                return api
    message = "The remote is not on github.com, and no GitLab or Gitea answers there."
    remedy = f"{NAME_THE_API} For any other forge, use --report FILE."
    raise InputError("no-forge", remote.host or "--pr", message, remedy)


def _is_gitea(api: Address) -> bool:
    """A Gitea that hides itself from strangers still says so in its own words."""
    content = _version(api)
    return "version" in content or "signed in" in str(content.get("message"))


def _is_gitlab(api: Address) -> bool:
    content = _version(api)
    return "revision" in content or content.get("message") == "401 Unauthorized"


def _version(api: Address) -> dict[str, Any]:
    """What the API says when it is asked for its version without a token."""
    try:
        content = httpx2.get(f"{api.url}/version", timeout=10).json()
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
