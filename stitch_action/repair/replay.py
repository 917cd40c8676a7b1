"""Runs a task's checks as CI would, and sorts out those that cannot tell anything here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from stitch_action.autofix import (
    CheckFailure,
    Project,
    as_committed,
    cannot_judge,
    with_ci_versions,
)
from stitch_action.checks import Check, CommandResult
from stitch_action.diagnosis import Log, diagnose, resolve_paths, same_failure
from stitch_action.failures import Diagnosis
from stitch_action.repair.failed_checks import FailedCheck
from stitch_action.repair.missing import is_misspelt, missing_program, uninstalled_package
from stitch_action.repair.narrowing import naming_tests, narrowed_script, only_checks
from stitch_action.repair.patch import PatchState
from stitch_action.repair.proof import fails_alike
from stitch_action.repair.task import RepairTask
from stitch_action.results import Progress

Known = tuple[Check, CommandResult]  # a check's run on the present tree


@dataclass(frozen=True)
class CheckRun:
    check: Check
    outcome: CommandResult
    failure: Diagnosis | None  # None if it passed


@dataclass(frozen=True)
class Part:
    """The tests or files of a check that a log names, which fail alone as they did there."""

    check: Check
    script: str
    failure: Diagnosis
    logged: Diagnosis


class Replay:
    def __init__(self, task: RepairTask, patch: PatchState, progress: Progress) -> None:
        self._task, self._patch, self._progress = task, patch, progress
        self.checks: list[Check] = []  # those that count: a patch must pass them all
        self.obstacles: list[str] = []  # why each of the others does not count
        self.unstarted: list[Check] = []  # for want of a program, a package or their hooks
        self.lacks_tool = False
        self._setup_problems: dict[int, str] = {}  # of those that are tried all the same, by id
        self._scripts: dict[int, str] = {}  # what is run in place of a check's own, by its id
        self._outputs: dict[str, str] = {}  # of each check's last failure, by its name
        self._reproduced_alone: Check | None = None  # it counts, whatever else fails in it first

    @cached_property
    def files(self) -> list[str]:
        return self._task.workspace.files()

    @cached_property
    def reported(self) -> Diagnosis | None:
        """The task's diagnosis, with this checkout's paths."""
        task = self._task
        cwd = next((check.cwd for check in task.usable_checks), ".")
        return task.diagnosis and resolve_paths(task.diagnosis, self.files, cwd)

    def logs(self) -> list[Log]:
        """The task's log, then what each check printed when it last failed."""
        return [*filter(None, [self._task.log]), *self._outputs.values()]

    def is_reported(self, failure: Diagnosis) -> bool:
        """Whether a failure seen here is the one to repair. With no log to compare, any is."""
        logged = self._task.diagnosis
        return not logged or self._task.evidence == "trace" or same_failure(logged, failure)

    def start_narrowed(self) -> Part | None:
        """Runs only the tests or files that the log names. If they fail just as they did there,
        every check counts for now, and `start` can wait."""
        runner, logged = self._task.runner, self.reported or self._task.likely
        if not (runner and logged) or self._task.evidence == "trace":
            return None
        for place, check in enumerate(self._ready):
            project = self._project(check)
            if script := narrowed_script(project, [logged], is_sure=len(self._ready) == 1):
                run = self._rerun_with_ci_versions(self.run_alone(check, script), script)
                if not (run.failure and fails_alike(run.failure, logged)):
                    return None
                self.checks[:] = self._ready
                self.checks[place] = self._reproduced_alone = run.check
                return Part(run.check, script, run.failure, logged)
            if not only_checks(project.read(check.run)):  # the next may need what it writes
                break
        return None

    def start(self) -> list[FailedCheck]:
        """Runs each check once. Returns those that count and fail."""
        failed = []
        ready, self.checks[:] = list(self.checks or self._ready), []
        for first in self._run(ready, "Running"):
            run = self._rerun_with_ci_versions(first)
            if run.failure and (obstacle := self._why_it_does_not_count(run, run.failure)):
                problem = self._setup_problems.get(id(first.check))
                name = run.check.name
                self.obstacles.append(
                    cannot_run(name, problem) if problem else f"`{name}` {obstacle}"
                )
                continue
            self.checks.append(run.check)
            if run.failure:
                failed.append(FailedCheck(run.check, run.failure))
        return failed

    def run_all(self, known: Known | None = None) -> list[CheckRun]:
        """`known` is a run on the present tree that need not be repeated."""
        others = [check for check in self.checks if not known or check is not known[0]]
        runs = self._run(others, "Checking with")
        if known and len(others) < len(self.checks):
            runs.insert(self.checks.index(known[0]), self._read(*known))
        return runs

    def narrowed(self, check: Check, failed: Sequence[Diagnosis]) -> str:
        """A script that runs only what failed in the check; "" if there is none."""
        return narrowed_script(self._project(check), failed)

    def prelude(self, check: Check, failed: Sequence[Diagnosis]) -> str:
        """Shell lines that have the whole check run its tests afresh, and name each."""
        return naming_tests(self._project(check), failed)

    def run_alone(self, check: Check, script: str, prelude: str = "") -> CheckRun:
        """`script` stands in for the check's own, unless it is empty."""
        verb = "Running what failed in" if script else "Repeating"
        return self._run([check], verb, prelude, script)[0]

    def run_up_to(self, check: Check, prelude: str = "") -> CheckRun:
        """Runs the earlier checks first, since it may need what they write."""
        return self._run(self.checks[: self.checks.index(check) + 1], "Repeating", prelude)[-1]

    @cached_property
    def _ready(self) -> list[Check]:
        """The checks that can be run, with what they need installed."""
        task, runner = self._task, self._task.runner
        if runner is None:
            self.obstacles += [
                cannot_run(check.name, check.obstacle or "repository code may not run here")
                for check in task.checks
            ]
            return []
        versions = task.diagnosis.tool_versions if task.diagnosis else {}
        ready = []
        with self._patch.installing():
            for check in task.checks:
                if task.is_ci_job and check.setup and not check.obstacle:
                    self._progress(f"Setting up {check.name}")
                obstacle = runner.prepare(check, versions) or check.obstacle
                if obstacle and check.tried:  # the failure may not need what is missing
                    self._setup_problems[id(check)], obstacle = obstacle, ""
                if obstacle:
                    self.obstacles.append(cannot_run(check.name, obstacle))
                else:
                    ready.append(check)
        return ready

    def _project(self, check: Check) -> Project:
        assert self._task.runner
        return Project(self._task.workspace, self._task.runner, check)

    def _run(
        self, checks: Sequence[Check], verb: str, prelude: str = "", narrowed: str = ""
    ) -> list[CheckRun]:
        """What the checks write stays until the last has run, and is no part of the patch."""
        runner, outcomes = self._task.runner, []
        if not runner or not checks:
            return []
        with self._patch.temporarily():
            for check in checks:
                self._progress(f"{verb} {check.name}")
                script = prelude + (narrowed or self._scripts.get(id(check), check.run))
                outcomes.append(runner.run(replace(check, run=script)))
        return [
            self._run([run.check], verb, prelude)[0]
            if not narrowed and self._switches_script(run)
            else run
            for run in map(self._read, checks, outcomes)
        ]

    def _read(self, check: Check, outcome: CommandResult) -> CheckRun:
        if outcome.passed:
            return CheckRun(check, outcome, None)
        self._outputs[check.name] = outcome.output
        found = diagnose(outcome.output, baseline=self._task.green_log, command=check.run)
        return CheckRun(check, outcome, resolve_paths(found, self.files, check.cwd))

    def _switches_script(self, run: CheckRun) -> bool:
        """CI sees a patch committed, while here `git diff --exit-code` would fail on the patch
        itself. From its first failure on, such a check runs as if the patch were committed."""
        is_started = missing_program(run.outcome) is None
        if not run.failure or id(run.check) in self._scripts or not is_started:
            return False
        check, failure = run.check, CheckFailure(run.failure, run.outcome.output)
        if failure.is_only_tests_or_types or run.failure.error_type.is_transient:
            return False
        self._scripts[id(check)] = as_committed(self._project(check), failure)
        return self._scripts[id(check)] != check.run

    def _rerun_with_ci_versions(self, run: CheckRun, narrowed: str = "") -> CheckRun:
        """Another release of a formatter judges by other rules, or refuses the command."""
        logged = None if self._task.evidence == "trace" else self._task.diagnosis
        # A run on the log's own files cannot show that this release would blame others too.
        seen = None if narrowed else run.failure
        check = with_ci_versions(self._project(run.check), logged, seen, run.outcome.output)
        if check is None or self._missing_program(run) is not None:
            return run
        again = self._run([check], "With CI's releases, running", narrowed=narrowed)[0]
        if logged:
            return again if again.failure and same_failure(logged, again.failure) else run
        return run if cannot_judge(again.outcome.output) else again

    def _why_it_does_not_count(self, run: CheckRun, failure: Diagnosis) -> str:
        """Why a check's first failure says nothing about the repository; "" if it does."""
        task, logged = self._task, self._task.diagnosis
        if missing := self._missing(run, failure):
            self.lacks_tool = True
            self.unstarted.append(run.check)
            return f"needs {missing}"
        if CheckFailure(failure, run.outcome.output).hooks_are_out_of_reach:
            self.unstarted.append(run.check)
            return "cannot fetch or install its hooks here"
        if not logged or self.is_reported(failure) or run.check is self._reproduced_alone:
            return ""
        if task.is_ci_job:
            return "fails here in another way than in CI"
        # CI got as far as a formatter or a linter. Here the only check fails and blames no file,
        # as when tox or poetry cannot make its environment.
        blames = any(each.test_name or each.file_path in self.files for each in failure.failures)
        if len(task.usable_checks) == 1 and CheckFailure(logged).failed_tools and not blames:
            return "stops here before the step that failed in CI"
        return ""

    def _missing(self, run: CheckRun, failure: Diagnosis) -> str:
        if (program := self._missing_program(run)) is not None:
            name = f"`{program}`" if program else "a program"
            return f"{name}, which cannot be started here"
        if self._task.diagnosis and same_failure(self._task.diagnosis, failure):
            return ""
        package = uninstalled_package(self._task.workspace.read, self.files, failure)
        return f"`{package}`, which is not installed here" if package else ""

    def _missing_program(self, run: CheckRun) -> str | None:
        program = missing_program(run.outcome)
        return None if program and is_misspelt(self._project(run.check), program) else program


def cannot_run(name: str, obstacle: str) -> str:
    return f"`{name}` cannot run here ({obstacle.rstrip('.')})"
