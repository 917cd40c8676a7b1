import pytest

from stitch_action.ci_config.discovery import check_for_job
from stitch_action.ci_config.github_workflow import read_workflow
from stitch_action.config.schema import Config
from stitch_action.errors import FixError
from tests.ci_config.support import (
    WORKFLOW,
    commands_in,
    found_in,
    left_out_in,
    may_deploy,
    reader,
    replayed,
)


def job(*lines, top="on: push"):
    return {WORKFLOW: "\n".join([top, "jobs:", "  ci:", *(f"    {line}" for line in lines)])}


def steps(*scripts):
    return job("steps:", *(f"- run: {script!r}".replace("\\n", "\n\n      ") for script in scripts))


MATRIX = {
    WORKFLOW: """
    on: [push, pull_request]
    env: {A: top, B: top, C: top}
    defaults: {run: {working-directory: wrong, shell: bash}}
    jobs:
      test:
        runs-on: ${{ matrix.os }}
        env: {B: job, C: job}
        defaults: {run: {working-directory: "packages/${{ matrix.part }}"}}
        strategy:
          matrix:
            os: [ubuntu-latest, windows-latest]
            python: ["3.11", "3.12"]
            part: [api, cli]
            exclude: [{python: "3.11", part: cli}]
            include:
              - {python: "3.12", flags: -x}
              - {os: macos-14, python: "3.13", part: api}
        steps:
          - uses: actions/checkout@v4
          - uses: actions/setup-python@v5
            with: {python-version: "${{ matrix.python }}"}
          - run: pip install -e . && echo done
          - run: brew install x
            if: runner.os == 'macOS'
          - run: echo "MODE=strict" >> "$GITHUB_ENV"
          - name: Test ${{ matrix.part }}
            run: pytest ${{ matrix.flags || '-q' }}
            env: {C: "${{ env.B }}-step"}
    """
}


def test_a_matrix_leg_is_replayed_with_its_values():
    check = replayed(MATRIX, "test (ubuntu-latest, 3.12, cli)", "Test cli")
    assert check.run == 'export "MODE=strict"\npytest -x'
    assert (check.cwd, check.pipefail, check.obstacle) == ("packages/cli", True, "")
    assert check.env == {"A": "top", "B": "job", "C": "job-step"}
    assert check.tools == {"python": "3.12"}
    assert [(s.run, s.cwd) for s in check.setup] == [("pip install -e .", "packages/cli")]


def test_excluded_and_included_legs():
    assert replayed(MATRIX, "test (ubuntu-latest, 3.11, cli)") is None
    assert replayed(MATRIX, "test (macos-14, 3.13, api)").obstacle == "it runs on macOS"


def test_a_matrix_gives_one_local_check_for_each_part(tmp_path):
    matrix = "strategy: {matrix: {python: [3.11, 3.12], part: [api, cli]}}"
    files = job(
        matrix, "steps:", "- run: pytest ${{ matrix.part }} --junitxml ${{ matrix.python }}"
    )
    assert [run.split()[1] for run in commands_in(tmp_path, files)] == ["api", "cli"]


@pytest.mark.parametrize(
    ("name", "matrix", "shown"),
    [
        ("Unit", "{n: [18, 20]}", "Unit (20)"),
        ("Node ${{ matrix.n }}", "{n: [18, 20]}", "Node 20"),
        ("Unit", "{include: [{n: 18}, {n: 20, fast: true}]}", "Unit (20, true)"),
        ("Unit", "{n: \"${{ fromJSON('[18, 20]') }}\"}", "Unit (20)"),
        ("${{ format('{0}!', matrix.n) }} on ${{ github.ref }}", "{n: [18, 20]}", "20! on main"),
        ("${{ format('{{0}} {0}', matrix.n) }}", "{n: [18, 20]}", "{0} 20"),
        ("${{ matrix.n }}" + "x" * 120, "{n: [18, 20]}", "20" + "x" * 95 + "..."),
    ],
)
def test_display_names(name, matrix, shown):
    files = job(
        f"name: {name}", f"strategy: {{matrix: {matrix}}}", "steps:", "- run: jest ${{ matrix.n }}"
    )
    assert replayed(files, shown).run == "jest 20"


def test_a_computed_matrix_takes_no_value_from_the_job_name():
    computed = "strategy: {matrix: '${{ fromJSON(needs.plan.outputs.matrix) }}'}"
    files = job(computed, "steps:", "- run: ruff check .", "- run: pytest ${{ matrix.dir }}")
    assert replayed(files, "ci (a)", "Run ruff check .").obstacle == ""
    check = replayed(files, "ci ($(id))")
    assert "matrix.dir" in check.obstacle
    assert "id" not in check.run


