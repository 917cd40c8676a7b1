"""Names a patch by its changed lines, so that it can be recognised without being stored.

An id is a hash of all those lines, then the hashes of a few of them. Line numbers play no part.
"""

import hashlib
from collections.abc import Iterator

from stitch_action.git.diffs import split_diff

SAMPLED_LINES = 12


def patch_id(diff: str) -> str:
    """Equal for two diffs that make the same change. Empty for an empty diff."""
    lines = sorted(_changed_lines(diff))
    return " ".join([_hash("".join(lines)), *lines[:SAMPLED_LINES]]) if lines else ""


def is_part_of(patch: str, diff: str) -> bool:
    """Whether `diff` makes the change whose id is `patch`, among any others."""
    return bool(patch) and set(patch.split()[1:]) <= set(_changed_lines(diff))


def _changed_lines(diff: str) -> Iterator[str]:
    """A hash for each, with its file and the unchanged line above it to say where it is."""
    for file in split_diff(diff):
        path = file.path
        if not file.hunks:  # a binary file, or a change of mode
            yield _hash(file.header)
        for hunk in file.hunks:
            above = ""
            for line in hunk.lines:
                if line[0] == " ":
                    above = line
                else:
                    yield _hash(f"{path}\n{above}{line}")


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]
