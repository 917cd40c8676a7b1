"""Finds the lint and format steps of the job that the step is in."""

import json
import shlex
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from stitch_action.checks import Check
from stitch_action.ci_config.configured import configured_check
from stitch_action.ci_config.discovery import project_workflows
from stitch_action.ci_config.files import CiFiles
from stitch_action.ci_config.jobs import JobDefinition, Step, as_mapping, as_text
from stitch_action.ci_config.lines import StepLines, StepReader, with_earlier_rewrites
from stitch_action.ci_config.replay import check_from_lines, leaves_checkout
from stitch_action.config.loading import ReadFile
from stitch_action.config.schema import Config
from stitch_action.config.settings import running_workflow_path, variable
from stitch_action.errors import FixError
from stitch_action.project_files import decoded, folder_reader
from stitch_action.shell import UNKNOWN_VALUE, Kind

_NEVER_REPEATED = Kind.UNKNOWN | Kind.DEPLOY | Kind.TEST | Kind.ASIDE | Kind.OUTSIDE


def lint_checks(root: Path, files: Collection[str], config: Config) -> list[Check]:
    read = folder_reader(root)
    job = _this_job(root, read)
    # A task with a part that cannot be read is repeated only where it has no means to deploy.
    reader = StepReader(read, files, in_ci=not job.has_credentials)
    listed = [entry for entry in config.checks if entry.name in (job.key, *job.names)]
    checks = {(check.run, check.cwd): check for check in _checks_of(job, reader)}
    more = [Step(entry.name, entry.run) for entry in listed]
    if not job.steps or any(step.kind is Kind.UNKNOWN for step in job.steps):
        more += _scripts_that_ran()
    for check in _checks_of(replace(job, steps=tuple(more)), reader):
        if not any(check.run == run for run, _ in checks):
            checks[check.run, check.cwd] = check
    scripts = {step.run.strip() for step in (*job.steps, *more)}
    # With a `fix`, the user has said that it is such a step.
    for entry in config.checks:
        if entry.fix and entry.run.strip() in scripts:
            checks[entry.run.strip(), "."] = replace(configured_check(entry), setup=())
    return list(checks.values())


def _this_job(root: Path, read: ReadFile) -> JobDefinition:
    """It has no steps if it is defined in another repository, for which the step has no token."""
    if name := variable("GITHUB_JOB"):
        path = running_workflow_path()
        # A local runner, such as act, gives only the workflow's name.
        workflows = [CiFiles(read, "github").workflow(path)] if path else project_workflows(root)
        own = (w for w in workflows if path or w.is_listed_in([variable("GITHUB_WORKFLOW") or ""]))
        legs = [job for w in own for job in w.jobs if job.key.rpartition("/")[2] == name]
        matrix = as_mapping(json.loads(variable("JOB_MATRIX") or "null")).items()
        legs.sort(key=lambda leg: sum(as_text(leg.matrix.get(k)) != as_text(v) for k, v in matrix))
    elif name := variable("CI_JOB_NAME"):
        legs = CiFiles(read, "gitlab").jobs_named(variable("CI_CONFIG_PATH"), name)
    else:
        raise FixError(
            "`stitch step` runs only inside a CI job. On your machine, use `stitch run`."
        )
    return legs[0] if legs else JobDefinition(name, (name,), has_credentials=True)


def _scripts_that_ran() -> list[Step]:
    """GitHub's runner keeps the script of each earlier step, though not its folder or variables."""
    folder = variable("RUNNER_TEMP")
    scripts = sorted(Path(folder).glob("*.sh"), key=lambda s: s.stat().st_mtime) if folder else []
    return [Step("a script of the job", decoded(script.read_bytes())) for script in scripts]


def _checks_of(job: JobDefinition, reader: StepReader) -> Iterator[Check]:
    steps = reader.steps(job)
    for place, each in enumerate(steps):
        if each.step.skipped or each.step.optional or each.step.kind is not None:
            continue
        part = with_earlier_rewrites(steps, place)
        if part.has(Kind.LINT, _NEVER_REPEATED):
            check = check_from_lines(job, part, Kind.LINT | Kind.REWRITE, _NEVER_REPEATED)
            if check.run != "false" and not leaves_checkout(check):
                yield replace(check, obstacle="")  # it may do without the secret that it names
        yield from _linters_inside_tasks(part)


def _linters_inside_tasks(part: StepLines) -> Iterator[Check]:
    """`xo`, where `npm test` is `xo && ava`."""
    mixed = (line for line in part.lines if Kind.TEST in line.kind)
    for command in (command for line in mixed for command in line.reading.commands):
        script = "\n".join([*command.exports(), shlex.join([*command.words, *command.files])])
        check = Check(command.program, script, command.cwd)
        is_known = UNKNOWN_VALUE not in script + command.cwd and not leaves_checkout(check)
        if command.kind is Kind.LINT and not command.is_wrapper and is_known:
            yield check
