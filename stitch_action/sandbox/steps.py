"""Does for a job's steps what the forge's runner does: one step can hand values to the next.

It is all shell, so it works the same in a container, and stitch never reads what a step wrote.
`ci_config/job_scripts.py` writes the scripts that call these functions.
"""

from collections.abc import Callable, Mapping
from pathlib import PurePath

from stitch_action.checks import Check, CommandResult
from stitch_action.sandbox.indexes import without_passwords
from stitch_action.sandbox.process import setup_failure

# A step's files are in RUNNER_STEPS. What follows the last dot in a name prefixes its variables.
_FUNCTIONS = r"""
_for_variables() {
  [ ! -f "$2" ] || while IFS= read -r _line; do
    _name=${_line%%=*} _value=${_line#*=}
    case $_name in *'<<'*)
      _name=${_line%%<<*} _end=${_line#*<<}
      _value=$(while IFS= read -r _line && [ "$_line" != "$_end" ]; do printf '%s\n' "$_line"; done)
    esac
    _name=${2##*.}$(printf %s "$_name" | tr -c A-Za-z0-9_ _)
    case $_name in [A-Za-z_]*) "$1" 2>/dev/null || true; esac
  done < "$2"
}
_set() { command export "$_name=$_value"; }
_unset() { [ "$_name" = PATH ] || command unset "$_name"; }
load_step_files() {
  for _file in "$RUNNER_STEPS"/[0-9]*; do _for_variables _set "$_file"; done
  [ ! -f "$GITHUB_PATH" ] || while IFS= read -r _line; do PATH=$_line:$PATH; done < "$GITHUB_PATH"
}
forget_step() {
  for _file in "$RUNNER_STEPS/$1".*; do _for_variables _unset "$_file"; rm -f "$_file"; done
}
end_step() {
  _status=$?
  set -e
  if [ $_status = 0 ]; then
    : > "$STEP_LOG.passed.$1"
  elif [ -f "$STEP_LOG.passed.$1" ]; then
    cat "$STEP_LOG"
    exit $_status
  fi
  : > "$STEP_LOG"
  load_step_files
}
mkdir -p "$RUNNER_WORKSPACE" "$RUNNER_STEPS"
[ -z "$GITHUB_REPOSITORY" ] ||
  ln -sfn "$GITHUB_WORKSPACE" "$RUNNER_WORKSPACE/${GITHUB_REPOSITORY#*/}"
[ -z "$REPOSITORY_LINK" ] || [ -e "$REPOSITORY_LINK" ] ||
  { mkdir -p "${REPOSITORY_LINK%/*}" && ln -s "$GITHUB_WORKSPACE" "$REPOSITORY_LINK"; }
echo '{}' > "$GITHUB_EVENT_PATH"
: > "$STEP_LOG"
load_step_files
"""


def set_up(check: Check, run: Callable[[Check], CommandResult]) -> str:
    """Runs a check's set-up, and says which step failed first. A job that is being tried goes on
    after that, since the failure to be repaired may not need the step."""
    problem = ""
    for step in check.setup:
        result = run(step)
        if not result.passed:
            problem = problem or setup_failure(step, result)
            if result.timed_out or not check.tried:
                break
    return problem


def as_step(
    step: Check, settings: Mapping[str, str], folder: PurePath
) -> tuple[str, dict[str, str]]:
    """A step's script, and the variables that it gets with those of the package indexes' `settings`
    that it may see. `folder` is for one job, and lasts from its set-up to its last check."""
    variables = dict(settings) if step.gets_passwords else without_passwords(settings)
    if not step.tried:
        return step.run, variables
    names = ("GITHUB_PATH", "GITHUB_EVENT_PATH", "RUNNER_WORKSPACE", "RUNNER_STEPS", "STEP_LOG")
    variables |= {name: str(folder / name.lower()) for name in names}
    # All on the first line, so that the shell's errors give the line numbers that CI's did.
    script = f'eval "$STEP_FUNCTIONS"; unset STEP_FUNCTIONS; {step.run}'
    return script, variables | {"STEP_FUNCTIONS": _FUNCTIONS}
