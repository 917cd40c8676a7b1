"""Writes the lines of a job that is tried as a check's set-up and its script.

All lines before the failed ones become the set-up, which runs once. Those that may build what the
failed ones test are also run again before each check. `sandbox/steps.py` has the shell functions
that these scripts call.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby
from operator import or_

from stitch_action.checks import Check
from stitch_action.ci_config.jobs import UNKNOWN, JobDefinition, Step
from stitch_action.ci_config.lines import CONTEXT, ScriptLine
from stitch_action.ci_config.replay import check_name, leaves_checkout
from stitch_action.ci_config.step_values import exports, shell_word
from stitch_action.shell import Kind, syntax
from stitch_action.shell.vocabulary import known_kind

JUDGES = Kind.LINT | Kind.TEST
# A value that is known only once the shell has read what the earlier steps handed on.
_LATE = re.compile(r"\$\{(?!GITHUB_|RUNNER_)")
_DOWNLOADS = re.compile(r"\b(curl|wget|git clone) [^\n]{0,200}https://")
_CONSTANT = re.compile(r'echo [^`$]*>> *"?\$\{?\w+\}?"?')


@dataclass(frozen=True)
class JobLine:
    """One statement of one step."""

    place: int  # of its step in the job
    step: Step
    script: ScriptLine
    has_failed: bool  # its step is the one that failed

    @property
    def kind(self) -> Kind:
        return self.script.kind

    @property
    def text(self) -> str:
        return self.script.statement.text

    @property
    def installs(self) -> bool:
        return Kind.INSTALL in self.kind and not self.kind & JUDGES

    @property
    def is_unknown(self) -> bool:
        """`npm ci` is a known step even if a script of the package is not."""
        commands = self.script.reading.commands
        is_known_install = bool(commands) and known_kind(commands[0].work) is Kind.INSTALL
        return bool(self.kind & (Kind.UNKNOWN if is_known_install else Kind.UNREAD))

    @property
    def gets_passwords(self) -> bool:
        """A known install or build does, unless it would save them, as `pip config set` may."""
        fetches = self.kind & (Kind.INSTALL | Kind.BUILD) and not self.kind & JUDGES
        saves = any("config" in command.work[:3] for command in self.script.reading.commands)
        return bool(fetches) and not (self.is_unknown or saves)

    @property
    def is_context(self) -> bool:
        """Whether the later lines of its step depend on it, as on `cd` or `export`."""
        sets = self.kind & CONTEXT or re.match(r"(source|\.|eval) |\w+ *\(\)", self.text)
        works = self.kind & (Kind.CHECK | Kind.INSTALL | Kind.FILES) or "GITHUB_ENV" in self.text
        return bool(sets) and not works


def setup_steps(job: JobDefinition, lines: Sequence[JobLine]) -> Iterator[Check]:
    """A step is cut around the lines that get passwords, so that no other line can save one."""
    for _, same_step in groupby(lines, lambda line: line.place):
        context: list[JobLine] = []
        for gets_passwords, group in groupby(same_step, lambda line: line.gets_passwords):
            own = list(group)
            before = [line for line in context if not (gets_passwords and line.is_unknown)]
            context += [line for line in own if line.is_context]
            run = "\n".join([*_entering(own[0].step), *map(_as_context, before), _joined(own)])
            if own[0].step.optional:
                run = f"set +e\n{run}\ntrue"
            if any(line.kind & ~CONTEXT or "GITHUB_" in line.text for line in own):
                yield replace(as_check(job, own[0].step, run), gets_passwords=gets_passwords)


def check_script(lines: Sequence[JobLine], start: int, culprit: int) -> str:
    """The check's own lines, after those earlier ones that a patch may change the outcome of."""
    last = lines[-1]
    installed = max((n for n, line in enumerate(lines[:start]) if line.installs), default=-1)
    needless = _needless_for(lines[start:])
    parts = []
    for place, group in groupby(enumerate(lines), lambda pair: pair[1].place):
        numbered = list(group)
        kept = [
            (n, line)
            for n, line in numbered
            if n >= start or line.is_context or _is_repeated(line, after_installs=n > installed)
        ]
        own = [line for _, line in kept]
        forget = f"forget_step {place:04}\n" if kept == numbered else ""
        if place == last.place:
            parts += [*_entering(last.step), _in_one_shell(kept, max(start, culprit))]
        elif any(n >= start and line.has_failed for n, line in kept):
            parts.append(f"{forget}{_subshell(own, last.step)}\nload_step_files")
        elif any(_feeds_later_steps(line, needless) for line in own):
            parts.append(forget + _tolerated(f'{_subshell(own, last.step)} > "$STEP_LOG" 2>&1'))
    return "\n".join(parts)


