"""The fields of GitLab's replies that stitch reads."""

from typing import Required

from pydantic import Base64Bytes
from typing_extensions import TypedDict

from stitch_action.forges import replies
from stitch_action.forges.replies import Sha


class GitLabUser(TypedDict):
    id: int
    username: str


class GitLabMembership(TypedDict):
    access_level: int


class GitLabProject(TypedDict, total=False):
    web_url: Required[str]
    http_url_to_repo: Required[str]
    default_branch: str | None
    ci_config_path: str | None
    permissions: dict[str, GitLabMembership | None] | None


class GitLabToken(TypedDict):
    scopes: list[str]


class GitLabVariable(TypedDict, total=False):
    key: Required[str]
    protected: Required[bool]
    masked: Required[bool]
    environment_scope: str


class GitLabPushRule(TypedDict, total=False):
    reject_unsigned_commits: bool | None


class GitLabFile(TypedDict):
    content: Base64Bytes


class GitLabLint(TypedDict, total=False):
    valid: bool
    merged_yaml: str | None


class GitLabCommitId(TypedDict):
    id: Sha


class GitLabCommit(GitLabCommitId, total=False):
    message: Required[str]
    parent_ids: Required[list[Sha]]
    author_email: str | None


class GitLabRef(TypedDict, total=False):
    commit: Required[GitLabCommitId]
    protected: bool


class GitLabPipelineId(TypedDict, total=False):
    id: Required[int]
    project_id: int | None


class GitLabPipeline(GitLabPipelineId, total=False):
    sha: Required[Sha]
    ref: Required[str]
    status: Required[str]
    source: str | None
    tag: bool
    web_url: str | None
    user: GitLabUser | None
    yaml_errors: str | None
    created_at: str | None


class GitLabJob(TypedDict, total=False):
    """A job, or a trigger job."""

    id: Required[int]
    name: Required[str]
    status: Required[str]
    pipeline: Required[GitLabPipelineId]
    stage: str | None
    allow_failure: bool | None
    failure_reason: str | None
    finished_at: str | None
    downstream_pipeline: GitLabPipelineId | None


class GitLabDiffRefs(TypedDict):
    base_sha: str | None
    start_sha: str | None
    head_sha: str | None


class GitLabDiff(TypedDict):
    old_path: str
    new_path: str
    diff: str


class GitLabMergeRequest(TypedDict, total=False):
    iid: Required[int]
    web_url: Required[str]
    state: Required[str]
    title: Required[str]
    source_branch: Required[str]
    target_branch: Required[str]
    source_project_id: int | None
    target_project_id: int | None
    sha: Sha | None
    description: str | None
    draft: bool | None
    labels: list[str] | None
    author: GitLabUser | None
    reviewers: list[GitLabUser] | None
    diff_refs: GitLabDiffRefs | None
    user_notes_count: int | None
    closed_at: str | None
    merged_at: str | None


class GitLabPosition(TypedDict, total=False):
    new_path: str | None


class GitLabNote(replies.CommentFields, total=False):
    author: Required[GitLabUser]
    system: bool
    position: GitLabPosition | None
    resolved: bool | None


class GitLabDiscussion(TypedDict):
    notes: list[GitLabNote]
