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
