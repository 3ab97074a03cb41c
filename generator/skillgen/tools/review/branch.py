"""The remote branch that carries a package's update, and whose work is on it."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from skillgen.emit.writer import is_in_cache
from skillgen.project.manifest import FILE_NAME
from skillgen.support.diagnostics import InputError
from skillgen.tools.review.git import Git, Remote
from skillgen_runtime.common.digests import short_digest

_PREFIX = "skillgen/"
# The commit's parent, a digest of its changes, and the files of the user's among them.
_TRAILER = re.compile(
    r'^Skillgen-Update: (\w+) (\w+) (\[(?:"(?:[^"\\\n]|\\["\\]|\\u[0-9a-f]{4})*"(?:, )?)*\])$', re.MULTILINE
)


@dataclass(frozen=True)
class Branch:
    """An update's branch. `start` is the last commit of the base, and `tip` that of the branch, if there is one."""

    git: Git
    remote: Remote
    name: str
    base: str
    start: str
    tip: str | None

    @classmethod
    def find(cls, git: Git, remote: Remote, base: str | None, default: str) -> "Branch":
        """Unless it is given, the base is the current branch if the remote has that, and otherwise the default."""
        current = git.run_or_empty("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")
        usable = current and not current.startswith(_PREFIX)
        for choice in [base] if base else dict.fromkeys([current, default] if usable else [default]):
            if start := remote.fetch(choice):
                break
        else:
            raise InputError(
                "no-base", f"{remote.name}/{choice}", "There is no such branch.", "Push it, or pass --base."
            )
        name = _PREFIX + (_slug(git.prefix) or "package") + (f"-for-{_slug(choice)}" if choice != default else "")
        branch = cls(git, remote, name, choice, start, remote.fetch(name))
        branch._check_base()
        return branch

    def _check_base(self) -> None:
        place = f"{self.remote.name}/{self.base}"
        if not self.git.object_at(f"{self.start}:{self.git.prefix}{FILE_NAME}"):
            message = f"This branch has no package at {self.git.prefix or 'its root'}."
            raise InputError("no-base", place, message, "Commit and push the package first, or pass --base.")
        known = ("HEAD", self.git.run_or_empty("merge-base", "HEAD", self.start) or "HEAD")
        if self.package_in(self.start) not in map(self.package_in, known):
            message = "The package has changes there that your checkout lacks, and the pull request would undo them."
            raise InputError("behind", place, message, "Pull or merge that branch, and run again.")

    def package_in(self, tree: str) -> str:
        return self.git.object_at(f"{tree}:{self.git.prefix}")

    @cached_property
    def parent(self) -> str:
        """A checkout that has the branch's commits builds on them. Any other starts again from the base."""
        pending = self.tip and self.package_in(self.tip) != self.package_in(self.start)
        if self.tip and pending and self._has("HEAD", self.tip) and not self._has(self.start, self.tip):
            return self.tip
        return self.start

    def _has(self, history: str, commit: str) -> bool:
        return self.git.run_or_empty("merge-base", history, commit) == commit

    def would_lose_work(self, edits: Sequence[str]) -> bool:
        """Whether moving the branch, to a commit with these edits of the user's, would drop what a person did.

        That goes by content and not by author, so an amended commit is seen, and a merge of the base is no loss.
        """
        if not self.tip or self.parent == self.tip or self._has(self.start, self.tip):
            return False
        trailer = _TRAILER.search(self.git.run("log", "--first-parent", "-n", "100", "--format=%B", self.tip, "--"))
        fork = self.git.run_or_empty("merge-base", self.start, self.tip)  # a shallow clone may not know
        if not trailer or self._digest(fork or trailer[1], self.tip) != trailer[2]:
            return True
        names = (name for name in json.loads(trailer[3]) if not is_in_cache(name))
        dropped = (self.git.prefix + name for name in names if name not in edits)
        return any(self.git.object_at(f"{self.tip}:{n}") != self.git.object_at(f"{self.start}:{n}") for n in dropped)

    def commit(self, tree: str, title: str, edits: Sequence[str]) -> str:
        """Commit the tree. Return the tip itself when it has this package already, so that a rerun pushes nothing."""
        if self.tip and self.package_in(self.tip) == self.package_in(tree):
            return self.tip
        trailer = f"\nSkillgen-Update: {self.start} {self._digest(self.start, tree)} {json.dumps(list(edits))}\n"
        return self.git.commit(tree, self.parent, f"{title}\n" + trailer * (self.parent == self.start))

    def _digest(self, old: str, new: str) -> str:
        changes = self.git.run_or_empty("diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", old, new, "--")
        return short_digest(os.fsencode(changes))


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text).strip("-")
