"""What the lifecycle needs from a forge, in terms that fit GitHub and GitLab alike."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from stitch_action.ci_config.elsewhere import Elsewhere
from stitch_action.errors import FixError
from stitch_action.git.changes import FileChange
from stitch_action.results import Platform

# `held` waits for a human: an approval, or a manual job. A time-out is a `failure`.
RunState = Literal["pending", "held", "success", "failure", "cancelled", "skipped"]
Trigger = Literal["push", "pull_request", "dispatch", "tag", "merge_queue", "other"]
MAX_OPEN_PULLS = 200


class RefusedError(FixError):
    """The forge understood a write and said no. The message has its reason and the remedy."""


class NoLogError(FixError):
    """A job's log cannot be had. The message says why: expired, never started, billing."""


@dataclass(frozen=True)
class Repository:
    default_branch: str
    web_url: str
    clone_url: str
    ci_path: str = ""  # GitLab: the CI file, where the project names one of its own


@dataclass(frozen=True)
class Run:
    """A workflow run or a pipeline."""

    id: str
    sha: str  # the commit on the branch, never a temporary merge
    branch: str  # the source branch, for a pull request's run; empty if none. See `fork_branch`.
    state: RunState
    trigger: Trigger
    url: str
    workflow: str = ""  # its name; empty on GitLab
    workflow_path: str = ""  # the CI file, from the top of the repository
    attempt: int = 1  # always 1 on GitLab, where jobs are retried one by one
    from_fork: bool = False
    actor: str = ""
    created_at: str = ""  # a re-run keeps it


@dataclass(frozen=True)
class Merge:
    """The temporary merge of a pull request into its base, which CI tested in place of its head."""

    head: str
    base: str  # the commit, as CI saw it: the base branch may have moved since
    sha: str = ""  # the merge commit itself; empty if CI did not say
    is_exact: bool = True  # if not, CI did not say, and `base` is the base branch's head now


@dataclass(frozen=True)
class Job:
    id: str
    run_id: str
    name: str
    state: RunState
    attempt: int = 1  # how many times a job of this name has run in this run
    may_fail: bool = False  # GitLab's allow_failure
    failed_step: str = ""  # GitHub: the first step that failed or was cancelled
    passed_steps: tuple[str, ...] = ()  # GitHub: the steps that ran and succeeded
    failure_reason: str = ""  # GitLab's own word for it, such as runner_system_failure
    # GitLab: the trigger jobs that lead to its child pipeline. Two children may use one job name.
    triggered_by: tuple[str, ...] = ()
    started_at: str = ""  # a job that GitHub only copied into a new attempt keeps its time
    is_queued: bool = False  # no runner has taken it yet
    finished_at: str = ""
    timed_out: bool = False  # it ran into its time limit, and its state is `failure`


@dataclass(frozen=True)
class Commit:
    sha: str
    message: str
    parents: tuple[str, ...]
    author: str = ""  # the account's login, where the forge can tell


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    state: Literal["open", "closed", "merged"]
    head: str
    head_sha: str
    base: str
    title: str
    body: str
    draft: bool = False
    labels: tuple[str, ...] = ()
    author: str = ""
    closed_at: str = ""  # when it was closed or merged
    from_fork: bool = False
    may_have_comments: bool = True


@dataclass(frozen=True)
class Comment:
    """A comment in a pull request's conversation."""

    id: int
    author: str
    body: str
    created_at: str


@dataclass(frozen=True)
class ChangedFile:
    """A file in a pull request's diff."""

    old_path: str
    # For each hunk, the lines of the head that it shows. Each maps to its number in the base, or
    # to None if it is new.
    hunks: Sequence[Mapping[int, int | None]]


@dataclass(frozen=True)
class Suggestion:
    """New text for some lines of a pull request's head, all in one hunk of its diff."""

    path: str
    first_line: int
    last_line: int
    text: str  # whole lines; empty to delete
    old_path: str  # GitLab wants the last line's place in the base too
    old_line: int | None


