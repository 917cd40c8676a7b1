"""In CI, what a job printed when it last passed is not the cause."""

from tests.lifecycle.team import BUG, RIGHT

NOISE = "curl: (6) Could not resolve host: metrics.example.com"
SCRIPT = f"""\
from shop import total

print("seed 4711")
print(*range(9000), sep="\\n")
is_right = total([1, 2]) == 3
print("" if is_right else "The sum of the basket is off")
print("{NOISE}")
raise SystemExit(not is_right)
"""


def test_an_error_that_the_job_always_prints_is_no_outage(team):
    team.start({"test": "python3 run_tests.py"}, files={"run_tests.py": SCRIPT})
    team.answers("LOG seed", RIGHT)
    team.propose(BUG)
    result = team.next_event()
    assert (result["status"], result["diagnosis"]["cause"]) == (
        "fixed",
        "The sum of the basket is off",
    )
    first, second = (request.prompt for request in team.model.requests)
    assert "The sum of the basket is off\n" in first and f"\n{NOISE}" not in first
    assert ": seed 4711\n" in second and ": seed 4711\n" not in first


def test_a_certain_diagnosis_reads_no_second_log(team):
    team.start()
    team.answers(RIGHT)
    team.propose(BUG)
    team.forge.log_of_requests.clear()
    assert team.next_event()["status"] == "fixed"
    paths = [request.path for request in team.forge.log_of_requests]
    assert sum(path.endswith(("/logs", "/trace")) for path in paths) == 1
