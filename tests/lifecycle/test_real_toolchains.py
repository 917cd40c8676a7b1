"""CI runs this machine's tools. stitch has none of them on PATH, no key, and must fetch its own."""

import json

import pytest

from tests.lifecycle.formatters import FORMATTERS, break_formatting
from tests.support.bare_path import bare_path

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("rust_without_rustup")]


@pytest.mark.parametrize("replayable", [True, False], ids=["replayed", "log only"])
@pytest.mark.parametrize("name", FORMATTERS)
def test_a_formatter_failure_is_fixed_with_no_key(github, tmp_path, name, replayable):
    source = break_formatting(github, name, replayable=replayable)

    def handle(env):
        output, _ = github.spawn(env | {"PATH": bare_path(tmp_path / "bin")}).communicate()
        return json.loads(output)

    results = github.forge.drain(handle)

    first, last = results[0], results[-1]
    assert first["proof"] == ("local" if replayable else "none"), first["reason"]
    assert first["files_changed"] == [source], first["reason"]
    assert (last["status"], last["proof"]) == ("fixed", "ci"), last["reason"]


def test_a_crate_with_no_lock_file_is_replayed_with_the_releases_of_its_day(github):
    manifest = '[package]\nname = "a"\nversion = "0.1.0"\n[dependencies]\nitoa = "1"\n'
    test = '#[test]\nfn old() {\n    assert!(include_str!("../Cargo.lock").contains("1.0.5"));\n}\n'
    files = {"Cargo.toml": manifest, "src/lib.rs": test, ".gitignore": "target\n"}
    github.forge.runner = lambda job, files: ("success", "")
    github.start({"test": "cargo test\ncargo fmt --check"}, files=files)
    github.forge.runner = lambda job, files: ("failure", "Diff in src/lib.rs:1:\n-\n")
    github.propose({"src/lib.rs": f"{test}fn  ugly() {{}}\n"})
    github.forge.runs[-1].jobs[0].finished_at = "2023-01-01T00:00:00Z"

    result = github.next_event("--dry-run")

    assert (result["proof"], result["files_changed"]) == ("local", ["src/lib.rs"]), result["reason"]
    assert not result["remaining"]
