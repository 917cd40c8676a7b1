"""GitLab: its pipelines, and stitch's own job at the end of each.

That job runs once in a pipeline, as the component's does: if the pipeline has failed, or is on a
fix branch. A job that is retried after it has run does not start it again;
`retry_stitch` does.
"""

import yaml

from tests.simulators import gitlab_ci, gitlab_json
from tests.simulators.core import PERSON, Simulator
from tests.simulators.elsewhere import GitLabElsewhere
from tests.simulators.gitlab_api import GitLabApi
from tests.simulators.model import Event, Plan, Run, Token
from tests.simulators.reviews import GitLabReviews

OWN_JOB = Plan("stitch", "stitch", [], stage=".post", may_fail=True)


class GitLabSimulator(Simulator, GitLabApi, GitLabReviews, GitLabElsewhere):
    platform = "gitlab"
    project = str(gitlab_json.PROJECT_ID)
    ci_path = ".gitlab-ci.yml"
    api_path, page_size, pull_ref = "/api/v4", 20, "refs/merge-requests/{}/head"
    cannot_push = ("read_only", "default")
    signed_refs = "refs/"  # notes too
    unsigned_message = "pre-receive hook declined: GitLab: Commit must be signed with a GPG key"
    harmless_states = ("success", "skipped")
    shell = {"one_shell": True, "shown_as": "/builds/acme/widgets"}  # noqa: RUF012
    format_log = staticmethod(gitlab_ci.format_log)

    def __init__(self, folder, **options):
        self.variables, self.users = [], {}  # variables as the API gives them
        super().__init__(folder, **options)

    @property
    def base_url(self):
        return self.url

    def issue_tokens(self):
        yield Token.issue("pat", "stitch-user", "glpat-")
        yield Token.issue("app", "project_42_bot_1", "glpat-")
        yield Token.issue("read_only", "project_42_bot_2", "glpat-")
        yield Token.issue("default", PERSON, "glcbt-")

    def ci_files(self, jobs, on="push"):
        """See GitHubSimulator.ci_files."""
        config = {name: {"script": [command]} for name, command in jobs.items()}
        requests = {
            "pull_request": '$CI_PIPELINE_SOURCE == "merge_request_event"',
            "starter": "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME == $CI_DEFAULT_BRANCH",
        }
        if on in requests:
            rules = [requests[on], "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"]
            config["workflow"] = {"rules": [{"if": rule} for rule in rules]}
        return {self.ci_path: yaml.dump(config, sort_keys=False)}

    def run_url(self, run):
        return f"{self.web_url}/-/pipelines/{run.id}"

    def pull_url(self, pull):
        return f"{self.web_url}/-/merge_requests/{pull.number}"

    def queue_for_merge(self, pull):
        with self.lock:
            self.on_pull(pull, "queued", PERSON)

    def retry_stitch(self, run=None):
        """A person retries stitch's job: in `run`, or in the last pipeline in which it ran."""
        with self.lock:
            ran = (each for each in self.runs if each.own_job and each.own_job.log is not None)
            run = run or list(ran)[-1]
            run.earlier_jobs.append(run.own_job)
            run.own_job = self.add_job(run, OWN_JOB, log=b"")
            self.events.append(self.event_for(run))

    def on_push(self, name, before, after, actor, *, is_tag):
        changed = self.store.changed(before, after) if before else None
        about = {"branch": name, "sha": after, "tested": after, "actor": actor}
        self._start(changed, trigger="tag" if is_tag else "push", **about)

    def on_pull(self, pull, action, actor):
        """A fork's pipeline runs here, as when a member starts it."""
        tested = sha = pull.head_sha
        if action == "queued":
            tested = self.store.merge(self.head(pull.base), sha)
        elif self.rules.merged_results:
            tested = self.update_merge_ref(pull) or sha  # in a conflict, the head alone is tested
        about = {"branch": pull.head, "sha": sha, "tested": tested, "actor": actor, "pull": pull}
        trigger = "merge_queue" if action == "queued" else "pull_request"
        self._start(self.changed_by(pull), trigger=trigger, **about)

    def _start(self, changed, **about):
        files = self.files(about["tested"])
        if self.ci_path not in files:
            return
        plans = gitlab_ci.plans(
            files, self.ci_path, self._variables(Run(0, **about)), changed, self.published
        )
        error = "Invalid configuration format" if plans is None else None
        if self.rules.private_includes and gitlab_json.user(about["actor"])["bot"]:
            for project in gitlab_ci.included_projects(files[self.ci_path]):
                error = f"Project `{project}` not found or access denied!"
        if error:  # not even stitch's job runs
            self.add_run([], state="failure", path=self.ci_path, yaml_errors=error, **about)
        elif plans:
            run = self.add_run(plans, path=self.ci_path, **about)
            run.own_job = self.add_job(run, OWN_JOB)
            self.advance(run)

    def trigger_child(self, job):
        if not job.plan.child:
            job.state, job.failure_reason = "failure", "downstream_pipeline_creation_failed"
            return
        shared = ("branch", "sha", "tested", "trigger", "actor", "pull")
        about = {name: getattr(job.run, name) for name in shared}
        job.child = self.add_run(job.plan.child, parent=job.run, **about)
        self.execute(job.child)
        job.state = job.child.state if job.plan.waits_for_child else "success"

    def rerun(self, run, jobs):
        for old in jobs:
            new = self.add_job(run, old.plan, attempt=old.attempt + 1)
            run.jobs[run.jobs.index(old)] = new
            run.earlier_jobs.append(old)
        for job in run.jobs:
            job.state = "pending" if job.state == "skipped" else job.state
        run.state = "pending"
        self.advance(run)
        return new

    def finished(self, run):
        if run.parent:
            for bridge in run.parent.jobs:
                if (
                    bridge.child is run
                    and bridge.plan.waits_for_child
                    and bridge.state != "pending"
                ):
                    bridge.state = run.state
                    self.execute(run.parent)
            return
        if run.own_job.log is not None:  # it has run already
            return
        wanted = run.state == "failure" or run.branch.startswith("stitch/fix-")
        if wanted and run.state in ("failure", "success", "skipped"):
            run.own_job.state, run.own_job.log = "pending", b""
            self.events.append(self.event_for(run))
        else:
            run.own_job.state = "skipped"

    def event_for(self, run):
        def finish():
            run.own_job.state = "success"

        env = self.job_env(run.own_job) | self._variables(run) | {"STITCH_GITLAB_TOKEN": self.token}
        return Event(run, env, finish)

    def time_out(self, job):
        """Gives the line that ends its log."""
        job.state, job.failure_reason = "failure", "job_execution_timeout"
        return "ERROR: Job failed: execution took longer than 10m0s seconds"

    def job_env(self, job):
        token = self.tokens["default"].value
        return {
            "CI_JOB_ID": str(job.id),
            "CI_JOB_URL": f"{self.web_url}/-/jobs/{job.id}",
            "CI_JOB_NAME": job.name,
            "CI_JOB_TOKEN": token,
            "CI_PIPELINE_ID": str(job.run.id),
            "CI_PIPELINE_URL": self.run_url(job.run),
            "CI_REPOSITORY_URL": self.clone_url.replace("://", f"://gitlab-ci-token:{token}@"),
        }

    def _variables(self, run):
        variables = {
            "CI": "true",
            "GITLAB_CI": "true",
            "CI_SERVER_URL": self.url,
            "CI_API_V4_URL": self.api_url,
            "CI_PROJECT_ID": self.project,
            "CI_PROJECT_PATH": self.full_name,
            "CI_PROJECT_URL": self.web_url,
            "CI_DEFAULT_BRANCH": "main",
            "CI_CONFIG_PATH": self.ci_path,
            "CI_PIPELINE_SOURCE": gitlab_json.source_of(run),
            "CI_COMMIT_SHA": run.tested,
            "CI_COMMIT_REF_NAME": run.branch,
        }
        pulls = (
            p for p in self.pulls if (p.head, p.state, p.from_fork) == (run.branch, "open", False)
        )
        if numbers := ",".join(f"{self.full_name}!{pull.number}" for pull in pulls):
            variables["CI_OPEN_MERGE_REQUESTS"] = numbers
        if not run.pull:
            return variables | {
                f"CI_COMMIT_{'TAG' if run.trigger == 'tag' else 'BRANCH'}": run.branch
            }
        kinds = {"head": "detached", "merge": "merged_result", "train": "merge_train"}
        about = {
            "IID": run.pull.number,
            "EVENT_TYPE": kinds[gitlab_json.ref_of(run).rpartition("/")[2]],
            "DRAFT": str(run.pull.draft).lower(),
            "TITLE": gitlab_json.merge_request(self, run.pull)["title"],
            "PROJECT_ID": self.project,
            "SOURCE_PROJECT_ID": gitlab_json.FORK_ID if run.from_fork else self.project,
            "SOURCE_BRANCH_NAME": run.branch,
            "SOURCE_BRANCH_SHA": "" if run.tested == run.sha else run.sha,
            "TARGET_BRANCH_NAME": run.pull.base,
            "TARGET_BRANCH_SHA": "" if run.tested == run.sha else run.base_sha,
        }
        return variables | {f"CI_MERGE_REQUEST_{key}": str(value) for key, value in about.items()}
