"""Bad networks, bad servers and bad settings."""

import email.utils
import json
import time

import pytest

from stitch_action.errors import FixError
from stitch_action.forges import api, retry
from stitch_action.forges.adapters import ADAPTERS
from stitch_action.forges.protocol import NoLogError
from stitch_action.git.changes import FileChange
from tests.forges.conftest import break_branch, connect, started
from tests.simulators import SIMULATORS


@pytest.fixture
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(retry.time, "sleep", slept.append)
    return slept


def error_of(call):
    with pytest.raises(FixError) as caught:
        call()
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("status", [500, 503, 429, None])
def test_a_read_outlasts_transient_faults(sim, forge, status):
    sim.fail(status, times=3)
    assert forge.repository().default_branch == "main"


def test_a_hang_is_timed_out(sim, forge, monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 0.05)
    sim.fail(None, hang=60, times=9)
    assert "no answer in time" in error_of(forge.repository)


@pytest.mark.parametrize("status, message", [(502, "keeps answering 502"), (429, "rate limit")])
def test_retries_are_bounded(sim, forge, status, message):
    sim.fail(status, times=50)
    assert message in error_of(forge.repository)
    assert len(sim.requests) == 5


def test_the_wait_that_the_forge_asks_for_is_kept(sim, forge, waits):
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 40}
    sim.fail(429, retry_after=7)
    sim.fail(503, retry_after=email.utils.formatdate(time.time() + 20, usegmt=True))
    sim.fail(403, headers=spent)
    sim.fail(403, data={"message": "You have exceeded a secondary rate limit."})
    forge.repository()
    assert waits == pytest.approx([7, 20, 40, 60], abs=5)


@pytest.mark.parametrize("header", ["Mon, 01 Jan 99999 00:00:00 GMT", "9" * 400])
def test_a_wait_that_is_no_time_is_ignored(sim, forge, waits, header):
    sim.fail(429, retry_after=header)
    assert (forge.repository().default_branch, len(waits)) == ("main", 1)


def test_a_long_wait_is_reported_not_slept(sim, forge, waits):
    sim.fail(429, retry_after=3000)
    assert "Try again in 50 min" in error_of(forge.repository)
    assert waits == []


@pytest.mark.parametrize("status", [502, None])
@pytest.mark.parametrize("after_effect", [True, False])
def test_no_write_happens_twice(sim, forge, status, after_effect):
    def once(path, write):
        before = len(sim.writes)
        sim.fail(status, method="POST", path=path, after_effect=after_effect)
        result = write()
        visible = [w for w in sim.writes[before:] if not w.path.endswith(("trees", "git/commits"))]
        assert len(visible) == 1
        return result

    made = break_branch(sim)
    change = [FileChange("broken", b"test", b"lint")]
    sha = once(
        "refs$|repository/commits$",
        lambda: forge.create_commit("fix", made.sha, "Fix", change, new=True),
    )
    assert sha == sim.head("fix")
    pull = once("", lambda: forge.open_pull("fix", "feature", "Title", "Body", draft=False))
    once("", lambda: forge.put_comment(pull, "<!-- m -->", "<!-- m --> text"))
    run = forge.run(str(made.id))
    once("", lambda: forge.rerun(run, forge.jobs(run)[1:]))
    if sim.platform == "github":
        once("", lambda: forge.dispatch(sim.ci_path, "fix"))
    posts = [request for request in sim.requests if request.method == "POST"]
    assert all(request.wrote for request in posts) == after_effect


def test_a_download_that_breaks_off_goes_on_from_the_same_byte(sim, forge):
    sim.runner = lambda job, files: ("failure", "\n".join(map(str, range(9000))))
    made = break_branch(sim)
    job = forge.jobs(forge.run(str(made.id)))[0]
    for size in (150_000, 70_000):
        sim.fail(path="storage|trace", cut_after=size)
    assert b"".join(forge.log(job)) == made.jobs[0].log
    assert sum("storage" in r.path or "trace" in r.path for r in sim.log_of_requests) == 3


@pytest.mark.parametrize("path", ["logs|trace", "storage|trace"])
@pytest.mark.parametrize(
    "fault, cause",
    [
        ({"status": 404, "data": {"message": "Not Found"}}, "keeps answering 404"),
        ({"status": 503}, "keeps answering 503"),
        ({"status": 200, "data": b"\n<!DOCTYPE html><title>Sign in"}, "a web page"),
        ({"status": 403}, "403, and not from .* proxy"),
        ({"status": None}, "connection"),
    ],
)
def test_a_log_is_retried_and_then_the_true_cause_is_told(sim, forge, path, fault, cause):
    made = break_branch(sim)
    job = forge.jobs(forge.run(str(made.id)))[1]
    sim.fail(path=path, times=2, **fault)
    assert b"".join(forge.log(job)) == made.jobs[1].log
    sim.fail(path=path, times=9, **fault)
    with pytest.raises(NoLogError, match=f"log of test could not be downloaded.*{cause}"):
        forge.log(job)


