"""Gives a job its toolchains: this machine's where the version is right, else conda-forge's.

They are installed outside the sandbox, into a cache that the sandbox can only read.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import uv
from filelock import FileLock

from stitch_action.checks import Check, CommandResult
from stitch_action.config.loading import ReadFile
from stitch_action.sandbox import indexes
from stitch_action.sandbox.process import TIME_LIMIT_SECONDS, last_words, run_process
from stitch_action.tools.toolchains import (
    BY_NAME,
    LATEST,
    TOOLCHAINS,
    Toolchain,
    job_versions,
    toolchain_for,
    wanted_version,
)

_INSTALLER = str(Path(__file__).with_name("conda.py"))
_LIBRARY = "py-rattler==0.30.0"
_NUMBER = re.compile(r"\d+(\.\d+)*")


class InstallError(Exception):
    """Says why a toolchain could not be installed."""


@dataclass
class JobToolchains:
    check: Check
    read: ReadFile
    run: Callable[[str], CommandResult]  # a script in the sandbox, with `path` and `env`
    cache: Path
    logged: Mapping[str, str] = field(default_factory=dict)  # the versions in the job's log
    path: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    other_versions: list[str] = field(default_factory=list)  # as "go 1.22.5 in place of 1.22.7"
    _problems: dict[Toolchain, str] = field(default_factory=dict)

    def wanted(self, toolchain: Toolchain, cwd: str) -> str:
        """The version that the job had; "" if any will do."""
        if _NUMBER.fullmatch(logged := self.logged.get(toolchain.name, "")):
            return logged
        return wanted_version(toolchain, self.check, self.read, cwd).replace(LATEST, "")

    def provide_for(self, programs: Iterable[str], cwd: str) -> str:
        """Provides the toolchains of these programs. Returns the first problem, if any."""
        problems = [self._provide(each, cwd) for each in filter(None, map(toolchain_for, programs))]
        return next(filter(None, problems), "")

    def provide_declared(self) -> None:
        """Provides those that the job sets up or has in its image. It may need none of them."""
        declared = (BY_NAME.get(name) for name in job_versions(self.check))
        self.provide_for([each.program for each in declared if each], self.check.cwd)

    def _provide(self, toolchain: Toolchain, cwd: str) -> str:
        """Puts a copy on `path`, once. Returns why there is none, or an empty string."""
        if toolchain not in self._problems:
            needed = [self._provide(BY_NAME[name], cwd) for name in toolchain.needs.split()]
            self._problems[toolchain] = next(filter(None, needed), "") or self._get(toolchain, cwd)
        return self._problems[toolchain]

    def python(self, version: str) -> str | None:
        """An interpreter of the nearest version, for one that uv cannot download."""
        if os.environ.get("UV_PYTHON_DOWNLOADS") == "never" or not _NUMBER.fullmatch(version):
            return None
        try:
            return str(_install(self.cache, "python", version)[1] / "bin/python")
        except InstallError:
            return None

    def note_version(self, toolchain: Toolchain, wanted: str, found: str | None = None) -> None:
        """Records it if the copy that commands get is not the `wanted` one."""
        found = (self._version_on_path(toolchain) if found is None else found) if wanted else ""
        if found and not _fits(found, wanted):
            self.other_versions.append(f"{toolchain.name} {found} in place of {wanted}")

    def _get(self, toolchain: Toolchain, cwd: str) -> str:
        wanted, found = self.wanted(toolchain, cwd), self._version_on_path(toolchain)
        if found and _fits(found, wanted):
            return ""
        try:
            number = wanted if _NUMBER.fullmatch(wanted) else toolchain.default
            found, prefix = _install(self.cache, toolchain.packages, number, toolchain.left_out)
        except InstallError as error:
            if not found:
                return f"{toolchain.name} could not be installed: {error}"
        else:
            self._activate(toolchain, prefix, found, wanted)
        self.note_version(toolchain, wanted, found)
        return ""

    def _version_on_path(self, toolchain: Toolchain) -> str:
        # Outside the checkout, as rustup and Go would download what its files ask for.
        said = self.run(f"cd; {toolchain.program} {toolchain.version_flag}")
        output = re.sub(r"(?m)^Picked up .*", "", said.output).replace('version "1.', 'version "')
        number = re.search(r'\d+(\.\d+)+|(?<=")\d+(?=")', output)
        return number[0] if number and said.passed else ""

    def _activate(self, toolchain: Toolchain, prefix: Path, found: str, wanted: str) -> None:
        program = prefix / "bin" / toolchain.program
        places = {"prefix": prefix, "root": program.resolve().parents[1]}
        with FileLock(f"{prefix}.lock"):
            for name, script in toolchain.shims.items():
                _keep(prefix / "shims" / name, f"#!/bin/sh\n{script.format(**places)}\n".encode())
            if toolchain.releases_folder and re.fullmatch(r"\d+\.\d+\.\d+", wanted):
                alias = prefix / toolchain.releases_folder / wanted
                if not alias.exists():
                    alias.symlink_to(found)
            if "JAVA_HOME" in toolchain.env:
                for store in places["root"].glob("**/security/cacerts"):
                    _keep(store, indexes.java_trust_store())
        self.path[:0] = [str(prefix / "shims"), toolchain.path.format(**places)]
        self.env |= {name: value.format(**places) for name, value in toolchain.env.items()}


def toolchain_variables(home: Path, settings: Mapping[str, str]) -> dict[str, str]:
    """What toolchains need in a sandbox, whether this machine's or installed."""
    rows = {name: value for each in TOOLCHAINS for name, value in each.sandbox_env.items()}
    # Java looks up the home folder by uid, and a sandbox's uid has no account.
    java = [f'-Duser.home="{home}"', f'-Djava.io.tmpdir="{home}/tmp"']
    java += indexes.java_proxy_options(indexes.without_passwords(settings))
    variables = {name: value.format(home=home) for name, value in rows.items()}
    return variables | {"JAVA_TOOL_OPTIONS": " ".join(java)}


