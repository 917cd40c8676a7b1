"""The step as users get it: under act and gitlab-ci-local, in a job where stitch is not installed.

A script stands in for actions/upload-artifact, which needs GitHub's own service.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from stitch_action.step.artifact import ARTIFACT_FILE, parse_artifact
from tests.lifecycle.team import GOOD, PROJECT, UNUSED_IMPORT
from tests.packaging.image import ROOT
from tests.support.repos import STITCH, Repo

pytestmark = pytest.mark.real
WORKFLOW = """\
on: push
jobs:
  lint:
    runs-on: ubuntu-latest
    strategy: {matrix: {rules: [F]}}
    steps:
      - uses: actions/checkout@v7
      - run: ruff check --select ${{ matrix.rules }} .
      - uses: org/stitch/step@v1
        if: failure()
"""
UPLOAD = """\
inputs: {name: {}, path: {}, overwrite: {}, retention-days: {}}
runs:
  using: composite
  steps:
    - shell: bash
      run: mkdir "$OUT/${{ inputs.name }}" && cp "${{ inputs.path }}" "$OUT/${{ inputs.name }}"
"""
PIPELINE = "include: templates/stitch.yml\nlint: {extends: .stitch-step, script: [ruff check .]}\n"


@pytest.fixture
def mirror(tmp_path):
    """This checkout, as it would be published."""
    repo = Repo.create(tmp_path / "org/stitch.git")
    for name in ("stitch_action", "step"):
        shutil.copytree(ROOT / name, repo.path / name, ignore=shutil.ignore_patterns("*.pyc"))
    repo.commit({n: (ROOT / n).read_bytes() for n in ("pyproject.toml", "README.md", "LICENSE")})
    repo.git("tag", "1")
    return repo.path


def run_without_stitch(repo, tmp_path, *command):
    own = Path(STITCH).parent
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ruff").symlink_to(own / "ruff")
    path = [str(tmp_path / "bin"), *(p for p in os.get_exec_path() if Path(p) != own)]
    env = os.environ | {"PATH": os.pathsep.join(path), "ACT_DISABLE_VERSION_CHECK": "1"}
    return subprocess.run(command, cwd=repo.path, env=env, capture_output=True, text=True)


def assert_fixed(done, files):
    assert (done.returncode, len(files)) == (1, 1), done.stdout + done.stderr
    artifact = parse_artifact(files[0].read_bytes())
    assert (artifact.passes, artifact.files["shop.py"].after.decode().strip()) == (
        True,
        GOOD.strip(),
    )


def test_the_action(repo, tmp_path, mirror):
    repo.commit(PROJECT | UNUSED_IMPORT | {".github/workflows/ci.yml": WORKFLOW})
    upload = Repo.create(tmp_path / "upload")
    upload.commit({"action.yml": UPLOAD})
    done = run_without_stitch(
        *(repo, tmp_path, "act", "push", "-P", "ubuntu-latest=-self-hosted", "--no-cache-server"),
        *("--action-offline-mode", "--container-daemon-socket", "-"),
        *("--action-cache-path", tmp_path / "cache", "--env", f"OUT={tmp_path}"),
        *("--local-repository", f"org/stitch@v1={mirror}"),
        *("--local-repository", f"actions/upload-artifact@v7={upload.path}"),
    )
    assert_fixed(done, list(tmp_path.glob(f"stitch-fix-*/{ARTIFACT_FILE}")))


def test_the_hidden_job(repo, tmp_path, mirror):
    component = {"templates/stitch.yml": (ROOT / "templates/stitch.yml").read_text()}
    repo.commit(PROJECT | UNUSED_IMPORT | component | {".gitlab-ci.yml": PIPELINE})
    given = {"CI_REPOSITORY_URL": f"file://{tmp_path}/a/b.git", "CI_PROJECT_PATH": "a/b"}
    done = run_without_stitch(
        *(repo, tmp_path, "gitlab-ci-local", "lint", "--force-shell-executor", "--shell-isolation"),
        *("--home", tmp_path, f"--ignore-predefined-vars={','.join(given)}"),
        *(f"--variable={name}={value}" for name, value in given.items()),
    )
    assert_fixed(done, list(repo.path.glob(f".gitlab-ci-local/artifacts/lint/{ARTIFACT_FILE}")))
