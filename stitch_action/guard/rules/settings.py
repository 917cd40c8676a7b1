"""Any change to how checks run goes to review, looser or stricter. Layout and comments pass."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from stitch_action.guard import roles
from stitch_action.guard.layout import says_the_same
from stitch_action.guard.patch import Edit, Patch, Version
from stitch_action.guard.testcode import imports
from stitch_action.guard.testcode.code import TestCode, first_difference
from stitch_action.guard.violation import Violation
from stitch_action.languages import is_collected
from stitch_action.languages.syntax.tokens import may_be_code
from stitch_action.shell import Kind, read_script
from stitch_action.tools.manifests import changed_entries, is_dependency_file

_SHELLS = (".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd")
_NAMED_LIKE_A_CHECK = re.compile(
    r"(\w+[-_]|run)?(check|lint|test|verify|validate|ci|format|fmt|coverage|typecheck|qa)s?\b"
)
_TOOL_FOLDERS = {"scripts", "script", "tools", "ci", "bin", "hack", "dev", "build", "xtask"}
_INTERPRETER = r"\b(python\S*|node|tsx|\w{0,2}sh|ruby|php|perl|run|source)( -\S+)* "
_STARTS_A_SCRIPT = rf"""{_INTERPRETER}|\./|(^|[:;&|]|- )[\s"']*"""
_PRELOADS = r"(setup|bootstrap|preload|--require|--import|(?<!rm|cp) -r\b)\w*\W{1,8}"  # node -r
_NAMES_SETTINGS = r"(-c|conf\w*|rc\w*|ignore|rule\w*|baseline).{0,40}"
# A check that starts the project's own program tests that program.
_THE_PROGRAM = re.compile(r"(.*/)?(main|app|index|server|cli|__main__)\.\w+|(src|lib|app|cmd)/.*")


def check(patch: Patch) -> Iterator[Violation]:
    used = _files_of_checks(patch)
    starters = [*map(patch.at_base, roles.may_start_checks(patch.files))]
    for edit in (one for one in patch.edits if not one.is_test_data):
        found = [
            (f"`{'.'.join(entry)}`", edit.line_of_key(entry[-1]))
            for entry in changed_entries(edit.before, edit.after, "config")
        ]
        if roles.is_settings(edit.path):
            found += [("a file of settings", 0)] if _changes_behaviour(patch, edit) else []
        elif _is_used_by_a_check(edit, used, starters) and _changes_behaviour(patch, edit):
            found.append(("a file that a check runs, or reads as settings", 0))
        for what, line in found:
            message = f"This changes how checks run: {what}."
            yield edit.violation("check-config", message, line, "config")


def _changes_behaviour(patch: Patch, edit: Edit) -> bool:
    if edit.before.exists != edit.after.exists:
        return True
    if not edit.language:
        return not says_the_same(edit.before, edit.after)
    if patch.source == "tool" and not roles.is_settings(edit.path):
        return False  # a script is linted like any other code
    old, new = TestCode.of(edit)
    is_rewritten = first_difference(old, new) is not None
    return is_rewritten or imports.harmful_change(patch, old, new, ()) is not None


def _files_of_checks(patch: Patch) -> set[str]:
    """The scripts, task files and settings that the checks name, as they were before the patch."""
    readings = [
        read_script(command, lambda path: patch.at_base(path).content, files=patch.files)
        for command in patch.check_commands
    ]
    used = {path for reading in readings for path in reading.files}
    # What an unknown program does with the value of an option is unknown too.
    for command in (one for reading in readings for one in reading.commands):
        values = re.findall(r"\0--?[\w-]+[\0=]([^\0]+)", "\0".join(command.words))
        if Kind.UNKNOWN in command.kind:
            used.update(command.path(value) for value in values if not may_be_code(value))
    return used


def _is_used_by_a_check(edit: Edit, used: set[str], starters: list[Version]) -> bool:
    path = PurePosixPath(edit.path)
    is_shell = edit.suffix in _SHELLS or (not edit.suffix and edit.before.text.startswith("#!"))
    if is_collected(edit.path) or is_dependency_file(edit.path):
        return False
    if edit.path in used:
        is_under_test = edit.is_code and (edit.is_test or _THE_PROGRAM.fullmatch(edit.path))
        return is_shell or not is_under_test
    # No command may be known, as for `stitch guard`. Then a file counts by its name, or if a CI
    # file, a task or a manifest names it.
    is_tooling = not _TOOL_FOLDERS.isdisjoint(path.parts[:-1]) or "/" not in edit.path
    is_named = bool(_NAMED_LIKE_A_CHECK.match(edit.name))
    if is_shell and is_tooling and is_named:
        return True
    is_script = is_shell or (is_tooling and (is_named or "/" in edit.path) and not edit.is_test)
    before_it = _STARTS_A_SCRIPT if is_script else _NAMES_SETTINGS
    before_it = f"{_PRELOADS}|{before_it}" if is_script or not edit.is_code else _PRELOADS
    use = re.compile(rf"(?:{before_it})\S*(?<!\w){re.escape(edit.name)}(?!\w)", re.I)
    naming = (one for one in starters if one.path != edit.path and edit.name in one.text)
    return any(use.search(row[:1000]) for one in naming for row in one.lines if edit.name in row)
