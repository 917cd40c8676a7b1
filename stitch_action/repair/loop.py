"""The repair loop. It tries the cheapest means first, and stops at the first that gives a result.

Each step of `RepairLoop._repair` returns a result, which ends the repair, or None to go on.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from stitch_action.boundary import describe
from stitch_action.config.settings import Settings
from stitch_action.errors import FileChangedError, FixError
from stitch_action.failures import Diagnosis, ErrorType
from stitch_action.guard import Violation
from stitch_action.llm.client import ModelClient
from stitch_action.llm.errors import BudgetExhaustedError, ModelError
from stitch_action.redaction import redact
from stitch_action.repair.agent import Agent, ModelAgent, Proposal
from stitch_action.repair.classifier import classify
from stitch_action.repair.failed_checks import FailedCheck, combined_diagnosis, is_progress
from stitch_action.repair.first_prompt import first_prompt, system_prompt
from stitch_action.repair.fixers import ToolFixer
from stitch_action.repair.missing import how_to_install
from stitch_action.repair.own_agent import OwnAgent
from stitch_action.repair.patch import PatchState
from stitch_action.repair.rejection import Rejection, guard_patch
from stitch_action.repair.replay import Replay
from stitch_action.repair.reporter import Reporter, with_not_checked, with_other_versions
from stitch_action.repair.second_opinion import is_test_or_type_failure, second_opinion
from stitch_action.repair.sources import Sources
from stitch_action.repair.task import FixAttempt, RepairTask
from stitch_action.repair.verifier import Recheck, Verifier
from stitch_action.results import Escalation, FixResult, PatchSource, Progress

LIGHT_ATTEMPTS = 2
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
        own_agent: Callable[[str], object] | None = None,
    ) -> None:
        self._task, self._settings, self._progress = task, settings, progress
        self._attempts, self._own_agent = attempts, own_agent
        before, after = task.supervisor.before_call, task.supervisor.after_call
        self._client = ModelClient(settings, spent=task.spent, before_call=before, on_call=after)
        self._patch = PatchState(task.workspace, task.baseline)
        self._replay = Replay(task, self._patch, progress)
        self._verifier = Verifier(task, self._patch, self._replay)
        self._fixers = ToolFixer(task, settings.config, self._patch, self._verifier, progress)
        self._report = Reporter(settings, self._patch, self._replay, self._verifier)
        self._reported: Diagnosis | None = None  # the failure that the result names
        self._failed: Sequence[FailedCheck] = []  # on the tree that the next patch starts from
        self._attempts_spent = task.attempts_spent
        self._source: PatchSource = "tool"  # of the patch being tried
        self._asked_about: list[Diagnosis] = []  # each failure that a model was given
        self._tried = list(task.tried)
        self._stitches: list[str] = []
        self._skipped: list[str] = []  # clauses for `not_checked`

    @property
    def ran_every_check(self) -> bool:
        """Steps that were left out from the start, such as installs and deploys, don't count."""
        return 0 < len(self._replay.checks) == len(self._task.usable_checks)

    def run(self) -> FixResult:
        is_fixed = False
        try:
            result = self._repair()
            is_fixed = result.status == "fixed"
        finally:
            self._patch.close(keep=is_fixed)
        result = with_other_versions(result, self._task.runner)
        not_checked = [*self._verifier.not_checked(), *self._skipped]
        result = with_not_checked(result, list(map(redact, not_checked)))
        usage = self._client.usage
        return replace(
            result,
            reason=redact(result.reason),
            usage=usage,
            model=self._client.last_model,
            diagnosis=self._reported,
            tried=self._tried,
            stitches=self._stitches,
            files_sent=sorted(self._sources.sent) if usage.model_calls else [],
        )

    def _repair(self) -> FixResult:
        try:
            return (
                self._reproduce()
                or self._stop_if_transient()
                or self._reuse_patch()
                or self._run_fixers()
                or self._ask_model()
            )
        except BudgetExhaustedError as error:
            return self._report.escalate(Escalation.BUDGET_EXHAUSTED, str(error))
        except ModelError as error:
            return self._report.for_review or FixResult("error", describe(error))
        except FileChangedError as error:
            return self._report.not_applied(str(error), self._source)

    def _reproduce(self) -> FixResult | None:
        """Runs the checks with no patch, and settles which failure is to be repaired."""
        task, replay = self._task, self._replay
        self._client.warm_up()
        first_run = self._verifier.run_unpatched()
        if task.evidence == "trace" and replay.lacks_tool:  # proof was asked for, so pay nothing
            raise FixError(f"{'; '.join(replay.obstacles)}. Give --check a command that runs here.")
        self._failed = self._verifier.confirm(first_run)
        self._verifier.record(self._failed)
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
                if is_test_or_type_failure(self._diagnosis):
                    self._skipped.append("a second opinion, since a reused patch costs no call")
                return self._finish("This patch was proven before, for the same failure.")
            patch.reset(patch.start)
        return None

    def _run_fixers(self) -> FixResult | None:
        self._source = "tool"
        unstarted = [] if self._task.diagnosis else self._replay.unstarted
        done = self._fixers.run(self._failed, self._diagnosis, unstarted)
        self._report.suggestion = done.suggestion
        if done.rejection:
            self._tried.append(f"The project's own tools: {done.rejection.reason}")
        if done.conflict:
            return self._report.escalate(Escalation.FIXERS_CONFLICT, done.conflict)
        if done.remaining and (done.tools or self._diagnosis is _CHECK_DID_NOT_START):
            self._diagnosis = done.remaining
        if not done.tools:
            return None
        self._report.tools = done.tools
        self._skipped += [
            f"`{tool}`, later in the job, cannot be started here, so the job may still fail"
            for tool in done.not_run
        ]
        self._patch.after_fixers = self._patch.now
        self._keep_patch(self._verifier.confirm(done.failed))
        return self._stop_if_transient() if self._failed or done.remaining else self._finish()

    def _ask_model(self) -> FixResult:
        if result := self._why_no_model() or self._classify():
            return result
        self._source = "model"
        agent = self._new_agent()
        self._start(agent)
        while True:
            if result := self._task.supervisor.before_attempt(self._verifier.reproduced):
                return result
            proposal = self._attempt(agent)
            rejection, explanation = proposal.rejection, proposal.explanation
            if proposal.declined:
                return self._report.declined(explanation)
            if rejection is None:
                return self._finish(explanation)

            self._note(rejection, explanation)
            if rejection.for_review and rejection.has_only_size_violations:
                # Asked for another patch, a model would hand in part of this one.
                return self._report.gave_up(self._attempts_spent)
            if proposal.is_last or self._attempts_spent >= self._settings.max_attempts:
                return self._report.gave_up(self._attempts_spent, rejection)
            if self._is_progress(rejection.failed, rejection.violations):
                self._tried[-1] += " The patch was kept, since it fixed an earlier failure."
                self._report.explanations.append(explanation)
                self._keep_patch(rejection.failed)
                self._start(agent)
            else:
                self._patch.reset(self._patch.kept)
                agent.tell(rejection)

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
        failed: Sequence[FailedCheck] = self._verifier.run()
        if failed and all(each.diagnosis.error_type.is_light for each in failed):
            failed = self._fixers.run(failed, self._diagnosis).failed
        violations = by_guard.violations if by_guard else ()
        if self._is_progress(failed, violations):
            failed = self._verifier.confirm(failed)
        return replace(Rejection.of_checks(failed), violations=violations) if failed else by_guard

    def _finish(self, explanation: str = "") -> FixResult:
        """The patch passed the guard and the checks. Two things can still hold it back."""
        recheck = self._verifier.recheck()
        if recheck is Recheck.PASSES_UNPATCHED:
            return self._report.fixed_by_user()
        if recheck is Recheck.NO_LONGER_PROVEN:
            return self._report.outdated(self._source, explanation)
        if objection := self._second_opinion(explanation):
            return self._report.objected_to(objection, explanation)
        return self._report.fixed(self._source, explanation, self._reported or self._diagnosis)

    def _second_opinion(self, explanation: str) -> str:
        failures = [each for each in self._asked_about if is_test_or_type_failure(each)]
        is_trace_alone = self._task.evidence == "trace" and not self._verifier.reproduced
        if not failures or is_trace_alone:
            return ""
        if self._own_agent:
            self._skipped.append("a second opinion, since your own agent replaces stitch's model")
            return ""
        self._progress("Asking for a second opinion")
        patch, aim = self._patch, " ".join([*self._report.explanations, explanation])
        diff = patch.workspace.diff(patch.after_fixers, patch.now)
        return second_opinion(self._client, self._sources, failures, diff, aim)

    def _why_no_model(self) -> FixResult | None:
        if result := self._task.supervisor.before_model(self._verifier.reproduced):
            return result
        if self._attempts_spent >= self._settings.max_attempts:
            return self._report.gave_up(self._attempts_spent)
        if not (self._failed or self._diagnosis.excerpt.strip() or self._task.context):
            reason = "The log is empty and no check fails here, so there is nothing to go on."
            return self._report.escalate(Escalation.NO_EVIDENCE, reason)
        return None if self._own_agent or self._client.available else self._report.no_model()

    def _classify(self) -> FixResult | None:
        is_unknown = self._diagnosis.error_type == ErrorType.UNKNOWN
        if self._own_agent or not is_unknown or not self._diagnosis.excerpt.strip():
            return None
        if result := self._task.supervisor.before_attempt(self._verifier.reproduced):
            return result
        self._progress("Asking the classifier")
        self._diagnosis = classify(self._diagnosis, self._client, self._sources)
        if self._reported and self._reported.error_type == ErrorType.UNKNOWN:
            self._reported = _typed_like(self._diagnosis, self._reported)
        return self._stop_if_transient()

    def _new_agent(self) -> Agent:
        if self._own_agent:
            return OwnAgent(self._own_agent, self._settings.budget_usd, self._patch, self._sources)
        system = system_prompt(self._settings.config, can_check=bool(self._replay.checks))
        return ModelAgent(self._client, system, self._patch, self._sources, self._progress)

    def _start(self, agent: Agent) -> None:
        """Gives the agent the failure that is being worked on, in a fresh conversation."""
        self._progress("Reading the code")
        task, patched = self._task, self._patch.changes(self._patch.start)
        check = self._failed[0].check if self._failed else next(iter(task.usable_checks), None)
        prompt = first_prompt(
            task, self._settings.config, self._sources, patched, self._diagnosis, check, self._tried
        )
        self._stitches += [stitch for stitch in prompt.stitches if stitch not in self._stitches]
        self._asked_about.append(self._diagnosis)
        agent.start(prompt)

    def _attempt(self, agent: Agent) -> Proposal:
        diagnosis, cost_before = self._diagnosis, self._client.usage.cost_usd or 0.0
        is_light = (
            diagnosis.error_type.is_light
            and diagnosis.confidence >= self._settings.light_confidence
            and self._attempts_spent < LIGHT_ATTEMPTS
        )
        proposal = agent.propose("light" if is_light else "heavy", self._validate)
        self._attempts_spent += 1
        error = redact(proposal.rejection.reason) if proposal.rejection else ""
        error = "The model proposed no change." if proposal.declined else error
        cost = max((self._client.usage.cost_usd or 0.0) - cost_before, proposal.cost)
        attempt = FixAttempt(list(diagnosis.failures), proposal.prompt, not error, cost, error)
        self._attempts.append(attempt)
        self._task.supervisor.after_attempt(attempt)
        return proposal

    def _note(self, rejection: Rejection, explanation: str) -> None:
        """Records a rejected patch while it is still in the workspace."""
        changed = ", ".join(self._patch.paths(self._patch.kept))
        subject = f"Attempt {self._attempts_spent}" + (f" ({changed})" if changed else "")
        self._tried.append(redact(f"{subject}: {rejection.reason}"))
        self._progress(self._tried[-1])
        self._report.remember(rejection, explanation)

    def _is_progress(self, failed: Sequence[FailedCheck], violations: Sequence[Violation]) -> bool:
        """Whether the next attempt should start from a patch that leaves these failures."""
        is_honest = all(violation.review == "size" for violation in violations)
        return bool(failed) and is_honest and is_progress(self._failed, failed)

    def _keep_patch(self, failed: Sequence[FailedCheck]) -> None:
        """Goes on from the patch so far, to the failures that it left or uncovered."""
        self._patch.kept = self._patch.now
        self._failed = failed
        self._verifier.record(failed)
        if failed:
            self._diagnosis = combined_diagnosis(failed)

    def _guard(self) -> Rejection | None:
        self._progress("Guarding the patch")
        changes, config = self._patch.model_changes(), self._settings.config
        return guard_patch(self._task, config, changes, "model", self._diagnosis)

    @cached_property
    def _sources(self) -> Sources:
        return Sources(self._task.workspace, self._settings.config, self._replay.files)


def _typed_like(model: Diagnosis, diagnosis: Diagnosis) -> Diagnosis:
    return replace(diagnosis, error_type=model.error_type, confidence=model.confidence)


def _as_flaky(diagnosis: Diagnosis) -> Diagnosis:
    is_known = diagnosis.error_type.is_transient
    return diagnosis if is_known else replace(diagnosis, error_type=ErrorType.FLAKY)
