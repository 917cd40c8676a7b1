"""The fields of GitHub's replies that stitch reads."""

from typing import Literal, Required

from pydantic import Base64Bytes
from typing_extensions import TypedDict

from stitch_action.forges import replies
from stitch_action.forges.replies import Sha


class GitHubUser(TypedDict, total=False):
    login: str | None


class GitHubObject(TypedDict):
    sha: Sha


class GitHubRepositoryName(TypedDict, total=False):
    id: int
    full_name: str


class GitHubRepository(TypedDict, total=False):
    default_branch: Required[str]
    html_url: Required[str]
    clone_url: str | None
    private: bool
    permissions: dict[str, bool] | None


class GitHubWorkflowPermissions(TypedDict, total=False):
    can_approve_pull_request_reviews: bool


class GitHubBranch(TypedDict, total=False):
    ref: Required[str]
    repo: GitHubRepositoryName | None


class GitHubHead(GitHubBranch):
    sha: Sha


class GitHubLabel(TypedDict):
    name: str


class GitHubPull(TypedDict, total=False):
    head: Required[GitHubHead]
    base: Required[GitHubBranch]
    number: Required[int]
    node_id: Required[str]
    html_url: Required[str]
    state: Required[Literal["open", "closed"]]
    title: Required[str]
    body: str | None
    merged_at: str | None
    closed_at: str | None
    draft: bool | None
    labels: list[GitHubLabel] | None
    user: GitHubUser | None


class GitHubComment(replies.CommentFields, total=False):
    user: GitHubUser | None


class GitHubReviewComment(GitHubComment, total=False):
    html_url: Required[str]
    path: Required[str]
    line: int | None
    subject_type: str


class GitHubChangedFile(TypedDict, total=False):
    filename: Required[str]
    previous_filename: str
    patch: str


class GitHubPermission(TypedDict):
    permission: str


class GitHubBranchRules(TypedDict):
    protected: bool


class GitHubProgress(TypedDict, total=False):
    status: str | None
    conclusion: str | None


class GitHubRun(GitHubProgress, total=False):
    id: Required[int]
    head_sha: Required[Sha]
    head_branch: str | None
    event: str
    html_url: str | None
    name: str | None
    path: str | None
    run_attempt: int | None
    created_at: str | None
    actor: GitHubUser | None
    repository: GitHubRepositoryName | None
    head_repository: GitHubRepositoryName | None


class GitHubRunPage(TypedDict):
    workflow_runs: list[GitHubRun]


class GitHubDispatch(TypedDict, total=False):
    workflow_run_id: int


class GitHubStep(GitHubProgress):
    name: str


class GitHubJob(GitHubProgress, total=False):
    id: Required[int]
    run_id: Required[int]
    name: Required[str]
    check_run_url: str | None
    run_attempt: int | None
    started_at: str | None
    completed_at: str | None
    steps: list[GitHubStep] | None


class GitHubJobPage(TypedDict):
    jobs: list[GitHubJob]


class GitHubArtifact(TypedDict):
    id: int
    name: str
    expired: bool


class GitHubArtifactPage(TypedDict):
    artifacts: list[GitHubArtifact]


class GitHubAnnotation(TypedDict):
    annotation_level: str | None
    message: str | None


class GitHubFile(GitHubObject, total=False):
    encoding: str
    content: Base64Bytes


class GitHubBlob(TypedDict):
    content: Base64Bytes


class GitHubRef(TypedDict):
    object: GitHubObject


class GitHubVerification(TypedDict, total=False):
    verified: bool


class GitHubNewCommit(GitHubObject, total=False):
    verification: GitHubVerification | None


class GitHubCommitTree(TypedDict):
    tree: GitHubObject


class GitHubMessage(TypedDict):
    message: str


class GitHubCommit(GitHubObject, total=False):
    parents: Required[list[GitHubObject]]
    commit: Required[GitHubMessage]
    author: GitHubUser | None


class GitHubGraphQlData(TypedDict, total=False):
    viewer: GitHubUser | None


class GitHubGraphQl(TypedDict, total=False):
    data: GitHubGraphQlData | None
    errors: list[GitHubMessage] | None