@pytest.mark.parametrize(
    "expression",
    ["github.head_ref", "github.event.pull_request.title", "env.TITLE", "steps.a.outputs.b || 'x'"],
)
def test_event_text_is_never_pasted(tmp_path, expression):
    files = job(
        "env: {TITLE: '${{ github.event.issue.title }}'}",
        "steps:",
        f"- run: pytest -k ${{{{ {expression} }}}}",
    )
    check = replayed(files, "ci")
    assert "known only in CI" in check.obstacle
    assert (check.run, check.env) == ("false", {})
    assert found_in(tmp_path, files) == []


@pytest.mark.parametrize(
    ("line", "obstacle"),
    [
        ("services: {db: {image: postgres}}", "it needs a service container (db)"),
        ("env: {KEY: '${{ secrets.API_KEY }}'}", "it needs secrets.API_KEY"),
        ("runs-on: windows-2022", "it runs on Windows"),
        ("environment: production", "it runs against a deployment"),
    ],
)
def test_obstacles(tmp_path, line, obstacle):
    files = job(line, "steps: [run: pytest]")
    assert replayed(files, "ci").obstacle == obstacle
    assert found_in(tmp_path, files) == []


def test_only_checks_run_in_place(tmp_path):
    files = steps(
        "pip install ruff==0.4.1",
        "./notify.sh",
        "source .venv/bin/activate\nexport A=1\ncd src && rm -rf out && ruff check . && ./other",
        "echo test > conftest.py && pytest && twine upload x",
        "pytest smoke",
        "black .",
    )
    checks = found_in(tmp_path, files)
    assert [check.run for check in checks] == ["export A=1\ncd src && ruff check .", "pytest"]


def test_steps_that_do_not_judge_a_commit_are_left_out(tmp_path):
    files = job(
        "steps:",
        "- {run: mypy ., continue-on-error: true}",
        "- {run: pylint x, if: failure()}",
        "- {run: flake8, if: false}",
        "- {run: pytest, shell: pwsh}",
        "- {run: ruff check ., if: \"${{ !cancelled() && github.ref != 'x' }}\"}",
        "- {run: pytest, working-directory: ../elsewhere}",
    )
    for name, on in {"nightly": "schedule", "tag": "{push: {tags: [v*]}}"}.items():
        files[f".github/workflows/{name}.yml"] = job("steps: [run: tox]", top=f"on: {on}")[WORKFLOW]
    assert commands_in(tmp_path, files) == ["ruff check ."]


def test_a_check_that_needs_another_jobs_artifact(tmp_path):
    lines = ["uses: actions/download-artifact@v4", "run: rm -r src", "run: coverage report"]
    files = job(f"steps: [{', '.join(lines)}, run: mypy .]")
    assert commands_in(tmp_path, files) == ["mypy ."]
    assert "artifact" in replayed(files, "ci", "Run coverage report").obstacle
    assert replayed(files, "ci", "Run mypy .").setup == ()


@pytest.mark.parametrize("script", ["make $TOXENV", "tox -e $TOXENV", "tox -v"])
def test_a_variable_cannot_hide_a_deploy(tmp_path, script):
    files = job("env: {TOXENV: publish}", f"steps: [run: {script}]")
    assert may_deploy(files, "ci")
    assert commands_in(tmp_path, files) == []


def test_a_generator_stays_with_the_diff_that_judges_it():
    files = steps("go generate ./...", "git diff --exit-code")
    check = replayed(files, "ci", "Run git diff --exit-code")
    assert check.run == "go generate ./...\ngit diff --exit-code"


@pytest.mark.parametrize(
    ("earlier", "failed", "repeated"),
    [
        ("cmake --build out", "ctest --test-dir out", True),
        ("dotnet build", "dotnet test --no-build", True),
        ("pip install .", "pytest", True),
        ("pip install -e .", "pytest", False),
        ("npm run build", "npx eslint .", False),
    ],
)
def test_what_the_tests_run_is_built_again_for_each_patch(earlier, failed, repeated):
    check = replayed(steps(earlier, failed), "ci", f"Run {failed}")

    assert (earlier in check.run) is repeated
    assert check.run.endswith(failed)


