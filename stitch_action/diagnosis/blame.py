"""Chooses among a GitHub job's failed steps, since its log does not show `continue-on-error`."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise

from stitch_action.diagnosis.commands import is_follow_up
from stitch_action.diagnosis.lines import Line
from stitch_action.diagnosis.steps import LogStep, commands_run


def blamed_steps(
    lines: Sequence[Line], failed: Sequence[LogStep], reported: Collection[LogStep]
) -> list[LogStep]:
    """Those that count, each job's surest first. `reported` hold a tool's own report."""
    if not all(step.job for step in failed):
        return list(failed)
    grouped = groupby(failed, key=lambda step: step.job)
    jobs = [list(_in_job(lines, list(steps), reported)) for _, steps in grouped]
    # A matrix cancels its other jobs when one fails.
    ended = [steps for steps in jobs if not _was_cancelled(lines, steps[0])]
    return [step for steps in ended or jobs for step in steps]


def _was_cancelled(lines: Sequence[Line], step: LogStep) -> bool:
    return lines[step.output.stop - 1].text == "The operation was canceled."


def _in_job(
    lines: Sequence[Line], failed: Sequence[LogStep], reported: Collection[LogStep]
) -> Iterator[LogStep]:
    """The last step that failed at its own work, and any reports that stand beside its own."""
    last = max((n for n, step in enumerate(failed) if not is_follow_up(step.command)), default=0)
    yield failed[last]
    # Checks in a row may run with `if: always()`. A job that did more work was never stopped.
    for later, earlier in pairwise(failed[last::-1] if failed[last] in reported else ()):
        between = range(earlier.output.stop, later.header.start)
        if not all(map(is_follow_up, commands_run(lines, between))):
            break
        if earlier in reported:
            yield earlier
    yield from (step for step in failed[last + 1 :] if step in reported)