def _needless_for(check: Sequence[JobLine]) -> Kind:
    """The kinds of earlier step whose results the check's own lines cannot be reading."""
    kind = reduce(or_, (line.kind for line in check)) & ~CONTEXT
    is_known = kind & Kind.CHECK and Kind.UNKNOWN not in kind
    judges = JUDGES if kind is Kind.LINT else Kind.LINT if is_known else Kind.NOTHING
    return CONTEXT | Kind.ASIDE | judges


def _is_repeated(line: JobLine, *, after_installs: bool) -> bool:
    """Whether an earlier line may work on the project's source, or starts a server."""
    if line.installs:
        return line.script.copies_project
    if _DOWNLOADS.search(line.text):
        return False
    builds = line.kind & (Kind.BUILD | Kind.REWRITE | Kind.UNREAD) or line.script.reading.files
    return after_installs or bool(builds)


def _feeds_later_steps(line: JobLine, needless: Kind) -> bool:
    hands_on = re.search(r"GITHUB_(ENV|OUTPUT)", line.text) and not _CONSTANT.fullmatch(line.text)
    return bool(line.kind & ~needless or hands_on)


def _in_one_shell(lines: Sequence[tuple[int, JobLine]], first_fatal: int) -> str:
    """An unknown line that comes before the one that failed may fail here, for want of a secret."""
    parts = []
    for may_fail, group in groupby(lines, lambda n: n[0] < first_fatal and n[1].is_unknown):
        own = [line for _, line in group]
        parts += [_tolerated(line.text) for line in own] if may_fail else [_joined(own)]
    return "\n".join(parts)


def _tolerated(script: str) -> str:
    """It fails the check only if it has passed here before: then the patch broke it."""
    return f"set +e\n{script}\nend_step {zlib.crc32(script.encode(errors='replace'))}"


def _subshell(lines: Sequence[JobLine], outer: Step) -> str:
    """Another step's lines, inside the shell of the step `outer`."""
    step = lines[0].step
    differing = {k: v for k, v in step.env.items() if outer.env.get(k) != v or _LATE.search(v)}
    entering = [
        "set -eo pipefail" if step.pipefail else "set -e",
        *(f"unset {name}" for name in outer.env if name not in step.env and _is_own(name)),
        *exports(differing),
        *([_change_folder(step.cwd)] if {step.cwd, outer.cwd} != {"."} else []),
    ]
    return "\n".join(["(", *entering, _joined(lines), ")"])


def _is_own(variable: str) -> bool:
    return variable.isidentifier() and variable not in ("PATH", "HOME")


def as_check(job: JobDefinition, step: Step, run: str) -> Check:
    return Check(
        check_name(job, step),
        run,
        "." if leaves_checkout(step) else step.cwd,
        {name: value for name, value in step.env.items() if not _LATE.search(value)},
        image=None if UNKNOWN.search(job.image or "") else job.image,
        pipefail=step.pipefail,
        tools=job.tools,
        tried=True,
    )


def _entering(step: Step) -> list[str]:
    """Shell code for those of a step's variables, and a folder, that a `Check` cannot hold."""
    late = {name: value for name, value in step.env.items() if _LATE.search(value)}
    return [*exports(late), *([_change_folder(step.cwd)] if leaves_checkout(step) else [])]


def _as_context(line: JobLine) -> str:
    return f"{{ {line.text}\n}} || true" if line.is_unknown else line.text


def _joined(lines: Sequence[JobLine]) -> str:
    return syntax.join([line.script.statement for line in lines])


def _change_folder(cwd: str) -> str:
    return f"cd {shell_word(cwd if cwd.startswith(('$', '/')) else '${GITHUB_WORKSPACE}/' + cwd)}"
