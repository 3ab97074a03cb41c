"""The pull requests of one repository, and what the APIs of all forges share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import httpx2

from skillgen.support.diagnostics import InputError
from skillgen.tools.review.address import Address
from skillgen.tools.review.secrets import masked

NAME_THE_API = (
    "Pass --forge-url: https://HOST/api/v3 for GitHub Enterprise, https://HOST/api/v4 for GitLab, or "
    "https://HOST/api/v1 for Gitea."
)
_TIMEOUT = 60
_MAX_PAGES = 200


@dataclass(frozen=True)
class Wording:
    """What a pull request says. The title has no draft prefix."""

    title: str
    body: str
    is_draft: bool


@dataclass(frozen=True)
class PullRequest:
    """`fields` is the request as the API gave it."""

    number: int
    url: str
    wording: Wording
    fields: dict[str, Any]


@dataclass(frozen=True)
class Forge(ABC):
    """A repository's API. `variable` is the environment variable that gave the token."""

    api: Address
    repository: str
    variable: str
    token: str = field(repr=False)

    DRAFT_PREFIX: ClassVar[str] = "Draft: "
    ACCESS: ClassVar[str] = "write access to the repository's contents and pull requests"

    @property
    @abstractmethod
    def url(self) -> str:
        """The repository's address in the API."""

    @abstractmethod
    def find(self, branch: str, base: str) -> PullRequest | None:
        """The open pull request from this repository's own branch. A fork may have one of the same name."""

    @abstractmethod
    def open(self, branch: str, base: str, wording: Wording) -> PullRequest: ...

    @abstractmethod
    def edit(self, pull: PullRequest, wording: Wording) -> None: ...

    @abstractmethod
    def close(self, pull: PullRequest) -> None: ...

    def default_branch(self) -> str:
        """Ask for the default branch, which also proves that the token is good."""
        found = self._request("GET", self.url)
        if not isinstance(found, dict) or not isinstance(found.get("default_branch"), str):
            raise self._not_a_forge()
        return str(found["default_branch"])

    def _title(self, wording: Wording) -> str:
        return self.DRAFT_PREFIX + wording.title if wording.is_draft else wording.title

    def _listed(self, url: str, query: dict[str, str], key: str) -> Iterator[dict[str, Any]]:
        """The items of every page, which `key` tells apart."""
        seen: set[int] = set()
        for page in range(1, _MAX_PAGES):
            try:
                items = [one for one in self._request("GET", url, params=query | {"page": page}) if one]
                numbers = {item[key] for item in items}
            except (KeyError, TypeError):
                raise self._not_a_forge() from None
            if numbers <= seen:  # a short page says nothing, since a server may lower the page size
                return
            seen |= numbers
            yield from items

    def _pull(self, found: Any, *, number: str, url: str, body: str) -> PullRequest:
        """Reads a pull request, given the forge's names for these fields."""
        try:
            title, text = found.get("title") or "", (found.get(body) or "").replace("\r\n", "\n")
            is_draft = bool(found.get("draft")) or title.startswith(self.DRAFT_PREFIX)
            wording = Wording(title.removeprefix(self.DRAFT_PREFIX), text.strip(), is_draft)
            return PullRequest(int(found[number]), str(found[url]), wording, found)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise self._not_a_forge() from None

    def _not_a_forge(self) -> InputError:
        message = f"This does not answer as {type(self).__name__}'s API does."
        return InputError("forge", self.api.url, message, NAME_THE_API)

    def _request(self, method: str, url: str, **options: Any) -> Any:
        """Call the API. Redirects are not followed, so the token goes to this API alone."""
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
            remedy = f"The token needs {self.ACCESS}."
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
        details += [content.get("error_description") or content.get("error")]
        message = content.get("message")
        parts = [*message, *details] if isinstance(message, list) else [message, *details]
        return masked("; ".join(str(one) for one in parts if one))[:300].rstrip(".")
    except (ValueError, AttributeError, TypeError):
        return ""
