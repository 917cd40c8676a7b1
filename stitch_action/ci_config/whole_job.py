"""Makes a check of a job's steps up to the one that failed, whether or not stitch knows them.

The steps up to the last install become the check's set-up, which runs once. A later step may build
what the failed one tests, so it is also run again before each check. `sandbox/steps.py` has the
shell functions that these scripts call.
"""

import re
import shlex
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from stitch_action.checks import Check
from stitch_action.ci_config.deploys import is_named_for_deploying, step_is_named_for_deploying
from stitch_action.ci_config.jobs import UNKNOWN, JobDefinition, Step
from stitch_action.ci_config.lines import ScriptLine, StepLines, StepReader
from stitch_action.ci_config.replay import (
    check_name,
    failed_places,
    later_checks,
    leaves_checkout,
)
from stitch_action.shell import Kind, syntax
from stitch_action.shell.arguments import Arguments
from stitch_action.shell.vocabulary import known_kind

_JUDGES = Kind.LINT | Kind.TEST
_CONTEXT = Kind.CONTEXT | Kind.ACTIVATE
_HANDED_ON = re.compile(r"steps\.([\w-]+)\.outputs\.([\w-]+)|env\.(\w+)|(CI_\w+)")
_WAITS = re.compile(r"(?s)(until|while)\b.*\bsleep\b")


@dataclass(frozen=True)
class _Line:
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
        return Kind.INSTALL in self.kind and not self.kind & _JUDGES

    @property
    def is_unknown(self) -> bool:
        """`npm ci` is a known step even if a script of the package is not."""
        commands = self.script.reading.commands
        is_known_install = bool(commands) and known_kind(commands[0].work) is Kind.INSTALL
        return Kind.UNKNOWN in self.kind or (
            Kind.UNKNOWN_PART in self.kind and not is_known_install
        )

    @property
    def is_context(self) -> bool:
        """Whether the later lines of its step depend on it, as on `cd` or `export`."""
        sets = self.kind & _CONTEXT or re.match(r"(source|\.|eval) |\w+ *\(\)", self.text)
        return bool(sets) and not self.kind & (Kind.CHECK | Kind.INSTALL | Kind.FILES)

    @property
    def can_fail(self) -> bool:
        return _can_fail(self.script)


def check_of_whole_job(
    job: JobDefinition, reader: StepReader, step_name: str, command: str, tools: Collection[str]
) -> Check:
    """The name of the failed step, its command, and the tools whose errors are in the log come from
    the forge: they only choose among the job's lines."""
    steps = reader.steps(replace(job, steps=tuple(map(_filled_in, job.steps))))
    failed = _likeliest(steps, failed_places(job.steps, step_name, command))
    lines = list(_runnable_lines(job, steps, failed))
    culprit = _culprit(lines, command if job.one_shell else "", tools)
    if obstacle := _obstacle(job, steps[failed[-1]], lines, command):
        return Check(job.name, "false", obstacle=obstacle)
    if culprit is not None:  # CI never got to what follows, so only known checks are taken from it
        rest = (
            line for line in lines[culprit + 1 :] if not line.kind & (Kind.UNKNOWN | Kind.ASIDE)
        )
        lines = [*lines[: culprit + 1], *rest]
    start = _start_of_check(lines, culprit)
    last = lines[-1].step
    run = _script(lines, start, culprit or 0)
    setup = tuple(_setup(job, lines[:start]))
    later = later_checks(job, steps[failed[-1] + 1 :], setup)
    return replace(_check(job, last, run), name=job.name, setup=setup, later=later)


def _filled_in(step: Step) -> Step:
    """What an earlier step hands on becomes a variable. Any other unknown value is empty."""

    def value(marker: re.Match[str]) -> str:
        found = _HANDED_ON.fullmatch(marker[1])
        if not found:
            return ""
        name = found[3] or found[4] or f"{_outputs_of(found[1])}{found[2]}"
        return "${" + name.replace("-", "_") + "}"

    env = {name: UNKNOWN.sub(value, text) for name, text in step.env.items()}
    run, cwd = UNKNOWN.sub(value, step.run), UNKNOWN.sub(value, step.cwd) or "."
    return replace(step, run=run, cwd=cwd, env=env)


def _outputs_of(step_id: str) -> str:
    return "STEPS_" + re.sub(r"\W", "_", step_id) + "_"


def _can_fail(line: ScriptLine) -> bool:
    is_idle = line.kind or re.match(r"(echo|printf|true)\b[^|]*$", line.statement.text)
    return bool(line.kind & ~_CONTEXT) or not is_idle


