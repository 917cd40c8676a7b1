"""Takes the patch that the step inside a job uploaded. It is guarded as a model's, and not run."""

from contextlib import suppress
from dataclasses import replace

from stitch_action.autofix import CheckFailure
from stitch_action.config.schema import Config
from stitch_action.diagnosis import same_failure
from stitch_action.errors import FixError
from stitch_action.forges.protocol import Forge
from stitch_action.git.changes import REGULAR, File
from stitch_action.git.merging import merge
from stitch_action.git.workspace import Snapshot, Workspace
from stitch_action.guard.roles import is_ci_file
from stitch_action.lifecycle.failures import Failure
from stitch_action.repair.rejection import describe_violation, guard_patch
from stitch_action.repair.task import RepairTask
from stitch_action.results import Escalation, FixResult, escalation
from stitch_action.step.artifact import ARTIFACT_FILE, Artifact, parse_artifact

MAX_JOBS_ASKED = 3  # of those that failed alike
_FINAL = (None, Escalation.NEEDS_REVIEW, Escalation.NOT_PROVEN)


def patch_from_job(
    forge: Forge, failure: Failure, task: RepairTask, config: Config, unpatched: Snapshot
) -> FixResult | None:
    """None if the job left no patch for this failure. Only a result that is `fixed` leaves its
    patch in the workspace, which holds `unpatched` and any patches for other failures."""
    # A maintainer who gives a hint wants another patch.
    if task.hints or (artifact := _artifact_for(forge, failure)) is None:
        return None
    workspace, start = task.workspace, task.workspace.snapshot()
    try:
        _move_onto(workspace, artifact)
        if not any(change.path in artifact.files for change in workspace.changes(unpatched)):
            raise FixError("It changes nothing on this branch.")
        result = _guarded(task, config, artifact, start)
    except FixError as refusal:
        result = escalation(Escalation.PATCH_VALIDATION_FAILED, str(refusal))
        result.tried.append(f"The patch that the job uploaded: {refusal}")
    if result.status != "fixed":
        workspace.restore(start)
    return result


def settles_failure(by_job: FixResult) -> bool:
    """Whether the result of `patch_from_job` leaves nothing for a repair to do."""
    return by_job.escalation_reason_code in _FINAL


def with_job_patch(result: FixResult, by_job: FixResult | None) -> FixResult:
    """A repair's result, with the job's partial patch where the repair has none to show."""
    if by_job is None:
        return result
    result = replace(result, tried=[*by_job.tried, *result.tried])
    if result.status != "escalate" or result.diff or not by_job.diff:
        return result
    shown = ("diff", "files_changed", "patch_source", "explanation")
    return replace(result, **{name: getattr(by_job, name) for name in shown})


def _artifact_for(forge: Forge, failure: Failure) -> Artifact | None:
    if CheckFailure(failure.diagnosis).is_only_tests_or_types:
        return None
    jobs = (failed.job for failed in failure.jobs[:MAX_JOBS_ASKED])
    files = (file for job in jobs for file in forge.artifact_files(job, ARTIFACT_FILE))
    with suppress(FixError):  # the usual repair can do without
        for artifact in filter(None, map(parse_artifact, files)):
            if same_failure(failure.diagnosis, artifact.failure):
                return artifact
    return None


def _move_onto(workspace: Workspace, artifact: Artifact) -> None:
    """The job may have tested a merge, so each edit is merged into the file as it is here. A file
    that only the other side of that merge has is left out."""
    for path, edit in artifact.files.items():
        if not workspace.is_tracked(path) or (here := workspace.read(path)) is None:
            continue
        if is_ci_file(path) or workspace.resolve(path) != workspace.root / path:
            raise FixError(f"It changes {path}, which is a CI file or a link.")
        moved = File(REGULAR, edit.after)
        sides = (File(REGULAR, edit.before), File(REGULAR, here), moved)
        if (merged := moved if here == edit.before else merge(*sides)) is None:
            raise FixError(f"Its change to {path} conflicts with this branch.")
        workspace.write(path, merged.content)


def _guarded(task: RepairTask, config: Config, artifact: Artifact, start: Snapshot) -> FixResult:
    assert task.diagnosis
    changes = task.workspace.changes(start)
    rejection = guard_patch(task, config, changes, "model", task.diagnosis)
    # A formatter may change any number of lines.
    if rejection and rejection.violations and rejection.has_only_size_violations:
        rejection = None
    if rejection and not rejection.for_review:
        raise FixError(rejection.reason)
    seen = "passed" if artifact.passes else "still failed"
    result = FixResult(
        "fixed",
        "The patch passed the guard, and stitch has run nothing to prove it.",
        diff=task.workspace.diff(start),
        explanation=(
            "Made inside the job by the project's own tools, with no model. "
            f"The job reports that its lint and format steps then {seen}."
        ),
        files_changed=[change.path for change in changes],
        patch_source="job",
    )
    if not artifact.passes:
        return result.escalated(Escalation.NO_CHANGES, "The job's patch fixes only a part.")
    if rejection:
        found = next(each for each in rejection.violations if each.review != "size")
        reason = f"The guard sends the job's patch to review: {describe_violation(found)}"
        return result.escalated(Escalation.NEEDS_REVIEW, reason)
    if config.require_local_proof:
        reason = f"{result.reason} require_local_proof holds it back."
        return result.escalated(Escalation.NOT_PROVEN, reason)
    return result
