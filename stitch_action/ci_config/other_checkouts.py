"""The commands that fetch what a job checks out beside its own commit.

They run in the sandbox with no token, and so reach public repositories alone. With one, a change
to `.gitmodules` could read any repository that the token may.
"""

from collections.abc import Mapping

from stitch_action.ci_config.ci_run import PLAIN_WORD
from stitch_action.ci_config.jobs import UNKNOWN

# Each forge's variables for its server and for the project's path on it.
GITHUB = ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY")
GITLAB = ("CI_SERVER_URL", "CI_PROJECT_PATH")


def submodule_commands(strategy: str, server: str, project: str) -> tuple[str, ...]:
    """A relative URL starts from the project's, and one for SSH is led to the same server's web."""
    if strategy not in ("true", "normal", "recursive"):
        return ()
    return (
        f'git -c "remote.origin.url=${server}/${project}" '
        f'-c "url.${server}/.insteadOf=git@${{{server}#*//}}:" '
        f"submodule update --init --force --depth 1{' --recursive' * (strategy == 'recursive')}",
    )


def history_command(depth: str, server: str, project: str) -> str:
    """For a job that clones to depth 0, as one does that takes its version from git's tags. Most
    failures show without the history, so the job goes on where it cannot be had."""
    return f'git fetch -q --unshallow --tags "${server}/${project}" || true' if depth == "0" else ""


def repository_commands(inputs: Mapping[str, str]) -> tuple[str, ...]:
    """For an actions/checkout of another repository, into a folder of the workspace."""
    words = (inputs.get("repository", ""), inputs.get("path", ""), inputs.get("ref") or "HEAD")
    if not all(PLAIN_WORD.fullmatch(word) and not UNKNOWN.search(word) for word in words):
        return ()
    repository, path, ref = words
    git = f'git -C "$GITHUB_WORKSPACE/{path}"'
    return (
        f'git init -q "$GITHUB_WORKSPACE/{path}" && '
        f'{git} fetch -q --depth 1 "$GITHUB_SERVER_URL/{repository}" {ref} && '
        f"{git} checkout -qf FETCH_HEAD",
    )
