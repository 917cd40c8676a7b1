"""Python's task runners and older releases of its tools, from PyPI, through `stitch run`."""

import json
import os
import subprocess

import pytest

from tests.autofix.support import (
    NEAT,
    RUFF,
    UGLY,
    UNSORTED,
    UNUSED,
    WIDE,
    commit,
    fixed_by_run,
    output_of,
)

pytestmark = pytest.mark.real

RUNNERS = "tox nox pre-commit hatch pdm poetry poethepoet rust-just flake8-isort"
FORMAT = "ruff format --check --line-length 120"
PROJECT = '[project]\nname = "sample"\nversion = "1"\nrequires-python = ">=3.11"\n'
NOXFILE = """import nox

SOURCES = ["src"]


@nox.session(name="lint", reuse_venv=True)
def style(session):
    session.install("ruff==0.4.4")
    session.run("ruff", "format", "--check", "--line-length", "120", *(session.posargs or SOURCES))
"""
TOX = """[vars]
width = 120
[testenv]
skip_install = true
deps = black==23.1.0
commands =
    lint: black --check -l {[vars]width} {posargs:src}
    other: black --check .
"""
LOCAL_HOOK = """repos:
  - repo: local
    hooks:
      - {{id: style, name: style, language: system, types: [python], files: ^src/, entry: "{}"}}
"""
# Releases of black differ on the blank lines after a module's docstring.
LIKED_BY_OLD_BLACK = '"""Words."""\nimport os\n\n'


def install(folder, packages):
    subprocess.run(["uv", "venv", "-q", folder], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "-p", folder, *packages.split()], check=True)
    return folder / "bin"


@pytest.fixture(scope="module")
def runners(tmp_path_factory):
    return install(tmp_path_factory.mktemp("runners"), RUNNERS)


