"""Replays a check in the job's own image, in a container beside stitch's.

stitch may itself be in a container, where its paths mean nothing to the engine. So nothing is
mounted: files are copied in and out. The container is started anew for each command, which
keeps what was installed and leaves no process behind.
"""

import io
import os
import shlex
import stat
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

import docker
import requests
from docker.errors import DockerException, ImageNotFound

from stitch_action.checks import Check, CommandResult, Runner
from stitch_action.git.not_source import DEPENDENCY_FOLDERS
from stitch_action.sandbox import environment, files, indexes, steps
from stitch_action.sandbox.cutoff import has_uv_lock, run_as_of
from stitch_action.sandbox.downloads import uv_for_any_image
from stitch_action.sandbox.process import NOT_FOUND, CappedOutput
from stitch_action.sandbox.tools import Toolbox, pinned_versions

ENGINE_ERRORS = (DockerException, requests.RequestException)
MAX_FILE_BYTES = 20_000_000
_BASE = PurePosixPath("/stitch-sandbox")
_CHECKOUT = _BASE / "checkout"
_START = f"exec sh {_BASE}/start > {_BASE}/output 2>&1"
_NOT_COPIED_BACK = {*DEPENDENCY_FOLDERS, "venv", "target", "__pycache__"}


def reach_engine() -> docker.DockerClient | None:
    try:
        return docker.from_env(timeout=120)
    except ENGINE_ERRORS:
        return None


