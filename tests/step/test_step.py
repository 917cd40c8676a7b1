"""`stitch step`, in a job's checkout after a failure."""

import pytest
from click.testing import CliRunner

from stitch_action.cli.main import stitch
from stitch_action.step.artifact import ARTIFACT_FILE, parse_artifact
from tests.lifecycle.team import GOOD, PROJECT, UNUSED_IMPORT
from tests.onboarding.projects import files_of, workflow

IN_JOB = {"GITHUB_JOB": "lint", "GITHUB_WORKFLOW_REF": "a/b/.github/workflows/ci.yml@refs/heads/x"}
UGLY = {"shop.py": GOOD.replace("(prices)\n", "( prices )\n")}


@pytest.fixture
def step(repo, tmp_path, monkeypatch):
    def run(**env):
        monkeypatch.chdir(repo.path)
        before = files_of(repo)
        done = CliRunner().invoke(
            stitch,
            ["step", str(tmp_path)],
            env=IN_JOB | env | {"RUFF_NO_CACHE": "true"},
            catch_exceptions=False,
        )
        assert (files_of(repo), done.output.count("\n")) == (before, 1)
        file = tmp_path / ARTIFACT_FILE
        return parse_artifact(file.read_bytes()) if file.exists() else None

    return run


def scripts(*commands):
    return workflow(steps=[{"run": command} for command in commands])


def test_only_lint_is_repeated_and_only_the_fixers_changes_are_kept(repo, step, tmp_path):
    ran = tmp_path / "ran"
    others = [f"pip install . 2> {ran}", f"pytest --junit-xml {ran}", f"./send {ran}"]
    repo.commit(PROJECT | UGLY | scripts(*others, "ruff format .", "git diff --exit-code"))
    # As the job left it: formatted already, and with a token in a tracked file.
    repo.write({"shop.py": GOOD, "ruff.toml": PROJECT["ruff.toml"] + "# token\n", "new.py": "x=1"})
    artifact = step()
    assert {path: file.after for path, file in artifact.files.items()} == {"shop.py": GOOD.encode()}
    assert not ran.exists()


def test_the_leg_of_the_matrix_and_a_linter_inside_a_task(repo, step):
    makefile = "one:\n\tpytest\ntwo:\n\truff check .\n\tpytest\n"
    ci = workflow(run="make ${{ matrix.goal }}", strategy={"matrix": {"goal": ["one", "two"]}})
    repo.commit(PROJECT | UNUSED_IMPORT | ci | {"Makefile": makefile})
    assert step(JOB_MATRIX='{"goal": "one"}') is None
    assert step(JOB_MATRIX='{"goal": "two"}').passes


def test_a_job_from_another_repository_and_a_partial_fix(repo, step, tmp_path):
    called = {".github/workflows/ci.yml": "jobs: {ci: {uses: a/ci/.github/workflows/x.yml@v1}}"}
    repo.commit(PROJECT | called | {"shop.py": "import os\n\nprint(missing)\n"})
    (tmp_path / "1.sh").write_text("ruff check .\n")
    artifact = step(RUNNER_TEMP=str(tmp_path))
    assert (artifact.passes, list(artifact.files)) == (False, ["shop.py"])


def test_a_configured_fix(repo, step):
    config = "checks: [{name: lint, run: grep -q new a.txt, fix: echo new > a.txt}]"
    repo.commit(scripts("./check") | {".stitch.yml": config, "a.txt": "old\n"})
    assert step().files["a.txt"].after == b"new\n"


def test_it_refuses_to_run_outside_a_job(repo):
    repo.commit(PROJECT)
    done = repo.stitch("step", ".")
    assert (done.code, "only inside a CI job" in done.stderr) == (2, True)


@pytest.mark.parametrize(("env", "is_repeated"), [({}, True), ({"A": "${{ secrets.A }}"}, False)])
def test_a_task_with_an_unread_part_is_not_repeated_beside_a_secret(
    repo, step, tmp_path, env, is_repeated
):
    makefile = f"lint:\n\tmkfifo {tmp_path}/ran || true\n\truff check .\n"
    repo.commit(PROJECT | workflow(run="make lint", env=env) | {"Makefile": makefile})
    step()
    assert (tmp_path / "ran").exists() == is_repeated
