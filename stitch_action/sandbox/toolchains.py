"""Gives a job its toolchains: this machine's where the version is right, else conda-forge's.

They are installed outside the sandbox, into a cache that the sandbox can only read.
"""

import os
import re
import shlex
import ssl
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from stitch_action.checks import Check, CommandResult
from stitch_action.config.loading import ReadFile
from stitch_action.sandbox import indexes
from stitch_action.sandbox.cutoff import is_long_ago
from stitch_action.sandbox.downloads import DownloadError, conda_package
from stitch_action.sandbox.locks import locked
from stitch_action.tools import program_name
from stitch_action.tools.system_packages import LIBRARY_VERSIONS, conda_library, runners_libraries
from stitch_action.tools.toolchains import (
    BY_NAME,
    LATEST,
    TOOLCHAINS,
    Toolchain,
    job_versions,
    toolchain_for,
    toolchain_named,
    wanted_version,
)

_NUMBER = re.compile(r"\d+(\.\d+)*")
# How builds find a library. LD_LIBRARY_PATH would also force it on this machine's own programs.
_LIBRARY_PATHS = {
    "CPATH": "include",
    "LIBRARY_PATH": "lib",
    "LD_RUN_PATH": "lib",
    "PKG_CONFIG_PATH": "lib/pkgconfig",
    "CMAKE_PREFIX_PATH": ".",
}


@dataclass
class JobToolchains:
    check: Check
    read: ReadFile
    run: Callable[[str], CommandResult]  # a script in the sandbox, with `path` and `env`
    cache: Path
    logged: Mapping[str, str] = field(default_factory=dict)  # the versions in the job's log
    path: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    prelude: str = ""  # shell code for the start of every script
    other_versions: list[str] = field(default_factory=list)  # as "go 1.22.5 in place of 1.22.7"
    _incomplete: set[Toolchain] = field(default_factory=set)
    _libraries: set[str] = field(default_factory=set)
    _problems: dict[tuple[Toolchain, bool], str] = field(default_factory=dict)

    def wanted(self, toolchain: Toolchain, cwd: str) -> str:
        """The version that the job had; "" if any will do."""
        if _NUMBER.fullmatch(logged := self.logged.get(toolchain.program, "")):
            return logged
        return wanted_version(toolchain, self.check, self.read, cwd).replace(LATEST, "")

    def provide_for(self, programs: Iterable[str], cwd: str) -> str:
        """Provides the toolchains of these programs. Returns the first problem, if any."""
        problems = [
            self._provide(toolchain, cwd, is_wrapped=program_name(program) == toolchain.wrapper)
            for program in programs
            if (toolchain := toolchain_for(program))
        ]
        return next(filter(None, problems), "")

    def provide_missing(self, programs: Iterable[str], cwd: str) -> None:
        """For programs that a command did not find. This machine may have the rest of their
        toolchain, such as PHP with no Composer."""
        for toolchain in filter(None, map(toolchain_for, programs)):
            if toolchain not in self._incomplete:
                self._incomplete.add(toolchain)
                self._problems.pop((toolchain, False), None)
                self._provide(toolchain, cwd)

    def provide_libraries(self, output: str) -> None:
        """Those that a build did not find. A job with an image had none of its runner's."""
        for library in () if self.check.image else runners_libraries(output):
            self._provide_library(library)

    def provide_declared(self) -> None:
        """Provides those that the job sets up or has in its image. It may need none of them."""
        declared = (BY_NAME.get(name) for name in job_versions(self.check))
        self.provide_for([each.program for each in declared if each], self.check.cwd)

    def provide_system_packages(self, packages: Iterable[str], cwd: str) -> None:
        """Stands in for apt and its kind, with what conda-forge has of the same packages."""
        for package in packages:
            if library := conda_library(package):
                self._provide_library(library)
            elif (toolchain := toolchain_named(package)) and toolchain.packages:
                self._provide(toolchain, cwd)

    def python(self, version: str) -> Path | None:
        """An interpreter of the nearest version, for one that uv cannot download."""
        if os.environ.get("UV_PYTHON_DOWNLOADS") == "never" or not _NUMBER.fullmatch(version):
            return None
        try:
            return conda_package(self.cache, "python", version)[1] / "bin/python"
        except DownloadError:
            return None

    def newest(self, toolchain: Toolchain, program: str) -> str:
        """A program of the newest release, which is not put on `path`; else the job's own."""
        try:
            prefix = conda_package(self.cache, toolchain.packages, "", toolchain.left_out)[1]
        except DownloadError:
            return program
        return str(prefix / "bin" / program)

    def note_version(self, toolchain: Toolchain, wanted: str, found: str | None = None) -> None:
        """Records it if the copy that commands get is not the `wanted` one."""
        found = (self._version_on_path(toolchain) if found is None else found) if wanted else ""
        if found and not _fits(found, wanted):
            self.other_versions.append(f"{toolchain.name} {found} in place of {wanted}")

    def _provide(self, toolchain: Toolchain, cwd: str, *, is_wrapped: bool = False) -> str:
        """Puts a copy on `path`, once. Returns why there is none, or an empty string."""
        if (toolchain, is_wrapped) not in self._problems:
            needed = [self._provide(BY_NAME[name], cwd) for name in toolchain.needs.split()]
            get = self._stand_in_for_wrapper if is_wrapped else self._get
            problem = next(filter(None, needed), "") or get(toolchain, cwd)
            self._problems[toolchain, is_wrapped] = problem
        return self._problems[toolchain, is_wrapped]

    def _provide_library(self, library: str) -> None:
        """Even if this machine has it: an installed compiler does not look in the system's."""
        if library in self._libraries:
            return
        self._libraries.add(library)
        with suppress(DownloadError):  # the check will show whether it was needed
            prefix = conda_package(self.cache, library, LIBRARY_VERSIONS.get(library, ""))[1]
            # The C library has its own, and a build that found this one would fail to link.
            (prefix / "include/iconv.h").unlink(missing_ok=True)
            self.path.append(str(prefix / "bin"))
            for name, folder in _LIBRARY_PATHS.items():
                self._set(name, str(prefix / folder))

    def _set(self, name: str, value: str) -> None:
        """A search path keeps the folders that it has."""
        earlier = self.env.get(name) if name in _LIBRARY_PATHS else None
        self.env[name] = f"{earlier}{os.pathsep}{value}" if earlier else value

    def _stand_in_for_wrapper(self, toolchain: Toolchain, cwd: str) -> str:
        """Where `./gradlew` cannot download Gradle, a shell function of that name runs ours."""
        name = f"./{toolchain.wrapper}"
        asked = self.run(f"cd {shlex.quote(cwd)}; [ ! -f {name} ] || bash {name} --version")
        if asked.passed:
            return ""
        if problem := self._provide(toolchain, cwd):
            return problem
        self.prelude += f'{name}() {{ {toolchain.program} "$@"; }}; '
        self.other_versions.append(f"{toolchain.program} in place of {name}")
        return ""

    def _get(self, toolchain: Toolchain, cwd: str) -> str:
        wanted, found = self.wanted(toolchain, cwd), self._version_on_path(toolchain)
        if (
            found
            and _fits(found, wanted or toolchain.default)
            and toolchain not in self._incomplete
            and (wanted or not self._was_newest_long_ago(toolchain))
        ):
            return ""
        try:
            number = wanted if _NUMBER.fullmatch(wanted) else toolchain.default
            found, prefix = conda_package(
                self.cache, toolchain.packages, number, toolchain.left_out, self.check.ran_at
            )
        except DownloadError as error:
            if not found:
                return f"{toolchain.name} could not be installed: {error}"
        else:
            self._activate(toolchain, prefix, found, wanted)
        if wanted.startswith("nightly"):
            self.env |= toolchain.as_nightly
        self.note_version(toolchain, wanted, found)
        return ""

    def _was_newest_long_ago(self, toolchain: Toolchain) -> bool:
        """Whether the job took whichever release was out, so that this machine's may be too new."""
        return toolchain.name in job_versions(self.check) and is_long_ago(self.check.ran_at)

    def _version_on_path(self, toolchain: Toolchain) -> str:
        # Outside the checkout, as rustup and Go would download what its files ask for.
        said = self.run(f"cd; {toolchain.program} {toolchain.version_flag}")
        output = re.sub(r"(?m)^Picked up .*", "", said.output).replace('version "1.', 'version "')
        number = re.search(r'\d+(\.\d+)+|(?<=")\d+(?=")', output)
        return number[0] if number and said.passed else ""

    def _activate(self, toolchain: Toolchain, prefix: Path, found: str, wanted: str) -> None:
        root = (prefix / "bin" / toolchain.program).resolve().parents[1]
        places = {"prefix": prefix, "root": root}
        with locked(prefix):
            _adapt(toolchain, places, found, wanted)
        self.path[:0] = [str(prefix / "shims"), toolchain.path.format(**places)]
        for name, value in toolchain.env.items():
            self._set(name, value.format(**places))
        if certificates := ssl.get_default_verify_paths().cafile:  # and not conda-forge's own
            self.env["SSL_CERT_FILE"] = certificates


