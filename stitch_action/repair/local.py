"""`stitch run`: finds the checks of the user's working tree, and repairs it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from stitch_action.checks import Check
from stitch_action.ci_config.discovery import find_checks
from stitch_action.ci_config.elsewhere import Elsewhere
from stitch_action.config.loading import load_config
from stitch_action.config.settings import Overrides, resolve_settings
from stitch_action.diagnosis import SavedLog, diagnose
from stitch_action.errors import FixError
from stitch_action.git.command import repository_root
from stitch_action.repair.workflow import CIFixWorkflow
from stitch_action.repair.working_tree import claim_folder, open_working_tree
from stitch_action.report.history import proven_patches, record_local, turned_down_patches
from stitch_action.report.local_fates import settle_local_patches
from stitch_action.results import FixResult, Progress


def repair_working_tree(
    folder: Path,
    commands: Sequence[str],
    log: Iterable[bytes] | None,
    overrides: Overrides,
    progress: Progress,
    elsewhere: Elsewhere,
) -> FixResult:
    root = repository_root(folder)
    with claim_folder(root) as own:
        settings = resolve_settings(load_config(root), overrides)
        cwd = folder.resolve().relative_to(root.resolve()).as_posix()
        checks = [Check(command, command, cwd) for command in commands]
        checks = checks or find_checks(root, settings.config, elsewhere)
        if not checks and log is None:
            remedy = "Give one with --check, or list them in .stitch.yml."
            raise FixError(f"Found no check to run. {remedy}")
        saved = None if log is None else SavedLog(log)
        diagnosis = diagnose(saved) if saved else None
        settle_local_patches(root)
        with open_working_tree(own, checks) as tree:
            task = tree.task(
                diagnosis=diagnosis,
                log=saved,
                known_patches=proven_patches(root),
                turned_down=turned_down_patches(root),
                evidence="log",
            )
            result = CIFixWorkflow(settings=settings, on_progress=progress).repair(task)
            result = tree.finish(result, dry_run=settings.dry_run)
    if not settings.dry_run:
        record_local(root, result, was_written=True)
    return result
