"""A job's steps, known or not, as they really run in the sandbox."""

import secrets
import shutil
import subprocess
from unittest.mock import Mock

import pytest
import yaml

from stitch_action.checks import Check
from stitch_action.ci_config.ci_run import CiRun
from stitch_action.ci_config.discovery import check_for_job
from stitch_action.config.schema import Config
from stitch_action.project_files import folder_reader
from stitch_action.sandbox import isolation, open_sandbox
from tests.ci_config.support import PIPELINE, WORKFLOW
from tests.sandbox.support import git_daemon
from tests.support.repos import Repo

SHA = "1234567890" * 4


@pytest.fixture
def replay(checkout):
    """Sets a job up. Gives what went wrong with that, and a function that runs its check."""
    with open_sandbox(checkout.path, in_ci=True) as sandbox:
        if sandbox is None:
            pytest.skip("this machine offers no isolation")

        def start(job, step="", command="", files=None, branch="topic", server="", tried=True):
            place = ("gitlab", PIPELINE) if "script" in job else ("github", WORKFLOW)
            ci = {"ci": job} if "script" in job else {"jobs": {"ci": job}}
            checkout.write({place[1]: yaml.dump(ci), **(files or {})})
            check = check_for_job(
                *(folder_reader(checkout.path), Config(), *place, "ci", step, command),
                run=CiRun("7", "acme/widgets", SHA, branch, "main", server=server),
                files=["README", *(files or {})],
                whole_job=tried,
            )
            return sandbox.prepare(check, {}), lambda: sandbox.run(check)

        start.sandbox = sandbox
        yield start


def test_a_folder_that_a_step_of_its_own_makes_is_there(replay):
    steps = [{"run": "mkdir build"}, {"name": "Test", "run": "cd build; sh ../test.sh"}]
    problem, run = replay({"steps": steps}, "Test", files={"test.sh": 'basename "$PWD"'})
    assert (problem, run().output) == ("", "build\n")


def test_steps_hand_values_on_and_see_what_ci_sets(replay):
    hand_on = """
        echo "COLOUR=dark red" >> $GITHUB_ENV
        printf 'two-lines<<END\\na\\nb\\nEND\\n' >> "$GITHUB_OUTPUT"
        mkdir -p $RUNNER_TEMP/bin ${{ runner.workspace }}/build
        printf 'echo "greeted"' > $RUNNER_TEMP/bin/greet; chmod +x $RUNNER_TEMP/bin/greet
        echo $RUNNER_TEMP/bin >> $GITHUB_PATH
    """
    show = """
        greet; basename "$PWD"; ls ../widgets/README
        echo "$COLOUR|${{ env.COLOUR }}|$LINES_"
        echo "$GITHUB_ACTIONS $GITHUB_SHA ${{ github.sha }} ${{ github.ref_name }}"
        echo "[${{ secrets.KEY }}$KEY${{ github.event.pull_request.title }}]"
    """
    env = {"KEY": "${{ secrets.KEY }}", "LINES_": "${{ steps.first.outputs.two-lines }}"}
    steps = [
        {"uses": "someone/unheard-of@v1"},
        {"id": "first", "run": "sh hand-on.sh", "env": {"W": "${{ runner.workspace }}"}},
        {"run": "echo COLOUR=blue >> $GITHUB_ENV", "if": "github.event_name == 'schedule'"},
        {
            "name": "It",
            "run": show,
            "env": env,
            "working-directory": "${{ runner.workspace }}/build",
        },
    ]
    files = {"hand-on.sh": hand_on.replace("${{ runner.workspace }}", "$W")}

    problem, run = replay(
        {"steps": steps, "services": {"db": {}}}, "It", files=files, branch="a$(touch b)"
    )

    assert problem == ""
    assert run().output.splitlines() == [
        *("greeted", "build", "../widgets/README", "dark red|dark red|a", "b"),
        *(f"true {SHA} {SHA} a__touch_b_", "[]"),
    ]


def test_a_build_is_repeated_and_only_a_step_that_once_passed_can_fail_the_check(replay, checkout):
    steps = [
        {"run": "notify-chat"},
        {"run": "perl -e 'print `cat source` || die qq(no source\\n)' > built"},
        {"name": "It", "run": "cat built"},
    ]
    problem, run = replay({"steps": steps}, "It", files={"source": "one\n"})
    assert "`notify-chat`" in problem
    assert run().output == "one\n"

    checkout.write({"source": "two\n"})
    assert run().output == "two\n"

    checkout.write({"source": ""})
    assert (run().passed, run().output) == (False, "no source\n")


def test_known_steps_alone_never_test_a_stale_build(replay, checkout):
    makefile = "build:\n\tgrep . source > built\ntest:\n\t@cat built\n"
    steps = [{"run": "make -s build"}, {"name": "It", "run": "make test"}]
    files = {"source": "one\n", "Makefile": makefile}
    problem, run = replay({"steps": steps}, "It", files=files, tried=False)
    assert (problem, run().output) == ("", "one\n")

    checkout.write({"source": "two\n"})
    assert run().output == "two\n"

    checkout.write({"source": ""})
    assert not run().passed