def toolchain_variables(home: Path, settings: Mapping[str, str]) -> dict[str, str]:
    """What toolchains need in a sandbox, whether this machine's or installed."""
    rows = {name: value for each in TOOLCHAINS for name, value in each.sandbox_env.items()}
    # Java looks up the home folder by uid, and a sandbox's uid has no account.
    java = [f'-Duser.home="{home}"', f'-Djava.io.tmpdir="{home}/tmp"']
    java += indexes.java_proxy_options(indexes.without_passwords(settings))
    variables = {name: value.format(home=home) for name, value in rows.items()}
    return variables | {"JAVA_TOOL_OPTIONS": " ".join(java)}


def toolchain_folders(home: Path) -> list[Path]:
    """Where `go install` and its kind put programs."""
    return [Path(each.installs_into.format(home=home)) for each in TOOLCHAINS if each.installs_into]


def _adapt(toolchain: Toolchain, places: Mapping[str, Path], found: str, wanted: str) -> None:
    """Makes the changes that its row asks for in an installed copy."""
    prefix = places["prefix"]
    for name, script in toolchain.shims.items():
        _replace(prefix / "shims" / name, f"#!/bin/sh\n{script.format(**places)}\n".encode())
    for glob, old, new in toolchain.edits:
        for file in prefix.glob(glob):
            _replace(file, file.read_bytes().replace(old.encode(), new.encode()))
    if toolchain.trust_store and ssl.get_default_verify_paths().cafile:
        for file in places["root"].glob(toolchain.trust_store):
            _replace(file, indexes.java_trust_store())
    if _NUMBER.fullmatch(wanted):
        for name, target in toolchain.links.items():
            with suppress(FileExistsError):
                (prefix / name.format(wanted=wanted)).symlink_to(target.format(found=found))


def _fits(found: str, wanted: str) -> bool:
    return not wanted or f"{found}.".startswith(f"{wanted}.")


def _replace(path: Path, content: bytes) -> None:
    """Writes a new file, since the old one may be a hard link into the package cache."""
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(exist_ok=True)
        path.parent.chmod(0o755)
        path.unlink(missing_ok=True)
        path.write_bytes(content)
        path.chmod(0o755)
