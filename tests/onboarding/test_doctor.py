import json

import pytest

from tests.lifecycle.team import LINT, PROJECT, UNUSED_IMPORT
from tests.lifecycle.test_company_ci import shared_ci
from tests.onboarding.projects import ENTRY, GITLAB, GITLAB_JOBS, files_of, workflow
from tests.support.model import ScriptedModel
from tests.support.server import Response, Server

KEY_INPUT = "          openrouter-api-key:"
SECRETS = ("STITCH_GITLAB_TOKEN", "STITCH_OPENROUTER_API_KEY")


@pytest.fixture
def hosted(repo, ask, make_team):
    """A project that has been set up and pushed."""

    def host(platform, on="push", **options):
        team = make_team(platform, **options)
        repo.write(PROJECT | team.forge.ci_files({"lint": LINT}, on))
        ask("setup")
        repo.git("remote", "add", "origin", team.forge.clone_url)
        team.forge.push(files_of(repo))
        team.forge.drop_events()
        if platform == "gitlab":
            team.forge.variables += [variable(key) for key in SECRETS]
        return team

    return host


def variable(key, **changes):
    return {"key": key, "protected": False, "masked": True, "environment_scope": "stitch"} | changes


def edit(repo, path, old, new):
    assert old in repo.read(path)
    repo.write({path: repo.read(path).replace(old, new)})


def use_own_token(repo):
    edit(repo, ENTRY, KEY_INPUT, "          github-token: ${{ secrets.PAT }}\n" + KEY_INPUT)


def test_a_sound_project_has_no_warning_and_nothing_is_changed(repo, ask, hosted, platform):
    team = hosted(platform)
    before = files_of(repo)
    report = ask("doctor", env=team.forge.env | team.model.env)
    assert [finding for finding in report["findings"] if finding["level"] != "ok"] == []
    assert report.proofs == {"lint": "ci"}
    assert (files_of(repo), team.forge.writes, team.model.requests) == (before, [], [])


def test_the_remote_alone_does_not_choose_the_server(ask, hosted, platform):
    forge, setting = hosted(platform).forge, f"STITCH_{platform.upper()}"
    report = ask("doctor", env={f"{setting}_TOKEN": forge.token})
    assert f"set {setting}_BASE_URL" in report.about("token", "problem")
    assert forge.log_of_requests == []


def test_a_server_under_a_sub_path(ask, hosted, platform):
    forge = hosted(platform, prefix="/code").forge
    assert "may push" in ask("doctor", env=forge.env).about("token", "ok")


def test_a_refused_token_is_a_problem_and_is_not_shown(ask, hosted, platform):
    forge = hosted(platform).forge
    wrong = forge.token[:-4] + "zzzz"
    report = ask("doctor", env=forge.env | {f"STITCH_{platform.upper()}_TOKEN": wrong})
    assert report.about("token", "problem")
    assert wrong not in str(report)
    assert report.proofs == {"lint": "ci"}


def test_a_read_only_gitlab_token(ask, hosted):
    report = ask("doctor", env=hosted("gitlab", token="read_only").forge.env)
    assert "api scope" in report.about("token", "problem")
    assert "Maintainer" in report.about("variables", "warning")


def test_a_model_that_is_not_listed(repo, ask):
    repo.write(workflow())
    with ScriptedModel() as model:
        report = ask("doctor", env=model.env | {"STITCH_MODEL": "retired/model"})
    assert "retired/model" in report.about("model", "problem")


def test_a_wrong_config_does_not_stop_the_other_checks(repo, ask):
    repo.write(workflow() | {".stitch.yml": "\nmax_attemps: 2\n"})
    report = ask("doctor")
    assert "line 2" in report.about("config", "problem")
    assert "stitch setup" in report.about("workflow", "problem")


