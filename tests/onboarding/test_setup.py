import json
from pathlib import Path

import pytest
import yaml

from stitch_action.config.loading import load_config
from stitch_action.onboarding.component import COMPONENT
from tests.lifecycle.team import LINT, PROJECT, UNUSED_IMPORT
from tests.onboarding.projects import ENTRY, GITLAB, GITLAB_JOBS, files_of, workflow
from tests.simulators.ci_files import evaluate, load
from tests.support.checkers import fits_schema, passes, passes_zizmor
from tests.support.repos import stitch

ODD_NAMES = {
    **workflow("a.yml", "C/C++ [linux]"),
    **workflow("b.yaml", None),
    **workflow("c.yml", 'Lint: "all" # 🧵'),
    **workflow("d.yml", "no"),
}
NOTIFY = "notify:\n  channels:\n    - {type: slack, webhook_url: '${STITCH_NOTIFY_SLACK}'}\n"


def entry_of(repo):
    return yaml.safe_load(repo.read(ENTRY))


def watched(repo):
    return entry_of(repo)[True]["workflow_run"]["workflows"]


def test_it_watches_what_judges_commits_and_dispatches_what_deploys_nothing(repo, ask):
    repo.write(workflow() | workflow("docs.yml", "Docs", on=["pull_request"]))
    repo.write(workflow("ship.yml", "Ship", run="ruff check . && twine upload dist/*"))
    repo.write(workflow("hidden.yml", "Hidden", run="make all"))
    repo.write({"Makefile": "all:\n\tnpm publish\n"})
    repo.write(workflow("tags.yml", "Tags", on={"push": {"tags": ["v*"]}}))
    repo.write(workflow("label.yml", "Label", on=["pull_request_target"]))
    repo.write(workflow("title.yml", "Title", steps=[{"uses": "acme/title-check@v1"}]))
    report = ask("setup")
    assert watched(repo) == ["CI", "Docs", "Hidden", "Ship", "Title"]
    assert load_config(repo.path).dispatch == ["ci.yml", "docs.yml"]
    advice = report.about("dispatch", "warning")
    assert "`workflow_dispatch:` under `on:` in .github/workflows/docs.yml" in advice
    assert "ci.yml" not in advice
    assert "may deploy or publish: Hidden, Ship." in advice


def test_names_are_escaped_as_patterns_and_quoted_as_yaml(repo, ask):
    repo.write(ODD_NAMES)
    ask("setup")
    names = [r"C/C\+\+ \[linux\]", ".github/workflows/b.yaml", 'Lint: "all" # 🧵', "no"]
    assert watched(repo) == names
    assert not ask("doctor").about("workflow", "warning")


def test_the_workflow_passes_the_checkers(repo, ask):
    repo.write(ODD_NAMES | {".stitch.yml": NOTIFY})
    ask("setup")
    fits_schema("github-workflows", repo.path / ENTRY)
    passes_zizmor(repo.path / ENTRY)
    (step,) = entry_of(repo)["jobs"]["stitch"]["steps"]
    assert step["env"] == {"STITCH_NOTIFY_SLACK": "${{ secrets.STITCH_NOTIFY_SLACK }}"}


@pytest.mark.real
def test_the_workflow_passes_actionlint(repo, ask):
    repo.write(ODD_NAMES | {".stitch.yml": NOTIFY})
    ask("setup")
    passes("actionlint", ENTRY, cwd=repo.path)


def starts_a_runner(repo, conclusion, branch, attempt=1):
    run = {"conclusion": conclusion, "head_branch": branch, "run_attempt": attempt}
    return lets_in(repo, "workflow_run", {"action": "completed", "workflow_run": run})


def flattened(value, name):
    inner = value.items() if isinstance(value, dict) else ()
    return {name: value} | {
        k: v for key, each in inner for k, v in flattened(each, f"{name}.{key}").items()
    }


def lets_in(repo, event, payload):
    assert payload["action"] in entry_of(repo)[True][event]["types"]
    values = flattened(payload, "github.event") | {"github.event_name": event}
    functions = {"startsWith": lambda text, start: (text or "").startswith(start)}
    return evaluate(entry_of(repo)["jobs"]["stitch"]["if"], values, functions)


