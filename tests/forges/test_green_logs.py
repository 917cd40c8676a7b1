"""A job's last green log, and jobs that ran into their time limit."""

import gzip

from stitch_action.lifecycle.runs import RunCache
from stitch_action.results import quietly
from tests.forges.conftest import break_branch, connect


def test_the_last_green_log_is_the_branchs_own_or_else_mains_and_is_fetched_once(sim, forge):
    def green_log(made):
        run = forge.run(str(made.id))
        runs, job = RunCache(forge, run, quietly, (), None), forge.jobs(run)[1]
        log = runs.green_logs.chunks(run, job)
        asked = len(sim.requests)
        assert (runs.green_logs.chunks(run, job), len(sim.requests)) == (log, asked)
        return log and gzip.decompress(b"".join(log))

    on_main = sim.runs[0].jobs[1].log
    assert green_log(break_branch(sim)) == on_main
    on_branch = break_branch(sim, "").jobs[1].log
    failed = break_branch(sim)
    assert green_log(failed) == on_branch != on_main
    sim.rules.logs_expired = True
    assert green_log(failed) is None


def test_a_job_that_ran_into_its_time_limit_has_failed(sim, forge):
    sim.runner = lambda job, files: ("timed_out" if job.name == "test" else "cancelled", "...")
    jobs = forge.jobs(forge.run(str(break_branch(sim).id)))
    assert [(job.state, job.timed_out) for job in jobs] == [("cancelled", False), ("failure", True)]


def test_github_is_not_asked_about_each_job_of_a_run_that_a_person_cancelled(github):
    def runner(job, files):
        job.annotations = ["The run was canceled by @dev."]
        return "cancelled", "..."

    github.runner, forge = runner, connect(github)
    jobs = forge.jobs(forge.run(str(break_branch(github).id)))
    asked = [request for request in github.requests if "annotations" in request.path]
    assert ([job.state for job in jobs], len(asked)) == (["cancelled"] * 2, 1)
