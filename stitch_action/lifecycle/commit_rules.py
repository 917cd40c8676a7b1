"""Reads a project's rules for commit messages from its recent history and its settings."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from stitch_action.git.command import Git
from stitch_action.report.commit_style import CommitStyle

RECENT_COMMITS = 20
STANDARD_TYPES = (
    *("fix", "feat", "style", "chore", "test", "docs"),
    *("build", "ci", "perf", "refactor", "revert"),
)
_CONVENTIONAL = re.compile(
    rf"(?P<type>{'|'.join(STANDARD_TYPES)}|deps|tests|bugfix|feature|release)"
    r"(\((?P<scope>[\w./, -]{1,30})\))?!?: (?P<text>.+)"
)
_TICKET = re.compile(r"(\[[A-Z][A-Z0-9]+-\d+\]|[A-Z][A-Z0-9]+-\d+):? ")
_SIGN_OFF = re.compile(r"(?s:.*)\nSigned-off-by: ")
_BOT = re.compile(r"\[bot\]|\bbot$|^stitch$", re.I)

_COMMITLINT_FILE = re.compile(r"(.*/)?(\.commitlintrc.*|commitlint\.config\..*)")
_SETTINGS_FILES = (
    *("*commitlint*", "package.json", "pyproject.toml", "*cz.*", "cog.toml", ".gitlint"),
    *(".github/*.y*ml", ".gitlab-ci.yml", ".pre-commit-config.yaml"),
)
_WANTS_CONVENTIONAL = re.compile(
    r"commitlint|commitizen|cog\.toml|semantic[-_](pull|pr\b)|/semantic\.yml"
    r"|conventional-(pre-)?commit"
)
_WANTS_SIGN_OFF = re.compile(r"\bdco\b|signed-off-by|signoff-check|check-signoff", re.I)
_COMMENT = re.compile(r"(^|\s)(#|//).*|/\*(?s:.*?)\*/")
_RULE = re.compile(r"""([\w-]+)['"]?\s*:""")


def read_commit_style(git: Git, commit: str, template: str | None) -> CommitStyle:
    """`template` is the user's `commit_message`."""
    messages, settings = _recent_messages(git, commit), _settings(git, commit)
    everything = "\n".join([*settings, *settings.values()])
    subjects = [message.partition("\n")[0] for message in messages]
    style = CommitStyle(
        template=(template or "").strip(),
        signs_off=_is_usual(_SIGN_OFF, messages) or bool(_WANTS_SIGN_OFF.search(everything)),
    )
    conventional = [found for subject in subjects if (found := _CONVENTIONAL.match(subject))]
    if not (_is_usual(_CONVENTIONAL, subjects) or _WANTS_CONVENTIONAL.search(everything)):
        return replace(style, ticket=_usual_ticket(subjects))
    texts = [found["text"] for found in conventional]
    scopes = [found["scope"] for found in conventional if found["scope"]]
    style = replace(
        style,
        types=("fix", *(found["type"] for found in conventional)),
        scope=scopes[0] if scopes and len(scopes) == len(conventional) else "",
        ticket=_usual_ticket(texts),
        case="sentence" if texts and all(text[:2].istitle() for text in texts) else "start",
    )
    for path, text in settings.items():
        if _COMMITLINT_FILE.fullmatch(path) or (path == "package.json" and "commitlint" in text):
            style = _with_commitlint(style, _commitlint_rules(text), scopes)
    return style


def _recent_messages(git: Git, commit: str) -> list[str]:
    """Newest first. Merges, bots' commits and a first commit say nothing of a team's habits."""
    choosing = (f"-{RECENT_COMMITS}", "--min-parents=1", "--max-parents=1")
    commits = (
        row.partition("\n")
        for row in git.fields("log", "-z", "--format=%an%n%B", *choosing, commit)
    )
    return [message for author, _, message in commits if not _BOT.search(author)]


def _settings(git: Git, commit: str) -> dict[str, str]:
    """The files that may set rules for commits, without their comments."""
    paths = [
        path
        for listing in (("--", ".config/", ".github/", ".github/workflows/"), ())
        for row in git.fields("ls-tree", "-z", commit, *listing)
        if row.startswith("100") and "\n" not in (path := row.partition("\t")[2])
        if any(fnmatchcase(path, glob) for glob in _SETTINGS_FILES)
    ]
    contents = git.read_objects([f"{commit}:{path}" for path in paths])
    texts = (content.decode(errors="replace") for content in contents)
    return {path: _COMMENT.sub("", text) for path, text in zip(paths, texts, strict=True)}


def _is_usual(habit: re.Pattern[str], texts: Sequence[str]) -> bool:
    """The newest commit counts alone, since a rule may be new, and keeping one costs nothing."""
    kept = [bool(habit.match(text)) for text in texts]
    return any(kept) and (kept[0] or 2 * sum(kept) >= len(kept))


def _usual_ticket(subjects: Sequence[str]) -> str:
    """Where subjects start with a ticket, the newest is the one that the branch works on."""
    tickets = [found[0] for subject in subjects if (found := _TICKET.match(subject))]
    return tickets[0] if _is_usual(_TICKET, subjects) else ""


def _commitlint_rules(text: str) -> dict[str, list[str]]:
    """The words of each rule after its level, such as `always` and its values. The settings may be
    JSON, YAML or a program, which is never run: in all three a rule is a name and some words."""
    _, *parts = _RULE.split(text)
    words = (re.findall(r"\w[\w./-]*", value) for value in parts[1::2])
    return {
        name: rule[1:]
        for name, rule in zip(parts[::2], words, strict=True)
        if rule and (rule[0] == "2" or rule[0].endswith(".Error"))
    }


def _with_commitlint(
    style: CommitStyle, rules: dict[str, list[str]], scopes: list[str]
) -> CommitStyle:
    def demanded(name: str) -> list[str]:
        when, *values = rules.get(name) or [""]
        return values if when == "always" else []

    def shortest(default: int, *names: str) -> int:
        limits = (value for name in names for value in demanded(name)[:1] if value.isdecimal())
        return min([default, *map(int, limits)])

    allowed, cases = demanded("scope-enum"), demanded("subject-case")
    usable = [scope for scope in scopes if scope in allowed or not allowed]
    needs_scope = rules.get("scope-empty", [])[:1] == ["never"]
    style = replace(
        style,
        types=tuple(demanded("type-enum") or STANDARD_TYPES),
        scope=[*usable, *allowed, "ci"][0] if needs_scope else "",
        case="start",
        subject_width=shortest(style.subject_width, "header-max-length", "subject-max-length"),
        line_width=shortest(style.line_width, "body-max-line-length", "footer-max-line-length"),
    )
    if "sentence-case" in cases:
        return replace(style, case="sentence")
    return replace(style, case="lower") if "lower-case" in cases else style
