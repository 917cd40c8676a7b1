"""All that is tried on one clone."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from benchmarks.field.fixing import fix_through_ci
from benchmarks.field.project import Place, Project
from benchmarks.field.replaying import Sandbox, sandbox_for
from benchmarks.measuring import measure
from benchmarks.registry_proxy import RegistryProxy
from tests.support.repos import STITCH

BREAKS_TRIED = 2
_PYTHON_HOSTS = ("github.com", "releases.astral.sh")  # uv asks them first, and can do without


class OutOfTime(BaseException):
    """No `except Exception` in stitch may swallow it."""


@dataclass
class Attempt:
    outcome: str = "not tried"
    why: str = ""
    seconds: float = 0
    refused: list[str] = field(default_factory=list)  # the hosts that it could not reach


@dataclass
class Trial:
    name: str
    language: str
    platform: str
    job: str = ""
    obstacle: str = "it has no Linux job"  # in doctor's words
    replay: Attempt = field(default_factory=Attempt)
    fix: Attempt = field(default_factory=Attempt)


def ask_doctor(project: Project, trial: Trial) -> None:
    if main := project.main_job:
        command = [STITCH, "doctor", "--platform", project.platform, "--output", "json"]
        jobs = measure(command, project.root).json.get("jobs", [])
        said = (j["obstacle"] for j in jobs if (j["path"], j["name"]) == (main.path, main.name))
        trial.job, trial.obstacle = main.name, next(said, "doctor does not list it")


def try_out(project: Project, trial: Trial, proxy: RegistryProxy, folder: Path, limit: int) -> None:
    with sandbox_for(project) as sandbox:
        if project.main_job:
            with _recording(trial.replay, proxy, limit):
                _replay(sandbox, project.main_job, trial.replay)
        trial.fix.outcome = "no format check"
        if project.format_step:
            with _recording(trial.fix, proxy, limit * 2):
                _break_and_fix(sandbox, project, trial.fix, folder, limit)


def _replay(sandbox: Sandbox, place: Place, attempt: Attempt) -> None:
    started = time.monotonic()
    check, problem = sandbox.prepare(place)
    result = None if check.obstacle else sandbox.result(check)
    attempt.outcome = "green" if result and result.passed else "red" if result else "refused"
    attempt.why = "\n".join(filter(None, [problem, result and result.output[-1500:]]))
    attempt.seconds = time.monotonic() - started


def _break_and_fix(
    sandbox: Sandbox, project: Project, attempt: Attempt, folder: Path, limit: int
) -> None:
    """No forge ran this break, so the sandbox's output stands for CI's log."""
    check, problem = sandbox.prepare(project.format_step)
    at_head = None if check.obstacle else sandbox.result(check)
    if not (at_head and at_head.passed):
        attempt.outcome = "red at HEAD"
        attempt.why = "\n".join(filter(None, [problem, at_head and at_head.output[-1500:]]))
        return
    breaks = ({path: text} for path, text in islice(project.formatting_breaks(), BREAKS_TRIED))
    runs = ((files, sandbox.result(check, files)) for files in breaks)
    broken, failure = next(((files, run) for files, run in runs if not run.passed), (None, None))
    if not broken:
        return
    done, fix = fix_through_ci(project, project.format_step, broken, failure.output, folder, limit)
    if done.code < 0:
        raise OutOfTime
    said, holds = done.json, fix and sandbox.result(check, broken | fix).passed
    if said["status"] != "fixed":
        attempt.outcome = "not fixed"
    elif said["proof"] == "none":
        attempt.outcome = "unproven"
    else:
        attempt.outcome = "proven" if holds else "FALSE PROOF"
    attempt.why, attempt.seconds = f"{said['reason']} {said.get('not_checked') or ''}", done.wall


@contextmanager
def _recording(attempt: Attempt, proxy: RegistryProxy, seconds: int) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise OutOfTime

    proxy.refused.clear()
    signal.signal(signal.SIGALRM, stop)
    signal.alarm(seconds)
    try:
        yield
    except OutOfTime:
        attempt.outcome = "out of time"
    finally:
        signal.alarm(0)
        needed = (
            host for host in proxy.refused if host not in _PYTHON_HOSTS or host in attempt.why
        )
        attempt.refused = sorted(set(needed))
