"""GitHub's REST and GraphQL endpoints."""

import re

from tests.simulators import github_ci
from tests.simulators import github_json as render
from tests.simulators.github_git_api import GitHubGitApi
from tests.simulators.server import Refusal, Response, route

BILLING = (
    "The job was not started because recent account payments have failed or your spending limit "
    "needs to be increased. Please check the 'Billing & plans' section in your settings"
)
NOT_ACCESSIBLE = "Resource not accessible by integration"


def invalid(message):
    return Refusal(422, "Validation Failed", errors=[{"code": "custom", "message": message}])


class GitHubApi(GitHubGitApi):
    def not_found(self):
        return Refusal(404, "Not Found")

    def admit(self, request, path):
        """Checks the token, and gives the path with `~` for the repository."""
        if not request.token:
            raise Refusal(401, "Bad credentials")
        if request.method != "GET" and request.token.kind == "read_only" and "graphql" not in path:
            raise Refusal(403, NOT_ACCESSIBLE)
        if len(request.json.get("body") or "") > 65_536:
            raise invalid("Body is too long (maximum is 65536 characters)")
        return re.sub(f"(?i)^/repos/{self.full_name}", "~", path)

    @route("GET", "/user")
    def get_user(self, request):
        if request.token.kind != "pat":
            raise Refusal(403, NOT_ACCESSIBLE)
        return render.user(request.token.login)

    @route("POST", "/api/graphql")
    def graphql(self, request):
        query, request.wrote = request.json["query"], False
        if "viewer" in query:
            return Response(200, {"data": {"viewer": {"login": request.token.login}}})
        pull = self.pulls[int(request.json["variables"]["id"].removeprefix("PR_")) - 1]
        name = re.search(r"convertPullRequestToDraft|markPullRequestReadyForReview", query)[0]
        draft = name.endswith("Draft")
        if request.token.kind == "read_only" or (draft and not self.rules.drafts):
            return Response(200, {"data": None, "errors": [{"message": NOT_ACCESSIBLE}]})
        pull.draft, request.wrote = draft, True
        if not draft:
            self.on_pull(pull, "ready_for_review", request.token.login)
        return Response(200, {"data": {name: {}}})

    @route("GET", "~")
    def get_repository(self, request):
        is_person = request.token.kind == "pat"
        rights = {"admin": is_person, "push": is_person, "pull": is_person}
        scopes = "repo, workflow" if self.rules.workflow_pushes else "repo"
        headers = {"X-OAuth-Scopes": scopes} if is_person else {}
        return Response(200, render.repository(self) | {"permissions": rights}, headers)

    @route("GET", "~/actions/permissions/workflow")
    def get_permissions(self, request):
        self.get_user(request)
        return {"can_approve_pull_request_reviews": self.rules.actions_may_open_pulls}

    # Runs

    @route("GET", r"~/actions/runs/(\d+)")
    def get_run(self, request, run_id):
        return render.run(self, self.one(self.runs, run_id))

    @route("GET", "~/actions(?:/workflows/)?([^/]*)/runs")
    def list_runs(self, request, file):
        def wanted(run):
            has = {"head_sha": run.sha, "branch": run.branch} | render.progress(run.state)
            # The filter takes a conclusion as well as a status.
            has["status"] = (
                "success"
                if request.query.get("status") == run.state == "success"
                else has["status"]
            )
            fits = all(has.get(key, value) == value for key, value in request.query.items())
            is_filtered = bool(has.keys() & request.query.keys())
            if is_filtered and self.rules.run_list_lags and not run.indexed:
                return False
            return fits and file in ("", run.path.rpartition("/")[2])

        runs = list(filter(wanted, reversed(self.runs)))
        return self.page(request, runs, lambda run: render.run(self, run), "workflow_runs")

    @route("GET", r"~/actions/runs/(\d+)/jobs")
    def list_jobs(self, request, run_id):
        run = self.one(self.runs, run_id)
        jobs = (run.earlier_jobs if request.query.get("filter") == "all" else []) + run.jobs
        shown = [] if run.state == "held" else jobs
        return self.page(request, shown, lambda job: render.job(self, job), "jobs")

    @route("GET", r"~/actions/jobs/(\d+)")
    def get_job(self, request, job_id):
        return render.job(self, self.existing(self.jobs_by_id.get(int(job_id))))

    @route("GET", r"~/actions/jobs/(\d+)/logs")
    def get_log(self, request, job_id):
        self.existing(self.existing(self.jobs_by_id.get(int(job_id))).log)
        if self.rules.logs_expired:
            raise Refusal(410, "Server Error")
        return Response(302, b"", {"Location": f"{self.url}/storage/{job_id}.txt?sig=abc"})

    @route("GET", r"/storage/(\d+)\.txt")
    def download_log(self, request, job_id):
        if "authorization" in request.headers:
            return Response(401, b"<Error><Code>InvalidAuthenticationInfo</Code></Error>")
        return Response(200, self.jobs_by_id[int(job_id)].log, {"Content-Type": "text/plain"})

    @route("GET", r"~/check-runs/(\d+)/annotations")
    def list_annotations(self, request, job_id):
        job = self.jobs_by_id[int(job_id)]
        messages = [BILLING] if job.failure_reason == "ci_quota_exceeded" else job.annotations
        return [{"annotation_level": "failure", "message": message} for message in messages]

    @route("POST", r"~/actions/jobs/(\d+)/rerun")
    def rerun_job(self, request, job_id):
        job = self.existing(self.jobs_by_id.get(int(job_id)))
        if job not in job.run.jobs:
            raise Refusal(403, "Only jobs from the current attempt can be re-run")
        return self._rerun(job.run, [job])

    @route("POST", r"~/actions/runs/(\d+)/rerun-failed-jobs")
    def rerun_failed_jobs(self, request, run_id):
        run = self.one(self.runs, run_id)
        return self._rerun(run, [job for job in run.jobs if job.state in ("failure", "cancelled")])

    def _rerun(self, run, jobs):
        if run.state == "pending" or not jobs:
            raise Refusal(403, "This workflow is already running")
        self.rerun(run, jobs)
        return {}

    @route("POST", "~/actions/workflows/([^/]+)/dispatches")
    def dispatch(self, request, file):
        path, branch = f".github/workflows/{file}", request.json["ref"]
        self.existing(path in self.files("main"))
        if "return_run_details" in request.json and not self.rules.dispatch_returns_run:
            raise Refusal(422, 'Invalid request.\n\n"return_run_details" is not a permitted key.')
        if not (sha := self.head(branch)):
            raise Refusal(422, f"No ref found for: {branch}")
        workflow = github_ci.workflows(self.files(sha)).get(path) or {}
        if "workflow_dispatch" not in github_ci.triggers(workflow):
            raise Refusal(422, "Workflow does not have 'workflow_dispatch' trigger")
        run = self.start(path, workflow, branch, sha, "dispatch", request.token.login)
        if not request.json.get("return_run_details"):
            return Response(204)
        return Response(200, {"workflow_run_id": run.id, "html_url": self.run_url(run)})

    # Pull requests

    @route("GET", "~/pulls")
    def list_pulls(self, request):
        def wanted(pull):
            owner = "stranger" if pull.from_fork else "acme"
            has = {"head": f"{owner}:{pull.head}", "base": pull.base}
            state = "open" if pull.state == "open" else "closed"
            fits = all(request.query.get(key, value) == value for key, value in has.items())
            return fits and request.query.get("state", "open") in ("all", state)

        pulls = list(filter(wanted, reversed(self.pulls)))
        return self.page(request, pulls, lambda pull: render.pull(self, pull))

    @route("POST", "~/pulls")
    def create_pull(self, request):
        body = request.json
        head, base, draft = body["head"], body["base"], body.get("draft", False)
        if request.token.kind == "default" and not self.rules.actions_may_open_pulls:
            raise Refusal(
                403, "GitHub Actions is not permitted to create or approve pull requests."
            )
        if draft and not self.rules.drafts:
            raise invalid("Draft pull requests are not supported in this repository.")
        sha, target = self.head(head), self.head(base)
        if not (sha and target) or self.store.merge_base(sha, target) == sha:
            raise invalid(f"No commits between {base} and {head}")
        if self.open_between(head, base):
            raise invalid(f"A pull request already exists for acme:{head}.")
        if len(body["title"]) > 256:
            raise invalid("title is too long (maximum is 256 characters)")
        text = (body["title"], body.get("body", ""))
        pull = self.add_pull(head, base, *text, request.token.login, sha, draft=draft)
        return render.pull(self, pull)

    @route("GET", r"~/pulls/(\d+)")
    def get_pull(self, request, number):
        return render.pull(self, self.one(self.pulls, number, "number"))

    @route("PATCH", r"~/pulls/(\d+)")
    def edit_pull(self, request, number):
        pull = self.one(self.pulls, number, "number")
        for key in request.json.keys() & {"title", "body"}:
            setattr(pull, key, request.json[key])
        if request.json.get("state") == "closed":
            self.close_pull(pull, request.token.login)
        return render.pull(self, pull)

    @route("POST", r"~/pulls/(\d+)/requested_reviewers")
    def request_reviewers(self, request, number):
        pull, logins = self.one(self.pulls, number, "number"), request.json["reviewers"]
        if any(login in (pull.author, "stranger") or "[bot]" in login for login in logins):
            raise Refusal(422, "Reviews may only be requested from collaborators.")
        pull.reviewers += [login for login in logins if login not in pull.reviewers]
        return render.pull(self, pull)

    @route("GET", r"~/issues/(\d+)/comments")
    def list_comments(self, request, number):
        return self.page(request, self.one(self.pulls, number, "number").comments, render.comment)

    @route("POST", r"~/issues/(\d+)/comments")
    def create_comment(self, request, number):
        pull = self.one(self.pulls, number, "number")
        return render.comment(self.comment(pull, request.json["body"], request.token.login))

    @route("PATCH", r"~/issues/comments/(\d+)")
    def edit_comment(self, request, comment_id):
        """Write access is enough to edit anyone's comment."""
        _, comment = self.find_comment(comment_id)
        comment.body = request.json["body"]
        return render.comment(comment)

    @route("DELETE", r"~/issues/comments/(\d+)")
    def delete_comment(self, request, comment_id):
        pull, comment = self.find_comment(comment_id)
        pull.comments.remove(comment)
