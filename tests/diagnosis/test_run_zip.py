"""The zip in which GitHub gives a run's logs. The layouts here are written out, not recorded."""

import io
import zipfile

import pytest

from stitch_action.diagnosis import diagnose, unpacking
from stitch_action.errors import FixError
from tests.diagnosis.record import fixture
from tests.diagnosis.runners import github, github_step

FAILED = github(fixture("tsc"), "tsc")
JOBS = {
    "0_docs.txt": github(fixture("mypy"), failed=False),
    "1_types.txt": FAILED,
    "2_test (20).txt": github("##[error]The operation was canceled.", failed=False),
}
STEPS = {
    "types/": "",
    "types/system.txt": "Waiting for a runner to pick up this job...",
    "types/2_Install.txt": "\n".join(github_step("make install", fixture("mypy"))),
    "types/10_Run tsc.txt": "\n".join(github_step("tsc", fixture("tsc"), failed=True)),
}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return data.getvalue()


@pytest.mark.parametrize("files", [JOBS, STEPS, STEPS | JOBS], ids=["jobs", "steps", "both"])
def test_only_the_job_that_failed_is_read(files):
    found, alone = diagnose([zipped(files)]), diagnose(FAILED)
    assert (found.failures, found.failed_command) == (alone.failures, "tsc")
    assert found.excerpt.removeprefix("[...]\n") == alone.excerpt.removeprefix("[...]\n")


def test_every_job_that_failed_counts():
    found = diagnose([zipped(JOBS | {"10_lint.txt": github(fixture("flake8"))})])
    assert list(dict.fromkeys(failure.tool for failure in found.failures)) == ["tsc", "flake8"]


def test_a_zip_of_another_log_is_read_whole():
    assert diagnose([zipped({"out/job.log": fixture("tsc")})]).error_type == "simple_type"


def test_a_zip_that_is_cut_short_or_too_large_is_refused(monkeypatch):
    with pytest.raises(FixError, match="zip cannot be read"):
        diagnose([zipped(JOBS)[:-30]])
    monkeypatch.setattr(unpacking, "MAX_LOG_BYTES", 100_000)
    with pytest.raises(FixError, match="too large"):
        diagnose([zipped({"0_a.txt": "a" * 100_001})])
