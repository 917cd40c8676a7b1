"""Suggestions give the patch byte for byte, or there are none. The diffs are git's own."""

import random
import re
import secrets

import pytest

from stitch_action.forges.protocol import ChangedFile
from stitch_action.forges.reviews import shown_lines
from stitch_action.git.changes import diff_between
from stitch_action.git.command import Git
from stitch_action.git.diffs import split_diff
from stitch_action.lifecycle.suggestions import CannotSuggestError, suggestions_for
from tests.support.repos import Repo

TOKEN = b"ghp_" + secrets.token_hex(18).encode()
LONG = b"".join(b"line %d\n" % number for number in range(300))
# name: (the base, the pull request's head, the fix, how many suggestions or why there are none)
CASES = {
    "replace": (None, b"a\nb\n", b"a\nB\n", 1),
    "insert at the top": (None, b"a\n", b"new\na\n", 1),
    "insert at the end": (None, b"a\n", b"a\nnew\n", 1),
    "insert a blank line": (None, b"a\n\nb\n", b"a\n\n\nb\n", 1),
    "delete": (None, b"a\nb\n", b"b\n", 1),
    "blank a line": (None, b"a\n  \nb\n", b"a\n\nb\n", 1),
    "backticks and tabs": (None, b"a\n", b"````\n\t`a`\n// b\n```\n", 1),
    "near edits join": (None, b"a\nb\nc\n", b"A\nb\nC\n", 1),
    "far edits": (None, LONG, LONG.replace(b"line 1\n", b"").replace(b"e 99\n", b"\n"), 2),
    "an unchanged line in view": (LONG, b"new\n" + LONG, b"new\n" + LONG[1:], 1),
    "above a last line with no newline": (None, b"a\nb", b"A\nb", 1),
    "insert between a secret and a line": (None, TOKEN + b"\nb\n", TOKEN + b"\nnew\nb\n", 1),
    "outside the diff": (LONG, b"new\n" + LONG, b"old\n" + LONG + b"end\n", "302` is outside"),
    "an untouched file": (b"a\n", b"a\n", b"b\n", "is outside"),
    "crlf": (None, b"a\r\nb\r\n", b"A\r\nb\r\n", "CRLF"),
    "to crlf": (None, b"a\n", b"a\r\n", "would alter"),
    "gains a final newline": (None, b"a", b"a\n", "no newline"),
    "loses a final newline": (None, b"a\n", b"a", "no newline"),
    "a byte order mark": (None, b"\xef\xbb\xbfa\n", b"\xef\xbb\xbfA\n", "would alter"),
    "latin-1": (None, b"a\n\xe9\n", b"A\n\xe9\n", "not UTF-8"),
    "a quick action": (None, b"a\n", b"```\n/merge\n", "would alter"),
    "a secret": (None, b"k='" + TOKEN + b"'\n", b'k = "' + TOKEN + b'"\n', "secret"),
    "only blank lines": (None, b"a\n", b"\n", "only blank"),
    "an empty file": (None, b"", b"a\n", "no line"),
    "a new file": (None, None, b"a\n", "lines alone"),
    "a deleted file": (None, b"a\n", None, "lines alone"),
    "binary": (None, b"a\0\n", b"b\0\n", "lines alone"),
    "too many lines": (None, LONG, LONG.upper(), "over 100 lines"),
    "too many": (None, LONG, re.sub(rb"[05]\n", b"\n", LONG), "over 30"),
}


def edited(lines, draw):
    lines = list(lines)
    for _ in range(draw.randint(1, 4)):
        at = draw.randint(0, len(lines))
        lines[at : at + draw.randint(0, 2)] = draw.choices(WORDS, k=draw.randint(0, 2))
    return lines


WORDS = [b"\n", b"\n", b" \n", b"a\n", b"b\n", b"\tc\n", b"```\n", b"-- d\n", b"\\ e\n", b"@@ f\n"]
for seed in range(200):
    draw = random.Random(seed)
    base = draw.choices(WORDS, k=draw.randint(0, 14))
    head = edited(base, draw)
    CASES[f"random {seed}"] = (*map(b"".join, (base, head, edited(head, draw))), None)


@pytest.fixture(scope="module")
def suggest(tmp_path_factory):
    repo, commits = Repo.create(tmp_path_factory.mktemp("repo")), []
    for side in range(3):
        files = {name: case[side] for name, case in CASES.items()}
        wanted = {n: c for n, c in files.items() if c is not None or (repo.path / n).exists()}
        commits.append(repo.commit(wanted))
    theirs, fixes = (
        {file.path: file for file in split_diff(diff_between(Git(repo.path), *pair))}
        for pair in (commits[:2], commits[1:])
    )
    changed = {path: ChangedFile(path, shown_lines(str(file))) for path, file in theirs.items()}

    def suggest(name, head=None):
        return suggestions_for(str(fixes.get(name, "")), lambda _: head or CASES[name][1], changed)

    return suggest


def applied(head, suggestions):
    lines = head.splitlines(keepends=True)
    for each in reversed(suggestions):
        assert 1 <= each.first_line <= each.last_line <= len(lines)
        assert not each.text.isspace() and TOKEN.decode() not in each.text
        lines[each.first_line - 1 : each.last_line] = [each.text.encode()]
    return b"".join(lines)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case[3]])
def test_a_patch_is_suggested_exactly_or_not_at_all(suggest, name):
    _, head, fixed, expected = CASES[name]
    if isinstance(expected, str):
        with pytest.raises(CannotSuggestError, match=expected):
            suggest(name)
    else:
        assert (applied(head, suggest(name)), len(suggest(name))) == (fixed, expected)


def test_random_patches(suggest):
    refused = []
    for name, (_, head, fixed, _) in list(CASES.items())[-200:]:
        try:
            assert applied(head, suggest(name)) == fixed, name
        except CannotSuggestError:
            refused.append(name)
    assert len(refused) < 80


def test_a_patch_for_other_lines_is_refused(suggest):
    with pytest.raises(CannotSuggestError, match="another version"):
        suggest("replace", b"new\na\nb\n")
