"""Version 1 of what users' repositories hold, written out, so that no later change can drop it."""

import json
import os
import sqlite3
from datetime import UTC, datetime

from tests.lifecycle.team import BUG, GOOD, RIGHT, UNUSED_IMPORT
from tests.support.repos import Repo, stitch

MESSAGE = """\
Fix lint errors in shop.py

It was never used.

Stitch-Target: feature
Stitch-Retry: 1
Stitch-Proof: local
Stitch-Source: model
Stitch-Attempts: 1
Stitch-Commits: 1
Stitch-Usage: {{"prompt_tokens": 700, "completion_tokens": 34, "cost_usd": 0.0123, \
"cost_is_estimate": false, "model_calls": 2}}
Stitch-Job: mended a45d1af53c0bc5a5 {run.id} {run.jobs[0].id} lint
"""
HISTORY = """
CREATE TABLE records (
    id TEXT PRIMARY KEY, at TEXT NOT NULL, repository TEXT NOT NULL, incident TEXT NOT NULL,
    branch TEXT NOT NULL, fingerprint TEXT NOT NULL, error_type TEXT NOT NULL,
    status TEXT NOT NULL, proof TEXT NOT NULL, model_calls INTEGER NOT NULL,
    tokens INTEGER NOT NULL, cost_usd REAL, patch TEXT NOT NULL
);
INSERT INTO records VALUES
    ('1', '2027-01-02T00:00:00.000+00:00', '/repo', '1', '', 'f', 'lint', 'fixed', 'local',
     1, 9, 0.5, '');
PRAGMA user_version = 1;
"""


def verify(team, message):
    team.start().propose(UNUSED_IMPORT)
    run = team.forge.runs[-1]
    team.forge.drop_events()
    branch = f"stitch/fix-{run.id}"
    team.forge.push({"shop.py": GOOD}, branch, message.format(run=run), start="feature")
    result = team.next_event()
    assert (result["mode"], result["proof"]) == ("verify", "ci")
    return team.fix_pulls[0].body


def test_a_fix_branchs_trailers(github):
    body = verify(github, MESSAGE)
    assert ("2 model calls, 734 tokens, $0.0123" in body, "never used" in body) == (True, True)


def test_the_target_is_the_only_trailer_that_is_needed(github):
    assert "F401" in verify(github, "Fix it\n\nStitch-Target: feature\n")


def test_a_ledger_line(github):
    forge = github.start().forge
    line = {
        "version": 1,
        "id": "1",
        "at": datetime.now(UTC).isoformat(),
        "kind": "call",
        "branch": "main",
        "commit": forge.head("main"),
        "run": 1,
        "fingerprint": "f",
        "prompt_tokens": 9,
        "completion_tokens": 1,
        "cost_usd": 10.0,
    }
    identity = ("-c", "user.name=dev", "-c", "user.email=dev@example.com")
    forge.git(*identity, "notes", "--ref", "stitch", "add", "-m", json.dumps(line), "main")
    github.propose(BUG)
    github.answers(RIGHT)
    assert "daily_budget_usd" in github.next_event()["reason"]


def test_the_fixes_in_a_ledger_get_their_fates(github, tmp_path):
    forge = github.start({"lint": "true"}).forge

    def note(commit, *lines):
        about = {"version": 1, "at": datetime.now(UTC).isoformat(), "commit": commit, "run": 1}
        lines = [about | {"id": commit + each["kind"], "fingerprint": "f"} | each for each in lines]
        identity = ("-c", "user.name=dev", "-c", "user.email=dev@example.com")
        text = "\n".join(map(json.dumps, lines))
        forge.git(*identity, "notes", "--ref", "stitch", "add", "-m", text, commit)

    for number, name in enumerate(("merged", "applied")):
        red, branch = forge.push(UNUSED_IMPORT, name, name), f"stitch/fix-{number}"
        fix = forge.push({"shop.py": GOOD}, branch, f"Fix\n\nStitch-Target: {name}", start=name)
        about = {"branch": name, "fix_branch": branch}
        fixed = {"kind": "outcome", "status": "fixed", "source": "model", "fix_commit": fix}
        call = {"kind": "call", "branch": name, "cost_usd": 0.25}
        note(red, call, about | {"kind": "branch"}, about | fixed)
        later = forge.push({"shop.py": GOOD}, name, f"{name} by hand")
        if name == "merged":
            note(later, about | {"kind": "merged"})
    forge.close_pull(forge.open_pull("applied"))
    github.drain()
    assert github.fix_branches == []
    env = {"STITCH_GIT_TOKEN": forge.token, **forge.env}
    repo = Repo.create(tmp_path / "clone")
    repo.git("remote", "add", "origin", forge.clone_url)
    total = repo.stitch("history", "--output", "json", env=env).json["total"]
    assert (total["merged"], total["applied"], total["cost_per_accepted_usd"]) == (1, 1, 0.25)


def test_a_history_database(tmp_path):
    sqlite3.connect(os.environ["STITCH_HISTORY_PATH"]).executescript(HISTORY)
    total = stitch("history", "--output", "json", cwd=tmp_path).json["total"]
    assert (total["fixed"], total["tokens"], total["cost_usd"]) == (1, 9, 0.5)
