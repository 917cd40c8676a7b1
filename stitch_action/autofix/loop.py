"""Runs fixers and then the check, until the check passes or nothing changes its failure."""

from dataclasses import replace

from stitch_action.autofix import git_checks
from stitch_action.autofix.failure import CheckFailure
from stitch_action.autofix.fixers import Fixers
from stitch_action.autofix.formatters import format_other_files
from stitch_action.autofix.from_log import fix_from_log, fix_from_printed_diff
from stitch_action.autofix.project import Project
from stitch_action.autofix.running import (
    MAX_PASSES,
    AutofixResult,
    Fixer,
    changed_paths,
    run_fixers,
)
from stitch_action.autofix.versions import Versions, names_more_files
from stitch_action.checks import Check, CommandResult, Runner
from stitch_action.diagnosis import diagnose, resolve_paths
from stitch_action.failures import Diagnosis
from stitch_action.git.workspace import Snapshot, Workspace
from stitch_action.results import Progress, quietly

MAX_ROUNDS = 12


def autofix(
    workspace: Workspace,
    runner: Runner | None,
    check: Check | None,
    diagnosis: Diagnosis,
    *,
    replayable: bool,
    progress: Progress = quietly,
    reported: Diagnosis | None = None,
) -> AutofixResult:
    """Leaves its changes in the workspace. `replayable` says that the check fails here, as in
    `diagnosis`; `reported` is then what a log said of the same failure. Otherwise nothing can be
    checked, and the fixers of the job's later checks run too."""
    failure, reported = CheckFailure(diagnosis), reported or diagnosis
    if failure.is_only_tests_or_types and not (check and check.fix):
        return AutofixResult(remaining=diagnosis)
    if runner is None:
        return fix_from_printed_diff(workspace, diagnosis, check.cwd if check else ".")
    replayable = replayable and check is not None
    check = check or Check("tools", "")
    checks = [check] if replayable else [check, *check.later]
    versions = Versions(
        reported.tool_versions, replayable and not names_more_files(diagnosis, reported)
    )
    fixers = Fixers([Project(workspace, runner, each) for each in checks], versions, replayable)
    if replayable:
        result = _FixLoop(fixers, failure, progress).run()
    else:
        result = fix_from_log(fixers, failure, progress)
    return replace(result, suggestion=fixers.suggestion()) if result.remaining else result


class _FixLoop:
    def __init__(self, fixers: Fixers, failure: CheckFailure, progress: Progress) -> None:
        self._fixers, self._failure, self._progress = fixers, failure, progress
        self._project, self._workspace = fixers.project, fixers.project.workspace
        self._script = git_checks.as_committed(self._project, failure)
        self._tree = self._workspace.snapshot()  # with all that is kept so far
        self._checked = {self._tree}  # no tree is checked twice
        self._result = AutofixResult(remaining=failure.diagnosis)

    def run(self) -> AutofixResult:
        for _ in range(MAX_ROUNDS):
            if not self._try_each() or not self._result.remaining or self._result.conflict:
                break
        return self._result

    def _try_each(self) -> bool:
        """Tries the surest fixers first, and stops at the first that gets anywhere."""
        fixers, failure = self._fixers, self._failure
        if self._try(fixers.configured(failure)):
            return True
        return not failure.is_only_tests_or_types and (
            (failure.changed_files and self._let_check_write())
            or self._try(fixers.lock_files(failure))
            or self._try(fixers.in_check(failure))
            or self._try(fixers.in_check_on_all_files(failure))
            or self._try(fixers.in_output(failure))
            or self._try(fixers.printed_diff(failure))
            or self._try(fixers.for_lint_rules(failure))
            or (not failure.changed_files and self._let_check_write())
        )

    def _try(self, fixers: list[Fixer]) -> bool:
        """Keeps the changes to the files that the failure names, or all if the check needs them."""
        if not fixers:
            return False
        workspace, failure = self._workspace, self._failure
        named = self._fixers.named_files(failure)
        run = run_fixers(workspace, self._tree, fixers, named, self._progress)
        named |= run.changed_by(lambda f: f.keeps_all or f.tool in failure.tools_without_files)
        changed = changed_paths(workspace, self._tree, run.tree)
        usable = set() if run.conflict else changed - failure.unparsable_files
        # A generator that fails may have emptied its output, and that is no part of a fix.
        crashed = run.changed_by(lambda f: f in run.outcomes and not run.outcomes[f].passed)
        usable -= {path for path in crashed if workspace.read(path) == b""}
        for kept in filter(None, dict.fromkeys(map(frozenset, (usable & named, usable)))):
            workspace.restore(run.tree)
            if changed - kept:
                workspace.restore(self._tree, changed - kept)
            # A linter's fix can leave a layout that another job's formatter would fail.
            linted = kept & run.changed_by_linters
            formatters = format_other_files(
                self._project, self._fixers.versions, self._fixers.commands, linted, self._tree
            )
            if self._verify([*run.names(kept), *formatters]):
                return True
        if run.tree != self._tree:
            workspace.restore(self._tree)
        self._result = replace(self._result, conflict=run.conflict)
        return bool(run.conflict)

    def _verify(self, names: list[str]) -> bool:
        tree, check = self._workspace.snapshot(), self._project.check
        if tree in self._checked:
            return False
        self._checked.add(tree)
        outcome = self._run_check(None if self._script == check.run else self._script)
        self._workspace.restore(tree)
        return self._keep_if_better(tree, outcome, names)

    def _let_check_write(self) -> bool:
        """pre-commit's hooks, and a generator before `git diff`, change files as they fail."""
        workspace, tree = self._workspace, self._tree
        name = git_checks.writer_in(self._project, self._failure)
        if not name:
            return False
        for _ in range(MAX_PASSES):
            outcome, before = self._run_check(self._script), tree
            if not git_checks.wants_new_files(self._project.commands):
                new = {c.path for c in workspace.changes(before) if c.before is None}
                workspace.restore(before, new)
            tree = workspace.snapshot()
            if tree == before:
                if tree != self._tree and self._keep_if_better(tree, outcome, [name]):
                    return True
                break
        workspace.restore(self._tree)
        return False

    def _run_check(self, script: str | None) -> CommandResult:
        check = self._project.check
        self._progress(f"Checking with {check.name}")
        return self._project.runner.run(
            replace(check, run=script, on_copy=True) if script else check
        )

    def _keep_if_better(self, tree: Snapshot, outcome: CommandResult, names: list[str]) -> bool:
        """Takes `tree` as the new state, unless the check says the same of it as before."""
        remaining = None
        if not outcome.passed:
            found = diagnose(outcome.output)
            remaining = resolve_paths(found, self._project.files, self._project.top.cwd)
            if outcome.timed_out or CheckFailure(remaining).is_same_as(self._failure):
                return False
            self._failure = CheckFailure(remaining, outcome.output)
        self._tree = tree
        names = list(dict.fromkeys([*self._result.tools, *names]))
        self._result = AutofixResult(tuple(names), outcome, remaining)
        return True
