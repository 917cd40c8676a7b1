"""The last resort for a failure's type: whose code the failed step runs."""

from collections.abc import Sequence

from stitch_action.diagnosis.commands import commands_in, is_action, is_install, types_in
from stitch_action.diagnosis.paths import base_name
from stitch_action.diagnosis.patterns import matches
from stitch_action.failures import ErrorType

_DEPLOYS = r"(?i)(?:\b|_)(?:deploy|publish|upload|login|push|entrypoint)"
_CHECKS = r"(?i)(?:\b|_)(?:check|verify|validate|audit|scan|guard|gate|analy[sz]e)"
_TRIES_IT_OUT = r"(?i)smoke|health|integration|\beval|bench"
_RUNS_EVERYTHING = r"\A\w+ (?:run )?(?:check|ci|all)\z"
_STARTS_PROJECTS_CODE = (
    r"python[\d.]*|node|tsx|ts-node|deno|bun|ruby|php|java|(?:ba|z)?sh|pwsh|make|just|task"
    r"|npm|pnpm|yarn|npx (?:tsx|ts-node)|(?:uv|poetry|pipenv|go|cargo|dotnet|dart) run"
)


def type_by_owner(command: str, has_error: bool) -> ErrorType | None:
    """An action, a deployment, another maker's program and the workflow's own shell fail when they
    are set up wrong. The project's scripts fail on a bug, or on what they were written to check."""
    if is_action(command):
        return ErrorType.CONFIG_CI
    if not command or matches(_RUNS_EVERYTHING, command):
        return None
    work = [words for words in commands_in(command) if not is_install(words)]
    own = "\n".join(" ".join(words[:4]) for words in work if _is_projects_code(words))
    if matches(_DEPLOYS, own or command):
        return ErrorType.CONFIG_CI
    known = [kind for kind in types_in(command) if kind != ErrorType.UNKNOWN]
    if matches(r"\bgit (?:diff|status)\b", command):
        guess = ErrorType.LINT  # generated files are out of date
    elif known:
        guess = known[-1]
    elif own:
        is_check = matches(_CHECKS, own) and not matches(_TRIES_IT_OUT, own)
        guess = ErrorType.LINT if is_check else ErrorType.LOGIC_ERROR
    else:
        return ErrorType.CONFIG_CI
    return guess if has_error else None


def _is_projects_code(words: Sequence[str]) -> bool:
    started = " ".join([base_name(words[0]), *words[1:2]])
    is_script = matches(r"^\.?[\w-]*/|\.(?:sh|py|ps1)$", words[0])
    return is_script or matches(rf"^(?:{_STARTS_PROJECTS_CODE})(?: |$)", started)
