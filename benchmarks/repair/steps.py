"""Finds the steps of a clone's own workflow that test it, and those that lint it."""

import re
import subprocess
from functools import cache

from benchmarks.field.project import Place, Project
from stitch_action.ci_config.discovery import project_jobs
from stitch_action.ci_config.gitlab_pipeline import GITLAB_FILE
from stitch_action.ci_config.jobs import JobDefinition
from stitch_action.ci_config.lines import StepReader
from stitch_action.git.command import Git
from stitch_action.project_files import folder_reader
from stitch_action.shell import Kind
from stitch_action.tools.toolchains import BY_NAME, LATEST, OTHER_BUILD

MAX_LINT_STEPS = 3


def test_steps(project: Project) -> list[Place]:
    """At most one: preferably in the main job, and not a test of types alone.
    A build may be what runs the tests, as `mvn package` does."""
    main = project.main_job and project.main_job.job.key
    steps = _steps(project, Kind.TEST) or _steps(project, Kind.BUILD)
    return sorted(steps, key=lambda place: ("type" in place.command, place.job.key != main))[:1]


def lint_steps(project: Project) -> list[Place]:
    by_command = {place.command: place for place in reversed(_steps(project, Kind.LINT))}
    return list(reversed(by_command.values()))[:MAX_LINT_STEPS]


def _steps(project: Project, kind: Kind) -> list[Place]:
    """Of a matrix, one leg: one that needs no other toolchain than this machine's, if any."""
    files = Git(project.root).fields("ls-files", "-z")
    reader = StepReader(folder_reader(project.root), files, in_ci=True)
    legs: dict[tuple[str, str], list[JobDefinition]] = {}
    for path, job in project_jobs(project.root):
        is_this_forges = (path == GITLAB_FILE) == (project.platform == "gitlab")
        if is_this_forges and job.system == "Linux" and not (job.optional or job.deploys):
            legs.setdefault((path, job.key), []).append(job)
    places = []
    for (path, _), jobs in legs.items():
        job = max(jobs, key=_ease)
        for each in reader.steps(job):
            line = next((line for line in each.own_lines if kind in line.kind), None)
            if line and each.has(kind) and not (each.step.skipped or each.step.optional):
                places.append(Place(path, job, each.step.name, line.statement.text))
    return sorted(places, key=lambda place: not _ease(place.job)[0])


def _ease(job: JobDefinition) -> tuple[bool, list[int]]:
    """Whether its toolchains are installed, and then how new they are."""
    asked = {name: version for name, version in job.tools.items() if name in BY_NAME}
    is_installed = all(
        version in ("", LATEST) or re.search(rf"(?<![\d.]){re.escape(version)}\b", _version(name))
        for name, version in asked.items()
    )
    numbered = [version for version in asked.values() if version[:1].isdigit()]
    is_installed &= not OTHER_BUILD.search(job.name)
    return is_installed, [int(number) for number in re.findall(r"\d+", " ".join(numbered))]


@cache
def _version(toolchain: str) -> str:
    return subprocess.getoutput(f"{BY_NAME[toolchain].program} {BY_NAME[toolchain].version_flag}")