@pytest.fixture(autouse=True)
def runners_on_path(runners, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{runners}")


CASES = {
    "tox -e lint": {"tox.ini": TOX},
    "tox run -q -e lint -- src/a.py": {"tox.ini": TOX},
    "TOXENV=lint tox": {"tox.ini": TOX},
    "nox -s lint": {"noxfile.py": NOXFILE},
    "just lint": {"justfile": f'src := "src"\nlint: style\nstyle:\n    @{FORMAT} {{{{src}}}}\n'},
    "hatch run lint:all": {
        "pyproject.toml": f"{PROJECT}[tool.hatch.envs.lint]\ndetached = true\n"
        'dependencies = ["ruff==0.4.4"]\n[tool.hatch.envs.lint.scripts]\n'
        f'style = "{FORMAT} {{args:src}}"\nall = ["style"]\n'
    },
    "pdm run lint": {
        "pyproject.toml": f'{PROJECT}[tool.pdm.scripts]\nstyle = "{FORMAT}"\n'
        'lint = {composite = ["style src"]}\n',
        ".gitignore": ".pdm-python\n",
    },
    "poe lint": {
        "pyproject.toml": f'[tool.poe.tasks]\nstyle = "{FORMAT} src"\nlint = ["style"]\n',
    },
    f"poetry run {FORMAT} src": {"pyproject.toml": PROJECT},
    "uvx black@23.1.0 --check -l 120 src": {},
    "pre-commit run --all-files": {".pre-commit-config.yaml": LOCAL_HOOK.format(FORMAT)},
    "pre-commit run -a --show-diff-on-failure": {
        ".pre-commit-config.yaml": LOCAL_HOOK.format("black -l 120")
    },
    "pre-commit run --from-ref HEAD~1 --to-ref HEAD": {
        ".pre-commit-config.yaml": LOCAL_HOOK.format("black -l 120")
    },
    "flake8 --max-line-length 120 src": {"pyproject.toml": "[tool.black]\nline-length = 120\n"},
}


@pytest.mark.parametrize("command", CASES)
def test_fixes_through(repo, command):
    commit(repo, {"outside.py": UGLY, **CASES[command]})
    commit(repo, {"src/a.py": UGLY + WIDE, "src/b.py": WIDE})

    assert fixed_by_run(repo, "--check", command) == ["src/a.py"]
    assert repo.read("src/a.py") == NEAT + WIDE


def test_isort_as_a_plug_in_of_flake8(repo):
    commit(repo, {"a.py": UNSORTED})

    assert fixed_by_run(repo, "--check", "flake8 --select I") == ["a.py"]


@pytest.mark.parametrize(
    ("package", "command"),
    [
        ("ruff==0.0.200", "ruff ."),
        ("ruff==0.0.270", "ruff --format=github --select=F401 ."),
        ("ruff==0.1.5", "ruff a.py --no-fix"),
    ],
)
def test_old_releases_of_ruff(repo, tmp_path, package, command):
    tools = install(tmp_path / "old", package)
    commit(repo, {"a.py": UNUSED})

    assert fixed_by_run(repo, "--check", f"{tools}/{command}") == ["a.py"]


@pytest.mark.parametrize("check", [[], ["--check", "black --check ."]])
@pytest.mark.parametrize("pinned_in", ["the log", "a file"])
def test_the_release_that_ci_used_and_not_the_one_on_path(repo, tmp_path, check, pinned_in):
    commit(repo, {"a.py": LIKED_BY_OLD_BLACK + UGLY, "b.py": LIKED_BY_OLD_BLACK + NEAT})
    log = output_of(repo, "uvx -q black@23.1.0 --check .")
    if pinned_in == "the log":
        log = f"Successfully installed black-23.1.0\n{log}"
    else:
        commit(repo, {"requirements-dev.txt": "black==23.1.0\n"})
    (tmp_path / "ci.log").write_text(log)

    assert fixed_by_run(repo, "--log", tmp_path / "ci.log", *check) == ["a.py"]
    assert repo.read("a.py") == LIKED_BY_OLD_BLACK + NEAT


def test_the_release_that_was_the_newest_when_the_log_was_written(repo, tmp_path):
    commit(repo, {"a.py": LIKED_BY_OLD_BLACK + UGLY, "b.py": LIKED_BY_OLD_BLACK + NEAT})
    lines = output_of(repo, "uvx -q black@23.3.0 --check .").splitlines()
    log = tmp_path / "ci.log"
    log.write_text("".join(f"2023-06-01T10:00:00.0000000Z {line}\n" for line in lines))

    done = repo.stitch("run", "--log", log, "--check", "black --check .", "--output", "json").json

    assert (done["proof"], done["files_changed"]) == ("local", ["a.py"])
    assert "It ran with black 23.3.0" in done["reason"]


UNPINNED = {
    "tox -e lint": {"tox.ini": TOX.replace("==23.1.0", "")},
    "nox -s lint": {
        "noxfile.py": "import nox\n\n\n@nox.session\ndef lint(session):\n"
        '    session.install("black")\n    session.run("black", "--check", "src")\n'
    },
}


@pytest.mark.parametrize("command", UNPINNED)
def test_tox_and_nox_install_the_release_in_the_log(repo, tmp_path, command):
    sources = {"src/a.py": LIKED_BY_OLD_BLACK + UGLY, "src/b.py": LIKED_BY_OLD_BLACK + NEAT}
    commit(repo, UNPINNED[command] | sources | {".gitignore": ".?ox\n"})
    log = output_of(repo, "uvx -q black@23.1.0 --check src")
    (tmp_path / "ci.log").write_text(f"lint: black==23.1.0,click==8.1.3\n{log}")

    done = repo.stitch("run", "--log", tmp_path / "ci.log", "--check", command, "--output", "json")

    assert (done.json["proof"], done.json["files_changed"]) == ("local", ["src/a.py"]), done.stdout
    assert repo.read("src/a.py") == LIKED_BY_OLD_BLACK + NEAT


def test_a_fetched_copy_does_not_undo_the_work_of_toxs(repo):
    """The environment `other` is never made, and a range hides which release `lint` has."""
    tox = TOX.replace("==23.1.0", "<24").replace("black --check .", "black --check src/a.py")
    commit(repo, {"tox.ini": tox, "src/a.py": "def f(): ...\n" + UGLY, ".gitignore": ".tox\n"})

    assert fixed_by_run(repo, "--check", 'tox -e "$(printenv ENV || echo lint)"') == ["src/a.py"]
    assert repo.read("src/a.py") == "def f():\n    ...\n\n\n" + NEAT


@pytest.mark.parametrize("has_log", [True, False])
def test_remote_hooks_out_of_reach(repo, tmp_path, has_log):
    hooks = f"""repos:
      - repo: {tmp_path}/missing
        rev: v0.4.4
        hooks: [{{id: ruff, args: [--fix, --exit-non-zero-on-fix]}}, {{id: ruff-format}}]
      - repo: {tmp_path}/missing
        rev: v4.6.0
        hooks: [{{id: trailing-whitespace}}]
    """
    files = {"a.py": UNUSED, "b.md": "Words \n", "c.md": "Words \n", "d.png": "\0 \n"}
    commit(repo, {**files, ".pre-commit-config.yaml": hooks.rstrip(), **RUFF})
    failed = "{0}" + "." * 50 + "Failed\n- hook id: {0}\n- exit code: 1\n"
    failed += "- files were modified by this hook\n\n{1}\n\n"
    log = failed.format("ruff", "Found 1 error (1 fixed, 0 remaining).")
    (tmp_path / "ci.log").write_text(log + failed.format("trailing-whitespace", "Fixing b.md"))

    given = ["--log", tmp_path / "ci.log"] if has_log else []

    changed = fixed_by_run(repo, *given, "--check", "pre-commit run -a")

    assert changed == (["a.py", "b.md"] if has_log else ["a.py", "b.md", "c.md"])
    assert repo.read("a.py") == "x = 1\n"


@pytest.mark.parametrize(
    ("lock", "command"), [("poetry lock", "poetry check --lock"), ("pdm lock", "pdm lock --check")]
)
def test_lock_files(repo, lock, command):
    repo.write({"pyproject.toml": PROJECT, ".gitignore": ".pdm-python\n"})
    output_of(repo, lock)
    commit(repo, {"pyproject.toml": PROJECT.replace("3.11", "3.10")})

    assert fixed_by_run(repo, "--check", command) == [lock.replace(" ", ".")]


def local_hooks(*entries):
    hooks = [
        {"id": entry, "name": entry, "entry": entry, "language": "system", "types": ["python"]}
        for entry in entries
    ]
    return json.dumps({"repos": [{"repo": "local", "hooks": hooks}]})


def remote_hook(folder, name, rev, hook=None):
    """Its repository is not there."""
    return f"- repo: {folder}/missing/{name}\n  rev: {rev}\n  hooks: [id: {hook or name}]\n"


@pytest.mark.parametrize("command", ["python -m black --check .", "pre-commit run -a"])
def test_the_logged_release_stands_in(repo, tmp_path, command):
    files = {"a.py": LIKED_BY_OLD_BLACK + UGLY, "b.py": LIKED_BY_OLD_BLACK + NEAT}
    commit(repo, {**files, ".pre-commit-config.yaml": local_hooks("black")})
    log = output_of(repo, "uvx -q black@23.1.0 --check .")
    (tmp_path / "ci.log").write_text(f"Successfully installed black-23.1.0\n{log}")

    result = repo.stitch(
        "run", "--log", tmp_path / "ci.log", "--check", command, "--output", "json"
    )

    assert (result.json["proof"], result.json["files_changed"]) == ("local", ["a.py"])
    assert "with black 23.1.0" in result.json["reason"]
    assert repo.read("a.py") == LIKED_BY_OLD_BLACK + NEAT


@pytest.mark.parametrize(
    ("command", "broken", "pins"),
    [
        ("ruff .", UNUSED, ""),
        ("ruff --format=github .", UNUSED, ""),
        ("ruff a.py", UNUSED, "ruff ==0.0.275"),
        ("isort -rc --check-only .", UNSORTED, ""),
        ("isort -rc --check-only .", UNSORTED, "isort==4.3.21"),
    ],
)
def test_a_spelling_that_the_copy_on_path_refuses(repo, command, broken, pins):
    commit(repo, {"a.py": broken, "requirements.txt": pins})

    assert fixed_by_run(repo, "--check", command) == ["a.py"]


def test_a_local_hook_whose_tool_is_absent(repo):
    hooks = local_hooks("autoflake -i")
    commit(repo, {"a.py": UNUSED, ".pre-commit-config.yaml": hooks})

    assert fixed_by_run(repo, "--check", "pre-commit run -a") == ["a.py"]


@pytest.mark.parametrize("entry", ["black", "black --check"])
def test_hooks_on_staged_files(repo, entry):
    commit(repo, {"old.py": UGLY, ".pre-commit-config.yaml": local_hooks(entry)})
    repo.write({"a.py": UGLY})
    repo.git("add", "a.py")
    staged = repo.git("diff", "--cached")

    assert fixed_by_run(repo, "--check", "pre-commit run") == ["a.py"]
    assert (repo.read("a.py"), repo.git("diff", "--cached")) == (NEAT, staged)


@pytest.mark.parametrize(
    ("hook", "name", "broken"),
    [
        (("reorder-python-imports", "v3.9.0"), "a.py", UNSORTED),
        (("add-trailing-comma", "v3.0.0"), "a.py", "x = [\n    1\n]\n"),
        (("absolufy-imports", "v0.3.1"), "pkg/a.py", "from .b import c\n"),
        (("hooks", "v4.4.0", "double-quote-string-fixer"), "a.py", NEAT),
        (("hooks", "v4.4.0", "mixed-line-ending"), "a.txt", "a\nb\nc\r\n"),
    ],
)
def test_small_hooks_out_of_reach(repo, tmp_path, hook, name, broken):
    hooks = "repos:\n" + remote_hook(tmp_path, *hook)
    commit(repo, {name: broken, ".pre-commit-config.yaml": hooks})

    assert fixed_by_run(repo, "--check", "pre-commit run -a") == [name]


@pytest.mark.parametrize("source", [UGLY, NEAT])
def test_a_linter_among_hooks_out_of_reach_still_has_its_say(repo, tmp_path, source):
    hooks = remote_hook(tmp_path, "black", "23.1.0") + remote_hook(tmp_path, "flake8", "6.0.0")
    commit(
        repo, {"a.py": f"{source}print(nobody)\n", ".pre-commit-config.yaml": f"repos:\n{hooks}"}
    )

    result = repo.stitch("run", "--check", "pre-commit run -a")

    assert (result.code, repo.git("status", "--porcelain")) == (1, "")
    assert "F821" in result.stdout


def test_the_logged_flake8_stands_in_unless_it_had_plug_ins(repo, tmp_path):
    only_new_flake8_objects = "def f():\n    global f\n    return f\n"
    commit(repo, {"a.py": UGLY, "b.py": only_new_flake8_objects})
    command = "black --check . && flake8 --select F"
    path = f"{install(tmp_path / 'bare', 'flake8')}:{os.environ['PATH']}"

    def status(installed):
        log = f"Successfully installed {installed}\n{output_of(repo, command)}"
        (tmp_path / "ci.log").write_text(log)
        given = ("--check", command, "--log", tmp_path / "ci.log", "--output", "json")
        return repo.stitch("run", *given, env={"PATH": path}).json["status"]

    assert status("flake8-6.0.0 flake8-bugbear-23.1.20") == "escalate"
    assert status("flake8-6.0.0") == "fixed"


def test_an_absent_tool_behind_xargs(repo):
    commit(repo, {"a.py": UNUSED})

    assert fixed_by_run(repo, "--check", "git ls-files | xargs autoflake --check") == ["a.py"]
