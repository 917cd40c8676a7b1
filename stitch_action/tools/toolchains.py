"""Which toolchain holds a program, and which version of it a job asks for.

A version is a number such as `1.22`, `latest`, or a word for a build such as `nightly`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from posixpath import basename

from stitch_action.checks import Check
from stitch_action.config.loading import ReadFile
from stitch_action.project_files import read_text
from stitch_action.text import version_key
from stitch_action.tools.catalog.toolchains import INSTALLER_ACTIONS, PLAIN_IMAGES, RUNNER_PROGRAMS
from stitch_action.tools.catalog.toolchains import TOOLCHAINS as TOOLCHAINS
from stitch_action.tools.catalog.toolchains import Toolchain as Toolchain
from stitch_action.tools.record import program_name

LATEST = "latest"
BY_NAME = {toolchain.name: toolchain for toolchain in TOOLCHAINS}
_BY_PROGRAM = {name: toolchain for toolchain in TOOLCHAINS for name in toolchain.programs.split()}
_BY_WRAPPER = {toolchain.wrapper: toolchain for toolchain in TOOLCHAINS if toolchain.wrapper}
_NUMBERED = re.compile(
    r"(?P<range>[~^]|>=?|==?|) *(?:v|go|node@|(?:ruby|temurin|zulu|corretto|openjdk|liberica)-)?"
    r"(?P<number>\d{1,9}(?:\.\d{1,9}){0,3})(?:\.[xX*])*t?(?:[-+]\S*)?"
)
# Each of Node's even releases has a name, as in `lts/iron`.
_NODE_NAMES = "argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton"
_NODE_MAJORS = {f"lts/{name}": str(4 + 2 * n) for n, name in enumerate(_NODE_NAMES.split())}
_ANY_RELEASE = re.compile(r"latest|stable|current|default|system|wrapper|ruby|node|lts\b.*|[*x]")
OTHER_BUILD = re.compile(r"(nightly|beta|oldstable|head|canary|pypy|jruby|truffleruby)[\w.-]{0,20}")


def toolchain_for(program: str) -> Toolchain | None:
    """The toolchain that a sandbox would install for a command's first word."""
    toolchain = _BY_PROGRAM.get(program_name(program)) or _BY_WRAPPER.get(program_name(program))
    return toolchain if toolchain and toolchain.packages else None


def toolchain_named(name: str) -> Toolchain | None:
    """By the name under which a system's or an action's installer knows it."""
    alike = (each for each in TOOLCHAINS if name in (each.name, *each.aliases.split()))
    return next(alike, None) or toolchain_for(name)


def cannot_be_installed(program: str) -> bool:
    """Whether a job has this program, and a sandbox would not."""
    return program in RUNNER_PROGRAMS and not toolchain_for(program)


def image_versions(image: str) -> dict[str, str] | None:
    """The toolchains in a well-known image. None for one that only a container engine can run."""
    name = image.partition("@")[0][:300]
    tagged = name if ":" in basename(name) else f"{name}:latest"
    found = {
        toolchain.name: match[1] or LATEST
        for toolchain in TOOLCHAINS
        for pattern in toolchain.images
        if (match := re.fullmatch(rf"(?:.*/)?{pattern}", tagged))
    }
    return found if found or re.fullmatch(rf"(?:.*/)?{PLAIN_IMAGES}", tagged) else None


def action_versions(uses: str, inputs: Mapping[str, str]) -> dict[str, str]:
    """The toolchains that a step sets up, with "" where it leaves the version to the project.
    An input holds the text of the file that its `-file` twin names."""
    action, _, ref = uses.lower().partition("@")

    def first_of(names: list[str]) -> str:
        return next(filter(None, (ref if n == "@" else inputs.get(n) for n in names)), "")

    asked = first_of(INSTALLER_ACTIONS.get(action, "").split())
    listed = re.findall(r"(?<![@\w.])[a-z][\w-]*", asked)
    installed = (toolchain_named(name) or toolchain_named(f"cargo-{name}") for name in listed)
    versions = {toolchain.name: "" for toolchain in installed if toolchain}
    for toolchain in (each for each in TOOLCHAINS if action in each.actions):
        names = toolchain.actions[action].split()
        text = first_of(names)
        pinned = _pins_in(toolchain, basename(inputs.get(f"{names[0]}-file", "")), text)
        lines = [_version_in(toolchain, line) for line in text.splitlines()]
        versions[toolchain.name] = next(pinned, "") or version_in_use(toolchain.name, lines)
    return versions


