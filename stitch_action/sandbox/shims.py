"""Small programs on a sandbox's PATH. Shims stand first, so that install steps work unchanged.
Placeholders stand last, and tell stitch that a command called for a toolchain that is not there."""

import platform
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import uv

from stitch_action.sandbox import host_paths
from stitch_action.tools.toolchains import TOOLCHAINS

# uv is many times quicker. It tries the log's versions first; pip takes what it turns down.
_PIP = """if [ "$1" = install ] && [ -n "$VIRTUAL_ENV" ]; then
  [ -z "$PIP_INDEX_URL" ] || export UV_INDEX_URL="$PIP_INDEX_URL"
  UV pip "$@" --constraints "$LOGGED_VERSIONS" 2>/dev/null || UV pip "$@" && exit
fi
exec python -m pip "$@"
"""
# Jobs get it from an action. It is small, so it is built from its crate when first called.
_CARGO_HACK = """program=$HOME/.cargo/bin/cargo-hack
[ -x "$program" ] || (cd && env -u RUSTFLAGS cargo install --quiet --debug cargo-hack) || exit
exec "$program" "$@"
"""
_SCRIPTS = {
    **dict.fromkeys(("pip", "pip3"), _PIP),
    "uvx": 'exec UV tool run "$@"',
    "nvm": '[ "$1" != which ] || command -v node',  # its version is read from the script
    "corepack": 'case $1 in enable | prepare | install | use) ;; *) exec "$@" ;; esac',
    "cross": 'exec cargo "$@"',  # the same for this machine's target, and needs no container
    "cargo-hack": _CARGO_HACK,
    "rustup": '[ "$1" != run ] || { shift 2; exec "$@"; }',
    # No one is root in here. If a system package was needed, the check will show it.
    "sudo": 'while [ "${1#-}" != "$1" ]; do shift; done\nexec env "$@"',
    **dict.fromkeys(("apt", "apt-get", "apk", "dnf", "yum", "brew"), "true"),
}
# CMake and configure remember its path, and a job may save its PATH, so it hands over to the
# program once that is installed.
# pip asks for rustc's version only to name it in its requests.
_PLACEHOLDER = """PATH=${TOOLCHAIN_PATH:+$TOOLCHAIN_PATH:}$PATH
found=$(command -v "${0##*/}") && [ "$found" != "$0" ] && exec "$found" "$@"
[ "${0##*/} $*" = "rustc --version" ] || : > "${0%/*}/../called-${0##*/}"
echo "${0##*/}: command not found" >&2
exit 127"""
# conda-forge's Go and Ruby call the compiler by these names.
_COMPILERS = {f"{platform.machine()}-conda-linux-gnu-{name}": name for name in ("cc", "c++", "ar")}


def write_shims(folder: Path, bundled_uv: Path, has_namespaces: bool) -> None:
    """`bundled_uv` becomes stitch's own uv, whichever one the job may install."""
    program = Path(uv.find_uv_bin()).resolve()
    for each in (folder, bundled_uv.parent):
        each.mkdir()
    if host_paths.untraversable_parents([program]) and not has_namespaces:
        shutil.copy(program, bundled_uv)
    else:
        bundled_uv.symlink_to(program)
    for name, script in _SCRIPTS.items():
        _write(folder / name, script.replace("UV ", f"{shlex.quote(str(bundled_uv))} "))


def write_placeholders(folder: Path) -> None:
    folder.mkdir()
    for name in (name for each in TOOLCHAINS if each.on_runners for name in each.programs.split()):
        _write(folder / name, _PLACEHOLDER)
    for name, plain in _COMPILERS.items():
        _write(folder / name, f'exec {plain} "$@"')


def called_placeholders(folder: Path) -> list[str]:
    """The names of those that ran since the last time this was asked."""
    marks = list(folder.parent.glob("called-*"))
    for mark in marks:
        with suppress(OSError):
            mark.unlink()
    return [mark.name.removeprefix("called-") for mark in marks]


def _write(path: Path, script: str) -> None:
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
