"""Judges a checkout's uncommitted state, without writing to its repository."""

from pathlib import Path

from stitch_action.boundary import public
from stitch_action.config.loading import read_config
from stitch_action.errors import FixError
from stitch_action.git.command import Git, repository_root
from stitch_action.git.uncommitted import uncommitted_changes
from stitch_action.git.working_copy import WorkingCopy
from stitch_action.guard.judging import judge
from stitch_action.guard.violation import Violation


@public
def judge_working_tree(root: Path, base: str = "HEAD") -> list[Violation]:
    """Judges all that differs from `base`, new and staged files too, by `base`'s own settings."""
    git = Git(repository_root(root))
    tree = _tree_of(git, base)
    config = read_config(lambda path: git.file_at(tree, path))
    commands = [command for check in config.checks for command in (check.run, *check.setup)]
    with WorkingCopy(git.cwd, commands) as workspace:
        changes = uncommitted_changes(workspace, tree)
        return judge(changes, workspace, config.validation, check_commands=commands)


def _tree_of(git: Git, base: str) -> str:
    if commit := git.commit_of(base):
        return commit
    if base == "HEAD":  # nothing is committed yet, so every file is new
        return git.text("hash-object", "-t", "tree", "--stdin")
    raise FixError(f"{base} is no commit in this repository. Fetch it, or name another base.")