@pytest.mark.parametrize(
    ("matrix", "set_up", "tools"),
    [
        ("{go: ['1.23']}", "run: hermit install go", {"go": "1.23"}),
        ("{node-version: [20.x]}", "run: volta install node", {"node": "20"}),
        ("{go: ['1.23']}", "{uses: actions/setup-go@v5, with: {go-version: 1.24}}", {"go": "1.24"}),
        ("{python: [py312], shard: [1]}", "run: echo", {}),
    ],
)
def test_a_matrix_axis_names_the_version_where_no_action_does(matrix, set_up, tools):
    files = job(f"strategy: {{matrix: {matrix}}}", f"steps: [{set_up}, run: go test]")

    assert replayed(files, "ci").tools == tools


def test_the_failed_step_is_chosen_by_name_or_by_its_first_line():
    files = steps("npm ci", "npm run build", "npx eslint .", "npm test", "./mystery")
    check = replayed(files, "ci", command="npm test")
    assert check.run == "npm run build\nnpm test"
    assert [step.run for step in check.setup] == ["npm ci", "npm run build"]
    assert replayed(files, "ci", "Run npm ci").run == "npm ci"
    assert "does not plainly" in replayed(files, "ci", "Run ./mystery").obstacle
    assert "touch" not in replayed(files, "ci", "Unheard of", "pytest; touch x").run


@pytest.mark.parametrize(
    ("step", "command", "tools"),
    [
        ("{uses: astral-sh/ruff-action@v3}", "ruff check .", {}),
        (
            "{uses: astral-sh/ruff-action@v3, with: {args: format --check, version: 0.4.1}}",
            "ruff format --check .",
            {"ruff": "0.4.1"},
        ),
        ("{uses: psf/black@stable, with: {src: 'a;b'}}", "black --check --diff 'a;b'", {}),
        (
            "{uses: psf/black@stable, with: {options: '--check --config=${{github.workspace}}/a'}}",
            "black --check --config=${GITHUB_WORKSPACE}/a .",
            {},
        ),
        ("{uses: pre-commit/action@v3}", "pre-commit run --show-diff-on-failure --all-files", {}),
    ],
)
def test_lint_actions(step, command, tools):
    check = replayed(job(f"steps: [{step}]"), "ci")
    assert (check.run, check.tools) == (command, tools)


def test_called_workflows_and_composite_actions():
    files = job("name: Outer", "uses: ./.github/workflows/inner.yml", "with: {folder: api}") | {
        ".github/workflows/inner.yml": """
            on: {workflow_call: {inputs: {folder: {}, flag: {default: -q}}}}
            jobs:
              unit:
                container: {image: "python:3.12", env: {A: b}}
                steps:
                  - uses: ./.github/actions/prepare
                    with: {extra: dev}
                  - run: pytest ${{ inputs.flag }} ${{ inputs.folder }}
            """,
        ".github/actions/prepare/action.yaml": """
            runs:
              using: composite
              steps:
                - {uses: actions/setup-node@v4, with: {node-version-file: .nvmrc}}
                - run: pip install .[${{ inputs.extra }}]
                  shell: bash
            """,
        ".nvmrc": "v20.1.0\n",
    }
    check = replayed(files, "Outer / unit")
    assert (check.failed_lines, check.image, check.env) == (
        "pytest -q api",
        "python:3.12",
        {"A": "b"},
    )
    assert ([s.run for s in check.setup], check.tools) == (
        ["pip install .[dev]"],
        {"node": "20.1.0"},
    )
    assert not may_deploy(files, "Outer / unit")


def test_the_config_wins(tmp_path):
    config = "checks: [{name: test, run: make t, setup: make s, setup_env: [INDEX], fix: make f}]"
    files = MATRIX | {".stitch.yml": config}
    check = replayed(files, "test (macos-14, 3.13, api)")
    assert (check.run, check.fix, check.obstacle) == ("make t", "make f", "")
    assert (check.setup[0].run, check.setup[0].passed_env) == ("make s", ("INDEX",))
    assert commands_in(tmp_path, files) == ["make t"]