def _install(cache: Path, packages: str, version: str, left_out: str = "") -> tuple[str, Path]:
    """The version that was installed, which is the nearest that there is, and its folder."""
    if not os.access(cache, os.W_OK):
        raise InstallError(f"{cache} cannot be written")
    library = cache / _LIBRARY.replace("==", "-")
    with FileLock(f"{library}.lock"):
        if not any(library.glob("*.dist-info/RECORD")):
            fetch = ["pip", "install", "--no-config", "--no-cache", "--only-binary", ":all:"]
            fetch += ["--python", sys.executable, "--target", str(library), _LIBRARY]
            _output_of([uv.find_uv_bin(), *fetch], cache)
    request = {"library": str(library), "cache": str(cache), "wanted": version}
    names = {"packages": packages.split(), "left_out": left_out.split()}
    output = _output_of([sys.executable, "-I", _INSTALLER, json.dumps(request | names)], cache)
    answer = json.loads(output.splitlines()[-1])
    return answer["version"], Path(answer["prefix"])


def _output_of(arguments: list[str], cache: Path) -> str:
    env = indexes.for_uv(indexes.install_settings()) | {"HOME": str(cache)}
    result = run_process(arguments, cache, env, TIME_LIMIT_SECONDS)
    if not result.passed:
        raise InstallError(last_words(result.output.rpartition("Error: ")[2]))
    return result.output


def _fits(found: str, wanted: str) -> bool:
    return not wanted or f"{found}.".startswith(f"{wanted}.")


def _keep(path: Path, content: bytes) -> None:
    """Replaces the file, since the old one may be a hard link into the package cache."""
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(exist_ok=True)
        path.parent.chmod(0o755)
        path.unlink(missing_ok=True)
        path.write_bytes(content)
        path.chmod(0o755)