def _likeliest(steps: Sequence[StepLines], places: list[int]) -> list[int]:
    """Of several steps that may have failed, those that check something, or else the last."""

    def having(kind: Kind) -> list[int]:
        return [place for place in places if steps[place].has(kind, but_not=Kind.DEPLOY)]

    if judging := having(_JUDGES):
        return [place for place in having(Kind.CHECK) if place <= judging[-1]]
    scripts = [place for place in places if any(map(_can_fail, steps[place].own_lines))]
    actions = [place for place in places if steps[place].step.obstacle]
    likely = sorted({*having(Kind.BUILD), *having(Kind.UNKNOWN)[-1:]})
    return likely or actions[-1:] or scripts[-1:] or places[-1:] or [0]


def _runnable_lines(
    job: JobDefinition, steps: Sequence[StepLines], failed: Sequence[int]
) -> Iterator[_Line]:
    """All up to the failed step, less actions, and less what deploys or waits for a service."""
    for place, each in enumerate(steps[: failed[-1] + 1]):
        step = each.step if place == failed[-1] else _with_own_files(each.step, place)
        if step.kind is not None or (step.skipped and place not in failed):
            continue
        is_deploy = job.deploys or is_named_for_deploying(job) or step_is_named_for_deploying(step)
        refused = Kind.DEPLOY | (Kind.UNKNOWN if is_deploy else Kind.NOTHING)
        for line in each.own_lines:
            text = line.statement.text
            waits = job.services and _WAITS.match(text)
            if not (line.kind & refused or waits or UNKNOWN.search(text)):
                yield _Line(place, step, line, place in failed)


def _with_own_files(step: Step, place: int) -> Step:
    """Where a step may hand values on, so that they can be forgotten before it runs again."""
    start = f"${{RUNNER_STEPS}}/{place:04}"
    output = f"{start}.output.{_outputs_of(step.id)}"
    return replace(step, env={**step.env, "GITHUB_ENV": f"{start}.env.", "GITHUB_OUTPUT": output})


def _culprit(lines: Sequence[_Line], command: str, tools: Collection[str]) -> int | None:
    """The line that failed. GitLab's log shows it, and GitHub's only what a tool in it printed."""
    shown = [n for n, line in enumerate(lines) if line.script.starts_with(command)]
    programs = {tool.partition(" ")[0] for tool in tools}
    printing = [
        n
        for n, line in enumerate(lines)
        if line.has_failed and any(c.program in programs for c in line.script.reading.commands)
    ]
    return shown[0] if len(shown) == 1 else max(printing, default=None)


def _obstacle(job: JobDefinition, failed: StepLines, lines: Sequence[_Line], command: str) -> str:
    if job.system != "Linux":
        return f"it runs on {job.system}"
    if job.obstacle and job.obstacle != "it needs secrets":
        return job.obstacle
    if failed.step.kind is not None:
        return failed.step.obstacle or "the step that failed is an action"
    left_out = [line for line in failed.own_lines if all(line is not n.script for n in lines)]
    if any(UNKNOWN.search(line.statement.text) for line in left_out):
        return "it needs another job's artifact"
    has_work = any(line.has_failed and line.can_fail for line in lines)
    if any(not has_work or (job.one_shell and line.starts_with(command)) for line in left_out):
        return "it may deploy or publish"
    return "" if has_work else "it has no command that can fail"


def _start_of_check(lines: Sequence[_Line], culprit: int | None) -> int:
    """Where the check's own lines start: after the installs that the failed step begins with."""
    start = next(n for n, line in enumerate(lines) if line.has_failed)
    end = max(n for n, line in enumerate(lines) if line.can_fail) if culprit is None else culprit
    for n, line in enumerate(lines[start:end], start):
        if line.kind & _JUDGES:
            break
        if line.installs and (culprit is not None or not line.is_unknown):
            start = n + 1
    return start


def _setup(job: JobDefinition, lines: Sequence[_Line]) -> Iterator[Check]:
    """A step is cut between its known and unknown lines, as only known installs get passwords."""

    def is_trusted(line: _Line) -> bool:
        return not (line.is_unknown or line.kind & _JUDGES)

    for _, same_step in groupby(lines, lambda line: line.place):
        context: list[_Line] = []
        for trusted, group in groupby(same_step, is_trusted):
            own = list(group)
            before = [line for line in context if is_trusted(line) or not trusted]
            context += [line for line in own if line.is_context]
            run = "\n".join([*map(_as_context, before), _joined(own)])
            if own[0].step.optional:
                run = f"set +e\n{run}\ntrue"
            if any(line.kind & ~_CONTEXT or "GITHUB_" in line.text for line in own):
                installs = any(line.kind & (Kind.INSTALL | Kind.BUILD) for line in own)
                yield replace(_check(job, own[0].step, run), gets_passwords=trusted and installs)


