"""The CI files of one commit, on either forge. Each is parsed once, however much is asked."""

from collections.abc import Collection
from functools import cache

from stitch_action.ci_config.ci_run import CiRun
from stitch_action.ci_config.deploys import may_deploy
from stitch_action.ci_config.elsewhere import OFFLINE, Elsewhere
from stitch_action.ci_config.github_workflow import Workflow, read_workflow
from stitch_action.ci_config.gitlab_pipeline import GITLAB_FILE, Pipeline, read_pipeline
from stitch_action.ci_config.jobs import JobDefinition
from stitch_action.ci_config.lines import StepReader
from stitch_action.config.loading import ReadFile
from stitch_action.errors import FixError


class CiFiles:
    def __init__(self, read: ReadFile, platform: str, elsewhere: Elsewhere = OFFLINE) -> None:
        self._read, self._platform, self._elsewhere = cache(read), platform, elsewhere
        self._steps = StepReader(self._read)
        self.workflow, self.pipeline = cache(self._workflow), cache(self._pipeline)

    def jobs_named(
        self, path: str | None, name: str, run: CiRun | None = None
    ) -> list[JobDefinition]:
        """A CI file that cannot be read is no reason to stop: it may be the very failure to fix."""
        try:
            if self._platform == "github":
                return self.workflow(path).jobs_named(name, run)
            return self.pipeline(path).jobs_named(name)
        except FixError:
            return []

    def rerun_may_deploy(
        self, path: str | None, names: Collection[str], branch: str, default_branch: str
    ) -> bool:
        """Whether re-running any of these jobs could deploy or publish; true when unsure. On GitLab
        a retry lets the later stages go on, so the jobs that would then start count too."""
        named = [self.jobs_named(path, name) for name in names]
        if not all(named):
            return True
        jobs = [job for legs in named for job in legs]
        try:
            if self._platform == "github":
                jobs = self.workflow(path).with_dependents(jobs)
            elif self.pipeline(path).unread_includes:
                return True  # they may add a later stage
            else:
                jobs += self.pipeline(path).resumed_by(jobs, branch, default_branch)
            return any(may_deploy(job, self._steps) for job in jobs)
        except FixError:
            return True

    def _workflow(self, path: str | None) -> Workflow:
        path = (path or "").partition("@")[0]
        return read_workflow((path and self._read(path)) or b"", path, self._read, self._elsewhere)

    def _pipeline(self, path: str | None) -> Pipeline:
        return read_pipeline(self._read, path or GITLAB_FILE, elsewhere=self._elsewhere)
