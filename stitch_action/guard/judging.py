"""Runs every rule over a patch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from stitch_action.config.schema import Validation
from stitch_action.failures import FailureInfo
from stitch_action.git.changes import FileChange
from stitch_action.git.workspace import Workspace
from stitch_action.guard.patch import Edit, Patch
from stitch_action.guard.rules import (
    dependencies,
    examples,
    files,
    interface,
    lost_logic,
    settings,
    shadowing,
    size,
    special_cases,
    suppressions,
    swallowed_errors,
    tampering,
    tests,
)
from stitch_action.guard.violation import Violation
from stitch_action.redaction import redact
from stitch_action.results import PatchSource

MAX_SOURCE_BYTES = 5_000_000
_RULES = (
    *(files, size, tests, examples, settings, shadowing, dependencies),
    *(suppressions, special_cases, swallowed_errors, lost_logic, tampering, interface),
)


def judge(
    changes: Sequence[FileChange],
    workspace: Workspace,
    validation: Validation,
    *,
    source: PatchSource = "model",
    check_commands: Sequence[str] = (),
    failures: Sequence[FailureInfo] = (),
) -> list[Violation]:
    """Every violation, by file and line. `workspace` holds the state after the patch.

    `check_commands` tell which files are check settings, and `failures` which tests a literal
    may single out; with none, all tests count. A "tool" patch has no size limits, and may fix
    test code and regenerate lock files and generated files.
    """
    edits = [Edit(change) for change in changes]
    patch = Patch(edits, workspace, validation, source, check_commands, failures)
    found = list(_too_large(edits)) or _apply_rules(patch)
    # Messages quote the patch, which may hold a secret.
    found = [replace(one, message=redact(one.message)) for one in dict.fromkeys(found)]
    return sorted(found, key=lambda one: (one.path, one.line))


def _too_large(edits: list[Edit]) -> Iterator[Violation]:
    for edit in edits:
        largest = max(len(side.content or b"") for side in (edit.before, edit.after))
        if edit.is_code and largest > MAX_SOURCE_BYTES:
            message = f"Source files over {MAX_SOURCE_BYTES:,} bytes are not read."
            yield edit.violation("unreadable", message, 1)


def _apply_rules(patch: Patch) -> list[Violation]:
    try:
        return [one for rule in _RULES for one in rule.check(patch)]
    except (RecursionError, MemoryError):  # the second is how Python's own parser overflows
        # What cannot be judged is refused. Alone, each file shows whether it is the cause.
        if len(patch.edits) == 1:
            return [patch.edits[0].violation("unreadable", "This is nested too deeply to read.")]
        alone = [one for edit in patch.edits for one in _apply_rules(replace(patch, edits=[edit]))]
        return alone or [patch.edits[0].violation("unreadable", "The patch is nested too deeply.")]
