"""Sends one case through `stitch ci` on a simulated forge."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.field.fixing import fail_job, forge_for
from benchmarks.field.project import Place
from benchmarks.measuring import Measured, measure
from benchmarks.repair import package_caches
from benchmarks.repair.candidates import Kind
from benchmarks.repair.cases import Case
from benchmarks.repair.clone import Clone
from stitch_action.results import FixResult

MAX_EVENTS = 2  # the failure, and the re-run that stitch may ask for
_WITH_STACK_TRACES = {"DEBUG": "1"}


@dataclass(frozen=True)
class Stitch:
    folder: Path
    package_caches: Path
    env: dict[str, str]  # for the model, if there is one
    seconds: int

    def try_case(self, clone: Clone, case: Case, place: Place) -> list[Measured]:
        """A run for each event."""
        files = clone.files(case.broken, clone.changed(case.base, case.broken))
        project = clone.project_at(case.broken)
        branch = "renovate/all" if case.kind == Kind.DEPENDENCY else "feature"
        title, _, body = case.message.partition("\n")
        command = [sys.executable, "-P", package_caches.__file__, self.package_caches]
        command += ["ci", "--output", "json"]
        runs: list[Measured] = []
        with forge_for(project, case.base, self.folder) as forge:
            forge.push(files, branch, case.message)
            forge.open_pull(branch, title=title, body=body.strip())
            first = fail_job(forge, project, place, branch, case.log)
            while forge.events and len(runs) < MAX_EVENTS:
                env = first | forge.events.pop(0).env | self.env | _WITH_STACK_TRACES
                runs.append(measure(command, self.folder, env, max_seconds=self.seconds))
        return runs


def result_of(run: Measured) -> dict:
    try:
        return json.loads(run.stdout)
    except ValueError:
        return FixResult("error", f"It exited with {run.code}, and printed no result.").to_dict()
