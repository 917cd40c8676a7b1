"""Shows a patch so that it can be applied, or says why not and how to get it.

Masking a secret or defusing a command changes a line, and git then rejects the diff. A context
line like that is left out. A changed line can't be, so the patch is handed over in another form.
"""

import base64
import contextlib
import gzip
import re
import secrets
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from stitch_action.git.diffs import DiffHunk, FileDiff, split_diff
from stitch_action.redaction import redact_certain, redact_source
from stitch_action.report.escaping import fenced, without_commands
from stitch_action.text import well_formed

# With the caps in the templates, these keep a body under GitHub's 65,536 characters.
MAX_DIFF_CHARS = 16_000
MAX_COMMAND_CHARS = 20_000
_RUNNER_COMMAND = re.compile(r"##\[|(?:^|\r)[^\S\r\n]*::", re.M)
_HEREDOC_END = "END_OF_PATCH"


@dataclass(frozen=True)
class MarkdownPatch:
    block: str  # the diff, and a note if git would not take it as it is shown
    command: str  # a code block that applies the whole patch; empty if there can be none


def markdown_patch(diff: str) -> MarkdownPatch:
    if not diff:
        return MarkdownPatch("", "")
    pastable = _without_context(diff, lambda line: not _survives_fence(line))
    if masked_diff(pastable) != pastable:
        return MarkdownPatch(_preview(diff, "a secret in it is masked"), "")
    if len(pastable) > MAX_DIFF_CHARS:
        why = "the diff is too long to show in full"
        return MarkdownPatch(_preview(diff, why), _packed(diff))
    if not _survives_fence(pastable):
        why = "it has characters that a page cannot show"
        return MarkdownPatch(_preview(diff, why), _packed(diff))
    command = fenced(f"git apply <<'{_HEREDOC_END}'\n{pastable}{_HEREDOC_END}", "sh")
    return MarkdownPatch(fenced(pastable, "diff"), command)


def changes_a_secret(diff: str) -> bool:
    changes = _without_context(diff, lambda line: False)
    return masked_diff(changes) != changes


def patch_in_markdown(text: str) -> bytes:
    """The patch in the command that `markdown_patch` wrote into `text`; empty if there is none."""
    if plain := re.search(rf"(?ms)^git apply <<'{_HEREDOC_END}'\n(.*?)^{_HEREDOC_END}$", text):
        return plain[1].encode()
    packed = re.search(r"(?m)^echo (\S+) \| base64 -d ", text)
    with contextlib.suppress(ValueError, OSError, EOFError, zlib.error):
        return gzip.decompress(base64.b64decode(packed[1])) if packed else b""
    return b""


def exact_patch(diff: str) -> str | None:
    """The same change for `git apply`; None if a changed line holds a token or a private key.

    A password on a changed line stays: it is mostly a test's, and the reader has the source.
    """
    diff = _without_context(diff, lambda line: well_formed(line) != line)
    return diff if redact_certain(diff) == diff else None


def terminal_patch(diff: str) -> str | None:
    """The same change in text that a terminal shows unaltered; None if there is no such text."""
    diff = _without_context(diff, lambda line: without_commands(line) != line)
    return diff if without_commands(masked_diff(diff)) == diff else None


def for_pipe(patch: str) -> bytes:
    """A GitHub runner is told not to obey what the patch holds. git skips text around a patch."""
    if _RUNNER_COMMAND.search(patch):
        token = secrets.token_hex(16)
        patch = f"::stop-commands::{token}\n{patch}::{token}::\n"
    return patch.encode(errors="surrogateescape")


def masked_diff(diff: str) -> str:
    return redact_certain("".join(str(_masked(file)) for file in split_diff(diff)))


def save_patch(diff: str) -> str:
    """Writes the exact patch to a new file that only this user can read, and returns its path."""
    with tempfile.NamedTemporaryFile(prefix="stitch-", suffix=".patch", delete=False) as file:
        file.write(diff.encode(errors="surrogateescape"))
    return file.name


def _masked(file: FileDiff) -> FileDiff:
    return file.masked(partial(redact_source, path=file.path))


def _without_context(diff: str, is_altered: Callable[[str], bool]) -> str:
    """Leaves out each context line that holds a secret, or that showing it would alter."""

    def narrow(hunk: DiffHunk, masked: DiffHunk) -> list[DiffHunk]:
        pairs = enumerate(zip(hunk.lines, masked.lines, strict=True))
        unfit = {i for i, (a, b) in pairs if a[0] == " " and (a != b or is_altered(a))}
        heading = "" if is_altered(f"@@{masked.heading}\n") else masked.heading
        return list(replace(hunk, heading=heading).without_context(unfit))

    files = []
    for file in split_diff(diff):
        hunks = (part for parts in map(narrow, file.hunks, _masked(file).hunks) for part in parts)
        files.append(replace(file, hunks=tuple(hunks)))
    return "".join(map(str, files))


def _survives_fence(text: str) -> bool:
    return f"\n{text}" in fenced(f"{text}.", "diff")


def _preview(diff: str, why: str) -> str:
    diff = masked_diff(diff)
    if len(diff) > MAX_DIFF_CHARS:
        diff = diff[:MAX_DIFF_CHARS].rpartition("\n")[0] + "\n…"
    return f"{fenced(diff, 'text')}\n\nThis is a preview and cannot be applied: {why}."


def _packed(diff: str) -> str:
    patch = _without_context(diff, lambda line: False).encode(errors="surrogateescape")
    packed = base64.b64encode(gzip.compress(patch, mtime=0))
    command = f"echo {packed.decode()} | base64 -d | gunzip | git apply"
    return fenced(command, "sh") if len(command) <= MAX_COMMAND_CHARS else ""
