"""`skillgen update --pr`, against a mock of GitHub's API and a bare repository."""

import json
import shutil

import pytest

from clones import Clone, fail_package_tests, git, isolate, run_package_tests, skip_package_tests
from loopback import DROP, Reply, closed_port
from support import edit, write

TOKEN = "test-token-0123456789"
BRANCH = "skillgen/out-notes"
OVERRIDE = "skills:\n  list_pins: {use_when: the user wants their pins}\n"


class GitHub:
    """`faults` has the next reply for a method."""

    def __init__(self, bare):
        self.bare, self.pulls, self.faults = bare, [], {}
        self.has_drafts = True

    def __call__(self, seen):
        if seen.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply(401, {"message": f"Bad credentials: {seen.headers['Authorization']}"})
        if isinstance(self.faults.get(seen.method), Reply):
            return self.faults.pop(seen.method)
        sent = json.loads(seen.body or "{}")
        if seen.path == "/graphql":
            if not self.has_drafts:
                return Reply(200, {"errors": [{"message": "No permission to convert the pull request to draft."}]})
            (pull,) = (pull for pull in self.pulls if pull["node_id"] == sent["variables"]["id"])
            pull["draft"] = "convertPullRequestToDraft" in sent["query"]
            return Reply(200, {"data": {}})
        if sent.get("draft") and not self.has_drafts:
            return Reply(422, {"message": "Draft pull requests are not supported in this repository."})
        match seen.method, seen.path.removeprefix("/repos/acme/notes").split("/")[1:]:
            case "GET", []:
                return Reply(200, {"default_branch": "main"})
            case "GET", ["pulls"]:
                found = [pull for pull in self.pulls if pull["state"] == "open"]
                return Reply(200, found if dict(seen.query)["page"] == "1" else [])
            case "POST", ["pulls"]:
                git(self.bare, "rev-parse", "--verify", sent["head"])
                return self.faults.pop("POST", Reply(201, self.add(**sent)))
            case "PATCH", ["pulls", number]:
                self.pulls[int(number) - 1] |= sent
                return Reply(200, self.pulls[int(number) - 1])
        return Reply(404, {"message": "Not Found"})

    def add(self, head, base, repository="acme/notes", **rest):
        number = len(self.pulls) + 1
        found = {"number": number, "state": "open", "html_url": f"https://forge.example/pull/{number}"}
        found |= {"head": {"ref": head, "repo": {"full_name": repository}}, "base": {"ref": base}}
        self.pulls.append(found | {"node_id": f"PR_{number}", "draft": False} | rest)
        return self.pulls[-1]

    def refs(self):
        return git(self.bare, "for-each-ref")

    def files(self, base="main", branch=BRANCH):
        return git(self.bare, "diff", "--name-only", f"{base}...{branch}").split("\n")

    def show(self, name):
        return git(self.bare, "show", f"{BRANCH}:out/notes/{name}")


@pytest.fixture
def hub(tmp_path, server, template, monkeypatch):
    isolate(monkeypatch)
    skip_package_tests(monkeypatch)
    git(tmp_path, "clone", "--bare", template, "notes.git")
    server.answer(found := GitHub(tmp_path / "notes.git"))
    for name, value in {"API_URL": server.url, "REPOSITORY": "acme/notes", "TOKEN": TOKEN}.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)
    return found


@pytest.fixture
def clone_of(hub, tmp_path):
    def clone_of(name, *options):
        git(tmp_path, "clone", *options, hub.bare.as_uri(), name)
        return Clone(tmp_path / name)

    return clone_of


@pytest.fixture
def clone(clone_of):
    found = clone_of("clone")
    found.reword()
    return found


def refused(clone, hub, *options):
    """The error of a run that must leave everything as it was."""
    before = clone.state(), hub.refs(), json.dumps(hub.pulls)
    result = clone.update("--pr", *options, status=2)
    assert (clone.state(), hub.refs(), json.dumps(hub.pulls)) == before
    assert TOKEN not in result.output
    return result.stderr


def test_json_tells_of_the_pull_request(clone, hub):
    found = json.loads(clone.update("--pr", "--json").stdout)
    assert found["changes"] and found["pull_request"]["title"] == hub.pulls[0]["title"]
    assert found["pull_request"]["outcome"] == "Opened https://forge.example/pull/1"


