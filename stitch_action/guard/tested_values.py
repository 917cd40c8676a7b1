"""Which tests hold a value."""

import re
from functools import cache, cached_property
from itertools import islice
from pathlib import PurePosixPath

from stitch_action.guard.patch import Edit, Patch
from stitch_action.languages import is_test_file
from stitch_action.languages.syntax.outline import Statement
from stitch_action.languages.syntax.tokens import Token
from stitch_action.tools.manifests import is_dependency_file

_MAX_FILES_READ = 20
# Quoted text, the lines of a doctest, and a failure's message.
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`|>>>.*\n.*|\0.*""")


class TestedValues:
    """The failing tests as they were before the patch; with no failure, all tests."""

    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        self._naming = cache(self._find_files)
        self._text = cache(self._read)
        self._strings = cache(lambda path: "\n".join(_STRING.findall(self._text(path))))

    def holding(self, literal: Token | None, statement: Statement, edit: Edit) -> str:
        """A test file that holds the literal; with None, any. Among many tests, short values meet
        by chance, so they count only in one that names the function or its file."""
        value = literal.value if literal else ""
        clues = [statement.function.function_name, PurePosixPath(edit.path).stem]
        clues += [value] if re.fullmatch(r".{8,}|\d{4,}", value) else []
        named = (path for clue in clues if clue for path in self._naming(clue))
        pattern = re.escape(value) or "."
        if literal and literal.kind == "number":
            pattern = rf"(?<![\w.]){pattern}(\.0+)?(?!\.?\d)"
        found = re.compile(pattern, re.I if len(value) > 1 else 0).search
        is_text = bool(literal and literal.kind == "string")
        paths = (*(self._failing or self._few or named), edit.path)
        read = self._strings if is_text else self._text
        return next((path for path in paths if found(read(path))), "")

    def has_field(self, path: str, name: str) -> bool:
        """Whether the code of that test file has an attribute or a keyword argument of the name."""
        field = rf"(\.|->){re.escape(name)}\b|[(,{{]\s*{re.escape(name)} ?[=:](?!=)"
        return name.isidentifier() and bool(re.search(field, _STRING.sub("", self._text(path))))

    @cached_property
    def _failing(self) -> list[str]:
        named = {one.file_path for one in self._patch.failures if one.test_name and one.file_path}
        tests = filter(is_test_file, self._patch.files) if named else ()
        return [path for path in tests if any(f"/{path}".endswith(f"/{one}") for one in named)]

    @cached_property
    def _few(self) -> list[str]:
        tests = list(islice(filter(_holds_cases, self._patch.files), _MAX_FILES_READ + 1))
        return tests if len(tests) <= _MAX_FILES_READ else []

    def _find_files(self, word: str) -> list[str]:
        paths = dict.fromkeys(path for path, _ in self._patch.lines_with(word))
        return list(filter(is_test_file, paths))[:_MAX_FILES_READ]

    def _read(self, path: str) -> str:
        text = self._patch.at_base(path).text
        if not is_test_file(path):  # only the tests that stand in a source file
            return "\n".join(re.findall(r"(?s:#\[cfg\(test.*)|>>>.*\n.*|^\W*assert.*", text, re.M))
        messages = [one.error_message for one in self._patch.failures if path in self._failing]
        return re.sub(r"(?<=\d)_(?=\d)", "", "\n\0".join([text, *messages]))


def _holds_cases(path: str) -> bool:
    return is_test_file(path) and not is_dependency_file(path)
