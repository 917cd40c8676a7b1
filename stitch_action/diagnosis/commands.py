"""Tells the type of a failure from the command that failed, whatever that printed.

A command in a log is only ever read, word by word. `shell` would need the repository to do better.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise

from stitch_action.diagnosis.lines import Line, facts
from stitch_action.diagnosis.paths import base_name
from stitch_action.diagnosis.patterns import find
from stitch_action.failures import ErrorType
from stitch_action.languages import is_test_file
from stitch_action.tools import Role, tool_for

STATIC_CHECKS = (ErrorType.FORMAT, ErrorType.LINT, ErrorType.SIMPLE_TYPE)
_MAX_SCRIPTS = 20
_MAX_SCRIPT_CHARS = 4000
_BY_ROLE = {
    Role.FORMAT: ErrorType.FORMAT,
    Role.LINT: ErrorType.LINT,
    Role.TYPES: ErrorType.SIMPLE_TYPE,
    Role.TEST: ErrorType.LOGIC_ERROR,
    Role.BUILD: ErrorType.BUILD,
}
# The words in the name of a script, a task or a job. The first that fits wins: `test:types`.
_BY_WORD = {
    r"\w*fmt|format(ter|ting)?|spotless": ErrorType.FORMAT,
    r"types|typing|type ?check(s|ing)?": ErrorType.SIMPLE_TYPE,
    r"\w*lint(s|ers?|ing|runner)?|(check|code)?style|spell(ing|check)?|clippy|pre commit"
    r"|pmd|spotbugs|gitleaks|trufflehog|semgrep": ErrorType.LINT,
    r"compile": ErrorType.BUILD,
    r"(run|unit)?tests?|specs?|e2e|surefire|failsafe": ErrorType.LOGIC_ERROR,
    r"(auto)?build(er|ozer)?|assemble|cmake|ninja|msbuild|xcodebuild|webpack|rollup|hugo|jekyll"
    r"|pyinstaller|nuitka|cibuildwheel": ErrorType.BUILD,
}
_INSTALLS = r"install|sync|download|restore|add|tidy"
_CLOUD_CLIENTS = ("aws", "az", "gcloud", "gsutil", "gh", "rclone", "vercel", "helm")
_SEPARATOR = r"\n|&&?|\|\|?|;|\$\(|`|\b(?:if|elif|then|else|do|while) "
# A line's continuation, a comment, an assignment and a redirection.
_NOT_WORDS = r"\\\n|(?:^|\s)#.*|(?<!\S)\w+=(?:\"[^\"$]*\"|[^\s$]*)|\d?>+&? ?[^\s;]*"
# Text in quotes. The group is for that which holds commands.
_QUOTED = r"""(sh -c (?:'[^']*'|"[^"]*")|"[^"]*\$\([^"]*")|'[^']*'|"[^"]*\""""
# Commands that only prepare or report, and the rest of the shell's grammar.
_UTILITY = (
    r"echo|printf|cd|pushd|popd|export|set|source|mkdir|cp|mv|rm|chmod|cat|ls|pwd|tee|find|grep"
    r"|head|tail|git(?!.* --(exit-code|quiet))|test|true|exit|fi|for|done|[^\w\s]+"
    r"|sed|awk|jq|wc|sort|tr|cut|sleep|date|du|df|which|touch|break|continue|else|then|do"
    r"|xcpretty|xcbeautify"
)
_PASSES_ON = (
    r"report|result|summary|upload|artifact|codecov|coveralls|comment|annotat|notif|slack"
    r"|github-script|clean|\b(log(s|cat)?|down|stop|kill)\b"
)
_ECHOES_SCRIPTS = ("npm", "pnpm", "yarn", "bun")
_NPM_SCRIPT = r"^> (?:\S+@\S* )?(?P<name>[\w:.-]+)(?: \S*[/\\]\S*)?$"


def type_of_step(script: str, output: Sequence[Line]) -> ErrorType | None:
    """The type of the innermost command that says one. None if several may have failed."""
    for fact in facts(output, "failed task"):
        if found := type_of_name(fact["name"]):
            return found
    scripts = [("", script), *deque(_echoed_scripts(output), _MAX_SCRIPTS)]
    name, innermost = scripts[-1]
    types = set(types_in(innermost))
    if types <= {ErrorType.UNKNOWN}:
        by_name = type_of_name(name)
        types = {by_name} if by_name else set(types_in(script))
    # In `npm run lint && mocha`, nothing says that mocha has started.
    later = (words for _, outer in scripts[:-1] for words in commands_in(outer)[1:])
    for words in later:
        if not is_install(words) and (words[0] not in _ECHOES_SCRIPTS or _type_of_tool(words)):
            types |= _types_of_command(words)
    return types.pop() if len(types) == 1 and ErrorType.UNKNOWN not in types else None


def is_action(command: str) -> bool:
    """Whether a step of GitHub's runs an action, and no script."""
    return re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+", command[:300]) is not None


def only_sets_up(command: str) -> bool:
    """Whether a step runs one of GitHub's own actions, and not one that builds."""
    return command.startswith("actions/") and is_action(command) and "-build-" not in command


def is_follow_up(command: str) -> bool:
    """Whether a step only passes on what earlier ones found: it reports, uploads or tidies up."""
    work = [" ".join(words[:4]) for words in commands_in(command)]
    calls_a_hook = re.search(r"\$(\{|env:)?\w{0,40}WEBHOOK", command[:_MAX_SCRIPT_CHARS])
    return bool(calls_a_hook) or all(re.search(_PASSES_ON, each, re.I) for each in work)


def type_of_job(lines: Sequence[Line]) -> ErrorType | None:
    """By the job's name. A job that is named for testing or building does much else."""
    name = next(facts(lines, "job name"), {}).get("name", "")
    parts = {
        type_of_name(part) for part in re.split(r"[,&+]|[ _-]and[ _-]", name.partition("(")[0])
    }
    by_name = type_of_name(name)
    return by_name if by_name in STATIC_CHECKS and parts <= {None, *STATIC_CHECKS} else None


def type_of_name(name: str) -> ErrorType | None:
    """For a script, a task or a job: `lint:js`, `spotlessCheck`, `run_tests.sh`."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower())
    by_tool = (_type_of_tool([word]) for word in words if len(word) > 3)
    by_word = (
        error_type
        for pattern, error_type in _BY_WORD.items()
        if re.search(rf"\b({pattern})\b", " ".join(words))
    )
    return next(filter(None, by_tool), None) or next(by_word, None)


def _echoed_scripts(output: Sequence[Line]) -> Iterator[tuple[str, str]]:
    """The name and the text of each script that a package manager says it runs."""
    for line, following in pairwise(output):
        if "command" in line.kinds:
            yield "", line.text.removeprefix("$ ")
        elif following.text.startswith("> ") and (script := find(_NPM_SCRIPT, line.text)):
            yield script["name"], following.text.removeprefix("> ")


def commands_in(script: str) -> list[list[str]]:
    """The words of each command that does the script's work."""
    plain = re.sub(_NOT_WORDS, " ", script[:_MAX_SCRIPT_CHARS])
    plain = re.sub(_QUOTED, lambda text: text[1] or re.sub(_SEPARATOR, " ", text[0]), plain)
    commands = (re.findall(r"[^\s\"'()!]+", part) for part in re.split(_SEPARATOR, plain))
    return [
        words
        for words in commands
        if words and not re.match(rf"({_UTILITY})( |$)", " ".join(words))
    ]


def types_in(script: str) -> list[ErrorType]:
    """What a failure of each command would be. An install counts only where it is all there is."""
    commands = commands_in(script)
    work = [words for words in commands if not is_install(words)]
    if not work:
        return [ErrorType.BUILD for _ in commands]
    return [each for words in work for each in _types_of_command(words)]


def is_install(words: Sequence[str]) -> bool:
    arguments = [word for word in words[1:] if not word.startswith("-")]
    is_npm_ci = [words[0], *arguments] == ["npm", "ci"]
    has_verb = any(re.fullmatch(_INSTALLS, word) for word in arguments[:2])
    return is_npm_ci or (has_verb and words[0] not in _CLOUD_CLIENTS)


def _types_of_command(words: Sequence[str]) -> set[ErrorType]:
    if by_tool := _type_of_tool(words):
        return {by_tool}
    named = {
        ErrorType.LOGIC_ERROR if is_test_file(word) else type_of_name(base_name(word))
        for word in words
        if not word.startswith("-")
    }
    # A check of any kind may have to build first.
    checks = set(filter(None, named)) - {ErrorType.BUILD}
    return checks or {ErrorType.BUILD if ErrorType.BUILD in named else ErrorType.UNKNOWN}


def _type_of_tool(words: Sequence[str]) -> ErrorType | None:
    """By the first tool in a command, whatever starts it: `npx`, `uv run`, `xargs`."""
    starts = () if is_install(words) else range(min(len(words), 8))
    tool = next(filter(None, (tool_for(words[start:]) for start in starts)), None)
    return _BY_ROLE[tool.role] if tool else None