@pytest.mark.parametrize(
    ("token", "on", "config", "proof"),
    [
        ("default", "push", None, "ci"),
        ("default", "push", "", "local"),
        ("default", "pull_request", "", "local"),
        ("pat", "push", "", "ci"),
        ("pat", "pull_request", "", "ci"),
        ("pat", "starter", "", "local"),
    ],
)
def test_the_proof_foretold_on_github_is_the_one_got(repo, ask, hosted, token, on, config, proof):
    team = hosted("github", on, token=token)
    if token == "pat":
        use_own_token(repo)
    else:
        team.env["STITCH_WORKFLOW_TOKEN"] = team.forge.token
    if config is not None:
        repo.write({".stitch.yml": config})
        team.forge.push({".stitch.yml": config})
        team.forge.drop_events()
    assert ask("doctor").proofs == {"lint": proof}
    team.propose(UNUSED_IMPORT)
    assert [r["proof"] for r in team.drain() if r["status"] == "fixed"][-1] == proof


@pytest.mark.parametrize(
    ("job", "obstacle"),
    [
        ({"run": "pytest", "services": {"db": {"image": "postgres"}}}, "service container"),
        ({"run": "cargo test --target i686-unknown-linux-gnu"}, "cannot build for i686"),
        ({"run": "swift test"}, "has no swift"),
        ({"run": "sudo apt-get install libsnmp-dev && pytest"}, "package libsnmp-dev"),
        ({"run": "sudo apt-get install tcc && make test", "env": {"CC": "tcc"}}, "package tcc"),
        ({"run": "CFLAGS=--target=riscv64-linux-gnu cmake . && ctest"}, "build for riscv64"),
        ({"run": "cargo test --bin ${{ needs.crate.outputs.name }}"}, "another job's output"),
        ({"run": "pytest", "runs-on": "windows-latest"}, "Windows"),
    ],
)
def test_a_job_that_cannot_be_replayed(repo, ask, job, obstacle):
    repo.write(workflow(on=["push"], **job))
    ask("setup")
    report = ask("doctor")
    assert obstacle in report.about("replay", "warning")
    assert "Add `workflow_dispatch:`" in report.about("fix branch", "warning")
    assert report.proofs == {"lint": "none"}
    repo.write({".stitch.yml": "checks: [{name: lint, run: go test, image: golang}]"})
    assert ask("doctor").proofs == {"lint": "local"}


def test_the_legs_of_a_computed_matrix_are_told_apart(repo, ask):
    matrix = {"os": ["ubuntu-latest", "windows-latest"], "v": "${{ fromJSON(needs.a.outputs.v) }}"}
    job = {"runs-on": "${{ matrix.os }}", "strategy": {"matrix": matrix}}
    repo.write(workflow(on=["push"], **job))
    ask("setup")
    assert ask("doctor").proofs == {"lint": "local", "lint (Windows)": "none"}


def test_doctor_speaks_for_the_runner_that_stitchs_workflow_names(repo, ask):
    repo.write(workflow(on=["push"], run="./mystery"))
    ask("setup")
    assert ask("doctor").proofs == {"lint": "local"}

    own = repo.path / ".github/workflows/stitch.yml"
    own.write_text(own.read_text().replace("ubuntu-latest", "[self-hosted, linux]"))
    assert "`run_unknown_steps` is off" in ask("doctor").about("replay", "warning")

    repo.write({".stitch.yml": "run_unknown_steps: true"})
    assert ask("doctor").proofs == {"lint": "local"}


def test_a_workflow_that_deploys_is_not_dispatched_even_if_listed(repo, ask):
    repo.write(workflow(run="pytest\nnpm publish") | {".stitch.yml": "dispatch: [ci.yml, gone]"})
    ask("setup")
    report = ask("doctor")
    assert "never starts it" in report.about("fix branch", "warning")
    assert "lists gone" in report.about("config", "warning")
    assert "ci" not in report.proofs.values()


