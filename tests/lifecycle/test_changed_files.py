"""A job that checks only changed files can pass on a fix without looking at what failed."""

import json

import pytest
import yaml

from stitch_action.ci_config.github_workflow import read_workflow
from stitch_action.ci_config.scope import Scope, scope_of
from tests.lifecycle.team import BUG, PROJECT, RIGHT, UNUSED_IMPORT, change, edit

LAST_COMMIT = "git diff --name-only HEAD~1..HEAD -- '*.py' | xargs -r ruff check"
SCRIPTS = {"lint": "eslint .", "test": "jest --onlyChanged", "precommit": "lint-staged"}
FILES = {
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "Makefile": "lint:\n\truff check $(shell git diff --name-only main)\n",
    "lint.sh": "if git diff --quiet HEAD^ -- src; then exit 0; fi\nruff check src\n",
    "suite.sh": 'case "$CI_COMMIT_BRANCH" in stitch/*) rspec spec/fast;; *) rspec;; esac\n',
    "api/.golangci.yml": "issues:\n  new-from-rev: HEAD~1\n",
    "web/.golangci.yml": "issues:\n  new: false\n  new-from-rev: ''\n",
    "build.gradle": "spotless { ratchetFrom 'origin/main' }\n",
}


@pytest.mark.parametrize(
    ("scripts", "scope"),
    [
        (["ruff check ."], Scope.SAME_FILES),
        (["npm run lint"], Scope.SAME_FILES),
        (["ruff format .\ngit diff --exit-code"], Scope.SAME_FILES),
        (["acme-setup", "python3 -m unittest"], Scope.SAME_FILES),
        (["acme-lint"], Scope.UNKNOWN),
        (["ruff check $(cat list.txt)"], Scope.UNKNOWN),
        (["cat list.txt | xargs ruff check"], Scope.UNKNOWN),
        ([LAST_COMMIT], Scope.CHANGED_FILES),
        (["git show --name-only --format= > list.txt", "acme-lint list.txt"], Scope.CHANGED_FILES),
        (["pre-commit run --from-ref a --to-ref b"], Scope.CHANGED_FILES),
        (["acme-lint ${{ github.event.before }}"], Scope.CHANGED_FILES),
        (["ruff check ${{ steps.list.outputs.all_changed_files }}"], Scope.CHANGED_FILES),
        (["npm test"], Scope.CHANGED_FILES),
        (["make lint"], Scope.CHANGED_FILES),
        (["sh lint.sh"], Scope.CHANGED_FILES),
        (["cd api && golangci-lint run"], Scope.CHANGED_FILES),
        (["cd web && golangci-lint run"], Scope.SAME_FILES),
        (["./gradlew spotlessCheck"], Scope.CHANGED_FILES),
        (["sh suite.sh"], Scope.TESTS_VARY),
        (["phpunit --group ${{ github.event_name }}"], Scope.TESTS_VARY),
        (["ls spec | shuf -n 5 > list.txt", "rspec $(cat list.txt)"], Scope.TESTS_VARY),
        (['echo "$GITHUB_REF"\nrspec'], Scope.SAME_FILES),
    ],
)
def test_what_a_job_checks(scripts, scope):
    def read(path):
        return FILES[path].encode() if path in FILES else None

    steps = [{"name": f"step {n}", "run": script} for n, script in enumerate(scripts, 1)]
    text = yaml.dump({"on": "push", "jobs": {"check": {"runs-on": "linux", "steps": steps}}})
    jobs = read_workflow(text.encode(), "ci.yml", read).jobs
    assert scope_of(jobs, steps[-1]["name"], read) == scope


def test_a_pass_that_skips_the_failing_file_is_no_proof(team):
    team.start({"test": LAST_COMMIT}, replayable=False, files={"util.py": "RATE = 1\n"})
    team.propose({"shop.py": "def total(prices):\n    return sum(prices) * RATE\n"})
    team.answers(edit("RATE = 1", "RATE = 1.0", "util.py"))
    result = team.drain()[-1]
    assert (team.forge.runs[-1].state, result["proof"]) == ("success", "none")
    assert "checks only what a commit changed" in team.fix_pulls[0].body


def test_a_pass_on_the_failing_file_confirms_a_local_proof(github):
    github.start({"lint": LAST_COMMIT}).propose(UNUSED_IMPORT)
    assert [result["proof"] for result in github.drain()] == ["local", "ci"]


def test_a_log_that_names_the_failed_test_is_proof(github):
    script = "git diff --quiet HEAD~1 -- shop.py || python3 -m unittest -v"
    github.start({"test": script}, replayable=False).propose(BUG)
    github.answers(RIGHT)
    assert github.drain()[-1]["proof"] == "ci"


def test_an_action_may_be_told_to_report_only_new_issues():
    step = {"uses": "golangci/golangci-lint-action@v8", "with": {"only-new-issues": True}}
    text = yaml.dump({"on": "push", "jobs": {"lint": {"steps": [step]}}})
    jobs = read_workflow(text.encode(), "ci.yml", {}.get).jobs
    assert scope_of(jobs, "", {}.get) == Scope.CHANGED_FILES


def test_a_quiet_run_of_as_many_other_tests_is_no_proof(team):
    choice = "*stitch/*) python3 -m unittest test_other;; *) python3 -m unittest test_shop;;"
    other = PROJECT["test_shop.py"].replace("total([1, 2])", "3")
    script = f'case "$GITHUB_REF_NAME$CI_COMMIT_BRANCH" in {choice} esac'
    team.start({"test": script}, replayable=False, files={"test_other.py": other}).propose(BUG)
    team.answers(change(" + 1", " + 2"))
    result = team.drain()[-1]
    assert (team.forge.runs[-1].state, result["proof"]) == ("success", "none")
    assert "may run other tests" in team.fix_pulls[0].body
