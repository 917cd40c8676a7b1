"""CI runs this machine's tools. stitch has none of them on PATH, no key, and must fetch its own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import tomli

from tests.support.bare_path import bare_path

pytestmark = pytest.mark.real

FIXTURES = tomli.loads((Path(__file__).parents[1] / "tools/fixtures.toml").read_text())
FORMATTERS = (
    *("gofmt", "cargo fmt", "mvn spotless:apply", "gradle spotlessApply", "dotnet format"),
    *("clang-format", "terraform fmt"),
)


@pytest.fixture(autouse=True)
def rust_without_rustup(monkeypatch):
    """The simulated CI has another home, where rustup finds no toolchain."""
    sysroot = subprocess.getoutput("rustc --print sysroot")
    monkeypatch.setenv("PATH", f"{sysroot}/bin", prepend=os.pathsep)


@pytest.mark.parametrize("replayable", [True, False], ids=["replayed", "log only"])
@pytest.mark.parametrize("name", FORMATTERS)
def test_a_formatter_failure_is_fixed_with_no_key(github, tmp_path, name, replayable):
    case = FIXTURES[name]
    assert shutil.which(name.split()[0]), f"The simulated CI needs {name} on PATH."
    github.start({"test": "true"}, files={".gitignore": "target\nbuild\n.gradle\n"})
    ci = github.forge.ci_files({"test": case["check"]})
    if not replayable:
        ci = {path: text.replace("ubuntu", "windows") for path, text in ci.items()}
    github.forge.push(case["files"] | ci, "feature")

    def handle(env):
        output, _ = github.spawn(env | {"PATH": bare_path(tmp_path / "bin")}).communicate()
        return json.loads(output)

    results = github.forge.drain(handle)
    first, last = results[0], results[-1]

    assert first["proof"] == ("local" if replayable else "none"), first["reason"]
    assert first["files_changed"] == list(case["files"])[:1], first["reason"]
    assert (last["status"], last["proof"]) == ("fixed", "ci")
