"""The paths on this machine that a sandbox hides, and the toolchains that it leaves readable."""

import os
import stat
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs
import uv

from stitch_action.sandbox.environment import COMMAND_FILES
from stitch_action.sandbox.indexes import install_settings

ENGINE_SOCKETS = ["/var/run/docker.sock", "/run/podman/podman.sock"]
_RUNNER_FOLDERS = ("GITHUB_WORKSPACE", "RUNNER_WORKSPACE", "RUNNER_TEMP", "CI_PROJECT_DIR")
_PRIVATE = ("/home", "/root", "/github", "/run", "/var/run")


def shared_temporary_folders() -> list[Path]:
    return existing(["/tmp", "/var/tmp", "/dev/shm", tempfile.gettempdir()])


def private_paths() -> list[Path]:
    """Homes, sockets, and all that belongs to the CI runner."""
    named = [*_RUNNER_FOLDERS, "CI_BUILDS_DIR", "GITHUB_EVENT_PATH"]
    named += ["HOME", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK"]
    project = os.environ.get("CI_PROJECT_DIR")
    beside = [f"{project}.tmp"] if project else []  # where GitLab keeps file variables
    values = [os.environ.get(name) for name in named]
    return existing([*_PRIVATE, *values, *beside, *command_files(), _docker_host_socket()])


def command_files() -> list[Path]:
    """GitHub's command files, which set the outputs and variables of the job's later steps."""
    return existing(os.environ.get(f"GITHUB_{name}") for name in COMMAND_FILES)


def credential_files() -> list[Path]:
    """Where a checkout by the runner leaves a token."""
    folders = existing(os.environ.get(name) for name in _RUNNER_FOLDERS)
    patterns = (".git/config", "git-credentials*", ".gitlab-runner.ext.conf")
    return [file for folder in folders for pattern in patterns for file in folder.glob(pattern)]


def engine_sockets() -> list[Path]:
    return existing([*ENGINE_SOCKETS, _docker_host_socket()])


def toolchains() -> list[Path]:
    """The programs on PATH with what they need, the CA files, and indexes kept in folders."""
    folders = existing(os.environ.get("PATH", "").split(os.pathsep))
    programs = (folder / name for folder in folders for name in ("python3", "node", "go"))
    folders += [program.parent for program in existing(programs)]
    prefixes = [folder.parent for folder in folders if _is_installation(folder.parent)]
    settings = " ".join(install_settings().values()).replace(",", " ").split()
    local = (word.removeprefix("file://") for word in settings)
    own = (sys.prefix, sys.base_prefix, uv.find_uv_bin(), rustup_home(), "/etc/resolv.conf")
    return [*folders, *prefixes, *existing([*own, toolchain_cache(), *local])]


def toolchain_cache(*, for_any_uid: bool = False) -> Path:
    """Makes the folder, so that a sandbox can be given it before anything is installed there.
    `for_any_uid` is for root, where no mount can lead around a private home."""
    folder = platformdirs.user_cache_path("stitch").resolve() / "toolchains"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if for_any_uid and untraversable_parents([folder]):
            folder = Path("/var/cache/stitch/toolchains")
            folder.mkdir(parents=True, exist_ok=True)
    return folder


def rustup_home() -> str:
    return os.environ.get("RUSTUP_HOME") or f"{os.environ.get('HOME')}/.rustup"


def untraversable_parents(paths: Iterable[Path]) -> list[Path]:
    """The folders that would keep another uid from reaching `paths`."""
    above = {folder for path in paths for folder in path.parents}
    return [folder for folder in above if not folder.stat().st_mode & stat.S_IXOTH]


def existing(paths: Iterable[str | Path | None]) -> list[Path]:
    real = (os.path.realpath(path) for path in paths if path and str(path).startswith("/"))
    return [Path(path) for path in dict.fromkeys(real) if path != "/" and os.access(path, os.F_OK)]


def _is_installation(folder: Path) -> bool:
    # ~/.local also holds keyrings and histories.
    has_parts = any(os.access(folder / name, os.F_OK) for name in ("lib", "libexec"))
    return has_parts and folder.name not in (".local", "")


def _docker_host_socket() -> str:
    return os.environ.get("DOCKER_HOST", "").removeprefix("unix://")
