"""What stitch downloads for itself, outside any sandbox. None of it runs a package's own code."""

import json
import os
import platform
import re
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import uv

from stitch_action.sandbox import host_paths, indexes
from stitch_action.sandbox.locks import locked
from stitch_action.sandbox.process import TIME_LIMIT_SECONDS, last_words, run_process
from stitch_action.tools import package_of

_INSTALLER = str(Path(__file__).with_name("conda.py"))
_RATTLER = "py-rattler==0.30.0"
_ONLY_WHEELS = ("--no-config", "--no-cache", "--only-binary", ":all:", "--python", sys.executable)


class DownloadError(Exception):
    """Says why something could not be downloaded."""


def conda_package(
    cache: Path, packages: str, version: str, left_out: str = "", time: str = ""
) -> tuple[str, Path]:
    """The version that was installed, which is the nearest that there is, and its folder. Of
    several that fit, it is the newest that there was at that `time`."""
    mirror = os.environ.get("CONDA_CHANNEL_ALIAS", "")
    if re.search(r"//[^/]*@|/t/", mirror):  # the cache keeps each URL, and a sandbox can read it
        raise DownloadError("CONDA_CHANNEL_ALIAS must not hold a password")
    request = {"library": str(_wheel(cache, _RATTLER)), "cache": str(cache), "mirror": mirror}
    names = {
        "packages": packages.split(),
        "left_out": left_out.split(),
        "wanted": version,
        "time": time,
    }
    output = _output_of([sys.executable, "-I", _INSTALLER, json.dumps(request | names)])
    answer = json.loads(output.splitlines()[-1])
    return answer["version"], Path(answer["prefix"])


def uv_for_any_image() -> Path:
    """uv's static build. stitch's own needs glibc, which Alpine lacks."""
    system = f"{platform.machine().replace('arm64', 'aarch64')}-unknown-linux-musl"
    wanted = (f"uv=={metadata.version('uv')}", "--python-platform", system)
    try:
        return _wheel(host_paths.toolchain_cache(), *wanted) / "bin/uv"
    except DownloadError:
        return Path(uv.find_uv_bin()).resolve()


def release_at(program: str, time: str) -> str:
    """The newest release that a tool had at that time; "" if that cannot be found out."""
    return newest_release(*package_of(program), time)


def newest_release(registry: str, package: str, time: str) -> str:
    """The same for any package, whose name may be followed by a range as its registry writes it."""
    install = ("pip", "install", "--dry-run", "--no-deps", "--target", "none", *_ONLY_WHEELS)
    queries = {
        "pypi": [uv.find_uv_bin(), *install, "--exclude-newer", time, package],
        "npm": ["npm", "pack", "--dry-run", "--ignore-scripts", "--before", time, package],
    }
    try:
        output = _output_of(queries[registry]) if time and registry in queries else ""
    except DownloadError:
        return ""
    found = re.search(r"(?:==|version: +)(\d[\w.]*)$", output, re.M)
    return found[1] if found else ""


def _wheel(cache: Path, requirement: str, *options: str) -> Path:
    """The folder into which one package is unpacked."""
    if not os.access(cache, os.W_OK):
        raise DownloadError(f"{cache} cannot be written")
    folder = cache / requirement.replace("==", "-")
    with locked(folder):
        if not (folder / ".installed").exists():
            install = ("pip", "install", "--reinstall", "--target", str(folder), *_ONLY_WHEELS)
            _output_of([uv.find_uv_bin(), *install, *options, requirement])
            (folder / ".installed").touch()
    return folder


def _output_of(arguments: list[str]) -> str:
    with tempfile.TemporaryDirectory() as home:
        env = indexes.for_uv(indexes.install_settings())
        env |= {"HOME": home, "PATH": os.environ.get("PATH", os.defpath)}
        result = run_process(arguments, Path(home), env, TIME_LIMIT_SECONDS)
    if not result.passed:
        raise DownloadError(last_words(result.output.rpartition("Error: ")[2]))
    return result.output
