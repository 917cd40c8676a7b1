"""Sorts a result's jobs and errors for a reader: what its patch is about, and what is left."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stitch_action.failures import FailureInfo
from stitch_action.results import FixResult, JobResult

MAX_EXCERPT_CHARS = 2_500
_BOILERPLATE = re.compile(
    r"(##\[error\])?(Process completed with exit code|The process '.*' failed with exit code)"
    r"|##\[(endgroup|command)\]|\[command\]|shell: /|Post job cleanup|Cleaning up "
    r"|ERROR: Job failed: (exit|command terminated)|Running with gitlab-runner|Executing \""
    r"|section_(start|end):|Checking out \w+ as |Uploading artifacts"
)
_RUNNER_TAG = re.compile(r"^##\[(?:group\]Run |\w+\])")


@dataclass(frozen=True)
class Cause:
    jobs: Sequence[str]
    text: str  # one sentence, for where there are no errors to list
    errors: Sequence[FailureInfo] = ()
    reason: str = ""  # why it is not fixed


@dataclass(frozen=True)
class Causes:
    main: list[Cause]  # the one that leads, and all that the patch fixes
    remaining: Cause | None  # what the patch leaves of the one that leads
    others: list[Cause]


def causes_of(result: FixResult) -> Causes:
    groups: dict[tuple[bool, str], list[JobResult]] = {}
    for job in result.jobs:
        if job.policy != "summary":
            groups.setdefault((job.status == "fixed", job.cause), []).append(job)
    causes = {
        key: Cause(list(dict.fromkeys(job.job_name for job in jobs)), key[1], (), jobs[0].reason)
        for key, jobs in groups.items()
    }
    main, remaining, left = [], None, result.remaining
    if found := result.diagnosis:
        lead = causes.pop((True, found.cause), None) or causes.pop((False, found.cause), None)
        still = {_without_line(error) for error in left.failures} if left else set()
        errors = [error for error in found.failures if _without_line(error) not in still]
        main = [Cause(lead.jobs if lead else (), "" if left else found.cause, errors)]
        remaining = Cause((), left.cause, left.failures) if left else None
    main += [cause for (is_fixed, _), cause in causes.items() if is_fixed]
    return Causes(
        main, remaining, [cause for (is_fixed, _), cause in causes.items() if not is_fixed]
    )


def log_excerpt(result: FixResult) -> str:
    """What the job printed, without what its runner says of every job."""
    lines = result.diagnosis.excerpt.split("\n") if result.diagnosis else []
    kept = (_RUNNER_TAG.sub("", line) for line in lines if not _BOILERPLATE.match(line))
    text = "\n".join(kept).strip("\n")
    if len(text) <= MAX_EXCERPT_CHARS:
        return text
    return text[:MAX_EXCERPT_CHARS].rpartition("\n")[0] + "\n…"


def _without_line(error: FailureInfo) -> FailureInfo:
    """A patch moves the errors below it."""
    return replace(error, line_number=0, stack_trace="")
