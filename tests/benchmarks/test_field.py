import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.repos import Repo

WORKFLOW = """on: push
jobs:
  style: {runs-on: ubuntu-latest, steps: [run: pip install ruff, run: ruff format --check .]}
  test: {runs-on: ubuntu-latest, steps: [{run: "%s"}]}
"""


@pytest.mark.real
@pytest.mark.skipif(os.geteuid() != 0, reason="only root has a network to itself")
def test_each_clone_gets_a_row_and_other_hosts_are_refused(tmp_path):
    files = {"shop.py": "import os\n\nprint(os)\n"}
    scripts = {"sound": "python3 shop.py", "online": "git ls-remote https://elsewhere.invalid/x"}
    for name, script in scripts.items():
        Repo.create(tmp_path / name).commit(files | {".github/workflows/ci.yml": WORKFLOW % script})

    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.field", tmp_path],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=True,
    )

    online, sound = (row.split(" | ") for row in done.stdout.splitlines()[2:4])
    assert (sound[3:5], sound[5][:5], sound[6][:6]) == (["test", "can replay"], "green", "proven")
    assert online[5].startswith("red")
    assert "(no elsewhere.invalid)" in online[5]
    assert "agrees in 1 of 2, or 1 of 1 without" in done.stdout
