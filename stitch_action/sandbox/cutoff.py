"""Keeps pip, uv, npm and Cargo from releases that came out after the failed job ran."""

import re
import shlex
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from stitch_action.checks import CommandResult
from stitch_action.git.not_source import NEVER_SOURCE
from stitch_action.sandbox import files

_BLAMES_CUTOFF = re.compile(r"exclude.newer|upload.(date|time)|a date before|--before\b")


def run_as_of(
    time: str, is_locked: bool, run: Callable[[dict[str, str]], CommandResult]
) -> CommandResult:
    """Gives `run` the variables that set the cutoff. It runs again with none if they made it fail,
    as they do with an index that keeps no dates. uv would resolve a locked project afresh."""
    names = [
        "PIP_UPLOADED_PRIOR_TO",
        "NPM_CONFIG_BEFORE",
        *([] if is_locked else ["UV_EXCLUDE_NEWER"]),
    ]
    result = run(dict.fromkeys(names, time) if time else {})
    return (
        run({}) if time and not result.passed and _BLAMES_CUTOFF.search(result.output) else result
    )


def lock_crates_script(time: str) -> str:
    """Cargo has no such variable, so a project with no lock file is given one. Before Rust 1.93
    this fails, and Cargo then takes the newest crates."""
    return (
        "manifest=$(cargo locate-project --workspace --message-format plain)\n"
        '[ -f "${manifest%.toml}.lock" ] || RUSTC_BOOTSTRAP=1 cargo generate-lockfile '
        f"-Zunstable-options --publish-time {shlex.quote(time)}"
    )


@lru_cache(maxsize=8)
def has_uv_lock(root: Path) -> bool:
    return any(path.endswith("/uv.lock") for path, _ in files.walk(root, NEVER_SOURCE))
