"""Runs a task's checks before and after a patch, as often as the rules in proof.py require."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from stitch_action.checks import Check
from stitch_action.diagnosis import names_failed_tests, same_failure
from stitch_action.failures import Diagnosis, ErrorType
from stitch_action.git.workspace import Snapshot
from stitch_action.repair import proof
from stitch_action.repair.base_failures import BaseFailures
from stitch_action.repair.failed_checks import FailedCheck, combined_diagnosis
from stitch_action.repair.missing import missing_interpreter
from stitch_action.repair.patch import PatchState
from stitch_action.repair.replay import CheckRun, Known, Part, Replay
from stitch_action.repair.task import RepairTask
from stitch_action.text import listed

MAX_NAMED = 10


class Recheck(Enum):
    """What the checks show once the user has edited files during a repair."""

    STILL_PROVEN = auto()
    PASSES_UNPATCHED = auto()
    NO_LONGER_PROVEN = auto()


@dataclass(frozen=True)
class _Stage:
    """What failed on one tree: the unpatched one, or one with part of the patch."""

    tree: Snapshot
    failed: list[FailedCheck]


class _Verdict(NamedTuple):
    failed: list[FailedCheck] | None  # None if that takes whole runs without the patch
    runs: Sequence[CheckRun] = ()  # of the whole checks with it, if it came to those


class Verifier:
    def __init__(
        self, task: RepairTask, patch: PatchState, replay: Replay, base: BaseFailures | None = None
    ) -> None:
        """Without `base`, every failure is held against a patch."""
        self._task, self._patch, self._replay, self._base = task, patch, replay, base
        self._inherited: dict[Snapshot, list[FailedCheck]] = {}
        self._stages: list[_Stage] = []
        self._flaky: list[Check] = []  # a test of theirs failed, and then passed with no change
        self._erratic: list[Check] = []  # they failed in another way each time
        self._dropped: list[Diagnosis] = []  # the failures of checks that no longer count
        self._user_files: object = None
        # While this is set, nothing else has been run without a patch.
        self.part: Part | None = None

    @property
    def unpatched(self) -> list[FailedCheck]:
        """The failures that were confirmed before any patch."""
        return self._stages[0].failed if self._stages else []

    @property
    def failing(self) -> list[FailedCheck]:
        """What fails on the tree that the next patch starts from."""
        return self._stages[-1].failed if self._stages else []

    @property
    def reproduced(self) -> bool:
        """Whether the failure to be repaired was seen here."""
        return any(self._replay.is_reported(each.diagnosis) for each in self.unpatched)

    @property
    def can_prove(self) -> bool:
        """Whether a patch is proven once `run` finds nothing."""
        counted = [each.diagnosis for each in self.unpatched]
        is_covered = all(any(same_failure(a, b) for b in counted) for a in self._dropped)
        return self.reproduced and is_covered and not self._erratic and not self._unseen()[0]

    @property
    def inherited(self) -> list[FailedCheck]:
        """What still fails with the patch, as it did before the author's change."""
        return self._inherited.get(self._patch.now, [])

    def run_unpatched(self) -> list[FailedCheck]:
        self._user_files = self._task.user_files()
        self.part = part = self._replay.start_narrowed()
        return [FailedCheck(part.check, part.failure)] if part else self._replay.start()

    def confirm(self, failed: Sequence[FailedCheck]) -> list[FailedCheck]:
        """Runs again whatever may be flaky. Returns what really fails on the present tree."""
        if self.part and self._patch.now == self._patch.start:
            return self._confirm_part(self.part, failed)
        confirmed = [found for each in failed if (found := self._fails_again(each))]
        if failed and not confirmed and self._patch.now != self._patch.start:
            return self.run()
        return confirmed

    def record(self, failed: Sequence[FailedCheck]) -> None:
        """Notes the confirmed failures of the tree that the next patch starts from."""
        self._stages.append(_Stage(self._patch.now, list(failed)))

    def run(self, known: Known | None = None, *, by_tools: bool = False) -> list[FailedCheck]:
        """What fails with the patch. `known` is a run on this tree that need not be repeated."""
        runs: Sequence[CheckRun] = ()
        if self.part:
            settled, runs = self._run_part(self.part, known, may_fail=not by_tools)
            if settled is not None:
                return settled
            self.widen()
        if [run.check for run in runs] != self._replay.checks:
            runs = self._replay.run_all(known)
        failed = self._judge([run for run in runs if not (by_tools and self._drop_if_unable(run))])
        if failed and all(map(self._may_be_chance, failed)):
            failed = self._judge(self._replay.run_all())
        if (
            failed
            and self._base
            and self._base.are_all_that_is_left(self._stages[-1].failed, failed)
        ):
            self._inherited[self._patch.now], failed = failed, []
        failed = failed or [found for c in self._replay.checks if (found := self._second_pass(c))]
        if failed:
            self._inherited.pop(self._patch.now, None)
        return failed

    def widen(self) -> None:
        """Runs the whole checks without a patch, where only a part of one has been so far."""
        if not (part := self.part):
            return
        self.part = None
        with self._patch.temporarily():
            self._patch.reset(self._patch.start)
            failed = self.confirm(self._replay.start())
        self._stages = [_Stage(self._patch.start, [_with_part(each, part) for each in failed])]

    def passes_whole(self) -> bool:
        """One run, which proves nothing."""
        return not any(run.failure for run in self._replay.run_all())

    def fails_without(self, paths: Collection[str]) -> bool:
        """Whether the checks need the patch's changes to these files."""
        if not paths or not self.unpatched:
            return False
        if set(self._patch.paths(self._patch.start)) <= set(paths):
            return True
        with self._patch.temporarily():
            self._patch.revert(paths)
            return bool(self.run())

    def recheck(self) -> Recheck:
        """If the user has edited files since the failure was seen, that edit may be what fixed
        it. Then the proof is made again, from the unpatched tree on."""
        if not self.unpatched or self._task.user_files() == self._user_files:
            return Recheck.STILL_PROVEN
        with self._patch.temporarily():
            for stage in (stage for stage in self._stages if stage.failed):
                self._patch.reset(stage.tree)
                runs = self._replay.run_all()
                if stage is self._stages[0] and not any(run.failure for run in runs):
                    return Recheck.PASSES_UNPATCHED
                if not all(self._fails_as_before(each, runs) for each in stage.failed):
                    return Recheck.NO_LONGER_PROVEN
        return Recheck.NO_LONGER_PROVEN if self.run() else Recheck.STILL_PROVEN

    def not_checked(self) -> list[str]:
        """A clause for each check that did not count, and each failure that was not seen here."""
        clauses = [*self._replay.obstacles]
        clauses += [f"`{check.name}` fails in another way each time" for check in self._erratic]
        if unseen := [name for names in self._unseen() for name in names]:
            clauses.append(f"{listed(unseen, MAX_NAMED)} failed in the log but not here")
        if self._task.diagnosis and not self.reproduced and (why := self._why_not_reproduced()):
            clauses.append(f"the reported failure, since {why}")
        return clauses

    def _confirm_part(self, part: Part, failed: Sequence[FailedCheck]) -> list[FailedCheck]:
        if not proof.may_be_flaky(part.failure):
            return list(failed)
        again = self._replay.run_alone(part.check, part.script).failure
        if again and proof.failed_both_times(part.failure, again) == part.failure:
            return list(failed)
        self.part = None
        self._flaky.append(part.check)  # the same command gave another answer
        return self.confirm(self._replay.start()) if again else []

    def _run_part(self, part: Part, known: Known | None, *, may_fail: bool) -> _Verdict:
        """The failed tests or files first, and the whole checks if those pass. It settles a patch
        that passes everything, and one that plainly gets nowhere. Progress is offered, so that has
        to be seen beside the whole checks."""
        is_known = known and known[0] is part.check and not proof.may_be_flaky(part.failure)
        alone = None if is_known else self._replay.run_alone(part.check, part.script)
        if alone and not _has_passed(alone, [part.failure]):
            now = alone.failure
            if may_fail and now and proof.gets_nowhere(part.failure, now):
                return _Verdict([FailedCheck(part.check, now)])
            return _Verdict(None)
        runs = self._replay.run_all(known)
        own = next(run for run in runs if run.check is part.check)
        tests = proof.failed_tests(part.failure)
        if may_fail and own.failure and tests and tests <= proof.failed_tests(own.failure):
            return _Verdict([FailedCheck(part.check, own.failure)])
        has_failed = any(run.failure for run in runs)
        is_proven = not has_failed and proof.matches_log(
            own.outcome.output, part.failure, part.logged
        )
        return _Verdict([] if is_proven else None, runs)

    def _drop_if_unable(self, run: CheckRun) -> bool:
        """A check that a tool took past its failure may then want a Python that is not here. It no
        longer counts, and the patch is proven only if another check had the same failure."""
        check = run.check
        python = run.failure and missing_interpreter(run.outcome, run.failure)
        if not python or not self._failures_of(check):
            return False
        self._dropped += self._failures_of(check)
        self._replay.checks[:] = [each for each in self._replay.checks if each is not check]
        self._replay.obstacles.append(f"`{check.name}` needs {python}, which is not installed here")
        for stage in self._stages:
            stage.failed[:] = [each for each in stage.failed if each.check is not check]
        return True

    def _fails_again(self, failed: FailedCheck) -> FailedCheck | None:
        """The failure as seen twice in a row. None if the check passes with no change."""
        check, first = failed.check, failed.diagnosis
        if not proof.may_be_flaky(first):
            return failed
        script = self._narrowed(check, [first])
        previous: Diagnosis | None = first
        if script or check is not self._replay.checks[0]:
            # A shortcut settles it only by agreeing: a test may need those that run before it.
            quick = self._replay.run_alone(check, script).failure
            if quick and proof.failed_both_times(first, quick) == first:
                return failed
            previous = None
        for _ in range(2):
            now = self._replay.run_up_to(check).failure
            if now is None:
                self._flaky.append(check)
                return None
            if not proof.may_be_flaky(now):
                return replace(failed, diagnosis=now)
            if previous and (steady := proof.failed_both_times(previous, now)):
                if proof.failed_tests(previous) != proof.failed_tests(now):
                    self._flaky.append(check)
                return replace(failed, diagnosis=steady)
            previous = now
        self._erratic.append(check)
        return failed

    def _second_pass(self, check: Check) -> FailedCheck | None:
        """Runs a check again that has just passed, if its failure may have been flaky."""
        old = next((each.diagnosis for each in self.inherited if each.check is check), None)
        fixed = proof.without(self._failures_of(check), old)
        failures = [each for each in fixed if proof.may_be_flaky(each)]
        if not failures:
            return None
        whole, script = self._replay.prelude(check, failures), self._narrowed(check, failures)
        passes_needed = 1
        if script or check is not self._replay.checks[0]:
            quick = self._replay.run_alone(check, script, "" if script else whole)
            if _has_passed(quick, failures, is_whole=not script):
                return None
            passes_needed = 2
        for _ in range(passes_needed):
            run = self._replay.run_up_to(check, whole)
            if old and run.failure and proof.shows_nothing_new(run.failure, old):
                run = replace(run, failure=None)
            for failed in self._judge([run], failures if old else None):
                return replace(failed, doubt=failed.doubt or "It failed when it was run again.")
        return None

    def _narrowed(self, check: Check, failures: Sequence[Diagnosis]) -> str:
        is_outage = any(each.error_type.is_transient for each in failures)
        return "" if is_outage else self._replay.narrowed(check, failures)

    def _judge(
        self, runs: Sequence[CheckRun], fixed: list[Diagnosis] | None = None
    ) -> list[FailedCheck]:
        """`fixed` are the failures that must be seen to be gone, if not all of the check's."""
        failed = []
        for run in runs:
            earlier = fixed or self._failures_of(run.check)
            if run.failure:
                failed.append(FailedCheck(run.check, run.failure, is_new=not earlier))
            elif doubt := proof.doubt_about(run.outcome.output, earlier):
                failed.append(FailedCheck(run.check, earlier[-1], doubt=doubt))
        return failed

    def _may_be_chance(self, failed: FailedCheck) -> bool:
        """An outage, or a test that is known to be flaky, says nothing about the patch."""
        if failed.doubt:
            return False
        earlier = self._failures_of(failed.check)
        is_old = any(proof.failed_both_times(each, failed.diagnosis) for each in earlier)
        is_flaky = failed.check in self._flaky and not is_old
        return is_flaky or failed.diagnosis.error_type == ErrorType.INFRA

    def _fails_as_before(self, before: FailedCheck, runs: Sequence[CheckRun]) -> bool:
        now = next(run.failure for run in runs if run.check is before.check)
        confirmed = now and self._fails_again(FailedCheck(before.check, now))
        return bool(confirmed and same_failure(before.diagnosis, confirmed.diagnosis))

    def _failures_of(self, check: Check) -> list[Diagnosis]:
        return [f.diagnosis for stage in self._stages for f in stage.failed if f.check is check]

    def _unseen(self) -> tuple[list[str], list[str]]:
        """The tests and the files that the task's log names, and that did not fail here."""
        logged = self._replay.reported
        if logged is None or self._task.evidence == "trace" or not self.reproduced:
            return [], []
        seen = [each.diagnosis for stage in self._stages for each in stage.failed]
        files = self._replay.files
        return proof.unseen_tests(logged, seen), proof.unseen_files(logged, seen, files)

    def _why_not_reproduced(self) -> str:
        """Empty where an obstacle, or the result for a flaky test, says it already."""
        if self._replay.obstacles and (self._task.is_ci_job or not self._replay.checks):
            return ""
        if self.unpatched:
            return "the checks fail here in another way than in the log"
        if self._flaky:
            return ""
        if self._replay.checks:
            return "the checks pass here without a patch"
        return "there is no check to run"


def _with_part(whole: FailedCheck, part: Part) -> FailedCheck:
    """A whole run may stop at another failure first, as when tests run in a random order."""
    if whole.check is not part.check or same_failure(whole.diagnosis, part.failure):
        return whole
    return FailedCheck(whole.check, combined_diagnosis([whole], part.failure))


def _has_passed(run: CheckRun, failures: Sequence[Diagnosis], *, is_whole: bool = False) -> bool:
    """A few tests alone may exit with an error though each passes, as for want of coverage."""
    output = run.outcome.output
    if run.failure is None:
        return not proof.doubt_about(output, failures, whole_suite=is_whole)
    is_beside_point = not (is_whole or run.failure.names_a_test)
    return is_beside_point and all(names_failed_tests(each, output) for each in failures)
