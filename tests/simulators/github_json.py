"""GitHub's replies. They hold the fields that clients read, not every field that GitHub sends."""

import time

from tests.simulators.core import TIME

EVENTS = {"dispatch": "workflow_dispatch", "tag": "push", "merge_queue": "merge_group"}


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def progress(state, queued=False):
    if state == "pending":
        return {"status": "queued" if queued else "in_progress", "conclusion": None}
    return {"status": "completed", "conclusion": "action_required" if state == "held" else state}


def repository(forge, fork=False):
    name = "stranger/widgets" if fork else forge.full_name
    return {
        "id": 43 if fork else 42,
        "name": "widgets",
        "full_name": name,
        "owner": user(name.split("/")[0]),
        "private": True,
        "fork": fork,
        "default_branch": "main",
        "html_url": f"{forge.url}/{name}",
        "clone_url": f"{forge.url}/{name}.git",
        "url": f"{forge.api_url}/repos/{name}",
    }


def run(forge, item):
    return progress(item.state) | {
        "id": item.id,
        "name": item.title or item.workflow,
        "path": item.path,
        "event": EVENTS.get(item.trigger, item.trigger),
        "head_branch": item.branch,
        "head_sha": item.sha,
        "run_attempt": item.attempt,
        "html_url": forge.run_url(item),
        "created_at": item.created_at,
        "actor": user(item.actor),
        "repository": repository(forge),
        "head_repository": repository(forge, item.from_fork),
        "pull_requests": [
            {
                "number": pull.number,
                "head": {"ref": pull.head, "sha": pull.head_sha},
                "base": {"ref": pull.base, "sha": forge.head(pull.base)},
            }
            for pull in forge.pulls  # as they are now, not as they were when the run started
            if (pull.head, pull.state, pull.from_fork) == (item.branch, "open", False)
            and not item.from_fork
        ],
    }


def job(forge, item):
    steps = [("Set up job", "success"), *item.step_states] if item.step_states else []
    return progress(item.state, forge.queued) | {
        "id": item.id,
        "run_id": item.run.id,
        "run_attempt": item.attempt,
        "started_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(item.started)),
        "completed_at": item.finished_at,
        "name": item.name,
        "head_sha": item.run.sha,
        "html_url": f"{forge.run_url(item.run)}/job/{item.id}",
        "check_run_url": f"{forge.api_url}/repos/{forge.full_name}/check-runs/{item.id}",
        "steps": [
            {"name": name, "number": 2 * index + 1} | progress(state)
            for index, (name, state) in enumerate(steps)
        ],
    }


def pull(forge, item):
    return {
        "number": item.number,
        "node_id": f"PR_{item.number}",
        "html_url": forge.pull_url(item),
        "state": "open" if item.state == "open" else "closed",
        "merged_at": TIME if item.state == "merged" else None,
        "closed_at": item.closed_at,
        "title": item.title,
        "body": item.body or None,
        "draft": item.draft,
        "user": user(item.author),
        "labels": [{"name": name} for name in item.labels],
        "head": {"ref": item.head, "sha": item.head_sha, "repo": repository(forge, item.from_fork)},
        "base": {"ref": item.base, "repo": repository(forge)},
    }


def comment(item):
    # GitHub says this even of a writer whose membership is private.
    about = {"user": user(item.author), "author_association": "CONTRIBUTOR"}
    return {"id": item.id, "body": item.body, "created_at": item.created_at} | about


def ref(name, sha):
    return {"ref": name, "object": {"type": "commit", "sha": sha}}
