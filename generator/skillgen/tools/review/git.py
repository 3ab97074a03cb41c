"""Git, run so that the user's repository is only read: new objects and the index go to a scratch folder."""

import base64
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from skillgen.emit.writer import is_in_cache
from skillgen.support.diagnostics import InputError
from skillgen.tools.review.address import Address
from skillgen.tools.review.secrets import environment_without_tokens, masked

Settings = Sequence[tuple[str, str]]
_TIMEOUT = 900
_REMOTE = "skillgen-scratch"  # has no refspec, so that git records nothing about it in the user's repository
_IDENTITY = {"NAME": "skillgen", "EMAIL": "skillgen@noreply.invalid"}


class GitError(InputError):
    def __init__(self, command: str, output: str) -> None:
        lines = (" ".join(line.split()) for line in masked(output).splitlines() if not line.startswith("hint:"))
        self.output = " ".join(filter(None, lines))[:700].rstrip(".")
        super().__init__("git", f"git {command}", f"{self.output}.", "Mend that, and run again.")


class Git:
    """The repository that holds `folder`. `prefix` is the folder's path in it, empty or with a closing slash."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.root, self._index = folder.resolve(), scratch / "index"
        self._environment = environment_without_tokens() | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
        for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):  # a hook's, and relative to another folder
            self._environment.pop(name, None)
        try:
            found = self.run("rev-parse", "--show-toplevel", "--git-path", "objects", "--show-prefix")
        except GitError as error:
            remedy = "Run this in a clone, or write the report to a file with --report."
            raise InputError("no-repository", folder, f"Git cannot work here: {error.output}.", remedy) from None
        root, objects, self.prefix = [*found.split("\n"), ""][:3]
        (scratch / "objects" / "info").mkdir(parents=True)
        (scratch / "objects" / "info" / "alternates").write_bytes(os.fsencode(self.root / objects) + b"\n")
        self._environment["GIT_OBJECT_DIRECTORY"] = str(scratch / "objects")
        self.root = Path(root)

    def run(
        self,
        *arguments: str,
        stdin: str = "",
        settings: Settings = (),
        variables: Mapping[str, str] = {},
        ok_statuses: Sequence[int] = (0,),
        cwd: Path | None = None,
    ) -> str:
        """Run git. Settings travel in the environment, since every user of the machine can read arguments.

        No hook runs: it would inherit them, and the token with them.
        """
        environment = self._environment | dict(variables)
        for key, value in [*settings, ("core.hooksPath", os.devnull)]:
            number = int(environment.get("GIT_CONFIG_COUNT") or 0)
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
            environment["GIT_CONFIG_COUNT"] = str(number + 1)
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=cwd or self.root,
                env=environment,
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=_TIMEOUT,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = f"git cannot be run ({error.strerror})" if isinstance(error, OSError) else "No answer in time"
            raise GitError(arguments[0], cause) from None
        if done.returncode not in ok_statuses:
            raise GitError(arguments[0], done.stderr.decode(errors="replace"))
        return os.fsdecode(done.stdout).removesuffix("\n")

    def run_or_empty(self, *arguments: str) -> str:
        """Run git, and return an empty text if it fails."""
        try:
            return self.run(*arguments)
        except GitError:
            return ""

    def object_at(self, name: str) -> str:
        return self.run_or_empty("rev-parse", "--verify", "--quiet", name)

    def files(self, commit: str | None = None) -> set[str]:
        """The folder's files in a commit, or in the user's index, relative to the folder. Caches are left out."""
        command = ("ls-tree", "-r", "--name-only", "-z", commit) if commit else ("ls-files", "-z")
        found = self.run(*command, "--", self.prefix or ".", variables={"GIT_LITERAL_PATHSPECS": "1"})
        names = (name.removeprefix(self.prefix) for name in found.split("\0"))
        return {name for name in names if name and not is_in_cache(name)}

    def ignored(self, names: set[str]) -> set[str]:
        found = self.run("check-ignore", "-z", "--stdin", stdin=self._listed(names), ok_statuses=(0, 1))
        return {name.removeprefix(self.prefix) for name in found.split("\0") if name}

    def changed(self, old: str, new: str) -> set[str]:
        """The folder's files that differ between two trees, other than caches."""
        found = self.run("diff-tree", "-r", "-z", "--name-only", f"{old}:{self.prefix}", f"{new}:{self.prefix}")
        return {name for name in found.split("\0") if name and not is_in_cache(name)}

    def tree(self, base: str, folder: Path, names: set[str], removed: set[str]) -> str:
        """The base's tree with these files of `folder` in the package's place, converted as `git add` would."""
        work = self._index.with_name("new")
        for name in names:
            (work / self.prefix / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(folder / name, work / self.prefix / name, follow_symlinks=False)
        self._run_in(work, "read-tree", base)
        self._run_in(work, "update-index", "--force-remove", "-z", "--stdin", stdin=self._listed(removed))
        self._run_in(work, "update-index", "--add", "--replace", "-z", "--stdin", stdin=self._listed(names))
        return self._run_in(work, "write-tree", "--missing-ok")

    def extract(self, commit: str) -> Path:
        """A copy of the folder as this commit has it."""
        work = self._index.with_name("old")
        work.mkdir()
        self._run_in(work, "read-tree", commit)
        self._run_in(work, "checkout-index", "-z", "--stdin", stdin=self._listed(self.files(commit)))
        return work / self.prefix

    def _run_in(self, work: Path, *arguments: str, stdin: str = "") -> str:
        """Run git with the scratch index, and `work` as the working tree."""
        variables = {"GIT_INDEX_FILE": str(self._index), "GIT_WORK_TREE": str(work)}
        variables["GIT_DIR"] = self.run("rev-parse", "--absolute-git-dir")
        settings = [(f"core.{key}", "false") for key in ("splitIndex", "sparseCheckout", "fsmonitor", "safecrlf")]
        return self.run(*arguments, stdin=stdin, settings=settings, variables=variables, cwd=work)

    def commit(self, tree: str, parent: str, message: str) -> str:
        """Commit as the user when git knows who that is, and sign it when their commits are signed."""
        variables: dict[str, str] = {}
        for role in ("AUTHOR", "COMMITTER"):
            if not self.run_or_empty("-c", "user.useConfigOnly=true", "var", f"GIT_{role}_IDENT"):
                variables |= {f"GIT_{role}_{part}": value for part, value in _IDENTITY.items()}
        signed = ["-S"] if self.run_or_empty("config", "--type=bool", "commit.gpgSign") == "true" else []
        return self.run("commit-tree", *signed, "-p", parent, tree, stdin=message, variables=variables)

    def _listed(self, names: set[str]) -> str:
        return "".join(f"{self.prefix}{name}\0" for name in sorted(names))


class Remote:
    """A remote, at its push URL. `named` is its address before git's URL rewriting, and `reached` after."""

    def __init__(self, git: Git, name: str) -> None:
        self._git, self.name = git, name
        known = git.run("remote").split()
        if name not in known:
            remedy = f"Pass --remote with one of: {', '.join(known)}." if known else "Add one with `git remote add`."
            raise InputError("no-remote", "--remote", f"The repository has no remote {masked(name)!r}.", remedy)
        url = git.run("remote", "get-url", "--push", "--", name)
        self.named = Address.parse(git.run_or_empty("config", f"remote.{name}.url"))
        self.reached = Address.parse(url)
        self._settings = _remote_settings(url)

    def sign_in(self, token: str) -> None:
        """Use the token in place of whatever the URL or a CI checkout has left."""
        url, pair = self.reached.url, base64.b64encode(f"x-access-token:{token}".encode()).decode()
        self._settings = [
            *_remote_settings(url),
            (f"http.{url}.extraHeader", ""),
            (f"http.{url}.extraHeader", f"Authorization: Basic {pair}"),
            (f"http.{url}.followRedirects", "false"),
            ("credential.helper", ""),
        ]

    def fetch(self, branch: str) -> str | None:
        """The branch's last commit, or None when there is no such branch."""
        ref = f"refs/heads/{branch}"
        lines = self._git.run("ls-remote", _REMOTE, ref, settings=self._settings).split("\n")
        commit = next((line.partition("\t")[0] for line in lines if line.endswith(f"\t{ref}")), None)
        if commit and not self._git.object_at(f"{commit}^{{commit}}"):
            options = ("--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules", "--no-prune")
            self._git.run("fetch", "--quiet", *options, _REMOTE, ref, settings=self._settings)
        return commit

    def move(self, branch: str, old: str | None, new: str | None) -> None:
        """Push the branch from `old` to `new`, or fail if it is no longer at `old`. None means no branch."""
        ref = f"refs/heads/{branch}"
        options = ("--no-follow-tags", "--recurse-submodules=no", f"--force-with-lease={ref}:{old or ''}")
        try:
            self._git.run("push", "--quiet", *options, _REMOTE, f"{new or ''}:{ref}", settings=self._settings)
        except GitError as error:
            remedy = "Check that you may push to that branch, also with force, and run again."
            message = f"The push failed: {error.output}."
            raise InputError("push-rejected", f"{self.name}/{branch}", message, remedy) from None


def _remote_settings(url: str) -> Settings:
    quiet = [("fetch.writeCommitGraph", "false"), (f"remote.{_REMOTE}.followRemoteHEAD", "never")]
    return [(f"remote.{_REMOTE}.url", url), *quiet]
