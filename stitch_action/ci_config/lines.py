"""A job's steps as lines of shell, each with what it does and what it needs of CI."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import re2

from stitch_action.ci_config.jobs import UNKNOWN, JobDefinition, Step, unknown
from stitch_action.config.loading import ReadFile
from stitch_action.shell import UNKNOWN_VALUE, Kind, Reading, read_lines, syntax
from stitch_action.shell.arguments import Arguments

NEVER_RUN = Kind.UNKNOWN | Kind.DEPLOY
CONTEXT = Kind.CONTEXT | Kind.ACTIVATE
_HANDED_ON = re.compile(r"""echo +(["']?)(.+)\1 *>> *"?\$\{?GITHUB_(ENV|PATH)\}?"?""")
_USES_ARTIFACT = re.compile(r"\bdist/|\bcoverage (combine|report)|\bartifacts?/")
_LOOKS_AT_GIT = re.compile(r"\bgit (diff|status)")
# Secrets for a remote cache, a report or a rate limit. A check does the same without them.
_OPTIONAL_SECRET = re.compile(
    r"secrets\.(GITHUB_TOKEN|\w*(TURBO|NX_CLOUD|CODECOV|COVERALLS|CODACY|SONAR|CC_TEST_REPORTER"
    r"|DEVELOCITY|GRADLE_ENTERPRISE|CACHIX|BUILDBUDDY|CACHE|NPM_TOKEN|NODE_AUTH_TOKEN)\w*)"
)


@dataclass(frozen=True)
class ScriptLine:
    statement: syntax.ShellStatement
    reading: Reading

    @property
    def kind(self) -> Kind:
        return self.reading.kind

    @property
    def can_fail(self) -> bool:
        """False for a line such as `cd` or `echo`, which is no reason for a step to fail."""
        if self.kind:
            return bool(self.kind & ~CONTEXT)
        return not re.match(r"(echo|printf|true)\b[^|]*$", self.statement.text)

    @property
    def copies_project(self) -> bool:
        """`pip install .` is the one install that a patch makes stale."""
        pips = (c.work for c in self.reading.commands if "pip" in " ".join(c.work[:2]))
        operands = (o for words in pips for o in Arguments(words, "-e", "--editable").operands)
        return any(re.fullmatch(r"\./?(\[.*\])?", operand) for operand in operands)

    def starts_with(self, command: str) -> bool:
        """`command` is as a log shows it: its first line, with CI's variables not filled in."""
        parts = re.split(r"\$\{?CI_\w+\}?", command.strip().split("\n")[0])
        pattern = ".*".join(map(re2.escape, parts))
        return bool(re2.fullmatch(pattern, self.statement.text.split("\n")[0]))


@dataclass(frozen=True)
class StepLines:
    step: Step
    lines: tuple[ScriptLine, ...]
    handed_on: int = 0  # so many of the lines are exports that stand for earlier steps' variables

    @property
    def own_lines(self) -> tuple[ScriptLine, ...]:
        return self.lines[self.handed_on :]

    @property
    def deploys(self) -> bool:
        return self.step.kind is Kind.DEPLOY or any(Kind.DEPLOY in line.kind for line in self.lines)

    def has(self, kind: Kind, but_not: Kind = NEVER_RUN) -> bool:
        found = any(line.kind & kind and not line.kind & but_not for line in self.lines)
        return found and self.step.kind is None


@dataclass
class StepReader:
    """Reads the scripts of one project's jobs. The legs of a matrix share most of theirs."""

    read: ReadFile
    files: Collection[str] | None = None
    in_ci: bool = False  # only CI's sandbox may replay a task that has an unknown part
    _cache: dict[object, list[Reading]] = field(default_factory=dict)

    def steps(self, job: JobDefinition) -> list[StepLines]:
        steps = []
        handed_on: list[syntax.ShellStatement] = []
        has_artifact = False
        for step in job.steps:
            has_artifact = has_artifact or step.kind is Kind.ARTIFACT
            own = [_repeatable(each) for each in syntax.statements(step.run)]
            written = [*handed_on, *own] if own else []
            readings = self.readings([each.text for each in written], step.cwd, step.env)
            lines = tuple(map(ScriptLine, written, readings))
            lines = tuple(map(_on_artifact, lines)) if has_artifact else lines
            if not any(line.kind & ~Kind.CONTEXT for line in lines):
                lines = tuple(map(_for_later_steps, lines))
            steps.append(StepLines(step, lines, len(written) - len(own)))
            if step.kind is None and not step.skipped:
                exports = filter(None, (_as_export(each.text) for each in own))
                handed_on = [*handed_on, *map(syntax.ShellStatement, exports)][-50:]
        return steps

    def readings(self, texts: Sequence[str], cwd: str, env: Mapping[str, str]) -> list[Reading]:
        key = (tuple(texts), cwd, tuple(env.items()))
        if key not in self._cache:
            values = {name: _for_shell(value) for name, value in env.items()}
            lines = [_for_shell(text) for text in texts]
            found = read_lines(lines, self.read, _for_shell(cwd), values, files=self.files)
            self._cache[key] = found if self.in_ci else list(map(_wholly_unknown, found))
        return self._cache[key]


def _for_shell(text: str) -> str:
    return UNKNOWN.sub(UNKNOWN_VALUE, text)


def _wholly_unknown(reading: Reading) -> Reading:
    return replace(reading, kind=reading.kind | Kind.UNKNOWN) if reading.unknown else reading


def _repeatable(statement: syntax.ShellStatement) -> syntax.ShellStatement:
    """A check runs many times."""
    return replace(statement, text=re.sub(r"^mkdir (?!-p)", "mkdir -p ", statement.text))


def _for_later_steps(line: ScriptLine) -> ScriptLine:
    """In a step that does no other work, `mkdir` is the work."""
    if "mkdir" in line.reading.utilities:
        return replace(line, reading=replace(line.reading, kind=Kind.FILES))
    return line


def _on_artifact(line: ScriptLine) -> ScriptLine:
    if line.kind is Kind.FILES or _USES_ARTIFACT.search(line.statement.text):
        return replace(line, statement=syntax.ShellStatement(unknown("download-artifact")))
    return line


def _as_export(text: str) -> str:
    """`echo A=1 >> $GITHUB_ENV` sets a variable for later steps."""
    found = _HANDED_ON.fullmatch(text) if len(text) < 1000 else None
    if not found:
        return ""
    quote, value = found[1] or '"', found[2].strip()
    if found[3] == "PATH":
        return f'export PATH={quote}{value}{quote}:"$PATH"'
    return f"export {quote}{value}{quote}" if re.match(r"\w+=", value) else ""


def with_earlier_rewrites(steps: Sequence[StepLines], place: int) -> StepLines:
    """`git diff --exit-code` means nothing without the generator in the step before it."""
    own, before = steps[place], steps[max(place - 1, 0)]
    if before is own or before.step.cwd != own.step.cwd or not _LOOKS_AT_GIT.search(own.step.run):
        return own
    rewrites = (line for line in before.lines if line.kind is Kind.REWRITE)
    return replace(own, lines=(*rewrites, *own.lines))


def secret_in(step: Step) -> str:
    """Why a step cannot do without one of its variables; empty if it can."""
    for label in UNKNOWN.findall(" ".join(step.env.values())):
        if label.startswith("secrets.") and not _OPTIONAL_SECRET.fullmatch(label):
            return f"it needs {label}"
    return ""


def unknown_in(line: ScriptLine, step: Step) -> str:
    text = line.statement.text
    used = (step.env.get(name, "") for name in re.findall(r"\$\{?(\w+)", text))
    found = UNKNOWN.search(" ".join([text, *used]))
    return f"it needs {found[1]}, which is known only in CI" if found else ""
