"""What became of fixes: local patches, the totals, and what release 1.0 stored."""

import os
import sqlite3
from dataclasses import replace

import pytest

from stitch_action.git.patch_ids import is_part_of, patch_id
from stitch_action.report import history
from stitch_action.report.local_fates import settle_local_patches
from stitch_action.report.totals import summarise
from tests.lifecycle.test_stored_formats import HISTORY
from tests.repair.projects import BROKEN, CALC, RIGHT, UNITTEST, returning
from tests.support.model import ScriptedModel

FIXED = {"calc.py": CALC.replace("a - b", "a + b")}
BLANK = history.Record("", "2027", "repo", "", "main", "f", "lint", "", "", 0, 0, 0.0)


def test_a_discarded_patch_is_never_offered_again(repo):
    repo.commit(BROKEN)
    with ScriptedModel([RIGHT, RIGHT, returning("b + a")]) as model:
        for _ in range(2):
            repo.git("checkout", "--", ".")
            result = repo.stitch("run", "--check", UNITTEST, "--output", "json", env=model.env).json
    assert ("b + a" in repo.read("calc.py"), "turned" in result["tried"][0]) == (True, True)
    repo.commit()
    said = repo.stitch("history").stdout
    assert "50% (1 applied, 0 merged, 0 overtaken, 1 turned down)" in said


def commit_elsewhere(repo):
    repo.git("checkout", "-qb", "other")
    repo.commit({"calc.py": FIXED["calc.py"] + "\n\nZERO = 0\n"})
    repo.git("checkout", "-q", "main")


@pytest.mark.parametrize(
    ("act", "fate"),
    [
        (lambda repo: None, "open"),
        (lambda repo: repo.write({"calc.py": "add = max\n"}), "open"),
        (lambda repo: repo.git("stash"), "applied"),
        (commit_elsewhere, "applied"),
        (lambda repo: repo.git("checkout", "--", "."), "turned_down"),
        (lambda repo: (repo.commit(), repo.git("reset", "--hard", "HEAD^")), "turned_down"),
    ],
)
def test_the_fate_of_a_patch_in_a_version_1_database(repo, act, fate):
    repo.commit(BROKEN)
    repo.write(FIXED)
    diff = repo.git("diff") + "\n"
    with sqlite3.connect(os.environ["STITCH_HISTORY_PATH"]) as database:
        database.executescript(HISTORY.replace("2027", "2020"))
        database.execute("UPDATE records SET repository = ?, patch = ?", (str(repo.path), diff))
    act(repo)
    settle_local_patches(repo.path)
    [record] = history.records_since("")
    assert (record.fate, record.patch, record.tokens, record.cost_usd) == (fate, diff, 9, 0.5)
    banned = {patch_id(diff)} if fate == "turned_down" else set()
    assert history.turned_down_patches(repo.path) == banned


def test_a_committed_patch_counts_whatever_its_lines_hold(repo):
    page_break = "# one\f two\n"
    repo.commit({"a.py": f"{page_break}x = 1\n"})
    repo.write({"a.py": f"{page_break}x = 2\n"})
    patch = repo.git("diff") + "\n"
    at = "2020-01-01T00:00:00"
    history.store([replace(BLANK, at=at, repository=str(repo.path), patch=patch, fate="open")])
    repo.commit()
    settle_local_patches(repo.path)
    assert [record.fate for record in history.records_since("")] == ["applied"]


def test_a_patch_is_known_by_its_change_and_not_by_its_line_numbers(repo):
    def diff(before, after):
        repo.commit({"a.py": before})
        repo.write({"a.py": after})
        return repo.git("diff") + "\n"

    lines = [f"line {number}\n" for number in range(40)]
    old, new = "top\n" + "".join(lines), "top\n" + "".join(lines).upper()
    patch = patch_id(diff(old, new))
    assert patch == patch_id(diff(f"more\n{old}", f"more\n{new}"))
    assert patch != patch_id(diff(old, new.replace("LINE 7", "LINE 77")))
    assert is_part_of(patch, diff(old, f"{new}more\n"))
    assert not is_part_of(patch, diff(old, f"{old}more\n"))


def test_totals_count_each_fix_once_and_all_that_was_spent():
    def fix(commit, fingerprint, **facts):
        return replace(BLANK, incident=f"main {commit} {fingerprint}", status="fixed", **facts)

    summary = summarise(
        [
            fix("a", "f", seconds_to_fix=30, cost_usd=0.1),
            fix("a", "f", seconds_to_fix=900),  # its proof came later
            fix("a", "g", seconds_to_fix=30, fate="merged"),
            fix("b", "f", seconds_to_fix=50, fate="applied"),
            fix("c", "f", seconds_to_fix=70, fate="overtaken", cost_usd=0.2),
            fix("d", "f", fate="turned_down"),
            fix("e", "f"),
            replace(fix("x", "f", cost_usd=0.3), status="escalate"),
            *(replace(BLANK, flaky_test=name) for name in ("rare", "often", "often")),
        ]
    )
    wanted = {"accepted_share": 0.5, "median_seconds_to_fix": 50, "cost_per_accepted_usd": 0.3}
    assert summary["total"].items() >= (wanted | {"failures": 7, "merged": 1}).items()
    assert summary["flaky_tests"] == [{"test": "often", "count": 2}, {"test": "rare", "count": 1}]


def test_a_unicode_space_in_a_branchs_name_joins_no_fixes():
    fixes = [
        replace(BLANK, incident=f"my\u00a0work {commit} f", status="fixed", fate=fate)
        for commit, fate in (("a", "merged"), ("b", "turned_down"))
    ]
    assert summarise(fixes)["total"]["accepted_share"] == 0.5
