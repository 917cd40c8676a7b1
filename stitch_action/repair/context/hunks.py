"""What the suspect change did, as hunks of a diff that a model may see."""

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from stitch_action.git.changes import FileChange
from stitch_action.guard import is_generated
from stitch_action.guard.roles import is_test_data
from stitch_action.languages import is_test_file
from stitch_action.redaction import is_source_code
from stitch_action.repair.sources import Hit, Sources, first_rows, is_prose, shorten
from stitch_action.repair.suspect import Suspect

MAX_FILES = 12
MAX_COMPARED_LINES = 4000
MAX_STALE = 30
_STRING = re.compile("|".join(f"{quote}[^{quote}\n]*{quote}" for quote in "\"'`"))


@dataclass(frozen=True)
class Hunk:
    path: str
    text: str
    changed: tuple[int, ...]  # its lines after the change. A deletion counts as the next line.
    only_adds: bool  # it inserts lines in one place, and removes none


def hunks_of(suspect: Suspect, sources: Sources, reached: Collection[str]) -> list[Hunk]:
    """Both sides are masked whole, since a hunk alone may not show that it lies in a key."""
    if suspect.change is None:
        return []
    paths = changed_files(suspect, reached)
    allowed = [path for path in paths if not sources.is_secret(path) and "\n" not in path]
    return [
        hunk
        for file in filter(_has_history, suspect.files(suspect.change, allowed[:MAX_FILES]))
        for hunk in _compare(
            file.path,
            *(sources.masked_lines(file.path, side or b"") for side in (file.before, file.after)),
        )
    ]


def changed_files(suspect: Suspect, reached: Collection[str] = ()) -> list[str]:
    """Those that the failure reaches come first, then other code, and prose last."""
    return sorted(
        suspect.change.paths if suspect.change else (),
        key=lambda path: (is_prose(path), path not in reached, not is_source_code(path)),
    )


def stale_expectations(source: Sequence[Hunk], sources: Sources) -> list[Hit]:
    """Where tests and their data still have a word that these hunks took out of a string."""
    gone: list[str] = []
    for hunk in source:
        removed = "\n".join(row for row in hunk.text.split("\n") if row.startswith("-"))
        kept = " ".join(_STRING.findall("\n".join(sources.lines_if_any(hunk.path))))
        words = re.findall(r"[A-Za-z]\w+", " ".join(_STRING.findall(removed)))
        gone += [word for word in words if not re.search(rf"\b{word}\b", kept)]
    hits = sources.search_words(list(dict.fromkeys(gone))[:5], limit=MAX_STALE + 1)
    in_tests = [hit for hit in hits if is_test_file(hit.path) or is_test_data(hit.path)]
    return in_tests if len(hits) <= MAX_STALE else []  # or the word is too common to tell


def _has_history(file: FileChange) -> bool:
    """A new file has none to tell, and a program's output none worth reading."""
    is_text = b"\0" not in (file.before or b"") + (file.after or b"")
    return file.before is not None and is_text and not is_generated(file.path, file.before)


def _compare(path: str, old: list[str], new: list[str]) -> list[Hunk]:
    # difflib is slow on long files, so it sees only what lies between the equal ends.
    start = max(_equal_run(old, new) - 2, 0)
    end = max(_equal_run(old[start:][::-1], new[start:][::-1]) - 2, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if old == new or max(len(old), len(new)) > MAX_COMPARED_LINES:
        return []
    hunks = []
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(2):
        rows = []
        for kind, old_start, old_end, new_start, new_end in group:
            sign = " " if kind == "equal" else "-"
            rows += [sign + line for line in old[old_start:old_end]]
            rows += [f"+{line}" for line in new[new_start:new_end] if kind != "equal"]
        spans = [(first, max(first + 1, end)) for kind, *_, first, end in group if kind != "equal"]
        changed = tuple(start + index + 1 for span in spans for index in range(*span))
        kinds = [kind for kind, *_ in group if kind != "equal"]
        shown = map(shorten, first_rows(rows, 60))
        text = "\n".join([f"@@ {path}, line {changed[0]}", *shown])
        hunks.append(Hunk(path, text, changed, kinds == ["insert"]))
    return hunks


def _equal_run(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(old), len(new)))
