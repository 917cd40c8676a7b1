"""What a check's output says that choosing a fixer needs: which tools failed, on which files."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from stitch_action import tools
from stitch_action.diagnosis import PathIndex
from stitch_action.failures import GUESSED, Diagnosis, ErrorType, FailureInfo
from stitch_action.tools import Tool

_SYNTAX = re.compile(r"SyntaxError|IndentationError|E999|invalid-syntax|(Cannot|Failed to) parse")
_REWROTE = re.compile(
    r"files were modified by this hook|^(Rewriting|Reordering imports in|Fixing|Sorting) (\S+)$",
    re.M,
)
_MAKE_EXIT = re.compile(r"^\S*make(\[\d+\])?: .*", re.M)  # it names the Makefile
_WORDS = re.compile(r"[\w@+./-]+")


@dataclass(frozen=True)
class CheckFailure:
    diagnosis: Diagnosis
    output: str = ""  # all of it, where the check ran here

    @property
    def text(self) -> str:
        return self.output or f"{self.diagnosis.excerpt}\n{self.diagnosis.printed_diff}"

    @property
    def is_only_tests_or_types(self) -> bool:
        """Whether only tests or type checks failed, which no formatter or autofix can fix."""
        kinds = {self.diagnosis.error_type, *(each.category for each in self.diagnosis.failures)}
        hard = all(kind.is_test_failure or kind.is_type_error for kind in kinds)
        return hard and self.diagnosis.confidence > GUESSED and not self.changed_files

    @property
    def changed_files(self) -> bool:
        """Whether the check changed files, and failed for that."""
        return self.shows_git_diff or bool(_REWROTE.search(self.text))

    @property
    def shows_git_diff(self) -> bool:
        return bool(re.search(r"^diff --git ", self.text, re.M))

    @property
    def hooks_are_out_of_reach(self) -> bool:
        """pre-commit could not fetch or install a hook, and so ran none."""
        return "An unexpected error has occurred: CalledProcessError" in self.text

    @property
    def failed_tools(self) -> list[Tool]:
        """The tools with a fix that reported something."""
        found = set(map(tool_behind, self.diagnosis.failures))
        return [tool for tool in tools.FIXERS if tool in found]

    @property
    def tools_without_files(self) -> set[Tool]:
        """Those of them that named no file, or that list only some, as a plug-in does."""
        naming = {tool_behind(each) for each in self.diagnosis.failures if each.file_path}
        return {tool for tool in self.failed_tools if tool.plugin or tool not in naming}

    @property
    def unparsable_files(self) -> set[str]:
        failures = self.diagnosis.failures
        return {f.file_path for f in failures if _SYNTAX.search(f.error_type + f.error_message)}

    def named_files(self, known: Collection[str], folders: Iterable[str]) -> set[str]:
        """The files that it names, as seen from any of the folders in which commands ran."""
        index, places = PathIndex(known), set(folders)
        paths = {failure.file_path for failure in self.diagnosis.failures} - {""}
        named = {index.resolve(path, cwd) for path in paths for cwd in places}
        if not any(named):
            found = _WORDS.findall(_MAKE_EXIT.sub("", self.text))
            words = {word.rstrip(".").removeprefix("./") for word in found}
            named = {f"{cwd}/{word}".removeprefix("./") for word in words for cwd in places}
        named |= {index.resolve(said[2], ".") for said in _REWROTE.finditer(self.text) if said[2]}
        return {path for path in named if path and path in known}

    def is_same_as(self, other: "CheckFailure") -> bool:
        """Lines move when a tool fixes something else, so they don't count."""
        ours, theirs = (
            Counter((f.tool, f.file_path, f.error_type, f.error_message) for f in each.failures)
            or each.fingerprint
            for each in (self.diagnosis, other.diagnosis)
        )
        return ours == theirs


def tool_behind(failure: FailureInfo) -> Tool | None:
    """The record of the tool that reported a failure."""
    if failure.tool == "pre-commit":
        return tools.tool_for_hook(failure.error_type)
    if failure.tool == "flake8":
        for tool in tools.FIXERS:
            if tool.flake8_message and failure.error_message.startswith(tool.flake8_message):
                return tool
    has_rule = re.fullmatch(r"[A-Z]+\d+", failure.error_type)
    is_layout = failure.category == ErrorType.FORMAT and not has_rule
    formatter = tools.tool_for([failure.tool, "format"]) if is_layout else None
    return formatter or tools.tool_for_log(failure.tool)
