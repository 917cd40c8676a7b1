"""Failures that no patch fixes: a rule about the pull request, a sum of other jobs, a bot's work.

Each is known by the action or program that checks it, or by what a project's own script prints.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from stitch_action.diagnosis.commands import commands_in
from stitch_action.diagnosis.lines import Line, job_output
from stitch_action.diagnosis.patterns import matches
from stitch_action.failures import Diagnosis, ErrorType

_CLOSING_LINES = 15
_MAX_QUOTE = 180
_MAX_COMPLAINT = 1000  # a longer line is a whole log in one, and may speak of anything
_PULL = r"(?:pull[- ]request|merge[- ]request|\b[PM]R)s?(?:'s)?"
_COMPLAINT = (
    r"\b(?:must|should|needs?|needed|requires?|required|missing|lacks?|invalid|no|not|without"
    r"|please|errors?|too long|forgot|expected|fail(?:s|ed)?)\b|n't\b"
)


class Rule(NamedTuple):
    name: str
    advice: str
    command: str  # a pattern for the action, or for the script's last line
    subject: str = ""  # a pattern for what a line of the log complains about


SUMS_UP = Rule(
    "summary",
    "This job only sums up other jobs, and passes when they do.",
    r"/(?:alls-green|wait-on-check|wait-for-status-checks|merge-gatekeeper|workflow-conclusion)",
    r"(?:some|one or more|at least one|not all)(?: of the)?(?: required| dependent| needed| CI)* "
    r"(?:jobs?|check runs?)\b|\b(?:required|dependent|needed|upstream) (?:jobs?|checks?)\b",
)
_RULES = (
    Rule(
        "sign-off",
        "Sign off each commit (`git rebase --signoff` onto the base branch) and push again.",
        r"/(?:actions?-)?dco\b|^dco(?:-check)?\b|grep .*signed-off-by",
        r"signed-off-by|\bsign(?:ed)?[- ]?off\b|\bDCO\b",
    ),
    Rule(
        "cla",
        "Sign the project's contributor licence agreement.",
        r"^(?:cla|contributor)-assistant/",
        r"\bCLA\b|contributor licen[cs]e agreement",
    ),
    Rule(
        "title",
        "Change the pull request's title to what the check asks for.",
        r"/[\w-]*(?:semantic-pull-request|(?:pr|pull-request)-(?:title|name)|title-check)"
        r"|title.*\|.*commitlint|commitlint.*title|(?:PR|REQUEST)_TITLE.*(?:grep|=~)",
        rf"{_PULL}[ _]title|title of (?:the|this|your) {_PULL}"
        # Not `::error title=`, which starts an annotation, nor a field of a printed object.
        r"|^(?:\W*error\W*)?(?:the |your |invalid )?title(?:$|[^\w=:]|:.*[^,]$)",
    ),
    Rule(
        "commit-message",
        "Reword the commit message (`git commit --amend` or `git rebase -i`) and push again.",
        r"commitlint|\bgitlint\b|\b(?:cz|cog|convco) check\b|commitsar|commit-(?:message-)?check"
        r"|crate-ci/committed|conventional-commits",
        r"commit (?:message|subject|title)s?\b|conventional commit|\b(?:fixup|merge|WIP) commits?\b"
        r"|\[(?:subject|type|header|scope|body)-(?:empty|enum|case|max-(?:line-)?length)\]",
    ),
    Rule(
        "changelog",
        "Add a changelog entry for this change.",
        r"/[\w-]*changelog-(?:enforcer|check)|\btowncrier check\b|\bchangeset status\b"
        r"|\bgit diff .*grep .*\bchangelog",
        r"(?:change ?log|news|release notes?)(?:\.\w+)? (?:entry|entries|fragment)|newsfragment"
        r"|\b(?:update|add|validating|changes? to|entry (?:in|to))\b.{0,20}\bchange(?: ?log|set)"
        r"|change ?log(?:\.\w+)? .{0,20}\b(?:updated|changed|modified)|\bno changesets?\b",
    ),
    Rule(
        "version",
        "Raise the project's version.",
        r"/[\w-]*version-(?:bump-)?check",
        r"\bversion\b.{0,40}\b(?:bumped|incremented)|\bbump the version\b",
    ),
    Rule(
        "label",
        "Add or remove the label that the check names.",
        r"/[\w-]*(?:required?-labels?|label-check|enforce-label|check-labels?)"
        r"|(?:PR|REQUEST)_LABELS",
        rf"{_PULL}.{{0,40}}\blabel|\blabel.{{0,40}}{_PULL}\b|^\W*(?:error\W*)?label error"
        r"|\b(?:required|missing|release|semver) labels?(?:[:.]|$)|\blabels? (?:is |are )?required",
    ),
    Rule(
        "description",
        "Edit the pull request's description as the check asks.",
        r"/[\w-]*(?:require-checklist|task-(?:list-)?completed|linked-issue)"
        r"|\$\{?\w*(?:PR|REQUEST)_(?:BODY|DESCRIPTION)",
        rf"{_PULL} (?:description|body)|linked issue",
    ),
    SUMS_UP,
    Rule(
        "bot",
        "This is a bot's own housekeeping, which says nothing about the code.",
        r"^(?:github/dependabot-action|dependabot/|renovatebot/|release-drafter/|dessant/"
        r"|actions/(?:stale|labeler|first-interaction|add-to-project)|[\w-]+/[\w-]*"
        r"(?:auto-?(?:merge|approve|assign)|release-please|backport))"
        r"|^gh pr (?:merge|review|edit)\b",
    ),
)
# What `${{ needs.test.result }}` and `toJSON(needs)` leave in a script.
_COMPARES_RESULTS = (
    r"""["' ](?:failure|cancelled)["']? +(?:[!=]?=) +["']?(?:success|failure)\b"""
    r'|"result": "(?:failure|cancelled)"'
)


def as_policy(diagnosis: Diagnosis, output: Sequence[Line], precise: bool) -> Diagnosis:
    """The diagnosis retyped, if it is such a failure. `precise` says that a tool's own format gave
    its failures, and `output` is the failed step's."""
    if diagnosis.error_type.is_transient or (precise and names_code(diagnosis)):
        return diagnosis
    command = diagnosis.failed_command
    if matches(_COMPARES_RESULTS, command):
        return following(SUMS_UP, diagnosis)
    closing = [line.text.strip() for line in job_output(output) if not _is_aside(line)]
    sentences = (text for text in closing[-_CLOSING_LINES:] if len(text) <= _MAX_COMPLAINT)
    complaints = [text for text in sentences if matches(f"(?i){_COMPLAINT}", text)]
    # Any line may decide in a script that starts no program.
    deciding = command.strip().rpartition("\n")[2].strip() if commands_in(command) else command
    by_command = (r for r in _RULES if not precise and matches(f"(?i){r.command}", deciding))
    # A test or its output may speak of anything.
    is_test = diagnosis.tests_run or (
        diagnosis.error_type.is_test_failure and not (diagnosis.failures or diagnosis.is_unclear)
    )
    by_words = (rule for rule in _RULES if not is_test and _said(rule, complaints))
    if rule := next(by_command, None) or next(by_words, None):
        return following(rule, diagnosis, _said(rule, complaints) or diagnosis.cause)
    return diagnosis


def following(rule: Rule, diagnosis: Diagnosis, said: str = "") -> Diagnosis:
    """The diagnosis as a `policy` failure, whose cause says what to do."""
    quote = f" The job says: {said[:_MAX_QUOTE]}" if said and rule is not SUMS_UP else ""
    return replace(
        diagnosis,
        error_type=ErrorType.POLICY,
        confidence=0.9,
        failures=(),
        policy=rule.name,
        cause=rule.advice + quote,
    )


def names_code(diagnosis: Diagnosis) -> bool:
    return any(failure.file_path or failure.test_name for failure in diagnosis.failures)


def _is_aside(line: Line) -> bool:
    return "warning" in line.kinds or matches(r"^\W*(?:INFO|DEBUG|notice)\b", line.text)


def _said(rule: Rule, complaints: Sequence[str]) -> str:
    about = (text for text in complaints if rule.subject and matches(f"(?i){rule.subject}", text))
    return next(about, "")
