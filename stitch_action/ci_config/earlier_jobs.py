"""Gives a job the lines by which earlier jobs made the files that it starts with."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from stitch_action.ci_config.jobs import JobDefinition, Step
from stitch_action.ci_config.lines import StepLines, StepReader
from stitch_action.ci_config.replay import setup_of
from stitch_action.git.not_source import is_named_for_packages
from stitch_action.shell import Kind
from stitch_action.tools.system_packages import system_packages


def with_earlier_work(job: JobDefinition, reader: StepReader) -> JobDefinition:
    """Only known installs and builds are taken, and they may fail: the check is the judge."""
    if not job.receives:
        return job
    own = reader.steps(job)
    steps = {
        (check.run, check.cwd): Step(other.name, check.run, check.cwd, check.env, optional=True)
        for other, paths in job.receives
        if other.system == job.system and not other.deploys
        if (wanted := _work_behind(paths, own))
        for check in setup_of(other, reader.steps(other), wanted | Kind.FILES)
    }
    return replace(job, steps=(*steps.values(), *job.steps))


def _work_behind(paths: Sequence[str], own: Sequence[StepLines]) -> Kind:
    """A job that builds nothing needs the builds that it names, and one that installs nothing
    needs the packages."""
    used = [part for part in own if not part.step.skipped]
    scripts = "\n".join(f"{part.step.cwd}/\n{part.step.run}" for part in used)
    built = (PurePath(path).parts for path in paths if not is_named_for_packages(path))
    is_named = any(_uses_folder(scripts, parts[0]) for parts in built if parts)
    if is_named and not any(part.has(Kind.BUILD) for part in used):
        return Kind.INSTALL | Kind.BUILD
    commands = (c for part in used for line in part.lines for c in line.reading.commands)
    installs = any(Kind.INSTALL in c.kind and not system_packages(c.work) for c in commands)
    return Kind.INSTALL if any(map(is_named_for_packages, paths)) and not installs else Kind.NOTHING


def _uses_folder(script: str, name: str) -> bool:
    """As in `out/app`, `cd out`, `make -C out` or `ctest --test-dir out`."""
    name = re.escape(name)
    return bool(re.search(rf"(?<![\w.-]){name}/|(\bcd|-C|-dir)[ =]+{name}(?![\w.-])", script))