def test_only_runs_that_may_need_something_start_a_runner(repo, ask):
    repo.write(workflow())
    ask("setup")
    wanted = [(end, "main") for end in ("failure", "timed_out", "startup_failure", "cancelled")]
    wanted += [("success", "stitch/fix-7"), ("cancelled", "stitch/fix-7"), ("success", "main", 2)]
    unwanted = [("success", "main"), ("success", None), ("skipped", "main", 2)]
    assert [run for run in wanted + unwanted if starts_a_runner(repo, *run)] == wanted


def test_commands_and_closed_pull_requests_start_a_runner_and_other_comments_do_not(
    repo, ask, make_team
):
    repo.write(workflow())
    ask("setup")
    team = make_team("github")
    team.forge.push({"a": ""})
    pull = team.propose({"b": ""})
    team.forge.comment(pull, "/stitch apply")
    team.forge.close_pull(pull)
    envs = [event.env for event in team.forge.events]
    events = {
        e["GITHUB_EVENT_NAME"]: json.loads(Path(e["GITHUB_EVENT_PATH"]).read_text()) for e in envs
    }
    assert [lets_in(repo, *event) for event in events.items()] == [True, True]
    for change in ({"comment": {"body": "Try /stitch apply"}}, {"issue": {"number": 1}}):
        assert not lets_in(repo, "issue_comment", events["issue_comment"] | change)


@pytest.mark.parametrize(
    ("platform", "token"), [("github", "default"), ("github", "app"), ("gitlab", "pat")]
)
def test_what_it_writes_leads_to_a_suggestion_proven_by_ci(repo, ask, make_team, platform, token):
    team = make_team(platform, token=token)
    forge = team.forge
    repo.write(PROJECT | forge.ci_files({"lint": LINT}))
    assert ask("setup")["platform"] == platform
    forge.push(files_of(repo))
    forge.drop_events()
    pull = team.propose(UNUSED_IMPORT)
    results = []
    while forge.events:
        run = forge.events[0].run
        if platform == "github":
            assert run.workflow in watched(repo)
            assert starts_a_runner(repo, run.state, run.branch, run.attempt)
        results.append(team.next_event())
    assert (results[-1]["status"], results[-1]["proof"]) == ("fixed", "ci")
    assert team.fix_pulls == []
    forge.apply_suggestions(pull)
    assert b"import os" not in forge.files("feature")["shop.py"]


@pytest.mark.parametrize(
    ("files", "hints"),
    [
        (
            {"a.py": "", "uv.lock": "", "pyproject.toml": "[tool.flake8]\n[tool.pytest]\n"},
            (["python"], "flake8", "pytest", "uv"),
        ),
        (
            {"a.ts": "", "pnpm-lock.yaml": "", ".eslintrc.json": "", "package.json": '"vitest"'},
            (["typescript"], "eslint", "vitest", "pnpm"),
        ),
        ({"a.go": "", "go.mod": ""}, (["go"], None, "go test", "go")),
        ({"README": ""}, ([], None, None, None)),
    ],
)
def test_it_detects_languages_and_tools(repo, ask, files, hints):
    repo.write(files | workflow(run="make"))
    ask("setup")
    config = load_config(repo.path)
    assert (config.languages, config.linter, config.test_runner, config.package_manager) == hints


@pytest.mark.parametrize("ci", [workflow(), {GITLAB: GITLAB_JOBS}])
def test_a_second_run_changes_nothing(repo, ask, ci):
    repo.write(ci)
    ask("setup")
    before = files_of(repo)
    assert ask("setup")["written"] == []
    assert files_of(repo) == before


def test_it_overwrites_nothing_and_says_what_is_left(repo, ask):
    repo.write(workflow() | {".stitch.yaml": "# ours\nmax_attempts: 2\n", ENTRY: "name: other\n"})
    before = files_of(repo)
    report = ask("setup")
    assert files_of(repo) == before
    assert "Rename or remove" in report.about(ENTRY, "problem")
    assert "Add ci.yml to `dispatch`" in report.about("dispatch")