def _script(lines: Sequence[_Line], start: int, culprit: int) -> str:
    """The check's own lines, after those earlier ones that a patch may change the outcome of."""
    last = lines[-1]
    installs = [n for n, line in enumerate(lines[:start]) if line.installs]
    only_lints = all(not line.kind & ~(Kind.LINT | _CONTEXT) for line in lines[start:])
    needless = _CONTEXT | Kind.ASIDE | (_JUDGES if only_lints else Kind.LINT)
    parts = []
    for place, group in groupby(enumerate(lines), lambda pair: pair[1].place):
        numbered = list(group)
        kept = [
            (n, line)
            for n, line in numbered
            if n >= start or line.is_context or n > max(installs, default=-1) or _is_repeated(line)
        ]
        own = [line for _, line in kept]
        forget = f"forget_step {place:04}\n" if kept == numbered else ""
        if place == last.place:
            parts.append(_in_one_shell(kept, max(start, culprit)))
        elif any(n >= start and line.has_failed for n, line in kept):
            parts.append(f"{forget}{_subshell(own, last.step)}\nload_step_files")
        elif any(_feeds_later_steps(line, needless) for line in own):
            parts.append(forget + _tolerated(f'{_subshell(own, last.step)} > "$STEP_LOG" 2>&1'))
    return "\n".join(parts)


def _is_repeated(line: _Line) -> bool:
    """Even among the installs: a server, or a copy of the project that pip makes."""
    pips = (c.work for c in line.script.reading.commands if "pip" in " ".join(c.work[:2]))
    operands = (o for words in pips for o in Arguments(words, "-e", "--editable").operands)
    return line.text.endswith("&") or any(re.fullmatch(r"\./?(\[.*\])?", o) for o in operands)


def _feeds_later_steps(line: _Line, needless: Kind) -> bool:
    return bool(line.kind & ~needless or re.search(r"GITHUB_(ENV|OUTPUT)", line.text))


def _in_one_shell(lines: Sequence[tuple[int, _Line]], first_fatal: int) -> str:
    """An unknown line that comes before the one that failed may fail here, for want of a secret."""
    parts = []
    for may_fail, group in groupby(lines, lambda n: n[0] < first_fatal and n[1].is_unknown):
        own = [line for _, line in group]
        parts += [_tolerated(line.text) for line in own] if may_fail else [_joined(own)]
    return "\n".join(parts)


def _tolerated(script: str) -> str:
    """It fails the check only if it has passed here before: then the patch broke it."""
    return f"set +e\n{script}\nend_step {zlib.crc32(script.encode(errors='replace'))}"


def _subshell(lines: Sequence[_Line], outer: Step) -> str:
    """Another step's lines, inside the shell of the step `outer`."""
    step = lines[0].step
    differing = {k: v for k, v in step.env.items() if outer.env.get(k) != v}
    entering = [
        "set -eo pipefail" if step.pipefail else "set -e",
        *(f"unset {name}" for name in outer.env.keys() - step.env.keys() if _is_own(name)),
        *_exports(differing),
        *([_change_folder(step.cwd)] if step.cwd != outer.cwd else []),
    ]
    return "\n".join(["(", *entering, _joined(lines), ")"])


def _is_own(variable: str) -> bool:
    return variable.isidentifier() and variable not in ("PATH", "HOME")


def _check(job: JobDefinition, step: Step, run: str) -> Check:
    # These values are known only once the shell has read what the earlier steps handed on.
    late = {k: v for k, v in step.env.items() if re.search(r"\$\{(?!GITHUB_|RUNNER_)", v)}
    env = {name: value for name, value in step.env.items() if name not in late}
    check = Check(check_name(job, step), run, step.cwd, env, pipefail=step.pipefail, tried=True)
    entering = _exports(late)
    if leaves_checkout(check):
        check, entering = replace(check, cwd="."), [*entering, _change_folder(step.cwd)]
    image = None if UNKNOWN.search(job.image or "") else job.image
    return replace(check, run="\n".join([*entering, run]), image=image, tools=job.tools)


def _as_context(line: _Line) -> str:
    return f"{{ {line.text}\n}} || true" if line.is_unknown else line.text


def _joined(lines: Sequence[_Line]) -> str:
    return syntax.join([line.script.statement for line in lines])


def _exports(env: Mapping[str, str]) -> list[str]:
    return [f"export {name}={_word(value)}" for name, value in env.items() if name.isidentifier()]


def _change_folder(cwd: str) -> str:
    return f"cd {_word(cwd if cwd.startswith(('$', '/')) else '${GITHUB_WORKSPACE}/' + cwd)}"


def _word(value: str) -> str:
    """Shell code for a value in which only `${NAME}` is expanded."""
    parts = re.split(r"(\$\{\w+\})", value)
    return "".join(f'"{p}"' if n % 2 else shlex.quote(p) for n, p in enumerate(parts) if p) or "''"
