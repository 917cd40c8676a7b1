"""The checks that a job gives for the user's own tree, and the reason for each step left out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from stitch_action.checks import Check
from stitch_action.ci_config.deploys import is_named_for_deploying
from stitch_action.ci_config.jobs import UNKNOWN, JobDefinition
from stitch_action.ci_config.lines import (
    NEVER_RUN,
    ScriptLine,
    StepLines,
    StepReader,
    secret_in,
    unknown_in,
    with_earlier_rewrites,
)
from stitch_action.ci_config.replay import (
    check_from_lines,
    check_name,
    gives_verdict,
    job_needs,
    leaves_checkout,
    setup_of,
)
from stitch_action.shell import Kind

_WANTED = Kind.CHECK | Kind.REWRITE
_EFFECTS = {
    Kind.DEPLOY: "may deploy or publish",
    Kind.INSTALL: "installs packages",
    Kind.OUTSIDE: "changes things outside the checkout",
    Kind.ASIDE: "works on more than the checkout's files",
    Kind.FILES: "writes or removes files",
}
_REFUSED = NEVER_RUN | Kind.INSTALL | Kind.ACTIVATE | Kind.FILES | Kind.OUTSIDE | Kind.ASIDE
_CHECKS_LOCK_FILE = re.compile(
    r"\b(npm ci|uv sync|poetry|pdm|pipenv|pnpm|yarn|bun|bundle|composer)\b"
    r"|--(locked|frozen|immutable)"
)
_AFTER_DEPLOY = "it runs after a deployment"
_ADVICE = "to run it all the same, list it under `checks` in .stitch.yml"


@dataclass(frozen=True)
class _Reason:
    """Why a line is left out. False where there is none."""

    text: str = ""
    can_be_listed: bool = False  # under `checks`, by a user who wants it run

    def __bool__(self) -> bool:
        return bool(self.text)


def checks_in_place(job: JobDefinition, reader: StepReader) -> list[tuple[int, Check]]:
    """Each with the place of its step. A step that is left out, or part of one, comes as a check
    with an obstacle. A job that only deploys comes as one."""
    found = list(_checks_of_steps(job, reader))
    if found[1:] and is_named_for_deploying(job) and all(check.obstacle for _, check in found):
        return [(0, left_out(job.name, "it may deploy or publish"))]
    return found


def _checks_of_steps(job: JobDefinition, reader: StepReader) -> Iterator[tuple[int, Check]]:
    steps = reader.steps(job)
    # The installs are never run in place, but they tell which versions CI uses.
    setup = setup_of(job, steps, Kind.INSTALL)
    for place, step in enumerate(each.step for each in steps):
        if step.skipped or step.optional:
            continue
        name, (runnable, reasons) = check_name(job, step), _sort_lines(job, steps, place)
        if step.kind is not None:
            reasons = [_Reason(job.obstacle or step.obstacle)]
        elif runnable.has(Kind.CHECK, _REFUSED):
            check = check_from_lines(job, runnable, _WANTED, _REFUSED)
            if unsafe := _why_unsafe(check, reader):
                reasons.append(unsafe)
            else:
                yield place, replace(check, setup=setup, obstacle="")
                name = f"part of {name}"
        elif not (any(reasons) or _joins_next_step(steps, place)):
            reasons = [_why_no_check(line) for line in steps[place].lines]
        if any(reasons):
            yield place, left_out(name, _worded(reasons))


def _sort_lines(
    job: JobDefinition, steps: Sequence[StepLines], place: int
) -> tuple[StepLines, list[_Reason]]:
    """A step's lines that need nothing of CI, and the reason for each line that is left out."""
    step, kept, reasons = steps[place].step, [], []
    has_deployed = any(each.deploys for each in steps[:place])
    for line in with_earlier_rewrites(steps, place).lines:
        has_deployed = has_deployed or Kind.DEPLOY in line.kind
        needs = _AFTER_DEPLOY if has_deployed else job_needs(job) or secret_in(step)
        # A linter needs no service, secret or deployment. A test may.
        lacks = (needs if line.kind & (Kind.TEST | Kind.BUILD) else "") or unknown_in(line, step)
        kept += [] if lacks else [line]
        reasons.append(_why_refused(line) or _Reason(lacks if line.kind & _WANTED else ""))
    return StepLines(step, tuple(kept)), reasons


def left_out(name: str, reason: str) -> Check:
    """A check that only says what is not run. Its command does nothing, should anyone run it."""
    return Check(UNKNOWN.sub("...", name), "false", obstacle=UNKNOWN.sub("...", reason))


def _worded(reasons: Sequence[_Reason]) -> str:
    texts = list(dict.fromkeys(reason.text for reason in reasons if reason))
    advice = [_ADVICE] if any(reason.can_be_listed for reason in reasons) else []
    return "; ".join([*texts, *advice])


def by_reason(left: Iterable[Check]) -> list[Check]:
    """Steps that are left out for the same reason come together."""
    names: dict[str, dict[str, None]] = {}
    for check in left:
        names.setdefault(check.obstacle, {})[check.name] = None
    return [Check(", ".join(each), "false", obstacle=reason) for reason, each in names.items()]


def _joins_next_step(steps: Sequence[StepLines], place: int) -> bool:
    following = place + 1
    return following < len(steps) and with_earlier_rewrites(steps, following) != steps[following]


def _why_refused(line: ScriptLine) -> _Reason:
    reading = line.reading
    if reading.unknown and not any(Kind.DEPLOY in each.kind for each in reading.commands):
        return _Reason(str(reading.unknown[0]), can_be_listed=True)
    for kind, effect in _EFFECTS.items():
        if kind in line.kind:
            commands = sorted(reading.commands, key=lambda command: command.is_wrapper)
            culprit = next((str(c) for c in commands if kind in c.kind), _quoted(line))
            if line.kind & Kind.CHECK and kind is not Kind.DEPLOY:
                return _Reason(f"{culprit} {effect}", can_be_listed=True)
            if kind is not Kind.INSTALL:
                return _Reason(f"{culprit} {effect}")
            if _CHECKS_LOCK_FILE.search(culprit):
                return _Reason(f"{culprit} {effect}, so a stale lock file goes unseen")
            return _Reason("stitch installs no packages on your machine")
    return _Reason()


def _why_no_check(line: ScriptLine) -> _Reason:
    """For a harmless line that can fail a step in which there is no check."""
    if Kind.REWRITE in line.kind:
        return _Reason(f"{_quoted(line)} rewrites files, and no later command judges them")
    can_fail = gives_verdict(line.statement.text) and line.statement.text != "exit 0"
    if can_fail or any(command.is_wrapper for command in line.reading.commands):
        return _Reason(f"{_quoted(line)} is no linter, compiler or test runner", can_be_listed=True)
    return _Reason()


def _why_unsafe(check: Check, reader: StepReader) -> _Reason:
    """Reads the very script that would run: without the lines that were cut, it may differ."""
    if leaves_checkout(check):
        return _Reason("its working directory is not a known place in the checkout")
    (reading,) = reader.readings([check.run], check.cwd, check.env)
    if reading.kind & _REFUSED:
        return _Reason("it depends on lines that are left out", can_be_listed=True)
    return _Reason()


def _quoted(line: ScriptLine) -> str:
    return f"`{line.statement.text.splitlines()[0][:80]}`"
