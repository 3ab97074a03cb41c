"""An update as a pull request. The user's clone is only read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from skillgen.diff.model import Change
from skillgen.pipeline.generate import Stage
from skillgen.pipeline.update import Update
from skillgen.project.drafts import FILE_NAME as DRAFTS_FILE
from skillgen.project.manifest import FILE_NAME
from skillgen.support.diagnostics import InputError
from skillgen.tools.review.branch import Branch
from skillgen.tools.review.discovery import choose_forge
from skillgen.tools.review.forge import Forge, PullRequest, Wording
from skillgen.tools.review.git import Git, Remote
from skillgen.tools.review.report import Review, no_change, review


@dataclass(frozen=True)
class Proposal:
    """What `--pr` did. `changes` are those since the base, and `outcome` is one sentence for the user."""

    changes: list[Change]
    review: Review
    outcome: str


def propose(
    update: Update, stage: Stage, remote_name: str, base: str | None, forge_url: str | None, report: Path | None
) -> Proposal:
    """Opens, updates or closes the package's pull request. Raises InputError, with the remote as it was."""
    stage("Asking the forge")
    git = Git(update.package, update.scratch / ".git-work")
    remote = Remote(git, remote_name)
    forge = choose_forge(remote.named, remote.reached, forge_url)
    default = forge.default_branch()
    if remote.reached.is_served_by(forge.api):
        remote.sign_in(forge.token)
    branch = Branch.find(git, remote, base, default)
    pull = forge.find(branch.name, branch.base)

    tree = _tree(update, branch)
    compared = update.since(git.extract(branch.start))
    changed = git.changed(branch.start, tree)
    generated = {FILE_NAME, *update.contents.files, *compared.previous.files}
    edits = sorted(changed - generated)
    if branch.would_lose_work(edits):
        if changed:
            message = "The branch has a person's work on it, which this update would replace."
            remedy = "Merge it, or check it out and run this there, or delete it to start again."
            raise InputError("branch-edited", f"{remote.name}/{branch.name}", message, remedy)
        pull = None  # theirs to close

    found = review(compared, stage, edits) if changed else no_change(update)
    if report:
        found.save(report)
    outcome = "No pull request is needed."
    if changed:
        stage("Pushing")
        outcome = _publish(forge, branch, branch.commit(tree, found.title, edits), pull, found)
    elif pull and branch.parent == branch.start:
        forge.close(pull)
        outcome = f"Closed {pull.url}, which is no longer needed."
    return Proposal(compared.changes, found, outcome)


def _tree(update: Update, branch: Branch) -> str:
    """Build the tree. Of the user's files it takes those that git tracks or generation reads: others may be secret."""
    git, folder = branch.git, update.built if update.files else update.package.resolve()
    ours = {FILE_NAME, DRAFTS_FILE, *update.contents.files, *update.contents.starters}
    before = git.files(branch.parent)
    names = before | git.files() | (ours - git.ignored(ours))
    present = {name for name in names if os.path.lexists(folder / name)}
    files = {name for name in present if (folder / name).is_symlink() or (folder / name).is_file()}
    return git.tree(branch.parent, folder, files, before - present)


def _publish(forge: Forge, branch: Branch, commit: str, pull: PullRequest | None, found: Review) -> str:
    wording = Wording(found.title, found.body, is_draft=found.tests_failed)
    draft = " as a draft, since its tests fail." if wording.is_draft else ""
    if pull and commit == branch.tip and pull.wording == replace(wording, body=wording.body.strip()):
        return f"{pull.url} has this update already."
    with _pushed(branch, commit):
        if pull:
            forge.edit(pull, wording)
            return f"Updated {pull.url}{draft}"
        try:
            return f"Opened {forge.open(branch.name, branch.base, wording).url}{draft}"
        except InputError:
            if late := forge.find(branch.name, branch.base):  # it was made, and the answer was lost
                return f"Opened {late.url}{draft}"
            raise


@contextmanager
def _pushed(branch: Branch, commit: str) -> Iterator[None]:
    """Takes the push back when the block fails, so that no branch is left that its pull request does not describe."""
    if commit == branch.tip:
        yield
        return
    branch.remote.move(branch.name, branch.tip, commit)
    try:
        yield
    except InputError as problem:
        try:
            branch.remote.move(branch.name, commit, branch.tip)
        except InputError:
            cause = problem.diagnostic
            left = f"{cause.message} The branch {branch.name} was pushed, and could not be taken back."
            raise InputError(cause.code, cause.place, left, cause.remedy) from None
        raise
