"""GitHub's JSON, from the API or from an event, in the protocol's terms."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from stitch_action.config.settings import running_workflow_path, variable
from stitch_action.forges import drafts
from stitch_action.forges.protocol import (
    Comment,
    Job,
    PullRequest,
    Repository,
    Run,
    RunState,
    Trigger,
    fork_branch,
)
from stitch_action.text import well_formed
from stitch_action.times import read_time

if TYPE_CHECKING:  # an event that needs nothing must not pay for importing pydantic
    from stitch_action.forges.github import shapes

ENTERPRISE_SUFFIX = "/api/v3"
_CONCLUSIONS: dict[str, RunState] = {
    "success": "success",
    "failure": "failure",
    "timed_out": "failure",
    "startup_failure": "failure",
    "action_required": "held",
    "cancelled": "cancelled",
    "stale": "cancelled",
}
_TRIGGERS: dict[str, Trigger] = {
    "push": "push",
    "pull_request": "pull_request",
    "workflow_dispatch": "dispatch",
    "release": "tag",
    "merge_group": "merge_queue",
}


def api_url_of(server: str) -> str:
    """GitHub's own clouds have a host for the API; Enterprise Server has a path."""
    if cloud := re.fullmatch(r"https?://(?:www\.|api\.)?(github\.com|[\w-]+\.ghe\.com)", server):
        return f"https://api.{cloud[1]}"
    return server.removesuffix(ENTERPRISE_SUFFIX) + ENTERPRISE_SUFFIX


def state_of(item: shapes.GitHubProgress) -> RunState:
    """The state of a run, a job or a step."""
    if item.get("status") in ("waiting", "action_required"):
        return "held"
    if item.get("status", "completed") != "completed":
        return "pending"
    return _CONCLUSIONS.get(item.get("conclusion") or "", "skipped")


def login_of(user: shapes.GitHubUser | None) -> str:
    return str((user or {}).get("login") or "")


def repository_from(data: shapes.GitHubRepository) -> Repository:
    web_url = data["html_url"]
    return Repository(data["default_branch"], web_url, data.get("clone_url") or f"{web_url}.git")


def run_from(data: shapes.GitHubRun, project: str) -> Run:
    branch = data.get("head_branch") or ""
    queued = branch.startswith("gh-readonly-queue/")
    source = data.get("head_repository")
    from_fork = not _same_repository(source, data.get("repository") or {"full_name": project})
    return Run(
        id=str(data["id"]),
        sha=data["head_sha"],
        branch=fork_branch(_owner_of(source), branch) if from_fork and branch else branch,
        state=state_of(data),
        trigger="merge_queue" if queued else _TRIGGERS.get(data.get("event", ""), "other"),
        url=data.get("html_url") or "",
        workflow=data.get("name") or "",
        workflow_path=_without_ref(data.get("path") or ""),
        attempt=int(data.get("run_attempt") or 1),
        from_fork=from_fork,
        actor=login_of(data.get("actor")),
        created_at=read_time(data.get("created_at")),
    )


def is_own_workflow(run: shapes.GitHubRun) -> bool:
    """Whether this is a run of the workflow that stitch is running in, woken by another run."""
    if run.get("event") != "workflow_run":
        return False
    if path := running_workflow_path():
        return path == _without_ref(run.get("path") or "")
    return run.get("name") == variable("GITHUB_WORKFLOW")


def job_from(data: shapes.GitHubJob, run: Run) -> Job:
    steps = [(step["name"], state_of(step)) for step in data.get("steps") or []]
    stopped = (name for name, state in steps if state in ("failure", "cancelled"))
    return Job(
        id=str(data["id"]),
        run_id=run.id,
        name=data["name"],
        state=state_of(data),
        attempt=data.get("run_attempt") or run.attempt,
        failed_step=next(stopped, ""),
        passed_steps=tuple(name for name, state in steps if state == "success"),
        started_at=data.get("started_at") or "",
        is_queued=data.get("status") == "queued",
        finished_at=read_time(data.get("completed_at")),
        timed_out=data.get("conclusion") == "timed_out",
    )


def pull_from(data: shapes.GitHubPull) -> PullRequest:
    title, marked = drafts.unmarked(data["title"])
    branch, source = data["head"]["ref"], data["head"].get("repo")
    from_fork = not _same_repository(source, data["base"].get("repo") or {})
    return PullRequest(
        number=data["number"],
        url=data["html_url"],
        state="merged" if data.get("merged_at") else data["state"],
        head=fork_branch(_owner_of(source), branch) if from_fork else branch,
        head_sha=data["head"]["sha"],
        base=data["base"]["ref"],
        title=title,
        body=data.get("body") or "",
        draft=marked or bool(data.get("draft")),
        labels=tuple(label["name"] for label in data.get("labels") or []),
        author=login_of(data.get("user")),
        from_fork=from_fork,
        closed_at=read_time(data.get("closed_at")),
    )


def comment_from(data: shapes.GitHubComment) -> Comment:
    return Comment(
        id=int(data["id"]),
        author=login_of(data.get("user")),
        body=well_formed(data.get("body") or ""),
        created_at=read_time(data.get("created_at")),
    )


def _owner_of(repository: shapes.GitHubRepositoryName | None) -> str:
    return (repository or {}).get("full_name", "").partition("/")[0]


def _same_repository(
    head: shapes.GitHubRepositoryName | None, home: shapes.GitHubRepositoryName
) -> bool:
    """Whether `head` is `home`. A missing head was a fork, since deleted."""
    if not head:
        return False
    if "full_name" in head and "full_name" in home:
        return bool(head["full_name"].lower() == home["full_name"].lower())
    return "id" in head and head["id"] == home.get("id")


def _without_ref(path: str) -> str:
    """`ci.yml@refs/heads/main` is `ci.yml`."""
    for suffix in (".yml", ".yaml"):
        name, found, _ = path.partition(f"{suffix}@")
        if found:
            return name + suffix
    return path
