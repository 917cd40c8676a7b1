"""Each form in which a patch is offered is given to the real `git apply`."""

import json
import random
import re
import secrets
import subprocess
from pathlib import Path

import pytest

from stitch_action.report.patches import exact_patch, markdown_patch, terminal_patch
from stitch_action.report.terminal import report
from stitch_action.results import FixResult

TOKEN = "ghp_" + secrets.token_hex(18)
PASSWORD = "pw9" + secrets.token_hex(6)
KEY = f'KEY = "{TOKEN}"\n'


class Change:
    def __init__(self, repo, before, after, path="a.js"):
        self.repo, self.path = repo, path
        self.before = before.encode(errors="surrogateescape")
        self.after = after.encode(errors="surrogateescape")
        repo.commit({path: self.before})
        repo.write({path: self.after})
        diff = subprocess.run(["git", "diff"], cwd=repo.path, capture_output=True).stdout
        self.diff = diff.decode(errors="surrogateescape")

    def is_made_by(self, command, patch=""):
        self.repo.write({self.path: self.before})
        stdin = patch.encode(errors="surrogateescape")
        subprocess.run(command, shell=True, input=stdin, cwd=self.repo.path, check=True)
        return (self.repo.path / self.path).read_bytes() == self.after


def copied(block):
    return re.match(r"(`{3,})\w*\n(.*\n)\1", block, re.S)[2]


def printed(capfdbinary, diff, output):
    report(lambda progress: FixResult("fixed", "Fixed.", diff=diff), output, verbose=False)
    return capfdbinary.readouterr().out.decode(errors="surrogateescape")


@pytest.mark.parametrize(
    "neighbour",
    [KEY, f'password = "{PASSWORD}"\n', "// note\n", "::error::x\n", "\x1b[0m\n", "caf\udce9\n"],
    ids=["token", "password", "comment", "command", "escape", "latin-1"],
)
def test_a_change_between_awkward_lines_applies_in_every_form(repo, capfdbinary, neighbour):
    around = f"{neighbour}a\nb\nc\n{neighbour}{{}}\n{neighbour}d\ne\nf\ng\n"
    change = Change(repo, around.format("old"), around.format("new"))
    page = markdown_patch(change.diff)
    patches = [
        copied(page.block),
        terminal_patch(change.diff),
        printed(capfdbinary, change.diff, "text"),
        json.loads(printed(capfdbinary, change.diff, "json"))["diff"],
    ]
    assert all(change.is_made_by("git apply", patch) for patch in patches)
    assert change.is_made_by(copied(page.command))
    assert not re.search(f"{TOKEN}|{PASSWORD}|REDACTED", "".join([*patches, page.command]))


def test_any_change_among_secrets_applies(repo):
    chance = random.Random(3)
    for round_ in range(25):
        lines = [chance.choice([KEY, "same\n", f"line {n}\n"]) for n in range(14)]
        edits = (["{}"] * 4 + ["", "new\n", "{}new\n", "new\n{}"]) * 2
        after = [line if line == KEY else chance.choice(edits).format(line) for line in lines]
        end = chance.choice(["", "no newline"])
        change = Change(repo, "".join(lines) + end, "".join(after) + end, f"{round_}.py")
        if change.diff and not re.search("^[-+]KEY", change.diff, re.M):
            patch = exact_patch(change.diff)
            assert TOKEN not in patch and change.is_made_by("git apply", patch)
        repo.git("checkout", ".")


@pytest.mark.parametrize(
    ("before", "after"),
    [("a\r\nb\r\n", "a\r\nc\r\n"), ("caf\udce9\n", "th\udce9\n"), ("x\n" * 9000, "y\n" * 9000)],
    ids=["crlf", "latin-1", "long"],
)
def test_a_diff_that_a_page_cannot_show_says_so_and_has_a_command(repo, before, after):
    change = Change(repo, before, after)
    page = markdown_patch(change.diff)
    assert "cannot be applied" in page.block and "```diff" not in page.block
    assert change.is_made_by(copied(page.command))


def test_a_secret_on_a_changed_line_goes_into_a_private_file(
    repo, capfdbinary, monkeypatch, tmp_path
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    change = Change(repo, KEY.replace('"', "'"), KEY)
    text, data = (printed(capfdbinary, change.diff, output) for output in ("text", "json"))
    page, result = markdown_patch(change.diff), json.loads(data)
    assert TOKEN not in text + data + page.block
    assert (result["diff"], page.command) == ("", "")
    assert "cannot be applied" in text and "\ndiff --git" not in text
    assert change.is_made_by(re.search("git apply .*", text)[0])
    assert change.is_made_by(f"git apply {result['diff_file']}")
    assert Path(result["diff_file"]).stat().st_mode & 0o077 == 0