def test_opens_updates_and_closes_one_pull_request_and_only_reads_the_clone(clone, hub, tmp_path):
    write(clone.folder / "unpushed.txt", "mine")
    clone.commit("Unpushed")
    write(clone.folder / "staged.txt", "mine")
    clone.git("add", "staged.txt")
    write(clone.package / ".env", "SECRET=1")
    forked = dict(hub.add(BRANCH, "main", "stranger/notes"))
    before, pins = clone.state(), clone.paths.pop("/pins")

    result = clone.update("--pr", "--report", tmp_path / "report.md")
    _, pull = hub.pulls
    assert f"Opened {pull['html_url']}" in result.stdout
    assert pull["title"] == "Update the notes skills: 1 breaking change"
    assert pull["body"] == (tmp_path / "report.md").read_text(encoding="utf-8")
    assert all(name.startswith("out/notes/") and ".env" not in name for name in hub.files())
    assert "list_pins.py" not in git(hub.bare, "ls-tree", "-r", BRANCH)

    refs = hub.refs()
    assert "has this update already" in clone.update("--pr").stdout
    assert hub.refs() == refs

    clone.paths["/pins"] = pins
    assert "Updated https://" in clone.update("--pr").stdout
    assert pull["title"] == "Update the notes skills" and "+ List every note." in pull["body"]
    assert git(hub.bare, "rev-list", "--count", f"main..{BRANCH}") == "1"

    clone.reword("List notes")
    assert "Closed https://" in clone.update("--pr").stdout
    assert hub.pulls == [forked, pull] and pull["state"] == "closed"
    assert clone.state() == before


def test_what_is_pushed_is_up_to_date(clone, clone_of, hub):
    clone.update("--pr")
    pushed = clone_of("pushed", "--branch", BRANCH)
    pushed.reword()
    assert "is up to date" in pushed.update("--check").stdout
    git(hub.bare, "fsck", "--strict")


def test_no_change_gives_no_pull_request(clone_of, hub):
    refs = hub.refs()
    assert "No pull request is needed" in clone_of("clone").update("--pr").stdout
    assert (hub.pulls, hub.refs()) == ([], refs)


def test_an_update_already_made_here_is_told_against_the_base(clone, hub):
    del clone.paths["/pins"]
    clone.update()
    clone.update("--pr")
    assert "**`list_pins`** is removed" in hub.pulls[0]["body"]


def test_the_base_is_the_current_branch_if_the_remote_has_it(clone, hub):
    clone.git("switch", "--create", "release/1")
    clone.git("push", "origin", "release/1")
    clone.update("--pr")
    assert (hub.pulls[0]["base"]["ref"], hub.pulls[0]["head"]["ref"]) == ("release/1", f"{BRANCH}-for-release-1")


def test_a_shallow_checkout_replaces_its_commit_after_the_base_has_moved(clone, clone_of, hub):
    clone.update("--pr")
    write(clone.folder / "later.txt", "later")
    clone.commit("Later")
    clone.git("push")
    shallow = clone_of("shallow", "--depth=1")
    shallow.git("switch", "--detach")
    shallow.reword("List all notes")
    before = shallow.state()
    assert "Updated" in shallow.update("--pr").stdout
    assert git(hub.bare, "rev-parse", f"{BRANCH}^") == clone.git("rev-parse", "HEAD")
    assert shallow.state() == before


@pytest.mark.parametrize("how", [("--message", "Mine"), ("--amend", "--no-edit")])
def test_a_persons_work_on_the_branch_is_kept(clone, clone_of, hub, how):
    clone.update("--pr")
    person = clone_of("person", "--branch", BRANCH)
    write(person.package / "overrides.yaml", OVERRIDE)
    person.git("commit", "--all", *how)
    person.git("push", "--force")
    clone.reword("List all notes")
    assert "a person's work" in refused(clone, hub)

    person.reword("List all notes")
    person.update("--pr")
    assert git(hub.bare, "rev-parse", f"{BRANCH}^") == person.git("rev-parse", "HEAD")
    assert "- List notes.\n+ List all notes." in hub.pulls[0]["body"]
    assert "wants their pins" in hub.show("catalog.json")
    assert "a person's work" in refused(clone, hub)

    clone.reword("List notes")
    clone.update("--pr")
    assert [pull["state"] for pull in hub.pulls] == ["open"]


def test_a_committed_cache_is_no_edit_and_no_reason_for_a_pull_request(clone_of, hub):
    clone = clone_of("clone")
    cache = write(clone.package / "__pycache__" / "__init__.cpython-39.pyc", "old")
    clone.git("add", "--force", cache)
    clone.git("commit", "--message", "Add a cache")
    clone.git("push")
    write(cache, "new")
    clone.update("--pr")
    assert hub.pulls == []
    clone.reword()
    clone.update("--pr")
    assert "Edits to" not in hub.pulls[0]["body"] and not any(name.endswith(".pyc") for name in hub.files())


def test_an_override_that_went_with_the_update_is_not_dropped_by_a_run_without_it(clone, clone_of, hub):
    write(clone.package / "overrides.yaml", OVERRIDE)
    clone.update("--pr")
    assert "Edits to `overrides.yaml` are included" in hub.pulls[0]["body"]
    scheduled = clone_of("scheduled")
    scheduled.reword("List all notes")
    assert "a person's work" in refused(scheduled, hub)
    edit(clone.package / "overrides.yaml", "their", "all")
    clone.update("--pr")
    assert "wants all pins" in hub.show("overrides.yaml")