def matrix_versions(leg: Mapping[str, str]) -> dict[str, str]:
    """An axis such as `go: 1.23` names a version, however the job then installs it."""
    named = ((toolchain_named(re.sub(r"[-_]version$", "", key)), leg[key]) for key in leg)
    versions = {each.name: _version_in(each, text) for each, text in named if each}
    return {name: version for name, version in versions.items() if version[:1].isdigit()}


def version_in_use(name: str, installed: Iterable[str]) -> str:
    """Which one commands get, of the versions that a job installs in turn. A step that names
    none, as setup-uv may, leaves an earlier one's in place."""
    versions = list(filter(None, installed))
    if name in BY_NAME and BY_NAME[name].uses_newest:
        versions.sort(key=version_key)
    return versions[-1] if versions else ""


def job_versions(check: Check) -> dict[str, str]:
    """What the job's image, its set-up steps and its scripts ask for."""
    return {**(image_versions(check.image or "") or {}), **check.tools, **_script_versions(check)}


def wanted_version(toolchain: Toolchain, check: Check, read: ReadFile, cwd: str) -> str:
    """The version that a command in `cwd` had in the check's job; "" if nothing says."""
    of_job, (settings, old) = job_versions(check).get(toolchain.name), toolchain.old_settings
    has_old_settings = any(read_text(read, cwd, name) for name in settings.split())
    pinned = next(_pins_above(toolchain, _all_pins(toolchain), read, cwd), "")
    if toolchain.uses_newest:
        of_job = version_in_use(toolchain.name, [pinned, of_job or ""])
    return (
        _script_versions(check).get(toolchain.name)
        or next(_pins_above(toolchain, toolchain.overrides, read, cwd), "")
        or (None if of_job == LATEST and (toolchain.default or settings) else of_job)
        or pinned
        or (old if has_old_settings else "")
    )


def _script_versions(check: Check) -> dict[str, str]:
    text = "\n".join(
        part for step in (*check.setup, check) for part in (*step.env.values(), step.run)
    )
    return {
        toolchain.name: version
        for toolchain in TOOLCHAINS
        if toolchain.in_script
        for named in re.findall(toolchain.in_script, text)
        if (version := _version_in(toolchain, named))
    }


def _all_pins(toolchain: Toolchain) -> tuple[tuple[str, str], ...]:
    name = f"(?:{'|'.join([toolchain.name, *toolchain.aliases.split()])})"
    mise = rf"""^"?{name}"? *= *(?:\[ *|\{{ *version *= *)?["']([^"']+)"""
    return (
        (".tool-versions", rf"^{name}[ \t]+(\S+)"),
        ("mise.toml .mise.toml .config/mise.toml", mise),
        *toolchain.pins,
    )


def _pins_above(
    toolchain: Toolchain, pins: tuple[tuple[str, str], ...], read: ReadFile, cwd: str
) -> Iterator[str]:
    for folder in (PurePosixPath(cwd), *PurePosixPath(cwd).parents):
        for names, pattern in pins:
            for name in names.split():
                yield from _matches(toolchain, pattern, read_text(read, str(folder), name) or "")


def _pins_in(toolchain: Toolchain, name: str, text: str) -> Iterator[str]:
    for names, pattern in (*_all_pins(toolchain), *toolchain.minimums):
        if name in names.split():
            yield from _matches(toolchain, pattern, text)


def _matches(toolchain: Toolchain, pattern: str, text: str) -> Iterator[str]:
    found = re.search(pattern, text[:100_000], re.M)
    if found and (version := _version_in(toolchain, found[1])):
        yield version


def _version_in(toolchain: Toolchain, text: str) -> str:
    """What `v1.22.x`, `^8.1` or `stable` asks for; "" if it is no version."""
    text = _NODE_MAJORS.get(text.strip().lower(), text.strip())
    if _ANY_RELEASE.fullmatch(text):
        return LATEST
    if not (found := _NUMBERED.fullmatch(text)):
        return text if OTHER_BUILD.fullmatch(text) else ""
    number = found["number"].removeprefix("1.") if toolchain.name == "java" else found["number"]
    kept = {">": 0, ">=": 0, "^": 1, "~": 2}.get(found["range"])
    return ".".join(number.split(".")[:kept]) or LATEST
