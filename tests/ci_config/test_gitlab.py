import re

import pytest

from stitch_action.ci_config.gitlab_pipeline import read_pipeline
from tests.ci_config.support import (
    PIPELINE,
    commands_in,
    found_in,
    left_out_in,
    may_deploy,
    reader,
    replayed,
)

PROJECT = {
    PIPELINE: """
    include:
      - local: /ci/base.yml
      - {local: ci/lint.yml, inputs: {folder: web}}
      - template: Security/SAST.gitlab-ci.yml
    stages: [test, deploy]
    variables: {PYTHON: "3.11", SRC: {value: "$CI_PROJECT_DIR/src", description: Where}}
    default:
      image: python:$PYTHON
      before_script: [pip install -e .]
    .quiet: &quiet
      variables: {FLAGS: -q}
    test:
      <<: *quiet
      extends: .base
      parallel:
        matrix: [{PYTHON: ["3.12", "3.13"], PART: [api, cli]}]
      script:
        - !reference [.enter, script]
        - echo "Testing $CI_COMMIT_MESSAGE"
        - pytest $FLAGS $PART
        - ./report.sh
    database:
      services: [{name: "postgres:16"}]
      script: pytest db
    optional: {script: mypy ., allow_failure: true}
    by hand: {script: pytest slow, when: manual}
    ship:
      stage: deploy
      script: [twine upload dist/*]
      rules: [if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH]
    child: {trigger: {include: ci/child.yml}, stage: .pre}
    """,
    "ci/base.yml": """
    .base: {variables: {FLAGS: -v, TZ: UTC}}
    .enter: {script: [[export PYTHONPATH=$SRC]]}
    """,
    "ci/lint.yml": """
    spec: {inputs: {folder: {}, tool: {default: eslint}}}
    ---
    lint-$[[ inputs.folder ]]:
      inherit: {default: false}
      script: ["cd $[[ inputs.folder ]]", npm ci, "npx $[[ inputs.tool ]] ."]
    """,
    "ci/child.yml": "format: {script: black --check .}",
}


def test_a_matrix_leg_is_replayed():
    check = replayed(PROJECT, "test: [3.13, cli]", command="pytest $FLAGS $PART")
    assert check.run == "export PYTHONPATH=$SRC\npytest $FLAGS $PART"
    assert (check.image, check.obstacle, check.pipefail) == ("python:3.13", "", True)
    wanted = {"PART": "cli", "FLAGS": "-q", "TZ": "UTC", "SRC": "$CI_PROJECT_DIR/src"}
    assert wanted.items() <= check.env.items()
    assert [step.run for step in check.setup] == ["pip install -e ."]


def test_an_included_file_with_inputs():
    check = replayed(PROJECT, "lint-web")
    assert (check.run, check.cwd, check.image) == ("npx eslint .", "web", None)
    assert [(step.run, step.cwd) for step in check.setup] == [("npm ci", "web")]


def test_what_cannot_be_replayed():
    assert "postgres:16" in replayed(PROJECT, "database").obstacle
    assert "does not plainly" in replayed(PROJECT, "ship").obstacle
    assert "does not plainly" in replayed(PROJECT, "test: [3.12, api]", "", "./report.sh").obstacle
    assert replayed(PROJECT, "semgrep-sast") is None
    foreign = {PIPELINE: "test: {extends: .theirs, script: pytest}"}
    assert "outside this repository" in replayed(foreign, "test").obstacle


def test_a_failed_install_is_the_check():
    check = replayed(PROJECT, "lint-web", command="npm ci")
    assert (check.run, check.setup) == ("npm ci\nnpx eslint .", ())


def test_local_checks(tmp_path):
    checks = found_in(tmp_path, PROJECT)
    assert [re.sub(r"3\.1[23]", "3.12", c.name) for c in checks] == [
        "lint-web",
        "test: [3.12, api]",
        "test: [3.12, cli]",
        "format",
    ]


@pytest.mark.parametrize("default", ["main", "master", "develop"])
def test_a_pipeline_for_a_default_branch_of_any_usual_name_has_checks(tmp_path, default):
    rule = f"if: $CI_MERGE_REQUEST_TARGET_BRANCH_NAME == '{default}'"
    files = {PIPELINE: f"workflow: {{rules: [{rule}]}}\nlint: {{script: flake8}}"}
    assert commands_in(tmp_path, files) == ["flake8"]