def test_hints_pick_commands_and_are_never_run(tmp_path):
    hints = {".stitch.yml": "linter: ruff\ntest_runner: 'pytest; id'\npackage_manager: poetry"}
    assert commands_in(tmp_path, hints) == ["poetry run ruff check ."]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            ["steps: [uses: actions/checkout@v4, run: pytest, uses: codecov/codecov-action@v4]"],
            False,
        ),
        (["steps: [run: python flaky.py, uses: someone/thing@v1]"], False),
        (["steps: [run: ./mystery]", "env: {T: '${{ secrets.T }}'}"], True),
        (["steps: [uses: someone/thing@v1]", "permissions: {id-token: write}"], True),
        (["steps: [uses: pypa/gh-action-pypi-publish@release/v1]"], True),
        (["steps: [{uses: docker/build-push-action@v6, with: {push: '${{ github.x }}'}}]"], True),
        (["steps: [uses: docker/build-push-action@v6]"], False),
        (["steps: [run: pytest]", "environment: staging"], True),
        (["steps: [{run: make deploy, if: github.ref == 'refs/heads/main'}]"], True),
        (["uses: org/shared/.github/workflows/ci.yml@v1"], True),
        (["steps: [parallel: [run: pytest, run: npm publish]]"], True),
        (["steps: [parallel: [run: pytest, parallel: [run: flake8]], wait-all: null]"], False),
        (["steps: [parallel: {a: b}]"], True),
        (["steps: [run: pytest, someday: [run: flake8]]"], True),
        (["steps: {run: pytest, then: npm publish, uses: a/b@v1}"], True),
        (["steps: [run: composer run-script deploy]"], True),
        (["steps: [run: make test]", "env: {T: '${{ secrets.T }}'}"], True),
        (["steps: [uses: someone/setup-lint@v1]", "permissions: write-all"], True),
        (["steps: [run: 'echo A=$(npm publish) >> $GITHUB_ENV']"], True),
    ],
)
def test_deploying(lines, expected):
    files = job(*lines)
    assert may_deploy(files, "ci") is expected
    assert read_workflow(reader(files)(WORKFLOW), WORKFLOW, reader(files)).deploys is expected


def test_a_rerun_takes_dependent_jobs_along():
    files = {
        WORKFLOW: """
        jobs:
          lint: {steps: [run: ruff check .]}
          test: {steps: [run: pytest]}
          wheel: {needs: test, steps: [run: uv build]}
          last: {needs: [wheel], steps: [run: uv publish]}
        """
    }
    assert [may_deploy(files, name) for name in ("lint", "test", "missing")] == [False, True, True]
    assert may_deploy({WORKFLOW: "jobs: ["}, "lint")


@pytest.mark.parametrize(
    ("on", "push", "pull_request", "dispatchable"),
    [
        ("push", True, False, False),
        ("[pull_request, workflow_dispatch]", False, True, True),
        ("{push: {branches: [main]}, pull_request: {branches: [main]}}", False, True, False),
        ("{push: {branches: ['*']}, pull_request: {branches: [dev]}}", False, False, False),
        ("{push: {branches: ['**', '!stitch/**']}}", False, False, False),
        ("{push: {branches: ['stitch/fix-[0-9]+']}}", True, False, False),
        ("{push: {branches-ignore: [main]}, pull_request: {types: [closed]}}", True, False, False),
        ("{push: {tags: [v*]}, workflow_dispatch: {inputs: {a: {required: true}}}}", *[False] * 3),
    ],
)
def test_triggers(on, push, pull_request, dispatchable):
    workflow = read_workflow(f"name: CI\non: {on}".encode(), WORKFLOW, reader({}))
    assert workflow.name == "CI"
    assert workflow.runs_on_push("stitch/fix-12") is push
    assert workflow.runs_on_pull_request("main") is pull_request
    assert workflow.dispatchable is dispatchable


def test_bom_and_crlf_change_nothing(tmp_path):
    text = "on: push\njobs:\n  a:\n    steps:\n      - run: |\n          cd x\n          pytest\n"
    (check,) = found_in(tmp_path, {WORKFLOW: text.replace("\n", "\r\n").encode("utf-8-sig")})
    assert (check.run, check.cwd) == ("pytest", "x")


def test_a_broken_workflow_names_its_line(tmp_path):
    with pytest.raises(FixError, match=r"ci\.yml, line 2"):
        found_in(tmp_path, {WORKFLOW: "on: push\njobs: a: b\n"})


def test_a_workflow_that_calls_itself_is_refused(tmp_path):
    files = job("strategy: {matrix: {n: [1, 2, 3, 4]}}", f"uses: ./{WORKFLOW}")
    with pytest.raises(FixError, match="expands to more than"):
        found_in(tmp_path, files)


def test_the_name_of_an_added_leg_starts_with_the_axes():
    text = """on: push
jobs:
  test:
    strategy: {matrix: {python: [a], include: [{suite: slow, python: b}]}}
    steps: [run: "pytest ${{ matrix.suite }}"]
"""
    assert replayed({WORKFLOW: text}, "test (b, slow)").run == "pytest slow"


