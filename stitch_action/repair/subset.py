"""What selects the tests or files of some failures, in the words of the tool that reported them.

A test's name comes from a log. It is used only in the form that the tool's record allows, and a
file only if the project has it.
"""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from stitch_action import tools
from stitch_action.autofix.failure import tool_behind
from stitch_action.diagnosis import PathIndex
from stitch_action.failures import Diagnosis, FailureInfo
from stitch_action.languages import is_test_file
from stitch_action.languages.frames import places_in
from stitch_action.shell import Command, syntax
from stitch_action.tools import Tool
from stitch_action.tools.record import Narrowing

MAX_SELECTED = 50
_PLAIN_PATH = re.compile(r"\w[\w./@+-]*", re.ASCII)


@dataclass(frozen=True)
class Subset:
    tool: Tool
    narrowing: Narrowing
    words: Sequence[str] = ()  # those that select the tests; none for a linter
    paths: Sequence[str] = ()  # from the top of the checkout; none if the tool takes none

    def is_for(self, command: Command) -> bool:
        if command.is_wrapper or not command.words:
            return False
        if not self.narrowing.command:
            return tools.tool_for(command.work) is self.tool
        text = " ".join([syntax.program(command.work[0]), *command.work[1:]])
        return bool(re.match(rf"(?:{self.narrowing.command})(?!\S)", text))

    def without_options_of(self, commands: Sequence[Command]) -> "Subset":
        """Drops those that all of the tool's commands have: an old Go refuses a repeated one."""
        given = [set(command.work) for command in commands if self.is_for(command)]
        present = set.intersection(*given) if given else set()
        options = " ".join(each for each in self.narrowing.options.split() if each not in present)
        return replace(self, narrowing=self.narrowing._replace(options=options))


def subset_for(failed: Sequence[Diagnosis], files: Collection[str], cwd: str) -> Subset | None:
    """None unless one tool reported all the failures, and can be told to look at only those."""
    failures = [failure for each in failed for failure in each.failures]
    reporters = set(map(tool_behind, failures))
    tool = reporters.pop() if len(reporters) == 1 else None
    narrowing = tool and _narrowing_of(tool)
    if not (tool and narrowing and all(each.failures for each in failed)):
        return None
    if len({each.test_name or each.file_path for each in failures}) > MAX_SELECTED:
        return None
    words, index = _words_for(narrowing, failures), PathIndex(files)
    paths = {_file_of(each, index, cwd) for each in failures} if narrowing.takes else set()
    if not all(map(_PLAIN_PATH.fullmatch, paths)):
        paths = set()
    if narrowing.takes == "folders":
        paths = {posixpath.dirname(path) or "." for path in paths}
    return Subset(tool, narrowing, words, sorted(paths)) if words or paths else None


def _narrowing_of(tool: Tool) -> Narrowing | None:
    if tool.fix and tool.fix.takes_files and tool.fix.before_files != "--":
        return Narrowing(takes="files", options=tool.fix.before_files)
    return tool.narrowing


def _words_for(narrowing: Narrowing, failures: Sequence[FailureInfo]) -> list[str]:
    found = [re.fullmatch(narrowing.test_name, each.test_name, re.ASCII) for each in failures]
    if not (narrowing.test_name and all(found)):
        return []
    return narrowing.select(sorted({each[1] for each in found if each}))


def _file_of(failure: FailureInfo, index: PathIndex, cwd: str) -> str:
    """A test's own file, which is not always where it failed; "" if that is unknown."""
    if not failure.test_name:
        return index.resolve(failure.file_path, cwd) or ""
    in_name = re.split(r"::| ", failure.test_name)[0]
    in_trace = [frame.path for frame in places_in(failure.stack_trace)]
    paths = (index.resolve(path, cwd) for path in (in_name, *in_trace[::-1], failure.file_path))
    return next((path for path in paths if path and is_test_file(path)), "")
