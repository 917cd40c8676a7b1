"""Cuts a job down to what may be run again: its checks, and the installs that they need."""

import posixpath
import re
import shlex
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stitch_action.checks import Check
from stitch_action.ci_config.jobs import UNKNOWN, JobDefinition, Step
from stitch_action.ci_config.lines import (
    CONTEXT,
    NEVER_RUN,
    StepLines,
    StepReader,
    secret_in,
    unknown_in,
    with_earlier_rewrites,
)
from stitch_action.ci_config.step_values import exports
from stitch_action.shell import Kind, syntax


def check_of_failure(job: JobDefinition, reader: StepReader, step_name: str, command: str) -> Check:
    """For a sandbox. `step_name` and `command` come from the forge: they only choose a step."""
    parts = reader.steps(job)
    failed = failed_places(job.steps, step_name, command)
    wanted = Kind.CHECK | Kind.REWRITE
    places = [place for place in failed if parts[place].has(wanted)]
    culprits = [
        line for place in failed for line in parts[place].lines if line.starts_with(command)
    ]
    # GitHub's log shows a step's first line, and GitLab's the very command that failed.
    is_sure = len(culprits) == 1 and not step_name and job.one_shell
    only_installs = not places and not any(parts[p].has(NEVER_RUN, Kind.NOTHING) for p in failed)
    if only_installs or (is_sure and Kind.INSTALL in culprits[0].kind):
        wanted |= Kind.INSTALL  # as when a lock file is stale
        places = [place for place in failed if parts[place].has(wanted)]
    if not places or (is_sure and culprits[0].kind & (NEVER_RUN | Kind.ASIDE)):
        lines = culprits if is_sure else [line for place in failed for line in parts[place].lines]
        unread = [clause for line in lines for clause in line.reading.unknown]
        reason = ": ".join(
            ["the step that failed does not plainly lint, build or test", *unread[:1]]
        )
        return Check(job.name, "false", tools=job.tools, obstacle=job.obstacle or reason)
    chosen = [with_earlier_rewrites(parts, p) for p in places]
    checks = [check_from_lines(job, part, wanted, NEVER_RUN) for part in chosen]
    earlier, own = parts[: places[0]], parts[places[0] : places[-1] + 1]
    setup = setup_of(job, earlier, Kind.INSTALL | Kind.FILES | Kind.BUILD)
    setup += setup_of(job, own, (Kind.INSTALL | Kind.FILES) & ~wanted, wanted)
    obstacles = [_job_obstacle(job, parts[: places[-1]]), *(check.obstacle for check in checks)]
    later = later_checks(job, parts[places[-1] + 1 :], setup)
    check = _merge(checks)
    is_test = any(part.has(Kind.TEST) for part in chosen)
    if is_test and (builds := [*_rebuilds(job, earlier), *_rebuilds(job, own, wanted)]):
        check = replace(_merge([*builds, *checks]), failed_lines=check.run, pipefail=check.pipefail)
    obstacle = next(filter(None, obstacles), "")
    return replace(check, name=job.name, setup=setup, later=later, obstacle=obstacle)


def _rebuilds(
    job: JobDefinition, parts: Sequence[StepLines], in_check: Kind = Kind.NOTHING
) -> Iterator[Check]:
    """Tests must see a patch, so what they run is copied or built again before them."""
    for part in parts:
        step = replace(part.step, optional=False)
        lines = tuple(ln for ln in part.lines if ln.copies_project or not ln.kind & Kind.INSTALL)
        for copy in setup_of(job, [StepLines(step, lines)], Kind.INSTALL, in_check):
            # It gets no index's password, so it fails the check only if it has passed before.
            mark = f'"$RUNNER_TEMP/passed.{zlib.crc32(ascii(copy).encode())}"'
            run = f"if (\n{copy.run}\n); then true > {mark}; else test ! -f {mark}; fi"
            yield replace(copy, run=run)
        yield from setup_of(job, [StepLines(step, part.lines)], Kind.BUILD, in_check)


def failed_places(steps: Sequence[Step], step_name: str, command: str) -> list[int]:
    """The steps that may be the one that failed."""
    named = [p for p, step in enumerate(steps) if step.name == step_name.strip()]
    among = named or range(len(steps))
    first = command.strip().split("\n")[0]
    started = [p for p in among if first and first in map(str.strip, steps[p].run.split("\n"))]
    usual = [p for p, step in enumerate(steps) if not (step.skipped or step.optional)]
    return started[:1] or named or usual


def later_checks(
    job: JobDefinition, parts: Sequence[StepLines], setup: tuple[Check, ...]
) -> tuple[Check, ...]:
    """The linters among the steps that follow the one that failed."""
    usual = (part for part in parts if not (part.step.skipped or part.step.optional))
    checks = (check_from_lines(job, p, Kind.LINT, NEVER_RUN) for p in usual if p.has(Kind.LINT))
    return tuple(replace(check, setup=setup) for check in checks if not leaves_checkout(check))


