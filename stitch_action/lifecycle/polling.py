"""Polling, for the runs that will send no event."""

import time
from collections.abc import Callable, Sequence

from stitch_action.config.settings import number_from
from stitch_action.forges.protocol import Forge

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 30  # 120 requests an hour, of the 1,000 that GITHUB_TOKEN has


def grace_seconds() -> float:
    """How long a run may take to appear after whatever starts it."""
    return number_from("STITCH_CI_GRACE_SECONDS", 20.0)


def deadline_seconds() -> float:
    """How long a run may take to finish."""
    return number_from("STITCH_CI_WAIT_SECONDS", 1200.0)


def wait_until(
    is_ready: Callable[[], bool], seconds: float, on_pause: Callable[[], None] = lambda: None
) -> bool:
    """`on_pause` may raise, to end a wait that has become needless."""
    deadline, pause = time.monotonic() + seconds, FIRST_PAUSE_SECONDS
    while not is_ready():
        left = deadline - time.monotonic()
        if left <= 0:
            return False
        on_pause()
        time.sleep(min(pause, left))
        pause = min(pause * 1.5, LONGEST_PAUSE_SECONDS)
    return True


def wait_for_runs(
    forge: Forge, run_ids: Sequence[str], on_pause: Callable[[], None] = lambda: None
) -> bool:
    """Whether they finished in time. Jobs that stay queued are not waited for: stitch may be
    holding the only runner."""

    def is_moving() -> bool:
        jobs = (job for run_id in run_ids for job in forge.jobs(forge.run(run_id)))
        waiting = [job for job in jobs if job.state == "pending"]
        return not waiting or not all(job.is_queued for job in waiting)

    def has_finished() -> bool:
        return all(forge.run(run_id).state != "pending" for run_id in run_ids)

    time_to_start = min(6 * grace_seconds(), deadline_seconds())
    has_started = wait_until(is_moving, time_to_start, on_pause)
    return has_started and wait_until(has_finished, deadline_seconds(), on_pause)
