"""Brings the lock files beside changed manifests up to date, with their own package managers."""

import shlex
from collections.abc import Iterable
from pathlib import PurePosixPath

from stitch_action.checks import Check, Runner
from stitch_action.dependencies.ecosystems import ecosystem_of
from stitch_action.git.workspace import Workspace
from stitch_action.shell.command import path_from
from stitch_action.tools.lock_files import LockFile


def can_be_locked(workspace: Workspace, manifest: str) -> bool:
    """Whether the manifest has no lock file, or one that stitch can refresh."""
    found = _lock_of(workspace, manifest)
    return bool(found[1].updates if found else ecosystem_of(manifest))


def is_locked(workspace: Workspace, manifest: str) -> bool:
    return _lock_of(workspace, manifest) is not None


def refresh_lock_files(
    workspace: Workspace, runner: Runner, check: Check, manifests: Iterable[str]
) -> str:
    """Returns what a package manager said if it could not, or an empty string."""
    locks = dict.fromkeys(filter(None, (_lock_of(workspace, path) for path in manifests)))
    for folder, lock in locks:
        if not (program := lock.updates and runner.provide(check, lock.updates[0].program, None)):
            return f"{lock.manager}, which writes {lock.name}, cannot be started here."
        way = path_from(check.cwd, folder)
        tries = " || ".join(each.script(program) for each in lock.updates)
        done = runner.run(check, f"cd {shlex.quote(f'./{way}')}\n{tries}")
        if not done.passed:
            return done.output
    return ""


def _lock_of(workspace: Workspace, manifest: str) -> tuple[str, LockFile] | None:
    """The nearest lock file that git tracks, with its folder. A workspace has one at its top."""
    ecosystem = ecosystem_of(manifest)
    if not ecosystem or manifest.endswith((".txt", ".in")):
        return None
    for folder in PurePosixPath(manifest).parents:
        for lock in ecosystem.lock_files:
            if workspace.is_tracked(str(folder / lock.name)):
                return str(folder), lock
    return None
