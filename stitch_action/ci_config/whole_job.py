"""Chooses the lines of a job to run, up to the one that failed, known to stitch or not."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from stitch_action.checks import Check
from stitch_action.ci_config.deploys import is_named_for_deploying, step_is_named_for_deploying
from stitch_action.ci_config.job_scripts import JUDGES, JobLine, as_check, check_script, setup_steps
from stitch_action.ci_config.jobs import UNKNOWN, JobDefinition, Step
from stitch_action.ci_config.lines import CONTEXT, StepLines, StepReader
from stitch_action.ci_config.replay import failed_places, later_checks
from stitch_action.ci_config.step_values import as_runnable, with_own_files
from stitch_action.shell import Kind
from stitch_action.tools import Role, tool_for

MAX_LINES = 1000
_WAITS = re.compile(r"(?s)(until|while)\b.*\bsleep\b")


def check_of_whole_job(
    job: JobDefinition, reader: StepReader, step_name: str, command: str, tools: Collection[str]
) -> Check:
    """The name of the failed step, its command, and the tools whose errors are in the log come from
    the forge: they only choose among the job's lines."""
    steps = reader.steps(
        replace(job, steps=tuple(as_runnable(step, job, reader.files) for step in job.steps))
    )
    failed = _likeliest(steps, failed_places(job.steps, step_name, command))
    lines = list(_runnable_lines(job, steps, failed))
    culprit = _culprit(lines, command if job.one_shell else "", tools)
    if obstacle := _obstacle(job, steps[failed[-1]], lines, command):
        return Check(job.name, "false", obstacle=obstacle)
    if culprit is not None:  # CI never got to what follows, so only known checks are taken from it
        unwanted = Kind.UNKNOWN | Kind.ASIDE
        lines = [line for n, line in enumerate(lines) if n <= culprit or not line.kind & unwanted]
    start = _start_of_check(lines, culprit)
    run = check_script(lines, start, culprit or 0)
    earlier, fetches = lines[:start], (job.history_command, *job.other_checkouts)
    if _only_formats(lines[start:]):
        earlier, fetches = _without_test_steps(earlier), job.other_checkouts
    setup = (*_checkout_steps(job, fetches), *setup_steps(job, earlier))
    later = later_checks(job, steps[failed[-1] + 1 :], setup)
    check, own = as_check(job, lines[-1].step, run), "\n".join(line.text for line in lines[start:])
    return replace(check, name=job.name, setup=setup, later=later, failed_lines=own)


def _checkout_steps(job: JobDefinition, commands: Sequence[str]) -> Iterator[Check]:
    for command in filter(None, commands):
        step = as_runnable(Step("checkout", command, env=job.steps[0].env), job, None)
        yield replace(as_check(job, step, step.run), gets_passwords=False)


def _only_formats(lines: Sequence[JobLine]) -> bool:
    tools = (tool_for(command.work) for line in lines for command in line.script.reading.commands)
    is_known = not any(line.kind & ~(Kind.LINT | CONTEXT) for line in lines)
    return is_known and {tool.role for tool in tools if tool} == {Role.FORMAT}


def _without_test_steps(lines: Sequence[JobLine]) -> list[JobLine]:
    """A formatter reads nothing that tests leave behind, and they may take most of the job."""
    kept = {line.place for line in lines if line.kind is not Kind.TEST or line.has_failed}
    return [line for line in lines if line.place in kept]


def _likeliest(steps: Sequence[StepLines], places: list[int]) -> list[int]:
    """Of several steps that may have failed, those that check something, or else the last."""

    def having(kind: Kind) -> list[int]:
        return [place for place in places if steps[place].has(kind, but_not=Kind.DEPLOY)]

    if judging := having(JUDGES):
        return [place for place in having(Kind.CHECK) if place <= judging[-1]]
    scripts = [place for place in places if any(line.can_fail for line in steps[place].own_lines)]
    actions = [place for place in places if steps[place].step.obstacle]
    likely = sorted({*having(Kind.BUILD), *having(Kind.UNKNOWN)[-1:]})
    return likely or actions[-1:] or scripts[-1:] or places[-1:] or [0]


def _runnable_lines(
    job: JobDefinition, steps: Sequence[StepLines], failed: Sequence[int]
) -> Iterator[JobLine]:
    """All up to the failed step, less actions, and less what deploys or waits for a service."""
    for place, each in enumerate(steps[: failed[-1] + 1]):
        step = each.step if place == failed[-1] else with_own_files(each.step, place)
        if step.kind is not None or (step.skipped and place not in failed):
            continue
        is_deploy = job.deploys or is_named_for_deploying(job) or step_is_named_for_deploying(step)
        refused = Kind.DEPLOY | (Kind.UNKNOWN if is_deploy else Kind.NOTHING)
        for line in each.own_lines:
            text = line.statement.text
            waits = job.services and _WAITS.match(text)
            if not (line.kind & refused or waits or UNKNOWN.search(text)):
                yield JobLine(place, step, line, place in failed)


def _culprit(lines: Sequence[JobLine], command: str, tools: Collection[str]) -> int | None:
    """The line that failed. GitLab's log shows it, and GitHub's only what a tool in it printed."""
    shown = [n for n, line in enumerate(lines) if line.script.starts_with(command)]
    programs = {tool.partition(" ")[0] for tool in tools}
    printing = [
        n
        for n, line in enumerate(lines)
        if line.has_failed and any(c.program in programs for c in line.script.reading.commands)
    ]
    return shown[0] if len(shown) == 1 else max(printing, default=None)


def _obstacle(job: JobDefinition, failed: StepLines, lines: Sequence[JobLine], command: str) -> str:
    if job.system != "Linux":
        return f"it runs on {job.system}"
    if len(lines) > MAX_LINES:
        return f"it has more than {MAX_LINES:,} commands"
    if job.obstacle:
        return job.obstacle
    if failed.step.kind is not None:
        return failed.step.obstacle or "the step that failed is an action"
    kept = {id(line.script) for line in lines}
    left_out = [line for line in failed.own_lines if id(line) not in kept]
    if any(UNKNOWN.search(line.statement.text) for line in left_out):
        return "it needs another job's artifact"
    has_work = any(line.has_failed and line.script.can_fail for line in lines)
    if any(not has_work or (job.one_shell and line.starts_with(command)) for line in left_out):
        return "it may deploy or publish"
    return "" if has_work else "it has no command that can fail"


def _start_of_check(lines: Sequence[JobLine], culprit: int | None) -> int:
    """Where the check's own lines start: after the installs that the failed step begins with."""
    start = next(n for n, line in enumerate(lines) if line.has_failed)
    end = (
        max(n for n, line in enumerate(lines) if line.script.can_fail)
        if culprit is None
        else culprit
    )
    for n, line in enumerate(lines[start:end], start):
        if line.kind & JUDGES:
            break
        if line.installs and (culprit is not None or not line.is_unknown):
            start = n + 1
    return start
