"""The size limits of a model's patch. Layout is free, however much of it changes."""

import re
from collections import Counter
from collections.abc import Iterator

from stitch_action.config.schema import Validation
from stitch_action.guard.patch import Edit, Patch, Version, surplus
from stitch_action.guard.violation import Violation
from stitch_action.tools.settings_files import data_of, is_broken

# A shorter file is measured as if it were this long, so that a small edit to it is not "most".
_LEAST_FILE_LINES = 25
_PROSE = (".md", ".mdx", ".rst", ".css", ".scss", ".less", ".html", ".vue", ".svelte")


def describe_limits(limits: Validation) -> str:
    """The size limits in one sentence, for a prompt."""
    return (
        f"A patch that changes more than {limits.max_files_changed} files, "
        f"{limits.max_lines_changed} lines or {limits.max_diff_ratio:.0%} of a file goes to review."
    )


def check(patch: Patch) -> Iterator[Violation]:
    if patch.source == "tool":
        return
    limits = patch.validation
    sizes = {edit: size for edit in patch.edits if sum(size := _removed_and_added(edit))}
    for edit, (removed, added) in sizes.items():
        lengths = [sum(bool(line.strip()) for line in v.lines) for v in (edit.before, edit.after)]
        may_grow = edit.is_test or "#[test]" in edit.after.text
        changed = removed + (min(added, removed) if may_grow else added)
        least = 2 * _LEAST_FILE_LINES
        # A deletion shortens the new side, which must not make it look smaller.
        share = max(changed / max(sum(lengths), least), removed / max(lengths[0], least))
        if lengths[0] and edit.after.exists and share > limits.max_diff_ratio:
            message = f"{share:.0%} of the file changes; max_diff_ratio is {limits.max_diff_ratio}."
            yield edit.violation("diff-ratio", message, review="size")
    if not sizes:
        return
    largest = max(sizes, key=lambda edit: sum(sizes[edit]))
    if len(sizes) > limits.max_files_changed:
        message = f"{len(sizes)} files change; max_files_changed is {limits.max_files_changed}."
        yield largest.violation("too-many-files", message, review="size")
    if (total := sum(map(sum, sizes.values()))) > limits.max_lines_changed:
        message = f"{total} lines change; max_lines_changed is {limits.max_lines_changed}."
        yield largest.violation("too-many-lines", message, review="size")


def _removed_and_added(edit: Edit) -> tuple[int, int]:
    old, new = edit.before, edit.after
    if edit.is_code:
        was, now = _pieces(old), _pieces(new)
        had, has = (
            {line for _, lines in surplus(these, those, lambda piece: piece[0]) for line in lines}
            for these, those in ((was, now), (now, was))
        )
    elif old.exists and new.exists and _differs_in_layout_only(old, new):
        return 0, 0
    else:
        had, has = (set(range(1, len(side.lines) + 1)) for side in (old, new))
    gone, come = (
        Counter(filter(None, ("".join(side.line(number).split()) for number in numbers)))
        for side, numbers in ((old, had), (new, has))
    )
    return (gone - come).total(), (come - gone).total()


def _differs_in_layout_only(old: Version, new: Version) -> bool:
    if old.path.endswith((".json", ".toml", ".yml", ".yaml")) and not is_broken(old):
        return bool(data_of(old) == data_of(new))
    layout = r"\W|_" if old.path.endswith(_PROSE) else r"\s"
    return re.sub(layout, "", old.text) == re.sub(layout, "", new.text)


def _pieces(file: Version) -> list[tuple[str, set[int]]]:
    """What each comment and each statement says, less what formatters change, and its lines."""
    parts = [[(one.text, one.line)] for one in file.comments]
    parts += [[(token.text, token.line) for token in one.tokens] for one in file.statements]
    return [
        (
            re.sub(r"""[\s"'(),\\]""", "", "".join(text for text, _ in part)),
            {line + more for text, line in part for more in range(text.count("\n") + 1)},
        )
        for part in parts
    ]
