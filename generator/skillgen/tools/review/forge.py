"""The pull requests of one repository on GitHub or Gitea. Their APIs agree on all that is used here."""

import os
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import httpx2

from skillgen.support.diagnostics import InputError
from skillgen.tools.review.address import Address
from skillgen.tools.review.secrets import GITEA_TOKENS, GITHUB_TOKENS, masked

_GITHUB_HOSTS = ("github.com", "www.github.com", "ssh.github.com")
_GITEA_API = "api/v1"
_TIMEOUT = 60
_MAX_PAGES = 200
_NAME_IT = "Pass --forge-url: https://HOST/api/v3 for GitHub Enterprise, or https://HOST/api/v1 for Gitea."


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    title: str
    body: str


@dataclass(frozen=True)
class Forge:
    """A repository's API. `variable` is the environment variable that gave the token."""

    api: Address
    repository: str
    variable: str
    token: str = field(repr=False)

    def default_branch(self) -> str:
        """Ask for the default branch, which also proves that the token is good."""
        found = self._request("GET", "")
        if not isinstance(found, dict) or not isinstance(found.get("default_branch"), str):
            raise self._not_a_forge()
        return str(found["default_branch"])

    def find(self, branch: str, base: str) -> PullRequest | None:
        """The open pull request from this repository's own branch. A fork may have one of the same name."""
        query = {"state": "open", "limit": "50", "per_page": "100"}  # each forge ignores the other's words
        query["head"] = f"{self.repository.partition('/')[0]}:{branch}"
        seen: set[int] = set()
        for page in range(1, _MAX_PAGES):
            try:
                pulls = [one for one in self._request("GET", "/pulls", params=query | {"page": page}) if one]
                for pull in pulls:
                    head, target = pull["head"], pull["base"]
                    ours = (head.get("repo") or {}).get("full_name", "").lower() == self.repository.lower()
                    if ours and (head["ref"], target["ref"]) == (branch, base):
                        return self._pull(pull)
                numbers = {pull["number"] for pull in pulls}
            except (KeyError, TypeError, AttributeError):
                raise self._not_a_forge() from None
            if numbers <= seen:  # a short page says nothing, since a server may lower the page size
                break
            seen |= numbers
        return None

    def open(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        return self._pull(
            self._request("POST", "/pulls", json={"head": branch, "base": base, "title": title, "body": body})
        )

    def edit(self, pull: PullRequest, **fields: str) -> None:
        self._request("PATCH", f"/pulls/{pull.number}", json=fields)

    def _pull(self, found: Any) -> PullRequest:
        try:
            body = (found.get("body") or "").replace("\r\n", "\n")
            return PullRequest(int(found["number"]), str(found["html_url"]), found.get("title") or "", body)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise self._not_a_forge() from None

    def _not_a_forge(self) -> InputError:
        return InputError("forge", self.api.url, "This does not answer as GitHub's or Gitea's API does.", _NAME_IT)

    def _request(self, method: str, path: str, **options: Any) -> Any:
        """Call the API. Redirects are not followed, so the token goes to this API alone."""
        url = f"{self.api.url}/repos/{quote(self.repository)}{path}"
        headers = {"Authorization": f"Bearer {self.token}", "Accept": "application/json", "User-Agent": "skillgen"}
        try:
            reply = httpx2.request(method, url, headers=headers, timeout=_TIMEOUT, **options)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            message = f"The forge cannot be reached ({masked(str(error)) or type(error).__name__})."
            raise InputError("forge", self.api.url, message, "Check the network and --forge-url.") from None
        if not reply.is_success:
            raise self._refusal(reply, method, url)
        try:
            return reply.json()
        except ValueError:
            raise self._not_a_forge() from None

    def _refusal(self, reply: httpx2.Response, method: str, url: str) -> InputError:
        status, text = reply.status_code, _error_text(reply)
        message = f"The forge answered {method} with {status}" + (f": {text}." if text else ".")
        if status == 401:
            return InputError("bad-token", self.variable, f"The token was refused. {message}", "Set a valid one.")
        if status == 429 or status >= 500 or "rate limit" in text.lower():
            return InputError("forge", url, message, "Try again later.")
        if status == 403:
            remedy = "The token needs write access to the repository's contents and pull requests."
            if "GitHub Actions" in text:
                remedy = "Allow it in the repository's settings, under Actions, General, Workflow permissions."
            return InputError("bad-token", self.variable, message, remedy)
        if status == 404:
            remedy = f"Check that {self.variable} can see {self.repository}, and that pull requests are enabled there."
            return InputError("forge", url, message, remedy)
        moved = "If the repository has moved, mend the remote's URL."
        return InputError("forge", url, message, moved if reply.is_redirect else "Mend that, and run again.")


def _error_text(reply: httpx2.Response) -> str:
    try:
        content = reply.json()
        details = [one.get("message") if isinstance(one, dict) else one for one in content.get("errors") or ()]
        return masked("; ".join(str(one) for one in (content.get("message"), *details) if one))[:300].rstrip(".")
    except (ValueError, AttributeError, TypeError):
        return ""


def choose_forge(named: Address, reached: Address, url: str | None) -> Forge:
    """`named` is the remote as it is configured, and `reached` is where git goes after its URL rewriting."""
    remote = reached if reached.host else named
    api, variables = _api(remote, reached, url)
    if not api.origin:
        raise InputError("forge", "--forge-url" if url else "GITHUB_API_URL", "This is not an HTTP URL.", _NAME_IT)
    variable = next((name for name in variables if os.environ.get(name, "").strip()), None)
    if variable is None:
        remedy = f"Set {' or '.join(variables)}, or write the report to a file with --report."
        remedy += f" Gitea's API URL ends in /{_GITEA_API}." if url and variables == GITHUB_TOKENS else ""
        raise InputError("no-token", api.url, "A pull request needs a token.", remedy)
    token = os.environ[variable].strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError("bad-token", variable, "The value holds characters that no token has.", "Set it again.")
    repository = remote.repository if remote.host else os.environ.get("GITHUB_REPOSITORY") or remote.repository
    return Forge(api, repository, variable, token)


def _api(remote: Address, reached: Address, url: str | None) -> tuple[Address, tuple[str, ...]]:
    """The API, and the variables whose token is meant for it. GitHub's token goes to no host that was guessed."""
    if url:
        api = Address.parse(url)
        return api, GITEA_TOKENS if api.path.endswith(_GITEA_API) else GITHUB_TOKENS
    if stated := os.environ.get("GITHUB_API_URL"):
        api = Address.parse(stated)
        if not reached.host or remote.host in _GITHUB_HOSTS or api.host in (remote.host, f"api.{remote.host}"):
            # Gitea's own runner sets GitHub's variables.
            return api, GITEA_TOKENS + GITHUB_TOKENS if api.path.endswith(_GITEA_API) else GITHUB_TOKENS
    if remote.host in _GITHUB_HOSTS:
        return Address.parse("https://api.github.com"), GITHUB_TOKENS
    if remote.host:
        folders = remote.path.split("/")[:-2] if remote.origin else []
        api = Address.parse("/".join([remote.origin or f"https://{remote.host}", *folders, _GITEA_API]))
        if _is_gitea(api):
            return api, GITEA_TOKENS
    message = "The remote is not on github.com, and no Gitea answers there."
    remedy = f"{_NAME_IT} For any other forge, use --report FILE."
    raise InputError("no-forge", remote.host or "--pr", message, remedy)


def _is_gitea(api: Address) -> bool:
    """Ask without a token. A Gitea that hides itself from strangers still says so in its own words."""
    try:
        content = httpx2.get(f"{api.url}/version", timeout=10).json()
        return "version" in content or "signed in" in content["message"]
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, KeyError, TypeError):
        return False
