"""Cuts a check's script down to the tests or files that failed.

A mistake here costs time and no proof: a narrowed script counts only once it has failed as the
whole check did, and a patch must still pass the whole check.
"""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from stitch_action import tools
from stitch_action.autofix import Project
from stitch_action.autofix.versions import environment_of
from stitch_action.failures import Diagnosis
from stitch_action.repair.subset import Subset, subset_for
from stitch_action.shell import UNKNOWN_VALUE, Command, Kind, Reading, syntax
from stitch_action.shell.command import path_from
from stitch_action.tools.record import Narrowing

MAX_COMMANDS_TRIED = 5
_ONLY_CHECKS = Kind.LINT | Kind.TEST | Kind.CONTEXT | Kind.ASIDE
_WILDCARD = re.compile(r"(?<![^/])(\.\.\.|[^/]*[*?{\[]).*")
# tox hands a variable to its commands only if it is told to.
_THROUGH_TOX = 'export TOX_OVERRIDE="${{TOX_OVERRIDE:+$TOX_OVERRIDE;}}testenv.pass_env+={}"\n'


def narrowed_script(project: Project, failed: Sequence[Diagnosis], *, is_sure: bool = True) -> str:
    """A script that runs only what failed; "" if there is none. Unless it `is_sure` that the
    failures are this check's, the check must be seen to start their tool."""
    subset = subset_for(failed, project.files, project.check.cwd)
    if subset is None:
        return ""
    reading = project.read(project.check.run)
    subset = subset.without_options_of(reading.commands)
    own = list(filter(subset.is_for, reading.commands))
    leaves_verdict_to_git = reading.writes and not subset.words
    if leaves_verdict_to_git or not (own or is_sure):
        return ""
    script = ""
    if len(own) == 1:
        script = _alone(project, reading, own[0], subset) or _in_place(project, own[0], subset)
    if own and not script:
        script = _passed_on(project, reading, own, subset)
    return script or _by_variable(project, subset)


def naming_tests(project: Project, failed: Sequence[Diagnosis]) -> str:
    """Shell lines that have the runners that failed run every test afresh, and name each."""
    reporters = dict.fromkeys(tools.tool_for_log(f.tool) for each in failed for f in each.failures)
    lines = ""
    for tool in reporters:
        if tool and tool.narrowing and tool.narrowing.variable:
            commands = project.read(project.check.run).commands
            all_tests = Subset(tool, tool.narrowing).without_options_of(commands)
            lines += _export(all_tests.narrowing, ())
    return lines


def only_checks(reading: Reading) -> bool:
    """Whether a script was read to the end, and leaves nothing that a later command may need."""
    emits = any(c.program == "tsc" and "--noEmit" not in c.words for c in reading.commands)
    kinds = (reading.kind, *(command.kind for command in reading.commands))
    return not (emits or reading.writes or any(kind & ~_ONLY_CHECKS for kind in kinds))


def _alone(project: Project, reading: Reading, command: Command, subset: Subset) -> str:
    """The tool's own command, without the task that starts it and the checks beside it."""
    if len(reading.commands) == 1 or not only_checks(reading) or environment_of(command):
        return ""
    edits = _edits(project, command, subset)
    words = [new for n, word in enumerate(command.words) for new in edits.get(n, [word])]
    known = " ".join([command.cwd, *words, *command.env.values()])
    has_glob = any("*" in word for n, word in enumerate(command.words) if n not in edits)
    if not edits or has_glob or UNKNOWN_VALUE in known:
        return ""
    return project.script_for(command.with_words(*words))


def _in_place(project: Project, command: Command, subset: Subset) -> str:
    """The check's script, where that itself holds the tool's command."""
    script = project.check.run
    written = [each for each in syntax.commands(script) if subset.is_for(Command(each.words))]
    if len(written) != 1:
        return ""
    words, spans = written[0].words, written[0].spans
    edits = _edits(project, command.with_words(*words), subset)
    for place in sorted(edits, reverse=True):
        start, end = spans[place]
        # A word that stays keeps its spelling, which may hold a variable.
        new = (script[start:end] if w == words[place] else shlex.quote(w) for w in edits[place])
        script = script[:start] + " ".join(new) + script[end:]
    return script if edits else ""


