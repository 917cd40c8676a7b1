"""Diagnoses a CI log: finds its failures, their type and an excerpt. Uses no model or network."""

from stitch_action.diagnosis.analysis import diagnose, is_certain, parse_ci_log
from stitch_action.diagnosis.baseline import Baseline
from stitch_action.diagnosis.identity import failures_beyond, same_failure
from stitch_action.diagnosis.paths import PathIndex, resolve_paths
from stitch_action.diagnosis.saved_log import SavedLog
from stitch_action.diagnosis.tallies import doubt_about_pass, names_failed_tests
from stitch_action.diagnosis.unpacking import Log

__all__ = [
    "Baseline",
    "Log",
    "PathIndex",
    "SavedLog",
    "diagnose",
    "doubt_about_pass",
    "failures_beyond",
    "is_certain",
    "names_failed_tests",
    "parse_ci_log",
    "resolve_paths",
    "same_failure",
]