@dataclass(frozen=True)
class Review:
    commit: str  # the pull request's head
    summary: str  # GitHub shows it above the suggestions
    label: str  # stands above each of them
    suggestions: Sequence[Suggestion]


@dataclass(frozen=True)
class ReviewComment:
    """A comment on a line of a pull request's diff."""

    id: int
    author: str
    body: str
    url: str
    path: str
    is_ours: bool
    is_open: bool  # not outdated on GitHub, not resolved on GitLab


@dataclass(frozen=True)
class Variable:
    """A GitLab CI variable, without its value."""

    key: str
    protected: bool
    masked: bool
    environment_scope: str


@dataclass(frozen=True)
class Access:
    """What the token may do. None stands for what the forge will not tell this token."""

    can_push: bool | None = None
    can_open_pulls: bool | None = None
    actions_may_open_pulls: bool | None = None  # GitHub's setting, which binds GITHUB_TOKEN alone
    variables: tuple[Variable, ...] | None = None  # GitLab: the project's own, not its group's
    signatures_required: bool | None = None  # GitLab's push rule


def fork_branch(fork: object, branch: str) -> str:
    """The name that runs and pull requests give a fork's branch. git allows no colon in a name, so
    it can be mistaken for no branch here, and nothing can be pushed to it."""
    return f"{fork}:{branch}"


