"""No change to what the project depends on, and no import of what it does not declare."""

import re
from collections.abc import Iterator

from stitch_action.guard.layout import says_the_same
from stitch_action.guard.patch import Edit, Patch, Version
from stitch_action.guard.project import BaseProject
from stitch_action.guard.violation import Violation
from stitch_action.tools.manifests import changed_entries, is_plain_manifest

_INSTALLS = re.compile(r"\b(pip3?|npm|pnpm|yarn)\W+install\b")
_STARTS_A_PROGRAM = re.compile(r"run|(check_)?(call|output)|Popen|system|(exec|spawn)\w*|Command")


def check(patch: Patch) -> Iterator[Violation]:
    project = BaseProject(patch)
    for edit in patch.edits:
        if not edit.after.exists or edit.is_test_data:
            continue
        for entry in changed_entries(edit.before, edit.after, "dependency"):
            message = f"The dependency `{'.'.join(entry)}` is added, changed or removed."
            line = edit.line_of_key(entry[-1])
            yield edit.violation("dependency-changed", message, line, "dependency")
        if _changes_plain_manifest(patch, edit):
            yield edit.violation("dependency-changed", "Dependencies change.", review="dependency")
        if patch.validation.block_new_imports and not edit.is_generated:
            yield from _undeclared_imports(project, edit)
        if (line := _install_line(edit.after)) and not _INSTALLS.search(edit.before.text):
            message = f"This installs a package as it runs: {edit.after.quote(line)}."
            yield edit.violation("dependency-changed", message, line, "dependency")


def _install_line(file: Version) -> int:
    for node in file.root.walk() if "install" in file.text else ():
        if node.kind == "call" and _STARTS_A_PROGRAM.fullmatch(node.last_name):
            words = " ".join(one.text for one in node.walk() if one.kind in ("string", "template"))
            if _INSTALLS.search(words):
                return node.line
    return 0


def _changes_plain_manifest(patch: Patch, edit: Edit) -> bool:
    if not is_plain_manifest(edit.path):
        return False
    if edit.name == "go.mod":  # half a lock file, which `go mod tidy` rewrites
        words = [set(re.sub(r"//.*|[()]", "", v.text).split()) for v in (edit.before, edit.after)]
        return patch.source == "model" and words[0] != words[1]
    return not says_the_same(edit.before, edit.after)


def _undeclared_imports(project: BaseProject, edit: Edit) -> Iterator[Violation]:
    if not (language := edit.language):
        return
    had = language.packages(edit.before.root)
    for package, line in language.packages(edit.after.root).items():
        was_there = package in had or (edit.fixes_syntax and package in edit.before.text)
        if not (was_there or language.is_available(package, edit.path, edit.after.root, project)):
            message = f"`{package}` is imported, and the project does not declare it."
            yield edit.violation("undeclared-import", message, line, "dependency")
