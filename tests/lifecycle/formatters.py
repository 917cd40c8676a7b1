"""Formatting faults in several languages, which a simulated CI finds with this machine's tools."""

import shutil
from pathlib import Path

import tomli
import yaml

FIXTURES = tomli.loads((Path(__file__).parents[1] / "tools/fixtures.toml").read_text())
FORMATTERS = (
    *("gofmt", "cargo fmt", "mvn spotless:apply", "gradle spotlessApply", "dotnet format"),
    *("clang-format", "terraform fmt"),
)


def break_formatting(team, name, *, replayable):
    """Pushes the branch `feature` to GitHub, and returns the file that is wrong in it."""
    case, forge = FIXTURES[name], team.forge
    assert shutil.which(name.split()[0]), f"The simulated CI needs {name} on PATH."
    team.start({"test": "true"}, files={".gitignore": "target\nbuild\n.gradle\n"})
    ci = yaml.safe_load(forge.ci_files({"test": case["check"]})[forge.ci_path])
    ci["jobs"]["test"]["runs-on"] = "ubuntu-latest" if replayable else "windows-latest"
    forge.push(case["files"] | {forge.ci_path: yaml.dump(ci)}, "feature")
    return next(iter(case["files"]))