class Forge(Protocol):
    """One repository on one forge.

    Lists are complete, however many pages they take. Faults are retried a bounded number of
    times, and a write is repeated only after a look shows that it did not take effect. Every
    error is a FixError. Methods may be called from several threads at once. A time is written as
    `times.timestamp` writes it, and is empty where the forge gives none.
    """

    platform: Platform
    project: str  # owner/name, or GitLab's id or path
    git_user: str  # the name that goes with the token over git's HTTP
    token: str
    max_body_chars: int

    def repository(self) -> Repository: ...

    def full_name(self) -> str:
        """owner/name, or groups/name: the end of its web address, after any server's sub-path."""

    def run(self, run_id: str) -> Run:
        """On GitLab a child pipeline stands for its top-most parent, and a pipeline that is still
        running only because of stitch's own job has the state that its other jobs give it."""

    def run_of_job(self, job_id: str) -> str:
        """The id of the run that a job belongs to."""

    def runs_on(self, branch: str, sha: str) -> list[Run]:
        """Every run of `branch` at `sha`, oldest first, those of its pull requests and their
        merged results included."""

    def latest_finished_run(self, branch: str, workflow_path: str) -> Run | None:
        """The newest run of that workflow on `branch` itself that passed or failed."""

    def passed_runs(self, branch: str, workflow_path: str) -> list[Run]:
        """The last few runs of that workflow that passed for `branch`, newest first."""

    def jobs(self, run: Run) -> list[Job]:
        """The latest attempt of each job, child pipelines included, without stitch's own."""

    def earlier_jobs(self, run: Run) -> list[Job]:
        """The attempts that a re-run has replaced."""

    def log(self, job: Job) -> Iterator[bytes]:
        """Streams the log, or raises NoLogError."""

    def tested_merge(self, run: Run, job: Job) -> Merge | None:
        """The merge that a finished job tested, or None if it tested `run.sha` itself.

        On GitHub only the job's log says so. Read that first, and this needs no request.
        """

    def why_no_jobs(self, run: Run) -> str:
        """A sentence that says why a run failed without starting any job."""

    def rerun(self, run: Run, jobs: Sequence[Job]) -> None:
        """Runs these failed jobs again. GitHub also repeats the jobs that depend on them, and
        with more than one job it repeats all that failed. RefusedError if the token may not."""

    def dispatch(self, workflow_path: str, branch: str) -> str | None:
        """Starts a GitHub workflow on a branch; RefusedError if it cannot be started.

        Returns the run's id, which older servers do not tell. Either way, `runs_on` finds the run
        even while GitHub's search index lags.
        """

    def read_file(self, path: str, ref: str) -> bytes | None: ...

    def ci_elsewhere(self, ref: str) -> Elsewhere:
        """Reads what the CI files at `ref` take from other repositories, each part once."""

    def artifact_files(self, job: Job, name: str) -> Iterator[bytes]:
        """The file of that name in the job's artifacts. GitHub does not say which job uploaded
        what, so there it is each copy in the run, from the artifacts named after its stem."""

    def branch_head(self, branch: str) -> str | None: ...

    def has_tag(self, name: str) -> bool:
        """Whether the tag exists. GitHub reports a tag's run as a push to a branch of its name."""

    def has_branches(self, prefix: str) -> bool:
        """Whether any branch's name starts with `prefix`."""

    def is_protected(self, branch: str) -> bool: ...

    def commit(self, sha: str) -> Commit: ...

    def create_commit(
        self, branch: str, parent: str, message: str, changes: Sequence[FileChange], *, new: bool
    ) -> str:
        """Commits through the API, which signs, keeping modes. It creates the branch if `new`, and
        otherwise moves it only from `parent`; RefusedError if it is not as expected."""

    def pull(self, number: int) -> PullRequest: ...

    def pulls_from(self, branch: str) -> list[PullRequest]:
        """Pull requests in any state from `branch`, newest first."""

    def open_pulls(self, base: str | None = None) -> list[PullRequest]:
        """The newest MAX_OPEN_PULLS that are open, into `base` or any branch, without forks'."""

    def recent_pulls(self) -> list[PullRequest]:
        """The newest MAX_OPEN_PULLS in any state."""

    def open_pull(self, head: str, base: str, title: str, body: str, *, draft: bool) -> PullRequest:
        """Returns the open one if there is one already. Where drafts are not offered, the title
        says that it is one."""

    def update_pull(self, pull: PullRequest, title: str, body: str, *, draft: bool) -> None:
        """Writes only what differs. Titles here never hold a draft prefix."""

    def close_pull(self, pull: PullRequest) -> None: ...

    def request_review(self, pull: PullRequest, login: str) -> None: ...

    def put_comment(
        self, pull: PullRequest, marker: str, body: str, unless: Callable[[str], bool] | None = None
    ) -> str:
        """Keeps exactly one comment of ours that starts with `marker`, and makes it say `body`,
        which starts with the marker too, `unless` that holds for its text. Returns its text.

        With `unless`, a second comment from a racing runner may stay until the next call.
        """

    def comments(self, pull: PullRequest) -> list[Comment]:
        """Its conversation, oldest first."""

    def is_own_account(self, login: str) -> bool:
        """Whether the token belongs to this account."""

    def can_write(self, login: str) -> bool:
        """Whether the account may push to the repository."""

    def set_label(self, pull: PullRequest, label: str, *, present: bool) -> None: ...

    def review_texts(self, pull: PullRequest) -> list[Comment]:
        """What GitHub's reviews say above their comments. On GitLab that is in `comments`."""

    def changed_files(self, pull: PullRequest) -> dict[str, ChangedFile]:
        """By path. A file whose diff the forge does not show has no hunks."""

    def review_comments(self, pull: PullRequest) -> list[ReviewComment]:
        """Oldest first."""

    def put_suggestions(self, pull: PullRequest, review: Review) -> str:
        """Makes these our only suggestions, and returns the first one's address. If the forge does
        not take them all, it removes them all, and raises."""

    def remove_suggestions(self, pull: PullRequest) -> None:
        """Removes those of ours that can still be applied."""

    def compare_url(self, base: str, head: str) -> str:
        """The page on which a person can open the pull request."""

    def access(self) -> Access:
        """What the token may do, found out without writing anything."""
