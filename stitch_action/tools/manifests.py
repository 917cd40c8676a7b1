"""Package managers' manifests: which entries are dependencies, and which settings of checks."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any, Literal

from stitch_action.languages import Node, parse
from stitch_action.languages.files import matches
from stitch_action.tools import LOCK_FILE_GLOBS
from stitch_action.tools.settings_files import TextFile, data_of

EntryKind = Literal["config", "dependency", "other"]
Key = tuple[str, ...]

REQUIREMENT_LISTS = (
    *("*requirements*.txt", "*requirements*.in", "*constraints*.txt"),
    *("**/requirements/*.txt", "**/requirements/*.in"),
)
# Manifests that are judged whole, where the others are judged key by key.
PLAIN_MANIFESTS = (
    *("go.mod", "go.work", "Pipfile", "environment*.yml", "environment*.yaml", "Gemfile"),
    *("*.gemspec", "composer.json", "pom.xml", "*.gradle", "*.gradle.kts", "*.[cfv][sb]proj"),
    *("*.versions.toml", "Directory.Packages.props", "*.sbt", "mix.exs", "pubspec.yaml", "*.cabal"),
    *("Package.swift", "Podfile", "deps.edn", "project.clj", "conanfile.*", "vcpkg.json"),
)
DEPENDENCY_GLOBS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "package.json", "Cargo.toml"),
    *(glob.removeprefix("**/") for glob in REQUIREMENT_LISTS),
    *PLAIN_MANIFESTS,
    *LOCK_FILE_GLOBS,
)

# The first glob that fits the start of a key decides. Any other key is a setting.
_KINDS: dict[str, list[tuple[EntryKind, str]]] = {
    "pyproject.toml": [
        ("dependency", "project/*dependencies dependency-groups build-system/requires"),
        ("dependency", "tool/poetry/*dependencies tool/poetry/group tool/poetry/extras"),
        ("dependency", "tool/poetry/source tool/uv/*dependencies tool/uv/sources tool/uv/index*"),
        ("dependency", "tool/pdm/*dependencies tool/hatch/envs/*/*dependencies tool/pixi/*dep*"),
        ("config", "project/requires-python project/entry-points/pytest11 tool/poetry/plugins"),
        ("other", "project tool/poetry tool/setuptools* tool/flit tool/hatch/build tool/maturin"),
        ("other", "tool/hatch/version tool/bump*version tool/commitizen tool/towncrier"),
    ],
    "setup.cfg": [
        ("dependency", "options/*require* options.extras_require"),
        ("config", "options.entry_points/pytest11"),
        ("other", "metadata options* bdist* sdist egg_info bumpversion*"),
    ],
    "setup.py": [
        ("dependency", "*require* *deps *dependencies"),
        ("config", "cmdclass test_* entry_points package_dir"),
        ("other", "*"),
    ],
    "package.json": [
        ("dependency", "*[dD]ependencies* overrides resolutions pnpm packageManager"),
        ("other", "version description keywords homepage bugs license author contributors"),
        ("other", "repository funding files private publishConfig bin"),
    ],
    "Cargo.toml": [
        ("dependency", "*dependencies target workspace/dependencies patch replace"),
        ("config", "package/auto* package/edition package/build package/metadata"),
        ("other", "package workspace/package badges"),
    ],
}
_REQUIREMENT_NAME = re.compile(r"(?:.*#egg=)?([A-Za-z0-9][\w.-]*)")


def is_dependency_file(path: str) -> bool:
    return matches(path, DEPENDENCY_GLOBS)


def is_plain_manifest(path: str) -> bool:
    return is_among(path, PLAIN_MANIFESTS)


def is_among(path: str, globs: tuple[str, ...]) -> bool:
    return matches(path, [glob.removeprefix("**/") for glob in globs])


def changed_entries(before: TextFile, after: TextFile, kind: EntryKind) -> list[Key]:
    if PurePosixPath(after.path).name not in _KINDS and not is_among(after.path, REQUIREMENT_LISTS):
        return []
    had, has = (dict(_entries(side, kind)) for side in (before, after))
    return [key for key in {**had, **has} if had.get(key) != has.get(key)]


def package_in(key: Key) -> str:
    """The package that a dependency's entry is about."""
    return key[-2] if key[1:] and key[-1] == "version" else key[-1]


def required_names(manifest: TextFile) -> list[str]:
    """Unlike `declared_names`, with no group's name, and not its own."""
    return [package_in(key) for key, _ in _entries(manifest, "dependency")]


def declared_names(manifest: TextFile) -> set[str]:
    """The packages that it depends on, and its own name."""
    if is_plain_manifest(manifest.path):
        return set(re.findall(r"[\w./~-]+", manifest.text))
    data = {} if manifest.path.endswith(".py") else data_of(manifest)
    values = (value for key, value in _flatten(data) if key[-1:] == ("name",) and len(key) < 4)
    # Every value in setup.cfg is a list of words.
    names = {str(n) for value in values for n in (value if isinstance(value, list) else [value])}
    return names | {part for key, _ in _entries(manifest, "dependency") for part in key[1:]}


def _entries(file: TextFile, wanted: EntryKind) -> Iterator[tuple[Key, Any]]:
    name = PurePosixPath(file.path).name
    if name not in _KINDS:
        lines = [" ".join(words) for words in data_of(file)]
        yield from _requirements(("requirements",), lines) if wanted == "dependency" else ()
        return
    data = (
        _setup_arguments(parse(file.path, file.text).root) if name == "setup.py" else data_of(file)
    )
    if not isinstance(data, dict):  # it does not parse, so the words are all there is to compare
        yield (name,), re.findall(r"\w+", file.text)
        return
    for key, value in _flatten(data):
        if _kind_of(name, key) != wanted:
            continue
        if wanted == "dependency" and isinstance(value, list):
            yield from _requirements(key, [str(item) for item in value])
        else:
            yield key, value


def _kind_of(name: str, key: Key) -> EntryKind:
    for kind, globs in _KINDS[name]:
        for glob in (glob.split("/") for glob in globs.split()):
            if len(glob) <= len(key) and all(map(fnmatchcase, key, glob)):
                return kind
    return "config"


def _flatten(data: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _flatten(value, (*key, str(name)))
    else:
        yield key, data


def _requirements(key: Key, lines: list[str]) -> Iterator[tuple[Key, Any]]:
    from packaging.requirements import InvalidRequirement, Requirement

    found: dict[str, set[str]] = {}
    for line in lines:
        named = _REQUIREMENT_NAME.match(line)
        try:
            meaning = str(Requirement(line))
        except InvalidRequirement:
            meaning = line
        found.setdefault(named[1] if named else line, set()).add(meaning)
    yield from (((*key, name), meanings) for name, meanings in found.items())


def _setup_arguments(root: Node) -> dict[str, list[str]]:
    """The words under each keyword and each variable, as setup.py cannot be run to find out."""
    found: dict[str, list[str]] = {}
    for node in root.walk():
        name = node.get("left").text if node.kind == "assign" else node.text
        if node.kind in ("assign", "pair") and _kind_of("setup.py", (name.lower(),)) != "other":
            strings = (part.text for part in node.last.walk() if part.kind == "string")
            found.setdefault(name.lower(), []).extend(strings)
    return {name: words for name, words in found.items() if name != "python_requires"}
