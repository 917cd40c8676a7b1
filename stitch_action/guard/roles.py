"""What a file is for, told from its path."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable

from stitch_action import tools
from stitch_action.languages.files import matches, matching
from stitch_action.tools.manifests import DEPENDENCY_GLOBS, is_dependency_file

_GENERATED_MARK = re.compile(
    rb"^[ \t]*(?:#|//|/\*|\*|<!--|--|;|\"\"\")[^\n]{0,200}?(?:@generated\b"
    rb"|generated\b[^\n]{0,200}(?:\n[^\n]{0,200})?\b(?:do not|don't) (?:edit|modify)"
    rb"|do not (?:edit|modify)[^\n]{0,200}generated\b|this file (?:is|was) auto-?generated)",
    re.I | re.M,
)


def _matcher(*globs: str) -> Callable[[str], bool]:
    return lambda path: matches(path, globs)


_CI_FILES = (
    *(".github/workflows/*", ".github/actions/*", ".gitlab/*.yml", ".gitlab/*.yaml", ".ci/*"),
    *("*.gitlab-ci.yml", "*.gitlab-ci.yaml", ".gitlab-ci*", ".circleci/*", ".buildkite/*"),
    *(".travis.yml", "azure-pipelines*", "Jenkinsfile*", "*appveyor.yml", ".drone.yml"),
    *("bitbucket-pipelines.yml", ".woodpecker*", ".cirrus.yml", ".gitea/*", ".forgejo/*"),
    *("ci/*.yml", "ci/*.yaml", "action.yml", "action.yaml"),
)
_TASK_FILES = (
    *("[Mm]akefile", "GNUmakefile", "Makefile.*", "*.mk", "[Jj]ustfile", "Rakefile", "*.rake"),
    *("Taskfile*.y*ml", "tox.ini", "tox.toml", "noxfile.py", "dodo.py", "[Gg]runtfile.*"),
    *("[Gg]ulpfile.*", "magefile.go", "*lefthook.y*ml", "gradlew*", "mvnw*", "build.xml", "*.sln*"),
    *("CMakeLists.txt", "*.cmake", "meson.build", "BUILD", "*.bazel", "*.bzl", "build.zig"),
    *("build.rs", "buildSrc/*"),
)
_GOVERN_CHECKS = (*_CI_FILES, *_TASK_FILES, *tools.SETTINGS_GLOBS)
is_ci_file = _matcher(*_CI_FILES)
# What settings look like, whichever tool reads them: dotfiles first of all.
_looks_like_settings = _matcher(
    *(".*", ".*/*", "*.config.*", "*.conf.js", "*.neon", "*.neon.*", "*.props", "*.targets"),
    *("*[-_.]baseline.*", "baseline.*", "*suppressions.*", "*lint*.y*ml", "*lint*.json"),
    *("config/*/*.xml", "*ruleset*.xml", "testng*.xml", "sorbet/*", "config/test.exs"),
    *("global.json", "*.config", "*[-_]config.json", "*rules.json"),
    *("*coverage*.json", "*threshold*"),
)
_SETTINGS_AT_THE_TOP = re.compile(
    r"(?!(config|settings|app|data|openapi|swagger)\b)"
    r"[^/]*\.(toml|ini|cfg|xml|ya?ml|properties)(\.dist)?"
)
_is_a_note = _matcher(".*/*.md", ".gitkeep", ".keep", ".mailmap", ".env.example", ".*/*.txt")
is_test_data = _matcher(
    *("testdata/*", "test_data/*", "test-data/*", "fixtures/*", "__fixtures__/*", "golden/*"),
    *("Fixtures/*", "TestData/*", "cassettes/*"),
)
is_snapshot = _matcher(
    *("*.snap", "*.snap.*", "*.ambr", "*.golden", "*.golden.*", "*.approved.*", "*.verified.*"),
    *("*.expected", "*.expected.*", "__snapshots__/*", "*.snapshot", "*-snapshots/*"),
    *("snapshots/*", "expected/*", "expected*.txt", "expected*.json", "expected*.csv"),
)
_has_generated_name = _matcher("*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*.pb.go", "*.min.js")


def is_settings(path: str) -> bool:
    """Whether a file may say how checks run, or what git ignores, whatever a command names."""
    if matches(path, _GOVERN_CHECKS):
        return True
    is_likely = _looks_like_settings(path) or _SETTINGS_AT_THE_TOP.fullmatch(path)
    return bool(is_likely) and not _is_a_note(path) and not is_dependency_file(path)


def may_start_checks(paths: Iterable[str]) -> list[str]:
    found = matching(paths, (*_GOVERN_CHECKS, *DEPENDENCY_GLOBS))
    return [path for path in found if not tools.is_lock_file(path)]


def is_generated(path: str, content: bytes) -> bool:
    """Whether a program writes this file, so that only that program should change it."""
    if tools.is_lock_file(path) or _has_generated_name(path):
        return True
    first_lines = content[:2000].removeprefix(BOM_UTF8).splitlines()[:12]
    return bool(_GENERATED_MARK.search(b"\n".join(first_lines)))
