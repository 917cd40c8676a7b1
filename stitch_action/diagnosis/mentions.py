"""Finds the project's files in text that no format reads: by their path, or by a test's name."""

from collections.abc import Iterator
from typing import NamedTuple

from stitch_action.diagnosis.jvm import file_of_class
from stitch_action.diagnosis.paths import base_name, is_library
from stitch_action.diagnosis.patterns import find_all, matches
from stitch_action.languages import is_collected
from stitch_action.languages.files import file_types
from stitch_action.tools import LOCK_FILE_GLOBS

# `start` is what may stand before a file in a list, such as git's `M `.
_PATH = (
    r"(?P<start>^[^\w./\n]*(?:\w{1,4} +|\w+: +)?)?(?:file://)?"
    r"(?P<method>[\w.$/]+\.[\w$<>]+ ?\()?"
    r"(?P<file>(?:\b[A-Za-z]:[/\\]|\w+://)?[\w./\\@+*-]*(?:\.\w+|[a-z]file\b))"
    r"(?:(?::[ \[(]?|\(|['\"`]?,? (?:on |at |\()?[Ll]ine:? )(?P<line>\d{1,9})"
    r"|(?P<end>['\"`:]| +\||\n))?"
)
_NOT_IN_REPOSITORY = (
    r"://|(?:^|[^*])\*\*?(?:$|[^*])|\.log$"  # three stars are a masked name, and fewer a glob
    r"|^/(?:etc|nix|proc|opt/(?:conda|homebrew)|usr/(?:local|share))/"
    r"|^(?:/(?:home|Users)/[^/]+|/root)?/\."
    r"|(?:^|/)(?:_temp|\.git|target|dist|CMakeFiles|build/(?:outputs|intermediates))/"
)
# With no line number, such a file is one that the job wrote.
_OUTPUT = r"^/tmp/|(?:^|/)(?:(?:test-)?re(?:ports|sults)/|coverage\b)"
_JVM = (".java", ".kt", ".scala", ".groovy", ".clj")
_CLASS = r"(?:^|[^\w./$])(?P<name>(?:[a-z]\w*\.){2,}[A-Z]\w*)"
_MODULE = r"(?:^|[^\w./])(?P<name>(?:[a-z_]\w*\.)+(?:test_\w+|\w+_tests?|tests))\.[A-Z]"


class Mention(NamedTuple):
    file: str
    line: int = 0
    is_listed: bool = False  # it starts its line and is set off, as in a list of files


def paths_in(text: str) -> Iterator[Mention]:
    for found in find_all(_PATH, f"{text}\n"):
        file, line = found["file"].replace("\\", "/"), int(found.get("line", 0))
        # With neither a folder nor a known suffix, it may be a host and its port.
        is_file = "text" in file_types(base_name(file)) or (line and "/" in file)
        is_path = line or "/" in file or "end" in found  # and no name, such as Node.js
        is_path = is_path or file in LOCK_FILE_GLOBS
        is_foreign = matches(_NOT_IN_REPOSITORY, file) or (not line and matches(_OUTPUT, file))
        # A JVM frame has no path, so only a test's is known to be the project's.
        is_frame = "method" in found and file.endswith(_JVM) and not is_collected(file)
        if is_file and is_path and not (is_foreign or is_frame or is_library(file)):
            starts = "start" in found or text.startswith(found["file"])
            yield Mention(file, line, starts and "end" in found)


def tests_in(text: str) -> Iterator[Mention]:
    """The files of the tests that are named by their Python module or their JVM class."""
    files = [each["name"].replace(".", "/") + ".py" for each in find_all(_MODULE, text)]
    classes = (each["name"] for each in find_all(_CLASS, text))
    files += [file_of_class(name, "") for name in classes if not is_library(f"{name}.")]
    return (Mention(file) for file in files if is_collected(file) or file.endswith("/tests.py"))
