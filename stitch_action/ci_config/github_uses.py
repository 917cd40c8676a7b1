"""Finds the workflow or the action that `uses` names, in this repository or in another."""

import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from stitch_action.ci_config.elsewhere import Elsewhere
from stitch_action.ci_config.jobs import as_mapping
from stitch_action.config.loading import ReadFile
from stitch_action.config.yaml_files import load_documents
from stitch_action.errors import FixError
from stitch_action.project_files import decoded

_IN_OTHER_REPOSITORY = re.compile(r"(\w[\w.-]*/[\w.-]+)(/[^@]*)?@(\S+)", re.ASCII)
_RUNS_OWN_SCRIPT = re.compile(
    r"""(?:(?:ba)?sh +)?["']?(?:\$\{\{ *github\.action_path *\}\}|\$\{?GITHUB_ACTION_PATH\}?)"""
    r"""["']?/([\w./-]+\.(?:ba)?sh)["']?"""
)


@dataclass(frozen=True)
class Location:
    """A file or a folder. With no `repository`, it is in the project's own."""

    path: str = "."
    repository: str = ""
    ref: str = ""

    def joined(self, name: str) -> "Location":
        return replace(self, path=posixpath.normpath(posixpath.join(self.path, name)))


def locate(uses: str, home: Location) -> Location | None:
    """`home` is the file that says `uses`. None for an image."""
    if uses.startswith(("./", "$/")):
        # A step's `./` is the workspace, whichever repository the step is from.
        is_beside_home = uses.startswith("$/") or uses.endswith((".yml", ".yaml"))
        return replace(home if is_beside_home else Location(), path=".").joined(f"./{uses[2:]}")
    found = _IN_OTHER_REPOSITORY.fullmatch(uses)
    return Location(".", found[1], found[3]).joined(f".{found[2] or ''}") if found else None


def load_mapping(content: bytes, path: str) -> dict[str, Any]:
    documents = load_documents(content, path, as_yaml_1_2=True)
    return as_mapping(next((data for data in documents if data is not None), None))


class UsedFiles:
    def __init__(self, read: ReadFile, elsewhere: Elsewhere) -> None:
        self._read_here, self._elsewhere = read, elsewhere
        self.load = cache(self._load)

    def action(self, folder: Location) -> dict[str, Any]:
        found = (self.load(folder.joined(name)) for name in ("action.yml", "action.yaml"))
        return next(filter(None, found), {})

    def with_script_inlined(self, step: dict[str, Any], action: Location) -> dict[str, Any]:
        """A step that only runs a shell script beside its action.yml becomes that script."""
        found = _RUNS_OWN_SCRIPT.fullmatch(str(step.get("run")).strip())
        script = decoded(self._read(action.joined(found[1])) or b"") if found else ""
        is_self_contained = script and not re.search(r"\$\{\{|\$\{?0|BASH_SOURCE", script)
        return step | {"run": script} if is_self_contained else step

    def _load(self, file: Location) -> dict[str, Any] | None:
        if (content := self._read(file)) is None:
            return None
        if not file.repository:
            return load_mapping(content, file.path)
        with suppress(FixError):  # the project's other jobs can still be read
            return load_mapping(content, file.path)
        return None

    def _read(self, file: Location) -> bytes | None:
        if file.path.startswith(".."):
            return None
        if file.repository:
            return self._elsewhere.read_file(file.repository, file.path, file.ref)
        return self._read_here(file.path)
