"""`skillgen update --pr`, against a server that follows GitLab's API docs and serves git over HTTP."""

import base64
import json
import os
import shlex
import subprocess
from email import message_from_bytes

import pytest
import yaml

from clones import Clone, fail_package_tests, git, isolate, run_package_tests, skip_package_tests
from loopback import Reply
from support import ROOT, write

TOKEN, JOB_TOKEN = "glpat-0123456789abcdef", "job-token-0123456789"
PROJECT, BRANCH, TITLE = "acme/platform/team/notes", "skillgen/out-notes", "Update the notes skills"


class GitLab:
    """`folder` is the path that it is served under. `fault` is the next answer to a write."""

    def __init__(self, root, url):
        self.root, self.url, self.bare = root, url, root / f"{PROJECT}.git"
        self.requests, self.folder, self.fault = [], "", None

    def __call__(self, seen):
        path = seen.path.removeprefix(self.folder)
        if seen.path.startswith(f"{self.folder}/{PROJECT}.git/"):
            return self.serve_git(seen, path)
        if not seen.path.startswith(f"{self.folder}/api/v4/"):
            return Reply(404, b"<html>")
        if seen.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply(401, {"message": "401 Unauthorized"})
        if seen.method != "GET" and self.fault:
            return self.fault
        sent, query = json.loads(seen.body or "{}"), dict(seen.query)
        match seen.method, path.split("/")[3:]:
            case _, ["projects", project, *_] if project != PROJECT.replace("/", "%2F"):
                return Reply(404, {"message": "404 Project Not Found"})
            case "GET", ["projects", _]:
                return Reply(200, {"id": 7, "default_branch": "main"})
            case "GET", ["projects", _, "merge_requests"]:
                keys = query.keys() & {"state", "source_branch", "target_branch"}
                found = [one for one in self.requests if all(one[key] == query[key] for key in keys)]
                return Reply(200, found[int(query["page"]) - 1 :][:1])
            case "POST", ["projects", _, "merge_requests"]:
                git(self.bare, "rev-parse", "--verify", sent["source_branch"])
                return Reply(201, self.add(**sent))
            case "PUT", ["projects", _, "merge_requests", iid]:
                return Reply(200, self.change(self.requests[int(iid) - 1], **sent))
        return Reply(404, {"error": "404 Not Found"})

    def add(self, source_branch, target_branch, title, description=None, source_project_id=7):
        iid = len(self.requests) + 1
        found = {"id": 900 + iid, "iid": iid, "state": "opened", "web_url": f"{self.url}/-/merge_requests/{iid}"}
        found |= {"source_branch": source_branch, "source_project_id": source_project_id}
        self.requests.append(found | {"target_branch": target_branch, "target_project_id": 7})
        return self.change(self.requests[-1], title, description)

    def change(self, request, title=None, description=None, state_event=None):
        if title:
            request |= {"title": title, "draft": title.startswith("Draft:")}
        if description:
            request["description"] = description.strip()
        if state_event == "close":
            request["state"] = "closed"
        return request

    def serve_git(self, seen, path):
        login = base64.b64decode(seen.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if login.partition(":")[2] != TOKEN:
            return Reply(401, b"")
        request = {"REQUEST_METHOD": seen.method, "PATH_INFO": path, "QUERY_STRING": seen.raw_query}
        request |= {"CONTENT_TYPE": seen.headers.get("Content-Type", ""), "REMOTE_USER": "bot"}
        environment = os.environ | request | {"GIT_PROJECT_ROOT": str(self.root), "GIT_HTTP_EXPORT_ALL": "1"}
        answer = subprocess.check_output(["git", "http-backend"], input=seen.body, env=environment)
        head, _, body = answer.partition(b"\r\n\r\n")
        return Reply(200, body, dict(message_from_bytes(head)))


@pytest.fixture
def lab(tmp_path, server, template, monkeypatch):
    isolate(monkeypatch)
    skip_package_tests(monkeypatch)
    server.answer(found := GitLab(tmp_path / "hosted", server.url))
    git(tmp_path, "clone", "--bare", template, found.bare)
    monkeypatch.setenv("GITLAB_TOKEN", TOKEN)
    return found


@pytest.fixture
def clone(lab, tmp_path):
    git(tmp_path, "clone", lab.bare, "clone")
    found = Clone(tmp_path / "clone")
    found.git("remote", "set-url", "origin", f"{lab.url}/{PROJECT}.git")
    found.reword()
    return found


def test_one_merge_request_is_opened_as_a_draft_made_ready_and_closed(clone, lab, monkeypatch):
    forked = dict(lab.add(BRANCH, "main", "A stranger's", source_project_id=8))
    fail_package_tests(monkeypatch)
    assert "merge_requests/2 as a draft" in clone.update("--pr", status=1).stdout
    _, request = lab.requests
    assert request["title"] == f"Draft: {TITLE}" and "+ List every note." in request["description"]
    assert "List every note" in git(lab.bare, "show", f"{BRANCH}:out/notes/catalog.json")
    assert "has this update already" in clone.update("--pr", status=1).stdout

    skip_package_tests(monkeypatch)
    assert "Updated http" in clone.update("--pr").stdout
    assert (request["title"], request["draft"]) == (TITLE, False)

    clone.reword("List notes")
    clone.update("--pr")
    assert lab.requests == [forked, request] and request["state"] == "closed"


def test_gitlab_is_found_under_a_folder(clone, lab):
    lab.folder = "/code"
    clone.git("remote", "set-url", "origin", f"{lab.url}/code/{PROJECT}.git")
    assert "Opened http" in clone.update("--pr").stdout


def test_the_ci_example_runs_in_a_jobs_checkout_and_its_tests_get_no_token(clone, lab, server, monkeypatch):
    remote = f"http://gitlab-ci-token:{JOB_TOKEN}@{server.address}/{PROJECT}.git"
    variables = {"API_V4_URL": f"{lab.url}/api/v4", "JOB_TOKEN": JOB_TOKEN, "REPOSITORY_URL": remote}
    for name, value in variables.items():
        monkeypatch.setenv(f"CI_{name}", value)
    clone.git("remote", "set-url", "origin", remote)
    clone.git("checkout", "--detach")
    run_package_tests(monkeypatch)
    test = "import os\ndef test_mine():\n    assert '0123456789' not in str(os.environ)\n"
    write(clone.package / "tests" / "test_mine.py", test)

    jobs = yaml.safe_load((ROOT / "examples/ci/gitlab-ci.yml").read_bytes())
    for job in ("test-skills", "update-skills"):
        clone.update(*shlex.split(jobs[job]["script"][0].replace("$CI_COMMIT_BRANCH", "main"))[3:])
    assert [request["title"] for request in lab.requests] == [TITLE]
    assert not any(seen.path.endswith("/version") for seen in server.seen)


def test_a_refusal_says_why_and_leaves_no_branch(clone, lab, monkeypatch):
    lab.fault = Reply(403, {"error": "insufficient_scope", "error_description": "The request needs more."})
    said = clone.update("--pr", status=2).stderr
    assert "The request needs more" in said and "the api scope" in said
    monkeypatch.setenv("GITLAB_TOKEN", JOB_TOKEN)
    assert "GITLAB_TOKEN: The token was refused" in clone.update("--pr", status=2).stderr
    monkeypatch.delenv("GITLAB_TOKEN")
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    assert "Set GITLAB_TOKEN" in clone.update("--pr", status=2).stderr
    assert BRANCH not in git(lab.bare, "for-each-ref") and not lab.requests
