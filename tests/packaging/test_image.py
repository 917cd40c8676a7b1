"""Set TEST_IMAGE_FOLDER to keep the base and the image between runs."""

import os
import tempfile
from pathlib import Path

import pytest

from tests.lifecycle.formatters import FORMATTERS, break_formatting
from tests.onboarding.projects import workflow
from tests.packaging.action import outputs_of, step_environment
from tests.packaging.image import Image

pytestmark = pytest.mark.real
OWNER = (1234, 5678)


@pytest.fixture(scope="module")
def image():
    assert os.geteuid() == 0, "debootstrap and buildah need root."
    with tempfile.TemporaryDirectory() as scratch:
        built = Image(Path(os.environ.get("TEST_IMAGE_FOLDER", scratch))).build()
        yield built
        built.ask("rm", "--all")


def hand_over(repo):
    for path in [repo.path, *repo.path.rglob("*")]:
        os.lchown(path, *OWNER)


def owners(repo):
    return {(path.lstat().st_uid, path.lstat().st_gid) for path in repo.path.rglob("*")}


def test_it_is_root_and_another_uid_can_use_its_tools(image):
    assert image.config.get("User", "") == ""
    tools = ("python", "git", "make", "uv", "node", "npm", "npx", "stitch")
    script = " && ".join(f"{tool} --version" for tool in tools) + " && python -m venv /tmp/own"
    done = image.execute("sh", "-c", script, user="45678:45678")
    assert done.code == 0, done.stderr


def test_starting_compiles_nothing(image):
    command = (image.config["Entrypoint"][0], "-v", *image.config["Entrypoint"][1:], "ci", "--help")
    loaded = [line for line in image.execute(*command).stderr.splitlines() if "code object" in line]
    assert len(loaded) > 50
    assert [line for line in loaded if ".pyc" not in line] == []


def run_action(image, team, tmp_path):
    """Handles the next event as GitHub's runner would, with its folders mounted."""
    event = team.forge.events.pop(0)
    env = step_environment(team.forge, event) | {"HOME": "/github/home"}
    mounts = {f"/github/{name}": tmp_path / name for name in ("home", "workspace")}
    for folder in mounts.values():
        folder.mkdir()
        os.chown(folder, *OWNER)
    for name in ("GITHUB_EVENT_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
        env[name] = f"/github/file_commands/{name}"
        mounts[env[name]] = event.env[name]
    done = image.run(env=env, mounts=mounts, cwd="/github/workspace")
    assert done.code == 0, done.stdout + done.stderr
    return outputs_of(event)


def test_a_workflow_run_event_becomes_a_proven_pull_request(image, failed_lint, tmp_path):
    team = failed_lint("github", {"dispatch": "ci.yml"})
    outputs = run_action(image, team, tmp_path)
    assert (outputs["status"], outputs["proof"]) == ("fixed", "ci")
    (pull,) = team.fix_pulls
    assert "Stitch-Proof: local" in team.commits_on(pull.head)[0]  # the sandbox ran the check
    assert not [*(tmp_path / "home").iterdir(), *(tmp_path / "workspace").iterdir()]


@pytest.mark.usefixtures("rust_without_rustup")
@pytest.mark.parametrize("name", FORMATTERS)
def test_it_fetches_the_toolchain_of_a_formatter(image, make_team, tmp_path, name):
    team = make_team("github")
    source = break_formatting(team, name, replayable=True)
    outputs = run_action(image, team, tmp_path)
    assert (outputs["status"], outputs["proof"]) == ("fixed", "local")
    assert team.forge.git("diff", "--name-only", "feature", *team.fix_branches).split() == [source]


@pytest.mark.parametrize(
    ("check", "file", "before", "after"),
    [
        ("ruff check .", "app.py", "import os\n\nx = 1\n", "\nx = 1\n"),
        ("black --check .", "app.py", "x=1\n", "x = 1\n"),
        ("python -m black --check .", "app.py", "x=1\n", "x = 1\n"),
        ("npx prettier --check app.js", "app.js", "let x=1\n", "let x = 1;\n"),
    ],
)
def test_it_fixes_a_mounted_folder_whose_files_keep_their_owner(
    image, repo, check, file, before, after
):
    repo.commit({file: before, ".gitignore": ".venv\n"} | workflow(run=check))
    # A virtual environment from the host, whose interpreter the image lacks.
    repo.write({".venv/bin/black": "#!/nowhere/python\n"})
    (repo.path / ".venv/bin/black").chmod(0o755)
    hand_over(repo)
    done = image.run("run", "--output", "json", mounts={"/repo": repo.path}, cwd="/repo")
    assert (done.json["status"], done.json["proof"]) == ("fixed", "local"), done.stdout
    assert (repo.read(file), owners(repo)) == (after, {OWNER})


def test_what_other_commands_write_goes_to_the_owner_too(image, repo):
    repo.commit(workflow())
    hand_over(repo)
    for command in ("setup", "init"):
        assert image.run(command, mounts={"/repo": repo.path}, cwd="/repo").code == 0
    assert (repo.path / ".stitch.yml").exists()
    assert owners(repo) == {OWNER}


def test_the_demo(image):
    assert image.run("demo", "--output", "json").json["status"] == "fixed"


def test_outside_ci_and_with_no_arguments_it_says_what_to_do(image):
    done = image.run()
    assert (done.code, "`stitch run`" in done.stderr) == (2, True)