@pytest.mark.parametrize(
    "text",
    [
        GITLAB_JOBS,
        "# Our pipeline\n\n# The linter\nlint:\n  script: |\n    ruff check .",
        "\ufeff# é\r\nlint:\r\n  script: ruff check . # why\r\n",
        "---\n  lint:\n    script: x\n...\n",
        "spec:\n  inputs: {}\n---\n" + GITLAB_JOBS,
        "# nothing yet",
        "",
        "include: # ours\n  # first\n  - local: a.yml\n" + GITLAB_JOBS,
        GITLAB_JOBS + "include:\n- a.yml\n- template: B.yml # last",
        "include: &all\n    - a.yml\n" + GITLAB_JOBS,
        "include: a.yml # only\n" + GITLAB_JOBS,
        "include:\n  'a.yml'\n" + GITLAB_JOBS,
        "include: [a.yml, b.yml] # both\n" + GITLAB_JOBS,
        "include: []\n" + GITLAB_JOBS,
        "include: {local: a.yml}\r\n",
        "include:\n  project: x/y # theirs\n  file: [a.yml]\n" + GITLAB_JOBS,
        "include:\n  # - old.yml\n" + GITLAB_JOBS,
        ".a: &a\n  script: [x]\nb:\n  <<: *a\n  after_script: !reference [.a, script]\n",
    ],
)
def test_the_include_is_added_and_every_character_kept(repo, ask, text):
    repo.write({GITLAB: text})
    assert ask("setup")["ok"]
    edited = repo.read(GITLAB)
    remaining = iter(edited)
    assert all(character in remaining for character in text)
    before, after = dict(load(text.encode()) or {}), dict(load(edited.encode()))
    includes = before.pop("include", None) or []
    includes = includes if isinstance(includes, list) else [includes]
    assert after.pop("include") == [{"component": COMPONENT}, *includes]
    assert after == before
    assert "\r" not in text or edited.count("\n") == edited.count("\r\n")


def test_the_gitlab_file_passes_its_schema(repo, ask):
    repo.write({GITLAB: GITLAB_JOBS})
    ask("setup")
    fits_schema("gitlab-ci", repo.path / GITLAB)


@pytest.mark.parametrize("content", ["{lint: {script: x}}\n", GITLAB_JOBS.encode("utf-16")])
def test_a_file_that_cannot_take_an_insertion_is_left_to_its_owner(repo, ask, content):
    repo.write({GITLAB: content})
    before = files_of(repo)[GITLAB]
    assert COMPONENT in ask("setup").about(GITLAB, "problem")
    assert files_of(repo)[GITLAB] == before


def test_a_component_in_an_included_file_is_found(repo, ask):
    mirrored = "include:\n  - component: git.example.com/tools/stitch/stitch@1.2.0\n"
    repo.write({GITLAB: "include: ci/bots.yml\n" + GITLAB_JOBS, "ci/bots.yml": mirrored})
    assert ask("setup")["written"] == [".stitch.yml"]


def test_the_remote_decides_between_two_forges(repo, ask):
    repo.write(workflow() | {GITLAB: GITLAB_JOBS})
    assert "--platform" in repo.stitch("setup").stderr
    repo.git("remote", "add", "origin", "git@gitlab.example.com:acme/widgets.git")
    assert ask("setup")["written"] == [".stitch.yml", GITLAB]


def test_with_no_workflow_to_watch_it_writes_only_the_config(repo, ask):
    report = ask("setup", "--platform", "github")
    assert (report["ok"], report["written"]) == (False, [".stitch.yml"])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (workflow() | {".stitch.yml": "max_attemps: 2\n"}, ".stitch.yml, line 1"),
        ({".github/workflows/ci.yml": "on: [push\n"}, "ci.yml, line 2"),
        ({GITLAB: "lint:\n\tscript: x\n"}, f"{GITLAB}, line 2"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(repo, files, cause):
    repo.write(files)
    before = files_of(repo)
    done = repo.stitch("setup")
    assert (done.code, done.stderr.count("\n"), files_of(repo)) == (2, 1, before)
    assert cause in done.stderr


def test_it_writes_through_no_link_that_leaves_the_repository(repo, tmp_path):
    repo.write(workflow())
    (repo.path / ENTRY).symlink_to(tmp_path / "elsewhere")
    assert repo.stitch("setup").code == 2
    assert not (tmp_path / "elsewhere").exists()
    assert not (repo.path / ".stitch.yml").exists()


@pytest.mark.parametrize("command", ["setup", "doctor"])
def test_a_folder_that_is_no_repository(tmp_path, command):
    done = stitch(command, "--repo", tmp_path)
    assert (done.code, "not in a git repository" in done.stderr) == (2, True)
