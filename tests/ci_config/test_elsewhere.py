"""CI that is defined outside the repository, and actions that wrap a tool."""

import pytest

from stitch_action.ci_config.discovery import check_for_job
from stitch_action.ci_config.elsewhere import Elsewhere
from stitch_action.ci_config.files import CiFiles
from stitch_action.config.schema import Config
from tests.ci_config.support import PIPELINE, WORKFLOW, reader

CALLED = "on: {workflow_call: {inputs: {folder: {default: .}}}}\njobs:\n  lint: "
SHIP = "  ship: {steps: [run: npm publish]"
SHARED = {
    ".github/workflows/lint.yml": CALLED + "{steps: [run: 'ruff check ${{ inputs.folder }}']}",
    ".github/workflows/outer.yml": CALLED + "{uses: ./.github/workflows/lint.yml}",
    ".github/workflows/own.yml": CALLED + "{steps: [uses: $/lint]}",
    ".github/workflows/ship.yml": CALLED + "{steps: [run: ruff check ., uses: acme/ci/last@v1]}",
    ".github/workflows/loop.yml": CALLED + "{uses: acme/ci/.github/workflows/loop.yml@v1}",
    ".github/workflows/beside.yml": CALLED + "{steps: [run: ruff check .]}\n" + SHIP + "}",
    ".github/workflows/then.yml": CALLED
    + "{steps: [run: ruff check .]}\n"
    + SHIP
    + ", needs: lint}",
    ".github/workflows/broken.yml": "jobs: [",
    "lint/action.yaml": (
        "inputs: {to: {default: .}}\nruns: {steps: [run: 'black ${{ inputs.to }} --check']}"
    ),
    "script/action.yml": "runs: {steps: [run: '${{ github.action_path }}/check.sh']}",
    "script/check.sh": "#!/bin/sh\nflake8 src\n",
    "files/action.yml": "runs: {steps: [run: 'flake8 --config $GITHUB_ACTION_PATH/rules']}",
    "last/action.yml": "runs: {steps: [run: npm publish]}",
}


def from_acme(repository, path, ref):
    return reader(SHARED)(path) if (repository, ref) == ("acme/ci", "v1") else None


def judged(job, name):
    """The command of the job's check, and whether a re-run may deploy."""
    read, elsewhere = reader({WORKFLOW: f"on: push\njobs:\n  ci: {job}"}), Elsewhere(from_acme)
    check = check_for_job(read, Config(), "github", WORKFLOW, name, elsewhere=elsewhere)
    deploys = CiFiles(read, "github", elsewhere).rerun_may_deploy(WORKFLOW, [name], "a", "main")
    return (None if not check or check.obstacle else check.run), deploys


@pytest.mark.parametrize(
    ("uses", "name", "verdict"),
    [
        ("lint.yml@v1, with: {folder: src}", "ci / lint", ("ruff check src", False)),
        ("outer.yml@v1", "ci / lint / lint", ("ruff check .", False)),
        ("own.yml@v1", "ci / lint", ("black . --check", False)),
        ("ship.yml@v1", "ci / lint", ("ruff check .", True)),
        ("beside.yml@v1", "ci / lint", ("ruff check .", False)),
        ("then.yml@v1", "ci / lint", ("ruff check .", True)),
        (
            "outer.yml@v1}\n  b: {needs: ci, environment: live",
            "ci / lint / lint",
            ("ruff check .", True),
        ),
        ("lint.yml@v2", "ci / lint", (None, True)),
        ("loop.yml@v1", "ci / lint", (None, True)),
        ("broken.yml@v1", "ci / lint", (None, True)),
        ("../../../lint.yml@v1", "ci / lint", (None, True)),
    ],
)
def test_a_workflow_in_another_repository(uses, name, verdict):
    assert judged(f"{{uses: acme/ci/.github/workflows/{uses}}}", name) == verdict


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        ("acme/ci/lint@v1, with: {to: src}", ("black src --check", False)),
        ("acme/ci/script@v1", ("flake8 src", False)),
        ("acme/ci/files@v1", (None, False)),
        ("acme/ci/last@v1", (None, True)),
        ("gradle/gradle-build-action@v2, with: {arguments: test -i}", ("./gradlew test -i", False)),
        ("gradle/actions/setup-gradle@v3, with: {arguments: publish}", (None, True)),
        ("actions-rust-lang/rustfmt@v1", ("cargo fmt --all --check", False)),
        ("nick-fields/retry@v3, with: {command: pytest -x}", ("pytest -x", False)),
        ("nick-fields/retry@v3, with: {command: npm publish}", (None, True)),
        (
            "DavidAnson/markdownlint-cli2-action@v20, with: {globs: '**/*.md'}",
            ("markdownlint-cli2 '**/*.md'", False),
        ),
    ],
)
def test_an_action_is_read_from_its_file_or_its_record(step, verdict):
    assert judged(f"{{steps: [{{uses: {step}}}]}}", "ci") == verdict


@pytest.mark.parametrize(
    ("merged", "deploys"),
    [
        ("lint: {script: ruff check .}", False),
        ("lint: {script: ruff check .}\nship: {stage: deploy, script: npm publish}", True),
        ("lint: {script: ruff check ., environment: live}", True),
        (
            ".stitch-step: {after_script: [./upload]}\nstitch: {stage: .post, script: stitch ci}\n"
            "lint: {stage: build, script: ruff check ., after_script: [./upload], id_tokens: {}}",
            False,
        ),
        ("lint: [", True),
        (None, True),
    ],
)
def test_a_retry_goes_by_what_gitlab_merged(merged, deploys):
    read = reader({PIPELINE: "include: {project: acme/ci, file: a.yml}\nlint: {extends: .ruff}"})
    answer = merged and f".ruff: {{}}\n{merged}".encode()
    files = CiFiles(read, "gitlab", Elsewhere(merged_yaml=lambda: answer))
    assert files.rerun_may_deploy(PIPELINE, ["lint"], "a", "main") == deploys
