"""The failed command says what kind of failure it is, where no tool's format does."""

import pytest

from stitch_action.diagnosis import diagnose
from tests.diagnosis.record import fixture
from tests.diagnosis.runners import github, gitlab

RAISED = 'Traceback (most recent call last):\n  File "style.py", line 9\nValueError: 2 files differ'
GRADLE_TASK = (
    "* What went wrong:\nExecution failed for task ':app:detekt'.\n> 3 issues in src/a/A.kt"
)


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("dotnet format --verify-no-changes", "format"),
        ("npx nx format:check --base=main", "format"),
        ("npx xo", "lint"),
        ("uv run --frozen pyrefly check", "simple_type"),
        ("CI=1 yarn type-check", "simple_type"),
        ("./gradlew :app:ktfmtCheck --no-daemon", "format"),
        ("cd web && npm ci && npm run lint:css 2>&1 | tee out.txt", "lint"),
        ('test -z "$(shfmt -l .)"', "format"),
        ("git ls-files '*.c' | xargs clang-format -n", "format"),
        ("# then lint\necho 'no formatting here'\nmake test", "logic_error"),
        ("python -m pytest tests/test_format.py", "logic_error"),
        ("python tests/lint_test.py", "logic_error"),
        ("./build/ci/lint.sh", "lint"),
        ("DavidAnson/markdownlint-cli2-action@v19", "lint"),
        ("pip install black", "build"),
        ("go mod download", "build"),
        ("npm run build", "build"),
        ("./release --format json", "unknown"),
        ("npx biome ci", "lint"),
        ("make ci", "unknown"),
        ("xo && ava", "unknown"),
        ("pytest && git diff --quiet", "unknown"),
    ],
)
def test_whatever_it_printed(command, kind):
    for log in (github("no", command), github("", command)):
        assert diagnose(log).error_type == kind
    assert diagnose("no", command=command).error_type == kind


@pytest.mark.parametrize(
    ("command", "output", "kind"),
    [
        ("python utils/check_formatting.py", RAISED, "format"),
        ("yapf --diff .\n./report", RAISED, "logic_error"),
        ("make lint", "make: *** [Makefile:4: format-check] Error 1", "format"),
        ("npm test", "> app@1.0.0 pretest\n> standard\n\nno", "lint"),
        ("npm run ci", "> app@1.0.0 test:types\n> node scripts/run.js\n\nno", "simple_type"),
        (
            "npm run ci",
            "> ci\n> npm run lint && ava\n\n> lint\n> xo\n\n1 test failed",
            "logic_error",
        ),
        ("yarn ci", "yarn run v1.22.22\n$ dprint check\nno", "format"),
        ("./ci", "Complete job name: Spelling\nno", "lint"),
        ("npm test", "> test\n> npm run tsc && ./browser\n\n> tsc\n> tsc\n\nno", "unknown"),
        ("actions/download-artifact@v4", "##[error]no", "config_ci"),
        ("./gradlew build", GRADLE_TASK, "lint"),
        ("dotnet format", "A.cs(3,1): error IDE0055: Fix formatting [a.csproj]", "format"),
        ("dotnet format", "A.cs(3,1): warning IDE0005: Using is unnecessary", "format"),
        # It did not get as far as objecting.
        ("xo", "sh: 1: xo: not found", "config_ci"),
        ("npx xo", "curl: (6) Could not resolve host: example.com", "infra"),
        ("black --check .", fixture("syntax-black"), "build"),
        ("make lint", fixture("tsc"), "simple_type"),
    ],
    ids=range(17),
)
def test_the_innermost_command_counts_and_a_plain_cause_outweighs_it(command, output, kind):
    assert diagnose(github(output, command)).error_type == kind


def test_gitlab_echoes_the_command_too():
    assert diagnose(gitlab(RAISED, "doc-builder style src --check_only")).error_type == "format"


def test_pint_names_each_file_that_it_would_format():
    report = (
        "    FAIL   .................... 9 files, 2 style issues\n"
        "  \u2a2f routes/web.php        ordered_imports\n"
        "  \u2a2f app/Cart.php braces_position\n"
    )
    found = diagnose(github(report, "composer ci"))
    assert found.error_type == "format"
    assert [each.file_path for each in found.failures] == ["routes/web.php", "app/Cart.php"]
