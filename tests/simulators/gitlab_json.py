"""GitLab's replies. They hold the fields that clients read, not every field that GitLab sends."""

import zlib

PROJECT_ID, FORK_ID = 42, 43
_STATUSES = {"pending": "running", "failure": "failed", "cancelled": "canceled", "held": "manual"}


def user(login):
    return {"id": zlib.crc32(login.encode()), "username": login, "bot": "_bot" in login}


def ref_of(run):
    if not run.pull:
        return run.branch
    kind = "head" if run.tested == run.sha else "merge"
    return (
        f"refs/merge-requests/{run.pull.number}/{'train' if run.trigger == 'merge_queue' else kind}"
    )


def source_of(run):
    if run.parent:
        return "parent_pipeline"
    return "merge_request_event" if run.pull else "push"


def pipeline(forge, run):
    """A pipeline, with the fields that lists show."""
    state = "pending" if run.own_job and run.own_job.state == "pending" else run.state
    return {
        "id": run.id,
        "project_id": PROJECT_ID,
        "sha": run.tested,
        "ref": ref_of(run),
        "status": _STATUSES.get(state, state),
        "source": source_of(run),
        "web_url": forge.run_url(run),
        "created_at": run.created_at,
    }


def job(forge, item):
    data = {
        "id": item.id,
        "name": item.name,
        "stage": item.plan.stage,
        "status": _STATUSES.get(item.state, item.state),
        "finished_at": item.finished_at,
        "allow_failure": item.plan.may_fail,
        "web_url": f"{forge.web_url}/-/jobs/{item.id}",
        "pipeline": pipeline(forge, item.run),
    }
    if item is item.run.own_job and item.state == "pending" and item.log is None:
        data["status"] = "created"
    elif item is not item.run.own_job and item.state == "pending" and forge.queued:
        data["status"] = "pending"
    if item.state == "failure":
        data["failure_reason"] = item.failure_reason or "script_failure"
    if item.plan.child is not None:
        data["downstream_pipeline"] = item.child and pipeline(forge, item.child)
    return data


def merge_request(forge, pull):
    return {
        "iid": pull.number,
        "web_url": forge.pull_url(pull),
        "state": "opened" if pull.state == "open" else pull.state,
        "title": f"Draft: {pull.title}" if pull.draft else pull.title,
        "description": pull.body or None,
        "draft": pull.draft,
        "sha": pull.head_sha,
        "source_branch": pull.head,
        "target_branch": pull.base,
        "source_project_id": FORK_ID if pull.from_fork else PROJECT_ID,
        "target_project_id": PROJECT_ID,
        "labels": pull.labels,
        "user_notes_count": len(pull.comments) + len(pull.review_comments),
        "author": user(pull.author),
        "reviewers": [user(login) for login in pull.reviewers],
        "closed_at": pull.closed_at if pull.state == "closed" else None,
        "merged_at": pull.closed_at if pull.state == "merged" else None,
    }


def note(comment):
    return {
        "id": comment.id,
        "body": comment.body,
        "author": user(comment.author),
        "system": False,
        "created_at": comment.created_at,
    }
