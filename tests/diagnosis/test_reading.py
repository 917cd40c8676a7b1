"""Logs as they really come, and what the excerpt keeps of them."""

import base64
import gzip
import random
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stitch_action.diagnosis import diagnose, parsing
from stitch_action.diagnosis.unpacking import BLOCK_BYTES
from stitch_action.errors import FixError
from stitch_action.redaction import hold_secret
from tests.diagnosis.record import LOGS, fixture
from tests.diagnosis.runners import INSTALL, filler, github, github_step, gitlab

REAL_LINES = sorted(
    {line for path in LOGS.glob("*.log") for line in fixture(path.stem).split("\n")}
)
REAL_LINES += [*github("").split("\n")[-12:], *gitlab("").split("\n")[-9:], "\r", "\x00\udcff"]
CAUSE = "fatal: the manifest lists no owner"


@given(st.integers(1, 40_000))
def test_the_result_does_not_depend_on_how_the_bytes_arrive(size):
    log = github(fixture("jest")).encode()
    packed = gzip.compress(log[:999]) + gzip.compress(log[999:])
    for data in (log, packed):
        chunks = (data[at : at + size] for at in range(0, len(data), size))
        assert diagnose(chunks) == diagnose(log.decode())


def test_gzip_that_is_cut_short_gives_what_it_has_and_damaged_gzip_is_refused():
    packed = gzip.compress((fixture("flake8") + filler(0.1)).encode())
    assert diagnose([packed[: len(packed) // 2]]).error_type == "lint"
    with pytest.raises(FixError, match="gzip data is damaged"):
        diagnose([packed[:10] + b"\xff" * 99])


@pytest.mark.parametrize("data", [b"", b"\n\n", random.Random(0).randbytes(50_000)], ids=len)
def test_an_empty_or_binary_file_is_unknown(data):
    found = diagnose([data])
    assert (found.error_type, found.failures, found.excerpt) == ("unknown", (), "")
    assert found.confidence < 0.4


@pytest.mark.parametrize("wrap", [github, gitlab])
def test_only_the_failed_step_is_blamed(wrap):
    found = diagnose(wrap(fixture("flake8"), "flake8 src"))
    assert found.failed_command == "flake8 src"
    assert "flake8 src" in found.excerpt
    for noise in ("Collecting", "could not lock", "no report to upload", "2026-", "\x1b"):
        assert noise not in found.excerpt


def test_a_passing_steps_errors_are_not_failures():
    found = diagnose(github(CAUSE, "./release\n./notify", before=fixture("mypy")))
    assert [failure.summary for failure in found.failures] == ["the manifest lists no owner"]
    assert found.failed_command == "./release\n./notify"


def test_each_failed_step_counts():
    steps = github_step("flake8", fixture("flake8"), True) + github_step(
        "mypy", fixture("mypy"), True
    )
    assert {failure.tool for failure in diagnose("\n".join(steps)).failures} == {"flake8", "mypy"}


def test_a_truncated_log_blames_its_last_step():
    log = github(fixture("tsc"), "tsc").partition("##[error]")[0]
    assert diagnose(log).failed_command == "tsc"
    assert diagnose(log).error_type == "simple_type"


def test_a_known_cause_is_not_padded():
    set_up = "".join(f"set up {word} for the suite\n" for word in "abcdefghij")
    found = diagnose("\n".join(INSTALL[:-1]) + "\n" + set_up * 20 + fixture("tox"))
    assert "E       assert 2 == 3" in found.excerpt
    assert len(found.excerpt) < len(fixture("tox")) + 400


def test_progress_bars_and_repeats_are_folded():
    log = (
        "".join(f"fetching {n}%\r" for n in range(101))
        + "\n"
        + "waiting for the lock\n" * 500
        + CAUSE
    )
    assert (
        diagnose(log).excerpt
        == f"fetching 100%\nwaiting for the lock\n[... repeated 499 more times]\n{CAUSE}"
    )


def test_a_small_budget_still_holds_the_message():
    assert "assert 2 == 3" in diagnose(github(fixture("tox")), max_chars=300).excerpt


@pytest.mark.parametrize("noise", ["ok {} - handles an error", "ERROR: request {} was refused"])
def test_a_cause_in_the_middle_of_a_large_log_is_found(noise):
    half = filler(3, noise)
    found = diagnose(github(f"{half}{CAUSE}\n{half}"))
    assert CAUSE in found.excerpt
    assert found.cause in CAUSE


def test_an_endless_line_hides_nothing_after_it():
    assert CAUSE in diagnose([b"x" * 5_000_000, f"\n{CAUSE}".encode()]).excerpt


@given(st.lists(st.sampled_from(REAL_LINES), max_size=80), st.integers(1, 3000))
def test_any_mix_of_lines_gives_an_excerpt_within_its_budget(lines, budget):
    assert len(diagnose("\n".join(lines), max_chars=budget).excerpt) <= budget


@given(st.lists(st.sampled_from(REAL_LINES), min_size=1, max_size=4))
def test_the_text_that_patterns_read_grows_no_faster_than_the_log(lines):
    """RE2 is linear in what it is given, so the risk is in giving it the same text again."""
    read = []
    with pytest.MonkeyPatch.context() as patch:
        for name in ("matches", "find", "find_all"):
            real = getattr(parsing, name)
            patch.setattr(
                parsing,
                name,
                lambda pattern, text, real=real: read.append(len(text) + 1) or real(pattern, text),
            )
        log = ("\n".join(lines) + "\n") * 400
        diagnose(log)
    assert sum(read) <= 60 * len(log)


@pytest.mark.parametrize("offset", range(0, 1800, 300))
def test_no_part_of_a_private_key_survives_where_blocks_are_dropped(offset):
    body = base64.encodebytes(random.Random(1).randbytes(1200)).decode().splitlines()
    kind = "PRIVATE KEY"
    key = "\n".join([f"-----BEGIN {kind}-----", *body, f"-----END {kind}-----"])
    start = filler(1)[: 20 * BLOCK_BYTES - offset]
    after = filler(0.1)[: BLOCK_BYTES - 1000]
    for log in (f"{start}\n{key}\n{CAUSE}", f"{start}\n{key}\n{after}\n{CAUSE}\n{filler(0.3)}"):
        said = str(asdict(diagnose(log, max_chars=100_000)))
        assert CAUSE in said
        assert not any(line in said for line in body)


@pytest.mark.parametrize("padding", [0, 280, 480, BLOCK_BYTES - 30])
def test_cutting_a_line_does_not_bare_half_a_secret(padding):
    secret = base64.b32encode(random.Random(2).randbytes(30)).decode()
    hold_secret(secret)
    coloured = f"{secret[:24]}\x1b[0m{secret[24:]}"
    log = f"Error: {'a' * padding} {coloured} {'b' * 3 * BLOCK_BYTES}"
    said = str(asdict(diagnose(github(log, f"deploy {secret}"))))
    assert "Error:" in said
    assert secret[:6] not in said
    assert secret[-6:] not in said


def test_the_failed_command_is_known_however_many_long_steps_came_first():
    long_output = filler(0.1, "built object {}")
    steps = [github_step(f"make part{n}", long_output) for n in range(40)]
    steps += [
        github_step("make check", long_output * 5, True),
        github_step("upload", long_output * 3),
    ]
    assert (
        diagnose("\n".join(line for step in steps for line in step)).failed_command == "make check"
    )


def test_with_no_verdict_a_tools_report_outweighs_a_later_lookalike():
    steps = github_step("tsc", fixture("tsc")) + github_step("ls", "dist/index.js")
    assert diagnose("\n".join(steps)).failed_command == "tsc"


def test_the_time_of_a_log_is_the_runners():
    old_gitlab = "section_start:1767323045:step_script\r\nError: no"
    logs = [github(""), gitlab("", prefixed=True), old_gitlab, "Error: due 2020-01-01T00:00:00Z "]
    assert [diagnose(log).logged_at for log in logs] == [*["2026-01-02T03:04:05Z"] * 3, ""]


def test_the_excerpt_names_the_file_that_a_linter_prints_as_a_heading():
    log = github("\nsrc/cart.js\n  1:7  error  'a' is never used  no-unused-vars\n")
    assert "src/cart.js\n  1:7  error" in diagnose(log).excerpt


def test_a_cause_in_unknown_words_stands_out_from_routine_lines():
    routine = "".join(f"case {line}: 0 failed\n" for line in map(hex, range(800)))
    cause = "Prices are off by one cent"
    assert cause in diagnose(github(f"{routine}{cause}\n{routine}")).excerpt


def test_a_traceback_survives_output_that_is_mixed_into_it():
    log = 'Traceback (most recent call last):\nFetching page 2\n  File "a.py", line 3\nKeyError: 1'
    assert diagnose(log).cause == "python: a.py:3 | KeyError | 1"


@pytest.mark.parametrize("forge", [github, gitlab])
def test_the_warnings_of_a_command_that_passed_crowd_out_none_of_the_failures(forge):
    warnings = filler(5, "src/old{}.py:1:1: F401 `os` imported but unused")
    quiet = filler(0.02, "checked file {} " + "." * 80)
    errors = "".join(f"src/new{n}.py:2:1: F821 undefined name 'x'\n{quiet}" for n in range(60))
    found = diagnose(forge(errors, before=warnings))
    assert [each.file_path for each in found.failures] == [f"src/new{n}.py" for n in range(60)]