class ContainerSandbox(Runner):
    def __init__(
        self, root: Path, engine: docker.DockerClient, image: str, time_limit: float
    ) -> None:
        self._root, self._time_limit = root, time_limit
        try:
            engine.images.get(image)
        except ImageNotFound:
            engine.images.pull(image)
        self._container = engine.containers.create(
            image,
            entrypoint=["sh", "-c", _START],
            user="0",
            security_opt=["no-new-privileges"],
            cap_drop=["NET_RAW", "MKNOD"],
            pids_limit=4096,
            labels=["stitch"],
        )
        self._sent: dict[str, tuple[int, int, int]] = {}
        self._prepared: dict[str, CommandResult] = {}
        self._fetched: dict[str, PurePath] = {}
        self._clock = files.EditClock(root)
        self._tools = Toolbox(root, self.run, self._install, str(_BASE / "uv"), _BASE / "tools")
        # A setting that names a file of this machine would be wrong in there.
        settings = indexes.install_settings().items()
        self._settings = {k: v for k, v in settings if not v.startswith("/") and "file:" not in v}

    def close(self) -> None:
        with suppress(*ENGINE_ERRORS):
            self._container.remove(force=True, v=True)

    def prepare(self, check: Check, versions: Mapping[str, str]) -> str:
        problem = steps.set_up(
            check, lambda step: self._run_step_once(replace(step, ran_at=check.ran_at))
        )
        if check.tried or not problem:
            wanted = pinned_versions(check) | dict(versions)
            self._fetched |= self._tools.fetch_missing(check, wanted)
        return problem

    def run(self, check: Check, command: str | None = None) -> CommandResult:
        script = check.run if command is None else command
        return self._run_step(replace(check, run=script, gets_passwords=False))

    def provide(self, check: Check, tool: str, version: str | None) -> str | None:
        return self._tools.provide(check, tool, version)

    def forget_installs(self) -> None:
        self._prepared.clear()

    def _run_step_once(self, step: Check) -> CommandResult:
        key = f"{step.cwd}\n{step.run}"
        if key not in self._prepared:
            self._prepared[key] = self._run_step(environment.with_setup_env(step))
        return self._prepared[key]

    def _run_step(self, step: Check) -> CommandResult:
        script, variables = steps.as_step(step, self._settings, _BASE / "job")
        is_locked = has_uv_lock(self._root)
        return run_as_of(
            step.ran_at, is_locked, lambda c: self._execute(step, script, variables | c)
        )

    def _install(self, check: Check, script: str) -> CommandResult:
        own, settings = Check("", ""), indexes.for_uv(self._settings)
        return run_as_of(
            check.ran_at, False, lambda c: self._execute(own, script, settings | c, with_uv=True)
        )

    def _execute(
        self, check: Check, script: str, settings: Mapping[str, str], with_uv: bool = False
    ) -> CommandResult:
        base = environment.sandbox_variables(str(_CHECKOUT), str(_BASE / "home")) | dict(settings)
        del base["HOME"]  # the image's own holds its toolchain
        self._clock.redate_hidden_edits()
        try:
            self._send(check, script, environment.overlay(base, check.env), with_uv)
            self._container.start()
            code, timed_out = self._wait()
            output = CappedOutput()
            for _, content in self._archive(_BASE / "output"):
                while chunk := content.read(1 << 20):
                    output.add(chunk)
            self._receive()
        except (*ENGINE_ERRORS, tarfile.TarError) as error:
            return CommandResult(NOT_FOUND, f"The container engine failed: {error}\n")
        return output.result(code, self._time_limit if timed_out else None)

    def _wait(self) -> tuple[int, bool]:
        try:
            return self._container.wait(timeout=self._time_limit)["StatusCode"], False
        except (requests.Timeout, requests.ConnectionError):
            self._container.stop(timeout=0)
            return 1, True

    def _send(self, check: Check, script: str, env: Mapping[str, str], with_uv: bool) -> None:
        now = self._listing()
        gone = [str(_CHECKOUT / name) for name in self._sent.keys() - now.keys()]
        tools = [_CHECKOUT / "node_modules/.bin", *self._fetched.values()]
        options = "-eo pipefail" if check.pipefail else "-e"
        start = [
            f"mkdir -p {_BASE}/home/tmp",
            *(f"rm -rf {shlex.quote(name)}" for name in gone),
            *(f"export {shlex.quote(f'{k}={v}')}" for k, v in env.items() if k.isidentifier()),
            *(f'export PATH="$PATH:{folder}"' for folder in tools),
            f"cd {shlex.quote(str(_CHECKOUT / check.cwd))} || exit",
            f"command -v bash >/dev/null && exec bash {options} {_BASE}/script",
            f"exec sh -e {_BASE}/script",
        ]
        with tempfile.TemporaryFile() as packed:
            with tarfile.open(fileobj=packed, mode="w") as archive:
                for name in (name for name in now if now[name] != self._sent.get(name)):
                    archive.add(self._root / name, str(_CHECKOUT / name), False, filter=_as_root)
                if with_uv:
                    archive.add(uv_for_any_image(), str(_BASE / "uv"))
                for name, text in (("start", "\n".join(start)), ("script", script)):
                    member, content = tarfile.TarInfo(f"{_BASE.name}/{name}"), os.fsencode(text)
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))
            packed.seek(0)
            self._container.put_archive("/", packed)
        self._sent = now

    def _receive(self) -> None:
        """Copies back the contents of plain files, and none that a link would put elsewhere."""
        present = set()
        for member, content in self._archive(_CHECKOUT):
            name = member.name.partition("/")[2]
            present.add(name)
            if self._may_change(name) and member.size <= MAX_FILE_BYTES:
                with suppress(OSError):
                    _update(self._root / name, content.read(), member.mode)
        for name, (_, _, mode) in self._sent.items():
            if name not in present and stat.S_ISREG(mode) and self._may_change(name):
                (self._root / name).unlink(missing_ok=True)
        self._sent = self._listing()

    def _may_change(self, name: str) -> bool:
        parts, path = {part.lower() for part in name.split("/")}, self._root / name
        is_generated = ".git" in parts or (parts & _NOT_COPIED_BACK and name not in self._sent)
        return (
            not is_generated
            and path.is_relative_to(self._root)
            and os.path.realpath(path) == str(path)
        )

    def _archive(self, path: PurePosixPath) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
        with tempfile.TemporaryFile() as packed:
            packed.writelines(self._container.get_archive(str(path))[0])
            packed.seek(0)
            with tarfile.open(fileobj=packed, mode="r:") as archive:
                for member in archive:
                    if (member.isfile() or member.islnk()) and (
                        content := archive.extractfile(member)
                    ):
                        yield member, content

    def _listing(self) -> dict[str, tuple[int, int, int]]:
        return {
            os.path.relpath(path, self._root): (status.st_mtime_ns, status.st_size, status.st_mode)
            for path, status in files.walk(self._root)
            if not stat.S_ISDIR(status.st_mode) or ".git" in path  # git needs its empty folders
        }


def _as_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return member


def _update(path: Path, content: bytes, mode: int) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o755 if mode & 0o100 else 0o644)
    if path.read_bytes() != content:
        path.write_bytes(content)
