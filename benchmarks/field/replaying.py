"""Runs a clone's jobs in the sandbox, as `stitch ci` does on a forge's own runner."""

import ctypes
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.field.others import OWN_NAME
from benchmarks.field.project import Place, Project
from benchmarks.measuring import scratch
from benchmarks.registry_proxy import RegistryProxy, behind_proxy, configured_registries
from stitch_action.checks import Check, CommandResult, Runner
from stitch_action.ci_config.ci_run import CiRun
from stitch_action.ci_config.discovery import check_for_job
from stitch_action.ci_config.elsewhere import Elsewhere
from stitch_action.config.schema import Config
from stitch_action.git.command import Git
from stitch_action.git.folder_workspace import FolderWorkspace
from stitch_action.git.scratch import scratch_checkout
from stitch_action.repair.patch import PatchState
from stitch_action.sandbox import open_sandbox
from stitch_action.sandbox.process import TIME_LIMIT_SECONDS
from tests.support.bare_path import bare_path

_DROP_CAPABILITY, _SYS_ADMIN = 24, 21
_COMMIT = "git -c user.name=dev -c user.email=dev@localhost commit -qam Change --no-verify"


@dataclass
class Sandbox:
    platform: str
    run: CiRun
    ran_at: str  # when HEAD was committed
    runner: Runner
    patch: PatchState
    elsewhere: Elsewhere

    def prepare(self, place: Place) -> tuple[Check, str]:
        """The job's check, and what went wrong in its set-up."""
        workspace = self.patch.workspace
        # GitLab names no step, and GitHub shows the first line of one.
        failure = ("", place.command) if self.platform == "gitlab" else (place.step, "")

        def committed(path: str) -> bytes | None:
            return workspace.read(path) if workspace.is_tracked(path) else None

        check = check_for_job(
            *(committed, Config(), self.platform, place.path, place.name, *failure),
            files=workspace.files(),
            elsewhere=self.elsewhere,
            run=self.run,
            whole_job=True,
        )
        check = replace(check, ran_at=self.ran_at)
        with self.patch.installing():
            return check, self.runner.prepare(check, {})

    def result(self, check: Check, files: dict[str, bytes] | None = None) -> CommandResult:
        with self.patch.temporarily():
            self.patch.write(files or {})
            return self.runner.run(check)

    def result_of_commit(self, check: Check, files: dict[str, bytes]) -> CommandResult:
        """As CI has the files, for a job that formats them and then asks git what changed."""
        with self.patch.temporarily():
            self.patch.write(files)
            self.runner.run(check, _COMMIT)
            return self.runner.run(check)


@contextmanager
def sandbox_for(project: Project, time_limit: float = TIME_LIMIT_SECONDS) -> Iterator[Sandbox]:
    store = Git(project.root / ".git")
    sha = store.text("rev-parse", "HEAD")
    with scratch_checkout(name=project.root.name) as checkout:
        history = checkout.check_out(store, sha)
        checkout.add_repository(history, share_objects=False, only=sha)
        server = f"https://{project.platform}.com"
        checkout.add_origin(f"{server}/{OWN_NAME}")
        with (
            FolderWorkspace(checkout.root, history) as workspace,
            open_sandbox(checkout.root, in_ci=True, time_limit=time_limit) as runner,
        ):
            if runner is None:
                raise SystemExit("This machine offers no isolation. Run as root, or in a VM.")
            run = CiRun("1", OWN_NAME, sha, "feature", "main", "", server)
            patch, elsewhere = PatchState(workspace), project.elsewhere
            yield Sandbox(project.platform, run, project.committed_at, runner, patch, elsewhere)


@contextmanager
def like_a_runner(
    hosts: Collection[str], ports: Collection[int] = ()
) -> Iterator[tuple[Path, RegistryProxy]]:
    """A folder to work in. Only the registries, these hosts and these local ports are in reach."""
    with scratch() as folder, behind_proxy(configured_registries() | {*hosts}, ports) as proxy:
        # stitch's development environment holds ruff, mypy and pytest, and a runner would not.
        own, folders = Path(sys.executable).parent, os.environ["PATH"].split(os.pathsep)
        os.environ["PATH"] = os.pathsep.join(each for each in folders if Path(each) != own)
        del os.environ["UV_PYTHON_DOWNLOADS"]  # a job gets its own Python
        yield folder, proxy


def as_in_the_image(folder: Path) -> None:
    """From here on a job finds only the image's toolchains. As in any container, root cannot mount,
    so a sandbox is another user under Landlock."""
    folder.chmod(0o755)
    bare_path(programs := folder / "programs")
    for name in ("python3", "node", "npm", "npx"):
        if not (programs / name).exists() and (found := shutil.which(name, path=os.defpath)):
            (programs / name).symlink_to(found)
    os.environ["PATH"] = str(programs)
    ctypes.CDLL(None).prctl(_DROP_CAPABILITY, _SYS_ADMIN, 0, 0, 0)
