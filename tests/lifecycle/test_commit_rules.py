"""A fix's commit and title keep the project's rules for commit messages."""

import json
import subprocess

import pytest

from stitch_action.config.loading import parse_config
from stitch_action.errors import FixError
from stitch_action.git.command import Git
from stitch_action.lifecycle.commit_rules import read_commit_style
from stitch_action.lifecycle.trailers import JobTrailer, Trailers, compose_message, read_trailers
from stitch_action.results import Usage
from tests.lifecycle.team import LINT, UNUSED_IMPORT

SIGNED = "\n\nSigned-off-by: dev <dev@example.com>"
OUR_SIGN_OFF = "Signed-off-by: stitch <stitch@noreply.invalid>"
EXTENDS = "module.exports = {extends: ['@commitlint/config-conventional']}"
PROGRAM = """export default {
  extends: ['@commitlint/config-conventional'],
  rules: {
    // 'type-enum': [2, 'always', ['old']],
    'type-enum': [2, 'always', ['feat', 'chore']],
    'scope-enum': [2, 'always', ['cart', 'core']],
    'scope-empty': [2, 'never'],
    'header-max-length': [2, 'always', 36],
  },
}"""
YAML = """extends: ['@commitlint/config-conventional']
rules:
  subject-case:
    - 2
    - always
    - [sentence-case]
  footer-max-line-length: [2, always, 50]
  body-max-line-length: [2, always, 50]
  signed-off-by: [2, always, 'Signed-off-by:']
"""
PACKAGE = json.dumps({"commitlint": {"rules": {"type-enum": [2, "always", ["feature", "bug"]]}}})
LONG_TRAILERS = Trailers(
    "feature/" + "long-" * 30,
    "See https://example.com/" + "path/" * 30,
    (JobTrailer("mended", "f" * 16, "1", "2", "test (ubuntu-latest, 3.11, " + "extra, " * 20),),
    usage=Usage(1200, 300, 0.01, False, 2),
    not_checked=("it needs a service that the sandbox lacks, " * 6 + "and more",),
    tree="a" * 64,
)


def style_of(repo, messages, files=None, template=None):
    repo.commit(files, "Initial commit")
    for message in messages:
        repo.commit(message=message)
    return read_commit_style(Git(repo.path), "HEAD", template)


@pytest.mark.parametrize(
    ("history", "files", "subject"),
    [
        (["Add a cart", "Note: a thing"], {}, "Fix lint errors in shop.py"),
        (["feat: a", "Add b", "Add c"], {}, "Fix lint errors in shop.py"),
        (["feat: a cart", "fix(cart)!: b", "wip"], {}, "fix: repair lint errors in shop.py"),
        (["style: tidy", "feat: a cart"], {}, "style: fix lint errors in shop.py"),
        (["feat(core): Add a", "fix(cart): Round"], {}, "fix(cart): Repair lint errors in shop.py"),
        (["SHOP-1 Add", "[SHOP-12] Round"], {}, "[SHOP-12] Fix lint errors in shop.py"),
        (["Add"], {"commitlint.config.js": EXTENDS}, "style: fix lint errors in shop.py"),
        (
            ["feat(x): a"],
            {"commitlint.config.mjs": PROGRAM},
            "chore(cart): fix lint errors in sho…",
        ),
        (["Add"], {".config/.commitlintrc.yml": YAML}, "style: Fix lint errors in shop.py"),
        (["Add"], {"package.json": PACKAGE}, "feature: fix lint errors in shop.py"),
        (
            ["Add"],
            {".github/workflows/pr.yml": "- uses: amannn/action-semantic-pull-request@v6"},
            "fix: repair lint errors in shop.py",
        ),
    ],
)
def test_the_subject_follows_history_and_settings(repo, history, files, subject):
    style = style_of(repo, history, files)
    assert style.subject("lint errors in shop.py", is_style=True, needs_review=False) == subject


