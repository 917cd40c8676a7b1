"""Signs that a script works on what a commit changed, or on something that differs between runs.

They are looked for in the text, since they must also be found where the reader cannot follow it.
"""

import re

_ASKS_GIT = re.compile(
    r"\bgit\b[^\n;|&]{0,200}(?:diff-tree|merge-base|--name-only|--name-status|\bHEAD[~^])"
    r"|\bgit diff[^\n;|&]{0,200}\borigin/|\bgh pr (?:diff|view)"
)
_NAMES_ANOTHER_COMMIT = re.compile(
    r"(?:\bHEAD|SHA\}?\"?)[~^]|\borigin/|\bFETCH_HEAD\b"
    r"|(?:before|base|target_branch)[._](?:sha|ref|name)|event\.before",
    re.I,
)
_ASKS_A_TOOL = re.compile(
    r"(?:--|\bnx |outputs\.\w{0,40}?)(?:only-?|find-?)?"
    r"(?:affected|changed|modified|related|picked|testmon|since|staged|from-ref|new-from)"
    r"|changed[-_]files|lint-staged|pretty-quick|diff-quality|\bdarker\b|\bgit[ -]clang-format",
    re.I,
)
_DIFFERS_BY_RUN = re.compile(
    r"(?i:github[._](?:(?:head_)?ref|event_name|run_number|event\.(?:head_commit|pull_request)))"
    r"|CI_(?:COMMIT_(?:BRANCH|REF|MESSAGE|TITLE)|PIPELINE_SOURCE|MERGE_REQUEST)"
    r"|\$\{?RANDOM\b|\bshuf\b|\bgit (?:log|branch)\b|--abbrev-ref"
)


def asks_git_what_changed(text: str) -> bool:
    return bool(_ASKS_GIT.search(text))


def uses_history(text: str) -> bool:
    """Through git, the name of another commit, or a tool's option."""
    return any(each.search(text) for each in (_ASKS_GIT, _NAMES_ANOTHER_COMMIT, _ASKS_A_TOOL))


def differs_by_run(text: str) -> bool:
    return bool(_DIFFERS_BY_RUN.search(text))
