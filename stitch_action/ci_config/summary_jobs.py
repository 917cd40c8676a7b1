"""Tells a job that only sums up others, such as the one check that a protected branch requires."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from stitch_action.ci_config.jobs import as_list, as_mapping, as_text

_READS_RESULTS = re.compile(
    r"\bneeds(\.[\w*-]+|\[[^\]]{1,80}\])\.result|\(needs\)|CI_PIPELINE_ID\}?/(jobs|bridges)"
)
_AFTER_FAILURE = re.compile(r"\b(always|failure|cancelled)\(\)|'when': '(always|on_failure)'")
_DOES_NOTHING = re.compile(r"\s*($|#|(echo|printf|exit|false)\b)")


def sums_up_on_github(job: Mapping[str, Any]) -> bool:
    steps = [as_mapping(step) for step in as_list(job.get("steps"))]
    scripts = [as_text(step["run"]) for step in steps if "run" in step]
    return "needs" in job and _sums_up([steps, job.get("env")], job.get("if"), scripts)


def sums_up_on_gitlab(job: Mapping[str, Any]) -> bool:
    scripts = [as_text(line) for line in as_list(job.get("script"))]
    return _sums_up(scripts, [{"when": job.get("when")}, job.get("rules")], scripts)


def _sums_up(work: object, condition: object, scripts: Iterable[str]) -> bool:
    """It reads the other jobs' results, or it runs after a failure only to fail in turn."""
    commands = [part for script in scripts for part in re.split(r"[\n;]|&&|\|\|", script)]
    only_fails = bool(commands) and all(map(_DOES_NOTHING.match, commands))
    runs_after_failure = bool(_AFTER_FAILURE.search(str(condition)))
    return bool(_READS_RESULTS.search(str(work))) or (runs_after_failure and only_fails)
