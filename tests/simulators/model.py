"""What a simulated forge keeps. States are those of `forges.protocol.RunState`."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime


def now():
    """Finer than GitHub's seconds, since a test's people are quicker than real ones."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass
class Rules:
    """Settings, each of which a test may change at any time."""

    actions_may_open_pulls: bool = True  # GitHub
    workflow_pushes: bool = False  # GitHub: whether a PAT or an App may; GITHUB_TOKEN never may
    drafts: bool = True  # GitHub
    held_pull_runs: bool = True  # GitHub: else GITHUB_TOKEN's pull requests get no run, as on GHES
    dispatch_returns_run: bool = True  # GitHub: else `return_run_details` is refused, as on GHES
    run_list_lags: bool = False  # GitHub: filtered lists never show the runs that start meanwhile
    fail_fast: bool = False  # GitHub: a matrix's leg that fails cancels the legs after it
    merged_results: bool = False  # GitLab
    private_includes: bool = False  # GitLab: a project's bot cannot read an `include: project`
    signed_commits: bool = False
    notes: bool = True
    protected_branches: tuple[str, ...] = ()  # globs: no token pushes, no GitLab Developer retries
    logs_expired: bool = False
    billing_stop: bool = False
    max_page_size: int = 100


@dataclass(frozen=True)
class Token:
    kind: str
    login: str
    value: str

    @classmethod
    def issue(cls, kind, login, prefix):
        return cls(kind, login, prefix + secrets.token_hex(18))


@dataclass
class Step:
    name: str
    script: str | None  # None for `uses:`
    cwd: str = "."
    env: dict = field(default_factory=dict)
    runs: Callable = lambda ok: ok  # given whether the steps before it passed
    may_fail: bool = False
    uses: str = ""
    inputs: dict = field(default_factory=dict)


@dataclass
class Plan:
    """A job as its CI file describes it."""

    name: str
    key: str  # what other jobs call it
    steps: list
    needs: tuple = ()
    runs: Callable = lambda ok: ok  # given whether the jobs that it needs passed
    manual: bool = False
    may_fail: bool = False
    stage: str = "test"
    child: list | None = None  # GitLab: the plans of the pipeline that it triggers
    waits_for_child: bool = False
    checks_out_head: bool = False  # GitHub: actions/checkout is given the pull request's head
    called_key: str = ""  # GitHub: its key in the reusable workflow that `key` calls
    after_script: Step | None = None  # GitLab
    artifacts: dict = field(default_factory=dict)  # GitLab: `when` and `paths`


@dataclass(eq=False)
class Job:
    id: int
    run: "Run" = field(repr=False)
    plan: Plan = field(repr=False)
    attempt: int = 1
    state: str = "pending"
    log: bytes | None = field(default=None, repr=False)
    step_states: list = field(default_factory=list)
    failure_reason: str = ""  # a `runner` may set it
    failed_step: str = ""  # a `runner` may set it; by default the last script fails
    annotations: list = field(default_factory=list)
    child: "Run | None" = None
    started: int = 0  # in seconds
    finished_at: str | None = None
    artifacts: dict = field(default_factory=dict, repr=False)  # {name: {path: bytes}}
    after_script_output: str = ""

    @property
    def name(self):
        return self.plan.name

    @property
    def tested(self):
        return self.run.sha if self.plan.checks_out_head else self.run.tested


@dataclass(eq=False)
class Run:
    id: int
    branch: str
    sha: str
    trigger: str  # push, pull_request, dispatch, tag or merge_queue
    actor: str
    tested: str  # the commit that is checked out, which may be a temporary merge
    workflow: str = ""
    title: str = ""  # GitHub: `run-name`, which the API gives as the run's name
    path: str = ""
    pull: "Pull | None" = field(default=None, repr=False)
    state: str = "pending"
    attempt: int = 1
    silent: bool = False  # it fires no event
    jobs: list = field(default_factory=list)
    earlier_jobs: list = field(default_factory=list)
    parent: "Run | None" = field(default=None, repr=False)
    own_job: Job | None = None  # GitLab: stitch's
    base_sha: str = ""  # the base branch's head, when a pull request's run started
    indexed: bool = True  # GitHub: filtered lists show it
    yaml_errors: str | None = None  # GitLab: why it has no jobs
    created_at: str = field(default_factory=now)

    @property
    def from_fork(self):
        return bool(self.pull and self.pull.from_fork)


@dataclass(eq=False)
class Comment:
    id: int
    author: str
    body: str
    created_at: str = field(default_factory=now, kw_only=True)


@dataclass(eq=False)
class Review(Comment):
    """On GitHub, the text above a review's comments."""


@dataclass(eq=False)
class ReviewComment(Comment):
    path: str = ""
    line: int = 0
    start_line: int | None = None
    content: bytes = field(default=b"", repr=False)  # of the file, when it was commented on
    resolved: bool = False


@dataclass(eq=False)
class Pull:
    number: int
    head: str
    base: str
    title: str
    body: str
    author: str
    head_sha: str
    draft: bool = False
    state: str = "open"  # or closed, or merged
    from_fork: bool = False
    labels: list = field(default_factory=list)
    reviewers: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    closed_at: str | None = None
    reviews: list = field(default_factory=list)
    review_comments: list = field(default_factory=list)

    def remove_comment(self, comment):
        (self.comments if comment in self.comments else self.review_comments).remove(comment)


@dataclass(eq=False)
class Event:
    """One start of stitch's job. `env` may be used any number of times."""

    run: Run | None  # None for a comment or a closed pull request
    env: dict = field(repr=False)
    finish: Callable = lambda: None  # on GitLab the pipeline is running until this is called
