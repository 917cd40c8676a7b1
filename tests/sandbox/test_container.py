"""Set TEST_DOCKER_HOST to run these against a real engine in place of the loopback one."""

import os
import subprocess

import pytest

from stitch_action.checks import Check
from stitch_action.sandbox import isolation, open_sandbox
from tests.sandbox.engine import Engine

IMAGE = "debian:stable-slim"


@pytest.fixture
def loopback(tmp_path, monkeypatch):
    with Engine(tmp_path, {IMAGE, "python:3.12"}) as server:
        monkeypatch.setenv("DOCKER_HOST", server.url)
        monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
        yield server
        server.shutdown()


@pytest.fixture
def sandbox(checkout, loopback, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", os.environ.get("TEST_DOCKER_HOST", loopback.url))
    with open_sandbox(checkout.path, in_ci=True, time_limit=5) as runner:
        yield runner


def in_image(script, **fields):
    return Check("check", script, image=IMAGE, **fields)


def test_a_check_fails_before_a_patch_and_passes_after(checkout, sandbox, monkeypatch):
    monkeypatch.setenv("STITCH_GITHUB_TOKEN", token := os.urandom(8).hex())
    checkout.write({"src/value": "bad\n", "src/stale": ""})
    install = Check("install", "echo tool > $TMPDIR/tool")
    script = 'env; cat $TMPDIR/tool; grep "$WANTED" value; test ! -e stale'
    check = in_image(script, cwd="src", env={"WANTED": "it's good"}, setup=(install,))
    assert sandbox.prepare(check, {}) == ""
    before = sandbox.run(check)
    assert (before.exit_code, token in before.output) == (1, False)
    checkout.write({"src/value": "it's good\n", "src/stale": None})
    after = sandbox.run(check)
    assert after.passed
    assert after.output.endswith("tool\nit's good\n")


def test_file_contents_come_back_and_nothing_else(checkout, sandbox, open_folder):
    checkout.write({"old": "x"})
    (checkout.path / "out").symlink_to(open_folder)
    script = (
        "echo new >> README; rm old out; mkdir -p a/.git out; echo b > a/b; "
        "touch .git/planted a/.git/config out/escaped; ln -s README link"
    )
    assert sandbox.run(in_image(script)).passed
    assert (checkout.read("README"), checkout.read("a/b")) == ("A project\nnew\n", "b\n")
    for name in ("old", ".git/planted", "a/.git", "link", "out/escaped"):
        assert not (checkout.path / name).exists()


def test_the_time_limit(checkout, loopback):
    with open_sandbox(checkout.path, in_ci=True, time_limit=0.5) as sandbox:
        outcome = sandbox.run(in_image("echo started; sleep 60"))
    assert (outcome.timed_out, outcome.output[:7]) == (True, "started")


def test_a_container_is_the_wall_where_there_is_no_other(checkout, loopback, monkeypatch):
    monkeypatch.setattr(isolation, "_is_effective", lambda plan, root: False)
    with open_sandbox(checkout.path, in_ci=True) as sandbox:
        assert sandbox.run(Check("check", "git log", tools={"python": "3.12"})).passed
        assert "absent:1" in sandbox.prepare(Check("check", "true", image="absent:1"), {})
    (created,) = loopback.created
    assert (created["Image"], loopback.removed) == ("python:3.12", 1)
    assert not {"Binds", "Mounts", "Privileged"} & created["HostConfig"].keys()


@pytest.mark.real
def test_tools_are_fetched_by_a_uv_that_needs_no_glibc(checkout, loopback, tmp_path):
    with open_sandbox(checkout.path, in_ci=True) as sandbox:
        sandbox.provide(in_image("true"), "isort", "5.13.2")
    # A root with no library in it stands for Alpine.
    said = subprocess.getoutput(f"chroot {tmp_path}/stitch-sandbox /uv --version")
    assert "linux-musl" in said