@pytest.mark.parametrize(
    ("old", "new", "subject", "level", "said"),
    [
        ("contents: write", "contents: read", "permissions", "problem", "`contents: write`"),
        ("actions: write", "actions: read", "permissions", "warning", "`actions: write`"),
        ("issue_comment:", "issues:", "workflow", "warning", "`issue_comment: {types: [created]}`"),
        ("[closed]", "[opened]", "workflow", "warning", "when a pull request closes"),
        ("== 'pull_request_target'", "== 'x'", "workflow", "warning", "to the job's `if`"),
        ("'cancelled'", "'x'", "workflow", "warning", "times out"),
        ("- CI", "- ci.yml", "workflow", "problem", "names, not their files"),
        ("openrouter-api-key", "model", "workflow", "warning", "STITCH_OPENROUTER_API_KEY"),
    ],
)
def test_a_slip_in_the_workflow(repo, ask, old, new, subject, level, said):
    repo.write(workflow())
    ask("setup")
    edit(repo, ENTRY, old, new)
    assert said in ask("doctor").about(subject, level)


@pytest.mark.parametrize(
    ("on", "delivery", "proof", "said"),
    [
        (
            {"pull_request": {"branches": ["main"]}},
            "pull_request",
            "local",
            "only pull requests into main",
        ),
        ({"pull_request": None}, "suggestion", "local", "a suggestion opens none"),
        ({"pull_request": None}, "commit", "ci", "starts with a draft"),
    ],
)
def test_what_a_personal_token_starts(repo, ask, on, delivery, proof, said):
    repo.write(workflow(on=on) | {".stitch.yml": f"delivery: {delivery}"})
    ask("setup")
    assert ("falls back" in ask("doctor").about("delivery", "warning")) == (delivery == "commit")
    use_own_token(repo)
    report = ask("doctor")
    assert (report.proofs, said in report.about("fix branch")) == ({"lint": proof}, True)
    assert not report.about("delivery", "warning")


def test_a_job_that_a_dispatch_would_skip(repo, ask):
    repo.write(workflow(**{"if": "github.event_name == 'push'"}))
    ask("setup")
    report = ask("doctor")
    assert "The `if` of lint" in report.about("fix branch", "warning")
    assert report.proofs == {"lint": "local"}


def test_a_workflow_that_was_added_later(repo, ask):
    repo.write(workflow())
    ask("setup")
    repo.write(workflow("native.yml", "C++"))
    assert r"Add 'C\+\+' to `workflows`" in ask("doctor").about("workflow", "warning")


def test_actions_may_not_open_pull_requests(repo, ask, hosted):
    forge = hosted("github", actions_may_open_pulls=False).forge
    assert "create and approve" in ask("doctor", env=forge.env).about("permissions", "problem")
    use_own_token(repo)
    assert ask("doctor", env=forge.env)["ok"]


def test_files_that_are_not_on_the_default_branch(ask, hosted):
    forge = hosted("github").forge
    forge.push({ENTRY: None, ".stitch.yml": None})
    report = ask("doctor", env=forge.env)
    assert all("not on main" in report.about(name, "warning") for name in ("workflow", "config"))


@pytest.mark.parametrize(
    ("changes", "level", "said"),
    [
        ({"protected": True}, "problem", "is protected"),
        ({"environment_scope": "*"}, "problem", "reaches every job"),
        ({"environment_scope": "production"}, "problem", "has no"),
        ({"masked": False}, "warning", "not masked"),
    ],
)
def test_gitlab_variables(ask, hosted, changes, level, said):
    forge = hosted("gitlab").forge
    forge.variables[:] = [variable(key, **changes) for key in SECRETS]
    assert ask("doctor", env=forge.env).about("variables", level).count(said) == len(SECRETS)


def test_a_push_rule_that_refuses_the_ledger(ask, hosted):
    forge = hosted("gitlab", signed_commits=True).forge
    assert "refuse the ledger's notes" in ask("doctor", env=forge.env).about("ledger", "warning")


@pytest.mark.parametrize(
    ("rule", "said", "proof"),
    [
        ("$CI_MERGE_REQUEST_IID", "A draft merge request starts lint", "ci"),
        ("$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH", "Nothing starts lint", "local"),
        (
            "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME == $CI_DEFAULT_BRANCH",
            "Nothing starts lint",
            "local",
        ),
    ],
)
def test_gitlab_rules_decide_the_proof(repo, ask, rule, said, proof):
    repo.write({GITLAB: f"{GITLAB_JOBS}workflow:\n  rules:\n    - if: {rule}\n"})
    report = ask("doctor")
    assert said in report.about("fix branch")
    assert "stitch setup" in report.about("component", "problem")
    assert report.proofs == {"lint": proof}


