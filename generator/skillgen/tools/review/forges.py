"""How Gitea, GitHub and GitLab each find, open, edit and close a pull request."""

from typing import Any
from urllib.parse import quote

from skillgen.support.diagnostics import InputError
from skillgen.tools.review.forge import Forge, PullRequest, Wording


class _PullsForge(Forge):
    """The part of GitHub's API that Gitea has too."""

    @property
    def url(self) -> str:
        return f"{self.api.url}/repos/{quote(self.repository)}"

    def find(self, branch: str, base: str) -> PullRequest | None:
        query = {"state": "open", "limit": "50", "per_page": "100"}  # each forge ignores the other's words
        query["head"] = f"{self.repository.partition('/')[0]}:{branch}"
        try:
            for pull in self._listed(f"{self.url}/pulls", query, "number"):
                head, target = pull["head"], pull["base"]
                ours = (head.get("repo") or {}).get("full_name", "").lower() == self.repository.lower()
                if ours and (head["ref"], target["ref"]) == (branch, base):
                    return self._read(pull)
        except (KeyError, TypeError, AttributeError):
            raise self._not_a_forge() from None
        return None

    def open(self, branch: str, base: str, wording: Wording) -> PullRequest:
        return self._post(head=branch, base=base, title=self._title(wording), body=wording.body)

    def edit(self, pull: PullRequest, wording: Wording) -> None:
        self._patch(pull, title=self._title(wording), body=wording.body)

    def close(self, pull: PullRequest) -> None:
        self._patch(pull, state="closed")

    def _post(self, **fields: str | bool) -> PullRequest:
        return self._read(self._request("POST", f"{self.url}/pulls", json=fields))

    def _patch(self, pull: PullRequest, **fields: str) -> None:
        self._request("PATCH", f"{self.url}/pulls/{pull.number}", json=fields)

    def _read(self, found: Any) -> PullRequest:
        return self._pull(found, number="number", url="html_url", body="body")


class Gitea(_PullsForge):
    DRAFT_PREFIX = "WIP: "


class GitHub(_PullsForge):
    """A draft is a state here. Where a repository cannot have that state, the title says it."""

    def open(self, branch: str, base: str, wording: Wording) -> PullRequest:
        if wording.is_draft:
            try:
                return self._post(head=branch, base=base, title=wording.title, body=wording.body, draft=True)
            except InputError as problem:
                if "draft" not in problem.diagnostic.message.lower():
                    raise
        return super().open(branch, base, wording)

    def edit(self, pull: PullRequest, wording: Wording) -> None:
        if wording.is_draft == bool(pull.fields.get("draft")) or self._set_draft(pull, wording.is_draft):
            self._patch(pull, title=wording.title, body=wording.body)
        elif wording.is_draft:
            super().edit(pull, wording)
        else:
            message = "The tests pass, and GitHub refused to mark the draft as ready."
            raise InputError("forge", pull.url, message, "Mark it as ready yourself, and run again.")

    def _set_draft(self, pull: PullRequest, is_draft: bool) -> bool:
        """Returns whether GitHub agreed. Only its GraphQL API can change this."""
        mutation = "convertPullRequestToDraft" if is_draft else "markPullRequestReadyForReview"
        query = "mutation($id: ID!) { " + mutation + "(input: {pullRequestId: $id}) { clientMutationId } }"
        url = f"{self.api.url.removesuffix('/v3')}/graphql"
        reply = self._request("POST", url, json={"query": query, "variables": {"id": pull.fields.get("node_id")}})
        return isinstance(reply, dict) and not reply.get("errors")


class GitLab(Forge):
    ACCESS = "the api scope, and the Developer role or a higher one"

    @property
    def url(self) -> str:
        return f"{self.api.url}/projects/{quote(self.repository, safe='')}"

    def find(self, branch: str, base: str) -> PullRequest | None:
        query = {"state": "opened", "source_branch": branch, "target_branch": base, "per_page": "100"}
        for found in self._listed(f"{self.url}/merge_requests", query, "iid"):
            if found.get("source_project_id") == found.get("target_project_id"):
                return self._read(found)
        return None

    def open(self, branch: str, base: str, wording: Wording) -> PullRequest:
        fields = {"source_branch": branch, "target_branch": base, **self._fields(wording)}
        return self._read(self._request("POST", f"{self.url}/merge_requests", json=fields))

    def edit(self, pull: PullRequest, wording: Wording) -> None:
        self._request("PUT", f"{self.url}/merge_requests/{pull.number}", json=self._fields(wording))

    def close(self, pull: PullRequest) -> None:
        self._request("PUT", f"{self.url}/merge_requests/{pull.number}", json={"state_event": "close"})

    def _fields(self, wording: Wording) -> dict[str, str]:
        return {"title": self._title(wording), "description": wording.body}

    def _read(self, found: Any) -> PullRequest:
        return self._pull(found, number="iid", url="web_url", body="description")