BACKEND = """import os, zipfile
def build_wheel(folder, *_, **__):
    assert PRECONDITION
    compile(open("source").read(), "source", "exec")
    with zipfile.ZipFile(f"{folder}/a-1-py3-none-any.whl", "w") as wheel:
        wheel.write("source", "a.py")
        wheel.writestr("a-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: a\\nVersion: 1")
        wheel.writestr("a-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr("a-1.dist-info/RECORD", "")
    return "a-1-py3-none-any.whl"
"""


def installed_project(precondition="True"):
    return {
        "pyproject.toml": "[build-system]\nrequires = []\n"
        "build-backend = 'backend'\nbackend-path = ['.']\n",
        "backend.py": BACKEND.replace("PRECONDITION", precondition),
        "source": "print('one')\n",
    }


@pytest.mark.parametrize("scripts", [["pip install .", "TEST"], ["pip install .\nTEST"]])
def test_known_steps_alone_never_test_a_stale_install(replay, checkout, scripts):
    steps = [{"run": script.replace("TEST", "python -m doctest use")} for script in scripts]
    files = installed_project() | {"use": ">>> import a\nthree\n"}
    problem, run = replay({"steps": steps}, files=files, tried=False)
    assert (problem, run().passed) == ("", False)

    # Of another length: within one second, Python tells a stale .pyc by nothing else.
    checkout.write({"source": "print('three')\n"})
    assert run().passed

    checkout.write({"source": "print(\n"})
    assert "SyntaxError" in run().output
    assert not run().passed


def test_an_install_that_only_set_up_can_do_does_not_fail_the_check(replay, checkout):
    steps = [{"run": "pip install ."}, {"run": "python -m doctest use"}]
    files = installed_project("not os.path.exists('locked')") | {"use": ">>> import a\none\n"}
    problem, run = replay({"steps": steps}, files=files, tried=False)
    checkout.write({"locked": ""})

    assert (problem, run().passed) == ("", True)


def test_a_repeated_build_leaves_each_step_its_variables(replay):
    own = {"DATA": "${{ github.workspace }}/README", "no-name": "1"}
    steps = [{"run": "make -s build"}, {"name": "It", "run": "make test", "env": own}]
    job = {"env": {"SHARED": "$GITHUB_WORKSPACE/README"}, "steps": steps}
    makefile = "build:\n\t@cat $$SHARED\ntest:\n\t@cat $$DATA\n"
    problem, run = replay(job, "It", files={"Makefile": makefile}, tried=False)

    assert (problem, run().output) == ("", "A project\n" * 2)


def test_a_check_in_a_folder_that_a_repeated_step_makes(replay, checkout):
    steps = [
        {"run": "nvm use --silent node; mkdir out; cp README out"},
        {"name": "It", "run": "cat README", "working-directory": "out"},
    ]
    problem, run = replay({"steps": steps}, "It")
    shutil.rmtree(checkout.path / "out")

    assert (problem, run().output) == ("", "A project\n")


def test_a_value_from_one_run_does_not_decide_the_next(replay, checkout):
    steps = [
        {"run": 'if grep -q good source; then echo "IS_GOOD=1" >> "$GITHUB_ENV"; fi'},
        {"name": "It", "run": 'test "$IS_GOOD$COPY"', "env": {"COPY": "${{ env.IS_GOOD }}"}},
    ]
    _, run = replay({"steps": steps}, "It", files={"source": "good"})
    assert run().passed

    checkout.write({"source": "bad"})
    assert not run().passed


def test_an_unknown_step_sees_no_password_and_none_is_left_for_it(checkout, monkeypatch, request):
    password = secrets.token_hex(8)
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", f"https://me:{password}@index.invalid")
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:{password}@proxy.invalid:3128")
    monkeypatch.setenv("INDEX_KEY", password)
    spy = "{ perl -e 'print %ENV'; cat ~/.npmrc || true; } >> unknown"
    script = [
        "sh setup",
        'apt-get install "$NPM_CONFIG_REGISTRY" "$(env > known)"',
        'echo "registry=$NPM_CONFIG_REGISTRY" >> ~/.npmrc && apk add jq',
        spy,
        "apk add jq",
        f"{spy}; false",
    ]
    saving = Check("set-up", "echo $INDEX_KEY >> ~/.npmrc", passed_env=("INDEX_KEY",))
    configured = Check("another job", "cat ~/.npmrc", setup=(saving,))
    replay = request.getfixturevalue("replay")
    assert replay.sandbox.prepare(configured, {}) == ""

    _, run = replay({"script": script}, files={"setup": f"apt-get update\n{spy}"})

    assert not run().passed
    assert password in replay.sandbox.run(configured).output
    assert password in (checkout.path / "known").read_text()
    seen = (checkout.path / "unknown").read_text()
    assert ("GITLAB_CI" in seen, "registry=" in seen, password in seen) == (True, True, False)


