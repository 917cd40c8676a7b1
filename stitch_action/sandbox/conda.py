"""Installs one release of a conda-forge package, and prints its version and folder as JSON.

This file is run as a script, because its library, py-rattler, is too large to ship with stitch and
is fetched on first use. Its request is JSON in the first argument. No package's code is run.
"""

import asyncio
import json
import os
import re
import shutil
import sys
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

MAX_TRIES = 5
KEPT_UNUSED_SECONDS = 7 * 24 * 3600


def nearest(wanted: str, releases: Collection[str]) -> str:
    """The newest release of `wanted`, such as 1.22.5 for 1.22. If there is none, then of the
    releases that share most of its number, the next one up, or else the last one before it."""
    goal = _numbers(wanted)
    closest = sorted(releases, key=_numbers)
    for length in range(1, len(goal) + 1):
        closest = [r for r in closest if _numbers(r)[:length] == goal[:length]] or closest
    later = [r for r in closest if _numbers(r)[: len(goal)] > goal]
    return later[0] if later else closest[-1]


def _numbers(version: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", version)))


async def install(
    cache: Path, packages: list[str], left_out: list[str], wanted: str, time: str, mirror: str
) -> dict[str, str]:
    """The first of `packages` has the version: the newest of the `wanted` ones at that `time`.
    What only `left_out` packages need is left out."""
    import rattler.exceptions

    channels = [f"{mirror.rstrip('/')}/conda-forge" if mirror else "conda-forge"]
    gateway = rattler.Gateway(cache / "index")
    platforms = [rattler.Subdir.current(), rattler.Subdir("noarch")]
    found = await gateway.query(channels, platforms, packages[:1], recursive=False)
    builds = [r for records in found for r in records if re.fullmatch(r"[\d.]+", str(r.version))]
    releases = {str(each.version) for each in builds}
    if not releases:
        sys.exit(f"conda-forge has no {packages[0]} for {platforms[0]}")
    if time:
        cutoff, goal = datetime.fromisoformat(time), _numbers(wanted)
        fitting = (each for each in builds if _numbers(str(each.version))[: len(goal)] == goal)
        builds = [each for each in fitting if (each.timestamp or cutoff) <= cutoff] or builds
    version = nearest(wanted, {str(each.version) for each in builds})
    machine = rattler.VirtualPackage.detect()
    for tries_left in reversed(range(min(len(releases), MAX_TRIES))):
        prefix = cache / f"{packages[0]}-{version}"
        with FileLock(f"{prefix}.lock"):
            if (prefix / ".installed").exists():
                (prefix / ".installed").touch()  # its date is that of the last use
                break
            specs = [f"{packages[0]} =={version}", *packages[1:]]
            try:
                records = await rattler.solve(channels, specs, gateway, virtual_packages=machine)
            except rattler.exceptions.SolverError:  # it needs a newer glibc, or a missing package
                if not tries_left:
                    raise
                releases.remove(version)
                version = nearest(wanted, releases)  # of any date
                continue
            with FileLock(cache / "packages.lock"):
                await rattler.install(
                    _needed(records, packages, left_out),
                    prefix,
                    cache / "packages",
                    execute_link_scripts=False,
                    show_progress=False,
                )
            (prefix / ".installed").touch()
            break
    _remove_unused(cache)
    return {"version": version, "prefix": str(prefix)}


def _remove_unused(cache: Path) -> None:
    """A runner that lasts would otherwise keep every release that it was ever asked for."""
    for prefix in filter(_is_unused, [each.parent for each in cache.glob("*/conda-meta")]):
        with FileLock(f"{prefix}.lock"), FileLock(cache / "packages.lock"):
            if _is_unused(prefix):
                (prefix / ".installed").unlink()
                shutil.rmtree(prefix)
                # Its files are hard links into here. The other toolchains keep their own links.
                shutil.rmtree(cache / "packages", ignore_errors=True)


def _is_unused(prefix: Path) -> bool:
    mark = prefix / ".installed"
    return mark.exists() and datetime.now().timestamp() - mark.stat().st_mtime > KEPT_UNUSED_SECONDS


def _needed(records: Sequence[Any], packages: list[str], left_out: list[str]) -> list[Any]:
    unvisited = {record.name.normalized: record for record in records}
    names, needed = list(packages), []
    while names:
        name = names.pop()
        if not name.startswith(tuple(left_out)) and (record := unvisited.pop(name, None)):
            needed.append(record)
            names += [re.split(r"[^\w.-]", spec)[0] for spec in record.depends]
    return needed


if __name__ == "__main__":
    os.umask(0o022)  # a sandbox reads the files as another user
    request = json.loads(sys.argv[1])
    sys.path.insert(0, request.pop("library"))
    print(json.dumps(asyncio.run(install(Path(request.pop("cache")), **request))), flush=True)
    os._exit(0)  # rattler's threads now and then crash an interpreter that is shutting down
