"""What to handle, from the runner's environment or from a URL. No request is made."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from stitch_action.config.settings import checked_url, variable, without_sign_in
from stitch_action.errors import FixError
from stitch_action.forges.github import payloads
from stitch_action.forges.protocol import Comment, Repository, Run
from stitch_action.results import FixRequest, Platform

MAX_EVENT_BYTES = 25 * 2**20  # GitHub's own limit
_GITHUB_RUN = re.compile(
    r"(?P<prefix>.*)/(?P<project>[^/]+/[^/]+)/actions/runs/(?P<run>\d+)"
    r"(?:/attempts/\d+)?(?:/job/(?P<job>\d+))?(?:/.*)?"
)
_GITLAB_RUN = re.compile(
    r"/(?P<project>.+?)(?:/-)?/(?:pipelines/(?P<run>\d+)|jobs/(?P<job>\d+))(?:/[a-z_]*)?"
)


@dataclass(frozen=True)
class Event:
    platform: Platform
    project: str
    run_id: str = ""
    run: Run | None = None  # as the event saw it; GitLab's variables are too few to make one
    repository: Repository | None = None
    from_fork: bool = False
    pull_number: int | None = None  # a pull request that was closed, or that got `comment`
    comment: Comment | None = None
    ignore: str = ""  # why the event needs nothing, where that is plain already


def current_event(platform: Platform | None = None) -> Event:
    if platform == "github" or (platform is None and variable("GITHUB_REPOSITORY")):
        return _github_event()
    if platform == "gitlab" or variable("CI_PROJECT_ID"):
        return _gitlab_event()
    raise FixError(
        "This is no CI job: neither GITHUB_REPOSITORY nor CI_PROJECT_ID is set. "
        "Use `stitch fix URL` for a run, or `stitch run` for a working tree."
    )


def parse_run_url(url: str) -> tuple[FixRequest, str]:
    """The request, and the server to give `Adapter.for_server`: the configured one, else the
    URL's. A GitLab job's URL names no pipeline, which `Forge.run_of_job` then finds."""
    parts = urlsplit(without_sign_in(checked_url(url.strip(), "The run's URL")))
    origin = f"{parts.scheme}://{parts.netloc}"
    if found := _GITHUB_RUN.fullmatch(parts.path):
        server = origin + found["prefix"].removesuffix("/repos")
        runners = variable("GITHUB_API_URL") if server == variable("GITHUB_SERVER_URL") else None
        api = variable("STITCH_GITHUB_BASE_URL") or runners or payloads.api_url_of(server)
        return FixRequest("github", found["project"], found["run"], found["job"]), api
    configured = variable("STITCH_GITLAB_BASE_URL")
    # Only a setting can tell a server's sub-path from a group.
    known = (configured or variable("CI_SERVER_URL") or "").rstrip("/").removesuffix("/api/v4")
    address = origin + parts.path
    server = known if address.startswith(f"{known}/") else origin
    if found := _GITLAB_RUN.fullmatch(address.removeprefix(server)):
        request = FixRequest("gitlab", unquote(found["project"]), found["run"] or "", found["job"])
        return request, configured or server
    raise FixError(
        "That URL names no CI run. Give one like https://github.com/OWNER/NAME/actions/runs/ID "
        "or https://gitlab.com/GROUP/NAME/-/pipelines/ID."
    )


def _required(name: str, runner: str) -> str:
    if value := variable(name):
        return value
    raise FixError(f"{name} is not set. Run `stitch ci` in {runner}, or use `stitch fix URL`.")


def _github_event() -> Event:
    project = _required("GITHUB_REPOSITORY", "GitHub Actions")
    name = variable("GITHUB_EVENT_NAME") or "workflow_run"
    if name not in _GITHUB_EVENTS:
        reason = f"stitch acts on runs, comments and closed pull requests, not on a {name} event."
        return Event("github", project, ignore=reason)
    path = Path(_required("GITHUB_EVENT_PATH", "GitHub Actions"))
    try:
        with path.open("rb") as file:
            content = file.read(MAX_EVENT_BYTES + 1)
        if len(content) <= MAX_EVENT_BYTES:
            payload = json.loads(content)
            event = _GITHUB_EVENTS[name](payload, project)
            return replace(event, repository=_repository_in(payload))
        problem = f"is over the limit of {MAX_EVENT_BYTES >> 20} MiB"
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    except (ValueError, RecursionError):
        problem = "is not the JSON of an event"
    except KeyError as error:
        problem = f"has no {error}"
    except (TypeError, AttributeError):
        problem = "is not shaped like one"
    raise FixError(f"The event at {path} {problem}. GITHUB_EVENT_PATH must name a {name} payload.")


def _repository_in(payload: Any) -> Repository | None:
    home: Any = payload.get("repository") or {}
    is_whole = home.get("default_branch") and home.get("clone_url") and home.get("html_url")
    return payloads.repository_from(home) if is_whole else None


def _workflow_run(payload: Any, project: str) -> Event:
    data = payload["workflow_run"]
    if not str(data["id"]).isdecimal() or not re.fullmatch(r"[0-9a-f]{7,64}", data["head_sha"]):
        raise TypeError
    workflow = payload.get("workflow") or {}
    data = {"path": workflow.get("path")} | data
    run = payloads.run_from(data, project)
    reasons = {
        "The run has not finished.": payload.get("action", "completed") != "completed",
        "The run is stitch's own.": payloads.is_own_workflow(data),
    }
    return Event(
        platform="github",
        project=project,
        run_id=run.id,
        run=None if run.state == "cancelled" else run,  # only the API shows a job's time-out
        from_fork=run.from_fork,
        ignore=next((reason for reason, holds in reasons.items() if holds), ""),
    )


def _issue_comment(payload: Any, project: str) -> Event:
    if payload["action"] != "created" or not payload["issue"].get("pull_request"):
        return Event("github", project, ignore="This is no new comment on a pull request.")
    number, comment = int(payload["issue"]["number"]), payloads.comment_from(payload["comment"])
    return Event("github", project, pull_number=number, comment=comment)


def _pull_request(payload: Any, project: str) -> Event:
    if payload["action"] != "closed":
        return Event("github", project, ignore="The pull request is still open.")
    return Event("github", project, pull_number=int(payload["pull_request"]["number"]))


_GITHUB_EVENTS = {
    "workflow_run": _workflow_run,
    "issue_comment": _issue_comment,
    "pull_request_target": _pull_request,
    "pull_request": _pull_request,
}


def _gitlab_event() -> Event:
    project = _required("CI_PROJECT_ID", "GitLab CI")
    run_id = _required("CI_PIPELINE_ID", "GitLab CI")
    if not run_id.isdecimal():
        raise FixError(f"CI_PIPELINE_ID is {run_id!r}. It must be a pipeline's number.")
    repository = None
    if (web_url := variable("CI_PROJECT_URL")) and (default := variable("CI_DEFAULT_BRANCH")):
        # CI_REPOSITORY_URL holds the job's token, and is the one that this runner can reach.
        clone_url = without_sign_in(variable("CI_REPOSITORY_URL") or f"{web_url}.git")
        repository = Repository(default, web_url, clone_url, variable("CI_CONFIG_PATH") or "")
    source = variable("CI_MERGE_REQUEST_SOURCE_PROJECT_ID")
    return Event(
        platform="gitlab",
        project=project,
        run_id=run_id,
        repository=repository,
        from_fork=source not in (None, variable("CI_MERGE_REQUEST_PROJECT_ID") or project),
    )
