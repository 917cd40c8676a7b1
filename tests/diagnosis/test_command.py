"""`stitch diagnose`"""

import gzip
import json

from tests.diagnosis.record import LOGS, fixture
from tests.diagnosis.runners import github
from tests.support.repos import stitch


def test_json_has_a_line_for_each_log_and_loads_nothing_heavy(tmp_path):
    packed = tmp_path / "job.log.gz"
    packed.write_bytes(gzip.compress(github(fixture("tsc")).encode()))
    done = stitch(
        *("diagnose", "--output", "json", "--max-chars", 400, packed, "-", LOGS / "pytest.log"),
        stdin=fixture("black").encode(),
        env={"PYTHONPROFILEIMPORTTIME": "1"},
    )
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.code == 0
    assert [each["error_type"] for each in answers] == ["simple_type", "format", "logic_error"]
    assert answers[0]["failures"][0]["file_path"] == "src/price.ts"
    assert all(0 < len(each["excerpt"]) <= 400 for each in answers)
    assert "##[error]" in answers[0]["excerpt"]
    assert "##[" not in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint({"pydantic", "rich", "httpx2", "github", "gitlab", "yaml"})


def test_text_gives_a_runner_no_command():
    done = stitch("diagnose", "-", stdin=github(fixture("ruff-github"), "ruff check").encode())
    assert done.stdout.startswith("-: lint (confidence 0.95)\nCause: ruff: src/app.py:1 | I001")
    assert "Command: ruff check" in done.stdout
    assert "::error" not in done.stdout
    assert "##[" not in done.stdout


def test_a_log_that_cannot_be_read_is_one_line(tmp_path):
    (tmp_path / "bad.gz").write_bytes(b"\x1f\x8b" + b"x" * 50)
    for name in ("absent.log", "bad.gz"):
        done = stitch("diagnose", name, cwd=tmp_path)
        assert (done.code, done.stdout) == (2, "")
        assert name in done.stderr
        assert done.stderr.count("\n") == 1
