"""Leads the paths that a command has into the user's folder to the scratch copy instead."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

_ABSOLUTE_PATH = re.compile(r"(?<![\w./$-])(?:~|\$HOME|\$\{HOME\})?/[^\s'\";:&|)]+")


@dataclass(frozen=True)
class Redirection:
    folder: Path  # the user's
    copy: Path  # its path ends in that of `folder`

    def command(self, text: str) -> str:
        """Every path is redirected, even where the copy lacks it: a tool must fail, not write."""
        prefix = str(self.copy).removesuffix(str(self.folder))
        folder = r"\\?".join(map(re.escape, str(self.folder)))  # any character may be escaped
        text = _ABSOLUTE_PATH.sub(self._spelled_out, text)
        return re.sub(rf"(?<![\w./-]){folder}(?![\w.-])", lambda found: prefix + found[0], text)

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """Those that name a folder of source, as direnv's `PROJECT_ROOT` may. A folder that the
        copy only links to, or leaves empty, holds packages or a cache."""
        paths = {name: value for name, value in env.items() if value.startswith("/")}
        paths.pop("HOME", None)  # where it is the repository, tools still need their own files
        twins = {name: Path(self.command(value)) for name, value in paths.items()}
        return {name: str(twin) for name, twin in twins.items() if self._holds_source(twin)}

    def _holds_source(self, place: Path) -> bool:
        is_inside = Path(os.path.realpath(place)).is_relative_to(self.copy)
        return is_inside and any(next(os.walk(place), ("", [], []))[1:])

    def _spelled_out(self, found: re.Match[str]) -> str:
        """A path may reach the user's folder through a link, or from `~`."""
        # /dev/stdout may be a link to a log there, but only in this process.
        if found[0].startswith((f"{self.folder}/", "/dev/std", "/dev/fd/", "/proc/")):
            return found[0]
        path = Path(os.path.expandvars(found[0])).expanduser()
        for start in (*reversed(path.parents), path):
            if (real := Path(os.path.realpath(start))).is_relative_to(self.folder):
                return str(real / path.relative_to(start))
        return found[0]
