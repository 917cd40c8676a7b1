"""Reads the version, or the range of versions, that a file gives each package."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from stitch_action.project_files import decoded
from stitch_action.tools.lock_files import LOCK_FILES

_NAME = r"@?[A-Za-z][\w./-]*+"
_CLAUSE = r"[<>=!~^]++ ?\d[\w.*+!-]*+"
SPEC = rf"""(?:{_CLAUSE}|v?\d[\w.*+-]*+|[0-9a-f]{{40,64}})(?:[ ,|"']{{0,4}}{_CLAUSE})*+"""
# Manifests of every format put a version close after its package's name: `a==1`, `"a": "^1"`,
# `a = { version = "1" }`, `a v1`, `uses: a@v1`, `FROM a:1`. A file like .nvmrc has it alone.
_MENTION = re.compile(
    rf"(?:^|(?<![\w./@-])(?P<name>{_NAME})(?:\[[\w, -]*\])?(?:</artifactId>\s*<version>"
    rf"""|[ \t"'=:,@({{]{{0,8}}?(?:[Vv]ersion[ "'=:]{{1,4}}?)?))(?P<spec>{SPEC})""",
    re.MULTILINE,
)

Release = tuple[int, ...]


def specs_in(path: str, content: bytes | None) -> dict[str, set[str]]:
    """By the package's name, as the file spells it."""
    text, found = _text(content), defaultdict(set)
    file = PurePosixPath(path).name
    if pin := next((lock.pin for lock in LOCK_FILES if fnmatchcase(file, lock.name)), ""):
        # A package in another's node_modules is that one's affair.
        name = r"(?:@[\w.-]++/)?[\w.-]++" if "node_modules" in pin else _NAME
        pairs = re.findall(pin.replace("NAME", f"({name})", 1).replace("NAME", name), text, re.M)
    else:
        pairs = _MENTION.findall(text)
    for name, spec in pairs:
        found[name].add(spec)
    return dict(found)


def without_specs(content: bytes | None) -> str:
    """Equal for two manifests that differ only in versions."""
    text = _MENTION.sub(lambda m: m[0].removesuffix(m["spec"]).rstrip(" "), _text(content))
    return text.rstrip()


def release_of(spec: str) -> Release:
    """The highest version that it names, for comparing: `>=1.4,<2.0` gives (2,)."""
    numbers = re.findall(r"(?<![\w.+-])v?(\d{1,9}(?:\.\d{1,9})*+)(?![\da-f]{8})", spec)
    return max((_numbers(re.sub(r"(\.0+)+$", "", each)) for each in numbers), default=())


def is_range(spec: str) -> bool:
    return bool(re.search(r"[<>~^*]", spec))


def same_package(name: str) -> str:
    """Equal for the ways to spell one package."""
    return re.sub(r"[-_.]+", "-", name).lower()


def name_pattern(name: str) -> str:
    """Matches each of those ways in lower case."""
    return re.escape(same_package(name)).replace(r"\-", "[-_.]")


def _numbers(version: str) -> Release:
    return tuple(map(int, version.split(".")))


def _text(content: bytes | None) -> str:
    return decoded(content or b"")
