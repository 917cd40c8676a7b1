"""Tools for any language: pre-commit and its hooks, spelling, secrets and coverage."""

from stitch_action.failures import ErrorType
from stitch_action.tools.log_format import (
    PATH,
    SPACED_PATH,
    UNFORMATTED,
    Format,
    place,
)
from stitch_action.tools.record import ANY_FILE, Fix, Role, Tool

TOOLS = (
    Tool(
        "pre-commit",
        Role.LINT,
        ANY_FILE,
        aliases=("pre_commit",),
        check="pre-commit run --all-files",
        package="pypi:pre-commit",
        settings=".pre-commit-config.y*ml",
        logs=(
            Format(
                "pre-commit",
                ErrorType.LINT,
                r"^(?P<message>\S.*?)\.{3,}Failed$",
                body=r"^- (?:hook id|exit code|duration|files were)",
                details=(r"^- hook id: (?P<rule>\S+)",),
            ),
            Format(
                "pre-commit",
                ErrorType.FORMAT,
                rf"^Fixing (?P<file>{SPACED_PATH})$",
                above=r"^- hook id: (?P<rule>\S+)",
                needs=r"^- hook id: ",
                message=UNFORMATTED,
            ),
            Format(
                "pre-commit",  # a hook with no format of its own
                ErrorType.LINT,
                rf"^{place('[a-z]+')}:? (?P<message>\S.*)",
                above=r"^- hook id: (?P<rule>\S+)",
                needs=r"^- hook id: ",
                unless=r"(?i:warning|note|info)\]?: |\d:? in ",
            ),
        ),
    ),
    Tool("prek", Role.LINT, package="pypi:prek"),
    Tool(
        "codespell",
        Role.LINT,
        ANY_FILE,
        Fix(("--write-changes",), write_flags="--write-changes -w"),
        check="codespell",
        package="pypi:codespell",
        settings=".codespell*",
        suppressions=r"codespell\s*:\s*ignore[\w-]*",
        logs=(
            Format(
                "codespell",
                ErrorType.LINT,
                rf"^(?P<file>{SPACED_PATH}):(?P<line>\d+): (?P<message>\S+ ==> .+)",
            ),
        ),
    ),
    Tool(
        "typos",
        Role.LINT,
        ANY_FILE,
        Fix(
            ("--write-changes",),
            check_flags="--diff",
            write_flags="--write-changes -w",
            drop_options="--format",
            before_files="--force-exclude",
        ),
        check="typos",
        package="pypi:typos",
        settings="*typos.toml",
        logs=(
            Format(
                "typos",
                ErrorType.LINT,
                rf"^(?:(?P<file>{PATH}):(?P<line>\d+):\d+: )?(?:error: )?"
                r"(?P<message>`[^`]+` should be `[^`]+`(?:, `[^`]+`)*)$",
                body=r"^\s*(?:-->|\d*\s*[|\x{2500}-\x{257f}])",
                details=(rf"(?:-->|\x{{25b8}}) (?P<file>{SPACED_PATH})(?::(?P<line>\d+):\d+)?",),
            ),
        ),
    ),
    Tool(
        "cspell",
        Role.LINT,
        settings="*cspell.json",
        suppressions=r"(?:cspell|spell-?checker)\s*:\s*(?:ignore|disable)[\w-]*",
    ),
    Tool("mixed-line-ending", Role.LINT, ANY_FILE, Fix(), package="pypi:pre-commit-hooks"),
    Tool(
        "trailing-whitespace-fixer",
        Role.LINT,
        ANY_FILE,
        Fix(),
        package="pypi:pre-commit-hooks",
        hooks="trailing-whitespace",
    ),
    Tool("end-of-file-fixer", Role.LINT, ANY_FILE, Fix(), package="pypi:pre-commit-hooks"),
    Tool("semgrep", Role.OTHER, settings=".semgrep*", suppressions="nosemgrep"),
    Tool("gitleaks", Role.OTHER, settings=".gitleaks*", suppressions="gitleaks:allow"),
    Tool(
        "detect-secrets",
        Role.OTHER,
        settings=".secrets.baseline",
        suppressions=r"pragma:\s*allowlist",
    ),
    Tool("trivy", Role.OTHER, settings=".trivyignore"),
    Tool("sonar-scanner", Role.OTHER, settings="sonar-project.properties", suppressions="nosonar"),
    Tool("deepsource", Role.OTHER, suppressions="skipcq"),
    Tool("qodana", Role.OTHER, suppressions="noinspection"),
    Tool("codeclimate", Role.OTHER, settings=".codeclimate.yml"),
    Tool("codecov", Role.OTHER, settings="*codecov.y*ml"),
    Tool("mise", Role.OTHER, settings=".tool-versions mise.toml .mise.toml"),
    Tool("editorconfig", Role.OTHER, settings=".editorconfig"),
    Tool("git", Role.OTHER, settings=".gitattributes .ignore"),
)
