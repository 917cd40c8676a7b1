"""The folders and files in a checkout that are not its source: dependencies, caches and litter."""

import os
from pathlib import Path, PurePath

# Names that always mean installed packages, so no search of the source enters them.
DEPENDENCY_FOLDERS = ("node_modules", ".venv", ".tox", ".nox")
NEVER_SOURCE = (".git", *DEPENDENCY_FOLDERS, "site-packages", "__pycache__")
# Ignore rules for what checks leave behind in projects that don't ignore it.
LITTER = (
    *(f"{name}/" for name in DEPENDENCY_FOLDERS),
    *("__pycache__/", ".*_cache/", ".coverage", "*.egg-info/", ".*.stitch-draft"),
)
# Where git tracks nothing in one of these, a scratch copy links to it. Build folders are not
# among them: what a patch built must never look up to date to the user.
_PACKAGE_FOLDERS = (
    *("node_modules", ".venv", "venv", "vendor", "vendor/bundle", ".bundle", "deps"),
    *(".yarn", ".yarn/cache", ".yarn/unplugged"),
)


def holds_packages(folder: Path) -> bool:
    return is_named_for_packages(folder) or is_environment(folder)


def is_named_for_packages(folder: str | PurePath) -> bool:
    return any(map(PurePath(folder).match, _PACKAGE_FOLDERS))


def is_environment(folder: Path) -> bool:
    """Whether it is a virtual environment or conda's, whatever its name."""
    return any(os.path.lexists(folder / marker) for marker in ("pyvenv.cfg", "conda-meta"))