def test_a_caller_whose_name_is_cut_short():
    long = "x" * 120
    files = {
        WORKFLOW: f"jobs: {{call: {{strategy: {{matrix: {{a: [{long}]}}}}, uses: ./called.yml}}}}",
        "called.yml": "jobs: {lint: {steps: [run: flake8]}, test: {steps: [run: pytest]}}",
    }

    assert replayed(files, f"call ({long}"[:97] + "... / test").run == "pytest"


@pytest.mark.parametrize(("script", "deploys"), [("pytest", False), ("npm publish", True)])
def test_uses_with_a_dollar_names_this_repository(script, deploys):
    files = job("uses: $/.github/workflows/inner.yml") | {
        ".github/workflows/inner.yml": "jobs: {unit: {steps: [uses: $/own]}}",
        "own/action.yml": f"runs: {{using: composite, steps: [run: {script}]}}",
    }

    assert may_deploy(files, "ci / unit") is deploys


def test_checks_in_a_parallel_group(tmp_path):
    files = job("steps: [parallel: [run: flake8, {run: pytest, name: Test}]]")

    assert commands_in(tmp_path, files) == ["flake8", "pytest"]
    assert replayed(files, "ci", "Test").run == "pytest"


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("run: schemasync --check", "`schemasync --check` is no command that stitch knows; to run"),
        ("run: make lint", "there is no send to read"),
        ("run: npm ci", "`npm ci` installs packages, so a stale lock file goes unseen"),
        ("run: twine upload x", "`twine upload x` may deploy or publish"),
        ("run: flake8 && frob", "`frob` is no command"),
        ("run: '! grep -r TODO src'", "is no linter, compiler or test runner"),
        ("run: black .", "rewrites files"),
        ("run: pytest, env: {K: '${{ secrets.K }}'}", "it needs secrets.K"),
        ("run: 'pytest ${{ github.head_ref }}'", "github.head_ref, which is known only in CI"),
        ("run: pytest, shell: pwsh", "its shell is pwsh"),
        ("run: pytest, working-directory: ../x", "working directory"),
        ("run: 'rm -r ~/data; flake8'", "`rm -r ~/data` changes things outside the checkout"),
        ("uses: someone/checker@v1", "the action someone/checker"),
        ("someday: x", "cannot read the step"),
    ],
)
def test_a_step_that_is_left_out_is_named_and_no_hint_stands_in(tmp_path, step, reason):
    files = job(f"steps: [uses: actions/checkout@v4, run: echo hi, {{name: It, {step}}}]")
    files |= {".stitch.yml": "linter: ruff", "Makefile": "lint:\n\tflake8\n\t./send"}

    left_out = left_out_in(tmp_path, files)

    name = "part of ci: It" if commands_in(tmp_path, files) else "ci: It"
    assert list(left_out) == [name]
    assert reason in left_out[name]
    assert commands_in(tmp_path, files) == (["flake8"] if "flake8" in step else [])


def test_a_check_runs_without_a_secret_that_it_does_not_need(tmp_path):
    env = "env: {TURBO_TOKEN: '${{ secrets.TURBO_TOKEN }}'}"
    files = job(env, "steps: [run: jest, {run: eslint ., env: {K: '${{ secrets.K }}'}}]")

    assert [(c.run, c.env) for c in found_in(tmp_path, files)] == [("jest", {}), ("eslint .", {})]
    assert left_out_in(tmp_path, files) == {}


def test_a_check_is_read_again_without_the_lines_that_are_left_out(tmp_path):
    files = steps("{ ./prepare; cd docs; }\nmake lint")
    files |= {"Makefile": "lint:\n\tgit push", "docs/Makefile": "lint:\n\tflake8"}

    assert commands_in(tmp_path, files) == []


def test_a_job_that_runs_only_on_windows_is_named(tmp_path):
    files = job("runs-on: windows-latest", "steps: [run: pytest]")

    assert left_out_in(tmp_path, files) == {"ci": "it runs on Windows"}


def test_only_the_sandbox_in_ci_replays_a_task_with_an_unknown_part():
    read = reader(steps("make test") | {"Makefile": "test:\n\tpytest\n\tfrob"})
    place = (read, Config(), "github", WORKFLOW, "ci")

    assert check_for_job(*place, in_ci=True).run == "make test"
    assert "`frob` is no command" in check_for_job(*place, in_ci=False).obstacle


@pytest.mark.parametrize("value", ["on", "OFF", "yes", "22:22", "1_000", "2026-01-02T03:04:05Z"])
def test_a_value_that_only_old_yaml_gives_a_type_stays_text(value):
    files = job(f"env: {{MODE: {value}, CI: True}}", "steps: [{run: go test ./...}]")
    assert replayed(files, "ci").env == {"MODE": value, "CI": "true"}
