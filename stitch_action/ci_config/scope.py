"""Whether a job checks only the files that a commit changed, or other tests in another run.

Such a job can pass on a fix commit without looking at what failed. To tell what changed, it has to
ask git or the forge about another commit, or have a tool do that. To choose other tests, it has to
read something that differs between runs, such as the branch.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum, auto
from pathlib import PurePosixPath

from stitch_action import tools
from stitch_action.ci_config.jobs import JobDefinition
from stitch_action.ci_config.lines import StepLines, StepReader
from stitch_action.config.loading import ReadFile
from stitch_action.shell import UNKNOWN_VALUE, Command, Kind, history


class Scope(IntEnum):
    """Which files a job checks, from the safest answer to the least safe."""

    SAME_FILES = auto()  # on every commit
    UNKNOWN = auto()
    TESTS_VARY = auto()  # with the branch, the event, the commit's message or chance
    CHANGED_FILES = auto()


def scope_of(jobs: Sequence[JobDefinition], failed_step: str, read: ReadFile) -> Scope:
    """`jobs` are those of the CI file that may be the one that ran."""
    reader = StepReader(read, in_ci=True)
    scopes = (_scope_of(reader.steps(job), failed_step, read) for job in jobs)
    return max(scopes, default=Scope.UNKNOWN)


def _scope_of(steps: Sequence[StepLines], failed_step: str, read: ReadFile) -> Scope:
    """An earlier step may make the list of files, so all up to the failed one are searched."""
    names = [each.step.name for each in steps]
    if failed_step in names:
        steps = steps[: len(names) - names[::-1].index(failed_step)]
    if any(_uses_history(each, read) for each in steps):
        return Scope.CHANGED_FILES
    suspects = [each for each in steps if each.step.name == failed_step] or steps
    if any(_is_limited_by_settings(each, read) for each in suspects):
        return Scope.CHANGED_FILES
    if any(_tests_vary(each, steps, read) for each in suspects):
        return Scope.TESTS_VARY
    return Scope.SAME_FILES if suspects and all(map(_is_known, suspects)) else Scope.UNKNOWN


def _uses_history(step: StepLines, read: ReadFile) -> bool:
    commands = "\n".join(_texts(step))
    paths = {path for line in step.lines for path in line.reading.files}
    # A task file also holds tasks that this job never runs, so only git's own commands count there.
    files = (_text_of(path, read) for path in paths)
    return history.uses_history(commands) or any(map(history.asks_git_what_changed, files))


def _is_limited_by_settings(step: StepLines, read: ReadFile) -> bool:
    return step.step.changed_only or any(
        _settings_limit(command, line.reading.files, read)
        for line in step.lines
        for command in line.reading.commands
    )


def _settings_limit(command: Command, files_read: Collection[str], read: ReadFile) -> bool:
    tool = command.work and (tools.plugin_for(command.work) or tools.tool_for(command.work))
    if not tool or not tool.changed_only[0]:
        return False
    names, pattern = tool.changed_only
    folder = PurePosixPath(command.cwd)
    usual = (str(each / name) for each in (folder, *folder.parents) for name in names.split())
    return any(re.search(pattern, _text_of(path, read)) for path in {*usual, *files_read})


def _tests_vary(step: StepLines, steps: Sequence[StepLines], read: ReadFile) -> bool:
    """A line that runs tests reads such a value, or has an argument that another line may have
    made from one."""
    for line in step.lines:
        if not line.kind & Kind.TEST:
            continue
        scripts = (path for path in line.reading.files if path.endswith((".sh", ".bash")))
        texts = [line.statement.text, *(_text_of(path, read) for path in scripts)]
        if any(UNKNOWN_VALUE in "".join(command.words) for command in line.reading.commands):
            texts += [text for each in steps for text in _texts(each)]
        if any(map(history.differs_by_run, texts)):
            return True
    return False


def _text_of(path: str, read: ReadFile) -> str:
    return (read(path) or b"").decode(errors="replace")


def _texts(step: StepLines) -> Iterator[str]:
    yield step.step.run
    yield from step.step.env.values()
    for line in step.lines:
        yield from (" ".join(command.words) for command in line.reading.commands)


def _is_known(step: StepLines) -> bool:
    """Whether it was read to the end, with every argument of its checks."""
    commands = (command for line in step.lines for command in line.reading.commands)
    words = (word for command in commands if command.kind & Kind.CHECK for word in command.words)
    is_unread = step.step.obstacle or any(line.kind & Kind.UNREAD for line in step.lines)
    return not is_unread and not any(UNKNOWN_VALUE in word for word in words)
