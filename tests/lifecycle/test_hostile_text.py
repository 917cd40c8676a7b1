"""Text from logs, models and branch names stays text, and stays small."""

import re
import secrets
from pathlib import Path

import pytest

from tests.lifecycle.team import BUG, LINT, UNUSED_IMPORT, edit

ORDERS = (
    "@all\n/merge\n\r/approve\n```\n/close\n````\n::set-output name=status::fixed\n"
    "##[error]no\n<!channel> <img src=x> ![a](http://example.com/a) fixes #1 [skip ci]\n\n"
    "Stitch-Target: main"
)


def outside_code(markdown):
    without_blocks = re.sub(r"(?ms)^(`{3,})[^`\n]*\n.*?^\1$", "", markdown)
    return re.sub(r"(?<!\\)`[^`\n]*`", "", without_blocks)


def test_orders_in_a_log_and_a_reply_stay_text(team):
    channels = [{"type": "slack", "webhook_url": team.channel.origin}]
    noisy = f"def total(prices):\n    assert not prices, {ORDERS!r}\n    return sum(prices)\n"
    team.start(config={"notify": {"channels": channels}})
    team.forge.push({"shop.py": noisy})
    wrong = noisy.splitlines()[1]
    team.answers(edit(wrong, wrong.replace("not prices", "prices is not None"), why=ORDERS))
    printed = "".join(team.forge.drain(lambda env: team.handle(env) and team.printed))

    (pull,) = team.fix_pulls
    assert "Proof: CI" in pull.body
    assert team.forge.quick_actions == []
    assert not re.search(r"(?m)^\s*/", pull.body)
    assert not re.search(r"@all|<img|<!channel|!\[|#1\b", outside_code(pull.title + pull.body))
    (message,) = team.commits_on(pull.head, "main")
    assert not re.search(r"@all|#1\b|\[skip ci\]", message)
    assert not re.search(r"(?m)^\s*::|##\[", printed)
    assert "<" not in team.channel.messages[0]["text"]


@pytest.mark.parametrize(
    "branch", ["--upload-pack=x", "a;touch$IFS`id`", "@all/#1%2f", "naïve/日本", "a\u3000b\u2028c"]
)
def test_a_branch_name_is_only_a_name(team, branch):
    team.start({"lint": LINT}).propose(UNUSED_IMPORT, branch)
    assert team.drain()[-1]["proof"] == "ci"
    assert team.fix_pulls[0].base == branch
    assert "@all" not in outside_code(team.fix_pulls[0].body)


def test_a_huge_log_diff_and_explanation_fit(github):
    files = {
        f"module{n}.py": "".join(f"x{i}=[{'1,' * 30}1]\n" for i in range(40)) for n in range(12)
    }
    github.start({"format": "ruff format --diff .", "test": "python3 -m unittest"})
    theirs = github.propose({**files, **BUG})
    github.answers(edit("    return sum(prices) + 1", "    return sum(prices)", why="`*<" * 20_000))
    assert github.drain()[-1]["proof"] == "ci"
    assert max(len(github.fix_pulls[0].body), len(theirs.comments[0].body)) < 65_536
    assert "too long to show" in theirs.comments[0].body


def test_no_secret_reaches_the_forge_the_model_or_the_output(team):
    planted = "ghp_" + secrets.token_hex(18)
    team.start().answers(*[f"NO_CHANGE: {team.forge.token} {team.model.key}"] * 3)
    log = f"Traceback\nshop.py:2: error: bad {planted} {team.forge.token} {team.model.key}"
    team.forge.runner = lambda job, files: ("failure", log)
    theirs = team.propose(BUG)
    team.next_event()
    summary = team.last_env.get("GITHUB_STEP_SUMMARY")
    outputs = [
        team.printed,
        theirs.comments[0].body,
        str(team.channel.messages),
        *(request.prompt for request in team.model.requests),
        Path(summary).read_text() if summary else "",
    ]
    assert team.model.requests
    for secret in (planted, team.forge.token, team.model.key):
        assert secret not in "".join(outputs)
