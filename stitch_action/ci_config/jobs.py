"""A CI job, in the same shape for both forges."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stitch_action.project_files import table_in
from stitch_action.shell import Kind

MAX_JOBS = 2000
MAX_EARLIER_JOBS = 10  # whose files one job is known to get
# Stands in a script for an expression whose value is secret, untrusted or known only in CI.
UNKNOWN = re.compile(r"__unknown_([\w.-]*?)_unknown__")
_PLATFORM_KEY = re.compile(
    r"(?i)\bos\b|py|node|version|platform|arch|runner|runs-on|image|^go$|rust"
)


@dataclass(frozen=True)
class Step:
    name: str
    run: str = ""
    cwd: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    shell: str = ""  # as the step names it
    pipefail: bool = False
    kind: Kind | None = None  # set for a step that is not to be run, such as an action
    obstacle: str = ""  # why not, where such a step can fail for the code's sake
    skipped: bool = False  # its condition is false, or it runs only after a failure
    optional: bool = False  # its failure doesn't fail the job
    action: str = ""  # what it `uses`, in lower case and without the ref
    changed_only: bool = False  # an action that is told to report only on what changed
    id: str = ""  # by which later steps ask for its outputs


@dataclass(frozen=True)
class JobDefinition:
    key: str  # as in the file; a matrix gives several jobs the same one
    names: tuple[str, ...]  # as the forge may show it
    steps: tuple[Step, ...] = ()
    image: str | None = None
    tools: Mapping[str, str] = field(default_factory=dict)
    matrix: Mapping[str, Any] = field(default_factory=dict)
    system: str = "Linux"
    labels: tuple[str, ...] = ()  # that choose its runner
    needs: tuple[str, ...] = ()  # GitHub: the keys of the jobs that it waits for
    cached: tuple[str, ...] = ()  # the folders of packages that it keeps in the forge's cache
    # Earlier jobs, each with the paths that this one gets from it through artifacts or the cache.
    receives: tuple[tuple["JobDefinition", tuple[str, ...]], ...] = field(default=(), repr=False)
    services: tuple[str, ...] = ()
    checkout: str = "."  # the folder of the workspace that holds the repository
    other_checkouts: tuple[str, ...] = ()  # commands that fetch submodules or another repository
    history_command: str = ""  # fetches all commits and tags, if the job had them
    obstacle: str = ""  # what could not be read
    deploys: bool = False  # the file says so: an environment, a release
    has_credentials: bool = False
    needs_secrets: bool = False  # GitLab fetches some for it
    optional: bool = False  # manual, switched off, or allowed to fail
    may_fail: bool = False  # GitHub's continue-on-error, which its API doesn't show
    sums_up: bool = False  # it only reports whether other jobs passed
    one_shell: bool = False  # as on GitLab, where a job's whole script is one step

    @property
    def name(self) -> str:
        return UNKNOWN.sub("...", self.names[0])

    @property
    def variant(self) -> str:
        """What sets it apart in its matrix, other than the platform that it runs on."""
        values = [value for key, value in self.matrix.items() if not _PLATFORM_KEY.search(key)]
        return re.sub(r"(pypy|py|python|node)-?[\d.]+", "", str(values))


def system_of(labels: str) -> str:
    """By the labels or the tags that choose a job's runner."""
    return next((name for name in ("Windows", "macOS") if name.lower() in labels.lower()), "Linux")


def unknown(expression: str) -> str:
    secret = re.search(r"secrets\.\w+", expression)
    label = secret[0] if secret else re.sub(r"[^\w.-]+", "-", expression.strip())[:80]
    return f"__unknown_{label}_unknown__"


# CI files are untrusted, so any value may have any shape.
def as_mapping(value: Any) -> dict[str, Any]:
    return table_in(value)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
