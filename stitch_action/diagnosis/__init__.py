"""Diagnoses a CI log: finds its failures, their type and an excerpt. Uses no model or network."""

from stitch_action.diagnosis.analysis import diagnose, parse_ci_log
from stitch_action.diagnosis.baseline import Baseline
from stitch_action.diagnosis.identity import failures_beyond, same_failure
from stitch_action.diagnosis.paths import PathIndex, resolve_paths
from stitch_action.diagnosis.tallies import doubt_about_pass, names_failed_tests

__all__ = [
    "Baseline",
    "PathIndex",
    "diagnose",
    "doubt_about_pass",
    "failures_beyond",
    "names_failed_tests",
    "parse_ci_log",
    "resolve_paths",
    "same_failure",
]
