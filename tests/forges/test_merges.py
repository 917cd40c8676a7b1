"""Which tree a pull request's run tested."""

import pytest

from stitch_action.forges.github.checkout_log import read_checkouts
from stitch_action.forges.protocol import Merge
from tests.forges.conftest import connect

LINES = "".join(f"line {n}\n" for n in range(9))


def propose(sim, files=None, ci=None):
    """A pull request whose base moved before it was opened. Returns its head and that base."""
    sim.rules.merged_results = True
    sim.push((ci or sim.ci_files({"test": "make"}, on="pull_request")) | {"both": LINES})
    head = sim.push(files or {"new": ""}, "feature")
    base = sim.push({"broken": "test", "both": LINES.replace("line 0", "main")})
    sim.open_pull("feature")
    return head, base


def last_job(sim, forge):
    run = forge.run(str(sim.runs[-1].id))
    return run, forge.jobs(run)[0]


def test_the_merge_is_the_one_that_ci_saw_and_costs_no_request(sim, forge):
    head, base = propose(sim, {"both": LINES.replace("line 8", "feature")})
    made = sim.runs[-1]
    run, job = last_job(sim, forge)
    sim.push({"later": ""})
    list(forge.log(job))
    requests = len(sim.log_of_requests)
    assert forge.tested_merge(run, job) == Merge(head, base, made.tested)
    assert (run.sha, run.state, len(sim.log_of_requests)) == (head, "failure", requests)
    assert connect(sim).tested_merge(run, job) == Merge(head, base, made.tested)
    merged = LINES.replace("line 0", "main").replace("line 8", "feature")
    assert sim.files(made.tested)["both"].decode() == merged
    merge_ref = sim.pull_ref.format(1).replace("head", "merge")
    assert sim.git("rev-parse", f"{merge_ref}^1") == sim.head("main") != base


def test_a_push_tests_the_tip(sim, forge):
    assert forge.tested_merge(*last_job(sim, forge)) is None


def test_a_conflict_starts_no_run_on_github_and_tests_the_tip_on_gitlab(sim, forge):
    head, _ = propose(sim, {"both": LINES.replace("line 0", "feature")})
    runs = forge.runs_on("feature", head)
    merges = [forge.tested_merge(run, forge.jobs(run)[0]) for run in runs]
    assert merges == {"github": [], "gitlab": [None]}[sim.platform]


@pytest.mark.parametrize("ref", ["github.head_ref", "github.event.pull_request.head.sha"])
def test_a_job_that_checks_out_the_head_tests_the_tip(github, ref):
    checkout = f"{{uses: actions/checkout@v7, with: {{ref: '${{{{ {ref} }}}}'}}}}"
    workflow = f"on: pull_request\njobs: {{test: {{steps: [{checkout}, run: make]}}}}"
    propose(github, ci={github.ci_path: workflow})
    forge = connect(github)
    run, job = last_job(github, forge)
    assert (job.state, forge.tested_merge(run, job)) == ("success", None)


def test_without_a_log_the_base_is_the_present_one_and_says_so(github):
    head, _ = propose(github)
    forge = connect(github)
    run, job = last_job(github, forge)
    moved = github.push({"later": ""})
    github.rules.logs_expired = True
    assert forge.tested_merge(run, job) == Merge(head, moved, is_exact=False)


def test_an_older_checkout_on_windows_and_a_later_line_that_imitates_it():
    merge, head, base, other = (digit * 40 for digit in "abcd")
    lines = [
        f"HEAD is now at aaaaaaaa Merge {head} into {base}",
        "[command]\"C:\\Program Files\\Git\\bin\\git.exe\" log -1 --format='%H'",
        f"'{merge}'",
        f"HEAD is now at aaaaaaaa Merge {head} into {other}",
    ]
    found = read_checkouts("".join(f"2026-01-02T03:04:05Z {line}\r\n" for line in lines).encode())
    assert (found.commits, found.merges) == ({merge}, {head: (base, merge)})
