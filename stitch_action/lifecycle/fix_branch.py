"""The one fix branch of a failed commit, as it stands on the forge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from stitch_action.forges.protocol import PullRequest
from stitch_action.git.changes import diff_between
from stitch_action.lifecycle.asked import entries_since_asked, head_to_replace, last_asked
from stitch_action.lifecycle.connection import Connection
from stitch_action.lifecycle.context import Context
from stitch_action.lifecycle.failures import FailedJob
from stitch_action.lifecycle.remote import LostRaceError
from stitch_action.lifecycle.screening import FIX_BRANCH_PREFIX, OPT_OUT_LABEL
from stitch_action.lifecycle.trailers import FIXED, JobTrailer, Trailers, read_trailers


class SkipError(Exception):
    """There is nothing for stitch to do here any more. The message says why."""


@dataclass(frozen=True)
class FixBranch:
    name: str
    head: str
    trailers: Trailers
    pull: PullRequest | None  # open
    claimed: Sequence[FailedJob]  # the jobs that it claims to fix, as they failed


def find_fix(context: Context) -> FixBranch | None:
    """Raises SkipError if a person has merged, closed, deleted or taken over the fix."""
    runs = context.runs.on_failed_commit()
    names = [name_for_fix(context), *(FIX_BRANCH_PREFIX + run.id for run in runs)]
    heads = context.remote.heads(*names)
    name = next((name for name in names if name in heads), None)
    asked = last_asked(context)  # what was closed before that does not stand in its way
    pulls = context.forge.pulls_from(name or names[0])
    pulls = [pull for pull in pulls if not (asked and "" < pull.closed_at < asked.at)]
    pull = next((pull for pull in pulls if pull.state == "open"), None)
    if pull and OPT_OUT_LABEL in pull.labels:
        raise SkipError(f"The fix's pull request is labelled {OPT_OUT_LABEL}.")
    if pulls and not pull:
        raise SkipError(f"The fix for this commit was {pulls[0].state}: {pulls[0].url}")
    if name is None:
        if any(e.fix_commit and e.fix_branch in names for e in entries_since_asked(context)):
            if context.remote.heads(*names):
                return find_fix(context)  # another runner has pushed it since we looked
            raise SkipError("The fix branch for this commit was deleted.")
        return None
    head = heads[name]
    trailers = own_trailers(context, head)
    if trailers is None or trailers.target != context.target:
        raise SkipError(f"A person has committed to {name}, so stitch leaves it alone.")
    if head == head_to_replace(context):
        return None
    if not trailers.jobs:
        failed = (failed for failure in context.runs.failures() for failed in failure.jobs)
        trailers = replace(trailers, jobs=tuple(job_trailer(job, FIXED) for job in failed))
    return FixBranch(name, head, trailers, pull, _claimed_jobs(context, trailers))


def name_for_fix(context: Context) -> str:
    """The name that the ledger has settled on, or else that of the first failed run."""
    wanted = ("branch", context.origin.sha, context.target)
    for entry in context.ledger.entries:
        if (entry.kind, entry.commit, entry.branch) == wanted:
            return entry.fix_branch
    failed = (run for run in context.runs.on_failed_commit() if run.state == "failure")
    return FIX_BRANCH_PREFIX + next(failed, context.origin).id


def own_trailers(context: Connection, sha: str) -> Trailers | None:
    """The commit's trailers, if it is just as stitch made it."""
    context.remote.fetch_missing(sha)
    headers, _, message = context.remote.git.text("cat-file", "commit", sha).partition("\n\n")
    trailers = read_trailers(message)
    return trailers if trailers and trailers.tree in ("", headers.split()[1]) else None


def require_no_move(context: Context, fix: FixBranch | None) -> None:
    if has_moved(context, fix):
        raise LostRaceError


def is_stopped(context: Context) -> bool:
    """Whether a `/stitch stop` has come since the pull request was read. On GitLab it waits for
    this job to end, and be retried."""
    pull = context.target_pull if context.forge.platform == "github" else None
    return pull is not None and OPT_OUT_LABEL in context.forge.pull(pull.number).labels


def has_moved(context: Context, fix: FixBranch | None) -> bool:
    """Whether the target branch or the fix branch is no longer where it was."""
    if context.is_fork:
        return context.target_head() != context.origin.sha
    name = fix.name if fix else name_for_fix(context)
    expected = {
        context.target: context.origin.sha,
        name: fix.head if fix else head_to_replace(context),
    }
    heads = context.remote.heads(*expected)
    return any(heads.get(branch) != sha for branch, sha in expected.items())


def title_of(context: Context, fix: FixBranch) -> str:
    return leading_message(context, fix).partition("\n")[0]


def leading_message(context: Context, fix: FixBranch) -> str:
    """Of the commit that began the fix, or of the one that asks for review."""
    return _messages(context, fix)[-1 if fix.trailers.review else 0]


def earlier_attempts(context: Context, fix: FixBranch) -> list[str]:
    """A sentence for each commit on a fix branch that CI has turned down, oldest first."""
    commits = filter(None, map(read_trailers, _messages(context, fix)))
    return [f"A commit on the fix branch, after which CI failed: {c.explanation}" for c in commits]


def _messages(context: Context, fix: FixBranch) -> list[str]:
    """Of the branch's own commits, oldest first."""
    remote, count = context.remote, fix.trailers.commits
    if not remote.git.commit_of(f"{fix.head}~{count - 1}"):
        remote.fetch(fix.head, depth=count + 1)
    log = ("log", "-z", "--format=%B", "--first-parent", f"-{count}", "--reverse", fix.head)
    return remote.git.fields(*log)


def patch_between(context: Connection, base: str, tip: str) -> str:
    """What a fix changes, without the stitches that explain it."""
    context.remote.fetch_missing(base, tip)
    with_globs = context.remote.git.with_pathspec_magic()
    return diff_between(with_globs, base, tip, ":!.stitch")


def paths_between(context: Connection, base: str, tip: str) -> list[str]:
    """The files of `patch_between`."""
    paths = context.remote.changed_paths(base, tip)
    return [path for path in paths if not path.startswith(".stitch/")]


def job_trailer(failed: FailedJob, outcome: str) -> JobTrailer:
    job = failed.job
    return JobTrailer(outcome, failed.diagnosis.fingerprint, failed.run.id, job.id, job.name)


def _claimed_jobs(context: Context, trailers: Trailers) -> list[FailedJob]:
    """Found by id, so a job that was re-run since is still seen as it failed."""
    found = []
    known = {run.id: run for run in context.runs.on_failed_commit()}
    for run_id in dict.fromkeys(job.run_id for job in trailers.fixed_jobs):
        run = known.get(run_id) or context.forge.run(run_id)
        wanted = {job.job_id for job in trailers.fixed_jobs if job.run_id == run.id}
        jobs = context.runs.jobs(run)
        if not wanted <= {job.id for job in jobs}:
            jobs = [*jobs, *context.runs.earlier_jobs(run)]
        found += [(run, job) for job in jobs if job.id in wanted]
    return context.runs.diagnosed(found)
