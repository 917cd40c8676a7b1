"""Keeps pip, uv, npm, Cargo and Go from releases that came out after the failed job ran."""

import re
import shlex
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path

from stitch_action.checks import CommandResult
from stitch_action.git.not_source import NEVER_SOURCE
from stitch_action.sandbox import files

_BLAMES_CUTOFF = re.compile(r"exclude.newer|upload.(date|time)|a date before|--before\b")
# Go has no setting for a cutoff, so this stands ahead of it on PATH. It takes itself off PATH, and
# turns each `PACKAGE@latest` into the last stable release of its module before the cutoff.
# Without -retracted, an old Go would read the newest go.mod, and refuse it.
_GO_SHIM = r"""#!/bin/sh
PATH=${PATH%%"${0%/*}":*}${PATH#*"${0%/*}":}
release_of() {
  module=$1; cd
  until releases=$(go list -m -f '{{range .Versions}}{{.}} {{end}}' -versions -retracted "$module")
    [ -n "$releases" ]
  do [ "$module" != "${module%/*}" ] || return; module=${module%/*}; done
  for release in $(printf '%s\n' $releases | grep -v -e - -e + | tac); do
    published=$(go list -m -f '{{.Time.Unix}}' "$module@$release") || continue
    [ "$published" -gt CUTOFF ] || { echo "$release"; return; }
  done
  false
}
for word; do
  shift
  case $word in *.*/*@latest)
    release=$(release_of "${word%@*}" 2>/dev/null) && word=${word%@*}@$release
  esac
  set -- "$@" "$word"
done
exec go "$@"
"""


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


def lock_crates_script(cargo: str, time: str) -> str:
    """Cargo has no such variable, so a project with no lock file is given one, in the format that
    old releases read too. It takes a Cargo of 1.93 or later."""
    moment = f"{datetime.fromisoformat(time).astimezone(UTC):%FT%TZ}"  # Cargo takes no other
    return (
        "manifest=$(cargo locate-project --workspace --message-format plain) || exit 0\n"
        'lock=${manifest%.toml}.lock; [ ! -f "$lock" ] || exit 0\n'
        f"RUSTC_BOOTSTRAP=1 {shlex.quote(cargo)} generate-lockfile -Zunstable-options "
        f"--publish-time {moment} && sed -i 's/^version = 4$/version = 3/' \"$lock\""
    )


def write_go_shim(folder: Path, time: str) -> None:
    folder.mkdir(exist_ok=True)
    seconds = int(datetime.fromisoformat(time).timestamp())
    (folder / "go").write_text(_GO_SHIM.replace("CUTOFF", str(seconds)))
    (folder / "go").chmod(0o755)


def is_long_ago(time: str) -> bool:
    """Whether enough may have been released since to be worth a download."""
    return bool(time) and datetime.now(UTC) - datetime.fromisoformat(time) > timedelta(hours=12)


@lru_cache(maxsize=8)
def has_uv_lock(root: Path) -> bool:
    return any(path.endswith("/uv.lock") for path, _ in files.walk(root, NEVER_SOURCE))
