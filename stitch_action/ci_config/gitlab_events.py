"""The variables by which GitLab's rules tell one kind of pipeline from another."""

import re

from stitch_action.ci_config.jobs import as_text


def events_of(branch: str, default_branch: str) -> tuple[dict[str, str], ...]:
    return on_push(branch, default_branch), on_merge_request(branch, default_branch)


def on_push(branch: str, default_branch: str) -> dict[str, str]:
    return _event("push", branch, default_branch) | {"CI_COMMIT_BRANCH": branch}


def on_merge_request(branch: str, target: str) -> dict[str, str]:
    about = {"ID": "1", "IID": "1", "EVENT_TYPE": "detached", "TITLE": "Fix", "DRAFT": "false"}
    about |= {"SOURCE_BRANCH_NAME": branch, "TARGET_BRANCH_NAME": target}
    variables = {f"CI_MERGE_REQUEST_{name}": value for name, value in about.items()}
    return (
        _event("merge_request_event", branch, target) | variables | {"CI_OPEN_MERGE_REQUESTS": "1"}
    )


def _event(source: str, branch: str, default_branch: str) -> dict[str, str]:
    return {
        "CI": "true",
        "CI_PIPELINE_SOURCE": source,
        "CI_COMMIT_REF_NAME": branch,
        "CI_COMMIT_REF_SLUG": re.sub(r"[^a-z0-9]", "-", branch.lower())[:63].strip("-"),
        "CI_COMMIT_REF_PROTECTED": as_text(branch == default_branch),
        "CI_DEFAULT_BRANCH": default_branch,
    }


# Rules often spell out the default branch, and the files do not say which one that is.
USUAL_EVENTS = tuple(
    event
    for default in ("main", "master", "develop")
    for event in (*events_of("topic", default), on_push(default, default))
)