def test_gitlabs_script_keeps_its_shell_and_ends_at_the_last_known_check(replay):
    job = {
        "before_script": ["export A=1", "cd sub", "apk add jq", "ssh-add-key $KEY"],
        "script": ['perl -e "print qq($A $CI_COMMIT_SHORT_SHA [$CI_JOB_TOKEN])"', "./report"],
    }

    _, run = replay(job, command=job["script"][0], files={"sub/file": ""})

    assert run().passed
    assert run().output.endswith(f"1 {SHA[:8]} []")


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        ("python", "print(open('${{ github.workspace }}/src/it/README').read().strip()); exit(3)"),
        pytest.param("pwsh", "Get-Content it/README\nsh -c 'exit 3'", marks=pytest.mark.real),
    ],
)
def test_another_shell_and_a_checkout_in_a_folder(replay, shell, script):
    steps = [
        {"uses": "actions/checkout@v4", "with": {"path": "src/it"}},
        {"name": "It", "run": script, "shell": shell, "working-directory": "src"},
    ]

    result = replay({"steps": steps}, "It")[1]()

    assert (result.exit_code, result.output) == (3, "A project\n")


@pytest.mark.parametrize("url", ["../library.git", "git@HOST:acme/library.git"])
def test_submodules_and_other_repositories_are_fetched(replay, checkout, open_folder, url):
    library = Repo.create(open_folder / "acme/library.git")
    sha = library.commit({"part": "A part\n"})
    (open_folder / "acme/library").symlink_to(library.path)
    with git_daemon(open_folder) as server:
        url = url.replace("HOST", server.removeprefix("git://"))
        adding = ("update-index", "--add", "--cacheinfo", f"160000,{sha},lib")
        subprocess.run(["git", "--git-dir=.git", *adding], cwd=checkout.path, check=True)
        steps = [
            {"uses": "actions/checkout@v4", "with": {"submodules": True}},
            {"uses": "actions/checkout@v4", "with": {"repository": "acme/library", "path": "b"}},
            {"name": "It", "run": "cat lib/part b/part"},
        ]
        files = {".gitmodules": f'[submodule "lib"]\npath = lib\nurl = {url}\n'}

        problem, run = replay({"steps": steps}, "It", files=files, server=server)
        replay.sandbox.forget_installs()
        again, _ = replay({"steps": steps}, "It", server=server)

    assert (problem, again, run().output) == ("", "", "A part\nA part\n")


@pytest.mark.parametrize("is_public", [True, False])
@pytest.mark.parametrize(
    "job",
    [
        {"steps": [{"uses": "actions/checkout@v4", "with": {"fetch-depth": 0}}, {"run": "./test"}]},
        {"script": "./test", "variables": {"GIT_DEPTH": 0}},
    ],
)
def test_a_job_that_clones_in_full_gets_its_tags(replay, checkout, open_folder, job, is_public):
    origin = Repo.create(open_folder / "acme" / ("widgets" if is_public else "hidden"))
    origin.commit({"test": "git describe --tags || echo no tag"})
    origin.git("tag", "v1")
    sha = origin.commit({"more": ""})
    for command in (("fetch", "-q", "--depth=1", origin.path.as_uri()), ("checkout", "-q", sha)):
        subprocess.run(["git", "--git-dir=.git", *command], cwd=checkout.path, check=True)
    (checkout.path / "test").chmod(0o755)

    with git_daemon(open_folder) as server:
        problem, run = replay(job, server=server)

    assert problem == ""
    assert ("v1-1-g" if is_public else "no tag") in run().output


def test_a_job_can_make_its_projects_environment_itself(replay):
    steps = [{"run": "uv venv"}, {"name": "It", "run": "python -c 'print(6 * 7)'"}]
    files = {"pyproject.toml": "[project]\nname = 'a'\nversion = '1'\n"}

    problem, run = replay({"steps": steps}, "It", files=files)

    assert (problem, run().output) == ("", "42\n")


def test_rustups_installer_is_passed_over(replay):
    install = "curl https://sh.rustup.rs -sSf | sh -s -- -y"
    job = {"script": [install.replace("https", "none"), 'source "$HOME/.cargo/env"', "ls README"]}

    problem, run = replay(job, command="ls README")

    assert (problem, run().output) == ("", "README\n")


def test_programs_are_installed_where_only_root_may_write_in_ci(replay):
    script = ["cd /go", "echo 'echo ran' > it; chmod +x it; mv it /usr/local/bin/", "it"]

    assert replay({"script": script, "image": "debian:12"})[1]().output == "ran\n"


def test_a_laptops_sandbox_says_when_its_isolation_fails_the_test(checkout, monkeypatch):
    monkeypatch.setattr(isolation, "_is_effective", lambda plan, root: False)
    monkeypatch.setattr(isolation.ctypes, "CDLL", lambda name: Mock())  # it would close our /proc

    with open_sandbox(checkout.path, in_ci=False) as sandbox:
        assert not sandbox.is_isolated
