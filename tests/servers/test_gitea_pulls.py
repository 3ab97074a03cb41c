"""`skillgen update --pr` on a real Gitea, read back as Gitea renders it, and the workflow that runs it."""

import base64
import os
import re
import secrets
import shutil
import time
from html.parser import HTMLParser

import httpx2
import pytest

from clones import HOSTILE, Clone, fail_package_tests, isolate, skip_package_tests
from gitea import USER
from serving import ROOT, run, tool
from support import write

pytestmark = pytest.mark.servers

OUR_TAGS = {"p", "h2", "h3", "ul", "li", "strong", "code", "details", "summary", "pre", "div", "span"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


@pytest.fixture
def api(gitea):
    with httpx2.Client(base_url=gitea.api, auth=(USER, gitea.password), timeout=60) as client:

        def api(method, path, **body):
            return client.request(method, path, json=body or None).raise_for_status().json()

        yield api


@pytest.fixture
def start(gitea, api, tmp_path, monkeypatch):
    def start(name, *, private):
        isolate(monkeypatch)
        skip_package_tests(monkeypatch)
        api("POST", "/user/repos", name=name, private=private, default_branch="main")
        clone = Clone(tmp_path / "clone").start()
        clone.git("remote", "add", "origin", url := f"{gitea.url}/{USER}/{name}.git")
        clone.git("push", url.replace("://", f"://{USER}:{gitea.password}@"), "main")
        deadline = time.monotonic() + 60
        while api("GET", f"/repos/{USER}/{name}")["empty"]:  # Gitea takes in a first push from a queue
            assert time.monotonic() < deadline
            time.sleep(0.1)
        monkeypatch.setenv("GITEA_TOKEN", gitea.token)
        return clone

    return start


class Rendered(HTMLParser):
    """The first rendered Markdown of a page: its tags, their classes and its text."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.classes, self.text = set(), set(), ""
        self.feed(re.search(r'<div class="render-content markup[^>]*>(.*?)<div id="[^"]*-raw"', page, re.DOTALL)[1])

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.classes |= {*(dict(attributes).get("class") or "").split()}

    def handle_data(self, data):
        self.text += data.replace("\u200b", "")


def test_a_pull_request_is_opened_and_then_updated_with_document_text_as_text(gitea, api, start):
    clone, repo = start("notes", private=False), f"/repos/{USER}/notes"
    api("POST", f"{repo}/issues", title="To be left alone")
    clone.reword()
    assert f"Opened {gitea.url}/{USER}/notes/pulls/2" in clone.update("--pr").stdout
    assert "+ List every note." in Rendered(httpx2.get(f"{gitea.url}/{USER}/notes/pulls/2").text).text

    clone.turn_hostile()
    assert "Updated" in clone.update("--pr").stdout
    (pull,) = api("GET", f"{repo}/pulls")
    assert "1 changed host" in pull["title"]
    page = Rendered(httpx2.get(pull["html_url"]).text)
    assert page.tags <= OUR_TAGS and not page.classes & {"emoji", "mention", "language-math"}
    assert [word for word in HOSTILE.split() if word not in page.text] == []
    assert api("GET", f"{repo}/issues/1/timeline") in ([], None)
    assert "has this update already" in clone.update("--pr").stdout

    files = httpx2.get(f"{pull['html_url']}/files").text
    folded = dict(re.findall(r'data-new-filename="out/notes/([^"]+)"\s*(data-folded="true")?', files))
    assert folded["catalog.json"] and folded["source.json"]
    assert [mark for name, mark in folded.items() if name.endswith("list_notes.py")] == [""]

    # The same text, unguarded, shows that these checks can fail.
    control = api("POST", f"{repo}/issues", title="Control", body=HOSTILE)
    assert "a" in Rendered(httpx2.get(control["html_url"]).text).tags
    assert api("GET", f"{repo}/issues/1/timeline")


def test_the_token_alone_serves_a_private_repository_and_shows_nowhere(gitea, api, start, tmp_path, monkeypatch):
    clone = start("private", private=True)
    clone.git("config", f"http.{gitea.url}/.extraHeader", "Authorization: Basic bGVmdDpvdmVy")  # as CI leaves one
    log = tmp_path / "arguments.log"
    write(tmp_path / "bin" / "git", f'#!/bin/sh\necho "$@" >> {log}\nexec {shutil.which("git")} "$@"\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    clone.reword()
    before = clone.state()
    output = clone.update("--pr").output
    (pull,) = api("GET", f"/repos/{USER}/private/pulls")
    assert "push " in log.read_text() and clone.state() == before
    for secret in (gitea.token, base64.b64encode(f"x-access-token:{gitea.token}".encode()).decode()):
        assert secret not in output + log.read_text() + pull["body"]


def test_the_pull_request_is_a_draft_while_the_tests_fail(api, start, monkeypatch):
    clone = start("drafts", private=False)
    clone.reword()
    for outcome, status in ((fail_package_tests, 1), (skip_package_tests, 0)):
        outcome(monkeypatch)
        clone.update("--pr", status=status)
        (pull,) = api("GET", f"/repos/{USER}/drafts/pulls")
        assert pull["draft"] is bool(status)


def test_a_wrong_token_and_a_protected_branch(gitea, api, start, monkeypatch):
    clone, repo = start("guarded", private=False), f"/repos/{USER}/guarded"
    api("POST", f"{repo}/branch_protections", rule_name="skillgen/*", enable_push=False)
    clone.reword()
    before = clone.state()
    assert "protected branch" in clone.update("--pr", status=2).stderr
    monkeypatch.setenv("GITEA_TOKEN", secrets.token_hex(20))
    assert "GITEA_TOKEN: The token was refused" in clone.update("--pr", status=2).stderr
    assert clone.state() == before and api("GET", f"{repo}/pulls") == []
    assert "skillgen" not in clone.git("ls-remote", "origin")


def test_the_workflow_passes_actionlint():
    assert run(tool("actionlint/bin/actionlint"), ROOT / "examples" / "ci" / "skills.yml") == ""
