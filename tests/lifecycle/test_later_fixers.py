"""The fixers of the steps that a failed job never reached."""

from tests.autofix.support import NEAT, SORTED, UGLY, UNSORTED


def test_two_steps_of_a_job_with_a_service(team):
    team.start({"test": "isort --check ."}, replayable=False)
    if team.forge.platform == "github":
        team.edit_ci(lambda jobs: jobs["test"]["steps"].append({"run": "black --check ."}))
    else:
        team.edit_ci(lambda jobs: jobs["test"]["script"].append("black --check ."))
    team.propose({"a.py": UNSORTED + UGLY, "b.py": UGLY})

    result = team.next_event()

    assert (result["status"], sorted(result["files_changed"])) == ("fixed", ["a.py", "b.py"])
    files = team.forge.files(team.fix_branches[0])
    assert (files["a.py"].decode(), files["b.py"].decode()) == (SORTED + NEAT, NEAT)


def test_a_later_fixer_that_cannot_be_started_is_named(gitlab):
    gitlab.start({"test": "isort --check . && goimports -l ."}, replayable=False)
    gitlab.propose({"a.py": UNSORTED, "a.go": "package  a\n"})

    result = gitlab.next_event()

    assert (result["files_changed"], result["proof"]) == (["a.py"], "none")
    assert "`goimports`, later in the job, cannot be started" in result["reason"]