def test_merging_the_base_into_the_branch_is_no_work_to_keep(clone, clone_of, hub):
    clone.update("--pr")
    write(clone.folder / "later.txt", "later")
    clone.commit("Later")
    clone.git("push")
    person = clone_of("person", "--branch", BRANCH)
    person.git("merge", "--no-edit", "origin/main")
    person.git("push")
    clone.reword("List all notes")
    clone.update("--pr")
    assert "List all notes" in hub.show("catalog.json")


def test_a_checkout_that_is_behind_cannot_undo_the_base(clone, clone_of, hub):
    other = clone_of("other")
    write(other.package / "overrides.yaml", OVERRIDE)
    other.commit("Reword")
    other.git("push")
    assert "Pull or merge" in refused(clone, hub)


def test_a_wrong_or_missing_token(clone, hub, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "wrong-token-value")
    said = refused(clone, hub)
    assert "GITHUB_TOKEN: The token was refused" in said and "wrong-token-value" not in said
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "Set GITHUB_TOKEN or GH_TOKEN" in refused(clone, hub)


def test_a_rejected_push(clone, hub):
    write(hub.bare / "hooks" / "pre-receive", "#!/bin/sh\necho branch is protected\nexit 1\n").chmod(0o755)
    said = refused(clone, hub)
    assert "error[push-rejected]" in said and "branch is protected" in said


def test_a_push_is_taken_back_when_the_forge_refuses_the_pull_request(clone, hub):
    hub.faults["POST"] = Reply(403, {"message": "GitHub Actions is not permitted to create or approve pull requests."})
    assert "Workflow permissions" in refused(clone, hub)
    clone.update("--pr")
    clone.reword("List all notes")
    hub.faults["PATCH"] = Reply(502, b"<html>")
    assert "Try again later" in refused(clone, hub)


def test_a_lost_answer_does_not_undo_the_pull_request(clone, hub):
    hub.faults["POST"] = DROP
    assert "Opened" in clone.update("--pr").stdout
    assert "List every note" in hub.show("catalog.json")


def test_the_token_follows_no_redirect(clone, hub, other_server):
    hub.faults["GET"] = Reply(301, headers={"Location": other_server.url})
    assert "has moved" in refused(clone, hub)
    assert not other_server.seen


def test_githubs_token_goes_to_no_other_forge(clone, hub, other_server, monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL")
    other_server.answer(Reply(200, {"version": "1.25.5"}))
    clone.git("remote", "set-url", "origin", f"{other_server.url}/acme/notes.git")
    assert "Set GITEA_TOKEN" in refused(clone, hub)
    assert TOKEN not in str(other_server.only.headers)


def test_the_packages_tests_get_no_token_and_their_failure_is_told(clone, hub, monkeypatch):
    run_package_tests(monkeypatch)
    test = "import os\ndef test_mine():\n    assert not 'seen: ' + os.environ.get('GITHUB_TOKEN', 'nothing')\n"
    write(clone.package / "tests" / "test_mine.py", test)
    assert "1 failed" in clone.update("--pr", status=1).stdout
    assert "**Its tests fail.**" in hub.pulls[0]["body"] and "'nothing'" in hub.pulls[0]["body"]


@pytest.mark.parametrize("has_drafts", [True, False])
def test_the_pull_request_is_a_draft_while_the_tests_fail(clone, hub, monkeypatch, has_drafts):
    hub.has_drafts, title = has_drafts, "Update the notes skills"
    draft = (True, title) if has_drafts else (False, f"Draft: {title}")
    for outcome, status in ((fail_package_tests, 1), (skip_package_tests, 0), (fail_package_tests, 1)):
        outcome(monkeypatch)
        clone.update("--pr", status=status)
        (pull,) = hub.pulls
        assert (pull["draft"], pull["title"]) == (draft if status else (False, title))


def test_bad_input(clone, hub, server):
    assert "one of: origin" in refused(clone, hub, "--remote", "upstream")
    assert "no such branch" in refused(clone, hub, "--base", "nowhere")
    assert "not an HTTP URL" in refused(clone, hub, "--forge-url", "forge")
    assert "cannot go with --pr" in refused(clone, hub, "--check")
    assert "folder that exists" in refused(clone, hub, "--report", clone.folder / "missing" / "report.md")
    assert "need --pr" in clone.update("--base", "main", status=2).stderr
    with closed_port() as url:
        assert "cannot be reached" in refused(clone, hub, "--forge-url", url)
    hub.faults["GET"] = Reply(200, b"<html>")
    assert "does not answer as GitHub's" in refused(clone, hub)
    assert "broken.yaml" in refused(clone, hub, "--spec", write(clone.folder.parent / "broken.yaml", "paths: ["))
    clone.package = shutil.copytree(clone.package, clone.package.with_name("unpushed"))
    assert "push the package first" in refused(clone, hub)
    shutil.rmtree(clone.folder / ".git")
    assert "Run this in a clone" in refused(clone, hub)
