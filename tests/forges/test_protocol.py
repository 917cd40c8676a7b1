"""One suite for both forges, through the real SDKs."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from stitch_action.errors import FixError
from stitch_action.forges.adapters import ADAPTERS
from stitch_action.forges.protocol import NoLogError, RefusedError, Repository
from stitch_action.git.changes import ABSENT, EXECUTABLE, FileChange
from tests.forges.conftest import break_branch, connect

MARKER = "<!-- stitch -->"
EDIT = [FileChange("app.py", b"x = 1\n", b"x = 2\n")]


def failed_jobs(forge, run):
    return [job for job in forge.jobs(run) if job.state == "failure"]


def a_pull(sim, forge):
    sim.push({"new.py": ""}, "feature")
    sim.open_pull("feature")
    return forge.pulls_from("feature")[0]


def test_the_repository_is_read_once_or_not_at_all(sim, forge):
    known = Repository("main", sim.web_url, sim.clone_url)
    assert forge.repository() == forge.repository() == known

    async def with_known():
        async with ADAPTERS[sim.platform](sim.token, sim.base_url) as adapter:
            return adapter.forge(sim.project, known).repository()

    assert asyncio.run(with_known()) is known
    assert len(sim.requests) == 1


def test_a_failed_run_with_its_jobs_and_log(sim, forge):
    made = break_branch(sim)
    run = forge.run(str(made.id))
    assert (run.sha, run.branch, run.state) == (made.sha, "feature", "failure")
    assert (run.trigger, run.workflow_path, run.actor) == ("push", sim.ci_path, "dev")
    assert (run.url, run.from_fork) == (sim.run_url(made), False)
    lint, test = forge.jobs(run)
    assert (lint.name, lint.state, test.name, test.state) == ("lint", "success", "test", "failure")
    assert b"".join(forge.log(test)) == made.jobs[1].log
    assert forge.run_of_job(test.id) == run.id


def test_runs_on_a_commit_are_those_of_the_branch_alone(sim, forge):
    made = break_branch(sim)
    sim.move("refs/heads/other", made.sha, "dev")
    assert [run.id for run in forge.runs_on("feature", made.sha)] == [str(made.id)]
    assert forge.runs_on("feature", sim.head("main")) == []


def test_a_pull_requests_run_and_a_forks(sim, forge):
    sim.push(sim.ci_files({"test": "make"}, on="pull_request"))
    sha = sim.push({"broken": "test"}, "feature")
    assert forge.runs_on("feature", sha) == []
    sim.open_pull("feature")
    [run] = forge.runs_on("feature", sha)
    assert (run.trigger, run.sha, run.state) == ("pull_request", sha, "failure")

    fork = sim.fork_pull({"broken": "all"}, branch="main")
    theirs = forge.run(str(sim.runs[-1].id))
    assert (theirs.from_fork, theirs.branch.partition(":")[2]) == (True, "main")
    assert [run.id for run in forge.runs_on(theirs.branch, fork.head_sha)] == [theirs.id]
    assert [(p.number, p.from_fork) for p in forge.pulls_from(theirs.branch)] == [
        (fork.number, True)
    ]
    assert forge.runs_on("main", fork.head_sha) == forge.pulls_from("main") == []
    assert [pull.head for pull in forge.open_pulls("main")] == ["feature"]
    assert forge.latest_finished_run("main", sim.ci_path).state == "success"

    sim.queue_for_merge(sim.pulls[0])
    assert forge.run(str(sim.runs[-1].id)).trigger == "merge_queue"


def test_the_latest_finished_run_is_neither_pending_nor_cancelled(sim, forge):
    failed = break_branch(sim, branch="main")
    sim.hold()
    sim.cancel(break_branch(sim, "lint", "main"))
    pending = break_branch(sim, "", "main")
    assert [forge.run(str(run.id)).state for run in sim.runs[-2:]] == ["cancelled", "pending"]
    assert forge.latest_finished_run("main", sim.ci_path).id == str(failed.id)
    sim.release()
    assert forge.latest_finished_run("main", sim.ci_path).id == str(pending.id)
    assert forge.latest_finished_run("nowhere", sim.ci_path) is None


def test_every_page_of_jobs_and_every_log_from_many_threads(sim, forge):
    sim.push(sim.ci_files({f"job{n}": "make" for n in range(130)}) | {"broken": "all"})
    jobs = forge.jobs(forge.run(str(sim.runs[-1].id)))
    with ThreadPoolExecutor(16) as pool:
        logs = list(pool.map(lambda job: b"".join(forge.log(job)), jobs))
    assert len(jobs) == 130
    assert all(
        f"{job.name} went wrong".encode() in log for job, log in zip(jobs, logs, strict=True)
    )


@pytest.mark.parametrize("rule, cause", [("logs_expired", "expired"), ("billing_stop", "illing")])
def test_a_missing_log_names_its_cause(sim, forge, rule, cause):
    setattr(sim.rules, rule, True)
    job = failed_jobs(forge, forge.run(str(break_branch(sim).id)))[0]
    with pytest.raises(NoLogError, match=cause):
        forge.log(job)


@pytest.mark.parametrize("broken", ["test", "all"])
def test_a_rerun_replaces_the_failed_jobs_once(sim, forge, broken):
    run = forge.run(str(break_branch(sim, broken).id))
    failed = failed_jobs(forge, run)
    assert forge.earlier_jobs(run) == []
    sim.runner = lambda job, files: ("success", "fine")
    forge.rerun(run, failed)
    writes = len(sim.writes)
    forge.rerun(run, failed)  # a second runner, which saw the same failure
    assert len(sim.writes) == writes
    again = forge.run(run.id)
    assert (again.state, forge.jobs(again)[-1].attempt) == ("success", 2)
    assert set(failed) <= set(forge.earlier_jobs(again))


@pytest.mark.parametrize("name", ["a/b", "fix#1", "100%25", "-x;$(id)&y=1+2", "é/ü"])
def test_odd_names_stay_text(sim, forge, name):
    path = f"{name} ?.txt"
    sha = sim.push({path: b"\xff\r\n"}, name)
    assert forge.branch_head(name) == sha
    assert forge.read_file(path, name) == b"\xff\r\n"
    assert len(forge.runs_on(name, sha)) == 1
    pull = forge.open_pull(name, "main", "Title", "Body", draft=False)
    assert forge.pulls_from(name) == [pull]
    assert forge.create_commit(name, sha, "Fix", EDIT, new=False) == sim.head(name)
    assert not set("#;$é") & set(forge.compare_url("main", name))


def test_what_is_not_there(sim, forge):
    sim.push({"folder/file": "", "big": b"x" * (2**20 + 1)}, "feature/one")
    sim.tag("v1")
    for path in ("missing", "folder", "../../../user", "..", ""):
        assert forge.read_file(path, "feature/one") is None
    assert forge.read_file("./folder/../folder/file", "feature/one") == b""
    assert len(forge.read_file("/big", "feature/one")) == 2**20 + 1
    assert forge.branch_head("feature") is forge.branch_head("v1") is None
    assert (forge.has_tag("v1"), forge.has_tag("main")) == (True, False)
    with pytest.raises(FixError, match="not a name"):
        forge.run("..")


def test_a_commit_through_the_api_is_signed_and_keeps_modes(sim, forge):
    parent = sim.push({"run.sh": "a", "old": "b", "plain": "c"}, modes={"run.sh": EXECUTABLE})
    sim.rules.signed_commits = True
    changes = [
        FileChange("run.sh", b"a", b"\xffa\r\n", EXECUTABLE, EXECUTABLE),
        FileChange("old", b"b", None, mode_after=ABSENT),
        FileChange("plain", b"c", b"c", mode_after=EXECUTABLE),
        FileChange("bin/new", None, b"", ABSENT, EXECUTABLE),
    ]
    sha = forge.create_commit("fix", parent, "Fix\n\nStitch-Target: main", changes, new=True)
    assert sha == sim.head("fix") and sha in sim.signed
    tree, files = sim.store.tree(sha), sim.files(sha)
    assert {tree[path][0] for path in ("run.sh", "plain", "bin/new")} == {EXECUTABLE}
    assert (files["run.sh"], "old" in files, "app.py" in files) == (b"\xffa\r\n", False, True)
    commit = forge.commit(sha)
    signer = "github-actions[bot]" if sim.platform == "github" else "stitch-user"
    assert (commit.parents, commit.author) == ((parent,), signer)
    assert commit.message.endswith("Stitch-Target: main")


def test_a_commit_overwrites_nobody(sim, forge):
    parent = sim.push({"other": ""}, "fix")
    sim.before(lambda: sim.push({"app.py": "x = 3\n"}, "fix"), method="POST")
    for new in (False, False, True):  # during the write, before it, and as a second creator
        with pytest.raises(RefusedError):
            forge.create_commit("fix", parent, "Fix", EDIT, new=new)
    assert sim.files("fix")["app.py"] == b"x = 3\n"


@pytest.mark.parametrize("drafts", [True, False])
def test_a_pull_request_from_draft_to_closed(sim, forge, drafts):
    sim.rules.drafts = drafts
    sha = sim.push({"new.py": ""}, "fix")
    pull = forge.open_pull("fix", "main", "Title", "Body\n", draft=True)
    assert (pull.title, pull.draft, pull.head_sha, pull.state) == ("Title", True, sha, "open")
    assert forge.open_pull("fix", "main", "Again", "Body", draft=True) == pull
    forge.update_pull(pull, "Title", "Body\n", draft=True)
    assert len(sim.writes) == 1
    for draft in (False, True, False):
        forge.update_pull(pull, "Better", "Proven", draft=draft)
        [pull] = forge.pulls_from("fix")
        assert (pull.title, pull.body, pull.draft) == ("Better", "Proven", draft)
    assert sim.pulls[0].title == "Better"
    forge.close_pull(pull)
    second = sim.open_pull("fix")
    sim.label(second, "no-stitch")
    sim.merge_pull(second)
    seen = [(pull.state, pull.labels) for pull in forge.pulls_from("fix")]
    assert seen == [("merged", ("no-stitch",)), ("closed", ())]
    assert forge.open_pulls("main") == []


def test_a_review_request_keeps_other_reviewers(sim, forge):
    pull = a_pull(sim, forge)
    for login in ("one", "two", "one"):
        forge.request_review(pull, login)
    assert sim.pulls[0].reviewers == ["one", "two"]
    with pytest.raises(RefusedError):
        forge.request_review(pull, "stranger")


@pytest.mark.parametrize("token", ["pat", "app"])
def test_only_our_own_comment_is_edited(sim, token):
    forge = connect(sim, token)
    pull = a_pull(sim, forge)
    sim.rules.max_page_size = 2
    for author in ("stranger", "other[bot]", "stitch-app", "dev"):
        sim.comment(sim.pulls[0], f"{MARKER} theirs", author)
    for text in ("first", "second", "second"):
        connect(sim, token).put_comment(pull, MARKER, f"{MARKER} {text}\n")
    bodies = [comment.body.strip() for comment in sim.pulls[0].comments]
    assert bodies == [f"{MARKER} theirs"] * 4 + [f"{MARKER} second"]
    assert len(sim.writes) == 2


def test_racing_runners_end_with_one_comment(sim, forge):
    pull = a_pull(sim, forge)
    sim.before(threading.Barrier(3, timeout=30).wait, method="POST", times=3)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: connect(sim).put_comment(pull, MARKER, f"{MARKER} {n}"), range(3)))
    assert len(sim.pulls[0].comments) == 1


def test_the_longest_body_fits(sim, forge):
    pull = a_pull(sim, forge)
    forge.put_comment(pull, MARKER, MARKER.ljust(forge.max_body_chars, "🧵"))
    with pytest.raises(RefusedError, match="too long"):
        forge.put_comment(pull, MARKER, MARKER.ljust(forge.max_body_chars + 100, "🧵"))


def test_a_read_only_token_is_told_what_it_needs(sim):
    forge = connect(sim, "read_only")
    with pytest.raises(RefusedError, match=r"refused to comment: 403 .* The token needs"):
        forge.put_comment(a_pull(sim, forge), MARKER, MARKER)
