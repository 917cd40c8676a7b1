"""The actions for when there is no fix branch to take through CI, and the clean-up."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from stitch_action.failures import ErrorType
from stitch_action.forges.protocol import Job, Run
from stitch_action.git.command import GitError
from stitch_action.lifecycle.account import Account
from stitch_action.lifecycle.announce import announce, announce_escalation, announce_ready_fix
from stitch_action.lifecycle.cleanup import clean_up_earlier_fixes, end_fix
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.exhaust import with_exhaust_mode
from stitch_action.lifecycle.failures import diagnosis_without_log, group_by_cause
from stitch_action.lifecycle.fates import PASSED
from stitch_action.lifecycle.outcomes import Outcome, combined, unique
from stitch_action.lifecycle.state import State
from stitch_action.report.escaping import for_terminal_line
from stitch_action.results import Escalation, FixResult, escalation
from stitch_action.text import listed

MAX_FLAKY_TESTS = 10


def report(context: Context, state: State) -> FixResult:
    """Every failure has an outcome, and no fix branch came of them."""
    outcomes = state.outcomes(state.failures)
    if not outcomes:
        return FixResult("skipped", "The fix branch is gone.")
    result = with_exhaust_mode(context, combined(outcomes), outcomes)
    if state.work.pushed_to == context.target:
        reason = f"The fix was committed to {context.target}. {result.reason}"
        result = replace(result, reason=reason, fix_branch=context.target)
    if any(outcome.is_news for outcome in outcomes):
        result = announce(context, state, result)
    if fixed := [outcome for outcome in outcomes if outcome.result.status == "fixed"]:
        return announce_ready_fix(Account.of(context, fixed[0].failure, None), result, None)
    return result


def nothing_to_fix(context: Context, state: State) -> FixResult:
    if state.is_green and context.may_have_fixes:
        end_fix(context, PASSED)
    if flaky := _passed_on_rerun(context):
        flaky = announce(context, state, flaky)
        return replace(flaky, status="rerun") if state.work.has_waited_for_rerun else flaky
    run = next(run for run in context.runs.on_failed_commit() if run.id == context.origin.id)
    if run.state != "success" and (stopped := _cancelled_jobs(context, run)):
        reason = f"No job fails now, but the run is not green: re-run {stopped}, cancelled earlier."
        return FixResult("skipped", reason)
    if run.state != "failure":
        return FixResult("skipped", f"Nothing has failed: the run's state is now {run.state}.")
    if context.runs.jobs(run):
        return FixResult("skipped", "No job that stitch is asked to fix has failed.")
    reason = f"The run failed with no job. {context.forge.why_no_jobs(run)}"
    account = Account(context, diagnosis_without_log(reason), run.workflow_path)
    return announce_escalation(account, escalation(Escalation.NO_EVIDENCE, reason))


def give_way(context: Context, state: State) -> FixResult:
    assert state.fix
    return FixResult("skipped", f"Another runner has pushed {state.fix.name}, and goes on with it.")


def clean_up(context: Context, state: State) -> State:
    """Ends the fixes for earlier commits, and heeds what people did with them."""
    clean_up_earlier_fixes(context)
    unwanted = [
        Outcome(failure, FixResult("skipped", why_not))
        for failure in state.unhandled(state.failures)
        if (why_not := Account.of(context, failure, state.fix).why_not_to_offer_again())
    ]
    return replace(state, work=replace(state.work.with_outcomes(unwanted), has_cleaned_up=True))


def _cancelled_jobs(context: Context, run: Run) -> str:
    if context.runs.jobs_that_count(run, "failure"):
        return ""
    return listed([f"`{job.name}`" for job in context.runs.jobs_that_count(run, "cancelled")], 10)


def _passed_on_rerun(context: Context) -> FixResult | None:
    """Names the flaky tests of a commit that failed, and passed when it was re-run."""
    failed = [
        (run, job)
        for run in context.runs.on_failed_commit()
        if run.state == "success" and (run.attempt > 1 or context.forge.platform == "gitlab")
        for job in context.runs.earlier_jobs(run)
        if job.state == "failure" and not job.may_fail and _passes_now(context, run, job)
    ]
    failures = [
        each if each.diagnosis.error_type.needs_no_patch else each.retyped(ErrorType.FLAKY)
        for each in group_by_cause(context.runs.diagnosed(failed))
    ]
    if not failures:
        return None
    tests = [found.test_name for f in failures for found in f.diagnosis.failures if found.test_name]
    _record_flaky(context, tests)
    named = f" Flaky: {listed(unique(tests), MAX_FLAKY_TESTS)}." if tests else ""
    result = FixResult("skipped", f"The re-run passed with no change to the code.{named}")
    jobs = [job for failure in failures for job in failure.job_results(result)]
    return replace(result, jobs=jobs, diagnosis=failures[0].diagnosis)


def _record_flaky(context: Context, tests: Sequence[str]) -> None:
    """Each test counts once for a commit."""
    names = unique(for_terminal_line(test)[:200] for test in tests)[:MAX_FLAKY_TESTS]
    entries = [context.entry(kind="flaky", test=name) for name in names]
    if entries:
        with contextlib.suppress(GitError):
            context.ledger.add(*entries, unless=entries[0].is_duplicate_of)


def _passes_now(context: Context, run: Run, earlier: Job) -> bool:
    """A job with `continue-on-error` may still fail in a run that passed."""
    return not any((j.name, j.state) == (earlier.name, "failure") for j in context.runs.jobs(run))
