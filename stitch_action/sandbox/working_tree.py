"""Runs commands for a repair of the user's folder, so that none of them writes source there."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from stitch_action.checks import Check, CommandResult
from stitch_action.git.listing import named_in
from stitch_action.git.user_folder import UserFolder
from stitch_action.git.working_copy import WorkingCopy
from stitch_action.sandbox import environment, files
from stitch_action.sandbox.installed import InstalledPackages
from stitch_action.sandbox.local import LocalRunner
from stitch_action.sandbox.redirection import Redirection
from stitch_action.shell import read_script
from stitch_action.tools import LOCK_FILES


class WorkingTreeRunner(LocalRunner):
    """A check runs in the user's folder, with its caches and its editable installs, and the patch
    is there only for that run. Tools, and checks that write, run on a scratch copy."""

    def __init__(self, workspace: WorkingCopy, folder: UserFolder | None) -> None:
        """With no `folder`, everything runs on the copy."""
        super().__init__(workspace.root)
        self._workspace, self._folder = workspace, folder
        self._set_up_once = cache(self._set_up)
        self._environment_once = cache(self._environment)

    def run(self, check: Check, command: str | None = None) -> CommandResult:
        if self._folder and command is None and not (check.on_copy or self._writes(check)):
            with self._folder.trying(self._workspace.patch):
                return self._run_as_owner(check, check.run)
        script = check.run if command is None else command
        # A tool may do with part of the files, but a check would then prove nothing.
        with self.scratch_copy(whole=command is None) as packages:
            packages.copy(named_in(script, self.root / check.cwd))
            redirection = Redirection(self.root, packages.root)
            env = redirection.variables(environment.without_own_secrets()) | packages.env
            moved = replace(check, env={**env, **self._environment_once(check.cwd), **check.env})
            result = self._execute(moved, redirection.command(script), packages.root)
        return replace(result, output=result.output.replace(str(packages.root), str(self.root)))

    @contextmanager
    def scratch_copy(self, *, whole: bool = True) -> Iterator[InstalledPackages]:
        """What is changed under its `root` joins the workspace's edits."""
        with self._workspace.on_disk(whole=whole) as root:
            packages, clock = self._set_up_once(root)
            clock.redate_hidden_edits()
            yield packages

    def _writes(self, check: Check) -> bool:
        read, paths = self._workspace.read, self._workspace.files()
        return read_script(check.run, read, check.cwd, check.env, files=paths).writes

    def _environment(self, cwd: str) -> dict[str, str]:
        """The variable that has Poetry or Pipenv use the environment of the user's folder.
        They would make an empty one for the copy."""
        for lock in (each for each in LOCK_FILES if each.environment_query):
            if any(self._workspace.exists(f"{folder}/{lock.marker}") for folder in (cwd, ".")):
                found = self._execute(Check("", "", cwd), f"{lock.environment_query} 2>/dev/null")
                if found.passed and found.output.startswith("/"):
                    return {"VIRTUAL_ENV": found.output.strip()}
        return {}

    def _set_up(self, root: Path) -> tuple[InstalledPackages, files.EditClock]:
        listing = self._workspace.listing
        packages = InstalledPackages(self.root, listing.git.cwd, listing.package_folders, root)
        packages.copy_settings_above()
        rules = "".join(f"\n{rule}\n" for rule in packages.link())
        if (root / ".git").is_dir():
            with (root / ".git/info/exclude").open("a", errors="surrogateescape") as exclude:
                exclude.write(rules)
        return packages, files.EditClock(root)