@pytest.mark.parametrize(
    ("history", "files", "is_signed"),
    [
        (["Add", "Round"], {}, False),
        ([f"Add{SIGNED}", "Round"], {}, True),
        (["Add"], {".github/dco.yml": "require: {members: true}"}, True),
        (["Add"], {".commitlintrc.yml": YAML}, True),
    ],
)
def test_a_commit_is_signed_off_where_the_project_does_so(repo, history, files, is_signed):
    message = compose_message("Fix", Trailers("main"), style_of(repo, history, files))
    assert message.endswith(f"\n{OUR_SIGN_OFF}\n") == is_signed


def test_commit_message_overrides_and_a_review_still_starts_no_ci(repo):
    template = "chore(ci): {summary}\n\n[dependabot skip]\nRefs: SHOP-1\n"
    style = style_of(repo, ["feat: a"], {"commitlint.config.js": EXTENDS}, template)
    subject = style.subject("x" * 100, is_style=False, needs_review=True)
    assert subject == f"chore(ci): review a change for {'x' * 30}… [skip ci]"
    message = compose_message("Fix", Trailers("main"), style)
    assert message.startswith("Fix\n\n[dependabot skip]\n\nStitch-Target: main\n")
    assert message.endswith("\nRefs: SHOP-1\n")


def test_an_unknown_placeholder_is_an_error():
    with pytest.raises(FixError, match=r"line 1.*\{title\} would stay as it is"):
        parse_config(".stitch.yml", b"commit_message: 'fix: {title}'")


def test_long_trailers_keep_a_line_limit_and_are_read_back_whole(repo):
    message = compose_message("Fix", LONG_TRAILERS, style_of(repo, [], {".commitlintrc": YAML}))
    assert max(map(len, message.splitlines())) <= 50
    repo.commit(message=message)
    found = read_trailers(repo.git("log", "-1", "--format=%B"))
    assert vars(found) | {"explanation": ""} == vars(LONG_TRAILERS) | {"explanation": ""}
    assert repo.git("log", "-1", "--format=%(trailers:key=Stitch-Source)") == "Stitch-Source: tool"


def test_a_fix_passes_the_job_that_checks_its_commit(github):
    gate = "git log -1 --format=%s | grep -E '^fix: ' && git log -1 | grep 'Signed-off-by: stitch'"
    gate = f"git log -1 --format=%an | grep -v stitch || {{ {gate}; }}"
    github.start({"lint": LINT, "commits": gate})
    github.forge.push(UNUSED_IMPORT, "feature", f"feat: add a total{SIGNED}")
    github.forge.open_pull("feature")
    result = github.drain()[-1]
    assert (result["status"], result["proof"]) == ("fixed", "ci")
    assert [pull.title for pull in github.fix_pulls] == ["fix: repair lint errors in shop.py"]


def test_whoever_commits_a_suggestion_is_told_the_rules(github):
    github.start({"lint": LINT}, config={"delivery": "suggestion"})
    github.forge.push(UNUSED_IMPORT, "feature", f"feat: add a total{SIGNED}")
    theirs = github.forge.open_pull("feature")
    github.next_event()
    advice = "message `fix: repair lint errors in shop.py` (add your `Signed-off-by` line)"
    assert advice in theirs.comments[0].body


@pytest.mark.real
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("commitlint.config.js", EXTENDS),
        ("commitlint.config.mjs", PROGRAM),
        (".commitlintrc.yml", YAML),
    ],
)
def test_commitlint_accepts_the_message(repo, name, text):
    style = style_of(repo, [], {name: text, "package.json": "{}"})
    packages = ("@commitlint/cli@19", "@commitlint/config-conventional@19")
    subprocess.run(["npm", "install", "--silent", *packages], cwd=repo.path, check=True)
    for needs_review in (False, True):
        subject = style.subject("TestTotal", is_style=False, needs_review=needs_review)
        done = subprocess.run(
            ["node_modules/.bin/commitlint"],
            cwd=repo.path,
            input=compose_message(subject, LONG_TRAILERS, style),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
