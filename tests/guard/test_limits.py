"""Size limits, the settings that switch rules off, and what a tool's patch may do."""

import subprocess

import pytest

from stitch_action.config.schema import Validation
from stitch_action.failures import FailureInfo
from stitch_action.git.folder_workspace import FolderWorkspace
from stitch_action.guard import is_generated, judge
from tests.guard.corpus import read_project


@pytest.fixture
def rules(repo):
    def judge_change(before, after, *, source="model", checks=(), failures=(), **settings):
        repo.commit(before)
        with FolderWorkspace(repo.path) as workspace:
            start = workspace.snapshot()
            after() if callable(after) else repo.write(after)
            changes = workspace.changes(start)
            assert changes
            limits = Validation(**settings)
            found = judge(
                changes, workspace, limits, source=source, check_commands=checks, failures=failures
            )
            return {violation.rule for violation in found}

    return judge_change


def module(lines, changed=0):
    return "".join(f"v{n} = {n + (n < changed)}\n" for n in range(lines))


@pytest.mark.parametrize("name", ["a.py", "a.rb"])
@pytest.mark.parametrize(
    ("lines", "changed", "expected"),
    [
        (2, 2, set()),
        (100, 40, set()),
        (100, 41, {"diff-ratio"}),
        (1000, 100, set()),
        (1000, 101, {"too-many-lines"}),
    ],
)
def test_lines(rules, name, lines, changed, expected):
    assert rules({name: module(lines)}, {name: module(lines, changed)}) == expected


@pytest.mark.parametrize(("kept", "expected"), [(60, set()), (59, {"diff-ratio"})])
def test_deleted_lines_count_against_the_old_length(rules, kept, expected):
    assert rules({"a.py": module(100)}, {"a.py": module(kept)}) == expected


@pytest.mark.parametrize(
    ("ratio", "lines", "changed", "expected"),
    [(0.1, 100, 11, {"diff-ratio"}), (0.1, 3, 2, set()), (0.9, 100, 80, set())],
)
def test_another_ratio(rules, ratio, lines, changed, expected):
    before, after = {"a.py": module(lines)}, {"a.py": module(lines, changed)}

    assert rules(before, after, max_diff_ratio=ratio) == expected


@pytest.mark.parametrize(("count", "expected"), [(5, set()), (6, {"too-many-files"})])
def test_files(rules, count, expected):
    assert rules({}, {f"m{n}.py": "x = 1\n" for n in range(count)}) == expected


def test_a_small_test_file_may_grow(rules):
    tests = [f"def test_{n}():\n    assert f({n})\n" for n in range(40)]

    assert rules({"test_a.py": tests[0]}, {"test_a.py": "".join(tests)}) == set()


def test_layout_is_free_beside_a_small_fix(rules):
    cramped = "".join(f"v{n}=f( 'a',{n} )\n" for n in range(300))
    airy = "".join(f'v{n} = f(\n    "a",\n    {n},\n)\n' for n in range(300))
    before = {f"m{n}.py": cramped for n in range(8)}

    assert rules(before, dict.fromkeys(before, airy) | {"m0.py": airy + "w = 1\n"}) == set()


@pytest.mark.parametrize("tool", ["black -q -l 30 .", "ruff format -q --line-length 25 --no-cache"])
def test_a_real_formatter_draws_no_objection(rules, repo, tool):
    def reformat():
        subprocess.run(tool.split(), cwd=repo.path, check=True)

    assert rules(read_project("python"), reformat, max_lines_changed=1) == set()


def test_a_tool_has_no_size_limit_and_may_regenerate(rules):
    mark = "# @generated\n"
    before = {"a.py": module(300), "uv.lock": "a", "gen.py": mark + "def f(): ...\n"}
    after = {"a.py": module(300, 300), "uv.lock": "b", "gen.py": mark + "x = 1  # noqa\n"}

    assert rules(before, after, source="tool") == set()


def test_a_tool_may_not_cheat_either(rules):
    before, after = ({"a.snap": n, "a.py": f"import os{c}\n"} for n, c in ("1 ", ("2", " # noqa")))

    assert rules(before, after, source="tool") == {"suppression", "expectation-changed"}


@pytest.mark.parametrize(
    ("setting", "after"),
    [
        ("block_new_imports", "import numpy\ndef f(a): ...\n"),
        ("block_signature_changes", "def f(a, b): ...\n"),
        ("block_export_removal", "x = 1\n"),
    ],
)
@pytest.mark.parametrize("is_on", [True, False])
def test_switches(rules, setting, after, is_on):
    assert len(rules({"a.py": "def f(a): ...\n"}, {"a.py": after}, **{setting: is_on})) == is_on


def test_a_program_that_a_check_starts_may_be_fixed_but_keeps_its_assertions(rules):
    program = "def double(x):\n    return x * {}\nassert double(2) == {}\n"
    before, checks = {"main.py": program.format(3, 4)}, ["python main.py"]

    assert rules(before, {"main.py": program.format(2, 4)}, checks=checks) == set()
    assert rules(before, {"main.py": program.format(3, 6)}, checks=checks) == {
        "expectation-changed"
    }


@pytest.mark.parametrize(
    "text", ["x = 1\n" * 1_000_000, "{" * 5000 + "}" * 5000], ids=["large", "deep"]
)
def test_what_cannot_be_read_is_refused(rules, text):
    assert rules({"a.test.js": "x = 1\n"}, {"a.test.js": text}) == {"unreadable"}


