"""All that is tried on one clone."""

import re
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from benchmarks.field.fixing import fix_through_ci, forge_for
from benchmarks.field.others import OtherRepositories
from benchmarks.field.project import Place, Project
from benchmarks.field.replaying import Sandbox, sandbox_for
from benchmarks.measuring import measure
from benchmarks.registry_proxy import RegistryProxy
from tests.support.repos import STITCH

BREAKS_TRIED = 2
# What npm, pnpm and Go say of a mirror that lacks a package, or its dates.
_NOT_IN_MIRROR = re.compile(
    r"is not in this registry|Missing time for version|This module version is not available"
)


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


@dataclass(frozen=True)
class Bench:
    folder: Path
    proxy: RegistryProxy
    others: OtherRepositories
    seconds: int

    def ask_doctor(self, project: Project, trial: Trial) -> None:
        if not (main := project.main_job):
            return
        command = [STITCH, "doctor", "--platform", project.platform, "--output", "json"]
        with ExitStack() as stack:
            env = {}
            if self.others.files_read and project.platform == "github":
                forge = stack.enter_context(forge_for(project, "HEAD", self.folder))
                self.others.publish_on(forge)
                env = forge.env | {"GITHUB_REPOSITORY": forge.full_name}
            jobs = measure(command, project.root, env).json.get("jobs", [])
        listed = {job["name"]: job["obstacle"] for job in jobs if job["path"] == main.path}
        # doctor lists a matrix's first leg, and another only if it has something else to say of it.
        said = (listed[leg.name] for leg in (main, *project.legs_of(main)) if leg.name in listed)
        trial.job, trial.obstacle = main.name, next(said, "doctor does not list it")

    def try_out(self, project: Project, trial: Trial) -> None:
        self.others.serve_as_own(project.root)
        with sandbox_for(project) as sandbox:
            if project.main_job:
                with self._recording(trial.replay, self.seconds):
                    self._replay(sandbox, project.main_job, trial.replay)
            trial.fix.outcome = "no format check"
            if project.format_step:
                with self._recording(trial.fix, self.seconds * 2):
                    self._break_and_fix(sandbox, project, trial.fix)

    def _replay(self, sandbox: Sandbox, place: Place, attempt: Attempt) -> None:
        started = time.monotonic()
        check, problem = sandbox.prepare(place)
        result = None if check.obstacle else sandbox.result(check)
        if result and not result.passed and "proxy" in result.output.lower():
            # A test may trip over this benchmark's proxy settings. The packages are there by now.
            unset = f"unset {' '.join(self.proxy.variables)}; {check.run}"
            again = sandbox.result(replace(check, run=unset)) if self.proxy.is_only_way else result
            result = again if again.passed else result
        attempt.outcome = "green" if result and result.passed else "red" if result else "refused"
        attempt.why = "\n".join(filter(None, [problem, result and result.output[-1500:]]))
        attempt.seconds = time.monotonic() - started

    def _break_and_fix(self, sandbox: Sandbox, project: Project, attempt: Attempt) -> None:
        """No forge ran this break, so the sandbox's output stands for CI's log."""
        check, problem = sandbox.prepare(project.format_step)
        at_head = None if check.obstacle else sandbox.result(check)
        if not (at_head and at_head.passed):
            attempt.outcome = "red at HEAD"
            attempt.why = "\n".join(filter(None, [problem, at_head and at_head.output[-1500:]]))
            return
        breaks = ({path: text} for path, text in islice(project.formatting_breaks(), BREAKS_TRIED))
        runs = ((files, sandbox.result_of_commit(check, files)) for files in breaks)
        broken, failure = next((pair for pair in runs if not pair[1].passed), (None, None))
        if not broken:
            return
        done, fix = fix_through_ci(
            project, self.others, broken, failure.output, self.folder, self.seconds
        )
        if done.code < 0:
            raise OutOfTime
        # HEAD has passed already, and a check with random tests may not do so twice.
        patched, said = broken | fix, done.json
        is_head = all(_is_in(project, *file) for file in patched.items())
        holds = fix and (is_head or sandbox.result_of_commit(check, patched).passed)
        if said["status"] != "fixed":
            attempt.outcome = "not fixed"
        elif said["proof"] == "none":
            attempt.outcome = "unproven"
        else:
            attempt.outcome = "proven" if holds else "FALSE PROOF"
        attempt.why = f"{said['reason']} {said.get('not_checked') or ''}"
        attempt.seconds = done.wall

    @contextmanager
    def _recording(self, attempt: Attempt, seconds: int) -> Iterator[None]:
        def stop(*_: object) -> None:
            raise OutOfTime

        self.proxy.refused.clear()
        signal.signal(signal.SIGALRM, stop)
        signal.alarm(seconds)
        try:
            yield
        except OutOfTime:
            attempt.outcome = "out of time"
        finally:
            signal.alarm(0)
            engine = ["container engine"] if attempt.why.startswith("no container engine") else []
            package = ["such package"] if _NOT_IN_MIRROR.search(attempt.why) else []
            # The table shows each as "no ...".
            attempt.refused = [*sorted(set(self.proxy.refused)), *engine, *package]


def _is_in(project: Project, path: str, content: bytes) -> bool:
    file = project.root / path
    return file.is_file() and file.read_bytes() == content
