"""What `setup --dispatch` and `setup --step` do to a project's own CI files."""

import pytest
import yaml
from click.testing import CliRunner

from stitch_action.cli.main import stitch
from tests.onboarding.projects import GITLAB, files_of, workflow
from tests.simulators.ci_files import load

CI = ".github/workflows/ci.yml"
JOB = "jobs:\n  lint:\n    runs-on: ubuntu-latest\n"
STEPS = "    steps:\n      - uses: actions/checkout@v7\n      - run: ruff check .\n"
STEP = {"uses": "org/stitch/step@v1", "if": "failure()"}


def edited(repo, ask, path, text, flag):
    """The file's data after `setup`, which must keep every character, and settle at once."""
    repo.write({path: text})
    assert ask("setup", flag)["ok"]
    after = repo.read(path)
    remaining = iter(after)
    assert all(character in remaining for character in text)
    assert "\r" not in text or after.count("\n") == after.count("\r\n")
    assert ask("setup", flag)["written"] == []
    return load(after.encode())


@pytest.mark.parametrize(
    "on",
    [
        "on: push # always\n",
        "on: [push, pull_request]\n",
        "'on':\n- push\n",
        "on: {push: {branches: [main]}}\n",
        "on:\r\n    push:\r\n        branches: [main]\r\n\r\n# The jobs\r\n",
    ],
)
def test_workflow_dispatch_is_added(repo, ask, on):
    repo.write({".stitch.yml": "max_attempts: 2 # ours"})
    jobs = (JOB + STEPS).replace("\n", "\r\n" if "\r" in on else "\n")
    data = edited(repo, ask, CI, on + jobs, "--dispatch")
    assert "workflow_dispatch" in data.get("on", data.get(True))
    assert repo.read(".stitch.yml") == "max_attempts: 2 # ours\ndispatch: [ci.yml]"
    assert ask("doctor").proofs == {"lint": "ci"}


def test_unasked_or_where_it_may_deploy_a_workflow_is_left_alone(repo, ask):
    repo.write(workflow(on=["push"]) | workflow("ship.yml", on=["push"], run="npm publish"))
    before = files_of(repo)
    assert "`stitch setup --dispatch`" in ask("setup").about("dispatch", "warning")
    assert before.items() <= files_of(repo).items()
    assert ask("setup", "--dispatch")["written"] == [CI]


@pytest.mark.parametrize(("answer", "is_added"), [("\n", True), ("n\n", False)])
def test_at_a_terminal_it_asks(repo, monkeypatch, answer, is_added):
    monkeypatch.setattr("stitch_action.cli.setup.is_interactive", lambda: True)
    repo.write(workflow(on=["push"]))
    done = CliRunner().invoke(stitch, ["setup", "--repo", str(repo.path)], input=answer)
    assert f"Edit {CI}" in done.stdout
    assert ("workflow_dispatch" in repo.read(CI)) == is_added


@pytest.mark.parametrize(
    "steps",
    [
        STEPS.rstrip(),
        "    steps:\n    - run: |\n        ruff check .\n        # done\n\n# Next\nenv: {}\n",
        "    steps:\n      - run: |+\n          ruff check .\n\n    env: {A: b}\n",
        "    steps: [{run: ruff check .}] # short\n",
        "    steps:\n      -   run: &lint ruff check .\n\n      -   run: *lint\n",
    ],
)
def test_the_step_ends_a_github_job(repo, ask, steps):
    text = f"on: push\n{JOB}{steps}"
    wanted = yaml.safe_load(text)
    wanted["jobs"]["lint"]["steps"].append(STEP)
    assert edited(repo, ask, CI, text, "--step") == wanted


def test_it_follows_the_checkout_and_doctor_names_who_would_gain(repo, ask):
    steps = [{"uses": "actions/checkout@v7", "with": {"path": "src"}}]
    steps += [{"run": "pip install -e .", "env": {"PIP_INDEX_URL": "${{ secrets.INDEX }}"}}]
    repo.write(workflow(steps=[*steps, {"run": "ruff check .", "working-directory": "src"}]))
    repo.write(workflow("types.yml", "Types", run="mypy ."))
    assert "the job: lint." in ask("doctor").about("step", "warning")
    assert ".github/workflows/types.yml" not in ask("setup", "--step")["written"]
    last = yaml.safe_load(repo.read(CI))["jobs"]["lint"]["steps"][-1]
    assert last == STEP | {"with": {"working-directory": "src"}}
    assert not ask("doctor").about("step")


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        ("", {"extends": [".stitch-step"]}),
        ("  extends: .base # shared\n", {"extends": [".base", ".stitch-step"]}),
        (
            "  after_script:\n    - echo done\n  artifacts:\n    paths: [out]\n",
            {
                "extends": [".stitch-step"],
                "after_script": ["echo done", (".stitch-step", "after_script")],
                "artifacts": {"paths": ["out", "stitch-fix.json"]},
            },
        ),
    ],
)
def test_a_gitlab_job_extends_the_hidden_one(repo, ask, lines, wanted):
    repo.write({GITLAB: "include: ci/jobs.yml\n.base: {image: python}\n"})
    text = f"lint:\n  script: ruff check .\n{lines}\n# Tests\ntest:\n  script: pytest\n"
    data = edited(repo, ask, "ci/jobs.yml", text, "--step")
    assert data == {"lint": {"script": "ruff check ."} | wanted, "test": {"script": "pytest"}}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (GITLAB, "default: {after_script: [./clean]}\nlint: {script: ruff check .}\n"),
        (GITLAB, "lint: {script: ruff check ., artifacts: {when: on_success}}\n"),
        (CI, f"on: push\n{JOB}    steps: &all [run: ruff check .]\n  other: {{steps: *all}}\n"),
    ],
)
def test_where_more_would_change_the_step_is_left_to_the_user(repo, ask, path, text):
    repo.write({path: text})
    assert "could not be added to lint" in ask("setup", "--step").about("step", "problem")
    assert repo.read(path).endswith(text)
