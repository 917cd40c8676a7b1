"""Whether a job will replay on the runner that stitch's own job asks for, by reading alone."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from stitch_action.checks import Check
from stitch_action.ci_config.ci_run import CiRun
from stitch_action.ci_config.configured import configured_for_job
from stitch_action.ci_config.earlier_jobs import with_earlier_work
from stitch_action.ci_config.jobs import UNKNOWN, JobDefinition
from stitch_action.ci_config.lines import StepReader
from stitch_action.ci_config.replay import check_of_failure, job_needs
from stitch_action.ci_config.trying import GITLAB_COM, are_hosted_labels, may_try
from stitch_action.ci_config.whole_job import check_of_whole_job
from stitch_action.onboarding.context import DoctorContext
from stitch_action.results import Platform
from stitch_action.shell import Command, Kind
from stitch_action.tools.system_packages import conda_library, is_library, system_packages
from stitch_action.tools.toolchains import cannot_be_installed, image_versions, toolchain_named

_TESTS = Kind.TEST | Kind.BUILD | Kind.UNREAD
_OTHER_TARGET = re.compile(
    r"--target[= ](?!x86_64-unknown-linux-gnu\b)(\w+-(unknown|linux|none)[\w-]*)"
)


class ReplayForecast:
    def __init__(self, context: DoctorContext, platform: Platform, labels: Sequence[str]) -> None:
        """`labels` are the `runs-on` or the `tags` of stitch's own job."""
        self.config, self._platform = context.settings.config, platform
        self._reader = StepReader(context.project.read, in_ci=True)
        self._run = CiRun("1", "owner/name", "0" * 40, "topic", context.default_branch)
        server = urlsplit(context.project.origin[0]).hostname or GITLAB_COM
        is_hosted = are_hosted_labels(labels) and (platform == "github" or server == GITLAB_COM)
        self._tries = may_try(self.config, on_hosted_runner=is_hosted)
        # GitHub starts the action through the runner's engine. GitLab's jobs see none.
        self._has_engine = platform == "github"

    def obstacle(self, job: JobDefinition) -> str:
        """Why the job's tests and linters will not run as in CI; empty if they will."""
        if configured := configured_for_job(self.config, job.name):
            return self._lacking(configured)
        job = self._run.with_variables(with_earlier_work(job, self._reader), self._platform)
        tried = check_of_whole_job(job, self._reader, "", "", ())
        lacking = self._lacking(tried) or self._lacking_for_tests(job, tried)
        if self._tries:
            return tried.obstacle or (lacking and f"{lacking}, unless the failure shows without it")
        known = check_of_failure(job, self._reader, "", "")
        obstacle = known.obstacle.replace("the step that failed does", "it does")
        if obstacle and not (tried.obstacle or lacking):
            return f"{obstacle}, and `run_unknown_steps` is off on stitch's runner"
        return obstacle or self._lacking(known) or self._lacking_for_tests(job, known)

    def _lacking(self, check: Check) -> str:
        if check.image and self._has_engine:
            return ""
        if check.image and image_versions(check.image) is None:
            return f"its image {check.image} needs a runner with a Docker engine"
        for command in self._commands(check):
            if cannot_be_installed(command.program):
                return f"the sandbox has no {command.program}"
            if target := _OTHER_TARGET.search(" ".join([*command.words, *command.env.values()])):
                return f"the sandbox cannot build for {target[1]}"
            for package in system_packages(command.work):
                if _is_needed_and_missing(package, check):
                    return f"the sandbox cannot install the system package {package}"
        return ""

    def _lacking_for_tests(self, job: JobDefinition, check: Check) -> str:
        if not any(command.kind & _TESTS for command in self._commands(check)):
            return ""
        if job.other_checkouts and not self._tries:
            return "it checks out submodules or another repository"
        tests = (line for step in self._reader.steps(job) for line in step.own_lines)
        values = UNKNOWN.findall(" ".join(t.statement.text for t in tests if Kind.TEST in t.kind))
        if output := next((value for value in values if value.startswith("needs.")), ""):
            return f"it needs another job's output ({output})"
        return job_needs(job) if job.services else ""

    def _commands(self, check: Check) -> Iterator[Command]:
        for step in (*check.setup, check):
            yield from self._reader.readings([step.run], step.cwd, step.env)[0].commands


def _is_needed_and_missing(package: str, check: Check) -> bool:
    """For a system package: the job's compiler, or a library, that conda-forge cannot give."""
    is_compiler = package in (check.env.get("CC"), check.env.get("CXX"))
    if is_compiler and not toolchain_named(package.partition("-")[0]):  # gcc-12 is gcc
        return True
    return is_library(package) and not conda_library(package)