def test_the_token_follows_no_redirect_to_another_server(sim, forge, tmp_path):
    job = forge.jobs(forge.run(str(break_branch(sim).id)))[0]
    with SIMULATORS["github"](tmp_path) as storage:
        storage.fail(200, data=b"the log")
        sim.fail(302, path="logs|trace", headers={"Location": f"{storage.url}/storage/1.txt"})
        assert b"".join(forge.log(job)) == b"the log"
    assert sim.token not in str(storage.log_of_requests[0].headers)


def test_netrc_does_not_replace_the_token(forge, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert forge.repository().default_branch == "main"


@pytest.mark.parametrize("platform", SIMULATORS)
def test_either_address_of_a_server_under_a_sub_path(platform, tmp_path, monkeypatch):
    with started(platform, tmp_path, prefix="/tools/git") as sim:
        for url in (sim.url, sim.api_url, f"{sim.url}/", f"{sim.api_url}/"):
            forge = connect(sim, base_url=url, project=sim.full_name)
            assert forge.read_file("missing", "main") is None
            assert forge.repository().clone_url == sim.clone_url
        for name, value in sim.env.items():
            monkeypatch.setenv(name, f"{value}\n")
        assert ADAPTERS[platform]().forge(sim.project).branch_head("main") == sim.head("main")


def test_bad_settings_name_their_remedy(sim, forge):
    adapter, setting = ADAPTERS[sim.platform], f"STITCH_{sim.platform.upper()}"

    def error_with(token=sim.token, url=sim.base_url, project=sim.project):
        return error_of(lambda: adapter(token, url).forge(project).repository())

    assert f"no token. Set {setting}_TOKEN" in error_with(token=None)
    assert "odd character" in error_with(token="abc\ndefghi")
    assert "rejects the token" in error_with(token="x" * 20)
    assert "not a web address" in error_with(url="git.example")
    assert f"Check {setting}_BASE_URL" in error_with(url=f"{sim.url}/elsewhere")
    assert "does not show the project acme/other" in error_with(project="acme/other")
    assert "/7 in" in error_of(lambda: forge.run("7"))
    sim.fail(200)
    assert "web page" in error_of(forge.repository)
    sim.fail(200, data={"hello": "world"})
    assert "Check that the base URL" in error_of(forge.repository)


def test_a_null_job_list_is_named(sim, forge):
    run = connect(sim).run(str(break_branch(sim).id))
    sim.fail(200, path="/jobs$", data={"jobs": None} if sim.platform == "github" else None)
    with pytest.raises(FixError, match=r"/jobs is malformed: (jobs|the body) is null"):
        forge.jobs(run)


def variants_of(value):
    """`value` with one part, at any depth, of another type."""
    yield from (None, "\ud800", [[]]) if value is not None else ()
    if isinstance(value, dict):
        for key, field in value.items():
            yield from (value | {key: variant} for variant in variants_of(field))
    elif isinstance(value, list) and value:
        yield from ([variant] for variant in variants_of(value[0]))


@pytest.mark.parametrize("read", ["jobs", "pulls_from", "commit"])
def test_a_reply_of_any_shape_gives_plain_values_or_a_clear_error(sim, read):
    made = break_branch(sim)
    sim.open_pull("feature")
    run = connect(sim).run(str(made.id))
    argument = {"jobs": run, "pulls_from": "feature", "commit": made.sha}[read]
    first = len(sim.requests)
    getattr(connect(sim), read)(argument)
    errors = []
    for variant in variants_of(sim.requests[first].response.data):
        sim.fail(200, data=json.dumps(variant).encode(), headers={"Content-Type": "text/json"})
        try:
            assert "None" not in (shown := repr(getattr(connect(sim), read)(argument)))
            assert "\\ud800" not in shown
        except FixError as error:
            errors.append(str(error))
    assert len(errors) > 5
    assert all("is malformed" in error for error in errors)


def test_a_web_page_is_not_taken_for_a_missing_branch(sim):
    forge = connect(sim, base_url=f"{sim.url}/elsewhere")
    assert "web page" in error_of(lambda: forge.branch_head("main"))


@pytest.mark.parametrize("platform", SIMULATORS)
def test_a_server_that_is_down(platform, tmp_path):
    with SIMULATORS[platform](tmp_path) as sim:
        forge = connect(sim, base_url=sim.base_url.replace("://", "://user:hunter2@"))
    message = error_of(forge.repository)
    assert "Cannot reach" in message and "hunter2" not in message
