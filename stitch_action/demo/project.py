"""Copies the sample project to a temporary folder, and repairs it as any other."""

import os
import shlex
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from stitch_action.checks import Check, Runner
from stitch_action.config.schema import Config
from stitch_action.config.settings import Overrides, resolve_settings
from stitch_action.errors import FixError
from stitch_action.git.command import Git
from stitch_action.git.folder_workspace import FolderWorkspace
from stitch_action.repair.task import RepairTask
from stitch_action.repair.workflow import CIFixWorkflow
from stitch_action.results import FixResult, Progress
from stitch_action.sandbox import LocalRunner

SAMPLE = Path(__file__).parent / "sample"


def fix_sample(overrides: Overrides, progress: Progress) -> FixResult:
    """Repairs the sample's lint errors and, if there is a model key, its failing test."""
    settings = resolve_settings(Config(), overrides)
    with tempfile.TemporaryDirectory(prefix="stitch-demo-") as folder:
        root = Path(folder, "basket")
        shutil.copytree(SAMPLE, root, ignore=shutil.ignore_patterns("__pycache__", ".*_cache"))
        Git(root).raw("init", "-q", "--template=")
        runner = LocalRunner(root)
        progress("Providing ruff")
        checks = [_lint_check(runner)]
        if settings.api_key:
            checks.append(Check("tests", f"{shlex.quote(sys.executable)} -m unittest"))
        with FolderWorkspace(root) as workspace:
            task = RepairTask(workspace, None, checks, runner)
            return CIFixWorkflow(settings=settings, on_progress=progress).repair(task)


def next_steps(overrides: Overrides) -> str:
    settings = resolve_settings(Config(), overrides)
    steps = ["In a project of your own: `stitch run` fixes it here, `stitch setup` in CI."]
    if not settings.api_key:
        steps.append(f"With {settings.key_variable} set, this demo also fixes a logic bug.")
    return "\n".join(steps)


def _lint_check(runner: Runner) -> Check:
    beside_stitch = f"$PATH{os.pathsep}{Path(sys.executable).parent}"
    check = Check("lint", "ruff check . && ruff format --check .", env={"PATH": beside_stitch})
    ruff = runner.provide(check, "ruff", None)
    if ruff is None:
        raise FixError("ruff could not be fetched. Check the network, or `pip install ruff`.")
    fetched = Path(shlex.split(ruff)[0])
    if fetched.is_absolute():
        return replace(check, env={"PATH": f"{fetched.parent}{os.pathsep}$PATH"})
    return check