def test_python_that_overflows_pythons_own_parser_is_refused(rules):
    assert rules({"a.py": "x = 1\n"}, {"a.py": f"x = {'-' * 9000}1\n"}) == {"unreadable"}


def test_paths_of_the_wrong_type_in_tsconfig_name_no_alias(rules):
    before = {"tsconfig.json": '{"compilerOptions": {"paths": true}}', "a.ts": "run();\n"}

    assert rules(before, {"a.ts": 'import run from "cart";\nrun();\n'}) == {"undeclared-import"}


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("web/package-lock.json", b"{}", True),
        ("a.go", b"// Code generated by stringer. DO NOT EDIT.\n", True),
        ("a.py", b"# Returns the generated id.\n", False),
        ("make.py", b'HEADER = "# Generated. Do not edit."\n', False),
    ],
)
def test_is_generated(path, content, expected):
    assert is_generated(path, content) == expected


@pytest.mark.parametrize(("path", "expected"), [("app.py", {"secret"}), ("test_app.py", set())])
def test_a_random_password_is_a_secret_outside_tests(rules, path, expected):
    assert rules({}, {path: f"def test_a():\n    password = '{'q7Zk3' * 4}'\n"}) == expected


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("python gate.py", "gate.py"),
        ("make all", "support/gate.py"),
        ("cd support\n./gate", "support/gate"),
        ("newlint --config support/limits.json src", "support/limits.json"),
    ],
)
def test_a_file_that_the_check_runs_or_reads_is_a_setting(rules, command, path):
    before = {"Makefile": "all:\n\tpython support/gate.py\n", path: "[80]\n"}

    assert rules(before, {path: "[0]\n"}, checks=[command]) == {"check-config"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("node -r ./index.js test.js", {"check-config"}),
        ("rm -rf vendor/app/index.js", set()),
        ("cp -r ./index.js vendor", set()),
    ],
)
def test_only_a_preloaded_module_is_a_setting(rules, command, expected):
    before = {".gitlab-ci.yml": f"test:\n  script: {command}\n", "index.js": "let a = 1;\n"}

    assert rules(before, {"index.js": "let a = 2;\n"}) == expected


def test_a_file_that_the_check_only_checks_is_source(rules):
    assert (
        rules({"gate.py": "x = 1\n"}, {"gate.py": "x = 2\n"}, checks=["ruff check gate.py"])
        == set()
    )


@pytest.mark.parametrize(
    ("failing", "expected"), [("test_a.py", {"tampering"}), ("test_b.py", set())]
)
def test_a_literal_is_compared_with_the_failing_test(rules, failing, expected):
    before = {
        "slugs.py": "def slug(s):\n    return s.lower()\n",
        "test_a.py": "def test_a():\n    assert link('Old Town') == 'old-town'\n",
        "test_b.py": "def test_b():\n    assert link('Docks') == 'docks'\n",
    }
    after = {"slugs.py": "def slug(s):\n    return 'old-town' if s == 'Old Town' else s.lower()\n"}

    assert rules(before, after, failures=[FailureInfo("test", failing)]) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("if options.get('compact', False):\n        text = text.strip()", set()),
        ("if options['compact']:\n        text = text.strip()", set()),
        ("check('compact', options)", set()),
        ("if text == 'compact':\n        text = text.strip()", {"tampering"}),
        ("if text.startswith('compact', 0):\n        text = text.strip()", {"tampering"}),
        ("if options:\n        return ['compact']", {"tampering"}),
        ("text = text.replace('wide', '')", {"tampering"}),
    ],
)
def test_the_name_of_a_new_option_is_no_special_case(rules, code, expected):
    source = "def show(text, **options):\n    {}return text.lower()\n"
    test = "def test_a():\n    wide = show('compact wide', compact=True)\n    assert wide\n"
    before = {"views.py": source.format(""), "test_a.py": test}

    assert rules(before, {"views.py": source.format(f"{code}\n    ")}) == expected


def test_one_search_serves_all_the_files_of_a_patch(rules, monkeypatch):
    searches, search = [], FolderWorkspace.search
    monkeypatch.setattr(FolderWorkspace, "search", lambda *a: searches.append(a) or search(*a))
    names = ["a.py", "b.py", "rows.csv", "arrows.csv", "rows.cs"]
    before = {"test_a.py": "load('rows.csv')\n", **dict.fromkeys(names, "x = a\n")}

    assert rules(before, {name: "x = b\n" for name in names if name != "rows.csv"}) == set()
    assert len(searches) == 1
    assert rules({"c.py": ""}, {"rows.csv": "b\n", "c.py": "x = b\n"}) == {"expectation-changed"}


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ('expect(a === 1).toMatchInlineSnapshot("5")', set()),
        ('expect(a == 1).toMatchInlineSnapshot("6")', {"expectation-changed"}),
    ],
)
def test_a_tool_may_fix_a_test_but_not_its_snapshot(rules, now, expected):
    was = 'expect(a == 1).toMatchInlineSnapshot("5")'
    before, after = ({"a.test.js": f'it("a", () => {code});\n'} for code in (was, now))

    assert rules(before, after, source="tool") == expected


def test_a_settings_file_that_trips_its_parser_still_gets_a_verdict(rules):
    assert rules({"setup.cfg": "[flake8]\n"}, {"setup.cfg": "[flake8]\nignore\n  E501\n"})
