"""The repair loop. It tries the cheapest means first, and stops at the first that gives a result.

Each step of `RepairLoop._repair` returns a result, which ends the repair, or None to go on.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from stitch_action.autofix import CheckFailure
from stitch_action.boundary import describe
from stitch_action.checks import Check
from stitch_action.config.settings import Settings
from stitch_action.errors import FileChangedError, FixError
from stitch_action.failures import Diagnosis, ErrorType
from stitch_action.git.workspace import Snapshot
from stitch_action.llm.errors import BudgetExhaustedError, ModelError
from stitch_action.redaction import redact
from stitch_action.repair.attempts import Attempts
from stitch_action.repair.base_failures import BaseFailures
from stitch_action.repair.classifier import classify
from stitch_action.repair.drift import DriftRepair
from stitch_action.repair.failed_checks import FailedCheck, combined_diagnosis, is_progress
from stitch_action.repair.fixers import ToolFix, ToolFixer
from stitch_action.repair.missing import how_to_install
from stitch_action.repair.moved_packages import MovedPackages
from stitch_action.repair.other_versions import OtherVersions
from stitch_action.repair.patch import PatchState
from stitch_action.repair.rejection import Rejection, guard_patch, turned_down
from stitch_action.repair.replay import Replay
from stitch_action.repair.reporter import Reporter, with_not_checked, with_other_versions
from stitch_action.repair.reverts import Revert, Reverts
from stitch_action.repair.second_opinion import needs_second_opinion, second_opinion
from stitch_action.repair.snapshots import update_snapshots
from stitch_action.repair.suspect import Suspect
from stitch_action.repair.task import FixAttempt, RepairTask
from stitch_action.repair.verifier import Recheck, Verifier
from stitch_action.results import Escalation, FixResult, PatchSource, Progress

_CHECK_DID_NOT_START = Diagnosis(
    ErrorType.LINT,
    confidence=0.5,
    failures=(),
    excerpt="",
    fingerprint="hooks",
    cause="The check could not start, so its formatters and linters were run directly",
)


class RepairLoop:
    _diagnosis: Diagnosis  # the failure being worked on, which another may have hidden at first

    def __init__(
        self,
        task: RepairTask,
        settings: Settings,
        progress: Progress,
        attempts: list[FixAttempt],
        own_agent: Callable[[str], object] | None,
    ) -> None:
        self._task, self._settings, self._progress = task, settings, progress
        self._patch = patch = PatchState(task.workspace, task.baseline)
        self._replay = replay = Replay(task, patch, progress)
        suspect = Suspect(task, patch)
        self._verifier = Verifier(task, patch, replay, BaseFailures(task, patch, suspect, progress))
        self._fixers = ToolFixer(task, settings.config, patch, self._verifier, progress)
        moved = MovedPackages(task, suspect, progress)
        task = replace(task, more_evidence=moved.evidence)
        self._model = Attempts(
            task, settings, progress, patch, replay, suspect, own_agent, attempts
        )
        self._reverts = Reverts(suspect, patch)
        self._report = Reporter(settings, patch, replay, self._verifier, self._reverts)
        self._versions = versions = OtherVersions(task, patch, replay, self._verifier, progress)
        self._drift = DriftRepair(
            task, settings.config, patch, self._verifier, moved, versions, self._report, progress
        )
        self._reported: Diagnosis | None = None  # the failure that the result names
        # The first patch that only the failed tests, run alone, turned down; and its explanation.
        self._judged_alone: tuple[Snapshot, str] | None = None
        self._source: PatchSource = "tool"  # of the patch being tried
        self._skipped: list[str] = []  # clauses for `not_checked`

    @property
    def ran_every_check(self) -> bool:
        """Steps that were left out from the start, such as installs and deploys, don't count."""
        return 0 < len(self._replay.checks) == len(self._task.usable_checks)

    @property
    def _failed(self) -> Sequence[FailedCheck]:
        return self._verifier.failing

    def run(self) -> FixResult:
        is_fixed = False
        try:
            result = self._drift.settle(self._repair(), self._reported)
            is_fixed = result.status == "fixed"
        finally:
            self._versions.close()
            self._patch.close(keep=is_fixed)
        result = with_other_versions(result, self._task.runner)
        not_checked = [*result.not_checked, *self._verifier.not_checked(), *self._skipped]
        result = with_not_checked(result, list(map(redact, not_checked)))
        model, usage = self._model, self._model.client.usage
        return replace(
            result,
            reason=redact(result.reason),
            usage=usage,
            model=model.client.last_model,
            diagnosis=self._reported,
            tried=model.tried,
            stitches=model.stitches,
            files_sent=sorted(model.sources.sent) if usage.model_calls else [],
        )

    def _repair(self) -> FixResult:
        try:
            return (
                self._reproduce()
                or self._stop_if_transient()
                or self._reuse_patch()
                or self._run_fixers()
                or self._update_snapshots()
                or self._ask_model()
            )
        except BudgetExhaustedError as error:
            return self._report.escalate(Escalation.BUDGET_EXHAUSTED, str(error))
        except ModelError as error:
            return self._report.model_failed(describe(error))
        except FileChangedError as error:
            return self._report.not_applied(str(error), self._source)

    def _reproduce(self) -> FixResult | None:
        """Runs the checks with no patch, and settles which failure is to be repaired."""
        task, replay = self._task, self._replay
        first_run = self._verifier.run_unpatched()
        if any(CheckFailure(each.diagnosis).is_only_tests_or_types for each in first_run):
            self._model.client.warm_up()  # a tool may fix any other, and never need the SDK
        if task.evidence == "trace" and replay.lacks_tool:  # proof was asked for, so pay nothing
            raise FixError(f"{'; '.join(replay.obstacles)}. Give --check a command that runs here.")
        self._verifier.record(self._verifier.confirm(first_run))
        if first_run and not self._failed:
            self._reported = _as_flaky(replay.reported or combined_diagnosis(first_run))
            return self._report.passed_on_retry(self._reported)
        if not replay.reported and not self._failed:
            return self._nothing_fails()
        self._reported = replay.reported or combined_diagnosis(self._failed)
        self._diagnosis = self._reported
        if replay.reported and self._failed and task.is_ci_job:
            # The caller may know more than a log says, such as that a re-run failed too.
            self._diagnosis = _typed_like(self._reported, combined_diagnosis(self._failed))
        elif replay.reported and self._failed:
            self._diagnosis = combined_diagnosis(self._failed, self._reported)
        return None

    def _nothing_fails(self) -> FixResult:
        replay = self._replay
        if replay.checks and not replay.unstarted:
            return self._report.nothing_fails()
        if replay.unstarted:  # the project still names that check's tools and their versions
            self._reported = self._diagnosis = _CHECK_DID_NOT_START
            if result := self._run_fixers():
                return result
            if self._diagnosis is not _CHECK_DID_NOT_START:
                self._reported = self._diagnosis
                return self._ask_model()
        why = "; ".join(replay.obstacles) or "there is no check to run"
        advice = how_to_install() if replay.unstarted else "Name a check with --check."
        raise FixError(f"Nothing was repaired: {why}. {advice}")

    def _stop_if_transient(self) -> FixResult | None:
        """An outage, a flaky test or a policy never gets a patch. What failed here did so twice."""
        if not self._diagnosis.error_type.needs_no_patch:
            return None
        if self._diagnosis.error_type == ErrorType.POLICY and self._task.is_ci_job:
            return FixResult("skipped", f"No patch fixes this. {self._diagnosis.cause}")
        if self._replay.checks and not self._failed and not self._task.is_ci_job:
            return self._report.passed_on_retry(self._diagnosis)
        return self._report.not_the_code(self._diagnosis)

    def _reuse_patch(self) -> FixResult | None:
        patch = self._patch
        for diff in self._task.known_patches(self._reported or self._diagnosis):
            if not patch.apply(diff) or patch.now == patch.start:
                continue
            self._source = "model"
            self._progress("Trying a patch that was proven before")
            if not self._guard() and not self._verifier.run():
                if needs_second_opinion(self._diagnosis, self._reverts.in_patch()):
                    self._skipped.append("a second opinion, since a reused patch costs no call")
                return self._finish("This patch was proven before, for the same failure.")
            patch.reset(patch.start)
        return None

    def _run_fixers(self) -> FixResult | None:
        self._source = "tool"
        unstarted = [] if self._task.diagnosis else self._replay.unstarted
        done = self._fixers.run(self._failed, self._diagnosis, unstarted)
        self._report.suggestion = done.suggestion
        if done.conflict:
            return self._report.escalate(Escalation.FIXERS_CONFLICT, done.conflict)
        if done.remaining and (done.tools or self._diagnosis is _CHECK_DID_NOT_START):
            self._diagnosis = done.remaining
        if not done.tools:
            return self._offer_for_review(done)
        self._report.tools = done.tools
        self._skipped += [
            f"`{tool}`, later in the job, cannot be started here, so the job may still fail"
            for tool in done.not_run
        ]
        self._patch.after_fixers = self._patch.now
        self._keep_patch(self._verifier.confirm(done.failed))
        if not self._failed and not done.remaining:
            return self._finish()
        self._report.remember_progress(self._diagnosis, "tool")
        return self._stop_if_transient()

    def _update_snapshots(self) -> FixResult | None:
        done = self._fixers.update_snapshots(self._failed, self._diagnosis)
        return self._offer_for_review(done) if done.held_back else None

    def _offer_for_review(self, done: ToolFix) -> FixResult | None:
        """New expectations that the project's own tools wrote need no model, unless a maintainer
        has asked for one or the author wrote the old ones. Any other patch for review waits, in
        case no better one is found."""
        if not done.rejection:
            return None
        self._model.tried.append(f"The project's own tools: {done.rejection.reason}")
        if not done.held_back:
            return None
        self._report.remember_tools(done.held_back, done.rejection)
        is_enough = done.rejection.changes_only_tests and not (
            self._task.hints or self._reverts.overwrites_new_expectations(done.held_back.tree)
        )
        return self._report.for_review if is_enough else None

    def _ask_model(self) -> FixResult:
        if result := self._why_no_model() or self._classify():
            return result
        self._source, model = "model", self._model
        model.start(self._diagnosis, self._failing_check())
        while True:
            if result := self._task.supervisor.before_attempt(self._verifier.reproduced):
                return result
            proposal = model.make(self._validate)
            rejection, explanation = proposal.rejection, proposal.explanation
            if proposal.declined:
                return self._try_whole() or self._report.declined(explanation)
            if rejection is None:
                return self._finish(explanation)

            if self._verifier.part and rejection.failed and not rejection.violations:
                self._judged_alone = self._judged_alone or (self._patch.now, explanation)
            got_further = is_progress(self._failed, rejection.failed) and bool(rejection.failed)
            is_kept = got_further and rejection.has_only_size_violations
            model.note(rejection, is_kept=is_kept)
            self._report.remember(rejection, explanation, got_further=got_further)
            # Asked for a patch of less size, a model would hand in part of this one.
            is_whole = rejection.has_only_size_violations or rejection.changes_versions
            is_only_fix = proposal.is_intended or rejection.only_lints_tests(self._diagnosis)
            is_settled = rejection.for_review and (is_whole or is_only_fix or self._task.hints)
            if is_settled:
                return self._report.gave_up(model.spent, rejection)
            if proposal.is_last or model.are_spent:
                return self._try_whole() or self._report.gave_up(model.spent, rejection)
            if is_kept:
                self._report.explanations.append(explanation)
                self._keep_patch(rejection.failed)
                model.start(self._diagnosis, self._failing_check())
            else:
                model.undo(rejection)

    def _try_whole(self) -> FixResult | None:
        """A test that needs those before it fails alone even with the right patch. So before
        giving up, the first such patch gets the whole checks."""
        if not self._judged_alone:
            return None
        tree, explanation = self._judged_alone
        self._patch.reset(tree)
        if not self._verifier.passes_whole():
            return None
        self._verifier.widen()
        return None if self._verifier.run() else self._finish(explanation)

    def _validate(self) -> Rejection | None:
        """Puts a model's patch through the guard, the formatters and the checks."""
        # The guard goes first: even a formatter runs code that the patch could have chosen.
        by_guard = self._guard()
        if by_guard and not by_guard.is_safe_to_run:
            return by_guard
        if self._fixers.format_edits(self._diagnosis):
            by_guard = self._guard()
            if by_guard and not by_guard.is_safe_to_run:
                return by_guard
        if self._patch.now == self._patch.kept:
            return Rejection("The edits change nothing.")
        if not_installed := self._versions.install(self._versions.in_patch()):
            return not_installed
        failed: Sequence[FailedCheck] = self._verifier.run()
        # A patch that updates tests holds the new behaviour to be right, for snapshots too.
        is_update = by_guard and by_guard.changes_tests
        if is_update and update_snapshots(self._task, self._patch, failed, self._progress):
            by_guard = self._guard()
            if by_guard and not by_guard.is_safe_to_run:
                return by_guard
            failed = self._verifier.run()
        if failed and all(each.diagnosis.error_type.is_light for each in failed):
            failed = self._fixers.run(failed, self._diagnosis).failed
        if failed and is_progress(self._failed, failed):
            failed = self._verifier.confirm(failed)
        violations = by_guard.violations if by_guard else ()
        return replace(Rejection.of_checks(failed), violations=violations) if failed else by_guard

    def _finish(self, explanation: str = "") -> FixResult:
        """The patch passed the guard and the checks. It may still be held back."""
        recheck = self._verifier.recheck()
        if recheck is Recheck.PASSES_UNPATCHED:
            return self._report.fixed_by_user()
        if recheck is Recheck.NO_LONGER_PROVEN:
            return self._report.outdated(self._source, explanation)
        revert = self._reverts.in_patch()
        if revert and revert.is_whole:
            return self._report.reverted(revert, explanation)
        if self._diagnosis.names_a_test and (redone := self._reverts.against_authors_word()):
            return self._report.reverted(redone, explanation)
        revert = revert or self._reverts.for_older_tests(self._diagnosis)
        if objection := self._second_opinion(explanation, revert):
            return self._report.objected_to(objection, explanation)
        return self._report.fixed(self._source, explanation, self._reported or self._diagnosis)

    def _second_opinion(self, explanation: str, revert: Revert | None) -> str:
        model, patch = self._model, self._patch
        prompts = [each for each in model.prompts if needs_second_opinion(each.diagnosis, revert)]
        is_trace_alone = self._task.evidence == "trace" and not self._verifier.reproduced
        if not prompts or is_trace_alone:
            return ""
        if model.own_agent:
            self._skipped.append("a second opinion, since your own agent replaces stitch's model")
            return ""
        self._progress("Asking for a second opinion")
        aim = " ".join([*self._report.explanations, explanation])
        diff = patch.workspace.diff(patch.after_fixers, patch.now)
        return second_opinion(model.client, model.sources, prompts, diff, aim, revert)

    def _why_no_model(self) -> FixResult | None:
        model = self._model
        if result := self._task.supervisor.before_model(self._verifier.reproduced):
            return result
        if model.are_spent:
            return self._report.gave_up(model.spent)
        if not (self._failed or self._diagnosis.excerpt.strip() or self._task.context):
            reason = "The log is empty and no check fails here, so there is nothing to go on."
            return self._report.escalate(Escalation.NO_EVIDENCE, reason)
        return None if model.own_agent or model.client.available else self._report.no_model()

    def _classify(self) -> FixResult | None:
        model = self._model
        if model.own_agent or not self._diagnosis.is_unclear or not self._diagnosis.excerpt.strip():
            return None
        if result := self._task.supervisor.before_attempt(self._verifier.reproduced):
            return result
        self._progress("Asking the classifier")
        self._diagnosis = classify(self._diagnosis, model.client, model.sources)
        if self._reported and self._reported.is_unclear:
            self._reported = _typed_like(self._diagnosis, self._reported)
        return self._stop_if_transient()

    def _failing_check(self) -> Check | None:
        return self._failed[0].check if self._failed else next(iter(self._task.usable_checks), None)

    def _keep_patch(self, failed: Sequence[FailedCheck]) -> None:
        """Goes on from the patch so far, to the failures that it left or uncovered."""
        self._patch.kept = self._patch.now
        self._verifier.record(failed)
        if failed:
            self._diagnosis = combined_diagnosis(failed)

    def _guard(self) -> Rejection | None:
        self._progress("Guarding the patch")
        changes, config = self._patch.model_changes(), self._settings.config
        # What a person saw held the tools' changes too.
        whole = self._patch.changes(self._patch.start) if self._task.turned_down else []
        return turned_down(self._task, whole) or self._versions.allowed(
            guard_patch(self._task, config, changes, "model", self._diagnosis)
        )


def _typed_like(model: Diagnosis, diagnosis: Diagnosis) -> Diagnosis:
    return replace(diagnosis, error_type=model.error_type, confidence=model.confidence)


def _as_flaky(diagnosis: Diagnosis) -> Diagnosis:
    is_known = diagnosis.error_type.is_transient
    return diagnosis if is_known else replace(diagnosis, error_type=ErrorType.FLAKY)
