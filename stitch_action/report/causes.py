"""Sorts a result's jobs and errors for a reader: what its patch is about, and what is left."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stitch_action.failures import Diagnosis, FailureInfo
from stitch_action.results import FixResult, JobResult


@dataclass(frozen=True)
class Cause:
    jobs: Sequence[str]
    errors: Sequence[FailureInfo]
    sentence: str  # stands for the errors, where no tool has named any
    reason: str = ""  # why it is not fixed


@dataclass(frozen=True)
class Causes:
    main: list[Cause]  # the one that leads, and all that the patch fixes
    remaining: Cause | None  # what the patch leaves of the one that leads
    others: list[Cause]
    reason: str  # the result's, without what a page says elsewhere


def causes_of(result: FixResult) -> Causes:
    groups: dict[tuple[bool, str], list[JobResult]] = {}
    for job in result.jobs:
        if job.diagnosis and job.policy != "summary":
            groups.setdefault((job.status == "fixed", job.diagnosis.fingerprint), []).append(job)
    main: list[Cause] = []
    others: list[Cause] = []
    remaining, found = None, result.diagnosis
    if found:
        jobs = groups.pop((True, found.fingerprint), []) or groups.pop(
            (False, found.fingerprint), []
        )
        main.append(_cause(result, found, jobs))
    if found and result.remaining:
        jobs = groups.pop((False, result.remaining.fingerprint), [])
        remaining = _cause(result, result.remaining, jobs)
        still = set(map(_without_line, remaining.errors))
        fixed = [error for error in main[0].errors if _without_line(error) not in still]
        main[0] = Cause(main[0].jobs or remaining.jobs, fixed, "")
    for (is_fixed, _), jobs in groups.items():
        assert jobs[0].diagnosis
        (main if is_fixed else others).append(_cause(result, jobs[0].diagnosis, jobs))
    reason = result.reason.replace(result.fallback, "").replace(result.not_checked_sentence, "")
    return Causes(main, remaining, others, _without_cause(reason, found) if found else reason)


def _cause(result: FixResult, found: Diagnosis, jobs: Sequence[JobResult]) -> Cause:
    checkout = _checkout_folder(result.run_url or "")
    errors = [replace(each, file_path=checkout.sub("", each.file_path)) for each in found.failures]
    names = list(dict.fromkeys(job.job_name for job in jobs))
    reason = _without_cause(jobs[0].reason, found) if jobs else ""
    # A policy's cause is advice, which its reason gives.
    return Cause(names, errors, "" if found.policy else found.cause, reason)


def _checkout_folder(run_url: str) -> re.Pattern[str]:
    """Where the forges' runners put the repository, which is named in a run's address."""
    name = re.escape(re.split("/-/|/actions/runs/", run_url)[0].rpartition("/")[2])
    return re.compile(rf"^(?:/builds/.*?/{name}/|(?:/|\w:).*?[\\/]{name}[\\/]{name}[\\/])")


def _without_cause(reason: str, found: Diagnosis) -> str:
    if found.policy or not found.cause:
        return reason
    for form in (found.cause, found.cause[:200]):
        reason = re.sub(rf"{re.escape(form.rstrip('.'))}\.? ?", "", reason, count=1)
    return reason.strip()


def _without_line(error: FailureInfo) -> FailureInfo:
    """A patch moves the errors below it."""
    return replace(error, line_number=0, stack_trace="")
