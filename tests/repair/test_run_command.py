import secrets
import subprocess

import pytest

from tests.repair.projects import BROKEN, CALC, RIGHT, UNITTEST
from tests.support.model import ScriptedModel
from tests.support.repos import stitch


@pytest.mark.parametrize(
    "head",
    [b"# coding: latin-1\r\n# caf\xe9\r\n", b'"""\n::error::a\n##[error]b """\n'],
    ids=["crlf and latin-1", "runner commands"],
)
def test_a_piped_dry_run_is_a_patch_for_git_apply(broken, head):
    source = head + CALC.encode().replace(b"\n", b"\r\n")
    broken.commit({"calc.py": source})
    with ScriptedModel([f"--- a/x\nor so\n{RIGHT}"]) as model:
        done = broken.stitch("run", "--dry-run", "--check", UNITTEST, env=model.env)
    assert (done.code, broken.git("status", "--porcelain")) == (0, "")
    patch = done.stdout.encode(errors="surrogateescape")
    subprocess.run(["git", "apply"], input=patch, cwd=broken.path, check=True)
    assert (broken.path / "calc.py").read_bytes() == source.replace(b"a - b", b"a + b")
    assert "\x1b" not in done.stdout
    if b"##[" in head:
        above, token = done.stdout.partition("\n---")[0].split("::stop-commands::")
        below = done.stdout.split(f"::{token.split()[0]}::")[1]
        assert "##[" not in above + below


@pytest.mark.parametrize("output", ["text", "json"])
def test_no_output_holds_a_secret(broken, output):
    token = "ghp_" + secrets.token_hex(18)
    broken.commit({"calc.py": f'KEY = "{token}"\n{CALC}'})
    with ScriptedModel([f"{token}\n::set-output name=a::b ##[error]c\n\n{RIGHT}"]) as model:
        done = broken.stitch("run", "-v", "--output", output, "--check", UNITTEST, env=model.env)
    assert "a + b" in done.stdout
    for forbidden in (token, model.key, "\n::", "##["):
        assert forbidden not in done.stdout + done.stderr


def test_from_a_subfolder_with_a_log_and_then_from_history(repo, tmp_path):
    repo.commit({f"lib/{name}": text for name, text in BROKEN.items()})
    folder, log = repo.path / "lib", tmp_path / "ci.log"
    subprocess.run(f"{UNITTEST} -f 2> {log}", shell=True, cwd=folder)
    arguments = ("ci-fix", "--check", UNITTEST, "--log", log, "--output", "json")
    with ScriptedModel([RIGHT]) as model:
        first = stitch(*arguments, cwd=folder, env=model.env).json
    assert (first["proof"], first["files_changed"]) == ("local", ["lib/calc.py"])
    repo.commit()
    repo.commit({"lib/calc.py": CALC})
    again = stitch(*arguments, cwd=folder).json
    assert (again["proof"], again["diff"]) == ("local", first["diff"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "--check"),
        (("--log", "gone.log"), "gone.log"),
        (("--check", "no-such-tool"), "no-such"),
    ],
)
def test_bad_input_is_one_line_and_status_2(broken, arguments, cause):
    done = broken.stitch("run", *arguments, "--output", "json")
    assert (done.code, done.json["status"], done.json["usage"]["total_tokens"]) == (2, "error", 0)
    assert cause in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_the_demo_needs_no_key(tmp_path):
    done = stitch("demo", cwd=tmp_path)
    assert done.code == 0, done.stderr
    for part in ("Diagnosis: lint", "-import json", "pull request", "proven locally"):
        assert part in done.stdout
    assert not list(tmp_path.iterdir())


def test_with_a_key_the_demo_fixes_a_logic_bug_too(tmp_path):
    reply = "basket.py\n<<<<<<< SEARCH\n) > FREE\n=======\n) >= FREE\n>>>>>>> REPLACE"
    with ScriptedModel([reply]) as model:
        result = stitch("demo", "--output", "json", cwd=tmp_path, env=model.env).json
    assert (result["status"], result["proof"], len(model.requests)) == ("fixed", "local", 1)
    assert "-import json" in result["diff"]


def test_a_test_that_passes_the_second_time_is_flaky_and_gets_no_patch(repo, tmp_path):
    warm = tmp_path / "warm"
    test = (
        "import pathlib\nimport unittest\n\n\nclass CacheTest(unittest.TestCase):\n"
        f"    def test_cache(self):\n        warm = pathlib.Path({str(warm)!r})\n"
        "        was_warm = warm.exists()\n        warm.touch()\n"
        "        self.assertTrue(was_warm, 'timed out')\n"
    )
    repo.commit({"test_cache.py": test})
    with ScriptedModel([RIGHT]) as model:
        result = repo.stitch("run", "--check", UNITTEST, "--output", "json", env=model.env).json
    assert (result["status"], result["diagnosis"]["error_type"]) == ("rerun", "flaky")
    assert ("test_cache" in result["reason"], model.requests) == (True, [])
