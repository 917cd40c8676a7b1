"""GitHub: which token starts CI, which pushes it refuses, and the events that it delivers."""

import json

import yaml

from tests.simulators import github_ci, github_json
from tests.simulators.core import PERSON, Simulator
from tests.simulators.elsewhere import GitHubElsewhere
from tests.simulators.github_api import GitHubApi
from tests.simulators.github_people_api import GitHubPeopleApi
from tests.simulators.model import Event, Token
from tests.simulators.reviews import GitHubReviews

ACTIONS = "github-actions[bot]"


class GitHubSimulator(Simulator, GitHubApi, GitHubPeopleApi, GitHubReviews, GitHubElsewhere):
    platform = "github"
    project = Simulator.full_name
    ci_path = ".github/workflows/ci.yml"
    api_path, page_size, pull_ref = "/api/v3", 30, "refs/pull/{}/head"
    cannot_push = ("read_only",)
    signed_refs = "refs/heads/"
    unsigned_message = (
        "push declined due to repository rule violations: Commits must have verified signatures."
    )
    harmless_states = ("success",)
    shell = {"one_shell": False, "shown_as": "/home/runner/work/widgets/widgets"}  # noqa: RUF012
    format_log = staticmethod(github_ci.format_log)

    @property
    def base_url(self):
        return self.api_url

    def issue_tokens(self):
        yield Token.issue("pat", "stitch-user", "ghp_")
        yield Token.issue("app", "stitch-app[bot]", "ghs_")
        yield Token.issue("default", ACTIONS, "ghs_")
        yield Token.issue("read_only", ACTIONS, "ghs_")

    def ci_files(self, jobs, on="push"):
        """CI files for {job: command}. `on` is `push`, or `pull_request` for pull requests and
        the default branch alone; or `starter`, which takes only pull requests into that branch."""
        triggers = {"push": None, "workflow_dispatch": None}
        if on == "pull_request":
            triggers |= {"push": {"branches": ["main"]}, "pull_request": None}
        elif on == "starter":
            triggers = {event: {"branches": ["main"]} for event in ("push", "pull_request")}
        jobs = {
            name: {
                "runs-on": "ubuntu-latest",
                "steps": [{"uses": "actions/checkout@v7"}, {"run": command}],
            }
            for name, command in jobs.items()
        }
        return {
            self.ci_path: yaml.dump({"name": "CI", "on": triggers, "jobs": jobs}, sort_keys=False)
        }

    def run_url(self, run):
        return f"{self.web_url}/actions/runs/{run.id}"

    def pull_url(self, pull):
        return f"{self.web_url}/pull/{pull.number}"

    def queue_for_merge(self, pull):
        """Runs every workflow, whether or not it declares `merge_group`."""
        with self.lock:
            sha = self.store.merge(self.head(pull.base), pull.head_sha)
            branch = f"gh-readonly-queue/{pull.base}/pr-{pull.number}-{self.head(pull.base)}"
            for path, workflow in github_ci.workflows(self.files(sha)).items():
                self.start(path, workflow, branch, sha, "merge_queue", PERSON)

    def refusal(self, token, ref, old, new):
        if new and ref.startswith("refs/heads/") and not self._may_edit_workflows(token):
            added = self.git("log", "--format=", "--name-only", new, "--not", "--all").splitlines()
            for path in (path for path in added if path.startswith(".github/workflows/")):
                who = "a Personal Access Token" if token.kind == "pat" else "a GitHub App"
                right = "`workflow` scope" if token.kind == "pat" else "`workflows` permission"
                return (
                    f"refusing to allow {who} to create or update workflow `{path}` without {right}"
                )
        return super().refusal(token, ref, old, new)

    def _may_edit_workflows(self, token):
        return self.rules.workflow_pushes and token.kind != "default"

    def on_push(self, name, before, after, actor, *, is_tag):
        if actor == ACTIONS:
            return
        since = before or (name != "main" and self.store.merge_base("main", after))
        about = {
            "kind": "tags" if is_tag else "branches",
            "changed": self.store.changed(since, after),
        }
        for path, workflow in github_ci.workflows(self.files(after)).items():
            if workflow is None or github_ci.starts(workflow, "push", ref=name, **about):
                self.start(path, workflow, name, after, "tag" if is_tag else "push", actor)

    def on_pull(self, pull, action, actor):
        if actor == ACTIONS and not self.rules.held_pull_runs:
            return
        about = {"ref": pull.base, "changed": self.changed_by(pull), "action": action}
        if not (merge := self.update_merge_ref(pull)):  # a conflict starts no run
            return
        for path, workflow in github_ci.workflows(self.files(merge)).items():
            if workflow and github_ci.starts(workflow, "pull_request", **about):
                self.start(
                    path, workflow, pull.head, pull.head_sha, "pull_request", actor, pull, merge
                )

    def start(self, path, workflow, branch, sha, trigger, actor, pull=None, merge=None):
        ref = f"refs/{'tags' if trigger == 'tag' else 'heads'}/{branch}"
        context = {
            "github.event_name": github_json.EVENTS.get(trigger, trigger),
            "github.ref": f"refs/pull/{pull.number}/merge" if pull else ref,
            "github.ref_name": f"{pull.number}/merge" if pull else branch,
            "github.head_ref": branch if pull else "",
            "github.sha": merge or sha,
            "github.actor": actor,
            "github.repository": self.full_name,
            "github.event.pull_request.draft": pull and pull.draft,
            "github.event.pull_request.head.sha": pull and sha,
            "github.event.pull_request.head.ref": pull and branch,
            "github.event.pull_request.base.sha": pull and self.head(pull.base),
            "github.base_ref": pull.base if pull else "",
        }
        run = self.add_run(
            github_ci.plans(workflow or {}, context, self.files(merge or sha), self.published),
            branch=branch,
            sha=sha,
            tested=merge or sha,
            trigger=trigger,
            actor=actor,
            workflow=(workflow or {}).get("name", path),
            title=(workflow or {}).get("run-name", ""),
            path=path,
            pull=pull,
            state="held" if pull and actor == ACTIONS else "pending",
            silent=trigger == "dispatch" and actor == ACTIONS,
            indexed=not self.rules.run_list_lags,
        )
        if workflow is None:  # a file that is not valid fails, with no jobs
            run.state = "failure"
            self.finished(run)
        self.advance(run)
        return run

    def rerun(self, run, jobs):
        """A new attempt has every job: those that are not run again are copied into it."""
        again, previous = set(), run.jobs
        run.earlier_jobs += previous
        run.attempt, run.state, run.jobs = run.attempt + 1, "pending", []
        for old in previous:
            kept = {"state": old.state, "log": old.log, "step_states": old.step_states}
            kept |= {"started": old.started, "annotations": old.annotations}
            kept["finished_at"] = old.finished_at
            if old in jobs or again & set(old.plan.needs):
                again.add(old.plan.key)
                kept = {}
            run.jobs.append(self.add_job(run, old.plan, attempt=run.attempt, **kept))
        self.advance(run)

    def time_out(self, job):
        """Gives the line that ends its log."""
        job.state = "cancelled"
        job.annotations = ["The job has exceeded the maximum execution time of 10m0s"]
        return "##[error]The operation was canceled."

    def job_env(self, job):
        run = job.run
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_SHA": run.tested,
            "GITHUB_REF_NAME": run.branch,
            "GITHUB_JOB": job.plan.called_key or job.plan.key,
            "GITHUB_WORKFLOW_REF": f"{self.full_name}/{run.path}@refs/heads/{run.branch}",
        }

    def finished(self, run):
        if not run.silent:
            self.events.append(self.event_for(run))

    def on_comment(self, pull, comment):
        """As the workflow's `if`, which lets no other comment start a runner."""
        if comment.author != ACTIONS and comment.body.lower().startswith("/stitch"):
            issue = {"number": pull.number, "pull_request": {"html_url": self.pull_url(pull)}}
            payload = {"action": "created", "issue": issue, "comment": github_json.comment(comment)}
            self.events.append(self._event("issue_comment", payload))

    def on_closed(self, pull, actor):
        if actor != ACTIONS:
            payload = {"action": "closed", "pull_request": github_json.pull(self, pull)}
            self.events.append(self._event("pull_request_target", payload))

    def event_for(self, run):
        payload = {
            "action": "completed",
            "workflow_run": github_json.run(self, run),
            "workflow": {"name": run.workflow, "path": run.path},
        }
        return self._event("workflow_run", payload, run)

    def _event(self, event_name, payload, run=None):
        number = next(self.ids)
        file = self.folder / f"event-{number}.json"
        file.write_text(json.dumps(payload | {"repository": github_json.repository(self)}))
        env = {
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": self.api_url,
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_REPOSITORY": self.full_name,
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(file),
            "GITHUB_RUN_ID": str(number),
            "GITHUB_SHA": self.head("main") or "",
            "GITHUB_REF": "refs/heads/main",
            "GITHUB_WORKFLOW": "stitch",
            "GITHUB_WORKFLOW_REF": f"{self.full_name}/.github/workflows/stitch.yml@refs/heads/main",
            "GITHUB_OUTPUT": str(self.folder / f"output-{number}"),
            "GITHUB_STEP_SUMMARY": str(self.folder / f"summary-{number}"),
            "STITCH_GITHUB_TOKEN": self.token,
        }
        for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
            (self.folder / env[name]).touch()
        return Event(run, env)
