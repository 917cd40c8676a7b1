"""Finds the checks of a project, or the check behind one failed job."""

import re
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from stitch_action.checks import Check
from stitch_action.ci_config.ci_run import CiRun
from stitch_action.ci_config.configured import configured_check, configured_for_job, hinted_checks
from stitch_action.ci_config.earlier_jobs import with_earlier_work
from stitch_action.ci_config.elsewhere import OFFLINE, Elsewhere
from stitch_action.ci_config.files import CiFiles
from stitch_action.ci_config.github_workflow import Workflow
from stitch_action.ci_config.gitlab_pipeline import GITLAB_FILE, Pipeline, read_pipeline
from stitch_action.ci_config.jobs import JobDefinition
from stitch_action.ci_config.lines import StepReader
from stitch_action.ci_config.local_checks import by_reason, checks_in_place, left_out
from stitch_action.ci_config.replay import check_of_failure
from stitch_action.ci_config.whole_job import check_of_whole_job
from stitch_action.config.loading import ReadFile
from stitch_action.config.schema import Config
from stitch_action.errors import FixError
from stitch_action.git.command import Git, nul_fields
from stitch_action.project_files import folder_reader
from stitch_action.shell import Command
from stitch_action.shell.tasks import task_scripts

_WORKFLOWS = ".github/workflows/*.y*ml"


def find_checks(root: Path, config: Config, elsewhere: Elsewhere = OFFLINE) -> list[Check]:
    """For `stitch run`. Unless it is configured, a check has been read to the end, and neither
    installs nor deploys. Steps that are left out come last, as checks with an obstacle."""
    if config.checks:
        return [configured_check(entry) for entry in config.checks]
    if not ((root / GITLAB_FILE).exists() or any(root.glob(_WORKFLOWS))):
        return hinted_checks(config)
    reader = StepReader(folder_reader(root), _project_files(root))
    jobs = [
        (path, job)
        for path, job in _likeliest_legs_first(project_jobs(root, elsewhere))
        if not job.optional
    ]
    checks: list[Check] = []
    left: dict[tuple[str, str, int], Check] = {}  # a step is named once, for all of a matrix
    seen: set[object] = set()
    not_only_windows = {(path, job.key) for path, job in jobs if job.system != "Windows"}
    for path, job in jobs:
        if job.system == "Windows":
            if (path, job.key) not in not_only_windows:
                left[path, job.key, 0] = left_out(job.key, "it runs on Windows")
            continue
        for place, check in checks_in_place(job, reader):
            if check.obstacle:
                left.setdefault((path, job.key, place), check)
                continue
            marks = {(path, job.key, job.variant, place), _what_it_runs(check)}
            if not marks & seen:
                checks.append(check)
            seen |= marks
    unread = _project_pipeline(root, elsewhere).unread_includes
    includes = [left_out(name, "its jobs are defined elsewhere") for name in unread]
    return [*checks, *by_reason([*left.values(), *includes])]


def check_for_job(
    read: ReadFile,
    config: Config,
    platform: str,
    workflow_path: str | None,
    job_name: str,
    failed_step: str | None = None,
    failed_command: str | None = None,
    *,
    in_ci: bool = True,
    files: Collection[str] | None = None,
    elsewhere: Elsewhere = OFFLINE,
    run: CiRun | None = None,
    whole_job: bool = False,
    failed_tools: Collection[str] = (),
) -> Check | None:
    """None if neither the config nor the CI files know the job. With `whole_job`, its unknown steps
    are tried too. Else, outside CI, only what has been read to the end is replayed."""
    if configured := configured_for_job(config, job_name):
        return configured
    read = cache(read)
    jobs = CiFiles(read, platform, elsewhere).jobs_named(workflow_path, job_name, run)
    if not jobs:
        return None
    reader = StepReader(read, files, in_ci or whole_job)
    job = with_earlier_work(jobs[0], reader)
    job = run.with_variables(job, platform) if run else job
    failure = (reader, failed_step or "", failed_command or "")
    check = check_of_failure(job, *failure)
    for entry in config.checks:
        if entry.run.strip() == (check.failed_lines or check.run) or entry.name == failed_step:
            return configured_check(entry)
    if whole_job:
        whole = check_of_whole_job(job, *failure, failed_tools)
        # A job that cannot be tried still needs its known steps, which name its fixers.
        check = replace(check, obstacle=whole.obstacle) if whole.obstacle else whole
    return replace(check, name=job_name)


def project_workflows(root: Path, elsewhere: Elsewhere = OFFLINE) -> list[Workflow]:
    files = CiFiles(folder_reader(root), "github", elsewhere)
    paths = sorted(root.glob(_WORKFLOWS))
    return [files.workflow(path.relative_to(root).as_posix()) for path in paths]


def project_jobs(root: Path, elsewhere: Elsewhere = OFFLINE) -> Iterator[tuple[str, JobDefinition]]:
    """The jobs that judge a commit, each with the path of its CI file."""
    workflows = project_workflows(root, elsewhere)
    by_hand = [w for w in workflows if w.triggers.keys() <= {"workflow_dispatch", "workflow_call"}]
    for workflow in [w for w in workflows if w.guards_changes] or by_hand:
        yield from ((workflow.path, job) for job in workflow.jobs)
    yield from ((GITLAB_FILE, job) for job in _project_pipeline(root, elsewhere).jobs)


def project_commands(root: Path, read: ReadFile, files: Collection[str]) -> list[Command]:
    """The commands of all the project's hooks, tasks and CI jobs."""
    reader = StepReader(read, files)
    readings = reader.readings(task_scripts(read, files), ".", {})
    with suppress(FixError):
        jobs = {(path, job.key): job for path, job in project_jobs(root)}.values()
        steps = (step for job in jobs for step in reader.steps(job))
        readings = [*readings, *(line.reading for step in steps for line in step.lines)]
    return [command for reading in readings for command in reading.commands]


def _what_it_runs(check: Check) -> tuple[str | None, ...]:
    used = (*re.findall(r"\$\{?(\w+)", check.run), "TOXENV", "NOXSESSION")
    return (check.run, check.cwd, *map(check.env.get, used))


def _project_pipeline(root: Path, elsewhere: Elsewhere) -> Pipeline:
    return read_pipeline(folder_reader(root), GITLAB_FILE, partial(_matching, root), elsewhere)


def _matching(root: Path, glob: str) -> list[str]:
    """The files that one of GitLab's includes names."""
    pattern = re.sub(r"\*{2,}(?!/)", "**/*", glob)
    pattern = re.sub(r"(?<=[^/])\*\*", "*", pattern)
    return [path.relative_to(root).as_posix() for path in root.glob(pattern)]


def _project_files(root: Path) -> list[str] | None:
    listed = Git(root).attempt("ls-files", "-z")
    return None if listed.returncode else nul_fields(listed.stdout)


def _likeliest_legs_first(
    jobs: Iterator[tuple[str, JobDefinition]],
) -> Iterator[tuple[str, JobDefinition]]:
    """Of a matrix's legs, the one for the Python that is at hand."""
    here = re.compile(rf"(?<!pypy)(?<!pypy-)3\.?{sys.version_info.minor}\b")
    for _, legs in groupby(jobs, key=lambda pair: (pair[0], pair[1].key)):
        yield from sorted(legs, key=lambda pair: not here.search(str(pair[1].matrix)))