@pytest.mark.parametrize(
    ("job", "blocks"),
    [
        ("rules: [{when: manual}]", True),
        ("when: manual, allow_failure: false", True),
        ("when: manual", False),
        ("rules: [{when: manual, allow_failure: true}]", False),
        ("rules: [{if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH, when: manual}]", False),
    ],
)
def test_a_manual_job_that_makes_stitch_poll(repo, ask, job, blocks):
    repo.write({GITLAB: f"{GITLAB_JOBS}approve: {{script: x, {job}}}\n"})
    assert ("manual job" in ask("doctor").about("fix branch", "warning")) == blocks


@pytest.mark.parametrize(
    ("url", "level", "said"),
    [
        ("${STITCH_NOTIFY_SET}", "ok", "has an address"),
        ("${STITCH_NOTIFY_UNSET}", "warning", "Set STITCH_NOTIFY_UNSET"),
        ("${HOME}", "problem", "barred"),
        ("hooks.example.com", "problem", "no web address"),
        ("https://hooks.example.com/x", "warning", "in the repository"),
    ],
)
def test_channels(repo, ask, url, level, said):
    repo.write({".stitch.yml": f"notify: {{channels: [{{type: slack, webhook_url: '{url}'}}]}}"})
    report = ask("doctor", env={"STITCH_NOTIFY_SET": "https://hooks.example.com/y"})
    assert said in report.about("notify", level)
    assert "hooks.example.com" not in str(report)


def test_names_from_ci_files_stay_text(repo):
    repo.write(workflow(name="x\n::error::y \x1b[31m##[group]"))
    printed = repo.stitch("setup").stdout + repo.stitch("doctor").stdout
    assert "-> Set STITCH_GITHUB_TOKEN" in printed
    assert not any(sign in printed for sign in ("\n::", "\x1b", "##["))


@pytest.mark.parametrize(
    ("patterns", "is_heard"),
    [(r"'C\+\+ tests'", True), ("'C*'", True), ("'C++ tests'", False), ("'*', '!C*'", False)],
)
def test_watched_names_are_patterns(repo, ask, patterns, is_heard):
    repo.write(workflow("native.yml", "C++ tests"))
    ask("setup")
    edit(repo, ENTRY, r'- "C\\+\\+ tests"', f"[{patterns}]")
    assert ("does not hear" not in ask("doctor").about("workflow")) == is_heard


def test_a_public_workflow_is_read_with_no_token(repo, ask):
    called = b"on: workflow_call\njobs: {lint: {runs-on: ubuntu-latest, steps: [run: ruff check]}}"
    calls = {name: {"uses": f"acme/{name}/ci.yml@v1"} for name in ("public", "private")}
    repo.write({".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": calls})})

    class Web(Server):
        def respond(self, request):
            return Response(200 if request.path == "/acme/public/raw/v1/ci.yml" else 404, called)

    with Web() as server:
        repo.git("remote", "add", "origin", f"{server.origin}/acme/widgets.git")
        report = ask("doctor")
    assert report.proofs == {"public / lint": "local", "private": "none"}


@pytest.mark.parametrize("private", [False, True])
def test_ci_in_another_repository(repo, ask, make_team, platform, private):
    forge = make_team(platform).forge
    forge.runner = lambda job, files: ("success", "")
    repo.write(shared_ci(forge, private=private))
    repo.git("remote", "add", "origin", forge.clone_url)
    forge.push(files_of(repo))
    assert "1 check in the CI files" in ask("setup", env=forge.env).about(".stitch.yml")
    assert "acme/ci" in ask("doctor").about("CI", "warning")
    report = ask("doctor", env=forge.env)
    # The workflow's own token cannot read what this person's can.
    is_read = not (private and platform == "github")
    assert ("ci" in report.proofs.values(), not report.about("CI")) == (is_read, is_read)
