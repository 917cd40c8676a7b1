"""A model can search and read the whole log, as it can the source."""

import secrets
import subprocess

import pytest

from stitch_action.repair.log_search import MAX_CHARS, MAX_HITS, LogSearch
from tests.diagnosis.runners import filler
from tests.repair.projects import RIGHT, UNITTEST
from tests.support.model import ScriptedModel


def answer(request, *logs):
    (section,) = LogSearch(lambda: logs, str).answer(request)
    return section.text.split("\n")


def test_a_model_finds_what_the_excerpt_left_out_and_no_secret(broken):
    token, value = "ghp_" + secrets.token_hex(18), "v9" + secrets.token_hex(8)
    broken.write({".env": f"STRIPE={value}\n"})
    failure = subprocess.run(UNITTEST, shell=True, cwd=broken.path, capture_output=True).stderr
    log = f"{filler(0.2)}seed 4711 with {token} and {value}\n{filler(0.2)}{failure.decode()}"
    asked = f"LOG seed \\d+\nLOG {token[:9]}\nLOG {value[:6]}\nLOG 2-3\nLOG locale is"
    check = f"echo 'the locale is Turkish'; seq 9000; {UNITTEST}"
    with ScriptedModel([asked, f"LOG.debug is not needed.\n{RIGHT}"]) as model:
        arguments = ("run", "--log", "-", "--check", check, "--output", "json")
        done = broken.stitch(*arguments, env=model.env, stdin=log.encode())
    first, second = (request.prompt for request in model.requests)
    assert done.json["status"] == "fixed"
    assert "seed 4711" not in first and "LOG regular expression" in first
    assert ": seed 4711 with [REDACTED] and [REDACTED]\n" in second
    assert second.count("No line matches.") == 2
    assert "2: ok 1 - handles an error\n3: ok 2 - handles an error\n" in second
    assert ": the locale is Turkish\n" in second


def test_a_hit_comes_once_with_the_lines_around_it():
    log = "\n".join([*"abcd", "Total(x)", *"efgh", "Total(x)"])
    expected = ["2: b", "3: c", "4: d", "5: Total(x)", "6: e", "7: f", "8: g"]
    assert answer("total(x)", log) == answer("Total(", log) == answer("'^T.tal'", log) == expected
    assert answer("TOTAL", log) == answer("99-100", log) == ["No line matches."]


def test_a_hit_has_its_context_wherever_it_lies_in_a_long_log():
    log = "\n".join(f"line {n}" for n in range(1, 1000))
    for hit in range(390, 410):
        assert answer(f"line {hit}$", log) == [f"{n}: line {n}" for n in range(hit - 3, hit + 4)]


@pytest.mark.parametrize("pattern", [r"\ATotal", r"\d\z", r"\ATotal 3\z", r"(?i-m)^total 3$"])
def test_every_anchor_is_about_one_line(pattern):
    assert answer(pattern, "a\nTotal 3\nb") == ["1: a", "2: Total 3", "3: b"]


def test_an_answer_is_bounded_and_says_so():
    log = filler(0.1)
    hits = answer("handles", log)
    assert (len(hits), hits[-1]) == (MAX_HITS + 1, "[more left out]")
    lines = answer("1-99999", log)
    assert len("\n".join(lines[:-1])) <= MAX_CHARS and lines[-1] == "[more left out]"