def _passed_on(project: Project, reading: Reading, own: Sequence[Command], subset: Subset) -> str:
    """Gives the words to a task that hands its arguments on, as `npm test --` and `tox --` do.
    The script is then read again, to see that they reach the tool and nothing else."""
    script = project.check.run
    added = [*subset.words, *subset.narrowing.options.split()]
    if not any(_operands(project, each) for each in own):
        added += _relative(subset.paths, own[0])
    elif subset.narrowing.after:
        return ""

    def others(commands: Sequence[Command]) -> list[Command]:
        return [each for each in commands if not (each.is_wrapper or subset.is_for(each))]

    for written in syntax.commands(script)[::-1][:MAX_COMMANDS_TRIED] if subset.words else ():
        end = written.spans[-1][1] if written.spans else 0
        for words in (added, ["--", *added]):
            changed = f"{script[:end]} {shlex.join(words)}{script[end:]}"
            commands = project.read(changed).commands
            reached = [c for c in commands if subset.is_for(c) and _ends_with(c, added)]
            if len(reached) == len(own) and others(commands) == others(reading.commands):
                return changed
    return ""


def _ends_with(command: Command, words: Sequence[str]) -> bool:
    return command.words[-len(words) :] == tuple(words) and "--" not in command.work[: -len(words)]


def _by_variable(project: Project, subset: Subset) -> str:
    """A check that ignores the variable simply runs whole."""
    if not (subset.narrowing.variable and subset.words):
        return ""
    return _export(subset.narrowing, subset.words) + project.check.run


def _export(narrowing: Narrowing, words: Sequence[str]) -> str:
    name = narrowing.variable
    quoted = (f"'{word}'" if " " in word else word for word in words)
    added = shlex.quote(" ".join(["", narrowing.options, *quoted]))
    present = narrowing.present_value or f"${{{name}:-}}"
    return f'export {name}="{present}"{added}\n{_THROUGH_TOX.format(name)}'


def _edits(project: Project, command: Command, subset: Subset) -> dict[int, list[str]]:
    """The words that replace some of the command's, by their places. Empty if none narrows it."""
    words, narrowing = command.words, subset.narrowing
    edits = _path_edits(project, command, subset.paths)
    if not (edits or subset.words):
        return {}
    added = [*subset.words, *narrowing.options.split()]
    added = [word for word in added if word != "--" or word not in command.work]
    after = (n for n, word in enumerate(words) if word and word == narrowing.after)
    place = next(after, len(words) - 1)
    new = edits.get(place, [words[place]])
    # Paths that are added at the end come last, or an option before them might take them.
    cut = 1 if new[:1] == [words[place]] else len(new)
    return edits | {place: [*new[:cut], *added, *new[cut:]]}


def _path_edits(project: Project, command: Command, paths: Sequence[str]) -> dict[int, list[str]]:
    """Puts `paths` in place of those that the command has. Empty unless it covers them all."""
    words, operands = command.words, _operands(project, command)
    covering = [n for n, place in operands.items() if any(_is_in(p, place) for p in paths)]
    # After an option, a path may be that option's value.
    plain = [n for n in operands if not re.fullmatch(r"-[\w-]+", words[n - 1])]
    if not (paths and (plain or covering)):
        return {len(words) - 1: [words[-1], *_relative(paths, command)]} if paths else {}
    if not all(any(_is_in(path, operands[n]) for n in covering) for path in paths):
        return {}
    chosen = ([n for n in covering if n in plain] or covering)[-1]
    return {n: [] for n in plain} | {chosen: _relative(paths, command)}


def _operands(project: Project, command: Command) -> Mapping[int, str]:
    """The file or folder that each of its paths and globs stands for, by the word's place."""
    words = list(enumerate(command.words))[len(command.launcher) + 1 :]
    subcommand = getattr(tools.tool_for(command.work), "subcommand", "")
    fixed = {n: _WILDCARD.sub("", w) or "." for n, w in words if w[:1] != "-" and w != subcommand}
    return {n: command.path(word) for n, word in fixed.items() if project.has(command, word)}


def _is_in(path: str, place: str) -> bool:
    return PurePosixPath(path).is_relative_to(place)


def _relative(paths: Sequence[str], command: Command) -> list[str]:
    """Go needs the `./`."""
    return [posixpath.join(".", path_from(command.cwd, p)) for p in paths]
