import gc
import os
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from stitch_action.redaction import held
from tests.support.repos import Repo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

gc.set_threshold(100_000)  # as the command does

FOREIGN_PREFIXES = ("ANTHROPIC_", "OPENAI_", "STITCH_", "GITHUB_", "GITLAB_", "CI_", "INPUT_")


def pytest_xdist_auto_num_workers():
    """A worker often waits for a process or a socket, so one for each core leaves cores idle."""
    return os.cpu_count() + 1


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path_factory):
    """No test sees this machine's credentials, its CI, its git settings or its history file."""
    for name in list(os.environ):
        if name.startswith(FOREIGN_PREFIXES) or name in ("CI", "DEBUG", "PYTHONDONTWRITEBYTECODE"):
            monkeypatch.delenv(name)
    base = tmp_path_factory.getbasetemp()
    monkeypatch.setenv("STITCH_HISTORY_PATH", f"{base}/{uuid.uuid4()}.db")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{base}/no-engine.sock")
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setattr(held, "_held", set())  # one test's secrets would be masked in the next
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.fixture
def repo(tmp_path):
    """An empty git repository on the branch main."""
    return Repo.create(tmp_path / "repo")
