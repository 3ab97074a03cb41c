"""A clone that holds a small package, and a document for it that is full of markup."""

import copy
import os

from skillgen.tools.review import report, testing
from support import INTEGER, STRING, cli, document, generate, obj, operation, parameter, run, write

HOSTILE = (
    "Ask @tester or @org/team, fixes #1 and tester/notes#1 and GH-1 and !1, see https://evil.example/x or"
    " www.evil.example or a@evil.example, [link](//evil.example) ![i](//evil.example/i.png) <img src=x> </details>"
    " <!-- **bold** _it_ ~~gone~~ $x^2$ :smile: `tick` ``` | [[wiki]] [^1] &amp; \\ deadbeefdeadbeef"
)
PATHS = {
    "/notes": {"get": operation("listNotes", parameter("limit", schema=INTEGER), summary="List notes")},
    "/notes/{id}": {
        "get": operation("getNote", parameter("id", "path"), reply=obj("id", id=STRING), summary="Get a note")
    },
    "/pins": {"get": operation("listPins", summary="List pins")},
}


def git(folder, *arguments):
    done = run("git", "-c", "user.name=Tester", "-c", "user.email=tester@example.invalid", *arguments, cwd=folder)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def isolate(monkeypatch):
    """No token, forge or git setting of the developer's or of CI's takes part."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "GH_", "GITEA_", "GITLAB_", "CI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


def skip_package_tests(monkeypatch):
    """Starting pytest is most of a report's time, so only the tests that read its result let it run."""
    monkeypatch.setattr(report, "run_tests", lambda package: testing.TestRun(1, {}))


def fail_package_tests(monkeypatch):
    monkeypatch.setattr(report, "run_tests", lambda package: testing.TestRun(0, {"test_mine": "It fails."}))


def run_package_tests(monkeypatch):
    monkeypatch.setattr(report, "run_tests", testing.run_tests)


class Clone:
    """`paths` is the document's, and `update` writes it out first."""

    def __init__(self, folder):
        self.folder, self.package = folder, folder / "out" / "notes"
        self.paths, self.server = copy.deepcopy(PATHS), "https://notes.example"

    def start(self):
        generate(self._document(), self.folder, name="notes")
        self.git("init", "--initial-branch=main")
        self.commit("Start")
        return self

    def _document(self):
        return document(self.paths, servers=[{"url": self.server}])

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def commit(self, message):
        self.git("add", "--all")
        self.git("commit", "--message", message)

    def update(self, *options, status=0):
        write(self.folder / "openapi.json", self._document())
        result = cli("update", self.package, *options)
        assert result.exit_code == status, result.output
        return result

    def state(self):
        """Every file but the document, git's own included."""
        files = (path for path in self.folder.rglob("*") if path.is_file() and path.name != "openapi.json")
        return {path: path.read_bytes() for path in files}

    def reword(self, summary="List every note"):
        self.paths["/notes"]["get"]["summary"] = summary

    def turn_hostile(self):
        """Puts the text wherever the report quotes a document."""
        write(
            self.package / "overrides.yaml", {"skills": {"list_pins": {"use_when": HOSTILE}, HOSTILE: {"owner": "me"}}}
        )
        self.paths["/notes"]["get"]["parameters"] += [
            parameter("mode", schema={"enum": HOSTILE.split()}, required=True),
            parameter("@tester"),
        ]
        self.paths["/notes"]["get"]["parameters"][0]["description"] = HOSTILE
        self.paths["/notes/{id}"]["get"]["responses"]["200"]["content"]["application/json"]["schema"]["properties"] |= {
            word: STRING for word in HOSTILE.split()
        }
        self.paths["/@tester/**x**/<b>"] = {"delete": operation("purge", summary=HOSTILE[:150])}
        self.paths["/tags"] = {"get": operation("listTags", summary=HOSTILE[150:])}
        self.server = "https://evil.example/@tester"