def setup_of(
    job: JobDefinition, parts: Sequence[StepLines], wanted: Kind, refused: Kind = Kind.NOTHING
) -> tuple[Check, ...]:
    refused |= NEVER_RUN | Kind.LINT | Kind.TEST
    steps = []
    for part in parts:
        known = StepLines(
            part.step, tuple(ln for ln in part.lines if not unknown_in(ln, part.step))
        )
        if known.has(wanted, refused) and not part.step.skipped:
            check = check_from_lines(job, known, wanted, refused)
            run = f"set +e\n{check.run}\ntrue" if part.step.optional else check.run
            steps.append(replace(check, run=run, obstacle=""))
    return tuple(step for step in steps if not leaves_checkout(step))


def check_from_lines(job: JobDefinition, part: StepLines, wanted: Kind, refused: Kind) -> Check:
    """The wanted lines of a step, with the `cd` and `export` lines that come before them."""
    step, cwd = part.step, part.step.cwd
    allowed = [not line.kind & refused for line in part.lines]
    last = max(p for p, line in enumerate(part.lines) if allowed[p] and line.kind & wanted)
    kept: list[syntax.ShellStatement] = []
    obstacles = [secret_in(step)]
    unbroken = False
    for place, line in enumerate(part.lines):
        text, lacking = line.statement.text, unknown_in(line, step)
        is_context = bool(line.kind & CONTEXT) and not line.kind & ~CONTEXT and place < last
        is_verdict = not line.kind and gives_verdict(text)
        if not allowed[place] or not (line.kind & wanted or is_context or (is_verdict and kept)):
            unbroken = unbroken and line.statement.chained
        elif lacking:
            obstacles.append(lacking if line.kind & wanted else "")
        elif not kept and re.fullmatch(r"cd \w[\w./-]*", text):
            cwd = posixpath.normpath(posixpath.join(cwd, text.split()[1]))
        else:
            kept.append(replace(line.statement, chained=line.statement.chained and unbroken))
            unbroken = True
    env = {name: value for name, value in step.env.items() if not UNKNOWN.search(value)}
    name = check_name(job, step)
    check = Check(name, syntax.join(kept) or "false", cwd, env, image=job.image, tools=job.tools)
    if leaves_checkout(check):
        obstacles.append("its working directory is not a known place in the checkout")
    return replace(check, pipefail=step.pipefail, obstacle=next(filter(None, obstacles), ""))


def check_name(job: JobDefinition, step: Step) -> str:
    return job.name if job.one_shell else f"{job.name}: {step.name.removeprefix('Run ')[:200]}"


def gives_verdict(text: str) -> bool:
    """`exit $status` or `test -z "$out"`, after the command that they judge."""
    programs = {command.words[0] for command in syntax.commands(text) if command.words}
    return text.startswith("[") or bool(
        programs & {"exit", "test", "false", "grep", "diff", "cmp", "wait"}
    )


def _merge(checks: Sequence[Check]) -> Check:
    first = checks[0]
    alike = all((c.cwd, c.env) == (first.cwd, first.env) and "cd " not in c.run for c in checks)
    if len(checks) == 1 or alike:
        return replace(first, run="\n".join(check.run for check in checks))
    shared = {k: v for k, v in first.env.items() if all(c.env.get(k) == v for c in checks)}
    scripts = []
    for check in checks:
        own = exports({name: value for name, value in check.env.items() if name not in shared})
        scripts.append("\n".join(["(", f"cd {shlex.quote(check.cwd)}", *own, check.run, ")"]))
    return replace(first, run="\n".join(scripts), cwd=".", env=shared)


def job_needs(job: JobDefinition) -> str:
    """What a job's tests may use that exists only in CI."""
    if job.services:
        return f"it needs a service container ({', '.join(job.services)})"
    return "it runs against a deployment" if job.deploys else ""


def _job_obstacle(job: JobDefinition, earlier: Sequence[StepLines]) -> str:
    if needs := job_needs(job):
        return needs
    if job.system != "Linux":
        return f"it runs on {job.system}"
    if any(Kind.DEPLOY in (p.step.kind or Kind.NOTHING) for p in earlier):
        return "it runs against a deployment"
    if UNKNOWN.search(job.image or ""):
        return "its image is known only in CI"
    return job.obstacle or ("it needs secrets" if job.needs_secrets else "")


def leaves_checkout(check: Check | Step) -> bool:
    return (
        check.cwd.startswith(("/", "..", "~"))
        or "$" in check.cwd
        or bool(UNKNOWN.search(check.cwd))
    )
