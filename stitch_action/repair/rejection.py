"""Why a patch was not accepted as a fix: an edit that does not fit, the guard, or a check."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from stitch_action.config.schema import Config
from stitch_action.dependencies.patches import may_hold_versions, undone
from stitch_action.failures import Diagnosis, ErrorType
from stitch_action.git.changes import FileChange
from stitch_action.git.patch_ids import patch_id
from stitch_action.guard import Violation, judge
from stitch_action.repair.edits import EditError
from stitch_action.repair.failed_checks import FailedCheck
from stitch_action.repair.task import RepairTask
from stitch_action.results import PatchSource

MAX_VIOLATIONS_SHOWN = 20


@dataclass(frozen=True)
class Rejection:
    reason: str  # one sentence
    detail: str = ""  # for the model alone
    by_guard: bool = False
    violations: Sequence[Violation] = ()
    failed: Sequence[FailedCheck] = ()

    @property
    def for_review(self) -> bool:
        """Whether a human may accept the patch."""
        is_reviewable = all(violation.review for violation in self.violations)
        return bool(self.violations) and is_reviewable and not self.failed

    @property
    def is_safe_to_run(self) -> bool:
        return all(violation.is_safe_to_run for violation in self.violations)

    @property
    def has_only_size_violations(self) -> bool:
        return all(violation.review == "size" for violation in self.violations)

    @property
    def changes_tests(self) -> bool:
        return any(violation.changes_tests for violation in self.violations)

    @property
    def changes_versions(self) -> bool:
        return any(violation.review == "version" for violation in self.violations)

    @property
    def changes_only_tests(self) -> bool:
        return all(violation.changes_tests for violation in self.violations)

    def only_lints_tests(self, diagnosis: Diagnosis) -> bool:
        """Whether it changes just the tests that a linter blames, so that no other fix exists."""
        blamed = {each.file_path for each in diagnosis.failures if each.category == ErrorType.LINT}
        return self.changes_only_tests and all(each.path in blamed for each in self.violations)

    @classmethod
    def of_edit(cls, error: Exception) -> "Rejection":
        """For edits that do not fit their file, or that aim at one which a model may not touch."""
        reason, _, detail = str(error).partition("\n")
        return cls(reason, detail, by_guard=not isinstance(error, EditError))

    @classmethod
    def of_checks(cls, failed: Sequence[FailedCheck]) -> "Rejection":
        first = next((each for each in failed if each.blames_patch), failed[0])
        name, seen = first.check.name, first.diagnosis
        if first.doubt:
            return cls(f"`{name}` exits 0, but that proves nothing: {first.doubt}", failed=failed)
        verdict = f"It breaks `{name}`" if first.is_new else f"`{name}` still fails"
        reason = f"{verdict}: {seen.cause.rstrip('.')}." if seen.cause else f"{verdict}."
        return cls(reason, seen.excerpt, failed=failed)


def guard_patch(
    task: RepairTask,
    config: Config,
    changes: Sequence[FileChange],
    source: PatchSource,
    diagnosis: Diagnosis,
) -> Rejection | None:
    if rejection := turned_down(task, changes):
        return rejection
    violations = undoing_update(task, changes, source) + judge(
        changes,
        task.workspace,
        config.validation,
        source=source,
        check_commands=[f"cd {shlex.quote(check.cwd)}\n{check.run}" for check in task.checks],
        failures=diagnosis.failures,
    )
    if not violations:
        return None
    # A model that heard of a size limit would hand in part of its fix to get under it.
    told = [each for each in violations if each.review != "size"] or violations
    told.sort(key=lambda each: each.review is not None)
    first, *others = map(describe_violation, told[:MAX_VIOLATIONS_SHOWN])
    verdict = "sends it to review" if told[0].review else "refused it"
    return Rejection(f"The guard {verdict}: {first}", "\n".join(others), True, violations)


def turned_down(task: RepairTask, changes: Sequence[FileChange]) -> Rejection | None:
    if (
        changes
        and task.turned_down
        and patch_id(task.workspace.diff_of(changes)) in task.turned_down
    ):
        reason = "A person turned this patch down before, so it is not offered again."
        violation = Violation("turned-down", changes[0].path, 0, reason)
        return Rejection(reason, "Find another fix, or say that there is none.", True, [violation])
    return None


def undoing_update(
    task: RepairTask, changes: Sequence[FileChange], source: PatchSource
) -> list[Violation]:
    changes = [change for change in changes if may_hold_versions(change.path)]
    found = undone(task.update(), changes, by_tool=source == "tool") if changes else ()
    return [
        Violation("update-undone", path, 0, f"This undoes the update of {move}. Adapt the code.")
        for path, move in dict(found).items()
    ]


def describe_violation(violation: Violation) -> str:
    place = f"{violation.path}:{violation.line}" if violation.line else violation.path
    return f"{violation.rule} at {place}: {violation.message}"
