"""Chooses the strongest isolation that this machine offers, and tests it before it is used.

Root in a container gets another user, and Landlock where the kernel has it. Root on a virtual
machine gets another user and namespaces, with the machine read-only. Others get user namespaces.
"""

import ctypes
import os
import pwd
import secrets
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from stitch_action.checks import CommandResult
from stitch_action.sandbox import host_paths
from stitch_action.sandbox.process import run_process

_LAUNCHER = str(Path(__file__).with_name("launcher.py"))
_SPARE_UIDS = range(40_000, 60_000)  # a rootless container maps none above 65,535
_SET_DUMPABLE = 4


@dataclass(frozen=True)
class Isolation:
    """What a sandboxed command may see and write, and how that is enforced."""

    writable: tuple[Path, ...]
    hidden: tuple[Path, ...]
    readable: tuple[Path, ...]
    uid: int | None  # None for stitch's own
    namespaces: bool
    is_verified: bool = False  # a test from inside has shown that it holds

    def run(
        self, arguments: Sequence[str], cwd: Path, env: Mapping[str, str], time_limit: float
    ) -> CommandResult:
        if sys.platform != "linux":
            return run_process(arguments, cwd, env, time_limit)
        groups: dict[str, Iterable[tuple[object, object]]] = {
            "plan": {
                "cwd": cwd,
                "uid": self.uid or "",
                "namespaces": self.namespaces or "",
            }.items(),
            "arguments": enumerate(arguments),
            "env": env.items(),
            **{name: enumerate(vars(self)[name]) for name in ("hidden", "readable", "writable")},
        }
        plan = {f"{name}.{key}": str(value) for name in groups for key, value in groups[name]}
        return run_process([sys.executable, "-I", "-S", _LAUNCHER], Path("/"), plan, time_limit)


def choose_isolation(root: Path, state: Path, in_ci: bool) -> Isolation | None:
    """Isolation in which only `root` and `state` are writable. None if CI offers none."""
    uid = _spare_uid() if os.geteuid() == 0 and sys.platform == "linux" else None
    if uid is not None and not _give_to_uid(root, state, uid):
        uid = None
    # A command that stays root could undo the mounts.
    can_mount = sys.platform == "linux" and (uid is not None or os.geteuid() != 0)
    choices = [_plan_isolation(root, state, uid, namespaces=True)] if can_mount else []
    if uid is not None:
        choices.append(_plan_isolation(root, state, uid, namespaces=False))
    for isolation in choices:
        if _is_effective(isolation, root):
            return replace(isolation, is_verified=True)
    if in_ci:
        return None
    if sys.platform == "linux":
        # This gives stitch's /proc entries to root, out of reach of its own user's processes.
        ctypes.CDLL(None).prctl(_SET_DUMPABLE, 0, 0, 0, 0)
    return _plan_isolation(root, state, None, namespaces=False)


def _plan_isolation(root: Path, state: Path, uid: int | None, namespaces: bool) -> Isolation:
    hidden = host_paths.private_paths()
    if namespaces or uid is None:
        hidden += [root.parent, *host_paths.shared_temporary_folders()]
    tools = set(host_paths.toolchains()) - set(hidden)
    if namespaces and uid is not None:
        hidden += host_paths.untraversable_parents([*tools, root])
    readable = [t for t in tools if t not in hidden and not set(t.parents).isdisjoint(hidden)]
    return Isolation((root, state), tuple(hidden), tuple(readable), uid, namespaces)


def _is_effective(isolation: Isolation, root: Path) -> bool:
    """Whether a sandboxed command fails to open what it must not. Nothing is read or written."""

    def quoted(paths: list[Path]) -> list[str]:
        return [shlex.quote(str(path)) for path in paths]

    probes = [
        *(f"test -S {path} -a -w {path}" for path in quoted(host_paths.engine_sockets())),
        *(f"test -f {path} && true >> {path}" for path in quoted(host_paths.command_files())),
        *(f"test -f {path} && true < {path}" for path in quoted(host_paths.credential_files())),
    ]
    script = "\n".join([*(f"({probe}) && exit 1" for probe in probes), "test -w ."])
    return isolation.run(["/bin/sh", "-c", script], root, {}, 60).passed


def _give_to_uid(root: Path, state: Path, uid: int) -> bool:
    with suppress(OSError):
        for folder in (root, state):
            os.chown(folder, uid, uid)
        if root.parent in host_paths.untraversable_parents([root]):
            os.chown(root.parent, -1, uid)
            root.parent.chmod(0o750)  # dotnet format lists every folder above a project
        return True
    return False


def _spare_uid() -> int:
    """A uid with no account and no process, so that it shares nothing with anyone."""
    taken = {account.pw_uid for account in pwd.getpwall()}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            taken.add(process.stat().st_uid)
    return secrets.choice([uid for uid in _SPARE_UIDS if uid not in taken])
