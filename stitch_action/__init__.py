"""stitch fixes failed CI. The names here are its Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stitch_action.garbage_collection import collecting_rarely

if TYPE_CHECKING:
    from stitch_action.agent import StitchAgent as StitchAgent
    from stitch_action.diagnosis import parse_ci_log as parse_ci_log
    from stitch_action.errors import FixError as FixError
    from stitch_action.failures import FailureInfo as FailureInfo
    from stitch_action.forges.adapters import GitHubAdapter as GitHubAdapter
    from stitch_action.forges.adapters import GitLabAdapter as GitLabAdapter
    from stitch_action.intent.client import StitchClient as StitchClient
    from stitch_action.repair.task import FixAttempt as FixAttempt
    from stitch_action.repair.workflow import CIFixWorkflow as CIFixWorkflow
    from stitch_action.results import FixRequest as FixRequest
    from stitch_action.results import FixResult as FixResult
    from stitch_action.traces.bisection import bisect as bisect
    from stitch_action.traces.fixing import fix_trace as fix_trace
    from stitch_action.traces.sources import GitSource as GitSource

# Each name loads on first use, so that no command pays for another's imports.
_HOMES = {
    "CIFixWorkflow": "repair.workflow",
    "FailureInfo": "failures",
    "FixAttempt": "repair.task",
    "FixError": "errors",
    "FixRequest": "results",
    "FixResult": "results",
    "GitHubAdapter": "forges.adapters",
    "GitLabAdapter": "forges.adapters",
    "GitSource": "traces.sources",
    "StitchAgent": "agent",
    "StitchClient": "intent.client",
    "bisect": "traces.bisection",
    "fix_trace": "traces.fixing",
    "parse_ci_log": "diagnosis",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with collecting_rarely():
            return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