def test_includes_by_glob(tmp_path):
    files = {PIPELINE: "include: ci/**.yml", "ci/a/b.yml": "lint: {script: flake8}"}
    assert commands_in(tmp_path, files) == ["flake8"]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("test: {script: [pytest, ./mystery]}", False),
        ("test: {script: pytest, after_script: [git push]}", True),
        ("test: {script: pytest, environment: staging}", True),
        ("test: {script: pytest, environment: {name: ci, action: verify}}", False),
        ("test: {script: ./mystery, stage: deploy}", True),
        ("test: {script: $TOOL, variables: {TOOL: npm publish}}", True),
        ("test: {script: echo, release: {tag_name: v1}}", True),
        ("test: {extends: .theirs}", True),
        ("test: {trigger: other/project}", True),
        ("other: {script: pytest}", True),
    ],
)
def test_deploying(spec, expected):
    assert may_deploy({PIPELINE: spec}, "test") is expected


def test_a_retry_lets_later_stages_go_on():
    assert not may_deploy(PROJECT, "lint-web")
    assert not may_deploy(PROJECT, "lint-web", branch="topic")
    assert may_deploy(PROJECT, "lint-web", branch="main")


MERGE_REQUESTS = "if: $CI_PIPELINE_SOURCE == 'merge_request_event'"


@pytest.mark.parametrize(
    ("workflow", "job", "push", "merge_request"),
    [
        ("", "", True, False),
        ("", "only: [merge_requests]", False, True),
        ("", "only: [main]", False, False),
        ("", "except: ['/^stitch/']", False, False),
        ("", f"rules: [{MERGE_REQUESTS}, when: manual]", False, True),
        (
            "",
            "rules: [if: '$CI_COMMIT_BRANCH =~ /^STITCH\\//i && ($A || $B == null)']",
            True,
            False,
        ),
        ("", "rules: [{if: $CI_COMMIT_TAG, when: never}, changes: [a]]", True, True),
        (f"[{MERGE_REQUESTS}, if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH]", "", False, True),
        ("[{if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS, when: never}, {}]", "", True, True),
    ],
)
def test_rules(workflow, job, push, merge_request):
    text = f"workflow: {{rules: {workflow}}}\ntest:\n  script: pytest\n  {job}"
    pipeline = read_pipeline(reader({PIPELINE: text}))
    assert pipeline.runs_on_push("stitch/fix-7", "test", "main") is push
    assert pipeline.runs_on_merge_request("test", "main", "main") is merge_request


def test_circles_end(tmp_path):
    text = "include: .gitlab-ci.yml\na: {extends: a, script: [!reference [a, script], flake8]}"
    assert set(commands_in(tmp_path, {PIPELINE: text})[0].split()) == {"flake8"}


@pytest.mark.parametrize(
    ("policy", "may_start"),
    [
        ("rules: [if: $CI_PROJECT_NAMESPACE == 'acme']", True),
        ("rules: [if: $SET_IN_THE_PROJECT]", True),
        ("rules: [if: '!($CI_COMMIT_MESSAGE !~ /ship/)']", True),
        ("rules: [{changes: [docs/*], when: never}, when: on_success]", True),
        ("rules: [{if: $ALLOWED == null, when: never}, when: on_success]", True),
        ("only: {variables: [$SET_IN_THE_PROJECT]}", True),
        ("rules: [if: $TARGET == 'b']\n  parallel: {matrix: [TARGET: [a, b]]}", True),
        ("rules: [if: $TARGET == 'c']\n  parallel: {matrix: [TARGET: [a, b]]}", False),
        ("rules: [if: $CI_COMMIT_TAG]", False),
        ("rules: [if: $SET_IN_THE_PROJECT && $CI_COMMIT_BRANCH == 'main']", False),
    ],
)
def test_a_later_deploy_whose_rules_turn_on_what_no_file_shows(policy, may_start):
    text = (
        f"test:\n  script: pytest\nship:\n  stage: deploy\n  script: twine upload a\n  {policy}\n"
    )

    assert may_deploy({PIPELINE: text}, "test") is may_start


def test_variables_that_the_workflows_rules_set():
    text = """workflow:
  rules:
    - {if: $CI_COMMIT_BRANCH =~ /^stitch/, variables: {QUICK: "yes"}}
    - when: always
test:
  script: pytest
  rules: [if: $QUICK == "yes"]
"""
    pipeline = read_pipeline(reader({PIPELINE: text}))

    assert pipeline.runs_on_push("stitch/fix-7", "test", "main")
    assert not pipeline.runs_on_push("topic", "test", "main")


@pytest.mark.parametrize(
    ("include", "is_unread"),
    [
        ("{project: acme/ci, file: all.yml}", True),
        ("https://example.com/ci.yml", True),
        ("{component: $CI_SERVER_FQDN/org/stitch/stitch@1}", False),
    ],
)
def test_an_include_from_elsewhere_may_hold_any_job(tmp_path, include, is_unread):
    files = {PIPELINE: f"include: [{include}]\ntest: {{script: pytest}}"}

    assert may_deploy(files, "test") is is_unread
    assert bool(left_out_in(tmp_path, files)) is is_unread
